//! A progress bar on standard error, for long work and only on a terminal.

use cca_core::Monitor;
use cca_core::monitor::Progress;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone)]
struct Shown {
    bar: ProgressBar,
    start: Instant,
}

impl Shown {
    fn update(&self, Progress { stage, done, total }: Progress) {
        if total == 0 || self.start.elapsed() < PATIENCE {
            return;
        }
        if self.bar.is_hidden() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        if self.bar.message() != stage {
            self.bar.reset();
            self.bar.set_message(stage);
        }
        self.bar.set_length(total.max(done) as u64);
        self.bar.set_position(done as u64);
    }
}

/// The bar is erased when this is dropped.
pub struct Bar(Option<Shown>);

impl Bar {
    pub fn new() -> Self {
        Self(std::io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            Shown { bar: ProgressBar::hidden().with_style(style), start: Instant::now() }
        }))
    }

    pub fn monitor(&self) -> Monitor {
        self.0.clone().map_or_else(Monitor::default, |shown| {
            Monitor::new(move |progress| {
                shown.update(progress);
                ControlFlow::Continue(())
            })
        })
    }

    /// Counts rows towards an estimated total.
    pub fn counter(&self, stage: &'static str, total: usize) -> impl FnMut(usize) {
        let mut done = 0;
        move |rows| {
            done += rows;
            self.0.iter().for_each(|shown| shown.update(Progress { stage, done, total }));
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.iter().for_each(|shown| shown.bar.finish_and_clear());
    }
}
