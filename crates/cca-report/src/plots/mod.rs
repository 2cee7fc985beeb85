//! The plots, each as SVG that stands alone or inline.

mod components;
mod draw;
mod exhibit;
mod heat;
mod loadings;
mod scores;

pub use exhibit::Exhibit;

use crate::Report;

/// One plot.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Figure {
    /// A name that is unique in the report and safe for a file, such as `scores-1`.
    pub name: String,
    /// How to read it, and what it leaves out.
    pub caption: String,
    /// An SVG document.
    pub svg: String,
}

impl Report<'_> {
    /// Every plot that this result has. Those of scores and of the variables' correlations need
    /// an [`Exhibit`] of the rows.
    pub fn figures(&self, exhibit: Option<&Exhibit>) -> Vec<Figure> {
        let analysis = &*self.analysis;
        let exhibit = exhibit.filter(|exhibit| exhibit.suits(&analysis.model));
        let mut figures =
            exhibit.map(|exhibit| scores::figures(analysis, exhibit)).unwrap_or_default();
        figures.push(components::correlations(analysis));
        figures.extend(loadings::circle(analysis));
        figures.extend(loadings::bars(analysis));
        figures.extend(exhibit.and_then(|exhibit| heat::between_sets(&analysis.model, exhibit)));
        figures.extend(components::stability(analysis));
        figures.extend(analysis.model.tables().iter().filter_map(heat::tuning));
        figures
    }
}
