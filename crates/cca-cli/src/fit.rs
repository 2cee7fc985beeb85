//! `cca fit`.

use crate::args::{Fit, Format, Outputs};
use crate::progress::Bar;
use crate::{Failure, endings, rows};
use cca_core::{Analysis, Error, Estimator, NoteKind, Stream, Validation};
use cca_data::{Dataset, DropNa, Selection, Source, read_matrix, read_permutations};
use cca_report::output::{Staging, cannot_write};
use cca_report::{Exhibit, Report, csv};
use std::path::Path;

impl Fit {
    fn selection(&self) -> Selection {
        let columns = &self.columns;
        let pair = [("x", &columns.x), ("y", &columns.y)]
            .into_iter()
            .filter_map(|(name, list)| Some((name.into(), list.clone()?)));
        Selection {
            sets: pair.chain(columns.set.iter().cloned()).collect(),
            covariates: columns.covariates.clone(),
            categorical: columns.categorical.clone(),
            weights: columns.weights.clone(),
            groups: columns.groups.clone(),
            class: columns.class.clone(),
            dependence: self.checks.dependence.unwrap_or_default(),
            labels: self.outputs.color_by.iter().cloned().collect(),
            drop_na: columns
                .drop_na
                .or(self.settings.has("impute").then_some(DropNa::Impute))
                .unwrap_or_default(),
        }
    }

    fn estimator(&self, sets: usize, bar: &Bar) -> Result<Box<dyn Estimator>, Failure> {
        let settings = self.settings.parsed()?;
        let method = settings.method(sets);
        let mut estimator = match (method.tags.uses_classes, &self.columns.class) {
            (true, None) => Err(Error::MissingClasses),
            (false, Some(_)) => Err(Error::Unused { setting: "class", method: method.name }),
            _ => settings.estimator(sets),
        }?;
        estimator.options_mut().monitor = bar.monitor();
        Ok(estimator)
    }

    fn validation(&self) -> Result<Validation, Failure> {
        let checks = &self.checks;
        let validation = Validation::new()
            .folds(checks.cv)
            .repeats(checks.repeats)
            .split_half(checks.split_half.unwrap_or(0))
            .permutations(checks.permutations.unwrap_or(0))
            .bootstrap(checks.bootstrap.unwrap_or(0));
        validation.check()?;
        Ok(validation)
    }

    /// The report's format. No output may bear the ending of a format that it does not have.
    fn format(&self) -> Result<Format, Failure> {
        let Outputs { output, format, html, scores, .. } = &self.outputs;
        output.as_deref().filter(|_| format.is_none()).map(endings::check_report).transpose()?;
        html.as_deref().map(endings::check_page).transpose()?;
        scores.as_deref().map(endings::check_rows).transpose()?;
        Ok(format.or(output.as_deref().and_then(endings::report_format)).unwrap_or(Format::Text))
    }

    fn analyse_matrix(&self, rows: usize) -> Result<Analysis, Failure> {
        let ([file], None | Some(0)) = (&self.files[..], self.checks.cv) else {
            return Err(Failure::Usage("--matrix takes one file, and has no rows for --cv".into()));
        };
        let moments =
            read_matrix(file, &self.reading.options(&self.files)?, &self.selection(), rows)?;
        Ok(self
            .estimator(moments.schema().sets().len(), &Bar::new())?
            .fit_moments(&moments)?
            .into())
    }

    fn analyse(&self, dataset: &Dataset, validation: &Validation) -> Result<Analysis, Failure> {
        let bar = Bar::new();
        let estimator = self.estimator(dataset.schema().sets().len(), &bar)?;
        let mut stream = Stream::new(&*estimator, validation);
        if let Some(path) = &self.checks.shuffles {
            stream = stream.permutations(read_permutations(path)?);
        }
        if let Some(purpose) = stream.holds_rows(dataset.schema())? {
            // The rows, and what resampling makes of them.
            dataset.ensure_room(purpose, 5)?;
        }
        let read = |stage, take: &mut dyn FnMut(&cca_core::Sets) -> cca_core::Result<()>| {
            let mut count = bar.counter(stage, dataset.estimated_rows());
            dataset.read::<Failure>(|data| {
                count(data.rows());
                Ok(take(&data.sets()?)?)
            })
        };
        let intake = read("reading", &mut |sets| stream.push(sets))?;
        let dropped = intake.notes.iter().find(|note| note.kind == NoteKind::RowsDropped);
        let analysis = stream.finish_rereading(|take| read("reading again", take).map(drop));
        let mut analysis = analysis.map_err(|failure| match (failure, dropped) {
            (
                Failure::Fit(cause @ (Error::ConstantSet { .. } | Error::TooFewRows { .. })),
                Some(note),
            ) => Failure::AfterDropping { cause, dropped: note.message.clone() },
            (failure, _) => failure,
        })?;
        analysis.model.record_intake(intake);
        Ok(analysis)
    }

