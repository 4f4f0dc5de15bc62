//! Chooses how to split a node, and makes its children.

use std::sync::Arc;

use opacert_kernel::rules::Side;
use opacert_kernel::{Formula, Inequality, Statement};
use opacert_numeric::decimal::{shortest, simplest_near};

use super::{End, Flaw, Node};
use crate::atoms::Kind;
use crate::choice::Choice;
use crate::fact::{Fact, MAX_DEPTH, SIDES, signed};
use crate::givens::{Given, Role};
use crate::outcome::Reason;
use crate::relaxation::{Bound, Exact, Optimum};
use crate::tuning::{FARTHEST_SPLIT, NARROWEST};

/// With no more open cases than this, they are all settled before a range is split: on each the
/// claim is smooth, and only then can a tight bound be proved.
const FEW_CASES: usize = 8;
/// Depths kept free for assumptions that are made in passing.
const SPARE_DEPTH: usize = 100;

pub enum Split {
    /// Into the alternatives of a disjunction.
    Cases(Given),
    /// At a value of a span. The side `first` is searched first; the value itself goes above.
    Span { span: usize, at: f64, first: Side, role: Role },
}

impl Split {
    pub fn branches(&self) -> usize {
        match self {
            Self::Cases(given) => given.fact.alternatives().len(),
            Self::Span { .. } => 2,
        }
    }

    /// Empty for any other split.
    pub fn cases_of_the_goal(&self) -> &[Formula] {
        match self {
            Self::Cases(Given { fact, role: Role::Goal, .. }) => fact.alternatives(),
            _ => &[],
        }
    }

    /// The contradiction, given the opposite of each branch's assumption.
    pub fn conclude(&self, mut denials: Vec<Fact>) -> Fact {
        match self {
            Self::Cases(given) => given.fact.exhausted(denials),
            Self::Span { .. } => denials.remove(0).exhausted(denials),
        }
    }
}

