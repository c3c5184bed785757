//! Parameters that nothing uses.

use crate::support::Sandbox;

fn with_params(params: &str) -> Sandbox {
    let sandbox = Sandbox::with_example();
    sandbox.edit("cases/double.toml", "n = [1, 100]", &format!("n = 64\n{params}"));
    sandbox
}

#[test]
fn a_misspelt_override_in_a_variant_names_the_nearest() {
    for slip in ["N = 255", "N = [1, 255]"] {
        let run = with_params(&format!("[variants.even]\n[variants.tail]\n{slip}")).run("list");
        run.exits(2).says("double.toml:5:").says("did you mean `n`?");
    }
}

#[test]
fn a_top_level_key_below_a_table_is_refused() {
    for slip in ["seed = 7", "timeout = 600", "where = 'n > 1'", "[variants.other]\nseed = 7"] {
        let sandbox = with_params(slip);
        sandbox.edit("cases/double.wgsl", "@compute", "// The seed plays no part.\n@compute");
        sandbox.run("gen").exits(2).says("must stand above the first table");
    }
}

#[test]
fn labels_and_parameters_that_anything_uses_stay_legal() {
    for label in [
        "trial = [1, 2]",
        "[variants.a]\nm = 3",
        "[variants.a]\nk = [1, 2]",
        "[variants.a]\nk = 1\n[variants.b]\nk = 2",
    ] {
        with_params(label).run("list").exits(0);
    }
    for (file, old, new) in [
        ("cases/double.wgsl", "@compute", "override seed: u32;\n@compute"),
        ("cases/double.toml", "threads", "prelude = 'override seed: u32;'\nthreads"),
        ("cases/double.toml", "threads", "prelude = 'const S = {seed};'\nthreads"),
        (
            "cases/double.toml",
            "[wgpu]",
            "[buffers]\ns = { dtype = 'u8', shape = [1], init = ['seed'] }\n[wgpu]",
        ),
    ] {
        with_params("seed = 7").edit(file, old, new).run("list").exits(0);
    }
    let sandbox = with_params("size_x = 1\n[variants.a]\nsize_y = 2");
    sandbox.edit("cases/double.toml", "2 * x", "2 * x * size_x");
    sandbox.edit("cases/double.wgsl", "@compute", "struct P { size: vec2u }\n@compute").run("list").exits(0);
}
