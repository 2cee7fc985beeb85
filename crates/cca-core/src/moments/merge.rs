//! The summary of all rows from the summaries of parts, by the pairwise update of Chan, Golub and
//! LeVeque (1979).

use super::classes::merge_classes;
use super::scatter::is_trustworthy;
use super::{FirstMoments, Gram, Moments, RFactor, Scatter, ensure_room, r_factor_of};
use crate::error::{Error, Mismatch, Result};
use crate::input::Schema;
use crate::linalg::{add_gram, mirror, qr_in_place};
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
        let copies: Vec<_> =
            parts.iter().map(|part| part.reordered(&any.first_moments.schema)).collect();
        let mut parts: Vec<&Self> =
            parts.iter().zip(&copies).map(|(part, copy)| copy.as_ref().unwrap_or(part)).collect();
        let mut schema = any.first_moments.schema.clone();
        parts
            .iter()
            .try_for_each(|part| Schema::reconcile(&mut schema, &part.first_moments.schema))?;
        parts.retain(|part| part.rows() > 0);
        let leading = parts.first().unwrap_or(&any);
        if parts.len() < 2 {
            let first_moments = FirstMoments { schema, ..leading.first_moments.clone() };
            return Ok(Self { first_moments, scatter: leading.scatter.clone() });
        }
        if parts.iter().any(|part| {
            part.first_moments.classes.is_empty() != leading.first_moments.classes.is_empty()
        }) {
            return Err(Error::Shape(Mismatch::PartClasses));
        }
        if !parts.iter().all(|part| part.first_moments.has_means()) {
            return Err(Error::NoMeans("merging"));
        }
        let origin = leading.first_moments.origin.clone();
        let (mut offset, mut weight) =
            (leading.first_moments.offset.clone(), leading.first_moments.weight);
        // The scatter between the parts' means: a row for each part after the first.
        let mut between = Mat::zeros(origin.len(), parts.len() - 1);
        for (index, part) in parts[1..].iter().enumerate() {
            let fraction = part.first_moments.weight / (weight + part.first_moments.weight);
            let root = (weight * fraction).sqrt();
            for (j, cell) in between.col_as_slice_mut(index).iter_mut().enumerate() {
                let difference = (part.first_moments.origin[j] - origin[j])
                    + (part.first_moments.offset[j] - offset[j]);
                *cell = root * difference;
                offset[j] += fraction * difference;
            }
            weight += part.first_moments.weight;
        }
        let unguarded = parts.iter().any(|part| part.first_moments.unguarded);
        let scatter = merge_scatter(&parts, between.transpose(), &schema, unguarded)?;
        let first_moments = FirstMoments {
            classes: merge_classes(parts.iter().map(|part| &part.first_moments), &origin),
            rows: parts.iter().map(|part| part.rows()).sum(),
            design: parts.iter().fold(leading.first_moments.design, |all, part| {
                all.merged(part.first_moments.design)
            }),
            damped: parts.iter().all(|part| part.first_moments.damped),
            schema,
            weight,
            origin,
            offset,
            unguarded,
        };
        Ok(Self { first_moments, scatter })
    }
}

fn merge_scatter(
    parts: &[&Moments],
    between: MatRef<f64>,
    schema: &Schema,
    unguarded: bool,
) -> Result<Scatter> {
    let width = between.ncols();
    let (mut products, mut r_factors) = (Vec::new(), vec![between]);
    for part in parts.iter().filter(|part| part.rows() > 1) {
        match &part.scatter {
            Scatter::Gram(Gram(gram)) => products.push(gram),
            Scatter::Factor(factor) => r_factors.push(factor.view()),
        }
    }
    ensure_room(width, width * r_factors.iter().map(|factor| factor.nrows()).sum::<usize>())?;
    let stacked = RFactor::stack(&r_factors, width);
    if products.is_empty() && stacked.rows <= width {
        return Ok(Scatter::Factor(stacked));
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
        return Ok(Scatter::Gram(Gram(gram)));
    }
    // Parts that are sound alone can be ill conditioned together, as when their means lie far
    // apart.
    let factors: Vec<Mat<f64>> =
        products.iter().map(|gram| r_factor_of(gram.as_ref())).collect::<Result<_>>()?;
    let all: Vec<MatRef<f64>> = factors.iter().map(Mat::as_ref).chain([stacked.view()]).collect();
    let mut all = RFactor::stack(&all, width);
    qr_in_place(all.view_mut());
    Ok(Scatter::Factor(RFactor::stack(&[all.view().get(..width, ..)], width)))
}
