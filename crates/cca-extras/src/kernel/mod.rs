//! Kernel CCA: ridge CCA in each set's feature space.

mod choice;
mod dual;
mod nystrom;

pub use choice::KernelChoice;
pub(crate) use choice::KernelName;

use crate::given::Given;
use crate::linear::{DEFAULT_COMPONENTS, Linear, Whitened, raw_weights, whiten};
use crate::penalty::Penalty;
use crate::ridge::RidgeCca;
use crate::tuning::Axis;
use cca_core::error::Degeneracy;
use cca_core::faer::Mat;
use cca_core::memory::ensure_memory;
use cca_core::method::{
    Declaration, Layer, Needs, Options, Problem, ScoreMap, Solution, Training, per_set,
};
use cca_core::random::sample;
use cca_core::setting::SettingList;
use cca_core::threads::fan_out;
use cca_core::{Error, Estimator, Kernel, Model, Moments, Note, NoteKind, Result, Schema, Sets};
use nystrom::Nystrom;

/// On up to this many rows the fit is exact.
const EXACT_ROWS: usize = 3000;
const DEFAULT_LANDMARKS: usize = 500;
const MOST_LANDMARKS: usize = 10_000;
/// An exact fit tunes on this many features, and needs no more if they exhaust the kernel.
const TRIAL_RANK: usize = 200;
/// A criterion below this fraction of the first is rounding: the kernels have no such component.
const NEGLIGIBLE: f64 = 1e-6;

/// Kernel CCA (Hardoon, Szedmak and Shawe-Taylor 2004), for relations that are not linear.
///
/// It is exact on up to 3000 rows. On more it uses 500 landmarks, takes time and memory linear in
/// the rows, and says so in a note. Weights mean nothing here; read the loadings.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Estimator, Sets};
/// use cca_extras::{KernelCca, KernelChoice};
///
/// let kernel = KernelChoice::Polynomial { gamma: None, degree: 2 };
/// let model = KernelCca::new().kernels([kernel]).ridge(0.1).fit(&Sets::pair(&x, &y)?)?;
/// assert!(model.x().weights().is_none());
/// # Ok::<(), cca_core::Error>(())
/// ```
#[doc(alias = "KCCA")]
#[derive(Debug, Clone)]
pub struct KernelCca {
    options: Options,
    kernels: Vec<KernelChoice>,
    ridge: Penalty,
    landmarks: Vec<usize>,
}

impl Default for KernelCca {
    fn default() -> Self {
        Self {
            options: Options::default(),
            kernels: vec![KernelChoice::default()],
            ridge: Penalty::Cv,
            landmarks: Vec::new(),
        }
    }
}

impl KernelCca {
    pub(crate) const DECLARATION: Declaration = Declaration::new("kernel", "Kernel CCA");

    /// RBF kernels of the median width, with a tuned ridge.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn from_given(given: &Given) -> Result<Self> {
        let default = Self::new();
        Ok(Self {
            kernels: choice::from_given(given)?,
            ridge: default.ridge.or_given(given)?,
            landmarks: given.list("landmarks")?,
            ..default
        })
    }

    /// One kernel, or one for each set.
    #[must_use]
    pub fn kernels(self, kernels: impl IntoIterator<Item = KernelChoice>) -> Self {
        Self { kernels: kernels.into_iter().collect(), ..self }
    }

    /// Sets the penalty, which must be positive or tuned.
    #[must_use]
    pub fn ridge(self, ridge: impl Into<Penalty>) -> Self {
        Self { ridge: ridge.into(), ..self }
    }

    /// Approximates the kernels from at most this many rows: one value, or one for each set.
    #[must_use]
    pub fn landmarks(self, landmarks: impl IntoIterator<Item = usize>) -> Self {
        Self { landmarks: landmarks.into_iter().collect(), ..self }
    }
}

/// One set as its kernel sees it.
struct Input {
    name: String,
    projection: Layer,
    rows: Mat<f64>,
    kernel: Kernel,
}

impl Input {
    fn fault(&self, finite: bool) -> Error {
        if !finite {
            return Error::Degenerate(Degeneracy::KernelOverflow);
        }
        let what = format!("the kernel of set {:?}, with its ridge,", self.name);
        Error::NotPositive {
            what,
            remedy: "give a symmetric similarity and not a distance, or a larger ridge",
        }
    }

    fn check(&self, positive: bool, finite: bool) -> Result<()> {
        if positive && finite { Ok(()) } else { Err(self.fault(finite)) }
    }
}

/// One set's components, as sums over its landmarks, and the training rows' scores.
struct Expansion {
    landmarks: Mat<f64>,
    coefficients: Mat<f64>,
    scores: Mat<f64>,
    rank: usize,
}

