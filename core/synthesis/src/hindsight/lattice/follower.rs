//! One decoy that keeps a course with the notched state, and copies the other inputs.

use opacert_model::{Cond, Expr};
use opacert_numeric::Tape;
use opacert_plant::{Run, TOUCH};

use super::aim::Course;
use super::space::{Bindings, Slot, Space};
use crate::algebra::{rewrite_all, rewrite_condition, tape};
use crate::checks::Check;
use crate::plant::PlantPair;

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Lasts,
    NeverBegins,
    /// The first duty that it fails.
    Fails(Cond),
}

/// Formulas in the graph of a [`Space`].
pub struct Follower {
    pub course: Course,
    pub memory: Vec<Slot>,
    pub state: Vec<Expr>,
    pub input: Vec<Expr>,
    /// That it is a decoy at the start, and that it is one now.
    pub begins: Cond,
    pub is_sound: Cond,
    /// What each step must keep to.
    pub duties: Vec<Cond>,
}

impl Follower {
    /// `start` has the first values of the other states.
    pub fn new(space: &mut Space, course: Course, start: &[Expr]) -> Self {
        let (plant, notches, graph) = (space.plant, space.notches, &mut space.graph);
        let (mut state, mut input) = (plant.secret.state.clone(), plant.input.clone());
        let change = graph.difference(course.next, course.value);
        state[notches.state] = course.value;
        input[notches.input - plant.inputs().start] =
            graph.sum(vec![(notches.gain.pow(-1), change)], -&notches.drift / &notches.gain);
        let (memory, always) = (course.slot.into_iter().collect(), graph.truth(true));
        let mut it =
            Self { course, memory, state, input, begins: always, is_sound: always, duties: vec![] };
        it.follow_the_others(space, start);
        it.state_duties(space);
        it
    }

    /// A state needs no memory if it stays equal to the secret run's, or to a formula of constants.
    fn follow_the_others(&mut self, space: &mut Space, start: &[Expr]) {
        let plant = space.plant;
        let others = plant.states().filter(|it| *it != space.notches.state);
        let (fixed, mut copied): (Vec<usize>, Vec<usize>) = others.partition(|&state| {
            let reads = space.graph.variables_in([start[state].0]);
            reads.into_iter().chain([state]).all(|it| plant.is_constant(it))
        });
        fixed.into_iter().for_each(|state| self.state[state] = start[state]);
        let first = self.memory.len();
        loop {
            let next = rewrite_all(&mut space.graph, &plant.decoy.next, &self.as_decoy(plant));
            let parts = |at: &usize| {
                start[*at] != plant.secret.state[*at] || next[*at] != plant.secret.next[*at]
            };
            let Some(place) = copied.iter().position(parts) else {
                self.memory[first..].iter_mut().for_each(|slot| slot.next = next[slot.state]);
                return;
            };
            let state = copied.remove(place);
            let (variable, value) = space.add(plant.ranges[state]);
            self.state[state] = value;
            self.memory.push(Slot { variable, state, start: start[state], next: value });
        }
    }

    fn as_decoy(&self, plant: &PlantPair) -> Bindings {
        [plant.as_decoy_states(&self.state), plant.as_inputs(&self.input)].concat()
    }

    fn state_duties(&mut self, space: &mut Space) {
        let (plant, checks, at) = (space.plant, space.checks, self.as_decoy(space.plant));
        let [first, next] = space.bindings(&self.memory);
        let graph = &mut space.graph;
        // Its inputs are levels by the way in which they are made.
        let limits: Vec<Check> = checks.input.iter().filter(|it| !it.is_mode).copied().collect();
        let of_a_pair = [checks.of_a_pair(plant), checks.state.clone()].concat();
        let mut passes = |check: &Check| {
            let holds = check.holds(graph);
            rewrite_condition(graph, holds, &at)
        };
        let [mut starts, sound, limits] = [&checks.start, &of_a_pair, &limits]
            .map(|checks| checks.iter().map(&mut passes).collect::<Vec<_>>());
        self.duties = limits;
        self.duties.extend(sound.iter().map(|holds| rewrite_condition(graph, *holds, &next)));
        starts.retain(|it| !sound.contains(it));
        let begins = graph.all([starts, sound.clone()].concat());
        (self.begins, self.is_sound) = (rewrite_condition(graph, begins, &first), graph.all(sound));
    }

    /// What becomes of it on each run.
    pub fn fates(&self, space: &Space, runs: &[&Run]) -> Vec<Fate> {
        let (graph, slots) = (&space.graph, Vec::from_iter(self.memory.iter().chain(&space.aim)));
        let (starts, nexts): (Vec<_>, Vec<_>) = slots.iter().map(|it| (it.start, it.next)).unzip();
        let [mut start, mut next] = [starts, nexts].map(|formulas| tape(graph, &formulas));
        let [mut begins, mut duties] = [&[self.begins][..], &self.duties]
            .map(|all| Tape::new(graph, all.iter().map(|it| it.0)));
        let remember = |formulas: &mut Tape, point: &mut [f64]| {
            let values = formulas.run(point).values();
            slots.iter().zip(values).for_each(|(slot, value)| point[slot.variable] = value);
        };
        let fate = |run: &&Run| {
            space.meter.spend(run.points.len() * space.ranges.len() / 4);
            let mut point = space.start_of(run);
            remember(&mut start, &mut point);
            if begins.run(&point).value(0) < -TOUCH {
                return Fate::NeverBegins;
            }
            for (step, secret) in run.points[..run.steps()].iter().enumerate() {
                point[..secret.len()].copy_from_slice(secret);
                point[space.plant.step()] = step as f64;
                if let Some(duty) = duties.run(&point).values().position(|room| room < -TOUCH) {
                    return Fate::Fails(self.duties[duty]);
                }
                remember(&mut next, &mut point);
            }
            Fate::Lasts
        };
        runs.iter().map(fate).collect()
    }
}
