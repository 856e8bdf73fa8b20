//! What follows the runs: a penalised refit, and the one test of "clearly better on unseen rows".

mod evidence;

#[allow(unused_imports)]
pub(crate) use evidence::Gain;
