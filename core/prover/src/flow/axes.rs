//! A cell whose faces part the directions that last from those that fade.
//!
//! Any box around a set has corners far outside it. Here they lie where the plant soon forgets them:
//! the axes are uncorrelated over the sets, and their images some steps later are orthogonal, as in
//! Moore's balanced realisation. The secret run's states lean on the constants, and the gaps on both.

use nalgebra::{DMatrix, DVector};
use opacert_kernel::flow::{Cell, Face, Set, Span};

use super::carrier::Carrier;
use super::numbers::{near, shortened, width};

/// The relative precision of an axis.
const PRECISION: f64 = 1e-10;

/// A cell whose faces have no ranges yet, but for those of states that have no axis.
pub struct Axes {
    pub cell: Cell,
    /// Each axis as multiples of the secret run's states and the gaps, each over its size.
    pub weights: Vec<Vec<(f64, usize)>>,
    pub sizes: DVector<f64>,
    pub mean: DVector<f64>,
}

impl Carrier<'_> {
    /// The axes suit the next so many steps. Each coordinate is taken to vary by its `least` too. `None` if the sets are all empty, or too large for floats.
    pub fn balanced_axes(&self, sets: &[&Set], least: &[f64], steps: usize) -> Option<Axes> {
        let (states, drawn) = (self.flow.states, self.flow.drawn);
        let (mean, mut moments) = self.moments(sets);
        for (state, least) in least.iter().enumerate().filter(|it| !self.is_fixed(it.0)) {
            moments[(state, state)] += least.powi(2);
        }
        let sizes = moments.diagonal().map(f64::sqrt);
        sizes.iter().all(|it| it.is_finite()).then_some(())?;
        let first = sets.iter().filter_map(|set| set.step()).min()?;
        let future = self.future(&mean, &sizes, first, steps);

        let has_axis = |it: &usize| !self.is_fixed(*it) && sizes[*it] > 1e-12 * mean[*it].abs();
        let (moving, plain): (Vec<usize>, Vec<usize>) = (0..states).partition(has_axis);
        let mut cell =
            Cell { step: first, faces: self.plain_faces(sets, &plain)?, ..Cell::default() };
        let (mut earlier, mut weights) = (plain, Vec::new());
        earlier.retain(|it| sizes[*it] > 1e-12 * mean[*it].abs());
        let scaled = DMatrix::from_fn(states, states, |a, b| moments[(a, b)] / sizes[a] / sizes[b]);
        for block in moving.chunk_by(|a, b| a / drawn == b / drawn) {
            let [leaning, axes, spans] = balanced(&scaled, &future, &earlier, block)?;
            let first_axis = states + cell.axes.len();
            for axis in axes.row_iter() {
                let own = axis.iter().copied().zip(block.iter().copied());
                let leans = -(axis * &leaning);
                let terms: Vec<_> = own.chain(leans.iter().copied().zip(earlier.clone())).collect();
                let state = states + cell.axes.len();
                cell.faces.push(Face { state, others: Vec::new(), range: Span::ZERO });
                cell.axes.push(self.in_states(&terms, &sizes, 1.0));
                weights.push(terms);
            }
            for (row, state) in block.iter().enumerate() {
                let size = sizes[*state];
                let leans = Vec::from_iter(leaning.row(row).iter().copied().zip(earlier.clone()));
                let mut others = self.in_states(&leans, &sizes, size);
                others.extend(state.checked_sub(drawn).map(|twin| (Span::ONE, twin)));
                let along = spans.row(row).map(|by| near(by * size, PRECISION * size));
                others.extend(along.iter().copied().zip(first_axis..));
                cell.faces.push(Face { state: *state, others, range: Span::ZERO });
            }
            earlier.extend(block);
        }
        Some(Axes { cell, weights, sizes, mean })
    }

    /// For constants and modes, and states that do not vary. A decoy's leans on its twin if that is narrower.
    fn plain_faces(&self, sets: &[&Set], states: &[usize]) -> Option<Vec<Face>> {
        let face = |state: &usize| {
            let twin = state.checked_sub(self.flow.drawn).filter(|it| states.contains(it));
            let leaning = twin.filter(|_| !self.is_mode(*state)).map(|it| vec![(Span::ONE, it)]);
            let measured = [Vec::new()].into_iter().chain(leaning).filter_map(|others| {
                let face = Face { state: *state, others, range: Span::ZERO };
                let range = sets.iter().filter_map(|it| face.range_over(it)).reduce(Span::hull)?;
                Some(Face { range: shortened(range), ..face })
            });
            measured.min_by(|a, b| width(a.range).total_cmp(&width(b.range)))
        };
        states.iter().map(face).collect()
    }

    /// Multiples of coordinates over their sizes, all times `size`, as multiples of states.
    fn in_states(
        &self,
        terms: &[(f64, usize)],
        sizes: &DVector<f64>,
        size: f64,
    ) -> Vec<(Span, usize)> {
        let mut multiples = Vec::new();
        for (by, at) in terms.iter().filter(|it| it.0.abs() > PRECISION) {
            let by = near(by * size / sizes[*at], PRECISION * size / sizes[*at]);
            multiples.push((by, *at));
            multiples.extend(at.checked_sub(self.flow.drawn).map(|twin| (-by, twin)));
        }
        multiples
    }
}

/// For a block y of coordinates and the earlier ones e: R, L and B such that the axes are z = L·(y − R·e), and y = B·z + R·e.
fn balanced(
    moments: &DMatrix<f64>,
    future: &DMatrix<f64>,
    earlier: &[usize],
    block: &[usize],
) -> Option<[DMatrix<f64>; 3]> {
    let part = |of: &DMatrix<f64>, rows: &[usize], columns: &[usize]| {
        of.select_rows(rows).select_columns(columns)
    };
    let ridge = |size: usize, by: f64| DMatrix::<f64>::identity(size, size) * by;
    let across = part(moments, earlier, block);
    let leaning = (part(moments, earlier, earlier) + ridge(earlier.len(), 1e-6))
        .cholesky()?
        .solve(&across)
        .transpose();
    let root = (part(moments, block, block) - &leaning * across + ridge(block.len(), 1e-6))
        .cholesky()?
        .unpack();
    let turn = (root.transpose() * part(future, block, block) * &root)
        .try_symmetric_eigen(1e-12, 1000)?
        .eigenvectors;
    let spans = root * turn;
    Some([leaning, spans.clone().try_inverse()?, spans])
}
