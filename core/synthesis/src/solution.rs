//! Certificates for some of the secret starts, how two make one, and how one is written.

use opacert_files::{CertificateFile, formula, variable_names};
use opacert_model::{Expr, Graph, Named, Network, Problem, Rational, Variable};
use opacert_numeric::Tape;

use crate::algebra::{Tidier, at_most, choose_all, is_below, rewrite};
use crate::plant::PlantPair;
use crate::tuning::STRICT;

/// A network and its arguments. Its outputs are variables: those after the plant's, call by call.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: &'static str,
    pub network: Network,
    pub arguments: Vec<Expr>,
}

/// Formulas over the plant's variables, and the outputs of the calls.
#[derive(Clone)]
pub struct Solution {
    pub graph: Graph,
    pub barrier: Expr,
    pub start: Vec<Expr>,
    pub input: Vec<Expr>,
    pub calls: Vec<Call>,
}

impl Solution {
    /// Whether a pair of states is related, or nearly.
    pub fn relates(&self, point: &[f64]) -> bool {
        let size = point.iter().fold(1.0, |size, value| value.abs().max(size));
        let mut graph = self.graph.clone();
        let outputs =
            self.calls.iter().flat_map(|call| call.network.call(&mut graph, &call.arguments));
        let outputs: Vec<_> = (point.len()..).zip(outputs).collect();
        let barrier = rewrite(&mut graph, self.barrier, &outputs);
        Tape::new(&graph, [barrier.0]).run(point).value(0) <= STRICT * size
    }

    /// This one for the starts at which a state is below a value, and the other for the rest.
    /// A pair that both relate may follow either, so the barriers alone select the input.
    pub fn or_else(
        mut self,
        plant: &PlantPair,
        (state, value): &(usize, Rational),
        other: &Self,
    ) -> Self {
        let graph = &mut self.graph;
        let [own, others] = [&self.calls, &other.calls]
            .map(|calls| calls.iter().map(|it| it.network.outputs()).sum::<usize>());
        let first = plant.variables.len();
        let variables: Vec<Expr> = (0..first)
            .chain(first + own..first + own + others)
            .map(|index| graph.variable(index))
            .collect();
        let mut import = |values: &[Expr]| graph.import_values(&other.graph, values, &variables);
        let [barrier, start, input] =
            [&[other.barrier][..], &other.start, &other.input].map(&mut import);
        let calls = other.calls.iter();
        self.calls
            .extend(calls.map(|call| Call { arguments: import(&call.arguments), ..call.clone() }));
        let (below, related) =
            (is_below(graph, *state, value.clone()), at_most(graph, self.barrier, 0));
        self.start = choose_all(graph, below, &self.start, &start);
        self.input = choose_all(graph, related, &self.input, &input);
        if barrier[0] != self.barrier {
            self.barrier = graph.min(vec![self.barrier, barrier[0]]);
        }
        self
    }

    /// The same with pairs related only within the plant's fence.
    pub fn fenced(mut self, plant: &PlantPair) -> Self {
        let sides = [&plant.secret, &plant.decoy];
        let past = sides.map(|side| plant.past_fence(&mut self.graph, &side.state)).concat();
        self.barrier = self.graph.max([vec![self.barrier], past].concat());
        self
    }

    /// The text of a certificate file.
    pub fn write(&self, problem: &Problem) -> String {
        self.file(problem).to_json()
    }

    pub fn file(&self, problem: &Problem) -> CertificateFile {
        let mut tidier = Tidier::new(self.graph.clone());
        let mut text = |value: &Expr, names: &[String]| {
            let flat = rewrite(&mut tidier.graph, *value, &[]);
            let tidy = tidier.value(flat);
            formula(&tidier.graph, tidy, names)
        };
        let (mut names, mut networks) = (variable_names(problem), Vec::<Named<Network>>::new());
        for call in &self.calls {
            let formulas = problem.constants.iter().chain(&problem.definitions).map(|it| &it.name);
            let others = problem.networks.iter().chain(&networks).map(|it| &it.name);
            let taken: Vec<&String> = names.iter().chain(formulas).chain(others).collect();
            let mut name = call.name.to_owned();
            while taken.contains(&&name) {
                name += "_net";
            }
            let arguments: Vec<String> = call.arguments.iter().map(|it| text(it, &names)).collect();
            let written = format!("{name}({})", arguments.join(", "));
            match call.network.outputs() {
                1 => names.push(written),
                outputs => names.extend((0..outputs).map(|index| format!("{written}[{index}]"))),
            }
            networks.push(Named { name, value: call.network.clone() });
        }
        let barrier = text(&self.barrier, &names);
        let mut named = |(variable, value): (&Variable, &Expr)| Named {
            name: variable.name.clone(),
            value: text(value, &names),
        };
        let decoy_start = problem.states.iter().zip(&self.start).map(&mut named).collect();
        let decoy_input = problem.inputs.iter().zip(&self.input).map(named).collect();
        CertificateFile {
            barrier,
            decoy_start,
            decoy_input,
            networks,
            ..CertificateFile::default()
        }
    }
}
