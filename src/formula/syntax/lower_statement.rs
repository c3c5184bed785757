//! Turns the parser's statements into the interpreter's.

use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use super::lower::{Lowering, operator};
use super::names::Names;
use super::tree::{Action, Expression, Kind, Length, Statement, Target};
use crate::diagnostic::Diagnostic;
use crate::formula::error::{Result, unused_value};
use crate::formula::functions;

/// Whether a call has an effect is known only when it runs, so the interpreter checks these again.
fn may_stand_alone(expression: &Expr) -> bool {
    let is_remark = matches!(expression, Expr::StringLiteral(_) | Expr::EllipsisLiteral(_));
    is_remark || matches!(expression, Expr::Call(_) | Expr::If(_) | Expr::ListComp(_))
}

impl Lowering<'_> {
    /// `is_last` says that nothing runs after the block, so that it may give the formula's value.
    pub fn block(&mut self, block: &[Stmt], is_last: bool) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        for (index, statement) in block.iter().enumerate() {
            let (range, is_last) = (statement.range(), is_last && index + 1 == block.len());
            let actions = match statement {
                Stmt::Pass(_) => Vec::new(),
                Stmt::Import(import) => self.imports(None, &import.names)?,
                Stmt::ImportFrom(import) => {
                    self.imports(Some(import.module.as_deref().unwrap_or(".")), &import.names)?
                }
                _ => vec![self.nested(1, range, |this| this.action(statement, is_last))?],
            };
            statements.extend(actions.into_iter().map(|action| Statement { action, range }));
        }
        Ok(statements)
    }

    fn action(&mut self, statement: &Stmt, is_last: bool) -> Result<Action> {
        match statement {
            Stmt::Expr(statement) if is_last => self.expression(&statement.value).map(Action::Evaluate),
            Stmt::Expr(statement) => match self.expression(&statement.value)? {
                expression if may_stand_alone(&statement.value) => Ok(Action::Perform(expression)),
                _ => Err(self.text.place(unused_value(), statement.range)),
            },
            Stmt::Assign(assign) => self.assignment(&assign.targets, &assign.value),
            Stmt::AnnAssign(ast::StmtAnnAssign { target, value: Some(value), .. }) => {
                self.assignment(std::slice::from_ref(target), value)
            }
            Stmt::AugAssign(update) => {
                let value = self.expression(&update.value)?;
                if let Expr::Name(name) = &*update.target {
                    self.names.read(&name.id, name.range);
                }
                let target = self.target(&update.target, Names::assign)?;
                Ok(Action::Update(target, operator(update.op), value))
            }
            Stmt::If(choice) => self.choice(choice, is_last),
            Stmt::For(each) if each.orelse.is_empty() && !each.is_async => {
                let varying_reads = self.names.varying_reads;
                let (source, entered) = (self.expression(&each.iter)?, self.names.enter_branch());
                let is_fixed = self.names.varying_reads == varying_reads;
                let target = self.target(&each.target, Names::assign)?;
                let (body, has_exit) = self.loop_body(&each.body, entered)?;
                let length = match (has_exit, is_fixed) {
                    (true, _) => Length::Unknown,
                    (false, true) => Length::Fixed,
                    (false, false) => Length::Varying,
                };
                Ok(Action::For { target, source, body, length })
            }
            Stmt::While(repeat) if repeat.orelse.is_empty() => {
                let (test, entered) = (self.expression(&repeat.test)?, self.names.enter_branch());
                Ok(Action::While(test, self.loop_body(&repeat.body, entered)?.0))
            }
            Stmt::Assert(assert) => {
                Ok(Action::Assert(self.expression(&assert.test)?, self.optional(assert.msg.as_deref())?))
            }
            Stmt::Break(_) | Stmt::Continue(_) => match self.loops.last_mut() {
                None => Err(self.text.place(Diagnostic::new("this is outside any loop"), statement.range())),
                Some(has_exit) => {
                    *has_exit = true;
                    Ok(if statement.is_break_stmt() { Action::Break } else { Action::Continue })
                }
            },
            Stmt::Return(_) => Err(self
                .refuse("`return`", statement.range())
                .help("the last expression is the formula's value")),
            Stmt::FunctionDef(function) => Err(self.refuse("defining functions", function.name.range)),
            _ => Err(self.refuse("this kind of statement", statement.range())),
        }
    }

    fn assignment(&mut self, targets: &[Expr], value: &Expr) -> Result<Action> {
        let value = self.expression(value)?;
        let targets =
            targets.iter().map(|target| self.target(target, Names::assign)).collect::<Result<_>>()?;
        Ok(Action::Assign(targets, value))
    }

    /// `bind` gives the slot of a name that is assigned.
    pub fn target(&mut self, target: &Expr, bind: fn(&mut Names, &str) -> usize) -> Result<Target> {
        match target {
            Expr::Name(name) => Ok(Target::Variable(bind(&mut self.names, &name.id))),
            Expr::Subscript(subscript) => {
                Ok(Target::Index(self.expression(&subscript.value)?, self.expression(&subscript.slice)?))
            }
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                elts.iter().map(|target| self.target(target, bind)).collect::<Result<_>>().map(Target::Unpack)
            }
            Expr::Attribute(_) => Err(self
                .refuse("assigning to an attribute", target.range())
                .help("to write the elements of an array, end the target with `[...]`")),
            _ => Err(self.refuse("assigning to this", target.range())),
        }
    }

    fn choice(&mut self, choice: &ast::StmtIf, is_last: bool) -> Result<Action> {
        let others = choice.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body));
        let (mut branches, mut in_all) = (Vec::new(), None::<Vec<usize>>);
        for (test, body) in [(Some(&*choice.test), &choice.body)].into_iter().chain(others) {
            let entered = self.names.enter_branch();
            branches.push((self.optional(test)?, self.block(body, is_last)?));
            let mut assigned = self.names.leave_branch(entered);
            assigned.retain(|slot| in_all.as_ref().is_none_or(|earlier| earlier.contains(slot)));
            in_all = Some(assigned);
        }
        if let Some((None, _)) = branches.last() {
            in_all.into_iter().flatten().for_each(|slot| self.names.make_certain(slot));
        }
        Ok(Action::If(branches))
    }

    fn loop_body(&mut self, body: &[Stmt], entered: usize) -> Result<(Vec<Statement>, bool)> {
        self.loops.push(false);
        let body = self.block(body, false)?;
        self.names.leave_branch(entered);
        Ok((body, self.loops.pop() == Some(true)))
    }

    /// Imports from NumPy and `math` only give other names to what formulas already have.
    fn imports(&mut self, module: Option<&str>, aliases: &[ast::Alias]) -> Result<Vec<Action>> {
        let mut actions = Vec::new();
        for alias in aliases.iter().filter(|alias| (module, alias.name.as_str()) != (Some("numpy"), "*")) {
            let path = module.map_or(alias.name.to_string(), |module| format!("{module}.{}", alias.name));
            let imported = functions::import(&path)
                .ok_or_else(|| self.refuse(&format!("importing `{path}`"), alias.range))?;
            let target = Target::Variable(self.names.assign(alias.asname.as_ref().unwrap_or(&alias.name)));
            actions.push(Action::Assign(
                vec![target],
                Expression { kind: Kind::Constant(imported), range: alias.range },
            ));
        }
        Ok(actions)
    }
}
