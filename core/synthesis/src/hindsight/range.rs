//! A range of decoys that differ in one state, such as a stock or a setting.
//!
//! The memory has the ends of the range, and the label is a value between them. Each wall and limit
//! narrows it, an input that moves only that state widens it, and a step in which another state reads
//! it leaves one point. The invariant shows that the ends never cross.

use opacert_model::{Cond, Expr, Graph, Interval, Rational};
use opacert_numeric::decimal::simplest;
use opacert_numeric::{conjuncts, listed_values};

use super::draft::{Draft, copies, point};
use super::loose::{Passage, when_read};
use super::narrow::{Ends, Narrower, is_filled};
use super::pinned::pinned;
use super::trial::{End, Trial};
use super::watch::{Kind, Watch, unbounded};
use crate::algebra::{gain, rewrite, rewrite_all};
use crate::checks::Check;
use crate::decoy::{Decoy, clamped, plain_decoys};
use crate::subproblem::Subproblem;
use crate::tuning::DODGE_DEPTH;

const KIND: &str = "a range of decoys, of which one is selected in hindsight";
/// How many runs may defeat a range that is then tried again. They can only correct its ties.
const MOST_LESSONS: usize = 3;

pub fn search(trial: &Trial) -> End {
    End::best(pinned(trial.plant.clone()).iter().map(|plant| {
        End::best(trial.subproblems(plant).map(|mut subproblem| {
            let decoys = plain_decoys(&mut subproblem);
            let both =
                decoys.iter().flat_map(|decoy| plant.states().map(move |state| (decoy, state)));
            let watches =
                both.filter_map(|(decoy, state)| Range::new(&subproblem, state).watch(decoy));
            End::best(watches.map(|watch| prove(trial, &subproblem, &watch)))
        }))
    }))
}

fn prove(trial: &Trial, subproblem: &Subproblem, watch: &Watch) -> End {
    let mut runs: Vec<_> = subproblem.whole_runs().cloned().collect();
    for _ in 0..=MOST_LESSONS {
        match watch.prove(trial, &runs, KIND) {
            Ok(end) => return end,
            Err(run) if runs.iter().any(|known| known.points.starts_with(&run.points)) => break,
            Err(run) => runs.push(run),
        }
    }
    End::Failed
}

/// The memory is the decoys' state with the lower end in it, and then the upper end.
struct Range<'s, 'a> {
    subproblem: &'s Subproblem<'a>,
    draft: Draft<'a>,
    /// The state in which the decoys differ.
    loose: usize,
    /// The place of a hidden input that moves only that state, and has only its range to mind.
    own_input: Option<usize>,
    ends: Ends,
    /// For the label.
    narrower: Narrower,
}

fn index_of(graph: &Graph, variable: Expr) -> usize {
    graph.variables_in([variable.0])[0]
}

impl<'s, 'a> Range<'s, 'a> {
    fn new(subproblem: &'s Subproblem<'a>, loose: usize) -> Self {
        let (plant, problem) = (subproblem.plant, &subproblem.plant.problem);
        let own = &problem.states[loose..=loose];
        let mut memory = [copies("decoy", &problem.states), copies("most", own)].concat();
        memory[loose] = copies("least", own).remove(0);
        let draft = Draft::new(problem, unbounded(memory), copies("chosen", own));
        let (z, depth) = (draft.symbols(), DODGE_DEPTH * plant.width(loose));
        let variable = index_of(&draft.it.graph, z.labels[0]);

        let limited = problem.graph.variables_in([problem.sets.input.0]);
        let is_own = |input: usize| {
            let reads = |state: &usize| {
                plant.graph.variables_in([plant.decoy.next[*state].0]).contains(&input)
            };
            let fills = !plant.is_discrete(input) || plant.is_discrete(loose);
            plant.is_hidden(input)
                && fills
                && !limited.contains(&input)
                && plant.states().filter(reads).eq([loose])
        };
        Self {
            own_input: plant.inputs().position(is_own),
            ends: [z.memory[loose], z.memory[problem.states.len()]],
            narrower: Narrower { variable, inset: simplest(depth, 10.0 * depth) },
            subproblem,
            draft,
            loose,
        }
    }

