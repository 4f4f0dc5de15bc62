//! Shows that the step and the outputs are defined: on the whole state set, or wherever runs go.
//!
//! It is shown once for a model, and every claim about that model takes over the derivations. A
//! problem is refused only with a run, which may be a mere start.

use opacert_files::parse_problem;
use opacert_kernel::Derivation;
use opacert_model::{
    Cond, Counterexample, Evaluation, Interval, PRECISION, Part, Problem, Query, Requirement,
};
use opacert_prover::{Outcome, attack};

use crate::{
    Engine, Error, Event, effort,
    exact::by_name,
    proving::{decide_within, is_for_lack_of_work},
    well_formed::{Scrutiny, pole_in, replay},
};

/// Of a longer run, a refusal shows the start and the inputs up to so many numbers.
const MOST_SHOWN: usize = 24;

/// The form that the claims about a model take, and what has been proved of them beforehand.
#[derive(Clone, Debug, Default)]
pub(crate) struct Definedness {
    pub is_on_runs: bool,
    pub derivations: Vec<(String, Derivation)>,
}

/// A formula that was not shown to be defined on the whole state set.
struct Open {
    requirement: Requirement,
    query: Query,
    /// Where it is undefined, in words, if that is known.
    place: Option<String>,
    is_worth_more_work: bool,
}

impl Definedness {
    /// For a model that differs a little, so that the proofs may not carry over.
    pub fn of_the_same_form(&self) -> Self {
        Self { is_on_runs: self.is_on_runs, derivations: Vec::new() }
    }

    pub fn applied(&self, problem: &Problem, claim: Vec<Query>) -> Vec<Query> {
        if self.is_on_runs { problem.on_runs(claim) } else { claim }
    }
}

impl Engine {
    /// Tries both forms in turn with ever more work, up to `longest` nominal seconds a try.
    pub(crate) fn definedness(
        &self,
        scrutiny: Scrutiny,
        longest: f64,
    ) -> Result<Definedness, Error> {
        let Scrutiny { file, stop, .. } = scrutiny;
        if unshown(&file.problem).is_empty() {
            return Ok(Definedness::default());
        }
        // Claims are about the text that is saved, so the derivations must be too.
        let problem = parse_problem(&file.as_solved(&file.problem.delta))
            .map_err(|why| Error::Internal(why.to_string()))?;
        let (mut open, mut derivations) = (unshown(&problem), Vec::new());
        let (mut seconds, mut on_runs) = (effort::DEFINED, None);
        loop {
            for mut formula in std::mem::take(&mut open) {
                match formula.try_everywhere(&problem, scrutiny, seconds)? {
                    Some(derivation) => derivations.push((formula.query.name, derivation)),
                    None => open.push(formula),
                }
            }
            if open.is_empty() {
                return Ok(Definedness { is_on_runs: false, derivations });
            }
            if on_runs.as_ref().is_none_or(is_for_lack_of_work) {
                self.report(Event::Stage("showing that no run gets to an undefined formula"));
                let (query, threads) = (problem.defined_on_runs(), self.threads());
                match decide_within(&query, Some(effort::GROWTH * seconds), threads, stop).0 {
                    Outcome::Proved(derivation) => {
                        replay(&query, &derivation)?;
                        let derivations = vec![(query.name, derivation)];
                        return Ok(Definedness { is_on_runs: true, derivations });
                    }
                    Outcome::Refuted(run) => {
                        return Err(scrutiny.refusal(culprit(&problem, &open, &run), &along(&run)));
                    }
                    Outcome::Undecided(reason) => on_runs = Some(reason),
                }
            }
            seconds *= effort::GROWTH;
            let has_hope = on_runs.as_ref().is_some_and(is_for_lack_of_work)
                || open.iter().all(|formula| formula.is_worth_more_work);
            if !has_hope || effort::GROWTH * seconds > longest || stop.is_due() {
                let first = open.iter().find(|it| it.place.is_some()).unwrap_or(&open[0]);
                let place =
                    first.place.as_ref().map_or(String::new(), |it| format!(", as it is {it}"));
                let reason = on_runs.map_or(String::new(), |reason| format!(": {reason}"));
                let detail = format!(" where some run goes{place}{reason}");
                return Err(scrutiny.doubt(first.requirement, &detail));
            }
        }
    }
}

