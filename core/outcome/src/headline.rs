//! An outcome's first line, and the paragraphs that follow it.

use crate::{
    judgement::{Evidence, Judgement},
    outcome::{Answer, Bracket, Check, Outcome, Validity},
    question::Question,
    values::Exact,
    words::{counted, listed},
};

impl Outcome {
    /// One line, unless its reason quotes a file.
    pub fn headline(&self) -> String {
        let reason = self.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
        let at = precision(self);
        let lifespan = self.lifespan().map_or(String::new(), |it| format!(" ({it})"));
        match &self.answer {
            Answer::Verify(it) if self.stopped_early => format!("{}{reason}", it.verdict),
            Answer::Check(it) if self.stopped_early => format!("{}{reason}", it.result),
            Answer::Verify(it) => {
                let place = it.repair.as_ref().map(|repair| repair.place(it.verdict));
                format!("{} at {at}{}{reason}{lifespan}", it.verdict, place.unwrap_or_default())
            }
            Answer::Check(it) => format!("{}: {}{lifespan}", it.result, it.in_words(&at)),
            Answer::Bound(it) => format!("{}{lifespan}{reason}", it.in_words()),
            Answer::Sweep(it) => format!("{}{reason}", it.in_words()),
            Answer::Rank(it) => format!("{}{reason}", it.in_words()),
        }
    }

    /// That all secret runs end at a wall, if they do.
    pub fn lifespan(&self) -> Option<String> {
        // A bracket's witness comes first, and it may be longer than any simulated run.
        let outcome = self.ends().next().map_or(self, |(_, end)| end);
        let walls = outcome.statement()?.walls.as_ref()?;
        let (runs, steps) = match walls.most_secret_steps {
            Some(steps) => ("secret run provably", steps),
            None => ("simulated secret run", walls.longest_secret_run?),
        };
        Some(format!("every {runs} ends at a wall within {}", counted(steps, "step")))
    }

    /// What is probable if nothing is settled; then what is claimed, and what shapes the claim.
    pub fn paragraphs(&self) -> Vec<String> {
        let own = self.statement().into_iter().flat_map(|it| it.claim.lines().map(String::from));
        let at_ends = self
            .ends()
            .map(|(_, end)| format!("At {}: {}", precision(end), end.paragraphs().join(" ")));
        let meaning = self.bracket().and_then(Bracket::meaning);
        let of_design = match &self.answer {
            Answer::Verify(it) => {
                it.repair.iter().map(|repair| repair.meaning(it.verdict)).collect()
            }
            Answer::Sweep(it) => it.meaning(),
            Answer::Rank(it) => vec![it.meaning()],
            Answer::Check(_) | Answer::Bound(_) => Vec::new(),
        };
        of_design
            .into_iter()
            .chain(self.outlook())
            .chain(own)
            .chain(meaning)
            .chain(at_ends)
            .collect()
    }
}

fn precision(outcome: &Outcome) -> String {
    outcome.question().map(Question::precision).unwrap_or_default()
}

impl Check {
    fn in_words(&self, at: &str) -> String {
        let Judgement { evidence, failed, doubt, .. } = &self.statement.judgement;
        let (kind, verdict) = match evidence {
            Some(Evidence::Witness) => (Evidence::Witness, "not opaque"),
            _ => (Evidence::Certificate, "opaque"),
        };
        match (self.result, doubt) {
            (Validity::Valid, _) => {
                format!("the {kind} shows that the system is {verdict} at {at}")
            }
            (Validity::Invalid, _) => format!("at {at}, the {kind} fails {}", listed(failed)),
            (_, Some(doubt)) => format!("at {at}, the {kind} is not enough: {doubt}"),
            (_, None) => format!("at {at}, the {kind} is neither proved nor refuted"),
        }
    }
}

impl Bracket {
    /// Its ends, as in `leaks at δ = 0.4, opaque at δ = 0.5`.
    pub fn in_words(&self) -> String {
        match (self.leaks.as_ref().map(precision), self.opaque.as_ref().map(precision)) {
            _ if self.always_leaks && self.has_exact_output() => {
                "leaks at every factor on δ".into()
            }
            _ if self.always_leaks => "leaks at every δ".into(),
            (Some(leaks), Some(opaque)) => format!("leaks at {leaks}, opaque at {opaque}"),
            (Some(leaks), None) => format!("leaks at {leaks}, no certificate so far"),
            (None, Some(_)) if self.opaque_at.as_ref().is_some_and(Exact::is_zero) => {
                "opaque at every δ, even 0".into()
            }
            (None, Some(opaque)) => format!("opaque at {opaque}, no leak found"),
            (None, None) => "no verdict at any δ".into(),
        }
    }

    /// Whether the leak is at a δ of 0 for some output, which no factor can widen.
    fn has_exact_output(&self) -> bool {
        let each = self.leaks.as_ref().and_then(|end| end.question()?.delta_per_output.as_ref());
        each.is_some_and(|each| each.iter().any(|(_, delta)| delta.is_zero()))
    }

    fn meaning(&self) -> Option<String> {
        let mut sentences = Vec::new();
        if self.always_leaks && self.has_exact_output() {
            sentences.push(
                "An output whose δ is 0 is seen exactly at every factor, and the witness holds however \
                 coarsely the others are seen. A δ above 0 for that output may yet hide the secret.",
            );
        } else if self.always_leaks {
            sentences.push(
                "The witness holds at a δ that any two outputs are within, so it holds at every δ: \
                 what stops its decoys is not the observer's precision.",
            );
        } else if self.leaks.is_some() {
            sentences.push(
                "An observer who is more precise than the lower end can learn the secret too.",
            );
        }
        if self.opaque_at.as_ref().is_some_and(|delta| !delta.is_zero()) {
            sentences.push("One who is less precise than the upper end cannot learn it.");
        }
        let mut questions = self.leaks.iter().chain(&self.opaque).filter_map(Outcome::question);
        if questions.any(|question| question.delta_per_output.is_some()) {
            sentences.push("The bracket is on the factor by which each output's δ is multiplied.");
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }
}
