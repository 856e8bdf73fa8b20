//! What the members of a fit that is spread over processes must agree on, so that they can be merged.

use super::pilots::Pilots;
use super::prepared::Prepared;
use super::start::Given;
use crate::binning::Binning;
use crate::binning::codes::Binned;
use crate::error::Result;
use crate::model::derived::{Derived, Recipe};
use crate::problem::Problem;

/// The fields of [`Given`] that hold bins.
type Agreed = (Vec<Binning>, Vec<(Derived, Binning)>);

/// There are no look-ups: these rows' labels would reach their own rates in the members.
pub(crate) fn agree(problem: Problem) -> Result<Agreed> {
    let Problem { config, data, population, workers, control, .. } = problem;
    let binnings = problem.choose_bins()?;
    if config.tuning.derived_features == Some(false) {
        return Ok((binnings, Vec::new()));
    }
    let binned = Binned::new(&data.table, binnings.clone(), population, workers, control)?;
    let given = Given { binnings: Some(binnings), ..Given::default() };
    let prepared = Prepared::new(problem, binned, &given)?;
    let pilots = Pilots::play(&prepared)?;
    let mut chosen = pilots.screen(&prepared, &pilots.mixed(&prepared)?)?;
    chosen.retain(|it| !matches!(it.kind.recipe(), Recipe::Lookup));
    let columns = prepared.search().columns(chosen)?.into_iter();
    Ok((
        given.binnings.unwrap_or_default(),
        columns.map(|it| (it.derived, it.feature.binning)).collect(),
    ))
}
