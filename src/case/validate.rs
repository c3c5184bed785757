//! The rules among a case's keys that hold whatever its parameters are.

use std::collections::HashSet;

use super::RunnerKind::{self, Cuda, Exec, Wgpu};
use super::buffers::{DataSource, DataSpec, UnorderedSpec};
use super::file::{BufferTable, CaseFile, Step};
use super::plan::Metric;
use super::spanned::At;
use super::template::is_name;
use super::values::{Expr, items};
use crate::diagnostic::{Diagnostic, Span};

type Checked = Result<(), Diagnostic>;

pub fn validate(file: &CaseFile, top: &Span) -> Checked {
    names(file)?;
    for (name, buffer) in &file.buffers {
        element(name, buffer)?;
        role(name, buffer)?;
        sources(name, buffer, file.generator.is_some())?;
    }
    if !file.buffers.values().any(BufferTable::is_checked) {
        let span = file.buffers.keys().last().map_or(top, |name| &name.span);
        return Err(span
            .error("this case checks nothing")
            .help("give a buffer a `golden` or a `verify` formula"));
    }
    if let (Some(depends), None) = (&file.depends, &file.generator) {
        return Err(depends.span.error("`depends` lists what a `generator` reads, and this case has none"));
    }
    for runner in RunnerKind::ALL {
        match file.steps(runner) {
            Some(steps) if steps.is_empty() => return Err(steps.span.error("this pipeline has no steps")),
            Some(steps) => steps.iter().try_for_each(|one| step(runner, one))?,
            None => {}
        }
    }
    Ok(())
}

fn refuse(broken: bool, span: &Span, message: impl std::fmt::Display) -> Checked {
    if broken { Err(span.error(message)) } else { Ok(()) }
}

fn names(file: &CaseFile) -> Checked {
    let params = || file.params.keys().chain(file.variants.values().flat_map(|variant| variant.keys()));
    let fields = file.buffers.values().flat_map(|buffer| buffer.fields.keys());
    for name in params().chain(file.buffers.keys()).chain(fields) {
        let message =
            format!("`{}` cannot be a name: use letters, digits and `_`, and no digit first", name.value);
        refuse(!is_name(name), &name.span, message)?;
        refuse(name.value == "np", &name.span, "`np` is NumPy's prefix in formulas; choose another name")?;
    }
    for name in params() {
        refuse(
            file.buffers.contains_key(name),
            &name.span,
            format!("`{}` is both a parameter and a buffer", name.value),
        )?;
    }
    let mut files = HashSet::new();
    for name in file.buffers.keys() {
        let message = "this buffer's name differs from another's only in letter case, so on macOS and Windows they would share a file";
        refuse(!files.insert(name.to_lowercase()), &name.span, message)?;
    }
    Ok(())
}

fn element(name: &At<String>, buffer: &BufferTable) -> Checked {
    match (&buffer.dtype, buffer.fields.is_empty(), &buffer.stride, &buffer.mask) {
        (None, true, ..) => Err(name.span.error(format!("buffer `{}` needs a `dtype`", name.value))),
        (Some(dtype), false, ..) => Err(dtype.span.error("a buffer has either a `dtype` or `fields`")),
        (Some(_), _, Some(stride), _) => Err(stride.span().error("`stride` goes with `fields`")),
        (None, _, _, Some(mask)) => {
            Err(mask.span().error("in a buffer with `fields`, each field has its own `mask`"))
        }
        _ => Ok(()),
    }
}

fn role(name: &At<String>, buffer: &BufferTable) -> Checked {
    let span = &name.span;
    refuse(
        buffer.scratch && buffer.is_checked(),
        span,
        "a `scratch` buffer is not checked, so it has no `golden` or `verify`",
    )?;
    if !(buffer.scratch || buffer.has_init() || buffer.is_checked()) {
        let error = span.error(format!("buffer `{}` has neither `init` nor `golden`", name.value));
        return Err(error.help("add `scratch = true` if the kernel may leave anything in it"));
    }
    let tolerances = buffer.fields.values().map(|field| &field.tolerance).chain([&buffer.tolerance]);
    for tolerance in tolerances.flatten() {
        refuse(!buffer.has_golden(), &tolerance.span, "a tolerance needs a `golden` to apply to")?;
    }
    for mask in buffer.fields.values().map(|field| &field.mask).chain([&buffer.mask]).flatten() {
        refuse(!buffer.is_checked(), mask.span(), "a mask needs a `golden` or a `verify` to apply to")?;
    }
    let unordered = !matches!(buffer.unordered, None | Some(UnorderedSpec::Whole(false)));
    refuse(unordered && !buffer.has_golden(), span, "`unordered` needs a `golden` to apply to")?;
    let Some(verify) = &buffer.verify else { return Ok(()) };
    let reads_output =
        matches!(verify, Expr::Formula(formula) if formula.free_names().iter().any(|name| name == "actual"));
    let message = format!(
        "this never reads an output, so it checks nothing; `actual.{}` is the buffer after the run",
        name.value
    );
    refuse(!reads_output, verify.span(), message)
}

