//! Fuses two views into one set of scores, and classifies held-out rows by the nearest class mean.
//!
//! It uses the penguins, or else `fusion FILE... CLASS`, in which two files are the views.

use anyhow::{Context, Result};
use cca_core::faer::{Mat, Row};
use cca_core::{Cca, Estimator, Validation};
use cca_data::{Data, Label, ReadOptions, Selection, Source};
use cca_extras::{DiscriminantCca, WithinClassCca};
use std::collections::BTreeMap;

fn accuracy(estimator: &dyn Estimator, data: &Data, classes: &[Label]) -> Result<f64> {
    let (sets, mut right) = (data.sets()?, 0);
    for (held_out, model) in Validation::new().fold_models(estimator, &sets)? {
        let (scores, count) = (model.transform(&sets)?, model.components());
        let fused = Mat::from_fn(data.rows(), 2 * count, |i, j| scores[j / count][(i, j % count)]);
        let mut sums = BTreeMap::new();
        for row in (0..data.rows()).filter(|row| held_out.binary_search(row).is_err()) {
            let (sum, members) =
                sums.entry(&classes[row]).or_insert((Row::<f64>::zeros(2 * count), 0.0));
            *sum += fused.row(row);
            *members += 1.0;
        }
        for row in held_out {
            let distances = sums.iter().map(|(class, (sum, members))| {
                ((fused.row(row) - sum / *members).norm_l2(), *class)
            });
            right += usize::from(
                distances
                    .min_by(|a, b| a.0.total_cmp(&b.0))
                    .is_some_and(|nearest| *nearest.1 == classes[row]),
            );
        }
    }
    Ok(right as f64 / data.rows() as f64)
}

fn main() -> Result<()> {
    let mut files: Vec<String> = std::env::args().skip(1).collect();
    let class = files.pop().unwrap_or("species".into());
    let data = if files.is_empty() {
        cca_examples::penguins(Selection {
            class: Some(class.clone()),
            ..cca_examples::bill_and_body()
        })?
    } else {
        let selection = Selection { class: Some(class.clone()), ..Selection::default() };
        Source::open(files, &ReadOptions::default())?.select(&selection)?.load()?.0
    };
    let classes = data.label(&class).context("no class labels")?;
    let ranks = data.sets()?.schema().sets().iter().map(|set| set.width()).min().unwrap_or(1);
    let count = ranks.min(classes.iter().collect::<std::collections::BTreeSet<_>>().len() - 1);

    println!("Held-out accuracy with {count} pairs:");
    println!("  classical     {:.3}", accuracy(&Cca::new().components(count), &data, classes)?);
    println!(
        "  within-class  {:.3}",
        accuracy(&WithinClassCca::new().components(count), &data, classes)?
    );
    println!(
        "  discriminant  {:.3}",
        accuracy(&DiscriminantCca::new().components(count), &data, classes)?
    );
    Ok(())
}
