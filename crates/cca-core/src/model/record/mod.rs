//! The saved model: an explicit, versioned record that is checked when read.

mod version_1;

use super::{Centring, FittedSet, Model, ScoreMap};
use crate::envelope::{Format, SchemaRecord, VERSION, flat};
use crate::sampling::Design;
use crate::{
    Column, Error, Kernel, KernelMap, Note, NoteKind, Projection, Result, Table, Tags, Values,
};
use serde::{Deserialize, Serialize};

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
    test_statistic: Option<f64>,
    means: Vec<f64>,
    /// The means are then unknown. Version 1 does not tell.
    #[serde(default)]
    from_matrix: bool,
    fill: Option<Vec<f64>>,
    slopes: Option<Vec<f64>>,
    std_devs: Vec<f64>,
    spreads: Vec<f64>,
    missing: Vec<usize>,
    sets: Vec<SetRecord>,
    parameters: Vec<(String, Vec<f64>)>,
    notes: Vec<(String, String)>,
    tables: Vec<TableRecord>,
}

#[derive(Serialize, Deserialize)]
struct SetRecord {
    rank: usize,
    structure: Vec<f64>,
    map: MapRecord,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum MapRecord {
    Weights(Vec<f64>),
    Kernel(KernelRecord),
}

#[derive(Serialize, Deserialize)]
struct KernelRecord {
    function: FunctionRecord,
    /// The width of a landmark.
    inputs: usize,
    rotated: bool,
    projection: Vec<f64>,
    landmarks: Vec<f64>,
    coefficients: Vec<f64>,
    intercepts: Vec<f64>,
    score_correlations: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum FunctionRecord {
    Linear,
    Polynomial { gamma: f64, degree: u8 },
    Rbf { gamma: f64 },
}

#[derive(Serialize, Deserialize)]
struct TableRecord {
    name: String,
    title: String,
    columns: Vec<(String, ValuesRecord)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ValuesRecord {
    Text(Vec<String>),
    Count(Vec<usize>),
    Number(Vec<f64>),
}

impl Model {
    /// The model as a versioned record, exact to the bit, that later releases also read.
    /// A kernel model's record holds its landmarks, which are prepared training rows.
    ///
    /// # Errors
    /// [`Error::OwnKernel`].
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        FORMAT.write(&Record {
            method: self.method.to_string(),
            title: self.title.to_string(),
            tags: Some(self.tags),
            schema: self.schema.as_ref().into(),
            rows: self.rows,
            rows_read: self.rows_read,
            freedom: self.freedom,
            grouped: self.design.grouped,
            weighted: self.design.weighted,
            correlations: self.correlations.clone(),
            criterion: self.criterion.clone(),
            spectrum: self.tags.canonical.then(|| self.spectrum.clone()),
            test_statistic: self.test_statistic,
            means: self.centring.means.clone(),
            from_matrix: !self.has_means,
            fill: self.centring.fill.clone(),
            slopes: self.centring.slopes.as_ref().map(|slopes| flat(slopes.as_ref())),
            std_devs: self.std_devs.clone(),
            spreads: self.spreads.clone(),
            missing: self.missing.clone(),
            sets: self.sets.iter().map(SetRecord::of).collect::<Result<_>>()?,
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
    /// [`Error::BadRecord`] or [`Error::NewerRecord`].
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
            freedom: record.freedom,
            design: Design { grouped: record.grouped, weighted: record.weighted },
            has_means: !record.from_matrix,
            correlations: FORMAT.vector(record.correlations, count, "correlations")?,
            criterion: FORMAT.vector(record.criterion, count, "criteria")?,
            spectrum,
            test_statistic: record.test_statistic,
            centring: Centring {
                unseen: None,
                means: FORMAT.vector(record.means, width, "means")?,
                fill: record
                    .fill
                    .map(|fill| FORMAT.vector(fill, width, "imputed values"))
                    .transpose()?,
                slopes: record
                    .slopes
                    .map(|slopes| {
                        FORMAT.matrix(slopes, covariates.len(), covariates.start, "slopes")
                    })
                    .transpose()?,
            },
            std_devs: FORMAT.vector(record.std_devs, width, "standard deviations")?,
            spreads: FORMAT.vector(record.spreads, width, "standard deviations")?,
            missing: record.missing,
            parameters: record.parameters,
            notes: record.notes.into_iter().map(note).collect::<Result<_>>()?,
            tables: record.tables.into_iter().map(Into::into).collect(),
            schema: schema.into(),
        })
    }
}

impl SetRecord {
    fn of(set: &FittedSet) -> Result<Self> {
        let map = match &set.map {
            ScoreMap::Linear(weights) => MapRecord::Weights(flat(weights.as_ref())),
            ScoreMap::Kernel(map) => MapRecord::Kernel(KernelRecord {
                function: match map.kernel {
                    Kernel::Linear => FunctionRecord::Linear,
                    Kernel::Polynomial { gamma, degree } => {
                        FunctionRecord::Polynomial { gamma, degree }
                    }
                    Kernel::Rbf { gamma } => FunctionRecord::Rbf { gamma },
                    Kernel::Own(_) => return Err(Error::OwnKernel),
                },
                inputs: map.landmarks.ncols(),
                rotated: matches!(map.projection, Projection::Rotate(_)),
                projection: match &map.projection {
                    Projection::Scale(factors) => factors.clone(),
                    Projection::Rotate(axes) => flat(axes.as_ref()),
                },
                landmarks: flat(map.landmarks.as_ref()),
                coefficients: flat(map.coefficients.as_ref()),
                intercepts: map.intercepts.clone(),
                score_correlations: set
                    .score_correlations
                    .iter()
                    .flat_map(|matrix| flat(matrix.as_ref()))
                    .collect(),
            }),
        };
        Ok(Self { rank: set.rank, structure: flat(set.structure.as_ref()), map })
    }

