#![doc = include_str!("../README.md")]

mod alignment;
mod column_list;
mod columns;
mod data;
mod dataset;
mod error;
mod for_model;
mod identifiers;
mod limits;
mod matrix;
mod missing;
mod options;
mod pairing;
mod permutations;
mod plan;
mod prepare;
mod read;
mod repeated_ids;
mod reshape;
mod screen;
mod source;

pub use cca_core;
pub use polars;

pub use column_list::ColumnList;
pub use data::{Data, Label};
pub use dataset::Dataset;
pub use error::{DataError, Place, Result};
pub use matrix::read_matrix;
pub use options::{DecimalMark, DropNa, ReadOptions, Selection};
pub use permutations::read_permutations;
pub use source::Source;
