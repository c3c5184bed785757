//! Goldens from users' own scripts.

use std::fs;

use super::*;
use crate::support::repository;

/// Leaves a line beside itself for each of its runs.
const COUNTED: &str = "import array, os, sys\nopen(os.path.dirname(__file__) + '/../runs', 'a').write('run\\n')\n\
                       def save(path, values): open(path, 'wb').write(array.array('i', values))\n";

fn with_script(command: &str, case: &[String], script: &str) -> Sandbox {
    let sandbox = with_case(&format!("generator = {command}\n{}", case.concat()));
    sandbox.write("cases/gen_data.py", format!("{COUNTED}{script}\n"));
    sandbox
}

fn generated(name: &str, key: &str) -> String {
    buffer(name, &format!("{key} = {{ generated = '{name}.out' }}"))
}

fn runs(sandbox: &Sandbox) -> usize {
    sandbox.text("runs").lines().count()
}

#[test]
fn a_script_that_writes_many_cases_runs_once_for_all_variants() {
    let script = "assert os.listdir() == [] and os.path.basename(os.getcwd()) == 'build'\n\
                  for k in range(8):\n os.mkdir(f'Suite.case{k}'); save(f'Suite.case{k}/golden.bin', [k] * 4)";
    let case = [
        "[params]\nk = [0, 1, 2, 3, 4, 5, 6, 7]\n".into(),
        buffer("y", "golden = { generated = 'Suite.case{k}/golden.bin' }"),
    ];
    for command in ["['python3', 'gen_data.py']", "['python3', '{case_dir}/gen_data.py']"] {
        let sandbox = with_script(command, &case, script);
        sandbox.run("gen").exits(0);
        assert_eq!(sandbox.values::<i32>("golden/a/k=5/y.golden.bin"), [5; 4]);
        assert_eq!(fs::read_dir(sandbox.path(".goldbin/generators")).unwrap().count(), 0);

        let moved = Sandbox::new();
        copy_tree(&sandbox.path(""), &moved, ".");
        moved.write("cases/gen_data.py", moved.text("cases/gen_data.py").replace('\n', "\r\n"));
        moved.run("gen --locked").exits(0);
        assert_eq!(runs(&moved), 1);
        moved
            .edit("cases/gen_data.py", "[k] * 4", "[-k] * 4")
            .run("gen --locked")
            .exits(1)
            .says("file `gen_data.py` changed");
    }
}

#[test]
fn formulas_come_before_and_after_the_generator() {
    let case = [
        "seed = 5\n".into(),
        buffer("z", "golden = 'late + 1'"),
        buffer("late", "init = 'w * 2'"),
        generated("w", "init"),
        buffer("x", "init = 'arange(4)'"),
    ];
    let script = "assert sorted(os.listdir()) == ['x.bin', 'x.npy']\n\
                  save('w.out', [x + int(os.environ['GOLDBIN_SEED']) for x in array.array('i', open(sys.argv[1], 'rb').read())])";
    let sandbox = with_script("['python3', 'gen_data.py', 'x.bin']", &case, script);
    sandbox.write("cases/x.bin", "not the input, although it has its name").run("gen").exits(0);
    assert_eq!(sandbox.values::<i32>("golden/a/default/z.golden.bin"), [11, 13, 15, 17]);
    sandbox.edit("cases/a.toml", "late + 1", "late + 2").run("gen").exits(0);
    assert_eq!(runs(&sandbox), 1);
    sandbox.edit("cases/a.toml", "arange(4)", "arange(4) * 0").run("gen").exits(0);
    assert_eq!(sandbox.values::<i32>("golden/a/default/z.golden.bin"), [12; 4]);
}

#[test]
fn files_in_depends_and_in_options_count_and_binary_ones_to_the_byte() {
    let case = ["depends = ['table.bin', 'helper.py']\n".into(), generated("y", "golden")];
    let script = "save('y.out', [int(open(sys.argv[1].removeprefix('--from=')).read())] * 4)";
    let sandbox = with_script("['python3', 'gen_data.py', '--from=value.txt']", &case, script);
    sandbox
        .write("cases/table.bin", "a\nb")
        .write("cases/helper.py", "a = 1\n")
        .write("cases/value.txt", "3\n");
    sandbox.run("gen").exits(0);
    for (file, new) in [("table.bin", "a\r\nb"), ("helper.py", "a = 2\n"), ("value.txt", "4\n")] {
        sandbox
            .write(&format!("cases/{file}"), new)
            .run("gen")
            .exits(0)
            .says(&format!("file `{file}` changed"));
    }
    assert_eq!(sandbox.values::<i32>("golden/a/default/y.golden.bin"), [4; 4]);
}