impl Node<'_> {
    /// Makes this node the child with that number, and returns its assumption.
    pub fn enter(&mut self, split: &Split, branch: usize) -> Fact {
        match *split {
            Split::Cases(ref given) => {
                let statement = self.table.statement(given.fact.alternatives()[branch]);
                let case = self.assume(statement, given.role.once_chosen());
                if given.role == Role::Definition {
                    let keyed = |part: Fact| (self.table.formula(part.statement()), part);
                    Arc::make_mut(&mut self.chosen)
                        .extend(case.parts(self.table).into_iter().map(keyed));
                }
                case
            }
            Split::Span { span, at, first, role } => {
                let side = SIDES[first as usize ^ branch];
                let form = self.atoms.relaxation.spans[span].form.clone();
                let value = signed(side, &form.exact.clone().shifted(-shortest(at)));
                let half = Inequality { value, strict: side == Side::Below };
                let assumption = self.assume(Statement::Inequality(half), role);
                let bound = Bound::of(assumption.clone(), &form.exact, side);
                self.atoms.relaxation.improve(span, side, bound);
                assumption
            }
        }
    }

    pub(super) fn has_depth_left(&self) -> bool {
        self.depth + SPARE_DEPTH < MAX_DEPTH
    }

    pub(super) fn choose_split(&mut self, optimum: &Optimum, flaws: &[Flaw]) -> Result<Split, End> {
        let point = &optimum.point;
        if self.has_depth_left() {
            if let Some(broken) = self.urgent_choice(optimum) {
                return Ok(Split::Cases(self.choices.remove(broken).given));
            }
            let mut used = flaws.iter().filter(|flaw| flaw.is_used);
            if let Some(split) = self
                .split_domain(point)
                .or_else(|| self.split_near_pole(point))
                .or_else(|| self.split_floor(point))
                .or_else(|| used.find_map(|flaw| self.split_column(flaw.column, flaws, point)))
                .or_else(|| self.split_for_sweep(point))
            {
                return Ok(split);
            }
            // The relaxation's optimum is true to within rounding, so the claim is tight or false.
            self.try_hard_for_counterexample(optimum)?;
            if let Some(split) =
                self.split_dormant(point).or_else(|| self.split_any_case(flaws, point))
            {
                return Ok(split);
            }
        }
        match self.atoms.relaxation.solve_exactly() {
            Exact::Closed(contradiction) => return Err(End::Closed(contradiction)),
            Exact::Point(point) => self.try_point(&point)?,
            Exact::Unknown => {}
        }
        let split = flaws.iter().find_map(|flaw| self.split_column(flaw.column, flaws, point));
        split.filter(|_| self.has_depth_left()).ok_or_else(|| {
            let stuck = || Reason::Stuck(self.variables_at(point));
            End::Undecided(self.lack_of_bounds(flaws).unwrap_or_else(stuck))
        })
    }

    /// A disjunction that the optimum breaks, premises first; or one that would give it a goal.
    pub(super) fn urgent_choice(&self, optimum: &Optimum) -> Option<usize> {
        let is_goal = |choice: &Choice| choice.given.role == Role::Goal;
        let broken: Vec<usize> = (0..self.choices.len())
            .filter(|place| self.choices[*place].margin(&optimum.point) < 0.0)
            .collect();
        if broken.is_empty() {
            return self.choices.iter().position(is_goal).filter(|_| optimum.violation == 0.0);
        }
        // A term inside an `if` or an alternative may not matter, so those are split first.
        let column_of = |term| self.atoms.relaxation.column_of(term);
        let columns = self.rows.iter().flat_map(|row| row.fact.terms()).filter_map(column_of);
        let is_needed = self.atoms.upstream(columns);
        let matters =
            |choice: &Choice| choice.defines.and_then(column_of).is_none_or(|it| is_needed[it]);
        let needed = broken.iter().copied().filter(|place| matters(&self.choices[*place]));
        (needed.min_by_key(|place| is_goal(&self.choices[*place])))
            .or_else(|| self.choices.iter().position(matters))
            .or(Some(broken[0]))
    }

    fn split_floor(&self, point: &[f64]) -> Option<Split> {
        (0..point.len()).any(|column| self.atoms.is_floor(column)).then_some(())?;
        let cases = self.atoms.whole_cases(&self.atoms.signatures(&self.query.variables), point)?;
        Some(Split::Cases(Given::new(cases, Role::Premise)))
    }

    fn split_any_case(&mut self, flaws: &[Flaw], point: &[f64]) -> Option<Split> {
        let gap = flaws.iter().find_map(|flaw| self.gap_of(flaw.column));
        gap.map(|gap| self.at(self.middle_hinge(gap, flaws), 0.0, point))
            .or_else(|| Some(Split::Cases(self.choices.pop()?.given)))
    }

    /// The span whose sign decides a hinge that is still open.
    pub(super) fn gap_of(&self, column: usize) -> Option<usize> {
        match &*self.atoms.list[column].kind {
            Kind::Hinge { gap, .. } if !self.atoms.is_settled_hinge(column) => Some(*gap),
            _ => None,
        }
    }

    /// Of the open hinges that differ from this one by a constant, as a table's do, the one that settles half.
    fn middle_hinge(&self, gap: usize, flaws: &[Flaw]) -> usize {
        let row = |span: &usize| &self.atoms.relaxation.spans[*span].form.row;
        let gaps = flaws.iter().filter_map(|flaw| self.gap_of(flaw.column));
        let mut parallel: Vec<usize> =
            gaps.filter(|it| row(it).weights == row(&gap).weights).collect();
        parallel.sort_by(|a, b| row(a).constant.total_cmp(&row(b).constant));
        if parallel.len() > FEW_CASES { parallel[parallel.len() / 2] } else { gap }
    }

    fn split_column(&mut self, column: usize, flaws: &[Flaw], point: &[f64]) -> Option<Split> {
        if let Some(gap) = self.gap_of(column) {
            return Some(self.at(self.middle_hinge(gap, flaws), 0.0, point));
        }
        let hinges = flaws.iter().filter(|flaw| self.gap_of(flaw.column).is_some()).count();
        if hinges + self.choices.len() <= FEW_CASES
            && let Some(split) = self.split_any_case(flaws, point)
        {
            return Some(split);
        }
        let spans = &self.atoms.relaxation.spans;
        let twins = self.atoms.twins_of(column).filter(|twin| spans[twin.gap].straddles_zero());
        let mut close = twins.filter(|twin| {
            twin.arguments.is_some_and(|[a, _]| {
                spans[a].is_open() || spans[twin.gap].width() < 1.9 * spans[a].width()
            })
        });
        if let Some(twin) = close.next() {
            return Some(self.at(twin.gap, 0.0, point));
        }
        let share = |span: &&usize| spans[**span].width() / spans[**span].first_width;
        let inputs =
            self.atoms.list[column].kind.inputs().iter().filter(|span| self.is_splittable(**span));
        let widest = *inputs.max_by(|a, b| share(a).total_cmp(&share(b)))?;
        Some(self.near_middle(widest, point))
    }

    pub(super) fn is_splittable(&self, span: usize) -> bool {
        let span = &self.atoms.relaxation.spans[span];
        if span.is_open() {
            return span
                .bounds
                .iter()
                .all(|it| it.is_open() || it.least < FARTHEST_SPLIT * span.first_width);
        }
        let (lower, upper) = span.range();
        span.width() > NARROWEST * lower.abs().max(upper.abs()).max(1e-9 * span.first_width)
    }

    /// Halfway between the point and the middle, or at zero, where functions turn and claims are tight.
    pub(super) fn near_middle(&self, index: usize, point: &[f64]) -> Split {
        let span = &self.atoms.relaxation.spans[index];
        let ((lower, upper), width) = (span.range(), span.width());
        if span.is_open() {
            return self.outward(index);
        }
        let at = 0.5 * span.at(point).max(lower).min(upper) + 0.25 * (lower + upper);
        let is_zero_inside = lower < -0.1 * width && upper > 0.1 * width;
        self.at(index, if is_zero_inside { 0.0 } else { simplest_near(at, 0.05 * width) }, point)
    }

    /// At zero, or else cuts a bounded part off a half-line. That part is searched first.
    fn outward(&self, index: usize) -> Split {
        let span = &self.atoms.relaxation.spans[index];
        let (first, sign) =
            if span.bounds[0].is_open() { (Side::Above, -1.0) } else { (Side::Below, 1.0) };
        let far = (4.0 * span.bounds[1 - first as usize].least).max(0.25 * span.first_width);
        let at = if span.straddles_zero() { 0.0 } else { sign * simplest_near(far, 0.2 * far) };
        Split::Span { span: index, at, first, role: Role::Branch }
    }

    fn at(&self, span: usize, at: f64, point: &[f64]) -> Split {
        let is_above = self.atoms.relaxation.spans[span].at(point) >= at;
        Split::Span { span, at, first: SIDES[usize::from(!is_above)], role: Role::Branch }
    }

    /// Parts the domain of a root, a logarithm or a reciprocal from what is outside it.
    fn split_domain(&self, point: &[f64]) -> Option<Split> {
        let span =
            self.dormant().find(|span| self.atoms.relaxation.spans[*span].straddles_zero())?;
        let Split::Span { span, at, first, .. } = self.at(span, 0.0, point) else {
            return None;
        };
        Some(Split::Span { span, at, first, role: Role::Premise })
    }

    /// Narrows a divisor until it is taken for a pole. Then bounds its quotients, after the cases that
    /// may give the divisor its sign.
    fn split_near_pole(&mut self, point: &[f64]) -> Option<Split> {
        let divisor = self.atoms.near_poles().map(|it| it.1).find(|it| self.is_splittable(*it));
        if let Some(divisor) = divisor.filter(|_| !self.waiting.is_empty()) {
            return Some(self.near_middle(divisor, point));
        }
        let quotient = self.atoms.open_quotient().filter(|span| self.is_splittable(*span))?;
        let cases = (self.choices.len() <= FEW_CASES).then(|| self.choices.pop()).flatten();
        Some(cases.map_or_else(|| self.near_middle(quotient, point), |it| Split::Cases(it.given)))
    }

    fn split_dormant(&self, point: &[f64]) -> Option<Split> {
        Some(self.near_middle(self.dormant().find(|span| self.is_splittable(*span))?, point))
    }
}
