//! A system with finitely many starts and inputs, listed state by state in exact arithmetic.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::choices::{Choices, as_set};
use crate::evaluate::LazyEvaluation;
use crate::{
    Cond, Evaluation, Expr, Graph, Instance, Interval, PRECISION, Problem, Rational, Unlisted,
    Witness,
};

/// What evaluating formulas at one point counts as. Following a known move counts as 1.
const EVALUATION: usize = 100;

type Result<T> = std::result::Result<T, Unlisted>;

/// States are numbered as they are met. A set of states is a list of their numbers, ascending.
#[derive(Debug)]
pub struct FiniteSystem {
    pub problem: Problem,
    /// Any call fails once this is used up, and keeps what it has found.
    pub work_left: usize,
    evaluation: LazyEvaluation,
    choices: [Choices; 2],
    /// For each input, the first one that the observer cannot tell from it.
    seen_as: Vec<usize>,
    states: Vec<ListedState>,
    numbers: FxHashMap<Vec<Rational>, usize>,
    /// Each by the values themselves, or else by those of the states that they depend on.
    outputs: Vec<Vec<Interval>>,
    output_numbers: FxHashMap<(bool, Vec<Rational>), usize>,
    /// That the first half of its variables, as outputs, is within δ of the second.
    closeness: (Graph, Cond),
    are_close: FxHashMap<[usize; 2], bool>,
}

/// A point outside X is in no set, has no output and makes no move.
#[derive(Debug, Default)]
pub struct ListedState {
    pub point: Vec<Rational>,
    /// The same for states whose outputs are known to be the same.
    pub output: Option<usize>,
    pub is_initial: bool,
    pub is_in_window: bool,
    pub is_secret: bool,
    pub is_non_secret: bool,
    moves: Option<Vec<Transition>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Transition {
    seen: usize,
    next: usize,
    input: usize,
}

impl FiniteSystem {
    const MOST_STATES: usize = 1_000_000;
    /// About a minute's.
    pub const MOST_WORK: usize = 1 << 31;

    pub fn of(problem: &Problem) -> Result<Self> {
        let starts = Choices::within(problem, &problem.states, 0, problem.sets.initial)?;
        let inputs =
            Choices::within(problem, &problem.inputs, problem.states.len(), problem.sets.input)?;
        let mut firsts = FxHashMap::default();
        let seen_as = |at| *firsts.entry(observed_part(problem, &inputs.point(at))).or_insert(at);
        let mut it = Instance::new(problem);
        let both: Vec<Expr> =
            (0..2 * problem.outputs.len()).map(|at| it.graph.variable(at)).collect();
        let (y, y_hat) = both.split_at(problem.outputs.len());
        let close = it.are_close(y, y_hat);
        Ok(Self {
            problem: problem.clone(),
            work_left: Self::MOST_WORK,
            evaluation: LazyEvaluation::new(&problem.graph),
            seen_as: (0..inputs.count).map(seen_as).collect(),
            choices: [starts, inputs],
            states: Vec::new(),
            numbers: FxHashMap::default(),
            outputs: Vec::new(),
            output_numbers: FxHashMap::default(),
            closeness: (it.graph, close),
            are_close: FxHashMap::default(),
        })
    }

    pub fn state(&self, number: usize) -> &ListedState {
        &self.states[number]
    }

    /// All initial states in X.
    pub fn starts(&mut self) -> Result<Vec<usize>> {
        let mut starts = Vec::new();
        for index in 0..self.choices[0].count {
            starts.push(self.number(self.choices[0].point(index))?);
        }
        starts.retain(|start| self.states[*start].is_initial);
        Ok(as_set(starts))
    }

