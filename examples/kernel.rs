//! Kernel CCA finds a parabola, in which classical CCA sees nothing.

use anyhow::Result;
use cca_core::faer::Mat;
use cca_core::{Cca, Sets};
use cca_examples::{held_out, noise};
use cca_extras::{KernelCca, KernelChoice};

fn main() -> Result<()> {
    let x = noise(0, 300, 2);
    let y = noise(1, 300, 2) * 0.2
        + Mat::from_fn(300, 2, |i, j| if j == 0 { x[(i, 0)].powi(2) } else { 0.0 });
    let sets = Sets::pair(&x, &y)?;
    let cauchy = KernelChoice::own(|a, b| {
        a.iter().zip(b).map(|(a, b)| 1.0 / (1.0 + (a - b).powi(2))).product()
    });

    println!("held out, classical:      {:.2}", held_out(&Cca::new(), &sets)?);
    println!("held out, RBF kernel:     {:.2}", held_out(&KernelCca::new(), &sets)?);
    println!(
        "held out, our own kernel: {:.2}",
        held_out(&KernelCca::new().kernels([cauchy]).ridge(0.01), &sets)?
    );
    Ok(())
}
