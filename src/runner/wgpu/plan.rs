//! From a job to dispatches: finds each launch's shader, and what each of its variables is bound to.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use super::cache::Cache;
use super::interface::{Space, Variable};
use super::kernel::{Form, KernelFiles, Loaded};
use super::run::{Dispatch, Resource, Run};
use super::shader::Shader;
use super::support::Support;
use super::{agreement, values};
use crate::case::{Kernel, Program, Role, WgpuLaunch};
use crate::diagnostic::{Diagnostic, evident_slip, nearest};
use crate::finding_kind::FindingKind;
use crate::runner::{Fault, Job, Outcome};

/// Kernels that have been parsed, by their contents.
pub struct Library {
    root: PathBuf,
    loaded: Cache<KernelFiles, Result<Arc<Loaded>, Fault>>,
    /// Spares the jobs of one batch from reading the same files again.
    current: Cache<Kernel, Result<Arc<Loaded>, Fault>>,
}

/// Why a job does not run.
pub enum Refusal {
    Skip(String),
    Fault(Fault),
}

impl Library {
    pub fn new(root: PathBuf) -> Self {
        Self { root, loaded: Cache::default(), current: Cache::default() }
    }

    /// Has files read again, since they may have been edited.
    pub fn refresh(&mut self) {
        self.current = Cache::default();
    }

    pub fn load(&self, kernel: &Kernel) -> Result<Arc<Loaded>, Fault> {
        self.current.get(kernel.clone(), || {
            let files = KernelFiles::read(kernel, &self.root)?;
            self.loaded.get(files.clone(), || files.load())
        })
    }
}

pub fn plan<'a>(library: &Library, support: &Support, job: &'a Job) -> Result<Run<'a>, Refusal> {
    let Program::Wgpu(launches) = &job.program else {
        return Err(Fault::new(FindingKind::BadCase, "this job is for another runner").into());
    };
    let is_rewritten = job.mode.sanitize || job.mode.mutation.is_some();
    let form = if support.takes_spirv() && !is_rewritten { Form::Original } else { Form::Naga };
    let mut shaders = Vec::with_capacity(launches.len());
    for launch in launches {
        let loaded = library.load(&launch.kernel)?;
        shaders.push((loaded.specialise(&launch.params, form)?, loaded));
    }
    // A wrong case is wrong on every device, so it is reported before a skip can hide it.
    let mut dispatches = Vec::with_capacity(launches.len());
    let mut taken = Vec::new();
    for (launch, (shader, loaded)) in launches.iter().zip(&shaders) {
        dispatches.push(bind(job, launch, shader, loaded, &mut taken).map_err(binding)?);
    }
    let kernels = || launches.iter().zip(shaders.iter().map(|(_, loaded)| &**loaded));
    kernels().try_for_each(|(launch, loaded)| check_defaults(launch, loaded, &taken)).map_err(binding)?;
    check_outputs(job, kernels().collect()).map_err(binding)?;

    if let Some(reason) = shaders.iter().find_map(|(shader, _)| support.missing_feature(shader)) {
        return Err(Refusal::Skip(reason));
    }
    for (dispatch, launch) in dispatches.iter_mut().zip(launches) {
        dispatch.groups = support.check_grid(launch.grid.groups(dispatch.shader.workgroup_size))?;
    }
    Ok(Run { job, dispatches, extras: Vec::new(), read_buffers: true })
}

fn binding(diagnostic: Diagnostic) -> Fault {
    Fault::from_diagnostic(FindingKind::Binding, &diagnostic)
}

/// The buffer for a variable with these names: the one that `bind` gives, or else the one of the same name.
fn buffer_for(job: &Job, launch: &WgpuLaunch, names: &[String]) -> Option<usize> {
    let bound = launch.bind.iter().find(|(name, _)| names.contains(name)).map(|(_, index)| *index);
    let namesake =
        || names.iter().find_map(|name| job.buffers.iter().position(|buffer| buffer.name == *name));
    bound.or_else(namesake).map(|index| match launch.swapped {
        Some([first, second]) if index == first => second,
        Some([first, second]) if index == second => first,
        _ => index,
    })
}

