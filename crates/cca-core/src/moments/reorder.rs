//! A summary with its variables in the order of another's.

use super::{ClassSum, FirstMoments, Gram, Moments, RFactor, Scatter};
use crate::input::{Block, Schema, Term};
use crate::labels::canonical;
use crate::linalg::select_columns;
use std::collections::HashMap;

/// What tells each variable of a block: its column and, for an indicator, its level and reference.
fn identities(block: &Block) -> Vec<(String, Option<[String; 2]>)> {
    let mut identities = Vec::new();
    for (name, term) in block.terms() {
        let Term::Levels(category) = term else {
            identities.push((name.into(), None));
            continue;
        };
        let levels = |level: &String| [level, &category.levels[0]].map(|own| canonical(own).into());
        identities.extend(
            category.levels.iter().skip(1).map(|level| (name.to_string(), Some(levels(level)))),
        );
    }
    identities
}

/// Where each of `wanted`'s variables stands in `given`, if they have the same ones.
fn order(wanted: &Schema, given: &Schema) -> Option<Vec<usize>> {
    (wanted.sets == given.sets && wanted.blocks.len() == given.blocks.len()).then_some(())?;
    let mut order = Vec::new();
    for (block, (ours, theirs)) in wanted.blocks.iter().zip(&given.blocks).enumerate() {
        (ours.name == theirs.name && ours.width == theirs.width).then_some(())?;
        let mut places: HashMap<_, _> =
            identities(theirs).into_iter().zip(given.columns(block)).collect();
        for identity in identities(ours) {
            order.push(places.remove(&identity)?);
        }
    }
    Some(order)
}

impl Moments {
    /// `None` if it has other variables than `schema`, or has them in that order and spelling.
    pub(super) fn reordered(&self, schema: &Schema) -> Option<Self> {
        let own = &*self.first_moments.schema;
        let alike = |(a, b): (&Block, &Block)| {
            (&a.variables, &a.categories) == (&b.variables, &b.categories)
        };
        if std::ptr::eq(own, schema) || own.blocks.iter().zip(&schema.blocks).all(alike) {
            return None;
        }
        let order = order(schema, own)?;
        let picked = |values: &[f64]| order.iter().map(|&j| values[j]).collect();
        let scatter = match &self.scatter {
            Scatter::Gram(Gram(gram)) => Scatter::Gram(Gram(select_columns(
                select_columns(gram.as_ref(), &order).transpose(),
                &order,
            ))),
            Scatter::Factor(factor) => Scatter::Factor(RFactor::stack(
                &[select_columns(factor.view(), &order).as_ref()],
                order.len(),
            )),
        };
        let mut schema = schema.clone();
        for block in 0..schema.blocks.len() {
            let (columns, old) = (own.columns(block), &own.blocks[block]);
            let single = order[columns.clone()]
                .iter()
                .map(|j| old.single.get(j - columns.start) == Some(&true));
            schema.blocks[block] =
                schema.blocks[block].clone().with_single_precision(single.collect());
        }
        let class = |(key, class): (&u64, &ClassSum)| {
            (*key, ClassSum { sum: picked(&class.sum), ..class.clone() })
        };
        let first_moments = FirstMoments {
            schema: schema.into(),
            origin: picked(&self.first_moments.origin),
            offset: picked(&self.first_moments.offset),
            classes: self.first_moments.classes.iter().map(class).collect(),
            ..self.first_moments
        };
        Some(Self { first_moments, scatter })
    }
}
