//! Rows of numbers, stored so that one vector instruction covers the same entry of many rows.

/// Fixed on every machine, so that sums are taken in the same order whatever the instructions.
pub const LANES: usize = 16;

pub type Lanes = [f32; LANES];

#[derive(Clone, Debug)]
pub struct Batch {
    pub(super) width: usize,
    rows: usize,
    /// `width` entries for each block of rows. The last block is padded with zeros.
    pub(super) blocks: Vec<Lanes>,
}

impl Batch {
    pub fn new(width: usize) -> Self {
        Self::zeros(width, 0)
    }

    pub fn zeros(width: usize, rows: usize) -> Self {
        Self { width, rows, blocks: vec![[0.0; LANES]; width * rows.div_ceil(LANES)] }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = f64>) {
        let (first, lane) = (self.rows / LANES * self.width, self.rows % LANES);
        self.blocks.resize(first + self.width, [0.0; LANES]);
        let entries = self.blocks[first..].iter_mut().zip(row);
        entries.for_each(|(lanes, value)| lanes[lane] = value as f32);
        self.rows += 1;
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> + '_ {
        let block = &self.blocks[row / LANES * self.width..][..self.width];
        block.iter().map(move |lanes| f64::from(lanes[row % LANES]))
    }
}
