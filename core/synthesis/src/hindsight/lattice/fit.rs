//! Numbers that meet linear demands at every point of some sets, by cutting planes.
//!
//! Each point that is found to break a guess adds a row to a linear program. The next guess is that
//! program's Chebyshev centre, so that it can be rounded.

use std::rc::Rc;

use opacert_lp::{Constraint, Lp, Row, Status};
use opacert_model::{Cond, Expr, Rational};
use opacert_numeric::Tape;
use opacert_numeric::decimal::with_places;

use super::space::Space;
use crate::algebra::tape;
use crate::maximiser::{Domain, Formulas, Maximiser, Objective};
use crate::tuning::{NOISE, VERTEX};

const MOST_GUESSES: usize = 200;
/// With unknowns of at most 1, a smaller radius than this is none.
const LEAST_RADIUS: f64 = 1e-6;

/// A set of points at which Σ weight · term · unknown is to be at least zero.
pub struct Case {
    domain: Domain,
    terms: Rc<[Expr]>,
    values: Tape,
    /// For each term, its unknown and its weight.
    weights: Vec<(usize, f64)>,
    /// Whether the sum may be zero.
    is_step: bool,
    /// Where it was last broken the most.
    peak: Option<Vec<f64>>,
}

/// A row over the unknowns, and whether it must hold with room.
struct Demand {
    row: Row,
    is_step: bool,
    has_room: bool,
}

/// Short values for the unknowns, with which no case was found broken.
pub fn fit(space: &Space, mut cases: Vec<Case>, unknowns: usize) -> Option<Vec<Rational>> {
    let formulas = Formulas::new(space.graph.clone());
    let (mut demands, mut lp) = (Vec::new(), program(&[], unknowns));
    let mut guess: Vec<f64> = (0..unknowns).map(|at| (at as f64).sin()).collect();
    let mut numbers = Vec::new();
    for round in (0..MOST_GUESSES).take_while(|_| !space.meter.is_up()) {
        let known = demands.len();
        // The first round looks for any point, and drops the cases that have none. Later ones search
        // from the last peaks, and from other points only if those show nothing.
        for is_wide in [round == 0, true] {
            if demands.len() == known {
                cases.retain_mut(|case| {
                    demands.extend(case.broken(space, &formulas, &guess, is_wide));
                    case.peak.is_some()
                });
            }
        }
        if round > 0 && demands.len() == known {
            return Some(numbers);
        }
        demands[known..].iter().for_each(|it| add(&mut lp, it, unknowns));
        let radius = centre(space, &mut lp, &mut demands, unknowns)?;
        let places = -radius.log10().floor() as i32;
        numbers = (0..unknowns).map(|at| with_places(lp.value(at), places)).collect();
        guess = numbers.iter().map(Rational::to_f64).collect();
    }
    None
}

impl Case {
    pub fn new(
        space: &Space,
        set: Cond,
        terms: Rc<[Expr]>,
        weights: Vec<(usize, f64)>,
        is_step: bool,
    ) -> Self {
        let (domain, values) = (space.domain(set, &terms), tape(&space.graph, &terms));
        Self { domain, terms, values, weights, is_step, peak: None }
    }

    fn broken(
        &mut self,
        space: &Space,
        formulas: &Formulas,
        guess: &[f64],
        is_wide: bool,
    ) -> Option<Demand> {
        let shortfall = self.weights.iter().map(|(unknown, weight)| -weight * guess[*unknown]);
        let parts = vec![Row::at_least_zero(shortfall.enumerate().collect(), 0.0)];
        let terms = self.terms.clone();
        let objective = Objective { terms, parts, given: None, positive: Vec::new(), scale: 1.0 };
        let maximiser = Maximiser::new(formulas, space.meter, &objective, &self.domain, &[]);
        let seeds = self.peak.iter().cloned().chain(space.seeds().into_iter().filter(|_| is_wide));
        let noise = if self.is_step { NOISE } else { -NOISE };
        let floor = if self.peak.is_some() { noise } else { f64::NEG_INFINITY };
        let point = maximiser.maximise(floor, seeds, false)?.point;
        let mut row = Row::default();
        for ((unknown, weight), value) in self.weights.iter().zip(self.values.run(&point).values())
        {
            row.add(weight * value, &Row::offset(*unknown, 0.0));
        }
        row.weights.retain(|(_, weight)| weight.abs() > VERTEX);
        self.peak = Some(point);
        Some(Demand { row, is_step: self.is_step, has_room: true })
    }
}

/// Its last column is the radius of a cube around the unknowns, all of which meets the demands.
fn program(demands: &[Demand], unknowns: usize) -> Lp {
    let mut lp = Lp::new(&[vec![(-1.0, 1.0); unknowns], vec![(0.0, 0.1)]].concat());
    demands.iter().for_each(|it| add(&mut lp, it, unknowns));
    lp
}

fn add(lp: &mut Lp, Demand { row, has_room, .. }: &Demand, radius: usize) {
    let size: f64 = row.weights.iter().map(|(_, weight)| weight.abs()).sum();
    let mut row = row.clone();
    row.weights.extend(has_room.then_some((radius, -size)));
    lp.add_row(&row);
}

/// Moves to the centre, and gives the radius. Steps that can undo each other leave no room, so those
/// that hold the radius at zero do without.
fn centre(space: &Space, lp: &mut Lp, demands: &mut [Demand], unknowns: usize) -> Option<f64> {
    while !space.meter.is_up() {
        let before = lp.pivots();
        let status = lp.maximize(&[(unknowns, 1.0)]);
        let each = 2 + (unknowns * unknowns / 4 + 6 * demands.len()) / 100;
        space.meter.spend((1 + lp.pivots() - before) * each);
        if status != Status::Optimal {
            return None;
        }
        if lp.value(unknowns) >= LEAST_RADIUS {
            return Some(lp.value(unknowns));
        }
        let mut is_eased = false;
        for (constraint, _) in lp.multipliers(LEAST_RADIUS) {
            let Constraint::Row(row) = constraint else { continue };
            demands[row].is_step.then_some(())?;
            is_eased |= std::mem::take(&mut demands[row].has_room);
        }
        *lp = is_eased.then(|| program(demands, unknowns))?;
    }
    None
}
