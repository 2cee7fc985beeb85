//! Lists of columns, as text and as collections of names.

/// What can stand for some columns.
///
/// Text holds names, ranges and patterns, as on the command line. An array, slice or `Vec` holds
/// plain names, in which commas, colons and stars mean nothing.
pub trait ColumnList {
    /// The list as text. Plain names are each put in double quotes, as CSV does.
    fn spelled(self) -> String;
}

impl ColumnList for &str {
    fn spelled(self) -> String {
        self.into()
    }
}

impl ColumnList for &String {
    fn spelled(self) -> String {
        self.clone()
    }
}

impl ColumnList for String {
    fn spelled(self) -> String {
        self
    }
}

impl<T: AsRef<str>> ColumnList for &[T] {
    fn spelled(self) -> String {
        let quoted = |name: &T| format!("\"{}\"", name.as_ref().replace('"', "\"\""));
        self.iter().map(quoted).collect::<Vec<_>>().join(",")
    }
}

impl<T: AsRef<str>, const N: usize> ColumnList for [T; N] {
    fn spelled(self) -> String {
        self.as_slice().spelled()
    }
}

impl<T: AsRef<str>, const N: usize> ColumnList for &[T; N] {
    fn spelled(self) -> String {
        self.as_slice().spelled()
    }
}

impl<T: AsRef<str>> ColumnList for Vec<T> {
    fn spelled(self) -> String {
        self.as_slice().spelled()
    }
}

impl<T: AsRef<str>> ColumnList for &Vec<T> {
    fn spelled(self) -> String {
        self.as_slice().spelled()
    }
}

/// The plain names of a list in which all are quoted.
pub(crate) fn quoted_names(list: &str) -> Option<Vec<String>> {
    let (mut names, mut rest) = (vec![String::new()], list.strip_prefix('"')?);
    loop {
        let (text, after) = rest.split_once('"')?;
        names.last_mut()?.push_str(text);
        if after.is_empty() {
            return Some(names);
        }
        match after.strip_prefix(",\"") {
            Some(next) => {
                names.push(String::new());
                rest = next;
            }
            None => {
                rest = after.strip_prefix('"')?;
                names.last_mut()?.push('"');
            }
        }
    }
}
