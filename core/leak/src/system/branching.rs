//! Formulas whose branches can be held, so that a relay's decoy is found by a linear program: it
//! switches when the secret run does, and the conditions for that are its constraints.

use std::cell::RefCell;

use opacert_model::{Cond, Expr, Graph, Id, Node, Rational, Relation};
use opacert_numeric::Tape;
use opacert_plant::Domain;
use rustc_hash::FxHashMap;

use super::{Formulas, Set};

/// Kinks are held only if there are this few: a network's would pin a run to one small region.
const MOST_KINKS: usize = 12;
/// The size of a switch's variable, which makes the alternative that it rules out the worst.
const SWITCH: f64 = 1e30;

pub struct Branching {
    pub free: Formulas,
    /// The same formulas, over the variables and then one switch per branch.
    pub held: Formulas,
    /// Where the switches that matter are as their conditions would set them.
    pub guards: Set,
    conditions: RefCell<Tape>,
    pub switches: usize,
}

impl Branching {
    pub fn new(source: &Graph, roots: &[Expr], domains: &[Domain]) -> Self {
        let mut graph = source.clone();
        let order = source.reachable(roots.iter().map(|root| root.0));
        let branches = branches(&mut graph, &order, domains);
        let mut held = Held { graph, copies: FxHashMap::default(), switches: Vec::new() };
        for id in &order {
            held.copy(*id, branches.iter().any(|branch| branch.0 == *id), domains.len());
        }
        let held_roots: Vec<Expr> = roots.iter().map(|root| Expr(held.copies[&root.0])).collect();
        let guards = held.guards(&held_roots);
        let graph = held.graph;
        Self {
            free: Formulas::new(source, roots, domains),
            held: Formulas::new(&graph, &held_roots, domains),
            guards: Set::whole(&graph, &guards, domains),
            conditions: Tape::new(&graph, branches.iter().map(|branch| branch.1.0)).into(),
            switches: branches.len(),
        }
    }

    /// The switches as the conditions set them at a point.
    pub fn switches_at(&self, point: &[f64]) -> Vec<f64> {
        let mut tape = self.conditions.borrow_mut();
        tape.run(point);
        (0..self.switches).map(|at| if tape.holds(at) { SWITCH } else { -SWITCH }).collect()
    }
}

/// The `if`s and kinks that a continuous variable decides, each with its condition.
fn branches(graph: &mut Graph, order: &[Id], domains: &[Domain]) -> Vec<(Id, Cond)> {
    let is_kink = |node: &Node| matches!(node, Node::Max(parts) if parts.len() == 2);
    let holds_kinks = order.iter().filter(|id| is_kink(graph.node(**id))).count() <= MOST_KINKS;
    let branches = order.iter().filter_map(|&id| {
        let condition = match graph.node(id).clone() {
            Node::If(condition, ..) => condition,
            Node::Max(parts) if holds_kinks && parts.len() == 2 => {
                graph.relate(parts[0], Relation::AtLeast, parts[1])
            }
            _ => return None,
        };
        let variables = graph.variables_in([condition.0]);
        variables.iter().any(|at| !domains[*at].is_finite()).then_some((id, condition))
    });
    branches.collect()
}

struct Switch {
    /// The `if` that it works, which may have been folded away.
    node: Expr,
    is_on: Cond,
    condition: Cond,
}

struct Held {
    graph: Graph,
    copies: FxHashMap<Id, Id>,
    switches: Vec<Switch>,
}

impl Held {
    fn copy(&mut self, id: Id, is_branch: bool, variables: usize) {
        let (graph, copies) = (&mut self.graph, &self.copies);
        let expr = |old: &Expr| Expr(copies[&old.0]);

        let mut switched = |graph: &mut Graph, condition, a, b| {
            let variable = graph.variable(variables + self.switches.len());
            let is_on = graph.compare(variable, Relation::AtLeast);
            let node = graph.choose(is_on, a, b);
            self.switches.push(Switch { node, is_on, condition });
            node.0
        };
        let copy = match &graph.node(id).clone() {
            Node::If(condition, a, b) if is_branch => {
                switched(graph, Cond(copies[&condition.0]), expr(a), expr(b))
            }
            Node::Max(parts) if is_branch => {
                let (a, b) = (expr(&parts[0]), expr(&parts[1]));
                let condition = graph.relate(a, Relation::AtLeast, b);
                switched(graph, condition, a, b)
            }
            Node::Hold(value) => expr(value).0,
            node => graph.rebuilt(node, |child| copies[&child]),
        };
        self.copies.insert(id, copy);
    }

    /// For each switch: it lies in a branch that is not taken, or it agrees with its condition.
    fn guards(&mut self, roots: &[Expr]) -> Vec<Cond> {
        let graph = &mut self.graph;
        let (yes, no) = (graph.constant(Rational::ONE), graph.constant(Rational::ZERO));
        let mut uses: FxHashMap<Id, Vec<Expr>> =
            roots.iter().map(|root| (root.0, vec![yes])).collect();
        let switches = self.switches.iter().flat_map(|switch| [switch.node.0, switch.condition.0]);
        let mut guards = Vec::new();
        // A condition is built before its `if`, so one pass downward meets all uses first.
        for id in graph.reachable(switches.chain(uses.keys().copied())).into_iter().rev() {
            let Some(used) = uses.remove(&id) else { continue };
            let is_used = if used.contains(&yes) { yes } else { graph.max(used) };
            let mut pass = |to: Id, used| uses.entry(to).or_default().push(used);
            match graph.node(id).clone() {
                Node::If(condition, a, b) => {
                    pass(condition.0, is_used);
                    pass(a.0, graph.choose(condition, is_used, no));
                    pass(b.0, graph.choose(condition, no, is_used));
                }
                node => node.children().into_iter().for_each(|child| pass(child, is_used)),
            }
            if let Some(switch) = self.switches.iter().find(|switch| switch.node.0 == id) {
                pass(switch.condition.0, is_used);
                let opposite = vec![graph.not(switch.is_on), graph.not(switch.condition)];
                let far = Rational::from(1_000_000);
                let idle = graph.sum(vec![(-(&far + &far), is_used)], far);
                let idle = graph.compare(idle, Relation::AtLeast);
                let agrees =
                    [vec![switch.is_on, switch.condition], opposite].map(|it| graph.all(it));
                guards.push(graph.any(vec![idle, agrees[0], agrees[1]]));
            }
        }
        guards
    }
}
