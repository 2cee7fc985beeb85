//! Stored records are checked when they are read.

mod common;

use cca_core::faer::Mat;
use cca_core::random::{Purpose, hash};
use cca_core::{Buckets, Cca, Error, Estimator, Impute, Model, Moments, Sets, Validation};
use common::*;

/// Changes a byte of the body and mends the checksum, so that only the record's own checks remain.
fn mangled(bytes: &[u8], seed: u64) -> Vec<u8> {
    let (mut bytes, random) = (bytes.to_vec(), hash(seed, Purpose::Sample, 0));
    let at = 16 + (random >> 8) as usize % (bytes.len() - 16);
    bytes[at] = random as u8 >> (seed % 8);
    let checksum = crc32fast::hash(&bytes[16..]);
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

#[test]
fn damage_is_refused_and_never_panics() {
    let [x, y, covariates] = related(0, 30, [2, 2, 1]);
    let sets = Sets::pair(&x, &y).unwrap().covariates(&covariates).unwrap();
    let model = Cca::new().impute(Impute::Mean).fit(&sets).unwrap().to_bytes().unwrap();
    let moments = Moments::of(&sets).unwrap().to_bytes().unwrap();
    let mut buckets = Buckets::new(&Cca::new(), &Validation::new(), sets.schema()).unwrap();
    buckets.push(&sets).unwrap();
    let buckets = buckets.to_bytes().unwrap();
    for at in 0..model.len() {
        let flipped: Vec<u8> =
            model.iter().enumerate().map(|(index, byte)| byte ^ u8::from(index == at)).collect();
        assert!(Model::from_bytes(&model[..at]).is_err() && Model::from_bytes(&flipped).is_err());
    }
    let mut opened = 0;
    for seed in 0..4000 {
        if let Ok(model) = Model::from_bytes(&mangled(&model, seed)) {
            opened += usize::from(model.transform(&sets).is_ok());
            model.inference().map(|inference| (inference.overall_tests(), inference.adjusted()));
        }
        drop(
            Moments::from_bytes(&mangled(&moments, seed))
                .and_then(|moments| Cca::new().fit_moments(&moments)),
        );
        drop(
            Buckets::from_bytes(&mangled(&buckets, seed))
                .and_then(|buckets| buckets.analyse(&Cca::new())),
        );
    }
    assert!((100..3900).contains(&opened), "{opened}");
}

#[test]
fn a_newer_format_asks_for_an_upgrade() {
    let bytes = [b"CCAMODEL".as_slice(), &[3, 0, 0, 0], &[0; 9]].concat();
    assert_eq!(
        Model::from_bytes(&bytes).err(),
        Some(Error::NewerRecord { kind: "model", found: 3, known: 2 })
    );
}

/// The rows behind the stored summaries.
fn stored_rows<T>(rows: std::ops::Range<usize>, take: impl FnOnce(&Sets) -> T) -> T {
    let cells = |width: usize, seed: usize| {
        Mat::from_fn(rows.len(), width, |i, j| {
            let i = rows.start + i;
            ((i * (j + seed) * 7 + i * i * (j + 1) + seed) % 23) as f64
        })
    };
    let (x, y, covariates) = (cells(3, 1), cells(2, 5), cells(1, 9));
    let weights: Vec<f64> = rows.clone().map(|row| (1 + row % 3) as f64).collect();
    take(&Sets::pair(&x, &y).unwrap().covariates(&covariates).unwrap().weights(weights).unwrap())
}

#[test]
fn summaries_of_version_1_still_open_and_merge() {
    let expected = stored_rows(0..60, |sets| Cca::new().fit(sets).unwrap());
    let product = Moments::from_bytes(include_bytes!("records/v1/product.moments")).unwrap();
    let mut begun = Moments::from_bytes(include_bytes!("records/v1/rows.moments")).unwrap();
    stored_rows(5..60, |sets| begun.push(sets).unwrap());
    let buckets = Buckets::from_bytes(include_bytes!("records/v1/folds.buckets")).unwrap();
    let analysis = buckets.analyse(&Cca::new()).unwrap();
    assert_eq!(analysis.cross_validation.unwrap().folds, 5);
    let fits = [product, begun].map(|moments| Cca::new().fit_moments(&moments).unwrap());
    for model in fits.iter().chain([&analysis.model]) {
        assert_close(model.correlations(), expected.correlations(), 1e-12);
        assert_close(model.x().means(), expected.x().means(), 1e-12);
    }
}

/// Version 1 keyed a class by a hash that depended on the label's type and on the front end.
#[test]
fn classes_of_version_1_merge_with_their_new_selves() {
    let summary = |rows: std::ops::Range<usize>| {
        let labels = rows.clone().map(|row| (row % 4).to_string());
        stored_rows(rows, |sets| Moments::of(&sets.clone().classes(labels).unwrap()).unwrap())
    };
    let shares = |moments: &Moments| {
        cca_core::Problem::new(moments, &Default::default()).unwrap().class_fractions().unwrap()
    };
    for stored in [
        include_bytes!("records/v1/classes-numbers.moments").as_slice(),
        include_bytes!("records/v1/classes-text.moments"),
        include_bytes!("records/v1/classes-file.moments"),
    ] {
        // One class is met first, and the others only after the summary was stored again.
        let begun =
            Moments::merge([&Moments::from_bytes(stored).unwrap(), &summary(30..31)]).unwrap();
        let begun = Moments::from_bytes(&begun.to_bytes().unwrap()).unwrap();
        let merged = Moments::merge([&summary(31..60), &begun]).unwrap();
        assert_close(&shares(&merged), &shares(&summary(0..60)), 1e-14);
    }
}

#[test]
fn empty_moments_take_their_variables_from_the_first_rows() {
    use cca_core::{Cca, Error, Estimator, Moments, Sets};
    let [x, y] = common::related(0, 40, [3, 2]);
    let sets = Sets::pair(&x, &y).unwrap().named(0, "scan", ["a", "b", "c"]).unwrap();
    let mut moments = Moments::from_bytes(&Moments::new().to_bytes().unwrap()).unwrap();
    assert!(matches!(Cca::new().fit_moments(&moments), Err(Error::TooFewRows { rows: 0, .. })));
    assert_eq!((moments.std_devs().len(), moments.cross_correlations().shape()), (0, (0, 0)));
    moments.add(&Moments::merge([]).unwrap()).unwrap();
    moments.push(&sets).unwrap();
    moments.add(&Moments::new()).unwrap();
    assert_eq!(moments.to_bytes(), Moments::of(&sets).unwrap().to_bytes());
    let model = Cca::new().fit_moments(&moments).unwrap();
    assert!(model.set("scan").unwrap().variables().eq(["a", "b", "c"]));
    for (name, variables) in
        [("y", vec!["a", "b", "c"]), ("x", vec!["a", "b"]), ("x", vec!["a", "b", "a"])]
    {
        assert!(matches!(sets.clone().named(0, name, variables), Err(Error::Shape(_))));
    }
}
