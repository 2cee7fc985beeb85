//! Installs what is committed as a new user would, outside the checkout.

use crate::shell::{cargo, command, environment, read, root, run, target};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;

const LIBRARIES: [&str; 4] = ["cca-core", "cca-data", "cca-extras", "cca-report"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The builds share one directory, so that each dependency is built as seldom as may be.
fn outside(words: &str, folder: &Path) -> Command {
    let mut command = cargo(words);
    command.current_dir(folder).env("CARGO_TARGET_DIR", target());
    command
}

fn check_command(folder: &Path) -> Result<()> {
    let report = read(&mut command(
        folder.join("bin/cca"),
        "fit examples/data/linnerud.csv --x Weight:Pulse --y Chins:Jumps",
    ))?;
    ensure!(report.contains("0.7956"), "the installed command printed:\n{report}");
    Ok(())
}

fn first_snippet(package: &str, language: &str) -> Result<String> {
    let readme = fs::read_to_string(root().join("crates").join(package).join("README.md"))?;
    Ok(readme
        .split_once(&format!("```{language}\n"))
        .and_then(|(_, rest)| rest.split_once("```"))
        .context("no snippet")?
        .0
        .into())
}

/// A project that depends on one crate alone, and runs the example of its front page.
fn check_library(package: &str, url: &str, folder: &Path) -> Result<()> {
    let project = folder.join(format!("uses-{package}"));
    fs::create_dir_all(project.join("src"))?;
    let manifest = format!(
        "[package]\nname = \"uses-{package}\"\nedition = \"2024\"\n\n[dependencies]\n{package} = \
         {{ git = \"{url}\" }}\n\n[profile.dev]\ndebug = false\n"
    );
    fs::write(project.join("Cargo.toml"), manifest)?;
    fs::write(
        project.join("src/main.rs"),
        format!(
            "fn main() -> Result<(), impl std::fmt::Debug> {{\n{}}}\n",
            first_snippet(package, "rust")?.replace("\n# ", "\n")
        ),
    )?;
    run(&mut outside("run --quiet", &project))?;
    let has_polars = read(&mut outside("tree", &project))?.contains("polars");
    ensure!(has_polars == (package == "cca-data"), "only cca-data may bring in Polars");
    Ok(())
}

/// The command, built from the archives that would be published.
fn check_packages(folder: &Path) -> Result<()> {
    let packages = LIBRARIES.iter().chain(&["cca-cli"]);
    run(cargo("package --no-verify")
        .args(packages.clone().flat_map(|package| ["--package", package])))?;
    for package in packages {
        run(command("tar", "-xzf")
            .arg(target().join(format!("package/{package}-{VERSION}.crate")))
            .current_dir(folder))?;
    }
    let patches = LIBRARIES.map(|package| {
        format!(
            "--config=patch.crates-io.{package}.path='{}'",
            folder.join(format!("{package}-{VERSION}")).display()
        )
    });
    run(
        outside(&format!("install --root packaged --path cca-cli-{VERSION}"), folder).args(patches)
    )?;
    check_command(&folder.join("packaged"))
}

fn check_wheel(source: &str, folder: &Path) -> Result<()> {
    let python = environment(folder)?;
    run(command(&python, "-m pip install --quiet").arg(source).env("CARGO_TARGET_DIR", target()))?;
    run(command(&python, "-c").arg(first_snippet("cca-py", "python")?).current_dir(folder))
}

pub fn check() -> Result<()> {
    let (scratch, url) = (tempfile::tempdir()?, format!("file://{}", root().display()));
    let folder = scratch.path();
    run(outside("install --locked --root from-git cca-cli --git", folder).arg(&url))?;
    check_command(&folder.join("from-git"))?;
    check_packages(folder)?;
    LIBRARIES.iter().try_for_each(|package| check_library(package, &url, folder))?;
    check_wheel("./crates/cca-py", &folder.join("from-path"))?;
    check_wheel(&format!("git+{url}#subdirectory=crates/cca-py"), &folder.join("from-url"))?;
    println!("Every way to install works.");
    Ok(())
}
