//! How far the secret runs can have got at each step, in a few directions.
//!
//! Each step's bounds follow from the last step's and the walls, so that the prover needs one step
//! to show them.

use opacert_lp::{Affine, Lp, Status};
use opacert_model::{Interval, Rational};
use opacert_numeric::decimal::simplest;

use super::part::{Part, composed};

/// Each output is also bounded as it would be so many steps on, which keeps its own bound tight.
const FORESIGHT: usize = 2;
/// A bound is moved out by between these shares of the size of its terms.
const PADDING: (f64, f64) = (1e-7, 1e-5);

pub struct Reach<'a> {
    part: &'a Part,
    /// The first weight of each is 1 or −1. Each state and its negative come first.
    directions: Vec<Affine>,
    /// The greatest value in each direction at each step, for as long as that is worth knowing.
    bounds: Vec<Vec<Rational>>,
    /// The same at any step.
    lasting: Vec<Option<Rational>>,
}

impl<'a> Reach<'a> {
    pub fn from(part: &'a Part, at_the_start: impl Fn(&Affine) -> Interval) -> Self {
        let states = part.states();
        let mut forms: Vec<Affine> = (0..states).map(Affine::term).collect();
        forms.extend(part.window.iter().cloned());
        for output in &part.outputs {
            let later = |form: &Affine| {
                let mut later = composed(form, &part.next);
                later.weights.split_off(&states);
                Some(later)
            };
            forms.extend(std::iter::successors(Some(output.clone()), later).take(1 + FORESIGHT));
        }
        let mut directions = Vec::new();
        for form in forms.iter().flat_map(|form| [form.clone(), form.negated()]) {
            directions
                .extend(normalised(&form).map(|it| it.0).filter(|it| !directions.contains(it)));
        }
        let first: Vec<Rational> = directions.iter().map(|it| at_the_start(it).upper).collect();
        let mut this =
            Self { part, lasting: vec![None; directions.len()], bounds: Vec::new(), directions };
        for limit in &part.window {
            if let Some((at, factor)) = this.place(&limit.negated()) {
                this.cap(at, &limit.constant / factor);
            }
        }
        for at in 0..this.directions.len() {
            let most = |(state, weight): (&usize, &Rational)| {
                Some(
                    weight.abs()
                        * this.lasting[2 * state + usize::from(weight.is_negative())].as_ref()?,
                )
            };
            let most: Option<Rational> = this.directions[at].weights.iter().map(most).sum();
            let kept = this.is_conserved(at).then(|| first[at].clone());
            most.into_iter().chain(kept).for_each(|bound| this.cap(at, bound));
        }
        this.bounds.push(this.capped(first));
        this
    }

    fn cap(&mut self, at: usize, bound: Rational) {
        self.lasting[at] = Some(self.lasting[at].take().into_iter().fold(bound, Rational::min));
    }

    fn capped(&self, bounds: Vec<Rational>) -> Vec<Rational> {
        let each = bounds.into_iter().zip(&self.lasting);
        each.map(|(bound, cap)| cap.iter().cloned().fold(bound, Rational::min)).collect()
    }

    fn is_conserved(&self, at: usize) -> bool {
        composed(&self.directions[at], &self.part.next) == self.directions[at]
    }

    /// The form's direction, and how many times that it is. `None` for a constant.
    fn place(&self, form: &Affine) -> Option<(usize, Rational)> {
        let (direction, factor) = normalised(form)?;
        Some((self.directions.iter().position(|it| *it == direction)?, factor))
    }

    pub fn extend_to(&mut self, last: usize) {
        while self.bounds.len() <= last
            && let Some(next) = self.bounds.last().and_then(|bounds| self.after(bounds))
        {
            self.bounds.push(next);
        }
    }

    /// `None` once nothing is known beyond the lasting bounds.
    fn after(&self, bounds: &[Rational]) -> Option<Vec<Rational>> {
        let (part, states) = (self.part, self.part.states());
        bounds.iter().zip(&self.lasting).find(|(bound, cap)| Some(*bound) != cap.as_ref())?;
        let sides = bounds.chunks(2).take(states).map(|it| (-it[1].to_f64(), it[0].to_f64()));
        let sides: Vec<(f64, f64)> = sides.chain(part.input_ranges.iter().copied()).collect();
        let mut lp = Lp::new(&sides);
        let now =
            self.directions.iter().zip(bounds).map(|(it, most)| it.negated().shifted(most.clone()));
        let next = part.window.iter().map(|limit| composed(limit, &part.next));
        for limit in now.skip(2 * states).chain(next).chain(part.input_limits.iter().cloned()) {
            lp.add_row(&limit.row());
        }
        let most = |direction: &Affine| {
            let goal = composed(direction, &part.next).row();
            (lp.maximize(&goal.weights) == Status::Optimal).then_some(())?;
            let size =
                goal.span(|at| sides[at].0.abs().max(sides[at].1.abs())) + goal.constant.abs();
            let most = goal.value_at(&lp.point());
            (most + size)
                .is_finite()
                .then(|| simplest(most + PADDING.0 * size, most + PADDING.1 * size))
        };
        Some(self.capped(self.directions.iter().map(most).collect::<Option<_>>()?))
    }

    fn bound(&self, step: Option<usize>, at: usize) -> Option<&Rational> {
        step.and_then(|it| self.bounds.get(it)).map(|it| &it[at]).or(self.lasting[at].as_ref())
    }

    /// The range of an output or a wall at a step, or with `None` at any.
    pub fn range(&self, step: Option<usize>, form: &Affine) -> (f64, f64) {
        let most = |form: &Affine| {
            let rise = self.place(form).map_or(0.0, |(at, factor)| {
                self.bound(step, at).map_or(f64::INFINITY, |it| it.to_f64() * factor.to_f64())
            });
            form.constant.to_f64() + rise
        };
        (-most(&form.negated()), most(form))
    }

    /// What holds then, apart from the window. Each is at least zero.
    pub fn rows(&self, step: Option<usize>) -> Vec<Affine> {
        let row = |(at, direction): (usize, &Affine)| {
            let bound = self.bound(step, at)?;
            (Some(bound) != self.lasting[at].as_ref() || self.is_conserved(at))
                .then(|| direction.negated().shifted(bound.clone()))
        };
        self.directions.iter().enumerate().filter_map(row).collect()
    }
}

/// The weights over the size of the first, and that size.
fn normalised(form: &Affine) -> Option<(Affine, Rational)> {
    let factor = form.weights.values().next()?.abs();
    Some((Affine { constant: Rational::ZERO, ..form.scaled(&factor.pow(-1)) }, factor))
}
