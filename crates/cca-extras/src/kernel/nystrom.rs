//! Nyström features, on landmarks that an incomplete Cholesky factorization chooses (Bach and
//! Jordan 2002).

use super::Input;
use cca_core::error::Degeneracy;
use cca_core::faer::{Mat, MatMut, MatRef};
use cca_core::linalg::{
    add_gram, add_product, buffer_in, product, select_rows, set_product, sum_over_blocks, whitener,
};
use cca_core::threads::chunks;
use cca_core::{Block, Error, Moments, Monitor, Result, Schema, Sets};
use std::sync::Arc;

/// Values of a caller's kernel that differ by less than this fraction may differ by rounding.
const ALIKE: f64 = 1e-6;
/// `EXHAUSTED` at the last landmark, by when rounding has added up.
const NEARLY_EXHAUSTED: f64 = 1e3 * EXHAUSTED;
/// What features may miss of the kernel, as a fraction of the ridge, in a fit that counts as exact.
const UNNOTICED: f64 = 1e-7;
/// Beyond this fraction of the ridge, the kernel's rounding would show in a report's four decimals.
const TOLERABLE_ROUNDING: f64 = 1e-5;
/// What is left of an entry of the kernel's diagonal once it is reproduced, as a fraction of it.
const EXHAUSTED: f64 = 1e-13;

/// `Φ = kernel(rows, landmarks)·L⁻ᵀ`, where `LLᵀ` is the kernel among the landmarks.
pub(super) struct Nystrom {
    pub landmarks: Mat<f64>,
    whitener: Mat<f64>,
    /// The mean of the kernel's diagonal.
    size: f64,
    /// What the features leave of that, if they exhaust the kernel of all rows.
    remainder: Option<f64>,
}

/// The row that has most left, of those that have more than rounding. Each is judged by its own
/// diagonal, since an outlier's can dwarf the others'.
fn least_explained(left: &[f64], diagonal: &[f64], rank: usize) -> Option<usize> {
    let rounding = EXHAUSTED * (1 + rank / 32) as f64;
    let mut open = (0..left.len()).filter(|&row| left[row] > rounding * diagonal[row].abs());
    let most = open.clone().map(|row| left[row]).fold(0.0, f64::max);
    // Many rows tie at first, and rounding must not be what chooses among them.
    open.find(|&row| left[row] >= most * (1.0 - ALIKE))
}

impl Nystrom {
    /// Takes up to `most` of the candidate rows, each the one that those before explain least.
    pub fn choose(
        input: &Input,
        candidates: &[usize],
        most: usize,
        monitor: &Monitor,
    ) -> Result<Self> {
        let rows = select_rows(input.rows.as_ref(), candidates);
        let row = |index: usize| rows.subrows(index, 1);
        let diagonal: Vec<f64> =
            (0..rows.nrows()).map(|i| input.kernel.matrix(row(i), row(i))[(0, 0)]).collect();
        let (largest, mut left) = (diagonal.iter().copied().fold(0.0, f64::max), diagonal.clone());
        let (mut factor, mut pivots) =
            (Mat::<f64>::zeros(rows.nrows(), most.min(rows.nrows())), Vec::<usize>::new());
        let exhausted = loop {
            monitor.poll()?;
            input.check(
                largest > 0.0 && left.iter().all(|left| *left >= -ALIKE * largest),
                left.iter().all(|left| left.is_finite()),
            )?;
            let rank = pivots.len();
            let Some(pivot) = least_explained(&left, &diagonal, rank) else { break true };
            let size = left[pivot];
            if rank == factor.ncols() {
                break size <= NEARLY_EXHAUSTED * diagonal[pivot];
            }
            let mut column = input.kernel.matrix(rows.as_ref(), row(pivot));
            if let Some(&first) = pivots.first() {
                let mirrored = factor[(pivot, 0)] * factor[(first, 0)];
                input.check(
                    (column[(first, 0)] - mirrored).abs() <= ALIKE * largest,
                    column.is_all_finite(),
                )?;
            }
            add_product(
                column.as_mut(),
                factor.get(.., ..rank),
                factor.get(pivot..pivot + 1, ..rank).transpose(),
                -1.0,
            );
            column /= size.sqrt();
            left.iter_mut()
                .zip(column.col_as_slice(0))
                .for_each(|(left, entry)| *left -= entry * entry);
            left[pivot] = 0.0;
            factor.col_mut(rank).copy_from(column.col(0));
            pivots.push(pivot);
        };
        let lower = select_rows(factor.get(.., ..pivots.len()), &pivots);
        let mean = |values: &[f64]| {
            values.iter().map(|value| value.abs()).sum::<f64>() / values.len() as f64
        };
        Ok(Self {
            landmarks: select_rows(rows.as_ref(), &pivots),
            whitener: whitener(lower.as_ref()),
            size: mean(&diagonal),
            remainder: (exhausted && candidates.len() == input.rows.nrows()).then(|| mean(&left)),
        })
    }

