//! Writes a decoy and a barrier as a certificate file.

use opacert_files::{CertificateFile, formula, variable_names};
use opacert_model::{Expr, Graph, Named, Network, Rational, Variable};

use crate::barrier::Fit;
use crate::decoy::{Correction, DECIMALS};
use crate::frame::Frame;
use crate::network::Net;
use crate::system::System;

pub fn write(system: &System, fit: &Fit) -> String {
    let (problem, decoy) = (&system.problem, &fit.decoy);
    let graph = decoy.formulas.graph.clone();
    let mut writer = Writer { system, graph, networks: Vec::new() };

    let (net, frame) = (&fit.barrier.net, &fit.barrier.coordinates.frame);
    let mut parts = writer.call("B", net, fit.decimals, frame);
    let names = variable_names(problem);
    parts.extend(
        writer.lemmas(&decoy.formulas.ties).iter().map(|l| formula(&writer.graph, *l, &names)),
    );
    let barrier =
        if parts.len() == 1 { parts.remove(0) } else { format!("max({})", parts.join(", ")) };

    let (start, input) = (&decoy.formulas.start.values, &decoy.formulas.input.values);
    CertificateFile {
        barrier,
        decoy_start: writer.corrected("p", &decoy.start.correction, &problem.states, start),
        decoy_input: writer.corrected("q", &decoy.step.correction, &problem.inputs, input),
        networks: writer.networks,
        ..CertificateFile::default()
    }
    .to_json()
}

struct Writer<'a> {
    system: &'a System,
    graph: Graph,
    networks: Vec<Named<Network>>,
}

impl Writer<'_> {
    /// The ties, and the bounds within which the secret run's constant states began.
    fn lemmas(&mut self, ties: &[Option<Expr>]) -> Vec<Expr> {
        let (system, graph, mut lemmas) = (self.system, &mut self.graph, Vec::new());
        for (state, tie) in ties.iter().enumerate() {
            if let Some(tie) = tie {
                let decoy = graph.variable(system.layout.decoy(state));
                let gap = graph.difference(decoy, *tie);
                lemmas.push(graph.abs(gap));
            }
            let (own, hull) = (graph.variable(state), &system.start_hull[state]);
            let range = &system.problem.states[state].range;
            if system.constant[state] && hull.lower > range.lower {
                lemmas.push(graph.sum(vec![(-Rational::ONE, own)], hull.lower.clone()));
            }
            if system.constant[state] && hull.upper < range.upper {
                lemmas.push(graph.sum(vec![(Rational::ONE, own)], -&hull.upper));
            }
        }
        lemmas
    }

    fn corrected(
        &mut self,
        name: &str,
        correction: &Option<Correction>,
        variables: &[Variable],
        values: &[Expr],
    ) -> Vec<Named<String>> {
        let mut names = variable_names(&self.system.problem);
        if let Some(Correction { frame, net }) = correction {
            names.extend(self.call(name, net, DECIMALS, frame));
        }
        let named = |(variable, value): (&Variable, &Expr)| Named {
            name: variable.name.clone(),
            value: formula(&self.graph, *value, &names),
        };
        variables.iter().zip(values).map(named).collect()
    }

    /// Adds a network under a name that the problem leaves free, and gives the text of each output.
    fn call(&mut self, name: &str, net: &Net, decimals: i32, frame: &Frame) -> Vec<String> {
        let problem = &self.system.problem;
        let names = variable_names(problem);
        let formulas = problem.constants.iter().chain(&problem.definitions).map(|each| &each.name);
        let networks = problem.networks.iter().map(|each| &each.name);
        let taken: Vec<&String> = names.iter().chain(formulas).chain(networks).collect();
        let mut name = name.to_owned();
        while taken.contains(&&name) {
            name += "_net";
        }
        let arguments = frame.formulas(&mut self.graph).into_iter();
        let arguments: Vec<String> =
            arguments.map(|each| formula(&self.graph, each, &names)).collect();
        let call = format!("{name}({})", arguments.join(", "));
        self.networks.push(Named { name, value: net.exact(decimals) });
        match net.outputs() {
            1 => vec![call],
            outputs => (0..outputs).map(|index| format!("{call}[{index}]")).collect(),
        }
    }
}
