//! Parameters reach overrides, uniforms and immediates, unchanged or not at all.

use super::{expect, kernel, project};
use crate::support::Sandbox;

/// A case with `params` whose kernel stores `value`, which must equal `golden`.
fn stores(params: &str, golden: &str, preamble: &str, variables: &[&str], value: &str) -> Sandbox {
    let case = format!("[params]\n{params}\n[buffers.y]\ndtype = 'f32'\nshape = [1]\ngolden = '{golden}'");
    let variables = [&["<storage, read_write> y: f32"], variables].concat();
    project(&case, "threads = 1", &kernel(preamble, &variables, &format!("y = f32({value});")))
}

#[test]
fn overrides_take_parameters_by_name_even_with_an_id() {
    let overrides = "@id(7) override a: i32; override b = 0.25; override c = 100.0; override on: bool;";
    let sandbox =
        stores("a = [-2, 3]\nb = 0.5\non = true", "a + b + 100", overrides, &[], "f32(a) + b + c * f32(on)");
    expect(&sandbox, "", &["pass", "pass"]);
}

#[test]
fn members_of_every_shape_are_filled_in_uniforms_and_immediates() {
    let types =
        "struct Inner { d: i32 } struct P { a: u32, _pad: u32, size: vec2f, @align(16) inner: Inner }";
    let (params, value) = (
        "a = [1, 2]\nsize_x = 10\nsize_y = 0.5\nd = -300",
        "f32(p.a) + p.size.x + p.size.y + f32(p.inner.d)",
    );
    for variable in ["<uniform> p: P", "<storage> p: P"] {
        expect(&stores(params, "a - 289.5", types, &[variable], value), "", &["pass", "pass"]);
    }
    let immediate = format!("{types} var<immediate> p: P;");
    expect(&stores(params, "a - 289.5", &immediate, &[], value), "", &["pass", "pass"]);
}

#[test]
fn values_that_the_declared_type_would_change_are_refused() {
    for (ty, value, complaint) in [
        ("u32", "2.5", "whole numbers from 0 to 4294967295"),
        ("u32", "-1", "whole numbers from 0 to 4294967295"),
        ("i32", "2147483648", "whole numbers from -2147483648 to 2147483647"),
        ("f32", "1e39", "cannot hold so large a number"),
        ("u32", "'four'", "only through `prelude`"),
    ] {
        let params = format!("a = {value}");
        for sandbox in [
            stores(&params, "2", &format!("override a: {ty};"), &[], "a"),
            stores(&params, "2", &format!("struct P {{ a: {ty} }}"), &["<uniform> p: P"], "p.a"),
        ] {
            expect(&sandbox, "", &["binding"]).says(&format!("the kernel declares it {ty}")).says(complaint);
        }
    }
}

#[test]
fn a_missing_parameter_names_the_nearest() {
    expect(&stores("gian = 2", "2", "override gain: f32;", &[], "gain"), "", &["binding"])
        .says("the override `gain` needs a parameter")
        .says("did you mean `gian`?");
    expect(
        &stores("gian = 2", "2", "struct P { gain: f32 }", &["<uniform> p: P"], "p.gain"),
        "",
        &["binding"],
    )
    .says("the member `gain` needs a parameter");
}

#[test]
fn a_misspelt_parameter_does_not_leave_an_override_at_its_default() {
    expect(&stores("tile = [8, 16]", "2", "override TILE = 2;", &[], "TILE"), "", &["binding", "binding"])
        .says("nothing uses the parameter `tile`, and the override `TILE` keeps its default");
    expect(&stores("tile_m = 2", "tile_m", "override tile_n = 2;", &[], "tile_n"), "", &["pass"]);
}
