//! A run's own view of the table.

use std::borrow::Cow;

use super::Inputs;
use crate::binning::codes::Codes;
use crate::data::{ByClass, Selection, Weights};
use crate::workers::Workers;

pub(super) struct Bag<'a> {
    pub columns: Cow<'a, [Codes]>,
    pub weights: Cow<'a, Weights>,
    /// The rows that the run learns from.
    pub rows: ByClass,
    /// The rows whose scores the fit follows.
    pub watched: Vec<u32>,
    /// Each row's place in the fit's table.
    pub origins: Vec<u32>,
}

impl<'a> Bag<'a> {
    /// Every step passes over whole columns, so a small part of the table is copied.
    pub fn new(inputs: &Inputs<'a>, mut rows: ByClass, watched: &[u32], workers: &Workers) -> Self {
        let (columns, weights) = (&inputs.binned.columns[..], &inputs.population.weights);
        let (n_rows, mut watched) = (inputs.plan.n_rows as u32, watched.to_vec());
        let mut places = vec![0; n_rows as usize];
        rows.iter().flatten().chain(&watched).for_each(|&row| places[row as usize] = 1);
        if 2 * places.iter().sum::<u32>() > n_rows {
            let origins = (0..n_rows).collect();
            return Self {
                columns: columns.into(),
                weights: Cow::Borrowed(weights),
                rows,
                watched,
                origins,
            };
        }
        let origins = Vec::from_iter((0..n_rows).filter(|&row| places[row as usize] == 1));
        (0..).zip(&origins).for_each(|(place, &row)| places[row as usize] = place);
        rows.iter_mut().flatten().chain(&mut watched).for_each(|row| *row = places[*row as usize]);
        let (selection, mut is_read) = (Selection::new(&origins), vec![false; columns.len()]);
        inputs.features.iter().for_each(|&feature| is_read[feature as usize] = true);
        let copy = |(codes, is_read): (&Codes, bool)| match is_read {
            true => codes.select(&selection),
            false => Codes::Narrow(Vec::new()),
        };
        let columns = workers.map(columns.iter().zip(is_read), copy).into();
        Self { columns, weights: Cow::Owned(weights.select(&origins)), rows, watched, origins }
    }
}
