//! What makes a certificate valid that chooses in hindsight: the selected label is live, and each
//! live label stands for a close state that a live parent leads to.

use super::ids;
use crate::query::named_like;
use crate::{
    Cond, Expr, Hindsight, Id, Instance, Named, Notion, Obligation, Problem, Query, Rational,
    Relation, Symbols, Variable,
};

impl Hindsight {
    /// See [`crate::Evidence::obligations`].
    pub fn obligations(&self, problem: &Problem) -> Vec<Query> {
        assert_eq!(self.decoy.len(), problem.states.len(), "one formula per state");
        let writer = || Writer::new(self, problem);
        let mut queries = [writer().at_a_start(), writer().at_a_tracked_point()].concat();
        if problem.horizon != Some(0) {
            queries.extend(writer().at_a_step());
        }
        queries.sort_by_key(|query| query.obligation);
        queries
    }

    fn mentions_step(&self) -> bool {
        let ((starts, nexts), (parents, selects)) = (self.memory_formulas(), self.label_formulas());
        let values = [&starts, &nexts, &parents, &selects, &self.decoy, &self.decoy_input];
        let roots =
            values.into_iter().flatten().map(|it| it.0).chain([self.tracked.0, self.live.0]);
        self.graph.reachable(roots).contains(&self.symbols.step.0)
    }
}

/// Values for the certificate's variables. Those that a formula may not depend on are left at 0.
type Point = Symbols<Expr>;

/// Declares variables and gathers premises as it goes. A query has all that came before it.
struct Writer<'a> {
    certificate: &'a Hindsight,
    it: Instance<'a>,
    premises: Vec<Cond>,
    shown: Vec<Named<Expr>>,
    queries: Vec<Query>,
    age: [Variable; 1],
    memory: Vec<Variable>,
    labels: Vec<Variable>,
    zeros: Point,
}

impl<'a> Writer<'a> {
    fn new(certificate: &'a Hindsight, problem: &'a Problem) -> Self {
        let mut it = Instance::new(problem);
        Self {
            zeros: certificate.filled(problem, it.graph.constant(Rational::ZERO)),
            age: [Variable::counting(&certificate.age_name, problem.notion.ages())],
            memory: certificate.memory.iter().map(|it| it.variable.clone()).collect(),
            labels: certificate.labels.iter().map(|it| it.variable.clone()).collect(),
            premises: Vec::new(),
            shown: Vec::new(),
            queries: Vec::new(),
            certificate,
            it,
        }
    }

    fn at_a_start(mut self) -> Vec<Query> {
        let (problem, mut z) = (self.it.problem, self.declare_state_and_age());
        let is_early = self.it.graph.relate(self.zeros.age, Relation::AtLeast, z.age);
        self.premises.extend([self.it.set(problem.sets.initial, &z.state), is_early]);
        z.memory = self.defined_values("memory-start", &self.certificate.memory_formulas().0, &z);
        self.shown.extend(named_like(&self.memory, "", &z.memory));
        let tracked = self.is_tracked(&z);
        self.ask(Obligation::StartTracked, None, tracked);

        z.labels = self.it.declare(&self.labels, "");
        let (live, decoy) = (self.is_live(&z), self.values(&self.certificate.decoy, &z));
        self.shown.extend(named_like(&problem.states, "_hat", &decoy));
        let initial = self.it.set(problem.sets.initial, &decoy);
        self.ask(Obligation::StartAllowed, Some(live), initial);
        self.queries
    }

