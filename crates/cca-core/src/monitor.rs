//! The hook through which long work reports progress and can be cancelled.

use crate::error::{Error, Result};
use std::{fmt, ops::ControlFlow, sync::Arc};

/// How far a stage of the work has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// The stage, such as `"permutations"`.
    pub stage: &'static str,
    /// Steps finished.
    pub done: usize,
    /// Steps in all; 0 where a call only offers the chance to cancel.
    pub total: usize,
}

type Hook = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

/// A progress and cancel hook, called from any thread. The default does nothing.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Cca, Error, Estimator, Monitor, Sets};
/// use std::ops::ControlFlow;
///
/// let cca = Cca::new().monitor(Monitor::new(|_progress| ControlFlow::Break(())));
/// assert_eq!(cca.fit(&Sets::pair(&x, &y)?).err(), Some(Error::Cancelled));
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Monitor(Option<Arc<Hook>>);

impl Monitor {
    /// Work stops with [`Error::Cancelled`] once `hook` returns `Break`.
    pub fn new(hook: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(hook)))
    }

    pub(crate) fn report(&self, progress: Progress) -> Result<()> {
        match &self.0 {
            Some(hook) if hook(progress).is_break() => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }

    /// Offers the chance to cancel.
    ///
    /// # Errors
    /// [`Error::Cancelled`].
    pub fn poll(&self) -> Result<()> {
        self.report(Progress { stage: "fit", done: 0, total: 0 })
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Monitor")
    }
}
