//! The part of the tables that a reader wants: leading components and strongest variables.

use crate::format::{Grid, GridColumn, short};
use crate::tables::{self, or_nan};
use cca_core::table::{Table, Values};
use cca_core::validate::Verdict;
use cca_core::{Analysis, SetFit};

const COMPONENTS: usize = 10;
const COMPONENTS_IN_DETAIL: usize = 3;
const VARIABLES: usize = 12;
const SELECTED_VARIABLES: usize = 30;
const OTHER_ROWS: usize = 40;

/// The components whose variables are shown: those that hold up, and at least the first.
pub(crate) fn in_detail(analysis: &Analysis) -> usize {
    analysis
        .verdict
        .confirmed
        .unwrap_or(usize::MAX)
        .clamp(1, COMPONENTS_IN_DETAIL)
        .min(analysis.model.components())
}

/// At most `most` of the candidates, by descending size.
pub(crate) fn strongest(
    candidates: impl Iterator<Item = usize>,
    most: usize,
    size: impl Fn(usize) -> f64,
) -> Vec<usize> {
    let mut chosen: Vec<usize> = candidates.collect();
    let descending =
        |a: &usize, b: &usize| size(*b).abs().total_cmp(&size(*a).abs()).then(a.cmp(b));
    if chosen.len() > most {
        chosen.select_nth_unstable_by(most, descending);
        chosen.truncate(most);
    }
    chosen.sort_unstable_by(descending);
    chosen
}

/// A set's variables to show for one component, and what that leaves out.
pub(crate) fn shown_variables(
    analysis: &Analysis,
    set: SetFit,
    component: usize,
) -> (Vec<usize>, Option<String>) {
    let (width, name) = (set.block().width(), set.block().name());
    let weights = set.weights().filter(|_| analysis.model.tags().selects_variables);
    let candidates =
        (0..width).filter(|&j| weights.is_none_or(|weights| weights[(j, component)] != 0.0));
    let most = if weights.is_some() { SELECTED_VARIABLES } else { VARIABLES };
    let (count, shown) = (
        candidates.clone().count(),
        strongest(candidates, most, |j| set.loadings()[(j, component)]),
    );
    let omission = match (shown.len() < count, count < width) {
        (true, true) => Some(format!(
            "Of {count} variables selected in {name}, the {most} with the largest loadings are \
             shown."
        )),
        (true, false) => Some(format!(
            "Of {width} variables in {name}, the {most} with the largest loadings are shown."
        )),
        (false, true) => Some(format!("{count} of the {width} variables in {name} were selected.")),
        (false, false) => None,
    };
    (shown, omission)
}

/// The rows of the leading components.
fn leading(table: &Table, components: usize) -> Grid {
    leading_as(table, components, Grid::of)
}

fn leading_as(table: &Table, components: usize, grid: impl Fn(&Table, &[usize]) -> Grid) -> Grid {
    let numbers = table.columns.iter().find_map(|column| match &column.values {
        Values::Count(numbers) if column.name == "component" => Some(numbers),
        _ => None,
    });
    let rows: Vec<usize> = (0..table.rows())
        .filter(|&row| numbers.is_none_or(|numbers| numbers[row] <= components))
        .take(OTHER_ROWS)
        .collect();
    let grid = grid(table, &rows);
    if rows.len() < table.rows() {
        grid.saying(format!("{} of {} rows are shown.", rows.len(), table.rows()))
    } else {
        grid
    }
}

