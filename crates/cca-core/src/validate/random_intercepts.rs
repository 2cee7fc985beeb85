//! The covariates' slopes in grouped rows, by generalized least squares with a random intercept.
//!
//! Ordinary least squares leaks some of the groups' effects into the slopes. Its residuals are then
//! less alike within groups than the errors were, and held-out rows inherit an error that goes with
//! the fit's own.

use crate::dependence::evenly_spaced;
use crate::input::Sets;
use crate::linalg::{
    add_product, cholesky, gram, product, reciprocal, scale_rows, solve_cholesky, whitener,
    whitener_of_columns,
};
use crate::model::Model;
use crate::pick::Pick;
use crate::sampling::Units;
use faer::{Mat, MatRef};

/// Keeps the variance ratio finite where the rows of each group are alike.
const LEAST_WITHIN: f64 = 1e-6;
/// The variance ratio and the slopes are estimated in turn, and settle within so many rounds.
const ROUNDS: usize = 5;
/// With more groups than this for each covariate, the two kinds of slopes differ too little to matter.
const AMPLE_GROUPS: usize = 50;
/// The slopes' error is that of the groups, which so many rows show as well as all.
const MOST_ROWS: usize = 20_000;
/// Chance seldom gives more than this multiple of the change that it gives on average.
const BY_CHANCE: f64 = 1.5;
/// Covariates that leave less than this of the groups' means have left only rounding.
const NOTHING_LEFT: f64 = 1e-6;

struct Groups<'a> {
    of_row: &'a [usize],
    sizes: Vec<f64>,
}

impl<'a> Groups<'a> {
    /// `None` if each row is its own.
    fn of(units: &'a Units) -> Option<Self> {
        let mut sizes = vec![0.0; units.count()];
        units.of_row.iter().for_each(|&group| sizes[group] += 1.0);
        (sizes.len() < units.of_row.len()).then_some(Self { of_row: &units.of_row, sizes })
    }

    /// For each row, the mean of its group.
    fn means(&self, values: &Mat<f64>) -> Mat<f64> {
        let mut means = Mat::<f64>::zeros(self.sizes.len(), values.ncols());
        for j in 0..values.ncols() {
            for (&group, value) in self.of_row.iter().zip(values.col_as_slice(j)) {
                means[(group, j)] += value / self.sizes[group];
            }
        }
        Mat::from_fn(values.nrows(), values.ncols(), |row, j| means[(self.of_row[row], j)])
    }

    /// For each row, the fraction of its group's mean whose removal makes the rows independent.
    fn shrinkage(&self, residuals: &Mat<f64>, means: &Mat<f64>) -> Vec<f64> {
        let columns =
            means.col_iter().zip(residuals.col_iter()).filter(|(_, all)| all.norm_l2() > 0.0);
        let fractions: Vec<f64> =
            columns.map(|(means, all)| (means.norm_l2() / all.norm_l2()).powi(2)).collect();
        let between = fractions.iter().sum::<f64>() * reciprocal(fractions.len() as f64);
        let (rows, groups) = (self.of_row.len() as f64, self.sizes.len() as f64);
        let within = (1.0 - between).max(LEAST_WITHIN) / (rows - groups);
        let ratio = ((between / within - groups) / rows).max(0.0);
        self.of_row
            .iter()
            .map(|&group| 1.0 - (1.0 + self.sizes[group] * ratio).sqrt().recip())
            .collect()
    }

    /// How much of a `change` in the slopes on an orthonormal design is the error of least squares.
    /// The rest shows that slopes between groups differ from those within (Hausman 1978).
    fn fraction_by_chance(
        &self,
        change: MatRef<f64>,
        residuals: &Mat<f64>,
        design: &Mat<f64>,
    ) -> f64 {
        let means = self.means(residuals);
        let explained = change
            .col_iter()
            .zip(means.col_iter())
            .map(|(own, means)| (own.norm_l2() * reciprocal(means.norm_l2())).powi(2));
        let by_chance =
            (self.means(design).squared_norm_l2() - 1.0) / (self.sizes.len() - 1) as f64;
        (BY_CHANCE * by_chance * change.ncols() as f64 / explained.sum::<f64>()).min(1.0)
    }

