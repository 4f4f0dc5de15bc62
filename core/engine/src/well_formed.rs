//! Refuses a problem about which no verdict would mean anything.

use opacert_files::ProblemFile;
use opacert_kernel::Derivation;
use opacert_model::{Interval, Node, Notion, Part, Problem, Query, Requirement};
use opacert_prover::{Outcome, attack};

use crate::{Error, Source, Stop, effort, exact::by_name, pole, proving::decide_patiently};

/// A problem file under scrutiny. Its errors point at the line of a requirement.
#[derive(Clone, Copy)]
pub(crate) struct Scrutiny<'a> {
    pub file: &'a ProblemFile,
    pub source: &'a Source,
    pub stop: Stop<'a>,
}

impl Scrutiny<'_> {
    /// All that is required of the sets. The step and the outputs are left to `definedness`.
    pub fn require_sound_sets(&self) -> Result<(), Error> {
        let problem = &self.file.problem;
        let sets = &problem.sets;
        let are_complements = *problem.graph.node(sets.non_secret.0) == Node::Not(sets.secret);
        for (requirement, query) in problem.requirements() {
            let is_plain = match requirement {
                Requirement::Disjoint => are_complements,
                // The prover would take in the whole state set for each formula. What is skipped here
                // is part of every claim, so the kernel still sees it.
                Requirement::Defined(_) => {
                    requirement.is_only_for_runs() || query.holds_by_ranges()
                }
                _ => false,
            };
            if is_plain {
                continue;
            }
            if let Some(place) = pole_in(&query) {
                return Err(self.refusal(requirement, &format!(" {place}")));
            }
            let sampled = || attack(&query, 0, effort::FEW_SAMPLES).map(Outcome::Refuted);
            let sampled = requirement.needs_a_point().then(sampled).flatten();
            match sampled.unwrap_or_else(|| decide_patiently(&query, self.stop)) {
                Outcome::Refuted(_) if requirement.needs_a_point() => {}
                Outcome::Refuted(found) => {
                    return Err(self.refusal(
                        requirement,
                        &format!(" at {}", by_name(&found.point).in_words()),
                    ));
                }
                Outcome::Proved(derivation) => {
                    replay(&query, &derivation)?;
                    if requirement.needs_a_point() {
                        return Err(self.refusal(requirement, ""));
                    }
                }
                Outcome::Undecided(reason) => {
                    return Err(self.doubt(requirement, &format!(": {reason}")));
                }
            }
        }
        Ok(())
    }

    pub fn refusal(&self, failed: Requirement, detail: &str) -> Error {
        let error = self.file.place_of(failed).error(fault(&self.file.problem, failed) + detail);
        self.source.refuse(&error.with_help(remedy(failed)))
    }

    pub fn doubt(&self, open: Requirement, detail: &str) -> Error {
        let message = format!("cannot rule out that {}{detail}", fault(&self.file.problem, open));
        Error::Undecided(self.source.quote(&self.file.place_of(open).error(message)))
    }
}

pub(crate) fn replay(query: &Query, derivation: &Derivation) -> Result<(), Error> {
    opacert_kernel::replay_query(query, derivation).map_err(Error::own_proof_rejected)
}

/// Where the query fails, in words, if that seems to be at no rational point.
pub(crate) fn pole_in(query: &Query) -> Option<String> {
    let sides = pole::find(query).filter(|_| attack(query, 0, effort::SAMPLES).is_none())?;
    Some(within(query, &sides))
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

fn within(query: &Query, sides: &[Interval]) -> String {
    let sides = query.variables.iter().zip(sides);
    let (fixed, open): (Vec<_>, Vec<_>) = sides.partition(|(_, side)| side.as_point().is_some());
    let open = open.iter().map(|(variable, side)| format!("{} in {side}", variable.name));
    let fixed = fixed.iter().map(|(variable, side)| format!("{} = {}", variable.name, side.lower));
    format!("at some {}", open.chain(fixed).collect::<Vec<_>>().join(", "))
}
