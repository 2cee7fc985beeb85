//! Runs the simulations in full, or those whose name holds the argument.

use anyhow::{Result, ensure};

fn main() -> Result<()> {
    let (filter, mut failed) = (std::env::args().nth(1).unwrap_or_default(), 0);
    println!("| Study | Data sets | Found | Bounds |\n|---|--:|--:|---|");
    for study in
        cca_benches::calibration::studies().iter().filter(|study| study.name.contains(&filter))
    {
        let outcome = study.run(study.data_sets)?;
        let bounds =
            outcome.bounds.map_or("none".into(), |[low, high]| format!("{low:.3} to {high:.3}"));
        let mark = if outcome.holds() { "" } else { " **missed**" };
        println!("| {} | {} | {:.3} | {bounds}{mark} |", study.name, study.data_sets, outcome.mean);
        failed += usize::from(!outcome.holds());
    }
    ensure!(failed == 0, "{failed} studies are out of bounds");
    Ok(())
}
