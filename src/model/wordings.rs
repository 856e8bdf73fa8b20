//! The codes and texts of a boosted model's reasons. A card keeps its own, by bin.

use super::card::{Reason, Wording};
use super::changes::ChangeKind;
use super::{Model, Parts};
use crate::error::{Result, ensure, require_column};

impl Parts {
    /// That of each input. By default it is the input's name.
    pub(crate) fn reason_codes(&self) -> Vec<Reason> {
        let named = |at: usize| Reason { code: self.name(at), text: self.name(at) };
        let mut reasons = Vec::from_iter((0..self.n_inputs()).map(named));
        self.reasons.iter().for_each(|it| reasons[it.feature] = it.reason.clone());
        reasons
    }

    pub(super) fn check_wordings(&self) -> Result<()> {
        for &Wording { feature, .. } in &self.reasons {
            let width = self.n_inputs();
            require_column("feature", feature, width)?;
        }
        let reasons = if self.reasons.is_empty() { Vec::new() } else { self.reason_codes() };
        self.reasons.iter().try_for_each(|it| it.reason.check_among(&reasons))
    }
}

impl Reason {
    /// Codes and texts must pair off, so that an applicant is told nothing twice.
    pub(crate) fn check_among(&self, others: &[Self]) -> Result<()> {
        let Self { code, text } = self;
        let is_text = |it: &String| !it.is_empty() && !it.contains('\0');
        ensure!(
            is_text(code) && is_text(text),
            "a reason's code and text must not be empty or contain a null character, got the code \
             {code:?} and the text {text:?}"
        );
        for other in others.iter().filter(|&other| other != self) {
            ensure!(
                other.code != *code && other.text != *text,
                "reasons must be given so that each reason code has one text, and each text one \
                 code, but the code {:?} has the text {:?} and the code {code:?} has the text \
                 {text:?}",
                other.code,
                other.text
            );
        }
        Ok(())
    }
}

impl Model {
    /// Returns a copy of the model with these reason codes and texts. Each item gives a feature's
    /// position and its reason. Features that share a reason have their contributions added up in
    /// [`Model::reasons`]. For a scorecard, use `Scorecard::with_reasons` instead.
    pub fn with_reasons(&self, reasons: impl IntoIterator<Item = (usize, Reason)>) -> Result<Self> {
        ensure!(
            self.parts.card.is_none(),
            "this model is a scorecard, whose reasons are set by bin. Use Scorecard::with_reasons \
             instead."
        );
        let (mut parts, mut count) = (self.parts.clone(), 0);
        for (feature, reason) in reasons {
            parts.reasons.retain(|it| it.feature != feature);
            parts.reasons.push(Wording { feature, rule: None, reason });
            count += 1;
        }
        parts.reasons.sort_by_key(|it| it.feature);
        parts.check_wordings()?;
        parts.record(ChangeKind::Reasons, format!("Features that were given a reason: {count}"));
        Ok(self.with_parts(parts))
    }

    /// The reason code and text of each feature. By default, both are the feature's name. For a
    /// scorecard, use `Scorecard::reason_codes` instead.
    pub fn reason_codes(&self) -> Vec<Reason> {
        self.parts.reason_codes()
    }
}
