//! How rows are found to depend on each other, and what the checks then do.

mod common;

use cca_core::faer::Mat;
use cca_core::{Analysis, Cca, Dependence, Error, Estimator, NoteKind, Sets, Stream, Validation};
use common::*;

fn series(seed: usize, rows: usize, memory: f64) -> Mat<f64> {
    let mut values = noise(seed, rows, 4);
    (1..rows).for_each(|i| (0..4).for_each(|j| values[(i, j)] += memory * values[(i - 1, j)]));
    values
}

/// Each row is its unit's, with some noise of its own.
fn in_units(seed: usize, rows: usize, unit: impl Fn(usize) -> usize) -> Mat<f64> {
    let units: Vec<usize> = (0..rows).map(unit).collect();
    rows_of(&noise(seed, rows, 4), &units) * 1.5 + noise(seed + 50, rows, 4)
}

fn analyse([x, y]: &[Mat<f64>; 2], checks: Validation) -> Analysis {
    checks.run(&Cca::new(), &Sets::pair(x, y).unwrap()).unwrap()
}

fn assumption(analysis: &Analysis) -> &str {
    analysis.verdict.sentences.last().unwrap()
}

fn first_p(analysis: &Analysis) -> Option<f64> {
    analysis.model.inference().unwrap().overall_tests().wilks.p
}

#[test]
fn each_kind_of_rows_is_named_and_loses_its_parametric_p_value() {
    let twice: Vec<usize> = (0..300).map(|row| row * row % 151).collect();
    type Draw<'a> = &'a dyn Fn(usize) -> Mat<f64>;
    let kinds: [(&str, Draw); 5] = [
        ("a series", &|seed| series(seed, 300, 0.8)),
        ("a series", &|seed| in_units(seed, 300, |row| row / 5)),
        ("a series", &|seed| in_units(seed, 300, |row| row % 12)),
        ("the same 75 subjects", &|seed| in_units(seed, 300, |row| row % 75)),
        ("identical", &|seed| rows_of(&noise(seed, 151, 4), &twice)),
    ];
    for (words, draw) in kinds {
        let analysis = analyse(&[0, 1].map(draw), Validation::new());
        assert!(assumption(&analysis).contains(words), "{words}: {}", analysis.verdict);
        assert_eq!((analysis.verdict.confirmed, first_p(&analysis)), (Some(0), None), "{words}");
    }
}

#[test]
fn one_independent_set_is_enough() {
    let analysis = analyse(&[series(0, 300, 0.9), noise(1, 300, 4)], Validation::new());
    assert!(assumption(&analysis).contains("look independent") && first_p(&analysis).is_some());
}

#[test]
fn sorted_files_are_confirmed() {
    let [x, y] = related(0, 300, [4, 3]);
    let sorted_by = |key: &dyn Fn(usize) -> f64| {
        let mut order: Vec<usize> = (0..300).collect();
        order.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
        [rows_of(&x, &order), rows_of(&y, &order)]
    };
    let [by_one, by_two] =
        [0.0, 100.0].map(|first| sorted_by(&|row| first * (row % 3) as f64 + y[(row, 0)]));
    let by_class = [0, 1].map(|seed| in_units(seed, 300, |row| row / 100));
    for sets in [by_one, by_two, sorted_by(&|row| y.row(row).sum()), by_class] {
        let analysis = analyse(&sets, Validation::new());
        assert!(assumption(&analysis).contains("merely sorted"), "{}", analysis.verdict);
        assert!(analysis.verdict.confirmed > Some(0));
    }
}

#[test]
fn the_user_has_the_last_word() {
    let run = |[x, y]: &[Mat<f64>; 2], dependence| {
        Validation::new()
            .run(&Cca::new(), &Sets::pair(x, y).unwrap().dependence(dependence))
            .unwrap()
    };
    assert!(
        run(&[0, 1].map(|seed| series(seed, 300, 0.9)), Dependence::None).verdict.confirmed
            > Some(0)
    );
    assert!(assumption(&run(&related(0, 300, [3, 3]), Dependence::Serial)).contains("a series"));
}

#[test]
fn random_walks_get_a_verdict_but_no_draws() {
    let analysis = analyse(
        &[0, 1].map(|seed| series(seed, 200, 1.0)),
        Validation::new().permutations(19).bootstrap(50),
    );
    assert_eq!(analysis.verdict.confirmed, Some(0));
    assert!(analysis.permutation.unwrap().p_values[0].is_none() && analysis.bootstrap.is_none());
    assert_eq!(
        analysis.notes.iter().filter(|note| note.message.contains("as in a trend")).count(),
        2
    );
}

#[test]
fn a_stream_reads_again_if_later_rows_show_a_drift() {
    const ROWS: usize = 400_000;
    // The first batches are quiet.
    let [x, y] = [0, 1].map(|seed| {
        let walk = series(seed, ROWS, 1.0);
        mapped(&noise(seed + 2, ROWS, 4), |i, j, value| {
            value + 0.002 * (walk[(i.max(150_000), j)] - walk[(150_000, j)])
        })
    });
    let (sets, cca, checks) = (Sets::pair(&x, &y).unwrap(), Cca::new(), Validation::new());
    let filled = || {
        let mut stream = Stream::new(&cca, &checks);
        stream.push(&sets).map(|()| stream).unwrap()
    };
    let (found, expected) = (
        filled().finish_rereading::<Error>(|take| take(&sets)).unwrap(),
        checks.run(&cca, &sets).unwrap(),
    );
    assert!(assumption(&found).contains("a series") && found.verdict.confirmed == Some(0));
    assert_eq!(assumption(&found), assumption(&expected));
    let unread = filled().finish().unwrap();
    assert_eq!((unread.verdict.confirmed, first_p(&unread)), (None, None));
}

