//! Moments as bytes, to be merged elsewhere.

use super::{ClassSum, FirstMoments, Gram, Moments, RFactor, Scatter};
use crate::envelope::{Format, SchemaRecord, VERSION};
use crate::error::Result;
use crate::sampling::Design;
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format { kind: "summary", tag: b"CCAMOMNT", version: VERSION };

#[derive(Serialize, Deserialize)]
struct Record {
    schema: SchemaRecord,
    rows: usize,
    weight: f64,
    origin: Vec<f64>,
    offset: Vec<f64>,
    /// The height of the R factor; absent where `scatter` is the product's upper triangle.
    root_rows: Option<usize>,
    scatter: Vec<f64>,
    unguarded: bool,
    classes: Vec<(u64, f64, Vec<f64>)>,
    /// One for each class. Version 1 has none.
    #[serde(default)]
    class_labels: Vec<Option<String>>,
    /// Version 1 does not tell features from a matrix.
    #[serde(default)]
    damped: bool,
    grouped: bool,
    weighted: bool,
}

impl Moments {
    /// A versioned record, exact to the bit. With fewer rows than columns it holds the rows.
    ///
    /// # Errors
    /// [`Error::BadRecord`](crate::Error::BadRecord) if it is too large to encode.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let first_moments = &self.first_moments;
        FORMAT.write(&Record {
            schema: first_moments.schema.as_ref().into(),
            rows: first_moments.rows,
            weight: first_moments.weight,
            origin: first_moments.origin.clone(),
            offset: first_moments.offset.clone(),
            root_rows: matches!(self.scatter, Scatter::Factor(_))
                .then(|| self.scatter.data().height()),
            scatter: match &self.scatter {
                Scatter::Gram(Gram(gram)) => {
                    (0..gram.ncols()).flat_map(|j| &gram.col_as_slice(j)[..=j]).copied().collect()
                }
                Scatter::Factor(factor) => factor.values.clone(),
            },
            unguarded: first_moments.unguarded,
            classes: first_moments
                .classes
                .iter()
                .map(|(key, class)| (*key, class.weight, class.sum.clone()))
                .collect(),
            class_labels: first_moments
                .classes
                .values()
                .map(|class| class.label.as_deref().map(Into::into))
                .collect(),
            damped: first_moments.damped,
            grouped: first_moments.design.grouped,
            weighted: first_moments.design.weighted,
        })
    }

    /// Reads what [`Moments::to_bytes`] wrote.
    ///
    /// # Errors
    /// A damaged record, or one from a newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let record: Record = FORMAT.read(bytes)?;
        if record.schema.is_blank() {
            return Ok(Self::new());
        }
        let schema = FORMAT.schema(record.schema)?;
        let width = schema.width();
        let weighs = |weight: f64| weight > 0.0 && weight.is_finite();
        FORMAT.require(record.rows == 0 || weighs(record.weight), "weights")?;
        let mut labels = record.class_labels.into_iter();
        let class = |(key, weight, sum)| {
            FORMAT.require(weighs(weight), "classes")?;
            let label = labels.next().flatten().map(Into::into);
            Ok((key, ClassSum { label, weight, sum: FORMAT.vector(sum, width, "classes")? }))
        };
        let scatter = match record.root_rows {
            None => {
                let upper = FORMAT.vector(
                    record.scatter,
                    width.saturating_mul(width + 1) / 2,
                    "products",
                )?;
                Scatter::Gram(Gram(faer::Mat::from_fn(width, width, |i, j| {
                    upper[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)]
                })))
            }
            Some(rows) => {
                let values =
                    FORMAT.vector(record.scatter, rows.saturating_mul(width), "products")?;
                Scatter::Factor(RFactor { values, rows, columns: width })
            }
        };
        let first_moments = FirstMoments {
            rows: record.rows,
            weight: record.weight,
            origin: FORMAT.vector(record.origin, width, "means")?,
            offset: FORMAT.vector(record.offset, width, "means")?,
            unguarded: record.unguarded,
            damped: record.damped,
            classes: record.classes.into_iter().map(class).collect::<Result<_>>()?,
            design: Design { grouped: record.grouped, weighted: record.weighted },
            schema: schema.into(),
        };
        Ok(Self { first_moments, scatter })
    }
}