#[test]
fn files_from_two_runs_that_differ_are_never_mixed() {
    let case = [generated("x", "init"), generated("y", "golden"), buffer("z", "golden = 'x'")];
    let script = "values = array.array('i', os.urandom(16))\nfor name in 'xyw': save(name + '.out', values)";
    let sandbox = with_script("['python3', 'gen_data.py']", &case, script);
    let read = |file: &str| sandbox.read(&format!("golden/a/default/{file}.bin"));
    sandbox.run("gen").exits(0);
    fs::remove_file(sandbox.path("golden/a/default/y.golden.bin")).unwrap();
    let before = contents(&sandbox);
    sandbox.run("gen --locked").exits(1).says("does not come out with the SHA-256");
    assert_eq!(contents(&sandbox), before);
    sandbox.run("gen").exits(0).says("came out different");
    assert!(read("x") == read("y.golden") && read("x") == read("z.golden"));
    sandbox
        .write("cases/a.toml", sandbox.text("cases/a.toml") + &generated("w", "golden"))
        .run("gen")
        .exits(0);
    assert!(read("x") == read("w.golden") && read("x") == read("y.golden") && read("x") == read("z.golden"));
    assert_eq!(runs(&sandbox), 4);
}

#[test]
fn each_failure_names_its_cause() {
    let case = ["timeout = 'limit'\n[params]\nlimit = 60\nk = [1, 2]\n".into(), generated("y", "golden")];
    let failing = |script| with_script("['python3', 'gen_data.py']", &case, script);
    let sandbox = failing("sys.exit('no such luck')");
    sandbox.run("gen").exits(2).says("a/k=1 and 1 more").says("no such luck").says("cases/a.toml:1");
    assert_eq!(runs(&sandbox), 1);
    failing("save('y.ou', [1] * 4)")
        .run("gen")
        .exits(2)
        .says("did not write `y.out`")
        .says("did you mean `y.ou`");
    failing("save('y.out', [1] * 5)").run("gen").exits(2).says("y.out").says("20").never_says(".goldbin");
    let sandbox = failing("import time; time.sleep(600)");
    sandbox.edit("cases/a.toml", "60", "0.2").run("gen").exits(2).says("timed out after 200ms");
    sandbox
        .edit("cases/a.toml", "python3", "no-such-program")
        .run("gen")
        .exits(2)
        .says("cannot start `no-such-program`");
}

#[test]
fn the_python_example_passes() {
    let sandbox = Sandbox::new();
    copy_tree(&repository().join("examples/python-reference/cases"), &sandbox, "cases");
    let path = std::env::var_os("PATH").unwrap();
    let with_numpy = [repository().join(".tools/venv/bin")].into_iter().chain(std::env::split_paths(&path));
    Run::of(sandbox.command("gen").env("PATH", std::env::join_paths(with_numpy).unwrap())).exits(0);
    sandbox.run("check --sanitize").exits(0);
    sandbox.edit("cases/rms_norm.wgsl", "gain[i] * ", "gain[0] * ").run("check").exits(1);
}

#[test]
fn a_script_inside_a_shell_command_counts_even_once_gen_has_learnt_to_pass_over_it() {
    let command = "['sh', '-c', 'python3 \"{case_dir}/gen_data.py\" && true']";
    let sandbox = with_script(command, &[generated("y", "golden")], "save('y.out', [1] * 4)");
    sandbox.run("gen").exits(0);
    // Only sources that have been still for two seconds are passed over.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    sandbox.run("gen").exits(0);
    assert!(sandbox.path(".goldbin/stamps").exists());
    sandbox.edit("cases/gen_data.py", "[1]", "[2]").run("gen").exits(0).says("file `gen_data.py` changed");
    assert_eq!(sandbox.values::<i32>("golden/a/default/y.golden.bin"), [2; 4]);
}

#[test]
fn an_input_may_be_overwritten_only_with_itself_or_as_an_output() {
    let case = [buffer("x", "init = 'arange(4)'"), generated("y", "golden")];
    let run = |case: &[String], script: &str| {
        with_script("['python3', 'gen_data.py']", case, &format!("save('y.out', [1] * 4)\n{script}"))
            .run("gen")
    };
    run(&case, "save('x.bin', [9] * 4)").exits(2).says("init = { generated = \"x.bin\" }");
    run(&case, "f = open('x.npy', 'r+b'); f.seek(-1, 2); f.write(b'a'); f.close()").exits(2).says("`x.npy`");
    run(&case, "save('x.bin', range(4)); os.remove('x.npy')").exits(0);
    run(&[buffer("x", "init = 'arange(4)'\ngolden.generated = 'x.bin'")], "save('x.bin', [9] * 4)").exits(0);
}
