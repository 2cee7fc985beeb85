//! The checks: their values, their groups, and their independence of threads.

mod common;

use cca_core::faer::Mat;
use cca_core::{Cca, Dependence, Error, Estimator, Monitor, NoteKind, Sets, Validation};
use common::*;
use std::ops::ControlFlow;

#[test]
fn held_out_correlations_are_those_of_the_pooled_scores() {
    for rows in [90, 5000] {
        let [x, y, covariates] = related(0, rows, [4, 3, 2]);
        let sets = Sets::pair(&x, &y).unwrap().covariates(&covariates).unwrap();
        let (validation, mut pairs) = (Validation::new().repeats(1).seed(4), Vec::new());
        let mut products = Vec::new();
        for (held_out, model) in validation.fold_models(&Cca::new(), &sets).unwrap() {
            let scores = model.transform(&sets).unwrap();
            let [u, v] = [0, 1].map(|set| {
                let own = centred(&rows_of(&scores[set], &held_out));
                let scale = 2.0 * own.col(0).norm_l1() / held_out.len() as f64;
                centred(&mapped(&own, |_, _, score| score / (score.abs() + scale)))
            });
            // Centring takes one degree of freedom from each fold.
            let factor = held_out.len() as f64 / (held_out.len() - 1) as f64;
            products.extend((0..held_out.len()).map(|row| (u[(row, 0)] * v[(row, 0)], factor)));
            pairs.extend(held_out.iter().map(|&row| (scores[0][(row, 0)], scores[1][(row, 0)])));
        }
        let sum = |term: fn(f64, f64) -> f64| pairs.iter().map(|&(u, v)| term(u, v)).sum::<f64>();
        let found = validation.run(&Cca::new(), &sets).unwrap().cross_validation.unwrap();
        assert_eq!(pairs.len(), rows);
        let free = (rows - 3) as f64 / (rows - 1) as f64;
        assert_close(
            &[found.held_out[0].mean],
            &[sum(|u, v| u * v) / (sum(|u, _| u * u) * sum(|_, v| v * v)).sqrt()],
            1e-11,
        );
        let mean = products.iter().map(|(product, _)| product).sum::<f64>() / rows as f64;
        let squares = products.iter().map(|(product, factor)| factor * (product - mean).powi(2));
        let ratio = rows as f64 * mean * mean / squares.sum::<f64>();
        assert_close(
            &found.evidence[..1],
            &[(free * (rows as f64 - 1.5) * ratio.ln_1p()).sqrt()],
            1e-9,
        );
    }
}

#[test]
fn the_verdict_tells_signal_from_noise() {
    let [x, y] = related(1, 400, [6, 6]);
    let real =
        Validation::new().split_half(20).run(&Cca::new(), &Sets::pair(&x, &y).unwrap()).unwrap();
    assert_eq!(real.verdict.confirmed, Some(2));
    assert!(real.split_half.unwrap().loading_similarity[0].mean > 0.95);
    let (x, y) = (noise(0, 200, 20), noise(1, 200, 20));
    let chance =
        Validation::new().split_half(50).run(&Cca::new(), &Sets::pair(&x, &y).unwrap()).unwrap();
    assert_eq!((chance.verdict.confirmed, chance.notes[0].kind), (Some(0), NoteKind::Overfit));
    let halves = chance.split_half.unwrap();
    assert!(
        halves.half_correlation[0].mean > 0.65 && halves.held_out_correlation[0].mean.abs() < 0.15
    );
}

#[test]
fn near_ties_are_pointed_out() {
    let shared = noise(0, 500, 2);
    let (x, y) = (&shared + noise(1, 500, 2) * 0.7, &shared + noise(2, 500, 2) * 0.7);
    let analysis = Validation::new().run(&Cca::new(), &Sets::pair(&x, &y).unwrap()).unwrap();
    assert!(
        analysis.verdict.sentences[2].contains("Pairs 1 and 2 are nearly tied"),
        "{}",
        analysis.verdict
    );
}

#[test]
fn the_default_never_makes_a_fit_fail() {
    for (rows, width) in [(10, 2), (22, 10)] {
        let [x, y] = related(2, rows, [width; 2]);
        let analysis = Validation::new().run(&Cca::new(), &Sets::pair(&x, &y).unwrap()).unwrap();
        assert!(
            analysis.cross_validation.is_none() && analysis.notes[0].kind == NoteKind::NotValidated
        );
    }
}

