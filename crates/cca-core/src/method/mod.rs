//! For authors of methods.
//!
//! A method is an [`Estimator`]. It says what it [`Needs`], is given that as [`Training`] data,
//! and turns its [`Solution`] into a model by one of the `finish` functions of [`Problem`].
//! Preparation, streaming, validation, saving and reports then come with it.
//!
//! | To | Use |
//! |---|---|
//! | give the method a name, a title and properties | [`Declaration`], [`Tags`] |
//! | whiten a set, with a ridge or along its principal axes | [`Covariance`], [`Basis`] |
//! | map rows to scores by a kernel or a network | [`Layer`], [`ScoreMap`] |
//! | multiply and factor matrices on the right number of threads | [`crate::linalg`] |

mod assemble;
mod estimator;
mod finish;
mod fit;
mod fourth;
mod problem;
mod solution;
mod training;

pub use estimator::Estimator;
pub use problem::Problem;
pub use solution::Solution;
pub use training::{Needs, Training};

pub use crate::covariance::{Basis, Covariance};
pub use crate::declaration::{Declaration, Tags};
pub use crate::layers::{Activation, Kernel, KernelFn, Layer, ScoreMap};
pub use crate::options::{Options, per_set};
pub use crate::score_sums::ScoreSums;

pub(crate) use fit::{checked_needs, fit_all, fit_rows, needs_all_levels, resample_cells, solve};
pub(crate) use fourth::FourthMoments;
