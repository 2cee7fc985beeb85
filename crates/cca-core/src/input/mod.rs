//! Data on their way in: borrowed matrices, their names, and what goes with each row.

mod conform;
mod copy;
mod new_rows;
mod owned;
mod schema;
mod sets;
mod view;

pub use conform::Term;
pub use new_rows::NewRows;
pub use owned::OwnedSets;
pub(crate) use schema::pairs_of;
pub use schema::{Block, Category, Schema};
pub use sets::Sets;
pub(crate) use sets::check_cells;
pub use view::{Element, View};
