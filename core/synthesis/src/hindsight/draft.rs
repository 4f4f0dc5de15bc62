//! A certificate that chooses in hindsight, while it is being written.

use std::cmp::Ordering;
use std::mem::take;

use opacert_model::{
    Cond, Expr, Graph, Hindsight, Instance, Interval, Notion, Problem, Rational, Relation, Symbols,
    Variable,
};

use crate::algebra::{
    Tidier, at_least, at_most, choose_all, copy_all, copy_condition, extremes_of, rewrite,
    rewrite_condition, total,
};
use crate::checks::Check;
use crate::solution::Solution;

#[derive(Clone)]
pub struct Draft<'a> {
    /// It holds the certificate's graph until the draft is finished.
    pub it: Instance<'a>,
    pub certificate: Hindsight,
}

/// Values for the variables of a plant: the states, the inputs, the decoy's states and `step`.
pub fn point(state: &[Expr], input: &[Expr], decoy: &[Expr], step: Expr) -> Vec<Expr> {
    [state, input, decoy, &[step]].concat()
}

/// A mode that takes the whole numbers from the first to the last.
pub fn counter(name: &str, first: i64, last: i64) -> Variable {
    let values = Some((first..=last).map(Rational::from).collect());
    Variable { values, ..Variable::within(name, Interval::between(first.into(), last.into())) }
}

/// Variables like these, with a word before their names.
pub fn copies(word: &str, like: &[Variable]) -> Vec<Variable> {
    let copy = |variable: &Variable| {
        let plain = variable.name.replace(']', "").replace('[', "_");
        Variable { name: format!("{word}_{plain}"), ..variable.clone() }
    };
    like.iter().map(copy).collect()
}

/// The option whose place, counted from 0, is the value of a counter.
pub fn by_place(graph: &mut Graph, place: Expr, options: &[Vec<Expr>]) -> Vec<Expr> {
    let (last, others) = options.split_last().expect("there is an option");
    others.iter().enumerate().rev().fold(last.clone(), |later, (index, option)| {
        let is_meant = at_most(graph, place, index as i64);
        choose_all(graph, is_meant, option, &later)
    })
}

impl<'a> Draft<'a> {
    pub fn new(problem: &'a Problem, memory: Vec<Variable>, labels: Vec<Variable>) -> Self {
        let mut certificate = Hindsight::new(problem, memory, labels);
        let it = Instance { graph: take(&mut certificate.graph), ..Instance::new(problem) };
        Self { it, certificate }
    }

    pub fn symbols(&self) -> Symbols<Expr> {
        self.certificate.symbols.clone()
    }

    pub fn graph(&mut self) -> &mut Graph {
        &mut self.it.graph
    }

    pub fn number(&mut self, value: i64) -> Expr {
        self.graph().constant(value.into())
    }

    /// Formulas of another graph at a point.
    pub fn values(&mut self, source: &Graph, values: &[Expr], at: &[Expr]) -> Vec<Expr> {
        copy_all(self.graph(), source, values, at)
    }

    pub fn condition(&mut self, source: &Graph, condition: Cond, at: &[Expr]) -> Cond {
        copy_condition(self.graph(), source, condition, at)
    }

    pub fn passes(&mut self, source: &Graph, check: &Check, at: &[Expr]) -> Cond {
        let excess = self.values(source, &[check.excess], at)[0];
        let given = check.given.map(|given| self.condition(source, given, at));
        Check { excess, given, ..*check }.holds(self.graph())
    }

    /// That a solution's barrier is at most zero, with `and` and `or` for its `max` and `min`.
    pub fn related(&mut self, solution: &Solution, at: &[Expr]) -> Cond {
        let barrier = self.values(&solution.graph, &[solution.barrier], at)[0];
        let graph = self.graph();
        let clauses = extremes_of(graph, barrier, Ordering::Greater).into_iter().map(|part| {
            let rows = extremes_of(graph, part, Ordering::Less);
            let rows = rows.into_iter().map(|row| at_most(graph, row, 0)).collect();
            graph.any(rows)
        });
        let clauses = clauses.collect();
        graph.all(clauses)
    }

    /// That a state is in X, or with `is_secret` in W, given that it is within its ranges.
    pub fn is_inside(&mut self, state: &[Expr], is_secret: bool) -> Cond {
        let sets = &self.it.problem.sets;
        let sets = [sets.state].into_iter().chain(sets.window.filter(|_| is_secret));
        let parts = sets.map(|set| self.it.set(set, state)).collect();
        self.graph().all(parts)
    }

