//! The saved model: an explicit, versioned record that is checked when read.

mod set;
mod table;
mod version_1;

use super::Model;
use crate::declaration::Tags;
use crate::envelope::{Format, SchemaRecord, VERSION, flat};
use crate::error::Result;
use crate::note::{Note, NoteKind};
use crate::prepare::{Learned, Preparation};
use crate::sampling::Design;
use crate::setting::SettingList;
use serde::{Deserialize, Serialize};
use set::SetRecord;
use table::TableRecord;

const FORMAT: Format = Format { kind: "model", tag: b"CCAMODEL", version: VERSION };

#[derive(Serialize, Deserialize)]
struct Record {
    method: String,
    #[serde(default)]
    title: String,
    tags: Option<Tags>,
    schema: SchemaRecord,
    rows: usize,
    rows_read: usize,
    freedom: usize,
    grouped: bool,
    /// Version 1 does not tell.
    #[serde(default)]
    weighted: bool,
    correlations: Vec<f64>,
    criterion: Vec<f64>,
    spectrum: Option<Vec<f64>>,
    #[serde(default)]
    design_effects: Vec<f64>,
    test_statistic: Option<f64>,
    means: Vec<f64>,
    /// The means are then unknown. Version 1 does not tell.
    #[serde(default)]
    from_matrix: bool,
    #[serde(default)]
    steps: Vec<Learned>,
    /// Version 1 has this in place of steps.
    #[serde(skip_serializing)]
    fill: Option<Vec<f64>>,
    slopes: Option<Vec<f64>>,
    std_devs: Vec<f64>,
    spreads: Vec<f64>,
    missing: Vec<usize>,
    sets: Vec<SetRecord>,
    #[serde(default)]
    settings: SettingList,
    parameters: Vec<(String, Vec<f64>)>,
    notes: Vec<(String, String)>,
    tables: Vec<TableRecord>,
}

impl Model {
    /// The model as a versioned record, exact to the bit, that later releases also read.
    /// A kernel model's record holds its landmarks, which are prepared training rows.
    ///
    /// # Errors
    /// [`Error::OwnKernel`](crate::Error::OwnKernel).
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        FORMAT.write(&Record {
            method: self.method.to_string(),
            title: self.title.to_string(),
            tags: Some(self.tags),
            schema: self.schema.as_ref().into(),
            rows: self.rows,
            rows_read: self.rows_read,
            freedom: self.degrees_of_freedom,
            grouped: self.design.grouped,
            weighted: self.design.weighted,
            correlations: self.correlations.clone(),
            criterion: self.criterion.clone(),
            spectrum: self.tags.canonical.then(|| self.spectrum.clone()),
            design_effects: self.design_effects.clone(),
            test_statistic: self.test_statistic,
            means: self.preparation.means.clone(),
            from_matrix: !self.has_means,
            steps: self.preparation.steps.clone(),
            fill: None,
            slopes: self.preparation.slopes.as_ref().map(|slopes| flat(slopes.as_ref())),
            std_devs: self.std_devs.clone(),
            spreads: self.residual_std_devs.clone(),
            missing: self.missing.clone(),
            sets: self.sets.iter().map(SetRecord::of).collect::<Result<_>>()?,
            settings: self.settings.clone(),
            parameters: self.parameters.clone(),
            notes: self
                .notes
                .iter()
                .map(|note| (note.kind.name().into(), note.message.clone()))
                .collect(),
            tables: self.tables.iter().map(TableRecord::of).collect(),
        })
    }

    /// Reads what [`Model::to_bytes`] wrote.
    ///
    /// # Errors
    /// A damaged record, or one from a newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let record = version_1::migrated(FORMAT.read(bytes)?);
        let schema = FORMAT.schema(record.schema)?;
        let (width, covariates, count) =
            (schema.width(), schema.covariate_columns(), record.correlations.len());
        FORMAT.require(count > 0 && record.sets.len() == schema.sets, "sets")?;
        FORMAT.require(record.freedom > 0 && record.freedom < record.rows, "row counts")?;
        FORMAT.require([0, width].contains(&record.missing.len()), "counts of missing cells")?;
        FORMAT.require(
            record.parameters.iter().all(|(_, values)| values.len() == schema.sets),
            "parameters",
        )?;
        let (tags, spectrum) =
            (record.tags.unwrap_or_default(), record.spectrum.unwrap_or_default());
        let ranks: Vec<usize> = record.sets.iter().map(|set| set.rank).collect();
        let finite = spectrum.iter().all(|value| value.is_finite());
        FORMAT.require(finite && tags.allow(&ranks, count, &spectrum), "ranks")?;
        let note = |(kind, message): (String, String)| {
            Ok(Note::new(
                NoteKind::named(&kind)
                    .ok_or_else(|| FORMAT.fault(format!("it has an unknown note {kind:?}")))?,
                message,
            ))
        };
        let sets = record
            .sets
            .into_iter()
            .zip(schema.sets())
            .map(|(set, block)| set.checked(block.width, schema.sets, count));
        Ok(Self {
            sets: sets.collect::<Result<_>>()?,
            method: record.method.into(),
            title: record.title.into(),
            tags,
            rows: record.rows,
            rows_read: record.rows_read,
            degrees_of_freedom: record.freedom,
            design: Design { grouped: record.grouped, weighted: record.weighted },
            has_means: !record.from_matrix,
            correlations: FORMAT.vector(record.correlations, count, "correlations")?,
            criterion: FORMAT.vector(record.criterion, count, "criteria")?,
            spectrum,
            design_effects: record.design_effects,
            test_statistic: record.test_statistic,
            preparation: Preparation {
                unseen: None,
                means: FORMAT.vector(record.means, width, "means")?,
                steps: record
                    .steps
                    .into_iter()
                    .map(|step| step.checked(&FORMAT, &schema))
                    .collect::<Result<_>>()?,
                slopes: record
                    .slopes
                    .map(|slopes| {
                        FORMAT.matrix(slopes, covariates.len(), covariates.start, "slopes")
                    })
                    .transpose()?,
            },
            std_devs: FORMAT.vector(record.std_devs, width, "standard deviations")?,
            residual_std_devs: FORMAT.vector(record.spreads, width, "standard deviations")?,
            missing: record.missing,
            settings: record.settings,
            parameters: record.parameters,
            notes: record.notes.into_iter().map(note).collect::<Result<_>>()?,
            tables: record.tables.into_iter().map(Into::into).collect(),
            schema: schema.into(),
        })
    }
}
