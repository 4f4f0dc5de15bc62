//! A witness survives if its run is a secret run of the reference, and it has no decoy even when
//! every comparison gives way by several times its error.

use std::cell::LazyCell;

use fastrand::Rng;
use opacert_abi::Approximation;
use opacert_leak::Explanation;
use opacert_model::{Cond, Evaluation, Instance, PRECISION, Problem, Query, Rational, Witness};
use opacert_plant::{Domain, Trace, distance, exact_point, switches};

use super::accuracy::{StepError, dynamics, outputs};
use super::comparisons::{Comparisons, Give, OTHER_SHAPE, loosened};
use super::measure::{DIGITS, are_bounded, nonlinear_nodes, sampler, widths};
use super::retrial::{Failure, Retrial};
use super::runs::{Runs, drawn};
use super::{disturbed, jumps};
use crate::bound::ceiling;

/// An error is measured at a few decoys, and this many times it is allowed for at all others.
/// Rounding errors are so small that a large factor costs nothing.
const SAFETY: [i64; 2] = [1000, 4];
/// Further decoys are measured this near the closest one, as a share of each range.
const NEARBY: f64 = 1e-3;
/// The error may have ended the closest decoy at a wall. So decoys from so many other starts are
/// measured too, at each comparison that is within so many times its error of turning.
const FAR_DECOYS: usize = 32;
const ON_THE_BORDER: f64 = 16.0;
/// A lead over δ is plain if it is this share of the outputs' span, which is above the tolerances
/// of the search for decoys, while no state is off by more than this share of that.
const PLAIN_LEAD: f64 = 1e-6;
const NEGLIGIBLE: f64 = 1e-3;

pub const ACROSS: &str = "it may carry a decoy across a wall or a switch";

/// A witness's closest decoy. Finding it takes long, and a rounded recurrence needs none.
pub type Explained<'a> = LazyCell<Explanation, &'a dyn Fn() -> Explanation>;

