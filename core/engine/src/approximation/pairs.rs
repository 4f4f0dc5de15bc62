//! A secret run of the reference, with the decoy that a certificate gives it, in floats.
//!
//! Beside that pair runs the model's, from the same starts and with the same secret inputs.

use fastrand::Rng;
use opacert_model::{Certificate, ClosedLoop, Cond, Expr, Graph, Instance, Problem, Rational};
use opacert_numeric::{Tape, decimal::significant};
use opacert_plant::{distance, exact_point};

use super::accuracy::raise;
use super::comparisons::{Comparisons, Give, loosened};
use super::crossing::Crossings;
use super::grazing::Grazes;
use super::measure::{DIGITS, masks, widths};
use super::unseen::{RUN_NOISE, stand_ins, visible_beside};

/// An equality gives way by the error of this many steps, since a run drifts off it and never back.
const DRIFT: i64 = 1000;
/// A wall gives way by this share of its value's size, since sampled starts miss it by a little.
const SAMPLING_NOISE: f64 = 1e-10;
/// The reference is taken to be at least this many times as accurate as the model.
pub const GAIN: u64 = 16;
/// In an unstable plant the model's pair drifts off. Past this share of a range it is moved back.
const FAR: f64 = 0.1;
/// So many of the points that were stepped from are kept, each as likely as any other.
const KEPT: usize = 64;
/// The digits of an offset between two floats that are not their noise.
const OFFSET_DIGITS: usize = 9;

/// The largest differences between the model and the reference.
#[derive(Clone, Default)]
pub struct Change {
    /// In the distance between a run and its decoy, at the start and at any step.
    pub at_start: f64,
    pub later: f64,
    /// In each state of the secret run, of the decoy, and of the offset between them.
    pub states: [Vec<f64>; 3],
    /// In each state after one step of either run, from the same state.
    pub of_a_step: Vec<f64>,
    /// Whether some secret run ends at a wall that may really hold.
    pub may_end_a_run: bool,
    /// The largest distance on the reference.
    pub farthest: f64,
    /// For a barrier, [stand-ins](stand_ins) for the errors of a step in the offset between the two runs.
    pub unseen_offsets: Vec<f64>,
}

impl Change {
    /// Raises the changes in the states and the distance to those of other runs.
    pub fn cover(&mut self, other: Self) {
        self.later = self.later.max(other.later);
        for (own, others) in self.states.iter_mut().zip(other.states) {
            raise(own, others);
        }
    }
}

/// The reference's condition, giving way by its own likely error and a float's. Errors are measured
/// at the first points, and sizes at the second.
pub fn lenient(
    coarse: &Graph,
    fine: &mut Graph,
    conditions: [Cond; 2],
    [reached, anywhere]: [&[Vec<f64>]; 2],
) -> Result<Cond, &'static str> {
    let mut comparisons = Comparisons::of([coarse, fine], conditions)
        .ok_or("a condition that is constant changes")?;
    comparisons.measure_roughly(reached, f64::INFINITY);
    comparisons.magnify_equalities(&DRIFT.into());
    let slacks = comparisons.slacks(1, &Rational::new(1, GAIN), SAMPLING_NOISE, anywhere);
    Ok(loosened(fine, conditions[1], &slacks, Give::Closed))
}

/// Tapes over the secret run's state and input, the decoy's state, and the step.
pub struct Pair<'a> {
    reference: &'a Problem,
    start: Tape,
    /// For the model and for the reference: the secret run's next state, then the decoy's.
    steps: [Tape; 2],
    /// For the same two: the secret run's outputs, then the decoy's.
    outputs: [Tape; 2],
    /// That the decoy's step is allowed, and masks a secret state.
    allowed: Tape,
    grazes: Grazes,
    crossings: Crossings<'a>,
    pub change: Change,
    /// The largest change in distance at each step.
    pub by_step: Vec<f64>,
    widths: Vec<f64>,
    layouts: [Layout<'a>; 2],
    /// Added to each step of the model's pair.
    nudges: Vec<f64>,
    /// The largest size of each state.
    sizes: Vec<f64>,
    /// Some of the points that were stepped from, of so many in all.
    kept: Vec<Vec<f64>>,
    steps_taken: usize,
    rng: Rng,
}

