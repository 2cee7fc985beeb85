//! The ways in which a method turns what it found into a model.

use super::{Problem, Solution};
use crate::covariance::{Basis, Scored};
use crate::error::{Error, Mismatch, Result};
use crate::input::{Block, Sets};
use crate::layers::ScoreMap;
use crate::linalg::{self, dot, product};
use crate::model::Model;
use crate::score_sums::ScoreSums;
use crate::threads::chunks;
use faer::Mat;

impl Problem<'_> {
    /// The model with these raw weights: `p × k` for each set, of any scale and joint sign.
    ///
    /// # Errors
    /// [`Error::Degenerate`] if some scores do not vary; [`Error::Shape`] for weights that do not
    /// suit the sets and the criterion.
    pub fn finish(&self, solution: Solution, weights: Vec<Mat<f64>>) -> Result<Model> {
        self.check_shapes(&solution, self.schema().sets().iter().map(Block::width), &weights)?;
        self.finish_linear(solution, self.score_weights(weights, None))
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
        self.finish_linear(solution, self.score_directions(bases, directions))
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

    pub(crate) fn finish_linear(
        &self,
        solution: Solution,
        (weights, products, sums): Scored,
    ) -> Result<Model> {
        let maps = weights.into_iter().map(|weights| (ScoreMap::new(Vec::new(), weights), None));
        self.assemble(solution, maps.collect(), products, &sums)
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
                .map(|column| dot(column, weights.as_ref()) / self.first_moments.weight)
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
        let sums = ScoreSums::from_fn(scores.len(), count, self.first_moments.weight, |a, b, k| {
            dot(scores[a].col(k), weighted.col(b * count + k))
        });
        let own =
            |set: usize| product(scores[set].transpose(), weighted.subcols(set * count, count));
        let maps = maps.into_iter().enumerate().map(|(set, map)| (map, Some(own(set)))).collect();
        self.assemble(solution, maps, covariances, &sums)
    }
}
