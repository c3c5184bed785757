use itertools::Itertools;

use super::{report, with_tiles};
use crate::support::Sandbox;

fn in_three_shards() -> Sandbox {
    let sandbox = with_tiles();
    sandbox.run("gen").exits(0);
    for index in 1..=3 {
        sandbox.run(&format!("check --shard {index}/3 --json shards/{index}/report.json"));
    }
    sandbox
}

#[test]
fn shards_add_up_to_the_whole_run() {
    let sandbox = in_three_shards();
    sandbox.check("").0.exits(1);
    for _ in 0..2 {
        sandbox
            .run("merge shards --json shards/all.json")
            .exits(1)
            .says("6 passed, 4 failed")
            .says("none a multiple of 8");
    }
    let verdicts = |name| {
        let results = report(&sandbox, name)["results"].as_array().unwrap().clone();
        results
            .iter()
            .map(|result| ["case", "variant", "status", "findings"].map(|key| result[key].to_string()))
            .collect_vec()
    };
    assert_eq!(verdicts("shards/all.json"), verdicts("report.json"));
}

#[test]
fn a_missing_repeated_or_foreign_shard_gives_no_verdict() {
    let sandbox = in_three_shards();
    sandbox.run("merge shards/1 shards/3 --junit junit.xml").exits(2).says("shard 2/3 is missing");
    assert!(sandbox.text("junit.xml").contains("shard 2/3 is missing"));
    sandbox.run("merge shards shards/2").exits(2).says("both shard 2");
    for (arguments, cause) in
        [("double --shard 2/3", "different variants"), ("--shard 2/4", "numbers of shards"), ("", "--shard")]
    {
        sandbox.run(&format!("check {arguments} --json other.json"));
        sandbox.run("merge shards/1 other.json shards/3").exits(2).says(cause);
    }
    sandbox
        .edit("other.json", "\"version\": 1", "\"version\": 2")
        .run("merge other.json")
        .exits(2)
        .says("version 2");
    sandbox
        .write("other.json", "{\"results\": [")
        .run("merge other.json")
        .exits(2)
        .says("not a goldbin report");
    sandbox.run("merge cases").exits(2).says("no reports");
}

#[test]
fn a_broken_case_is_reported_once() {
    let sandbox = with_tiles();
    sandbox.run("gen").exits(0);
    sandbox.write("cases/broken.toml", "[buffers");
    for index in 1..=2 {
        sandbox.run(&format!("check --shard {index}/2 --json shards/{index}.json")).exits(2);
    }
    sandbox.run("merge shards").exits(2).says("6 passed, 4 failed, 1 error");
}
