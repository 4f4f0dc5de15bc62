//! Multipliers which show that a run of a linear plant has no decoy.
//!
//! The nearest decoy is a linear program in its start and all its hidden inputs. That is solved by
//! column generation: a mixture of a few sequences of inputs, to which each round adds the one that
//! does best against the last multipliers.

use std::collections::BTreeMap;

use opacert_lp::Affine;
use opacert_model::{Claim, Interval, Query, Rational, Recurrence};

use crate::game::{Gaps, minimise};
use crate::response::Response;
use crate::sparse::{Sparse, dot};
use crate::starts::{Polytope, pieces};
use crate::tuning::GAME_ROUNDS;

const MOST_COLUMNS: usize = 40;
/// The multipliers must show this share of the lead that the best decoy found leaves, or this share
/// of δ, so that rounding cannot undo it.
const LEAD: (f64, f64) = (0.01, 1e-6);
/// The response to the whole start is kept for every step, in no more numbers than this.
const MOST_NUMBERS: usize = 1 << 26;

pub struct Cuts {
    /// How far each coordinate of a decoy's start can be from the run's.
    pub radii: Vec<Rational>,
    /// For each convex piece of the decoys' starts, weights on the outputs at some steps.
    pub multipliers: Vec<BTreeMap<usize, Vec<f64>>>,
}

struct Decoys<'a> {
    response: &'a Response,
    start: &'a [f64],
    /// The outputs that each sequence of inputs adds, by step. Their shares follow the start in a point.
    columns: Vec<Vec<Vec<f64>>>,
}

impl Cuts {
    /// `None` if none were found before `is_due`, as when there is a decoy.
    pub fn of(query: &Query, is_due: &dyn Fn() -> bool) -> Option<Self> {
        let recurrence = query.recurrence.as_deref()?;
        let Claim::Escapes { factors, ranges } = &recurrence.claim else { return None };
        let own = |factor| Some(-Affine::of(&query.graph, factor)?.constant);
        let own: Vec<Rational> = factors.iter().copied().map(own).collect::<Option<_>>()?;
        let all: Vec<usize> = (0..own.len()).collect();
        let pieces = pieces(&query.graph, query.premise)?.into_iter().map(|it| Polytope::of(&it, &all).ok());
        let pieces: Vec<_> = pieces.collect::<Option<_>>()?;
        let pieces: Vec<Polytope> = pieces.into_iter().flatten().map(|[closure, _]| closure).collect();
        let radius = |at: usize| {
            let ends = pieces.iter().flat_map(|it| [&it.bounds[at].lower, &it.bounds[at].upper]);
            ends.map(|end| (end - &own[at]).abs()).max().unwrap_or_default()
        };
        let rows: usize = recurrence.limits.iter().map(|limit| limit.rows.len()).sum();
        (ranges.len() * rows * own.len() <= MOST_NUMBERS).then_some(())?;
        let response = Response::whole(recurrence, ranges.len());
        let start: Vec<f64> = own.iter().map(Rational::to_f64).collect();
        let each = pieces.iter().map(|piece| {
            Decoys { response: &response, start: &start, columns: Vec::new() }.cut(piece, recurrence, ranges, is_due)
        });
        Some(Self { multipliers: each.collect::<Option<_>>()?, radii: all.into_iter().map(radius).collect() })
    }
}

impl Decoys<'_> {
    fn cut(
        mut self,
        piece: &Polytope,
        recurrence: &Recurrence,
        ranges: &[Vec<Interval>],
        is_due: &dyn Fn() -> bool,
    ) -> Option<BTreeMap<usize, Vec<f64>>> {
        let (observer, size) = (&self.response.observer, self.start.len());
        let (step, pushes) = (Sparse::of(&recurrence.matrix), Sparse::of(&recurrence.pushes));
        let rows = Sparse::of(recurrence.limits.iter().flat_map(|limit| &limit.rows));
        let zero = vec![0.0; recurrence.matrix.len()];
        let mut guess = self.start.to_vec();
        // The worst step of the nearest start is often enough by itself.
        for rounds in [1].into_iter().chain([GAME_ROUNDS; MOST_COLUMNS]).take_while(|_| !is_due()) {
            let mut mixtures = piece.clone();
            let shares = size..size + self.columns.len();
            mixtures.bounds.resize(shares.end, Interval::between(Rational::ZERO, Rational::ONE));
            let total = shares.map(|at| (at, -Rational::ONE)).collect();
            mixtures.rows.extend((!self.columns.is_empty()).then_some(Affine { weights: total, constant: Rational::ONE }));
            guess.resize(mixtures.bounds.len(), 0.0);
            let solution = minimise(&self, observer, &mixtures, &guess, rounds)?;
            let lead = Some(solution.upper - observer.allowed).filter(|lead| *lead > 0.0)?;

            let (mut pull, mut inputs, mut least) = (zero.clone(), Vec::new(), 0.0);
            for at in (0..=ranges.len()).rev() {
                let gains = pushes.times(&pull);
                let best = gains.iter().zip(ranges.get(at).into_iter().flatten());
                let best = best.map(|(gain, it)| if *gain > 0.0 { &it.lower } else { &it.upper }.to_f64());
                let best: Vec<f64> = best.collect();
                least += dot(&gains, &best);
                inputs.push(best);
                pull = step.pulled(&pull);
                if let Some(weights) = solution.multipliers.get(&at) {
                    rows.add_mixture(weights, &mut pull);
                }
            }
            let slope = Sparse::of(&recurrence.spans).times(&pull);
            let nearest = piece.farthest(&slope.iter().map(|it| -it).collect::<Vec<_>>())?;
            let gap: Vec<f64> = nearest.iter().zip(self.start).map(|(a, b)| a.to_f64() - b).collect();
            if least + dot(&slope, &gap) - observer.allowed > (LEAD.0 * lead).min(LEAD.1 * solution.upper) {
                return Some(solution.multipliers);
            }
            let mut state = zero.clone();
            let column = inputs.iter().rev().map(|input| {
                let outputs = rows.times(&state);
                state = step.times(&state);
                pushes.add_mixture(input, &mut state);
                outputs
            });
            self.columns.push(column.collect());
            guess = solution.point;
        }
        None
    }
}

impl Gaps for Decoys<'_> {
    fn samples(&self) -> usize {
        self.response.steps.len()
    }

    fn gap(&self, step: usize, point: &[f64], into: &mut Vec<f64>) {
        self.response.gap(step, [point, self.start], into);
        for (column, share) in self.columns.iter().zip(&point[self.start.len()..]) {
            into.iter_mut().zip(&column[step]).for_each(|(sum, it)| *sum += share * it);
        }
    }

    fn slope(&self, step: usize, _: &[f64], direction: &[f64]) -> Vec<f64> {
        let shares = self.columns.iter().map(|column| dot(&column[step], direction));
        self.response.along(step, direction).into_iter().chain(shares).collect()
    }
}
