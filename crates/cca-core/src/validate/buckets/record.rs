//! Buckets as bytes, to be merged elsewhere.

use super::Buckets;
use crate::envelope::{Format, VERSION};
use crate::error::Result;
use crate::moments::Moments;
use crate::sampling::Finding;
use crate::validate::Validation;
use crate::validate::sample::Sample;
use crate::validate::slicer::Slicer;
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format { kind: "partial fit", tag: b"CCABUCKT", version: VERSION };

#[derive(Serialize, Deserialize)]
struct Record {
    folds: Option<usize>,
    split_half: usize,
    seed: u64,
    tuning_seed: Option<u64>,
    next_row: u64,
    /// Each with its slice and tuning fold.
    cells: Vec<(u32, u32, serde_bytes::ByteBuf)>,
    /// Version 1 has none of this, and counts each row as a unit.
    sampling: Option<SamplingRecord>,
}

#[derive(Serialize, Deserialize)]
struct SamplingRecord {
    /// In each cell, also in those without rows.
    units: Vec<u32>,
    finding: Finding,
    rows_in_found_units: u64,
    lists_groups: bool,
    sample: Option<Sample>,
}

impl Buckets {
    /// A versioned record to send to where the parts are merged.
    ///
    /// # Errors
    /// [`Error::BadRecord`](crate::Error::BadRecord) if it is too large to encode.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let Slicer { tuning_folds, next_row, ref assigner, .. } = self.slicer;
        let cell = |(cell, moments): (&usize, &Moments)| {
            Ok((
                (cell / tuning_folds) as u32,
                (cell % tuning_folds) as u32,
                moments.to_bytes()?.into(),
            ))
        };
        FORMAT.write(&Record {
            folds: self.validation.folds,
            split_half: self.validation.split_half,
            seed: self.validation.settled_seed(),
            tuning_seed: self.tuning_seed,
            next_row,
            cells: self.cells.iter().map(cell).collect::<Result<_>>()?,
            sampling: Some(SamplingRecord {
                units: assigner
                    .units
                    .iter()
                    .map(|&units| units.try_into().unwrap_or(u32::MAX))
                    .collect(),
                finding: self.finding,
                rows_in_found_units: self.rows_in_found_units as u64,
                lists_groups: self.lists_groups,
                sample: self.sample.clone(),
            }),
        })
    }

    /// Reads what [`Buckets::to_bytes`] wrote.
    ///
    /// # Errors
    /// A damaged record, or one from a newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Record { folds, split_half, seed, tuning_seed, next_row, cells, sampling } =
            FORMAT.read(bytes)?;
        let validation = Validation { folds, split_half, ..Validation::default() }.seed(seed);
        validation.check()?;
        let mut buckets = Self::empty(validation, tuning_seed).starting_at(next_row);
        let Slicer { slices, tuning_folds, .. } = buckets.slicer;
        for (slice, fold, bytes) in cells {
            FORMAT
                .require((slice as usize) < slices && (fold as usize) < tuning_folds, "buckets")?;
            let (cell, moments) =
                (slice as usize * tuning_folds + fold as usize, Moments::from_bytes(&bytes)?);
            buckets.slicer.assigner.units[cell] = moments.rows();
            buckets.cells.insert(cell, moments);
        }
        let Some(SamplingRecord { units, finding, rows_in_found_units, lists_groups, sample }) =
            sampling
        else {
            return Ok(buckets);
        };
        buckets.all_levels =
            buckets.schema().is_ok_and(|schema| schema.sets().iter().any(|set| set.all_levels));
        let width = buckets.schema().map_or(0, |schema| schema.width());
        FORMAT.require(
            units.len() == buckets.slicer.cells()
                && !matches!(
                    finding,
                    Finding::Serial { run: 0, .. } | Finding::Waves { subjects: 0 }
                ),
            "units",
        )?;
        FORMAT.require(
            sample.as_ref().is_none_or(|sample| sample.is_sound(width, slices)),
            "sampled rows",
        )?;
        buckets.slicer.assigner.units = units.into_iter().map(|units| units as usize).collect();
        Ok(Self {
            finding,
            rows_in_found_units: rows_in_found_units as usize,
            lists_groups,
            sample,
            ..buckets
        })
    }
}
