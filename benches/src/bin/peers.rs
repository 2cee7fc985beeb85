//! Times each job beside its peers, checks that the answers agree, and prints the ratios.
//!
//! Usage: `peers [--sweep] [--python PATH] [FILTER]`. Without `--python` only our times are
//! printed.

use anyhow::{Context, Result, ensure};
use cca_benches::jobs::{Input, Job, Task, headline, sweep};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

#[derive(Deserialize)]
struct Timing {
    peer: String,
    seconds: f64,
    answer: Vec<f64>,
}

/// The best of as many runs as fit in two seconds, and of at least three.
fn time(job: &Job, input: &Input) -> Result<Timing> {
    let (began, mut best, mut runs) = (
        Instant::now(),
        Timing { peer: "ours".into(), seconds: f64::INFINITY, answer: Vec::new() },
        0,
    );
    while runs < 3 || began.elapsed().as_secs_f64() < 2.0 {
        let start = Instant::now();
        best.answer = job.run(input)?;
        best.seconds = best.seconds.min(start.elapsed().as_secs_f64());
        runs += 1;
    }
    Ok(best)
}

fn run_script(command: &mut Command) -> Result<Vec<Timing>> {
    // These pin OpenBLAS to an older processor, which would flatter us.
    let output = command
        .env_remove("OPENBLAS_CORETYPE")
        .env_remove("OPENBLAS_L2_SIZE")
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "{command:?} failed");
    String::from_utf8(output.stdout)?
        .lines()
        .map(|line| serde_json::from_str(line).with_context(|| line.to_owned()))
        .collect()
}

fn time_peers(job: &Job, input: &Input, python: &Path, has_r: bool) -> Result<Vec<Timing>> {
    let (scripts, data) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("peers"), python.with_file_name("job.bin"));
    std::fs::write(
        &data,
        input.sets.iter().flatten().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>(),
    )?;
    let described = serde_json::to_value(job)?;
    let mut timings = run_script(
        Command::new(python)
            .arg(scripts.join("in_memory.py"))
            .arg(&data)
            .arg(described.to_string()),
    )?;
    if has_r {
        let words = ["task", "form"].map(|key| described[key].as_str().unwrap_or_default());
        let sizes =
            [job.rows].into_iter().chain(job.widths.iter().copied()).map(|size| size.to_string());
        timings.extend(run_script(
            Command::new("Rscript")
                .arg(scripts.join("in_memory.R"))
                .arg(&data)
                .args(words)
                .args(sizes),
        )?);
    }
    std::fs::remove_file(data)?;
    Ok(timings)
}

fn duration(seconds: f64) -> String {
    let (value, unit) = match seconds {
        ..1e-3 => (seconds * 1e6, "µs"),
        ..1.0 => (seconds * 1e3, "ms"),
        _ => (seconds, "s"),
    };
    format!(
        "{value:.digits$} {unit}",
        digits = usize::from(value < 100.0) + usize::from(value < 10.0)
    )
}

fn against(ours: &Timing, peer: &Timing, target: Option<f64>) -> String {
    let ratio = peer.seconds / ours.seconds;
    let verdict = target
        .map(|target| format!(" ({target}×{})", if ratio < target { ", **missed**" } else { "" }));
    format!("{} | {ratio:.1}×{}", duration(peer.seconds), verdict.unwrap_or_default())
}

fn main() -> Result<()> {
    let (mut jobs, mut python, mut filter, mut args) =
        (headline(), None::<PathBuf>, String::new(), std::env::args().skip(1));
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--sweep" => jobs = sweep(),
            "--python" => python = args.next().map(Into::into),
            _ => filter = arg,
        }
    }
    let has_r = python.is_some() && Command::new("Rscript").arg("--version").output().is_ok();
    if python.is_some() && !has_r {
        println!("Rscript is not on the PATH, so R's cancor and PMA are not among the peers.\n");
    }
    println!(
        "| Job | Ours | Fastest library | Its time | Ratio (target) | By hand | Ratio (target) | \
         Ours from Python |\n|---|--:|---|--:|--:|--:|--:|--:|"
    );
    let mut disagreements = Vec::new();
    for job in jobs.iter().filter(|job| job.name().contains(&filter)) {
        let input = job.input();
        let ours = time(job, &input)?;
        let peers = python
            .as_deref()
            .map(|python| time_peers(job, &input, python, has_r))
            .transpose()?
            .unwrap_or_default();
        for peer in &peers {
            let gap = peer
                .answer
                .iter()
                .zip(&ours.answer)
                .map(|(a, b)| (a - b).abs())
                .max_by(f64::total_cmp);
            if !gap.is_some_and(|gap| gap <= job.tolerance()) {
                disagreements.push(format!("{}: {} differs by {gap:?}", job.name(), peer.peer));
            }
        }
        let named = |name: &str| peers.iter().find(|peer| peer.peer == name);
        let library = peers
            .iter()
            .filter(|peer| !["by hand", "cca_rs"].contains(&peer.peer.as_str()))
            .min_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let bound = |peer: &Timing| {
            if peer.seconds > 1.1 * ours.seconds + 50e-6 { " **over**" } else { "" }
        };
        println!(
            "| {} | {} | {} | {} | {} |",
            job.name(),
            duration(ours.seconds),
            library.map_or("| |".into(), |peer| format!(
                "{} | {}",
                peer.peer,
                against(&ours, peer, Some(job.over_library))
            )),
            named("by hand").map_or("|".into(), |peer| against(&ours, peer, job.over_hand)),
            named("cca_rs")
                .map(|peer| format!("{}{}", duration(peer.seconds), bound(peer)))
                .unwrap_or_default(),
        );
        if job.task == Task::SplitHalf && job.rows > 10_000 {
            let on = |threads| {
                rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()?
                    .install(|| time(job, &input))
            };
            let (one, two) = (on(1)?, on(2)?);
            println!(
                "| the same on two threads | {} | ours on one | {} | | | |",
                duration(two.seconds),
                against(&two, &one, Some(1.7))
            );
        }
    }
    ensure!(disagreements.is_empty(), "answers disagree:\n{}", disagreements.join("\n"));
    Ok(())
}
