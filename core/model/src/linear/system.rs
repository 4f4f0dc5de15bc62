//! A problem as x⁺ = A x + B u + c and y = C x + d, and the recurrences that its runs obey.

use super::affine::{Affine, sides};
use super::recurrence::{Claim, Limit, Recurrence, Vector};
use crate::{Cond, Expr, Id, Interval, Limits, Norm, Notion, Problem, Rational, Variable};

/// The matrices are kept whole, so memory grows with the square of this.
const MOST_STATES: usize = 500;

/// Why a problem cannot be put as a [`LinearSystem`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotLinear {
    #[error("its notion is not initial-state opacity")]
    Notion,
    #[error("it has more than {MOST_STATES} states")]
    Size,
    #[error("the next value of `{0}` is not linear")]
    Dynamics(String),
    #[error("the output `{0}` is not linear")]
    Output(String),
    #[error("the mode `{0}` is not constant")]
    Mode(String),
    #[error("the input set depends on the state")]
    Inputs,
    #[error("the state set is not made of linear inequalities")]
    States,
}

/// A row has the weights of the states and then a constant, which is the weight of an entry of z
/// that is always 1.
pub struct LinearSystem<'a> {
    pub problem: &'a Problem,
    /// The rows of A and c.
    pub step: Vec<Vector>,
    /// The columns of B, with a zero for the entry that is always 1.
    pub inputs: Vec<Vector>,
    pub outputs: Vec<Vector>,
    /// What keeps a step from inside X within X, less the bounds that no such step can cross.
    pub walls: Vec<Limit>,
}

impl<'a> LinearSystem<'a> {
    pub fn of(problem: &'a Problem) -> Result<Self, NotLinear> {
        let (graph, size) = (&problem.graph, problem.states.len());
        if problem.notion != Notion::InitialState {
            return Err(NotLinear::Notion);
        } else if size > MOST_STATES {
            return Err(NotLinear::Size);
        } else if graph.variables_in([problem.sets.input.0]).iter().any(|index| *index < size) {
            return Err(NotLinear::Inputs);
        }
        let values = problem.dynamics.iter().chain(problem.outputs.iter().map(|it| &it.value));
        let forms = Affine::all(graph, &values.map(|value| value.0).collect::<Vec<Id>>());
        let inputs = vec![vec![Interval::default(); size + 1]; problem.inputs.len()];
        let walls = inequalities(problem, problem.sets.state, "state").ok_or(NotLinear::States)?;
        let mut this = Self { problem, step: Vec::new(), inputs, outputs: Vec::new(), walls };
        for (index, (state, next)) in problem.states.iter().zip(&problem.dynamics).enumerate() {
            let form = forms.get(&next.0).ok_or_else(|| NotLinear::Dynamics(state.name.clone()))?;
            let all = form.weights(0..size + problem.inputs.len());
            if state.values.is_some() && all != unit(all.len(), index) {
                return Err(NotLinear::Mode(state.name.clone()));
            }
            let bounds = crossed_bounds(problem, index, &all);
            if bounds != Limits::default() {
                let (name, rows) = (format!("`{}`", state.name), vec![unit(size + 1, index)]);
                this.walls.push(Limit { name, rows, bounds });
            }
            this.inputs.iter_mut().zip(&all[size..]).for_each(|(it, b)| it[index] = b.clone());
            this.step.push(form.weights(0..size));
        }
        for output in &problem.outputs {
            let form = forms.get(&output.value.0);
            this.outputs.push(form.ok_or(NotLinear::Output(output.name.clone()))?.weights(0..size));
        }
        Ok(this)
    }

    /// The gap between two runs with the same inputs, limited by δ.
    pub fn gap(&self, points: &[Vec<Rational>], spans: &[Vec<Rational>]) -> Recurrence {
        let (claim, steps) = (Claim::Always { at_the_start: true }, self.problem.horizon);
        let (points, spans) = (extended(points, 0), extended(spans, 0));
        let (matrix, limits) = (self.matrix(&[]), self.precisions());
        Recurrence { matrix, points, spans, pushes: Vec::new(), limits, steps, claim }.pruned()
    }

    /// Runs with any inputs within their ranges, limited by the walls.
    pub(crate) fn runs(&self, points: &[Vec<Rational>], spans: &[Vec<Rational>]) -> Recurrence {
        self.driven(points, spans, self.walls.clone(), Claim::Always { at_the_start: false })
    }

    /// One run, limited by the walls and the window.
    pub(crate) fn run(&self, start: &[Rational], inputs: &[Vec<Rational>]) -> Option<Recurrence> {
        let problem = self.problem;
        let mut limits = self.walls.clone();
        if let Some(window) = problem.sets.window {
            limits.extend(inequalities(problem, window, "window")?);
        }
        let two = Rational::from(2);
        let shares = self.shares(inputs, |range, value| (value - range.middle()) * &two)?;
        let run = self.driven(&[start.to_vec()], &[], limits, Claim::Along(shares));
        Some(Recurrence { steps: Some(inputs.len()), ..run })
    }

