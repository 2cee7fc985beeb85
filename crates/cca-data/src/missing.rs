//! The user's own spellings of a missing value, in all columns or in some.

use crate::columns::Catalog;
use crate::read::text::{Cell, Cells, is_missing_label};
use crate::read::{Batch, Batches, Kind, Request};
use crate::source::ColumnId;
use crate::{DataError, DecimalMark, Result, Source};
use cca_core::labels::canonical;
use cca_core::note::short_list;
use cca_core::{Note, NoteKind};
use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// After `COLS=`, this says that the columns have no code.
const NONE: &str = "none";

/// One spelling of a missing value in one file.
pub(crate) struct Token {
    text: String,
    /// Its value, if it is a number such as −999.
    code: Option<f64>,
    /// `None` for all.
    columns: Option<HashSet<usize>>,
    /// As a note names it; `None` if it need not match.
    shown: Option<String>,
    matched: AtomicBool,
}

/// The columns that a declaration names, if any, and its list of tokens. `<=0.5` is a token.
fn split(declaration: &str) -> (Option<&str>, &str) {
    match declaration.rsplit_once('=') {
        Some((columns, list)) if !columns.is_empty() && !columns.ends_with(['<', '>', '!']) => {
            (Some(columns), list)
        }
        _ => (None, declaration),
    }
}

/// A comma separates tokens, unless it stands between digits and the file has decimal commas.
fn pieces(list: &str, mark: Option<DecimalMark>) -> impl Iterator<Item = &str> {
    let is_digit = |at: usize| list.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let is_decimal = move |at: usize| {
        mark == Some(DecimalMark::Comma) && is_digit(at.wrapping_sub(1)) && is_digit(at + 1)
    };
    let ends = list.match_indices(',').map(|(at, _)| at).filter(move |&at| !is_decimal(at));
    let mut start = 0;
    let piece = move |end: usize| list[std::mem::replace(&mut start, end + 1)..end].trim();
    ends.chain([list.len()]).map(piece).filter(|piece| !piece.is_empty())
}

/// Tells whether a text was declared missing for any column, which helps to tell a file's layout.
pub(crate) fn spellings(declarations: &[String]) -> impl Fn(&str) -> bool {
    let lists = declarations.iter().map(|declaration| split(declaration));
    let lists = lists.filter(|(columns, list)| columns.is_none() || *list != NONE);
    let tokens: Vec<&str> =
        lists.flat_map(|(_, list)| pieces(list, None).chain([list.trim()])).collect();
    move |text| tokens.iter().any(|token| token.eq_ignore_ascii_case(text))
}

impl Token {
    fn new(text: &str, mark: Option<DecimalMark>) -> Self {
        // It may well be typed with a point although the file has commas.
        let code =
            [mark, None].into_iter().find_map(|mark| match Cells(mark).read(text.as_bytes()) {
                Cell::Number(code) => Some(code),
                _ => None,
            });
        Self { text: text.into(), code, columns: None, shown: None, matched: false.into() }
    }

    /// The tokens of the declarations that name no columns.
    pub fn general(declarations: &[String], mark: Option<DecimalMark>) -> Vec<Self> {
        let lists = declarations.iter().filter(|declaration| split(declaration).0.is_none());
        lists.flat_map(|list| pieces(list, mark)).map(|text| Self::new(text, mark)).collect()
    }

    fn covers(&self, column: usize) -> bool {
        self.columns.as_ref().is_none_or(|columns| columns.contains(&column))
    }

    fn note_if(&self, matches: bool) -> bool {
        if matches {
            self.matched.store(true, Relaxed);
        }
        matches
    }

    /// Whether it is this cell of a numeric column.
    pub fn is_cell(&self, text: &str, value: Option<f64>) -> bool {
        self.note_if(self.text.eq_ignore_ascii_case(text) || value.is_some() && value == self.code)
    }

    /// Labels keep their letter case, so that `Na` is sodium.
    fn is_label(&self, label: &str) -> bool {
        self.note_if(
            self.text == label || self.code.is_some() && canonical(&self.text) == canonical(label),
        )
    }

    /// Its code as a column of this kind would hold it.
    fn stored(&self, kind: &Kind) -> Option<f64> {
        self.code.map(|code| match kind {
            Kind::Number { bits: 16 } => half::f16::from_f64(code).into(),
            Kind::Number { bits: 32 } => (code as f32).into(),
            _ => code,
        })
    }
}

