//! Running other programs.

use anyhow::{Context, Result, ensure};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."))
}

pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A program with these words as its first arguments, to run in the workspace's root.
pub fn command(program: impl AsRef<OsStr>, words: &str) -> Command {
    let mut command = Command::new(program);
    command.args(words.split_whitespace()).current_dir(root());
    // Cargo describes this package to us, and build scripts that watch those variables would run
    // again.
    let ours = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(ours)).for_each(
        |(name, _)| {
            command.env_remove(name);
        },
    );
    command
}

pub fn cargo(words: &str) -> Command {
    command("cargo", words)
}

fn describe(command: &Command) -> String {
    [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .map(OsStr::to_string_lossy)
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn run(command: &mut Command) -> Result<()> {
    eprintln!("$ {}", describe(command));
    let status = command.status().with_context(|| format!("cannot start {}", describe(command)))?;
    ensure!(status.success(), "failed: {}", describe(command));
    Ok(())
}

pub fn read(command: &mut Command) -> Result<String> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot start {}", describe(command)))?;
    ensure!(output.status.success(), "failed: {}", describe(command));
    Ok(String::from_utf8(output.stdout)?)
}

/// Makes a virtual environment if there is none, and returns its interpreter.
pub fn environment(folder: &Path) -> Result<PathBuf> {
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        run(command("python3", "-m venv").arg(folder))?;
    }
    Ok(python)
}

/// A private environment with these requirements and a new build of our package.
pub fn environment_with_package(name: &str, requirements: &str) -> Result<PathBuf> {
    let python = environment(&target().join(name))?;
    run(command(&python, "-m pip install --quiet ./crates/cca-py --requirement").arg(requirements))?;
    Ok(python)
}

/// Builds the command with the same features as the tests, so that nothing is built twice.
pub fn debug_command() -> Result<PathBuf> {
    run(&mut cargo("test --quiet --workspace --no-run"))?;
    Ok(target().join("debug/cca"))
}
