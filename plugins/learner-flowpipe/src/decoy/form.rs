//! The form of a decoy: it starts near the secret run and copies its inputs, plus weighted terms.

use std::collections::BTreeSet;

use opacert_model::{Expr, Graph, Node, Rational};
use opacert_numeric::decimal::{rounded, shortest, significant};
use opacert_synthesis::{PlantPair, Solution};

use super::{Cover, End, Ground, Slot, Term, input, start};

/// Formulas over the plant's variables. Open weights are the variables after those.
#[derive(Clone)]
pub struct Decoy {
    pub graph: Graph,
    pub start: Vec<Expr>,
    pub input: Vec<Expr>,
}

impl Decoy {
    /// The number of clamps' ends in its start. A proof has to split the starts along each.
    pub fn kinks_of_start(&self) -> usize {
        let nodes = self.graph.reachable(self.start.iter().map(|value| value.0)).into_iter();
        nodes.filter(|id| matches!(self.graph.node(*id), Node::Max(_))).count()
    }

    /// The text of a certificate file, whose tail is a box on the gap if it has radii.
    pub fn write(self, plant: &PlantPair, radii: Option<&[Rational]>) -> String {
        let Self { mut graph, start, input } = self;
        let excess = |(state, radius): (usize, &Rational)| {
            let gap = graph.difference(plant.secret.state[state], plant.decoy.state[state]);
            let size = graph.abs(gap);
            graph.sum(vec![(Rational::ONE, size)], -radius)
        };
        let excesses = radii.map(|radii| radii.iter().enumerate().map(excess).collect());
        let barrier =
            excesses.map(|it| graph.max(it)).unwrap_or_else(|| graph.constant(Rational::ONE));
        let mut file =
            Solution { graph, barrier, start, input, calls: Vec::new() }.file(&plant.problem);
        file.is_flowpipe = true;
        if radii.is_none() {
            file.barrier.clear();
        }
        file.to_json()
    }
}

#[derive(Clone)]
pub struct Form {
    /// The decoy starts in the nearest of these.
    pub covers: Vec<Cover>,
    /// It never steers towards these.
    pub unused: Vec<End>,
    pub terms: Vec<Term>,
}

impl Form {
    pub fn plain(covers: Vec<Cover>) -> Self {
        Self { covers, unused: Vec::new(), terms: Vec::new() }
    }

    /// The decoy with each term's weight times its size left open.
    pub fn open(&self, ground: &Ground) -> Decoy {
        let first = ground.plant.variables.len();
        self.build(ground, |graph, index| graph.variable(first + index))
    }

    /// The open decoy, with a further open weight on the first effect of each of these input terms.
    pub fn probed(&self, ground: &Ground, probes: &[Term]) -> Decoy {
        let (mut decoy, plant) = (self.open(ground), ground.plant);
        let weights = plant.variables.len() + self.terms.len()..;
        let mut sums: Vec<_> = decoy.input.iter().map(|it| vec![(Rational::ONE, *it)]).collect();
        for (weight, probe) in weights.zip(probes) {
            let (graph, Some(input)) = (&mut decoy.graph, probe.input()) else { continue };
            let (weight, effect) =
                (graph.variable(weight), input::first_effect(ground, graph, input, probe));
            sums[input - plant.inputs().start].push((Rational::ONE, graph.product(weight, effect)));
        }
        decoy.input = sums.into_iter().map(|it| decoy.graph.sum(it, Rational::ZERO)).collect();
        decoy
    }

    /// The decoy with its present weights, which should be short decimals.
    pub fn fixed(&self, ground: &Ground) -> Decoy {
        self.build(ground, |graph, index| {
            let term = self.terms[index];
            graph.constant(shortest(rounded(term.factor(term.weight).0, 8)))
        })
    }

    fn build(&self, ground: &Ground, factor: impl Fn(&mut Graph, usize) -> Expr) -> Decoy {
        let mut graph = ground.graph.clone();
        let factors: Vec<_> =
            (0..self.terms.len()).map(|index| factor(&mut graph, index)).collect();
        let total = |graph: &mut Graph, slot: Slot, each: fn(&mut Graph, &Term, Expr) -> Expr| {
            let terms = self.terms.iter().zip(&factors).filter(|(term, _)| term.slot == slot);
            let terms = terms.map(|(term, by)| (Rational::ONE, each(graph, term, *by))).collect();
            graph.sum(terms, Rational::ZERO)
        };
        let change = |graph: &mut Graph, slot| {
            total(graph, slot, |graph, term, by| graph.product(by, term.feature))
        };
        let largest = |graph: &mut Graph, slot| {
            total(graph, slot, |graph, term, by| {
                let size = graph.abs(by);
                graph.scaled(significant(term.size.recip(), 3), size)
            })
        };
        let start = start::in_nearest(ground, &mut graph, &self.covers, &change);
        let input = input::steered(ground, &mut graph, &self.unused, [&change, &largest]);
        Decoy { graph, start, input }
    }

    pub fn steering_terms(&self) -> usize {
        self.terms.iter().filter_map(Term::input).count()
    }

    /// The ends that it may steer towards.
    pub fn ends(&self) -> Vec<End> {
        let inputs: BTreeSet<usize> = self.terms.iter().filter_map(Term::input).collect();
        inputs.into_iter().flat_map(End::both).filter(|end| !self.unused.contains(end)).collect()
    }

    pub fn without(mut self, end: End) -> Self {
        self.unused.push(end);
        self
    }

    pub fn has(&self, term: &Term) -> bool {
        self.terms.iter().any(|it| it.is_like(term))
    }
}
