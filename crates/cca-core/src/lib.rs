#![doc = include_str!("../README.md")]

mod classical;
mod covariance;
mod declaration;
mod dependence;
mod envelope;
pub mod error;
mod f_tail;
pub mod inference;
pub mod input;
#[doc(hidden)]
pub mod labels;
mod layers;
pub mod linalg;
#[doc(hidden)]
pub mod median;
#[doc(hidden)]
pub mod memory;
pub mod method;
pub mod model;
mod moments;
pub mod monitor;
mod names;
pub mod note;
mod options;
mod pick;
mod prepare;
#[doc(hidden)]
pub mod random;
mod sampling;
mod score_sums;
#[cfg(feature = "serde")]
mod serialize;
pub mod setting;
mod solver;
pub mod table;
#[doc(hidden)]
pub mod threads;
pub mod validate;

pub use faer;

pub use classical::Cca;
#[doc(inline)]
pub use error::{Error, Result};
#[doc(inline)]
pub use inference::Inference;
#[doc(inline)]
pub use input::{Block, Convert, Dependence, NewRows, Schema, Sets, View};
#[doc(inline)]
pub use method::Estimator;
#[doc(inline)]
pub use model::{Model, SetFit};
pub use moments::Moments;
#[doc(inline)]
pub use monitor::Monitor;
#[doc(inline)]
pub use note::{Note, NoteKind};
pub use options::{Impute, Pca};
pub use solver::{Eigen, Solver, Svd};
#[doc(inline)]
pub use table::Table;
#[doc(inline)]
pub use validate::{Analysis, Buckets, Stream, Validation};

// The types in the signatures of `Estimator` and `Solver`, and the kernels.
#[doc(no_inline)]
pub use linalg::Pairs;
#[doc(no_inline)]
pub use method::{Basis, Kernel, Needs, Options, Problem, Solution, Training};
