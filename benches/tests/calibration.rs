//! Small seeded versions of the simulations.

/// These miss their bounds by so much that even a small run shows it.
const MISSES: [&str; 3] = [
    "random walks; sparse: verdict finds a real pair",
    "panel, by wave; streamed: parametric p ≤ 0.05",
    "random walks; kernel: verdict finds a real pair",
];

#[test]
fn every_study_keeps_its_widened_bounds_but_for_the_known_misses() {
    let mut surprises = Vec::new();
    for study in cca_benches::calibration::studies() {
        let outcome = study.run(study.few_data_sets()).unwrap();
        if outcome.holds() == MISSES.contains(&study.name.as_str()) {
            surprises
                .push(format!("{}: {} against {:?}", study.name, outcome.mean, outcome.bounds));
        }
    }
    assert!(surprises.is_empty(), "{surprises:#?}");
}
