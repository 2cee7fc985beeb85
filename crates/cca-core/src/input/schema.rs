//! The names and kinds of the columns.

use crate::error::{Error, Mismatch, Result};
use crate::labels::are_positions;
use std::{borrow::Cow, ops::Range, sync::Arc};

/// A label column that stands in a block as indicators: one for each level but the first. Under
/// a penalty, a kernel or PCA, the fit adds the first level's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Category {
    /// The label column's name.
    pub column: String,
    /// Its levels, the reference first.
    pub levels: Vec<String>,
    /// Where in the block its indicators begin.
    pub first: usize,
}

impl Category {
    /// The names of the indicators, as `column=level`.
    pub fn indicators(&self) -> impl Iterator<Item = String> {
        self.names().skip(1)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        self.levels.iter().map(|level| format!("{}={level}", self.column))
    }

    /// Writes one row's indicators, given the index of its level; a missing label makes them NaN.
    /// Every front end codes categories by this.
    pub fn write_indicators<'a>(
        level: Option<usize>,
        cells: impl IntoIterator<Item = &'a mut f64>,
    ) {
        for (own, cell) in (1..).zip(cells) {
            *cell = level.map_or(f64::NAN, |level| f64::from(level == own));
        }
    }
}

/// The columns of one set, or of the covariates.
///
/// ```
/// let block = cca_core::Block::new("bill", ["length", "depth"]);
/// assert_eq!((block.width(), block.variable(1)), (2, "depth".into()));
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    pub(crate) name: String,
    pub(crate) width: usize,
    /// Empty where the variables are only numbered.
    pub(crate) variables: Vec<String>,
    /// Empty where all have double precision.
    pub(crate) single: Vec<bool>,
    pub(crate) categories: Vec<Category>,
    /// The reference levels have indicators too.
    pub(crate) all_levels: bool,
}

impl Block {
    /// A block with these variables.
    pub fn new(
        name: impl Into<String>,
        variables: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let variables: Vec<String> = variables.into_iter().map(Into::into).collect();
        let numbered = Self::numbered(name, variables.len());
        Self { variables, ..numbered }
    }

    /// A block whose variables are called `x1`, `x2`…, after its name.
    pub fn numbered(name: impl Into<String>, width: usize) -> Self {
        Self {
            name: name.into(),
            width,
            variables: Vec::new(),
            single: Vec::new(),
            categories: Vec::new(),
            all_levels: false,
        }
    }

    /// Marks the variables that were rounded to `f32` before they were widened.
    /// Directions within that rounding count as collinear.
    #[must_use]
    pub fn with_single_precision(self, single: Vec<bool>) -> Self {
        Self { single: if single.contains(&true) { single } else { Vec::new() }, ..self }
    }

    /// Records which variables are indicators, so that a saved model can make them again.
    #[must_use]
    pub fn with_categories(self, categories: Vec<Category>) -> Self {
        Self { categories, ..self }
    }

    /// The block's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of variables.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether the variables have names of their own.
    pub fn is_named(&self) -> bool {
        !self.variables.is_empty()
    }

    /// The name of a variable, counted from 0.
    pub fn variable(&self, index: usize) -> Cow<'_, str> {
        let numbered = || {
            let joint =
                if self.name.ends_with(|last: char| last.is_ascii_digit()) { "_" } else { "" };
            format!("{}{joint}{}", self.name, index + 1).into()
        };
        self.variables.get(index).map_or_else(numbered, Into::into)
    }

    /// The label columns that stand here as indicators.
    pub fn categories(&self) -> &[Category] {
        &self.categories
    }

    pub(crate) fn epsilon(&self, index: usize) -> f64 {
        if self.single.get(index) == Some(&true) { f32::EPSILON.into() } else { f64::EPSILON }
    }
}

/// The sets in order, then the covariates if there are any.
///
/// ```
/// use cca_core::{Block, Schema, Sets};
///
/// let schema = Schema::new(vec![Block::new("x", ["a", "b"]), Block::new("y", ["c"])], None)?;
/// let sets = Sets::side_by_side(schema, &[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])?;
/// assert_eq!(sets.views()[1].shape(), (2, 1));
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Schema {
    pub(crate) blocks: Vec<Block>,
    pub(crate) sets: usize,
}

