//! What a graph needs to work out the derived columns. Those of one recipe share their operators.

use super::Places;
use super::dates::{Dates, offsets};
use super::forest::Forest;
use crate::export::search::EdgeSearch;
use crate::export::source::Source;
use crate::model::derived::{Derived, Kind, LARGEST, MAX_KEY, Recipe, SMALLEST};

/// Derived columns of one recipe.
pub(crate) struct RecipeGroup {
    pub recipe: Recipe,
    pub width: usize,
    /// For parts of dates, of which some have a zone: each one's offset from UTC.
    pub offsets: Option<Forest>,
}

/// The groups' columns come first, and then the look-ups.
#[derive(Default)]
pub(crate) struct DerivedPlan {
    pub groups: Vec<RecipeGroup>,
    /// For each group, the columns of its first operands, and then of its second ones.
    pub operands: Vec<usize>,
    /// What to multiply each operand by: see [`FACTORS`].
    pub factors: Forest,
    /// The last so many operands are in no group. Each is divided by one of the last look-ups.
    pub relatives: usize,
    /// Each look-up's key.
    pub keys: Forest,
    /// What to add to it, so that all can share one table; and that table.
    pub starts: Vec<u64>,
    pub cells: Vec<u64>,
    pub values: Vec<f64>,
}

/// For an operand that counts as it is, as 0, and as missing.
const FACTORS: [f64; 3] = [1.0, 0.0, f64::NAN];

impl DerivedPlan {
    /// Appends the derived columns' places to those of the inputs.
    pub(super) fn new(source: &Source, places: &mut Places) -> Self {
        let (parts, mut plan) = (source.parts, Self::default());
        let is_lookup = |it: &Derived| it.kind.recipe().has_table();
        let mut all = Vec::from_iter(parts.derived.iter().zip(parts.n_inputs()..));
        all.sort_by_key(|(it, _)| (is_lookup(it), it.kind));
        places.extend(all.iter().map(|&(_, feature)| feature).zip(places.len()..));
        let all = Vec::from_iter(all.into_iter().map(|(derived, _)| derived));
        let (computed, lookups) = all.split_at(all.partition_point(|it| !is_lookup(it)));
        for group in computed.chunk_by(|a, b| a.kind == b.kind) {
            let recipe = group[0].kind.recipe();
            let dates = Vec::from_iter(group.iter().map(|it| Dates {
                place: places[&it.inputs[0]],
                calendar: source.columns[&it.inputs[0]].calendar(),
            }));
            let offsets = matches!(recipe, Recipe::Calendar(_)).then(|| offsets(&dates)).flatten();
            plan.groups.push(RecipeGroup { recipe, width: group.len(), offsets });
            for side in 0..group[0].inputs.len() {
                let refuses_zero = side == 1 && group[0].kind == Kind::Ratio;
                for input in group.iter().map(|it| it.inputs[side]) {
                    plan.add_operand(source, input, places, refuses_zero);
                }
            }
        }
        for (derived, start) in lookups.iter().zip((0..).map(|at| at * MAX_KEY as u64)) {
            let (operands, keys) = derived.operands_and_keys();
            for &input in operands {
                plan.add_operand(source, input, places, false);
                plan.relatives += 1;
            }
            plan.keys.next_target();
            for (&input, stride) in keys.iter().zip(parts.strides(derived)) {
                let search = EdgeSearch::of_column(&source.columns[&input], |bin| bin as usize);
                plan.keys.search(places[&input], &search, |bin| bin as f64 * stride as f64);
            }
            plan.starts.push(start);
            for (value, keys) in &derived.cells {
                plan.cells.extend(keys.iter().map(|key| start + key));
                plan.values.resize(plan.cells.len(), *value);
            }
        }
        plan
    }

    fn add_operand(&mut self, source: &Source, input: usize, places: &Places, refuses_zero: bool) {
        let search = factor_search(&source.columns[&input].special(), refuses_zero);
        self.factors.next_target().search(places[&input], &search, |at| FACTORS[at]);
        self.operands.push(places[&input]);
    }
}

/// Finds an operand's position in [`FACTORS`].
fn factor_search(special: &[f64], refuses_zero: bool) -> EdgeSearch {
    let mut edges = vec![(-LARGEST).next_down(), -SMALLEST, SMALLEST.next_down(), LARGEST];
    edges.extend(special.iter().flat_map(|value| [value.next_down(), *value]));
    edges.push(f64::INFINITY);
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let factor = |value: f64| {
        let is_zero = value.abs() < SMALLEST;
        let is_gap = value.abs() > LARGEST || special.contains(&value) || (is_zero && refuses_zero);
        if is_gap { 2 } else { usize::from(is_zero) }
    };
    EdgeSearch::new(edges.into_iter().map(|edge| (edge, factor(edge))), 2)
}
