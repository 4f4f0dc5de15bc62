//! Goals that fail only just, at a corner of the variables' box: that an empty tank stays at or above 0.
//!
//! A program's bounds on inner terms lose a little at each stage, and so never close such a goal.
//! A sweep whose forms are exact at the corner does.

use opacert_kernel::Inequality;
use opacert_kernel::rules::Side;
use opacert_lp::Row;
use opacert_model::Rational;

use super::{Copies, MOST_VARIABLES, Sweep};
use crate::atoms::{Atoms, Kind};
use crate::fact::Fact;
use crate::outcome::Stop;
use crate::relaxation::Span;

/// A goal is tight where it is this near zero, as a share of its scale.
const TIGHT: f64 = 1e-13;

/// The contradiction, if a goal of the relaxation is tight at the corner and a sweep finds one.
pub fn by_the_corner(atoms: &Atoms, stop: Stop) -> Option<Fact> {
    let is_nonlinear = atoms.list.iter().any(|atom| atom.kind.is_nonlinear());
    let is_bounded = !atoms.relaxation.has_open_columns();
    (is_nonlinear && is_bounded && atoms.variables().count() <= MOST_VARIABLES).then_some(())?;
    let point = values(atoms);
    let goal = atoms.relaxation.goals().find(|goal| is_tight(atoms, &point, &goal.fact))?;
    // On a copy, so that a try in vain leaves the search as it was.
    refute_at_the_corner(atoms.clone(), &goal.fact, stop)
}

/// The contradiction, if a sweep from these columns finds one.
pub fn refute_at_the_corner(atoms: Atoms, goal: &Fact, stop: Stop) -> Option<Fact> {
    let mut sweep = Sweep { corner: Some(Vec::new()), ..Sweep::new(atoms, Copies::default(), &[]) };
    let summary = sweep.summary(goal, stop)?;
    sweep.atoms.relaxation.derive(Inequality::contradiction(), vec![(Rational::ONE, summary)])
}

impl Sweep<'_> {
    /// For a goal that has been summarised.
    pub fn is_tight_at_the_corner(&self, goal: &Fact) -> bool {
        is_tight(&self.atoms, &values(&self.atoms), goal)
    }

    /// The room in a row there, with what rounding may add: only a row about zeros has none.
    pub(super) fn slack_at_the_corner(&self, row: &Row) -> f64 {
        let Some(point) = &self.corner else { return 0.0 };
        let sizes = row.weights.iter().map(|(column, weight)| (weight * point[*column]).abs());
        row.value_at(point).max(0.0) + f64::EPSILON * sizes.sum::<f64>()
    }

    pub(super) fn note_corner(&mut self, column: usize) {
        if let Some(point) = &mut self.corner {
            point.push(value(&self.atoms, column, point));
        }
    }
}

/// Each variable is at its lower bound, unless its upper one is zero.
pub(super) fn end_of(span: &Span) -> Side {
    if span.range().1 == 0.0 { Side::Below } else { Side::Above }
}

fn values(atoms: &Atoms) -> Vec<f64> {
    let mut point = Vec::new();
    (0..atoms.list.len()).for_each(|column| point.push(value(atoms, column, &point)));
    point
}

fn value(atoms: &Atoms, column: usize, earlier: &[f64]) -> f64 {
    let span = atoms.relaxation.column(column);
    match *atoms.list[column].kind {
        Kind::Variable(_) | Kind::Quotient if end_of(span) == Side::Above => span.range().0,
        Kind::Variable(_) | Kind::Quotient => span.range().1,
        _ => atoms.true_value(column, earlier),
    }
}

fn is_tight(atoms: &Atoms, point: &[f64], goal: &Fact) -> bool {
    let row = atoms.relaxation.row_of(&goal.inequality().value);
    row.is_some_and(|row| row.value_at(point).abs() <= TIGHT * atoms.relaxation.scale_of(&row))
}
