//! A model in the languages of other engines: SQL, PMML, and the look-ups of an ONNX graph.

mod classes;
mod column;
#[cfg(feature = "python")]
pub(crate) mod lookups;
mod pmml;
mod search;
mod source;
mod spellings;
pub(crate) mod sql;
