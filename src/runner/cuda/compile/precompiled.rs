//! Reads `.ptx` and `.cubin` files.

use super::ptx::Ptx;
use super::{Compiled, Files, Unit, signature};
use crate::finding_kind::FindingKind;
use crate::project::Project;
use crate::runner::Fault;

pub fn read(unit: &Unit, files: &Files, project: &Project) -> Result<Compiled, Fault> {
    let bad = |message: &str| Fault::new(FindingKind::BadCase, message);
    let [path] = &unit.files[..] else {
        return Err(bad("a .ptx or .cubin file cannot be joined with other files"));
    };
    if !(unit.prelude.is_empty() && unit.options.is_empty() && unit.include.is_empty()) {
        return Err(bad("`prelude`, `include` and `options` do nothing for a .ptx or .cubin file"));
    }
    let shown = project.relative(path).display();
    let file = files.read(path).ok_or_else(|| bad(&format!("cannot read {shown}")))?;
    if unit.is("ptx") {
        let text = file.without_bom().unwrap_or_else(|| String::from_utf8_lossy(&file.bytes).into_owned());
        let ptx = Ptx::new(&text);
        let present = ptx.entries();
        let entries = unit.entries.iter().map(|entry| signature::choose(entry.as_deref(), &present).cloned());
        return Ok(Compiled::of_ptx(text.into(), &ptx, entries.collect::<Result<_, _>>()?));
    }
    if elf_end(&file.bytes).is_none_or(|end| end > file.bytes.len() as u64) {
        let message = format!("{shown} is not a whole cubin\nhelp: `nvcc -cubin` makes one");
        return Err(Fault::new(FindingKind::Compile, message));
    }
    let image = file.bytes.clone();
    Ok(Compiled { image, entries: None, has_state: true, has_shared_memory: true, may_be_kept: true })
}

/// Where the tables of a 64-bit ELF file end. The driver is given no length, and would read past a cut one.
fn elf_end(bytes: &[u8]) -> Option<u64> {
    let header = bytes.get(..64).filter(|header| header.starts_with(b"\x7fELF\x02"))?;
    let offset = |at: usize| bytemuck::pod_read_unaligned::<u64>(&header[at..at + 8]);
    let half = |at: usize| u64::from(bytemuck::pod_read_unaligned::<u16>(&header[at..at + 2]));
    let programs = offset(32).checked_add(half(54) * half(56))?;
    let sections = offset(40).checked_add(half(58) * half(60))?;
    Some(programs.max(sections))
}
