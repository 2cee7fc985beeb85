//! Arrow IPC. Arrow's own reader decodes it, since Polars' panics on valid files: on compressed
//! buffers that are empty, and on any column of a newer type, even an unused one.

use super::decode::column_of_arrow;
use super::pandas::{self, Pandas, RangeIndex};
use super::{Frame, Frames, Storage, TypedReader, guarded, presence};
use crate::read::{Kind, Origin};
use crate::{DataError, Result};
use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatchReader, UInt64Array, downcast_run_array};
use arrow_ipc::reader::{FileReaderBuilder, StreamReader};
use arrow_select::take::take;
use polars::prelude::Series;
use polars_arrow::ffi;
use std::io::BufReader;

const FORMAT: &str = "Arrow";

#[derive(Debug, Clone, Copy)]
pub(in crate::read) enum Framing {
    File,
    Stream,
}

struct ArrowFile {
    origin: Origin,
    name: String,
    framing: Framing,
    /// For each stored column, whether it can be decoded.
    flat: Vec<bool>,
    /// It follows the stored columns.
    range: Option<RangeIndex>,
}

pub(in crate::read) fn arrow(origin: Origin, name: &str, framing: Framing) -> Result<TypedReader> {
    let length = origin.open().and_then(|file| file.metadata()).map_err(DataError::io(name))?.len();
    let mut file = ArrowFile { origin, name: name.into(), framing, flat: Vec::new(), range: None };
    let schema = file.reader(None)?.schema();
    let pandas = Pandas::parse(schema.metadata().get(pandas::KEY).map(String::as_str));
    let mut columns: Vec<_> =
        schema.fields().iter().map(|field| pandas.describe(column_of_arrow(field))).collect();
    file.flat = columns.iter().map(|column| !matches!(column.kind, Kind::Nested(_))).collect();
    let rows = length as usize / (8 * columns.len().max(1));
    file.range = pandas.range.filter(|range| schema.index_of(range.stored_name()).is_err());
    columns.extend(file.range.as_ref().map(RangeIndex::column));
    Ok(TypedReader { storage: Box::new(file), columns, rows, left_out: None })
}

impl ArrowFile {
    fn reader(&self, projection: Option<Vec<usize>>) -> Result<Box<dyn RecordBatchReader>> {
        let file = BufReader::new(self.origin.open().map_err(DataError::io(&self.name))?);
        guarded(&self.name, FORMAT, || -> Result<Box<dyn RecordBatchReader>, _> {
            let builder = FileReaderBuilder::new().with_max_footer_fb_tables(1 << 25);
            match (self.framing, projection) {
                (Framing::Stream, projection) => {
                    StreamReader::try_new(file, projection).map(|reader| Box::new(reader) as _)
                }
                (Framing::File, projection) => (projection.into_iter())
                    .fold(builder, FileReaderBuilder::with_projection)
                    .build(file)
                    .map(|reader| Box::new(reader) as _),
            }
        })
    }
}

/// The array's values as a Polars series, which shares their memory.
fn series(array: &dyn Array) -> Result<Series, Box<dyn std::error::Error>> {
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        return series(&take(dictionary.values(), dictionary.keys(), None)?);
    }
    downcast_run_array!(
        array => {
            let runs = (0..array.len()).map(|row| array.get_physical_index(row) as u64);
            return series(&take(array.values(), &UInt64Array::from_iter_values(runs), None)?);
        },
        _ => {}
    );
    let (values, schema) = arrow_array::ffi::to_ffi(&array.to_data())?;
    // SAFETY: both crates' types are the structs of Arrow's C data interface, and these were just
    // exported from an array that its reader has validated.
    #[allow(unsafe_code)]
    let imported = unsafe {
        use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
        let schema = std::mem::transmute::<FFI_ArrowSchema, ffi::ArrowSchema>(schema);
        let values = std::mem::transmute::<FFI_ArrowArray, ffi::ArrowArray>(values);
        ffi::import_array_from_c(values, ffi::import_field_from_c(&schema)?.dtype)?
    };
    Ok(Series::from_arrow("".into(), imported)?)
}

impl Storage for ArrowFile {
    fn frames(&self, mut wanted: Vec<usize>) -> Result<Frames<'_>> {
        let range = wanted.pop_if(|last| *last == self.flat.len()).and(self.range.as_ref());
        let (mut reader, mut first) = (self.reader(Some(wanted.clone()))?, 0);
        let mut next = move || -> Result<_, Box<dyn std::error::Error>> {
            let Some(batch) = reader.next().transpose()? else { return Ok(None) };
            let (rows, mut columns) = (batch.num_rows(), Vec::new());
            for (array, &index) in batch.columns().iter().zip(&wanted) {
                columns.push(Some(match self.flat[index] {
                    true => series(array)?,
                    false => {
                        let nulls = array.logical_nulls();
                        presence((0..rows).map(|row| nulls.iter().all(|nulls| nulls.is_valid(row))))
                    }
                }));
            }
            columns.extend(range.map(|range| Some(range.labels(first..first + rows))));
            first += rows;
            Ok(Some(Frame { file: &self.name, rows, columns }))
        };
        Ok(Box::new(std::iter::from_fn(move || guarded(&self.name, FORMAT, &mut next).transpose())))
    }
}
