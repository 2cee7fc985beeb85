//! Finding out how rows depend on each other, where the user has not said.
//!
//! A test is valid if the rows of just one set are independent. So only what at least two sets
//! have in common counts here, and none of it looks at the relation between the sets.

mod adjusted;
mod block_means;
mod columns;
mod design;
mod duplicates;
mod keys;
mod order;
mod series;
mod steps;
mod survey;
mod waves;

pub(crate) use adjusted::lacking_directions;
pub(crate) use survey::Survey;

use crate::error::{Error, Result};
use crate::input::Sets;
use crate::pick::Pick;
use crate::sampling::{Dependence, Finding, Sampling};

/// At most `most` of `0..count`, evenly spaced.
pub(crate) fn evenly_spaced(count: usize, most: usize) -> Vec<usize> {
    let taken = count.min(most);
    (0..taken).map(|at| at * count / taken).collect()
}

impl Sampling<'_> {
    /// What is known without a look at the rows, unless one is needed.
    pub(crate) fn settled_finding(&self) -> Result<Option<Finding>> {
        match (self.finding, self.dependence, self.design().grouped) {
            (Finding::Unexamined, Dependence::Serial, true) => {
                let expected = "left out where there are groups, which are then the units";
                Err(Error::option("dependence", "serial", expected))
            }
            (Finding::Unexamined, Dependence::None, false) => Ok(Some(Finding::Overruled)),
            (Finding::Unexamined, _, false) => Ok(None),
            (finding, ..) => Ok(Some(finding)),
        }
    }
}

impl Sets<'_> {
    /// How the picked rows depend on each other.
    pub(crate) fn examine(&self, rows: Pick) -> Result<Finding> {
        Ok(self.sampling.settled_finding()?.unwrap_or_else(|| Survey::of_all(self, rows).finding()))
    }

    /// The same rows with the units of `finding`. The first picked row has the number `first`.
    pub(crate) fn in_units(&self, finding: Finding, rows: Pick, first: u64) -> Sets<'_> {
        let mut sets = self.borrowed();
        if finding.unit_size() > 0 && !self.sampling.design().grouped {
            let (mut keys, hasher) =
                (vec![0; self.rows()], duplicates::RowHasher::new(&self.schema));
            for (row, number) in rows.iter().zip(0..) {
                let number = first.wrapping_add(number);
                keys[row] = match finding {
                    Finding::Serial { run, .. } => number - number % run as u64,
                    Finding::Waves { subjects } => number % subjects as u64,
                    _ => hasher.whole(self, row),
                };
            }
            sets.sampling.groups = Some(keys.into());
        }
        sets.sampling.finding = finding;
        sets
    }
}
