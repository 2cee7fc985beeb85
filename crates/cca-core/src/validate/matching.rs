//! Matching the components of two fits, since near-tied ones swap.

use crate::linalg::{product, reciprocal, scale_columns};
use crate::model::Model;
use crate::moments::RFactor;
use faer::{Mat, MatRef};

/// A model's standardized weights and loadings, with all sets one above another.
pub(super) struct Profile {
    pub weights: Option<Mat<f64>>,
    pub loadings: Mat<f64>,
}

fn stacked<'a>(parts: impl Iterator<Item = MatRef<'a, f64>>) -> Mat<f64> {
    let parts: Vec<_> = parts.collect();
    RFactor::stack(&parts, parts[0].ncols()).view().to_owned()
}

impl Profile {
    pub fn of(model: &Model) -> Self {
        let weights: Option<Vec<Mat<f64>>> =
            model.sets().iter().map(|set| set.standardized_weights()).collect();
        Self {
            weights: weights.map(|weights| stacked(weights.iter().map(Mat::as_ref))),
            loadings: stacked(model.sets().iter().map(|set| set.loadings())),
        }
    }

    /// For each of our components, the closest one of `other` and its sign; the closest pairs
    /// are matched first.
    pub fn matches(&self, other: &Self) -> Vec<Option<(usize, f64)>> {
        // Weights times loadings approximate the correlation of the two fits' scores.
        let affinity = match &other.weights {
            Some(weights) => product(self.loadings.transpose(), weights.as_ref()),
            None => product(
                unit_columns(&self.loadings).transpose(),
                unit_columns(&other.loadings).as_ref(),
            ),
        };
        let (ours, theirs) = affinity.shape();
        let mut candidates: Vec<(usize, usize)> =
            (0..ours).flat_map(|i| (0..theirs).map(move |j| (i, j))).collect();
        candidates.sort_unstable_by(|&a, &b| affinity[b].abs().total_cmp(&affinity[a].abs()));
        let (mut matches, mut taken) = (vec![None; ours], vec![false; theirs]);
        for (i, j) in candidates {
            if matches[i].is_none() && !std::mem::replace(&mut taken[j], true) {
                matches[i] = Some((j, affinity[(i, j)].signum()));
            }
        }
        matches
    }
}

pub(super) fn unit_columns(matrix: &Mat<f64>) -> Mat<f64> {
    let mut unit = matrix.clone();
    scale_columns(&mut unit, |j| reciprocal(matrix.col(j).norm_l2()));
    unit
}
