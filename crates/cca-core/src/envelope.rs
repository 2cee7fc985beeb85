//! The frame around every stored record: a tag, a format version, a checksum, then MessagePack.

use crate::error::{Error, Result};
use crate::input::{Block, Category, Schema};
use faer::{Mat, MatRef};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// The version in which all kinds of record are written.
pub(crate) const VERSION: u32 = 2;

/// A kind of stored record.
pub(crate) struct Format {
    pub kind: &'static str,
    pub tag: &'static [u8; 8],
    pub version: u32,
}

impl Format {
    pub fn fault(&self, fault: impl ToString) -> Error {
        Error::BadRecord { kind: self.kind, fault: fault.to_string() }
    }

    pub fn require(&self, holds: bool, what: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.fault(format!("its {what} do not fit the rest"))) }
    }

    pub fn write(&self, record: &impl Serialize) -> Result<Vec<u8>> {
        let body = rmp_serde::to_vec_named(record).map_err(|error| self.fault(error))?;
        Ok([
            self.tag.as_slice(),
            &self.version.to_le_bytes(),
            &crc32fast::hash(&body).to_le_bytes(),
            &body,
        ]
        .concat())
    }

    pub fn read<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T> {
        let rest =
            bytes.strip_prefix(self.tag).ok_or_else(|| self.fault("it is another kind of file"))?;
        let ([version, checksum, ..], _) = rest.as_chunks::<4>() else {
            return Err(self.fault("it is cut off"));
        };
        let (found, body) = (u32::from_le_bytes(*version), &rest[8..]);
        if found > self.version {
            return Err(Error::NewerRecord { kind: self.kind, found, known: self.version });
        }
        if found == 0 || u32::from_le_bytes(*checksum) != crc32fast::hash(body) {
            return Err(self.fault("it is cut off or damaged"));
        }
        rmp_serde::from_slice(body).map_err(|error| self.fault(error))
    }

    /// Checks a list's length, and that its numbers are finite.
    pub fn vector(&self, values: Vec<f64>, length: usize, what: &str) -> Result<Vec<f64>> {
        self.require(values.len() == length && values.iter().all(|value| value.is_finite()), what)?;
        Ok(values)
    }

    pub fn matrix(
        &self,
        values: Vec<f64>,
        rows: usize,
        columns: usize,
        what: &str,
    ) -> Result<Mat<f64>> {
        let values = self.vector(values, rows.saturating_mul(columns), what)?;
        Ok(MatRef::from_column_major_slice(&values, rows, columns).to_owned())
    }

    pub fn schema(&self, record: SchemaRecord) -> Result<Schema> {
        let block = |record: BlockRecord| {
            let BlockRecord { name, width, variables, single, categories, all_levels } = record;
            let categories: Vec<Category> = categories
                .into_iter()
                .map(|CategoryRecord { column, levels, first }| Category { column, levels, first })
                .collect();
            let inside = |category: &Category| {
                !category.levels.is_empty()
                    && category
                        .first
                        .saturating_add(category.levels.len() - usize::from(!all_levels))
                        <= width
            };
            let sized =
                [variables.len(), single.len()].iter().all(|length| [0, width].contains(length));
            self.require(
                sized && width <= u32::MAX as usize && categories.iter().all(inside),
                "variables",
            )?;
            Ok(Block { name, width, variables, single, categories, all_levels })
        };
        let sets = record.sets.into_iter().map(block).collect::<Result<_>>()?;
        Schema::new(sets, record.covariates.map(block).transpose()?)
            .map_err(|error| self.fault(error))
    }
}

/// A matrix's values, column by column.
pub(crate) fn flat(matrix: MatRef<f64>) -> Vec<f64> {
    matrix.col_iter().flat_map(|column| column.iter().copied()).collect()
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SchemaRecord {
    sets: Vec<BlockRecord>,
    covariates: Option<BlockRecord>,
}

impl SchemaRecord {
    pub fn is_blank(&self) -> bool {
        self.sets.is_empty()
    }
}

#[derive(Serialize, Deserialize)]
struct BlockRecord {
    name: String,
    width: usize,
    variables: Vec<String>,
    single: Vec<bool>,
    categories: Vec<CategoryRecord>,
    #[serde(default)]
    all_levels: bool,
}

#[derive(Serialize, Deserialize)]
struct CategoryRecord {
    column: String,
    levels: Vec<String>,
    first: usize,
}

impl From<&Schema> for SchemaRecord {
    fn from(schema: &Schema) -> Self {
        let block = |block: &Block| {
            let Block { name, width, variables, single, categories, all_levels } = block.clone();
            let category =
                |Category { column, levels, first }| CategoryRecord { column, levels, first };
            BlockRecord {
                name,
                width,
                variables,
                single,
                categories: categories.into_iter().map(category).collect(),
                all_levels,
            }
        };
        Self {
            sets: schema.sets().iter().map(block).collect(),
            covariates: schema.covariates().map(block),
        }
    }
}
