//! The account of a verdict: its words, its JSON and its files, built side by side.

use opacert_engine::{Assurance, Judgement, Lifespan, Question, Round, Walls};
use opacert_model::Evidence;
use serde_json::{Value, json};

use crate::{console, exit::Status, folder, json, outlet::Answer, session::Session, text};

/// How much time there is to explain a finding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Full,
    /// The run is being cut short, so nothing more is worked out.
    Brief,
}

impl Depth {
    /// [`Self::Brief`], with a warning that says why.
    pub fn cut_short(reason: &str) -> Self {
        console::warn(&format!("{reason}, so some details are missing; what is stated stands"));
        Self::Brief
    }
}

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
    /// Set if all secret runs end at a wall.
    pub lifespan: Option<&'a Lifespan>,
    status: Status,
    depth: Depth,
}

impl<'a> Account<'a> {
    /// The word for the outcome goes into the JSON under `key`.
    pub fn new(
        session: &'a Session,
        question: &'a Question,
        (key, word): (&str, &'static str),
        status: Status,
        depth: Depth,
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
            lifespan: None,
            status,
            depth,
        }
    }

    /// Adds the findings and, for valid evidence, what it proves and its files.
    pub fn add_judgement(&mut self, judgement: &'a Judgement) {
        let (question, evidence) = (self.question, judgement.evidence());
        self.judgement = Some(judgement);
        json::merge(&mut self.json, json::judgement(judgement));
        self.details.extend(text::faults(question.problem(), judgement));
        let Some(assurance) = judgement.assurance() else { return };

        self.claim.push(text::claim(question, evidence));
        self.claim.extend(text::about_the_model(question, &judgement.model_errors));
        self.add_walls(Some(evidence));
        let name = match evidence {
            Evidence::Certificate(_) => {
                self.details.extend(text::certificate(judgement.evidence_text()));
                folder::CERTIFICATE
            }
            Evidence::Witness(witness) => {
                if self.depth == Depth::Full {
                    let explanation = opacert_leak::explain(question.problem(), witness);
                    self.details.extend(text::leak(question, &explanation));
                    self.json["leak"] = json::leak(&explanation);
                }
                folder::WITNESS
            }
        };
        self.files.push((name.into(), judgement.evidence_text().to_owned()));
        self.files
            .extend(judgement.proof().map(String::from).map(|proof| (folder::PROOF.into(), proof)));
        let grounds = match assurance {
            Assurance::Exact => "exact: a proof was replayed in rational arithmetic",
            Assurance::Solvers => "solvers: it rests on two or more solvers in floating point",
        };
        self.facts.insert(0, ("assurance", grounds.into()));
    }

    /// Adds the bounds that simulated runs were seen to meet.
    pub fn add_walls(&mut self, proved: Option<&Evidence>) {
        let problem = self.question.problem();
        let mut walls = Walls::default();
        if self.depth == Depth::Full {
            self.session.survey_lifespan(self.question);
            walls = Walls::survey(problem, proved, 0);
        }
        let lifespan = self.session.lifespan.get().and_then(Option::as_ref);
        self.lifespan = lifespan.filter(|lifespan| lifespan.agrees_with(proved));
        self.lifespan.inspect(|lifespan| walls.add_ends(lifespan));
        self.claim.extend(text::walls(problem, &walls, self.lifespan));
        self.json["walls"] = json::walls(problem, &walls, self.lifespan);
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
        json::conclude(&mut self.json, self.session.config.path.as_deref());

        let mut blocks = vec![self.headline + &text::ending(self.lifespan)];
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
