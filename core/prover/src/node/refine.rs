//! Works on a node until it ends, or until splitting it is the better use of time.

use super::{End, Flaw, Node, Split};
use crate::fact::Fact;
use crate::givens::Role;
use crate::outcome::{Reason, Stop};
use crate::relaxation::{Optimum, Origin};
use crate::sweep::by_the_corner;
use crate::tuning::MAX_COLUMNS;

const MAX_ROUNDS: usize = 30;
/// A round must take off this share of the violation, or of the ranges, to earn another.
const PROGRESS: f64 = 0.35;
const TANGENTS_PER_ROUND: usize = 8;
const MAX_CUT_ROUNDS: usize = 40;
const MAX_IDLE_CUTS: usize = 60;

impl Node<'_> {
    pub fn examine(&mut self, stop: Stop) -> Result<Split, End> {
        let mut rounds = 0;
        let mut last_violation = f64::INFINITY;
        let mut shrinkage = 1.0;
        let mut may_sweep_again = true;
        loop {
            stop().map_or(Ok(()), |reason| Err(End::Undecided(reason)))?;
            self.settle()?;
            if let Some(goal) = self.goal.take() {
                self.share_a_sweep(&goal.fact)?;
                self.index_premises(goal.fact.alternatives().len());
                let split = self.has_depth_left().then_some(Split::Cases(goal));
                return split.ok_or(End::Undecided(Reason::TooLarge));
            }
            if self.summarise_goals(stop)? {
                continue;
            }
            if self.atoms.relaxation.width() > MAX_COLUMNS {
                let contradiction = self.atoms.relaxation.by_cancelling();
                return Err(contradiction.map_or(End::Undecided(Reason::TooLarge), End::Closed));
            }
            if self.find_bounds() || self.atoms.find_poles(&self.waiting) {
                continue;
            }
            if rounds == 0 && self.history.is_fresh() {
                by_the_corner(&self.atoms, stop).map_or(Ok(()), Err)?;
            }
            let mut optimum = self.solve_with_cuts(stop)?;
            self.look_for_counterexample(&optimum)?;
            if self.atoms.relaxation.is_cramped {
                let stuck = || Reason::Stuck(self.variables_at(&optimum.point));
                return Err(End::Undecided(self.unbounded(|_| true).unwrap_or_else(stuck)));
            }
            let mut flaws = self.flaws(&optimum);
            let has_progress = match optimum.violation > 0.0 {
                true => optimum.violation < (1.0 - PROGRESS) * last_violation,
                false => shrinkage > PROGRESS / 2.0,
            };
            if rounds > 0 && self.is_algebra_due(&optimum, &flaws) {
                match self.reason_algebraically(&optimum, &flaws, stop)? {
                    Some(better) => optimum = better,
                    None => continue,
                }
                flaws = self.flaws(&optimum);
            }
            if !has_progress
                || rounds == MAX_ROUNDS
                || self.is_blocked_by_a_choice(&optimum, rounds)
            {
                if self.summarise_further(&mut may_sweep_again, stop)? {
                    (rounds, last_violation) = (0, f64::INFINITY);
                    continue;
                }
                self.drop_idle_cuts(&optimum);
                self.history.solved += 1;
                return self.choose_split(&optimum, &flaws);
            }
            last_violation = optimum.violation;
            shrinkage = self.tighten(&optimum, &flaws, stop)?;
            rounds += 1;
        }
    }

    /// No envelope can make up for a disjunction that the relaxation ignores.
    fn is_blocked_by_a_choice(&self, optimum: &Optimum, rounds: usize) -> bool {
        let is_ripe = |place: usize| {
            rounds > 0 || !self.history.is_fresh() || self.choices[place].given.role == Role::Goal
        };
        self.urgent_choice(optimum).is_some_and(is_ripe)
    }

    /// Solves, and adds tangents for as long as they help.
    fn solve_with_cuts(&mut self, stop: Stop) -> Result<Optimum, Fact> {
        let mut optimum = self.atoms.relaxation.solve()?;
        for round in (0..MAX_CUT_ROUNDS).take_while(|_| stop().is_none()) {
            let nonlinear =
                |flaw: &Flaw| flaw.is_used && self.atoms.list[flaw.column].kind.is_nonlinear();
            let flaws: Vec<Flaw> = self.flaws(&optimum).into_iter().filter(nonlinear).collect();
            let most = if optimum.violation > 0.0 { TANGENTS_PER_ROUND } else { flaws.len() };
            let cuts =
                flaws.iter().take(most).filter(|it| self.atoms.cut(it.column, &optimum.point));
            if cuts.count() + self.atoms.cut_broken_lines(&optimum.point) == 0 {
                break;
            }
            let before = std::mem::replace(&mut optimum, self.atoms.relaxation.solve()?).violation;
            if round > 0 && optimum.violation >= (1.0 - PROGRESS / 4.0) * before {
                break;
            }
        }
        Ok(optimum)
    }

    /// The loose envelopes, those first that cost the most.
    pub(super) fn flaws(&self, optimum: &Optimum) -> Vec<Flaw> {
        let mut flaws = Vec::new();
        for (column, atom) in self.atoms.list.iter().enumerate().take(optimum.point.len()) {
            let span = self.atoms.relaxation.column(column);
            let has_width = |input: &usize| self.atoms.relaxation.spans[*input].width() > 0.0;
            let is_loose = self.gap_of(column).is_some()
                || (atom.kind.is_nonlinear() && atom.kind.inputs().iter().any(has_width));
            if is_loose {
                let error =
                    (optimum.point[column] - self.atoms.true_value(column, &optimum.point)).abs();
                let is_used = error > 1e-9 * span.width() + 1e-14 * optimum.point[column].abs();
                let room = self.gap_of(column).map_or(1e-6 * span.width(), |gap| {
                    let (lower, upper) = self.atoms.relaxation.spans[gap].range();
                    -lower * upper / (upper - lower)
                });
                let cost = optimum.leverage[column] * (error + room);
                let share = error / (span.first_width + error + 1e-300);
                flaws.push((
                    if is_used { cost + 1e-12 * share } else { 1e-12 * cost },
                    Flaw { column, is_used },
                ));
            }
        }
        flaws.sort_by(|a, b| b.1.is_used.cmp(&a.1.is_used).then(b.0.total_cmp(&a.0)));
        flaws.into_iter().map(|(_, flaw)| flaw).collect()
    }

    fn drop_idle_cuts(&mut self, optimum: &Optimum) {
        let relaxation = &mut self.atoms.relaxation;
        let cuts = relaxation.entries().filter(|entry| matches!(entry.origin, Origin::Cut(_)));
        let mut idle: Vec<usize> = cuts
            .filter(|entry| {
                entry.row.value_at(&optimum.point) > 1e-6 * relaxation.scale_of(&entry.row)
            })
            .map(|entry| entry.fact.address())
            .collect();
        idle.truncate(idle.len().saturating_sub(MAX_IDLE_CUTS));
        relaxation.retire(|entry| idle.contains(&entry.fact.address()));
    }
}
