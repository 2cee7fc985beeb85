//! Which columns of a table with variables in rows annotate the variables, and are no samples.

use crate::read::PRESENT;

/// Words in the names of columns that annotate genes, peaks and taxa.
const WORDS: [&str; 32] = [
    "id",
    "geneid",
    "entrez",
    "entrezid",
    "taxid",
    "index",
    "idx",
    "no",
    "number",
    "chr",
    "chrom",
    "chromosome",
    "start",
    "end",
    "stop",
    "pos",
    "position",
    "length",
    "width",
    "gc",
    "mz",
    "mass",
    "mw",
    "weight",
    "rt",
    "retention",
    "ri",
    "charge",
    "ccs",
    "score",
    "peptides",
    "coverage",
];

/// Rows enough to compare a column's scale with the samples'.
const TELLING_ROWS: usize = 2000;
/// Fewer rows of text may be mistakes among a sample's numbers.
const FEWEST_TEXTS: usize = 3;

fn has_digit(name: &str) -> bool {
    name.bytes().any(|byte| byte.is_ascii_digit())
}

/// `Gene.Length` and `m/z` have such a word; `ID 17` numbers a sample.
fn has_annotating_word(name: &str) -> bool {
    let lower = name.to_lowercase().replace("m/z", "mz").replace("m.z", "mz");
    lower.split(|letter: char| !letter.is_alphanumeric()).any(|word| WORDS.contains(&word))
}

/// Whether the value under `header` lies outside the range of those from `first_sample` on, for
/// most variables. One of n samples does so for 2 in n + 1.
fn is_off_scale(rows: &[&[f64]], header: usize, first_sample: usize) -> bool {
    let (mut outside, mut compared) = (0, 0);
    for row in rows.iter().step_by(rows.len().div_ceil(TELLING_ROWS).max(1)) {
        let samples = row[first_sample..].iter().filter(|value| value.abs() < PRESENT);
        let (low, high) = samples.fold((f64::MAX, f64::MIN), |(a, b), v| (v.min(a), v.max(b)));
        if row[header].is_finite() && low <= high {
            compared += 1;
            outside += usize::from(!(low..=high).contains(&row[header]));
        }
    }
    2 * outside > compared
}

/// For each header, whether it annotates. `rows` are the numeric variables, and `texts` counts
/// their cells of text under each header.
pub(super) fn find(headers: &[String], rows: &[&[f64]], texts: &[usize]) -> Vec<bool> {
    let most = |test: fn(&str) -> bool| {
        2 * headers[headers.len() / 2..].iter().filter(|name| test(name)).count()
            > headers.len() - headers.len() / 2
    };
    let (numbered, worded) = (most(has_digit), most(has_annotating_word));
    let named_as_annotation = |at: usize| !worded && has_annotating_word(&headers[at]);
    let named_as_sample =
        |at: usize| numbered && has_digit(&headers[at]) && !named_as_annotation(at);
    let (mut numbers, mut texts) = (vec![0; headers.len()], texts.to_vec());
    for row in rows {
        for (at, value) in row.iter().enumerate() {
            numbers[at] += usize::from(value.abs() < PRESENT);
            texts[at] += usize::from(*value == PRESENT);
        }
    }
    // A sample without values stays, so that files still line up; its row is dropped later.
    let mut annotates: Vec<bool> = (0..headers.len())
        .map(|at| match (numbers[at], texts[at]) {
            _ if rows.is_empty() => false,
            (0, FEWEST_TEXTS..) => true,
            (0, _) => !named_as_sample(at),
            (numbers, texts) => texts > numbers && texts >= FEWEST_TEXTS && !named_as_sample(at),
        })
        .collect();
    let unlike_in_name = |at: usize| named_as_annotation(at) || numbered && !named_as_sample(at);
    let first_sample =
        (0..headers.len()).take_while(|&at| annotates[at] || unlike_in_name(at)).count();
    if headers.len() - first_sample >= 3 {
        // Positions and retention times can lie among the samples' values by chance, so a telling
        // name is enough where the samples are numbered.
        let is_annotation = |&at: &usize| {
            annotates[at]
                || numbered && named_as_annotation(at) && !has_digit(&headers[at])
                || is_off_scale(rows, at, first_sample)
        };
        let found: Vec<usize> = (0..first_sample).filter(is_annotation).collect();
        found.into_iter().for_each(|at| annotates[at] = true);
    }
    annotates
}
