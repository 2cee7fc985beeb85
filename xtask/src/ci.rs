//! What continuous integration checks.

use crate::shell::{cargo, command, debug_command, environment, read, run, target};
use anyhow::{Context, Result, ensure};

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

fn examples() -> Result<()> {
    // Those that have tests were built only as tests.
    run(&mut cargo("build --workspace --examples"))?;
    let names = ["penguins", "slices", "wide", "kernel", "three_sets", "fusion", "continuum"];
    names.iter().try_for_each(|name| {
        read(&mut command(target().join("debug/examples").join(name), "")).map(drop)
    })
}

/// Each dependency that the package declares, pinned to its lowest version.
fn lowest_versions() -> Result<Vec<String>> {
    let script = "import tomllib; project = tomllib.load(open('crates/cca-py/pyproject.toml', 'rb'))['project']; \
                  print(*project['dependencies'], *project['optional-dependencies']['dask'])";
    let declared = read(command("python3", "-c").arg(script))?;
    Ok(declared.split_whitespace().map(|requirement| requirement.replace(">=", "==")).collect())
}

pub fn python() -> Result<()> {
    let (wheels, cca) = (tempfile::tempdir()?, debug_command()?);
    let (newest, lowest) =
        (environment(&target().join("test-env"))?, environment(&target().join("lowest-env"))?);
    run(command(&newest, "-m pip wheel --quiet --no-deps ./crates/cca-py --wheel-dir")
        .arg(wheels.path()))?;
    let wheel = wheels.path().read_dir()?.next().context("pip built no wheel")??.path();
    let tests = "pytest -q -rs crates/cca-py/tests";
    for (python, requirements, pins, tools) in [
        (
            newest,
            "requirements",
            Vec::new(),
            &["ruff format --check .", "ruff check .", "mypy", tests][..],
        ),
        (lowest, "requirements-lowest", lowest_versions()?, &[tests]),
    ] {
        let install = |words: &str| command(&python, &format!("-m pip install --quiet {words}"));
        run(install(&format!("--requirement crates/cca-py/tests/{requirements}.txt"))
            .args(pins)
            .arg(&wheel))?;
        run(install("--force-reinstall --no-deps").arg(&wheel))?;
        for tool in tools {
            run(command(&python, &format!("-m {tool}"))
                .env("CCA_COMMAND", &cca)
                .env("SCIPY_ARRAY_API", "1"))?;
        }
    }
    Ok(())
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
