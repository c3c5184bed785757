//! The release tarball and the set-up of a driver. `make test-install` covers the routes that need a build.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::store::isolated;
use crate::support::{GOLDBIN, Run, Sandbox, repository};

#[test]
fn the_tarball_holds_a_binary_that_works_outside_the_checkout() {
    let sandbox = Sandbox::new();
    let mut make = isolated(&sandbox, "make");
    make.current_dir(repository()).args(["--silent", "dist", &format!("GOLDBIN={GOLDBIN}")]);
    let made = Run::of(make.env("DIST", sandbox.path("dist")));
    let tarball = made.exits(0).stdout.lines().last().unwrap();
    Run::of(isolated(&sandbox, "tar").args(["-xzf", tarball, "--strip-components", "1"])).exits(0);
    assert!(sandbox.path("LICENSE-MIT").exists() && sandbox.path("docs/goldens.md").exists());

    let project = Sandbox::new();
    for command in ["init", "gen", "check"] {
        Run::of(isolated(&project, sandbox.path("goldbin").to_str().unwrap()).arg(command)).exits(0);
    }
}

/// Runs the driver set-up where every program that could change the machine is a stand-in. The stand-in for
/// goldbin lists the backend named in the file `backend`.
fn set_up_driver(backend: &str, user_id: u32, apt_get: &str) -> (Run, bool) {
    let sandbox = Sandbox::new();
    let programs = [
        ("goldbin", "read -r backend <backend; echo \"[{\\\"backend\\\": \\\"$backend\\\"}]\"".to_owned()),
        ("id", format!("echo {user_id}")),
        ("apt-get", format!("echo \"$*\" >>apt.log; {apt_get}")),
    ];
    for (name, script) in programs {
        sandbox.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(sandbox.path("bin").join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    for harmless in ["sh", "grep", "dirname", "xargs", "echo"] {
        symlink(which::which(harmless).unwrap(), sandbox.path("bin").join(harmless)).unwrap();
    }
    sandbox.write("backend", format!("{backend}\n"));
    let mut command = isolated(&sandbox, "/bin/sh");
    command
        .arg(repository().join("scripts/driver.sh"))
        .env("PATH", sandbox.path("bin"))
        .env("GOLDBIN", "goldbin");
    let run = Run::of(&mut command);
    run.exits(0);
    (run, sandbox.path("apt.log").exists())
}

#[test]
fn mesa_is_installed_only_where_there_is_no_adapter() {
    for backend in ["vulkan", "metal", "dx12"] {
        let (run, used_apt) = set_up_driver(backend, 0, "true");
        assert!(!used_apt && run.output().is_empty());
    }
    let (run, used_apt) = set_up_driver("gl", 0, "echo vulkan >backend");
    run.says("mesa-vulkan-drivers").says("Installed Mesa");
    assert!(used_apt);
}

#[test]
fn where_mesa_cannot_be_installed_the_command_is_printed() {
    set_up_driver("gl", 0, "false").0.says("sudo sh -c 'apt-get").says("Going on with OpenGL");
    let (run, used_apt) = set_up_driver("none", 1000, "true");
    run.says("sudo sh -c 'apt-get").says("still no adapter");
    assert!(!used_apt);
}

#[test]
fn goldbin_lists_its_adapters_as_the_set_up_expects() {
    let listed: String = Sandbox::new().run("devices --json").exits(0).stdout.replace(' ', "");
    assert!(
        ["vulkan", "metal", "dx12", "gl"]
            .iter()
            .any(|backend| listed.contains(&format!("\"backend\":\"{backend}\"")))
    );
}
