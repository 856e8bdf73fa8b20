//! A model in the languages of other engines: SQL, PMML, and the plan of an ONNX graph.

mod classes;
mod column;
mod decision;
#[cfg(feature = "python")]
pub(crate) mod onnx;
mod pmml;
mod search;
mod source;
mod spellings;
pub(crate) mod sql;
