//! One field as a number.

use crate::DecimalMark;

const MISSING: [&str; 12] =
    ["", "NA", "<NA>", "NaN", "nan", "-nan", "N/A", "n/a", "#N/A", "null", "NULL", "."];

/// Without padding, or the quotes that padding hid from the tokenizer.
pub(crate) fn trimmed(field: &[u8]) -> &str {
    // Fields are cut from valid text at ASCII bytes.
    let text = str::from_utf8(field).unwrap_or_default();
    let inner = text.trim().strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    inner.filter(|_| text.starts_with(char::is_whitespace)).unwrap_or(text).trim()
}

/// Labels keep their letter case, so that `Na` is sodium.
pub(crate) fn is_missing_label(label: &str) -> bool {
    MISSING.contains(&label)
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Cell {
    Number(f64),
    Missing,
    /// `1,151` where the decimal mark is not known.
    Ambiguous,
    Text,
}

/// Reads fields with this decimal mark, or with either where that is not known.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cells(pub Option<DecimalMark>);

/// Reads a number with this decimal mark, whose whole part may be grouped in thousands.
fn number(text: &str, mark: DecimalMark) -> Option<f64> {
    let (decimal, thousands) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == decimal) {
        return None;
    }
    let (whole, fraction) = unsigned.split_once(decimal).unwrap_or((unsigned, ""));
    let mut groups = whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\'', '’']);
    let mut plain = String::with_capacity(text.len() + 1);
    plain += groups.next()?;
    let may_group = plain.len() <= 3 && !plain.starts_with('0');
    for group in groups {
        (may_group && group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()))
            .then(|| plain += group)?;
    }
    if whole.len() < unsigned.len() {
        plain.extend([".", fraction]);
    }
    let value: f64 = fast_float2::parse(plain).ok()?;
    value.is_finite().then_some(if text.starts_with(['-', '−']) { -value } else { value })
}

/// The common case of a decimal comma, without allocating.
fn with_decimal_comma(digits: &[u8]) -> Option<f64> {
    let mut buffer = [0; 32];
    let swapped = buffer.get_mut(..digits.len())?;
    for (swapped, byte) in swapped.iter_mut().zip(digits) {
        *swapped = if matches!(byte, b',' | b'.') { byte ^ b',' ^ b'.' } else { *byte };
    }
    fast_float2::parse(swapped).ok()
}

impl Cells {
    /// The marks under which a field that has a point or a comma is a number.
    pub fn possible_marks(field: &[u8]) -> [Option<DecimalMark>; 2] {
        if memchr::memchr2(b'.', b',', field).is_none() {
            return [None; 2];
        }
        [DecimalMark::Point, DecimalMark::Comma]
            .map(|mark| number(trimmed(field), mark).map(|_| mark))
    }

    /// The mark that a field proves, by being a number under that one alone.
    pub fn evidence(field: &[u8]) -> Option<DecimalMark> {
        match Self::possible_marks(field) {
            [Some(mark), None] | [None, Some(mark)] => Some(mark),
            _ => None,
        }
    }

    /// The mark that most fields prove, given how many prove each.
    pub fn elected([points, commas]: [usize; 2]) -> Option<DecimalMark> {
        let mark = if commas > points { DecimalMark::Comma } else { DecimalMark::Point };
        (points + commas > 0).then_some(mark)
    }

    #[inline]
    pub fn read(&self, field: &[u8]) -> Cell {
        // Signs are unpredictable, so they are taken off without a branch.
        let unpadded = field.trim_ascii();
        let negative = unpadded.first() == Some(&b'-');
        let digits = &unpadded[negative.into()..];
        let plain = match self.0 {
            _ if !digits.first().is_some_and(u8::is_ascii_digit) => None,
            Some(DecimalMark::Comma) => with_decimal_comma(digits),
            _ => fast_float2::parse(digits).ok(),
        };
        if let Some(value) = plain.filter(|value: &f64| value.is_finite()) {
            return Cell::Number(f64::from_bits(value.to_bits() | u64::from(negative) << 63));
        }
        self.read_unusual(trimmed(field))
    }

    fn read_unusual(&self, text: &str) -> Cell {
        let is = |token: &str| token.eq_ignore_ascii_case(text);
        let read = match self.0 {
            Some(mark) => number(text, mark),
            None => match (number(text, DecimalMark::Point), number(text, DecimalMark::Comma)) {
                (Some(_), Some(_)) if text.contains(',') => return Cell::Ambiguous,
                (point, comma) => point.or(comma),
            },
        };
        match read {
            Some(value) => Cell::Number(value),
            None if MISSING.into_iter().any(is) => Cell::Missing,
            None if is("true") || is("false") => Cell::Number(is("true").into()),
            None => Cell::Text,
        }
    }
}
