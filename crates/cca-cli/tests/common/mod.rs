//! Running the command in a scratch folder that holds the example data.
#![allow(dead_code, reason = "each test file uses some of these")]

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const PENGUINS: &str = "examples/data/penguins.csv";
pub const SETS: &str = "--x bill_length_mm,bill_depth_mm --y flipper_length_mm,body_mass_g";
const THREE_SETS: &str =
    "--set bill=bill_* --set flipper=flipper_length_mm --set mass=body_mass_g,year";

/// A name, the sets and the options of each method.
pub const METHODS: [(&str, &str, &str); 10] = [
    ("classical", SETS, ""),
    (
        "prepared",
        "--x bill_*,island --y flipper_length_mm,body_mass_g",
        "--categorical island --covariates sex,year --impute median --pca 3,2",
    ),
    ("ridge", SETS, "--ridge cv"),
    ("pls", SETS, "--method pls"),
    (
        "kernel",
        SETS,
        "--method kernel --kernel rbf,polynomial --ridge 0.01 --landmarks 20 --pca 2 --components \
         2",
    ),
    ("multiset", THREE_SETS, ""),
    ("within-class", SETS, "--method within-class --class species"),
    ("discriminant", SETS, "--method discriminant --class species"),
    ("sparse", SETS, "--method sparse --sparsity 0.8"),
    ("tensor", THREE_SETS, "--method tensor"),
];

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir_all(scratch.path("examples/data")).unwrap();
        for file in [PENGUINS, "examples/data/linnerud.csv"] {
            std::fs::copy(root().join(file), scratch.path(file)).unwrap();
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn files(&self) -> Vec<String> {
        let mut names: Vec<String> = std::fs::read_dir(&self.0)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cca"));
        command.args(shlex::split(line).unwrap()).current_dir(&self.0);
        command
    }

    /// Runs a shell script in which `cca` is the command.
    pub fn shell(&self, script: &str) -> Output {
        let script =
            format!("cca() {{ '{}' \"$@\"; }}\nset -e\n{script}", env!("CARGO_BIN_EXE_cca"));
        Command::new("sh").args(["-c", &script]).current_dir(&self.0).output().unwrap()
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// The exit status and the message of a refusal.
    #[track_caller]
    pub fn refusal(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(!output.status.success() && output.stdout.is_empty(), "{line}");
        format!("[{}] {}", output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }
}

/// A CSV column without quotes, as numbers; NaN where empty.
pub fn column(csv: &str, name: &str) -> Vec<f64> {
    let index = csv.lines().next().unwrap().split(',').position(|own| own == name).unwrap();
    csv.lines()
        .skip(1)
        .map(|line| line.split(',').nth(index).unwrap().parse().unwrap_or(f64::NAN))
        .collect()
}
