//! A secret run beside its decoy, in floating point and ready to be shown.

use opacert_leak::explain;
use opacert_model::{Certificate, Expr, Problem, Rational, Witness};
use opacert_plant::{ExactPlant, Trace, distance, exact_values, floats};

/// A barrier that is exactly zero comes out about this small once a long run's states are rounded.
const NEARLY_ZERO: f64 = 1e-20;

#[derive(Clone, Debug, Default)]
pub struct Episode {
    pub secret: Trace,
    /// At each step, whether the secret run is in the secret set.
    pub is_secret: Vec<bool>,
    /// Shorter than the secret run if it cannot go on.
    pub decoy: Option<Trace>,
    /// At each step of the decoy, the distance that is compared with δ.
    pub distances: Vec<f64>,
    /// At each step of a certificate's decoy, B.
    pub barrier: Option<Vec<f64>>,
    /// For a decoy that is chosen in hindsight: the step that it masks, if the run is ever secret.
    pub selected_for: Option<Option<usize>>,
    /// Why a random run is shorter than was asked for.
    pub ended: Option<String>,
}

impl Episode {
    /// With the decoy that a certificate makes, for as long as its formulas are defined.
    pub(super) fn by_certificate(
        plant: &ExactPlant,
        certificate: &Certificate,
        secret: &Trace<Rational>,
    ) -> Self {
        let (problem, alone) = (plant.it.problem, Self::alone(plant, secret));
        let has_barrier = certificate.has_barrier();
        let at = |formulas: &[Expr], step: usize, decoy: &[Rational]| {
            let mut point = secret.states[step].clone();
            point.extend(secret.inputs.get(step).into_iter().flatten().cloned());
            point.resize(problem.decoy_variable(0), Rational::ZERO);
            point.extend_from_slice(decoy);
            point.resize(problem.step_variable(), Rational::ZERO);
            point.push(Rational::from(step as i64));
            exact_values(&certificate.graph, formulas, &point)
        };
        let Some(start) = at(&certificate.decoy_start, 0, &[]) else {
            return Self { barrier: has_barrier.then(Vec::new), ..alone };
        };
        let decoy = plant.run(start, |decoy| {
            secret.inputs.get(decoy.steps())?;
            at(&certificate.decoy_input, decoy.steps(), decoy.last())
        });
        let barrier = decoy.states.iter().enumerate().map_while(|(step, state)| {
            let value = at(&[certificate.barrier], step, state)?[0].to_f64();
            Some(if value.abs() > NEARLY_ZERO { value } else { 0.0 })
        });
        Self { barrier: has_barrier.then(|| barrier.collect()), ..alone }
            .beside(problem, secret, &decoy)
    }

    /// With the decoy that `select` gives for a run and a moment. That is the last one at which the
    /// secret can be given away, and the decoy ends when the observer no longer looks back to it.
    pub(super) fn in_hindsight(
        plant: &ExactPlant,
        secret: &Trace<Rational>,
        select: impl Fn(&Trace<Rational>, usize) -> Option<Trace<Rational>>,
    ) -> Self {
        let (problem, alone) = (plant.it.problem, Self::alone(plant, secret));
        let counts = |moment: usize, steps| problem.notion.secret_moments(steps).contains(&moment);
        let moment = (0..=secret.steps()).rfind(|it| alone.is_secret[*it] && counts(*it, *it));
        let alone = Self { selected_for: Some(moment), ..alone };
        let decoy = moment.and_then(|moment| {
            let steps = (moment..secret.outputs.len()).rfind(|steps| counts(moment, *steps))?;
            select(&secret.prefix(steps), moment)
        });
        match decoy {
            Some(decoy) => alone.beside(problem, secret, &decoy),
            None => alone,
        }
    }

    fn beside(self, problem: &Problem, secret: &Trace<Rational>, decoy: &Trace<Rational>) -> Self {
        Self { decoy: Some(in_floats(decoy)), distances: distances(problem, decoy, secret), ..self }
    }

    /// With the nearest decoy that a search finds. That one knows the whole run in advance.
    pub(super) fn by_search(
        plant: &ExactPlant,
        secret: &Trace<Rational>,
        secret_step: Option<usize>,
    ) -> Self {
        let (start, inputs) = (secret.states[0].clone(), secret.inputs.clone());
        let found = explain(plant.it.problem, &Witness { start, inputs, secret_step });
        Self { decoy: found.decoy, distances: found.distances, ..Self::alone(plant, secret) }
    }

    fn alone(plant: &ExactPlant, secret: &Trace<Rational>) -> Self {
        let is_secret = secret.states.iter().map(|x| plant.holds(plant.secret, x)).collect();
        Self { secret: in_floats(secret), is_secret, ..Self::default() }
    }
}

/// At each step that both runs have.
pub(super) fn distances(
    problem: &Problem,
    one: &Trace<Rational>,
    other: &Trace<Rational>,
) -> Vec<f64> {
    let steps = one.outputs.iter().zip(&other.outputs);
    steps.map(|(a, b)| distance(problem, a.iter().zip(b).map(|(a, b)| (a - b).to_f64()))).collect()
}

fn in_floats(run: &Trace<Rational>) -> Trace {
    let [states, inputs, outputs] = [&run.states, &run.inputs, &run.outputs]
        .map(|rows| rows.iter().map(|row| floats(row)).collect());
    Trace { states, inputs, outputs }
}
