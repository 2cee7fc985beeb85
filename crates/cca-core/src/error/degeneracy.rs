//! Data on which a fit or a check is not defined.

/// What leaves a fit or a check undefined on these data.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the variant and its fields mean")]
pub enum Degeneracy {
    #[error("{purpose} needs at least {needed} groups; {remedy}", needed = in_words(*needed))]
    TooFewGroups { purpose: &'static str, needed: usize, remedy: &'static str },

    #[error(
        "{covariates} covariates leave nothing of {rows} rows to fit{}; use fewer",
        indicators(categories)
    )]
    TooManyCovariates { covariates: usize, rows: usize, categories: Vec<(String, usize)> },

    #[error("the values are too large for floating-point arithmetic; rescale them")]
    Overflow,

    #[error(
        "the values of {variable:?}, or the weights, are too large or too small for \
         floating-point arithmetic; rescale them"
    )]
    OutOfRange { variable: String },

    #[error(
        "some rows lie so far from the training rows that their scores overflow; check their units"
    )]
    ScoresOverflow,

    #[error("a component's scores do not vary; ask for fewer components, or change the penalty")]
    ConstantScores,

    #[error("the tensor has fewer components than were asked for; ask for fewer")]
    TensorRank,

    #[error(
        "sets {:?} and {:?} have gaps in the same rows, and the filled cells alone would \
         correlate them by {correlation:.2}; impute the mean, or drop the rows that have gaps in both",
        sets[0], sets[1]
    )]
    MissingTogether { sets: [String; 2], correlation: f64 },

    #[error(
        "some combination of a set's variables does not vary within the classes; use ridge, or \
         drop variables that only encode the class"
    )]
    ConstantWithinClasses,

    #[error(
        "the classes have the same means in set {set:?}, so there is nothing to tell them apart; \
         leave out any covariate that encodes the class"
    )]
    EqualClassMeans { set: String },

    #[error("a kernel's values are not finite; lower its gamma or degree, or standardize")]
    KernelOverflow,

    #[error(
        "the kernel of set {set:?} has values near {size:.0e}, whose rounding is too large beside \
         a ridge of {ridge:.0e}; standardize, look for outliers, lower the degree, or raise the \
         ridge"
    )]
    KernelRounding { set: String, size: f64, ridge: f64 },

    /// The cause and the remedy in the words of a method from another crate.
    #[error("{0}")]
    Other(String),
}

fn in_words(count: usize) -> String {
    ["none", "one", "two", "three"].get(count).map_or(count.to_string(), ToString::to_string)
}

fn indicators(categories: &[(String, usize)]) -> String {
    let clause = |(column, levels): &(String, usize)| {
        format!("; {column:?} has {levels} levels, each an indicator")
    };
    categories.iter().map(clause).collect()
}
