//! A cell whose faces part the directions that last from those that fade.
//!
//! Any box around a set has corners far outside it. Here they lie where the plant soon forgets them:
//! the axes are uncorrelated over the sets, and their images some steps later are orthogonal, as in
//! Moore's balanced realisation. The secret run's states lean on the constants, and the gaps on both.

use nalgebra::{DMatrix, DVector};
use opacert_kernel::flow::{Cell, Face, Set, Span};

use super::carrier::Carrier;
use super::numbers::{near, shortened, widened, width};

/// The relative precision of an axis, and the room for what that leaves of a state.
const PRECISION: (f64, f64) = (1e-10, 1e-7);

/// What a cell is to hold besides some sets, in the secret run's states and the gaps.
pub struct Room<'a> {
    /// Each face moves out by this share of its width,
    pub share: f64,
    /// and as far as these in each coordinate would take it.
    pub least: &'a [f64],
    /// Around each of these points it holds that share of the widest set.
    pub points: &'a [(DVector<f64>, f64)],
}

impl Carrier<'_> {
    /// The axes suit the next so many steps. `None` if the sets are all empty, or too large for floats.
    pub fn balanced_cell(&self, sets: &[&Set], room: &Room, steps: usize) -> Option<Cell> {
        let (states, drawn) = (self.flow.states, self.flow.drawn);
        let (mean, mut moments) = self.moments(sets, room.points);
        for (state, least) in room.least.iter().enumerate().filter(|it| !self.is_fixed(it.0)) {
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
            let in_states =
                |terms: Vec<(f64, usize)>, size: f64| self.in_states(&terms, &sizes, size);
            let leans = |row: usize| {
                earlier.iter().zip(leaning.row(row).into_owned().data.as_vec().clone())
            };
            let first_axis = states + cell.axes.len();
            for axis in axes.row_iter() {
                let own = axis.iter().copied().zip(block.iter().copied());
                let others =
                    (-(axis * &leaning)).data.as_vec().clone().into_iter().zip(earlier.clone());
                let terms: Vec<_> = own.chain(others).collect();
                let state = states + cell.axes.len();
                cell.faces.push(Face { state, others: Vec::new(), range: Span::ZERO });
                cell.axes.push(in_states(terms.clone(), 1.0));
                weights.push(terms);
            }
            for (row, state) in block.iter().enumerate() {
                let size = sizes[*state];
                let mut others = in_states(leans(row).map(|(at, by)| (by, *at)).collect(), size);
                others.extend(state.checked_sub(drawn).map(|twin| (Span::ONE, twin)));
                let along =
                    spans.row(row).into_owned().data.as_vec().clone().into_iter().zip(first_axis..);
                others.extend(along.map(|(by, at)| (near(by * size, PRECISION.0 * size), at)));
                cell.faces.push(Face { state: *state, others, range: Span::ZERO });
            }
            earlier.extend(block);
        }

        let seen: Vec<Set> = sets.iter().filter_map(|set| cell.coordinates(set, states)).collect();
        for face in &mut cell.faces {
            if face.state < states && !has_axis(&face.state) {
                let least = if self.is_fixed(face.state) { 0.0 } else { room.least[face.state] };
                let by = least + room.share * 1e-9 * mean[face.state].abs();
                if !self.is_fixed(face.state) && by > 0.0 {
                    face.range = widened(face.range, by);
                }
                continue;
            }
            let ranges: Vec<Span> = seen.iter().filter_map(|set| face.range_over(set)).collect();
            sets.iter().for_each(|set| self.spend(set, states));
            let mut range = ranges.iter().copied().reduce(Span::hull)?;
            let Some(terms) = face.state.checked_sub(states).map(|it| &weights[it]) else {
                face.range = widened(range, PRECISION.1 * sizes[face.state]);
                continue;
            };
            let widest = ranges.into_iter().map(width).fold(0.0, f64::max);
            for (point, share) in room.points {
                let at: f64 = terms.iter().map(|(by, it)| by * point[*it] / sizes[*it]).sum();
                range = range.hull(widened(near(at, 1e-6), share * widest / 2.0));
            }
            let least = terms.iter().filter(|it| !self.is_fixed(it.1));
            let least: f64 =
                least.map(|(by, it)| (by * room.least[*it] / sizes[*it]).powi(2)).sum();
            let by = room.share * width(range) + least.sqrt();
            face.range = if by > 0.0 { widened(range, by) } else { shortened(range) };
        }
        Some(cell)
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
        for (by, at) in terms.iter().filter(|it| it.0.abs() > PRECISION.0) {
            let by = near(by * size / sizes[*at], PRECISION.0 * size / sizes[*at]);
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
