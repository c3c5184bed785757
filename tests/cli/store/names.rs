//! What the names in a buffer's formula mean.

use super::*;

#[test]
fn buffers_name_each_other_in_any_order_and_mean_initial_contents() {
    let case = [
        buffer("out", "golden = 'c + sum'"),
        buffer("c", "init = 'sum * 10'\ngolden = 'c + 1'"),
        buffer("sum", "init = 'a + np.sum(a)'"),
        buffer("a", "init = [1, 2, 3, 4]"),
    ];
    let sandbox = with_case(&case.concat());
    sandbox.run("gen").exits(0);
    assert_eq!(sandbox.values::<i32>("golden/a/default/c.golden.bin"), [111, 121, 131, 141]);
    assert_eq!(sandbox.values::<i32>("golden/a/default/out.golden.bin"), [121, 132, 143, 154]);
}

#[test]
fn a_cycle_is_named_at_its_spot() {
    let case =
        [buffer("y", "init = 'a'\ngolden = 1"), buffer("a", "init = '1 + b'"), buffer("b", "init = '2 + a'")];
    with_case(&case.concat()).run("gen").exits(2).says("a -> b -> a").says("cases/a.toml:9:13");
    with_case(&buffer("y", "init = 'y + 1'\ngolden = 1")).run("gen").exits(2).says("y -> y");
}

#[test]
fn an_output_has_no_contents_to_read() {
    let case = [buffer("y", "golden = 1"), buffer("z", "golden = '1 + y'")];
    with_case(&case.concat()).run("gen").exits(2).says("`y` has no `init`").says("cases/a.toml:8:15");
}

#[test]
fn setup_may_fill_a_buffer_of_the_same_name() {
    let setup = "setup = 'x = arange(4) + 0.25; y = 7'\n";
    let case = [buffer("x", "init = 'floor(x)'"), buffer("y", "golden = 'y + 4 * x'")];
    let sandbox = with_case(&(setup.to_owned() + &case.concat()));
    sandbox.run("gen").exits(0);
    assert_eq!(sandbox.values::<i32>("golden/a/default/y.golden.bin"), [7, 11, 15, 19]);
}

#[test]
fn a_field_reads_earlier_fields_and_one_with_no_golden_stays() {
    let sandbox = with_case(
        "[buffers.p]\nshape = [2]\nstride = 12\n\
         [buffers.p.fields.a]\ndtype = 'i32'\ninit = [1, 2]\ngolden = 'p.a + p.b'\n\
         [buffers.p.fields.b]\ndtype = 'i32'\ninit = 'p.a * 10'\n",
    );
    sandbox.run("gen").exits(0);
    assert_eq!(sandbox.values::<i32>("golden/a/default/p.bin"), [1, 10, 0, 2, 20, 0]);
    assert_eq!(sandbox.values::<i32>("golden/a/default/p.golden.bin"), [11, 10, 0, 22, 20, 0]);
    sandbox.edit("cases/a.toml", "* 10", "* 20").run("gen").exits(0).says("the formula of field `b` changed");
}

#[test]
fn adding_a_buffer_changes_no_random_stream() {
    let sandbox = generated_example();
    let before = sandbox.read(X);
    let first = "[buffers.w]\ndtype = 'f32'\nshape = ['n']\ninit = 'uniform(1, 2)'\n[buffers.x]";
    sandbox.edit(CASE, "[buffers.x]", first).run("gen --force").exits(0);
    assert_eq!(sandbox.read(X), before);
    assert_ne!(sandbox.read("golden/double/n=100/w.bin"), before);
}
