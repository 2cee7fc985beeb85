//! Times one job: in this process, and through the scripts for Python, the command and R.

use crate::jobs::{Input, Job};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// One way of doing a job.
#[derive(Debug, Deserialize)]
pub struct Timing {
    /// Who did it. Ours are `crate`, `cca_rs` and `cca`.
    pub peer: String,
    /// The best time.
    pub seconds: f64,
    /// Numbers to compare; none where the result is not of that kind.
    pub answer: Vec<f64>,
}

/// The best of as many runs as fit in `budget` seconds, and of at least three.
///
/// # Errors
/// Those of the job.
pub fn time(job: &Job, input: &Input, budget: f64) -> Result<Timing> {
    let mut best = Timing { peer: "crate".into(), seconds: f64::INFINITY, answer: Vec::new() };
    let (began, mut runs) = (Instant::now(), 0);
    while runs < 3 || began.elapsed().as_secs_f64() < budget {
        let start = Instant::now();
        best.answer = job.run(input)?;
        best.seconds = best.seconds.min(start.elapsed().as_secs_f64());
        runs += 1;
    }
    Ok(best)
}

fn run_script(command: &mut Command) -> Result<Vec<Timing>> {
    // These pin OpenBLAS to an older processor, which would flatter us.
    command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    String::from_utf8(output.stdout)?
        .lines()
        .map(|line| serde_json::from_str(line).with_context(|| line.to_owned()))
        .collect()
}

/// The other programs that do a job.
#[derive(Debug)]
pub struct Scripts {
    /// An interpreter that has our package and the peers.
    pub python: PathBuf,
    /// Whether to time the peers, and not only our bindings and command.
    pub peers: bool,
    /// Whether R is among them.
    pub r: bool,
    /// The seconds that each gets.
    pub budget: f64,
}

impl Scripts {
    /// Their timings of a job. The command is the `cca` beside this program.
    ///
    /// # Errors
    /// A script that fails.
    pub fn time(&self, job: &Job, input: &Input) -> Result<Vec<Timing>> {
        let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("peers");
        let data = self.python.with_file_name("job.bin");
        let bytes = input.sets.iter().flatten().flat_map(|value| value.to_le_bytes());
        std::fs::write(&data, bytes.collect::<Vec<u8>>())?;
        let mut described = serde_json::to_value(job)?;
        (described["peers"], described["budget"]) = (self.peers.into(), self.budget.into());
        let python = |script: &str| {
            let mut command = Command::new(&self.python);
            command.arg("-B").arg(scripts.join(script)).arg(&data).arg(described.to_string());
            command
        };
        let cca = std::env::current_exe()?.with_file_name("cca");
        let mut timings = run_script(python("command.py").arg(cca))?;
        timings.extend(run_script(&mut python("in_memory.py"))?);
        if self.r {
            let words = ["task", "form"].map(|key| described[key].as_str().unwrap_or_default());
            let sizes = [&job.rows].into_iter().chain(&job.widths).map(ToString::to_string);
            let mut command = Command::new("Rscript");
            command.arg(scripts.join("in_memory.R")).arg(&data).args(words).args(sizes);
            timings.extend(run_script(&mut command)?);
        }
        std::fs::remove_file(data)?;
        Ok(timings)
    }
}