    fn at_a_tracked_point(mut self) -> Vec<Query> {
        let (problem, certificate) = (self.it.problem, self.certificate);
        let mut z = self.declare_point(0);
        let tracked = self.is_tracked(&z);
        self.require_defined("tracked", None, &[tracked.0]);
        self.premises.push(tracked);

        let is_due = self.it.graph.compare(z.age, Relation::AtLeast);
        let labels = self.values(&certificate.label_formulas().1, &z);
        self.require_defined("select", Some(is_due), &ids(&labels));
        self.shown = named_like(&self.labels, "", &labels);
        let exists = self.is_live(&Point { labels, ..z.clone() });
        self.ask(Obligation::DecoyExists, Some(is_due), exists);

        self.shown.clear();
        z.labels = self.it.declare(&self.labels, "");
        let (in_ranges, live) = (self.it.in_ranges(&self.labels, &z.labels), self.is_live(&z));
        self.require_defined("live", Some(in_ranges), &[live.0]);
        self.premises.push(live);
        let decoy = self.defined_values("decoy", &certificate.decoy, &z);
        self.shown.extend(named_like(&problem.states, "_hat", &decoy));
        let (stays, close) = (self.it.is_state(&decoy), self.it.outputs_close(&z.state, &decoy));
        self.ask(Obligation::DecoyStays, None, stays);
        self.ask(Obligation::OutputsClose, Some(stays), close);
        let is_the_moment = vec![stays, self.it.graph.compare(z.age, Relation::Equal)];
        let is_the_moment = self.it.graph.all(is_the_moment);
        let masked = self.it.set(problem.sets.non_secret, &decoy);
        self.ask(Obligation::SecretMasked, Some(is_the_moment), masked);
        self.queries
    }

    fn at_a_step(mut self) -> Vec<Query> {
        let (problem, certificate) = (self.it.problem, self.certificate);
        let z = self.declare_point(1);
        let input = self.it.declare(&problem.inputs, "");
        let mut taken =
            Point { input, age_next: self.it.declare(&self.age, "_next")[0], ..z.clone() };
        let mut next = Point {
            state: self.it.next(&z.state, &taken.input),
            age: taken.age_next,
            step: self.it.graph.sum(vec![(Rational::ONE, z.step)], Rational::ONE),
            ..self.zeros.clone()
        };
        let is_a_step = [
            self.is_tracked(&z),
            self.it.is_input(&z.state, &taken.input),
            self.it.in_window(&next.state),
            self.is_possible(&next),
            self.follows(z.age, next.age),
        ];
        self.premises.extend(is_a_step);
        self.shown.extend(named_like(&problem.states, " next", &next.state));
        next.memory = self.defined_values("memory-next", &certificate.memory_formulas().1, &taken);
        self.shown.extend(named_like(&self.memory, " next", &next.memory));
        let tracked = self.is_tracked(&next);
        self.ask(Obligation::StepTracked, None, tracked);

        next.labels = self.it.declare(&self.labels, "_next");
        taken.labels_next = next.labels.clone();
        let live = self.is_live(&next);
        self.premises.push(live);
        taken.labels = self.defined_values("parent", &certificate.label_formulas().0, &taken);
        self.shown.extend(named_like(&self.labels, "", &taken.labels));
        let parent = Point { labels: taken.labels.clone(), ..z };
        let live = self.is_live(&parent);
        self.ask(Obligation::ParentLive, None, live);

        let input = self.defined_values("decoy-input", &certificate.decoy_input, &taken);
        let [from, to] = [&parent, &next].map(|at| self.values(&certificate.decoy, at));
        self.shown.extend(named_like(&problem.states, "_hat", &from));
        self.shown.extend(named_like(&problem.inputs, "_hat", &input));
        let allowed = self.it.is_decoy_input(&from, &input, &taken.input);
        self.ask(Obligation::InputAllowed, None, allowed);
        let reached = self.it.next(&from, &input);
        self.shown.extend(named_like(&problem.states, "_hat next", &to));
        self.shown.extend(named_like(&problem.states, "_hat reached", &reached));
        let graph = &mut self.it.graph;
        let same = reached.into_iter().zip(to).map(|(a, b)| graph.relate(a, Relation::Equal, b));
        let same = same.collect();
        let leads = graph.all(same);
        self.ask(Obligation::ParentLeads, None, leads);
        self.queries
    }

    /// Any state in the window, and any `age` that is possible there.
    fn declare_state_and_age(&mut self) -> Point {
        let state = self.it.declare(&self.it.problem.states, "");
        let z = Point { state, age: self.it.declare(&self.age, "")[0], ..self.zeros.clone() };
        let premises = [self.it.in_window(&z.state), self.is_possible(&z)];
        self.premises.extend(premises);
        z
    }

