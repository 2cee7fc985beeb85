//! One pass over the rows, in flat memory, that tells how they depend on each other.
//!
//! The first rows show what neighbours share, and the means of blocks what lasts longer.

use super::block_means::BlockMeans;
use super::duplicates::Duplicates;
use super::keys::Keys;
use super::order::{Alike, remove_span, span};
use super::steps::MOST_CATEGORIES;
use super::{columns::series, design, waves};
use crate::input::Sets;
use crate::pick::Pick;
use crate::sampling::{Dependence, Finding, SHORT_DATA};
use crate::threads::both;
use faer::Mat;

/// Fewer rows show no dependence beyond chance.
const FEWEST_ROWS: usize = 16;
/// This many rows are all read for the blocks; then every second, every fourth and so on.
const UNTHINNED: usize = 4096;
/// Runs are three times the reach, so that they lose a thirtieth of a variance.
const REACHES_IN_A_RUN: f64 = 3.0;
/// Over this fraction of the reach, the product of two sets' autocorrelations falls below 1%.
const REACHES_IN_A_GAP: f64 = 0.5;
/// Shorter runs leave too few rows to prewhiten.
const SHORTEST_RUN: usize = 16;
/// Two for each of five folds.
const FEWEST_RUNS: usize = 10;
/// A likeness that reaches over more than this fraction of the rows leaves nothing to resample.
const PERSISTENT: f64 = 0.25;

/// What explains the likeness of neighbours.
#[derive(Debug, Clone, Copy)]
enum Order {
    None,
    /// A variable by which the rows are sorted, or one that alternates.
    Key,
    /// The factors of one set.
    Design,
    Categories(usize),
    Serial {
        period: usize,
    },
}

#[derive(Debug, Clone)]
pub(crate) struct Survey {
    rows: usize,
    /// What the first rows show, and how far their likeness reaches.
    head: (Order, f64),
    /// The subjects of each wave, if the rows that came first are a whole panel.
    subjects: Option<usize>,
    keys: Keys,
    /// Not where there are classes, whose runs only the first rows are freed of.
    blocks: Option<BlockMeans>,
    duplicates: Duplicates,
}

/// `of_key` has the effects of a variable by which the rows are sorted.
fn explain(alike: Option<Alike>, of_key: Option<Mat<f64>>) -> (Order, f64) {
    let Some(alike) = alike else { return (Order::None, 0.0) };
    if alike.alternates()
        || of_key
            .map(span)
            .is_some_and(|span| alike.is_explained_by(|values| remove_span(&span, values)))
    {
        return (Order::Key, alike.reach(false));
    }
    if let Some(count) = alike.categories() {
        return (Order::Categories(count), alike.reach(false));
    }
    Some(serial(&alike)).filter(|(_, reach)| *reach > 1.0).unwrap_or((Order::None, 0.0))
}

fn serial(alike: &Alike) -> (Order, f64) {
    (Order::Serial { period: alike.period() }, alike.reach(true))
}

impl Survey {
    /// Begins with the first rows, of which there must be over [`SHORT_DATA`] if more will follow.
    pub fn of_all(sets: &Sets, rows: Pick) -> Self {
        let head = rows.part(0..rows.len().min(SHORT_DATA));
        let (keys, is_declared_serial) =
            (Keys::new(sets, head), sets.sampling.dependence == Dependence::Serial);
        let has_blocks = rows.len() > SHORT_DATA && sets.sampling.classes.is_none();
        let of_key = keys.effects(sets, head);
        let mut survey = Self {
            rows: 0,
            head: (Order::None, 0.0),
            subjects: None,
            keys,
            blocks: has_blocks.then(|| BlockMeans::new(sets)),
            duplicates: Duplicates::new(&sets.schema),
        };
        let order = || match head.len() {
            ..FEWEST_ROWS if is_declared_serial => (Order::Serial { period: 0 }, 0.0),
            ..FEWEST_ROWS => (Order::None, 0.0),
            _ if is_declared_serial => serial(&Alike::declared(series(sets, head, &[]))),
            _ => match Alike::among(series(sets, head, &[]), true) {
                Some(alike) if alike.is_designed(|set| design::factors(sets, set, head)) => {
                    (Order::Design, 0.0)
                }
                alike => explain(alike, of_key),
            },
        };
        let work = 256 * rows.len() * sets.schema.width();
        let ((order, subjects), ()) = both(
            work,
            || both(work, order, || waves::subjects(sets, rows)),
            || survey.push(sets, rows),
        );
        let subjects = subjects.filter(|subjects| match order.0 {
            Order::None => true,
            // The waves may differ in their means.
            Order::Categories(count) => count * subjects == rows.len(),
            Order::Key | Order::Design | Order::Serial { .. } => false,
        });
        Self { head: order, subjects, ..survey }
    }

