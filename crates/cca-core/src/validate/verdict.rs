//! The conclusion, in plain sentences.

use super::{Analysis, assumptions};
use crate::declaration::Tags;
use crate::note::{Note, NoteKind};
use std::fmt;

/// Evidence this close to convincing can fall on the other side with other folds.
const BORDERLINE: f64 = 0.4;
/// The conventional significance level.
const LEVEL: f64 = 0.05;
/// A held-out correlation below this fraction of the in-sample one has lost most of it.
const MOSTLY_OVERFIT: f64 = 0.5;
/// A correlation above this is 1 but for rounding.
const PERFECT: f64 = 1.0 - 1e-10;
/// The pairs that reports show in detail where none was tested.
const SHOWN_UNTESTED: usize = 3;
/// The pairs that reports list.
const SHOWN: usize = 10;
/// Two strengths within this many standard errors are tied at about the 5% level.
const TIED_ERRORS: f64 = 2.0;
/// Perfect correlations have no standard error, and tie within this rounding.
const TIED_ROUNDING: f64 = 1e-9;

/// A drop that changes the first decimal matters; near 1, where less is left to explain, so does
/// one in the second.
fn noticeable_drop(correlation: f64) -> f64 {
    (3.0 * (1.0 - correlation)).clamp(0.02, 0.1)
}

/// How many pairs hold up and on what evidence. Display it for the sentences.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Verdict {
    /// The leading pairs that hold up on held-out rows, and in the permutation test where it has
    /// a p-value for them. `None` where no held-out rows were tested.
    pub confirmed: Option<usize>,
    /// A few sentences, the last of which says what was assumed of the rows.
    pub sentences: Vec<String>,
}

impl Verdict {
    /// Held-out evidence above this confirms a pair. The folds' models share rows, so the evidence
    /// of noise is wider than a standard normal.
    pub const CONVINCING: f64 = 2.5;
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentences.join(" "))
    }
}

impl Analysis {
    pub(super) fn concluded(mut self) -> Self {
        let confirmed = self.confirmed();
        let (fit, overfit) = self.fit_sentence(confirmed);
        let mut sentences = vec![self.main_sentence(confirmed), fit.into()];
        self.notes.extend(overfit);
        sentences.extend(confirmed.and_then(|confirmed| self.disagreement(confirmed)));
        let ties = self.near_ties(confirmed.unwrap_or(SHOWN_UNTESTED).max(1));
        if !ties.is_empty() {
            let ties: Vec<_> = ties.iter().map(|k| format!("{} and {}", k + 1, k + 2)).collect();
            let more = match &ties[1..] {
                [] => String::new(),
                later => format!(", as are {}", later.join(", ")),
            };
            let sentence = format!(
                "Pairs {} are nearly tied{more}, so their single weights and loadings are unsafe to read.",
                ties[0]
            );
            self.notes.push(Note::new(NoteKind::NearTie, &sentence));
            sentences.extend((confirmed != Some(0)).then_some(sentence));
        }
        self.notes.extend(confirmed.and_then(|confirmed| self.borderline(confirmed)));
        self.notes.extend(assumptions::parametric_note(&self.model, self.finding));
        sentences.push(assumptions::sentence(&self.model, self.finding));
        self.verdict = Verdict { confirmed, sentences };
        self
    }

    fn held_out(&self, component: usize) -> Option<f64> {
        Some(self.cross_validation.as_ref()?.held_out.get(component)?.mean)
            .filter(|mean| !mean.is_nan())
    }

    /// The same, positive where it has the sign of the in-sample correlation.
    fn held_out_size(&self, component: usize) -> Option<f64> {
        Some(self.held_out(component)? * self.model.correlations[component].signum())
    }

