//! One line of CSV for each input row: its labels, then its scores or predictions.

use crate::Failure;
use crate::progress::Bar;
use cca_core::Model;
use cca_core::faer::Mat;
use cca_core::model::ReadSummary;
use cca_core::table::Table;
use cca_data::{Data, Dataset};
use cca_report::csv;
use cca_report::output::{Staging, cannot_write};
use std::path::Path;

/// Streams the dataset to `path`. `values` gives each batch's columns, in the order of `names`.
pub fn write(
    staging: &mut Staging,
    path: &Path,
    dataset: &Dataset,
    names: &[String],
    values: impl Fn(&Data) -> cca_data::Result<Vec<Mat<f64>>>,
) -> Result<ReadSummary, Failure> {
    let (bar, mut intake, mut first) = (Bar::new(), ReadSummary::default(), true);
    let mut count = bar.counter("writing", dataset.estimated_rows());
    staging.write::<Failure>(path, |out| {
        intake = dataset.read_labelled::<Failure>(|data| {
            let labels = data.labels().iter().filter(|(name, _)| !names.contains(name));
            let table = labels.fold(Table::new("", ""), |table, (name, labels)| {
                table.text(name, labels.iter().map(|label| label.as_deref().unwrap_or_default()))
            });
            let values = values(&data)?;
            let columns = names.iter().zip(
                values
                    .iter()
                    .flat_map(|matrix| (0..matrix.ncols()).map(|j| matrix.col_as_slice(j))),
            );
            let table = columns
                .fold(table, |table, (name, column)| table.number(name, column.iter().copied()));
            count(data.rows());
            if std::mem::take(&mut first) {
                csv::write(&table, &mut *out)
            } else {
                csv::write_rows(&table, &mut *out)
            }
            .map_err(|cause| cannot_write(path)(cause).into())
        })?;
        Ok(())
    })?;
    Ok(intake)
}

/// Writes the scores of each set that the dataset has.
pub fn write_scores(
    staging: &mut Staging,
    path: &Path,
    dataset: &Dataset,
    model: &Model,
) -> Result<ReadSummary, Failure> {
    let sets = dataset.present_sets();
    let names = sets.iter().flat_map(|&set| {
        (1..=model.components()).map(move |k| format!("{}_{k}", model.schema().sets()[set].name()))
    });
    write(staging, path, dataset, &names.collect::<Vec<_>>(), |data| {
        sets.iter().map(|&set| data.scores(model, set)).collect()
    })
}
