//! The conventions of scale and sign that every model has.

use super::{Problem, Solution};
use crate::error::{Degeneracy, Error, Result};
use crate::layers::ScoreMap;
use crate::linalg::{reciprocal, scale_columns, scale_rows};
use crate::model::{FittedSet, Model};
use crate::score_sums::ScoreSums;
use faer::Mat;

/// Loadings this close are equally large, so that rounding does not choose the sign.
const TIED: f64 = 1e-9;

impl Problem<'_> {
    /// `products` holds, for each set, its variables' sums of products with the scores of all sets.
    pub(super) fn assemble(
        &self,
        solution: Solution,
        maps: Vec<(ScoreMap, Option<Mat<f64>>)>,
        mut products: Vec<Mat<f64>>,
        sums: &ScoreSums,
    ) -> Result<Model> {
        let (sets, count) = (maps.len(), solution.criterion.len());
        let mut factors: Vec<f64> = (0..sets * count)
            .map(|j| (sums.squares(j / count, j % count) * self.normalizer()).sqrt().recip())
            .collect();
        if count == 0 || !factors.iter().all(|factor| factor.is_normal()) {
            return Err(Error::Degenerate(Degeneracy::ConstantScores));
        }
        for (set, products) in products.iter_mut().enumerate() {
            scale_rows(
                products,
                &self
                    .residual_std_devs(set)
                    .iter()
                    .map(|std_dev| reciprocal(*std_dev) * self.normalizer())
                    .collect::<Vec<_>>(),
            );
        }
        for k in 0..count {
            let loadings = products[0].col_as_slice(k);
            let largest = products[0].col(k).norm_max() - TIED / factors[k];
            if loadings
                .iter()
                .find(|loading| loading.abs() >= largest)
                .is_some_and(|loading| *loading < 0.0)
            {
                (0..sets).for_each(|set| factors[set * count + k] *= -1.0);
            }
        }
        let fitted = maps.into_iter().zip(products).enumerate().map(
            |(set, ((mut map, own), mut structure))| {
                for (j, factor) in factors.iter().enumerate() {
                    // Adding 0 turns −0 into 0.
                    structure
                        .col_as_slice_mut(j)
                        .iter_mut()
                        .for_each(|cell| *cell = (*cell * factor).clamp(-1.0, 1.0) + 0.0);
                }
                let factors = &factors[set * count..][..count];
                map.scale(factors);
                let score_correlations = own.map(|mut own| {
                    scale_columns(&mut own, |k| factors[k] * self.normalizer());
                    scale_rows(&mut own, factors);
                    own
                });
                FittedSet { map, structure, score_correlations, rank: solution.ranks[set] }
            },
        );
        Ok(Model {
            sets: fitted.collect(),
            method: solution.method.into(),
            title: solution.title.into(),
            tags: solution.tags,
            schema: self.first_moments.schema.clone(),
            rows: self.first_moments.rows,
            rows_read: self.first_moments.rows,
            degrees_of_freedom: self.degrees_of_freedom(),
            design: self.first_moments.design,
            has_means: self.first_moments.has_means(),
            // The decomposition is more accurate than the correlation of the scores that it implies.
            correlations: match solution.tags.canonical {
                true => solution.criterion.clone(),
                false => (0..count).map(|k| sums.correlation(k)).collect(),
            },
            criterion: solution.criterion,
            spectrum: solution.spectrum,
            test_statistic: solution.test_statistic,
            preparation: self.preparation.clone(),
            std_devs: self.std_devs.clone(),
            residual_std_devs: self.residual_std_devs.clone(),
            missing: Vec::new(),
            design_effects: Vec::new(),
            settings: Default::default(),
            parameters: solution
                .parameters
                .into_iter()
                .map(|(name, values)| (name.into(), values))
                .collect(),
            notes: self.constant_note().into_iter().chain(solution.notes).collect(),
            tables: solution.tables.into_iter().chain(sums.pair_table(self.schema())).collect(),
        })
    }
}
