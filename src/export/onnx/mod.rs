//! The plan of an ONNX graph, which the Python package writes.
//!
//! For a single row, an operator or an input costs more to call than to run. So each step works on
//! all its columns at once, and the rules read one table: the numbers, the texts' bins and the
//! derived columns.

pub(crate) mod dates;
pub(crate) mod derived;
pub(crate) mod forest;
mod grid;
pub(crate) mod rules;

use std::collections::BTreeMap;

use super::column::RawColumn;
use super::decision::Decision;
use super::search::EdgeSearch;
use super::source::Source;
use crate::error::{Result, ensure};
use crate::model::Parts;
use crate::model::curve::Curve;
use dates::WholeDays;
use forest::Forest;
use rules::Grids;

/// What ONNX Runtime makes of None, NaN and pandas' NA in an array of text.
const GAPS_AS_TEXT: [&str; 3] = ["None", "nan", "<NA>"];

/// Each feature's column in the table.
type Places = BTreeMap<usize, usize>;

/// A column of text.
#[derive(Default)]
pub(crate) struct Text {
    pub name: String,
    /// The number that replaces each text, and the one for any other.
    pub levels: BTreeMap<String, u32>,
    pub other: u32,
}

#[derive(Default)]
pub(crate) struct Curves {
    pub columns: Vec<usize>,
    /// Finds each curve's piece: see [`piece_search`].
    pub search: Forest,
    pub pieces: Vec<[f64; 4]>,
}

pub(crate) struct Plan {
    /// The names of the numeric columns.
    pub numbers: Vec<String>,
    pub texts: Vec<Text>,
    pub whole_days: WholeDays,
    pub derived: derived::DerivedPlan,
    /// The rules are the sum of these two. Either may be empty.
    pub steps: Forest,
    pub grids: Grids,
    pub curves: Curves,
    /// The name of `init_score`'s column, and its weight.
    pub init: Option<(String, f64)>,
    /// The log-odds, the probability, a card's points, a policy's expected value, and the flag.
    pub outputs: Vec<String>,
    /// No input or output begins with this.
    pub private: String,
    pub offset: f64,
    pub scale: f64,
    /// For a card, the sum of the rules that makes one point.
    pub unit: Option<f64>,
    /// For a card without a policy, the most points that are flagged.
    pub flagged_points: Option<f64>,
}

impl Plan {
    /// An array of text has no gaps, so the text `missing_text` stands for one. The graph takes
    /// every column of the fit if it is `packed`, and otherwise those that the model uses.
    pub fn new(
        parts: &Parts,
        init_score: Option<&str>,
        prefix: &str,
        missing_text: &str,
        packed: bool,
    ) -> Result<Self> {
        let mut source = Source::new(parts, init_score)?;
        // There is always an input from which to count the rows.
        if source.columns.is_empty() {
            source.columns.insert(0, RawColumn::new(parts.name(0), &parts.features[0]));
        }
        let outputs = [source.outputs(prefix), Decision::outputs(parts, prefix)].concat();
        source.inputs("ONNX", &outputs)?;
        let (texts, numbers): (Vec<_>, Vec<_>) = (0..parts.n_inputs())
            .filter(|at| packed || source.columns.contains_key(at))
            .partition(|&at| parts.features[at].binning.is_text());
        let mut places = Places::from_iter(numbers.iter().chain(&texts).copied().zip(0..));
        let derived = derived::DerivedPlan::new(&source, &mut places);
        let (steps, grids) = rules::look_ups(&source, &places)?;
        let mut curves = Curves::default();
        for curve in &parts.curves {
            let (column, search) =
                (places[&curve.feature], piece_search(curve, &mut curves.pieces));
            curves.search.next_target().search(column, &search, |piece| piece as f64);
            curves.columns.push(column);
        }
        let text = |at| match source.columns.get(&at) {
            Some(column) => text(column, missing_text),
            None => Ok(Text { name: parts.name(at), ..Text::default() }),
        };
        Ok(Self {
            numbers: numbers.into_iter().map(|at| parts.name(at)).collect(),
            texts: texts.into_iter().map(text).collect::<Result<_>>()?,
            whole_days: WholeDays::new(&source, &places),
            derived,
            steps,
            grids,
            curves,
            init: source.init.map(|(name, weight)| (name.to_owned(), weight)),
            outputs,
            private: source.private_prefix(prefix),
            offset: parts.offset,
            scale: parts.scale,
            unit: parts.card.as_ref().map(|card| card.scaling.unit(parts.event)),
            flagged_points: match Decision::of(parts) {
                Decision::Points(points) => Some(points),
                _ => None,
            },
        })
    }
}

fn text(column: &RawColumn, missing_text: &str) -> Result<Text> {
    let name = &column.name;
    ensure!(
        column.levels().all(|level| level.0 != missing_text),
        "{missing_text:?} is a level of {name:?}, so it cannot also stand for a missing value: \
         choose another missing_text"
    );
    let mut levels = column.padded_spellings();
    for gap in GAPS_AS_TEXT.into_iter().chain([missing_text]) {
        if column.levels().all(|level| level.0 != gap) {
            levels.insert(gap.to_owned(), column.missing);
        }
    }
    Ok(Text { name: name.clone(), levels, other: column.rest })
}

/// Appends a curve's pieces, and finds a value's among them. With `[start, run, height, rise]`,
/// the curve is `height + rise · (value − start) / run`, the fraction held within 0 and 1.
fn piece_search(curve: &Curve, pieces: &mut Vec<[f64; 4]>) -> EdgeSearch {
    let (first, knots) = (pieces.len(), &curve.knots);
    let line = |(x0, y0): (f64, f64), (x1, y1): (f64, f64)| [x0, x1 - x0, y0, y1 - y0];
    let flat = |height| [0.0, 1.0, height, 0.0];
    pieces.extend(knots.windows(2).map(|pair| line(pair[0], pair[1])));
    pieces.extend((knots.len() == 1).then(|| flat(knots[0].1)));
    pieces.push(flat(curve.missing));
    let inner = knots[..knots.len() - 1].iter().skip(1).map(|knot| knot.0);
    EdgeSearch::new(inner.chain([f64::INFINITY]).zip(first..), pieces.len() - 1)
}
