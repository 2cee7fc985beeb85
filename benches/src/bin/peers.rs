//! Times each job beside its peers, checks that the answers agree, and prints the ratios.
//!
//! Usage: `peers [--sweep | --growth] [--python PATH] [FILTER]`. Without `--python` only the
//! crates are timed.

use anyhow::{Result, ensure};
use cca_benches::jobs::{Growth, Job, Task, growth, headline, sweep};
use cca_benches::timing::{Scripts, Timing, time};
use std::path::PathBuf;
use std::process::Command;

const OURS: [&str; 3] = ["crate", "cca_rs", "cca"];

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

struct Run {
    scripts: Option<Scripts>,
    budget: f64,
    disagreements: Vec<String>,
}

impl Run {
    /// All timings of a job, the crate's first.
    fn timings(&mut self, job: &Job) -> Result<Vec<Timing>> {
        let input = job.input();
        let mut all = vec![time(job, &input, self.budget)?];
        if let Some(scripts) = &self.scripts {
            all.extend(scripts.time(job, &input)?);
        }
        for other in all.iter().filter(|other| !other.answer.is_empty()) {
            let mut gaps = other.answer.iter().zip(&all[0].answer).map(|(a, b)| (a - b).abs());
            if let Some(gap) = gaps.find(|gap| gap.is_nan() || *gap > job.tolerance()) {
                self.disagreements.push(format!("{}: {} differs by {gap}", job.name(), other.peer));
            }
        }
        Ok(all)
    }

    fn compare(&mut self, job: &Job) -> Result<()> {
        let all = self.timings(job)?;
        let (ours, named) = (&all[0], |name: &str| all.iter().find(|other| other.peer == name));
        let library = all
            .iter()
            .filter(|other| {
                !OURS.iter().chain(&["by hand", "script"]).any(|name| other.peer == *name)
            })
            .min_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let python = named("cca_rs").map(|python| {
            let over = python.seconds > 1.1 * ours.seconds + 50e-6;
            format!("{}{}", duration(python.seconds), if over { " **over**" } else { "" })
        });
        let command = named("cca").map(|command| {
            let script =
                named("script").zip(library).map(|(start, work)| start.seconds + work.seconds);
            let ratio = script.map(|seconds| format!(", {:.0}×", seconds / command.seconds));
            format!("{}{}", duration(command.seconds), ratio.unwrap_or_default())
        });
        let library = library.map_or("| |".into(), |library| {
            format!("{} | {}", library.peer, against(ours, library, Some(job.over_library)))
        });
        println!(
            "| {} | {} | {library} | {} | {} | {} |",
            job.name(),
            duration(ours.seconds),
            named("by hand").map_or("|".into(), |hand| against(ours, hand, job.over_hand)),
            python.unwrap_or_default(),
            command.unwrap_or_default(),
        );
        if job.task == Task::SplitHalf && job.rows > 10_000 {
            let on = |threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
                pool.install(|| time(job, &job.input(), self.budget))
            };
            let (one, two) = (on(1)?, on(2)?);
            let ratio = against(&two, &one, Some(1.7));
            println!(
                "| the same on two threads | {} | ours on one | {ratio} | | | | |",
                duration(two.seconds)
            );
        }
        Ok(())
    }

    /// Growth counts as too fast at twice the arithmetic's, since larger data leave the caches.
    fn grow(&mut self, Growth { job, needed }: &Growth) -> Result<()> {
        let (base, mut cells) = (self.timings(job)?, Vec::new());
        for (larger, needed) in [job.scaled(10, 1), job.scaled(1, 10)].iter().zip(needed) {
            let all = self.timings(larger)?;
            let factor = |name: &str| {
                let seconds =
                    |all: &[Timing]| Some(all.iter().find(|own| own.peer == name)?.seconds);
                let factor = seconds(&all)? / seconds(&base)?;
                Some(format!("{factor:.0}{}", if factor > 2.0 * needed { " **over**" } else { "" }))
            };
            let factors: Vec<String> = OURS.into_iter().filter_map(factor).collect();
            cells.push(format!("{} ({needed})", factors.join(", ")));
        }
        println!("| {} | {} | {} |", job.name(), duration(base[0].seconds), cells.join(" | "));
        Ok(())
    }
}

fn main() -> Result<()> {
    let (mut jobs, mut grows, mut python) = (headline(), false, None::<PathBuf>);
    let (mut filter, mut args) = (String::new(), std::env::args().skip(1));
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--sweep" => jobs = sweep(),
            "--growth" => grows = true,
            "--python" => python = args.next().map(Into::into),
            _ => filter = arg,
        }
    }
    let (peers, budget) = (!grows && python.is_some(), if grows { 0.3 } else { 2.0 });
    let r = peers && Command::new("Rscript").arg("--version").output().is_ok();
    if peers && !r {
        println!("Rscript is not on the PATH, so R's cancor and PMA are not among the peers.\n");
    }
    let scripts = python.map(|python| Scripts { python, peers, r, budget });
    let (mut run, chosen) = (Run { scripts, budget, disagreements: Vec::new() }, |job: &Job| {
        job.name().contains(&filter)
    });
    if grows {
        println!("| Job | Crate | Ten times the rows | Ten times the columns |\n|---|--:|--:|--:|");
        growth().iter().filter(|each| chosen(&each.job)).try_for_each(|each| run.grow(each))?;
    } else {
        println!(
            "| Job | Crate | Fastest library | Its time | Ratio (target) | By hand | Ratio \
             (target) | Python | Command |\n|---|--:|---|--:|--:|--:|--:|--:|--:|"
        );
        jobs.iter().filter(|job| chosen(job)).try_for_each(|job| run.compare(job))?;
    }
    ensure!(run.disagreements.is_empty(), "answers disagree:\n{}", run.disagreements.join("\n"));
    Ok(())
}
