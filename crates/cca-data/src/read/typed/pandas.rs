//! What pandas says of its index and categories in the Parquet and Arrow files that it writes.

use crate::read::{ColumnInfo, Kind, Role};
use polars::prelude::*;
use serde_json::Value;
use std::collections::HashSet;
use std::ops::Range;

/// The key of the file's metadata under which it does so.
pub(super) const KEY: &str = "pandas";

/// An index that is stored only as a description.
#[derive(Debug, Clone)]
pub(super) struct RangeIndex {
    pub name: Option<String>,
    pub start: i64,
    step: i64,
    pub rows: usize,
}

impl RangeIndex {
    fn of(index: &Value) -> Option<Self> {
        let [start, stop, step] = ["start", "stop", "step"].map(|key| index[key].as_i64());
        let (start, step) = (start?, step?);
        let rows =
            stop?.checked_sub(start)?.checked_add(step - step.signum())?.checked_div(step)?;
        let name = index["name"].as_str().map(Into::into);
        Some(Self { name, start, step, rows: rows.max(0) as usize })
    }

    /// The name that it would have if it were stored.
    pub fn stored_name(&self) -> &str {
        self.name.as_deref().unwrap_or("__index_level_0__")
    }

    /// It only counts the rows, as the index of a frame that was given none.
    pub fn is_default(&self) -> bool {
        self.name.is_none() && (self.start, self.step) == (0, 1)
    }

    pub fn column(&self) -> ColumnInfo {
        let column = ColumnInfo::new(self.stored_name(), Kind::Number { bits: 64 });
        ColumnInfo {
            role: if self.is_default() { Role::RowCount } else { Role::RowLabels },
            ..column
        }
    }

    pub fn labels(&self, rows: Range<usize>) -> Series {
        rows.map(|row| self.start.wrapping_add(self.step.wrapping_mul(row as i64))).collect()
    }
}

#[derive(Debug, Default)]
pub(super) struct Pandas {
    index: HashSet<String>,
    categories: HashSet<String>,
    /// Of the frame, also those that became folders.
    pub columns: HashSet<String>,
    pub range: Option<RangeIndex>,
}

impl Pandas {
    /// Metadata that make no sense say nothing.
    pub fn parse(json: Option<&str>) -> Self {
        let all: Value = json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        let list = |key: &str| all[key].as_array().into_iter().flatten();
        let categories = list("columns").filter(|column| column["pandas_type"] == "categorical");
        let text = |name: &Value| name.as_str().map(String::from);
        Self {
            index: list("index_columns").filter_map(text).collect(),
            categories: categories.filter_map(|column| text(&column["field_name"])).collect(),
            columns: list("columns").filter_map(|column| text(&column["field_name"])).collect(),
            range: list("index_columns").find_map(RangeIndex::of),
        }
    }

    pub fn describe(&self, mut column: ColumnInfo) -> ColumnInfo {
        column.is_category |= self.categories.contains(&column.name);
        if self.index.contains(&column.name) {
            column.role = Role::RowLabels;
        }
        column
    }
}
