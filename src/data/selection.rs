//! Some rows of a table, and each one's place among them.

use std::sync::OnceLock;

pub(crate) struct Selection<'a> {
    /// Strictly ascending.
    pub rows: &'a [u32],
    /// For each 32 rows of the table: a bit for each that is selected, and how many came before.
    /// Only sparse columns need it.
    index: OnceLock<Vec<(u32, u32)>>,
}

impl<'a> Selection<'a> {
    pub fn new(rows: &'a [u32]) -> Self {
        Self { rows, index: OnceLock::new() }
    }

    #[inline(always)]
    pub fn place(&self, row: u32) -> Option<u32> {
        let index = self.index.get_or_init(|| {
            let mut index =
                vec![(0, 0); self.rows.last().map_or(0, |last| *last as usize / 32 + 1)];
            for (place, &row) in self.rows.iter().enumerate().rev() {
                let (bits, before) = &mut index[row as usize / 32];
                (*bits, *before) = (*bits | 1 << (row % 32), place as u32);
            }
            index
        });
        let &(bits, before) = index.get(row as usize / 32)?;
        (bits >> (row % 32) & 1 == 1)
            .then(|| before + (bits & !(u32::MAX << (row % 32))).count_ones())
    }
}
