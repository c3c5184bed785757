//! Binds a call's arguments to the parameters in a function's signature.

use super::{Call, Draws, Function};
use crate::array::Dtype;
use crate::diagnostic::Diagnostic;
use crate::formula::engine::Array;
use crate::formula::error::{Result, fail, unknown};
use crate::formula::value::Value;

pub(super) struct Parameters {
    /// Each name, and whether a call must give it.
    names: Vec<(&'static str, bool)>,
    /// How many may be given by position.
    positional: usize,
    /// Whether the parameter after those collects further positional arguments.
    collects: bool,
}

impl Parameters {
    fn parse(signature: &'static str) -> Self {
        let list = signature.split_once('(').map_or("", |(_, list)| &list[..list.len() - 1]);
        let entries = || list.split(", ").filter(|entry| !entry.is_empty());
        let name = |entry: &'static str| entry.split('=').next().unwrap_or(entry).trim_start_matches('*');
        Self {
            names: entries()
                .filter(|&entry| entry != "*")
                .map(|entry| (name(entry), !entry.contains(['=', '*'])))
                .collect(),
            positional: entries().take_while(|entry| !entry.starts_with('*')).count(),
            collects: entries().any(|entry| entry.starts_with('*') && entry != "*"),
        }
    }
}

pub struct Args<'a> {
    function: &'static Function,
    parameters: &'static Parameters,
    values: Vec<Option<Value>>,
    draws: Option<&'a Draws<'a>>,
}

impl<'a> Args<'a> {
    pub fn new(function: &'static Function, mut positional: Vec<Value>) -> Result<Self> {
        let parameters = function.parameters.get_or_init(|| Parameters::parse(function.signature));
        let most = parameters.positional;
        if parameters.collects && positional.len() >= most {
            let rest = positional.split_off(most);
            positional.push(Value::tuple(rest)?);
        } else if positional.len() > most {
            let message = format!("`{}` takes at most {most} argument(s) by position", function.name());
            return Err(function.misused(message));
        }
        let mut values: Vec<_> = positional.into_iter().map(Some).collect();
        values.resize(parameters.names.len(), None);
        Ok(Self { function, parameters, values, draws: None })
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.parameters.names.iter().position(|parameter| parameter.0 == name)
    }

    pub fn add_keyword(&mut self, name: &str, value: Value) -> Result<()> {
        let Some(position) = self.position(name) else {
            let message = format!("`{}` has no argument `{name}` in formulas", self.function.signature);
            return Err(unknown(message, name, self.parameters.names.iter().map(|parameter| parameter.0)));
        };
        match self.values[position].replace(value) {
            Some(_) => Err(self.function.misused(format!("`{name}` is given twice"))),
            None => Ok(()),
        }
    }

    pub fn call(mut self, draws: Option<&'a Draws<'a>>) -> Result<Value> {
        let mut given = self.parameters.names.iter().zip(&self.values);
        if let Some(((name, _), _)) = given.find(|((_, is_required), value)| *is_required && value.is_none())
        {
            return Err(self
                .function
                .misused(format!("`{}` needs the argument `{name}`", self.function.name())));
        }
        self.draws = draws;
        match self.function.call {
            Call::Value(call) => call(&self),
            Call::Array(call) => call(&self).map(Value::Array),
            Call::Unary(operation) => operation.apply(&self.array("x")?).map(Value::Array),
            Call::Binary(operation) => operation.apply(self.value("x1"), self.value("x2")).map(Value::Array),
        }
    }

    pub(super) fn draws(&self) -> Result<&Draws<'a>> {
        match self.draws {
            Some(draws) => Ok(draws),
            None => fail!("random functions can only be used in `setup`, `init` and `golden`"),
        }
    }

    pub(super) fn collects(&self) -> bool {
        self.parameters.collects
    }

    /// The argument, even if it is Python's `None`.
    pub(super) fn given(&self, name: &str) -> Option<&Value> {
        self.values[self.position(name)?].as_ref()
    }

    /// The argument, unless it is absent or `None`.
    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.given(name).filter(|value| !matches!(value, Value::None))
    }

    pub(super) fn value(&self, name: &str) -> &Value {
        self.given(name).unwrap_or(&Value::None)
    }

    pub(super) fn optional<T>(
        &self,
        name: &str,
        convert: impl FnOnce(&Value) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(name).map(convert).transpose()
    }

    pub(super) fn or<T>(
        &self,
        name: &str,
        default: T,
        convert: impl FnOnce(&Value) -> Result<T>,
    ) -> Result<T> {
        self.get(name).map_or(Ok(default), convert)
    }

    pub(super) fn array(&self, name: &str) -> Result<Array> {
        self.value(name).array()
    }

    pub(super) fn real_array(&self, name: &str) -> Result<Array> {
        match self.array(name)? {
            array if array.is_complex() => Err(self.value(name).expected("real numbers")),
            array => Ok(array),
        }
    }

    pub(super) fn flag(&self, name: &str, default: bool) -> Result<bool> {
        self.or(name, default, Value::truth)
    }

    pub(super) fn dtype(&self) -> Result<Option<Dtype>> {
        self.optional("dtype", Value::dtype)
    }

    /// A string that must be one of `choices`, of which the first is the default.
    pub(super) fn choice(&self, name: &str, choices: &[&'static str]) -> Result<&'static str> {
        let typed = self.get(name).map_or(Ok(choices[0]), Value::text)?;
        let message = || format!("in formulas, `{name}` must be one of {choices:?}");
        choices
            .iter()
            .copied()
            .find(|&choice| choice == typed)
            .ok_or_else(|| unknown(message(), typed, choices))
    }

    pub(super) fn axis(&self, name: &str, default: i128, rank: usize) -> Result<usize> {
        self.given(name).unwrap_or(&Value::Int(default)).axis(rank)
    }

    /// An array and its `axis`. An axis of `None` flattens the array.
    pub(super) fn along_axis(&self, array: Array, default: Option<i128>) -> Result<(Array, usize)> {
        match self.given("axis").cloned().or(default.map(Value::Int)) {
            None | Some(Value::None) => Ok((array.ravel()?, 0)),
            Some(axis) => axis.axis(array.rank()).map(|axis| (array, axis)),
        }
    }

    /// The axes that `axis` names, or else all, in ascending order.
    pub(super) fn axes(&self, rank: usize) -> Result<Vec<usize>> {
        let mut axes = self.or("axis", (0..rank).collect(), |axis| axis.axes(rank))?;
        axes.sort_unstable();
        Ok(axes)
    }
}

impl Function {
    fn misused(&self, message: String) -> Diagnostic {
        Diagnostic::new(message)
            .help(format!("it is called as `{}`", self.signature.trim_start_matches("builtins.")))
    }
}