impl KernelCca {
    fn inputs(&self, problem: &Problem, sets: &Sets) -> Result<Vec<Input>> {
        let choices = per_set("the kernel", &self.kernels, problem.schema())?;
        // The prepared rows, what they are made from, and their scores.
        let cells = sets.rows() * (2 * sets.schema().width() + 6 * DEFAULT_COMPONENTS);
        ensure_memory("kernel CCA", cells, "use a sample of the rows")?;
        let input = |(set, choice): (usize, KernelChoice)| {
            let projection = problem.projection(set)?;
            let rows = projection.apply(problem.residuals(sets, set, 0..sets.rows()));
            let kernel = choice.settle(rows.as_ref(), sets, self.options.seed);
            Ok(Input { name: problem.schema().sets()[set].name().into(), projection, rows, kernel })
        };
        fan_out(choices.into_iter().enumerate(), 16 * sets.rows().saturating_pow(2), input)
            .into_iter()
            .collect()
    }

    /// The features' own settings: they are neither rescaled nor reduced.
    fn feature_options(&self) -> Options {
        let mut options = self.options.clone();
        (options.standardize, options.pca) = (false, Vec::new());
        options
    }

    fn tune(&self, folds: &[Moments], all: &Moments, solution: &mut Solution) -> Result<Vec<f64>> {
        // Far below the kernel's mean eigenvalue, any two sets correlate perfectly.
        let least = (0.3 / all.rows() as f64).log10().round() as i32;
        let axis = |set: usize| match &self.ridge {
            Penalty::Grid(values) => Axis::fixed(values.clone()),
            _ => Axis::decades(
                all.std_devs()[all.schema().columns(set)].iter().map(|sd| sd * sd).sum(),
                [-3, 0],
                [least, 2],
            ),
        };
        Ok(RidgeCca::new()
            .tune((0..2).map(axis).collect(), folds, &self.feature_options())?
            .record(solution))
    }

    fn by_features(
        &self,
        inputs: &[Input],
        features: &[Nystrom],
        moments: &Moments,
        ridges: &[f64],
        count: usize,
    ) -> Result<(Vec<f64>, Vec<Expansion>)> {
        let options = self.feature_options();
        let problem = Problem::new(moments, &options)?;
        let bases = whiten(&problem, ridges)?;
        let directions = Whitened::of(&problem, &bases, false)?.leading_pairs(count, &options)?;
        let expansion = |(set, weights): (usize, Mat<f64>)| {
            let (landmarks, coefficients) =
                (features[set].landmarks.clone(), features[set].coefficients(weights.as_ref()));
            let scores = inputs[set].kernel.expand(
                inputs[set].rows.as_ref(),
                landmarks.as_ref(),
                coefficients.as_ref(),
            );
            Expansion { landmarks, coefficients, scores, rank: bases[set].size() }
        };
        let expansions = raw_weights(&problem, &bases, &directions.sets)
            .into_iter()
            .enumerate()
            .map(expansion)
            .collect();
        Ok((directions.criterion, expansions))
    }
}

/// The numbers that a fit holds at once with this many landmarks for each set: six matrices of all
/// features' products, and fourteen more for the folds of tuning.
fn feature_cells(landmarks: usize, tuned: bool) -> usize {
    (if tuned { 20 } else { 6 }) * (2 * landmarks).pow(2)
}

impl Estimator for KernelCca {
    options_accessors!();

    fn settings(&self) -> SettingList {
        let settings = self.ridge.added_to(self.options.settings().without("solver"));
        choice::added_to(settings, &self.kernels).with("landmarks", self.landmarks.clone())
    }

    fn needs(&self, schema: &Schema) -> Result<Needs> {
        schema.require_pair("kernel CCA")?;
        per_set("the kernel", &self.kernels, schema)?.iter().try_for_each(KernelChoice::check)?;
        if self.ridge == Penalty::Auto || self.ridge.values().contains(&0.0) {
            let found = if self.ridge == Penalty::Auto { "auto" } else { "0" };
            return Err(Error::option(
                "ridge",
                found,
                "positive, or cv, for kernel CCA: without one any two sets correlate perfectly",
            ));
        }
        if !self.landmarks.is_empty()
            && let Some(count) = per_set("landmarks", &self.landmarks, schema)?
                .into_iter()
                .find(|count| !(2..=MOST_LANDMARKS).contains(count))
        {
            return Err(Error::option("landmarks", count, format!("from 2 to {MOST_LANDMARKS}")));
        }
        Ok(Needs { rows: true, ..self.ridge.needs(schema)? })
    }

