//! Polars frames, and the formats that Polars decodes: Parquet and Arrow IPC.

use super::{Batch, Batches, ColumnInfo, Kind, Origin, Reader, Request, batch_rows, number_label};
use crate::{DataError, Label, Result};
use cca_core::threads::chunks;
use polars::prelude::*;
use polars_arrow::io::ipc::read as ipc;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

/// A Parquet file and its footer.
struct Part {
    origin: Origin,
    name: String,
    metadata: FileMetadataRef,
    schema: Arc<ArrowSchema>,
}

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

type Frames<'a> = Box<dyn Iterator<Item = Result<DataFrame>> + 'a>;

/// Polars panics on some damaged files.
fn guarded<T>(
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
        DataType::Float32 | DataType::Float16 => Kind::Number { single: true },
        _ if dtype.is_primitive_numeric()
            || dtype.is_bool()
            || dtype.is_decimal()
            || dtype.is_null() =>
        {
            Kind::Number { single: false }
        }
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

impl Part {
    fn new(origin: Origin, name: String) -> Result<Self> {
        let mut reader = ParquetReader::new(origin.open().map_err(DataError::io(&name))?);
        let (metadata, schema) =
            guarded(&name, "Parquet", || Ok((reader.get_metadata()?.clone(), reader.schema()?)))?;
        Ok(Self { origin, name, metadata, schema })
    }

    /// Row groups, with small ones taken together.
    fn frames(&self, names: Vec<&str>) -> Frames<'_> {
        let projection: Option<Vec<usize>> =
            names.iter().map(|name| self.schema.index_of(name)).collect();
        let Some(projection) = projection else {
            let lacking = names.iter().find(|name| !self.schema.contains(name));
            return Box::new(
                [Err(DataError::unusable(
                    &self.name,
                    format!(
                        "lacks column {:?}, which the first file of its directory has",
                        lacking.unwrap_or(&"")
                    ),
                ))]
                .into_iter(),
            );
        };
        let mut footer = (*self.metadata).clone();
        let mut groups = std::mem::take(&mut footer.row_groups).into_iter().peekable();
        let width = projection.len();
        // Polars touches every row group before a slice, so each run gets a footer of its own.
        let runs = std::iter::from_fn(move || {
            groups.peek()?;
            let mut run = FileMetadata { num_rows: 0, ..footer.clone() };
            while run.num_rows.saturating_mul(width) < 1 << 20
                && let Some(group) = groups.next()
            {
                run.num_rows = run.num_rows.saturating_add(group.num_rows());
                run.row_groups.push(group);
            }
            Some(Arc::new(run))
        });
        Box::new(runs.map(move |run| {
            crate::limits::ensure_room(
                "a row group",
                run.num_rows.saturating_mul(width),
                "write the file with smaller row groups",
            )?;
            // Each reader maps the file anew, so half the columns at a time keep the resident size
            // small.
            let mut columns = Vec::new();
            for some in projection
                .chunks(projection.len().div_ceil(2).max(4 * rayon::current_num_threads()))
            {
                let mut reader =
                    ParquetReader::new(self.origin.open().map_err(DataError::io(&self.name))?);
                reader.set_metadata(run.clone());
                let reader = reader
                    .with_projection(Some(some.to_vec()))
                    .read_parallel(ParallelStrategy::Columns);
                columns.extend(guarded(&self.name, "Parquet", || reader.finish())?.into_columns());
            }
            guarded(&self.name, "Parquet", || DataFrame::new(run.num_rows, columns))
        }))
    }
}

impl FrameReader {
    pub fn frame(frame: DataFrame, name: &str) -> Self {
        let columns =
            frame.columns().iter().map(|column| info(column.name(), column.dtype())).collect();
        Self { columns, rows: frame.height(), storage: Storage::Frame(frame), name: name.into() }
    }

    pub fn parquet(origin: Origin, name: &str) -> Result<Self> {
        Self::of_parts(vec![Part::new(origin, name.into())?], name)
    }

    /// Its files in the order of their numbers, without those that writers hide by `.` or `_`.
    pub fn directory(path: &Path, name: &str) -> Result<Self> {
        let shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with(['.', '_'])
        };
        let walk = walkdir::WalkDir::new(path)
            .follow_links(true)
            .sort_by_key(|entry| (entry.file_name().len(), entry.file_name().to_owned()));
        let mut parts = Vec::new();
        for entry in walk.into_iter().filter_entry(shown) {
            let entry = entry.map_err(|error| DataError::io(name)(error.into()))?;
            let is_parquet = entry.path().extension().is_some_and(|ending| {
                ["parquet", "parq", "pq"].iter().any(|known| ending.eq_ignore_ascii_case(known))
            });
            if entry.file_type().is_file() && is_parquet {
                parts.push(Part::new(
                    Origin::Path(entry.path().into()),
                    entry.path().display().to_string(),
                )?);
            }
        }
        Self::of_parts(parts, name)
    }

    fn of_parts(parts: Vec<Part>, name: &str) -> Result<Self> {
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
            .map(|null| if null == Some(true) { f64::NAN } else { 0.0 })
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
            Box::new(chunks(rows, batch_rows(request.width())).map(move |rows| {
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
