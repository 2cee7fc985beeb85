#![doc = include_str!("../README.md")]

pub mod csv;
mod digest;
mod escape;
mod format;
#[cfg(feature = "html")]
mod html;
mod json;
mod markdown;
pub mod output;
#[cfg(feature = "html")]
mod plots;
mod report;
mod tables;
mod text;

pub use cca_core;

pub use escape::visible;
#[cfg(feature = "html")]
pub use plots::{Exhibit, Figure};
pub use report::{Report, Subject};
