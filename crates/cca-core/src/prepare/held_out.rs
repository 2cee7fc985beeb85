//! The scores of held-out rows that are known only by their moments.

use super::Preparation;
use crate::linalg::product;
use crate::moments::{Moments, Term};
use crate::score_sums::ScoreSums;
use faer::{Mat, RowRef};

impl Preparation {
    /// The sums of the scores that linear `weights` give to the rows that `moments` summarizes.
    pub fn score_sums(&self, moments: &Moments, weights: &[&Mat<f64>]) -> ScoreSums {
        let (first_moments, data) = (&moments.first_moments, moments.scatter.data());
        let schema = &*first_moments.schema;
        let differences: Vec<f64> = self.mean_differences(first_moments).collect();
        let on_covariates = |set: usize| {
            Some(-product(
                self.slopes.as_ref()?.get(.., schema.columns(set)),
                weights[set].as_ref(),
            ))
        };
        let on_covariates: Vec<_> = (0..weights.len()).map(on_covariates).collect();
        // A score is a sum of terms: one for its set, and one for the covariates.
        let terms = |set: usize| {
            let covariates =
                on_covariates[set].iter().map(|own| (schema.covariate_columns(), own.as_ref()));
            [(schema.columns(set), weights[set].as_ref())].into_iter().chain(covariates).collect()
        };
        let terms: Vec<Vec<Term>> = (0..weights.len()).map(terms).collect();
        let total = |part: &dyn Fn(Term) -> Mat<f64>| -> Vec<Mat<f64>> {
            let sum = |terms: &Vec<Term>| terms.iter().cloned().map(part).reduce(|a, b| a + b);
            terms.iter().filter_map(sum).collect()
        };
        let scores = total(&|(columns, weights)| data.apply(columns, weights));
        let means = total(&|(columns, weights)| {
            product(RowRef::from_slice(&differences[columns]).as_mat(), weights)
        });
        let sum = |set: usize, k: usize| first_moments.weight * means[set][(0, k)];
        let product = |a: usize, b: usize, k| {
            data.inner(&terms[a], &scores[a], &scores[b], k) + sum(a, k) * means[b][(0, k)]
        };
        ScoreSums::with_sums(weights.len(), weights[0].ncols(), first_moments.weight, sum, product)
    }
}
