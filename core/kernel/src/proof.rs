//! A proof file: a header, and one derivation for each query of the claim.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use opacert_model::{Evidence, Problem, Query, Rational};

use crate::Rejection;
use crate::digest::{self, Goal};
use crate::steps::{self, Share};

const FORMAT: &str = "opacert-proof";
const VERSION: &str = "1";
/// A shorter derivation is replayed before a thread would have started.
const WORTH_SHARING: usize = 100_000;

/// The steps that refute one query's counterexamples, as lines of text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Derivation(pub String);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    delta: Rational,
    claim: String,
    derivations: BTreeMap<String, Derivation>,
}

/// Shows that the kernel accepted a proof. Only [`replay`] makes one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Accepted {
    /// The number of lines that were checked.
    pub steps: usize,
}

impl Proof {
    /// Takes a derivation for each query of the claim, by its name. Checks nothing.
    pub fn new(
        problem: &Problem,
        evidence: &Evidence,
        derivations: Vec<(String, Derivation)>,
    ) -> Self {
        let derivations = derivations.into_iter().collect();
        Self { delta: Rational::ZERO, claim: String::new(), derivations }.about(problem, evidence)
    }

    /// The same derivations, offered for this claim. Checks nothing.
    pub fn about(self, problem: &Problem, evidence: &Evidence) -> Self {
        let queries = self.queries(problem, evidence);
        let claim = digest::of_claim(&self.goals(&queries));
        Self { delta: problem.delta.clone(), claim, ..self }
    }

    /// The claim that it sets out to prove. Where there are several, any will do.
    pub fn queries(&self, problem: &Problem, evidence: &Evidence) -> Vec<Query> {
        let is_computed = self.derivations.keys().any(|name| name.ends_with(Query::COMPUTED));
        let computed = is_computed.then(|| evidence.computed_claim(problem)).flatten();
        let is_followed = self.derivations.contains_key(Query::NO_DECOY_FOLLOWED);
        let followed = || is_followed.then(|| evidence.followed_claim(problem)).flatten();
        let is_listed = self.derivations.contains_key(Query::NO_DECOY_LISTED);
        let listed = || is_listed.then(|| evidence.listed_claim(problem)).flatten();
        let claim =
            computed.or_else(followed).or_else(listed).unwrap_or_else(|| evidence.claim(problem));
        let is_on_runs = self.derivations.contains_key(Query::DEFINED_ON_RUNS);
        if is_on_runs { problem.on_runs(claim) } else { claim }
    }

    fn goals<'a>(&'a self, queries: &'a [Query]) -> Vec<Goal<'a>> {
        let text = |query: &Query| self.derivation(&query.name).map_or("", |it| &it.0);
        queries.iter().map(|query| Goal::new(query, text(query))).collect()
    }

    /// The one that it offers for the query of that name.
    pub fn derivation(&self, name: &str) -> Option<&Derivation> {
        self.derivations.get(name)
    }

    /// The δ that the proof says it is for.
    pub fn delta(&self) -> &Rational {
        &self.delta
    }
}

/// Accepts only if the problem is defined and the evidence is valid for it.
pub fn replay(
    problem: &Problem,
    evidence: &Evidence,
    proof: &Proof,
) -> Result<Accepted, Rejection> {
    replay_on(1, problem, evidence, proof)
}

/// [`replay`] on several threads.
pub fn replay_on(
    threads: usize,
    problem: &Problem,
    evidence: &Evidence,
    proof: &Proof,
) -> Result<Accepted, Rejection> {
    if proof.delta != problem.delta {
        let (proof, problem) = (proof.delta.clone(), problem.delta.clone());
        return Err(Rejection::OtherDelta { proof, problem });
    }
    let queries = proof.queries(problem, evidence);
    let goals = proof.goals(&queries);
    let is_claimed = |name: &String| queries.iter().any(|query| query.name == *name);
    if proof.claim != digest::of_claim(&goals) || !proof.derivations.keys().all(is_claimed) {
        return Err(Rejection::OtherClaim);
    }
    let mut accepted = Accepted { steps: 0 };
    for goal in &goals {
        run_on(threads, goal)?;
        accepted.steps += goal.lines.lines().count();
    }
    Ok(accepted)
}

/// Accepts only if the query holds.
pub fn replay_query(query: &Query, derivation: &Derivation) -> Result<(), Rejection> {
    replay_query_on(1, query, derivation)
}

/// [`replay_query`] on several threads.
pub fn replay_query_on(
    threads: usize,
    query: &Query,
    derivation: &Derivation,
) -> Result<(), Rejection> {
    run_on(threads, &Goal::new(query, &derivation.0))
}

fn run_on(threads: usize, goal: &Goal) -> Result<(), Rejection> {
    let is_brief = goal.lines.len() < WORTH_SHARING && goal.query.flow.is_none()
        || goal.query.recurrence.is_some();
    let shares = if is_brief { 1 } else { threads.max(1) };
    let run = |index| steps::run(goal, Share { index, of: shares });
    std::thread::scope(|scope| {
        let start = |index| std::thread::Builder::new().spawn_scoped(scope, move || run(index));
        let others: Vec<_> = (1..shares).map(|index| (index, start(index))).collect();
        run(0)?;
        others.into_iter().try_for_each(|(index, other)| match other {
            Ok(thread) => thread.join().expect("a replay does not panic"),
            Err(_) => run(index),
        })
    })
}

impl fmt::Display for Proof {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{FORMAT} {VERSION}\ndelta {}\nclaim {}", self.delta, self.claim)?;
        self.derivations
            .iter()
            .try_for_each(|(name, derivation)| write!(formatter, "query {name}\n{}", derivation.0))
    }
}

impl FromStr for Proof {
    type Err = Rejection;

    fn from_str(text: &str) -> Result<Self, Rejection> {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
        let mut lines = lines.filter(|(line, _)| !line.is_empty());
        let mut field = |key: &str| {
            let (line, number) = lines.next().unwrap_or(("", 1));
            let value = line.strip_prefix(key).ok_or(Rejection::Layout(number))?;
            Ok((value.trim(), number))
        };
        let (version, _) = field(FORMAT).map_err(|_: Rejection| Rejection::NotAProof)?;
        if version != VERSION {
            return Err(Rejection::Version(version.chars().take(20).collect()));
        }
        let (delta, number) = field("delta ")?;
        let delta = delta.parse().map_err(|_| Rejection::Layout(number))?;
        let claim = field("claim ")?.0.to_owned();

        let mut derivations = BTreeMap::<String, Derivation>::new();
        let mut current = None;
        for (line, number) in lines {
            match (line.strip_prefix("query "), &mut current) {
                (Some(name), _) => current = Some(derivations.entry(name.to_owned()).or_default()),
                (None, Some(derivation)) => derivation.0.extend([line, "\n"]),
                (None, None) => return Err(Rejection::Layout(number)),
            }
        }
        Ok(Self { delta, claim, derivations })
    }
}
