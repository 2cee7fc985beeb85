//! The penguins study: load, drop incomplete rows, standardize, fit with both backends, compare the
//! species' scores, and validate by split-half.

use anyhow::{Context, Result};
use cca_core::{Cca, Eigen, Estimator, Validation};
use cca_data::{DropNa, ReadOptions, Selection, Source};
use cca_report::Report;
use std::collections::BTreeMap;

fn main() -> Result<()> {
    let selection =
        Selection::pair("bill_length_mm,bill_depth_mm", "flipper_length_mm,body_mass_g");
    let source = Source::open([cca_examples::data_file("penguins.csv")], &ReadOptions::default())?;
    let (data, intake) = source.select(&selection.drop_na(DropNa::Any))?.load()?;
    let data = data.standardized()?;
    let sets = data.sets()?;

    let mut analysis = Validation::new().split_half(100).run(&Cca::new(), &sets)?;
    analysis.model.record_intake(intake);
    println!("{}", Report::of(&analysis));
    println!("SVD backend:   {:.8?}", analysis.model.correlations());
    println!("Eigen backend: {:.8?}", Cca::new().solver(Eigen).fit(&sets)?.correlations());

    let scores = data.scores(&analysis.model, 0)?;
    let mut by_species = BTreeMap::<_, Vec<f64>>::new();
    for (species, score) in
        data.label("species").context("no species")?.iter().zip(scores.col_as_slice(0))
    {
        by_species.entry(species.as_deref().unwrap_or("unknown")).or_default().push(*score);
    }
    for (species, scores) in by_species {
        println!(
            "{species}: mean first bill score {:.2}",
            scores.iter().sum::<f64>() / scores.len() as f64
        );
    }
    Ok(())
}
