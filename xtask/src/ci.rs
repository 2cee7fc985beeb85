//! What continuous integration checks.

use crate::shell::{cargo, command, debug_command, environment_with_package, read, run, target};
use anyhow::{Result, ensure};

/// Each crate, and what must not be in its tree.
const LAYERS: [(&str, &[&str]); 6] = [
    ("cca-core", &["cca-data", "cca-extras", "cca-report", "polars"]),
    ("cca-data", &["cca-extras", "cca-report"]),
    ("cca-extras", &["cca-data", "cca-report", "polars"]),
    ("cca-report", &["cca-data", "cca-extras", "polars"]),
    ("cca-report --no-default-features", &["kuva", "maud"]),
    ("cca-py", &["cca-data", "polars"]),
];

fn layering() -> Result<()> {
    for (package, forbidden) in LAYERS {
        let tree =
            read(&mut cargo(&format!("tree --edges normal --prefix none --package {package}")))?;
        let found =
            tree.lines().skip(1).find(|line| forbidden.iter().any(|name| line.starts_with(name)));
        ensure!(found.is_none(), "{package} must not depend on {}", found.unwrap_or_default());
    }
    Ok(())
}

/// Runs the examples, which the tests have built.
fn examples() -> Result<()> {
    let names = ["penguins", "slices", "wide", "kernel", "three_sets", "fusion"];
    names.iter().try_for_each(|name| {
        read(&mut command(target().join("debug/examples").join(name), "")).map(drop)
    })
}

pub fn python() -> Result<()> {
    let python = environment_with_package("test-env", "crates/cca-py/tests/requirements.txt")?;
    let cca = debug_command()?;
    ["ruff format --check .", "ruff check .", "mypy", "pytest -q -rs crates/cca-py/tests"]
        .into_iter()
        .try_for_each(|tool| {
            run(command(&python, &format!("-m {tool}"))
                .env("CCA_COMMAND", &cca)
                .env("SCIPY_ARRAY_API", "1"))
        })
}

pub fn all() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    layering()?;
    run(&mut cargo("clippy --locked --workspace --all-targets -- --deny warnings"))?;
    run(&mut cargo("clippy --package cca-report --no-default-features -- --deny warnings"))?;
    run(cargo("doc --workspace --no-deps").env("RUSTDOCFLAGS", "--deny warnings"))?;
    run(&mut cargo("test --workspace"))?;
    examples()?;
    crate::browser::check()?;
    python()
}
