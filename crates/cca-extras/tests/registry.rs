//! Settings by name: what is taken, what is refused, and where defaults come from.

use cca_core::{Error, Estimator, Sets, Validation};
use cca_extras::registry::{METHODS, SETTINGS, Setting};
use cca_extras::{Penalty, RidgeCca, Settings};

fn estimator(given: &str) -> Result<Box<dyn Estimator>, Error> {
    let mut pairs = given.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.try_fold(Settings::new(), |all, (name, value)| all.with(name, value))?.estimator(2)
}

#[test]
fn a_setting_without_effect_is_refused() {
    let unused = [
        ("standardize=false", "standardize"),
        ("method=multiset standardize=false", "standardize"),
        ("method=tensor standardize=false", "standardize"),
        ("method=within-class ridge=0 standardize=false", "standardize"),
        ("method=discriminant standardize=false", "standardize"),
        ("method=pls ridge=1", "ridge"),
        ("ridge=1 ridge-grid=1,2", "ridge-grid"),
        ("method=sparse solver=svd", "solver"),
        ("method=kernel degree=2", "degree"),
        ("method=kernel kernel=linear gamma=2", "kernel-gamma"),
        ("criterion=maxvar", "criterion"),
    ];
    for (given, name) in unused {
        assert!(
            matches!(estimator(given), Err(Error::Unused { setting, .. }) if setting == name),
            "{given}"
        );
    }
    for given in ["pca=2", "method=multiset ridge=1", "method=tensor ridge=auto", "method=pls"] {
        assert!(!estimator(&format!("{given} standardize=false")).unwrap().options().standardize);
    }
}

#[test]
fn unknown_names_and_wrong_kinds_are_refused() {
    assert!(matches!(estimator("rigde=1"), Err(Error::UnknownSetting { .. })));
    for given in
        ["ridge=1,cv", "components=1.5", "components=1,2", "seed=-1", "method=cca", "pca=1.5"]
    {
        assert!(matches!(estimator(given), Err(Error::InvalidOption { .. })), "{given}");
    }
    assert_eq!(
        estimator("n_components=2 rank_tol=1e-5 method=PLS").unwrap().options().components,
        Some(2)
    );
}

#[test]
fn defaults_are_the_methods_own() {
    let default = |name| Setting::named(name).unwrap().describe_default().unwrap();
    assert_eq!(default("ridge"), "auto for ridge, cv for kernel, else 0");
    assert_eq!([default("degree"), default("rank-tol")], ["3", "1e-11"]);
    // Each setting is some method's, and each method's is in the registry.
    assert!(SETTINGS[1..].iter().all(|setting| !setting.defaults().is_empty()));
    for method in METHODS {
        let settings =
            estimator(&format!("method={}", method.declaration.name)).unwrap().settings();
        assert!(settings.iter().all(|(name, _)| Setting::named(name).is_ok()));
    }
}

#[test]
fn the_estimators_seed_serves_the_checks() {
    let rows = |step: u32| {
        (0..80).map(|i| [f64::from(i * step % 17), f64::from(i % 9)]).collect::<Vec<_>>()
    };
    let (x, y) = (rows(3), rows(5));
    let sets = Sets::pair(x.as_slice(), y.as_slice()).unwrap();
    let run = |checks: Validation| {
        checks.run(&RidgeCca::new().ridge(Penalty::Cv).seed(7), &sets).unwrap().cross_validation
    };
    assert_eq!(run(Validation::new()), run(Validation::new().seed(7)));
    assert_ne!(run(Validation::new()), run(Validation::new().seed(0)));
}
