//! The `cca` command: arguments in, calls out, no statistics.

mod allocator;
mod apply;
mod args;
mod endings;
mod failure;
mod fit;
mod progress;
mod rows;
mod settings;

use args::{Cli, Command};
use clap::Parser;
use failure::Failure;
use std::process::ExitCode;
use std::sync::Mutex;

fn run(cli: Cli) -> Result<(), Failure> {
    if let Some(threads) = cli.threads {
        // SAFETY: no other thread exists yet. Polars offers no other way to size its pool.
        #[allow(unsafe_code)]
        unsafe {
            std::env::set_var("POLARS_MAX_THREADS", threads.to_string());
        }
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.into())
            .build_global()
            .map_err(|error| Failure::Usage(format!("cannot start {threads} threads: {error}")))?;
    }
    match cli.command {
        Command::Fit(args) => fit::run(&args),
        Command::Transform(args) => apply::transform(&args),
        Command::Predict(args) => apply::predict(&args),
    }
}

fn main() -> ExitCode {
    // Readers turn Polars' panics on damaged files into errors, which alone should be shown.
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    std::panic::set_hook(Box::new(|panic| {
        drop(LAST_PANIC.lock().map(|mut last| *last = panic.to_string()))
    }));
    let outcome = std::panic::catch_unwind(|| run(Cli::parse()));
    let internal =
        |_| Err(Failure::Internal(LAST_PANIC.lock().map(|last| last.clone()).unwrap_or_default()));
    outcome.unwrap_or_else(internal).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
