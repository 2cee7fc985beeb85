//! One pass over the rows, in flat memory, that tells how they depend on each other.
//!
//! The first rows show what neighbours share, and the means of blocks what lasts longer.

use super::block_means::BlockMeans;
use super::duplicates::Duplicates;
use super::evenly_spaced;
use super::keys::Keys;
use super::order::{Alike, remove_span, span};
use super::series::{Series, inner, standardize};
use super::steps::MOST_CATEGORIES;
use crate::input::{Sets, View};
use crate::pick::Pick;
use crate::sampling::{Dependence, Finding, SHORT_DATA, positions};
use crate::threads::{chunks, fan_out};
use faer::Mat;

/// Fewer rows show no dependence beyond chance.
const FEWEST_ROWS: usize = 16;
/// The columns of a set that are looked at, beside its slowest.
const COLUMNS: usize = 24;
/// This many rows are all read for the blocks; then every second, every fourth and so on.
const UNTHINNED: usize = 8192;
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
    /// A variable by which the rows are sorted.
    Key,
    Categories(usize),
    Serial,
}

#[derive(Debug, Clone)]
pub(crate) struct Survey {
    is_declared_serial: bool,
    rows: usize,
    /// What the first rows show, and how far their likeness reaches.
    head: (Order, f64),
    keys: Keys,
    /// Not where there are classes, whose runs only the first rows are freed of.
    blocks: Option<BlockMeans>,
    duplicates: Duplicates,
}

fn copied(view: View, rows: Pick) -> Mat<f64> {
    let mut values = Mat::zeros(rows.len(), view.shape().1);
    view.copy_shifted(rows, &vec![0.0; values.ncols()], values.as_mut());
    values
}

/// The column with the largest lag-1 autocorrelation.
fn slowest(view: View, rows: Pick) -> usize {
    let (count, width) = (rows.len(), view.shape().1);
    let of_strip = |strip: std::ops::Range<usize>| {
        let (origin, mut values): (Vec<f64>, _) = (
            strip.clone().map(|j| view.get(rows.get(0), j)).collect(),
            Mat::zeros(count, strip.len()),
        );
        view.columns(strip).copy_shifted(rows, &origin, values.as_mut());
        let correlation = |j: usize| {
            let (column, of_means) =
                (values.col_as_slice(j), values.col(j).sum().powi(2) / count as f64);
            (inner(&column[1..], &column[..count - 1]) - of_means)
                / (inner(column, column) - of_means)
        };
        (0..origin.len()).map(correlation).collect::<Vec<_>>()
    };
    let all = fan_out(chunks(width, 16), 8 * count * width, of_strip).concat();
    (0..width)
        .filter(|&j| all[j].is_finite())
        .max_by(|&a, &b| all[a].total_cmp(&all[b]))
        .unwrap_or(0)
}

/// Each set as a series, the narrowest first, with covariates and classes taken out.
fn series<'a>(sets: &'a Sets, rows: Pick<'a>) -> impl ExactSizeIterator<Item = Series> + 'a {
    let classes =
        sets.sampling.classes.as_ref().map(|_| positions(sets.sampling.units(rows).strata));
    let z_scores = move |mut values: Mat<f64>| {
        for j in 0..values.ncols() {
            let column = values.col_as_slice_mut(j);
            standardize(column);
            for class in classes.iter().flatten() {
                let mean = class.iter().map(|&row| column[row]).sum::<f64>() / class.len() as f64;
                class.iter().for_each(|&row| column[row] -= mean);
            }
        }
        values
    };
    let covariates = sets.covariate_view().map(|view| span(z_scores(copied(view, rows))));
    let mut views = sets.views[..sets.schema.sets].to_vec();
    views.sort_by_key(|view| view.shape().1);
    views.into_iter().map(move |view| {
        let width = view.shape().1;
        let mut values = z_scores(if width <= COLUMNS {
            copied(view, rows)
        } else {
            let mut columns = evenly_spaced(width, COLUMNS);
            columns.extend(Some(slowest(view, rows)).filter(|slowest| !columns.contains(slowest)));
            Mat::from_fn(rows.len(), columns.len(), |i, j| view.get(rows.get(i), columns[j]))
        });
        covariates.iter().for_each(|span| remove_span(span, &mut values));
        Series::new(values, width)
    })
}