#[test]
fn the_design_effect_is_that_of_its_definition() {
    let (scales, [x, y]) = (noise(5, 400, 1), [0, 1].map(|seed| noise(seed, 400, 3)));
    let sets = [&x, &y].map(|set| mapped(set, |i, _, value| value * (0.4 * scales[(i, 0)]).exp()));
    let analysis = analyse(&sets, Validation::new());
    let scores = analysis.model.transform(&Sets::pair(&sets[0], &sets[1]).unwrap()).unwrap();
    let sum: f64 = (0..400)
        .map(|i| scores[0].row(i).squared_norm_l2() * scores[1].row(i).squared_norm_l2())
        .sum();
    let test = analysis.model.inference().unwrap().overall_tests().wilks;
    assert_close(&[test.design_effect.unwrap()], &[400.0 * sum / (3.0 * 399.0_f64).powi(2)], 1e-9);
    assert!(test.p > test.textbook_p);
    let plain =
        analyse(&[x, y], Validation::new()).model.inference().unwrap().overall_tests().wilks;
    assert_eq!((plain.design_effect, plain.p), (Some(1.0), plain.textbook_p));
}

#[test]
fn the_rows_that_carry_a_pair_are_named() {
    let sets = [0, 1]
        .map(|seed| mapped(&noise(seed, 100, 3), |i, _, value| if i == 41 { 30.0 } else { value }));
    let analysis = analyse(&sets, Validation::new());
    let note = analysis.all_notes().find(|note| note.kind == NoteKind::InfluentialRows).unwrap();
    assert!(note.message.starts_with("Row 42 makes") && analysis.verdict.confirmed == Some(0));
}

#[test]
fn own_folds_and_permutations_are_used_as_given() {
    let [x, y] = related(0, 60, [3, 2]);
    let (training, held_out): (Vec<usize>, Vec<usize>) = ((0..35).collect(), (40..60).collect());
    let orders: Vec<Vec<usize>> =
        (0..20).map(|shift| (0..60).map(|row| 1 + (row + 3 * shift) % 60).collect()).collect();
    let sets = Sets::pair(&x, &y).unwrap();
    let own = sets
        .clone()
        .folds([(training.clone(), held_out.clone())])
        .unwrap()
        .permutations(orders)
        .unwrap();
    let analysis = Validation::new().run(&Cca::new(), &own).unwrap();
    let model = Cca::new()
        .fit(&Sets::pair(&rows_of(&x, &training), &rows_of(&y, &training)).unwrap())
        .unwrap();
    let [u, v] = [0, 1].map(|set| rows_of(&model.transform(&sets).unwrap()[set], &held_out));
    let expected =
        cca_core::linalg::dot(u.col(0), v.col(0)) / (u.col(0).norm_l2() * v.col(0).norm_l2());
    assert_close(&[analysis.cross_validation.unwrap().held_out[0].mean], &[expected], 1e-12);
    // The identity is no draw.
    assert_eq!(analysis.permutation.unwrap().p_values[0], Some(0.05));
    assert!(
        sets.clone().permutations([vec![1; 60]]).is_err()
            && sets.folds([(vec![1, 2], vec![2])]).is_err()
    );
}

#[test]
fn ordered_experiments_are_confirmed() {
    let factorial = Mat::from_fn(48, 4, |i, j| (i >> j & 1) as f64);
    let response = times(&factorial, &noise(0, 4, 3)) * 1.5 + noise(1, 48, 3);
    assert!(analyse(&[factorial, response], Validation::new()).verdict.confirmed > Some(0));

    let levels = (0..15).map(|level| level.to_string()).collect();
    let category = cca_core::input::Category { column: "variety".into(), levels, first: 0 };
    let block = cca_core::Block::new("y", category.indicators()).with_categories(vec![category]);
    let schema =
        cca_core::Schema::new(vec![cca_core::Block::numbered("x", 4), block], None).unwrap();
    let (yields, varieties) = (
        in_units(0, 150, |row| row / 10),
        Mat::from_fn(150, 14, |i, j| f64::from(i / 10 == j + 1)),
    );
    let sets = Sets::with_schema(schema, vec![(&yields).into(), (&varieties).into()]).unwrap();
    assert!(Validation::new().run(&Cca::new(), &sets).unwrap().verdict.confirmed > Some(1));
}

#[test]
fn many_rows_of_zeros_are_no_copies() {
    let absent = noise(9, 300, 1);
    let sets = [0, 1].map(|seed| {
        mapped(
            &noise(seed, 300, 3),
            |i, _, value| if absent[(i, 0)] > 1.0 { 0.0 } else { value + 4.0 },
        )
    });
    assert!(assumption(&analyse(&sets, Validation::new())).contains("look independent"));
}

#[test]
fn own_folds_that_cut_through_units_are_refused() {
    let [x, y] = [0, 1].map(|seed| series(seed, 200, 0.9));
    let sets = Sets::pair(&x, &y).unwrap();
    let run = |sets: &Sets, is_held_out: fn(&usize) -> bool| {
        let (held_out, training) = (0..200).partition(is_held_out);
        Validation::new().run(&Cca::new(), &sets.clone().folds([(training, held_out)]).unwrap())
    };
    for sets in [sets.clone().groups((0..200).map(|row| row / 4)).unwrap(), sets] {
        assert!(run(&sets, |row| row % 4 == 0).unwrap_err().to_string().contains("on both sides"));
        assert!(run(&sets, |row| *row >= 152).is_ok());
    }
}
