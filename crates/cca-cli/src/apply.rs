//! `cca transform` and `cca predict`.

use crate::args::{Apply, Predict, Transform};
use crate::failure::say;
use crate::{Failure, endings, rows};
use cca_core::model::ReadSummary;
use cca_core::{Model, NoteKind};
use cca_data::{DataError, Dataset, Source};
use cca_report::output::Staging;
use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

fn load(path: &Path) -> Result<Model, Failure> {
    let (file, mut bytes) = (path.display().to_string(), Vec::new());
    // A data file given by mistake may be huge, so its start is judged first.
    let read = std::fs::File::open(path).and_then(|mut source| {
        (&mut source).take(8).read_to_end(&mut bytes)?;
        if bytes.starts_with(b"CCA") { source.read_to_end(&mut bytes) } else { Ok(0) }
    });
    read.map_err(|cause| DataError::Io { file: file.clone(), cause })?;
    Model::from_bytes(&bytes).map_err(|cause| Failure::Model { file, cause })
}

fn apply(
    args: &Apply,
    only: Option<&str>,
    write: impl FnOnce(&mut Staging, &Path, &Dataset, &Model) -> Result<ReadSummary, Failure>,
) -> Result<(), Failure> {
    let path = args.output.as_deref().unwrap_or(Path::new("-"));
    let mut staging = Staging::new(args.files.iter().chain([&args.model]), &[path], &[])?;
    endings::check_rows(path)?;
    let model = load(&args.model)?;
    let dataset =
        Source::open(&args.files, &args.reading.options(&args.files)?)?.for_model(&model, only)?;
    let intake = write(&mut staging, path, &dataset, &model)?;
    intake
        .notes
        .iter()
        .filter(|note| !matches!(note.kind, NoteKind::PairedByPosition | NoteKind::RowsDropped))
        .for_each(|note| say("note", &note.message));
    Ok(staging.commit()?)
}

pub fn transform(args: &Transform) -> Result<(), Failure> {
    apply(&args.apply, args.set.as_deref(), rows::write_scores)
}

pub fn predict(args: &Predict) -> Result<(), Failure> {
    apply(&args.apply, Some(&args.from), |staging, path, dataset, model| {
        let (sets, from) = (model.schema().sets(), dataset.present_sets()[0]);
        let targets = (0..sets.len()).filter(|&set| set != from);
        let variables = targets.clone().flat_map(|set| {
            (0..sets[set].width()).map(move |j| (sets[set].name(), sets[set].variable(j)))
        });
        let mut seen = HashSet::new();
        let distinct = variables.clone().all(|(_, name)| seen.insert(name));
        let names: Vec<String> = variables
            .map(|(set, name)| if distinct { name.into() } else { format!("{set}.{name}") })
            .collect();
        rows::write(staging, path, dataset, &names, |data| {
            targets.clone().map(|target| data.predictions(model, from, target)).collect()
        })
    })
}
