//! Streamed results equal those in memory, also on awkward data in an awkward order.

#[path = "../../cca-core/tests/common/mod.rs"]
mod common;

use cca_core::faer::Mat;
use cca_core::{Analysis, Buckets, Cca, Error, Estimator, NoteKind, Sets, Stream, Validation};
use cca_extras::*;
use common::*;
use std::ops::Range;

const ROWS: usize = 130_000;

/// Sorted, far from zero, and with a column that is constant in the early batches. One direction
/// is weak throughout, and another only once the batches' means are taken together.
fn awkward() -> [Mat<f64>; 3] {
    let [x, y, covariates] = related(0, ROWS, [6, 4, 1]);
    let x = mapped(&x, |i, j, value| match j {
        0 => value + 1e9,
        2 => x[(i, 1)] + 1e-4 * value,
        3 if i < ROWS / 2 => 0.1,
        _ => value,
    });
    [
        x,
        mapped(&y, |i, j, value| if j < 2 { value + 1e4 * (i / 50_000) as f64 } else { value }),
        covariates,
    ]
}

fn part<'a>(data: &'a [Mat<f64>; 3], rows: Range<usize>, labelled: bool) -> Sets<'a> {
    let [x, y, covariates] = data.each_ref().map(|set| set.get(rows.clone(), ..));
    let weights: Vec<f64> = rows.clone().map(|row| (row % 5) as f64).collect();
    let sets = Sets::pair(x, y).unwrap().covariates(covariates).unwrap();
    let classes = rows.clone().map(|row| data[1][(row, 3)].round().clamp(-1.0, 1.0) as i8);
    if labelled {
        sets.weights(weights)
            .unwrap()
            .groups(rows.map(|row| row % 9000))
            .unwrap()
            .classes(classes)
            .unwrap()
    } else {
        sets
    }
}

#[track_caller]
fn assert_agree(found: &Analysis, expected: &Analysis) {
    let figures = |analysis: &Analysis| {
        let (cross, halves) =
            (analysis.cross_validation.as_ref().unwrap(), analysis.split_half.as_ref().unwrap());
        let held_out = cross.held_out.iter().chain(&halves.held_out_correlation);
        let correlations: Vec<f64> = held_out
            .map(|estimate| estimate.mean)
            .chain(analysis.model.correlations().iter().copied())
            .collect();
        let similarities = halves.loading_similarity.iter().map(|estimate| estimate.mean);
        (correlations, similarities.collect::<Vec<_>>())
    };
    let (found, expected) = (figures(found), figures(expected));
    assert_close(&found.0, &expected.0, 1e-10);
    // The directions of the pairs that are noise magnify rounding.
    assert_close(&found.1, &expected.1, 1e-8);
}

#[test]
fn a_stream_equals_the_fit_in_memory() {
    let (data, checks) = (awkward(), Validation::new().split_half(3).seed(2));
    let methods: [(&dyn Estimator, bool); 7] = [
        (&Cca::new(), false),
        (&Cca::new(), true),
        (&RidgeCca::new(), false),
        (&RidgeCca::new().ridge(Penalty::Cv), true),
        (&Pls::new().components(2), false),
        (&WithinClassCca::new(), true),
        (&SparseCca::new().sparsity(0.7).components(1), false),
    ];
    for (estimator, labelled) in methods {
        let batches = |take: &mut dyn FnMut(&Sets) -> Result<(), Error>| {
            cca_core::threads::chunks(ROWS, 7001)
                .try_for_each(|rows| take(&part(&data, rows, labelled)))
        };
        let mut stream = Stream::new(estimator, &checks);
        batches(&mut |sets| stream.push(sets)).unwrap();
        let (streamed, whole) = (
            stream.finish_rereading(batches).unwrap(),
            checks.run(estimator, &part(&data, 0..ROWS, labelled)).unwrap(),
        );
        assert_agree(&streamed, &whole);
        assert!(
            streamed.notes.iter().any(|note| note.kind == NoteKind::SampledEvidence),
            "the rows were let go"
        );
        assert_eq!(streamed.verdict.confirmed > Some(0), whole.verdict.confirmed > Some(0));
    }
}

#[test]
fn merged_buckets_equal_the_fit_in_memory() {
    let (data, checks, estimator) =
        (awkward(), Validation::new().split_half(3), RidgeCca::new().ridge(Penalty::Cv));
    let filled = |rows: Range<usize>| {
        let sets = part(&data, rows.clone(), false);
        let mut buckets = Buckets::new(&estimator, &checks, sets.schema())
            .unwrap()
            .starting_at(rows.start as u64);
        buckets.push(&sets).unwrap();
        Buckets::from_bytes(&buckets.to_bytes().unwrap()).unwrap()
    };
    let mut all = filled(100_000..ROWS);
    [0..1, 1..1, 1..50_000, 50_000..100_000]
        .into_iter()
        .for_each(|rows| all.merge(filled(rows)).unwrap());
    let whole = checks.run(&estimator, &part(&data, 0..ROWS, false)).unwrap();
    assert_agree(&all.analyse(&estimator).unwrap(), &whole);
    assert_close(
        whole.model.correlations(),
        estimator.fit(&part(&data, 0..ROWS, false)).unwrap().correlations(),
        1e-10,
    );
    assert!(matches!(
        Buckets::new(&KernelCca::new(), &checks, whole.model.schema()),
        Err(Error::NeedsRows(_))
    ));
}
