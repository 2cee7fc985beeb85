//! NumPy's `.npy`: a matrix or a vector of any real type, in either order.

use super::{
    Batch, Batches, ColumnInfo, Kind, Origin, Reader, Request, batch_rows, number_label, unnamed,
};
use crate::{DataError, Result, limits};
use cca_core::threads::chunks;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

/// Widens little-endian values.
type Decode = fn(&[u8], &mut Vec<f64>);

macro_rules! decode {
    ($type:ty) => {
        decode!($type, |value| value as f64)
    };
    ($type:ty, $widen:expr) => {
        |bytes, into| {
            into.extend(
                bytes.as_chunks().0.iter().map(|bytes| <$type>::from_le_bytes(*bytes)).map($widen),
            )
        }
    };
}

fn decoder(kind: TypeChar, size: u64) -> Option<Decode> {
    Some(match (kind, size) {
        (TypeChar::Float, 8) => decode!(f64, |value| value),
        (TypeChar::Float, 4) => decode!(f32),
        (TypeChar::Float, 2) => decode!(half::f16, f64::from),
        (TypeChar::Int, 8) => decode!(i64),
        (TypeChar::Int, 4) => decode!(i32),
        (TypeChar::Int, 2) => decode!(i16),
        (TypeChar::Int, 1) => decode!(i8),
        (TypeChar::Uint, 8) => decode!(u64),
        (TypeChar::Uint, 4) => decode!(u32),
        (TypeChar::Uint, 2) => decode!(u16),
        (TypeChar::Uint | TypeChar::Bool, 1) => decode!(u8),
        _ => return None,
    })
}

pub(super) struct NpyReader {
    origin: Origin,
    name: String,
    columns: Vec<ColumnInfo>,
    rows: usize,
    by_rows: bool,
    start: u64,
    size: usize,
    big_endian: bool,
    decode: Decode,
}

impl NpyReader {
    pub fn new(origin: Origin, name: &str) -> Result<Self> {
        let mut file = origin.open().map_err(DataError::io(name))?;
        let header =
            NpyHeader::from_reader(&mut file).map_err(DataError::corrupt(name, "NumPy"))?;
        let unusable = || {
            DataError::unusable(
                name,
                format!(
                    "holds an array of type {} and shape {:?}; save a matrix of real numbers",
                    header.dtype().descr(),
                    header.shape()
                ),
            )
        };
        let (DType::Plain(element), &[rows, ref rest @ ..]) = (header.dtype(), header.shape())
        else {
            return Err(unusable());
        };
        let decode = decoder(element.type_char(), element.size_field())
            .filter(|_| rest.len() < 2 && !rest.contains(&0))
            .ok_or_else(unusable)?;
        let (width, size) = (rest.first().copied().unwrap_or(1), element.size_field());
        limits::check_columns(name, width as usize)?;
        let (start, length) = file
            .stream_position()
            .and_then(|start| Ok((start, file.metadata()?.len())))
            .map_err(DataError::io(name))?;
        if rows.saturating_mul(width * size) > length - start {
            return Err(DataError::corrupt(name, "NumPy")(
                "it has fewer values than its header says",
            ));
        }
        let bits = if element.type_char() == TypeChar::Float { 8 * size as u8 } else { 64 };
        Ok(Self {
            columns: (0..width as usize)
                .map(|index| ColumnInfo::new(&unnamed(index), Kind::Number { bits }))
                .collect(),
            name: name.into(),
            rows: rows as usize,
            by_rows: header.order() == Order::C,
            size: size as usize,
            big_endian: element.endianness() == Endianness::Big,
            origin,
            start,
            decode,
        })
    }

    fn read(
        &self,
        mut file: &File,
        first: usize,
        count: usize,
        into: &mut Vec<f64>,
    ) -> io::Result<()> {
        let mut buffer = vec![0; (count * self.size).min(1 << 16)];
        file.seek(SeekFrom::Start(self.start + (first * self.size) as u64))?;
        into.reserve(count);
        for part in chunks(count * self.size, buffer.len()) {
            let bytes = &mut buffer[..part.len()];
            file.read_exact(bytes)?;
            if self.big_endian {
                bytes.chunks_exact_mut(self.size).for_each(<[u8]>::reverse);
            }
            (self.decode)(bytes, into);
        }
        Ok(())
    }

    fn batch(
        &self,
        file: &File,
        request: &Request,
        rows: std::ops::Range<usize>,
    ) -> io::Result<Batch> {
        let (width, count, mut values) = (self.columns.len(), rows.len(), Vec::new());
        // Where each column begins in `values`.
        let mut starts: Vec<usize> = (0..width).collect();
        if self.by_rows {
            self.read(file, rows.start * width, count * width, &mut values)?;
        } else {
            for &column in request.numbers.iter().chain(&request.watched).chain(&request.labels) {
                starts[column] = values.len();
                self.read(file, column * self.rows + rows.start, count, &mut values)?;
            }
        }
        let whole_rows = self.by_rows && request.numbers.iter().copied().eq(0..width);
        if whole_rows && request.watched.is_empty() && request.labels.is_empty() {
            return Ok(Batch::of_numbers(request, rows, values, |_, _| None));
        }
        let (values, down) = (values.as_slice(), if self.by_rows { width } else { 1 });
        Ok(Batch::gather(
            request,
            rows,
            |column| {
                let start = starts[column];
                move |row| values[start + row * down]
            },
            |row, column| number_label(values[starts[column] + row * down]),
        ))
    }
}

impl Reader for NpyReader {
    fn columns(&self) -> &[ColumnInfo] {
        &self.columns
    }

    fn columns_mut(&mut self) -> &mut [ColumnInfo] {
        &mut self.columns
    }

    fn estimated_rows(&self) -> usize {
        self.rows
    }

    fn batches(&self, request: Request) -> Result<Batches<'_>> {
        let file = self.origin.open().map_err(DataError::io(&self.name))?;
        let height = match self.by_rows {
            true => batch_rows(self.columns.len()),
            // Each column of each batch is a read of its own.
            false => request.batch_rows().max(512),
        };
        let batches = chunks(self.rows, height);
        Ok(Box::new(
            batches.map(move |rows| {
                self.batch(&file, &request, rows).map_err(DataError::io(&self.name))
            }),
        ))
    }
}
