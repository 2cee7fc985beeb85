//! An analysis as tidy tables.

use cca_core::faer::MatRef;
use cca_core::inference::FTest;
use cca_core::table::Table;
use cca_core::validate::{Estimate, Interval};
use cca_core::{Analysis, Inference, Model};
use std::iter::repeat_n;
use std::sync::Arc;

pub(crate) fn or_nan(value: Option<f64>) -> f64 {
    value.unwrap_or(f64::NAN)
}

pub(crate) fn all(analysis: &Analysis) -> Vec<Table> {
    let model = &analysis.model;
    let mut tables = vec![
        correlations(model),
        descriptives(model),
        sets(model),
        variables(model),
        redundancy(model),
    ];
    tables.extend(tests(model));
    tables.extend(checks(analysis));
    tables.extend(bootstrap_variables(analysis));
    tables.push(settings(model));
    tables.extend(of_method(analysis));
    tables
}

/// The model's own tables; that of the pairs of sets gets their held-out results.
pub(crate) fn of_method(analysis: &Analysis) -> impl Iterator<Item = Table> {
    let pairs = analysis.cross_validation.as_ref().map_or(&[][..], |result| &result.pairs);
    analysis.model.tables().iter().cloned().map(move |table| match &*table.name {
        "pair_correlations" if !pairs.is_empty() => table
            .number(
                "held_out_correlation",
                pairs.iter().flat_map(|pair| pair.held_out.iter().copied()),
            )
            .number("evidence", pairs.iter().flat_map(|pair| pair.evidence.iter().copied())),
        _ => table,
    })
}

fn by_component(name: &str, title: impl Into<String>, model: &Model) -> Table {
    Table::new(name, title).count("component", 1..=model.components())
}

fn correlations(model: &Model) -> Table {
    let table = by_component("correlations", "Correlations", model)
        .number("correlation", model.correlations().iter().copied())
        .number("criterion", model.criterion().iter().copied());
    let (Some(inference), kept) = (model.inference(), model.components()) else { return table };
    let proportions = inference.proportions();
    table
        .number("adjusted", inference.adjusted().into_iter().take(kept).map(or_nan))
        .number("std_error", inference.std_errors().into_iter().take(kept).map(or_nan))
        .number("squared", model.correlations().iter().map(|r| r * r))
        .number("eigenvalue", inference.eigenvalues().into_iter().take(kept))
        .number("proportion", proportions[..kept].iter().copied())
        .number(
            "cumulative",
            proportions[..kept].iter().scan(0.0, |sum, share| {
                *sum += share;
                Some(*sum)
            }),
        )
}

/// The key columns `set` and `variable`, with each variable `times` in a row.
fn by_variable(name: &str, title: &str, model: &Model, times: usize) -> Table {
    let sets = model.schema().sets();
    let names = sets.iter().flat_map(|set| {
        (0..set.width()).flat_map(move |j| repeat_n(Arc::<str>::from(set.variable(j)), times))
    });
    Table::new(name, title)
        .text(
            "set",
            sets.iter().flat_map(|set| repeat_n(Arc::<str>::from(set.name()), set.width() * times)),
        )
        .text("variable", names)
}

fn by_variable_and_component(name: &str, title: &str, model: &Model) -> Table {
    let (count, variables) =
        (model.components(), model.schema().sets().iter().map(|set| set.width()).sum());
    by_variable(name, title, model, count)
        .count("component", (0..variables).flat_map(|_: usize| 1..=count))
}

