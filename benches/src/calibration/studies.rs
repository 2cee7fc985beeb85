//! The list of studies.

use super::rows::Kind;
use super::small::World;
use super::{Data, FULL, Measure, Study};
use cca_core::{Cca, Estimator, Impute, Pca};
use cca_extras::{
    DiscriminantCca, KernelCca, MultisetCca, Penalty, Pls, RidgeCca, SparseCca, TensorCca,
    WithinClassCca,
};

const COSTLY: usize = 1000;

type Make = fn() -> Box<dyn Estimator>;

/// The studies of small data sets.
fn on_small_data() -> Vec<Study> {
    use {Measure::*, World::*};
    let classical: Make = || Box::new(Cca::new());
    let settings: [(&str, Make, World, usize); _] = [
        ("classical, no signal", classical, Noise, FULL),
        ("classical, ten strong confounds", classical, Confounds, FULL),
        ("classical, groups of unequal size", classical, UnequalGroups, FULL),
        ("classical, groups and confounds", classical, GroupsAndConfounds, FULL),
        ("classical, sites as groups and covariates", classical, Sites, FULL),
        ("classical, independent heavy tails", classical, HeavyTails, FULL),
        ("classical, row weights", classical, Weights, FULL),
        (
            "classical, PCA and imputation",
            || Box::new(Cca::new().pca([Pca::Components(3)]).impute(Impute::Median)),
            Gaps,
            FULL,
        ),
        ("ridge, analytic", || Box::new(RidgeCca::new()), Noise, FULL),
        ("ridge, ten strong confounds", || Box::new(RidgeCca::new().ridge(0.5)), Confounds, FULL),
        (
            "ridge, groups and confounds",
            || Box::new(RidgeCca::new().ridge(0.5)),
            GroupsAndConfounds,
            FULL,
        ),
        ("ridge, row weights", || Box::new(RidgeCca::new()), Weights, COSTLY),
        ("ridge, tuned", || Box::new(RidgeCca::new().ridge(Penalty::Cv)), Noise, COSTLY),
        ("PLS", || Box::new(Pls::new()), Noise, FULL),
        ("kernel, tuned", || Box::new(KernelCca::new().components(1)), Noise, COSTLY),
        (
            "kernel, ten strong confounds",
            || Box::new(KernelCca::new().ridge(0.05).components(1)),
            Confounds,
            COSTLY,
        ),
        ("multi-set", || Box::new(MultisetCca::new().components(1)), ThreeSets, FULL),
        ("within-class", || Box::new(WithinClassCca::new()), Classes, FULL),
        ("discriminant", || Box::new(DiscriminantCca::new()), Classes, FULL),
        ("sparse, tuned", || Box::new(SparseCca::new().components(1)), Noise, COSTLY),
        (
            "sparse, ten strong confounds",
            || Box::new(SparseCca::new().sparsity(0.6).components(1)),
            Confounds,
            COSTLY,
        ),
        ("tensor", || Box::new(TensorCca::new().components(1)), ThreeSets, COSTLY),
    ];
    let study = |name: String, make: Make, world, rows, measure, data_sets| Study {
        name,
        data_sets,
        estimator: make(),
        data: Data::Small(world),
        rows,
        measure,
    };
    let measures = [
        ("p ≤ 0.05", Rejects(0)),
        ("verdict claims a pair", Claims),
        ("mean held-out correlation", HeldOut),
    ];
    let each = settings.into_iter().flat_map(|(setting, make, world, count)| {
        measures.map(|(what, measure)| {
            study(format!("{setting}: {what}"), make, world, 60, measure, count)
        })
    });
    let special = [
        ("classical, no signal, 200 rows: 95% interval excludes 0", Noise, 200, ExcludesZero),
        ("classical, one real pair: p ≤ 0.05 for the second", OnePair(0.8), 60, Rejects(1)),
        ("classical, shared row scale: verdict claims a pair", SharedRowScale, 60, Claims),
        (
            "classical, shared row scale, 500 rows: verdict claims a pair",
            SharedRowScale,
            500,
            Claims,
        ),
        ("classical, no signal, 3000 rows: verdict claims a pair", Noise, 3000, Claims),
        ("classical, r = 0.6, 100 rows: 95% interval covers it", OnePair(0.6), 100, Covers(0.6)),
        ("classical, r = 0.6, 300 rows: 95% interval covers it", OnePair(0.6), 300, Covers(0.6)),
    ];
    let intervals: [(&str, Make); 2] = [
        ("ridge", || Box::new(RidgeCca::new().components(1))),
        ("sparse", || Box::new(SparseCca::new().sparsity(0.5).components(1))),
    ];
    let intervals = intervals.map(|(name, make)| {
        study(
            format!("{name}, r = 0.6, 100 rows: 95% interval covers it"),
            make,
            OnePair(0.6),
            100,
            Covers(0.6),
            COSTLY,
        )
    });
    each.chain(special.map(|(name, world, rows, measure)| {
        study(name.into(), classical, world, rows, measure, FULL)
    }))
    .chain(intervals)
    .collect()
}