    /// Whether `ΦΦᵀ` is the kernel of all rows, as far as a fit with this ridge can tell.
    pub fn is_exact(&self, ridge: f64) -> bool {
        self.remainder.is_some_and(|remainder| remainder <= UNNOTICED * ridge)
    }

    /// The rounding of the kernel's values as a fraction of the ridge; an error if it would count.
    pub fn rounding(&self, input: &Input, ridge: f64) -> Result<f64> {
        let fraction = f64::EPSILON * self.size / ridge;
        if fraction <= TOLERABLE_ROUNDING {
            return Ok(fraction);
        }
        Err(Error::Degenerate(Degeneracy::KernelRounding {
            set: input.name.clone(),
            size: self.size,
            ridge,
        }))
    }

    pub fn rank(&self) -> usize {
        self.landmarks.nrows()
    }

    fn write(&self, input: &Input, rows: &[usize], mut into: MatMut<f64>) {
        let values = input
            .kernel
            .matrix(select_rows(input.rows.as_ref(), rows).as_ref(), self.landmarks.as_ref());
        // The whitener is upper triangular.
        for panel in chunks(self.rank(), 64) {
            let factor = self.whitener.get(..panel.end, panel.clone());
            set_product(
                into.as_mut().get_mut(.., panel.clone()),
                values.get(.., ..panel.end),
                factor,
            );
        }
    }

    /// The coefficients on the landmarks that give the same scores as these feature weights.
    pub fn coefficients(&self, weights: MatRef<f64>) -> Mat<f64> {
        product(self.whitener.as_ref(), weights)
    }
}

/// The moments of both sets' features over the listed rows, a block at a time.
pub(super) fn moments(
    inputs: &[Input],
    features: &[Nystrom],
    sets: &Sets,
    rows: &[usize],
    monitor: &Monitor,
) -> Result<Moments> {
    let blocks = sets
        .schema()
        .sets()
        .iter()
        .zip(features)
        .map(|(set, features)| Block::numbered(set.name(), features.rank()));
    let schema = Arc::new(Schema::new(blocks.collect(), None)?);
    let (size, work) = (schema.width() + 1, rows.len() * schema.width().pow(2));
    let add = |block: std::ops::Range<usize>, scratch: &mut Vec<f64>, sum: MatMut<f64>| {
        monitor.poll()?;
        let rows = &rows[block];
        let mut values = buffer_in(scratch, rows.len(), size);
        values.as_mut().col_mut(size - 1).fill(1.0);
        for (set, features) in features.iter().enumerate() {
            features.write(&inputs[set], rows, values.as_mut().get_mut(.., schema.columns(set)));
        }
        for (mut values, &row) in values.as_mut().row_iter_mut().zip(rows) {
            if sets.weight(row) != 1.0 {
                values *= sets.weight(row).sqrt();
            }
        }
        add_gram(sum, values.as_ref());
        Ok(())
    };
    let (sum, outcomes) = sum_over_blocks((size, size), 0..rows.len(), 240, work, add);
    outcomes.into_iter().collect::<Result<()>>()?;
    inputs[0].check(true, sum.is_all_finite())?;
    Moments::from_sums(sum, rows.len(), schema)
}
