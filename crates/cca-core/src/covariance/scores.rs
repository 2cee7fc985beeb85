//! From a method's directions to its scores' products with each other and with the variables.

use super::basis::{Map, twice_scaled};
use super::{Basis, Covariance};
use crate::linalg::add_product;
use crate::score_sums::ScoreSums;
use faer::Mat;

/// Each set's raw weights, its variables' sums of products with the scores of all sets, and the
/// scores' own sums.
pub(crate) type Scored = (Vec<Mat<f64>>, Vec<Mat<f64>>, ScoreSums);

impl Covariance<'_> {
    /// For `canonical`, see [`crate::moments::CentredData::score_products`].
    pub(crate) fn score_weights(
        &self,
        weights: Vec<Mat<f64>>,
        canonical: Option<&[f64]>,
    ) -> Scored {
        let (products, sums) = self.data().score_products(
            self.schema(),
            self.first_moments.weight,
            &weights,
            canonical,
        );
        (weights, products, sums)
    }

    pub(crate) fn score_directions(&self, bases: &[Basis], directions: &[Mat<f64>]) -> Scored {
        let sets = bases.iter().zip(directions).map(|(basis, along)| (basis, along.as_ref()));
        let any_dual = |wanted: bool| {
            bases
                .iter()
                .any(|basis| matches!(basis.map, Map::Dual { sharp, .. } if sharp == wanted))
        };
        if any_dual(false) || !any_dual(true) {
            return self.score_weights(
                sets.map(|(basis, along)| basis.weights(self, along)).collect(),
                None,
            );
        }
        // The bases know their scores, so one pass over a wide set gives its weights and loadings.
        let (data, count) = (self.data(), directions[0].ncols());
        let all = bases.len() * count;
        let mut sides = Mat::zeros(data.height(), all + count);
        for (set, (basis, along)) in sets.clone().enumerate() {
            let into = sides.subcols_mut(set * count, count);
            add_product(into, basis.scores.as_ref(), along, self.normalizer.sqrt().recip());
        }
        let (weights, products) = sets
            .map(|(basis, along)| {
                let columns = self.columns(basis.set);
                let Map::Dual { scale, inverse, .. } = &basis.map else {
                    return (
                        basis.weights(self, along),
                        data.apply_transposed(columns, sides.get(.., ..all)),
                    );
                };
                sides.get_mut(.., all..).copy_from(basis.mix(self, inverse, along));
                let mut products = data.apply_transposed(columns, sides.as_ref());
                let weights = twice_scaled(products.get(.., all..).to_owned(), scale);
                products.truncate(products.nrows(), all);
                (weights, products)
            })
            .unzip();
        (
            weights,
            products,
            ScoreSums::of_columns(bases.len(), count, self.first_moments.weight, sides.as_ref()),
        )
    }
}