/// `of_key` has the effects of a variable by which the rows are sorted.
fn explain(alike: Option<Alike>, of_key: Option<Mat<f64>>) -> (Order, f64) {
    let Some(alike) = alike else { return (Order::None, 0.0) };
    if of_key
        .map(span)
        .is_some_and(|span| alike.is_explained_by(|values| remove_span(&span, values)))
    {
        return (Order::Key, alike.reach(false));
    }
    if let Some(count) = alike.categories() {
        return (Order::Categories(count), alike.reach(false));
    }
    Some(alike.reach(true))
        .filter(|reach| *reach > 1.0)
        .map_or((Order::None, 0.0), |reach| (Order::Serial, reach))
}

impl Survey {
    /// Begins with the first rows, of which there must be over [`SHORT_DATA`] if more will follow.
    pub fn of_all(sets: &Sets, rows: Pick) -> Self {
        let head = rows.part(0..rows.len().min(SHORT_DATA));
        let (keys, is_declared_serial) =
            (Keys::new(sets, head), sets.sampling.dependence == Dependence::Serial);
        let order = match head.len() {
            ..FEWEST_ROWS => (Order::None, 0.0),
            _ if is_declared_serial => {
                (Order::Serial, Alike::declared(series(sets, head)).reach(true))
            }
            _ => explain(Alike::among(series(sets, head), true), keys.effects(sets, head)),
        };
        let has_blocks = rows.len() > SHORT_DATA && sets.sampling.classes.is_none();
        let mut survey = Self {
            is_declared_serial,
            rows: 0,
            head: order,
            keys,
            blocks: has_blocks.then(|| BlockMeans::new(sets)),
            duplicates: Duplicates::new(&sets.schema),
        };
        survey.push(sets, rows);
        survey
    }

    pub fn push(&mut self, sets: &Sets, rows: Pick) {
        self.duplicates.push(sets, rows);
        let (first, end) = (self.rows, self.rows + rows.len());
        self.rows = end;
        let Some(blocks) = &mut self.blocks else { return };
        let next =
            |place: usize| place.next_multiple_of((place / UNTHINNED + 1).next_power_of_two());
        let places = std::iter::successors(Some(next(first)), |place| Some(next(place + 1)));
        let places: Vec<usize> = places.take_while(|place| *place < end).collect();
        let read: Vec<usize> = places.iter().map(|place| rows.get(place - first)).collect();
        blocks.push(sets, Pick::List(&read), &places);
        let past_head = places.partition_point(|place| *place < SHORT_DATA);
        self.keys.push(sets, Pick::List(&read[past_head..]));
    }

    /// What holds of all rows so far, and how far their likeness reaches.
    fn order(&self) -> (Order, f64) {
        let (head, reach) = self.head;
        let is_keyed = self.keys.any() && !matches!(head, Order::Serial);
        let blocks = self.blocks.as_ref().filter(|_| !is_keyed);
        let size = blocks.map_or(1, |blocks| blocks.size) as f64;
        // First rows that are all alike say only that the reach is longer than they can show.
        let reach = if reach > PERSISTENT * SHORT_DATA as f64 { reach.max(size) } else { reach };
        match (head, explain(blocks.and_then(BlockMeans::alike), None)) {
            (Order::None, _) if is_keyed => (Order::None, 0.0),
            (_, (Order::Serial, of_blocks)) => (Order::Serial, reach.max(of_blocks * size)),
            (Order::Serial, _) => (Order::Serial, reach),
            (_, sorted @ (Order::Categories(_), _)) => sorted,
            // Steps as frequent as those of the first rows would be too many in all.
            (Order::Categories(count), _)
                if !is_keyed && count * self.rows > 2 * MOST_CATEGORIES * SHORT_DATA =>
            {
                (Order::Serial, reach)
            }
            _ => (head, reach),
        }
    }

    pub fn finding(&self) -> Finding {
        let (order, reach) = self.order();
        if self.is_declared_serial || matches!(order, Order::Serial) {
            let run = ((REACHES_IN_A_RUN * reach) as usize).max(SHORTEST_RUN);
            let persistent = reach > PERSISTENT * self.rows as f64;
            let run = run.min(self.rows / FEWEST_RUNS).max(1);
            return Finding::Serial {
                run,
                gap: ((REACHES_IN_A_GAP * reach) as usize).min(run),
                persistent,
            };
        }
        match order {
            _ if self.rows >= FEWEST_ROWS && self.duplicates.are_beyond_chance() => {
                Finding::Duplicates
            }
            Order::None => Finding::Independent,
            _ => Finding::Sorted,
        }
    }
}
