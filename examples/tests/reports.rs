//! Reports of methods that the report's own crate does not know.

use cca_core::{Estimator, Sets};
use cca_examples::noise;
use cca_extras::{Criterion, MultisetCca, Penalty};
use cca_report::Report;

#[test]
fn the_names_of_sets_make_no_intervals_and_settings_are_shown() {
    let values = [0, 1, 2].map(|seed| noise(seed, 40, 1));
    let mut names = ["low", "high", "low_spread"].into_iter().enumerate();
    let sets = names
        .try_fold(Sets::new(&values).unwrap(), |sets, (set, name)| sets.named(set, name, ["v"]));
    let estimator =
        MultisetCca::new().criterion(Criterion::Maxvar).ridge(Penalty::Grid(vec![0.25, 4.0]));
    let model = estimator.fit(&sets.unwrap()).unwrap();
    let (text, json) = (Report::of(&model).to_markdown(), Report::of(&model).to_json());
    assert!(text.contains("| ridge low | ridge high | ridge low spread |"), "{text}");
    assert!(text.contains("| 0.25 | 0.25 | 0.25 |") && text.contains("criterion maxvar"), "{text}");
    assert!(json.contains(r#"{"setting":"criterion","value":"maxvar"}"#));
}