/// Each kind with its name, and the correlation that its verdict must find.
const KINDS: [(&str, Kind, f64); 21] = [
    ("independent rows", Kind::Independent, 0.3),
    ("series, memory 0.5", Kind::Series(0.5), 0.4),
    ("series, memory 0.8", Kind::Series(0.8), 0.5),
    ("one slow column", Kind::OneSlowColumn, 0.7),
    ("random walks", Kind::RandomWalks, 0.8),
    ("seasons", Kind::Seasons, 0.6),
    ("visits, much alike", Kind::Visits(0.8), 0.6),
    ("visits, a little alike", Kind::Visits(0.3), 0.4),
    ("panel, by subject", Kind::Panel, 0.6),
    ("panel, by wave", Kind::Waves, 0.6),
    ("map", Kind::Map, 0.6),
    ("rows entered twice", Kind::Twice, 0.5),
    ("shared row scale", Kind::RowScale, 0.5),
    ("skewed amounts", Kind::Skewed, 0.6),
    ("survey weights", Kind::SurveyWeights, 0.5),
    ("twins of two kinds", Kind::Twins, 0.5),
    ("six groups", Kind::SixGroups, 0.8),
    ("gaps and covariates", Kind::Gaps, 0.4),
    ("skewed series with seasons", Kind::SkewedSeasons, 0.7),
    ("visits with a row scale", Kind::ScaledVisits, 0.7),
    ("wide, adjusted beforehand", Kind::Adjusted, 0.6),
];
/// Enough for a stream to let go of its rows.
const STREAMED_ROWS: usize = 130_000;

/// The studies of rows as people have them.
fn on_real_rows() -> Vec<Study> {
    let methods: [(&str, Make, &[usize], usize, usize); _] = [
        ("classical", || Box::new(Cca::new().components(1)), &[5, 4], 300, COSTLY),
        ("ridge", || Box::new(RidgeCca::new().components(1)), &[5, 4], 300, COSTLY),
        ("sparse", || Box::new(SparseCca::new().sparsity(0.6).components(1)), &[5, 4], 300, COSTLY),
        (
            "kernel",
            || Box::new(KernelCca::new().ridge(0.05).landmarks([30]).components(1)),
            &[5, 4],
            300,
            COSTLY / 4,
        ),
        ("multi-set", || Box::new(MultisetCca::new().components(1)), &[5, 4, 3], 300, COSTLY),
        ("streamed", || Box::new(Cca::new().components(1)), &[5, 4], STREAMED_ROWS, COSTLY / 10),
    ];
    let mut studies = Vec::new();
    for ((rows_name, kind, link), (method, make, widths, rows, data_sets)) in
        KINDS.into_iter().flat_map(|kind| methods.map(|method| (kind, method)))
    {
        let (is_classical, is_streamed) = (method == "classical", rows == STREAMED_ROWS);
        let (widths, rows, data_sets) = match kind {
            Kind::Adjusted if ["ridge", "sparse", "kernel"].contains(&method) => {
                (&[60, 48][..], 60, data_sets / 4)
            }
            // These need a penalty, or all rows at once.
            Kind::Adjusted => continue,
            Kind::Gaps if is_streamed => continue,
            _ => (widths, rows, data_sets),
        };
        let measures = [
            Some(("verdict claims a pair", Measure::Claims, 0.0)),
            (!is_streamed).then_some(("p ≤ 0.05", Measure::RejectsIfAny, 0.0)),
            (is_classical || is_streamed).then_some((
                "parametric p ≤ 0.05",
                Measure::Parametric,
                0.0,
            )),
            Some(("verdict finds a real pair", Measure::Finds, link)),
        ];
        // A shared scale is a real link, though no linear one.
        let has_null = method != "kernel" || !matches!(kind, Kind::RowScale | Kind::ScaledVisits);
        for (what, measure, link) in
            measures.into_iter().flatten().filter(|(.., link)| has_null || *link > 0.0)
        {
            let mut estimator = make();
            estimator.options_mut().impute = (kind == Kind::Gaps).then_some(Impute::Mean);
            let data = Data::Real { kind, widths, link, is_streamed };
            studies.push(Study {
                name: format!("{rows_name}; {method}: {what}"),
                data_sets,
                estimator,
                data,
                rows,
                measure,
            });
        }
    }
    studies
}

/// All studies.
pub fn studies() -> Vec<Study> {
    on_small_data().into_iter().chain(on_real_rows()).collect()
}
