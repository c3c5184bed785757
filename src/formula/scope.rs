//! The names that formulas see, and the ways to evaluate a formula among them.

use std::rc::Rc;

use indexmap::IndexMap;

use super::engine::Copies;
use super::error::{Result, fail};
use super::eval::Interpreter;
use super::functions::Draws;
use super::value::Value;
use super::{Formula, Param, Params, Stream, buffer};
use crate::array::{Dtype, Tensor};

pub(super) type Bindings = IndexMap<String, Binding>;

#[derive(Clone)]
pub(super) enum Binding {
    Value(Value),
    Buffer(Tensor),
    Buffers(IndexMap<String, Tensor>),
}

impl Binding {
    /// A value that one formula may write to without changing the scope.
    pub fn load(&self, copies: &mut Copies) -> Result<Value> {
        match self {
            Self::Value(value) => private_copy(value, copies),
            Self::Buffer(tensor) => buffer::read(tensor),
            Self::Buffers(tensors) => {
                let members = tensors.iter().map(|(name, tensor)| Ok((name.as_str(), buffer::read(tensor)?)));
                members.collect::<Result<Vec<_>>>().map(Value::members)
            }
        }
    }
}

fn private_copy(value: &Value, copies: &mut Copies) -> Result<Value> {
    let mut all = |values: &mut dyn Iterator<Item = &Value>| -> Result<Vec<Value>> {
        values.map(|value| private_copy(value, copies)).collect()
    };
    match value {
        Value::Tuple(items) => Value::tuple(all(&mut items.values.iter())?),
        Value::List(items) => Value::list(all(&mut items.values.iter())?),
        Value::Members(members) => {
            let values = all(&mut members.iter().map(|member| &member.1))?;
            Ok(Value::members(members.iter().map(|member| member.0.as_str()).zip(values)))
        }
        Value::Array(array) => Ok(copies.of(array).into()),
        _ => Ok(value.clone()),
    }
}

/// The names that formulas see. Only `run_setup` changes them: what another formula assigns or writes stays
/// its own. Cheap to make and to clone. It lives on one thread.
#[derive(Clone)]
pub struct Scope {
    bindings: Rc<Bindings>,
}

impl Scope {
    pub fn new(params: &Params) -> Self {
        let bindings = params.iter().map(|(name, param)| (name.clone(), Binding::Value(param.into())));
        Self { bindings: Rc::new(bindings.collect()) }
    }

    fn bind(&mut self, name: &str, binding: Binding) {
        Rc::make_mut(&mut self.bindings).insert(name.to_owned(), binding);
    }

    pub fn bind_param(&mut self, name: &str, value: &Param) {
        self.bind(name, Binding::Value(value.into()));
    }

    /// Costs nothing until a formula reads it. A record's fields read as `name.field` or `name["field"]`.
    pub fn bind_buffer(&mut self, name: &str, contents: &Tensor) {
        self.bind(name, Binding::Buffer(contents.clone()));
    }

    /// Makes `actual.<name>`.
    pub fn bind_actual(&mut self, name: &str, contents: &Tensor) {
        let member = (name.to_owned(), contents.clone());
        match Rc::make_mut(&mut self.bindings).get_mut("actual") {
            Some(Binding::Buffers(tensors)) => tensors.extend([member]),
            _ => self.bind("actual", Binding::Buffers([member].into())),
        }
    }

    /// Makes `<name>.<member>`, as for `device`.
    pub fn bind_namespace(&mut self, name: &str, members: &Params) {
        let members = members.iter().map(|(name, param)| (name.as_str(), param.into()));
        self.bind(name, Binding::Value(Value::members(members)));
    }

    /// Runs the statements, keeps their names, and returns those that are scalars.
    pub fn run_setup(&mut self, setup: &Formula, seed: u64) -> Result<Params> {
        let (before, mut scalars) = (self.bindings.clone(), Params::new());
        let draws = Draws::new(Stream { seed, name: "setup" }, None);
        let mut interpreter = Interpreter::new(&setup.0, &before, Some(draws));
        interpreter.perform()?;
        for (name, value) in interpreter.into_variables() {
            if setup.assigned_names().iter().any(|assigned| assigned == name) {
                scalars.extend(value.to_param().map(|param| (name.to_owned(), param)));
                self.bind(name, Binding::Value(value));
            }
        }
        Ok(scalars)
    }

    /// Evaluates the formula and converts its value. Errors in that point at the last statement.
    fn evaluate<T>(
        &self,
        formula: &Formula,
        draws: Option<Draws>,
        convert: impl FnOnce(Value) -> Result<T>,
    ) -> Result<T> {
        let program = &formula.0;
        let value = Interpreter::new(program, &self.bindings, draws).run()?;
        let converted = match value {
            Some(value) => convert(value),
            None => no_value(),
        };
        converted.map_err(|error| match program.statements.last() {
            Some(last) => program.text.place(error, last.range),
            None => error.at(formula.span()),
        })
    }

    /// For sizes, conditions and step parameters. Random functions are errors here.
    pub fn scalar(&self, formula: &Formula) -> Result<Param> {
        self.evaluate(formula, None, |value| {
            value.to_param().ok_or_else(|| value.expected("one real number, boolean or string"))
        })
    }

    /// A scalar with the dtype that the formula gave it, as in `float32(a)`; `None` for a plain Python value.
    pub fn typed_scalar(&self, formula: &Formula) -> Result<Option<Tensor>> {
        self.evaluate(formula, None, |value| match &value {
            Value::Array(array) if array.rank() == 0 => buffer::tensor(array.clone()).map(Some),
            Value::Bool(_) => buffer::tensor(value.array()?).map(Some),
            Value::Text(_) => Ok(None),
            _ if value.is_weak() => Ok(None),
            _ => Err(value.expected("one number")),
        })
    }

    /// A buffer's contents: the result has `shape` or is a scalar, and is rounded once into `dtype`.
    pub fn contents(
        &self,
        formula: &Formula,
        dtype: Dtype,
        shape: &[usize],
        stream: Stream,
    ) -> Result<Tensor> {
        let draws = Draws::new(stream, Some((dtype, shape)));
        self.evaluate(formula, Some(draws), |value| buffer::contents(value, dtype, shape))
    }

    /// For masks (`Bool`) and tolerances (`F64`): the result broadcast to `shape`, but a scalar stays 0-d.
    /// Random functions are errors here.
    pub fn broadcast(&self, formula: &Formula, dtype: Dtype, shape: &[usize]) -> Result<Tensor> {
        self.evaluate(formula, None, |value| {
            let array = value.array()?.cast(dtype)?;
            buffer::tensor(if array.rank() == 0 { array } else { array.broadcast(shape)? })
        })
    }

    /// For `verify`: a boolean result of any shape. Another dtype is an error.
    pub fn condition(&self, formula: &Formula) -> Result<Tensor> {
        self.evaluate(formula, None, |value| match value.array()? {
            array if array.dtype == Dtype::Bool => buffer::tensor(array),
            _ => Err(value.expected("true or false values, such as a comparison gives")),
        })
    }
}

fn no_value<T>() -> Result<T> {
    fail!("a formula must end with an expression, which is its value")
}
