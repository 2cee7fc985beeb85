//! Polars frames, and the formats that Polars decodes: Parquet and Arrow IPC.

use super::parquet::Part;
use super::{
    Batch, Batches, ColumnInfo, Kind, Origin, PRESENT, Reader, Request, batch_rows, number_label,
};
use crate::{DataError, Label, Result};
use cca_core::threads::chunks;
use polars::prelude::*;
use polars_arrow::io::ipc::read as ipc;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

enum Storage {
    Frame(DataFrame),
    Parquet(Vec<Part>),
    Ipc(Origin, Box<ipc::FileMetadata>),
}

pub(crate) struct FrameReader {
    storage: Storage,
    name: String,
    columns: Vec<ColumnInfo>,
    rows: usize,
}

pub(super) type Frames<'a> = Box<dyn Iterator<Item = Result<DataFrame>> + 'a>;

/// Polars panics on some damaged files.
pub(super) fn guarded<T>(
    file: &str,
    format: &'static str,
    job: impl FnOnce() -> PolarsResult<T>,
) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(job))
        .map_err(|_| DataError::corrupt(file, format)("its contents make no sense"))?;
    outcome.map_err(DataError::corrupt(file, format))
}

fn info(name: &str, dtype: &DataType) -> ColumnInfo {
    let kind = match dtype {
        _ if name == "__index_level_0__" => Kind::RowNames,
        DataType::Float16 => Kind::Number { bits: 16 },
        DataType::Float32 => Kind::Number { bits: 32 },
        _ if dtype.is_primitive_numeric()
            || dtype.is_bool()
            || dtype.is_decimal()
            || dtype.is_null() =>
        {
            Kind::Number { bits: 64 }
        }
        _ if dtype.is_nested() => Kind::Nested(format!("values of type {dtype}")),
        DataType::String => Kind::Text("text".into()),
        _ => Kind::Text(format!("values of type {dtype}")),
    };
    ColumnInfo { name: name.into(), kind }
}

fn arrow_columns(schema: &ArrowSchema) -> Vec<ColumnInfo> {
    let column = |field: &ArrowField| match catch_unwind(AssertUnwindSafe(|| {
        DataType::from_arrow_field(field)
    })) {
        Ok(dtype) => info(&field.name, &dtype),
        Err(_) => ColumnInfo { name: field.name.to_string(), kind: Kind::Void },
    };
    schema.iter_values().map(column).collect()
}

impl FrameReader {
    pub fn frame(frame: DataFrame, name: &str) -> Self {
        let columns =
            frame.columns().iter().map(|column| info(column.name(), column.dtype())).collect();
        Self { columns, rows: frame.height(), storage: Storage::Frame(frame), name: name.into() }
    }

    pub fn parquet(parts: Vec<Part>, name: &str) -> Result<Self> {
        let first = parts.first().ok_or_else(|| {
            DataError::unusable(
                name,
                "is a directory without Parquet files; name the data file itself",
            )
        })?;
        let rows = parts.iter().map(|part| part.metadata.num_rows).fold(0, usize::saturating_add);
        Ok(Self {
            columns: arrow_columns(&first.schema),
            storage: Storage::Parquet(parts),
            name: name.into(),
            rows,
        })
    }

    pub fn ipc(origin: Origin, name: &str) -> Result<Self> {
        let mut file = origin.open().map_err(DataError::io(name))?;
        let length = file.metadata().map_err(DataError::io(name))?.len() as usize;
        let metadata = guarded(name, "Arrow", || ipc::read_file_metadata(&mut file))?;
        let columns = arrow_columns(&metadata.schema);
        Ok(Self {
            rows: length / (8 * columns.len().max(1)),
            columns,
            storage: Storage::Ipc(origin, metadata.into()),
            name: name.into(),
        })
    }

