//! A panel that is stored wave after wave, so that a subject's rows lie far apart.

use super::columns::series;
use super::evenly_spaced;
use super::steps::MOST_CATEGORIES;
use crate::input::Sets;
use crate::pick::Pick;

/// Shorter periods are those of seasons, which are looked for in any series.
const FEWEST_SUBJECTS: usize = 13;
/// The rows that are looked at for each number of waves.
const ROWS: usize = 300;

/// The number of subjects, if the rows are a few complete waves.
pub(super) fn subjects(sets: &Sets, rows: Pick) -> Option<usize> {
    let is_panel = |&waves: &usize| {
        let subjects = rows.len() / waves;
        let some = evenly_spaced(subjects, ROWS / waves);
        let seen: Vec<usize> = (0..waves)
            .flat_map(|wave| some.iter().map(move |subject| rows.get(wave * subjects + subject)))
            .collect();
        let cuts: Vec<usize> = (0..=waves).map(|wave| wave * some.len()).collect();
        let mut alike =
            series(sets, Pick::List(&seen), &cuts).map(|series| series.is_alike_at(some.len()));
        // The last set alone could not make two.
        alike.by_ref().take(sets.schema.sets - 1).any(|is_alike| is_alike)
            && alike.any(|is_alike| is_alike)
    };
    let mut whole = (2..=MOST_CATEGORIES)
        .rev()
        .filter(|waves| rows.len().is_multiple_of(*waves) && rows.len() >= FEWEST_SUBJECTS * waves);
    whole.find(is_panel).map(|waves| rows.len() / waves)
}