    pub fn number(&mut self, point: Vec<Rational>) -> Result<usize> {
        if let Some(number) = self.numbers.get(&point) {
            return Ok(*number);
        } else if self.states.len() == Self::MOST_STATES {
            return Err(Unlisted::TooManyStates(Self::MOST_STATES));
        }
        self.move_to(&point)?;
        let (mut state, sets) = (ListedState::default(), self.problem.sets.clone());
        let is_in_ranges =
            self.problem.states.iter().zip(&point).all(|(it, value)| it.admits(value));
        if is_in_ranges && self.holds(sets.state)? {
            state.is_initial = self.holds(sets.initial)?;
            state.is_in_window = sets.window.map_or(Ok(true), |window| self.holds(window))?;
            state.is_secret = self.holds(sets.secret)?;
            state.is_non_secret = self.holds(sets.non_secret)?;
            state.output = Some(self.output_at(&point)?);
        }
        self.numbers.insert(point.clone(), self.states.len());
        self.states.push(ListedState { point, ..state });
        Ok(self.states.len() - 1)
    }

    fn output_at(&mut self, point: &[Rational]) -> Result<usize> {
        let Problem { graph, outputs, .. } = &self.problem;
        let values = outputs.iter().map(|it| self.evaluation.value(graph, it.value).cloned());
        let values: Vec<Interval> = values.collect::<Option<_>>().ok_or(Unlisted::Inexact)?;
        let exact: Option<Vec<_>> = values.iter().map(|it| it.as_point().cloned()).collect();
        let key = exact.map(|exact| (true, exact)).unwrap_or_else(|| {
            let mentioned = graph.variables_in(outputs.iter().map(|it| it.value.0));
            (false, mentioned.into_iter().map(|at| point[at].clone()).collect())
        });
        Ok(*self.output_numbers.entry(key).or_insert_with(|| {
            self.outputs.push(values);
            self.outputs.len() - 1
        }))
    }

    /// Whether two states are in X and have outputs within δ.
    pub fn are_close(&mut self, a: usize, b: usize) -> Result<bool> {
        self.spend(1)?;
        let (Some(a), Some(b)) = (self.states[a].output, self.states[b].output) else {
            return Ok(false);
        };
        if let Some(known) = if a == b { Some(&true) } else { self.are_close.get(&[a, b]) } {
            return Ok(*known);
        }
        self.spend(EVALUATION)?;
        let ((graph, close), both) =
            (&self.closeness, [&self.outputs[a][..], &self.outputs[b]].concat());
        let truth = Evaluation::new(graph, &[close.0], &both, PRECISION).truth(*close);
        Ok(*self.are_close.entry([a, b]).or_insert(truth.ok_or(Unlisted::Inexact)?))
    }

    /// Where one step leads from these states, for each thing that the observer can see of its input.
    pub fn successors(&mut self, states: &[usize]) -> Result<BTreeMap<usize, Vec<usize>>> {
        let mut found = BTreeMap::<usize, Vec<usize>>::new();
        for &state in states {
            let moves = self.moves(state)?;
            moves.iter().for_each(|it| found.entry(it.seen).or_default().push(it.next));
        }
        Ok(found.into_iter().map(|(seen, states)| (seen, as_set(states))).collect())
    }

    /// One of these states and an input that is seen so and leads from it to `next`.
    pub fn predecessor(
        &mut self,
        states: &[usize],
        seen: usize,
        next: usize,
    ) -> Result<(usize, Vec<Rational>)> {
        for &state in states {
            if let Some(&found) =
                self.moves(state)?.iter().find(|it| (it.seen, it.next) == (seen, next))
            {
                return Ok((state, self.choices[1].point(found.input)));
            }
        }
        Err(Unlisted::NotARun)
    }

    fn moves(&mut self, state: usize) -> Result<&[Transition]> {
        if self.states[state].moves.is_none() {
            let mut points = Vec::new();
            for input in 0..self.choices[1].count {
                points
                    .extend(self.step(state, &self.choices[1].point(input))?.map(|it| (input, it)));
            }
            let mut moves = Vec::new();
            for (input, point) in points {
                moves.push(Transition {
                    seen: self.seen_as[input],
                    next: self.number(point)?,
                    input,
                });
            }
            moves.retain(|it| self.states[it.next].output.is_some());
            moves.sort_unstable();
            moves.dedup_by_key(|it| (it.seen, it.next));
            self.states[state].moves = Some(moves);
        }
        self.spend(self.states[state].moves.as_ref().map_or(0, Vec::len))?;
        Ok(self.states[state].moves.as_deref().unwrap_or_default())
    }

