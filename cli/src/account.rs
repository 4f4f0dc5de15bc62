//! The account of a verdict: its words, its JSON and its files, built side by side.

use opacert_engine::{Assurance, Judgement, Question, Round, Walls};
use opacert_model::Evidence;
use serde_json::{Value, json};

use crate::{exit::Status, folder, json, outlet::Answer, session::Session, text};

/// Its text has these parts in order, each set off by an empty line.
pub struct Account<'a> {
    pub session: &'a Session,
    pub question: &'a Question,
    pub headline: String,
    /// Paragraphs that say what is claimed, and what shapes the claim.
    pub claim: Vec<String>,
    /// Blocks that are already laid out.
    pub details: Vec<String>,
    /// Its findings make the table of obligations.
    pub judgement: Option<&'a Judgement>,
    pub facts: Vec<(&'static str, String)>,
    pub closing: Vec<String>,
    pub rounds: &'a [Round],
    pub json: Value,
    pub files: Vec<(String, String)>,
    status: Status,
}

impl<'a> Account<'a> {
    /// The word for the outcome goes into the JSON under `key`.
    pub fn new(
        session: &'a Session,
        question: &'a Question,
        (key, word): (&str, &'static str),
        status: Status,
    ) -> Self {
        let mut json = json!({ key: word, "assurance": null, "solvers": [] });
        json::merge(&mut json, json::question(question));
        Self {
            session,
            question,
            headline: word.into(),
            claim: Vec::new(),
            details: Vec::new(),
            judgement: None,
            facts: Vec::new(),
            closing: Vec::new(),
            rounds: &[],
            json,
            files: vec![(folder::PROBLEM.into(), question.text().into())],
            status,
        }
    }

    /// Adds the findings and, for valid evidence, what it proves and its files.
    pub fn add_judgement(&mut self, judgement: &'a Judgement) {
        let (question, evidence) = (self.question, &judgement.evidence);
        self.judgement = Some(judgement);
        json::merge(&mut self.json, json::judgement(judgement));
        self.details.extend(text::faults(question.problem(), judgement));
        let Some(assurance) = judgement.assurance() else { return };

        self.claim.push(text::claim(question, evidence));
        self.add_walls(Some(evidence));
        let name = match evidence {
            Evidence::Certificate(_) => {
                self.details.extend(text::certificate(&judgement.evidence_text));
                folder::CERTIFICATE
            }
            Evidence::Witness(witness) => {
                let explanation = opacert_leak::explain(question.problem(), witness);
                self.details.extend(text::leak(question, &explanation));
                self.json["leak"] = json::leak(&explanation);
                folder::WITNESS
            }
        };
        self.files.push((name.into(), judgement.evidence_text.clone()));
        self.files.extend(judgement.proof.clone().map(|proof| (folder::PROOF.into(), proof)));
        let grounds = match assurance {
            Assurance::Exact => "exact: a proof was replayed in rational arithmetic",
            Assurance::Solvers => "solvers: it rests on two or more solvers in floating point",
        };
        self.facts.insert(0, ("assurance", grounds.into()));
    }

    /// Adds the model's caveat, and the bounds that simulated runs were seen to meet.
    pub fn add_walls(&mut self, proved: Option<&Evidence>) {
        let problem = self.question.problem();
        let walls = Walls::survey(problem, proved, 0);
        self.claim.extend(self.question.note().map(|note| format!("About the model: {note}")));
        self.claim.extend(text::walls(problem, &walls));
        self.json["walls"] = json::walls(problem, &walls);
    }

    pub fn answer(mut self) -> Answer {
        let seconds = self.session.started.elapsed().as_secs_f64();
        self.facts.push(("time", text::duration(seconds)));
        self.json["claim"] = self.claim.join("\n").into();
        self.json["seconds"] = json::estimate(seconds);
        if self.session.saves() {
            self.json["problem"] =
                json!(self.question.paths().first().map(|it| it.to_string_lossy()));
            self.json["search"] = json::rounds(self.rounds);
        }
        self.json["version"] = env!("CARGO_PKG_VERSION").into();

        let mut blocks = vec![self.headline.clone()];
        blocks.extend(self.claim.iter().map(|paragraph| text::wrapped(paragraph, "")));
        blocks.append(&mut self.details);
        blocks.extend(self.judgement.map(|judgement| text::table(&text::obligations(judgement))));
        let facts = self.facts.iter().map(|(name, fact)| vec![(*name).into(), fact.clone()]);
        blocks.push(text::table(&facts.collect::<Vec<_>>()));
        blocks.append(&mut self.closing);
        blocks.retain(|block| !block.is_empty());
        Answer {
            status: self.status,
            text: blocks.join("\n\n"),
            json: self.json,
            files: self.files,
        }
    }
}
