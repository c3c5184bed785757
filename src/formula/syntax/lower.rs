//! Turns the parser's expressions into the interpreter's, and refuses the Python that formulas lack.

use num_bigint::BigInt;
use ruff_python_ast::{self as ast, CmpOp, Expr, UnaryOp};
use ruff_text_size::{Ranged, TextRange};

use super::Text;
use super::names::Names;
use super::tree::{Arguments, Clause, Comparison, Expression, Kind, Name, Operator, Step};
use crate::diagnostic::Diagnostic;
use crate::formula::error::{Result, unsupported};
use crate::formula::functions::Builtin;
use crate::formula::limits::{INTEGER_BITS, NESTING};
use crate::formula::numpy::{Binary, Unary};

pub struct Lowering<'a> {
    pub text: &'a Text,
    pub names: Names,
    /// For each loop round the current statement, whether it has a `break` or a `continue`.
    pub loops: Vec<bool>,
    depth: usize,
}

pub fn operator(operator: ast::Operator) -> Operator {
    Operator::Elementwise(match operator {
        ast::Operator::MatMult => return Operator::Matmul,
        ast::Operator::Add => Binary::Add,
        ast::Operator::Sub => Binary::Subtract,
        ast::Operator::Mult => Binary::Multiply,
        ast::Operator::Div => Binary::Divide,
        ast::Operator::Mod => Binary::Remainder,
        ast::Operator::Pow => Binary::Power,
        ast::Operator::LShift => Binary::ShiftLeft,
        ast::Operator::RShift => Binary::ShiftRight,
        ast::Operator::BitOr => Binary::Or,
        ast::Operator::BitXor => Binary::Xor,
        ast::Operator::BitAnd => Binary::And,
        ast::Operator::FloorDiv => Binary::FloorDivide,
    })
}

fn comparison(operator: CmpOp) -> Comparison {
    Comparison::Order(match operator {
        CmpOp::In | CmpOp::NotIn => return Comparison::In { negated: operator == CmpOp::NotIn },
        CmpOp::Is | CmpOp::IsNot => return Comparison::Is { negated: operator == CmpOp::IsNot },
        CmpOp::Eq => Binary::Equal,
        CmpOp::NotEq => Binary::NotEqual,
        CmpOp::Lt => Binary::Less,
        CmpOp::LtE => Binary::LessEqual,
        CmpOp::Gt => Binary::Greater,
        CmpOp::GtE => Binary::GreaterEqual,
    })
}

fn name(identifier: &ast::Identifier) -> Name {
    Name { text: identifier.to_string(), range: identifier.range }
}

/// The parser keeps an integer beyond 64 bits as it was written.
fn integer(literal: &ast::Int) -> Option<BigInt> {
    let digits = literal.to_string().replace('_', "").to_lowercase();
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)];
    let (digits, radix) =
        prefixed.iter().find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, *radix)))?;
    // This many digits are past the limit in any radix, and parsing more would be slow.
    let digits = digits.trim_start_matches('0').bytes().take(INTEGER_BITS as usize + 1);
    BigInt::parse_bytes(&Vec::from_iter([b'0'].into_iter().chain(digits)), radix)
}

impl<'a> Lowering<'a> {
    pub fn new(text: &'a Text) -> Self {
        Self { text, names: Names::default(), loops: Vec::new(), depth: 0 }
    }

    pub fn refuse(&self, what: &str, range: TextRange) -> Diagnostic {
        self.text.place(unsupported(what), range)
    }

    /// Runs `lower` some levels deeper.
    pub fn nested<T>(
        &mut self,
        levels: usize,
        range: TextRange,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth + levels > NESTING {
            let error = Diagnostic::new(format_args!("this is nested past the limit of {NESTING}"));
            return Err(self.text.place(error, range));
        }
        self.depth += levels;
        let lowered = lower(self);
        self.depth -= levels;
        lowered
    }

    pub fn expression(&mut self, expression: &Expr) -> Result<Expression> {
        let range = expression.range();
        Ok(Expression { kind: self.nested(1, range, |this| this.kind(expression))?, range })
    }

    pub fn optional(&mut self, expression: Option<&Expr>) -> Result<Option<Expression>> {
        expression.map(|expression| self.expression(expression)).transpose()
    }

    fn boxed(&mut self, expression: &Expr) -> Result<Box<Expression>> {
        self.expression(expression).map(Box::new)
    }