    pub fn push(&mut self, sets: &Sets, rows: Pick) {
        let (first, end) = (self.rows, self.rows + rows.len());
        self.rows = end;
        let follow = || {
            let Some(blocks) = &mut self.blocks else { return };
            let next = |place: usize| {
                let step = (place / UNTHINNED + 1).next_power_of_two();
                (place + step - 1) & !(step - 1)
            };
            let places = std::iter::successors(Some(next(first)), |place| Some(next(place + 1)));
            let places: Vec<usize> = places.take_while(|place| *place < end).collect();
            let read: Vec<usize> = places.iter().map(|place| rows.get(place - first)).collect();
            blocks.push(sets, Pick::List(&read), &places);
            let past_head = places.partition_point(|place| *place < SHORT_DATA);
            self.keys.push(sets, Pick::List(&read[past_head..]));
        };
        both(512 * rows.len(), follow, || self.duplicates.push(sets, rows));
    }

    /// What holds of all rows so far, and how far their likeness reaches.
    fn order(&self) -> (Order, f64) {
        let (head, reach) = self.head;
        let is_keyed = matches!(head, Order::Design)
            || self.keys.any() && !matches!(head, Order::Serial { .. });
        let blocks = self.blocks.as_ref().filter(|_| !is_keyed);
        let size = blocks.map_or(1, |blocks| blocks.size) as f64;
        // First rows that are all alike say only that the reach is longer than they can show.
        let reach = if reach > PERSISTENT * SHORT_DATA as f64 { reach.max(size) } else { reach };
        let acyclic = Order::Serial { period: 0 };
        match (head, explain(blocks.and_then(BlockMeans::alike), None)) {
            (Order::None, _) if is_keyed => (Order::None, 0.0),
            (Order::Serial { .. }, (Order::Serial { .. }, of_blocks)) => {
                (head, reach.max(of_blocks * size))
            }
            (_, (Order::Serial { .. }, of_blocks)) => (acyclic, reach.max(of_blocks * size)),
            (Order::Serial { .. }, _) => (head, reach),
            (_, sorted @ (Order::Categories(_), _)) => sorted,
            // Steps as frequent as those of the first rows would be too many in all.
            (Order::Categories(count), _)
                if !is_keyed && count * self.rows > 2 * MOST_CATEGORIES * SHORT_DATA =>
            {
                (acyclic, reach)
            }
            _ => (head, reach),
        }
    }

    pub fn finding(&self) -> Finding {
        let (order, reach) = self.order();
        if let Order::Serial { period } = order {
            let run = ((REACHES_IN_A_RUN * reach) as usize).max(SHORTEST_RUN);
            let persistent = reach > PERSISTENT * self.rows as f64;
            let run = run.min(self.rows / FEWEST_RUNS).max(1);
            return Finding::Serial {
                run,
                gap: ((REACHES_IN_A_GAP * reach) as usize).min(run),
                period,
                persistent,
            };
        }
        let waves = self.subjects.map(|subjects| Finding::Waves { subjects });
        match order {
            _ if self.rows >= FEWEST_ROWS && self.duplicates.are_beyond_chance() => {
                Finding::Duplicates
            }
            Order::None => waves.unwrap_or(Finding::Independent),
            _ => waves.unwrap_or(Finding::Sorted),
        }
    }
}
