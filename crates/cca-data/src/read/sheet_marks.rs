//! The decimal mark of a sheet's text cells. Cells that hold numbers have none.

use super::text::Cells;
use crate::DecimalMark;
use calamine::{DataRef, DataType};

#[derive(Clone, Copy, Default)]
struct Column {
    /// How many text cells prove each mark.
    votes: [usize; 2],
    /// It has text such as `1.151`, whose value hangs on the mark.
    in_doubt: bool,
    has_numbers: bool,
}

#[derive(Default)]
pub(super) struct SheetMarks(Vec<Column>);

impl SheetMarks {
    pub fn see(&mut self, column: usize, value: &DataRef) {
        self.0.resize(self.0.len().max(column + 1), Column::default());
        let column = &mut self.0[column];
        column.has_numbers |= value.is_float() || value.is_int();
        match value.get_string().map(|text| Cells::possible_marks(text.as_bytes())) {
            Some([Some(_), Some(_)]) => column.in_doubt = true,
            Some([Some(mark), _] | [_, Some(mark)]) => column.votes[mark as usize] += 1,
            _ => {}
        }
    }

    /// Stray text among numbers has no common source with the text of other columns, so only its
    /// own column speaks for it. Decimal commas that nothing hangs on need no decision.
    pub fn elected(&self) -> Option<DecimalMark> {
        let in_doubt = || self.0.iter().filter(|column| column.in_doubt);
        let strays = in_doubt().any(|column| column.has_numbers);
        let voters = self.0.iter().filter(|column| column.in_doubt || !strays);
        let votes = [0, 1].map(|mark| voters.clone().map(|column| column.votes[mark]).sum());
        Cells::elected(votes).filter(|mark| *mark == DecimalMark::Point || in_doubt().count() > 0)
    }
}
