//! The summary of all rows from the summaries of parts.

use super::classes::merge_classes;
use super::scatter::is_trustworthy;
use super::{Gram, Margins, Moments, Root, Scatter, ensure_room, root_of};
use crate::error::Mismatch;
use crate::linalg::{add_gram, mirror, triangle};
use crate::{Error, Result, Schema};
use faer::{Mat, MatRef};

impl Moments {
    /// The summary of the rows of all `parts`. Empty parts do no harm. Variables are matched by
    /// name, and stand as in the first part.
    ///
    /// # Errors
    /// [`Error::Shape`] if the parts differ in their variables or in
    /// whether they have classes; [`Error::NoMeans`] for a part that was made from a matrix.
    pub fn merge<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let parts: Vec<&Self> = parts.into_iter().filter(|part| part.schema().sets > 0).collect();
        let Some(&any) = parts.first() else { return Ok(Self::new()) };
        let copies: Vec<_> = parts.iter().map(|part| part.reordered(&any.margins.schema)).collect();
        let mut parts: Vec<&Self> =
            parts.iter().zip(&copies).map(|(part, copy)| copy.as_ref().unwrap_or(part)).collect();
        let mut schema = any.margins.schema.clone();
        parts.iter().try_for_each(|part| Schema::reconcile(&mut schema, &part.margins.schema))?;
        parts.retain(|part| part.rows() > 0);
        let first = parts.first().unwrap_or(&any);
        if parts.len() < 2 {
            let margins = Margins { schema, ..first.margins.clone() };
            return Ok(Self { margins, scatter: first.scatter.clone() });
        }
        if parts
            .iter()
            .any(|part| part.margins.classes.is_empty() != first.margins.classes.is_empty())
        {
            return Err(Error::Shape(Mismatch::PartClasses));
        }
        if !parts.iter().all(|part| part.margins.has_means()) {
            return Err(Error::NoMeans("merging"));
        }
        let origin = first.margins.origin.clone();
        let (mut offset, mut weight) = (first.margins.offset.clone(), first.margins.weight);
        // The spread between the parts' means: a row for each part after the first.
        let mut between = Mat::zeros(origin.len(), parts.len() - 1);
        for (index, part) in parts[1..].iter().enumerate() {
            let share = part.margins.weight / (weight + part.margins.weight);
            let root = (weight * share).sqrt();
            for (j, cell) in between.col_as_slice_mut(index).iter_mut().enumerate() {
                let gap =
                    (part.margins.origin[j] - origin[j]) + (part.margins.offset[j] - offset[j]);
                *cell = root * gap;
                offset[j] += share * gap;
            }
            weight += part.margins.weight;
        }
        let unguarded = parts.iter().any(|part| part.margins.unguarded);
        let scatter = merge_scatter(&parts, between.transpose(), &schema, unguarded)?;
        let margins = Margins {
            classes: merge_classes(parts.iter().map(|part| &part.margins), &origin),
            rows: parts.iter().map(|part| part.rows()).sum(),
            design: parts
                .iter()
                .fold(first.margins.design, |all, part| all.merged(part.margins.design)),
            damped: parts.iter().all(|part| part.margins.damped),
            schema,
            weight,
            origin,
            offset,
            unguarded,
        };
        Ok(Self { margins, scatter })
    }
}

fn merge_scatter(
    parts: &[&Moments],
    between: MatRef<f64>,
    schema: &Schema,
    unguarded: bool,
) -> Result<Scatter> {
    let width = between.ncols();
    let (mut products, mut roots) = (Vec::new(), vec![between]);
    for part in parts.iter().filter(|part| part.rows() > 1) {
        match &part.scatter {
            Scatter::Product(Gram(gram)) => products.push(gram),
            Scatter::Root(root) => roots.push(root.view()),
        }
    }
    ensure_room(width, width * roots.iter().map(|root| root.nrows()).sum::<usize>())?;
    let stacked = Root::stack(&roots, width);
    if products.is_empty() && stacked.rows <= width {
        return Ok(Scatter::Root(stacked));
    }
    ensure_room(width, width.saturating_mul(4 * width))?;
    let mut gram = crate::linalg::zeros(width, width);
    products.iter().for_each(|product| gram += *product);
    add_gram(gram.as_mut(), stacked.view());
    mirror(&mut gram);
    let squares: Vec<f64> = (0..width).map(|j| gram[(j, j)]).collect();
    if unguarded
        || is_trustworthy(&gram, &squares, schema, |j| stacked.view().col(j).norm_max() == 0.0)
    {
        return Ok(Scatter::Product(Gram(gram)));
    }
    // Parts that are sound alone can be ill conditioned together, as when their means lie far
    // apart.
    let factors: Vec<Mat<f64>> =
        products.iter().map(|gram| root_of(gram.as_ref())).collect::<Result<_>>()?;
    let all: Vec<MatRef<f64>> = factors.iter().map(Mat::as_ref).chain([stacked.view()]).collect();
    let mut all = Root::stack(&all, width);
    triangle(all.view_mut());
    Ok(Scatter::Root(Root::stack(&[all.view().get(..width, ..)], width)))
}
