//! The fitted model, the same type for every method.

mod record;
mod set_fit;
mod transform;

pub use set_fit::SetFit;

use crate::declaration::Tags;
use crate::inference::Inference;
use crate::input::Schema;
use crate::layers::ScoreMap;
use crate::note::Note;
use crate::prepare::Preparation;
use crate::sampling::Design;
use crate::setting::SettingList;
use crate::table::Table;
use faer::Mat;
use std::{borrow::Cow, sync::Arc};

/// A fitted canonical correlation analysis.
///
/// Scores have variance 1 (divisor n − 1). In each component, the first set's variable with the
/// largest absolute loading loads positively. Matrices have a row for each variable and a column
/// for each component; index them with `[(row, column)]`, with no need to import faer.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Cca, Estimator, Model, Sets};
///
/// let sets = Sets::pair(&x, &y)?;
/// let saved = Cca::new().fit(&sets)?.to_bytes()?;
/// let scores = Model::from_bytes(&saved)?.transform(&sets)?;
/// assert_eq!(scores[0].shape(), (60, 2));
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Model {
    pub(crate) method: Cow<'static, str>,
    /// Empty where the method gave none.
    pub(crate) title: Cow<'static, str>,
    pub(crate) tags: Tags,
    pub(crate) schema: Arc<Schema>,
    pub(crate) rows: usize,
    pub(crate) rows_read: usize,
    pub(crate) degrees_of_freedom: usize,
    pub(crate) design: Design,
    pub(crate) has_means: bool,
    pub(crate) correlations: Vec<f64>,
    pub(crate) criterion: Vec<f64>,
    /// For a canonical method, all correlations, however few were kept.
    pub(crate) spectrum: Vec<f64>,
    /// What divides each sequential test's statistic, the last serving all later ones. NaN leaves
    /// no valid test. Empty until a validation has looked at the rows.
    pub(crate) design_effects: Vec<f64>,
    pub(crate) test_statistic: Option<f64>,
    pub(crate) preparation: Preparation,
    pub(crate) std_devs: Vec<f64>,
    pub(crate) residual_std_devs: Vec<f64>,
    /// Missing cells in each column; empty for none.
    pub(crate) missing: Vec<usize>,
    pub(crate) sets: Vec<FittedSet>,
    pub(crate) settings: SettingList,
    pub(crate) parameters: Vec<(String, Vec<f64>)>,
    pub(crate) notes: Vec<Note>,
    pub(crate) tables: Vec<Table>,
}

#[derive(Debug, Clone)]
pub(crate) struct FittedSet {
    pub map: ScoreMap,
    /// The correlations of the set's variables with the scores of each set in turn.
    pub structure: Mat<f64>,
    /// Among its own scores; held only where no weights imply them.
    pub score_correlations: Option<Mat<f64>>,
    pub rank: usize,
}

/// What happened to the rows before they reached the fit.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReadSummary {
    /// Rows in the source.
    pub rows_read: usize,
    /// Missing cells in each column of the schema, before rows were dropped.
    pub missing: Vec<usize>,
    /// Remarks of the reader.
    pub notes: Vec<Note>,
}

impl Model {
    /// The method's name, such as `classical`.
    pub fn method(&self) -> &str {
        &self.method
    }

    /// The method's name as a heading, such as `Classical CCA`.
    pub fn title(&self) -> String {
        if !self.title.is_empty() {
            return self.title.to_string();
        }
        let mut letters = self.method.chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        first.chain(letters).chain(" CCA".chars()).collect()
    }

    /// The properties that the method declared.
    pub fn tags(&self) -> Tags {
        self.tags
    }

    /// The names of the sets and their variables.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The number of rows fitted.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of rows in the source, as told to [`Model::record_intake`].
    pub fn rows_read(&self) -> usize {
        self.rows_read
    }

    /// The number of components.
    pub fn components(&self) -> usize {
        self.correlations.len()
    }

    /// Pearson's correlation of each component's scores; with more sets, its mean over pairs.
    pub fn correlations(&self) -> &[f64] {
        &self.correlations
    }

    /// What the method maximized. Only for classical CCA is it the correlation.
    pub fn criterion(&self) -> &[f64] {
        &self.criterion
    }

    /// Each set's part of the model, in order.
    pub fn sets(&self) -> Vec<SetFit<'_>> {
        (0..self.sets.len()).map(|index| SetFit { model: self, index }).collect()
    }

    /// The part of the set with this name.
    pub fn set(&self, name: &str) -> Option<SetFit<'_>> {
        let index = self.schema.sets().iter().position(|set| set.name == name)?;
        Some(SetFit { model: self, index })
    }

    /// The first set's part of the model.
    pub fn x(&self) -> SetFit<'_> {
        SetFit { model: self, index: 0 }
    }

    /// The second set's part of the model.
    pub fn y(&self) -> SetFit<'_> {
        SetFit { model: self, index: 1 }
    }

    /// Standard errors and significance tests, which hold for classical CCA only.
    ///
    /// A [`Validation`](crate::Validation) looks at the rows, and corrects or withholds the p-values
    /// where they need it. A plain fit takes rows to be independent and alike, and gives no p-value
    /// for rows with weights or groups.
    pub fn inference(&self) -> Option<Inference<'_>> {
        let ranks = [self.sets[0].rank, self.sets[1].rank];
        let effects = match &self.design_effects[..] {
            _ if self.design.grouped => &[f64::NAN],
            [] if self.design.weighted => &[f64::NAN],
            [] => &[1.0],
            effects => effects,
        };
        self.tags
            .canonical
            .then(|| Inference::new(&self.spectrum, self.degrees_of_freedom + 1, ranks, effects))
    }

    /// Every setting that had an effect, as it was asked for: `ridge` may be `cv`, say. A model that
    /// was saved in format version 1 has none.
    pub fn settings(&self) -> &SettingList {
        &self.settings
    }

    /// Settings with a value for each set, such as `ridge`: as given, derived or tuned.
    pub fn parameters(&self) -> &[(String, Vec<f64>)] {
        &self.parameters
    }

    /// The setting with this name.
    pub fn parameter(&self, name: &str) -> Option<&[f64]> {
        self.parameters.iter().find(|(own, _)| own == name).map(|(_, values)| values.as_slice())
    }

    /// What the user should know about the fit.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The method's own results, such as a tuning grid.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// Whether missing cells in new rows are filled in.
    pub fn imputes(&self) -> bool {
        self.preparation.fills()
    }

    /// Whether it can score rows, as a model of a covariance matrix cannot.
    pub fn has_means(&self) -> bool {
        self.has_means
    }

    /// Keeps the reader's counts and notes with the model, for its reports.
    pub fn record_intake(&mut self, intake: ReadSummary) {
        self.rows_read = intake.rows_read;
        let sources = self.schema.sources();
        if sources.last().is_some_and(|last| last.first() + 1 == intake.missing.len()) {
            self.missing = sources.iter().map(|source| intake.missing[source.first()]).collect();
        }
        self.notes.splice(0..0, intake.notes);
    }
}