impl Retrial<'_> {
    /// Returns how far the distance from the closest decoy moved, where there is one.
    pub fn witness(
        &self,
        witness: &Witness,
        explained: &Explained,
    ) -> Result<Option<f64>, Failure> {
        let (model, reference) = (self.question.problem(), self.reference.problem());
        // A run along a wall, or from an irrational start, must move a little with the model.
        let moved =
            opacert_leak::as_secret_run(reference, witness.clone(), &self.stop.budget(None, 1))
                .filter(|moved| is_clearly_secret([model, reference], moved))
                .filter(|moved| {
                    self.kind != Approximation::Truncation || self.lasts_beyond(witness, moved)
                })
                .ok_or_else(|| {
                    Failure::doubt(
                        "on a finer model its run is not surely secret and within the walls",
                    )
                })?;
        let explanation = &**explained;
        let drift = explanation
            .decoy
            .as_ref()
            .map(|decoy| Drift::of(reference, &explanation.secret, decoy));
        let change = drift.as_ref().map(|drift| drift.distance);
        // An error grows with the state, so no measured one covers decoys that start anywhere.
        let is_boxed = are_bounded(model, Instance::is_decoy_start);
        let is_integrated = self.kind == Approximation::Truncation;
        if !is_boxed && is_integrated {
            return Err(Failure::doubt(
                "a decoy may start arbitrarily far away, where no step is accurate; bound each \
                 state in `initial`",
            ));
        }
        if is_integrated
            && jumps::may_jump(model, &self.step.each)
            && !jumps::keeps_clear([model, reference, self.mirror()], &moved)
        {
            return Err(Failure::doubt(jumps::OWN_RUN));
        }
        // No slack shows a faint error, and a decoy may still steer by it what the model does not.
        let faint = if is_integrated { self.faint_errors() } else { Vec::new() };
        let may_steer = faint.iter().any(|it| *it > 0.0);
        if is_boxed
            && !may_steer
            && moved == *witness
            && drift.is_some_and(|drift| self.leads_plainly(explanation, &drift))
        {
            return Ok(change);
        }

        let safety = SAFETY[usize::from(is_integrated)];
        let [mut query, finer] = [witness.no_decoy(model), moved.no_decoy(reference)];
        let mut comparisons =
            Comparisons::of([&query.graph, &finer.graph], [query.premise, finer.premise])
                .ok_or(Failure::doubt(OTHER_SHAPE))?;
        let decoys = decoys(&query, model, explanation);
        if decoys.iter().filter_map(|decoy| comparisons.measure(decoy)).count() == 0 {
            return Err(Failure::doubt("a finer model is undefined along its runs"));
        }
        comparisons.measure_roughly(&far_decoys(model, &explanation.secret), ON_THE_BORDER);
        let has_errors = comparisons.has_errors();
        let slacks = comparisons.slacks(0, &safety.into(), 0.0, &[]);
        if !is_boxed && !self.proves(&finer, self.effort)? {
            return Err(Failure::doubt(
                "a decoy may start arbitrarily far away, and none was ruled out on a finer model",
            ));
        }
        let errors = is_integrated.then(|| self.errors_along(witness, explanation));
        let with_errors = |errors: &[f64]| {
            disturbed::problem(model, errors)
                .map(|it| disturbed::witness(&it, witness).no_decoy(&it))
        };
        if errors.as_ref().is_some_and(|it| it.may_end_a_decoy)
            || !switches(&query.graph, [query.premise.0]).is_empty()
        {
            let (other, effort) = match errors {
                None => (Some(finer), self.effort),
                // No slack on a comparison stands for what an `if` inside it may do after an error.
                Some(errors) => (with_errors(&errors.each), errors.effort(self.effort)),
            };
            if !other.map_or(Ok(false), |other| self.proves(&other, effort))? {
                return Err(Failure::doubt(ACROSS));
            }
        } else if may_steer && !self.proves_all(with_errors(&faint).map(|it| vec![it]))? {
            return Err(Failure::doubt("a decoy may steer by that error, small as it is"));
        }
        if !has_errors {
            return Ok(change);
        }
        query.premise = loosened(&mut query.graph, query.premise, &slacks, Give::All);
        if self.proves(&query, self.effort)? {
            return Ok(change);
        }
        let cause = "a decoy may miss by no more than that error can make up";
        // A float's own error hides a smaller change.
        let least = change.map(|change| change.max(1e-15 * model.delta.to_f64()));
        let room = least.map(|change| change * safety as f64).filter(|room| *room > 0.0);
        Err(Failure::Doubt { cause: cause.into(), room })
    }

    /// Each state's error of a step if that is unseen or negligible, and otherwise zero.
    fn faint_errors(&self) -> Vec<f64> {
        let StepError { each, unseen, .. } = &self.step;
        let faint = |(state, width): (usize, f64)| {
            let is_faint = unseen[state] > 0.0 || each[state] < NEGLIGIBLE * PLAIN_LEAD * width;
            if is_faint { each[state] } else { 0.0 }
        };
        widths(self.reference.problem()).into_iter().enumerate().map(faint).collect()
    }

    /// Whether it is a secret run of the mirror image too, after a move like the one that the reference needed.
    fn lasts_beyond(&self, witness: &Witness, moved: &Witness) -> bool {
        let numbers = |it: &Witness| [&it.start[..], &it.inputs.concat()].concat();
        let away = |it: &Witness| {
            numbers(it).iter().zip(numbers(witness)).map(|(a, b)| (a - &b).abs()).max()
        };
        opacert_leak::as_secret_run(self.mirror(), witness.clone(), &self.stop.budget(None, 1))
            .is_some_and(|it| away(&it) <= away(moved).map(|it| it * Rational::from(SAFETY[1])))
    }

    /// In an affine system the closest decoy is found by linear programs, and so is reliable.
    fn leads_plainly(&self, explanation: &Explanation, drift: &Drift) -> bool {
        let model = self.question.problem();
        let Some(nearest) = explanation.nearest else { return false };
        let span = match ceiling(model) {
            Some(ceiling) => ceiling.to_f64(),
            None if model.is_bounded() => return false,
            // The largest output of the two runs stands in for the span of outputs that have none.
            None => {
                let runs = [&explanation.secret].into_iter().chain(&explanation.decoy);
                let sizes = runs.flat_map(|run| &run.outputs).map(|it| distance(model, it.clone()));
                sizes.fold(nearest, f64::max)
            }
        };
        let lead = nearest - model.delta.to_f64();
        nonlinear_nodes(model) == 0
            && model.delta.is_positive()
            && lead > PLAIN_LEAD * span
            && drift.distance < NEGLIGIBLE * lead
            && drift.state.max(self.step.of_range) < NEGLIGIBLE * PLAIN_LEAD
    }
}

/// How a secret run and its decoy change on the reference, in floats.
pub struct Drift {
    /// The most for any state, as a share of its range.
    state: f64,
    pub distance: f64,
    /// Of the secret run's outputs.
    pub output: f64,
}

impl Drift {
    pub fn of(reference: &Problem, secret: &Trace, decoy: &Trace) -> Self {
        let (mut step, mut output) = (dynamics(reference), outputs(reference));
        let widths = widths(reference);
        let mut drift = Self { state: 0.0, distance: 0.0, output: 0.0 };
        let mut now = [secret, decoy].map(|run| run.states[0].clone());
        for k in 0..decoy.states.len() {
            let [own, others] = [(secret, 0), (decoy, 1)].map(|(run, side)| -> Vec<f64> {
                let state = &mut now[side];
                if k > 0 {
                    *state =
                        step.run(&[&state[..], &run.inputs[k - 1]].concat()).values().collect();
                }
                for ((fine, coarse), width) in state.iter().zip(&run.states[k]).zip(&widths) {
                    drift.state = drift.state.max((fine - coarse).abs() / width);
                }
                output.run(state).values().zip(&run.outputs[k]).map(|(a, b)| a - b).collect()
            });
            drift.output = drift.output.max(distance(reference, own.clone()));
            let changes = own.iter().zip(others).map(|(a, b)| a - b);
            drift.distance = drift.distance.max(distance(reference, changes));
        }
        drift
    }
}

