//! What the examples share. The Rust snippets of the README and the manual are tested here too.

use anyhow::Result;
use cca_data::{Data, DropNa, ReadOptions, Selection, Source};

/// The path of an example data file.
pub fn data_file(name: &str) -> String {
    format!("{}/data/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The penguins that have a value in every column, as the selection's sets.
///
/// # Errors
/// An unknown column.
pub fn penguins(selection: Selection) -> Result<Data> {
    let source = Source::open([data_file("penguins.csv")], &ReadOptions::default())?;
    Ok(source.select(&selection.drop_na(DropNa::Any))?.load()?.0)
}

/// Bill shape against body size.
pub fn bill_and_body() -> Selection {
    Selection::pair("bill_length_mm,bill_depth_mm", "flipper_length_mm,body_mass_g")
}

/// Seeded standard normal values.
pub fn noise(seed: usize, rows: usize, columns: usize) -> cca_core::faer::Mat<f64> {
    use rand_distr::Distribution;
    let mut random = cca_core::random::generator(0, cca_core::random::Purpose::Sample, seed);
    cca_core::faer::Mat::from_fn(rows, columns, |_, _| {
        rand_distr::StandardNormal.sample(&mut random)
    })
}

/// The first pair's correlation on held-out rows.
///
/// # Errors
/// Those of the fit.
pub fn held_out(estimator: &dyn cca_core::Estimator, sets: &cca_core::Sets) -> Result<f64> {
    let analysis = cca_core::Validation::new().folds(5).run(estimator, sets)?;
    Ok(analysis.cross_validation.map_or(f64::NAN, |result| result.held_out[0].mean))
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../docs/architecture.md")]
struct Architecture;
