//! Dates with times, as ISO 8601 labels.

const DAY_MINUTES: i32 = 24 * 60;

/// The numbers of a text whose digits stand where `shape` has zeros.
fn numbers<const COUNT: usize>(text: &str, shape: &str) -> Option<[i32; COUNT]> {
    let zeroed = text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    let numbers = text.split(['-', ':']).filter_map(|number| number.parse().ok());
    zeroed.eq(shape.bytes()).then(|| numbers.collect::<Vec<_>>().try_into().ok())?
}

/// The date one day earlier or later, or the same.
fn shifted([year, month, day]: [i32; 3], days: i32) -> [i32; 3] {
    let length = |month: i32| match month {
        2 => 28 + i32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    match (month, day + days) {
        (1, 0) => [year - 1, 12, 31],
        (_, 0) => [year, month - 1, length(month - 1)],
        (12, 32) => [year + 1, 1, 1],
        (_, day) if days > 0 && day > length(month) => [year, month + 1, 1],
        (_, day) => [year, month, day],
    }
}

/// A date with a time, in UTC if it has an offset, and less what is zero in it.
pub(super) fn moment(label: &str) -> Option<String> {
    let time = label.get(10..)?.strip_prefix([' ', 'T'])?;
    let date = numbers(label.get(..10)?, "0000-00-00")?;
    let [hour, minute, second] = numbers(time.get(..8)?, "00:00:00")?;
    let rest = &time[8..];
    let (fraction, zone) = rest.split_at(rest.find(['+', '-', 'Z', ' ']).unwrap_or(rest.len()));
    let offset = match zone {
        "" | "Z" | " UTC" => 0,
        _ => {
            let [hours, minutes] = numbers(&zone[1..], "00:00")?;
            (60 * hours + minutes) * if zone.starts_with('-') { -1 } else { 1 }
        }
    };
    let minutes = 60 * hour + minute - offset;
    let [year, month, day] = shifted(date, minutes.div_euclid(DAY_MINUTES).clamp(-1, 1));
    let (minutes, date) =
        (minutes.rem_euclid(DAY_MINUTES), format!("{year:04}-{month:02}-{day:02}"));
    Some(match (minutes, second, fraction.trim_end_matches('0').trim_end_matches('.')) {
        (0, 0, "") => date,
        (.., fraction) => {
            format!("{date} {:02}:{:02}:{second:02}{fraction}", minutes / 60, minutes % 60)
        }
    })
}
