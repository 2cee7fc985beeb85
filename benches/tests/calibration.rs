//! Small seeded versions of the simulations.

/// At this size a rate's bound is 0.11, so a level of 0.15 would be caught.
const DATA_SETS: usize = 250;

/// These miss their bounds by so much that even a small run shows it.
const MISSES: [&str; 2] = [
    "classical, groups and confounds: mean held-out correlation",
    "ridge, groups and confounds: mean held-out correlation",
];

#[test]
fn every_study_keeps_its_widened_bounds_but_for_the_known_misses() {
    for study in cca_benches::calibration::studies() {
        let (outcome, name) = (study.run(DATA_SETS).unwrap(), study.name.as_str());
        let (mean, bounds) = (outcome.mean, outcome.bounds);
        assert_eq!(outcome.holds(), !MISSES.contains(&name), "{name}: {mean} against {bounds:?}");
    }
}