    /// f(x, u), if x is in X and an input within its ranges is allowed there.
    fn step(&mut self, state: usize, input: &[Rational]) -> Result<Option<Vec<Rational>>> {
        self.move_to(&[&self.states[state].point, input].concat())?;
        if self.states[state].output.is_none() || !self.holds(self.problem.sets.input)? {
            return Ok(None);
        }
        let Problem { graph, dynamics, .. } = &self.problem;
        let exact = |next: &Expr| self.evaluation.value(graph, *next)?.as_point().cloned();
        dynamics.iter().map(exact).collect::<Option<_>>().map(Some).ok_or(Unlisted::Inexact)
    }

    /// The states along a witness, and what is seen of each input. It is `NotARun` unless it stays in
    /// W, is no longer than the horizon, and is secret at a moment that counts.
    pub fn secret_run(&mut self, run: &Witness) -> Result<(Vec<usize>, Vec<usize>)> {
        let (mut states, mut seen) = (vec![self.number(run.start.clone())?], Vec::new());
        for (step, input) in run.inputs.iter().enumerate() {
            seen.push(self.seen_as[self.choices[1].index_of(input).ok_or(Unlisted::NotARun)?]);
            let next = self.step(states[step], input)?.ok_or(Unlisted::NotARun)?;
            states.push(self.number(next)?);
        }
        let (steps, moment) = (run.inputs.len(), run.secret_moment(&self.problem));
        let is_secret_run = self.states[states[0]].is_initial
            && states.iter().all(|state| self.states[*state].is_in_window)
            && self.problem.horizon.is_none_or(|horizon| steps <= horizon)
            && self.problem.notion.secret_moments(steps).contains(&moment)
            && self.states[states[moment]].is_secret;
        is_secret_run.then_some((states, seen)).ok_or(Unlisted::NotARun)
    }

    /// The start and the inputs of a decoy for a secret run, if it has any. All are followed at once.
    pub fn decoy_for(&mut self, run: &Witness) -> Result<Option<Witness>> {
        let ((states, seen), moment) = (self.secret_run(run)?, run.secret_moment(&self.problem));
        let (mut decoys, mut earlier) = (self.starts()?, Vec::new());
        for (step, &state) in states.iter().enumerate() {
            decoys = self.close_to(state, &decoys)?;
            decoys.retain(|decoy| step != moment || self.states[*decoy].is_non_secret);
            let Some(&seen) = seen.get(step) else { break };
            let later = self.successors(&decoys)?.remove(&seen).unwrap_or_default();
            earlier.push((std::mem::replace(&mut decoys, later), seen));
        }
        let Some(mut decoy) = decoys.first().copied() else { return Ok(None) };
        let mut inputs = vec![Vec::new(); earlier.len()];
        for ((decoys, seen), input) in earlier.iter().zip(&mut inputs).rev() {
            (decoy, *input) = self.predecessor(decoys, *seen, decoy)?;
        }
        Ok(Some(Witness { start: self.states[decoy].point.clone(), inputs, secret_step: None }))
    }

    /// Those of the others that are close to the state.
    pub fn close_to(&mut self, state: usize, others: &[usize]) -> Result<Vec<usize>> {
        let kept = others.iter().map(|it| Ok(self.are_close(state, *it)?.then_some(*it)));
        kept.filter_map(Result::transpose).collect()
    }

    fn move_to(&mut self, point: &[Rational]) -> Result<()> {
        self.evaluation.move_to(point);
        self.spend(EVALUATION)
    }

    fn holds(&mut self, set: Cond) -> Result<bool> {
        self.evaluation.truth(&self.problem.graph, set).ok_or(Unlisted::Inexact)
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work_left = self.work_left.checked_sub(work).ok_or(Unlisted::TooMuchWork)?;
        Ok(())
    }
}

fn observed_part(problem: &Problem, input: &[Rational]) -> Vec<Rational> {
    input.iter().zip(&problem.observed).filter(|it| *it.1).map(|it| it.0.clone()).collect()
}
