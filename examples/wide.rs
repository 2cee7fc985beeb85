//! Ridge CCA, PLS and sparse CCA on 60 rows, where 10 of 500 + 200 variables share a signal.

use anyhow::Result;
use cca_core::faer::Mat;
use cca_core::{Cca, Estimator, Sets};
use cca_examples::{held_out, noise};
use cca_extras::{Penalty, Pls, RidgeCca, SparseCca};

fn main() -> Result<()> {
    let signal = noise(0, 60, 1);
    let [x, y] = [500, 200].map(|width| {
        noise(width, 60, width)
            + Mat::from_fn(60, width, |i, j| if j < 5 { 2.0 * signal[(i, 0)] } else { 0.0 })
    });
    let sets = Sets::pair(&x, &y)?;
    if let Err(refusal) = Cca::new().fit(&sets) {
        println!("classical: {refusal}");
    }

    let sparse = SparseCca::new().components(1);
    println!("held out, analytic ridge: {:.2}", held_out(&RidgeCca::new(), &sets)?);
    println!(
        "held out, tuned ridge:    {:.2}",
        held_out(&RidgeCca::new().ridge(Penalty::Cv), &sets)?
    );
    println!("held out, PLS:            {:.2}", held_out(&Pls::new(), &sets)?);
    println!("held out, sparse:         {:.2}", held_out(&sparse, &sets)?);

    if let Some(weights) = sparse.sparsity([0.1, 0.15]).fit(&sets)?.x().weights() {
        println!(
            "selected in x: {:?}",
            (0..500).filter(|&j| weights[(j, 0)] != 0.0).collect::<Vec<_>>()
        );
    }
    Ok(())
}
