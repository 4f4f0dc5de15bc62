//! The decoys of one run of a linear plant, walls aside: the nearest, and multipliers which show that
//! none is within δ.
//!
//! That is a linear program in the decoy's start and all its hidden inputs. It is solved by column
//! generation: a mixture of a few sequences of inputs, to which each round adds the one that does
//! best against the last multipliers.

use opacert_lp::Affine;
use opacert_model::{Claim, Interval, Query, Rational};

use crate::game::{Gaps, Multipliers, Solution, minimise};
use crate::response::Response;
use crate::sparse::{Sparse, dot, floats};
use crate::starts::{Polytope, Ties, pieces};
use crate::tuning::GAME_ROUNDS;

/// The most sequences of inputs for a proof, and for a figure that people read.
const MOST_COLUMNS: (usize, usize) = (40, 6);
/// Multipliers must show this share of the lead that the best decoy found leaves, or this share of
/// its distance, so that rounding cannot undo it.
const LEAD: (f64, f64) = (0.01, 1e-6);
/// The nearest decoy is wanted to this share of its distance.
const NEAR: f64 = 1e-4;
/// The response to the whole start is kept for every step, in no more numbers than this.
const MOST_NUMBERS: usize = 1 << 26;

pub struct Decoys<'a> {
    /// For each step, how far each hidden input may differ from the run's, as a share of its range.
    ranges: &'a [Vec<Interval>],
    ties: Ties,
    /// The decoys' starts and the run's own, in the free states, and what each of those adds to z.
    pieces: Vec<Polytope>,
    own: Vec<Rational>,
    spans: Sparse,
    /// How far each state of a decoy's start can be from the run's.
    pub radii: Vec<Rational>,
    response: Response,
    step: Sparse,
    pushes: Sparse,
    rows: Sparse,
}

/// A decoy: its start, and by what share of its range each hidden input differs at each step.
pub struct Decoy {
    pub start: Vec<f64>,
    pub changes: Vec<Vec<f64>>,
}

/// The decoys that mix some sequences of inputs. Their shares follow the start in a point.
struct Mixtures<'a> {
    response: &'a Response,
    own: Vec<f64>,
    last: usize,
    /// Each by step: the changes of the inputs, and what they add to the outputs.
    columns: Vec<[Vec<Vec<f64>>; 2]>,
}

impl<'a> Decoys<'a> {
    /// For the computed `no-decoy` of a witness.
    pub fn of(query: &'a Query) -> Option<Self> {
        let recurrence = query.recurrence.as_deref()?;
        let Claim::Escapes { factors, ranges } = &recurrence.claim else { return None };
        let own = |factor| Some(-Affine::of(&query.graph, factor)?.constant);
        let own: Vec<Rational> = factors.iter().copied().map(own).collect::<Option<_>>()?;
        let sides = pieces(&query.graph, query.premise)?;
        let (ties, mut pieces) = (Ties::of(sides.iter(), own.len()), Vec::new());
        for piece in sides.iter().filter_map(|piece| ties.reduced(piece)) {
            pieces.extend(Polytope::of(&piece, &ties.free).ok()?.map(|[closure, _]| closure));
        }
        let radius = |(value, own): (&Affine, &Rational)| {
            let value = value.restricted(&ties.free).shifted(-own);
            let ranges = pieces.iter().map(|piece| piece.range_of(&value));
            ranges.map(|range| range.lower.abs().max(range.upper.abs())).max().unwrap_or_default()
        };
        let radii = ties.values.iter().zip(&own).map(radius).collect();

        // One more coordinate, which is 1, stands for how far the run's own start is from the ties.
        let mut free: Vec<Rational> = ties.free.iter().map(|state| own[*state].clone()).collect();
        let apart =
            ties.point(&ties.free, &free).into_iter().zip(&own).map(|(a, b)| a - b).collect();
        let directions = ties.free.iter().map(|state| ties.direction(*state)).chain([apart]);
        let spans = Sparse::of(&recurrence.spans);
        let spans = Sparse::new(directions.map(|direction| {
            let mut span = vec![0.0; recurrence.matrix.len()];
            spans.add_mixture(&floats(&direction), &mut span);
            span.into_iter().enumerate()
        }));
        free.push(Rational::ZERO);
        pieces.iter_mut().for_each(|piece| piece.bounds.push(Interval::point(Rational::ONE)));

        let rows = Sparse::of(recurrence.limits.iter().flat_map(|limit| &limit.rows));
        (ranges.len() * rows.height() * free.len() <= MOST_NUMBERS).then_some(())?;
        let response = Response::whole(recurrence, &spans, ranges.len());
        let [step, pushes] = [&recurrence.matrix, &recurrence.pushes].map(Sparse::of);
        Some(Self { ranges, ties, pieces, own: free, radii, spans, response, step, pushes, rows })
    }

    /// Multipliers for each convex piece of the starts. `None` if none were found before `is_due`,
    /// as when there is a decoy.
    pub fn cuts(&self, is_due: &dyn Fn() -> bool) -> Option<Vec<Multipliers>> {
        let each = self
            .pieces
            .iter()
            .map(|piece| self.cut(piece, self.ranges.len(), MOST_COLUMNS.0, is_due));
        each.collect()
    }

    /// About the first step up to which no decoy stays within δ, and no earlier than that.
    pub fn lost_at(&self) -> Option<usize> {
        let is_lost = |last| {
            self.pieces.iter().all(|it| self.cut(it, last, MOST_COLUMNS.1, &|| false).is_some())
        };
        let (mut kept, mut lost) = (0, Some(self.ranges.len()).filter(|last| is_lost(*last))?);
        while kept < lost {
            let last = (2 * kept).min(usize::midpoint(kept, lost));
            (kept, lost) = if is_lost(last) { (kept, last) } else { (last + 1, lost) };
        }
        Some(lost)
    }

