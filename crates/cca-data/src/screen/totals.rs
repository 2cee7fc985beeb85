//! First or last rows that hold the sums or means of the others.

use crate::Label;
use crate::read::Batch;
use std::collections::VecDeque;

/// Columns enough to tell; more would only cost time.
const COLUMNS: usize = 16;
/// Rows enough to tell a column's range and standard deviation.
const HEAD_ROWS: usize = 256;
/// A table may begin or end with this many summaries, as pandas' `describe` makes eight.
const SUMMARIES: usize = 10;
/// A row is a summary if an observation would match as well at most this often.
const CHANCE: f64 = 1e-4;
/// The relative error of a sum whose terms were stored in single precision, or to six digits.
const ROUNDING: f64 = 5e-6;

/// What rows of sums, and of means, are called.
const SUM_LABELS: [&str; 8] =
    ["total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计"];
const MEAN_LABELS: [&str; 7] = ["mean", "means", "average", "avg", "mittelwert", "平均", "平均值"];

#[derive(Clone)]
pub(super) struct Row {
    pub place: u64,
    /// Its first text, if that is read.
    pub label: Label,
    /// In the watched columns.
    values: Vec<f64>,
}

impl Row {
    fn is_called(&self, words: &[&str]) -> bool {
        let label = self.label.as_deref().unwrap_or_default().trim_end_matches(':').to_lowercase();
        words.contains(&label.as_str())
    }
}

pub(super) struct Totals {
    slots: Vec<usize>,
    /// For each of them, the sum and the number of its values.
    sums: Vec<(f64, f64)>,
    head: Vec<Row>,
    tail: VecDeque<Row>,
    rows: usize,
}

/// A column without the rows under suspicion.
struct Others {
    sum: f64,
    count: f64,
    std_dev: f64,
    range: [f64; 2],
}

/// How a cell compares with the rest of its column.
enum Match {
    /// It is their sum, far outside their range. With the chance of that for an observation.
    Sum(f64),
    /// It is their mean, or a sum that lies among them.
    Mean(f64),
    Neither,
}

/// The unit of a number's last decimal, as it would be written.
fn last_decimal(value: f64) -> f64 {
    let decimals = value.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
    10_f64.powi(-(decimals as i32))
}

impl Others {
    fn compare(&self, value: f64) -> Match {
        let Self { sum, count, std_dev, range: [low, high] } = *self;
        let (unit, is_whole) = (last_decimal(value), value.fract() == 0.0);
        let noise = ROUNDING * (sum.abs() + std_dev * count.sqrt());
        // A total may have been taken before its terms were rounded for print.
        let of_sum = noise + unit / 2.0 * if is_whole { 1.0 } else { 1.0 + 2.0 * count.sqrt() };
        let of_mean = noise / count + unit * 0.6;
        let is_sum = (value - sum).abs() <= of_sum;
        if is_sum && !(low..=high).contains(&value) && of_sum < sum.abs() / 2.0 {
            return Match::Sum(2.0 * of_sum / sum.abs());
        }
        // Whole numbers, and others as coarse as the data, meet the mean all the time.
        let chance = |within: f64| {
            if is_whole || within > std_dev / 20.0 { 1.0 } else { 0.8 * within / std_dev }
        };
        match (value - sum / count).abs() <= of_mean {
            true => Match::Mean(chance(of_mean)),
            false if is_sum => Match::Mean(chance(of_sum)),
            false => Match::Neither,
        }
    }
}

impl Totals {
    pub fn new(columns: usize) -> Self {
        let slots: Vec<usize> = (0..columns).step_by(columns.div_ceil(COLUMNS).max(1)).collect();
        Self {
            sums: vec![(0.0, 0.0); slots.len()],
            slots,
            head: vec![],
            tail: VecDeque::new(),
            rows: 0,
        }
    }

