//! A method's own table, as it is stored.

use crate::table::{Column, Table, Values};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct TableRecord {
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

impl TableRecord {
    pub fn of(table: &Table) -> Self {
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
