//! Stray codes and rows of totals are refused, and ordinary data are spared.

mod common;

use cca_data::cca_core::random::{Purpose, generator};
use cca_data::polars::df;
use cca_data::{DataError, DropNa, ReadOptions, Selection, Source};
use common::*;
use rand::{Rng, RngExt};
use rand_distr::{Distribution, Gamma, LogNormal, Poisson, StandardNormal, Zipf};

type Table = Vec<Vec<f64>>;

/// Draws a cell, given its row's shared factor and its column's place from 0 to 1.
type Cell = fn(&mut dyn Rng, f64, f64) -> f64;

fn normal(random: &mut dyn Rng) -> f64 {
    StandardNormal.sample(random)
}

fn poisson(random: &mut dyn Rng, mean: f64) -> f64 {
    Poisson::new(mean.max(1e-9)).unwrap().sample(random)
}

const RATINGS: Cell =
    |random, shared, _| (3.0 + shared + 0.7 * normal(random)).round().clamp(1.0, 5.0);
const AMOUNTS: Cell =
    |random, shared, _| (100.0 * (3.0 + shared + 2.0 * normal(random)).exp()).round() / 100.0;

const ORDINARY: [(&str, Cell); 9] = [
    ("skewed amounts", AMOUNTS),
    ("counts with rare large values", |random, _, place| {
        let large = LogNormal::<f64>::new(4.0, 1.0).unwrap().sample(random).round();
        if random.random_bool(0.02) { large } else { poisson(random, 0.2 + 3.0 * place) }
    }),
    ("overdispersed counts", |random, shared, place| {
        let mean = Gamma::new(0.3, (shared + 5.0 * place).exp()).unwrap().sample(random);
        poisson(random, mean)
    }),
    ("counts from 1", |random, _, _| Zipf::new(1e4, 2.0).unwrap().sample(random)),
    ("ages up to 99", |random, _, place| random.random_range((90.0 * place) as u8..=99).into()),
    ("rare indicators", |random, _, _| random.random_bool(0.02).into()),
    ("ratings", RATINGS),
    ("rounded scores", |random, shared, _| (10.0 * (shared + normal(random))).round() / 10.0),
    ("whole differences", |random, _, _| (normal(random) / (0.3 + normal(random).abs())).round()),
];

fn table(seed: usize, rows: usize, width: usize, cell: Cell) -> Table {
    let random = &mut generator(7, Purpose::Sample, seed);
    let row = |_| {
        let shared = normal(random);
        (0..width).map(|j| cell(random, shared, j as f64 / width as f64)).collect()
    };
    (0..rows).map(row).collect()
}

fn refusal(table: &Table, missing: &[&str]) -> Option<DataError> {
    let line = |cells: Vec<String>| cells.join(",") + "\n";
    let header = (0..table[0].len()).map(|j| format!("{}{j}", ["x", "y"][j % 2])).collect();
    let rows = table.iter().map(|row| line(row.iter().map(f64::to_string).collect()));
    let text: String = [line(header)].into_iter().chain(rows).collect();
    let options = ReadOptions {
        missing: missing.iter().map(ToString::to_string).collect(),
        ..Default::default()
    };
    load_with(&[&text], options, &Selection::pair("x*", "y*").drop_na(DropNa::Used)).err()
}

/// With `--nocapture` it prints the rates that the manual gives.
#[test]
fn ordinary_data_are_spared() {
    let shapes = [(12, 2, 200), (30, 4, 200), (100, 10, 80), (1000, 6, 10), (24, 600, 10)];
    for (kind, (name, cell)) in ORDINARY.into_iter().enumerate() {
        let sizes = shapes.into_iter().flat_map(|(rows, width, count)| vec![(rows, width); count]);
        let tables =
            sizes.enumerate().map(|(at, (rows, width))| table(1000 * kind + at, rows, width, cell));
        let refused: Vec<DataError> = tables.filter_map(|table| refusal(&table, &[])).collect();
        println!("{name}: {} of 500 refused", refused.len());
        assert!(refused.len() <= 1, "{name}: {refused:?}");
    }
}

#[test]
fn a_code_among_ratings_is_refused_until_it_is_declared() {
    for (seed, code) in [99, 999, -9, -99].repeat(25).into_iter().enumerate() {
        let mut table = table(seed, 60, 6, RATINGS);
        table[seed % 60][3] = code.into();
        assert!(matches!(
            refusal(&table, &[]),
            Some(DataError::StrayCode { place, column, value, .. })
                if (place.number as usize, column.as_str(), value) == (seed % 60 + 2, "y3", code)
        ));
        assert!(
            refusal(&table, &[&code.to_string()]).is_none()
                && refusal(&table, &["y*=none"]).is_none()
        );
    }
}

#[test]
fn a_first_or_last_row_of_sums_or_means_is_refused() {
    for (seed, cell) in [RATINGS, AMOUNTS].repeat(20).into_iter().enumerate() {
        let table = table(seed, 31 + seed, 4, cell);
        let summary = |divisor: usize| -> Vec<f64> {
            let mean = |j: usize| table.iter().map(|row| row[j]).sum::<f64>() / divisor as f64;
            (0..4).map(|j| (100.0 * mean(j)).round() / 100.0).collect()
        };
        let (sums, means, end) = (vec![summary(1)], vec![summary(table.len())], table.len() + 2);
        for (rows, line) in [
            ([&table[..], &sums].concat(), end),
            ([&sums, &table[..]].concat(), 2),
            ([&table[..], &means].concat(), end),
            ([&table[..], &means, &[vec![1.25; 4]]].concat(), end),
        ] {
            let found = refusal(&rows, &[]);
            assert!(
                matches!(&found, Some(DataError::SummaryRow { place, .. }) if place.number == line as u64),
                "{seed}, line {line}: {found:?}"
            );
        }
    }
}

#[test]
fn a_program_s_frame_is_taken_as_it_is() {
    let ratings = [[1, 2, 3, 4, 5].repeat(6), vec![99]].concat();
    let frame = df!("a" => &ratings, "b" => &ratings).unwrap();
    let dataset = Source::from_frame(frame).select(&Selection::pair("a", "b")).unwrap();
    assert_eq!(dataset.load().unwrap().0.rows(), 31);
}

#[test]
fn a_code_that_skewed_items_share_is_refused() {
    let mut table =
        table(0, 100, 6, |random, shared, _| poisson(random, (shared / 2.0).exp()).min(3.0));
    table[40][..2].fill(999.0);
    assert!(
        matches!(refusal(&table, &[]), Some(DataError::StrayCode { columns, .. }) if *columns == ["x0", "y1"])
    );
}

#[test]
fn a_row_s_label_tells_a_summary_from_a_participant() {
    let rows: String =
        (0..30).map(|row| format!("p{row},{}.5,{}.25\n", row % 7, row % 4)).collect();
    let with = |last: &str| {
        let table = format!("name,a,b\n{rows}{last}\n");
        load_with(&[&table], ReadOptions::default(), &Selection::pair("a", "b"))
            .err()
            .map(|error| error.to_string())
    };
    assert!(with("Grand Total,50,50").unwrap().contains("line 32 (\"Grand Total\")"));
    assert!(with("mean,3.3,1.7\nstd,2,1.1").unwrap().contains("holds the means"));
    let numbered = format!("row,a,b\n{}Total,50,50\n", rows.replace('p', ""));
    let error = load_with(&[&numbered], ReadOptions::default(), &Selection::pair("a", "b"));
    assert!(matches!(error, Err(DataError::SummaryRow { .. })));
    assert_eq!([with("p30,3.33333,1.68333"), with("average,1,2")], [None, None]);
}
