//! Works on a node until it ends, or until splitting it is the better use of time.

use super::{End, Node, Split};
use crate::algebra::Pool;
use crate::atoms::Kind;
use crate::fact::{Fact, SIDES, sign_of};
use crate::givens::Role;
use crate::outcome::Reason;
use crate::relaxation::{Optimum, Origin, Snap};
use crate::tuning::WORTHWHILE_GAIN;

const MAX_ROUNDS: usize = 30;
/// A round must take off this share of the violation, or of the ranges, to earn another.
const PROGRESS: f64 = 0.2;
/// Below the top of the tree, only so many columns have their inputs tightened in a round.
const TIGHTENED_PER_ROUND: usize = 4;
const PRODUCTS_PER_ROUND: usize = 8;
const MAX_CUT_ROUNDS: usize = 40;
/// Beyond this many columns, polynomial reasoning is only tried against a goal.
const SMALL: usize = 40;
const MAX_IDLE_CUTS: usize = 60;

/// What a node's ancestors have tried.
#[derive(Clone, Default)]
pub struct History {
    /// The nodes on the way here whose relaxation was solved, since the last fresh start.
    solved: usize,
    /// Polynomial reasoning is next tried when `solved` reaches this.
    algebra_due: usize,
    algebra_pause: usize,
}

impl History {
    pub fn is_fresh(&self) -> bool {
        self.solved == 0
    }
}

/// A column whose envelope is loose.
#[derive(Clone, Copy)]
pub struct Flaw {
    pub column: usize,
    /// Whether the relaxation's optimum makes use of the room.
    pub is_used: bool,
}