    fn frames<'a>(&'a self, wanted: &[usize]) -> Result<Frames<'a>> {
        Ok(match &self.storage {
            Storage::Frame(frame) => Box::new(
                chunks(frame.height(), 16 * batch_rows(wanted.len()))
                    .map(|rows| Ok(frame.slice(rows.start as i64, rows.len()))),
            ),
            Storage::Parquet(parts) => {
                let names: Vec<&str> =
                    wanted.iter().map(|&column| self.columns[column].name.as_str()).collect();
                Box::new(parts.iter().flat_map(move |part| part.frames(names.clone())))
            }
            Storage::Ipc(origin, metadata) => {
                let file =
                    std::io::BufReader::new(origin.open().map_err(DataError::io(&self.name))?);
                let mut reader =
                    ipc::FileReader::new(file, (**metadata).clone(), Some(wanted.to_vec()), None);
                Box::new(std::iter::from_fn(move || {
                    guarded(&self.name, "Arrow", || {
                        Ok(reader.next().transpose()?.map(DataFrame::from))
                    })
                    .transpose()
                }))
            }
        })
    }

    /// The requested columns of a frame as plain values, by their index.
    fn decode(&self, frame: &DataFrame, request: &Request) -> Result<Decoded> {
        let by_name: HashMap<&str, &Column> =
            frame.columns().iter().map(|column| (column.name().as_str(), column)).collect();
        let series = |index: usize| {
            let name = self.columns[index].name.as_str();
            by_name
                .get(name)
                .map(|column| column.as_materialized_series())
                .ok_or_else(|| polars_err!(ColumnNotFound: "{name}"))
        };
        guarded(&self.name, "data", || {
            let mut decoded = Decoded {
                numbers: vec![Default::default(); self.columns.len()],
                labels: HashMap::new(),
            };
            for &index in request.numbers.iter().chain(&request.watched) {
                decoded.numbers[index] = numbers(
                    series(index)?,
                    matches!(self.columns[index].kind, Kind::Number { .. }),
                )?;
            }
            for &index in &request.labels {
                decoded.labels.insert(index, labels(series(index)?)?);
            }
            Ok(decoded)
        })
    }
}

struct Decoded {
    numbers: Vec<polars_buffer::Buffer<f64>>,
    labels: HashMap<usize, Vec<Label>>,
}

/// NaN where null. Any other column gives only that.
fn numbers(series: &Series, numeric: bool) -> PolarsResult<polars_buffer::Buffer<f64>> {
    if !numeric {
        return Ok(series
            .is_null()
            .iter()
            .map(|null| if null == Some(true) { f64::NAN } else { PRESENT })
            .collect());
    }
    let cast = series.strict_cast(&DataType::Float64)?.rechunk();
    let values = cast.f64()?;
    Ok(match values.downcast_iter().next() {
        Some(array) if values.null_count() == 0 => array.values().clone(),
        _ => values.iter().map(|value| value.unwrap_or(f64::NAN)).collect(),
    })
}

fn labels(series: &Series) -> PolarsResult<Vec<Label>> {
    if series.dtype().is_float() {
        return Ok(numbers(series, true)?.iter().copied().map(number_label).collect());
    }
    // Time zones are not built in, so such moments are written in UTC.
    if let DataType::Datetime(unit, Some(_)) = series.dtype() {
        return labels(&series.to_physical_repr().cast(&DataType::Datetime(*unit, None))?);
    }
    let text = |text: &str| Some(text.trim()).filter(|text| !text.is_empty()).map(Into::into);
    Ok(match series.strict_cast(&DataType::String).ok().filter(|cast| cast.dtype().is_string()) {
        Some(cast) => cast.str()?.iter().map(|label| label.and_then(text)).collect(),
        None => series
            .rechunk()
            .iter()
            .map(|value| if value.is_null() { None } else { text(&value.str_value()) })
            .collect(),
    })
}

impl Reader for FrameReader {
    fn columns(&self) -> &[ColumnInfo] {
        &self.columns
    }

    fn estimated_rows(&self) -> usize {
        self.rows
    }

    fn batches(&self, request: Request) -> Result<Batches<'_>> {
        let mut wanted: Vec<usize> =
            [&request.numbers[..], &request.watched, &request.labels].concat();
        wanted.sort_unstable();
        wanted.dedup();
        // The rows are counted even if no column is wanted.
        wanted.extend(
            self.columns
                .iter()
                .position(|column| column.kind != Kind::Void)
                .filter(|_| wanted.is_empty()),
        );
        let (request, mut before) = (Arc::new(request), 0);
        Ok(Box::new(self.frames(&wanted)?.flat_map(move |frame| -> Batches {
            let (rows, decoded) = match frame
                .and_then(|frame| Ok((frame.height(), self.decode(&frame, &request)?)))
            {
                Ok(decoded) => decoded,
                Err(error) => return Box::new([Err(error)].into_iter()),
            };
            let (request, first) = (request.clone(), before);
            before += rows;
            Box::new(chunks(rows, request.batch_rows()).map(move |rows| {
                let number = |column: usize| {
                    let values = &decoded.numbers[column][rows.clone()];
                    move |row: usize| values[row]
                };
                let label =
                    |row: usize, column: usize| decoded.labels[&column][rows.start + row].clone();
                Ok(Batch::gather(&request, first + rows.start..first + rows.end, number, label))
            }))
        })))
    }
}
