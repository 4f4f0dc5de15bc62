//! Lets a decoy follow a secret run, in floats.

use opacert_model::Expr;
use opacert_numeric::Tape;
use opacert_plant::{Run, TOUCH};

use super::Decoy;
use crate::algebra::tape;
use crate::checks::Check;
use crate::meter::Meter;
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;

/// The excess of a check that is undefined. A decoy that is this far off is followed no further.
pub const LOST: f64 = 1e3;

pub struct Rollout<'a> {
    plant: &'a PlantPair,
    meter: &'a Meter<'a>,
    /// Those of the start, those of a pair of states, and those of an input.
    pub checks: Vec<Check>,
    first_of_pair: usize,
    first_of_input: usize,
    start: Tape,
    /// Whether the formulas of the start hold at every step.
    is_anchored: bool,
    at_start: Tape,
    /// Whether the secret run is in the secret set, and then the checks of a pair.
    at_pair: Tape,
    input: Tape,
    /// The checks of an input, and then the decoy's next states.
    step: Tape,
    work_per_step: usize,
}

fn write(into: &mut [f64], values: impl Iterator<Item = f64>) {
    into.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
}

impl<'a> Rollout<'a> {
    pub fn new(subproblem: &Subproblem<'a>, decoy: &Decoy) -> Self {
        let Subproblem { plant, graph, checks, .. } = subproblem;
        let of_pair = [checks.of_a_pair(plant), checks.state.clone()].concat();
        let ids = |checks: &[Check]| checks.iter().map(|check| check.excess.0).collect::<Vec<_>>();
        let next = if decoy.is_anchored { &[][..] } else { &plant.decoy.next };
        let at_pair = [vec![plant.secret.on_its_side.0], ids(&of_pair)].concat();
        let step = [ids(&checks.input), next.iter().map(|value| value.0).collect()].concat();
        let each_step =
            at_pair.iter().chain(&step).copied().chain(decoy.input.iter().map(|input| input.0));
        Self {
            plant,
            meter: subproblem.meter,
            work_per_step: 1 + graph.reachable(each_step).len() / 12,
            first_of_pair: checks.start.len(),
            first_of_input: checks.start.len() + of_pair.len(),
            start: tape(graph, &decoy.start),
            is_anchored: decoy.is_anchored,
            at_start: Tape::new(graph, ids(&checks.start)),
            at_pair: Tape::new(graph, at_pair),
            input: tape(graph, &decoy.input),
            step: Tape::new(graph, step),
            checks: [&checks.start[..], &of_pair, &checks.input].concat(),
        }
    }

    /// Shows each step's number, its variables, and each check's excess as a share of its scale,
    /// for as long as `visit` wants more. A check that does not apply has minus infinity.
    pub fn follow(
        &mut self,
        run: &Run,
        parameters: &[f64],
        mut visit: impl FnMut(usize, &[f64], &[f64]) -> bool,
    ) {
        let plant = self.plant;
        let mut point = [&vec![0.0; plant.variables.len()], parameters].concat();
        let mut own = point.clone();
        let mut excesses = vec![f64::NEG_INFINITY; self.checks.len()];
        for (step, secret) in run.points.iter().enumerate() {
            self.meter.spend(self.work_per_step);
            point[..secret.len()].copy_from_slice(secret);
            point[plant.step()] = step as f64;
            excesses.fill(f64::NEG_INFINITY);
            let (states, skipped) = match self.is_anchored || step == 0 {
                true => (self.start.run(&point), 0),
                false => (&mut self.step, self.checks.len() - self.first_of_input),
            };
            write(&mut point[plant.decoy_states()], states.values().skip(skipped));
            if step == 0 && !run.is_fragment {
                write(&mut excesses, self.at_start.run(&point).values());
            }
            write(&mut excesses[self.first_of_pair..], self.at_pair.run(&point).values().skip(1));
            if step + 1 < run.points.len() {
                own.copy_from_slice(&point);
                write(&mut own[plant.inputs()], self.input.run(&point).values());
                write(&mut excesses[self.first_of_input..], self.step.run(&own).values());
            }
            let (margin, mut is_lost) = (self.at_pair.value(0), false);
            let is_secret = |check: &Check| {
                self.at_pair.holds(0) || (-TOUCH * check.scale.max(1.0)..0.0).contains(&margin)
            };
            for (excess, check) in excesses.iter_mut().zip(&self.checks) {
                *excess = match check.given {
                    Some(_) if !is_secret(check) => f64::NEG_INFINITY,
                    _ => (*excess / check.scale).min(LOST),
                };
                is_lost |= *excess == LOST;
            }
            if !visit(step, &point, &excesses) || is_lost {
                break;
            }
        }
    }

    /// The variables at each step until the decoy fails, and the excesses of the checks that it then fails.
    pub fn until_failure(&mut self, run: &Run) -> (Vec<Vec<f64>>, Vec<Expr>) {
        let limits: Vec<f64> = self.checks.iter().map(Check::limit).collect();
        let (mut points, mut failed) = (Vec::new(), Vec::new());
        self.follow(run, &[], |_, point, excesses| {
            points.push(point.to_vec());
            failed.extend((0..limits.len()).filter(|slot| excesses[*slot] > limits[*slot]));
            failed.is_empty()
        });
        (points, failed.into_iter().map(|slot| self.checks[slot].excess).collect())
    }

    /// The variables at each step, or the run up to the step at which the decoy fails.
    pub fn points(&mut self, run: &Run) -> Result<Vec<Vec<f64>>, Run> {
        let (points, failed) = self.until_failure(run);
        if failed.is_empty() { Ok(points) } else { Err(run.prefix(points.len())) }
    }
}
