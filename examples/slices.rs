//! `cca-core` alone, from plain slices.

use cca_core::{Cca, Estimator, Sets, View};

fn main() -> cca_core::Result<()> {
    let x = [1.0, 2.0, 2.0, 1.0, 3.0, 5.0, 4.0, 3.0, 5.0, 4.0, 6.0, 7.0];
    let y = [2.1, 0.3, 1.9, 0.8, 4.2, 0.1, 3.8, 0.9, 5.1, 0.4, 6.9, 0.7];
    let model = Cca::new().fit(&Sets::pair(View::row_major(&x, 2)?, View::row_major(&y, 2)?)?)?;
    println!("correlations: {:.4?}", model.correlations());
    println!("first loading of x: {:.4}", model.x().loadings()[(0, 0)]);
    Ok(())
}
