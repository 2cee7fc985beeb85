//! What a typed column holds, and its cells as numbers or labels.

use crate::Label;
use crate::read::{ColumnInfo, Kind, PRESENT, Role, number_label};
use arrow_schema::DataType as ArrowType;
use polars::prelude::*;
use polars_buffer::Buffer;
use std::fmt::{Display, Write};

const DOUBLE: Kind = Kind::Number { bits: 64 };

fn of_type(name: impl Display) -> String {
    format!("values of type {name}")
}

fn column(name: &str, kind: Kind, is_category: bool) -> ColumnInfo {
    // pandas' index keeps this name where other programs have passed it on.
    let role = if name == "__index_level_0__" { Role::RowLabels } else { Role::Variable };
    ColumnInfo { is_category, role, ..ColumnInfo::new(name, kind) }
}

pub(super) fn column_of_polars(name: &str, dtype: &DataType) -> ColumnInfo {
    let kind = match dtype {
        DataType::Float16 => Kind::Number { bits: 16 },
        DataType::Float32 => Kind::Number { bits: 32 },
        DataType::Boolean | DataType::Decimal(..) | DataType::Null => DOUBLE,
        DataType::String => Kind::Text("text".into()),
        _ if dtype.is_primitive_numeric() => DOUBLE,
        _ if dtype.is_nested() => Kind::Nested(of_type(dtype)),
        _ => Kind::Text(of_type(dtype)),
    };
    column(name, kind, dtype.is_categorical() || dtype.is_enum())
}

pub(super) fn column_of_arrow(field: &arrow_schema::Field) -> ColumnInfo {
    fn kind(dtype: &ArrowType) -> Kind {
        match dtype {
            ArrowType::Dictionary(_, values) => kind(values),
            ArrowType::RunEndEncoded(_, values) => kind(values.data_type()),
            ArrowType::Float16 => Kind::Number { bits: 16 },
            ArrowType::Float32 => Kind::Number { bits: 32 },
            ArrowType::Boolean | ArrowType::Null => DOUBLE,
            ArrowType::Utf8 | ArrowType::LargeUtf8 | ArrowType::Utf8View => {
                Kind::Text("text".into())
            }
            ArrowType::Decimal256(..) | ArrowType::Interval(_) => Kind::Nested(of_type(dtype)),
            _ if dtype.is_numeric() => DOUBLE,
            _ if dtype.is_nested() => Kind::Nested(of_type(dtype)),
            _ => Kind::Text(of_type(dtype)),
        }
    }
    // Periods and intervals are labels, although they are stored as numbers and records.
    let kind = match field.extension_type_name().filter(|name| name.starts_with("pandas.")) {
        Some(extension) => Kind::Text(of_type(extension)),
        None => kind(field.data_type()),
    };
    column(field.name(), kind, matches!(field.data_type(), ArrowType::Dictionary(..)))
}

/// NaN where null. A column of another kind gives only that.
pub(super) fn numbers(series: &Series, kind: &Kind) -> PolarsResult<Buffer<f64>> {
    if !matches!(kind, Kind::Number { .. }) {
        let cell = |null| if null == Some(true) { f64::NAN } else { PRESENT };
        return Ok(series.is_null().iter().map(cell).collect());
    }
    let cast = series.strict_cast(&DataType::Float64)?.rechunk();
    let values = cast.f64()?;
    Ok(match values.downcast_iter().next() {
        Some(array) if values.null_count() == 0 => array.values().clone(),
        _ => values.iter().map(|value| value.unwrap_or(f64::NAN)).collect(),
    })
}

fn text_label(text: &str) -> Label {
    Some(text.trim()).filter(|text| !text.is_empty()).map(Into::into)
}

/// Text as it is, a UUID as it is written, and other bytes in hexadecimal.
fn bytes_label(bytes: &[u8]) -> Label {
    let uuid = bytes.len() == 16 && bytes[8] >> 6 == 0b10;
    if let Some(text) = str::from_utf8(bytes).ok().filter(|_| !uuid) {
        return text_label(text);
    }
    let mut digits = String::new();
    for (at, byte) in bytes.iter().enumerate() {
        let dash = if uuid && matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" };
        _ = write!(digits, "{dash}{byte:02x}");
    }
    Some(digits.into())
}

pub(super) fn labels(series: &Series) -> PolarsResult<Vec<Label>> {
    Ok(match series.dtype() {
        DataType::Float32 => series.f32()?.iter().map(|value| number_label(value?)).collect(),
        dtype if dtype.is_float() => {
            numbers(series, &DOUBLE)?.iter().copied().map(number_label).collect()
        }
        // Time zones are not built in, so such moments are written in UTC.
        DataType::Datetime(unit, Some(_)) => {
            labels(&series.to_physical_repr().cast(&DataType::Datetime(*unit, None))?)?
        }
        DataType::Binary => series.binary()?.iter().map(|bytes| bytes_label(bytes?)).collect(),
        _ => match series
            .strict_cast(&DataType::String)
            .ok()
            .filter(|cast| cast.dtype().is_string())
        {
            Some(cast) => cast.str()?.iter().map(|label| text_label(label?)).collect(),
            None => series
                .rechunk()
                .iter()
                .map(|value| if value.is_null() { None } else { text_label(&value.str_value()) })
                .collect(),
        },
    })
}