    pub fn see(&mut self, batch: &Batch, width: usize, labels: &[Label]) {
        let rows = batch.numbers.chunks_exact(width.max(1));
        for row in rows.clone() {
            for ((sum, count), &slot) in self.sums.iter_mut().zip(&self.slots) {
                let is_there = !row[slot].is_nan();
                *sum += if is_there { row[slot] } else { 0.0 };
                *count += f64::from(is_there);
            }
        }
        let rows = rows.enumerate();
        let kept = |(at, row): (usize, &[f64])| Row {
            place: batch.places[at],
            label: labels.get(at).cloned().flatten(),
            values: self.slots.iter().map(|&slot| row[slot]).collect(),
        };
        self.head.extend(rows.clone().take(HEAD_ROWS - self.head.len()).map(kept));
        self.tail.extend(rows.skip(batch.rows().saturating_sub(SUMMARIES)).map(kept));
        self.tail.drain(..self.tail.len().saturating_sub(SUMMARIES));
        self.rows += batch.rows();
    }

    /// `None` for a column that does not vary, and so tells nothing.
    fn others(&self, column: usize, suspects: &[Row]) -> Option<Others> {
        let present = |row: &Row| Some(row.values[column]).filter(|value| !value.is_nan());
        let less = |(sum, count): (f64, f64), value: f64| (sum - value, count - 1.0);
        let (sum, count) = suspects.iter().filter_map(present).fold(self.sums[column], less);
        let is_other = |row: &&Row| suspects.iter().all(|suspect| suspect.place != row.place);
        let sample: Vec<f64> = self.head.iter().filter(is_other).filter_map(present).collect();
        let range = sample.iter().fold([f64::MAX, f64::MIN], |[a, b], v| [v.min(a), v.max(b)]);
        let squares: f64 = sample.iter().map(|value| (value - sum / count).powi(2)).sum();
        let std_dev = (squares / sample.len() as f64).sqrt();
        (range[0] < range[1]).then_some(Others { sum, count, std_dev, range })
    }

    /// What the row holds, if it is a summary of the others at this level of chance.
    fn judge(&self, row: &Row, others: &[Option<Others>], level: f64) -> Option<&'static str> {
        // One sample may be large in all columns at once, so its rank counts only once.
        let (mut sums, mut means) = ((self.rows as f64).recip(), 1.0);
        let [mut summed, mut matched, mut compared] = [0; 3];
        for (value, others) in row.values.iter().zip(others).filter(|(value, _)| !value.is_nan()) {
            match others.as_ref().map(|others| others.compare(*value)) {
                None => continue,
                Some(Match::Sum(chance)) => {
                    (sums, summed, matched) = (sums * chance, summed + 1, matched + 1)
                }
                Some(Match::Mean(chance)) => (means, matched) = (means * chance, matched + 1),
                Some(Match::Neither) => {}
            }
            compared += 1;
        }
        // A class may be called so too, but then not only once.
        let is_alone =
            || self.head.iter().all(|other| other.place == row.place || other.label != row.label);
        // A numbered participant may have been given the means, for lack of values.
        let is_numbered =
            row.label.iter().any(|label| label.bytes().any(|byte| byte.is_ascii_digit()));
        match summed {
            _ if compared > 0 && row.is_called(&SUM_LABELS) && is_alone() => Some("sums"),
            // Beside sums may stand a ratio or a largest value.
            1.. => (2 * matched > compared && sums * means <= level).then_some("sums"),
            _ if compared == 0 || matched < compared || is_numbered => None,
            _ => (means <= level || row.is_called(&MEAN_LABELS) && is_alone()).then_some("means"),
        }
    }

    /// A summary, and what it holds.
    pub fn summary_row(mut self) -> Option<(Row, &'static str)> {
        let tail = Vec::from(std::mem::take(&mut self.tail));
        // Few rows match by chance, so most must be left to compare with.
        let deepest = SUMMARIES.min(self.rows.saturating_sub(3)).min(self.rows / 3).min(tail.len());
        let mut ends =
            (1..=deepest).flat_map(|depth| [&tail[tail.len() - depth..], &self.head[..depth]]);
        ends.find_map(|suspects| {
            // The deeper the search, the more rows could match by chance.
            let level = CHANCE / suspects.len().pow(2) as f64;
            let others: Vec<_> =
                (0..self.slots.len()).map(|at| self.others(at, suspects)).collect();
            suspects
                .iter()
                .find_map(|row| self.judge(row, &others, level).map(|what| (row.clone(), what)))
        })
    }
}
