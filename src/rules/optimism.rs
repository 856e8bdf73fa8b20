//! Takes out of the few rules' scores what they have inherited of their teacher's overfitting.

use crate::calibration::Calibration;
use crate::logistic::probability;
use crate::rows::{WeightedRow, with_scores};

/// The scores of the training `rows` by the teacher.
pub(crate) struct TeacherScores<'a> {
    pub training: &'a [f64],
    /// NaN where there is none.
    pub out_of_fold: &'a [f64],
}

/// What the `few` rules' scores of the training rows would be if they were new rows.
///
/// The teacher's optimism on a row is how far its training score is from its out-of-fold one. The few
/// rules have inherited a share of that, which is measured and taken out. Rules that are better than
/// their teacher would pass for optimistic too, so the share is limited: the `most` is what so few rules
/// can gain by chance, in log-likelihood.
pub(crate) fn without_optimism(
    rows: &[WeightedRow],
    teacher: &TeacherScores,
    few: &[f64],
    most: f64,
) -> Vec<f64> {
    let optimism = |at: usize| teacher.training[at] - teacher.out_of_fold[at];
    let calibration = with_scores(rows, teacher.out_of_fold).map(|rows| Calibration::fit(&rows));
    let calibration = calibration.unwrap_or(Calibration::IDENTITY);
    // Optimism runs towards a row's label, so it is measured along what the label surprises by.
    let (mut inherited, mut whole) = (0.0, 0.0);
    for (at, row) in rows.iter().enumerate().filter(|(at, _)| !optimism(*at).is_nan()) {
        let expected = probability(calibration.at(teacher.out_of_fold[at]));
        let surprise = row.weight * (f64::from(row.is_event) - expected);
        inherited += (few[at] - teacher.out_of_fold[at]) * surprise;
        whole += optimism(at) * surprise;
    }
    let share = if whole <= 0.0 { 0.0 } else { (inherited.min(most) / whole).clamp(0.0, 1.0) };
    (0..few.len()).map(|at| few[at] - share * optimism(at)).collect()
}
