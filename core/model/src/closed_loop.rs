//! A secret run and its decoy as one system, and what the decoy must achieve in it.

use crate::{
    Certificate, Cond, Expr, Graph, Instance, Interval, Notion, Obligation, Problem, Rational,
    Variable,
};

/// When something is asked of a decoy. It indexes the arrays of a [`ClosedLoop`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// At each secret start.
    Start,
    /// At each related pair.
    Now,
    /// At each related pair, for each input that keeps the secret run in the window.
    Step,
}

/// The secret run's state and its decoy's, at some step.
#[derive(Clone, Debug)]
pub struct PairState {
    pub secret: Vec<Expr>,
    pub decoy: Vec<Expr>,
    pub step: Expr,
}

/// Something that must hold at a stage, whatever the barrier.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub obligation: Obligation,
    pub stage: Stage,
    /// It is asked only where this holds.
    pub given: Option<Cond>,
    pub holds: Cond,
}

/// The variables are a certificate's: the states, the inputs, the decoy's states, and `step`.
#[derive(Clone, Debug)]
pub struct ClosedLoop {
    pub graph: Graph,
    pub variables: Vec<Variable>,
    /// By stage: the pair at the start, the pair of the variables, and the one that follows it.
    pub pairs: [PairState; 3],
    /// By stage, where its conditions are asked, apart from the barrier and the range of `step`.
    pub domains: [Cond; 3],
    /// The secret run's inputs, and the decoy's.
    pub inputs: [Vec<Expr>; 2],
    /// The secret run's outputs, and the decoy's.
    pub outputs: [Vec<Expr>; 2],
    pub conditions: Vec<Condition>,
}

impl ClosedLoop {
    /// The loop of the decoy that starts at p = `start`, which does not mention `step`, and gives
    /// the inputs q = `input`. The formulas of `graph` keep their ids.
    ///
    /// # Panics
    /// If there is not one formula per state and input.
    pub fn new(problem: &Problem, graph: Graph, start: &[Expr], input: &[Expr]) -> Self {
        assert_eq!((start.len(), input.len()), (problem.states.len(), problem.inputs.len()));
        let mut it = Instance { graph, ..Instance::new(problem) };
        let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
        let decoy = it.declare(&problem.states, "_hat");
        let last = Rational::from(problem.horizon.unwrap_or(0) as i64);
        let range = Interval::between(Rational::ZERO, last);
        let step = it.declare(&[Variable::within("step", range)], "")[0];

        let first = it.graph.constant(Rational::ZERO);
        let first = PairState { secret: x.clone(), decoy: start.to_vec(), step: first };
        let next = PairState {
            secret: it.next(&x, &u),
            decoy: it.next(&decoy, input),
            step: it.graph.sum(vec![(Rational::ONE, step)], Rational::ONE),
        };

        let pair = vec![it.in_window(&x), it.is_state(&decoy)];
        let pair = it.graph.all(pair);
        let moves = vec![pair, it.is_input(&x, &u), it.in_window(&next.secret)];
        let domains = [it.is_secret_start(&x), pair, it.graph.all(moves)];

        let asked = |obligation, stage, holds| Condition { obligation, stage, given: None, holds };
        let mut conditions = vec![
            asked(Obligation::StartAllowed, Stage::Start, it.is_decoy_start(start)),
            asked(Obligation::OutputsClose, Stage::Now, it.outputs_close(&x, &decoy)),
        ];
        if problem.notion != Notion::InitialState {
            let given = Some(it.set(problem.sets.secret, &x));
            let masked = it.set(problem.sets.non_secret, &decoy);
            conditions
                .push(Condition { given, ..asked(Obligation::SecretMasked, Stage::Now, masked) });
        }
        let allowed = it.is_decoy_input(&decoy, input, &u);
        conditions.push(asked(Obligation::InputAllowed, Stage::Step, allowed));
        conditions.push(asked(Obligation::DecoyStays, Stage::Step, it.is_state(&next.decoy)));

        Self {
            outputs: [it.outputs(&x), it.outputs(&decoy)],
            inputs: [u, input.to_vec()],
            pairs: [first, PairState { secret: x, decoy, step }, next],
            domains,
            conditions,
            graph: it.graph,
            variables: it.variables,
        }
    }

    /// The loop of a certificate's decoy. Its barrier is a formula of the loop's graph too.
    pub fn of(problem: &Problem, certificate: &Certificate) -> Self {
        let mut graph = certificate.graph.clone();
        let mut at_first: Vec<Expr> =
            (0..problem.step_variable()).map(|index| graph.variable(index)).collect();
        at_first.push(graph.constant(Rational::ZERO));
        let start = graph.import_values(&certificate.graph, &certificate.decoy_start, &at_first);
        Self::new(problem, graph, &start, &certificate.decoy_input)
    }

    /// The loop with the decoy left open: the variables of its states stand for its start too, and
    /// those of the inputs for its own.
    pub fn open(problem: &Problem) -> Self {
        let mut graph = Graph::default();
        let all: Vec<Expr> = (0..problem.step_variable()).map(|it| graph.variable(it)).collect();
        let (input, start) = all[problem.states.len()..].split_at(problem.inputs.len());
        Self::new(problem, graph, start, input)
    }

    /// A formula over both states and `step`, such as a barrier, at the pair of each stage.
    pub fn at_each_stage(&mut self, value: Expr) -> [Expr; 3] {
        let source = self.graph.clone();
        self.pairs.each_ref().map(|PairState { secret, decoy, step }| {
            let arguments = [&secret[..], &self.inputs[0], decoy, &[*step]].concat();
            self.graph.import_values(&source, &[value], &arguments)[0]
        })
    }

    /// What the condition of an obligation asks.
    ///
    /// # Panics
    /// If the loop has no such condition.
    pub fn asked_by(&self, obligation: Obligation) -> Cond {
        self.conditions.iter().find(|it| it.obligation == obligation).expect("a condition").holds
    }

    /// That all the conditions of a stage are met.
    pub fn is_safe(&mut self, stage: Stage) -> Cond {
        let asked = self.conditions.iter().filter(|condition| condition.stage == stage);
        let parts = asked.map(|condition| match condition.given {
            Some(given) => self.graph.implies(given, condition.holds),
            None => condition.holds,
        });
        let parts = parts.collect();
        self.graph.all(parts)
    }
}
