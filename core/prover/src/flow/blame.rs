//! Which fork would spare a failed pipe the most error. That is told from single moves of a few of
//! its sets, at a fraction of the cost of trying each fork.

use opacert_kernel::flow::{Moved, Set, Unmet};

use super::asides::shortfall;
use super::carrier::{Carrier, each};
use super::numbers::{added_error, ends, slopes, width};
use super::pipe::Pipe;
use super::precision::ALL_SYMBOLS;
use super::route::{Fork, keeping};

/// So many symbols are tried: those that widen the arguments of curved terms most.
const SUSPECTS: usize = 4;
/// A pipe that fails within so many moves is short enough to try halvings on.
const FEW_MOVES: usize = 8;
/// One is taken if it leaves less than this share of the shortfall.
const PROGRESS: f64 = 0.8;

/// A move that stands for some moves around it.
struct Witness<'a> {
    set: &'a Set,
    moves: f64,
}

struct Trial<'a> {
    carrier: &'a Carrier<'a>,
    /// The size of each state and gap, against which their errors are measured.
    sizes: Vec<f64>,
}

/// A halving of a pinned symbol, or a case of the first open switch.
pub fn best_fork(carrier: &Carrier, pipe: &Pipe, unmet: &[Unmet], may_case: bool) -> Option<Fork> {
    let (moves, last) = pipe.latest()?;
    if moves <= FEW_MOVES
        && !may_case
        && let Some(fork) = by_trying(carrier, &pipe.samples[0].1, moves, unmet)
    {
        return Some(fork);
    }
    let mut samples: Vec<(usize, &Set)> =
        pipe.samples.iter().filter(|it| it.0 < moves).map(|(at, set)| (*at, &**set)).collect();
    samples.push((moves, last));
    let witness = |at: usize| {
        let around = samples[(at + 1).min(samples.len() - 1)].0 - samples[at.max(1) - 1].0;
        Witness { set: samples[at].1, moves: (around as f64 / 2.0).max(1.0) }
    };
    let witnesses: Vec<Witness> = (0..samples.len()).map(witness).collect();
    let trial = Trial::new(carrier, &witnesses);

    let halvings: Vec<Fork> = suspects(carrier, &witnesses).into_iter().map(Fork::Halve).collect();
    if halvings.len() <= 1 && !may_case {
        return halvings.first().copied();
    }
    let gains = each(witnesses, &|witness| trial.gains(&witness, &halvings));
    let at_last = trial.gains_at_failure(last, unmet, &halvings);
    let total = |at: usize| gains.iter().map(|it| it[at]).sum::<f64>() + at_last[at];
    let case = pipe.first_open.as_ref().filter(|_| may_case).and_then(|(switch, before)| {
        let (witness, fork) =
            (Witness { set: before.latest()?.1, moves: 1.0 }, Fork::Case(*switch));
        Some((trial.gains(&witness, &[fork])[0], fork))
    });
    let forks = halvings.iter().enumerate().map(|(at, fork)| (total(at), *fork));
    forks.rev().chain(case).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, fork)| fork)
}

/// The halving after which the same moves miss least, of the symbols that the failed requirement depends
/// on most. Unlike a sum over all states, that is not misled by errors which play no part in it.
fn by_trying(carrier: &Carrier, root: &Set, moves: usize, unmet: &[Unmet]) -> Option<Fork> {
    let sizes = slopes(&unmet.first()?.sum.as_ref()?.form).take(root.pinned()).map(f64::abs);
    let mut symbols = Vec::from_iter(sizes.enumerate().filter(|it| it.1 > 0.0));
    symbols.sort_by(|a, b| b.1.total_cmp(&a.1));
    symbols.truncate(SUSPECTS);
    let missed = |set: Set| {
        let last = (0..moves).try_fold(set, |set, _| carrier.advance(&set).next);
        last.map_or(f64::INFINITY, |set| shortfall(&carrier.advance(&set).unmet))
    };
    let tried = each(symbols, &|(symbol, _)| {
        (root.halves(symbol).map(missed).into_iter().fold(0.0, f64::max), Fork::Halve(symbol))
    });
    let (left, fork) = tried.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    (left < PROGRESS * shortfall(unmet)).then_some(fork)
}