fn sources(name: &At<String>, buffer: &BufferTable, has_generator: bool) -> Checked {
    let is_recorded = |spec: &DataSpec| matches!(spec.source, DataSource::Recorded);
    let of_fields = || buffer.fields.values().flat_map(|field| [&field.init, &field.golden]).flatten();
    for spec in of_fields().chain(&buffer.init) {
        refuse(is_recorded(spec), &spec.span, "only a whole buffer's `golden` can be recorded")?;
    }
    for spec in of_fields().chain(&buffer.init).chain(&buffer.golden) {
        let is_generated = matches!(spec.source, DataSource::Generated { .. });
        refuse(
            is_generated && !has_generator,
            &spec.span,
            "this case has no `generator` to write that file",
        )?;
    }
    if buffer.fields.is_empty() {
        return Ok(());
    }
    for spec in buffer.init.iter().chain(&buffer.golden) {
        let is_formula = matches!(spec.source, DataSource::Formula(_) | DataSource::Flat { .. });
        refuse(is_formula, &spec.span, "in a buffer with `fields`, each field has its own formula")?;
    }
    for (field_name, field) in &buffer.fields {
        // In an in-place buffer, a field with no golden must keep its contents.
        let keys = [
            ("init", buffer.init.is_some(), field.init.is_some(), buffer.has_init()),
            (
                "golden",
                buffer.golden.is_some(),
                field.golden.is_some(),
                buffer.has_golden() && !buffer.has_init(),
            ),
        ];
        for (key, on_buffer, on_field, needed) in keys {
            refuse(
                on_buffer && on_field,
                &field_name.span,
                format!("buffer `{}` has its own `{key}` already", name.value),
            )?;
            refuse(
                needed && !on_buffer && !on_field,
                &field_name.span,
                format!("this field needs `{key}`, as the others have it"),
            )?;
        }
    }
    Ok(())
}

fn step(runner: RunnerKind, step: &At<Step>) -> Checked {
    macro_rules! span_of {
        ($key:ident) => {
            (stringify!($key), step.$key.as_ref().map(|value| &value.span))
        };
    }
    let kernels = [span_of!(kernel), span_of!(prelude), span_of!(entry), span_of!(threads), span_of!(groups)];
    let shared = ("shared", step.shared.as_ref().map(Expr::span));
    let cuda = [span_of!(block), span_of!(args), span_of!(include), span_of!(options), shared];
    let exec = [
        span_of!(command),
        span_of!(cwd),
        span_of!(env),
        span_of!(inputs),
        span_of!(outputs),
        span_of!(goldens),
    ];
    for (runners, keys) in
        [(&[Wgpu, Cuda][..], &kernels[..]), (&[Wgpu], &[span_of!(bind)]), (&[Cuda], &cuda), (&[Exec], &exec)]
    {
        for (key, span) in keys {
            if let Some(span) = span {
                refuse(!runners.contains(&runner), span, format!("`{key}` is not a key of [{runner}]"))?;
            }
        }
    }
    let needs = |missing, what| refuse(missing, &step.span, format!("[{runner}] needs {what}"));
    needs(runner == Exec && step.command.is_none(), "`command`")?;
    needs(runner != Exec && items(&step.kernel).is_empty(), "`kernel`")?;
    needs(runner != Exec && step.threads.is_none() && step.groups.is_none(), "either `threads` or `groups`")?;
    if let (Some(_), Some(groups)) = (&step.threads, &step.groups) {
        let error = groups.span.error("this step has both `threads` and `groups`");
        return Err(error.help("keep one: `threads` counts invocations, and `groups` whole groups"));
    }
    needs(runner == Cuda && step.block.is_none(), "`block`")?;
    for sizes in [&step.threads, &step.groups, &step.block].into_iter().flatten() {
        refuse(!(1..=3).contains(&sizes.len()), &sizes.span, "expected one to three sizes")?;
    }
    if let Some(swap) = &step.swap {
        refuse(swap.len() != 2, &swap.span, "`swap` names two buffers")?;
        refuse(
            step.repeat.is_none(),
            &swap.span,
            "`swap` acts between the runs of `repeat`, which this step lacks",
        )?;
    }
    for xfail in items(&step.xfail) {
        let is_error = xfail.kind.is_some_and(|kind| kind.is_error());
        refuse(
            is_error,
            &xfail.span,
            "that kind of finding gives no verdict on the kernel, so it cannot be expected",
        )?;
    }
    for bound in items(&step.bounds) {
        refuse(bound.min.is_none() && bound.max.is_none(), &bound.span, "a bound needs `min` or `max`")?;
        let metric = Metric::parse(&bound.metric)?;
        refuse(
            metric == Metric::GbPerSecond && step.bytes.is_none(),
            &bound.span,
            "this bound needs the step's `bytes`",
        )?;
        refuse(
            metric == Metric::GflopPerSecond && step.flops.is_none(),
            &bound.span,
            "this bound needs the step's `flops`",
        )?;
    }
    Ok(())
}
