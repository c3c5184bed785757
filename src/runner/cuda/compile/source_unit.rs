//! Compiles CUDA C++: puts the prelude, the files and the stand-in headers together, and finds the kernels.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::nvrtc::{Nvrtc, Output, Request};
use super::ptx::{PROBE_VARIABLE, Ptx};
use super::signature::{self, Entry};
use super::sources::{Files, Sources};
use super::{Compiled, Unit, log};
use crate::runner::Fault;

/// Stand-ins for the host's and HIP's headers, which NVRTC lacks, each with the names that it goes by.
pub const HEADERS: [(&[&str], &str); 13] = [
    (&["goldbin/implicit.h"], include_str!("headers/implicit.h")),
    (&["goldbin/probe.h"], include_str!("headers/probe.h")),
    (
        &["stdint.h", "cstdint", "stddef.h", "cstddef", "inttypes.h", "cinttypes"],
        "#include <goldbin/stdint.h>",
    ),
    (&["goldbin/stdint.h"], include_str!("headers/stdint.h")),
    (&["float.h", "cfloat"], include_str!("headers/float.h")),
    (&["cmath"], include_str!("headers/cmath.h")),
    (&["algorithm"], "namespace std { using ::min, ::max; }"),
    (&["limits"], "#include <cuda/std/limits>\nnamespace std { using namespace cuda::std; }"),
    (&["type_traits"], "#include <cuda/std/type_traits>\nnamespace std { using namespace cuda::std; }"),
    (&["utility"], "#include <cuda/std/utility>\nnamespace std { using namespace cuda::std; }"),
    (&["hip/hip_runtime.h"], include_str!("headers/hip_runtime.h")),
    (&["hip/hip_fp16.h"], "#include <cuda_fp16.h>"),
    (&["hip/hip_bf16.h"], "#include <cuda_bf16.h>\ntypedef __nv_bfloat16 __hip_bfloat16;"),
];

/// Headers whose device side NVRTC or `implicit.h` already declares.
const BUILT_IN: [&str; 12] = [
    "math.h",
    "stdbool.h",
    "limits.h",
    "climits",
    "stdio.h",
    "cstdio",
    "stdlib.h",
    "cstdlib",
    "assert.h",
    "cassert",
    "string.h",
    "cstring",
];

/// The files that NVRTC blames for a bad entry: its own list of names, and the probes.
const ENTRY_FILES: [&str; 2] = ["__nv_name_map", "goldbin-entry"];

pub struct SourceUnit<'a> {
    unit: &'a Unit,
    folder: &'a Path,
    text: String,
    include: Vec<PathBuf>,
    options: Vec<String>,
    pub sources: Sources,
}

impl<'a> SourceUnit<'a> {
    pub fn new(unit: &'a Unit, files: &Files) -> Self {
        let folder = unit.files.first().and_then(|file| file.parent()).unwrap_or(Path::new(""));
        // Files are included, not pasted, so that messages and relative includes are those of the file itself.
        let includes = unit.files.iter().map(|file| format!("#include \"{}\"\n", file.display())).join("");
        let text =
            format!("#include <goldbin/implicit.h>\n#line 1 \"prelude\"\n{}\n\n{includes}", unit.prelude);
        let (mut include, mut options) = (unit.include.clone(), Vec::new());
        let mut given = unit.options.iter();
        while let Some(option) = given.next() {
            match option.trim().strip_prefix("-I").or(option.trim().strip_prefix("--include-path")) {
                Some("") => include.extend(given.next().map(|path| folder.join(path))),
                Some(path) => include.push(folder.join(path.trim_start_matches(['=', ' ']))),
                None => options.push(option.clone()),
            }
        }
        let mut sources = Sources::of(&text, folder, &include, files);
        sources.incomplete |=
            options.iter().any(|option| option.contains("-include") || option.contains("-pch"));
        Self { unit, folder, text, include, options, sources }
    }

