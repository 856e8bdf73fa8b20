//! What an ensembler, or a fit on a cluster, has settled before the default fit begins.

use serde::{Deserialize, Serialize};

use crate::binning::Binning;
use crate::model::curve::Curve;
use crate::model::derived::Derived;

#[derive(Default)]
pub(crate) struct Given<'a> {
    /// The sum of these is the initial score, in log-odds of `true`.
    pub curves: Vec<Curve>,
    /// If the curves were fitted on the rows: each row's initial score by a fit that did not see it.
    pub out_of_fold_start: Option<&'a (dyn Fn(usize) -> f64 + Sync)>,
    /// Whether other learners must be clearly better, to join the initial score.
    pub is_presumed_best: bool,
    /// Columns to use, in place of choosing them.
    pub agreed: Option<Agreed>,
}

/// The columns that every member of a fit on a cluster uses.
#[derive(Serialize, Deserialize)]
pub(crate) struct Agreed {
    pub binnings: Vec<Binning>,
    pub derived: Vec<AgreedColumn>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AgreedColumn {
    pub definition: Derived,
    pub binning: Binning,
}
