//! Decoys that see the secret run's next inputs.
//!
//! Those inputs, the plan, become states of the secret run, and a new input extends the plan. In the
//! certificate the label is a guess at the plan, and its parent is the guess that came true.

use opacert_model::{Cond, Expr, Instance, Problem, Rational, Relation, Variable};
use opacert_numeric::{Tape, combinations};
use opacert_plant::{Run, TOUCH, floats};

use super::draft::{Draft, by_place, copies, counter, point};
use super::pinned::pinned;
use super::recast::Recast;
use super::trial::{End, Trial};
use crate::algebra::{at_least, implies, plus, rewrite_all, rewrite_condition};
use crate::decoy::foreseeing;
use crate::plant::PlantPair;
use crate::solution::Solution;

/// The most states, those of the plan included.
const MOST_STATES: usize = 14;
/// The inputs that are tried as ones that are always allowed, and the states at which they are.
const MOST_RESTS: usize = 81;
const PROBES: usize = 200;

struct Lookahead {
    steps: usize,
    /// The plan that is selected when the run is over repeats this input.
    rest: Vec<Rational>,
    /// Whether that input is allowed wherever a secret run may be. Only then may the plans be kept to those
    /// that a run can carry out, since a run that is about to meet a wall has none.
    is_always_allowed: bool,
}

pub fn search(trial: &Trial, steps: usize) -> End {
    let plant = trial.plant;
    let (states, inputs) = (plant.states().len(), plant.input.len());
    if states + steps * inputs > MOST_STATES || !plant.inputs().any(|it| plant.is_hidden(it)) {
        return End::Failed;
    }
    let lookahead = Lookahead::new(trial, steps);
    let mut recast = lookahead.recast(plant);
    recast.known_runs = trial.runs().iter().map(|run| lookahead.planned(states, run)).collect();
    End::best(pinned(recast).iter().map(|recast| {
        let write = |solution: &Solution| lookahead.write(&plant.problem, solution);
        trial.solve(recast, foreseeing(states, inputs), "a decoy that looks ahead", write)
    }))
}

/// The states that these inputs lead to from the first, that one included, and whether a secret run
/// may take them.
fn carry_out(it: &mut Instance, state: &[Expr], inputs: &[Expr]) -> (Vec<Vec<Expr>>, Cond) {
    let (mut states, mut parts) = (vec![state.to_vec()], Vec::new());
    for (step, input) in inputs.chunks(it.problem.inputs.len()).enumerate() {
        let next = it.next(&states[step], input);
        parts.extend([it.is_input(&states[step], input), it.in_window(&next)]);
        states.push(next);
    }
    (states, it.graph.all(parts))
}

fn numbered(word: &str, steps: usize, inputs: &[Variable]) -> Vec<Variable> {
    (1..=steps).flat_map(|step| copies(&format!("{word}{step}"), inputs)).collect()
}

impl Lookahead {
    fn new(trial: &Trial, steps: usize) -> Self {
        let plant = trial.plant;
        let candidates = plant.problem.inputs.iter().map(|input| {
            let range = input.interval();
            let ends = vec![input.range.nearest(Rational::ZERO), range.lower, range.upper];
            input.values.clone().unwrap_or(ends)
        });
        let first = candidates.clone().map(|values| values[0].clone()).collect();
        let mut probes = trial.runner().fragments(PROBES);
        if !plant.masks() && plant.has_constant_secret() {
            let mut secret = Tape::new(&plant.graph, [plant.secret.on_its_side.0]);
            probes.retain(|probe| secret.run(&probe.points[0]).holds(0));
        }
        let mut step = Tape::new(&plant.graph, [plant.secret.is_input.0, plant.window[1].0]);
        let is_always_allowed = |input: &Vec<Rational>| {
            probes.iter().all(|probe| {
                let point = [&probe.points[0][plant.states()], &floats(input)].concat();
                step.run(&point).values().all(|margin| margin >= -TOUCH)
            })
        };
        let rest =
            combinations(candidates, MOST_RESTS).into_iter().flatten().find(is_always_allowed);
        Self { steps, is_always_allowed: rest.is_some(), rest: rest.unwrap_or(first) }
    }

    fn recast(&self, plant: &PlantPair) -> PlantPair {
        let original = &plant.problem;
        let (states, inputs) = (original.states.len(), original.inputs.len());
        let plan = numbered("guess", self.steps, &original.inputs);
        let mut recast = Recast::new(original, plan, copies("last", &original.inputs));
        let shifted = [&recast.further_states[inputs..], &recast.further_inputs].concat();
        recast.problem.dynamics[states..].copy_from_slice(&shifted);
        if self.is_always_allowed {
            let mut it = Instance { graph: recast.graph().clone(), ..Instance::new(original) };
            let (_, is_allowed) = carry_out(&mut it, &recast.state, &recast.further_states);
            *recast.graph() = it.graph;
            recast.narrow_window(is_allowed);
        }
        let mut pair = recast.pair(plant);
        let planned = pair.as_inputs(&pair.secret.state[states..states + inputs]);
        pair.secret.next = rewrite_all(&mut pair.graph, &pair.secret.next, &planned);
        for set in [&mut pair.secret.is_input, &mut pair.window[1]] {
            *set = rewrite_condition(&mut pair.graph, *set, &planned);
        }
        pair
    }

