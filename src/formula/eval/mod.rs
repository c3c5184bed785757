//! The interpreter: variables and statements here, expressions and operators in the submodules.

mod attribute;
mod expression;
mod large;
mod operator;
mod python;

use ruff_text_size::TextRange;

pub use self::large::modular_power;
pub use self::operator::{binary, compare, unary};
use super::engine::Copies;
use super::error::{Result, fail, unknown, unsupported, unused_value};
use super::functions::{self, Draws};
use super::scope::Bindings;
use super::syntax::Program;
use super::syntax::tree::{Action, Expression, Length, Operator, Statement, Target};
use super::value::Value;
use super::{limits, numpy};
use crate::diagnostic::Diagnostic;

pub struct Interpreter<'a> {
    program: &'a Program,
    bindings: &'a Bindings,
    /// By slot. A name from the scope gets its value when it is first read.
    variables: Vec<Option<Value>>,
    copies: Copies,
    draws: Option<Draws<'a>>,
    iterations: u64,
    /// How often the current statement is sure to run.
    repeats: u64,
}

enum Flow {
    /// With the statement's value, if it is an expression.
    Next(Option<Value>),
    Break,
    Continue,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program, bindings: &'a Bindings, draws: Option<Draws<'a>>) -> Self {
        let variables = vec![None; program.variables.len()];
        Self { program, bindings, variables, copies: Copies::default(), draws, iterations: 0, repeats: 1 }
    }

    /// The value of the last statement, if it is an expression.
    pub fn run(&mut self) -> Result<Option<Value>> {
        match self.block(&self.program.statements)? {
            Flow::Next(value) => Ok(value),
            Flow::Break | Flow::Continue => Ok(None),
        }
    }

    /// For statements that give no value, such as those of `setup`.
    pub fn perform(&mut self) -> Result<()> {
        match (self.run()?, self.program.statements.last()) {
            (Some(value), Some(last)) => self.at(last.range, discard(&value)),
            _ => Ok(()),
        }
    }

    /// The names that were assigned or read, with their final values.
    pub fn into_variables(self) -> impl Iterator<Item = (&'a str, Value)> {
        let named = self.program.variables.iter().zip(self.variables);
        named.filter_map(|((name, _), value)| Some((name.as_str(), value?)))
    }

    fn at<T>(&self, range: TextRange, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.program.text.place(error, range))
    }

    /// Gives an empty slot the value that its name has outside the formula.
    fn load(&mut self, slot: usize) -> Result<Value> {
        let (name, builtin) = &self.program.variables[slot];
        let value = match (self.bindings.get(name), builtin) {
            (Some(binding), _) => binding.load(&mut self.copies)?,
            (None, Some(builtin)) => (*builtin).into(),
            (None, None) => return Err(self.unknown_name(name)),
        };
        Ok(self.variables[slot].insert(value).clone())
    }

    #[cold]
    fn unknown_name(&self, name: &str) -> Diagnostic {
        let own = self.bindings.keys().chain(&self.program.assigned_names).map(String::as_str);
        let known = own.filter(|&known| known != name).chain(functions::bare_names());
        unknown(format!("there is no parameter, buffer or function named `{name}` here"), name, known)
    }

    fn block(&mut self, statements: &[Statement]) -> Result<Flow> {
        let Some((last, others)) = statements.split_last() else {
            return Ok(Flow::Next(None));
        };
        for statement in others {
            let flow = self.statement(&statement.action);
            if let flow @ (Flow::Break | Flow::Continue) = self.at(statement.range, flow)? {
                return Ok(flow);
            }
        }
        let flow = self.statement(&last.action);
        self.at(last.range, flow)
    }

    /// Runs a block that the loops round it may not reach on every turn.
    fn uncertain(&mut self, statements: &[Statement]) -> Result<Flow> {
        let outer = std::mem::replace(&mut self.repeats, 1);
        self.block(statements).inspect(|_| self.repeats = outer)
    }

    fn statement(&mut self, action: &Action) -> Result<Flow> {
        match action {
            Action::Evaluate(expression) => return Ok(Flow::Next(Some(self.evaluate(expression)?))),
            Action::Perform(expression) => discard(&self.evaluate(expression)?)?,
            Action::Break => return Ok(Flow::Break),
            Action::Continue => return Ok(Flow::Continue),
            Action::Assign(targets, value) => {
                let value = self.evaluate(value)?;
                targets.iter().try_for_each(|target| self.assign(target, value.clone()))?;
            }
            Action::Update(target, operator, value) => self.update(target, *operator, value)?,
            Action::If(branches) => {
                for (test, body) in branches {
                    if test.as_ref().map_or(Ok(true), |test| self.test(test))? {
                        return self.uncertain(body);
                    }
                }
            }
            Action::For { target, source, body, length } => {
                self.each(target, source, *length, &mut |this| {
                    Ok(!matches!(this.block(body)?, Flow::Break))
                })?;
            }
            Action::While(test, body) => self.repeat(test, body)?,
            Action::Assert(test, message) => self.assert(test, message.as_ref())?,
        }
        Ok(Flow::Next(None))
    }

    fn assert(&mut self, test: &Expression, message: Option<&Expression>) -> Result<()> {
        match (self.test(test)?, message) {
            (true, _) => Ok(()),
            (false, None) => fail!("this assertion is false"),
            (false, Some(message)) => fail!("this assertion is false: {}", self.evaluate(message)?.text()?),
        }
    }

    /// Counts an iteration, and refuses at once a loop that is sure to go past the limit.
    fn count_iteration(&mut self) -> Result<()> {
        self.iterations += 1;
        if self.iterations.max(self.repeats) > limits::ITERATIONS {
            let message = format!("the loops here are past the limit of {} iterations", limits::ITERATIONS);
            return Err(Diagnostic::new(message).help("work on whole arrays, or use a `generator` command"));
        }
        Ok(())
    }

    /// Runs `body` for each element of `source`, until it returns false.
    fn each(
        &mut self,
        target: &Target,
        source: &Expression,
        length: Length,
        body: &mut dyn FnMut(&mut Self) -> Result<bool>,
    ) -> Result<()> {
        let values = self.evaluate(source)?;
        let (len, outer) = (self.at(source.range, values.len())?, self.repeats);
        self.repeats = match length {
            Length::Fixed => outer.saturating_mul(len),
            Length::Varying => len,
            Length::Unknown => 1,
        };
        for index in 0..len {
            let value = self.count_iteration().and_then(|()| values.element(index));
            self.assign(target, self.at(source.range, value)?)?;
            if !body(self)? {
                break;
            }
        }
        self.repeats = outer;
        Ok(())
    }

    fn repeat(&mut self, test: &Expression, body: &[Statement]) -> Result<()> {
        for _ in 0..=limits::WHILE_ITERATIONS {
            self.count_iteration()?;
            if !self.test(test)? || matches!(self.uncertain(body)?, Flow::Break) {
                return Ok(());
            }
        }
        let message =
            format!("this `while` loop is past the limit of {} iterations", limits::WHILE_ITERATIONS);
        self.at(test.range, Err(Diagnostic::new(message)))
    }

    fn assign(&mut self, target: &Target, value: Value) -> Result<()> {
        match target {
            Target::Variable(slot) => self.variables[*slot] = Some(value),
            Target::Index(container, index) => {
                self.indexing(container, index, |container, index| set_item(container, index, &value))?;
            }
            Target::Unpack(targets) => {
                if value.len()? != targets.len() as u64 {
                    return Err(value.expected(&format!("{} values to unpack", targets.len())));
                }
                targets
                    .iter()
                    .zip(value.elements()?)
                    .try_for_each(|(target, value)| self.assign(target, value))?;
            }
        }
        Ok(())
    }

    fn update(&mut self, target: &Target, operator: Operator, value: &Expression) -> Result<()> {
        match target {
            Target::Variable(slot) => {
                if self.variables[*slot].is_none() {
                    self.load(*slot)?;
                }
                let operand = self.evaluate(value)?;
                // Taking the old value out lets a list that has no other name grow.
                let old = self.variables[*slot].take().unwrap_or(Value::None);
                self.variables[*slot] = Some(operator::in_place(operator, old, &operand)?);
                Ok(())
            }
            Target::Index(container, index) => {
                let (container, index) = (self.evaluate(container)?, self.evaluate(index)?);
                let old = attribute::item(&container, &index)?;
                set_item(&container, &index, &operator::in_place(operator, old, &self.evaluate(value)?)?)
            }
            Target::Unpack(_) => Err(unsupported("updating several targets at once")),
        }
    }
}

/// Every function that has an effect gives `None`, so any other result would be lost.
fn discard(value: &Value) -> Result<()> {
    match value {
        Value::None | Value::Text(_) | Value::Ellipsis => Ok(()),
        Value::List(items) => items.values.iter().try_for_each(discard),
        _ => Err(unused_value()),
    }
}

fn set_item(container: &Value, index: &Value, value: &Value) -> Result<()> {
    match container {
        Value::Array(array) => numpy::set(array, index, value),
        Value::List(_) => Err(unsupported("changing a list").help("make it an array with `array(…)` first")),
        Value::Members(_) => set_item(&attribute::item(container, index)?, &Value::Ellipsis, value),
        _ => Err(container.expected("an array to write to")),
    }
}
