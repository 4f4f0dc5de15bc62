//! How far the secret runs can have got at each step, in a few directions.
//!
//! Each step's bounds follow from the last step's and the walls, so that the prover needs one step
//! to show them.

use std::collections::BTreeSet;

use opacert_lp::{Affine, Constraint, Lp, Status};
use opacert_model::Rational;
use opacert_numeric::decimal::simplest;

use super::part::Part;

/// A bound is moved out by between these shares of the size of its terms.
const PADDING: (f64, f64) = (1e-7, 2e-6);

pub struct Reach<'a> {
    part: &'a Part,
    /// Those of every step: each state and its negative, then the walls' and the outputs'. The first
    /// weight of each is 1 or −1.
    directions: Vec<Affine>,
    /// The greatest value in each of them at any step.
    lasting: Vec<Option<Rational>>,
    /// Further directions for each of the first steps.
    further: Vec<Vec<Affine>>,
    /// In all of a step's directions, for as long as they say more than the lasting ones.
    bounds: Vec<Vec<Bound>>,
}

struct Bound {
    most: Rational,
    /// The places of the last step's bounds that it follows from.
    grounds: Vec<usize>,
}

impl<'a> Reach<'a> {
    /// `at_the_start` bounds a form from above.
    pub fn new(
        part: &'a Part,
        further: Vec<Vec<Affine>>,
        at_the_start: impl Fn(&Affine) -> Rational,
    ) -> Self {
        let states: Vec<Affine> = (0..part.states()).map(Affine::term).collect();
        let mut directions = Vec::new();
        for form in states.iter().chain(&part.window).chain(&part.outputs) {
            for (direction, _) in [form, &form.negated()].into_iter().filter_map(normalised) {
                directions.extend((!directions.contains(&direction)).then_some(direction));
            }
        }
        let lasting = vec![None; directions.len()];
        let mut this = Self { part, directions, lasting, further, bounds: Vec::new() };
        for limit in &part.window {
            if let Some((at, factor)) = this.place(&limit.negated()) {
                this.cap(at, &limit.constant / factor);
            }
        }
        for at in 0..this.directions.len() {
            let most = |(state, weight): (&usize, &Rational)| {
                let side = 2 * state + usize::from(weight.is_negative());
                Some(weight.abs() * this.lasting[side].as_ref()?)
            };
            let most: Option<Rational> = this.directions[at].weights.iter().map(most).sum();
            let kept = this.is_conserved(at).then(|| at_the_start(&this.directions[at]));
            most.into_iter().chain(kept).for_each(|bound| this.cap(at, bound));
        }
        let first = this.directions_at(0).map(at_the_start).enumerate();
        let first = first.map(|(at, most)| this.capped(at, most, Vec::new())).collect();
        this.bounds.push(first);
        this
    }

    fn directions_at(&self, step: usize) -> impl Iterator<Item = &Affine> {
        self.directions.iter().chain(self.further.get(step).into_iter().flatten())
    }

    fn lasting(&self, at: usize) -> Option<&Rational> {
        self.lasting.get(at)?.as_ref()
    }

    fn cap(&mut self, at: usize, bound: Rational) {
        self.lasting[at] = Some(self.capped(at, bound, Vec::new()).most);
    }

    fn capped(&self, at: usize, most: Rational, grounds: Vec<usize>) -> Bound {
        match self.lasting(at).filter(|cap| **cap <= most) {
            Some(cap) => Bound { most: cap.clone(), grounds: Vec::new() },
            None => Bound { most, grounds },
        }
    }

    fn is_conserved(&self, at: usize) -> bool {
        self.directions[at].composed(&self.part.next) == self.directions[at]
    }

    /// The form's direction, and how many times that it is. `None` for a constant.
    fn place(&self, form: &Affine) -> Option<(usize, Rational)> {
        let (direction, factor) = normalised(form)?;
        Some((self.directions.iter().position(|it| *it == direction)?, factor))
    }

    pub fn extend_to(&mut self, last: usize) {
        while self.bounds.len() <= last
            && let Some(next) = self.after(self.bounds.len() - 1)
        {
            self.bounds.push(next);
        }
    }

