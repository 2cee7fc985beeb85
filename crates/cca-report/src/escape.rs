//! Users' text stays text.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The text with control and direction-changing characters spelled out, so that it is safe in a
/// terminal and valid in XML.
pub fn visible(text: &str) -> String {
    let acts = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    let mut safe = String::with_capacity(text.len());
    text.chars().for_each(|letter| {
        if acts(letter) { safe.extend(letter.escape_default()) } else { safe.push(letter) }
    });
    safe
}

/// Visible text of at most `most` columns. The middle goes, since names often differ at their end.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    let text = visible(text);
    if text.width() <= most && text.len() <= 8 * most {
        return text;
    }
    let within = |letters: &mut dyn Iterator<Item = char>, mut room: usize| -> Vec<char> {
        letters
            .take_while(|letter| {
                room.checked_sub(letter.width().unwrap_or(1).max(1))
                    .map(|left| room = left)
                    .is_some()
            })
            .collect()
    };
    let (start, end) =
        (within(&mut text.chars(), most / 2), within(&mut text.chars().rev(), (most - 1) / 2));
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

/// Text in which Markdown finds no markup, link or table border.
pub(crate) fn markdown(text: &str) -> String {
    let letters: Vec<char> = visible(text).chars().collect();
    let mut safe = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let in_word = |offset: isize| {
            at.checked_add_signed(offset)
                .and_then(|at| letters.get(at))
                .is_some_and(|letter| letter.is_alphanumeric())
        };
        match letter {
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '&' => safe += "&amp;",
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '$' | '#' | '@' => {
                safe.extend(['\\', letter])
            }
            '_' if !(in_word(-1) && in_word(1)) => safe += "\\_",
            ':' if letters.get(at + 1) == Some(&'/') => safe += "\\:",
            '.' if letters[..at].ends_with(&['w'; 3]) => safe += "\\.",
            _ => safe.push(letter),
        }
    }
    safe
}