fn row_by_row(matrix: MatRef<f64>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

fn descriptives(model: &Model) -> Table {
    let sets = model.sets();
    let known = |mean: &f64| if model.has_means() { *mean } else { f64::NAN };
    by_variable("descriptives", "Descriptive statistics", model, 1)
        .number("mean", sets.iter().flat_map(|set| set.means()).map(known))
        .number("std_dev", sets.iter().flat_map(|set| set.std_devs()).copied())
        .count("missing", sets.iter().flat_map(|set| set.missing()))
}

pub(crate) fn sets(model: &Model) -> Table {
    let sets = model.sets();
    let table = Table::new("sets", "Sets")
        .text("set", sets.iter().map(|set| set.block().name()))
        .count("variables", sets.iter().map(|set| set.block().width()))
        .count("rank", sets.iter().map(|set| set.rank()));
    model
        .parameters()
        .iter()
        .fold(table, |table, (name, values)| table.number(name, values.iter().copied()))
}

fn settings(model: &Model) -> Table {
    let settings = model.settings().iter();
    Table::new("settings", "Settings")
        .text("setting", settings.clone().map(|(name, _)| name))
        .text("value", settings.map(|(_, value)| value.to_string()))
}

fn variables(model: &Model) -> Table {
    let sets = model.sets();
    let column = |values: &dyn Fn(cca_core::SetFit) -> Option<Vec<f64>>| -> Vec<f64> {
        sets.iter()
            .flat_map(|set| {
                values(*set)
                    .unwrap_or_else(|| vec![f64::NAN; set.block().width() * model.components()])
            })
            .collect()
    };
    by_variable_and_component("variables", "Variables", model)
        .number("weight", column(&|set| Some(row_by_row(set.weights()?.as_ref()))))
        .number(
            "standardized_weight",
            column(&|set| Some(row_by_row(set.standardized_weights()?.as_ref()))),
        )
        .number("loading", column(&|set| Some(row_by_row(set.loadings()))))
        .number("cross_loading", column(&|set| Some(row_by_row(set.cross_loadings().as_ref()))))
}

pub(crate) fn redundancy(model: &Model) -> Table {
    let (sets, count) = (model.sets(), model.components());
    Table::new("redundancy", "Variance explained")
        .text("set", sets.iter().flat_map(|set| repeat_n(set.block().name(), count)))
        .count("component", sets.iter().flat_map(|_| 1..=count))
        .number("variance_extracted", sets.iter().flat_map(|set| set.variance_extracted()))
        .number("redundancy", sets.iter().flat_map(|set| set.redundancy()))
}

fn with_f_tests(table: Table, value: &str, tests: &[FTest]) -> Table {
    table
        .number(value, tests.iter().map(|test| test.value))
        .number("f", tests.iter().map(|test| test.f))
        .number("df1", tests.iter().map(|test| test.df1))
        .number("df2", tests.iter().map(|test| test.df2))
        .number("p", tests.iter().map(|test| or_nan(test.p)))
}

fn with_design_effects(table: Table, tests: &[FTest]) -> Table {
    table
        .number("textbook_p", tests.iter().map(|test| or_nan(test.textbook_p)))
        .number("design_effect", tests.iter().map(|test| or_nan(test.design_effect)))
}

pub(crate) fn tests(model: &Model) -> Vec<Table> {
    let both = |inference: Inference| {
        let (mut sequential, overall) = (inference.sequential_tests(), inference.overall_tests());
        sequential.truncate(model.components());
        let wilks: Vec<FTest> = sequential.iter().map(|test| test.wilks).collect();
        let names = Table::new("overall_tests", "Tests that all correlations are zero")
            .text("test", ["wilks", "pillai", "hotelling_lawley", "roy"]);
        let overall = [overall.wilks, overall.pillai, overall.hotelling_lawley, overall.roy];
        let steps = by_component(
            "sequential_tests",
            "Tests that this and all later correlations are zero",
            model,
        );
        let steps = with_f_tests(steps, "wilks", &wilks)
            .number("chi2", sequential.iter().map(|test| test.chi2))
            .number("chi2_p", sequential.iter().map(|test| or_nan(test.chi2_p)));
        vec![
            with_design_effects(steps, &wilks),
            with_design_effects(with_f_tests(names, "value", &overall), &overall),
        ]
    };
    model.inference().map(both).unwrap_or_default()
}

fn with_estimates(table: Table, name: &str, estimates: &[Estimate]) -> Table {
    table
        .number(name, estimates.iter().map(|estimate| estimate.mean))
        .number(&format!("{name}_spread"), estimates.iter().map(|estimate| estimate.spread))
}

pub(crate) fn split_half(analysis: &Analysis) -> Option<Table> {
    let result = analysis.split_half.as_ref()?;
    let table = by_component(
        "split_half",
        format!("Split-half validation ({} splits)", result.repeats),
        &analysis.model,
    );
    let columns = [
        ("half_correlation", &result.half_correlation),
        ("held_out_correlation", &result.held_out_correlation),
        ("weight_similarity", &result.weight_similarity),
        ("loading_similarity", &result.loading_similarity),
    ];
    Some(
        columns
            .into_iter()
            .fold(table, |table, (name, estimates)| with_estimates(table, name, estimates)),
    )
}

pub(crate) fn checks(analysis: &Analysis) -> impl Iterator<Item = Table> {
    let model = &analysis.model;
    let cross = analysis.cross_validation.as_ref().map(|result| {
        with_estimates(
            by_component("cross_validation", "Cross-validation", model),
            "held_out_correlation",
            &result.held_out,
        )
        .number("evidence", result.evidence.iter().copied())
        .count("folds", repeat_n(result.folds, model.components()))
        .count("repeats", repeat_n(result.repeats, model.components()))
        .number("held_out_low", result.intervals.iter().map(|ends| ends.low))
        .number("held_out_high", result.intervals.iter().map(|ends| ends.high))
    });
    let permutation = analysis.permutation.as_ref().map(|result| {
        by_component("permutation", "Permutation test", model)
            .number("p", result.p_values.iter().copied().map(or_nan))
    });
    let bootstrap = analysis.bootstrap.as_ref().map(|result| {
        by_component("bootstrap", "95% intervals of the correlations", model)
            .number("correlation_low", result.correlations.iter().map(|interval| interval.low))
            .number("correlation_high", result.correlations.iter().map(|interval| interval.high))
    });
    [split_half(analysis), cross, permutation, bootstrap].into_iter().flatten()
}

fn bootstrap_variables(analysis: &Analysis) -> Vec<Table> {
    let (Some(result), model) = (&analysis.bootstrap, &analysis.model) else { return Vec::new() };
    let (rows, columns) = result.loadings.low.shape();
    let weights = |end: fn(&Interval<cca_core::faer::Mat<f64>>) -> MatRef<f64>| {
        result
            .standardized_weights
            .as_ref()
            .map_or_else(|| vec![f64::NAN; rows * columns], |interval| row_by_row(end(interval)))
    };
    let intervals =
        by_variable_and_component("bootstrap_variables", "95% intervals of the variables", model)
            .number("standardized_weight_low", weights(|interval| interval.low.as_ref()))
            .number("standardized_weight_high", weights(|interval| interval.high.as_ref()))
            .number("loading_low", row_by_row(result.loadings.low.as_ref()))
            .number("loading_high", row_by_row(result.loadings.high.as_ref()));
    let selection = result.selection_frequencies.as_ref().map(|frequencies| {
        by_variable_and_component("selection_frequencies", "Selection frequencies", model)
            .number("frequency", row_by_row(frequencies.as_ref()))
    });
    [intervals].into_iter().chain(selection).collect()
}