    fn own_cells(&self, rows: usize) -> usize {
        let landmarks = self.landmarks.iter().copied().max().unwrap_or(DEFAULT_LANDMARKS);
        let exact = self.landmarks.is_empty() && rows <= EXACT_ROWS;
        feature_cells(landmarks.min(rows), self.ridge.is_tuned())
            + if exact { dual::cells(rows) } else { 0 }
    }

    fn solve(&self, training: &Training) -> Result<Model> {
        let (problem, sets) =
            (training.problem, training.rows.ok_or(Error::NeedsRows("kernel CCA"))?);
        let (rows, monitor, inputs) =
            (sets.rows(), &self.options.monitor, self.inputs(problem, sets)?);
        // The folds of an approximate fit are approximate too.
        let exact = self.landmarks.is_empty()
            && rows <= if training.resample { EXACT_ROWS * 4 / 5 } else { EXACT_ROWS };
        let features =
            fan_out(inputs.iter().enumerate(), rows * TRIAL_RANK * TRIAL_RANK, |(set, input)| {
                let most = self
                    .landmarks
                    .get(set)
                    .or(self.landmarks.first())
                    .copied()
                    .unwrap_or(if exact { TRIAL_RANK } else { DEFAULT_LANDMARKS });
                let cells = feature_cells(most.min(rows), self.ridge.is_tuned());
                ensure_memory("kernel CCA", cells, "use fewer landmarks")?;
                Nystrom::choose(
                    input,
                    &sample(rows, if exact { rows } else { 4 * most }, self.options.seed),
                    most,
                    monitor,
                )
            });
        let features: Vec<Nystrom> = features.into_iter().collect::<Result<_>>()?;
        let summarize = |rows: &[usize]| nystrom::moments(&inputs, &features, sets, rows, monitor);
        let mut solution = Solution::from(Self::DECLARATION);
        let (ridges, moments) = if self.ridge.is_tuned() {
            let folds: Vec<Moments> = sets
                .tuning_folds(self.options.seed)?
                .iter()
                .map(|rows| summarize(rows))
                .collect::<Result<_>>()?;
            let all = Moments::merge(&folds)?;
            (self.tune(&folds, &all, &mut solution)?, Some(all))
        } else {
            (per_set("ridge", self.ridge.values(), problem.schema())?, None)
        };
        let wanted = training.components(problem.degrees_of_freedom(), DEFAULT_COMPONENTS)?;
        let rounding = |set: usize| features[set].rounding(&inputs[set], ridges[set]);
        let negligible = (rounding(0)? + rounding(1)?).sqrt().max(NEGLIGIBLE);
        let unfinished = (0..2).find(|&set| !features[set].is_exact(ridges[set]));
        let (mut criterion, expansions) = match unfinished {
            Some(richer) if exact => dual::solve(&inputs, &ridges, richer, problem, sets, wanted)?,
            _ => {
                let moments =
                    moments.map_or_else(|| summarize(&(0..rows).collect::<Vec<_>>()), Ok)?;
                // The features' moments do not know that covariates took degrees of freedom.
                let fraction = problem.degrees_of_freedom() as f64 / (rows - 1) as f64;
                self.by_features(
                    &inputs,
                    &features,
                    &moments,
                    &[ridges[0] * fraction, ridges[1] * fraction],
                    wanted,
                )?
            }
        };
        if unfinished.is_some() && !exact {
            let message = format!(
                "The kernels were approximated from {} and {} landmarks among the {rows} rows.",
                features[0].rank(),
                features[1].rank()
            );
            solution.notes.push(Note::new(NoteKind::ApproximateKernel, message));
        }
        let count = training.components(
            criterion.iter().filter(|value| **value > negligible * criterion[0]).count(),
            DEFAULT_COMPONENTS,
        )?;
        criterion.truncate(count);
        let gamma = |input: &Input| {
            if let Kernel::Rbf { gamma } | Kernel::Polynomial { gamma, .. } = input.kernel {
                gamma
            } else {
                f64::NAN
            }
        };
        solution.parameters =
            vec![("ridge", ridges), ("gamma", inputs.iter().map(gamma).collect())];
        let ranks = expansions.iter().map(|expansion| expansion.rank).collect();
        let fitted = inputs.into_iter().zip(expansions).map(
            |(Input { kernel, projection, .. }, expansion)| {
                let [coefficients, scores] = [expansion.coefficients, expansion.scores]
                    .map(|all| all.get(.., ..count).to_owned());
                let layers =
                    vec![projection, Layer::Kernel { kernel, landmarks: expansion.landmarks }];
                (ScoreMap::new(layers, coefficients), scores)
            },
        );
        problem.finish_nonlinear(Solution { criterion, ranks, ..solution }, sets, fitted.collect())
    }
}