    pub fn nearest(&self) -> Option<Decoy> {
        let is_near = |lower: f64, upper: f64| upper - lower <= NEAR * upper;
        let each = self
            .pieces
            .iter()
            .filter_map(|it| self.approach(it, self.ranges.len(), MOST_COLUMNS.1, is_near));
        let (mixtures, Solution { mut point, .. }) =
            each.min_by(|a, b| a.1.upper.total_cmp(&b.1.upper))?;
        let shares = point.split_off(self.own.len());
        let change = |step: usize, input: usize| {
            mixtures
                .columns
                .iter()
                .zip(&shares)
                .map(|([changes, _], share)| share * changes[step][input])
                .sum()
        };
        let inputs = 0..self.pushes.height();
        let changes =
            (0..self.ranges.len()).map(|step| inputs.clone().map(|it| change(step, it)).collect());
        let mut free = vec![0.0; self.radii.len()];
        self.ties.free.iter().zip(point).for_each(|(state, value)| free[*state] = value);
        let start = self.ties.values.iter().map(|value| value.at(&free)).collect();
        Some(Decoy { changes: changes.collect(), start })
    }

    fn cut(
        &self,
        piece: &Polytope,
        last: usize,
        columns: usize,
        is_due: &dyn Fn() -> bool,
    ) -> Option<Multipliers> {
        let allowed = self.response.observer.allowed;
        let is_shown = |lower: f64, upper: f64| {
            upper > allowed && lower - allowed > (LEAD.0 * (upper - allowed)).min(LEAD.1 * upper)
        };
        let is_over = |lower, upper| is_shown(lower, upper) || upper <= allowed || is_due();
        let (_, found) = self.approach(piece, last, columns, is_over)?;
        is_shown(found.lower, found.upper).then_some(found.multipliers)
    }

    /// Goes on until the bounds on the nearest distance up to step `last` are enough. The lower one
    /// then holds for every decoy from the piece.
    fn approach(
        &self,
        piece: &Polytope,
        last: usize,
        columns: usize,
        is_enough: impl Fn(f64, f64) -> bool,
    ) -> Option<(Mixtures<'_>, Solution)> {
        let own = floats(&self.own);
        let (size, mut guess) = (own.len(), own.clone());
        let mut mixtures = Mixtures { response: &self.response, own, last, columns: Vec::new() };
        loop {
            let (mut within, count) = (piece.clone(), mixtures.columns.len());
            within.bounds.resize(size + count, Interval::between(Rational::ZERO, Rational::ONE));
            let weights = (size..size + count).map(|at| (at, -Rational::ONE)).collect();
            within.rows.extend((count > 0).then_some(Affine { weights, constant: Rational::ONE }));
            guess.resize(size + count, 0.0);
            // The worst step of the nearest start is often enough by itself.
            let rounds = if count == 0 { 1 } else { GAME_ROUNDS };
            let mut found = minimise(&mixtures, &self.response.observer, &within, &guess, rounds)?;

            let (slope, changes, least) = self.against(&found.multipliers, last);
            let nearest = piece.farthest(&slope.iter().map(|it| -it).collect::<Vec<_>>())?;
            let gap: Vec<f64> =
                nearest.iter().zip(&self.own).map(|(a, b)| (a - b).to_f64()).collect();
            found.lower = least + dot(&slope, &gap);
            if count == columns || is_enough(found.lower, found.upper) {
                return Some((mixtures, found));
            }
            let outputs = self.outputs(&changes);
            mixtures.columns.push([changes, outputs]);
            guess = found.point;
        }
    }

    /// The weighted sum of outputs, carried backward: its slope in the start, and the changes of the
    /// inputs that lower it the most, and by how much.
    fn against(&self, multipliers: &Multipliers, last: usize) -> (Vec<f64>, Vec<Vec<f64>>, f64) {
        let (mut pull, mut changes, mut least) = (vec![0.0; self.step.height()], Vec::new(), 0.0);
        for at in (0..=last).rev() {
            let gains = self.pushes.times(&pull);
            let best = gains.iter().zip(self.ranges.get(at).into_iter().flatten());
            let best = best.map(|(gain, range)| match gain {
                0.0 => 0.0,
                ..0.0 => range.upper.to_f64(),
                _ => range.lower.to_f64(),
            });
            changes.push(best.collect::<Vec<f64>>());
            least += dot(&gains, &changes[last - at]);
            pull = self.step.pulled(&pull);
            if let Some(weights) = multipliers.get(&at) {
                self.rows.add_mixture(weights, &mut pull);
            }
        }
        changes.reverse();
        (self.spans.times(&pull), changes, least)
    }

    fn outputs(&self, changes: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let mut state = vec![0.0; self.step.height()];
        let each = changes.iter().map(|change| {
            let outputs = self.rows.times(&state);
            state = self.step.times(&state);
            self.pushes.add_mixture(change, &mut state);
            outputs
        });
        each.collect()
    }
}

impl Gaps for Mixtures<'_> {
    fn samples(&self) -> usize {
        self.last + 1
    }

    fn gap(&self, step: usize, point: &[f64], into: &mut Vec<f64>) {
        self.response.gap(step, [point, &self.own], into);
        for ([_, outputs], share) in self.columns.iter().zip(&point[self.own.len()..]) {
            into.iter_mut().zip(&outputs[step]).for_each(|(sum, it)| *sum += share * it);
        }
    }

    fn slope(&self, step: usize, _: &[f64], direction: &[f64]) -> Vec<f64> {
        let shares = self.columns.iter().map(|[_, outputs]| dot(&outputs[step], direction));
        self.response.along(step, direction).into_iter().chain(shares).collect()
    }
}