impl Schema {
    /// Describes two or more sets, and their covariates.
    ///
    /// # Errors
    /// Fewer than two sets, an empty set, or two sets with one name.
    pub fn new(mut sets: Vec<Block>, covariates: Option<Block>) -> Result<Self> {
        if sets.len() < 2 {
            let (found, remedy) = (sets.len(), "name a second set of variables");
            return Err(Error::SetCount { method: "CCA", expected: "two or more", found, remedy });
        }
        for (index, set) in sets.iter().enumerate() {
            if set.width == 0 {
                return Err(Error::EmptySet { set: set.name.clone() });
            }
            if sets[..index].iter().any(|earlier| earlier.name == set.name) {
                return Err(Error::Shape(Mismatch::RepeatedSet { set: set.name.clone() }));
            }
        }
        let count = sets.len();
        sets.extend(covariates.filter(|block| block.width > 0));
        Ok(Self { blocks: sets, sets: count })
    }

    /// Sets of these widths, called `x` and `y`, or `set1`, `set2`… where there are more.
    ///
    /// # Errors
    /// As for [`Schema::new`].
    pub fn numbered(widths: &[usize]) -> Result<Self> {
        let block = |(index, &width): (usize, &usize)| match widths.len() {
            2 => Block::numbered(["x", "y"][index], width),
            _ => Block::numbered(format!("set{}", index + 1), width),
        };
        Self::new(widths.iter().enumerate().map(block).collect(), None)
    }

    /// The sets.
    pub fn sets(&self) -> &[Block] {
        &self.blocks[..self.sets]
    }

    /// The covariates.
    pub fn covariates(&self) -> Option<&Block> {
        self.blocks.get(self.sets)
    }

    /// The sets, then the covariates.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The indices `a < b` of each pair of sets.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + Clone + use<> {
        pairs_of(self.sets)
    }

    /// The number of columns in all blocks.
    pub fn width(&self) -> usize {
        self.blocks.iter().map(Block::width).sum()
    }

    /// Where a block lies when all stand side by side; empty past the last block.
    pub fn columns(&self, block: usize) -> Range<usize> {
        let start = self.blocks.iter().take(block).map(Block::width).sum();
        start..start + self.blocks.get(block).map_or(0, Block::width)
    }

    /// Refuses more than two sets on behalf of `method`.
    ///
    /// # Errors
    /// [`Error::SetCount`].
    pub fn require_pair(&self, method: &'static str) -> Result<()> {
        match self.sets {
            2 => Ok(()),
            found => Err(Error::SetCount {
                method,
                expected: "two",
                found,
                remedy: "use multi-set or tensor CCA",
            }),
        }
    }

    pub(crate) fn covariate_columns(&self) -> Range<usize> {
        self.columns(self.sets)
    }

    /// Checks that `other` has the same columns, and takes on its names where there are none and
    /// its precision where that is lower.
    pub(crate) fn reconcile(this: &mut Arc<Self>, other: &Arc<Self>) -> Result<()> {
        if this == other {
            return Ok(());
        }
        let same = |(a, b): (&Block, &Block)| {
            let by_position = are_positions(&a.variables) && are_positions(&b.variables);
            (&a.name, a.width) == (&b.name, b.width) && (by_position || a.variables == b.variables)
        };
        if (this.sets, this.blocks.len()) != (other.sets, other.blocks.len())
            || !this.blocks.iter().zip(&other.blocks).all(same)
        {
            return Err(Error::Shape(Mismatch::PartVariables));
        }
        // Indicators are named alike even where their reference levels differ.
        if this.blocks.iter().zip(&other.blocks).any(|(a, b)| a.categories != b.categories) {
            return Err(Error::Shape(Mismatch::PartLevels));
        }
        for (block, other) in Arc::make_mut(this).blocks.iter_mut().zip(&other.blocks) {
            if !block.is_named() {
                block.variables.clone_from(&other.variables);
            }
            block.single = (0..block.width)
                .map(|j| block.epsilon(j).max(other.epsilon(j)) > f64::EPSILON)
                .collect();
        }
        Ok(())
    }
}

/// All pairs `a < b` of the sets.
pub(crate) fn pairs_of(sets: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..sets).flat_map(move |a| (a + 1..sets).map(move |b| (a, b)))
}
