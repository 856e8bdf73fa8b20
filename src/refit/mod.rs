//! What follows the runs: a penalised refit on rows that they did not see, and the one test of
//! "clearly better" there.

pub(crate) mod calibrate;
mod distil;
mod effects;
mod evidence;
mod judge;
mod part;
mod pursuit;
mod rarity;
mod weights;

pub(crate) use distil::distil;
pub(crate) use effects::effects;
pub(crate) use evidence::Gain;
#[cfg(test)]
pub(crate) use judge::tests::judging;
pub(crate) use judge::{Judge, scored, suffice};
pub(crate) use part::{MODEL, Part, Term, Watched};
pub(crate) use rarity::rarity;
pub(crate) use weights::weights;
