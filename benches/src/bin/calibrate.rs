//! Runs the simulations in full, or those whose name holds the argument.

use anyhow::{Result, ensure};

fn main() -> Result<()> {
    let (filter, mut failed) = (std::env::args().nth(1).unwrap_or_default(), 0);
    println!("| Study | Data sets | Found | Bounds |\n|---|--:|--:|---|");
    for study in
        cca_benches::calibration::studies().iter().filter(|study| study.name.contains(&filter))
    {
        let outcome = study.run(study.data_sets)?;
        let bounds = format!("{:.3} to {:.3}", outcome.bounds[0], outcome.bounds[1]);
        let mark = if outcome.holds() { "" } else { " **missed**" };
        println!("| {} | {} | {:.3} | {bounds}{mark} |", study.name, study.data_sets, outcome.mean);
        failed += usize::from(!outcome.holds());
    }
    ensure!(failed == 0, "{failed} studies are out of bounds");
    Ok(())
}
