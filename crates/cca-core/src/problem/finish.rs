//! From a method's directions to its scores' products with each other and with the variables.

use super::basis::{Map, twice_scaled};
use super::{Basis, Problem};
use crate::error::Mismatch;
use crate::linalg::{self, dot, product, reciprocal, scale_columns};
use crate::model::ScoreSums;
use crate::threads::chunks;
use crate::{Block, Declaration, Error, Model, Moments, Note, Result, ScoreMap, Sets, Table, Tags};
use faer::{Mat, MatRef};

/// What a method found, apart from its weights.
#[derive(Debug, Clone, Default)]
pub struct Solution {
    /// The method's name in reports.
    pub method: &'static str,
    /// The heading of its reports; by default its name and "CCA".
    pub title: &'static str,
    /// Its properties.
    pub tags: Tags,
    /// What it maximized, for each component.
    pub criterion: Vec<f64>,
    /// For a [canonical](Tags::canonical) method, all correlations, however few were kept.
    pub spectrum: Vec<f64>,
    /// The number of directions that it had in each set.
    pub ranks: Vec<usize>,
    /// Settings, with a value for each set, such as `ridge`.
    pub parameters: Vec<(&'static str, Vec<f64>)>,
    /// What permutations compare, where the first criterion will not do because settings are
    /// learned.
    pub test_statistic: Option<f64>,
    /// Remarks for the user.
    pub notes: Vec<Note>,
    /// Results of its own.
    pub tables: Vec<Table>,
}

impl From<Declaration> for Solution {
    /// Nothing found yet, by this method.
    fn from(Declaration { name, title, tags }: Declaration) -> Self {
        Self { method: name, title, tags, ..Self::default() }
    }
}

fn linear(weights: Vec<Mat<f64>>) -> Vec<(ScoreMap, Option<Mat<f64>>)> {
    weights.into_iter().map(|weights| (ScoreMap::new(Vec::new(), weights), None)).collect()
}

impl Problem<'_> {
    /// The model with these raw weights: `p × k` for each set, of any scale and joint sign.
    ///
    /// # Errors
    /// [`Error::Degenerate`] if some scores do not vary; [`Error::Shape`] for weights that do not
    /// suit the sets and the criterion.
    pub fn finish(&self, solution: Solution, weights: Vec<Mat<f64>>) -> Result<Model> {
        self.check_shapes(&solution, self.schema().sets().iter().map(Block::width), &weights)?;
        self.finish_linear(solution, weights, false)
    }

    /// The model with these directions in each set's basis. The bases give the solution its ranks
    /// and their notes.
    ///
    /// # Errors
    /// As for [`Problem::finish`].
    pub fn finish_in(
        &self,
        mut solution: Solution,
        bases: &[Basis],
        directions: &[Mat<f64>],
    ) -> Result<Model> {
        solution.ranks = bases.iter().map(Basis::size).collect();
        solution.notes.extend(bases.iter().filter_map(Basis::note).cloned());
        self.check_shapes(&solution, bases.iter().map(Basis::size), directions)?;
        let sets = bases.iter().zip(directions).map(|(basis, along)| (basis, along.as_ref()));
        let any_dual = |wanted: bool| {
            bases
                .iter()
                .any(|basis| matches!(basis.map, Map::Dual { sharp, .. } if sharp == wanted))
        };
        if any_dual(false) || !any_dual(true) {
            let weights = sets.map(|(basis, along)| basis.weights(self, along)).collect();
            return self.finish_linear(solution, weights, false);
        }
        // The bases know their scores, so one pass over a wide set gives its weights and loadings.
        let (count, all) = (solution.criterion.len(), bases.len() * solution.criterion.len());
        let mut sides = Mat::zeros(self.products.height(), all + count);
        for (set, (basis, along)) in sets.clone().enumerate() {
            let into = sides.subcols_mut(set * count, count);
            linalg::add_product(into, basis.scores.as_ref(), along, self.unit.sqrt().recip());
        }
        let (weights, products) = sets
            .map(|(basis, along)| {
                let columns = self.columns(basis.set);
                let Map::Dual { scale, inverse, .. } = &basis.map else {
                    return (
                        basis.weights(self, along),
                        self.products.pull(columns, sides.get(.., ..all)),
                    );
                };
                sides.get_mut(.., all..).copy_from(basis.mix(self, inverse, along));
                let mut products = self.products.pull(columns, sides.as_ref());
                let weights = twice_scaled(products.get(.., all..).to_owned(), scale);
                products.truncate(products.nrows(), all);
                (weights, products)
            })
            .unzip();
        self.assemble(solution, linear(weights), products, &self.sums_of(count, sides.as_ref()))
    }

    fn check_shapes(
        &self,
        solution: &Solution,
        heights: impl Iterator<Item = usize>,
        matrices: &[Mat<f64>],
    ) -> Result<()> {
        let expected = heights.map(|height| (height, solution.criterion.len()));
        self.check_solution(solution, matrices.len(), expected.eq(matrices.iter().map(Mat::shape)))
    }

    /// For a method that gave this many `maps`, which have the right shapes or not.
    fn check_solution(&self, solution: &Solution, maps: usize, shaped: bool) -> Result<()> {
        let (Solution { ranks, criterion, spectrum, tags, .. }, sets) =
            (solution, self.schema().sets);
        if shaped
            && [maps, ranks.len()] == [sets; 2]
            && tags.allow(ranks, criterion.len(), spectrum)
        {
            return Ok(());
        }
        Err(Error::Shape(Mismatch::Solution { sets }))
    }

