//! Turns one run of a step into a launch for its runner.

use std::collections::HashSet;
use std::path::PathBuf;

use itertools::Itertools;

use super::file::{Step, Table};
use super::spanned::At;
use super::template::{Filler, Template};
use super::values::{Expr, items};
use super::{Buffer, CudaArg, CudaLaunch, ExecLaunch, Grid, Kernel, Role, WgpuLaunch};
use crate::diagnostic::{Diagnostic, Span};
use crate::formula::Scope;

pub struct Pass<'a> {
    pub index: usize,
    pub step: &'a Step,
    pub iteration: usize,
    pub scope: &'a Scope,
    pub fill: Filler<'a>,
    pub buffers: &'a [Buffer],
}

fn entries(table: &Option<At<Table<Template>>>) -> impl Iterator<Item = (&At<String>, &Template)> {
    table.iter().flat_map(|table| &table.value)
}

impl Pass<'_> {
    pub fn wgpu(&self) -> Result<WgpuLaunch, Diagnostic> {
        let bind = |(variable, buffer): (&At<String>, &Template)| {
            self.named(buffer).map(|index| (variable.value.clone(), index))
        };
        let is_unread = |name: &&String| *name != "iteration" && !self.fill.variant.case.reads(name);
        Ok(WgpuLaunch {
            step: self.index,
            kernel: self.kernel()?,
            grid: self.grid()?,
            bind: entries(&self.step.bind).map(bind).try_collect()?,
            swapped: self.swapped()?,
            params: self.fill.params.clone(),
            unread: self.fill.params.keys().filter(is_unread).cloned().collect(),
        })
    }

    pub fn cuda(&self) -> Result<CudaLaunch, Diagnostic> {
        let step = self.step;
        let block = self.sizes::<u32>(items(&step.block))?;
        if let (true, Some(sizes)) = (block.contains(&0), &step.block) {
            return Err(sizes.span.error("a block has at least one thread"));
        }
        Ok(CudaLaunch {
            step: self.index,
            kernel: self.kernel()?,
            include: items(&step.include).iter().map(|folder| self.fill.path(folder)).try_collect()?,
            options: self.fill.texts(items(&step.options))?,
            grid: self.grid()?,
            block,
            args: items(&step.args).iter().map(|argument| self.argument(argument)).try_collect()?,
            shared_bytes: step.shared.as_ref().map_or(Ok(0), |bytes| bytes.count(self.scope))?,
        })
    }

    /// In a pipeline, a step writes the files that its `outputs` table names, and later steps get those buffers
    /// as inputs. The last step also writes every output that is not among them.
    pub fn exec(&self, written: &HashSet<usize>, is_last_step: bool) -> Result<ExecLaunch, Diagnostic> {
        let step = self.step;
        let (mut inputs, mut outputs) = (self.files(&step.inputs)?, self.files(&step.outputs)?);
        for (index, buffer) in self.buffers.iter().enumerate() {
            let unlisted = |files: &[(usize, PathBuf)]| files.iter().all(|(listed, _)| *listed != index);
            if unlisted(&inputs) && (buffer.init.is_some() || written.contains(&self.after_swap(index)?)) {
                inputs.push((index, format!("{}.bin", buffer.name).into()));
            }
            let is_due = is_last_step && (step.repeat.is_some() || !written.contains(&index));
            if unlisted(&outputs) && is_due && matches!(buffer.role, Role::Output | Role::InPlace) {
                outputs.push((index, format!("{}.out.bin", buffer.name).into()));
            }
        }
        for (index, _) in inputs.iter_mut().chain(&mut outputs) {
            *index = self.after_swap(*index)?;
        }
        let goldens = self.files(&step.goldens)?;
        for ((index, _), (name, _)) in goldens.iter().zip(entries(&step.goldens)) {
            if self.buffers[*index].golden.is_none() {
                return Err(name.span.error(format!("buffer `{}` has no golden", name.value)));
            }
        }
        let variable = |(name, value): (&At<String>, &Template)| {
            self.fill.text(value).map(|value| (name.value.clone(), value))
        };
        Ok(ExecLaunch {
            step: self.index,
            command: step
                .command
                .as_ref()
                .map(|command| self.fill.command(command))
                .transpose()?
                .unwrap_or_default(),
            case_dir: self.fill.variant.case.dir.clone(),
            cwd: step.cwd.as_ref().map(|cwd| self.fill.inner_path(cwd)).transpose()?.unwrap_or_default(),
            env: entries(&step.env).map(variable).try_collect()?,
            inputs,
            outputs,
            goldens,
        })
    }

    fn files(&self, table: &Option<At<Table<Template>>>) -> Result<Vec<(usize, PathBuf)>, Diagnostic> {
        entries(table)
            .map(|(name, path)| Ok((self.buffer(name, &name.span)?, self.fill.inner_path(path)?)))
            .collect()
    }

    fn kernel(&self) -> Result<Kernel, Diagnostic> {
        Ok(Kernel {
            files: items(&self.step.kernel).iter().map(|file| self.fill.existing_file(file)).try_collect()?,
            prelude: self.fill.optional(&self.step.prelude)?.unwrap_or_default(),
            entry: self.fill.optional(&self.step.entry)?,
        })
    }

    fn grid(&self) -> Result<Grid, Diagnostic> {
        match &self.step.threads {
            Some(threads) => self.sizes(threads).map(Grid::Threads),
            None => self.sizes(items(&self.step.groups)).map(Grid::Groups),
        }
    }

    fn sizes<T: TryFrom<i128> + From<u8> + Copy>(&self, given: &[Expr]) -> Result<[T; 3], Diagnostic> {
        let mut sizes = [T::from(1); 3];
        for (size, given) in sizes.iter_mut().zip(given) {
            *size = given.count(self.scope)?;
        }
        Ok(sizes)
    }

    fn argument(&self, argument: &Expr) -> Result<CudaArg, Diagnostic> {
        let formula = argument.to_formula()?;
        if let Some(index) = self.buffers.iter().position(|buffer| buffer.name == formula.canonical()) {
            return self.after_swap(index).map(CudaArg::Buffer);
        }
        let scalar = self.scope.typed_scalar(&formula).map_err(|error| match error.help {
            Some(_) => error,
            None => error.suggest(formula.canonical(), self.buffers.iter().map(|buffer| &buffer.name)),
        })?;
        match scalar.as_ref().and_then(|scalar| Some((scalar.layout().dtype()?, scalar.bytes()))) {
            Some((dtype, bytes)) => Ok(CudaArg::Scalar { dtype, bytes: bytes.to_vec() }),
            None => Err(argument.span().error("a scalar argument needs a type").help(format!(
                "write the kernel's type, such as \"int32({0})\" or \"float32({0})\"",
                formula.canonical()
            ))),
        }
    }

    fn buffer(&self, name: &str, span: &Span) -> Result<usize, Diagnostic> {
        let names = self.buffers.iter().map(|buffer| &buffer.name);
        let found = names.clone().position(|known| known == name);
        found.ok_or_else(|| span.error(format!("there is no buffer `{name}`")).suggest(name, names))
    }

    fn named(&self, name: &Template) -> Result<usize, Diagnostic> {
        self.buffer(&self.fill.text(name)?, &name.span)
    }

    fn pair(&self) -> Result<Option<[usize; 2]>, Diagnostic> {
        let [first, second] = items(&self.step.swap) else { return Ok(None) };
        match [self.named(first)?, self.named(second)?] {
            [a, b] if a == b => Err(second.span.error("`swap` names two different buffers")),
            pair => Ok(Some(pair)),
        }
    }

    fn swapped(&self) -> Result<Option<[usize; 2]>, Diagnostic> {
        Ok(self.pair()?.filter(|_| self.iteration % 2 == 1))
    }

    fn after_swap(&self, index: usize) -> Result<usize, Diagnostic> {
        Ok(match self.swapped()? {
            Some([a, b] | [b, a]) if index == a => b,
            _ => index,
        })
    }
}
