//! Benchmarks beside the peers.

use crate::shell::{cargo, command, environment_with_package, run, target};
use anyhow::Result;
use std::path::PathBuf;

fn python() -> Result<PathBuf> {
    environment_with_package("peers-env", "benches/peers/requirements.txt")
}

pub fn peers(args: &[&str]) -> Result<()> {
    run(&mut cargo("build --release"))?;
    run(cargo("run --release --package cca-benches --bin peers -- --python")
        .arg(python()?)
        .args(args))
}

pub fn files() -> Result<()> {
    let python = python()?;
    run(&mut cargo("build --release"))?;
    run(command(&python, "benches/peers/files.py")
        .arg(target().join("release/cca"))
        .arg(target()))?;
    run(&mut command(&python, "benches/peers/cluster.py"))
}
