//! A method and its settings as chosen at run time, with the defaults that all interfaces share.

use crate::{
    Criterion, DiscriminantCca, KernelCca, KernelChoice, MultisetCca, Penalty, Pls, RidgeCca,
    SparseCca, Sparsity, TensorCca, WithinClassCca,
};
use cca_core::{Cca, Eigen, Error, Estimator, Kernel, Options, Result, Svd, names};
use std::sync::Arc;

/// The methods.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is documented at its estimator")]
pub enum Method {
    Classical,
    Ridge,
    Pls,
    Kernel,
    Multiset,
    WithinClass,
    Discriminant,
    Sparse,
    Tensor,
}

/// The built-in backends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is documented in cca-core")]
pub enum Backend {
    Svd,
    Eigen,
}

/// The built-in kernels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is documented at KernelChoice")]
pub enum KernelName {
    Rbf,
    Polynomial,
    Linear,
}

names!(
    Method,
    "the method",
    Classical = "classical",
    Ridge = "ridge",
    Pls = "pls",
    Kernel = "kernel",
    Multiset = "multiset",
    WithinClass = "within-class",
    Discriminant = "discriminant",
    Sparse = "sparse",
    Tensor = "tensor"
);
names!(Backend, "the solver", Svd = "svd", Eigen = "eigen");
names!(KernelName, "the kernel", Rbf = "rbf", Polynomial = "polynomial", Linear = "linear");
names!(Criterion, "the criterion", Sumcor = "sumcor", Maxvar = "maxvar");

/// Everything that can be said about a method. `None` or an empty list means the default;
/// lists have one value, or one for each set.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// By default multi-set for three or more sets, ridge where one is given, and else classical.
    pub method: Option<Method>,
    /// For the methods that decompose one matrix.
    pub backend: Option<Backend>,
    /// By default analytic for ridge CCA, tuned for kernel CCA, and else 0.
    pub ridge: Option<Penalty>,
    /// By default RBF.
    pub kernels: Vec<KernelName>,
    /// Of an RBF or polynomial kernel.
    pub gammas: Vec<f64>,
    /// Of a polynomial kernel; by default 3.
    pub degrees: Vec<u8>,
    /// For kernel CCA.
    pub landmarks: Vec<usize>,
    /// For multi-set CCA.
    pub criterion: Option<Criterion>,
    /// For sparse CCA.
    pub sparsity: Option<Sparsity>,
    /// What all methods share.
    pub options: Options,
}

impl Settings {
    /// The method for this many sets.
    pub fn method(&self, sets: usize) -> Method {
        match self.method {
            Some(method) => method,
            None if sets > 2 => Method::Multiset,
            None if self.ridge.is_some() => Method::Ridge,
            None => Method::Classical,
        }
    }

    fn refuse_unused(&self, method: Method) -> Result<()> {
        use Method::*;
        let uses = |name: KernelName| method == Kernel && self.kernels.contains(&name);
        let has_gamma = method == Kernel && self.kernels.is_empty()
            || uses(KernelName::Rbf)
            || uses(KernelName::Polynomial);
        let settings = [
            (
                "solver",
                self.backend.is_some(),
                !matches!(method, Kernel | Multiset | Sparse | Tensor),
            ),
            ("ridge", self.ridge.is_some(), !matches!(method, Classical | Pls | Sparse)),
            ("kernel", !self.kernels.is_empty(), method == Kernel),
            ("kernel-gamma", !self.gammas.is_empty(), has_gamma),
            ("degree", !self.degrees.is_empty(), uses(KernelName::Polynomial)),
            ("landmarks", !self.landmarks.is_empty(), method == Kernel),
            ("criterion", self.criterion.is_some(), method == Multiset),
            ("sparsity", self.sparsity.is_some(), method == Sparse),
        ];
        match settings.into_iter().find(|(_, given, used)| *given && !used) {
            Some((setting, ..)) => Err(Error::Unused { setting, method: method.name() }),
            None => Ok(()),
        }
    }

    fn kernel_choices(&self) -> Result<Vec<KernelChoice>> {
        fn of_set<T: Copy>(option: &'static str, values: &[T], set: usize) -> Result<Option<T>> {
            if values.len() > 2 {
                return Err(Error::option(
                    option,
                    format!("a list of {}", values.len()),
                    "one value, or one for each of the 2 sets",
                ));
            }
            Ok(values.get(set).or(values.first()).copied())
        }
        let choice = |set| {
            let (gamma, degree) = (
                of_set("the kernel's gamma", &self.gammas, set)?,
                of_set("the kernel's degree", &self.degrees, set)?,
            );
            Ok(match of_set("the kernel", &self.kernels, set)?.unwrap_or(KernelName::Rbf) {
                KernelName::Rbf => KernelChoice::Rbf { gamma },
                KernelName::Polynomial => {
                    KernelChoice::Polynomial { gamma, degree: degree.unwrap_or(3) }
                }
                KernelName::Linear => KernelChoice::Fixed(Kernel::Linear),
            })
        };
        (0..2).map(choice).collect()
    }

    /// The estimator for this many sets.
    ///
    /// # Errors
    /// [`Error::Unused`] for a setting that the method would ignore.
    pub fn estimator(&self, sets: usize) -> Result<Box<dyn Estimator>> {
        let method = self.method(sets);
        self.refuse_unused(method)?;
        let ridge = |default: Penalty| self.ridge.clone().unwrap_or(default);
        let mut estimator: Box<dyn Estimator> = match method {
            Method::Classical => Box::new(Cca::new()),
            Method::Ridge => Box::new(RidgeCca::new().ridge(ridge(Penalty::Auto))),
            Method::Pls => Box::new(Pls::new()),
            Method::Kernel => Box::new(
                KernelCca::new()
                    .kernels(self.kernel_choices()?)
                    .landmarks(self.landmarks.clone())
                    .ridge(ridge(Penalty::Cv)),
            ),
            Method::Multiset => Box::new(
                MultisetCca::new()
                    .criterion(self.criterion.unwrap_or_default())
                    .ridge(ridge(0.0.into())),
            ),
            Method::WithinClass => Box::new(WithinClassCca::new().ridge(ridge(0.0.into()))),
            Method::Discriminant => Box::new(DiscriminantCca::new().ridge(ridge(0.0.into()))),
            Method::Sparse => {
                Box::new(SparseCca::new().sparsity(self.sparsity.clone().unwrap_or_default()))
            }
            Method::Tensor => Box::new(TensorCca::new().ridge(ridge(0.0.into()))),
        };
        let options = estimator.options_mut();
        *options = self.options.clone();
        match self.backend {
            Some(Backend::Svd) => options.solver = Arc::new(Svd),
            Some(Backend::Eigen) => options.solver = Arc::new(Eigen),
            None => {}
        }
        Ok(estimator)
    }
}
