//! Small seeded versions of the simulations.

#[test]
fn every_study_keeps_its_widened_bounds() {
    for study in cca_benches::calibration::studies() {
        let outcome = study.run(study.data_sets / 50).unwrap();
        assert!(
            outcome.holds(),
            "{}: {} is outside {:?}",
            study.name,
            outcome.mean,
            outcome.bounds
        );
    }
}
