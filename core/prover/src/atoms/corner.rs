//! Goals that fail only just, at a corner of the variables' box: that an empty tank stays at or above 0.
//!
//! A program's bounds on inner terms lose a little at each stage, and so never close such a goal.
//! Here each column in turn is put between two linear forms in the variables that are exact at the corner.

use opacert_kernel::rules::Side;
use opacert_kernel::{Inequality, Linear, Term};
use opacert_model::Rational;

use super::{Atoms, Kind};
use crate::fact::{Fact, SIDES, side_of, sign_of, signed};
use crate::givens::Role;
use crate::number::shortened_down;
use crate::relaxation::Origin;

/// Each form has a term for every variable.
const MOST_VARIABLES: usize = 24;
/// A goal is tight where it is this near zero, as a share of its scale.
const TIGHT: f64 = 1e-13;

struct Corner {
    /// For each column, the bound at which it is if it is a variable.
    sides: Vec<Option<Side>>,
    /// The columns' values there.
    point: Vec<f64>,
    /// For each column so far, that it is above a form and that it is below one.
    forms: Vec<[Fact; 2]>,
}

impl Atoms<'_> {
    /// The error is a contradiction.
    pub fn by_the_corner(&self) -> Result<(), Fact> {
        let is_nonlinear = self.list.iter().any(|atom| atom.kind.is_nonlinear());
        let Some(corner) = is_nonlinear.then(|| self.corner()).flatten() else { return Ok(()) };
        let mut goals =
            self.relaxation.entries().filter(|it| it.origin == Origin::Given(Role::Goal));
        let tight = goals.find(|goal| {
            goal.row.value_at(&corner.point).abs() <= TIGHT * self.relaxation.scale_of(&goal.row)
        });
        // On a copy, so that a try in vain leaves the search as it was.
        tight.and_then(|goal| self.clone().refute(&goal.fact, corner)).map_or(Ok(()), Err)
    }

    /// Each variable is at its lower bound, unless its upper one is zero.
    fn corner(&self) -> Option<Corner> {
        (!self.relaxation.has_open_columns()).then_some(())?;
        let mut corner =
            Corner { sides: Vec::new(), point: vec![0.0; self.list.len()], forms: Vec::new() };
        for (column, atom) in self.list.iter().enumerate() {
            let (lower, upper) = self.relaxation.column(column).range();
            let (side, end) =
                if upper == 0.0 { (Side::Below, upper) } else { (Side::Above, lower) };
            let is_variable = matches!(*atom.kind, Kind::Variable(_));
            corner.sides.push(is_variable.then_some(side));
            corner.point[column] =
                if is_variable { end } else { self.true_value(column, &corner.point) };
        }
        (corner.sides.iter().flatten().count() <= MOST_VARIABLES).then_some(corner)
    }

    fn refute(mut self, goal: &Fact, mut corner: Corner) -> Option<Fact> {
        for column in 0..self.list.len() {
            let kind = self.list[column].kind.clone();
            for (&span, side) in kind.inputs().iter().flat_map(|it| SIDES.map(|side| (it, side))) {
                let value = self.relaxation.spans[span].form.exact.clone();
                let premises = self.cancelling(&signed(side, &value).negated(), None, &corner)?;
                let bound = self.relaxation.exact_bound(&value, side, premises)?;
                self.relaxation.improve(span, side, bound);
            }
            self.renew(column);
            let [above, below] = SIDES.map(|side| self.best_form(column, side, &corner));
            corner.forms.push([above?, below?]);
        }
        let mut premises = self.cancelling(&goal.inequality().value, None, &corner)?;
        premises.push((Rational::ONE, goal.clone()));
        self.relaxation.derive(Inequality::contradiction(), premises)
    }

    /// The multiples of forms that leave of a sum only the variables, and one term that is kept.
    fn cancelling(
        &self,
        sum: &Linear,
        kept: Option<Term>,
        corner: &Corner,
    ) -> Option<Vec<(Rational, Fact)>> {
        let mut premises = Vec::new();
        for (term, weight) in sum.terms().iter().filter(|(term, _)| Some(*term) != kept) {
            let column = self.relaxation.column_of(*term)?;
            if corner.sides[column].is_none() {
                let form = &corner.forms.get(column)?[side_of(&-weight) as usize];
                premises.push((weight.abs(), form.clone()));
            }
        }
        Some(premises)
    }

    /// From the row that is tightest at the corner, and among those the one that says most further in.
    fn best_form(&self, column: usize, side: Side, corner: &Corner) -> Option<Fact> {
        let (term, span) = (self.relaxation.term(column), self.relaxation.column(column));
        let is_own = |origin| {
            origin == Origin::Envelope(column) || origin == Origin::Given(Role::Definition)
        };
        let rows = self.relaxation.entries().filter(|it| {
            is_own(it.origin) && it.row.weights.iter().map(|(at, _)| *at).max() == Some(column)
        });
        let rows = rows.flat_map(|it| [&it.fact].into_iter().chain(&it.opposite).cloned());
        let at_zero = match &*self.list[column].kind {
            Kind::Curve(curve) => self.tangent_at_zero(curve, side),
            _ => None,
        };
        let facts = rows.chain(at_zero).chain([span.bounds[side as usize].fact.clone()]);
        let forms = facts.filter_map(|fact| self.form_from(fact, term, side, corner));
        let looseness = |fact: &Fact| {
            let row = self.relaxation.row_of(&fact.inequality().value)?;
            let inward = row.weights.iter().filter_map(|(at, weight)| {
                Some(
                    sign_of(corner.sides[*at].filter(|_| *at != column)?)
                        * weight
                        * self.relaxation.column(*at).width(),
                )
            });
            Some((row.value_at(&corner.point).max(0.0), inward.sum::<f64>()))
        };
        let ranked = forms.filter_map(|fact| Some((looseness(&fact)?, fact)));
        ranked.min_by(|a, b| a.0.0.total_cmp(&b.0.0).then(a.0.1.total_cmp(&b.0.1))).map(|it| it.1)
    }

    /// What a fact says of a term in the variables alone, in short numbers. Rounding loses nothing at the corner.
    fn form_from(&self, fact: Fact, term: Term, side: Side, corner: &Corner) -> Option<Fact> {
        let weight = fact.inequality().value.weight_of(term).filter(|it| side_of(it) == side)?;
        let scale = weight.abs().pow(-1);
        let mut premises =
            self.cancelling(&fact.inequality().value.scaled(&scale), Some(term), corner)?;
        premises.push((scale, fact));
        let parts = premises.iter().map(|(weight, fact)| (weight, &fact.inequality().value));
        let exact = Linear::sum(parts, Rational::ZERO);
        let (mut terms, mut constant) = (Vec::new(), exact.constant.clone());
        for (other, weight) in exact.terms() {
            let column = self.relaxation.column_of(*other)?;
            let Some(at) = corner.sides[column].filter(|_| *other != term) else {
                terms.push((*other, weight.clone()));
                continue;
            };
            let short = -at.sign() * shortened_down(-at.sign() * weight);
            let range = self.relaxation.column(column).exact_range();
            constant +=
                (weight - &short) * if at == Side::Above { range.lower } else { range.upper };
            terms.push((*other, short));
        }
        let stated = Linear::new(terms, -shortened_down(-constant));
        self.relaxation.derive(Inequality::at_least_zero(stated), premises)
    }
}
