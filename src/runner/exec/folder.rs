//! The fresh folder of one job: what is put there for the program, and what counts as its answer.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use tempfile::TempDir;

use crate::array::{Bytes, Contents};
use crate::case::{ExecLaunch, Role};
use crate::finding_kind::FindingKind;
use crate::interrupt::{self, Registration};
use crate::project::Project;
use crate::runner::{Fault, Job, Returned};

/// The date, in 2001, of the files that must not pass for fresh output. Every file system stores it exactly.
fn long_ago() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

pub struct Folder<'a> {
    job: &'a Job,
    top: TempDir,
    /// What each buffer holds by now.
    buffers: Vec<Returned>,
    _on_interrupt: Registration,
}

impl<'a> Folder<'a> {
    pub fn create(project: &Project, job: &'a Job) -> Result<Self, Fault> {
        let top = project.state_dir("exec").and_then(|parent| TempDir::with_prefix_in("run-", parent));
        let top = top.map_err(|error| io_fault("create a folder in", &project.state_root(), &error))?;
        let path = top.path().to_owned();
        let on_interrupt = interrupt::on_interrupt(move || drop(fs::remove_dir_all(path)));
        Ok(Self {
            job,
            top,
            buffers: vec![Returned::Unchanged; job.buffers.len()],
            _on_interrupt: on_interrupt,
        })
    }

    /// Lays out the files of `launch`, and returns its working folder.
    pub fn prepare(&self, launch: &ExecLaunch) -> Result<PathBuf, Fault> {
        // What an earlier step left under these names is not this step's input or answer.
        for (_, relative) in launch.inputs.iter().chain(&launch.goldens).chain(&launch.outputs) {
            let path = self.top.path().join(relative);
            let _ = fs::remove_file(&path);
            fs::create_dir_all(path.parent().unwrap_or(self.top.path()))
                .map_err(|error| io_fault("create the folder of", relative, &error))?;
        }
        let in_place = |file: &&(usize, PathBuf)| launch.outputs.contains(file);
        for (index, relative) in launch.inputs.iter().filter(|file| !in_place(file)) {
            self.give(*index, relative, &self.contents(*index))?;
        }
        for (index, relative) in &launch.goldens {
            let golden = self.job.buffers[*index].golden.clone().ok_or_else(|| {
                self.fault(
                    FindingKind::BadCase,
                    *index,
                    relative,
                    "cannot be written: the buffer has no golden",
                )
            })?;
            backdate(&self.give(*index, relative, &Contents::Bytes(golden))?, relative)?;
        }
        // Each output claims its name for a moment, so that the file system judges which names are the same.
        for file @ (index, relative) in &launch.outputs {
            if launch.inputs.contains(file) {
                backdate(&self.give(*index, relative, &self.contents(*index))?, relative)?;
            } else {
                self.claim(*index, relative)?;
            }
        }
        for (_, relative) in launch.outputs.iter().filter(|file| !launch.inputs.contains(file)) {
            fs::remove_file(self.top.path().join(relative))
                .map_err(|error| io_fault("remove", relative, &error))?;
        }
        let cwd: PathBuf = self.top.path().join(&launch.cwd).components().collect();
        fs::create_dir_all(&cwd).map_err(|error| io_fault("create", &launch.cwd, &error))?;
        Ok(cwd)
    }

    /// Takes in what the program left. Files that a later step could still change are copied, not mapped.
    pub fn collect(&mut self, launch: &ExecLaunch, is_last: bool) -> Vec<Fault> {
        let is_output = |index: usize| launch.outputs.iter().any(|(output, _)| *output == index);
        let inputs = launch
            .inputs
            .iter()
            .filter(|(index, _)| self.job.buffers[*index].role == Role::Input && !is_output(*index));
        let inputs = inputs.map(|file| (file, FindingKind::InputChanged));
        let outputs = launch.outputs.iter().map(|file| (file, FindingKind::BadOutput));
        let mut faults = Vec::new();
        for ((index, relative), kind) in inputs.collect_vec().into_iter().chain(outputs) {
            match self.read(*index, relative, is_last) {
                Ok(bytes) if kind == FindingKind::InputChanged && self.holds(*index, &bytes) => {}
                Ok(bytes) => self.buffers[*index] = Returned::Bytes(bytes),
                Err(problem) => {
                    faults.push(self.fault(kind, *index, relative, &problem));
                    self.buffers[*index] = Returned::NotRead;
                }
            }
        }
        faults
    }