    /// That a run which needs a decoy may start at a state, given that it is in W.
    pub fn may_start(&mut self, state: &[Expr]) -> Cond {
        let Problem { sets, notion, .. } = self.it.problem;
        let secret = (*notion == Notion::InitialState).then_some(sets.secret);
        let parts = [sets.initial].into_iter().chain(secret).map(|set| self.it.set(set, state));
        let parts = parts.collect();
        self.graph().all(parts)
    }

    pub fn set_memory(&mut self, starts: &[Expr], nexts: &[Expr]) {
        for ((memory, start), next) in self.certificate.memory.iter_mut().zip(starts).zip(nexts) {
            (memory.start, memory.next) = (*start, *next);
        }
    }

    /// Makes the one label the place of a decoy whose flag is 1. Returns that there is such a decoy.
    pub fn offer_the_living(
        &mut self,
        flags: &[Expr],
        decoys: &[Vec<Expr>],
        inputs: &[Vec<Expr>],
    ) -> Cond {
        let (z, graph, certificate) = (self.symbols(), &mut self.it.graph, &mut self.certificate);
        let options: Vec<Vec<Expr>> = flags.iter().map(|flag| vec![*flag]).collect();
        let flag = by_place(graph, z.labels[0], &options)[0];
        certificate.live = at_least(graph, flag, 1);
        let select = &mut certificate.labels[0].select;
        for (place, flag) in (0i64..).zip(flags).skip(1) {
            let (is_alive, place) = (at_least(graph, *flag, 1), graph.constant(place.into()));
            *select = graph.choose(is_alive, place, *select);
        }
        certificate.decoy = by_place(graph, z.labels[0], decoys);
        certificate.decoy_input = by_place(graph, z.labels_next[0], inputs);
        let living = total(graph, flags.iter().copied());
        at_least(graph, living, 1)
    }

    /// Where the secret is about the start, only a start has the age 0. No barrier says so.
    fn track_the_start(&mut self) {
        let z = self.symbols();
        let mut parts = vec![self.may_start(&z.state)];
        let graph = &mut self.it.graph;
        for (value, memory) in z.memory.iter().zip(&self.certificate.memory) {
            parts.push(graph.relate(*value, Relation::Equal, memory.start));
        }
        let ways = vec![at_least(graph, z.age, 1), graph.all(parts)];
        let both = vec![self.certificate.tracked, graph.any(ways)];
        self.certificate.tracked = graph.all(both);
    }

    /// A secret that never changes is one about the start, under any notion. Runs without it need no decoy.
    fn track_only_secret_runs(&mut self) {
        let z = self.symbols();
        let is_secret = self.it.set(self.it.problem.sets.secret, &z.state);
        let (graph, certificate) = (&mut self.it.graph, &mut self.certificate);
        for memory in &mut certificate.memory {
            let Variable { range, values, .. } = &memory.variable;
            let idle = values.as_ref().map_or(range.nearest(Rational::ZERO), |all| all[0].clone());
            let idle = graph.constant(idle);
            memory.start = graph.choose(is_secret, memory.start, idle);
            memory.next = graph.choose(is_secret, memory.next, idle);
        }
        let never = vec![graph.not(is_secret), at_most(graph, z.age, -1)];
        let ways = vec![graph.all(vec![is_secret, certificate.tracked]), graph.all(never)];
        certificate.tracked = graph.any(ways);
        certificate.live = graph.all(vec![is_secret, certificate.live]);
    }

    /// The certificate for the notion that was asked about, with tidy formulas.
    pub fn finish(mut self, asked: Notion) -> Hindsight {
        match (self.it.problem.notion, asked) {
            (_, Notion::InitialState) => self.track_the_start(),
            (Notion::InitialState, _) => self.track_only_secret_runs(),
            _ => {}
        }
        let (mut tidier, mut done) = (Tidier::new(self.it.graph), self.certificate);
        let memory = done.memory.iter_mut().flat_map(|it| [&mut it.start, &mut it.next]);
        let labels = done.labels.iter_mut().flat_map(|it| [&mut it.parent, &mut it.select]);
        for value in memory.chain(labels).chain(&mut done.decoy).chain(&mut done.decoy_input) {
            let flat = rewrite(&mut tidier.graph, *value, &[]);
            *value = tidier.value(flat);
        }
        for condition in [&mut done.tracked, &mut done.live] {
            let flat = rewrite_condition(&mut tidier.graph, *condition, &[]);
            *condition = tidier.condition(flat);
        }
        Hindsight { graph: tidier.graph, ..done }
    }
}