impl Node<'_> {
    /// `stop` says when the budget has run out.
    pub fn examine(&mut self, stop: &dyn Fn() -> Option<Reason>) -> Result<Split, End> {
        let mut rounds = 0;
        let mut last_violation = f64::INFINITY;
        let mut shrinkage = 1.0;
        loop {
            stop().map_or(Ok(()), |reason| Err(End::Undecided(reason)))?;
            self.settle()?;
            if let Some(goal) = self.goal.take() {
                return Ok(Split::Cases(goal));
            }
            let mut optimum = self.solve_with_cuts()?;
            self.look_for_counterexample(&optimum)?;
            let mut flaws = self.flaws(&optimum);
            let has_progress = match optimum.violation > 0.0 {
                true => optimum.violation < (1.0 - PROGRESS) * last_violation,
                false => shrinkage > PROGRESS,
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
    fn solve_with_cuts(&mut self) -> Result<Optimum, Fact> {
        let mut optimum = self.atoms.relaxation.solve()?;
        for round in 0..MAX_CUT_ROUNDS {
            let nonlinear =
                |flaw: &Flaw| flaw.is_used && self.atoms.list[flaw.column].kind.is_nonlinear();
            let flaws: Vec<Flaw> = self.flaws(&optimum).into_iter().filter(nonlinear).collect();
            let most = if optimum.violation > 0.0 { PRODUCTS_PER_ROUND } else { flaws.len() };
            if flaws
                .iter()
                .take(most)
                .filter(|flaw| self.atoms.cut(flaw.column, &optimum.point))
                .count()
                == 0
            {
                break;
            }
            let before = std::mem::replace(&mut optimum, self.atoms.relaxation.solve()?).violation;
            if round > 0 && optimum.violation >= (1.0 - PROGRESS / 2.0) * before {
                break;
            }
        }
        Ok(optimum)
    }

    /// The loose envelopes, those first that cost the most.
    fn flaws(&self, optimum: &Optimum) -> Vec<Flaw> {
        let mut flaws = Vec::new();
        for (column, atom) in self.atoms.list.iter().enumerate().take(optimum.point.len()) {
            let span = self.atoms.relaxation.column(column);
            let is_loose = match &*atom.kind {
                Kind::Hinge { .. } => !self.atoms.is_settled_hinge(column),
                kind => {
                    kind.is_nonlinear()
                        && kind
                            .inputs()
                            .iter()
                            .any(|input| self.atoms.relaxation.spans[*input].width() > 0.0)
                }
            };
            if is_loose {
                let error =
                    (optimum.point[column] - self.atoms.true_value(column, &optimum.point)).abs();
                let is_used = error > 1e-9 * span.width() + 1e-14 * optimum.point[column].abs();
                let cost = optimum.leverage[column] * (error + 1e-6 * span.width());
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

    /// Narrows the inputs of flawed columns by linear programs. Returns the mean share taken off.
    fn tighten(
        &mut self,
        optimum: &Optimum,
        flaws: &[Flaw],
        stop: &dyn Fn() -> Option<Reason>,
    ) -> Result<f64, Fact> {
        let has_leverage =
            flaws.iter().any(|flaw| flaw.is_used && optimum.leverage[flaw.column] > 0.0);
        let wanted = flaws
            .iter()
            .filter(|flaw| flaw.is_used && (!has_leverage || optimum.leverage[flaw.column] > 0.0));
        let mut columns: Vec<usize> = wanted.map(|flaw| flaw.column).collect();
        if self.history.is_fresh() || !has_leverage {
            columns = self.with_upstream(columns);
        } else {
            columns.truncate(TIGHTENED_PER_ROUND);
            columns.sort_unstable();
        }
        self.pair_curves(&columns, &optimum.point);

        let mut seen = Vec::from_iter(
            (optimum.point.len() == self.atoms.list.len()).then(|| optimum.point.clone()),
        );
        let (mut spans, mut shrinkage) = (Vec::new(), 0.0);
        for column in columns.into_iter().take_while(|_| stop().is_none()) {
            let kind = self.atoms.list[column].kind.clone();
            kind.inputs().iter().for_each(|span| self.atoms.relaxation.propagate(*span));
            let is_loose = kind.is_nonlinear()
                || (matches!(*kind, Kind::Hinge { .. }) && !self.atoms.is_settled_hinge(column));
            let snap = if kind.is_nonlinear() { Snap::ShortDecimal } else { Snap::Zero };
            let twins = self.atoms.twins.iter().filter(|twin| twin.columns.contains(&column));
            let of_twins: Vec<usize> = twins
                .flat_map(|twin| twin.arguments.into_iter().flatten().chain([twin.gap]))
                .collect();
            for span in kind.inputs().iter().filter(|_| is_loose).chain(&of_twins) {
                if !spans.contains(span) {
                    spans.push(*span);
                    shrinkage += self.tighten_span(*span, snap, &mut seen)?;
                }
            }
            self.atoms.renew(column);
        }
        if !self.waiting.is_empty() {
            for (_, span) in self.atoms.dormant.clone() {
                spans.push(span);
                shrinkage += self.tighten_span(span, Snap::Zero, &mut seen)?;
            }
        }
        Ok(shrinkage / spans.len().max(1) as f64)
    }

    /// Returns the share of the range that was taken off. `seen` has points of the relaxation.
    fn tighten_span(
        &mut self,
        index: usize,
        snap: Snap,
        seen: &mut Vec<Vec<f64>>,
    ) -> Result<f64, Fact> {
        let relaxation = &mut self.atoms.relaxation;
        let width = relaxation.spans[index].width();
        for side in SIDES {
            let span = &relaxation.spans[index];
            let near = span.bounds[side as usize].least + WORTHWHILE_GAIN * span.width();
            let near =
                if span.bounds[side as usize].least < 0.0 { near.min(-1e-6 * width) } else { near };
            let is_attained = seen
                .iter()
                .rev()
                .take(24)
                .any(|point| sign_of(side) * span.form.row.value_at(point) <= near);
            if !is_attained && (snap != Snap::Zero || span.straddles_zero()) {
                seen.extend(relaxation.tighten(index, side, snap)?);
            }
        }
        Ok(if width > 0.0 { 1.0 - relaxation.spans[index].width() / width } else { 0.0 })
    }

    /// The columns and all that their values are made from, in order.
    pub(super) fn with_upstream(&self, columns: Vec<usize>) -> Vec<usize> {
        let mut is_wanted = vec![false; self.atoms.list.len()];
        columns.into_iter().for_each(|column| is_wanted[column] = true);
        for column in (0..is_wanted.len()).rev() {
            for span in self.atoms.list[column]
                .kind
                .inputs()
                .iter()
                .filter(|_| is_wanted[column])
                .collect::<Vec<_>>()
            {
                self.atoms.relaxation.spans[*span]
                    .form
                    .row
                    .weights
                    .iter()
                    .for_each(|(input, _)| is_wanted[*input] = true);
            }
        }
        (0..is_wanted.len()).filter(|column| is_wanted[*column]).collect()
    }

    fn pair_curves(&mut self, columns: &[usize], point: &[f64]) {
        let is_single = |column: &&usize| {
            matches!(*self.atoms.list[**column].kind, Kind::Curve { .. })
                && !self
                    .atoms
                    .twins
                    .iter()
                    .any(|twin| twin.arguments.is_some() && twin.columns.contains(column))
        };
        let singles: Vec<usize> = columns.iter().filter(is_single).copied().collect();
        // A witness has one copy of the system only.
        if !singles.is_empty() && self.query.obligation != opacert_model::Obligation::NoDecoy {
            let signatures = self.atoms.signatures(&self.query.variables);
            singles
                .into_iter()
                .for_each(|column| self.atoms.pair_curve(column, &signatures, point));
        }
    }

    fn flawed_products(&self, optimum: &Optimum, flaws: &[Flaw]) -> Vec<usize> {
        let is_product =
            |flaw: &&Flaw| matches!(*self.atoms.list[flaw.column].kind, Kind::Product(_));
        let matters = |flaw: &&Flaw| {
            optimum.leverage[flaw.column] > 0.0 || (flaw.is_used && self.atoms.list.len() <= SMALL)
        };
        flaws
            .iter()
            .filter(is_product)
            .filter(matters)
            .map(|flaw| flaw.column)
            .take(PRODUCTS_PER_ROUND)
            .collect()
    }

    fn is_algebra_due(&self, optimum: &Optimum, flaws: &[Flaw]) -> bool {
        self.history.solved >= self.history.algebra_due
            && !self.flawed_products(optimum, flaws).is_empty()
    }

    /// `None` if there are new facts to settle first.
    fn reason_algebraically(
        &mut self,
        before: &Optimum,
        flaws: &[Flaw],
        stop: &dyn Fn() -> Option<Reason>,
    ) -> Result<Option<Optimum>, Fact> {
        self.incoming = self.algebra.power_definitions(&self.atoms);
        if !self.incoming.is_empty() {
            return Ok(None);
        }
        let mut products = self.flawed_products(before, flaws);
        self.algebra.link(&mut self.atoms);
        let mut optimum = self.atoms.relaxation.solve()?;
        let mut pool: Option<Pool> = None;
        let mut idle = 0;
        for _ in (0..MAX_CUT_ROUNDS).take_while(|_| stop().is_none()) {
            let more: Vec<usize> = self
                .flawed_products(&optimum, &self.flaws(&optimum))
                .into_iter()
                .filter(|column| !products.contains(column))
                .collect();
            let is_growing = !more.is_empty() && products.len() < 2 * PRODUCTS_PER_ROUND;
            if pool.is_none() || is_growing {
                products.extend(more);
                pool = Some(self.gather(&products)?);
                optimum = self.atoms.relaxation.solve()?;
            }
            if !pool
                .as_ref()
                .is_some_and(|pool| pool.cut(&mut self.atoms, products[0], &optimum.point))
            {
                break;
            }
            let last = std::mem::replace(&mut optimum, self.atoms.relaxation.solve()?).violation;
            idle = if optimum.violation < 0.95 * last { 0 } else { idle + 1 };
            if idle > if self.history.solved < 4 { 5 } else { 1 } {
                break;
            }
        }
        let helped = optimum.violation < (1.0 - PROGRESS) * before.violation;
        self.history.algebra_pause =
            if helped || self.history.solved < 4 { 0 } else { 2 * self.history.algebra_pause + 1 };
        self.history.algebra_due = self.history.solved + 1 + self.history.algebra_pause;
        Ok(Some(optimum))
    }

    fn gather(&mut self, products: &[usize]) -> Result<Pool, Fact> {
        let factors = self.algebra.prepare(&mut self.atoms, &self.query.variables, products);
        let is_relevant = |column: &usize| {
            let term = self.atoms.relaxation.term(*column);
            self.table.factors(term).iter().any(|factor| factors.contains(factor))
        };
        let twins = self
            .atoms
            .twins
            .iter()
            .filter(|twin| twin.arguments.is_none() && twin.columns.iter().any(is_relevant));
        let mut seen = Vec::new();
        for gap in twins.map(|twin| twin.gap).collect::<Vec<_>>() {
            self.tighten_span(gap, Snap::ShortDecimal, &mut seen)?;
        }
        Ok(self.algebra.pool(&self.atoms, &factors))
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
