//! A column of ids that nobody asked for, whose repeats show that rows belong together.

use crate::identifiers::{BLANK, names_subjects};
use crate::read::Kind;
use crate::source::ColumnId;
use crate::{Result, Source};
use cca_core::{Note, NoteKind};

/// Enough to reach the second wave of a panel.
const ROWS: usize = 200_000;
/// Fewer distinct values are categories, such as the arms of a trial.
const FEWEST_IDS: usize = 10;
/// Fewer repeats than this fraction of the rows hardly move a test.
const MATERIAL: f64 = 0.05;
/// A value that more than this fraction of the rows share is no subject, but a word for none.
const LARGEST_GROUP: f64 = 0.25;

impl Source {
    /// Among the `unused` columns that are named like ids and repeat, the one with the widest groups.
    pub(crate) fn repeated_ids(
        &self,
        unused: impl Iterator<Item = ColumnId>,
    ) -> Result<Option<(ColumnId, Note)>> {
        let is_id = |column: &ColumnId| {
            let info = self.info(*column);
            names_subjects(&info.name) && !matches!(info.kind, Kind::Nested(_) | Kind::Void)
        };
        let ids: Vec<ColumnId> = unused.filter(is_id).collect();
        let repeating = |(column, mut keys): (ColumnId, Vec<u64>)| {
            keys.retain(|key| *key != BLANK);
            keys.sort_unstable();
            let sizes = keys.chunk_by(|a, b| a == b).map(<[u64]>::len);
            let (distinct, largest, rows) =
                (sizes.clone().count(), sizes.max()?, keys.len() as f64);
            let repeats = distinct as f64 <= (1.0 - MATERIAL) * rows
                && largest as f64 <= LARGEST_GROUP * rows;
            (distinct >= FEWEST_IDS && repeats).then_some((distinct, column))
        };
        let widest = self.keys(&ids, ROWS, |_| false)?.into_iter().filter_map(repeating).min();
        Ok(widest.map(|(_, column)| {
            let message = format!(
                "Column {:?} repeats, so rows with the same value were taken for a group; to overrule \
                 that, give other groups or set dependence to none.",
                self.name(column)
            );
            (column, Note::new(NoteKind::RepeatedIds, message))
        }))
    }
}