    /// Turns `residuals` into those of generalized least squares on `design`. Returns the change in
    /// the slopes, and the degrees of freedom that the fit took from the groups' means.
    fn refit(&self, residuals: &mut Mat<f64>, design: &Mat<f64>) -> (Mat<f64>, f64) {
        let (mut change, mut between) = (Mat::zeros(design.ncols(), residuals.ncols()), 0.0);
        let design_means = self.means(design);
        for _ in 0..ROUNDS {
            let means = self.means(residuals);
            let shrinkage = self.shrinkage(residuals, &means);
            let whitened = |values: &Mat<f64>, mut means: Mat<f64>| {
                scale_rows(&mut means, &shrinkage);
                values - means
            };
            let white = whitened(design, design_means.clone());
            let Some(lower) = cholesky(gram(white.as_ref())) else { break };
            let products = product(white.transpose(), whitened(residuals, means).as_ref());
            let slopes = solve_cholesky(lower.as_ref(), products.as_ref());
            add_product(residuals.as_mut(), design.as_ref(), slopes.as_ref(), -1.0);
            change += slopes;
            between = product(self.means(&white).as_ref(), whitener(lower.as_ref()).as_ref())
                .squared_norm_l2();
        }
        (change, between)
    }
}

/// Residuals that can stand in for the errors in a null draw: those of the refit, with the parts
/// between and within groups each scaled up for the degrees of freedom that they lost.
pub(super) fn like_errors(
    residuals: &Mat<f64>,
    design: &Mat<f64>,
    sets: &Sets,
) -> Option<Mat<f64>> {
    let units = (design.ncols() > 1 && sets.sampling.design().grouped)
        .then(|| sets.sampling.units(sets.all()))?;
    let (groups, mut residuals) = (Groups::of(&units)?, residuals.clone());
    let (_, between) = groups.refit(&mut residuals, design);
    let factor = |lost: f64, of: usize| {
        Some(1.0 - lost / of as f64)
            .filter(|left| *left > NOTHING_LEFT)
            .map_or(1.0, |left| left.sqrt().recip())
    };
    let means = groups.means(&residuals);
    let within =
        (residuals - &means) * factor(design.ncols() as f64 - between, sets.rows() - units.count());
    Some(within + means * factor(between, units.count()))
}

/// Gives a model that will score held-out groups the slopes of the refit to its `training` rows,
/// which stand for so many `units`.
pub(super) fn correct_slopes(model: &mut Model, sets: &Sets, training: &[usize], units: usize) {
    let (schema, preparation) = (&sets.schema, &mut model.preparation);
    let Some(view) = sets.covariate_view() else { return };
    if units > AMPLE_GROUPS * view.shape().1
        || model.design.weighted
        || sets.sampling.finding.is_serial()
    {
        return;
    }
    let rows: Vec<usize> =
        evenly_spaced(training.len(), MOST_ROWS).into_iter().map(|at| training[at]).collect();
    let (rows, units) = (Pick::List(&rows), sets.sampling.units(Pick::List(&rows)));
    let Some(groups) = Groups::of(&units) else { return };
    let covariates = preparation.centred_covariates(schema, view, rows);
    let to_white = whitener_of_columns(&covariates);
    let mut design =
        Mat::full(rows.len(), 1 + to_white.ncols(), (rows.len() as f64).sqrt().recip());
    design.get_mut(.., 1..).copy_from(product(covariates.as_ref(), to_white.as_ref()));
    for set in 0..schema.sets {
        let mut residuals = preparation.residuals(sets, set, rows);
        let (change, _) = groups.refit(&mut residuals, &design);
        let fraction = groups.fraction_by_chance(change.get(1.., ..), &residuals, &design);
        if let Some(slopes) = &mut preparation.slopes {
            add_product(
                slopes.get_mut(.., schema.columns(set)),
                to_white.as_ref(),
                change.get(1.., ..),
                fraction,
            );
        }
    }
}