    /// The run with its next inputs at each step.
    fn planned(&self, states: usize, run: &Run) -> Run {
        let rest = floats(&self.rest);
        let input =
            |step: usize| if step < run.steps() { &run.points[step][states..] } else { &rest };
        let point = |step: usize| {
            let plan = (step..step + self.steps).chain([step, step + self.steps]).flat_map(input);
            run.points[step][..states].iter().chain(plan).copied().collect()
        };
        Run { points: (0..=run.steps()).map(point).collect(), is_fragment: false }
    }

    /// The memory has the last pair that no guess has a say in, and the inputs since. `lag` is their
    /// number, and while it is below the lookahead the pair is the start. A decoy is replayed from it.
    fn write<'a>(&self, problem: &'a Problem, solution: &Solution) -> Draft<'a> {
        let (states, inputs, steps) = (problem.states.len(), problem.inputs.len(), self.steps);
        let memory = [
            vec![counter("lag", 0, steps as i64)],
            copies("past", &problem.states),
            copies("decoy", &problem.states),
            numbered("taken", steps, &problem.inputs),
        ];
        let mut draft =
            Draft::new(problem, memory.concat(), numbered("guess", steps, &problem.inputs));
        let z = draft.symbols();
        let (lag, (pair, taken)) = (z.memory[0], z.memory[1..].split_at(2 * states));
        let (past, past_decoy) = pair.split_at(states);
        let rest = draft.it.constants(&self.rest).repeat(steps);
        let plan_length = steps * inputs;
        // `coming` is a plan and its extension.
        let at = |state: &[Expr], decoy: &[Expr], coming: &[Expr], step| {
            let (plan, last) = (&coming[..plan_length], &coming[plan_length..][..inputs]);
            let [state, decoy] = [state, decoy].map(|it| [it, plan].concat());
            point(&state, &[&plan[..inputs], last].concat(), &decoy, step)
        };
        let source = &solution.graph;
        let (start, law) = (&solution.start[..states], &solution.input[..inputs]);

        let (mut decoys, mut laws, mut nexts, mut tracked) = (vec![], vec![], vec![], vec![]);
        for count in 0..=steps {
            let since = &taken[plan_length - count * inputs..];
            let coming = [since, &z.labels, &z.labels_next[plan_length - inputs..]].concat();
            let (way, is_allowed) = carry_out(&mut draft.it, past, since);
            let first_step = plus(draft.graph(), z.step, -(count as i64));
            let known = at(past, past_decoy, &[since, &z.input, &rest].concat(), first_step);
            let mut decoy = match count < steps {
                true => draft.values(source, start, &at(past, past, &coming, first_step)),
                false => past_decoy.to_vec(),
            };
            for (index, state) in way.iter().enumerate() {
                let step = plus(draft.graph(), first_step, index as i64);
                let input =
                    draft.values(source, law, &at(state, &decoy, &coming[index * inputs..], step));
                if index < count {
                    decoy = draft.it.next(&decoy, &input);
                } else {
                    laws.push(input);
                }
            }
            decoys.push(decoy);

            let mut holds = vec![draft.is_inside(past, true), is_allowed];
            let same = way[count].iter().zip(&z.state);
            holds.extend(same.map(|(a, b)| draft.graph().relate(*a, Relation::Equal, *b)));
            let is_timed = problem.horizon.is_some();
            if count < steps {
                holds.push(draft.may_start(past));
                holds.extend(is_timed.then(|| draft.graph().compare(first_step, Relation::Equal)));
                let is_known = count + 1 == steps;
                let decoy =
                    if is_known { draft.values(source, start, &known) } else { past.into() };
                nexts.push([past, &decoy].concat());
            } else {
                holds.push(draft.is_inside(past_decoy, false));
                holds.push(draft.related(solution, &known));
                holds.extend(is_timed.then(|| at_least(draft.graph(), first_step, 0)));
                let input = draft.values(source, law, &known);
                nexts.push([way[1].clone(), draft.it.next(past_decoy, &input)].concat());
            }
            let graph = draft.graph();
            let more = plus(graph, lag, -(count as i64));
            let (is_meant, holds) = (graph.compare(more, Relation::Equal), graph.all(holds));
            tracked.push(implies(graph, is_meant, holds));
        }
        let longer = vec![plus(draft.graph(), lag, 1), draft.number(steps as i64)];
        let (zero, longer) = (draft.number(0), draft.graph().min(longer));
        let pair = by_place(draft.graph(), lag, &nexts);
        draft.set_memory(
            &[&[zero], &z.state[..], &z.state, &rest].concat(),
            &[&[longer], &pair[..], &taken[inputs..], &z.input].concat(),
        );
        let parents = z.input.iter().chain(&z.labels_next);
        for ((label, parent), select) in draft.certificate.labels.iter_mut().zip(parents).zip(rest)
        {
            (label.parent, label.select) = (*parent, select);
        }
        if self.is_always_allowed {
            draft.certificate.live = carry_out(&mut draft.it, &z.state, &z.labels).1;
        }
        draft.certificate.tracked = draft.graph().all(tracked);
        draft.certificate.decoy = by_place(draft.graph(), lag, &decoys);
        draft.certificate.decoy_input = by_place(draft.graph(), lag, &laws);
        draft
    }
}