    /// `architecture` applies unless the case names one. `system` has the folders of CUDA's headers.
    pub fn compile(
        &self,
        nvrtc: &Nvrtc,
        architecture: &str,
        system: &[PathBuf],
        root: &Path,
    ) -> Result<Compiled, Fault> {
        let (headers, options) = (self.headers(), self.options(architecture, system));
        let name = self.folder.join("prelude").display().to_string();
        let run = |entries: &[String]| {
            let source = self.text.clone() + &probes(entries);
            nvrtc.compile(&Request {
                name: &name,
                source: &source,
                headers: &headers,
                options: &options,
                entries,
            })
        };
        let failed = |log: String| log::fault(&log, root);
        // A symbol, which tells overloads apart, is no C++ expression.
        let named = self
            .unit
            .entries
            .iter()
            .flatten()
            .filter(|entry| !entry.starts_with("_Z"))
            .cloned()
            .collect_vec();
        let output = match run(&named) {
            Err(log) if log::first_failing_file(&log).is_some_and(|file| ENTRY_FILES.contains(&file)) => {
                let present = Ptx::new(&run(&[]).map_err(failed)?.ptx).entries();
                for entry in named.iter().filter(|entry| run(&[(*entry).clone()]).is_err()) {
                    signature::choose(Some(entry), &present)?;
                }
                return Err(failed(log));
            }
            other => other.map_err(failed)?,
        };
        if self.unit.entries.iter().all(Option::is_some) {
            return self.finish(output, &named);
        }
        // The probe needs the name of the only kernel, which is known just now.
        let only = signature::choose(None, &Ptx::new(&output.ptx).entries())?.expression();
        let all =
            self.unit.entries.iter().map(|entry| entry.clone().or(only.clone())).collect::<Option<Vec<_>>>();
        match all.and_then(|all| Some((run(&all).ok()?, all))) {
            Some((probed, all)) => self.finish(probed, &all),
            None => self.finish(output, &named),
        }
    }

    /// `probed` are the names that `output` was compiled with.
    fn finish(&self, output: Output, probed: &[String]) -> Result<Compiled, Fault> {
        let ptx = Ptx::new(&output.ptx);
        let mut present = ptx.entries();
        for (number, symbol) in output.symbols.iter().enumerate() {
            let entry = present.iter_mut().find(|entry| entry.symbol == *symbol);
            if let Some((entry, kinds)) = entry.zip(ptx.probed_kinds(number)) {
                entry.parameters.iter_mut().zip(kinds).for_each(|(parameter, kind)| parameter.kind = kind);
            }
        }
        let entry = |wanted: &Option<String>| -> Result<Entry, Fault> {
            let number = probed.iter().position(|name| Some(name) == wanted.as_ref());
            let symbol = number.map(|number| output.symbols[number].as_str());
            signature::choose(symbol.or(wanted.as_deref()), &present).cloned()
        };
        let entries = self.unit.entries.iter().map(entry).collect::<Result<_, _>>()?;
        let image = if output.cubin.is_empty() { output.ptx.into_bytes() } else { output.cubin };
        Ok(Compiled::of_ptx(image, &ptx, entries))
    }

    fn headers(&self) -> Vec<(String, String)> {
        let stand_ins = HEADERS.iter().flat_map(|(names, text)| names.iter().map(move |name| (*name, *text)));
        let stand_ins =
            stand_ins.chain(BUILT_IN.map(|name| (name, ""))).filter(|(name, _)| !self.sources.has(name));
        let unmarked = self.sources.found.iter().filter_map(|((path, name), file)| {
            Some((name.clone(), format!("#line 1 {:?}\n{}", path.display().to_string(), file.without_bom()?)))
        });
        let stand_ins = stand_ins.map(|(name, text)| (name.to_owned(), format!("{text}\n")));
        stand_ins.chain(unmarked).unique_by(|(name, _)| name.clone()).collect()
    }

    fn options(&self, architecture: &str, system: &[PathBuf]) -> Vec<String> {
        // A header given in memory has no folder from which its own includes could start.
        let unmarked = self.sources.found.iter().filter(|(_, file)| file.without_bom().is_some());
        let unmarked = unmarked.filter_map(|((path, _), _)| path.parent());
        let folders = self
            .include
            .iter()
            .map(PathBuf::as_path)
            .chain(unmarked)
            .chain(system.iter().map(PathBuf::as_path));
        let mut options =
            folders.unique().map(|folder| format!("--include-path={}", folder.display())).collect_vec();
        let defaults = [
            (["-arch", "--gpu-architecture"], format!("-arch={architecture}")),
            // Lets compute-sanitizer name lines. It does not change the code.
            (["-lineinfo", "--generate-line-info"], "-lineinfo".into()),
            // Lets kernels call helpers that have no `__device__`, such as `constexpr` ones.
            (["-default-device", "--device-as-default"], "-default-device".into()),
        ];
        for (spellings, default) in defaults {
            if !self
                .options
                .iter()
                .any(|option| spellings.iter().any(|known| option.trim().starts_with(known)))
            {
                options.push(default);
            }
        }
        options.extend(self.options.iter().cloned());
        options
    }
}

fn probes(entries: &[String]) -> String {
    let probe = |(number, entry)| {
        let kinds = format!("goldbin_probe::gb_kinds((decltype(&{entry}))nullptr)");
        format!("extern \"C\" {{ __device__ auto {PROBE_VARIABLE}{number} = {kinds}; }}\n")
    };
    let probes = entries.iter().enumerate().map(probe).join("");
    format!("\n#include <goldbin/probe.h>\n#line 1 \"{}\"\n{probes}", ENTRY_FILES[1])
}
