//! Models, summaries, settings and reports through serde, in a text format and a binary one.

use cca_core::{Estimator, Model, Moments, Sets, Validation};
use cca_examples::noise;
use cca_extras::{KernelCca, KernelChoice, Settings};
use cca_report::Report;

#[test]
fn models_and_moments_come_back_exact() {
    let (x, y) = (noise(0, 30, 3), noise(1, 30, 2));
    let sets = Sets::pair(&x, &y).unwrap();
    let model = KernelCca::new().fit(&sets).unwrap();
    let text: Model = serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
    let binary: Model = rmp_serde::from_slice(&rmp_serde::to_vec(&model).unwrap()).unwrap();
    assert_eq!([text.to_bytes(), binary.to_bytes()], [model.to_bytes(), model.to_bytes()]);
    let moments = Moments::of(&sets).unwrap();
    let again: Moments = serde_json::from_value(serde_json::to_value(&moments).unwrap()).unwrap();
    assert_eq!(again.to_bytes(), moments.to_bytes());

    assert!(
        serde_json::from_str::<Model>("\"Q0NB\"").unwrap_err().to_string().contains("saved model")
    );
    let own = KernelCca::new().kernels([KernelChoice::own(|a, b| a[0] * b[0])]).ridge(1.0);
    assert!(serde_json::to_string(&own.fit(&sets).unwrap()).is_err());
}

#[test]
fn settings_are_a_map_that_is_checked() {
    let read = serde_json::from_str::<Settings>;
    let settings =
        read(r#"{"ridge": [0.5, 2], "method": "Ridge", "standardize": false, "pca": null}"#)
            .unwrap();
    let text = serde_json::to_string(&settings).unwrap();
    assert_eq!(text, r#"{"method":"ridge","ridge":[0.5,2.0],"standardize":false}"#);
    assert_eq!(
        rmp_serde::from_slice::<Settings>(&rmp_serde::to_vec(&settings).unwrap()).unwrap(),
        settings
    );
    assert!(read(r#"{"rigde": 1}"#).unwrap_err().to_string().contains("no setting \"rigde\""));
    let checks: Validation = serde_json::from_str(r#"{"permutations": 99}"#).unwrap();
    assert_eq!(checks, Validation::new().permutations(99));
}

#[test]
fn a_report_is_its_json_document_in_any_format() {
    let (x, y) = (noise(0, 30, 3), noise(1, 30, 2));
    let analysis =
        Validation::new().run(&cca_core::Cca::new(), &Sets::pair(&x, &y).unwrap()).unwrap();
    let report = Report::of(&analysis);
    let binary: serde_json::Value =
        rmp_serde::from_slice(&rmp_serde::to_vec_named(&report).unwrap()).unwrap();
    assert_eq!(binary, serde_json::from_str::<serde_json::Value>(&report.to_json()).unwrap());
    let note = &analysis.notes[0];
    assert_eq!(serde_json::to_value(note).unwrap()["kind"], note.kind.name());
}
