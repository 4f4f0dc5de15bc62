//! How some sets are spread, and how the plant will magnify each direction, in states and gaps.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use opacert_kernel::flow::Set;
use opacert_numeric::Tape;

use super::carrier::Carrier;
use super::numbers::{centre, matrix, slopes, width};

/// No direction is taken to be thinner than this share of the states in it.
const THINNEST: f64 = 0.01;
/// The step of a difference quotient, as a share of the sets' extent.
const NUDGE: f64 = 0.05;
/// So many times are looked at, each twice as late as the one before.
const LOOKS: u32 = 3;

impl Carrier<'_> {
    pub fn centre(&self, set: &Set) -> DVector<f64> {
        DVector::from_fn(self.flow.states, |state, _| centre(&self.coordinate(set, state)))
    }

    /// The mean and the covariance of a point that is drawn from one of the sets.
    pub fn moments(&self, sets: &[&Set]) -> (DVector<f64>, DMatrix<f64>) {
        let states = self.flow.states;
        let centres: Vec<DVector<f64>> = sets.iter().map(|set| self.centre(set)).collect();
        let mean = centres.iter().sum::<DVector<f64>>() / centres.len() as f64;
        let between = centres.iter().map(|it| (it - &mean) * (it - &mean).transpose());
        let within = sets.iter().map(|set| self.spread(set)).sum::<DMatrix<f64>>();
        let mut moments =
            between.sum::<DMatrix<f64>>() / centres.len() as f64 + within / sets.len() as f64;
        for state in (0..states).filter(|it| !self.is_fixed(*it)) {
            moments[(state, state)] *= 1.0 + THINNEST.powi(2);
        }
        (mean, moments)
    }

    /// Many short columns reach as far as one that is their sum, so each counts by its length and not
    /// by its square. A constraint counts as a measurement does in Kalman's filter.
    fn spread(&self, set: &Set) -> DMatrix<f64> {
        let states = self.flow.states;
        self.spend(set, states * states / 4);
        let forms =
            (0..states).map(|it| self.coordinate(set, it)).chain(set.rows().iter().cloned());
        let rows: Vec<Vec<f64>> = forms.map(|form| slopes(&form).collect()).collect();
        let mut columns = matrix(&rows);
        let radii: Vec<f64> = rows.iter().map(|row| row.iter().map(|it| it.abs()).sum()).collect();
        for mut column in columns.column_iter_mut() {
            let shares = column.iter().zip(&radii).take(states).filter(|it| *it.1 > 0.0);
            let length = shares.map(|(slope, radius)| slope.abs() / radius).fold(0.0, f64::max);
            column /= (3.0 * length).sqrt().max(1e-9);
        }
        let mut moments = &columns * columns.transpose();
        for (at, row) in set.rows().iter().enumerate().map(|(at, row)| (states + at, row)) {
            let room = width(row.range()) / 2.0 - radii[at];
            let (column, variance) = (moments.column(at).into_owned(), moments[(at, at)]);
            if variance > 0.0 {
                moments -= &column * column.transpose() / (variance + room.powi(2) / 2.0);
            }
        }
        moments.view((0, 0), (states, states)).into_owned()
    }

    /// ΦᵀΦ summed over a few times, for the transition Φ from a point, with each coordinate over its size.
    pub fn future(
        &self,
        from: &DVector<f64>,
        sizes: &DVector<f64>,
        first: usize,
        steps: usize,
    ) -> DMatrix<f64> {
        let states = self.flow.states;
        let mut tape = Tape::new(&self.flow.graph, self.flow.step.next.iter().map(|it| it.0));
        // One point for each state, and last the plain one.
        let mut nudged = vec![Some(from.clone()); states + 1];
        for (state, point) in nudged[..states].iter_mut().flatten().enumerate() {
            point[state] += NUDGE * sizes[state];
        }
        let (mut sum, mut taken) = (DMatrix::identity(states, states) * 1e-6, 0);
        for until in (0..LOOKS).rev().map(|look| steps.div_ceil(1 << look)) {
            for point in &mut nudged {
                *point = point
                    .as_ref()
                    .and_then(|it| self.after(&mut tape, it, first + taken..first + until));
            }
            taken = until;
            let transition =
                DMatrix::from_fn(states, states, |a, b| match (&nudged[b], &nudged[states]) {
                    (Some(moved), Some(plain)) if sizes[a] > 0.0 => {
                        (moved[a] - plain[a]) / (NUDGE * sizes[a])
                    }
                    _ => 0.0,
                });
            sum += transition.tr_mul(&transition);
        }
        self.spend_in_floats((states + 1) * steps);
        sum
    }

    /// Where so many steps lead with each input held in the middle of its range. `None` if that is out of bounds.
    fn after(
        &self,
        tape: &mut Tape,
        from: &DVector<f64>,
        steps: Range<usize>,
    ) -> Option<DVector<f64>> {
        let flow = self.flow;
        let twin = |state: usize| state.checked_sub(flow.drawn);
        let states = (0..flow.states).map(|it| from[it] + twin(it).map_or(0.0, |twin| from[twin]));
        let ranges: Vec<_> = flow.variables.iter().map(|it| it.range.to_f64()).collect();
        let inputs = ranges[flow.states..].iter().map(|(lower, upper)| lower.midpoint(*upper));
        let mut point: Vec<f64> = states.chain(inputs).collect();
        for step in steps {
            point[ranges.len() - 1] = step as f64;
            tape.run(&point);
            point.iter_mut().zip(tape.values()).for_each(|(own, next)| *own = next);
        }
        let mut states = point.iter().zip(&ranges).take(flow.states);
        states.all(|(at, (lower, upper))| at.is_finite() && lower <= at && at <= upper).then(|| {
            DVector::from_fn(flow.states, |it, _| point[it] - twin(it).map_or(0.0, |it| point[it]))
        })
    }
}
