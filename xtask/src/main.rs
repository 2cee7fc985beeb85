//! Project tasks: `cargo xtask <task>`.

mod bench;
mod browser;
mod ci;
#[cfg(test)]
mod imports;
mod install;
mod shell;

use anyhow::{Result, bail};
use shell::{cargo, root, run};

const USAGE: &str = "\
usage: cargo xtask <task>

  ci                      everything that .ci/run checks
  python                  build the Python package, then lint, type-check and test it, also
                          with the lowest versions that it declares
  browser                 check the HTML report in headless Chromium
  install-check           install the command, the crates and the wheel as a new user would
  bench [FILTER]          the criterion benches
  bench --peers [FILTER]  the headline jobs beside their peers, then the file jobs
  bench --sweep [FILTER]  other features and shapes beside their peers
  bench --growth [FILTER] each feature at ten times the rows, and ten times the columns
  bench --files           the file jobs alone
  calibrate [FILTER]      simulate the levels and coverage of the validation
  readme-plot             draw the README's plot again";

fn readme_plot() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let sets = "--x bill_length_mm,bill_depth_mm --y flipper_length_mm,body_mass_g";
    run(cargo(&format!(
        "run --release -- fit examples/data/penguins.csv {sets} --drop-na any --color-by species \
         --plots"
    ))
    .arg(folder.path()))?;
    std::fs::copy(folder.path().join("scores-1.svg"), root().join("docs/penguins.svg"))?;
    Ok(())
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["ci"] => ci::all(),
        ["python"] => ci::python(),
        ["browser"] => browser::check(),
        ["install-check"] => install::check(),
        ["bench", "--peers"] => bench::peers(&[]).and_then(|()| bench::files()),
        ["bench", "--peers", filter] => bench::peers(&[filter]),
        ["bench", table @ ("--sweep" | "--growth"), ref filter @ ..] => {
            bench::peers(&[&[table], filter].concat())
        }
        ["bench", "--files"] => bench::files(),
        ["bench", ref filter @ ..] => {
            run(cargo("bench --package cca-benches --bench jobs --").args(filter))
        }
        ["calibrate", ref filter @ ..] => {
            run(cargo("run --release --package cca-benches --bin calibrate --").args(filter))
        }
        ["readme-plot"] => readme_plot(),
        _ => bail!(USAGE),
    }
}