    /// The gap from the run with these inputs to any decoy, limited by δ. It starts at `factors`.
    pub(crate) fn escape(
        &self,
        factors: Vec<Expr>,
        inputs: &[Vec<Rational>],
    ) -> Option<Recurrence> {
        let (problem, size) = (self.problem, self.step.len());
        let is_hidden = |input: &usize| !problem.observed[*input];
        let hidden: Vec<usize> = (0..problem.inputs.len()).filter(is_hidden).collect();
        // A hidden input can differ from the run's by what is left of its range on either side.
        let below = self.shares(inputs, |range, value| &range.lower - value)?;
        let range = |below: &Rational| Interval::between(below.clone(), below + Rational::ONE);
        let ranges = below.iter().map(|at| hidden.iter().map(|it| range(&at[*it])).collect());
        let push = |it: &usize| scaled(&self.inputs[*it], &problem.inputs[*it].interval().width());
        let recurrence = Recurrence {
            matrix: self.matrix(&[]),
            points: Vec::new(),
            spans: (0..size).map(|state| unit(size + 1, state)).collect(),
            pushes: hidden.iter().map(push).collect(),
            limits: self.precisions(),
            steps: Some(inputs.len()),
            claim: Claim::Escapes { factors, ranges: ranges.collect() },
        };
        Some(recurrence.pruned())
    }

    /// Each input's offset as a share of its range's width. `None` if one is out of its range.
    fn shares(
        &self,
        inputs: &[Vec<Rational>],
        offset: impl Fn(&Interval, &Rational) -> Rational,
    ) -> Option<Vec<Vec<Rational>>> {
        let share = |(range, value): (&Interval, &Rational)| {
            let width = range.as_point().map_or_else(|| range.width(), |_| Rational::ONE);
            range.contains(value).then(|| offset(range, value) / width)
        };
        let ranges: Vec<Interval> = self.problem.inputs.iter().map(Variable::interval).collect();
        inputs.iter().map(|at| ranges.iter().zip(at).map(share).collect()).collect()
    }

    fn driven(
        &self,
        points: &[Vec<Rational>],
        spans: &[Vec<Rational>],
        limits: Vec<Limit>,
        claim: Claim,
    ) -> Recurrence {
        let ranges = self.problem.inputs.iter().map(Variable::interval);
        let middles: Vec<Rational> = ranges.clone().map(|range| range.middle()).collect();
        let half = |range: Interval| range.width() / Rational::from(2);
        let pushes = self.inputs.iter().zip(ranges).map(|(it, range)| scaled(it, &half(range)));
        let (matrix, pushes, steps) =
            (self.matrix(&middles), pushes.collect(), self.problem.horizon);
        let (points, spans) = (extended(points, 1), extended(spans, 0));
        Recurrence { matrix, points, spans, pushes, limits, steps, claim }.pruned()
    }

    /// The step of z, with the inputs held at these values.
    fn matrix(&self, inputs: &[Rational]) -> Vec<Vector> {
        let (mut matrix, size) = (self.step.clone(), self.step.len());
        for (column, value) in self.inputs.iter().zip(inputs) {
            for (row, weight) in matrix.iter_mut().zip(column) {
                row[size] = row[size].plus(&weight.scaled(value));
            }
        }
        matrix.push(unit(size + 1, size));
        matrix
    }

    fn precisions(&self) -> Vec<Limit> {
        let problem = self.problem;
        let limit = |name, rows, delta: Rational| Limit {
            name,
            rows,
            bounds: Limits { lower: Some(-&delta), upper: Some(delta) },
        };
        if problem.norm == Norm::Euclidean {
            return vec![limit("the gap".into(), self.outputs.clone(), problem.delta.clone())];
        }
        let each = |(index, row): (usize, &Vector)| {
            let name = format!("the gap in `{}`", problem.outputs[index].name);
            limit(name, vec![row.clone()], problem.precision_of(index))
        };
        self.outputs.iter().enumerate().map(each).collect()
    }
}

/// Those bounds of a state that its next value may cross, from anywhere within all the ranges.
fn crossed_bounds(problem: &Problem, state: usize, weights: &[Interval]) -> Limits {
    let ranges = problem.states.iter().chain(&problem.inputs).map(|it| it.range.clone());
    let ranges = ranges.chain([Interval::point(Rational::ONE).into()]);
    let mut next = Limits::from(Interval::default());
    for (weight, range) in weights.iter().zip(ranges).filter(|(weight, _)| !weight.is_zero()) {
        next = next.plus(&Limits::times(&range, weight));
    }
    let Limits { lower, upper } = problem.states[state].range.clone();
    Limits {
        lower: lower.filter(|wall| next.lower.is_none_or(|least| least < *wall)),
        upper: upper.filter(|wall| next.upper.is_none_or(|most| most > *wall)),
    }
}

/// Limits strictly within which a state is in the set.
fn inequalities(problem: &Problem, set: Cond, key: &str) -> Option<Vec<Limit>> {
    let forms = Affine::all(&problem.graph, &[set.0]);
    let limit = |(value, is_above): (Expr, bool)| {
        let [lower, upper] = [is_above, !is_above].map(|side| side.then_some(Rational::ZERO));
        let rows = vec![forms.get(&value.0)?.weights(0..problem.states.len())];
        let name = format!("a comparison of the set `{key}`");
        Some(Limit { name, rows, bounds: Limits { lower, upper } })
    };
    sides(&problem.graph, set)?.into_iter().map(limit).collect()
}

fn unit(size: usize, index: usize) -> Vector {
    (0..size).map(|it| Interval::point(i64::from(it == index).into())).collect()
}

fn scaled(vector: &Vector, factor: &Rational) -> Vector {
    vector.iter().map(|entry| entry.scaled(factor)).collect()
}

/// Vectors of states as values of z.
fn extended(vectors: &[Vec<Rational>], last: i64) -> Vec<Vector> {
    let extend =
        |it: &Vec<_>| it.iter().cloned().chain([last.into()]).map(Interval::point).collect();
    vectors.iter().map(extend).collect()
}
