//! A problem as steering needs it: with tangents, and with a measure of how far off a run is.

mod branching;
mod formulas;
mod set;

use std::cell::Cell;

use opacert_model::{Cond, Expr, Graph, Node, Norm, Notion, Problem};
use opacert_plant::{Bounds, Domain, surveyed_domains, switches};

pub use branching::Branching;
pub use formulas::Formulas;
pub use set::{Set, counted, nearest_piece};

use crate::tuning::EXACT_OUTPUT;

const MOST_PROBES: usize = 128;

/// Where the secret runs, or the decoys, must be.
pub struct Role {
    /// The pieces of the set of starts.
    pub starts: Vec<Set>,
    /// The pieces of the set to be in at the secret moment, if that is not part of the start.
    pub marks: Vec<Set>,
    pub stays: Set,
}

pub struct System {
    /// The number of states. A point is the states and then the inputs.
    pub states: usize,
    pub domains: Vec<Domain>,
    pub observed: Vec<bool>,
    /// The inputs with levels between which the dynamics still make sense, as variables.
    pub relaxable: Vec<usize>,
    pub notion: Notion,
    pub step: Branching,
    pub outputs: Branching,
    /// The formulas inside the others at whose zeros and extremes something may happen.
    pub probes: Formulas,
    pub inputs: Set,
    pub secret: Role,
    pub decoy: Role,
    /// What turns each output's difference into a share of `reach`.
    pub output_weights: Vec<f64>,
    pub is_euclidean: bool,
    /// About the greatest distance between outputs, in the units of δ.
    pub reach: f64,
    work: Cell<u64>,
}

impl System {
    pub fn new(problem: &Problem) -> Self {
        let domains = surveyed_domains(problem);
        let (mut graph, sets) = (problem.graph.clone(), &problem.sets);
        let output_roots: Vec<Expr> = problem.outputs.iter().map(|output| output.value).collect();
        let outputs = Branching::new(&graph, &output_roots, &domains);
        let (output_weights, reach) = output_weights(&problem.norm, &outputs.free.scales);
        let probes = probes(&mut graph, &[&problem.dynamics[..], &output_roots].concat());
        let tested = switches(&graph, problem.dynamics.iter().map(|next| next.0));
        let tested = graph.variables_in(tested);
        let relaxable = (problem.states.len()..domains.len())
            .filter(|input| domains[*input].levels.len() > 1 && !tested.contains(input));
        let mut role = |marked: Cond, window: Option<Cond>| {
            let (start, mark) = match problem.notion.is_about_the_start() {
                true => (graph.all(vec![sets.initial, marked]), graph.truth(true)),
                false => (sets.initial, marked),
            };
            let stays: Vec<Cond> = [sets.state].into_iter().chain(window).collect();
            Role {
                starts: Set::pieces(&graph, start, &domains),
                marks: Set::pieces(&graph, mark, &domains),
                stays: Set::whole(&graph, &stays, &domains),
            }
        };
        Self {
            secret: role(sets.secret, sets.window),
            decoy: role(sets.non_secret, None),
            states: problem.states.len(),
            observed: problem.observed.clone(),
            relaxable: relaxable.collect(),
            notion: problem.notion,
            step: Branching::new(&graph, &problem.dynamics, &domains),
            probes: Formulas::new(&graph, &probes, &domains),
            inputs: Set::whole(&graph, &[sets.input], &domains),
            is_euclidean: problem.norm == Norm::Euclidean && output_roots.len() > 1,
            outputs,
            output_weights,
            reach,
            domains,
            work: Cell::new(0),
        }
    }

    /// The work done so far, in about nanoseconds. It is counted, so that runs can be repeated.
    pub fn work(&self) -> u64 {
        self.work.get()
    }

    pub fn charge(&self, work: u64) {
        self.work.set(self.work.get().saturating_add(work));
    }

    /// The number of nodes that one step of a run evaluates.
    pub fn size(&self) -> u64 {
        let formulas = self.step.free.size + self.outputs.free.size;
        (formulas + self.inputs.size() + self.decoy.stays.size() + self.domains.len()) as u64
    }

    pub fn input_domains(&self) -> impl Iterator<Item = (&Domain, Bounds)> {
        self.domains.iter().zip(self.inputs.bounds.iter().copied()).skip(self.states)
    }

    pub fn is_affine(&self) -> bool {
        self.step.free.are_affine() && self.outputs.free.are_affine()
    }

    /// Whether one linear program for each piece finds the best decoy.
    pub fn has_convex_decoys(&self) -> bool {
        let Role { starts, marks, stays } = &self.decoy;
        self.is_affine()
            && self.domains.iter().all(|domain| domain.levels.len() < 2)
            && starts.iter().chain(marks).chain([stays, &self.inputs]).all(|set| set.is_polyhedron)
    }

    pub fn is_finite(&self) -> bool {
        self.domains.iter().all(Domain::is_finite)
    }

    pub fn has_switches(&self) -> bool {
        self.step.switches + self.outputs.switches > 0
    }

    /// A state's cell in a grid with `count` along each range, and one for each level.
    pub fn cell(&self, state: &[f64], count: f64) -> Vec<i64> {
        state.iter().zip(&self.domains).map(|(value, domain)| domain.cell(*value, count)).collect()
    }

    /// The differences between two outputs, in shares of `reach`.
    pub fn gaps<'a>(&'a self, a: &'a [f64], b: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        a.iter().zip(b).zip(&self.output_weights).map(|((a, b), weight)| (a - b) * weight)
    }

    /// In shares of `reach`.
    pub fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let sizes = self.gaps(a, b).map(|gap| if gap.is_finite() { gap.abs() } else { 1.0 });
        if self.is_euclidean {
            sizes.map(|size| size * size).sum::<f64>().sqrt()
        } else {
            sizes.fold(0.0, f64::max)
        }
    }
}

fn output_weights(norm: &Norm, scales: &[f64]) -> (Vec<f64>, f64) {
    let units: Vec<f64> = match norm {
        Norm::PerOutput(units) => units.iter().map(|unit| unit.to_f64()).collect(),
        Norm::Euclidean | Norm::Max => vec![1.0; scales.len()],
    };
    let pairs = || units.iter().zip(scales);
    let reaches = pairs().filter(|(unit, _)| **unit > 0.0).map(|(unit, scale)| scale / unit);
    let reach = reaches.reduce(f64::max).unwrap_or(1.0 / EXACT_OUTPUT);
    let weight = |(unit, scale): (&f64, &f64)| {
        if *unit > 0.0 { unit * reach } else { EXACT_OUTPUT * scale }.recip()
    };
    (pairs().map(weight).collect(), reach)
}

/// The arguments of functions, the factors of products, and whatever decides a branch.
fn probes(graph: &mut Graph, roots: &[Expr]) -> Vec<Expr> {
    let mut probes = Vec::new();
    for id in graph.reachable(roots.iter().map(|root| root.0)) {
        match graph.node(id).clone() {
            Node::Apply(_, value) | Node::Compare(value, _) => probes.push(value),
            Node::Product(a, b) => probes.extend([a, b]),
            Node::Max(parts) => {
                probes.extend(parts.windows(2).map(|pair| graph.difference(pair[0], pair[1])));
            }
            _ => {}
        }
    }
    probes.sort_unstable();
    probes.dedup();
    probes.iter().copied().step_by(probes.len().div_ceil(MOST_PROBES).max(1)).collect()
}
