//! Compiles cases' kernels with NVRTC and checks their arguments, as a run on an H100 would.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use goldbin::case::{Planned, Program, RunnerKind, Selection, Suite, Variant};
use goldbin::finding_kind::FindingKind;
use goldbin::formula::{Param, Scope};
use goldbin::project::Project;
use goldbin::runner::Fault;
use goldbin::runner::cuda::Stop;
use goldbin::runner::cuda::compile::Compiler;
use goldbin::runner::cuda::compile::signature::Offer;
use goldbin::runner::cuda::compile::toolkit::{PATH_VARIABLE, Toolkit};
use rayon::prelude::*;

use super::{KERNEL, project};
use crate::support::{Sandbox, repository};

fn toolkit() -> Toolkit {
    let root = env::var_os(PATH_VARIABLE).map_or_else(|| repository().join(".tools/venv"), PathBuf::from);
    Toolkit::at(&root, 13).expect("NVRTC is missing: run `make tools`")
}

/// `None` for a variant that the case skips.
fn compile(compiler: &Compiler, variant: &Variant) -> Option<Result<(), Fault>> {
    let setup = variant.case.setup.as_ref();
    let scalars = setup.map(|setup| Scope::new(&variant.params).run_setup(setup, variant.seed).unwrap());
    let resolved = variant.resolve(&scalars.unwrap_or_default()).unwrap();
    let mut scope = variant.scope(&resolved.params, variant.seed).unwrap();
    let device = [("name", "NVIDIA H100"), ("type", "discrete"), ("backend", "cuda"), ("arch", "sm_90")];
    let device = device.map(|(name, value)| (name.to_owned(), Param::Text(value.into())));
    scope.bind_namespace("device", &device.into_iter().collect());
    let Planned::Run(plan) = variant.plan(RunnerKind::Cuda, &resolved, &scope).unwrap() else { return None };
    let Program::Cuda(launches) = plan.program else { unreachable!() };
    let offers: Vec<_> =
        resolved.buffers.iter().map(|buffer| Offer::of(&buffer.name, buffer.role, &buffer.layout)).collect();
    Some(compiler.check(&launches, &offers).map_err(|stop| match stop {
        Stop::Fault(fault) => *fault,
        Stop::Skip(reason) => panic!("{reason}"),
    }))
}

/// The result for each cuda variant of the project in `root`, with the cache in `cache`.
fn compile_all(root: &Path, cache: &Path) -> BTreeMap<String, Result<(), Fault>> {
    let suite = Suite::load(&Project::find(root).unwrap(), &Selection::default()).unwrap();
    assert!(suite.broken.is_empty(), "{}", suite.broken[0].error);
    let compiler = Compiler::with(Some(toolkit()), &dunce::canonicalize(cache).unwrap(), 90, 13);
    let variants = suite
        .selected
        .par_iter()
        .filter(|variant| variant.case.runners().any(|kind| kind == RunnerKind::Cuda));
    variants.filter_map(|variant| Some((variant.id(), compile(&compiler, variant)?))).collect()
}

fn compile_one(sandbox: &Sandbox) -> Result<(), Fault> {
    compile_all(&sandbox.path(""), &sandbox.path("")).pop_first().unwrap().1
}

#[track_caller]
fn assert_fails(sandbox: &Sandbox, kind: FindingKind, words: &str) -> Fault {
    let fault = compile_one(sandbox).unwrap_err();
    assert!(fault.kind == kind && fault.message.contains(words), "{words:?} is not in {fault:#?}");
    fault
}

#[test]
fn every_shipped_variant_compiles_and_its_arguments_fit() {
    let results = compile_all(repository(), &Sandbox::new().path(""));
    for family in ["hashfind", "store_2d", "atomics", "cache_hit", "stack_size"] {
        assert!(results.keys().any(|id| id.starts_with(family)), "{family} has no cuda variant");
    }
    for (id, result) in results {
        result.unwrap_or_else(|fault| panic!("{id}: {}", fault.message));
    }
}

#[test]
fn of_the_gpu_scripts_cases_only_the_planted_ones_fail_to_compile() {
    let results = compile_all(&repository().join("tests/gpu"), &Sandbox::new().path(""));
    let failed = results.iter().filter_map(|(id, result)| Some((id.as_str(), result.as_ref().err()?.kind)));
    let expected = [
        ("planted/floats/kernel=float_count", FindingKind::Binding),
        ("planted/floats/kernel=integer_for_buffer", FindingKind::Binding),
        ("planted/floats/kernel=one_more", FindingKind::Binding),
        ("planted/floats/kernel=rihgt", FindingKind::Binding),
        ("planted/floats/kernel=wider", FindingKind::Binding),
        ("planted/typo/default", FindingKind::Compile),
    ];
    assert_eq!(failed.collect::<Vec<_>>(), expected);
}