fn suspects(carrier: &Carrier, witnesses: &[Witness]) -> Vec<usize> {
    let mut shares = vec![0.0; witnesses[0].set.pinned()];
    for Witness { set, .. } in witnesses {
        let values = set.values().iter().zip((0..).map(|it| carrier.stepper.is_curved(it)));
        for (value, is_curved) in values.filter(|it| width(it.0.range) > 0.0) {
            // What is curved only in the first move is not known here.
            let weight = if is_curved || set.step().is_none() { 1.0 } else { 0.01 };
            let (lower, upper) = ends(value.form.range());
            let size = upper - lower + 1e-6 * upper.abs();
            let own = shares.iter_mut().zip(slopes(&value.form));
            own.for_each(|(share, slope)| *share += weight * slope.abs() / size);
        }
    }
    let mut symbols: Vec<usize> = (0..shares.len()).filter(|it| shares[*it] > 1e-3).collect();
    symbols.sort_by(|a, b| shares[*b].total_cmp(&shares[*a]));
    // A kink in the decoy's start may lie across any of them.
    symbols.truncate(if witnesses.len() <= 2 { 4 * SUSPECTS } else { SUSPECTS });
    symbols
}

impl<'a> Trial<'a> {
    fn new(carrier: &'a Carrier<'a>, witnesses: &[Witness]) -> Self {
        let after_first =
            witnesses[0].set.step().is_none().then(|| carrier.advance(witnesses[0].set));
        let sets = witnesses.iter().map(|it| it.set).filter(|set| set.step().is_some());
        let sets: Vec<&Set> =
            sets.chain(after_first.as_ref().and_then(|it| it.next.as_ref())).collect();
        let size = |state: usize| {
            let each = sets.iter().map(|set| {
                let (lower, upper) = ends(carrier.coordinate(set, state).range());
                if state < carrier.flow.drawn { upper - lower } else { upper.max(-lower) }
            });
            // The last may have blown up, and the first may be a point.
            let mut sizes: Vec<f64> = each.collect();
            sizes.sort_by(f64::total_cmp);
            sizes.get(sizes.len() * 2 / 3).copied().unwrap_or(0.0)
        };
        Self { carrier, sizes: (0..carrier.flow.states).map(size).collect() }
    }

    fn moved(&self, set: &Set) -> Moved {
        self.carrier.advance(&keeping(set.clone(), ALL_SYMBOLS))
    }

    /// What a move adds to the states and the gaps, as a sum of shares of their sizes.
    fn error(&self, set: &Set) -> f64 {
        let moved = self.moved(set);
        let Some(next) = moved.next else { return if moved.is_lost { 1e3 } else { 0.0 } };
        let share = |(state, size): (usize, &f64)| {
            added_error(set, &self.carrier.coordinate(&next, state)) / size
        };
        self.sizes.iter().enumerate().filter(|it| *it.1 > 0.0).map(share).sum::<f64>().min(1e3)
    }

    /// The error that each fork spares. More than the set's own size counts as that, since it has blown up.
    fn gains(&self, Witness { set, moves }: &Witness, forks: &[Fork]) -> Vec<f64> {
        let whole = self.error(set);
        let gain = |fork: &Fork| {
            let parts = fork.of(set).into_iter().flatten().map(|part| self.error(&part));
            (whole * moves).min(1.0) * (1.0 - parts.sum::<f64>() / 2.0 / whole).max(0.0)
        };
        forks.iter().map(|fork| if whole > 0.0 { gain(fork) } else { 0.0 }).collect()
    }

    /// The same for the curves of the requirement that failed, as a share of its range.
    fn gains_at_failure(&self, set: &Set, unmet: &[Unmet], forks: &[Fork]) -> Vec<f64> {
        let is_own = unmet.iter().any(|it| self.carrier.has_own_curves(set, it));
        let range =
            unmet.iter().filter_map(|it| Some(width(it.sum.as_ref()?.range))).reduce(f64::max);
        let gain = |fork: &Fork| {
            let parts = fork.of(set).into_iter().flatten();
            let shorts: Vec<f64> = parts.map(|it| shortfall(&self.moved(&it).unmet)).collect();
            match range {
                Some(range) => (shortfall(unmet) - shorts.into_iter().fold(0.0, f64::max)) / range,
                // It is no plain comparison, so all that shows is whether a part meets it.
                None => shorts.into_iter().filter(|it| it.is_finite()).count() as f64,
            }
        };
        let gain = |fork| if is_own { gain(fork) } else { 0.0 };
        forks.iter().map(gain).map(|it| if it.is_finite() { it.max(0.0) } else { 0.0 }).collect()
    }
}