    /// `None` once nothing is known beyond the lasting bounds.
    fn after(&self, step: usize) -> Option<Vec<Bound>> {
        let (part, bounds, sides) = (self.part, &self.bounds[step], 2 * self.part.states());
        bounds.iter().enumerate().find(|(at, bound)| Some(&bound.most) != self.lasting(*at))?;
        let columns =
            bounds[..sides].chunks(2).map(|it| (-it[1].most.to_f64(), it[0].most.to_f64()));
        let columns: Vec<(f64, f64)> = columns.chain(part.input_ranges.iter().copied()).collect();
        let mut lp = Lp::new(&columns);
        let now = self.directions_at(step).zip(bounds).map(|(it, bound)| below(it, &bound.most));
        let next = part.window.iter().map(|limit| limit.composed(&part.next));
        for limit in now.skip(sides).chain(next).chain(part.input_limits.iter().cloned()) {
            lp.add_row(&limit.row());
        }
        let place = |(constraint, _)| match constraint {
            Constraint::Upper(column) => Some(2 * column).filter(|at| *at < sides),
            Constraint::Lower(column) => Some(2 * column + 1).filter(|at| *at < sides),
            Constraint::Row(row) => Some(sides + row).filter(|at| *at < bounds.len()),
        };
        let bound = |(at, direction): (usize, &Affine)| {
            let goal = direction.composed(&part.next).row();
            (lp.maximize(&goal.weights) == Status::Optimal).then_some(())?;
            let size = goal.span(|at| columns[at].0.abs().max(columns[at].1.abs()));
            let (most, size) = (goal.value_at(&lp.point()), size + goal.constant.abs());
            (most + size).is_finite().then_some(())?;
            // A column with no width has no multiplier, and one with no walls has no other bounds.
            let is_needed = |at: &usize| {
                let (lower, upper) = columns[at / 2];
                lower == upper || self.lasting(*at).is_none()
            };
            let grounds = lp.multipliers(0.0).into_iter().filter_map(place);
            let grounds = grounds.chain((0..sides).filter(is_needed)).collect();
            Some(self.capped(
                at,
                simplest(most + PADDING.0 * size, most + PADDING.1 * size),
                grounds,
            ))
        };
        self.directions_at(step + 1).enumerate().map(bound).collect()
    }

    /// The least value of a state, an output or a wall, or its negative: at a step, or with `None` at any.
    pub fn least(&self, step: Option<usize>, form: &Affine) -> f64 {
        let fall = self.place(&form.negated()).map_or(0.0, |(at, factor)| {
            let bound = step.and_then(|it| self.bounds.get(it)).map(|it| &it[at].most);
            bound.or(self.lasting(at)).map_or(f64::INFINITY, |it| it.to_f64() * factor.to_f64())
        });
        form.constant.to_f64() - fall
    }

    pub fn range(&self, step: Option<usize>, form: &Affine) -> (f64, f64) {
        (self.least(step, form), -self.least(step, &form.negated()))
    }

    /// For each step, what shows the least values of its forms, beside the window. Each is at least zero.
    pub fn shown(&self, forms: &[Vec<Affine>]) -> Vec<Vec<Affine>> {
        let conserved = (0..self.directions.len()).filter(|at| self.is_conserved(*at));
        let conserved =
            conserved.filter_map(|at| Some(below(&self.directions[at], self.lasting(at)?)));
        let (mut rows, mut needed) =
            (vec![Vec::from_iter(conserved); forms.len()], BTreeSet::new());
        for (step, (forms, bounds)) in forms.iter().zip(&self.bounds).enumerate().rev() {
            needed.extend(forms.iter().filter_map(|form| Some(self.place(&form.negated())?.0)));
            needed.retain(|at| Some(&bounds[*at].most) != self.lasting(*at));
            let own = self.directions_at(step).enumerate().filter(|(at, _)| needed.contains(at));
            rows[step].extend(own.map(|(at, direction)| below(direction, &bounds[at].most)));
            needed = needed.iter().flat_map(|at| &bounds[*at].grounds).copied().collect();
        }
        rows
    }
}

fn below(direction: &Affine, most: &Rational) -> Affine {
    direction.negated().shifted(most.clone())
}

/// The weights over the size of the first, and that size.
fn normalised(form: &Affine) -> Option<(Affine, Rational)> {
    let factor = form.weights.values().next()?.abs();
    Some((Affine { constant: Rational::ZERO, ..form.scaled(&factor.pow(-1)) }, factor))
}
