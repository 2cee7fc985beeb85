//! Data on their way in: borrowed matrices, their names, and what goes with each row.

mod copy;
mod owned;
mod schema;
mod sets;
mod view;

pub use owned::OwnedSets;
pub use schema::{Block, Category, Schema};
pub(crate) use sets::check_cells;
pub use sets::{Sets, label_key};
pub(crate) use view::Pick;
pub use view::{Element, View};