    /// From the scores of all sets side by side, on the stand-in rows.
    fn sums_of(&self, count: usize, scores: MatRef<f64>) -> ScoreSums {
        ScoreSums::from_fn(self.schema().sets, count, self.margins.weight, |a, b, k| {
            dot(scores.col(a * count + k), scores.col(b * count + k))
        })
    }

    /// For weights that are `canonical` among all directions of both sets, cross-loadings are
    /// loadings times the criterion, which saves a product.
    pub(crate) fn finish_linear(
        &self,
        solution: Solution,
        weights: Vec<Mat<f64>>,
        canonical: bool,
    ) -> Result<Model> {
        let (sets, count) = (weights.len(), solution.criterion.len());
        let Some(gram) = self.products.gram() else {
            let mut scores = linalg::zeros(self.products.height(), sets * count);
            for (set, weights) in weights.iter().enumerate() {
                let image = self.products.image(self.columns(set), weights.as_ref());
                scores.subcols_mut(set * count, count).copy_from(image);
            }
            let products =
                (0..sets).map(|set| self.products.pull(self.columns(set), scores.as_ref()));
            let (products, sums) = (products.collect(), self.sums_of(count, scores.as_ref()));
            return self.assemble(solution, linear(weights), products, &sums);
        };
        let with_scores = |set: usize| {
            let mut all = linalg::zeros(self.columns(set).len(), sets * count);
            for other in (0..sets).filter(|&other| other == set || !canonical) {
                linalg::set_product(
                    all.subcols_mut(other * count, count),
                    gram.get(self.columns(set), self.columns(other)),
                    weights[other].as_ref(),
                );
            }
            for (k, r) in solution.criterion.iter().enumerate().filter(|_| canonical) {
                let (own, other) =
                    all.as_mut().two_cols_mut(set * count + k, (1 - set) * count + k);
                faer::zip!(other, own).for_each(|faer::unzip!(other, own)| *other = *own * r);
            }
            all
        };
        let products: Vec<Mat<f64>> = (0..sets).map(with_scores).collect();
        let sums = ScoreSums::from_fn(sets, count, self.margins.weight, |a, b, k| {
            dot(weights[a].col(k), products[a].col(b * count + k))
        });
        self.assemble(solution, linear(weights), products, &sums)
    }

    /// The model with these maps, each given with its [scores](ScoreMap::scores) of the training
    /// rows. They may have any scale and joint sign, and are centred here.
    ///
    /// # Errors
    /// [`Error::Degenerate`] if some scores do not vary; [`Error::Shape`] for maps that do not
    /// suit the sets and the criterion.
    pub fn finish_nonlinear(
        &self,
        solution: Solution,
        sets: &Sets,
        fitted: Vec<(ScoreMap, Mat<f64>)>,
    ) -> Result<Model> {
        let (rows, count) = (sets.rows(), solution.criterion.len());
        let suits = |((map, scores), block): (&(ScoreMap, Mat<f64>), &Block)| {
            map.fits(block.width, count) && scores.shape() == (rows, count)
        };
        self.check_solution(
            &solution,
            fitted.len(),
            fitted.iter().zip(self.schema().sets()).all(suits),
        )?;
        let weights = faer::Col::from_fn(rows, |row| sets.weight(row));
        let (mut maps, mut scores): (Vec<ScoreMap>, Vec<Mat<f64>>) = fitted.into_iter().unzip();
        for (map, scores) in maps.iter_mut().zip(&mut scores) {
            map.intercepts = scores
                .col_iter()
                .map(|column| dot(column, weights.as_ref()) / self.margins.weight)
                .collect();
            for (k, mean) in map.intercepts.iter().enumerate() {
                scores.col_as_slice_mut(k).iter_mut().for_each(|score| *score -= mean);
            }
        }
        let weighted = Mat::from_fn(rows, count * scores.len(), |i, j| {
            weights[i] * scores[j / count][(i, j % count)]
        });
        let with_variables = |set: usize| {
            let mut sum = Mat::zeros(self.columns(set).len(), weighted.ncols());
            for block in chunks(rows, 1024) {
                let values = self.residuals(sets, set, block.clone());
                linalg::add_product(sum.as_mut(), values.transpose(), weighted.get(block, ..), 1.0);
            }
            sum
        };
        let covariances = (0..scores.len()).map(with_variables).collect();
        let sums = ScoreSums::from_fn(scores.len(), count, self.margins.weight, |a, b, k| {
            dot(scores[a].col(k), weighted.col(b * count + k))
        });
        let own =
            |set: usize| product(scores[set].transpose(), weighted.subcols(set * count, count));
        let maps = maps.into_iter().enumerate().map(|(set, map)| (map, Some(own(set)))).collect();
        self.assemble(solution, maps, covariances, &sums)
    }

    /// Sums of products of the scores that candidate `weights` give to held-out rows, with each
    /// candidate scaled to unit variance on the training rows. This is what tuning compares.
    ///
    /// # Errors
    /// [`Error::NoConvergence`].
    pub fn held_out(&self, mut weights: Vec<Mat<f64>>, held_out: &Moments) -> Result<ScoreSums> {
        for (set, weights) in weights.iter_mut().enumerate() {
            let columns = self.columns(set);
            let image = self.products.image(columns.clone(), weights.as_ref());
            let squares: Vec<f64> = (0..weights.ncols())
                .map(|k| match self.products.gram() {
                    Some(_) => dot(weights.col(k), image.get(columns.clone(), k)),
                    None => image.col(k).squared_norm_l2(),
                })
                .collect();
            scale_columns(weights, |k| reciprocal((squares[k] * self.unit).sqrt()));
        }
        let mut preparation = self.preparation.clone();
        preparation.extend_to_moments(held_out)?;
        Ok(ScoreSums::of_moments(held_out, &preparation, &weights.iter().collect::<Vec<_>>()))
    }
}