#[test]
fn a_column_that_is_constant_in_a_fold_does_not_stop_it() {
    let [x, y] = related(2, 40, [2, 2]);
    let x = with_column(&x, |row| f64::from(row == 7));
    let analysis = Validation::new()
        .folds(40)
        .split_half(5)
        .bootstrap(30)
        .run(&Cca::new(), &Sets::pair(&x, &y).unwrap())
        .unwrap();
    assert!(analysis.notes.iter().all(|note| note.kind != NoteKind::FailedDraws));
}

#[test]
fn tied_permutations_count() {
    // Two of the 70 ways to split the eight rows are as extreme as the one observed.
    let (x, y) = (
        Mat::from_fn(8, 1, |i, _| f64::from(i > 3)),
        Mat::from_fn(8, 1, |i, _| [0.1, 0.3, 0.7, 0.9, 2.3, 2.9, 3.1, 3.7][i]),
    );
    let test = Validation::none()
        .permutations(20_000)
        .run(&Cca::new(), &Sets::pair(&x, &y).unwrap())
        .unwrap()
        .permutation
        .unwrap();
    assert_close(&[test.p_values[0].unwrap()], &[2.0 / 70.0], 0.004);
}

#[test]
fn stepwise_p_values_follow_wilks_by_either_route() {
    let (x, y) = (noise(0, 300, 3), noise(1, 300, 5));
    let y =
        mapped(&y, |i, j, value| if j < 2 { value + x[(i, j)] * [0.6, 0.15][j] } else { value });
    let sets = Sets::pair(&x, &y).unwrap();
    let run = |sets: &Sets| Validation::none().permutations(2000).run(&Cca::new(), sets).unwrap();
    let (plain, weighted) = (run(&sets), run(&sets.clone().weights(vec![2.0; 300]).unwrap()));
    let found = plain.permutation.unwrap().p_values;
    let weighted: Vec<f64> = weighted.permutation.unwrap().p_values.into_iter().flatten().collect();
    let expected: Vec<f64> = plain
        .model
        .inference()
        .unwrap()
        .sequential_tests()
        .iter()
        .map(|test| test.wilks.p.unwrap())
        .collect();
    assert_close(&found.into_iter().flatten().collect::<Vec<_>>(), &expected, 0.03);
    assert_close(&weighted, &expected, 0.03);
}

#[test]
fn groups_stay_together_and_classes_are_spread() {
    for rows in [120, 6000] {
        let [x, y] = related(3, rows, [2, 2]);
        let sets = Sets::pair(&x, &y)
            .unwrap()
            .groups((0..rows).map(|row| row % 30))
            .unwrap()
            .classes((0..rows).map(|row| row % 30 < 5))
            .unwrap();
        for (held_out, _) in Validation::new().fold_models(&Cca::new(), &sets).unwrap() {
            let groups: std::collections::BTreeSet<usize> =
                held_out.iter().map(|row| row % 30).collect();
            assert_eq!((groups.len(), groups.range(..5).count(), held_out.len()), (6, 1, rows / 5));
        }
    }
}

#[test]
fn repeated_visits_are_not_taken_for_evidence() {
    let subjects: Vec<usize> = (0..240).map(|row| row / 8).collect();
    let [x, y] =
        [0, 1].map(|set| rows_of(&noise(set, 30, 6), &subjects) + noise(set + 2, 240, 6) * 0.05);
    let (sets, checks) =
        (Sets::pair(&x, &y).unwrap(), Validation::new().permutations(199).bootstrap(50));
    let (naive, grouped) = (
        checks.run(&Cca::new(), &sets.clone().dependence(Dependence::None)).unwrap(),
        checks.run(&Cca::new(), &sets.clone().groups(&subjects).unwrap()).unwrap(),
    );
    assert!(naive.verdict.confirmed > Some(0) && grouped.verdict.confirmed == Some(0));
    assert!(grouped.permutation.as_ref().unwrap().p_values[0] > Some(0.05));
    assert_eq!(grouped.model.inference().unwrap().overall_tests().wilks.p, None);
    let width = |analysis: cca_core::Analysis| {
        analysis
            .bootstrap
            .map(|result| result.correlations[0].high - result.correlations[0].low)
            .unwrap()
    };
    assert!(width(grouped) > 2.0 * width(naive));
}