    /// Those with any memory in its ranges, at any step that leaves so many more within the horizon.
    fn declare_point(&mut self, steps_ahead: i64) -> Point {
        let mut z = self.declare_state_and_age();
        z.memory = self.it.declare(&self.memory, "");
        self.premises.push(self.it.in_ranges(&self.memory, &z.memory));
        if self.certificate.mentions_step() {
            let horizon = self.it.problem.horizon.expect("`step` needs a horizon") as i64;
            let step = [Variable::counting("step", 0..=horizon - steps_ahead)];
            z.step = self.it.declare(&step, "")[0];
            self.premises.push(self.it.in_ranges(&step, &[z.step]));
        }
        z
    }

    /// `age` is one of the notion's, and is 0 only at a secret state.
    fn is_possible(&mut self, z: &Point) -> Cond {
        let is_the_moment = self.it.graph.compare(z.age, Relation::Equal);
        let secret = self.it.set(self.it.problem.sets.secret, &z.state);
        let parts = vec![
            self.it.in_ranges(&self.age, &[z.age]),
            self.it.graph.implies(is_the_moment, secret),
        ];
        self.it.graph.all(parts)
    }

    /// From −1 the moment may come or not. After it `age` counts up, or stays at 1 if that has no end.
    fn follows(&mut self, age: Expr, next: Expr) -> Cond {
        let graph = &mut self.it.graph;
        let counted = match self.it.problem.notion {
            Notion::InitialState | Notion::InfiniteStep => graph.constant(Rational::ONE),
            Notion::CurrentState | Notion::KStep(_) => {
                graph.sum(vec![(Rational::ONE, age)], Rational::ONE)
            }
        };
        let has_come = graph.compare(age, Relation::AtLeast);
        let waits =
            vec![graph.not(has_come), graph.relate(self.zeros.age, Relation::AtLeast, next)];
        let counts = vec![has_come, graph.relate(next, Relation::Equal, counted)];
        let either = vec![graph.all(waits), graph.all(counts)];
        graph.any(either)
    }

    fn is_tracked(&mut self, z: &Point) -> Cond {
        let in_ranges = self.it.in_ranges(&self.memory, &z.memory);
        self.both(in_ranges, self.certificate.tracked, z)
    }

    fn is_live(&mut self, z: &Point) -> Cond {
        let in_ranges = self.it.in_ranges(&self.labels, &z.labels);
        self.both(in_ranges, self.certificate.live, z)
    }

    fn both(&mut self, first: Cond, own: Cond, at: &Point) -> Cond {
        let second = self.it.graph.import_condition(&self.certificate.graph, own, &at.by_index());
        self.it.graph.all(vec![first, second])
    }

    fn values(&mut self, formulas: &[Expr], at: &Point) -> Vec<Expr> {
        self.it.graph.import_values(&self.certificate.graph, formulas, &at.by_index())
    }

    fn defined_values(&mut self, part: &str, formulas: &[Expr], at: &Point) -> Vec<Expr> {
        let values = self.values(formulas, at);
        self.require_defined(part, None, &ids(&values));
        values
    }

    /// Asks only about formulas that could fail to be.
    fn require_defined(&mut self, part: &str, given: Option<Cond>, roots: &[Id]) {
        let defined = self.it.graph.defined(roots);
        if self.it.graph.as_truth(defined) != Some(true) {
            self.queries.push(self.query(Obligation::Defined, given, defined).part(part));
        }
    }

    fn ask(&mut self, obligation: Obligation, given: Option<Cond>, holds: Cond) {
        self.queries.push(self.query(obligation, given, holds));
    }

    fn query(&self, obligation: Obligation, given: Option<Cond>, holds: Cond) -> Query {
        let premises: Vec<Cond> = self.premises.iter().copied().chain(given).collect();
        Query { shown: self.shown.clone(), ..self.it.query(obligation, &premises, holds) }
    }
}
