//! A summary with an indicator for every level.

use super::{ClassSum, FirstMoments, Gram, Moments, RFactor, Scatter, r_factor_of};
use crate::error::Result;
use faer::Mat;

impl Moments {
    pub(crate) fn with_all_levels(&self) -> Result<Self> {
        let (own, schema) = (&self.first_moments, self.schema().with_all_levels());
        let sources = schema.sources();
        let completed = |total: f64, values: &[f64]| {
            sources.iter().map(|source| source.value(total, |j| values[j])).collect()
        };
        // The new columns are collinear, which only a factor keeps exact.
        let factor = match &self.scatter {
            Scatter::Gram(Gram(gram)) => r_factor_of(gram.as_ref())?,
            Scatter::Factor(factor) => factor.view().to_owned(),
        };
        let wider = Mat::from_fn(factor.nrows(), sources.len(), |i, j| {
            sources[j].value(0.0, |j| factor[(i, j)])
        });
        let class = |(key, class): (&u64, &ClassSum)| {
            (*key, ClassSum { sum: completed(0.0, &class.sum), ..class.clone() })
        };
        let first_moments = FirstMoments {
            schema: schema.into(),
            origin: completed(1.0, &own.origin),
            offset: completed(0.0, &own.offset),
            classes: own.classes.iter().map(class).collect(),
            ..*own
        };
        Ok(Self {
            first_moments,
            scatter: Scatter::Factor(RFactor::stack(&[wider.as_ref()], sources.len())),
        })
    }
}
