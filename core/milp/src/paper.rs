//! The three optima by which Wang, Ding, Lin and Jia judge a certificate. They are information
//! only: a certificate can meet all three and be invalid, or miss the last and be valid.

use std::sync::Arc;

use opacert_abi::Stops;
use opacert_host::Stop;
use opacert_model::{
    Certificate, ClosedLoop, Cond, Expr, Instance, Obligation, Problem, Query, Rational,
};
use opacert_numeric::Tape;
use opacert_outcome::{Float, PaperCondition};

use crate::Solvers;
use crate::encode::{Goal, MARGIN};
use crate::examine::{Effort, Examiner};
use crate::normal::{Normal, implied_ranges};
use crate::task::{Posed, Task};
use crate::tolerance::ROOM;

/// The greatest `value` over the query's premise, which the condition wants below zero.
struct Question {
    query: Query,
    value: Expr,
}

impl Solvers {
    /// Conditions (23), (24) and (25), by the first solver.
    pub fn paper_optima(
        &self,
        problem: &Problem,
        certificate: &Certificate,
        stop: Stop,
    ) -> Vec<PaperCondition> {
        let Some(solver) = self.solvers.first() else { return Vec::new() };
        let mut examiner = self.examiner(solver, stop);
        let [start, [lower, upper], step] =
            questions(problem, certificate).map(|it| maximise(&mut examiner, &it));
        vec![
            condition(23, "the greatest B(x, p(x)) over the secret starts", start, false),
            condition(
                24,
                "the least B where the outputs differ by more than δ",
                [-upper, -lower],
                true,
            ),
            condition(25, "the greatest rise of B in a step, over all pairs", step, false),
        ]
    }
}

fn questions(problem: &Problem, certificate: &Certificate) -> [Question; 3] {
    let mut system = ClosedLoop::of(problem, certificate);
    let [at_start, barrier, next_barrier] = system.at_each_stage(certificate.barrier);
    let ClosedLoop { graph, mut variables, pairs: [_, now, _], inputs: [u, _], .. } = system;
    let ([is_secret, is_pair, _], step) = (system.domains, problem.step_variable());
    let last = problem.horizon.unwrap_or(0) as i64;
    variables[step].values = Some((0..=last).map(Rational::from).collect());
    let mut it = Instance { problem, graph, variables: variables.clone() };
    let mut pair = vec![is_pair];
    let formulas = certificate.decoy_input.iter().chain([&certificate.barrier]).map(|it| it.0);
    if certificate.graph.variables_in(formulas).contains(&step) {
        pair.push(it.in_ranges(&variables[step..], &[now.step]));
    }
    let close = it.outputs_close(&now.secret, &now.decoy);
    let (far, depth) = (it.graph.not(close), it.graph.negated(barrier));
    let (rise, is_input) =
        (it.graph.difference(next_barrier, barrier), it.is_input(&now.secret, &u));

    let never = it.graph.truth(false);
    let question = |obligation, premises: &[Cond], value| Question {
        query: it.query(obligation, premises, never),
        value,
    };
    [
        question(Obligation::StartRelated, &[is_secret], at_start),
        question(Obligation::OutputsClose, &[&pair[..], &[far]].concat(), depth),
        question(Obligation::StepRelated, &[&pair[..], &[is_input]].concat(), rise),
    ]
}

/// Bounds on the maximum. One that is too close to zero to have a sign is zero.
fn maximise(examiner: &mut Examiner, question: &Question) -> [f64; 2] {
    let Question { query, value } = question;
    let ranges = implied_ranges(query);
    if query
        .graph
        .variables_in([query.premise.0, value.0])
        .iter()
        .any(|it| !ranges[*it].is_finite())
    {
        return [f64::NEG_INFINITY, f64::INFINITY];
    }
    let mut normal = Normal::new(query);
    let Some(firm) = normal.premise.clone() else {
        return [f64::NEG_INFINITY; 2];
    };
    let goal = Goal { firm, soft: Vec::new(), value: Some(normal.value(query, *value)) };
    let always = normal.terms.graph.truth(true);
    let task = Task::with_goal(goal, Arc::new(normal), always);
    let mut posed = task.first(&mut examiner.cutter);
    let (mut lower, mut upper, unit) = (f64::NEG_INFINITY, f64::INFINITY, posed.encoding.unit);
    // The margin's own range would cap a value that has no known bound.
    let rounds = if posed.encoding.stays_feasible { Effort::Thorough as usize } else { 0 };
    for _ in 0..rounds {
        let Ok(answer) = examiner.solve(&posed, &Stops::after(f64::INFINITY)) else { break };
        upper = upper.min(answer.bound * unit);
        let Some(point) = answer.incumbent else { break };
        lower = lower.max(attained(&task, question, &posed, &point).unwrap_or(lower)).min(upper);
        let is_open = upper - lower > ROOM * unit;
        match is_open.then(|| examiner.refined(&task, &posed, &point)).flatten() {
            Some(finer) => posed = finer,
            None => break,
        }
    }
    [lower, upper].map(|end| if end.abs() <= ROOM * unit { 0.0 } else { end })
}

/// The value at a solver's point. Where there are envelopes, the program's own may be an artefact.
fn attained(task: &Task, question: &Question, posed: &Posed, point: &[f64]) -> Option<f64> {
    if posed.encoding.relaxations.is_empty() {
        return Some(point[MARGIN] * posed.encoding.unit);
    }
    let point = task.point(&question.query, posed, point, f64::DIGITS as usize)?;
    let point: Vec<f64> = point.iter().map(Rational::to_f64).collect();
    let mut tape = Tape::new(&question.query.graph, [question.query.premise.0, question.value.0]);
    (tape.run(&point).value(0) >= -ROOM).then(|| tape.value(1))
}

/// The optimum lies between the ends, up to the solver's tolerances. Over an empty set they are the
/// same infinity.
fn condition(
    condition: u8,
    name: &str,
    [lower, upper]: [f64; 2],
    wants_positive: bool,
) -> PaperCondition {
    let [low, high] = [lower, upper].map(|end| Rational::from_f64_rounded(end, 4));
    let value = match (low, high) {
        (None, None) if lower == upper => "over an empty set".into(),
        (None, None) => "not known".into(),
        (None, Some(high)) => format!("at most {high}"),
        (Some(low), None) => format!("at least {low}"),
        (Some(low), Some(high)) if low == high => low.to_string(),
        (Some(low), Some(high)) => format!("from {low} to {high}"),
    };
    let met = (upper < 0.0 || lower > 0.0).then_some((lower > 0.0) == wants_positive);
    let wanted = if wants_positive { "> 0" } else { "≤ 0" };
    let outcome =
        met.map_or("floating point cannot tell", |met| if met { "met" } else { "not met" });
    let summary = format!("({condition}) {name} is {value}; wanted {wanted}: {outcome}");
    PaperCondition { condition, lower: Float(lower), upper: Float(upper), met, summary }
}