#[test]
fn errors_keep_the_files_own_lines_however_it_was_saved() {
    for (start, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let sandbox = project();
        let save = |path: &str, text: &str| {
            sandbox.write(path, format!("{start}{}", text.replace('\n', line_end)));
        };
        sandbox.edit("cases/twice.toml", "kernel = \"twice.cu\"", "kernel = ['größe/first.cu', 'twice.cu']");
        sandbox.edit("cases/twice.toml", "block", "prelude = \"// one\\n// two\"\nblock");
        save("cases/größe/first.cu", "#include \"factor.h\"\n");
        save("cases/größe/factor.h", "#pragma once\nconstexpr int factor = 2;\n");
        save("cases/twice.cu", &KERNEL.replace("2 *", "factor *"));
        compile_one(&sandbox).unwrap();

        save("cases/twice.cu", &KERNEL.replace("2 *", "fuctor *"));
        let fault = assert_fails(&sandbox, FindingKind::Compile, "\"fuctor\" is undefined");
        assert_eq!(fault.location.unwrap().to_string(), "cases/twice.cu:2:43");
        save("cases/größe/factor.h", "\n\nnonsense;\n");
        assert_fails(&sandbox, FindingKind::Compile, "cases/größe/factor.h:3: error");
    }
}

#[test]
fn arguments_are_checked_in_count_size_and_kind() {
    for linkage in ["", "extern \"C\" "] {
        for (arguments, words) in [
            (r#""x", "y""#, "takes 3 arguments, but `args` has 2"),
            (r#""x", "y", "int64(4)""#, "argument 3 of `twice` is an integer of 32 bits"),
            (r#""x", "y", "float32(4)""#, "gives a scalar f32"),
            (r#""x", "y", "x""#, "gives the buffer `x`"),
            (r#""x", "uint64(4)", "int32(4)""#, "argument 2 of `twice` is a pointer"),
        ] {
            let sandbox = project();
            sandbox.write("cases/twice.cu", format!("#define T 1\n#define kind 2\n{linkage}{KERNEL}"));
            sandbox.edit("cases/twice.toml", r#""x", "y", "int32(4)""#, arguments);
            assert_fails(&sandbox, FindingKind::Binding, words);
        }
    }
}

#[test]
fn a_struct_takes_an_input_of_its_size_and_never_an_address() {
    let sandbox = project();
    sandbox.write("cases/twice.cu", "__global__ void twice(float4 x, float* y, int n) {}");
    compile_one(&sandbox).unwrap();
    sandbox.edit("cases/twice.cu", "float4", "float2");
    assert_fails(&sandbox, FindingKind::Binding, "an input buffer of that size");
    sandbox.write("cases/twice.cu", "__global__ void twice(float* x, float4 y, int n) {}");
    assert_fails(&sandbox, FindingKind::Binding, "gives the buffer `y`");
}

#[test]
fn an_overload_is_named_by_its_symbol() {
    let sandbox = project();
    sandbox.write("cases/twice.cu", format!("{KERNEL} __global__ void twice(int) {{}}"));
    assert_fails(
        sandbox.edit("cases/twice.toml", "block", "entry = 'twice'\nblock"),
        FindingKind::Binding,
        "`_Z5twicei`",
    );
    assert_fails(
        sandbox.edit("cases/twice.toml", "'twice'", "'_Z5twicei'"),
        FindingKind::Binding,
        "takes 1 argument,",
    );
    compile_one(sandbox.edit("cases/twice.toml", "twicei", "twicePKfPfi")).unwrap();
}

#[test]
fn the_entry_must_name_one_kernel() {
    let sandbox = project();
    sandbox.write(
        "cases/twice.cu",
        format!("{KERNEL} namespace other {{ {} }}", KERNEL.replace("twice", "thrice")),
    );
    assert_fails(&sandbox, FindingKind::Binding, "set `entry` to one of `other::thrice`, `twice`");
    sandbox.edit("cases/twice.toml", "block", "entry = 'twise'\nblock");
    assert_fails(&sandbox, FindingKind::Binding, "did you mean `twice`?");
    compile_one(sandbox.edit("cases/twice.toml", "twise", "other::thrice")).unwrap();
    sandbox.write("cases/twice.cu", format!("template <int N> {KERNEL}"));
    assert_fails(
        sandbox.edit("cases/twice.toml", "entry = 'other::thrice'", ""),
        FindingKind::Binding,
        "instance",
    );
}

#[test]
fn host_code_is_explained() {
    let (sandbox, launcher) = (project(), "void launch(float* x) { twice<<<1, 4>>>(x, x, 4); }");
    sandbox.write("cases/twice.cu", format!("{KERNEL}{launcher}"));
    assert_fails(&sandbox, FindingKind::Compile, "`#ifndef __CUDACC_RTC__`");
    sandbox.write("cases/twice.cu", format!("{KERNEL}#ifndef __CUDACC_RTC__\n{launcher}\n#endif\n"));
    compile_one(&sandbox).unwrap();
}

#[test]
fn usual_headers_and_constants_are_there() {
    let headers = "cstdint stdint.h cfloat math.h cstdio cassert cuda_runtime.h cuda_fp16.h cuda_bf16.h mma.h \
                   cuda/std/cstdint cuda/std/climits hip/hip_runtime.h hip/hip_bf16.h";
    let includes: String =
        headers.split_whitespace().map(|header| format!("#include <{header}>\n")).collect();
    let body = "fmaxf(-INFINITY, NAN) + FLT_MAX / INT_MAX + std::uint8_t(M_PI) *";
    compile_one(project().write("cases/twice.cu", includes + &KERNEL.replace("2 *", body))).unwrap();
}

#[test]
fn the_cache_sees_every_header() {
    for (include, keys) in [
        ("#include \"deep/outer.h\"", ""),
        ("#  include <outer.h> // why", "include = ['deep']"),
        ("#include <outer.h>", "options = ['-Ideep']"),
        ("#define HEADER \"deep/outer.h\"\n#include HEADER", ""),
        ("", "prelude = '#include \"deep/outer.h\"'"),
        ("", "include = ['deep']\noptions = ['--pre-include=outer.h']"),
    ] {
        let sandbox = project();
        sandbox.write("cases/twice.cu", format!("{include}\n{KERNEL}"));
        sandbox.write("cases/deep/outer.h", "#include \"../math.h\"\n").write("cases/math.h", "\n");
        compile_one(sandbox.edit("cases/twice.toml", "block", &format!("{keys}\nblock"))).unwrap();
        assert_fails(sandbox.write("cases/math.h", "#error changed\n"), FindingKind::Compile, "changed");
    }
}

#[test]
fn the_cache_is_used_and_a_damaged_entry_is_replaced() {
    let sandbox = project();
    compile_one(&sandbox).unwrap();
    let entry = fs::read_dir(sandbox.path(".goldbin/cuda")).unwrap().next().unwrap().unwrap().path();
    let modified = || fs::metadata(&entry).unwrap().modified().unwrap();
    let (whole, written) = (fs::read(&entry).unwrap(), modified());
    compile_one(&sandbox).unwrap();
    assert_eq!(modified(), written);

    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&flipped[..], &whole[..whole.len() / 2], &[]] {
        fs::write(&entry, damaged).unwrap();
        compile_one(&sandbox).unwrap();
        assert!(fs::read(&entry).unwrap() == whole);
    }
}

#[test]
#[cfg(unix)]
fn toolkits_and_both_wheel_layouts_are_found_but_none_newer_than_the_driver() {
    let wheels = "lib/python3.12/site-packages/nvidia";
    for (library, header, major) in [
        ("lib64/libnvrtc.so.12".to_owned(), "include".to_owned(), 12),
        ("targets/x86_64-linux/lib/libnvrtc.so.13".into(), "targets/x86_64-linux/include".into(), 13),
        (format!("{wheels}/cuda_nvrtc/lib/libnvrtc.so.12"), format!("{wheels}/cuda_runtime/include"), 12),
        (format!("{wheels}/cu13/lib/libnvrtc.so.13"), format!("{wheels}/cu13/include"), 13),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(&library, "").write(&format!("{header}/cuda_fp16.h"), "");
        let found = Toolkit::at(&sandbox.path(""), 13).unwrap();
        assert_eq!((found.nvrtc, found.include), (sandbox.path(&library), vec![sandbox.path(&header)]));
        assert_eq!(Toolkit::at(&sandbox.path(""), 12).is_some(), major == 12);
    }
}