/// What holds by the ranges alone is left to each claim, where it takes no search.
fn unshown(problem: &Problem) -> Vec<Open> {
    let mut requirements = problem.requirements();
    requirements.retain(|(it, query)| it.is_only_for_runs() && !query.holds_by_ranges());
    let open =
        |(requirement, query)| Open { requirement, query, place: None, is_worth_more_work: true };
    requirements.into_iter().map(open).collect()
}

impl Open {
    /// Notes what it learns if it finds no derivation. Refuses the problem if it fails at a start.
    fn try_everywhere(
        &mut self,
        problem: &Problem,
        scrutiny: Scrutiny,
        seconds: f64,
    ) -> Result<Option<Derivation>, Error> {
        if !self.is_worth_more_work {
            return Ok(None);
        }
        match examine(&self.query, seconds, scrutiny) {
            Found::Proved(derivation) => {
                replay(&self.query, &derivation)?;
                return Ok(Some(derivation));
            }
            Found::Fails(place) => (self.place, self.is_worth_more_work) = (Some(place), false),
            Found::Nothing { for_lack_of_work } => self.is_worth_more_work = for_lack_of_work,
        }
        let is_step = matches!(self.requirement, Requirement::Defined(Part::Dynamics(_)));
        if !(is_step && problem.horizon == Some(0))
            && let Found::Fails(place) = examine(&self.at_starts(problem), seconds, scrutiny)
        {
            return Err(
                scrutiny.refusal(self.requirement, &format!(" {place}, where a run starts"))
            );
        }
        Ok(None)
    }

    fn at_starts(&self, problem: &Problem) -> Query {
        let mut query = self.query.clone();
        let graph = &mut query.graph;
        let states: Vec<_> = (0..problem.states.len()).map(|index| graph.variable(index)).collect();
        let initial = Cond(graph.import(&problem.graph, &[problem.sets.initial.0], &states)[0]);
        query.premise = graph.all(vec![query.premise, initial]);
        query
    }

    fn fails_at(&self, values: &[Interval]) -> bool {
        let Query { graph, variables, conclusion, .. } = &self.query;
        values.get(..variables.len()).is_some_and(|values| {
            let found = Evaluation::new(graph, &[conclusion.0], values, PRECISION);
            found.truth(*conclusion) == Some(false)
        })
    }
}

enum Found {
    Proved(Derivation),
    /// With the place, in words.
    Fails(String),
    Nothing {
        for_lack_of_work: bool,
    },
}

fn examine(query: &Query, seconds: f64, scrutiny: Scrutiny) -> Found {
    if let Some(place) = pole_in(query) {
        return Found::Fails(place);
    }
    let found = match decide_within(query, Some(seconds), 1, scrutiny.stop).0 {
        Outcome::Proved(derivation) => return Found::Proved(derivation),
        Outcome::Refuted(found) => found,
        Outcome::Undecided(reason) => match attack(query, 0, effort::SAMPLES) {
            Some(found) => found,
            None => return Found::Nothing { for_lack_of_work: is_for_lack_of_work(&reason) },
        },
    };
    Found::Fails(format!("at {}", by_name(&found.point).in_words()))
}

/// The formula that is undefined at the run's last state, under its last input if it has one.
fn culprit(problem: &Problem, open: &[Open], run: &Counterexample) -> Requirement {
    let inputs = run.point[problem.states.len()..].iter().rev().take(problem.inputs.len()).rev();
    let values = run.values.iter().map(|it| it.value.clone());
    let values: Vec<_> = values.chain(inputs.map(|it| Interval::point(it.value.clone()))).collect();
    open.iter().find(|formula| formula.fails_at(&values)).unwrap_or(&open[0]).requirement
}

fn along(run: &Counterexample) -> String {
    let about = |value: &Interval| opacert_outcome::words::rounded(value.middle().to_f64(), 6);
    let last = run.values.iter().map(|it| format!("{} = {}", it.name, about(&it.value)));
    let given = by_name(&run.point[..run.point.len().min(MOST_SHOWN)]).in_words();
    let more = if run.point.len() > MOST_SHOWN { ", ..." } else { "" };
    format!(" at {}, which the run with {given}{more} gets to", Vec::from_iter(last).join(", "))
}