/// Each correlation beside everything that was learned about it.
pub(crate) fn headline(analysis: &Analysis) -> Grid {
    let model = &analysis.model;
    let mut table = Table::new("", "Correlations")
        .count("component", 1..=model.components())
        .number("correlation", model.correlations().iter().copied());
    let mut caption = Vec::new();
    if let Some(result) = &analysis.cross_validation {
        table = table
            .number("held_out_correlation", result.held_out.iter().map(|estimate| estimate.mean))
            .number("held_out_low", result.intervals.iter().map(|ends| ends.low))
            .number("held_out_high", result.intervals.iter().map(|ends| ends.high))
            .number("evidence", result.evidence.iter().copied());
        let repeats = if result.repeats > 1 {
            format!(", repeated {} times", result.repeats)
        } else {
            String::new()
        };
        caption.push(format!("Held out: {}-fold cross-validation{repeats}.", result.folds));
    }
    if analysis.verdict.confirmed.is_some() {
        caption.push(format!(
            "Evidence counts what a pair adds to the earlier ones, and must exceed {}; a later \
             pair's interval must also exclude 0.",
            Verdict::CONVINCING
        ));
    }
    if model.sets().len() > 2 {
        caption.push("Correlations are means over the pairs of sets.".into());
    }
    if let Some(result) = &analysis.bootstrap {
        table = table
            .number("correlation_low", result.correlations.iter().map(|ends| ends.low))
            .number("correlation_high", result.correlations.iter().map(|ends| ends.high));
        caption.push("Intervals are corrected for the in-sample bias.".into());
    }
    if let Some(result) = &analysis.permutation {
        table = table.number("permutation_p", result.p_values.iter().copied().map(or_nan));
        caption.push(format!("p-values are from {} permutations.", result.draws));
    }
    table = match model.inference() {
        Some(inference) => {
            // The held-out interval serves in its place.
            let std_errors = inference
                .std_errors()
                .into_iter()
                .map(|error| error.filter(|_| analysis.cross_validation.is_none()));
            table
                .number("adjusted", inference.adjusted().into_iter().map(or_nan))
                .number("std_error", std_errors.map(or_nan))
        }
        None => table.number("criterion", model.criterion().iter().copied()),
    };
    leading(&table, COMPONENTS).saying(caption.join(" "))
}

fn variables(analysis: &Analysis, component: usize) -> Grid {
    let (sets, mut rows, mut omissions, mut first) =
        (analysis.model.sets(), Vec::new(), Vec::new(), 0);
    for (index, set) in sets.iter().enumerate() {
        let (shown, omission) = shown_variables(analysis, *set, component);
        rows.extend(shown.into_iter().map(|j| (index, j, first + j)));
        omissions.extend(omission);
        first += set.block().width();
    }
    let (weights, cross): (Vec<_>, Vec<_>) =
        sets.iter().map(|set| (set.standardized_weights(), set.cross_loadings())).unzip();
    let bootstrap = analysis.bootstrap.as_ref();
    let resampled = |matrix: Option<&cca_core::faer::Mat<f64>>| {
        rows.iter()
            .map(|&(.., at)| or_nan(matrix.map(|matrix| matrix[(at, component)])))
            .collect::<Vec<_>>()
    };
    let weight_ends = bootstrap.and_then(|result| result.standardized_weights.as_ref());
    let table = Table::new("", format!("Variables of component {}", component + 1))
        .text("variable", rows.iter().map(|&(set, j, _)| sets[set].block().variable(j)))
        .text("set", rows.iter().map(|&(set, ..)| sets[set].block().name()))
        .number("loading", rows.iter().map(|&(set, j, _)| sets[set].loadings()[(j, component)]))
        .number("loading_low", resampled(bootstrap.map(|result| &result.loadings.low)))
        .number("loading_high", resampled(bootstrap.map(|result| &result.loadings.high)))
        .number("cross_loading", rows.iter().map(|&(set, j, _)| cross[set][(j, component)]))
        .number(
            "standardized_weight",
            rows.iter().map(|&(set, j, _)| {
                or_nan(weights[set].as_ref().map(|weights| weights[(j, component)]))
            }),
        )
        .number("weight_low", resampled(weight_ends.map(|ends| &ends.low)))
        .number("weight_high", resampled(weight_ends.map(|ends| &ends.high)))
        .number(
            "weight",
            rows.iter().map(|&(set, j, _)| {
                or_nan(sets[set].weights().map(|weights| weights[(j, component)]))
            }),
        )
        .number(
            "selected_in",
            resampled(bootstrap.and_then(|result| result.selection_frequencies.as_ref())),
        );
    Grid::whole(&table).saying(omissions.join(" "))
}

