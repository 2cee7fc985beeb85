//! Small data sets, whose structure is declared to the analysis.

use crate::noise::normal;
use cca_core::faer::Mat;
use cca_core::linalg::{product, scale_rows};
use cca_core::{Analysis, Result, Sets};
use rand::Rng;

/// How a data set is made.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum World {
    Noise,
    /// The first variables correlate by this much.
    OnePair(f64),
    Confounds,
    UnequalGroups,
    GroupsAndConfounds,
    /// Each group moves both sets alike, and has an indicator among the covariates.
    Sites,
    HeavyTails,
    SharedRowScale,
    /// The second set's rows are scaled, and weighted by their variance.
    Weights,
    Gaps,
    ThreeSets,
    /// Only the second set depends on the classes.
    Classes,
}

impl World {
    /// Draws a data set whose first two sets have 5 and `second` variables, and hands it to `analyse`.
    pub fn draw(
        self,
        mut random: impl Rng,
        rows: usize,
        second: usize,
        analyse: impl FnOnce(&Sets) -> Result<Analysis>,
    ) -> Result<Analysis> {
        let (world, widths) = (self, [5, second, 3]);
        let mut values: Vec<Mat<f64>> = widths[..2 + usize::from(world == World::ThreeSets)]
            .iter()
            .map(|&width| normal(&mut random, rows, width))
            .collect();
        let (confounds, classes) = (normal(&mut random, rows, 10), (0..rows).map(|row| row % 3));
        let groups: Vec<usize> =
            (0..).flat_map(|group| std::iter::repeat_n(group, 1 + group % 5)).take(rows).collect();
        let shared_scale: Vec<f64> =
            normal(&mut random, rows, 1).col(0).iter().map(|value| value.exp()).collect();
        let (grouped, confounded) = (
            matches!(world, World::UnequalGroups | World::GroupsAndConfounds | World::Sites),
            matches!(world, World::Confounds | World::GroupsAndConfounds),
        );
        for values in &mut values {
            let width = values.ncols();
            let other = normal(&mut random, rows, width);
            if grouped {
                *values += Mat::from_fn(rows, width, |i, j| 2.0 * other[(groups[i], j)]);
            }
            if confounded {
                *values +=
                    product(confounds.as_ref(), normal(&mut random, 10, width).as_ref()) * 2.0;
            }
            match world {
                // Each row is divided by the root of a chi-squared: Student's t with 3 degrees of
                // freedom.
                World::HeavyTails => scale_rows(
                    values,
                    &other
                        .get(.., ..3)
                        .row_iter()
                        .map(|row| row.norm_l2().recip())
                        .collect::<Vec<_>>(),
                ),
                World::SharedRowScale => scale_rows(values, &shared_scale),
                World::Weights if width == 4 => scale_rows(
                    values,
                    &shared_scale.iter().map(|scale| scale.sqrt()).collect::<Vec<_>>(),
                ),
                World::Gaps => {
                    *values = Mat::from_fn(rows, width, |i, j| {
                        if other[(i, j)] > 1.3 { f64::NAN } else { values[(i, j)] }
                    })
                }
                _ => {}
            }
        }
        for (row, class) in classes.clone().enumerate() {
            match world {
                World::OnePair(r) => {
                    values[1][(row, 0)] =
                        r * values[0][(row, 0)] + (1.0 - r * r).sqrt() * values[1][(row, 0)]
                }
                World::Classes => values[1][(row, class)] += 2.0,
                _ => {}
            }
        }
        let sites = (world == World::Sites)
            .then(|| Mat::from_fn(rows, groups[rows - 1], |i, j| f64::from(groups[i] == j + 1)));
        if let Some(sites) = &sites {
            let effects = product(sites.as_ref(), normal(&mut random, sites.ncols(), 5).as_ref());
            values.iter_mut().for_each(|set| *set += effects.get(.., ..set.ncols()) * 2.0);
        }
        let mut sets = Sets::new(&values)?;
        sets = if confounded { sets.covariates(&confounds)? } else { sets };
        sets = if let Some(sites) = &sites { sets.covariates(sites)? } else { sets };
        sets = if grouped { sets.groups(groups)? } else { sets };
        sets = match world {
            World::Classes => sets.classes(classes)?,
            World::Weights => sets.weights(shared_scale)?,
            _ => sets,
        };
        analyse(&sets)
    }
}