    fn all(&mut self, expressions: &[Expr]) -> Result<Vec<Expression>> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    fn kind(&mut self, expression: &Expr) -> Result<Kind> {
        match expression {
            Expr::BinOp(_) | Expr::Subscript(_) | Expr::Attribute(_) | Expr::Call(_) => {
                self.chain(expression)
            }
            Expr::Name(name) => Ok(Kind::Variable(self.names.read(&name.id, name.range))),
            Expr::Tuple(tuple) => self.all(&tuple.elts).map(Kind::Tuple),
            Expr::List(list) => self.all(&list.elts).map(Kind::List),
            Expr::Starred(starred) => self.boxed(&starred.value).map(Kind::Starred),
            Expr::ListComp(list) => self.comprehension(&list.elt, &list.generators, false),
            Expr::Generator(list) => self.comprehension(&list.elt, &list.generators, true),
            Expr::UnaryOp(unary) => self.boxed(&unary.operand).map(|operand| match unary.op {
                UnaryOp::Not => Kind::Not(operand),
                UnaryOp::Invert => Kind::Unary(Unary::Invert, operand),
                UnaryOp::UAdd => Kind::Unary(Unary::Positive, operand),
                UnaryOp::USub => Kind::Unary(Unary::Negative, operand),
            }),
            Expr::BoolOp(logical) => self
                .all(&logical.values)
                .map(|operands| Kind::Logical { stop_at: logical.op.is_or(), operands }),
            Expr::Compare(compare) => {
                let (first, operators) =
                    (self.boxed(&compare.left)?, compare.ops.iter().copied().map(comparison));
                Ok(Kind::Compare(first, operators.zip(self.all(&compare.comparators)?).collect()))
            }
            Expr::If(choice) => Ok(Kind::Conditional(Box::new([
                self.expression(&choice.test)?,
                self.expression(&choice.body)?,
                self.expression(&choice.orelse)?,
            ]))),
            Expr::Slice(slice) => Ok(Kind::Slice(Box::new([
                self.optional(slice.lower.as_deref())?,
                self.optional(slice.upper.as_deref())?,
                self.optional(slice.step.as_deref())?,
            ]))),
            _ => self.literal(expression),
        }
    }

    fn literal(&self, expression: &Expr) -> Result<Kind> {
        let refuse = |what| self.refuse(what, expression.range());
        Ok(Kind::Constant(match expression {
            Expr::StringLiteral(text) => return Ok(Kind::Text(text.value.to_str().to_owned())),
            Expr::NoneLiteral(_) => Builtin::None,
            Expr::EllipsisLiteral(_) => Builtin::Ellipsis,
            Expr::BooleanLiteral(literal) => Builtin::Bool(literal.value),
            Expr::NumberLiteral(literal) => match &literal.value {
                ast::Number::Int(value) => {
                    let value = integer(value).ok_or_else(|| refuse("this integer"))?;
                    match i128::try_from(&value) {
                        Ok(value) => Builtin::Int(value),
                        Err(_) => return Ok(Kind::LargeInteger(value)),
                    }
                }
                ast::Number::Float(value) => Builtin::Float(*value),
                ast::Number::Complex { imag, .. } => Builtin::Imaginary(*imag),
            },
            Expr::Set(_) => {
                let help = "a formula names a parameter without braces, as in `x.astype(dt)`";
                return Err(refuse("sets").help(help));
            }
            Expr::Dict(_) | Expr::DictComp(_) => return Err(refuse("dictionaries")),
            _ => return Err(refuse("this kind of expression")),
        }))
    }

    /// Walks down the left side in a loop, since it is as deep as the chain is long.
    fn chain(&mut self, mut first: &Expr) -> Result<Kind> {
        let mut links = Vec::new();
        loop {
            let inner = match first {
                Expr::BinOp(binary) => &binary.left,
                Expr::Subscript(subscript) => &subscript.value,
                Expr::Attribute(attribute) => &attribute.value,
                Expr::Call(call) => call.func.as_attribute_expr().map_or(&call.func, |method| &method.value),
                _ => break,
            };
            links.push(std::mem::replace(&mut first, inner));
        }
        let (first, mut steps) = (self.boxed(first)?, Vec::new());
        for link in links.into_iter().rev() {
            let step = match link {
                Expr::BinOp(binary) => Step::Operator(operator(binary.op), self.expression(&binary.right)?),
                Expr::Subscript(subscript) => Step::Index(self.expression(&subscript.slice)?),
                Expr::Attribute(attribute) => Step::Attribute(name(&attribute.attr)),
                Expr::Call(call) => match (call.func.as_attribute_expr(), self.arguments(&call.arguments)?) {
                    (Some(method), arguments) => Step::Method(name(&method.attr), arguments),
                    (None, arguments) => Step::Call(arguments),
                },
                _ => continue,
            };
            steps.push((step, link.range()));
        }
        Ok(Kind::Chain(first, steps))
    }

    fn arguments(&mut self, arguments: &ast::Arguments) -> Result<Arguments> {
        let (positional, mut keywords) = (self.all(&arguments.args)?, Vec::new());
        for keyword in &arguments.keywords {
            let identifier =
                keyword.arg.as_ref().ok_or_else(|| self.refuse("`**` in calls", keyword.range))?;
            keywords.push((name(identifier), self.expression(&keyword.value)?));
        }
        Ok(Arguments { positional, keywords })
    }

    fn comprehension(
        &mut self,
        element: &Expr,
        generators: &[ast::Comprehension],
        is_generator: bool,
    ) -> Result<Kind> {
        self.nested(generators.len(), element.range(), |this| {
            let (hidden, mut clauses) = (this.names.hidden_len(), Vec::new());
            for generator in generators {
                let source = this.expression(&generator.iter)?;
                let target = this.target(&generator.target, Names::hide)?;
                clauses.push(Clause { target, source, conditions: this.all(&generator.ifs)? });
            }
            let element = this.boxed(element)?;
            this.names.reveal(hidden);
            Ok(Kind::Comprehension { element, clauses, is_generator })
        })
    }
}