    /// A decoy's state with this value for the loose one.
    fn with(&self, state: &[Expr], value: Expr) -> Vec<Expr> {
        let mut state = state[self.subproblem.plant.states()].to_vec();
        state[self.loose] = value;
        state
    }

    /// What is asked of a pair: the parts that the range must see to, and the others.
    fn duties(&mut self, own: &[Expr], decoy: &[Expr]) -> [Cond; 2] {
        let (Subproblem { plant, graph: source, checks, .. }, z) =
            (self.subproblem, self.draft.symbols());
        let at = point(own, &z.input, &self.with(decoy, z.labels[0]), z.step);
        let stays = self.draft.condition(source, plant.decoy.is_state, &at);
        let mut parts = conjuncts(self.draft.graph(), stays);
        parts.extend(checks.of_a_pair(plant).iter().map(|it| self.draft.passes(source, it, &at)));
        let graph = self.draft.graph();
        let (ranged, others) =
            parts.into_iter().partition(|part| self.narrower.is_in(graph, *part));
        [ranged, others].map(|parts| graph.all(parts))
    }

    /// The ends that a set leaves. That a mode has one of its values is left to the label's own list.
    fn narrow(&mut self, set: Cond, ends: Ends) -> Option<(Ends, Cond)> {
        let (graph, label) = (self.draft.graph(), self.narrower.variable);
        let listed =
            self.subproblem.plant.problem.states[self.loose].values.clone().map(|it| (label, it));
        let mut parts = conjuncts(graph, set);
        parts.retain(|part| listed.is_none() || listed_values(graph, *part) != listed);
        let set = graph.all(parts);
        self.narrower.narrow(graph, set, ends)
    }

    /// The first memory, and what that relies on.
    fn start(&mut self, decoy: &Decoy) -> Option<(Vec<Expr>, Cond)> {
        let (Subproblem { plant, graph: source, .. }, z) = (self.subproblem, self.draft.symbols());
        let start =
            self.draft.values(source, &decoy.start, &point(&z.state, &z.input, &z.state, z.step));
        let at = point(&z.state, &z.input, &self.with(&start, z.labels[0]), z.step);
        let cover = (!plant.masks()).then_some(self.subproblem.cover);
        let sets = cover.into_iter().chain([plant.decoy.may_start]);
        let mut parts: Vec<Cond> = sets.map(|set| self.draft.condition(source, set, &at)).collect();
        parts.push(self.duties(&z.state, &start)[0]);
        let Interval { lower, upper } = plant.variables[self.loose].interval();
        let widest = [lower, upper].map(|end| self.draft.graph().constant(end));
        let may_start = self.draft.graph().all(parts);
        let ([lower, upper], need) = self.narrow(may_start, widest)?;
        Some(([self.with(&start, lower), vec![upper]].concat(), need))
    }

    /// The next memory, and what that relies on. Sets the parent and the decoys' input.
    fn step(&mut self, decoy: &Decoy) -> Option<(Vec<Expr>, Cond)> {
        let (Subproblem { plant, graph: source, .. }, z) = (self.subproblem, self.draft.symbols());
        let (state, label) = (self.with(&z.memory, z.labels[0]), self.narrower.variable);
        let mut input = self.input(decoy);
        let at = point(&z.state, &input, &state, z.step);
        let is_allowed = self.draft.condition(source, plant.decoy.is_input, &at);
        let (mut leaving, is_allowed) = self.narrow(is_allowed, self.ends)?;
        let is_left = is_filled(self.draft.graph(), leaving);

        self.own_input.iter().for_each(|place| input[*place] = z.labels_next[0]);
        let [moving, now] = [&input, &z.input].map(|it| point(&z.state, it, &state, z.step));
        let next = self.draft.values(source, &plant.decoy.next, &moving);
        let after = self.draft.values(source, &plant.secret.next, &now);
        let graph = self.draft.graph();
        for other in plant.states().filter(|other| *other != self.loose) {
            leaving = when_read(graph, next[other], label, after[other], leaving)?;
        }
        let range = self.own_input.map(|place| plant.problem.inputs[place].interval());
        let range = range.unwrap_or(Interval::point(Rational::ZERO));
        let variables = [label, index_of(graph, z.labels_next[0])];
        let passage = Passage::new(graph, next[self.loose], variables, &range, leaving)?;
        let next = rewrite_all(graph, &next, &[(label, leaving[0])]);
        let [arrives, _] = self.duties(&after, &next);
        let ([lower, upper], arrives) = self.narrow(arrives, passage.reached)?;

        self.own_input.iter().for_each(|place| input[*place] = passage.input);
        self.draft.certificate.decoy_input = input;
        self.draft.certificate.labels[0].parent = passage.parent;
        let need = self.draft.graph().all(vec![is_allowed, is_left, arrives]);
        Some(([self.with(&next, lower), vec![upper]].concat(), need))
    }

