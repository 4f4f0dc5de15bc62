//! Linear feedback that pulls the decoy towards its anchor, from the Riccati equation.

use nalgebra::DMatrix;
use opacert_model::{Expr, Rational};
use opacert_numeric::decimal::simplest;

use crate::algebra::{tape, total};
use crate::decoy::aim::{Aim, COVER, ITSELF, MIXTURE, RESERVE};
use crate::decoy::{Cost, Decoy, Member, Parameters};
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;

const MOST_STATES: usize = 40;
const RICCATI_STEPS: usize = 300;
/// The weight of each state, beside that of an output. Both are measured against their ranges.
const STATE_WEIGHT: f64 = 0.01;
/// A gain below this share of its row's largest is left out, and the others are rounded by as much.
const NEGLIGIBLE: f64 = 0.01;
/// With up to this many gains each is tuned, and with more only their common factor.
const MOST_TUNED: usize = 8;

/// Each aim, with the weights of the inputs that are tried for it.
const THRIFTS: [(Aim, &[f64]); 4] =
    [(RESERVE, &[1.0, 100.0, 0.01]), (ITSELF, &[1.0, 0.01]), (MIXTURE, &[1.0]), (COVER, &[0.01])];

pub fn members(plant: &PlantPair) -> Vec<Member> {
    if plant.steerable().is_empty() || plant.states().len() > MOST_STATES {
        return Vec::new();
    }
    let members = THRIFTS.into_iter().flat_map(|(aim, thrifts)| {
        let name = format!("a decoy that is pulled towards {}", aim.name);
        thrifts.iter().map(move |&thrift| {
            aim.by_law(&name, Cost::High, move |subproblem, parameters, reference| {
                with_feedback(subproblem, parameters, reference, thrift)
            })
        })
    });
    members.collect()
}

/// The derivatives of formulas at the runs' mean, per whole range of the given variables.
fn jacobian(subproblem: &Subproblem, values: &[Expr], variables: &[usize]) -> DMatrix<f64> {
    let (mut tape, mean) = (tape(&subproblem.graph, values), subproblem.mean_step());
    tape.run(&mean);
    let mut matrix = DMatrix::zeros(values.len(), variables.len());
    for row in 0..values.len() {
        let gradient = tape.gradient([(row, 1.0)], mean.len());
        for (column, variable) in variables.iter().enumerate() {
            matrix[(row, column)] = gradient[*variable] * subproblem.plant.width(*variable);
        }
    }
    matrix
}

/// The gains that minimise the squared outputs plus `thrift` times the squared inputs.
fn gains(subproblem: &Subproblem, inputs: &[usize], thrift: f64) -> Option<DMatrix<f64>> {
    let plant = subproblem.plant;
    let states: Vec<usize> = plant.states().collect();
    let [a, b] = [&states[..], inputs].map(|variables| {
        let mut matrix = jacobian(subproblem, &plant.secret.next, variables);
        matrix.row_iter_mut().enumerate().for_each(|(state, mut row)| row /= plant.width(state));
        matrix
    });
    let mut c = jacobian(subproblem, &plant.secret.outputs, &states);
    c.row_iter_mut().for_each(|mut row| row /= row.norm().max(f64::MIN_POSITIVE));
    let q = c.transpose() * c + DMatrix::identity(states.len(), states.len()) * STATE_WEIGHT;
    let (mut cost, mut gains) = (q.clone(), None);
    for _ in 0..RICCATI_STEPS {
        let effort =
            b.transpose() * &cost * &b + DMatrix::identity(inputs.len(), inputs.len()) * thrift;
        let k = effort.lu().solve(&(b.transpose() * &cost * &a))?;
        let closed = &a - &b * &k;
        cost = &q + k.transpose() * &k * thrift + closed.transpose() * &cost * closed;
        gains = Some(k);
    }
    subproblem.meter.spend(RICCATI_STEPS * (10 + states.len().pow(3) / 50));
    gains.filter(|gains| gains.iter().all(|gain| gain.is_finite()))
}

/// The inputs plus feedback on the decoy's distance from its anchor.
fn with_feedback(
    subproblem: &mut Subproblem,
    parameters: &mut Parameters,
    Decoy { anchor, input, .. }: &Decoy,
    thrift: f64,
) -> Option<Vec<Expr>> {
    let (plant, steerable) = (subproblem.plant, subproblem.plant.steerable());
    let mut inputs = input.clone();
    let (gains, graph) = (gains(subproblem, &steerable, thrift)?, &mut subproblem.graph);
    let common = (gains.len() > MOST_TUNED).then(|| parameters.add(graph, -1.0, 3.0));
    for (input, row) in steerable.into_iter().zip(gains.row_iter()) {
        let mut terms = vec![inputs[input - plant.inputs().start]];
        for (state, gain) in
            row.iter().enumerate().filter(|(_, gain)| gain.abs() > NEGLIGIBLE * row.amax())
        {
            let gain = -gain * plant.width(input) / plant.width(state);
            let gain = simplest(gain - NEGLIGIBLE * gain.abs(), gain + NEGLIGIBLE * gain.abs());
            let pull = graph.sum(
                vec![(gain.clone(), plant.decoy.state[state]), (-gain, anchor[state])],
                Rational::ZERO,
            );
            let more = common.unwrap_or_else(|| parameters.add(graph, -1.0, 3.0));
            terms.extend([pull, graph.product(more, pull)]);
        }
        inputs[input - plant.inputs().start] = total(graph, terms);
    }
    Some(inputs)
}
