"""What a formula's names mean in real NumPy, with plain versions of the functions that NumPy lacks."""

import builtins
import inspect
import itertools
import math

import ml_dtypes
import numpy as np

EMPTY_KEY = -(2**31)


def through_float64(function):
    def apply(x):
        x = np.asarray(x)
        return np.vectorize(function, otypes=[float])(x.astype(float)).astype(np.sqrt(x).dtype)

    return apply


def gelu(x, approximate="none"):
    if approximate == "tanh":
        return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return 0.5 * x * (1 + through_float64(math.erf)(x / math.sqrt(2)))


def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def layer_norm(x, weight=1, bias=0, eps=1e-5):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + eps) * weight + bias


def attention(q, k, v, scale=None, causal=False):
    scores = q @ k.mT * (1 / math.sqrt(q.shape[-1]) if scale is None else scale)
    return softmax(np.where(np.tri(*scores.shape[-2:]), scores, -np.inf) if causal else scores) @ v


def conv2d(x, w, bias=None, stride=1, padding=0, dilation=1, groups=1):
    (sy, sx), (py, px), (dy, dx) = (np.broadcast_to(pair, 2) for pair in (stride, padding, dilation))
    x = np.pad(x.astype(np.result_type(x, w, np.int64)), [(0, 0), (0, 0), (py, py), (px, px)])
    reach = ((w.shape[2] - 1) * dy + 1, (w.shape[3] - 1) * dx + 1)
    windows = np.lib.stride_tricks.sliding_window_view(x, reach, (2, 3))[:, :, ::sy, ::sx, ::dy, ::dx]
    pairs = zip(np.split(windows, groups, 1), np.split(w, groups), strict=True)
    out = np.concatenate([np.einsum("ncyxrs,kcrs->nkyx", *pair) for pair in pairs], 1)
    return out if bias is None else out + bias[:, None, None]


def topk(x, k, axis=-1, largest=True):
    def best(row):
        keys = [(value != value, 0 if value != value else value) for value in row.tolist()]
        return np.array(sorted(range(len(row)), key=keys.__getitem__, reverse=largest)[:k], np.int64)

    assert k <= x.shape[axis]
    indices = np.apply_along_axis(best, axis, x)
    return np.take_along_axis(x, indices, axis), indices


def hash32(x):
    h = np.asarray(x).astype(np.uint32)
    h = (h ^ h >> 16) * np.uint32(0x7FEB352D)
    h = (h ^ h >> 15) * np.uint32(0x846CA68B)
    return h ^ h >> 16


def probes(key, cap, count):
    start = int(hash32(key))
    return ((start + step) % cap for step in range(count))


def hash_table(keys, values, cap):
    assert cap.bit_count() == 1 and EMPTY_KEY not in keys
    slots = np.array([[EMPTY_KEY] * cap, [0] * cap], np.int32)
    for key, value in zip(keys, values, strict=True):
        slots[:, next(s for s in probes(key, cap, cap) if slots[0, s] in (key, EMPTY_KEY))] = key, value
    return tuple(slots)


def hash_find(slot_keys, slot_values, queries, max_probe):
    def find(key):
        slots = probes(key, len(slot_keys), max_probe)
        used = itertools.takewhile(lambda slot: slot_keys[slot] != EMPTY_KEY, slots)
        return next((slot_values[slot] for slot in used if slot_keys[slot] == key), -1)

    return np.vectorize(find, otypes=[np.int32])(queries)


def block_store(surfaces, block, x, y, width):
    out = surfaces.copy()
    for row, column in np.ndindex(block.shape[-2:]):
        if 0 <= y + row < out.shape[-2] and 0 <= x + column < width:
            out[..., y + row, x + column] = block[..., row, column]
    return out


def python_or_numpy(name):
    def apply(*values, **keywords):
        compares = name in ("max", "min") and len(values) > 1 and all(np.ndim(value) == 0 for value in values)
        is_python = compares or "start" in keywords or any(map(inspect.isgenerator, values))
        return getattr(builtins if is_python else np, name)(*values, **keywords)

    return apply


def names():
    python = {"abs", "bool", "pow", "divmod"}
    generator = np.random.default_rng(0)
    own = [gelu, softmax, layer_norm, attention, conv2d, topk, hash32, hash_table, hash_find, block_store]
    random = ["uniform", "normal", "integers", "choice", "permutation"]
    small = ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn", "int4", "uint4"]
    return {
        **{name: value for name, value in vars(np).items() if name not in python and name[0] != "_"},
        **{function.__name__: function for function in own},
        **{name: getattr(generator, name) for name in random},
        **{name: getattr(ml_dtypes, name) for name in small},
        "np": np,
        "sliding_window_view": np.lib.stride_tricks.sliding_window_view,
        "math": math,
        "random": np.random,
        "linalg": np.linalg,
        "finfo": ml_dtypes.finfo,
        "iinfo": ml_dtypes.iinfo,
        **{name: python_or_numpy(name) for name in ["sum", "max", "min", "any", "all"]},
        "round": lambda a, *rest: (round if type(a) in (int, float) else np.round)(a, *rest),
        "view": lambda a, dtype: a.view(dtype),
        "ceil_div": lambda a, b: a // b + (a % b != 0),
        "erf": through_float64(math.erf),
        "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
        "argsort": lambda a, axis=-1, kind=None: np.argsort(a, axis, kind="stable"),
    }
