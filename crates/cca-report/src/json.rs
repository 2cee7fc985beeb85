//! The report as JSON: tidy tables at full precision.

use crate::Report;
use cca_core::table::{Table, Values};
use serde::ser::{Serialize, SerializeMap, Serializer};
use std::io;

#[derive(serde::Serialize)]
struct Document<'a> {
    schema: u32,
    method: &'a str,
    rows_read: usize,
    rows_used: usize,
    verdict: Verdict,
    notes: Vec<Note<'a>>,
    tables: Tables,
}

#[derive(serde::Serialize)]
struct Verdict {
    confirmed_pairs: Option<usize>,
    message: String,
}

#[derive(serde::Serialize)]
struct Note<'a> {
    kind: &'a str,
    message: &'a str,
}

struct Tables(Vec<Table>);
struct Rows<'a>(&'a Table);
struct Row<'a>(&'a Table, usize);

impl Serialize for Tables {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|table| (&table.name, Rows(table))))
    }
}

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..self.0.rows()).map(|row| Row(self.0, row)))
    }
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Self(table, row), mut map) =
            (self, serializer.serialize_map(Some(self.0.columns.len()))?);
        table.columns.iter().try_for_each(|column| match &column.values {
            Values::Text(cells) => map.serialize_entry(&column.name, &*cells[*row]),
            Values::Count(cells) => map.serialize_entry(&column.name, &cells[*row]),
            // serde_json writes null for a number that is not finite.
            Values::Number(cells) => map.serialize_entry(&column.name, &cells[*row]),
        })?;
        map.end()
    }
}

/// The document of [`Report::to_json`], in any format.
impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (analysis, model) = (&*self.analysis, &self.analysis.model);
        let document = Document {
            schema: 1,
            method: model.method(),
            rows_read: model.rows_read(),
            rows_used: model.rows(),
            verdict: Verdict {
                confirmed_pairs: analysis.verdict.confirmed,
                message: analysis.verdict.to_string(),
            },
            notes: analysis
                .all_notes()
                .map(|note| Note { kind: note.kind.name(), message: &note.message })
                .collect(),
            tables: Tables(self.tables()),
        };
        document.serialize(serializer)
    }
}

impl Report<'_> {
    /// Writes the report as one line of JSON.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_json(&self, mut out: impl io::Write) -> io::Result<()> {
        serde_json::to_writer(&mut out, self)?;
        writeln!(out)
    }

    /// The report as one line of JSON.
    pub fn to_json(&self) -> String {
        let mut bytes = Vec::new();
        // Writing to memory cannot fail, and JSON is UTF-8.
        self.write_json(&mut bytes)
            .ok()
            .and_then(|()| String::from_utf8(bytes).ok())
            .unwrap_or_default()
    }
}
