//! The linear program for a plan of a given length.
//!
//! With the offset w and its input v, a limit h(x) ≥ 0 holds for the decoy if
//! (1 − ε)·min h(x) + ε·h(w/ε) ≥ 0, and the gap in an output y is ε·y(w/ε) − ε·y(x). Both are linear
//! in ε, w and v, and so is the step w⁺ = ε·f(w/ε, v/ε).

use opacert_lp::{Affine, Lp, Row, Status};
use opacert_model::Rational;
use opacert_numeric::decimal::simplest;

use super::exact::Draft;
use super::part::{Part, Target, combined};
use super::reach::Reach;
use crate::observer::Observer;
use crate::starts::{Polytope, Side};
use crate::tuning::{GAME_ROUNDS, PLAN_COLUMNS};

/// The columns of ε, of the largest gap and of the margin. The free states of the first offset follow.
const SHARE: usize = 0;
const LEVEL: usize = 1;
const MARGIN: usize = 2;
const FIRST_FREE: usize = 3;

const MOST_SHARE: f64 = 0.9;
/// The share of δ that is left unused, and of each range that the planned run keeps from its ends.
/// Rounding may use up half of either.
const ROOM: f64 = 2e-5;
/// The share by which ε may grow on its way to a short decimal.
const ROUNDING: f64 = 5e-4;

/// The offset's part in an output, and the range of the secret run's output.
type Gap = (Row, (f64, f64));

pub struct Program<'a> {
    part: &'a Part,
    observer: &'a Observer,
    reach: &'a Reach<'a>,
    target: &'a Target,
    lp: Lp,
    most_share: f64,
    /// The offset and then its input at each step. The last input is the one at rest.
    course: Vec<Vec<Row>>,
    gaps: Vec<Vec<Gap>>,
    rests: bool,
}

impl<'a> Program<'a> {
    /// It asks nothing of the time after these steps.
    pub fn new(
        part: &'a Part,
        observer: &'a Observer,
        reach: &'a Reach<'a>,
        target: &'a Target,
        steps: usize,
        horizon: Option<usize>,
    ) -> Self {
        // The outputs spread, and one offset must be within δ of ε times them all.
        let ranges = part.outputs.iter().map(|it| reach.range(horizon.map(|_| steps), it));
        let spread: Vec<f64> = ranges.map(|(lower, upper)| 0.5 * (upper - lower)).collect();
        let most_share = MOST_SHARE.min(1.0 / observer.size(&spread));
        let margin = ROOM * most_share;
        let mut columns = vec![(0.0, most_share), (0.0, 1.0 - ROOM), (0.0, margin)];
        let first: Vec<Row> = part
            .free
            .iter()
            .map(|it| new_column(&mut columns, first_range(reach, target, *it)))
            .collect();
        let mut free = vec![Row::default(); part.states()];
        part.free.iter().zip(first).for_each(|(state, column)| free[*state] = column);
        let mut offset: Vec<Row> = part.ties.iter().map(|it| lifted(it, &free)).collect();

        let hold = steps.div_ceil((PLAN_COLUMNS / part.input_ranges.len()).max(1)).max(1);
        let (mut course, mut inputs, mut limits) = (Vec::new(), Vec::new(), Vec::new());
        for step in 0..=steps {
            let is_new = step % hold == 0 || step == steps;
            if is_new {
                let ranges = part.input_ranges.iter();
                let ranges =
                    ranges.map(|it| (most_share * it.0.min(0.0), most_share * it.1.max(0.0)));
                inputs = ranges.map(|range| new_column(&mut columns, range)).collect();
            }
            let values = [&offset[..], &inputs].concat();
            limits.extend(part.input_limits.iter().filter(|_| is_new).map(|it| (step, it)));
            offset = part.next.iter().map(|it| lifted(it, &values)).collect();
            course.push(values);
        }
        let (mut lp, gaps) = (Lp::new(&columns), Vec::new());
        lp.set_bounds(MARGIN, margin, margin);
        let mut this =
            Self { part, observer, reach, target, lp, most_share, course, gaps, rests: false };
        target.iter().for_each(|(limit, least)| this.require(0, limit, least.to_f64()));
        limits.into_iter().for_each(|(step, limit)| this.require(step, limit, 0.0));
        (0..=steps).for_each(|step| this.require_of_the_decoy(step, Some(step)));
        this
    }