/// What the tapes of one problem are made from.
struct Layout<'a> {
    it: Instance<'a>,
    start: Vec<Expr>,
    next: Vec<Expr>,
    /// The decoy's next state less the secret run's.
    offsets: Vec<Expr>,
    outputs: Vec<Expr>,
    allowed: Cond,
}

impl<'a> Layout<'a> {
    fn new(problem: &'a Problem, certificate: &Certificate) -> Self {
        let ClosedLoop { graph, variables, pairs: [start, now, next], inputs, outputs, .. } =
            ClosedLoop::of(problem, certificate);
        let mut it = Instance { problem, graph, variables };
        let mut parts = vec![it.is_input(&now.decoy, &inputs[1]), it.is_state(&next.decoy)];
        parts.extend(masks(&mut it, &next.secret, &next.decoy));
        let offset = |(decoy, own): (&Expr, &Expr)| it.graph.difference(*decoy, *own);
        Self {
            start: start.decoy,
            offsets: next.decoy.iter().zip(&next.secret).map(offset).collect(),
            next: [next.secret, next.decoy].concat(),
            outputs: outputs.concat(),
            allowed: it.graph.all(parts),
            it,
        }
    }

    fn tape(&self, values: &[Expr]) -> Tape {
        Tape::new(&self.it.graph, values.iter().map(|value| value.0))
    }
}

impl<'a> Pair<'a> {
    /// `points` are states and inputs, as for [`lenient`]. `unseen` has [stand-ins](stand_ins) for
    /// the error of a step in each state.
    pub fn new(
        problems: [&'a Problem; 2],
        certificate: &Certificate,
        points: [&[Vec<f64>]; 2],
        unseen: &[f64],
    ) -> Result<Self, &'static str> {
        let [coarse, mut fine] = problems.map(|problem| Layout::new(problem, certificate));
        // A decoy is not far from its run, so its errors are alike.
        let alike = |point: &Vec<f64>| [point, &point[..problems[0].states.len()], &[0.0]].concat();
        let [reached, anywhere] = points.map(|it| it.iter().map(alike).collect::<Vec<_>>());
        let allowed = lenient(
            &coarse.it.graph,
            &mut fine.it.graph,
            [coarse.allowed, fine.allowed],
            [&reached, &anywhere],
        )?;
        let zeros = vec![0.0; problems[0].states.len()];
        Ok(Self {
            reference: problems[1],
            start: fine.tape(&fine.start),
            steps: [&coarse, &fine].map(|it| it.tape(&it.next)),
            outputs: [&coarse, &fine].map(|it| it.tape(&it.outputs)),
            allowed: Tape::new(&fine.it.graph, [allowed.0]),
            grazes: Grazes::new(problems, certificate),
            crossings: Crossings::new(problems[0], problems[1]),
            change: Change {
                states: [(); 3].map(|()| zeros.clone()),
                of_a_step: unseen.to_vec(),
                ..Change::default()
            },
            by_step: Vec::new(),
            widths: widths(problems[1]),
            layouts: [coarse, fine],
            nudges: Vec::new(),
            sizes: zeros,
            kept: Vec::new(),
            steps_taken: 0,
            rng: Rng::with_seed(0),
        })
    }

    /// Pushes the model's two runs apart at each step by the stand-ins, and by those for their offset,
    /// so that floats show where such errors lead.
    pub fn nudge(&mut self, offsets: &[f64]) {
        let unseen = &self.change.of_a_step;
        let of_either = unseen.iter().zip(offsets).map(|(a, b)| a.max(*b));
        self.nudges = unseen.iter().map(|it| -it).chain(of_either).collect();
    }

