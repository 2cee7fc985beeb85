//! What the order of some rows says of them.

use super::series::{Series, standardize};
use super::steps;
use crate::input::pairs_of;
use crate::linalg::{add_product, product, whitener_of_columns};
use faer::Mat;

/// The reach is taken among this many sets at most.
const MOST_SETS: usize = 4;

/// The sets whose neighbouring rows are alike, if two or more are.
pub(super) struct Alike(Vec<Series>);

/// An orthonormal basis of some columns once they are centred.
pub(super) fn span(mut columns: Mat<f64>) -> Mat<f64> {
    (0..columns.ncols()).for_each(|j| _ = standardize(columns.col_as_slice_mut(j)));
    product(columns.as_ref(), whitener_of_columns(&columns).as_ref())
}

pub(super) fn remove_span(span: &Mat<f64>, values: &mut Mat<f64>) {
    if span.ncols() > 0 {
        let along = product(span.transpose(), values.as_ref());
        add_product(values.as_mut(), span.as_ref(), along.as_ref(), -1.0);
    }
}

impl Alike {
    /// Takes sets from `all` only while two can still be found.
    pub fn among(all: impl ExactSizeIterator<Item = Series>, far: bool) -> Option<Self> {
        let (mut left, mut found) = (all.len(), Vec::new());
        for series in all {
            left -= 1;
            found.extend(series.is_alike(far).then_some(series));
            if found.len() + left < 2 || found.len() == MOST_SETS {
                break;
            }
        }
        (found.len() >= 2).then_some(Self(found))
    }

    /// All sets, on the user's word.
    pub fn declared(all: impl Iterator<Item = Series>) -> Self {
        Self(all.filter(|series| series.values.ncols() > 0).take(MOST_SETS).collect())
    }

    /// See [`Series::reach`].
    pub fn reach(&self, far: bool) -> f64 {
        pairs_of(self.0.len()).map(|(a, b)| self.0[a].reach(&self.0[b], far)).fold(0.0, f64::max)
    }

    pub fn alternates(&self) -> bool {
        self.0.iter().all(Series::alternates)
    }

    /// See [`Series::period`]. What the sets share is the cycle of any of them.
    pub fn period(&self) -> usize {
        self.0.first().and_then(Series::period).unwrap_or(0)
    }

    /// Whether no likeness of next neighbours is left once `remove` has been at the columns.
    pub fn is_explained_by(&self, remove: impl Fn(&mut Mat<f64>)) -> bool {
        let rest = self.0.iter().map(|series| series.without(&remove));
        Self::among(rest, false).is_none_or(|rest| rest.reach(false) <= 1.0)
    }

    /// Whether the `factors` of one set leave no likeness in any other.
    pub fn is_designed(&self, factors: impl Fn(usize) -> Option<Mat<f64>>) -> bool {
        self.0.iter().any(|design| {
            factors(design.set).map(span).is_some_and(|span| {
                let mut others = self.0.iter().filter(|other| other.set != design.set);
                others
                    .all(|other| !other.without(|values| remove_span(&span, values)).is_alike(true))
            })
        })
    }

    /// The number of categories by which the rows are sorted, if that is all there is to it.
    pub fn categories(&self) -> Option<usize> {
        let rows = self.0[0].values.nrows();
        let mut all = Mat::zeros(rows, self.0.iter().map(|series| series.values.ncols()).sum());
        let columns = self.0.iter().flat_map(|series| series.values.col_iter());
        all.col_iter_mut().zip(columns).for_each(|(mut into, column)| into.copy_from(column));
        let explains =
            |cuts: &Vec<usize>| self.is_explained_by(|values| steps::centre_runs(values, cuts));
        steps::better_than_drift(&all).into_iter().find(explains).map(|cuts| cuts.len() - 1)
    }
}
