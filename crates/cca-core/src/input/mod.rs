//! Data on their way in: borrowed matrices, their names, and what goes with each row.

mod all_levels;
mod conform;
mod convert;
mod copy;
mod new_rows;
mod owned;
mod row_list;
mod schema;
mod sets;
mod view;

pub use crate::labels::Label;
pub use crate::sampling::Dependence;
pub use conform::Term;
pub use convert::Convert;
pub use new_rows::NewRows;
pub use owned::OwnedSets;
pub use row_list::RowList;
pub(crate) use schema::pairs_of;
pub use schema::{Block, Category, Schema};
pub use sets::Sets;
pub(crate) use sets::check_cells;
pub use view::{Element, View};