    fn watch(mut self, decoy: &Decoy) -> Option<Watch<'a>> {
        let (z, [lower, upper], loose) = (self.draft.symbols(), self.ends, self.loose);
        let ((nexts, steps), (firsts, starts)) = (self.step(decoy)?, self.start(decoy)?);
        let [ranged, others] = self.duties(&z.state, &z.memory);
        let (kept, need) = self.narrow(ranged, self.ends)?;
        let state = self.with(&z.memory, z.labels[0]);
        let mut draft = self.draft;
        let graph = draft.graph();
        let mut ordered = |pairs: [Ends; 2], more: &[Cond]| {
            let parts = [&pairs.map(|ends| is_filled(graph, ends)), more].concat();
            graph.all(parts)
        };
        let upheld = ordered([[kept[0], lower], [upper, kept[1]]], &[need]);
        let live = ordered([[lower, z.labels[0]], [z.labels[0], upper]], &[]);
        let points = vec![others, is_filled(graph, self.ends)];
        let promises = [starts, graph.all(points), steps];
        draft.set_memory(&firsts, &nexts);
        let certificate = &mut draft.certificate;
        (certificate.live, certificate.decoy, certificate.labels[0].select) = (live, state, lower);
        let kinds = self.subproblem.plant.states().chain([loose]);
        let kinds = kinds.map(|state| Some(Kind { state, follows: state != loose })).collect();
        Some(Watch { draft, kinds, promises, upheld })
    }

    /// The decoy's inputs, clamped so that some decoy of the range keeps within its walls and limits.
    /// The loose state's own input is at its lower end.
    fn input(&mut self, decoy: &Decoy) -> Vec<Expr> {
        let (Subproblem { plant, graph: source, checks, .. }, z) =
            (self.subproblem, self.draft.symbols());
        let Some(first) = z.input.first().map(|it| index_of(&self.draft.it.graph, *it)) else {
            return Vec::new();
        };
        let (ends, label) = (self.ends, self.narrower.variable);
        let nearest = self.draft.graph().clamp(z.state[self.loose], ends[0], ends[1]);
        let [typical, any] = [nearest, z.labels[0]]
            .map(|it| point(&z.state, &z.input, &self.with(&z.memory, it), z.step));
        let draft = &mut self.draft;
        let mut wanted = draft.values(source, &decoy.input, &typical);
        let then =
            point(&z.state, &z.input, &draft.values(source, &plant.decoy.next, &any), z.step);
        let mut excesses = |checks: &[Check], at: &[Expr]| {
            draft.values(source, &checks.iter().map(|it| it.excess).collect::<Vec<_>>(), at)
        };
        let (mut walls, limits) = (excesses(&checks.state, &then), excesses(&checks.input, &any));
        let graph = draft.graph();
        walls.retain(|wall| graph.variables_in([wall.0]).contains(&label));
        let at_best = |excess: Expr| {
            let end = ends[usize::from(gain(graph, excess, label)?.is_negative())];
            Some(rewrite(graph, excess, &[(label, end)]))
        };
        let excesses: Vec<Expr> =
            walls.into_iter().chain(limits.into_iter().rev()).filter_map(at_best).collect();
        let mut movable: Vec<usize> =
            plant.steerable().iter().map(|it| it - plant.inputs().start + first).collect();
        if let Some(place) = self.own_input {
            wanted[place] = graph.constant(plant.problem.inputs[place].interval().lower);
            movable.retain(|input| *input != first + place);
        }
        clamped(graph, first..first + z.input.len(), &movable, wanted, &excesses)
    }
}