/// Whether each strict comparison that makes it a secret run of the reference holds by more than
/// the reference's own error can undo. That it is such a run is known.
pub fn is_clearly_secret(problems: [&Problem; 2], witness: &Witness) -> bool {
    let [(model, coarse), (mut reference, fine)] = problems.map(|it| is_not_secret(it, witness));
    let point: Vec<Rational> =
        witness.start.iter().chain(witness.inputs.iter().flatten()).cloned().collect();
    let slacks =
        Comparisons::of([&model.graph, &reference.graph], [coarse, fine]).and_then(|mut it| {
            it.measure(&point)?;
            Some(it.slacks(1, &Rational::new(1, 8), 0.0, &[]))
        });
    slacks.is_some_and(|slacks| {
        let fails = loosened(&mut reference.graph, fine, &slacks, Give::Closed);
        let found = Evaluation::at_point(&reference.graph, &[fails.0], &point, 2 * PRECISION);
        found.truth(fails) == Some(false)
    })
}

/// That a run of the witness's length leaves the sets which it was written with. The start and the
/// inputs are variables, so that no comparison is folded away.
fn is_not_secret<'a>(problem: &'a Problem, witness: &Witness) -> (Instance<'a>, Cond) {
    let (mut it, sets) = (Instance::new(problem), &problem.sets);
    let mut x = it.declare(&problem.states, "");
    let mut parts = vec![it.set(sets.initial, &x)];
    // Bounds are not strict, so the run is followed only as far as another set may need it.
    let is_free = [sets.state, sets.input].iter().all(|set| problem.graph.as_truth(*set).is_some());
    let moment = witness.secret_moment(problem);
    let last = if is_free && sets.window.is_none() { moment } else { witness.inputs.len() };
    for step in 0..=last {
        parts.extend([sets.state].into_iter().chain(sets.window).map(|set| it.set(set, &x)));
        parts.extend((step == moment).then(|| it.set(sets.secret, &x)));
        if step < last {
            let u = it.declare(&problem.inputs, "");
            parts.push(it.set(sets.input, &[&x[..], &u].concat()));
            x = it.next(&x, &u);
        }
    }
    let secret = it.graph.all(parts);
    let opposite = it.graph.not(secret);
    (it, opposite)
}

/// Points of `no-decoy` at which to measure errors: the run itself, its closest decoy, and one
/// nearby, since an error may happen to vanish at a round point.
fn decoys(query: &Query, problem: &Problem, explanation: &Explanation) -> Vec<Vec<Rational>> {
    let secret = &explanation.secret;
    let point = |run: &Trace| {
        let inputs = run.inputs.iter().chain(&secret.inputs[run.inputs.len()..]);
        no_decoy_point(problem, &run.states[0], inputs)
    };
    let mut points: Vec<_> = [secret].into_iter().chain(&explanation.decoy).map(point).collect();
    let mut rng = Rng::with_seed(0);
    let variables = query.variables.iter().zip(Domain::each(problem, &query.variables));
    let nearby = variables.zip(&points[points.len() - 1]).map(|((variable, domain), value)| {
        let (low, high) = domain.usual;
        let share = if variable.values.is_some() { 0.0 } else { NEARBY };
        value + share * (low + rng.f64() * (high - low) - value)
    });
    points.push(nearby.collect());
    points.iter().filter_map(|point| exact_point(&query.variables, point, DIGITS)).collect()
}

/// Points of `no-decoy` from all over the decoys' starts. Half copy the secret run's inputs.
fn far_decoys(problem: &Problem, secret: &Trace) -> Vec<Vec<f64>> {
    let mut runs = Runs::of(problem);
    let point = |(index, start): (usize, Vec<f64>)| {
        let own = runs.from(&start, 1).swap_remove(0).split_off(start.len());
        let copies = index % 2 == 0 || own.is_empty();
        no_decoy_point(
            problem,
            &start,
            secret.inputs.iter().map(|it| if copies { it } else { &own }),
        )
    };
    drawn(sampler(problem, Instance::is_decoy_start), FAR_DECOYS)
        .into_iter()
        .enumerate()
        .map(point)
        .collect()
}

fn no_decoy_point<'a>(
    problem: &Problem,
    start: &[f64],
    inputs: impl Iterator<Item = &'a Vec<f64>>,
) -> Vec<f64> {
    let inputs = inputs.flat_map(|input| input.iter().zip(&problem.observed));
    let hidden = inputs.filter(|(_, is_seen)| !**is_seen).map(|(value, _)| value);
    start.iter().chain(hidden).copied().collect()
}