impl Source {
    /// Gives each file its tokens, and marks the columns whose values are all real.
    pub(crate) fn declare_missing(&mut self, declarations: &[String]) -> Result<()> {
        for declaration in declarations {
            let (named, list) = split(declaration);
            let columns = named.map(|list| Catalog::new(self, self.all_columns()).all_of(list));
            let columns = columns.transpose().map_err(|error| match named {
                Some(named) if named.contains('=') => DataError::Selection(format!(
                    "{declaration:?} gives missing values for several lists of columns; declare each apart"
                )),
                _ => error,
            })?;
            if let Some(columns) =
                columns.as_ref().filter(|_| list.trim().eq_ignore_ascii_case(NONE))
            {
                self.without_codes.extend(columns);
                continue;
            }
            for (index, file) in self.files.iter_mut().enumerate() {
                let own = columns.as_ref().map(|columns| {
                    columns.iter().filter(|own| own.file == index).map(|own| own.index).collect()
                });
                let mark = file.reader.decimal_mark();
                let token = |text: &str| Token { columns: own.clone(), ..Token::new(text, mark) };
                file.missing.extend(pieces(list, mark).map(|text| {
                    let shown =
                        named.map_or(format!("{text:?}"), |named| format!("{text:?} in {named}"));
                    let built_in = Cells(None).read(text.as_bytes()) == Cell::Missing;
                    Token { shown: (!built_in).then_some(shown), ..token(text) }
                }));
                // An answer such as "no, thanks" has a comma of its own.
                file.missing
                    .extend(list.contains(',').then(|| Token { code: None, ..token(list.trim()) }));
            }
        }
        Ok(())
    }

    fn tokens(&self, column: ColumnId) -> impl Iterator<Item = &Token> + Clone {
        self.files[column.file].missing.iter().filter(move |token| token.covers(column.index))
    }

    pub(crate) fn is_missing(&self, column: ColumnId, label: &str) -> bool {
        is_missing_label(label) || self.tokens(column).any(|token| token.is_label(label))
    }

    /// A file's batches, in whose numbers the declared missing values are NaN. Labels stay as they
    /// are written, since an id may look like a code.
    pub(crate) fn batches(&self, file: usize, mut request: Request) -> Result<Batches<'_>> {
        let reader = &self.files[file].reader;
        if self.files[file].missing.is_empty() {
            return reader.batches(request);
        }
        let column = move |index| ColumnId { file, index };
        let (mut codes, mut watched) = (Vec::new(), Vec::new());
        for (slot, &index) in request.numbers.iter().enumerate() {
            let kind = &self.info(column(index)).kind;
            let tokens = self.tokens(column(index));
            codes.extend(tokens.filter_map(|token| Some((slot, token.stored(kind)?, token))));
        }
        // Whether a watched cell is a token shows in its text.
        for (slot, &index) in (request.numbers.len()..).zip(&request.watched) {
            let is_flat = !matches!(self.info(column(index)).kind, Kind::Nested(_));
            watched.extend(
                self.tokens(column(index)).next().filter(|_| is_flat).map(|_| (slot, index)),
            );
        }
        let (numbers, width, asked) =
            (request.numbers.clone(), request.width(), request.labels.len());
        request.labels.extend(watched.iter().map(|(_, index)| index));
        let cells = Cells(reader.decimal_mark());
        Ok(Box::new(reader.batches(request)?.map(move |batch| {
            let mut batch: Batch = batch?;
            for row in batch.numbers.chunks_exact_mut(width.max(1)) {
                for (slot, code, token) in &codes {
                    if token.note_if(row[*slot] == *code) {
                        row[*slot] = f64::NAN;
                    }
                }
            }
            batch.strays.retain(|stray| {
                let mut tokens = self.tokens(column(numbers[stray.slot]));
                batch.numbers[stray.row * width + stray.slot] = f64::NAN;
                !tokens.any(|token| token.is_cell(&stray.text, None))
            });
            for (&(slot, index), labels) in watched.iter().zip(batch.labels.split_off(asked)) {
                let is_missing = |label: &str| match cells.read(label.as_bytes()) {
                    Cell::Number(value) => {
                        self.tokens(column(index)).any(|own| own.is_cell(label, Some(value)))
                    }
                    _ => self.is_missing(column(index), label),
                };
                for (row, label) in labels.iter().enumerate() {
                    if label.as_deref().is_some_and(is_missing) {
                        batch.numbers[row * width + slot] = f64::NAN;
                    }
                }
            }
            Ok(batch)
        })))
    }

    /// A note on the tokens that no cell so far has matched.
    pub(crate) fn unmatched_tokens(&self) -> Option<Note> {
        let tokens = self.files.iter().flat_map(|file| &file.missing);
        let matched: Vec<&Token> =
            tokens.clone().filter(|token| token.matched.load(Relaxed)).collect();
        let mut told: HashSet<&str> =
            matched.iter().filter_map(|token| token.shown.as_deref()).collect();
        let is_part = |token: &&Token| {
            matched.iter().any(|whole| whole.text.contains(',') && whole.text.contains(&token.text))
        };
        let unmatched =
            tokens.filter(|token| !is_part(token)).filter_map(|token| token.shown.as_deref());
        let list = short_list(unmatched.filter(|shown| told.insert(shown)));
        let message =
            format!("Declared missing, but in no cell of the columns that are used: {list}.");
        (!list.is_empty()).then(|| Note::new(NoteKind::UnusedMissingCode, message))
    }
}
