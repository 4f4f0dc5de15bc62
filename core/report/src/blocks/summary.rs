//! Which blocks an outcome has, and in what order.

use opacert_outcome::{Answer, Assurance, Outcome, Status, Verdict, Verification, words::duration};

use super::{
    block::{Block, Body},
    design,
    evidence::{faults, formulas, leak, obligations},
};

/// All that follows the headline, for a reader who has no figures.
pub fn in_full(outcome: &Outcome) -> Vec<Block> {
    if outcome.stopped_early {
        return Vec::new();
    }
    let mut blocks: Vec<Block> = outcome.paragraphs().into_iter().map(Block::paragraph).collect();
    blocks.extend(design::tables(outcome));
    blocks.extend(failures(outcome));
    if let Some(statement) = outcome.statement() {
        let judgement = &statement.judgement;
        blocks.extend(formulas(judgement).filter(|_| judgement.assurance.is_some()));
        blocks.extend(leak(statement).into_iter().flatten());
        blocks.extend(paper_conditions(outcome));
        // A refuted candidate's other obligations were never examined.
        let is_examined = outcome.verification().is_none() || judgement.failed.is_empty();
        blocks.extend(obligations(judgement).filter(|_| is_examined));
    }
    let facts = facts(outcome).into_iter().map(|(name, fact)| vec![name, fact]);
    blocks.push(Body::Lines(facts.collect()).into());
    blocks.extend(next_steps(outcome));
    blocks
}

/// What went wrong, and what to try.
pub fn findings(outcome: &Outcome) -> Vec<Block> {
    design::tables(outcome)
        .into_iter()
        .chain(failures(outcome))
        .chain(paper_conditions(outcome))
        .chain(next_steps(outcome))
        .collect()
}

/// Each with its name.
pub fn facts(outcome: &Outcome) -> Vec<(String, String)> {
    let mut facts = Vec::new();
    let mut add = |name: &str, fact: Option<String>| facts.extend(fact.map(|it| (name.into(), it)));
    add("values", Some(outcome.values.in_words()).filter(|it| !it.is_empty()));
    let grounds = assurance(outcome).map(|assurance| match assurance {
        Assurance::Exact => "exact: a proof was replayed in rational arithmetic",
        Assurance::Solvers => "solvers: it rests on two or more solvers in floating point",
    });
    add("assurance", grounds.map(String::from));
    for (name, end) in outcome.ends() {
        add(&format!("{name} at"), end_of_bracket(end));
    }
    if let Some(verification) = outcome.verification() {
        add("learner", verification.learner.clone());
        add("seed", Some(verification.seed.to_string()));
    }
    if let Some(bracket) = outcome.bracket() {
        add("width", bracket.width.as_ref().map(ToString::to_string));
        add("seed", Some(bracket.seed.to_string()));
    }
    add("seed", outcome.sweep().map(|sweep| sweep.seed.to_string()));
    add("time", Some(duration(outcome.seconds.0)));
    facts
}

fn assurance(outcome: &Outcome) -> Option<Assurance> {
    outcome.statement()?.judgement.assurance
}

fn end_of_bracket(end: &Outcome) -> Option<String> {
    let Verification { verdict, learner, .. } = end.verification()?;
    let evidence = match (verdict, learner) {
        (Verdict::Opaque, Some(name)) => format!("a certificate from {name}"),
        (Verdict::Opaque, None) => "a certificate".into(),
        _ => "a witness".into(),
    };
    Some(format!("{}: {evidence}, assurance {}", end.question()?.delta, assurance(end)?))
}

fn failures(outcome: &Outcome) -> Vec<Block> {
    let Some(statement) = outcome.statement() else { return Vec::new() };
    let judgement = &statement.judgement;
    let has_candidate = outcome.status() == Status::Unknown && judgement.evidence.is_some();
    let candidate = outcome.verification().filter(|_| has_candidate).map(|verification| {
        let from = verification.candidate_from.as_ref().map(|it| format!(", from learner `{it}`,"));
        let standing = match judgement.doubt {
            Some(_) => "holds for the model alone",
            None if judgement.failed.is_empty() => "is not proved",
            None => "is wrong, which says nothing about the system",
        };
        Block::paragraph(format!("The best candidate{} {standing}.", from.unwrap_or_default()))
    });
    candidate.into_iter().chain(faults(judgement)).collect()
}

fn paper_conditions(outcome: &Outcome) -> Option<Block> {
    let Answer::Check(check) = &outcome.answer else { return None };
    let lines = check.paper_conditions.as_ref()?.iter().map(|it| vec![it.summary.clone()]);
    Some(Block::led("The paper's conditions, as information:", Body::Lines(lines.collect())))
}

fn next_steps(outcome: &Outcome) -> impl Iterator<Item = Block> {
    let course = outcome.verification().and_then(|it| Block::list("What happened:", &it.searchers));
    course.into_iter().chain(Block::list("What to try:", &outcome.advice))
}
