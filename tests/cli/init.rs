//! `init` starts a project, and `init --from` drafts a case.

use crate::store::isolated;
use crate::support::{DOUBLE_KERNEL, Run, Sandbox};

#[test]
fn the_starter_project_passes_and_catches_a_wrong_kernel() {
    let sandbox = Sandbox::new();
    sandbox.run("-C new/project init").exits(0).says("wrote .github/workflows/goldbin.yml");
    sandbox.run("-C new/project gen").exits(0);
    sandbox.run("-C new/project check --sanitize").exits(0);
    sandbox.edit("new/project/cases/saxpy.wgsl", "+ y[i]", "- y[i]").run("-C new/project check").exits(1);
}

#[test]
fn nothing_is_overwritten() {
    let sandbox = Sandbox::new();
    let mine = [".gitignore", "cases/saxpy.toml", "cases/double.toml"];
    for file in mine {
        sandbox.write(file, "mine");
    }
    sandbox.run("init").exits(0).says("kept the existing .gitignore").says("wrote cases/saxpy.wgsl");
    sandbox
        .write("double.wgsl", DOUBLE_KERNEL)
        .run("init --from double.wgsl")
        .exits(2)
        .says("exists already");
    assert_eq!(mine.map(|file| sandbox.text(file)), ["mine"; 3]);
}

#[track_caller]
fn assert_holds(draft: &str, parts: &[&str]) {
    for part in parts {
        assert!(draft.contains(part), "{part:?} is not in:\n{draft}");
    }
}

#[test]
fn a_draft_passes_nothing_until_it_has_a_golden() {
    let sandbox = Sandbox::new();
    sandbox
        .write("my {shaders}/double.wgsl", DOUBLE_KERNEL)
        .run("init --from 'my {shaders}/double.wgsl'")
        .exits(0);
    sandbox.check("").0.exits(2).says("goldbin bless");
    sandbox.edit("cases/double.toml", "{ recorded = true }", "'2 * x'").check("").0.exits(0);
}

#[test]
fn a_draft_covers_every_kind_of_binding() {
    let kernel = "
        struct Particle { position: vec3f, mass: f32, turn: mat3x3f }
        struct Settings { step: f32, size: vec2u, pad0: u32 }
        struct List { count: atomic<u32>, items: array<i32> }
        override scale: f32;
        override group = 32u;
        @group(0) @binding(0) var<uniform> settings: Settings;
        @group(0) @binding(1) var<storage, read_write> particles: array<Particle>;
        @group(0) @binding(2) var<storage, read_write> only_read: array<vec4f>;
        @group(0) @binding(3) var<storage, read_write> n: array<vec3f>;
        @group(0) @binding(4) var<storage, read_write> list: List;
        @group(0) @binding(5) var<uniform> weights: array<vec4f, 2>;
        @compute @workgroup_size(group) fn main(@builtin(global_invocation_id) id: vec3u) {
            particles[id.x].mass += settings.step * scale * only_read[id.x].w * weights[1].x;
            n[id.x] = particles[id.x].position;
            atomicAdd(&list.count, settings.size.y);
            list.items[id.x] = i32(id.x);
        }
        @compute @workgroup_size(1) fn other() {}";
    let sandbox = Sandbox::new();
    sandbox.write("cases/sim/step.wgsl", kernel);
    sandbox.run("init --from cases/sim/step.wgsl").exits(2).says("`main`, `other`").says("--entry");
    sandbox.run("init --from cases/sim/step.wgsl --entry other").exits(2).says("writes no buffer");
    sandbox.run("init --from cases/sim/step.wgsl --entry main").exits(0);
    assert_holds(
        &sandbox.text("cases/sim/step_main.toml"),
        &[
            "n_ = 256\nscale = 1.0\nstep = 1.0\nsize_x = 256\nsize_y = 256\n# group = ",
            "[buffers.particles]\nshape = [\"n_\"]\nstride = 64\ngolden",
            "fields.turn_2]\noffset = 48\ndtype = \"f32\"\nshape = [3]\ninit",
            "[buffers.only_read]\ndtype = \"f32\"\nshape = [\"n_\", 4]\ninit = \"uniform(-1, 1)\"\n\n",
            "[buffers.n.fields.value]\noffset = 0\ndtype = \"f32\"\nshape = [3]\n\n",
            "fields.count]\noffset = 0\ndtype = \"u32\"\nshape = []\ninit = 0",
            "[buffers.weights]\ndtype = \"f32\"\nshape = [2, 4]",
        ],
    );
    sandbox.run("gen").exits(0);
    sandbox.run("bless --yes").exits(0);
    sandbox.run("check").exits(0);
}

#[test]
fn glsl_and_stripped_spirv_give_drafts_that_run() {
    let kernel = "#version 450\nlayout(local_size_x = 64) in;\n\
                  layout(binding = 0) readonly buffer In { float x[]; };\nlayout(binding = 1) buffer Out { float y[]; };\n\
                  void main() { y[gl_GlobalInvocationID.x] = 2.0 * x[gl_GlobalInvocationID.x]; }\n";
    let sandbox = Sandbox::new();
    sandbox.write("text.comp", kernel);
    Run::of(isolated(&sandbox, "glslangValidator").args(["-V", "-g0", "text.comp", "-o", "binary.spv"]))
        .exits(0);
    for (kernel, case, input) in [("text.comp", "text", "x"), ("binary.spv", "binary", "buffer_0_0")] {
        sandbox.run(&format!("init --from {kernel}")).exits(0);
        sandbox.edit(&format!("cases/{case}.toml"), "{ recorded = true }", &format!("'2 * {input}'"));
    }
    let (run, results) = sandbox.check("--no-skip");
    run.exits(0);
    assert_eq!(results.len(), 2);
}

#[test]
fn a_bad_kernel_is_named_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    sandbox.run("init --from none.wgsl").exits(2).says("cannot open none.wgsl");
    sandbox.write("a.cu", "").run("init --from a.cu").exits(2).says("not a .wgsl, .comp or .spv file");
    sandbox
        .write("b.wgsl", DOUBLE_KERNEL.replace("* 2.0", "* two"))
        .run("init --from b.wgsl")
        .exits(2)
        .says("b.wgsl:7");
    assert_eq!(std::fs::read_dir(sandbox.path("cases")).unwrap().count(), 0);
}

#[test]
fn the_draft_of_an_in_place_kernel_can_be_blessed() {
    let sandbox = Sandbox::new();
    sandbox.write("add.wgsl", DOUBLE_KERNEL.replace("] = ", "] += ")).run("init --from add.wgsl").exits(0);
    for command in ["gen", "bless --yes", "check"] {
        sandbox.run(command).exits(0);
    }
}
