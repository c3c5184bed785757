"""Seeded random formulas.

Only operations that NumPy computes exactly the same on every CPU stand inside an expression, so that the
results can be compared bit for bit.
"""

import random

DTYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64".split()
SCALARS = "0 1 2 3 -1 7 8 31 64 200 -129 70000 2**31 2**63 0.5 -2.5 1e10 True int8(-3) uint64(5) float32(0.1)"
OPERATORS = "+ + - - * * / // % & | ^ << >> < <= > >= == !=".split()
UNARY = "-({}) ~({}) abs({}) sign({}) floor({}) ceil({}) rint({}) trunc({}) sqrt({}) isnan({}) square({})"
BINARY = ["fmod({}, {})", "(minimum({}, {}) + False)", "(maximum({}, {}) + False)", "logical_xor({}, {})"]
REDUCTIONS = ["any", "all", "argmax", "argmin", "count_nonzero"]


class Maker:
    """`arrays` are expressions of one `shape`, which every formula that `same_shape` makes has too."""

    def __init__(self, seed, arrays, shape):
        self.random, self.arrays, self.shape = random.Random(seed), arrays, shape

    def pick(self, options):
        return self.random.choice(options.split() if isinstance(options, str) else options)

    def axis(self):
        return self.random.randrange(-len(self.shape), len(self.shape))

    def operand(self, depth):
        kind = self.random.random()
        if kind < 0.3:
            return f"({self.pick(SCALARS)})"
        if kind < 0.4:
            return f"{self.pick(REDUCTIONS)}({self.same_shape(depth)}, axis={self.axis()}, keepdims=True)"
        return self.same_shape(depth) + ("[..., :1]" if kind < 0.5 else "")

    def same_shape(self, depth):
        if depth == 0:
            return self.pick(self.arrays)
        a, b = self.same_shape(depth - 1), self.operand(self.random.randrange(depth))
        first, second = self.random.sample([a, b], 2)
        forms = [
            *[f"({first} {self.pick(OPERATORS)} {second})"] * 6,
            f"({self.pick(UNARY).format(a)})",
            self.pick(BINARY).format(first, second),
            f"{a}.astype({self.pick(DTYPES)})",
            f"where({self.same_shape(0)} > 1, {first}, {second})",
            f"flip({a}, {self.axis()})",
            f"roll({a}, {self.random.randint(-9, 9)}, {self.axis()})",
            f"cumsum({a}, {self.axis()})",
            f"argsort({a}, {self.axis()})",
            f"(sort({a}, {self.axis()}) + False)",
            f"{a}.T.reshape{self.shape}",
        ]
        return self.pick(forms)

    def index(self):
        def item(size):
            def bound():
                return self.pick(["", self.random.randint(-size - 1, size + 1)])

            def position():
                return self.random.randrange(-size, size)

            forms = [
                f"{bound()}:{bound()}:{self.pick(['', '', -1, 2, -3])}",
                ":",
                "None, :",
                f"{position()}",
                f"[{position()}, {position()}]",
                f"array([[{position()}], [{position()}], [{position()}]])",
                f"arange({size}) % {size // 2 + 1} == 0",
            ]
            return self.pick(forms)

        items = [item(size) for size in self.shape]
        start = self.random.randint(0, len(items))
        if self.random.random() < 0.4:
            items[start : self.random.randint(start, len(items))] = ["..."]
        return ", ".join(items)

    def formula(self):
        a, index = self.same_shape(self.random.randint(1, 3)), self.index()
        value = self.pick([self.pick(SCALARS), f"{self.same_shape(1)}[{index}]", f"flip(t)[{index}]"])
        axes = self.pick([self.axis(), self.axis(), None, (0, -1)])
        forms = [
            *[a] * 4,
            f"{a}[{index}]",
            f"{a}[{index}]",
            f"{self.pick('max min')}({a}, axis={axes}) + False",
            f"sum({a}.astype({self.pick(DTYPES[:9])}), axis={axes}, keepdims={self.pick('True False')})",
            f"t = {a}.copy(); t[{index}] {self.pick('= = += *= ^=')} {value}; t",
            f"t = {a}.copy(); u = t + t; v = t[::-1]; v[{index}] = {value}; stack([t, u])",
            f"concatenate([{a}, {self.same_shape(1)}], {self.axis()})",
        ]
        return self.pick(forms)
