//! The decimal mark of a sheet's text cells. Cells that hold numbers have none.

use crate::read::text::Cells;
use crate::{DataError, DecimalMark, Result};
use calamine::{DataRef, DataType};

#[derive(Clone, Default)]
struct Column {
    /// How many text cells prove each mark.
    votes: [usize; 2],
    /// Its first text such as `1.151`, whose value hangs on the mark, and that cell's row.
    doubtful: Option<(u32, String)>,
    has_numbers: bool,
}

#[derive(Default)]
pub(super) struct SheetMarks(Vec<Column>);

impl SheetMarks {
    pub fn see(&mut self, row: u32, column: usize, value: &DataRef) {
        self.0.resize(self.0.len().max(column + 1), Column::default());
        let column = &mut self.0[column];
        column.has_numbers |= value.is_float() || value.is_int();
        let Some(text) = value.get_string() else { return };
        match Cells::possible_marks(text.as_bytes()) {
            [Some(_), Some(_)] => _ = column.doubtful.get_or_insert_with(|| (row, text.into())),
            [Some(mark), _] | [_, Some(mark)] => column.votes[mark as usize] += 1,
            _ => {}
        }
    }

    /// The mark that most text cells prove. Decimal commas that nothing hangs on need no decision.
    pub fn elected(&self, file: &str) -> Result<Option<DecimalMark>> {
        let votes = [0, 1].map(|mark| self.0.iter().map(|column| column.votes[mark]).sum());
        let (mark, mut in_doubt) =
            (Cells::elected(votes), self.0.iter().filter(|column| column.doubtful.is_some()));
        if mark != Some(DecimalMark::Comma) {
            return Ok(mark);
        }
        let needed = in_doubt.clone().next().is_some();
        // Text among numbers need not have the same source as the text of other columns.
        let stray = in_doubt.find(|column| column.has_numbers && column.votes == [0, 0]);
        match stray.and_then(|column| column.doubtful.as_ref()) {
            None => Ok(mark.filter(|_| needed)),
            Some((row, text)) => Err(DataError::unusable(
                file,
                format!(
                    "has the text {text:?} among numbers in row {}, and decimal commas in other \
                     columns' text; store it as a number, or give the decimal mark",
                    row + 1
                ),
            )),
        }
    }
}
