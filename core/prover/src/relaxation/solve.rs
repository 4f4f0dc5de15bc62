//! Solving the relaxation in floats.

use opacert_kernel::rules::Side;
use opacert_lp::{Constraint, Lp, Status};
use opacert_numeric::decimal::on_grid;

use super::program::Program;
use super::{Bound, Exact, Origin, Relaxation};
use crate::fact::{Fact, Rule, sign_of, signed};
use crate::tuning::{MAX_EXACT_COLUMNS, NOISE, RESCALE_AT, TIGHT, WORTHWHILE_GAIN};

/// The point of the relaxation that is most like a counterexample.
pub struct Optimum {
    pub point: Vec<f64>,
    /// By how much the goal holds there; zero if there is none.
    pub violation: f64,
    /// For each column, how fast that would fall if its envelope were drawn in.
    pub leverage: Vec<f64>,
}

/// The bounds that are worth proving exactly, when the optimum seems to be at one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Snap {
    Zero,
    ShortDecimal,
}

impl Relaxation {
    /// The error is a contradiction.
    pub fn solve(&mut self) -> Result<Optimum, Fact> {
        if self.program.is_none() {
            self.by_cancelling().map_or(Ok(()), Err)?;
        }
        let objective = [(self.columns.len(), 1.0)];
        while self.has_open_columns() && self.lacks_room(&objective)? && self.widen() {}
        let is_shrunk = |column: &super::Column| {
            let (lower, upper) = column.outer;
            let width = self.spans[column.span].width();
            width > 0.0
                && width < RESCALE_AT * (upper - lower)
                && upper - lower > 1e-10 * upper.abs()
        };
        let retired = self.entries.iter().filter(|(_, is_live)| !is_live).count();
        if self.columns.iter().any(is_shrunk) {
            self.rescale();
        } else if retired > 100 + self.entries.len() / 2 {
            self.rebuild();
        }
        if self.maximize(&objective)? != Status::Optimal {
            self.is_cramped |= !self.ends_in_the_way().is_empty();
            self.rescale();
            if self.maximize(&objective)? != Status::Optimal {
                // Far out, the numbers of curves are too long for the exact method.
                let is_curved = self.entries().any(|it| matches!(it.origin, Origin::Cut(_)));
                self.is_cramped |= self.has_open_columns() && is_curved;
                if !self.is_cramped
                    && self.columns.len() <= MAX_EXACT_COLUMNS / 3
                    && let Exact::Closed(contradiction) = self.solve_exactly()
                {
                    return Err(contradiction);
                }
                self.is_cramped |= self.has_open_columns();
            }
        }
        let (support, at_bounds) = self.support();
        let program = self.program.as_ref().expect("it has been solved");
        let mut point = program.lp.point();
        let margin = point.pop().expect("the margin is a column");
        if margin < 100.0 * TIGHT
            && let Some(contradiction) = self.contradiction(&support, &at_bounds)
        {
            return Err(contradiction);
        }
        let mut leverage = vec![0.0; point.len()];
        for (index, multiplier) in support {
            let entry = &self.entries[index].0;
            if let Origin::Envelope(column) | Origin::Cut(column) = entry.origin {
                leverage[column] += (multiplier * entry.row.weight(column)).abs();
            }
        }
        for (constraint, multiplier) in program.lp.multipliers(NOISE) {
            if let Constraint::Lower(column) | Constraint::Upper(column) = constraint
                && column < point.len()
            {
                leverage[column] += multiplier;
            }
        }
        Ok(Optimum { point, violation: margin * program.unit, leverage })
    }

    /// Whether the program has no point with a margin, although no contradiction was found.
    fn lacks_room(&mut self, objective: &[(usize, f64)]) -> Result<bool, Fact> {
        if self.maximize(objective)? != Status::Optimal {
            return Ok(true);
        }
        let margin = self.program.as_ref().expect("it has been solved").lp.value(self.width());
        Ok(margin < TIGHT)
    }

