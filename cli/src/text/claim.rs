//! What a verdict claims, in words.

use std::collections::BTreeSet;

use opacert_engine::{Lifespan, Question, Wall, Walls};
use opacert_model::{Evidence, Norm, Notion, Problem};

use super::{counted, listed};

/// A sentence names this many things, and counts the rest.
const MOST_NAMED: usize = 12;

/// As in `δ = 0.5`, or `δ = (range 0.5, speed 0.1)`.
pub fn delta(question: &Question) -> String {
    let problem = question.problem();
    let Norm::PerOutput(_) = problem.norm else { return format!("δ = {}", problem.delta) };
    let outputs = problem.outputs.iter().enumerate();
    let each = outputs.map(|(index, it)| format!("{} {}", it.name, problem.precision_of(index)));
    format!("δ = ({})", each.collect::<Vec<_>>().join(", "))
}

pub fn notion(notion: Notion) -> &'static str {
    match notion {
        Notion::InitialState => "initial-state",
        Notion::CurrentState => "current-state",
        Notion::InfiniteStep => "infinite-step",
    }
}

/// What valid evidence proves.
pub fn claim(question: &Question, evidence: &Evidence) -> String {
    let problem = question.problem();
    let Evidence::Witness(witness) = evidence else {
        return format!("Every {}.{}", every_run_has_a_decoy(problem), hidden_inputs(problem));
    };
    let moment = format!("at step {}", witness.secret_moment(problem));
    format!(
        "A run of {} that {} has no decoy: no run of that length {}.{}",
        counted(witness.inputs.len(), "step"),
        secret_run(problem, &moment),
        decoy(problem, &moment),
        watching(problem).map_or(String::new(), |steps| format!(" The horizon is {steps}."))
    )
}

/// A decoy is free to choose these, so opacity may be lost if one of them can be seen.
fn hidden_inputs(problem: &Problem) -> String {
    let hidden = input_names(problem, false);
    let subject = match hidden.len() {
        0 => return String::new(),
        1 => format!("input {} is", some_of(hidden)),
        _ => format!("inputs {} are", some_of(hidden)),
    };
    format!(" The {subject} taken to be hidden from the observer.")
}

/// The inputs that are observed, or those that are not.
pub fn input_names(problem: &Problem, observed: bool) -> Vec<String> {
    let inputs = problem.inputs.iter().zip(&problem.observed);
    inputs.filter(|(_, seen)| **seen == observed).map(|(it, _)| it.name.clone()).collect()
}

pub fn open_question(question: &Question) -> String {
    format!("It is not known whether every {}.", every_run_has_a_decoy(question.problem()))
}

fn every_run_has_a_decoy(problem: &Problem) -> String {
    let length = watching(problem).map_or(String::new(), |steps| format!(" of up to {steps}"));
    format!(
        "run{length} that {} has a decoy: a run of the same length that {}",
        secret_run(problem, "at some step"),
        decoy(problem, "at that step")
    )
}

fn watching(problem: &Problem) -> Option<String> {
    problem.horizon.map(|steps| counted(steps, "step"))
}

fn is_in(problem: &Problem, set: &str, moment: &str) -> String {
    match problem.notion {
        Notion::InitialState => format!("starts in the {set} set"),
        Notion::CurrentState => format!("ends in the {set} set"),
        Notion::InfiniteStep => format!("is in the {set} set {moment}"),
    }
}

fn secret_run(problem: &Problem, moment: &str) -> String {
    let names = opacert_files::variable_names(problem);
    let window = problem.sets.window.map_or(String::new(), |window| {
        let window = opacert_files::condition(&problem.graph, window, &names);
        format!(" and stays in the window ({window})")
    });
    is_in(problem, "secret", moment) + &window
}

fn decoy(problem: &Problem, moment: &str) -> String {
    let mut parts = vec![is_in(problem, "non-secret", moment)];
    let observed = input_names(problem, true);
    if !observed.is_empty() {
        let plural = if observed.len() == 1 { "" } else { "s" };
        parts.push(format!("has the same observed input{plural} ({})", some_of(observed)));
    }
    parts.push(format!("keeps {} at every step", closeness(problem)));
    listed(parts) + &format!(" ({} opacity)", notion(problem.notion))
}

fn closeness(problem: &Problem) -> String {
    let mut names = problem.outputs.iter().map(|output| output.name.clone());
    let delta = &problem.delta;
    match problem.norm {
        Norm::PerOutput(_) => {
            let within = |(index, name)| format!("{name} within {}", problem.precision_of(index));
            some_of(names.enumerate().map(within).collect()) + " of it"
        }
        _ if names.len() == 1 => {
            format!("the output {} within {delta} of it", names.next().unwrap_or_default())
        }
        Norm::Max => {
            format!(
                "each of the outputs {} within {delta} of it (max norm)",
                some_of(names.collect())
            )
        }
        Norm::Euclidean => format!(
            "the outputs {} within a Euclidean distance of {delta} of it",
            some_of(names.collect())
        ),
    }
}

fn some_of(mut items: Vec<String>) -> String {
    if items.len() > MOST_NAMED + 1 {
        let rest = items.split_off(MOST_NAMED);
        items.push(format!("{} more", rest.len()));
    }
    listed(items)
}

/// What a verdict's first line ends with if all secret runs end at a wall.
pub fn ending(lifespan: Option<&Lifespan>) -> String {
    let Some(Lifespan { longest_found, proved_most, .. }) = lifespan else { return String::new() };
    let steps = counted(proved_most.unwrap_or(*longest_found), "step");
    match proved_most {
        Some(_) => format!(" (every secret run provably ends at a wall within {steps})"),
        None => format!(" (every simulated secret run ends at a wall within {steps})"),
    }
}

/// The bounds that were seen to shape the verdict, if any were.
pub fn walls(problem: &Problem, walls: &Walls, lifespan: Option<&Lifespan>) -> Option<String> {
    let seen = |what: &str, walls: &BTreeSet<Wall>| {
        let names = listed(walls.iter().map(|wall| wall.describe(problem)).collect());
        (!walls.is_empty()).then(|| format!("{what} {names}."))
    };
    let sentences = [
        seen("Secret runs were seen to end at", &walls.end_secret_runs),
        seen("The inputs of secret runs were held back by", &walls.restrict_secret_runs),
        seen("Decoys were stopped by", &walls.stop_decoys),
        lifespan.filter(|it| !it.walls.is_empty()).map(|it| {
            format!("The longest secret run found has only {}.", counted(it.longest_found, "step"))
        }),
    ];
    let sentences: Vec<String> = sentences.into_iter().flatten().collect();
    (!sentences.is_empty()).then(|| format!("Bounds are walls. {}", sentences.join(" ")))
}
