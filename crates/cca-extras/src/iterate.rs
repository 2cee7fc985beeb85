//! The one loop of the iterative methods, and its account of why it stopped.

use cca_core::method::Solution;
use cca_core::note::short_list;
use cca_core::table::Table;
use cca_core::{Monitor, Note, NoteKind, Result};

/// Where an iteration ended.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stop {
    iterations: usize,
    change: f64,
    converged: bool,
}

/// Repeats `step`, which returns how much it changed, until that is within `tolerance`.
pub(crate) fn iterate(
    limit: usize,
    tolerance: f64,
    monitor: &Monitor,
    mut step: impl FnMut() -> Result<f64>,
) -> Result<Stop> {
    let mut stop = Stop { iterations: 0, change: f64::INFINITY, converged: false };
    while !stop.converged && stop.iterations < limit {
        monitor.poll()?;
        let change = step()?;
        stop = Stop { iterations: stop.iterations + 1, change, converged: change <= tolerance };
    }
    Ok(stop)
}

/// Adds the `convergence` table for these components, and a note if any did not converge.
pub(crate) fn record(stops: &[Stop], solution: &mut Solution) {
    if stops.is_empty() {
        return;
    }
    solution.tables.push(
        Table::new("convergence", "Convergence")
            .count("component", 1..=stops.len())
            .text(
                "stopped",
                stops
                    .iter()
                    .map(|stop| if stop.converged { "converged" } else { "iteration limit" }),
            )
            .count("iterations", stops.iter().map(|stop| stop.iterations))
            .number("last_change", stops.iter().map(|stop| stop.change)),
    );
    let unsettled = short_list(
        (1..).zip(stops).filter(|(_, stop)| !stop.converged).map(|(component, _)| component),
    );
    if !unsettled.is_empty() {
        let message = format!(
            "The iteration reached its limit in component {unsettled}, whose weights are \
             therefore approximate; fit fewer components."
        );
        solution.notes.push(Note::new(NoteKind::NotConverged, message));
    }
}
