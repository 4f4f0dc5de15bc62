//! Decoys that are told which secret moment is in question, and mask only that one.
//!
//! The secret run gets a clock: the steps since the moment, or minus those that are left until it.
//! The clock waits at its first value until an observed input sets it going.

use opacert_model::{Cond, Expr, Instance, Notion, Problem, Relation};
use opacert_numeric::Tape;
use opacert_plant::Run;

use super::draft::{Draft, by_place, copies, counter, point};
use super::recast::Recast;
use super::trial::{End, Trial};
use crate::algebra::{
    at_least, at_most, choose_all, implies, plus, rewrite_all, rewrite_condition, total,
};
use crate::decoy::swerving;
use crate::plant::PlantPair;
use crate::solution::Solution;

/// The most steps after the moment that the clock tells apart.
const LONGEST_COUNT: usize = 32;
/// The most steps that a simulated run goes on after its moment.
const AFTERMATH: usize = 32;

#[derive(Clone, Copy)]
pub struct Moment {
    /// How many steps ahead the decoy hears of the moment.
    lead: i64,
    /// Whether it masks all moments up to that one, and before it steps from any non-secret state
    /// of the secret run in the place of its own.
    restarts: bool,
    /// The clock's last value.
    last: i64,
    /// Whether runs go on when the clock is there.
    goes_on: bool,
}

impl Moment {
    /// A clock that stops at 1 has few modes. One that counts on shows when the observer's time is up.
    pub fn each(notion: Notion, lead: usize, restarts: bool) -> Vec<Self> {
        let clock =
            |last: usize, goes_on| Self { lead: lead as i64, restarts, last: last as i64, goes_on };
        match notion {
            Notion::InitialState => Vec::new(),
            Notion::CurrentState => vec![clock(0, false)],
            Notion::KStep(steps @ 0..=1) => vec![clock(steps, false)],
            Notion::KStep(steps @ ..=LONGEST_COUNT) => vec![clock(1, true), clock(steps, false)],
            Notion::KStep(_) | Notion::InfiniteStep => vec![clock(1, true)],
        }
    }

    pub fn search(self, trial: &Trial) -> End {
        let mut recast = self.recast(trial.plant);
        recast.known_runs = self.timed_runs(trial);
        let kind = match self.restarts {
            true => "a decoy that restarts from the secret run",
            false => "a decoy for each secret moment",
        };
        let members = swerving(&recast, trial.plant.states().end, self.lead);
        trial.solve(&recast, members, kind, |solution| self.write(&trial.plant.problem, solution))
    }

    fn first(self) -> i64 {
        -1 - self.lead
    }

    fn recast(self, plant: &PlantPair) -> PlantPair {
        let further = [counter("age", self.first(), self.last), counter("tick", 0, 1)];
        let [states, inputs] = further.map(|it| vec![it]);
        let mut recast = Recast::new(&plant.problem, states, inputs);
        let (clock, tick) = (recast.further_states[0], recast.further_inputs[0]);
        let Problem { graph, sets, dynamics, notion, .. } = &mut recast.problem;
        let (is_the_moment, is_not_past) =
            (graph.compare(clock, Relation::Equal), at_most(graph, clock, 0));
        let is_possible = implies(graph, is_the_moment, sets.secret);
        dynamics[plant.states().end] = total(graph, [clock, tick]);
        sets.initial = graph.all(vec![sets.initial, is_not_past]);
        sets.secret =
            if self.restarts { graph.all(vec![sets.secret, is_not_past]) } else { is_the_moment };
        *notion = Notion::InfiniteStep;
        recast.narrow_window(is_possible);

        let mut pair = recast.pair(plant);
        let (clock, tick) = (pair.secret.state[plant.states().end], pair.input[plant.input.len()]);
        let graph = &mut pair.graph;
        let mut ways = vec![at_least(graph, tick, 1), at_most(graph, clock, self.first())];
        ways.extend(self.goes_on.then(|| at_least(graph, clock, self.last)));
        let ticks = graph.any(ways);
        pair.secret.is_input = graph.all(vec![pair.secret.is_input, ticks]);
        if self.restarts {
            let own = &pair.secret.state[plant.states()];
            let mut it = Instance { graph: graph.clone(), ..Instance::new(&plant.problem) };
            let restarts = may_restart(&mut it, own, clock);
            *graph = it.graph;
            let from = choose_all(graph, restarts, own, &pair.decoy.state);
            let from = pair.as_decoy_states(&from);
            pair.decoy.next = rewrite_all(&mut pair.graph, &pair.decoy.next, &from);
            pair.decoy.is_input = rewrite_condition(&mut pair.graph, pair.decoy.is_input, &from);
        }
        pair
    }

    /// Runs with clocks for their first, middle and last secret moments. Random ticks seldom meet one.
    fn timed_runs(self, trial: &Trial) -> Vec<Run> {
        let plant = trial.plant;
        let mut secret = Tape::new(&plant.graph, [plant.secret.on_its_side.0]);
        let mut timed = Vec::new();
        for run in trial.runs() {
            let is_secret = |step: &usize| secret.run(&run.points[*step]).holds(0);
            let all: Vec<usize> = (0..=run.steps()).filter(is_secret).collect();
            let places = [0, all.len() / 2, all.len().saturating_sub(1)];
            let mut moments: Vec<usize> =
                places.into_iter().filter_map(|place| all.get(place).copied()).collect();
            moments.dedup();
            timed.extend(moments.into_iter().map(|moment| self.timed(plant, &run, moment)));
        }
        timed
    }

