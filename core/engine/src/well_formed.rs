//! Refuses a problem about which no verdict would mean anything.

use opacert_files::ProblemFile;
use opacert_model::{Counterexample, Interval, Node, Notion, Part, Problem, Query, Requirement};
use opacert_prover::{Outcome, attack, decide};

use crate::{Engine, Error, Source, Stop, effort, pole};

impl Engine {
    pub(crate) fn require_well_formed(
        &self,
        file: &ProblemFile,
        source: &Source,
        stop: Stop,
    ) -> Result<(), Error> {
        let problem = &file.problem;
        let sets = &problem.sets;
        let are_complements = *problem.graph.node(sets.non_secret.0) == Node::Not(sets.secret);
        for (requirement, query) in problem.requirements() {
            if requirement == Requirement::Disjoint && are_complements {
                continue;
            }
            // The prover would take in the whole state set for each formula. What is skipped here is
            // part of every claim, so the kernel still sees it.
            if matches!(requirement, Requirement::Defined(_)) && query.holds_by_ranges() {
                continue;
            }
            let at_line = |message: String| file.place_of(requirement).error(message);
            let refuse = |detail: String| {
                let error = at_line(fault(problem, requirement) + &detail);
                Err(source.refuse(&error.with_help(remedy(requirement))))
            };
            if let Some(sides) = pole::find(&query)
                && attack(&query, 0, effort::SAMPLES).is_none()
            {
                return refuse(format!(" {}", within(&query, &sides)));
            }
            match settle(&query, requirement.needs_a_point(), stop) {
                Outcome::Refuted(_) if requirement.needs_a_point() => {}
                Outcome::Refuted(found) => return refuse(format!(" at {}", point(&found))),
                Outcome::Proved(derivation) => {
                    opacert_kernel::replay_query(&query, &derivation)
                        .map_err(|why| Error::Internal(why.to_string()))?;
                    if requirement.needs_a_point() {
                        return refuse(String::new());
                    }
                }
                Outcome::Undecided(reason) => {
                    let doubt = format!("cannot rule out that {}", fault(problem, requirement));
                    let error = at_line(format!("{doubt}: {reason}"));
                    return Err(Error::Undecided(source.quote(&error)));
                }
            }
        }
        Ok(())
    }
}

fn settle(query: &Query, expect_a_point: bool, stop: Stop) -> Outcome {
    let sampled = expect_a_point.then(|| attack(query, 0, effort::FEW_SAMPLES)).flatten();
    let nodes = Some(effort::WELL_FORMED_NODES);
    sampled.map_or_else(|| decide(query, &stop.budget(nodes, 1)), Outcome::Refuted)
}

fn fault(problem: &Problem, requirement: Requirement) -> String {
    let starts_are_secret = problem.notion == Notion::InitialState;
    let place = if problem.sets.window.is_some() { "the window" } else { "the state set" };
    match requirement {
        Requirement::Defined(part) => format!("{} is undefined", part_name(problem, part)),
        Requirement::Disjoint => "the secret and non-secret sets meet".into(),
        Requirement::SomeInput => "the input set is empty".into(),
        Requirement::SomeSecretStart if starts_are_secret => {
            format!("there is no initial secret state in {place}")
        }
        Requirement::SomeSecretStart => format!("there is no initial state in {place}"),
        Requirement::SomeDecoyStart if starts_are_secret => {
            "there is no initial non-secret state".into()
        }
        Requirement::SomeDecoyStart => "there is no initial state".into(),
        Requirement::SomeSecretState => format!("there is no secret state in {place}"),
        Requirement::SomeNonSecretState => "there is no non-secret state".into(),
    }
}

fn remedy(requirement: Requirement) -> &'static str {
    match requirement {
        Requirement::Defined(_) => {
            "look for a division by zero, or a root, logarithm or tangent out of its domain; \
             narrow a bound, or guard the term with `if` or `max`"
        }
        Requirement::Disjoint => "if they only share a border, make one comparison strict",
        Requirement::SomeInput => "compare `input` under [sets] with the bounds under [input]",
        _ => "every set is cut down to the bounds under [state]; compare them with [sets]",
    }
}

fn part_name(problem: &Problem, part: Part) -> String {
    let set = |key: &str| format!("the set `{key}`");
    match part {
        Part::Dynamics(index) => format!("the next value of `{}`", problem.states[index].name),
        Part::Output(index) => format!("the output `{}`", problem.outputs[index].name),
        Part::StateSet => set("state"),
        Part::InputSet => set("input"),
        Part::Initial => set("initial"),
        Part::Secret => set("secret"),
        Part::NonSecret => set("non_secret"),
        Part::Window => set("window"),
    }
}

pub(crate) fn point(found: &Counterexample) -> String {
    let coordinates = found.point.iter().map(|at| format!("{} = {}", at.name, at.value));
    coordinates.collect::<Vec<_>>().join(", ")
}

fn within(query: &Query, sides: &[Interval]) -> String {
    let sides = query.variables.iter().zip(sides);
    let (fixed, open): (Vec<_>, Vec<_>) = sides.partition(|(_, side)| side.as_point().is_some());
    let open = open.iter().map(|(variable, side)| format!("{} in {side}", variable.name));
    let fixed = fixed.iter().map(|(variable, side)| format!("{} = {}", variable.name, side.lower));
    format!("at some {}", open.chain(fixed).collect::<Vec<_>>().join(", "))
}
