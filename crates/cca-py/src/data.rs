//! NumPy arrays as borrowed sets, and matrices as NumPy arrays.

use crate::value_error;
use cca_core::faer::MatRef;
use cca_core::input::Category;
use cca_core::labels::label_key;
use cca_core::{Block, Schema, Sets, View};
use numpy::ndarray::{Array2, ShapeBuilder};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::borrow::Cow;

pub enum Array<'py> {
    F64(PyReadonlyArray2<'py, f64>),
    F32(PyReadonlyArray2<'py, f32>),
}

impl<'py> FromPyObject<'_, 'py> for Array<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        object.extract().map(Self::F64).or_else(|_| object.extract().map(Self::F32))
    }
}

impl Array<'_> {
    pub fn view(&self) -> View<'_> {
        match self {
            Self::F64(array) => array.as_array().into(),
            Self::F32(array) => array.as_array().into(),
        }
    }
}

/// A label column, its levels, and where its indicators begin.
type CategoryTuple = (String, Vec<String>, usize);

/// The values, then the variables' names, categories and precisions where they are known.
#[derive(FromPyObject)]
pub struct Columns<'py>(Array<'py>, Option<(Vec<String>, Vec<CategoryTuple>, Vec<bool>)>);

impl Columns<'_> {
    fn block(&self, numbered: Block) -> Block {
        let Some((variables, categories, single)) = self.1.clone() else { return numbered };
        let categories = categories
            .into_iter()
            .map(|(column, levels, first)| Category { column, levels, first })
            .collect();
        Block::new(numbered.name(), variables)
            .with_categories(categories)
            .with_single_precision(single)
    }
}

/// Each row's index into the distinct labels, and those as text, so that all partitions agree.
#[derive(FromPyObject)]
pub struct Labels<'py>(PyReadonlyArray1<'py, i64>, Vec<String>);

impl Labels<'_> {
    /// `None` for a negative index, which marks a missing label.
    pub fn texts(&self) -> Vec<Option<Cow<'_, str>>> {
        let levels: Vec<_> =
            self.1.iter().map(|level| cca_core::labels::canonical(level)).collect();
        self.0.as_array().iter().map(|&code| levels.get(code as usize).cloned()).collect()
    }

    fn keys(&self) -> Vec<u64> {
        let keys: Vec<u64> = self.1.iter().map(label_key).collect();
        self.0
            .as_array()
            .iter()
            .map(|&code| keys.get(code as usize).copied().unwrap_or(0))
            .collect()
    }
}

/// Row numbers that are not negative, as Python has checked.
type Rows<'py> = PyReadonlyArray1<'py, usize>;

fn rows(rows: &Rows) -> Vec<usize> {
    rows.as_array().to_vec()
}

/// How the rows depend on each other, and the user's own folds and permutations.
#[derive(FromPyObject)]
struct Scheme<'py>(String, Option<Vec<(Rows<'py>, Rows<'py>)>>, Option<Vec<Rows<'py>>>);

impl Scheme<'_> {
    fn add_to<'a>(&self, sets: Sets<'a>) -> cca_core::Result<Sets<'a>> {
        let Self(dependence, folds, permutations) = self;
        let mut sets = sets.dependence(dependence.parse()?);
        if let Some(folds) = folds {
            sets = sets
                .folds(folds.iter().map(|(training, held_out)| (rows(training), rows(held_out))))?;
        }
        permutations.iter().try_fold(sets, |sets, all| sets.permutations(all.iter().map(rows)))
    }
}

/// The sets, covariates, weights, groups, classes and scheme.
#[derive(FromPyObject)]
pub struct Data<'py>(
    Vec<Columns<'py>>,
    Option<Columns<'py>>,
    Option<PyReadonlyArray1<'py, f64>>,
    Option<Labels<'py>>,
    Option<Labels<'py>>,
    Scheme<'py>,
);

impl Data<'_> {
    pub fn sets(&self) -> PyResult<Sets<'_>> {
        let Self(sets, covariates, weights, groups, classes, scheme) = self;
        let build = || {
            let views: Vec<View> =
                sets.iter().chain(covariates).map(|columns| columns.0.view()).collect();
            let numbered = Schema::numbered(
                &views[..sets.len()].iter().map(|view| view.shape().1).collect::<Vec<_>>(),
            )?;
            let blocks = sets
                .iter()
                .zip(numbered.sets())
                .map(|(columns, block)| columns.block(block.clone()))
                .collect();
            let covariates = covariates.as_ref().map(|columns| {
                columns.block(Block::numbered("covariate", columns.0.view().shape().1))
            });
            let schema = Schema::new(blocks, covariates)?;
            let views = views[..schema.blocks().len()].to_vec();
            let mut sets = scheme.add_to(Sets::with_schema(schema, views)?)?;
            if let Some(weights) = weights {
                sets = sets.weights(weights.as_array().to_vec())?;
            }
            if let Some(groups) = groups {
                sets = sets.groups(groups.keys())?;
            }
            classes.iter().try_fold(sets, |sets, Labels(codes, levels)| {
                sets.coded_classes(codes.as_array().iter().map(|&code| code as usize), levels)
            })
        };
        build().map_err(value_error)
    }
}

/// About how many multiplications one summary of the sets takes.
pub fn work_of(sets: &Sets) -> usize {
    let width = sets.schema().width();
    (sets.rows() + 30 * width).saturating_mul((width + 4) * (width.min(sets.rows()) + 4))
}

pub type Matrix<'py> = Bound<'py, PyArray2<f64>>;

/// Takes over values that run column by column.
pub fn matrix_from<'py>(
    py: Python<'py>,
    shape: (usize, usize),
    values: Vec<f64>,
) -> PyResult<Matrix<'py>> {
    Ok(Array2::from_shape_vec(shape.f(), values)
        .map_err(|error| PyValueError::new_err(error.to_string()))?
        .into_pyarray(py))
}

pub fn matrix<'py>(py: Python<'py>, values: MatRef<f64>) -> PyResult<Matrix<'py>> {
    matrix_from(
        py,
        values.shape(),
        values.col_iter().flat_map(|column| column.iter().copied()).collect(),
    )
}
