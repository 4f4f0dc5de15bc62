//! Results as JSON. An exact number keeps all its digits.

use std::path::Path;

use opacert_engine::{
    Approximated, Finding, Judgement, Lifespan, ModelError, QueryStatus, Question, Round,
    Violation, Wall, Walls,
};
use opacert_leak::Explanation;
use opacert_model::{Interval, Named, Norm, Problem, Rational};
use serde_json::{Map, Value, json};

use crate::{console, privacy, text};

pub fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

/// Adds the entries of one object to another.
pub fn merge(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}

/// The config file that a run used, and its warnings so far.
pub fn circumstances(config: Option<&Path>) -> Value {
    json!({ "config": config.map(Path::to_string_lossy), "warnings": console::warnings() })
}

/// Adds the circumstances to a result, and makes it fit to be sent to others.
pub fn conclude(result: &mut Value, config: Option<&Path>) {
    merge(result, circumstances(config));
    privacy::remove_folders(result);
}

/// A number where it has a decimal form that ends, and otherwise text such as `"1/3"`.
pub fn exact(number: &Rational) -> Value {
    let decimal = number.to_decimal().and_then(|digits| digits.parse().ok());
    decimal.map_or_else(|| number.to_string().into(), Value::Number)
}

/// A float to six digits, or `null` if it is not finite.
pub fn estimate(number: f64) -> Value {
    Rational::from_f64_rounded(number, 6).map_or(Value::Null, |rounded| rounded.to_f64().into())
}

fn by_name<T>(entries: &[Named<T>], convert: impl Fn(&T) -> Value) -> Value {
    entries.iter().map(|entry| (entry.name.clone(), convert(&entry.value))).collect()
}

pub fn question(question: &Question) -> Value {
    let problem = question.problem();
    let mut json = json!({
        "delta": exact(question.delta()),
        "notion": text::notion(problem.notion),
        "horizon": problem.horizon,
        "hidden_inputs": text::input_names(problem, false),
    });
    if let Norm::PerOutput(_) = problem.norm {
        let outputs = problem.outputs.iter().enumerate();
        let each =
            outputs.map(|(index, it)| (it.name.clone(), exact(&problem.precision_of(index))));
        json["delta_per_output"] = each.collect();
    }
    json
}

pub fn judgement(judgement: &Judgement) -> Value {
    let violations = judgement.violations().into_iter();
    let counterexamples: Map<String, Value> = violations
        .map(|one| (one.counterexample.obligation.name().into(), violation(one)))
        .collect();
    let disagreements = judgement.cross_check.disagreements.iter().map(|wrong| {
        json!({ "solver": wrong.solver, "obligation": wrong.query, "reason": wrong.reason })
    });
    json!({
        "assurance": judgement.assurance().map(|assurance| assurance.name()),
        "evidence": text::kind(judgement.evidence()),
        "solvers": judgement.cross_check.solvers(),
        "failed": counterexamples.keys().collect::<Vec<_>>(),
        "counterexamples": counterexamples,
        "obligations": judgement.findings.iter().map(|one| finding(one, judgement)).collect::<Value>(),
        "disagreements": disagreements.collect::<Value>(),
        "approximations": judgement.model_errors.iter().map(model_error).collect::<Value>(),
        "replay_seconds": estimate(judgement.replay_time.as_secs_f64()),
    })
}

fn model_error(error: &ModelError) -> Value {
    json!({
        "of": match &error.of {
            Approximated::Pi => "pi",
            Approximated::Plugin(name) => name,
        },
        "step_error": estimate(error.step),
        "distance_error": error.distance.map(estimate),
        "proved": error.is_proved,
    })
}

fn violation(Violation { counterexample, amount }: &Violation) -> Value {
    let value = |value: &Interval| match value.as_point() {
        Some(number) => exact(number),
        None => json!({ "about": value.middle().to_f64() }),
    };
    json!({
        "point": by_name(&counterexample.point, exact),
        "values": by_name(&counterexample.values, value),
        "violation": estimate(*amount),
    })
}

fn finding(finding: &Finding, judgement: &Judgement) -> Value {
    let rows = judgement.cross_check.rows.iter().filter(|row| row.name == finding.name);
    let cells = rows.flat_map(|row| &row.cells).map(|cell| {
        let (bound, seconds) = (estimate(cell.bound), estimate(cell.time.as_secs_f64()));
        let answer = json!({ "status": cell.status.name(), "bound": bound, "seconds": seconds });
        (cell.solver.clone(), answer)
    });
    let mut json = json!({
        "name": finding.name,
        "status": finding.status.name(),
        "seconds": estimate(finding.time.as_secs_f64()),
        "solvers": cells.collect::<Value>(),
    });
    if let QueryStatus::Undecided(reason) = &finding.status {
        json["reason"] = reason.as_str().into();
    }
    json
}

/// The course of a search, thinned evenly if it is long. The last round is always there.
pub fn rounds(rounds: &[Round]) -> Value {
    const MOST_ROUNDS: usize = 500;
    let kept = rounds.iter().rev().step_by(rounds.len().div_ceil(MOST_ROUNDS).max(1)).rev();
    let entry = |round: &Round| {
        json!({
            "searcher": round.searcher,
            "seconds": estimate(round.seconds),
            "loss": round.loss.map(estimate),
            "violation": round.worst.map(|(_, amount)| estimate(amount)),
            "note": round.note,
        })
    };
    kept.map(entry).collect()
}

pub fn walls(problem: &Problem, walls: &Walls, lifespan: Option<&Lifespan>) -> Value {
    let named = |walls: &std::collections::BTreeSet<Wall>| -> Value {
        walls.iter().map(|wall| wall.describe(problem)).collect()
    };
    json!({
        "end_secret_runs": named(&walls.end_secret_runs),
        "restrict_secret_runs": named(&walls.restrict_secret_runs),
        "stop_decoys": named(&walls.stop_decoys),
        "longest_secret_run": lifespan.map(|it| it.longest_found),
        "all_secret_runs_end": lifespan.map(|it| if it.proved_most.is_some() { "proved" } else { "seen" }),
        "most_secret_steps": lifespan.and_then(|it| it.proved_most),
    })
}

pub fn leak(explanation: &Explanation) -> Value {
    json!({
        "steps": explanation.secret.inputs.len(),
        "secret_step": explanation.secret_step,
        "last_decoy_lost_at": explanation.lost_at,
        "nearest_decoy": explanation.nearest.map(estimate),
    })
}
