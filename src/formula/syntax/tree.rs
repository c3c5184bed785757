//! The part of Python that formulas have. Chains of operators and of trailers are flat, so depth stays small.

use num_bigint::BigInt;
use ruff_text_size::TextRange;

use crate::formula::functions::Builtin;
use crate::formula::numpy::{Binary, Unary};

pub struct Expression {
    pub kind: Kind,
    pub range: TextRange,
}

pub enum Kind {
    Constant(Builtin),
    Text(String),
    LargeInteger(BigInt),
    Variable(usize),
    Tuple(Vec<Expression>),
    List(Vec<Expression>),
    /// `*values`, in a call, a tuple or a list.
    Starred(Box<Expression>),
    Comprehension {
        element: Box<Expression>,
        clauses: Vec<Clause>,
        is_generator: bool,
    },
    Slice(Box<[Option<Expression>; 3]>),
    Unary(Unary, Box<Expression>),
    Not(Box<Expression>),
    /// A value and what is then done to it, from left to right. Each range ends with its step.
    Chain(Box<Expression>, Vec<(Step, TextRange)>),
    Compare(Box<Expression>, Vec<(Comparison, Expression)>),
    /// `or` stops at a true operand, and `and` at a false one.
    Logical {
        stop_at: bool,
        operands: Vec<Expression>,
    },
    /// The test, and the values if it is true and false.
    Conditional(Box<[Expression; 3]>),
}

pub enum Step {
    Operator(Operator, Expression),
    Index(Expression),
    Attribute(Name),
    Call(Arguments),
    Method(Name, Arguments),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Elementwise(Binary),
    Matmul,
}

#[derive(Clone, Copy)]
pub enum Comparison {
    Order(Binary),
    In { negated: bool },
    Is { negated: bool },
}

pub struct Name {
    pub text: String,
    pub range: TextRange,
}

pub struct Arguments {
    pub positional: Vec<Expression>,
    pub keywords: Vec<(Name, Expression)>,
}

pub struct Clause {
    pub target: Target,
    pub source: Expression,
    pub conditions: Vec<Expression>,
}

pub enum Target {
    Variable(usize),
    Index(Expression, Expression),
    Unpack(Vec<Target>),
}

pub struct Statement {
    pub action: Action,
    pub range: TextRange,
}

pub enum Action {
    /// An expression that ends the formula, and so is its value.
    Evaluate(Expression),
    /// Any other expression, which must be there for its effect.
    Perform(Expression),
    Assign(Vec<Target>, Expression),
    Update(Target, Operator, Expression),
    /// Each test and its block. `else` has no test.
    If(Vec<(Option<Expression>, Vec<Statement>)>),
    For {
        target: Target,
        source: Expression,
        body: Vec<Statement>,
        length: Length,
    },
    While(Expression, Vec<Statement>),
    Assert(Expression, Option<Expression>),
    Break,
    Continue,
}

/// What is known of how often a loop runs its whole body, so that one that is too long is refused at once.
#[derive(Clone, Copy)]
pub enum Length {
    /// As often as its source is long, which is the same on every turn of the loops round it.
    Fixed,
    /// As often as its source is long.
    Varying,
    Unknown,
}