    /// That the decoy meets a limit, if the secret run does so by at least that much.
    fn require(&mut self, step: usize, limit: &Affine, least: f64) {
        let mut row = lifted(limit, &self.course[step]).shifted(least);
        row.add(-least, &Row::offset(SHARE, 0.0));
        // Only the inputs are rounded after the last solve, and a start may have to be at its limit.
        if row.columns().any(|it| it >= FIRST_FREE + self.part.free.len()) {
            row.add(-limit.row().span(|at| self.part.scales[at]), &Row::offset(MARGIN, 0.0));
        }
        self.lp.add_row(&row);
    }

    /// That with this step's offset it is within the walls and close, for the secret runs at `when`.
    fn require_of_the_decoy(&mut self, step: usize, when: Option<usize>) {
        let (part, reach) = (self.part, self.reach);
        for wall in part.walls.iter().filter(|_| when != Some(0)) {
            self.require(step, wall, reach.least(when, wall));
        }
        let gap = |output| (lifted(output, &self.course[step]), reach.range(when, output));
        self.gaps.push(part.outputs.iter().map(gap).collect());
        for (output, sign) in (0..part.outputs.len()).flat_map(|it| [(it, 1.0), (it, -1.0)]) {
            let mut gap = vec![0.0; part.outputs.len()];
            gap[output] = sign;
            self.cut(self.gaps.len() - 1, &gap);
        }
    }

    /// Bounds the gaps at a moment by the plane that touches the limit in this gap's direction.
    fn cut(&mut self, moment: usize, gap: &[f64]) {
        let mut row = Row::offset(LEVEL, 0.0);
        let each = self.observer.direction(gap).into_iter().zip(&self.gaps[moment]);
        for (weight, (offset, (lower, upper))) in each.filter(|it| it.0 != 0.0) {
            row.add(-weight, offset);
            row.add((weight * lower).min(weight * upper), &Row::offset(SHARE, 0.0));
        }
        self.lp.add_row(&row);
    }

    /// Makes the largest gap least. A Euclidean one takes further planes.
    pub fn is_feasible(&mut self) -> bool {
        for _ in 0..GAME_ROUNDS {
            if !self.most_share.is_normal() || self.lp.maximize(&[(LEVEL, -1.0)]) != Status::Optimal
            {
                return false;
            }
            let point = self.lp.point();
            let gaps = self.gaps.iter().map(|gaps| widest(gaps, &point)).enumerate();
            let wide: Vec<_> = gaps.filter(|(_, gap)| !self.is_close(gap)).collect();
            if wide.is_empty() {
                return true;
            }
            wide.iter().for_each(|(moment, gap)| self.cut(*moment, gap));
        }
        false
    }

    fn is_close(&self, gap: &[f64]) -> bool {
        self.observer.size(gap) <= 1.0 - 0.25 * ROOM
    }

    /// Whether the last offset can be an equilibrium that serves for ever.
    pub fn can_rest(&mut self) -> bool {
        let (part, last) = (self.part, self.course.len() - 1);
        let mut ranges = part.outputs.iter().map(|it| self.reach.range(None, it));
        if ranges.any(|(lower, upper)| (upper - lower).is_infinite()) {
            return false;
        }
        self.rests = true;
        self.require_of_the_decoy(last, None);
        for (state, next) in part.next.iter().enumerate() {
            let change = lifted(&next.minus(&Affine::term(state)), &self.course[last]);
            self.lp.add_row(&Row { is_equality: true, ..change });
        }
        self.is_feasible()
    }