    fn timed(self, plant: &PlantPair, run: &Run, moment: usize) -> Run {
        let mut run =
            run.prefix(moment + if self.goes_on { AFTERMATH } else { self.last as usize });
        let clock = |step: i64| (step - moment as i64).clamp(self.first(), self.last) as f64;
        for (step, point) in (0..).zip(&mut run.points) {
            point.resize(plant.inputs().end, 0.0);
            point.insert(plant.states().end, clock(step));
            point.push(clock(step + 1) - clock(step));
        }
        run
    }

    /// The memory has a decoy for each value that the clock may have before the moment, and the
    /// label is its place. The first goes on after the moment. A last label is the secret run itself.
    fn write<'a>(self, problem: &'a Problem, solution: &Solution) -> Draft<'a> {
        let (states, lead) = (problem.states.len(), self.lead as usize);
        let word = |place| if place == 0 { "decoy".into() } else { format!("early{place}") };
        let memory = (0..=lead).flat_map(|place| copies(&word(place), &problem.states));
        let last_label = self.lead + i64::from(self.restarts);
        let label = (last_label > 0).then(|| counter("place_in_line", 0, last_label));
        let mut draft = Draft::new(problem, memory.collect(), label.into_iter().collect());
        let z = draft.symbols();
        let [zero, one, last] = [0, 1, self.last].map(|number| draft.number(number));
        let stops = self.goes_on && problem.notion != Notion::InfiniteStep;
        let [age, age_next] = [z.age, z.age_next]
            .map(|it| if stops { draft.graph().min(vec![it, last]) } else { it });
        let [is_early, stays_early] = [z.age, z.age_next].map(|it| at_most(draft.graph(), it, -1));
        let restarts = match self.restarts {
            true => may_restart(&mut draft.it, &z.state, z.age),
            false => draft.graph().truth(false),
        };

        let mut decoys: Vec<Vec<Expr>> = z.memory.chunks(states).map(Vec::from).collect();
        let at = |draft: &mut Draft, place: usize, tick: Expr| {
            let clock = [if place == 0 { age } else { draft.number(-1 - place as i64) }];
            let [state, decoy] = [&z.state, &decoys[place]].map(|it| [&it[..], &clock].concat());
            point(&state, &[&z.input[..], &[tick]].concat(), &decoy, z.step)
        };
        // The input of the decoy in a place, and then its next state.
        let step = |draft: &mut Draft, place: usize, tick: Expr| {
            let at = at(draft, place, tick);
            let input = draft.values(&solution.graph, &solution.input[..z.input.len()], &at);
            let from = choose_all(draft.graph(), restarts, &z.state, &decoys[place]);
            let next = draft.it.next(&from, &input);
            [input, next].concat()
        };
        let tick = draft.graph().difference(age_next, age);
        let own = [z.input.clone(), draft.it.next(&z.state, &z.input)].concat();
        let (mut starts, mut nexts, mut inputs, mut tracked) = (vec![], vec![], vec![], vec![]);
        for (place, decoy) in decoys.iter().enumerate() {
            let mut taken = if place == 0 { step(&mut draft, 0, tick) } else { own.clone() };
            if lead > 0 {
                let (from, tick) = if place < lead { (place + 1, one) } else { (place, zero) };
                let waiting = step(&mut draft, from, tick);
                taken = choose_all(draft.graph(), stays_early, &waiting, &taken);
            }
            nexts.extend(taken.split_off(z.input.len()));
            inputs.push(taken);
            let at = at(&mut draft, place, zero);
            starts.extend(draft.values(&solution.graph, &solution.start[..states], &at));
            let both = vec![draft.related(solution, &at), draft.is_inside(decoy, false)];
            let holds = draft.graph().all(both);
            tracked.push(if place == 0 { holds } else { implies(draft.graph(), is_early, holds) });
        }
        draft.set_memory(&starts, &nexts);
        draft.certificate.tracked = draft.graph().all(tracked);

        let (mut label, mut label_next) = (zero, zero);
        if last_label > 0 {
            (label, label_next) = (z.labels[0], z.labels_next[0]);
            let is_first = at_most(draft.graph(), label, 0);
            draft.certificate.live = draft.graph().any(vec![is_first, is_early]);
            draft.certificate.labels[0].parent = if self.restarts {
                decoys.push(z.state.clone());
                inputs.push(z.input.clone());
                draft.graph().choose(restarts, one, label_next)
            } else {
                let further = vec![plus(draft.graph(), label_next, 1), draft.number(self.lead)];
                let further = draft.graph().min(further);
                draft.graph().choose(stays_early, further, zero)
            };
        }
        draft.certificate.decoy = by_place(draft.graph(), label, &decoys);
        draft.certificate.decoy_input = by_place(draft.graph(), label_next, &inputs);
        draft
    }
}

/// After the moment a restart would take on the secret run's past.
fn may_restart(it: &mut Instance, state: &[Expr], age: Expr) -> Cond {
    let parts = vec![at_most(&mut it.graph, age, -1), it.set(it.problem.sets.non_secret, state)];
    it.graph.all(parts)
}
