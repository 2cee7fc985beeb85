//! What belongs together: the rules by which every front end matches levels, columns and rows.
//!
//! - Labels are compared in their [`canonical`] spelling, so a level is the same in every format.
//! - Columns that have names are [found by them](find_columns).
//! - Rows whose labels [disagree](first_disagreement) are not paired.
//!
//! Labels that merely count rows or columns say nothing against labels of another kind.

mod columns;
mod levels;
mod rows;
mod times;

pub use columns::{are_positions, find_columns, loose};
pub use levels::{Label, Levels, MOST_LEVELS, canonical, label_key, sorted_levels};
pub use rows::{counts_from, first_disagreement};

pub(crate) use levels::hash_bytes;
