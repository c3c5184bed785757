use crate::support::Sandbox;

fn with_counting() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("x.bin", bytemuck::cast_slice(&(0..2400).collect::<Vec<i32>>()));
    sandbox
}

#[test]
fn a_large_array_shows_its_statistics_and_edges() {
    insta::assert_snapshot!(with_counting().run("show x.bin --dtype i32 --shape 2x30x40").exits(0).stdout);
}

#[test]
fn statistics_leave_out_what_is_not_finite_and_keep_every_integer_bit() {
    let sandbox = Sandbox::new();
    sandbox.write("x.bin", bytemuck::cast_slice(&[1f32, f32::NAN, 0.0, 5.0, f32::NEG_INFINITY]));
    sandbox
        .run("show x.bin --dtype f32 --hex")
        .says("min 0.0, max 5.0, mean 2, std 2.16025; 1 zero, 1 NaN, 1 infinite")
        .says("0xff800000");
    sandbox.write("x.bin", bytemuck::cast_slice(&[u64::MAX - 1, u64::MAX, u64::MAX - 2]));
    sandbox.run("show x.bin --dtype u64").says("min 18446744073709551613, max 18446744073709551615");
}

#[test]
fn slices_mean_what_they_mean_in_numpy() {
    let sandbox = with_counting();
    let show = |slice: &str| {
        sandbox.run(&format!("show x.bin --dtype i32 --shape 2x30x40 --slice '{slice}' --npy part.npy"))
    };
    for (slice, shape, values) in [
        ("1, -1, 38:", "2", vec![2398, 2399]),
        ("..., 0, ::-20", "2x2", vec![39, 19, 1239, 1219]),
        ("[0, 1:99:28, 0]", "2", vec![40, 1160]),
        ("0, 0, 5:2", "0", vec![]),
        ("0, 0, -99:1", "1", vec![0]),
        ("0, 1, 2", "", vec![42]),
    ] {
        show(slice).exits(0);
        sandbox.write("expected.bin", bytemuck::cast_slice::<i32, u8>(&values));
        sandbox.run(&format!("diff part.npy expected.bin --shape '{shape}'")).exits(0);
    }
    for (slice, cause) in [("2", "outside an axis"), ("0,0,0,0", "only the axes"), ("::0", "as in NumPy")] {
        show(slice).exits(2).says(cause);
    }
    sandbox.run("show part.npy --npy part.npy").exits(2).says("would overwrite");
}

#[test]
fn a_variants_buffers_are_found_by_name_or_by_file() {
    let sandbox = Sandbox::with_example();
    sandbox.run("show double/n=1").exits(2).says("goldbin gen");
    sandbox.run("gen").exits(0);
    sandbox.run("show double/n=1").exits(0).says("x (init): f32[1]").says("y (golden): f32[1]");
    sandbox.run("show golden/double/n=100/y.golden.bin").exits(0).says("y (golden): f32[100]");
    sandbox.run("show n=100 y --npy y.npy").exits(0);
    sandbox.run("diff y.npy golden/double/n=100/y.golden.bin --bits").exits(0);
    sandbox.run("show double").exits(2).says("double/n=1 double/n=100");
    sandbox.run("show n=100 z").exits(2).says("its buffers are x, y");
    sandbox.run("show n=100 x --golden").exits(2).says("has no golden");
}
