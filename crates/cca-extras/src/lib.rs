#![doc = include_str!("../README.md")]

/// The two accessors that every estimator here implements alike.
macro_rules! options_accessors {
    () => {
        fn options(&self) -> &cca_core::method::Options {
            &self.options
        }

        fn options_mut(&mut self) -> &mut cca_core::method::Options {
            &mut self.options
        }
    };
}

mod classes;
mod given;
mod iterate;
mod kernel;
mod linear;
mod multiset;
mod penalty;
pub mod registry;
mod ridge;
mod sparse;
mod tensor;
mod threshold;
pub mod tuning;

pub use cca_core;

pub use classes::{DiscriminantCca, WithinClassCca};
pub use kernel::{KernelCca, KernelChoice};
pub use multiset::{Criterion, MultisetCca};
pub use penalty::Penalty;
pub use registry::Settings;
pub use ridge::{Pls, RidgeCca};
pub use sparse::{SparseCca, Sparsity};
pub use tensor::TensorCca;