    fn exhibit(&self, dataset: &Dataset, analysis: &Analysis) -> Result<Exhibit, Failure> {
        let (colour_by, bar) =
            (self.outputs.color_by.as_deref().or(self.columns.class.as_deref()), Bar::new());
        let (mut exhibit, mut count) =
            (Exhibit::new(analysis, colour_by), bar.counter("plotting", dataset.estimated_rows()));
        dataset.read_labelled::<Failure>(|data| {
            count(data.rows());
            let data = data.without_dropped();
            let labels = dataset.leading_labels(&data);
            Ok(exhibit.push(&analysis.model, &data.sets()?, |row| labels[row].map(Into::into))?)
        })?;
        Ok(exhibit)
    }
}

fn command_line() -> String {
    let quoted = |word: std::ffi::OsString| {
        shlex::try_quote(&word.to_string_lossy()).map(String::from).unwrap_or_default()
    };
    ["cca".into()]
        .into_iter()
        .chain(std::env::args_os().skip(1).map(quoted))
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn run(args: &Fit) -> Result<(), Failure> {
    let (outputs, validation) = (&args.outputs, args.validation()?);
    // A mistyped setting should not wait for a large file.
    args.settings.parsed()?;
    let main = outputs.output.as_deref().unwrap_or(Path::new("-"));
    let files: Vec<&Path> = [&outputs.html, &outputs.scores, &outputs.save]
        .into_iter()
        .filter_map(Option::as_deref)
        .chain([main])
        .collect();
    let folders: Vec<&Path> =
        [&outputs.tables, &outputs.plots].into_iter().filter_map(Option::as_deref).collect();
    let mut staging =
        Staging::new(args.files.iter().chain(&args.checks.shuffles), &files, &folders)?;
    let format = args.format()?;
    let (analysis, dataset) = match args.rows {
        Some(rows) => (args.analyse_matrix(rows)?, None),
        None => {
            let dataset = Source::open(&args.files, &args.reading.options(&args.files)?)?
                .select(&args.selection())?;
            (args.analyse(&dataset, &validation)?, Some(dataset))
        }
    };
    let plotted = format == Format::Html || outputs.html.is_some() || outputs.plots.is_some();
    let exhibit = dataset
        .as_ref()
        .filter(|_| plotted)
        .map(|dataset| args.exhibit(dataset, &analysis))
        .transpose()?;
    let report = Report::of(&analysis).made_with("Command", command_line());
    let write_report = |staging: &mut Staging, path: &Path, format: Format| {
        staging.write(path, |out| {
            match format {
                Format::Text => write!(out, "{report}"),
                Format::Markdown => out.write_all(report.to_markdown().as_bytes()),
                Format::Json => report.write_json(out),
                Format::Html => out.write_all(report.to_html(exhibit.as_ref()).as_bytes()),
            }
            .map_err(cannot_write(path))
        })
    };
    if let Some((path, dataset)) = outputs.scores.as_deref().zip(dataset.as_ref()) {
        rows::write_scores(&mut staging, path, dataset, &analysis.model)?;
    }
    if let Some(path) = &outputs.save {
        let bytes = analysis.model.to_bytes()?;
        staging.write(path, |out| out.write_all(&bytes).map_err(cannot_write(path)))?;
    }
    let tables = outputs.tables.iter().flat_map(|folder| {
        report.tables().into_iter().map(|table| {
            let mut text = Vec::new();
            // Writing to memory cannot fail.
            _ = csv::write(&table, &mut text);
            (folder.as_path(), format!("{}.csv", table.name), text)
        })
    });
    let plots = outputs.plots.iter().flat_map(|folder| {
        let figures = report.figures(exhibit.as_ref()).into_iter();
        figures.map(|figure| (folder.as_path(), format!("{}.svg", figure.name), figure.svg.into()))
    });
    staging.write_folders(&analysis.model, tables.chain(plots))?;
    if let Some(path) = &outputs.html {
        write_report(&mut staging, path, Format::Html)?;
    }
    // The files need not wait for a pager.
    if main == Path::new("-") {
        staging.commit()?;
    }
    write_report(&mut staging, main, format)?;
    Ok(staging.commit()?)
}
