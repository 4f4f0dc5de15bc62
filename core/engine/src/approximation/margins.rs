//! Queries that say a certificate has room for an integrator's error.
//!
//! A real pair is a related pair of the model with an error in each state. The errors are variables
//! here, so the queries cover every related pair, and not only those that were simulated.

use opacert_model::{
    Certificate, Cond, Expr, Graph, Instance, Interval, Named, Node, Obligation, Problem, Query,
    Rational, Relation, Variable,
};
use opacert_plant::switches;

use super::measure::masks;

/// The largest errors that are allowed for in each state: of the secret run, of the decoy, and of the
/// offset between them. The last is often far less than the others, and zero where they are tied.
pub type Errors = [Vec<f64>; 3];

/// A related pair as one of the certificate's obligations has it, and more formulas beside it.
struct Related<'a> {
    it: Instance<'a>,
    premises: Vec<Cond>,
    shown: Vec<Named<Expr>>,
}

type Pair = [Vec<Expr>; 2];

impl<'a> Related<'a> {
    fn of(problem: &'a Problem, certificate: &Certificate, obligation: Obligation) -> Option<Self> {
        certificate.is_by_barrier().then_some(())?;
        let Query { graph, variables, premise, shown, .. } =
            certificate.obligations(problem).into_iter().find(|it| it.obligation == obligation)?;
        Some(Self { it: Instance { problem, graph, variables }, premises: vec![premise], shown })
    }

    /// The query's variables or shown values that are named like these, with a suffix.
    fn named(&mut self, like: &[Variable], suffix: &str) -> Vec<Expr> {
        let value = |variable: &Variable| {
            let name = format!("{}{suffix}", variable.name);
            match self.it.variables.iter().position(|it| it.name == name) {
                Some(index) => self.it.graph.variable(index),
                None => self.shown.iter().find(|it| it.name == name).expect("it is shown").value,
            }
        };
        like.iter().map(value).collect()
    }

    fn pair(&mut self, suffixes: [&str; 2]) -> Pair {
        suffixes.map(|suffix| self.named(&self.it.problem.states, suffix))
    }

    /// Drops these of the obligation's premises. `None` if one is not among them, for it may then
    /// still be assumed in another shape.
    fn forget(&mut self, these: &[Cond]) -> Option<()> {
        let graph = &self.it.graph;
        if let Node::All(parts) = graph.node(self.premises[0].0) {
            self.premises.splice(..1, parts.iter().copied());
        }
        let is_there = |it: &Cond| self.premises.contains(it) || graph.as_truth(*it) == Some(true);
        these.iter().all(is_there).then(|| self.premises.retain(|it| !these.contains(it)))
    }

    /// The real pair that may stand beside this one, within the walls.
    fn moved(&mut self, pair: &Pair, errors: &Errors) -> Option<Pair> {
        let real = self.with_errors(pair, errors)?;
        self.premises.extend([self.it.in_window(&real[0]), self.it.is_state(&real[1])]);
        Some(real)
    }

    /// `None` if an error has no bound.
    fn with_errors(&mut self, pair: &Pair, errors: &Errors) -> Option<Pair> {
        let mut moved = pair.clone();
        // A mode has no error, as long as each switch goes as it does in the model.
        let states = self.it.problem.states.iter().enumerate();
        for (index, state) in states.filter(|(_, state)| state.values.is_none()) {
            let like = |kind: usize| {
                let size = Rational::from_f64_rounded(errors[kind][index], 2)?;
                Some([Variable { range: Interval::between(-&size, size).into(), ..state.clone() }])
            };
            let own = self.within(&like(0)?, ":error");
            let decoys =
                if errors[2][index] == 0.0 { own } else { self.within(&like(1)?, "_hat:error") };
            if decoys != own {
                let offset = self.it.graph.difference(decoys, own);
                self.premises.push(self.it.in_ranges(&like(2)?, &[offset]));
            }
            for (run, error) in moved.iter_mut().zip([own, decoys]) {
                let terms = vec![(Rational::ONE, run[index]), (Rational::ONE, error)];
                run[index] = self.it.graph.sum(terms, Rational::ZERO);
            }
        }
        Some(moved)
    }

    /// Any value in the range.
    fn within(&mut self, like: &[Variable; 1], suffix: &str) -> Expr {
        if let Some(only) = like[0].range.as_point() {
            return self.it.graph.constant(only.clone());
        }
        let value = self.it.declare(like, suffix);
        self.premises.push(self.it.in_ranges(like, &value));
        value[0]
    }

