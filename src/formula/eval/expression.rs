//! Evaluates expressions and calls.

use ruff_text_size::TextRange;

use super::{Interpreter, attribute, operator};
use crate::formula::error::{Result, fail};
use crate::formula::functions::{self, Args, Function};
use crate::formula::limits;
use crate::formula::syntax::tree::{Arguments, Clause, Comparison, Expression, Kind, Length, Name, Step};
use crate::formula::value::{Items, Value};

impl Interpreter<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        let value = match &expression.kind {
            Kind::Constant(constant) => return Ok((*constant).into()),
            Kind::Variable(slot) => match &self.variables[*slot] {
                Some(value) => return Ok(value.clone()),
                None => self.load(*slot),
            },
            Kind::Chain(first, steps) => return self.chain(first, steps),
            Kind::Compare(first, others) => self.compare(first, others),
            kind => self.compound(kind),
        };
        self.at(expression.range, value)
    }

    pub(super) fn test(&mut self, test: &Expression) -> Result<bool> {
        let truth = self.evaluate(test)?.truth();
        self.at(test.range, truth)
    }

    fn compound(&mut self, kind: &Kind) -> Result<Value> {
        match kind {
            Kind::Text(text) => Ok(Value::Text(text.as_str().into())),
            Kind::LargeInteger(value) => Value::from_large(value.clone()),
            Kind::Tuple(items) => Value::tuple(self.spread(items, Vec::new())?),
            Kind::List(items) => Value::list(self.spread(items, Vec::new())?),
            Kind::Unary(operation, operand) => operator::unary(*operation, &self.evaluate(operand)?),
            Kind::Not(operand) => Ok(Value::Bool(!self.test(operand)?)),
            Kind::Logical { stop_at, operands } => self.logical(*stop_at, operands),
            Kind::Slice(bounds) => self.slice(bounds),
            Kind::Conditional(parts) => {
                let chosen = if self.test(&parts[0])? { &parts[1] } else { &parts[2] };
                self.evaluate(chosen)
            }
            Kind::Comprehension { element, clauses, is_generator } => {
                let mut values = Vec::new();
                self.comprehend(element, clauses, &mut values)?;
                Items::new(values, *is_generator).map(Value::List)
            }
            _ => fail!("`*` can only spread values into a call, a tuple or a list"),
        }
    }

    fn slice(&mut self, bounds: &[Option<Expression>; 3]) -> Result<Value> {
        let mut slice = [None; 3];
        for (value, bound) in slice.iter_mut().zip(bounds) {
            *value = match bound.as_ref().map(|bound| self.evaluate(bound)).transpose()? {
                None | Some(Value::None) => None,
                Some(bound) => Some(bound.integer()?.clamp(i64::MIN.into(), i64::MAX.into()) as i64),
            };
        }
        Ok(Value::Slice(slice))
    }

    fn logical(&mut self, stop_at: bool, operands: &[Expression]) -> Result<Value> {
        let mut value = Value::Bool(!stop_at);
        for operand in operands {
            if value.truth()? == stop_at {
                break;
            }
            value = self.evaluate(operand)?;
        }
        Ok(value)
    }

    fn compare(&mut self, first: &Expression, others: &[(Comparison, Expression)]) -> Result<Value> {
        let (mut left, mut result) = (self.evaluate(first)?, Value::Bool(true));
        for (comparison, right) in others {
            if !result.truth()? {
                break;
            }
            let right = self.evaluate(right)?;
            result = operator::compare(*comparison, &left, &right)?;
            left = right;
        }
        Ok(result)
    }

    /// Adds the items' values to `values`, with the elements of those that are starred.
    fn spread(&mut self, items: &[Expression], mut values: Vec<Value>) -> Result<Vec<Value>> {
        for item in items {
            match &item.kind {
                Kind::Starred(sequence) => values.extend(self.evaluate(sequence)?.elements()?),
                _ => values.push(self.evaluate(item)?),
            }
            limits::check_items(values.len())?;
        }
        Ok(values)
    }

    fn comprehend(
        &mut self,
        element: &Expression,
        clauses: &[Clause],
        values: &mut Vec<Value>,
    ) -> Result<()> {
        let Some((clause, inner)) = clauses.split_first() else {
            values.push(self.evaluate(element)?);
            return limits::check_items(values.len());
        };
        self.each(&clause.target, &clause.source, Length::Varying, &mut |this| {
            for condition in &clause.conditions {
                if !this.test(condition)? {
                    return Ok(true);
                }
            }
            this.comprehend(element, inner, values).map(|()| true)
        })
    }

    fn chain(&mut self, first: &Expression, steps: &[(Step, TextRange)]) -> Result<Value> {
        let (mut value, steps) = match steps {
            [(Step::Index(index), range), others @ ..] => {
                let item = self.indexing(first, index, attribute::item);
                (self.at(*range, item)?, others)
            }
            _ => (self.evaluate(first)?, steps),
        };
        for (step, range) in steps {
            let next = match step {
                Step::Operator(operator, right) => {
                    operator::binary(*operator, &value, &self.evaluate(right)?)
                }
                Step::Index(index) => attribute::item(&value, &self.evaluate(index)?),
                Step::Attribute(name) => self.at(name.range, attribute::attribute(&value, &name.text)),
                Step::Call(arguments) => self.call(value, arguments),
                Step::Method(name, arguments) => self.call_method(value, name, arguments),
            };
            value = self.at(*range, next)?;
        }
        Ok(value)
    }

    /// Evaluates `container[index]` for `work`. A variable is used where it lies, since cloning an array
    /// allocates.
    #[inline]
    pub(super) fn indexing<T>(
        &mut self,
        container: &Expression,
        index: &Expression,
        work: impl FnOnce(&Value, &Value) -> Result<T>,
    ) -> Result<T> {
        match container.kind {
            Kind::Variable(slot) if self.variables[slot].is_some() => {
                let index = self.evaluate(index)?;
                work(self.variables[slot].as_ref().unwrap_or(&Value::None), &index)
            }
            _ => work(&self.evaluate(container)?, &self.evaluate(index)?),
        }
    }

    fn call(&mut self, callee: Value, arguments: &Arguments) -> Result<Value> {
        match callee {
            Value::Function(function) => self.call_function(function, Vec::new(), arguments),
            Value::Dtype(_) => self.call_function(&functions::CONSTRUCTOR, vec![callee], arguments),
            _ => Err(callee
                .expected("a function")
                .help("parameters and buffers hide functions of their name, but never those after `np.`")),
        }
    }

    fn call_method(&mut self, receiver: Value, name: &Name, arguments: &Arguments) -> Result<Value> {
        match self.at(name.range, functions::method(&receiver, &name.text))? {
            Some(function) => self.call_function(function, vec![receiver], arguments),
            None => self.call(self.at(name.range, attribute::attribute(&receiver, &name.text))?, arguments),
        }
    }

    fn call_function(
        &mut self,
        function: &'static Function,
        first: Vec<Value>,
        arguments: &Arguments,
    ) -> Result<Value> {
        let mut args = Args::new(function, self.spread(&arguments.positional, first)?)?;
        for (name, value) in &arguments.keywords {
            let added = args.add_keyword(&name.text, self.evaluate(value)?);
            self.at(name.range, added)?;
        }
        args.call(self.draws.as_ref())
    }
}