    fn checked(self, width: usize, sets: usize, count: usize) -> Result<FittedSet> {
        let structure = FORMAT.matrix(self.structure, width, sets * count, "loadings")?;
        let (map, score_correlations) = match self.map {
            MapRecord::Weights(weights) => {
                (ScoreMap::Linear(FORMAT.matrix(weights, width, count, "weights")?), None)
            }
            MapRecord::Kernel(record) => {
                let (inputs, landmarks) = (record.inputs, record.coefficients.len() / count);
                FORMAT.require(
                    inputs == width || record.rotated && (1..width).contains(&inputs),
                    "landmarks",
                )?;
                let map = KernelMap {
                    kernel: match record.function {
                        FunctionRecord::Linear => Kernel::Linear,
                        FunctionRecord::Polynomial { gamma, degree } => {
                            Kernel::Polynomial { gamma, degree }
                        }
                        FunctionRecord::Rbf { gamma } => Kernel::Rbf { gamma },
                    },
                    projection: if record.rotated {
                        Projection::Rotate(FORMAT.matrix(
                            record.projection,
                            width,
                            inputs,
                            "axes",
                        )?)
                    } else {
                        Projection::Scale(FORMAT.vector(record.projection, width, "scales")?)
                    },
                    landmarks: FORMAT.matrix(record.landmarks, landmarks, inputs, "landmarks")?,
                    coefficients: FORMAT.matrix(
                        record.coefficients,
                        landmarks,
                        count,
                        "coefficients",
                    )?,
                    intercepts: FORMAT.vector(record.intercepts, count, "intercepts")?,
                };
                (
                    ScoreMap::Kernel(map),
                    Some(FORMAT.matrix(
                        record.score_correlations,
                        count,
                        count,
                        "score correlations",
                    )?),
                )
            }
        };
        Ok(FittedSet { map, structure, score_correlations, rank: self.rank })
    }
}

impl TableRecord {
    fn of(table: &Table) -> Self {
        let column = |column: &Column| {
            let values = match &column.values {
                Values::Text(cells) => {
                    ValuesRecord::Text(cells.iter().map(ToString::to_string).collect())
                }
                Values::Count(cells) => ValuesRecord::Count(cells.clone()),
                Values::Number(cells) => ValuesRecord::Number(cells.clone()),
            };
            (column.name.clone(), values)
        };
        Self {
            name: table.name.clone(),
            title: table.title.clone(),
            columns: table.columns.iter().map(column).collect(),
        }
    }
}

impl From<TableRecord> for Table {
    fn from(record: TableRecord) -> Self {
        record.columns.into_iter().fold(
            Self::new(&record.name, record.title),
            |table, (name, values)| match values {
                ValuesRecord::Text(cells) => table.text(&name, cells),
                ValuesRecord::Count(cells) => table.count(&name, cells),
                ValuesRecord::Number(cells) => table.number(&name, cells),
            },
        )
    }
}
