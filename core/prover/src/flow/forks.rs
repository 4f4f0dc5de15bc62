//! Where to split a set whose enclosure has failed: the fork is tried whose parts do best.

use opacert_kernel::flow::{Moved, Set};

use super::carrier::Carrier;
use super::enclose::middle;
use super::numbers::{ends, width};
use super::route::Fork;

/// A shortfall is measured in this share of the range that first fell short,
const UNIT: f64 = 0.05;
/// and with so many of those an enclosure counts as lost.
const LOST: f64 = 1e3;
/// A range is not cut if it is less than this share of its size.
const NARROW: f64 = 1e-9;
const MOST_KEPT: usize = 600;
/// The better part of a fork counts for this much of the worse one.
const BETTER_PART: f64 = 0.05;
/// A fork on the way multiplies more work, and leaves earlier errors as they are. So it must gain
/// this many times what one at the outset does.
const LATE_GAIN: f64 = 3.0;
/// They are not tried if one at the outset removes this share of the badness.
const ENOUGH: f64 = 0.1;

/// The moves of a set, up to one that fails.
pub struct Failure {
    /// The set before each.
    pub history: Vec<Set>,
    /// The first at which a switch was open, and that switch.
    pub first_open: Option<(usize, usize)>,
    pub moved: Moved,
}

struct Probe<'a> {
    carrier: &'a Carrier<'a>,
    /// The requirement that failed: whether it is a step's, its place, and the unit of its shortfall.
    failed: Option<(bool, usize, f64)>,
    /// How many moves are looked at.
    moves: usize,
    /// The work at which it gives up.
    mark: u64,
}

impl Carrier<'_> {
    /// The move before which to fork, and how. No more than `most_moves` matter.
    pub fn best_fork(
        &self,
        failure: &Failure,
        most_moves: usize,
        may_wait: bool,
        mark: u64,
    ) -> Option<(usize, Fork)> {
        let Failure { history, moved, first_open } = failure;
        let is_step = history.last()?.step().is_some();
        let failed =
            moved.unmet.iter().find_map(|it| Some((is_step, it.index, UNIT * width(it.sum?))));
        let moves = (history.len() + (history.len() / 2).max(3)).min(most_moves);
        let probe = Probe { carrier: self, failed, moves, mark };
        let whole = probe.badness(Some(history[0].clone()), 0);
        let gain = |(at, fork): (usize, Fork)| {
            let [a, b] = fork.of(&history[at]).map(|part| whole - probe.badness(part, at));
            let b = if let Fork::Keep(_) = fork { a } else { b };
            (a.min(b) + BETTER_PART * a.max(b), (at, fork))
        };
        let best = |forks: Vec<(usize, Fork)>| {
            forks.into_iter().map(gain).max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut outset = self.cuts(&history[0], 0, history[0].step().is_none());
        outset.extend(first_open.map(|(at, switch)| (at, Fork::Case(switch))));
        let more = 2 * history[0].keeps;
        outset.extend((more <= MOST_KEPT).then_some((0, Fork::Keep(more))));
        let early = best(outset);
        let is_enough = early.is_some_and(|(gain, _)| gain >= ENOUGH * whole);
        if is_enough || !may_wait && early.is_some() {
            return early.map(|(_, fork)| fork);
        }
        let mut times = vec![history.len() / 3, history.len() * 2 / 3, history.len() - 1];
        times.dedup();
        let late = times
            .into_iter()
            .filter(|at| *at > 0)
            .flat_map(|at| self.cuts(&history[at], at, false));
        let late = best(late.collect()).map(|(gain, fork)| (gain / LATE_GAIN, fork));
        late.into_iter().chain(early).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, fork)| fork)
    }

    /// Halvings of the variables that have some width: all of them, or those in terms that are not linear.
    fn cuts(&self, set: &Set, at: usize, all: bool) -> Vec<(usize, Fork)> {
        let all = all || at == 0;
        let variables = (0..set.values().len()).filter(|it| all || self.is_curved[*it]);
        variables.filter_map(|variable| Some((at, self.halving(set, variable)?))).collect()
    }

    pub fn halving(&self, set: &Set, variable: usize) -> Option<Fork> {
        let range = set.range_of(variable)?;
        let (lower, upper) = ends(range);
        (upper - lower > NARROW * lower.abs().max(upper.abs()))
            .then(|| Fork::Cut(variable, middle(range)))
    }
}

impl Probe<'_> {
    /// Zero if the set meets every requirement from that move on. It grows with the logarithm of the
    /// worst shortfall, and then with each move that the enclosure does not live to see.
    fn badness(&self, mut set: Option<Set>, first: usize) -> f64 {
        let mut worst = 0f64;
        for taken in first..self.moves {
            let Some(now) = set.filter(|_| !self.carrier.is_past(self.mark)) else { break };
            let moved = self.carrier.advance(&now);
            let mut is_lost = moved.is_lost;
            for unmet in &moved.unmet {
                match (self.failed, unmet.sum) {
                    (Some((is_step, index, unit)), sum)
                        if (now.step().is_some(), unmet.index) == (is_step, index) =>
                    {
                        let (lower, upper) = sum.map_or((-1.0 / UNIT * unit, f64::INFINITY), ends);
                        worst = worst.max((-lower).min(upper.max(-lower)) / unit);
                    }
                    (Some(_), _) => worst = worst.max(1.0),
                    (None, _) => is_lost = true,
                }
            }
            if is_lost || worst > LOST {
                return LOST.ln_1p() * (1.0 + (self.moves - taken) as f64 / self.moves as f64);
            }
            set = moved.next;
        }
        worst.ln_1p()
    }
}
