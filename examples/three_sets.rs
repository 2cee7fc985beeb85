//! Multi-set and tensor CCA of three sets of penguin measurements.

use anyhow::Result;
use cca_core::Estimator;
use cca_data::Selection;
use cca_extras::{Criterion, MultisetCca, TensorCca};
use cca_report::Report;

fn main() -> Result<()> {
    let sets = [("bill", "bill_*"), ("flipper", "flipper_length_mm"), ("mass", "body_mass_g")];
    let sets = sets.map(|(name, columns)| (name.into(), columns.into())).into();
    let data = cca_examples::penguins(Selection { sets, ..Selection::default() })?;
    let sets = data.sets()?;

    println!("{}", Report::of(&MultisetCca::new().fit(&sets)?));
    println!(
        "MAXVAR's mean correlation: {:.4?}",
        MultisetCca::new().criterion(Criterion::Maxvar).fit(&sets)?.correlations()
    );
    println!("tensor CCA's third moment: {:.4?}", TensorCca::new().fit(&sets)?.criterion());
    Ok(())
}