    pub fn into_returned(self) -> Vec<Returned> {
        self.buffers
    }

    fn contents(&self, index: usize) -> Contents {
        match &self.buffers[index] {
            Returned::Bytes(bytes) => Contents::Bytes(bytes.clone()),
            Returned::Unchanged | Returned::NotRead => self.job.buffers[index].initial.clone(),
        }
    }

    fn holds(&self, index: usize, bytes: &[u8]) -> bool {
        *self.contents(index).to_bytes(bytes.len()) == *bytes
    }

    fn claim(&self, index: usize, relative: &Path) -> Result<File, Fault> {
        File::create_new(self.top.path().join(relative)).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => {
                let problem = "has the path of another input, output or golden\nhelp: give each its own path";
                self.fault(FindingKind::BadCase, index, relative, problem)
            }
            _ => io_fault("create", relative, &error),
        })
    }

    /// Always a copy, never a link, so that the program cannot reach `golden/` through it.
    fn give(&self, index: usize, relative: &Path, contents: &Contents) -> Result<File, Fault> {
        let mut file = self.claim(index, relative)?;
        let bytes = contents.to_bytes(self.job.buffers[index].layout.byte_len());
        file.write_all(&bytes).map_err(|error| io_fault("write", relative, &error))?;
        Ok(file)
    }

    fn read(&self, index: usize, relative: &Path, may_map: bool) -> Result<Bytes, String> {
        let path = self.top.path().join(relative);
        let layout = &self.job.buffers[index].layout;
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => format!("is missing\nnote: {}", self.listing()),
            _ => format!("cannot be read: {error}"),
        };
        let found = fs::symlink_metadata(&path).map_err(unreadable)?;
        if !found.is_file() {
            return Err("is not a plain file; a link or a folder is no fresh output".into());
        } else if found.modified().is_ok_and(|modified| modified == long_ago()) {
            return Err("was not written by the program".into());
        }
        let (size, wanted) = (found.len(), layout.byte_len() as u64);
        if size != wanted {
            let adjective = if size < wanted { "short" } else { "long" };
            return Err(format!("is too {adjective}: it has {size} bytes, but {layout} takes {wanted}"));
        }
        let bytes = if may_map {
            File::open(&path).and_then(Bytes::from_file)
        } else {
            fs::read(&path).map(Bytes::from)
        };
        Some(bytes.map_err(unreadable)?)
            .filter(|bytes| bytes.len() == layout.byte_len())
            .ok_or_else(|| "changed while it was read".into())
    }

    /// Says which files are there, since a missing output is often one under another name.
    fn listing(&self) -> String {
        const SHOWN: usize = 12;
        let entries = walkdir::WalkDir::new(self.top.path()).into_iter().flatten();
        let files = entries.filter(|entry| !entry.file_type().is_dir()).take(SHOWN + 1);
        let mut names = files
            .filter_map(|entry| Some(entry.path().strip_prefix(self.top.path()).ok()?.display().to_string()))
            .sorted()
            .collect_vec();
        if let Some(last) = names.get_mut(SHOWN) {
            *last = "...".into();
        }
        if names.is_empty() {
            "the folder is empty".into()
        } else {
            format!("the folder holds {}", names.join(", "))
        }
    }

    fn fault(&self, kind: FindingKind, index: usize, relative: &Path, problem: &str) -> Fault {
        let name = &self.job.buffers[index].name;
        let message = format!("the file {} for `{name}` {problem}", relative.display());
        Fault { buffer: Some(name.clone()), ..Fault::new(kind, message) }
    }
}

fn backdate(file: &File, relative: &Path) -> Result<(), Fault> {
    file.set_modified(long_ago()).map_err(|error| io_fault("set the date of", relative, &error))
}

fn io_fault(verb: &str, path: &Path, error: &io::Error) -> Fault {
    Fault::new(FindingKind::Io, format!("cannot {verb} {}: {error}", path.display()))
}
