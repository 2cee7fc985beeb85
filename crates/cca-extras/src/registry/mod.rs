//! Every method and setting by name, for front ends.
//!
//! A front end passes names and values to [`Settings`], and builds its help from [`SETTINGS`].
//! Defaults, and the methods that a setting applies to, are not listed here: they are read from
//! the methods themselves.

mod setting;
mod settings;

pub use setting::{Kind, Setting};
pub use settings::Settings;

use crate::classes::{DiscriminantCca, WithinClassCca};
use crate::given::Given;
use crate::kernel::{KernelCca, KernelName};
use crate::linear::Linear;
use crate::multiset::{Criterion, MultisetCca};
use crate::ridge::{Pls, RidgeCca};
use crate::sparse::SparseCca;
use crate::tensor::TensorCca;
use cca_core::method::{Declaration, Options};
use cca_core::{Cca, Eigen, Estimator, Impute, Pca, Result, Svd};
use std::sync::Arc;

/// A method that can be chosen by name.
#[derive(Debug, Clone, Copy)]
pub struct Method {
    /// Its name, title and properties.
    pub declaration: Declaration,
    build: Build,
}

type Build = fn(&Given) -> Result<Box<dyn Estimator>>;

const fn method(declaration: Declaration, build: Build) -> Method {
    Method { declaration, build }
}

/// The methods.
pub const METHODS: &[Method] = &[
    method(Cca::DECLARATION, |_| Ok(Box::new(Cca::new()))),
    method(RidgeCca::DECLARATION, |given| Ok(Box::new(RidgeCca::from_given(given)?))),
    method(Pls::DECLARATION, |_| Ok(Box::new(Pls::new()))),
    method(KernelCca::DECLARATION, |given| Ok(Box::new(KernelCca::from_given(given)?))),
    method(MultisetCca::DECLARATION, |given| Ok(Box::new(MultisetCca::from_given(given)?))),
    method(WithinClassCca::DECLARATION, |given| Ok(Box::new(WithinClassCca::from_given(given)?))),
    method(DiscriminantCca::DECLARATION, |given| Ok(Box::new(DiscriminantCca::from_given(given)?))),
    method(SparseCca::DECLARATION, |given| Ok(Box::new(SparseCca::from_given(given)?))),
    method(TensorCca::DECLARATION, |given| Ok(Box::new(TensorCca::from_given(given)?))),
];

const METHOD_NAMES: [&str; METHODS.len()] = {
    let (mut names, mut at) = ([""; METHODS.len()], 0);
    while at < names.len() {
        names[at] = METHODS[at].declaration.name;
        at += 1;
    }
    names
};

/// The settings.
pub const SETTINGS: &[Setting] = &[
    Setting::new("method", Kind::Choice(&METHOD_NAMES), "The method")
        .otherwise("classical; ridge with a ridge; multiset for three or more sets"),
    Setting::new("components", Kind::Whole, "Pairs to keep")
        .otherwise("all for classical, else at most 5")
        .in_sklearn("n_components"),
    Setting::new("solver", Kind::Choice(&["svd", "eigen"]), "The backend"),
    Setting::new(
        "ridge",
        Kind::Number(&["auto", "cv"]),
        "Penalties, or auto (analytic), or cv (tuned)",
    )
    .list(),
    Setting::new("ridge-grid", Kind::Number(&[]), "The penalties that cv tries")
        .list()
        .otherwise("powers of ten")
        .needs("ridge", "cv"),
    Setting::new("sparsity", Kind::Number(&["cv"]), "Bounds from 1/sqrt(variables) to 1, or cv")
        .list(),
    Setting::new("criterion", Kind::Choice(Criterion::NAMES), "What multi-set CCA maximizes"),
    Setting::new("kernel", Kind::Choice(KernelName::NAMES), "The kernel").list(),
    Setting::new("kernel-gamma", Kind::Number(&[]), "The kernel's gamma")
        .list()
        .otherwise("for rbf, 1 / the median squared distance")
        .in_sklearn("gamma"),
    Setting::new("degree", Kind::Whole, "The polynomial kernel's degree")
        .list()
        .needs("kernel", "polynomial"),
    Setting::new("landmarks", Kind::Whole, "Approximate the kernel from this many rows")
        .list()
        .otherwise("exact up to 3000 rows, then 500"),
    Setting::new(
        "pca",
        Kind::Number(&[]),
        "Keep this many principal components first; below 1, that share of the variance",
    )
    .list(),
    Setting::new(
        "impute",
        Kind::Choice(Impute::NAMES),
        "Fill missing cells, in place of dropping their rows",
    ),
    Setting::new(
        "standardize",
        Kind::Flag,
        "Let penalties, kernels and PCA act on z-scores in place of raw units",
    ),
    Setting::new(
        "rank-tol",
        Kind::Number(&[]),
        "Directions weaker than this, relative to the strongest, count as collinear",
    ),
    Setting::new("seed", Kind::Whole, "Seeds every random choice").in_sklearn("random_state"),
];

/// The method that is meant where none is named.
fn implied_method(given: &Given, sets: usize) -> Declaration {
    match (sets, given.0.get("ridge")) {
        (3.., _) => MultisetCca::DECLARATION,
        (_, Some(_)) => RidgeCca::DECLARATION,
        (_, None) => Cca::DECLARATION,
    }
}

/// Applies the settings that all methods share.
fn apply_shared(given: &Given, options: &mut Options) -> Result<()> {
    options.components = given.one("components")?;
    options.impute = given.one("impute")?;
    options.pca =
        given.list::<f64>("pca")?.into_iter().map(Pca::try_from).collect::<Result<_>>()?;
    options.standardize = given.one("standardize")?.unwrap_or(options.standardize);
    options.rank_tolerance = given.one("rank-tol")?.unwrap_or(options.rank_tolerance);
    options.seed = given.one("seed")?.unwrap_or(options.seed);
    match given.one::<String>("solver")?.as_deref() {
        Some("eigen") => options.solver = Arc::new(Eigen),
        Some(_) => options.solver = Arc::new(Svd),
        None => {}
    }
    Ok(())
}