    /// What the first pair's two correlations say of each other.
    fn fit_sentence(&self, confirmed: Option<usize>) -> (&'static str, Option<Note>) {
        let (model, first) = (&self.model, self.model.correlations[0].abs());
        let sentence = match self.held_out_size(0) {
            _ if model.tags.higher_order => {
                "The criterion is no correlation, so only a permutation test can judge it."
            }
            Some(held_out) if held_out < MOSTLY_OVERFIT * first => {
                let [first, held_out] =
                    [first, held_out].map(|size| size * model.correlations[0].signum());
                let message = format!(
                    "The first correlation falls from {first:.2} to {held_out:.2} on held-out \
                     rows; report the held-out value."
                );
                let note = Note::new(NoteKind::Overfit, message);
                return ("The in-sample value is mostly overfit.", Some(note));
            }
            _ if first > PERFECT && model.tags.canonical => {
                "A correlation of 1 usually means that one variable stands in both sets."
            }
            _ if confirmed == Some(0)
                && self.notes.iter().any(|note| note.kind == NoteKind::InfluentialRows) =>
            {
                "A few rows carry that correlation; a note names them."
            }
            Some(held_out) if held_out < first - noticeable_drop(first) => {
                "Part of the in-sample value is overfit, so report the held-out one."
            }
            Some(_) => "The in-sample value shows little overfit.",
            None => {
                "In-sample correlations are inflated, most of all with few rows or many variables."
            }
        };
        (sentence, None)
    }

    fn p_value(&self, component: usize) -> Option<f64> {
        self.permutation.as_ref()?.p_values[component]
    }

    /// A later pair is uncorrelated with the earlier ones but not independent of them, so bounded
    /// scores can show their link again. Its own correlation must therefore differ from 0.
    fn may_be_an_echo(&self, component: usize) -> bool {
        let interval = self.cross_validation.as_ref().map(|result| &result.intervals[component]);
        component > 0 && interval.is_some_and(|ends| ends.low <= 0.0 && ends.high >= 0.0)
    }

    /// Whether there were enough permutations for a p-value at the level.
    fn can_reject(&self) -> bool {
        self.permutation.as_ref().is_some_and(|test| (test.draws + 1) as f64 * LEVEL >= 1.0)
    }

    fn confirmed(&self) -> Option<usize> {
        let evidence =
            &self.cross_validation.as_ref().filter(|result| !result.evidence[0].is_nan())?.evidence;
        let holds = |&k: &usize| {
            evidence[k] > Verdict::CONVINCING
                && !self.may_be_an_echo(k)
                && !(self.can_reject() && self.p_value(k).is_some_and(|p| p > LEVEL))
        };
        Some((0..evidence.len()).take_while(holds).count())
    }

    /// Why the first pair that is not confirmed fails where a p-value is small, or the first pair
    /// holds where one is not; and what to report.
    fn disagreement(&self, confirmed: usize) -> Option<String> {
        let evidence = &self.cross_validation.as_ref()?.evidence;
        let parametric = |k: usize| self.model.inference()?.sequential_test(k).wilks.p;
        if confirmed > 0 && self.p_value(0).is_none() && parametric(0).is_some_and(|p| p > LEVEL) {
            let sentence = "The parametric test finds no pair, as it spreads its power over all directions \
                            and extreme rows sway it; report the held-out correlation, and say that it disagrees.";
            return Some(sentence.into());
        }
        let (evidence, pair) = (*evidence.get(confirmed)?, confirmed + 1);
        match self.p_value(confirmed).or_else(|| parametric(confirmed))? {
            p if p <= LEVEL && !self.model.tags.higher_order => Some(format!(
                "Pair {pair} has p ≤ 0.05, which says that some link exists, but its weights do not \
                 predict new rows well enough; report the p-value, and do not interpret the pair."
            )),
            p if p > LEVEL && evidence > Verdict::CONVINCING && !self.may_be_an_echo(confirmed) => {
                Some(format!(
                    "Pair {pair} passes on held-out rows, but permutations match it too often; report it \
                 as not confirmed, with its p-value."
                ))
            }
            _ => None,
        }
    }

