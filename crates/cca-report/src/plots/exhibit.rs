//! What the plots need from the rows, gathered in flat memory.

use crate::digest::{in_detail, strongest};
use cca_core::error::Mismatch;
use cca_core::faer::Mat;
use cca_core::input::OwnedSets;
use cca_core::random::{Purpose, hash};
use cca_core::{Analysis, Error, Model, Moments, Result, Schema, Sets};
use std::ops::Range;

const POINTS: usize = 2000;
const HEAT_VARIABLES: usize = 20;
/// The components whose scores are kept.
pub(super) const COMPONENTS: usize = 3;

#[derive(Debug, Clone)]
pub(super) struct Point<'a> {
    /// For each set, its leading scores.
    pub scores: &'a [[f64; COMPONENTS]],
    pub label: Option<&'a str>,
}

/// The scores of a sample of about 2000 rows, and the correlations of the leading variables over
/// all rows.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Cca, Sets, Validation};
/// use cca_report::{Exhibit, Report};
///
/// let sets = Sets::pair(&x, &y)?;
/// let analysis = Validation::new().run(&Cca::new(), &sets)?;
/// let mut exhibit = Exhibit::new(&analysis, None);
/// exhibit.push(&analysis.model, &sets, |_row| None)?;
/// assert!(Report::of(&analysis).to_html(Some(&exhibit)).contains("<svg"));
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Exhibit {
    pub(super) colour_by: Option<String>,
    /// Point after point, and set after set. Small allocations among the batches' large ones
    /// would keep the memory of those from being used again.
    scores: Vec<[f64; COMPONENTS]>,
    /// Each point's label, as a part of `text`.
    labels: Vec<Option<Range<usize>>>,
    text: String,
    seen: u64,
    /// Of the first two sets.
    pub(super) variables: [Vec<usize>; 2],
    pub(super) moments: Option<Moments>,
    correlations: Vec<f64>,
}

impl Exhibit {
    /// An exhibit without rows. `colour_by` names the labels that will come with them.
    pub fn new(analysis: &Analysis, colour_by: Option<&str>) -> Self {
        let variables = [analysis.model.x(), analysis.model.y()].map(|set| {
            let loadings = set.loadings().get(.., ..in_detail(analysis));
            let mut chosen =
                strongest(0..loadings.nrows(), HEAT_VARIABLES, |j| loadings.row(j).norm_l2());
            chosen.sort_by(|&a, &b| loadings[(b, 0)].total_cmp(&loadings[(a, 0)]));
            chosen
        });
        let correlations = analysis.model.correlations().to_vec();
        Self {
            colour_by: colour_by.map(Into::into),
            scores: Vec::new(),
            labels: Vec::new(),
            text: String::new(),
            seen: 0,
            variables,
            moments: None,
            correlations,
        }
    }

    pub(super) fn suits(&self, model: &Model) -> bool {
        self.correlations == model.correlations() && !self.labels.is_empty()
    }

    pub(super) fn points(&self) -> Vec<Point<'_>> {
        let scores = self.scores.chunks(self.scores.len() / self.labels.len());
        let labels = self.labels.iter().map(|part| Some(&self.text[part.clone()?]));
        scores.zip(labels).map(|(scores, label)| Point { scores, label }).collect()
    }

    /// Adds some of the rows that `model` was fitted to; `label` gives a row's label by its index.
    ///
    /// # Errors
    /// Another model than that of [`Exhibit::new`], or rows that it cannot transform.
    pub fn push(
        &mut self,
        model: &Model,
        sets: &Sets,
        label: impl Fn(usize) -> Option<String>,
    ) -> Result<()> {
        if self.correlations != model.correlations() {
            return Err(Error::Shape(Mismatch::OtherModel));
        }
        let (first, bound) =
            (self.seen, (u64::MAX as f64 * POINTS as f64 / model.rows() as f64) as u64);
        let mut rows: Vec<usize> = (0..sets.rows())
            .filter(|&row| {
                sets.weight(row) > 0.0 && hash(0, Purpose::Sample, first + row as u64) <= bound
            })
            .collect();
        rows.truncate((2 * POINTS).saturating_sub(self.labels.len()));
        let scores = model.transform(&OwnedSets::select(sets, &rows)?.sets())?;
        for (at, &row) in rows.iter().enumerate() {
            let leading = |scores: &Mat<f64>| {
                std::array::from_fn(|k| if k < scores.ncols() { scores[(at, k)] } else { f64::NAN })
            };
            self.scores.extend(scores.iter().map(leading));
            self.labels.push(label(row).map(|label| {
                self.text += &label;
                self.text.len() - label.len()..self.text.len()
            }));
        }
        self.seen += sets.rows() as u64;
        let completed = |set: usize| model.schema().sets()[set].completed(sets.views()[set]);
        let copies = [completed(0)?, completed(1)?];
        let chosen = [0, 1].map(|set| {
            let values = copies[set].as_ref().map_or(sets.views()[set], Into::into);
            let (variables, means) = (&self.variables[set], model.sets()[set].means());
            Mat::from_fn(sets.rows(), variables.len(), |row, j| {
                Some(values.get(row, variables[j]))
                    .filter(|value| !value.is_nan())
                    .unwrap_or(means[variables[j]])
            })
        });
        let schema = Schema::numbered(&chosen.each_ref().map(Mat::ncols))?;
        let batch = Moments::of(
            &sets.with_values(schema.into(), chosen.iter().map(Into::into).collect())?,
        )?;
        self.moments = Some(Moments::merge(self.moments.iter().chain([&batch]))?);
        Ok(())
    }
}