    /// Pushes one bound of a span as far as the rows allow, and returns a point that attains it.
    pub fn tighten(
        &mut self,
        index: usize,
        side: Side,
        snap: Snap,
    ) -> Result<Option<Vec<f64>>, Fact> {
        let (form, sign) = (self.spans[index].form.clone(), sign_of(side));
        let objective: Vec<_> =
            form.row.weights.iter().map(|(column, weight)| (*column, -sign * weight)).collect();
        if self.maximize(&objective)? != Status::Optimal {
            return Ok(None);
        }
        let point = self.program.as_ref().expect("it has been solved").lp.point();
        let span = &self.spans[index];
        let (best, least, width) =
            (sign * form.row.value_at(&point), span.bounds[side as usize].least, span.width());
        let round = if snap == Snap::Zero { 0.0 } else { on_grid(best, 1e-3 * width, f64::round) };
        let snaps = (best - round).abs() <= 0.1 * TIGHT * span.first_width && least < round;
        let stake = if snap == Snap::Zero { width.min(-2.0 * least) } else { width };
        if snaps || best - least > WORTHWHILE_GAIN * stake || (least < 0.0 && best > 0.0) {
            let (support, at_bounds) = self.support();
            let is_close = |bound: &Bound| best - bound.least < 1e-3 * (width - (best - least));
            let bound = (self.bound_in_floats(&form, side, &support, 6).filter(is_close))
                .or_else(|| self.bound_in_floats(&form, side, &support, 15));
            let exact = (snaps || bound.as_ref().is_some_and(Bound::is_open)).then(|| {
                let premises =
                    self.exact_multipliers(&signed(side, &form.exact), &support, &at_bounds);
                self.exact_bound(&form.exact, side, premises)
            });
            for bound in bound.into_iter().chain(exact.flatten()) {
                self.improve(index, side, bound);
            }
        }
        Ok(Some(point))
    }

    /// Infeasible only if that could not be proved.
    fn maximize(&mut self, objective: &[(usize, f64)]) -> Result<Status, Fact> {
        if self.program.is_none() {
            self.rebuild();
        }
        let status = self.program.as_mut().expect("it has been built").lp.maximize(objective);
        if status == Status::Infeasible {
            let (support, at_bounds) = self.support();
            return self.contradiction(&support, &at_bounds).map_or(Ok(status), Err);
        }
        Ok(status)
    }

    /// The last solve's multipliers of rows, and the columns whose real bounds have one.
    fn support(&self) -> (Vec<(usize, f64)>, Vec<usize>) {
        let (mut rows, mut at_bounds) = (Vec::new(), Vec::new());
        for (constraint, multiplier) in self.program.iter().flat_map(|it| it.lp.multipliers(NOISE))
        {
            match constraint {
                Constraint::Row(index) => rows.push((index, multiplier)),
                _ if self.open_end(constraint).is_some() => {}
                Constraint::Lower(column) | Constraint::Upper(column) => at_bounds.push(column),
            }
        }
        (rows, at_bounds)
    }

    /// Starts afresh, with tolerances that are relative to the present ranges.
    fn rescale(&mut self) {
        let mut bounds = Vec::new();
        for column in &mut self.columns {
            column.outer = self.spans[column.span].range();
            bounds.extend(self.spans[column.span].real_facts());
        }
        self.outer = Fact::lazy(Rule::Bundle, bounds);
        self.program = None;
    }

    /// Builds the program without the retired rows, at the old basis as far as it is left.
    fn rebuild(&mut self) {
        let mut next = 0..;
        let places: Vec<_> =
            self.entries.iter().map(|(_, is_live)| is_live.then(|| next.next())?).collect();
        let old_basis = self.program.take().map(|old| {
            let kept = old.lp.basis().iter().filter_map(|constraint| match constraint {
                Constraint::Row(index) => places[*index].map(Constraint::Row),
                bound => Some(*bound),
            });
            kept.collect::<Vec<_>>()
        });
        self.entries.retain(|(_, is_live)| *is_live);
        self.columns.iter_mut().for_each(|column| column.first_entry = 0);

        let ordered = |(lower, upper): (f64, f64)| (lower.min(upper), upper.max(lower));
        let mut ranges: Vec<_> =
            (0..self.columns.len()).map(|column| ordered(self.column(column).range())).collect();
        let frames = ranges
            .iter()
            .map(|(lower, upper)| (0.5 * (lower + upper), 0.5 * (upper - lower)))
            .collect();
        ranges.push((0.0, 2.0));
        let mut program = Program { lp: Lp::new(&ranges), frames, unit: 0.0 };
        self.entries.iter().for_each(|(entry, _)| program.add(entry));
        old_basis.into_iter().for_each(|basis| program.lp.install(&basis));
        self.program = Some(program);
    }
}