    /// A note if the number of confirmed pairs hangs on evidence near the bound.
    fn borderline(&self, confirmed: usize) -> Option<Note> {
        let evidence = &self.cross_validation.as_ref()?.evidence;
        let (k, value) = evidence.iter().enumerate().take(confirmed + 1).find(|&(k, value)| {
            (value - Verdict::CONVINCING).abs() < BORDERLINE
                && !self.may_be_an_echo(k)
                && self.p_value(k).is_none_or(|p| p <= LEVEL)
        })?;
        let message = format!(
            "Pair {} is borderline, with evidence of {value:.2} where {} is needed; another seed \
             may decide otherwise.",
            k + 1,
            Verdict::CONVINCING
        );
        Some(Note::new(NoteKind::Borderline, message))
    }

    fn main_sentence(&self, confirmed: Option<usize>) -> String {
        let (count, first) = (self.model.components(), self.model.correlations[0]);
        let interval = self
            .cross_validation
            .as_ref()
            .map(|result| &result.intervals[0])
            .filter(|ends| ends.low <= ends.high);
        let interval =
            interval.map(|ends| format!(" (95% interval {:.2} to {:.2})", ends.low, ends.high));
        let held_out = self
            .held_out(0)
            .map(|held_out| format!(" and {held_out:.2} held out{}", interval.unwrap_or_default()));
        let held_out = held_out.unwrap_or_default().replace("-0.00", "0.00");
        let tested = self
            .p_value(0)
            .map(|p| {
                format!(
                    ", with a permutation p of {p:.digits$}",
                    digits = (1.0 - p.log10().floor()) as usize
                )
            })
            .unwrap_or_default();
        let figures = format!("correlates {first:.2} in sample{held_out}{tested}");
        let evidence = if self.p_value(0).is_some() && self.can_reject() {
            "on held-out rows and under permutation"
        } else {
            "on held-out rows"
        };
        match confirmed {
            None if held_out.is_empty() => {
                format!("The first pair {figures}, and was not checked on held-out rows.")
            }
            None => {
                format!("The first pair {figures}; no rows were kept to test that against chance.")
            }
            Some(0) => {
                let units = if self.model.design.grouped && !self.finding.is_serial() {
                    "these groups".into()
                } else {
                    format!("{} rows", self.model.rows)
                };
                format!(
                    "No pair is shown to hold up: the first {figures}, which is not enough \
                     evidence with {units}."
                )
            }
            Some(1) if count == 1 => format!("The pair holds up {evidence}: it {figures}."),
            Some(1) => format!("The first of {count} pairs holds up {evidence}: it {figures}."),
            Some(2) if count == 2 => {
                format!("Both pairs hold up on held-out rows: the first {figures}.")
            }
            Some(held) if held == count && self.model.sets.iter().all(|set| set.rank > count) => {
                format!(
                    "All {count} pairs that were fitted hold up on held-out rows, and more may: the first {figures}."
                )
            }
            Some(held) if held == count => {
                format!("All {count} pairs hold up on held-out rows: the first {figures}.")
            }
            Some(held) => format!(
                "The first {held} of {count} pairs hold up on held-out rows: the first {figures}."
            ),
        }
    }

    /// Those of the `leading` components that are within two standard errors of the next.
    fn near_ties(&self, leading: usize) -> Vec<usize> {
        let criterion = match self.model.tags {
            Tags { canonical: true, .. } => &self.model.spectrum,
            Tags { joint_criterion: true, .. } => &self.model.correlations,
            _ => &self.model.criterion,
        };
        let tied = |&k: &usize| {
            let (in_sample, difference) =
                (self.model.correlations[k].abs(), (criterion[k] - criterion[k + 1]).abs());
            let correlation = self.held_out_size(k).unwrap_or(in_sample).clamp(0.0, in_sample);
            let error =
                (1.0 - correlation * correlation) / (self.model.degrees_of_freedom as f64).sqrt();
            difference * in_sample <= (TIED_ERRORS * error + TIED_ROUNDING) * criterion[k].abs()
        };
        (0..leading.min(SHOWN).min(self.model.components()).min(criterion.len() - 1))
            .filter(tied)
            .collect()
    }
}
