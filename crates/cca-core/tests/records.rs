//! Stored records are checked when they are read.

mod common;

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
    let bytes = [b"CCAMODEL".as_slice(), &[2, 0, 0, 0], &[0; 9]].concat();
    assert_eq!(
        Model::from_bytes(&bytes).err(),
        Some(Error::NewerRecord { kind: "model", found: 2, known: 1 })
    );
}
