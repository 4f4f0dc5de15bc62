//! A secret run beside its decoy, in floating point and ready to be shown.

use opacert_leak::{Trace, explain};
use opacert_model::{Certificate, Rational, Witness};

use super::system::{Run, System};

/// A barrier that is exactly zero comes out about this small once a long run's states are rounded.
const NEARLY_ZERO: f64 = 1e-20;

#[derive(Clone, Debug)]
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
    /// Why a random run is shorter than was asked for.
    pub ended: Option<String>,
}

impl Episode {
    pub(super) fn by_certificate(system: &System, certificate: &Certificate, secret: &Run) -> Self {
        let decoy = system.decoy(certificate, secret);
        let states = || decoy.iter().flat_map(|decoy| &decoy.states);
        let barrier = states().enumerate().map_while(|(step, state)| {
            let value =
                system.of_certificate(certificate, &[certificate.barrier], secret, state, step)?;
            Some(Some(value[0].to_f64()).filter(|value| value.abs() > NEARLY_ZERO).unwrap_or(0.0))
        });
        Self {
            distances: states()
                .zip(&secret.states)
                .map_while(|(a, b)| system.distance(a, b))
                .collect(),
            barrier: Some(barrier.collect()),
            decoy: decoy.as_ref().map(|decoy| trace(system, decoy)),
            ..Self::alone(system, secret)
        }
    }

    /// With the nearest decoy that a search finds. That one knows the whole run in advance.
    pub(super) fn by_search(system: &System, secret: &Run, secret_step: Option<usize>) -> Self {
        let (start, inputs) = (secret.states[0].clone(), secret.inputs.clone());
        let found = explain(system.it.problem, &Witness { start, inputs, secret_step });
        Self { decoy: found.decoy, distances: found.distances, ..Self::alone(system, secret) }
    }

    fn alone(system: &System, secret: &Run) -> Self {
        Self {
            is_secret: secret.states.iter().map(|x| system.holds(system.secret, x)).collect(),
            secret: trace(system, secret),
            decoy: None,
            distances: Vec::new(),
            barrier: None,
            ended: secret.ended.clone(),
        }
    }
}

fn trace(system: &System, run: &Run) -> Trace {
    let floats = |rows: &[Vec<Rational>]| {
        rows.iter().map(|row| row.iter().map(Rational::to_f64).collect()).collect()
    };
    let outputs: Vec<_> = run.states.iter().map_while(|state| system.outputs(state)).collect();
    Trace { states: floats(&run.states), inputs: floats(&run.inputs), outputs: floats(&outputs) }
}