    /// Stand-ins for the errors in the offset between the two runs that floats have not shown. An
    /// error that both runs share can be plain in each, and still differ by a hair.
    pub fn unseen_offsets(&self) -> Vec<f64> {
        let sizes = self.sizes.iter().zip(&self.widths);
        let visible = Vec::from_iter(sizes.map(|(size, width)| visible_beside(*size, *width)));
        let (states, first) = (&self.reference.states, self.reference.decoy_variable(0));
        let draw = |rng: &mut Rng| {
            let rough = rng.choice(&self.kept)?;
            let mut point = exact_point(&self.layouts[0].it.variables, rough, DIGITS)?;
            // Rounded one by one, the two runs would lose an offset that they keep exactly.
            for state in (0..states.len()).filter(|it| states[*it].values.is_none()) {
                let offset = rough[first + state] - rough[state];
                let offset = if offset.abs() > visible[state] { offset } else { 0.0 };
                point[first + state] = &point[state] + significant(offset, OFFSET_DIGITS);
            }
            Some(point)
        };
        let offsets = self.layouts.each_ref().map(|it| (&it.it.graph, &it.offsets[..]));
        stand_ins(offsets, [&self.change.states[2], &visible], draw)
    }

    pub fn follow(&mut self, run: &[Vec<f64>]) -> Result<(), &'static str> {
        let (states, inputs) = (self.reference.states.len(), self.reference.inputs.len());
        let start: Vec<f64> = self.start.run(&run[0]).values().collect();
        // On the model and on the reference: the secret run's state, then the decoy's.
        let mut pairs = [(); 2].map(|()| [&run[0][..states], &start].concat());
        for (step, now) in run.iter().enumerate() {
            let mut input = now[states..].to_vec();
            input.resize(inputs, 0.0);
            pairs[1][..states].copy_from_slice(&now[..states]);
            let points = pairs
                .each_ref()
                .map(|it| [&it[..states], &input, &it[states..], &[step as f64]].concat());
            self.compare_outputs(&points, step)?;
            self.compare_states(&pairs);
            let [mut coarse, fine] =
                [0, 1].map(|side| self.steps[side].run(&points[side]).values().collect::<Vec<_>>());
            if step + 1 == run.len() {
                let was_tried = now.len() == states + inputs;
                let is_lost = |values: &[f64]| !values[..states].iter().all(|it| it.is_finite());
                if was_tried && is_lost(&fine) && !is_lost(&coarse) {
                    return Err("a step of a secret run is undefined");
                }
                // A run like this one may stay inside the wall that it crossed.
                if was_tried && !is_lost(&fine) {
                    self.compare_steps(&points[1], &fine[..states]);
                    self.compare_states(&[&coarse, &fine].map(|it| it[..states].repeat(2)));
                }
                break;
            }
            self.keep(&points[1]);
            // Equal nudges could cancel in an output.
            for (value, nudge) in coarse.iter_mut().zip(&self.nudges).filter(|it| *it.1 != 0.0) {
                *value += nudge * (1.0 + self.rng.f64());
            }
            let plain = self.compare_steps(&points[1], &fine);
            if !self.allowed.run(&points[1]).holds(0) {
                return Err("its decoy leaves the states or inputs that it may have");
            } else if self.grazes.may_cross(
                &points[1],
                [&plain[states..], &fine[states..]],
                &self.change.of_a_step,
            ) {
                return Err("its decoy is nearer to a wall than the error of its step");
            }
            if (0..states).any(|it| {
                (coarse[it] - fine[it]).abs() > FAR * self.widths[it] && self.widths[it] > 0.0
            }) {
                self.compare_states(&[coarse.clone(), fine.clone()]);
                let offsets: Vec<_> =
                    (0..states).map(|it| coarse[states + it] - coarse[it]).collect();
                let decoy = fine.iter().zip(offsets).map(|(x, offset)| x + offset);
                coarse = fine[..states].iter().copied().chain(decoy).collect();
            }
            pairs = [coarse, fine];
        }
        // The last state may be the one that has no input.
        for point in run.iter().rev().take(2).filter(|point| point.len() == states + inputs) {
            let Some(errors) = self.crossings.doubtful(point) else { continue };
            let Change { states: [own, decoys, offsets], of_a_step, may_end_a_run, .. } =
                &mut self.change;
            *may_end_a_run = true;
            for most in [own, decoys, offsets, of_a_step] {
                raise(most, errors.iter().copied());
            }
        }
        Ok(())
    }

    /// Vitter's reservoir sampling, which no period of the runs can fall in step with.
    fn keep(&mut self, point: &[f64]) {
        self.steps_taken += 1;
        if self.kept.len() < KEPT {
            self.kept.push(point.to_vec());
        } else if let Some(place) = self.kept.get_mut(self.rng.usize(..self.steps_taken)) {
            place.copy_from_slice(point);
        }
    }

    /// Sets the model's step from the point against the reference's, and returns it.
    fn compare_steps(&mut self, point: &[f64], fine: &[f64]) -> Vec<f64> {
        let coarse = Vec::from_iter(self.steps[0].run(point).values());
        for (at, (own, fine)) in coarse.iter().zip(fine).enumerate() {
            let error = (own - fine).abs() - RUN_NOISE * fine.abs();
            let most = &mut self.change.of_a_step[at % self.reference.states.len()];
            *most = most.max(if error.is_nan() { f64::INFINITY } else { error });
        }
        coarse
    }

    fn compare_states(&mut self, [coarse, fine]: &[Vec<f64>; 2]) {
        let count = self.reference.states.len();
        for index in 0..count {
            let [own, decoys] = [index, count + index].map(|it| coarse[it] - fine[it]);
            let noise = RUN_NOISE * (fine[index].abs() + fine[count + index].abs());
            self.sizes[index] =
                self.sizes[index].max(fine[index].abs()).max(fine[count + index].abs());
            for (most, error) in self.change.states.iter_mut().zip([own, decoys, decoys - own]) {
                let error = if error.is_nan() { f64::INFINITY } else { error.abs() - noise };
                most[index] = most[index].max(error);
            }
        }
    }

    fn compare_outputs(&mut self, points: &[Vec<f64>; 2], step: usize) -> Result<(), &'static str> {
        let count = self.reference.outputs.len();
        let [coarse, fine] =
            [0, 1].map(|side| self.outputs[side].run(&points[side]).values().collect::<Vec<_>>());
        if !coarse.iter().chain(&fine).all(|value| value.is_finite()) {
            return Err("an output of its decoy is undefined");
        }
        let gap = |outputs: &[f64], index: usize| outputs[index] - outputs[count + index];
        let beyond_noise = |index: usize, value: f64| {
            (value.abs() - RUN_NOISE * (fine[index].abs() + fine[count + index].abs())).max(0.0)
        };
        let gaps = (0..count).map(|index| beyond_noise(index, gap(&fine, index)));
        let changes = (0..count).map(|i| beyond_noise(i, gap(&fine, i) - gap(&coarse, i)));
        let change = distance(self.reference, changes);
        self.change.later = self.change.later.max(change);
        self.by_step.resize(self.by_step.len().max(step + 1), 0.0);
        self.by_step[step] = self.by_step[step].max(change);
        self.change.at_start = self.by_step[0];
        let apart = distance(self.reference, gaps);
        self.change.farthest = self.change.farthest.max(apart);
        // What the change explains is left to the margin, which must be proved.
        if apart > self.reference.delta.to_f64() + 2.0 * change {
            return Err("a secret run goes on past a wall of the model, and loses its decoy");
        }
        Ok(())
    }
}