/// Held-out correlations over two settings.
pub(crate) struct TuningGrid<'a> {
    pub names: [&'a str; 2],
    pub axes: [Vec<f64>; 2],
    /// The second setting runs fastest.
    pub scores: &'a [f64],
    pub chosen: usize,
}

impl<'a> TuningGrid<'a> {
    pub fn of(table: &'a Table) -> Option<Self> {
        let [first, second, _, last] = &table.columns[..] else { return None };
        let (Values::Count(chosen), scores) =
            (&last.values, table.numbers("held_out_correlation")?)
        else {
            return None;
        };
        let axis = |name: &str| {
            let mut values = table.numbers(name).unwrap_or_default().to_vec();
            values.sort_by(f64::total_cmp);
            values.dedup();
            values
        };
        let axes = [axis(&first.name), axis(&second.name)];
        let chosen = chosen
            .iter()
            .position(|flag| *flag == 1)
            .filter(|_| axes[0].len() * axes[1].len() == scores.len())?;
        Some(Self { names: [&first.name, &second.name], axes, scores, chosen })
    }

    fn grid(&self, title: &str) -> Grid {
        let ([down, across], width) = (&self.axes, self.axes[1].len());
        let cell = |at: usize| {
            format!("{}{:.3}", if at == self.chosen { "*" } else { "" }, self.scores[at])
        };
        let column = |(j, value): (usize, &f64)| GridColumn {
            heading: short(*value),
            cells: (0..down.len()).map(|i| cell(i * width + j)).collect(),
            numeric: true,
        };
        let first = GridColumn {
            heading: String::new(),
            cells: down.iter().copied().map(short).collect(),
            numeric: true,
        };
        let caption = format!(
            "Held-out correlation of the first pair, by {} (down) and {} (across); * marks the \
             choice.",
            self.names[0], self.names[1]
        );
        Grid {
            title: title.into(),
            columns: [first].into_iter().chain(across.iter().enumerate().map(column)).collect(),
            caption,
        }
    }
}

/// Everything below the headline.
pub(crate) fn details(analysis: &Analysis) -> Vec<Grid> {
    let model = &analysis.model;
    let mut grids: Vec<Grid> =
        (0..in_detail(analysis)).map(|component| variables(analysis, component)).collect();
    grids.extend(tables::split_half(analysis).map(|table| {
        leading(&table, COMPONENTS).saying(
            "Similarities are absolute cosines between the halves; ± is the spread over splits.",
        )
    }));
    grids.push(leading(&tables::redundancy(model), COMPONENTS_IN_DETAIL));
    grids.extend(tables::tests(model).into_iter().map(|mut table| {
        // A reader is shown only the p-value that holds.
        let is_corrected = table
            .numbers("design_effect")
            .is_some_and(|all| all.iter().any(|effect| *effect > 1.0));
        table.columns.retain(|column| {
            column.name != "textbook_p" && (is_corrected || column.name != "design_effect")
        });
        leading(&table, COMPONENTS)
    }));
    let settings: Vec<_> =
        model.settings().iter().map(|(name, value)| format!("{name} {value}")).collect();
    let settings = (!settings.is_empty()).then(|| format!("Settings: {}.", settings.join("; ")));
    let parameters: Vec<&str> = model.parameters().iter().map(|(name, _)| name.as_str()).collect();
    let verbatim = |table: &Table, rows: &[usize]| Grid::verbatim(table, rows, &parameters);
    grids.push(
        leading_as(&tables::sets(model), COMPONENTS, verbatim).saying(settings.unwrap_or_default()),
    );
    grids.extend(tables::of_method(analysis).map(|table| {
        let table = &table;
        TuningGrid::of(table).map_or_else(
            || leading_as(table, COMPONENTS, verbatim),
            |tuning| tuning.grid(&table.title),
        )
    }));
    grids
}
