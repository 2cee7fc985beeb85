//! Labels, and the levels of a categorical column.

use super::times::moment;
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hasher;

/// The most levels that a categorical column may have.
pub const MOST_LEVELS: usize = 2000;

/// Text, a whole number or a truth value that names a class. `7` and `"7"` name the same one.
pub trait Label {
    /// The label as a file would hold it.
    fn text(&self) -> Cow<'_, str>;
}

impl Label for str {
    fn text(&self) -> Cow<'_, str> {
        self.into()
    }
}

/// `None` is the empty label.
impl<T: Label> Label for Option<T> {
    fn text(&self) -> Cow<'_, str> {
        self.as_ref().map_or("".into(), T::text)
    }
}

macro_rules! labels {
    (pointing: $($pointer:ty),*; displayed: $($value:ty),*) => {
        $(impl<T: Label + ?Sized> Label for $pointer {
            fn text(&self) -> Cow<'_, str> {
                T::text(self)
            }
        })*
        $(impl Label for $value {
            fn text(&self) -> Cow<'_, str> {
                self.to_string().into()
            }
        })*
    };
}

labels! {
    pointing: &T, Box<T>, std::rc::Rc<T>, std::sync::Arc<T>;
    displayed: String, Cow<'_, str>, char, bool, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64,
        i128, isize
}

/// One spelling for what programs write in several ways.
///
/// ```
/// use cca_core::labels::canonical;
///
/// assert_eq!([" 7.0", "TRUE", "1e-05"].map(canonical), ["7", "True", "0.00001"]);
/// assert_eq!(canonical("2026-01-02T00:00:00.000"), "2026-01-02");
/// assert_eq!(canonical("2024-03-01 00:30:00.50+01:00"), "2024-02-29 23:30:00.5");
/// assert_eq!(canonical("2025-12-31 19:00:00-05:00"), "2026-01-01");
/// assert_eq!(["007", "1.10", "North"].map(canonical), ["007", "1.10", "North"]);
/// ```
pub fn canonical(label: &str) -> Cow<'_, str> {
    let label = label.trim();
    // This is how Python prints bytes.
    let label =
        label.strip_prefix("b'").and_then(|bytes| bytes.strip_suffix('\'')).unwrap_or(label);
    if !label.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
        let truth = ["True", "False"].into_iter().find(|truth| truth.eq_ignore_ascii_case(label));
        return truth.unwrap_or(label).into();
    }
    // pandas adds `.0` to whole numbers in a column with missing values.
    let whole = label.strip_suffix(".0").filter(|whole| whole.parse::<i128>().is_ok());
    whole
        .map(Into::into)
        .or_else(|| moment(label).map(Into::into))
        .or_else(|| plain(label))
        .unwrap_or(label.into())
}

/// A number that Python or R wrote with an exponent. Without the sign it may be a name, as `1e5`.
fn plain(label: &str) -> Option<Cow<'_, str>> {
    let (_, exponent) = label.split_once('e')?;
    let value: f64 = label.parse().ok().filter(|_| exponent.starts_with(['-', '+']))?;
    value.is_normal().then(|| value.to_string().into())
}

/// The 64-bit FNV-1a hash of the parts, one after the other.
pub(crate) fn hash_bytes(parts: &[&[u8]]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    parts.iter().for_each(|part| hasher.write(part));
    hasher.finish()
}

/// A number that stands for a label, the same on every machine and in every release.
pub fn label_key(label: impl Label) -> u64 {
    hash_bytes(&[canonical(&label.text()).as_bytes()])
}

/// The distinct levels among these labels: numbers by their value, then text in Unicode's order.
pub fn sorted_levels(labels: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let distinct: BTreeSet<String> =
        labels.into_iter().map(|label| canonical(label.as_ref()).into()).collect();
    let value = |level: &String| level.parse().ok().filter(|value: &f64| value.is_finite());
    let mut levels = Vec::from_iter(distinct);
    levels.sort_by(|a, b| {
        let [a, b] = [a, b].map(|level| value(level).unwrap_or(f64::INFINITY));
        a.total_cmp(&b)
    });
    levels
}

/// Finds labels among the levels of a fit, however either is spelled.
#[derive(Debug, Clone)]
pub struct Levels<'a>(HashMap<Cow<'a, str>, usize>);

impl<'a> Levels<'a> {
    /// An index of these levels.
    pub fn new(levels: &'a [String]) -> Self {
        let respelled = levels.iter().map(|level| canonical(level)).zip(0..);
        Self(respelled.chain(levels.iter().map(Cow::from).zip(0..)).collect())
    }

    /// Which level the label is, counted from 0.
    pub fn position(&self, label: &str) -> Option<usize> {
        self.0.get(label).or_else(|| self.0.get(&*canonical(label))).copied()
    }
}