#[test]
fn groups_that_cannot_be_swapped_get_no_p_value() {
    let [x, y] = related(4, 36, [2, 2]);
    let sets = Sets::pair(&x, &y)
        .unwrap()
        .groups((1..=8).flat_map(|size| std::iter::repeat_n(size, size)))
        .unwrap();
    let analysis = Validation::none().permutations(99).run(&Cca::new(), &sets).unwrap();
    assert_eq!(analysis.permutation.unwrap().p_values, [None, None]);
    assert!(analysis.notes[0].message.contains("equal size"));
}

#[test]
fn bootstrap_intervals_have_the_width_that_theory_gives() {
    // With one variable in x its loading is 1; a y loading is then its correlation with y's score.
    let (x, other) = (noise(0, 2000, 1), noise(1, 2000, 2));
    let y =
        mapped(&other, |i, j, value| if j == 0 { 3.0 * x[(i, 0)] + 0.1 * value } else { value });
    let result = Validation::none()
        .bootstrap(1000)
        .run(&Cca::new(), &Sets::pair(&x, &y).unwrap())
        .unwrap()
        .bootstrap
        .unwrap();
    assert_close(&[result.loadings.low[(0, 0)]], &[1.0], 1e-6);
    assert_close(
        &[result.loadings.high[(2, 0)] - result.loadings.low[(2, 0)]],
        &[2.0 * 1.96 / 2000_f64.sqrt()],
        0.01,
    );
}

#[test]
fn a_seed_gives_the_same_draws_on_any_number_of_threads() {
    let [x, y] = related(5, 150, [4, 5]);
    let run = |threads, seed| {
        let checks = Validation::new().split_half(9).permutations(300).bootstrap(60).seed(seed);
        let analysis =
            on_threads(threads, || checks.run(&Cca::new(), &Sets::pair(&x, &y).unwrap()).unwrap());
        (analysis.cross_validation, analysis.split_half, analysis.permutation, analysis.bootstrap)
    };
    assert_eq!(run(1, 7), run(4, 7));
    assert_ne!(run(1, 7), run(1, 8));
}

#[test]
fn the_hook_sees_progress_and_can_cancel() {
    let [x, y] = related(6, 50, [2, 2]);
    let monitor = Monitor::new(|progress| {
        if progress.total == 5000 && progress.done > 100 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    let (cca, sets) = (Cca::new().monitor(monitor), Sets::pair(&x, &y).unwrap());
    assert_eq!(Validation::new().permutations(5000).run(&cca, &sets).err(), Some(Error::Cancelled));
    assert!(Validation::new().permutations(4999).run(&cca, &sets).is_ok());
}

#[test]
fn evidence_near_the_bound_is_called_borderline() {
    let mut flagged = 0;
    for seed in 0..40 {
        let x = noise(seed, 100, 1);
        let y = &x * 0.27 + noise(seed + 100, 100, 1);
        let analysis = Validation::new().run(&Cca::new(), &Sets::pair(&x, &y).unwrap()).unwrap();
        let noted = analysis.notes.iter().any(|note| note.kind == NoteKind::Borderline);
        let evidence = analysis.cross_validation.unwrap().evidence[0];
        assert_eq!(noted, (2.1..2.9).contains(&evidence), "{evidence}");
        flagged += usize::from(noted);
    }
    assert!((5..35).contains(&flagged), "{flagged}");
}

#[test]
fn few_groups_in_several_classes_fill_every_fold_and_vary_in_the_bootstrap() {
    let [x, y] = related(0, 2100, [3, 2]);
    let sets = Sets::pair(&x, &y).unwrap().groups((0..2100).map(|row| row % 6)).unwrap();
    for (seed, classes) in (0..10).zip([3, 6].into_iter().cycle()) {
        let sets = sets.clone().classes((0..2100).map(|row| row % classes)).unwrap();
        let found = Validation::new().seed(seed).bootstrap(50).run(&Cca::new(), &sets).unwrap();
        assert_eq!(found.cross_validation.unwrap().folds, 5);
        let loadings = found.bootstrap.unwrap().loadings;
        assert!(loadings.high[(0, 0)] > loadings.low[(0, 0)] + 1e-5);
    }
}
