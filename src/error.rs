//! The crate's one error type.

use std::fmt::Display;

/// The error type of this crate. Its message says what went wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is out of range.
    #[error("invalid {name}: {problem}")]
    Parameter {
        /// The parameter's name.
        name: &'static str,
        /// What is wrong with its value.
        problem: String,
    },
    /// A parameter or a model refers to a column name that the table does not have.
    #[error("the table has no column {name:?}")]
    MissingColumn {
        /// The name that was asked for.
        name: String,
    },
    /// A column holds a different type of value than it did in training.
    #[error(
        "{column} held {fitted} when the model was fitted, but now holds {given}. Convert it to \
         {fitted}."
    )]
    ColumnKind {
        /// The column, as in `column "age"`.
        column: String,
        /// The type of value that the column held in training, such as `"numbers"` or `"text"`.
        fitted: &'static str,
        /// The type of value that the column holds now.
        given: &'static str,
    },
    /// The features, labels, weights or scores are invalid in some other way.
    #[error("{0}")]
    Data(String),
    /// A model file is damaged, or comes from a newer release.
    #[error("invalid model file: {0}")]
    Format(String),
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The caller's [`Control`](crate::Control) stopped the fit.
    #[error("the fit was cancelled")]
    Cancelled,
}

impl Error {
    /// The same, where it is the evaluation set that is at fault.
    #[cfg(feature = "train")]
    pub(crate) fn in_eval_set(self) -> Self {
        if let Self::Data(message) = self {
            Self::Data(format!("eval_set: {message}"))
        } else {
            self
        }
    }
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Returns an [`Error::Data`] (or the named variant) unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $variant:ident: $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::error::Error::$variant(format!($($message)+)));
        }
    };
    ($holds:expr, $($message:tt)+) => { ensure!($holds, Data: $($message)+) };
}
pub(crate) use ensure;

pub(crate) fn require(
    name: &'static str,
    value: impl Display,
    holds: bool,
    rule: &str,
) -> Result<()> {
    if holds {
        return Ok(());
    }
    let problem = format!("must be {rule}, got {value}");
    Err(Error::Parameter { name, problem })
}

pub(crate) fn require_column(name: &'static str, column: usize, width: usize) -> Result<()> {
    require(name, column, column < width, &format!("a column index below {width}"))
}

/// Fails where about this much memory cannot be had, since Rust would abort when it ran out.
pub(crate) fn require_memory(bytes: usize, purpose: impl Display) -> Result<()> {
    // The optimiser may remove an allocation that nothing looks at.
    let mut trial = Vec::<u8>::new();
    let reserved = trial.try_reserve_exact(bytes);
    std::hint::black_box(trial);
    reserved.map_err(|_| {
        let message = format!(
            "{purpose} needs about {} MB of memory, which could not be allocated. Use fewer rows \
             or columns, or a machine with more memory.",
            bytes >> 20
        );
        std::io::Error::new(std::io::ErrorKind::OutOfMemory, message).into()
    })
}
