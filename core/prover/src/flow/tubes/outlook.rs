//! What lies ahead of a box of states, by runs in floats.

use fastrand::Rng;
use opacert_kernel::flow::{Face, Span};
use opacert_numeric::Tape;

use crate::flow::carrier::Carrier;
use crate::flow::centres::Centres;
use crate::flow::numbers::near;
use crate::flow::partition::Bounds;

/// A cell may have a face for each output after each of these shares of the horizon.
const FACES: [f64; 2] = [0.15, 0.43];
/// A face leaves out a state that has less than this share of the largest effect.
const SLIGHT: f64 = 1.0 / 32.0;
/// How often a simulated run draws its inputs anew, on average. Each serves for as many runs.
const TURNS: [f64; 4] = [0.0, 2.0, 4.0, 6.0];

#[derive(Clone)]
pub struct Outlook<'a> {
    pub carrier: &'a Carrier<'a>,
    centres: &'a Centres,
    /// The next state, and then the outputs of the present one.
    tape: Tape,
    step: usize,
    last: usize,
    inputs: Bounds,
}

impl<'a> Outlook<'a> {
    pub fn new(carrier: &'a Carrier<'a>, centres: &'a Centres, step: usize) -> Self {
        let flow = carrier.flow;
        let tape =
            Tape::new(&flow.graph, flow.step.next.iter().chain(&flow.first.seen).map(|it| it.0));
        let inputs = &flow.variables[flow.states..flow.variables.len() - 1];
        let inputs = inputs.iter().map(|it| it.range.to_f64()).collect();
        Self { carrier, centres, tape, step, last: flow.last.unwrap_or(step), inputs }
    }

    /// Moves the state at the front of the point, and returns the outputs that it had.
    fn advance(&mut self, point: &mut [f64]) -> impl Iterator<Item = f64> {
        let mut values = self.tape.run(point).values();
        point[..self.carrier.flow.states]
            .iter_mut()
            .zip(&mut values)
            .for_each(|(own, next)| *own = next);
        values
    }

    /// By step and output, as shares of the radius: how far outputs move as a state goes from one
    /// end of the box to the other. All else is in its middle.
    fn effects(&mut self, within: &Bounds, state: usize, steps: usize) -> Vec<f64> {
        self.carrier.spend_in_floats(2 * steps);
        let [below, above] = [within[state].0, within[state].1].map(|end| {
            let middles = within.iter().chain(&self.inputs).map(|(a, b)| a.midpoint(*b));
            let (mut point, mut outputs) = (Vec::from_iter(middles), Vec::new());
            point[state] = end;
            (0..steps).for_each(|_| outputs.extend(self.advance(&mut point)));
            outputs
        });
        let gaps = above.iter().zip(below).zip(self.centres.scales.iter().cycle());
        gaps.map(|((a, b), scale)| (a - b) * scale)
            .map(|it| if it.is_finite() { it } else { 0.0 })
            .collect()
    }

    /// The largest of those up to the horizon.
    pub fn effect(&mut self, within: &Bounds, state: usize) -> f64 {
        let effects = self.effects(within, state, self.last + 1 - self.step);
        effects.into_iter().map(f64::abs).fold(0.0, f64::max)
    }

    /// The same after one step alone. The box may have the inputs too.
    pub fn next_effect(&mut self, within: &Bounds, variable: usize) -> f64 {
        let effects = self.effects(within, variable, 2).split_off(self.centres.scales.len());
        effects.into_iter().map(f64::abs).fold(0.0, f64::max)
    }

    /// Faces along which a later output hardly changes. The corners of a box would take that ever further.
    pub fn faces(&mut self, within: &Bounds) -> Vec<Face> {
        let steps = FACES.map(|share| (share * self.last as f64).ceil() as usize);
        let outputs = self.centres.scales.len();
        let moving = (0..within.len()).filter(|it| within[*it].0 < within[*it].1);
        let effects: Vec<(usize, Vec<f64>)> =
            moving.map(|it| (it, self.effects(within, it, steps[1] + 1))).collect();
        let face = |place: usize| {
            let slope = |(state, all): &(usize, Vec<f64>)| {
                all[place] / (within[*state].1 - within[*state].0)
            };
            let size = |it: &(usize, Vec<f64>)| it.1[place].abs();
            let main = effects.iter().max_by(|a, b| size(a).total_cmp(&size(b)))?;
            let others =
                effects.iter().filter(|it| it.0 != main.0 && size(it) > SLIGHT * size(main));
            let others = others.map(|it| (-slope(it) / slope(main), it.0));
            let others: Vec<_> =
                others.map(|(by, state)| (near(by, by.abs() / 64.0), state)).collect();
            (!others.is_empty()).then_some(Face { state: main.0, others, range: Span::ZERO })
        };
        let places = steps.into_iter().flat_map(|step| step * outputs..(step + 1) * outputs);
        places.filter_map(face).collect()
    }

    /// For so many runs from corners of the box under extreme inputs, their distances from each tube from now on.
    pub fn futures(&mut self, within: &Bounds, count: usize, rng: &mut Rng) -> Vec<Vec<f64>> {
        let steps = self.last - self.step;
        self.carrier.spend_in_floats(count * steps);
        self.carrier
            .spend_on_matrices(count * steps * self.centres.count() * self.centres.scales.len());
        let (centres, inputs) = (self.centres, self.inputs.clone());
        let run = |turns: &f64| {
            let end = |rng: &mut Rng, (lower, upper): &(f64, f64)| {
                if rng.bool() { *lower } else { *upper }
            };
            let mut point: Vec<f64> = within.iter().chain(&inputs).map(|it| end(rng, it)).collect();
            let mut distances = vec![0.0; centres.count()];
            for step in self.step..=self.last {
                centres.pass(step, self.advance(&mut point), &mut distances);
                if rng.f64() * (steps as f64) < *turns {
                    point.splice(within.len().., inputs.iter().map(|it| end(rng, it)));
                }
            }
            distances
        };
        TURNS.iter().cycle().take(count).map(run).collect()
    }
}
