//! Which columns of a table with variables in rows annotate the variables, and are no samples.
//!
//! A column of numbers annotates if it stands at either end and is unlike the samples both in name
//! and in scale, or if it stands further out than one that is.

use crate::read::PRESENT;
use std::collections::HashMap;
use std::ops::Range;

/// Words in the names of columns that annotate genes, peaks and taxa.
const WORDS: [&str; 38] = [
    "id",
    "gene",
    "geneid",
    "entrez",
    "entrezid",
    "taxid",
    "index",
    "chr",
    "chromosome",
    "start",
    "end",
    "pos",
    "position",
    "length",
    "gc",
    "mz",
    "mzmed",
    "mzmin",
    "mzmax",
    "mass",
    "mw",
    "rt",
    "rtmed",
    "rtmin",
    "rtmax",
    "retention",
    "time",
    "min",
    "charge",
    "ccs",
    "npeaks",
    "score",
    "peptides",
    "coverage",
    "pvalue",
    "padj",
    "qvalue",
    "fdr",
];

/// Rows enough to compare a column's scale with the samples'.
const TELLING_ROWS: usize = 2000;
/// Fewer rows, or fewer samples, are too few to tell anything by.
const FEWEST: usize = 3;
/// Where names tell nothing, an annotation lies this many of the samples' ranges outside them.
const FAR: f64 = 10.0;

/// The words of `Gene.Length`, `EntrezGeneID` or `m/z`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for letter in name.chars() {
        spaced.extend((after_lower && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        after_lower = letter.is_lowercase();
    }
    let spaced = spaced.replace("m/z", "mz").replace("m.z", "mz");
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(Into::into).collect()
}

fn is_telling(word: String) -> bool {
    WORDS.contains(&word.as_str())
}

/// For each name, whether it is one of a series, as `S1` and `S12` are; `None` if most are not.
fn in_series(headers: &[String]) -> Option<Vec<bool>> {
    let stem = |name: &String| name.replace(|letter: char| letter.is_ascii_digit(), "");
    let mut sizes = HashMap::<String, usize>::new();
    headers.iter().for_each(|name| *sizes.entry(stem(name)).or_default() += 1);
    let found: Vec<bool> = headers.iter().map(|name| sizes[&stem(name)] > 1).collect();
    (2 * found.iter().filter(|found| **found).count() >= headers.len()).then_some(found)
}

/// Whether, for most variables, the value under `header` lies outside the range of the `samples`
/// by more than `margin` times that range. One of n samples lies outside at all for 2 in n + 1.
fn is_off_scale(rows: &[&[f64]], header: usize, samples: Range<usize>, margin: f64) -> bool {
    let (mut outside, mut compared) = (0, 0);
    for row in rows.iter().step_by(rows.len().div_ceil(TELLING_ROWS).max(1)) {
        let values = row[samples.clone()].iter().filter(|value| value.abs() < PRESENT);
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(a, b), v| (v.min(a), v.max(b)));
        if row[header].is_finite() && (low < high || low == high && margin == 0.0) {
            let margin = margin * (high - low);
            compared += 1;
            outside += usize::from(!(low - margin..=high + margin).contains(&row[header]));
        }
    }
    2 * outside > compared
}

/// The columns of text, and those that are empty. An empty one that is named as the samples are
/// stays, so that files still line up; its row is dropped later.
fn without_numbers(
    rows: &[&[f64]],
    texts: &[usize],
    is_sample: impl Fn(usize) -> bool,
) -> Vec<bool> {
    let (mut numbers, mut texts) = (vec![0; texts.len()], texts.to_vec());
    for row in rows {
        for (at, value) in row.iter().enumerate() {
            numbers[at] += usize::from(value.abs() < PRESENT);
            texts[at] += usize::from(*value == PRESENT);
        }
    }
    let annotates = |at: usize| match (numbers[at], texts[at]) {
        _ if rows.is_empty() => false,
        (0, FEWEST..) => true,
        (0, _) => !is_sample(at),
        (numbers, texts) => texts > numbers && texts >= FEWEST && !is_sample(at),
    };
    (0..texts.len()).map(annotates).collect()
}

/// For each header, whether it annotates. `rows` are the numeric variables, and `texts` counts
/// their cells of text under each header.
pub(super) fn find(headers: &[String], rows: &[&[f64]], texts: &[usize]) -> Vec<bool> {
    let (count, series) = (headers.len(), in_series(headers));
    let is_sample = |at: usize| series.as_ref().is_some_and(|series| series[at]);
    let mut annotates = without_numbers(rows, texts, is_sample);
    // Without a series, the middle third stands for the samples.
    let is_suspect = |(depth, at): &(usize, usize)| {
        !is_sample(*at) && (series.is_some() || annotates[*at] || *depth < count / 3)
    };
    let ends: [Vec<usize>; 2] = [
        (0..count).enumerate().take_while(is_suspect).map(|(_, at)| at).collect(),
        (0..count).rev().enumerate().take_while(is_suspect).map(|(_, at)| at).collect(),
    ];
    let samples = ends[0].len()..count - ends[1].len();
    for end in ends.iter().filter(|_| samples.len() >= FEWEST) {
        let is_unlike = |&at: &usize| {
            let by_name = series.is_some() || words(&headers[at]).into_iter().any(is_telling);
            let margin = if by_name { 0.0 } else { FAR };
            !annotates[at]
                && (by_name || rows.len() >= FEWEST)
                && is_off_scale(rows, at, samples.clone(), margin)
        };
        let Some(innermost) = end.iter().rposition(is_unlike) else { continue };
        // A retention time beside a mass may lie among the samples' values by chance.
        let is_named_so = |at: &&usize| words(&headers[**at]).into_iter().all(is_telling);
        let further_in = end[innermost + 1..].iter().filter(is_named_so);
        end[..=innermost].iter().chain(further_in).for_each(|&at| annotates[at] = true);
    }
    annotates
}