    fn implies(mut self, needs: Vec<Cond>) -> Query {
        let conclusion = self.it.graph.all(needs);
        self.it.query(Obligation::OutputsClose, &self.premises, conclusion)
    }
}

/// That a real pair's outputs are close and its secret masked: for all related pairs, or only for
/// those `after_a_step`, since a start has no error.
pub fn keeps_close(
    problem: &Problem,
    certificate: &Certificate,
    errors: &Errors,
    after_a_step: bool,
) -> Option<Query> {
    let (obligation, suffixes) = match after_a_step {
        true => (Obligation::StepRelated, [" next", "_hat next"]),
        false => (Obligation::OutputsClose, ["", "_hat"]),
    };
    let mut related = Related::of(problem, certificate, obligation)?;
    let pair = related.pair(suffixes);
    let [x, decoy] = related.moved(&pair, errors)?;
    let mut needs = vec![related.it.outputs_close(&x, &decoy)];
    needs.extend(masks(&mut related.it, &x, &decoy));
    Some(related.implies(needs))
}

/// That each step of a real secret run is one of the model's, with each switch going the same way;
/// and if that stays within the walls, that the real decoy's step is allowed and alike too.
pub fn steps_alike(problem: &Problem, certificate: &Certificate, errors: &Errors) -> Option<Query> {
    let mut related = Related::of(problem, certificate, Obligation::StepRelated)?;
    let pair = related.pair(["", "_hat"]);
    let inputs = ["", "_hat"].map(|suffix| related.named(&problem.inputs, suffix));
    let next = related.named(&problem.states, " next");
    let (allowed, inside) =
        (related.it.is_input(&pair[0], &inputs[0]), related.it.in_window(&next));
    related.forget(&[allowed, inside])?;
    let real = related.moved(&pair, errors)?;
    let it = &mut related.it;
    related.premises.push(it.is_input(&real[0], &inputs[0]));
    let decoy_next = it.next(&real[1], &inputs[1]);
    let mut needs =
        [vec![allowed], vec![it.is_input(&real[1], &inputs[1]), it.is_state(&decoy_next)]];
    for switch in switches(&problem.graph, problem.dynamics.iter().map(|next| next.0)) {
        for side in [0, 1] {
            let points = [&pair, &real].map(|at| [&at[side][..], &inputs[side]].concat());
            let [here, there] = points.map(|at| it.graph.import(&problem.graph, &[switch], &at)[0]);
            if here != there {
                let is_floor = matches!(problem.graph.node(switch), Node::Apply(..));
                needs[side].push(match is_floor {
                    true => it.graph.relate(Expr(here), Relation::Equal, Expr(there)),
                    false => alike(&mut it.graph, [here, there].map(Cond)),
                });
            }
        }
    }
    let [mut own, decoys] = needs;
    let ends_or_follows = vec![it.graph.not(inside), it.graph.all(decoys)];
    own.push(it.graph.any(ends_or_follows));
    Some(related.implies(own))
}

/// That the decoy's step stays within the walls when it is off in each state by up to its error.
pub fn clears_the_walls(
    problem: &Problem,
    certificate: &Certificate,
    errors: Vec<f64>,
) -> Option<Query> {
    let mut related = Related::of(problem, certificate, Obligation::StepRelated)?;
    let next = related.pair([" next", "_hat next"]);
    let none = vec![0.0; errors.len()];
    let [_, real] = related.with_errors(&next, &[errors, none.clone(), none])?;
    let inside = related.it.is_state(&real);
    Some(related.implies(vec![inside]))
}

/// That both hold or neither does.
fn alike(graph: &mut Graph, conditions: [Cond; 2]) -> Cond {
    let opposites = conditions.map(|it| graph.not(it));
    let either = [conditions, opposites].map(|both| graph.all(both.into()));
    graph.any(either.into())
}

/// That the model's secret run stays within the walls wherever the real one may, given that their
/// steps are alike. A certificate says nothing of a step that crosses a wall, nor of any after it.
pub fn lasts_as_long(
    problem: &Problem,
    certificate: &Certificate,
    errors: &Errors,
) -> Option<Query> {
    let mut related = Related::of(problem, certificate, Obligation::StepRelated)?;
    let next = related.pair([" next", "_hat next"]);
    let inside = related.it.in_window(&next[0]);
    related.forget(&[inside])?;
    let [real, _] = related.with_errors(&next, errors)?;
    related.premises.push(related.it.in_window(&real));
    Some(related.implies(vec![inside]))
}
