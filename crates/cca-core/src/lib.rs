#![doc = include_str!("../README.md")]

mod classical;
mod covariance;
mod declaration;
mod envelope;
pub mod error;
mod f_tail;
mod inference;
mod input;
pub mod labels;
mod layers;
pub mod linalg;
mod median;
mod memory;
pub mod method;
mod model;
mod moments;
mod monitor;
mod names;
mod note;
mod options;
mod pick;
mod prepare;
pub mod random;
mod sampling;
mod score_sums;
#[cfg(feature = "serde")]
mod serialize;
mod setting;
mod solver;
mod table;
pub mod threads;
mod validate;

pub use faer;

pub use classical::Cca;
pub use declaration::{Declaration, Tags};
pub use error::{Error, Result};
pub use inference::{FTest, Inference, OverallTests, SequentialTest};
pub use input::{Block, Category, Convert, Element, NewRows, OwnedSets, Schema, Sets, Term, View};
pub use labels::{Label, label_key};
pub use layers::{Activation, Kernel, KernelFn, Layer, ScoreMap};
pub use linalg::Pairs;
pub use median::weighted_median;
pub use memory::{ensure_memory, thread_pool};
pub use method::{Basis, Estimator, Needs, Problem, Solution, Training};
pub use model::{Model, ReadSummary, SetFit};
pub use moments::Moments;
pub use monitor::{Monitor, Progress};
pub use note::{Note, NoteKind, short_list};
pub use options::{Impute, Options, Pca, per_set};
pub use score_sums::ScoreSums;
pub use setting::{SettingList, SettingValue};
pub use solver::{Eigen, Solver, Svd};
pub use table::{Column, Table, Values};
pub use validate::{
    Analysis, Bootstrap, Buckets, CrossValidation, Estimate, Interval, Permutation, SplitHalf,
    Stream, Validation, Verdict,
};