/// `taken` gains the parameters that the shader takes. The grid is left for later.
fn bind<'a>(
    job: &Job,
    launch: &'a WgpuLaunch,
    shader: &Arc<Shader>,
    loaded: &'a Loaded,
    taken: &mut Vec<&'a str>,
) -> Result<Dispatch, Diagnostic> {
    let map = &loaded.map;
    if let Some((name, _)) = launch.bind.iter().find(|(name, _)| !loaded.declared.contains(name)) {
        let message = format!("`bind` names `{name}`, but {} declares no such variable", map.path.display());
        return Err(Diagnostic::new(message).suggest(name, &loaded.declared));
    }
    let mut filler = values::Filler::new(map, &launch.params);
    let (mut bindings, mut immediates) = (Vec::new(), Vec::new());
    let mut holders: HashMap<usize, &Variable> = HashMap::new();
    for variable in &shader.variables {
        let Some(slot) = variable.slot else {
            immediates = filler.fill(variable)?;
            continue;
        };
        let Some(index) = buffer_for(job, launch, &variable.names) else {
            bindings.push((slot, Resource::Values(from_parameters(job, shader, variable, &mut filler)?)));
            continue;
        };
        let (name, buffer) = (variable.name(), &job.buffers[index]);
        if let Err(agreement::Disagreement { reason, help }) = agreement::check(&buffer.layout, &variable.ty)
        {
            let message = format!(
                "buffer `{}` is {}, but the kernel declares `{name}` as {}: {reason}",
                buffer.name,
                buffer.layout,
                variable.ty.unwrapped()
            );
            return Err(Diagnostic {
                help: help.map(str::to_owned),
                ..map.diagnostic(variable.span, message)
            });
        }
        if let Some(other) =
            holders.insert(index, variable).filter(|other| other.is_writable() || variable.is_writable())
        {
            let message =
                format!("`{}` and `{name}` are both bound to buffer `{}`", other.name(), buffer.name);
            let help = "WebGPU lets variables share a buffer only if none of them is writable";
            return Err(map.diagnostic(variable.span, message).help(help));
        }
        // SPIR-V may declare one binding under several types.
        match bindings.iter().find(|(taken, _)| *taken == slot) {
            None => bindings.push((slot, Resource::Buffer(index))),
            Some((_, Resource::Buffer(same))) if *same == index => {}
            Some(_) => {
                let message =
                    format!("`{name}` shares its binding with another variable, but not its buffer");
                return Err(map
                    .diagnostic(variable.span, message)
                    .help("map both to one buffer with `bind`"));
            }
        }
    }
    taken.extend(filler.taken);
    taken.extend(loaded.constants.iter().map(|constant| constant.name.as_str()));
    Ok(Dispatch {
        step: launch.step,
        shader: shader.clone(),
        groups: [0; 3],
        bindings,
        immediates,
        clear: Vec::new(),
    })
}

/// The contents of a variable that no buffer is bound to.
fn from_parameters(
    job: &Job,
    shader: &Shader,
    variable: &Variable,
    filler: &mut values::Filler,
) -> Result<Vec<u8>, Diagnostic> {
    let (name, buffers) = (variable.name(), job.buffers.iter().map(|buffer| buffer.name.as_str()));
    let similar = nearest(name, buffers.clone());
    if !variable.is_writable() && variable.ty.tail().is_none() && variable.ty.size() <= values::MOST_BYTES {
        let before = filler.taken.len();
        match filler.fill(variable) {
            // With no parameter of use to it, a storage variable is more likely to be missing its buffer.
            Err(_) if filler.taken.len() == before && variable.space != Space::Uniform => {}
            result => return result,
        }
    }
    let help = match similar {
        Some(buffer) => {
            format!("did you mean `{buffer}`? `bind = {{ \"{name}\" = \"{buffer}\" }}` joins the two")
        }
        None => {
            format!("add `[buffers.{name}]`, or map it with `bind`; the buffers are {}", buffers.format(", "))
        }
    };
    Err(shader
        .map
        .diagnostic(variable.span, format!("the case has no buffer for the kernel's `{name}`"))
        .help(help))
}

/// A misspelt parameter would leave an override at its default, and a sweep over it would test one thing.
fn check_defaults(launch: &WgpuLaunch, loaded: &Loaded, taken: &[&str]) -> Result<(), Diagnostic> {
    let unused = launch.unread.iter().filter(|name| !taken.contains(&name.as_str()));
    for constant in loaded.constants.iter().filter(|constant| !launch.params.contains_key(&constant.name)) {
        if let Some(parameter) = evident_slip(&constant.name, unused.clone()) {
            let name = &constant.name;
            let message = format!(
                "nothing uses the parameter `{parameter}`, and the override `{name}` keeps its default"
            );
            let help = format!("did you mean to call the parameter `{name}`? If not, remove it");
            return Err(loaded.map.diagnostic(constant.span, message).help(help));
        }
    }
    Ok(())
}

/// An output that no kernel even declares is a slip in a name. An input may well serve only a formula.
fn check_outputs(job: &Job, kernels: Vec<(&WgpuLaunch, &Loaded)>) -> Result<(), Diagnostic> {
    let declared =
        || kernels.iter().flat_map(|(launch, loaded)| loaded.declared.iter().map(move |name| (launch, name)));
    for (index, buffer) in job.buffers.iter().enumerate().filter(|(_, buffer)| buffer.role == Role::Output) {
        let reaches = |(launch, name): (&&WgpuLaunch, &String)| {
            launch.swapped.is_some_and(|pair| pair.contains(&index))
                || *name == buffer.name
                || buffer_for(job, launch, std::slice::from_ref(name)) == Some(index)
        };
        if buffer.layout.count() > 0 && !declared().any(reaches) {
            let message = format!("no kernel declares a variable for the output `{}`", buffer.name);
            let help = "give a variable that name, or map one to it with `bind`";
            return Err(Diagnostic::new(message)
                .help(help)
                .suggest(&buffer.name, declared().map(|(_, name)| name)));
        }
    }
    Ok(())
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<Refusal> for Outcome {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Skip(reason) => Self { skip: Some(reason), ..Self::default() },
            Refusal::Fault(fault) => fault.into(),
        }
    }
}