    /// The solution, once ε and the first offset are short decimals.
    pub fn rounded(&mut self) -> Option<Draft> {
        let (part, share) = (self.part, self.lp.value(SHARE));
        let share = simplest(share, (1.0 + ROUNDING) * share);
        self.lp.set_bounds(SHARE, share.to_f64(), share.to_f64());
        self.is_feasible().then_some(())?;

        let side = |(limit, least): &(Affine, Rational)| {
            let constant = &share * &limit.constant + (Rational::ONE - &share) * least;
            Side { value: Affine { constant, ..limit.clone() }, is_strict: false }
        };
        let sides: Vec<Side> = self.target.iter().map(side).collect();
        let [allowed, _] = Polytope::of(&sides, &part.free).ok()??;
        let first = allowed.nearest(&self.lp.point()[FIRST_FREE..][..part.free.len()], &[])?;
        let mut free = vec![Affine::default(); part.states()];
        for (column, (state, value)) in (FIRST_FREE..).zip(part.free.iter().zip(first)) {
            self.lp.set_bounds(column, value.to_f64(), value.to_f64());
            free[*state] = Affine::constant(value);
        }
        let margin = 0.5 * self.lp.value(MARGIN);
        self.lp.set_bounds(MARGIN, margin, margin);
        self.lp.set_bounds(LEVEL, 0.0, 1.0 - 0.5 * ROOM);
        self.is_feasible().then_some(())?;

        let tied = |tie: &Affine| {
            Affine { constant: &share * &tie.constant, ..tie.clone() }.composed(&free).constant
        };
        let point = self.lp.point();
        let values = |rows: &Vec<Row>| rows.iter().map(|it| it.value_at(&point)).collect();
        Some(Draft {
            first: part.ties.iter().map(tied).collect(),
            course: self.course.iter().map(values).collect(),
            rests: self.rests,
            share,
        })
    }

    /// For each step, the forms of whose least values the solution needs more than the lasting ones.
    pub fn reliance(&self) -> Vec<Vec<Affine>> {
        let (part, reach, point) = (self.part, self.reach, self.lp.point());
        let at_a_step = |(values, gaps): (&Vec<Row>, &Vec<Gap>)| {
            let is_near = |wall: &&Affine| {
                let room = lifted(wall, values).value_at(&point)
                    + (1.0 - point[SHARE]) * reach.least(None, wall);
                room < 0.5 * point[MARGIN] * wall.row().span(|at| part.scales[at])
            };
            let mut forms: Vec<Affine> = part.walls.iter().filter(is_near).cloned().collect();
            let mut gaps = gaps.clone();
            for (at, output) in part.outputs.iter().enumerate() {
                let (lower, upper) = reach.range(None, output);
                for (side, form) in [output.clone(), output.negated()].into_iter().enumerate() {
                    let known = gaps[at].1;
                    gaps[at].1 = [(lower, known.1), (known.0, upper)][side];
                    if !self.is_close(&widest(&gaps, &point)) {
                        gaps[at].1 = known;
                        forms.push(form);
                    }
                }
            }
            forms
        };
        let mut forms: Vec<_> = self.course.iter().zip(&self.gaps).map(at_a_step).collect();
        forms.last_mut().filter(|_| self.rests).into_iter().for_each(Vec::clear);
        forms
    }
}

/// The widest gap in each output, at a point of the program.
fn widest(gaps: &[Gap], point: &[f64]) -> Vec<f64> {
    let each = |(offset, (lower, upper)): &Gap| {
        let [a, b] = [lower, upper].map(|end| offset.value_at(point) - point[SHARE] * end);
        if a.abs() > b.abs() { a } else { b }
    };
    gaps.iter().map(each).collect()
}

fn new_column(columns: &mut Vec<(f64, f64)>, range: (f64, f64)) -> Row {
    columns.push(range);
    Row::offset(columns.len() - 1, 0.0)
}

/// Holds the first offset of a free state, which is a decoy's start less a share of a secret one.
fn first_range(reach: &Reach, target: &Target, state: usize) -> (f64, f64) {
    let (lower, upper) = reach.range(Some(0), &Affine::term(state));
    let is_bound = |limit: &&Affine| limit.weights.keys().eq([&state]);
    let bounds = target.iter().map(|it| &it.0).filter(is_bound);
    let size = bounds.map(|it| it.constant.to_f64().abs()).fold(0.0, f64::max);
    let size = size + lower.abs().max(upper.abs());
    (-size, size)
}

/// ε·form(values/ε).
fn lifted(form: &Affine, values: &[Row]) -> Row {
    combined(form, values, &Row::offset(SHARE, 0.0))
}
