//! The forms that a key's value can take in a case file: formulas, lists of them, and tables.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::spanned::{self, At};
use crate::diagnostic::{Diagnostic, Span};
use crate::formula::{Formula, Param, Scope};

/// Any TOML value, where tables have the keys of `T`.
#[derive(Clone, Debug)]
pub enum Value<T = NoTable> {
    Scalar(Param),
    List(Vec<At<Value<T>>>),
    Table(T),
}

#[derive(Clone, Debug)]
pub enum NoTable {}

impl<'de> Deserialize<'de> for NoTable {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(de::Error::custom("expected a number, a boolean or a string here"))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Value<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor(PhantomData))
    }
}

struct ValueVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ValueVisitor<T> {
    type Value = Value<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, a boolean, a string, a list or a table")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value<T>, E> {
        Ok(Value::Scalar(Param::Bool(value)))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value<T>, E> {
        Ok(Value::Scalar(Param::Int(value.into())))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value<T>, E> {
        Ok(Value::Scalar(Param::Int(value.into())))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value<T>, E> {
        Ok(Value::Scalar(Param::Float(value)))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value<T>, E> {
        Ok(Value::Scalar(Param::Text(value.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value<T>, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Value<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(table)).map(Value::Table)
    }
}

/// A type that is made from one TOML value.
pub trait FromValue: Sized {
    type Table: for<'de> Deserialize<'de>;

    fn from_value(value: Value<Self::Table>, span: Span) -> Result<Self, Diagnostic>;
}

/// Implements `Deserialize` for a [`FromValue`] type.
macro_rules! deserialize_from_value {
    ($type:ty $(where $item:ident)?) => {
        impl<'de $(, $item: FromValue)?> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let super::spanned::At { value, span } = serde::Deserialize::deserialize(deserializer)?;
                Self::from_value(value, span).map_err(super::spanned::fail)
            }
        }
    };
}
pub(super) use deserialize_from_value;

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes a form for the schema")]
pub enum Either<A, B> {
    First(A),
    Second(B),
}

pub type Scalar = Either<Either<f64, bool>, String>;

/// One item, or a list of them.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "Either<T, Vec<T>>", bound = "T: JsonSchema", inline)]
pub struct List<T> {
    pub items: Vec<T>,
    pub span: Span,
    /// Whether it was written in brackets.
    pub is_list: bool,
}

deserialize_from_value!(List<T> where T);

impl<T: FromValue> FromValue for List<T> {
    type Table = T::Table;

    fn from_value(value: Value<T::Table>, span: Span) -> Result<Self, Diagnostic> {
        let is_list = matches!(value, Value::List(_));
        let items = match value {
            Value::List(items) => {
                items.into_iter().map(|item| T::from_value(item.value, item.span)).collect()
            }
            single => T::from_value(single, span.clone()).map(|item| vec![item]),
        };
        Ok(Self { items: items?, span, is_list })
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

/// The items of a key that may be absent.
pub fn items<T>(list: &Option<List<T>>) -> &[T] {
    list.as_deref().unwrap_or_default()
}

impl<T: for<'de> Deserialize<'de>> FromValue for At<T> {
    type Table = T;

    fn from_value(value: Value<T>, span: Span) -> Result<Self, Diagnostic> {
        match value {
            Value::Table(value) => Ok(Self { value, span }),
            _ => Err(span.error("expected a table here, such as `{ key = value }`")),
        }
    }
}

/// A number, a boolean or a string, taken as it is.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "Scalar", inline)]
pub struct Literal(pub Param);

impl FromValue for Literal {
    type Table = NoTable;

    fn from_value(value: Value, span: Span) -> Result<Self, Diagnostic> {
        match value {
            Value::Scalar(value) => Ok(Self(value)),
            _ => Err(span.error("expected one value here, not a list")),
        }
    }
}

/// A number, a boolean or a formula.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "Scalar", inline)]
pub enum Expr {
    Constant(At<Param>),
    Formula(Formula),
}

deserialize_from_value!(Expr);

impl FromValue for Expr {
    type Table = NoTable;

    fn from_value(value: Value, span: Span) -> Result<Self, Diagnostic> {
        match Literal::from_value(value, span.clone())?.0 {
            Param::Text(text) => {
                let formula = Formula::parse(&text, span)?;
                spanned::note_names(|names| names.by_settings.extend(formula.free_names().to_vec()));
                Ok(Self::Formula(formula))
            }
            value => Ok(Self::Constant(At { value, span })),
        }
    }
}

impl Expr {
    pub fn span(&self) -> &Span {
        match self {
            Self::Constant(constant) => &constant.span,
            Self::Formula(formula) => formula.span(),
        }
    }

    pub fn to_formula(&self) -> Result<Formula, Diagnostic> {
        match self {
            Self::Constant(constant) => Formula::parse(&python_literal(constant), constant.span.clone()),
            Self::Formula(formula) => Ok(formula.clone()),
        }
    }

    pub fn value(&self, scope: &Scope) -> Result<Param, Diagnostic> {
        match self {
            Self::Constant(constant) => Ok(constant.value.clone()),
            Self::Formula(formula) => scope.scalar(formula),
        }
    }

    pub fn number(&self, scope: &Scope) -> Result<f64, Diagnostic> {
        let value = self.value(scope)?;
        value.as_f64().ok_or_else(|| self.unexpected("a number", &value))
    }

    /// A size or a count.
    pub fn count<T: TryFrom<i128>>(&self, scope: &Scope) -> Result<T, Diagnostic> {
        let value = self.value(scope)?;
        match value.as_integer() {
            Some(count @ 0..) => {
                T::try_from(count).map_err(|_| self.span().error(format!("{count} is too large here")))
            }
            _ => Err(self.unexpected("a whole number that is not negative", &value)),
        }
    }

    pub fn holds(&self, scope: &Scope) -> Result<bool, Diagnostic> {
        match self.value(scope)? {
            Param::Bool(holds) => Ok(holds),
            Param::Int(value) => Ok(value != 0),
            value => Err(self.unexpected("true or false", &value)),
        }
    }

    pub fn unexpected(&self, wanted: &str, found: &Param) -> Diagnostic {
        match found {
            Param::Text(text) => self
                .span()
                .error(format!("expected {wanted}, but this is the string {text:?}"))
                .help("a string under [params] stays a string; compute a parameter in `setup`"),
            _ => self.span().error(format!("expected {wanted}, but this is {found}")),
        }
    }
}

/// A TOML scalar as formula text. A string is a formula already.
pub fn python_literal(value: &Param) -> String {
    match value {
        Param::Bool(value) => if *value { "True" } else { "False" }.to_owned(),
        Param::Float(value) if value.is_nan() => "np.nan".to_owned(),
        Param::Float(value) if value.is_infinite() => format!("{value}").replace("inf", "np.inf"),
        Param::Text(formula) => format!("({formula})"),
        number => number.to_string(),
    }
}
