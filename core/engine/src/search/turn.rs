//! One bounded piece of a search, and the examination that every candidate meets.

use std::time::Duration;

use crate::{
    Assurance, Engine, Error, Question, Source, Stop, Validity, effort, examination::Examination,
};

/// What a searcher works with during one turn.
#[derive(Clone, Copy)]
pub struct TurnContext<'a> {
    pub engine: &'a Engine,
    pub question: &'a Question,
    /// For the prover.
    pub threads: usize,
    /// The longest look at a flowpipe, in nominal seconds.
    pub longest: f64,
    pub stop: Stop<'a>,
}

/// What came of a turn.
#[derive(Default)]
pub struct Turn {
    /// In nominal seconds.
    pub cost: f64,
    pub loss: Option<f64>,
    pub note: String,
    pub candidate: Option<Candidate>,
    /// Why the searcher takes no further turn, if so.
    pub retired: Option<String>,
}

pub struct Candidate {
    pub examination: Examination,
    /// Its learner, if it has one.
    pub learner: Option<String>,
    /// How many times it has been examined.
    pub looks: usize,
}

impl TurnContext<'_> {
    /// Reads new evidence, once it has been marked with where it came from.
    pub fn admit(&self, text: &str, learner: Option<&str>) -> Result<Candidate, Error> {
        let mut provenance = opacert_files::Provenance::new();
        provenance.insert("version".into(), env!("CARGO_PKG_VERSION").into());
        provenance.extend(learner.map(|name| ("learner".into(), name.into())));
        provenance.insert("seed".into(), self.engine.settings.seed.into());
        let marked = opacert_files::with_provenance(text, &provenance)
            .map_err(|why| Error::Input(why.to_string()))?;
        let examination =
            Examination::open(self.question, &Source::new("the candidate", marked), self.stop)?;
        Ok(Candidate { examination, learner: learner.map(Into::into), looks: 0 })
    }

    /// Cheap attacks first, then the prover or the solvers for about `seconds` per obligation.
    /// Returns the nominal seconds spent.
    pub fn examine(
        &self,
        candidate: &mut Candidate,
        seed: u64,
        seconds: f64,
    ) -> Result<f64, Error> {
        let (engine, examination) = (self.engine, &mut candidate.examination);
        candidate.looks += 1;
        examination.attack(seed, self.stop);
        let spent = match engine.settings.assurance {
            _ if examination.is_refuted() => 0.0,
            Assurance::Exact => examination.look(Some(seconds), self.threads, self.stop),
            Assurance::Solvers => {
                self.consult_solvers(examination, seconds)?;
                if examination.is_refuted() { 0.0 } else { seconds }
            }
        };
        if let Err(why) = examination.conclude(self.threads) {
            // Another candidate may still be proved, and the kernel has done its job.
            engine.warn(&format!("the kernel rejected a proof, which is a prover's bug: {why}"));
        }
        Ok(spent)
    }

    /// The first solver looks for counterexamples; all of them hear a candidate that it passes.
    fn consult_solvers(&self, examination: &mut Examination, seconds: f64) -> Result<(), Error> {
        let panel = match self.engine.panel(self.stop) {
            Err(_) if self.stop.is_due() => return Ok(()),
            panel => panel?,
        };
        let stop = self.stop.within(Duration::from_secs_f64(seconds * effort::SOLVERS_SLOWER));
        examination.take_refutations(&panel.search(&examination.queries, stop));
        if examination.is_refuted() {
            Ok(())
        } else {
            self.engine.assure(&panel, examination, stop)
        }
    }
}

impl Candidate {
    /// The length of its next look in the backlog, in nominal seconds.
    pub fn next_look(&self) -> f64 {
        let first =
            if self.rests_on_flowpipe() { effort::FIRST_FLOWPIPE_LOOK } else { effort::FIRST_LOOK };
        first * effort::GROWTH.powi(self.looks as i32)
    }

    /// Its evidence, whoever proposed it.
    pub fn substance(&self) -> String {
        let text = self.examination.judgement.evidence_text();
        opacert_files::without_provenance(text).unwrap_or_else(|_| text.into())
    }

    pub fn rests_on_flowpipe(&self) -> bool {
        self.examination.judgement.rests_on_flowpipe()
    }

    pub fn validity(&self) -> Validity {
        self.examination.judgement.validity()
    }
}
