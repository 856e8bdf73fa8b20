//! Keys: small whole numbers that tell all that the rules ask of one feature, or of a few.

use std::collections::BTreeMap;

use crate::export::classes::Classes;

/// Features share a key while it has no more values than this. That saves look-ups.
const SHARED_KEY_VALUES: usize = 256;

/// One feature's part in a key: its class, times a stride.
pub(super) struct Digit {
    pub key: usize,
    pub stride: usize,
    pub classes: Classes,
}

impl Digit {
    /// The feature's class at each value of the key, over and over.
    pub fn cycle(&self) -> impl Iterator<Item = usize> {
        (0..).map(|value| value / self.stride % self.classes.bins.len())
    }
}

pub(super) struct Keys {
    /// By feature.
    pub digits: BTreeMap<usize, Digit>,
    /// How many values each key has.
    pub sizes: Vec<usize>,
}

impl Keys {
    pub fn new(classes: BTreeMap<usize, Classes>) -> Self {
        let mut classes = Vec::from_iter(classes);
        classes.sort_by_key(|each| each.1.bins.len());
        let mut keys = Self { digits: BTreeMap::new(), sizes: Vec::new() };
        for (at, classes) in classes {
            if keys.sizes.last().is_none_or(|size| size * classes.bins.len() > SHARED_KEY_VALUES) {
                keys.sizes.push(1);
            }
            let key = keys.sizes.len() - 1;
            let stride = keys.sizes[key];
            keys.sizes[key] *= classes.bins.len();
            keys.digits.insert(at, Digit { key, stride, classes });
        }
        keys
    }

    /// For each key, what its one-condition rules add at each value. NaN where a card refuses it.
    pub fn steps(&self) -> Vec<Vec<f64>> {
        let mut steps = Vec::from_iter(self.sizes.iter().map(|&size| vec![0.0; size]));
        for digit in self.digits.values() {
            for (step, class) in steps[digit.key].iter_mut().zip(digit.cycle()) {
                *step += digit.classes.steps[class].map_or(f64::NAN, f64::from);
            }
        }
        steps
    }
}
