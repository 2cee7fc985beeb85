//! Inputs that do not fit each other.

/// Why inputs do not fit each other, or do not fit a model. Rows count from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the variant and its fields mean")]
pub enum Mismatch {
    #[error("{values} values do not fill {columns} columns; check the column count")]
    IncompleteRow { values: usize, columns: usize },

    #[error(
        "row {row} has {values} values but the first has {expected}; give all rows the same length"
    )]
    RaggedRow { row: usize, values: usize, expected: usize },

    #[error("shape {shape:?} with strides {strides:?} reaches past the {values} values given")]
    Strides { shape: [usize; 2], strides: [usize; 2], values: usize },

    #[error("the data have {found:?} columns but {named:?} are named")]
    Names { found: Vec<usize>, named: Vec<usize> },

    #[error(
        "fold {fold} must have training rows and held-out rows, all below {rows} and none of them twice"
    )]
    Fold { fold: usize, rows: usize },

    #[error(
        "the folds put rows that belong together on both sides, so noise would hold up; keep groups and \
         stretches of a series whole, or give no groups and set dependence to none"
    )]
    LeakingFolds,

    #[error(
        "permutation {permutation} has {entries} entries, but must list each of the {rows} rows in use once, \
         counted from 0 or from 1; rows that are dropped or have weight 0 do not count"
    )]
    Permutation { permutation: usize, entries: usize, rows: usize },

    #[error("two sets are called {set:?}; give each its own name")]
    RepeatedSet { set: String },

    #[error("two columns are called {column:?}; give each its own name")]
    RepeatedColumn { column: String },

    #[error("the fit has {fitted} columns without names, but {given} were given")]
    UnnamedColumns { fitted: usize, given: usize },

    #[error("the matrix is {rows} × {columns} but there are {variables} variables")]
    MatrixSize { rows: usize, columns: usize, variables: usize },

    #[error(
        "the matrix is not symmetric: {:?} with {:?} is both {} and {}; correct one of them",
        variables[0], variables[1], values[0], values[1]
    )]
    NotSymmetric { variables: [String; 2], values: [f64; 2] },

    #[error("sums of {features} features must be a finite square of side {}", features + 1)]
    FeatureSums { features: usize },

    #[error("the model has {fitted} sets but {given} were given")]
    Sets { fitted: usize, given: usize },

    #[error("set {set:?} was fitted with {fitted} variables but {given} were given")]
    Variables { set: String, fitted: usize, given: usize },

    #[error("the model was fitted with {fitted} covariates but {given} were given")]
    Covariates { fitted: usize, given: usize },

    #[error(
        "column {column:?} is categorical in only one of the fit and the new rows; declare it as \
         in the fit"
    )]
    Categorical { column: String },

    #[error(
        "column {column:?} has the level {level:?} in row {row}, which was not in the fit, whose \
         levels are {}; correct it, or drop the row",
        crate::note::short_list(levels)
    )]
    UnseenLevel { column: String, level: String, row: usize, levels: Vec<String> },

    #[error("the result is {needed:?}, but its matrix is {given:?}")]
    Output { needed: (usize, usize), given: (usize, usize) },

    #[error("the exhibit was begun for another model")]
    OtherModel,

    #[error(
        "the parts have different variables; give each the same sets, with the same columns and \
         levels in the same order"
    )]
    PartVariables,

    #[error(
        "the parts have different levels in a categorical column; give each the same list of \
         levels, also those that it lacks"
    )]
    PartLevels,

    #[error("class labels must come with every part or with none")]
    PartClasses,

    #[error("weights, groups and classes must come with every batch or with none")]
    BatchSampling,

    #[error("the parts were summarized with different settings; use the same for each")]
    PartSettings,

    #[error("the rows changed between two readings; run again once they are at rest")]
    RowsChanged,

    #[error(
        "a method must give each of the {sets} sets a rank, and a matrix with a row for each of \
         its variables or coordinates and a column for each value of the criterion"
    )]
    Solution { sets: usize },

    #[error(
        "the solver must return {pairs} finite singular pairs in descending order for a {rows} × \
         {columns} matrix"
    )]
    Solver { pairs: usize, rows: usize, columns: usize },
}
