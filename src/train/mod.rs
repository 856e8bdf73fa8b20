//! One fit: bins, runs, their average and its calibration.

use crate::binning::Binning;
use crate::data::Dataset;
use crate::error::Result;
use crate::model::Model;
use crate::model::curve::Curve;
use crate::params::Booster;

/// What a caller has settled before the boosting.
#[derive(Default)]
pub(crate) struct Given {
    /// The runs start from the sum of these, in log-odds of `true`.
    pub curves: Vec<Curve>,
    /// Bins to use instead of choosing them.
    pub binnings: Option<Vec<Binning>>,
}

impl Booster {
    /// Trains a model.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        fit(self, data, Given::default())
    }
}

pub(crate) fn fit(_params: &Booster, _data: &Dataset, _given: Given) -> Result<Model> {
    Err(crate::error::Error::Cancelled)
}
