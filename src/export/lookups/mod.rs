//! A model as table look-ups, for an engine of whole arrays. The Python package writes them as ONNX.
//!
//! Such an engine walks a tree slowly, and each rule would need a tree to itself. So each value is
//! searched for once, which gives a key. The key picks the one-condition rules' sum, and the truth
//! of each other condition. Those are then combined for many rows at once, one depth at a time.

pub(crate) mod derived;
mod keys;
mod layers;

use std::collections::BTreeMap;

use ndarray::Array2;

use super::classes::Classes;
use super::column::RawColumn;
pub(crate) use super::search::Search;
use super::source::Source;
use crate::error::{Result, ensure};
use crate::model::Parts;
use crate::model::curve::Curve;
use keys::Keys;
pub(crate) use layers::Layer;
use layers::layers;

/// What ONNX Runtime makes of None, NaN and pandas' NA in an array of text.
const GAPS_AS_TEXT: [&str; 3] = ["None", "nan", "<NA>"];

/// A column of the fit.
#[derive(Default)]
pub(crate) struct Input {
    pub name: String,
    pub is_text: bool,
    /// Whether the model reads it. Those that it does are numbered from 0, as its inputs.
    pub is_used: bool,
    /// The number that replaces each text, and the one for any other.
    pub levels: BTreeMap<String, u32>,
    pub other: u32,
}

pub(crate) struct Lookups {
    pub columns: Vec<Input>,
    /// These follow the inputs, wherever something gives the place of an input.
    pub derived: derived::Plan,
    /// The name of `init_score`'s column, and its weight.
    pub init: Option<(String, f64)>,
    /// The log-odds, the probability and, for a card, the points.
    pub outputs: Vec<String>,
    /// No input or output begins with this.
    pub private: String,
    /// Each searches an input, and adds its result to a key.
    pub key_searches: Vec<(usize, usize, Search)>,
    /// For each key, what its one-condition rules add at each value. NaN where a card refuses it.
    pub steps: Vec<Vec<f64>>,
    /// For each key, the truth of its conditions, as (values, conditions).
    pub truths: Vec<Array2<bool>>,
    pub layers: Vec<Layer>,
    /// For each curve, its input and the search for its piece: see [`piece_search`].
    pub curve_searches: Vec<(usize, Search)>,
    pub pieces: Vec<[f64; 4]>,
    pub offset: f64,
    pub scale: f64,
    /// For a card, the sum of the rules that makes one point.
    pub unit: Option<f64>,
}

impl Lookups {
    /// An array of text has no gaps, so the text `missing_text` stands for one.
    pub fn new(
        parts: &Parts,
        init_score: Option<&str>,
        prefix: &str,
        missing_text: &str,
    ) -> Result<Self> {
        let mut source = Source::new(parts, init_score)?;
        // There is always a key, and so an input from which to count the rows.
        if source.columns.is_empty() {
            source.columns.insert(0, RawColumn::new(parts.name(0), &parts.features[0]));
        }
        let outputs = source.outputs(prefix);
        source.inputs("ONNX", &outputs)?;

        let keys = Keys::new(Classes::of_columns(&source));
        let (truths, layers) = layers(&parts.rules, &keys);

        let input_of = BTreeMap::from_iter(source.columns.keys().zip(0..));
        let key_searches = keys.digits.iter().map(|(at, digit)| {
            (
                input_of[at],
                digit.key,
                Search::of_column(&source.columns[at], |bin| {
                    digit.stride * digit.classes.of_bin(bin)
                }),
            )
        });
        let mut pieces = Vec::new();
        let curves = parts.curves.iter();
        let curves = curves.map(|it| (input_of[&it.feature], piece_search(it, &mut pieces)));
        let column = |at| match source.columns.get(&at) {
            Some(column) => input(column, missing_text),
            None => {
                let is_text = parts.features[at].binning.is_text();
                Ok(Input { name: parts.name(at), is_text, ..Input::default() })
            }
        };
        Ok(Self {
            columns: (0..parts.n_inputs()).map(column).collect::<Result<_>>()?,
            derived: derived::Plan::new(&source),
            init: source.init.map(|(name, weight)| (name.to_owned(), weight)),
            outputs,
            private: source.private_prefix(prefix),
            key_searches: key_searches.collect(),
            steps: keys.steps(),
            truths,
            layers,
            curve_searches: curves.collect(),
            pieces,
            offset: parts.offset,
            scale: parts.scale,
            unit: parts.card.as_ref().map(|card| card.scaling.unit(parts.event)),
        })
    }
}

fn input(column: &RawColumn, missing_text: &str) -> Result<Input> {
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
    Ok(Input {
        name: name.clone(),
        is_text: column.is_text,
        is_used: true,
        levels,
        other: column.rest,
    })
}

/// Appends a curve's pieces, and finds a value's among them. With `[start, run, height, rise]`,
/// the curve is `height + rise · (value − start) / run`, the fraction held within 0 and 1.
fn piece_search(curve: &Curve, pieces: &mut Vec<[f64; 4]>) -> Search {
    let (first, knots) = (pieces.len(), &curve.knots);
    let line = |(x0, y0): (f64, f64), (x1, y1): (f64, f64)| [x0, x1 - x0, y0, y1 - y0];
    let flat = |height| [0.0, 1.0, height, 0.0];
    pieces.extend(knots.windows(2).map(|pair| line(pair[0], pair[1])));
    pieces.extend((knots.len() == 1).then(|| flat(knots[0].1)));
    pieces.push(flat(curve.missing));
    let inner = knots[..knots.len() - 1].iter().skip(1).map(|knot| knot.0);
    Search::new(inner.chain([f64::INFINITY]).zip(first..), pieces.len() - 1)
}
