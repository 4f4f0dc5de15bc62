//! What a verdict claims, in words.

use crate::{
    judgement::{Approximated, ModelError},
    question::{Norm, Notion, Question},
    statement::Walls,
    words::{counted, listed, rounded},
};

/// A sentence names this many things, and counts the rest.
const MOST_NAMED: usize = 12;

impl Question {
    /// As in `δ = 0.5`, or `δ = (range 0.5, speed 0.1)`.
    pub fn precision(&self) -> String {
        let Some(each) = &self.delta_per_output else { return format!("δ = {}", self.delta) };
        let each: Vec<_> = each.iter().map(|(name, delta)| format!("{name} {delta}")).collect();
        format!("δ = ({})", each.join(", "))
    }

    /// What a valid certificate proves.
    pub fn claim_of_opacity(&self) -> String {
        // A decoy is free to choose these, so opacity may be lost if one of them can be seen.
        let hidden = match &self.hidden_inputs[..] {
            [] => String::new(),
            [one] => format!(" The input {one} is taken to be hidden from the observer."),
            all => {
                format!(" The inputs {} are taken to be hidden from the observer.", some_of(all))
            }
        };
        format!("Every {}.{hidden}", self.run_has_a_decoy())
    }

    /// What a valid witness of so many steps proves.
    pub fn claim_of_leak(&self, steps: usize, secret_step: usize) -> String {
        let moment = format!("at step {secret_step}");
        let horizon = self.horizon.map(|it| format!(" The horizon is {}.", counted(it, "step")));
        format!(
            "A run of {} that {} has no decoy: no run of that length {}.{}",
            counted(steps, "step"),
            self.secret_run(&moment),
            self.decoy(&moment),
            horizon.unwrap_or_default()
        )
    }

    /// What `unknown` leaves open.
    pub fn open_claim(&self) -> String {
        format!("It is not known whether every {}.", self.run_has_a_decoy())
    }

    /// The model's note, and then each error that the verdict survived.
    pub fn about_the_model(&self, is_written_out: bool, errors: &[ModelError]) -> Option<String> {
        let mut sentences = Vec::from_iter(self.note.clone());
        if is_written_out {
            sentences
                .push("This file has the model written out, and is taken as it stands: its error is not judged.".into());
        }
        sentences.extend(errors.iter().map(survived));
        (!sentences.is_empty()).then(|| format!("About the model: {}", sentences.join(" ")))
    }

    fn run_has_a_decoy(&self) -> String {
        let length = self.horizon.map(|steps| format!(" of up to {}", counted(steps, "step")));
        let moment = self.look_back.map_or("at some step".into(), |steps| {
            format!("at most {} before its end", counted(steps, "step"))
        });
        format!(
            "run{} that {} has a decoy: a run of the same length that {}",
            length.unwrap_or_default(),
            self.secret_run(&moment),
            self.decoy("at that step")
        )
    }

    fn is_in(&self, set: &str, moment: &str) -> String {
        match self.notion {
            Notion::InitialState => format!("starts in the {set} set"),
            Notion::CurrentState => format!("ends in the {set} set"),
            Notion::KStep | Notion::InfiniteStep => format!("is in the {set} set {moment}"),
        }
    }

    fn secret_run(&self, moment: &str) -> String {
        let window = self.window.as_ref().map(|it| format!(" and stays in the window ({it})"));
        self.is_in("secret", moment) + &window.unwrap_or_default()
    }

    fn decoy(&self, moment: &str) -> String {
        let mut parts = vec![self.is_in("non-secret", moment)];
        match &self.observed_inputs[..] {
            [] => {}
            [one] => parts.push(format!("has the same observed input ({one})")),
            all => parts.push(format!("has the same observed inputs ({})", some_of(all))),
        }
        parts.push(format!("keeps {} at every step", self.closeness()));
        format!("{} ({} opacity)", listed(&parts), self.notion_in_words())
    }

    fn closeness(&self) -> String {
        if let Some(each) = &self.delta_per_output {
            let each = each.iter().map(|(name, delta)| format!("{name} within {delta}"));
            return some_of(&each.collect::<Vec<_>>()) + " of it";
        }
        let (names, delta) = (some_of(&self.outputs), &self.delta);
        if self.outputs.len() == 1 {
            format!("the output {names} within {delta} of it")
        } else if self.norm == Some(Norm::Max) {
            format!("each of the outputs {names} within {delta} of it (max norm)")
        } else {
            format!("the outputs {names} within a Euclidean distance of {delta} of it")
        }
    }
}

fn some_of(items: &[String]) -> String {
    if items.len() <= MOST_NAMED + 1 {
        return listed(items);
    }
    format!("{} and {} more", items[..MOST_NAMED].join(", "), items.len() - MOST_NAMED)
}

fn survived(error: &ModelError) -> String {
    let mut sentence = match error.of {
        Approximated::Pi => "`pi` is 2.4e-16 short of π".into(),
        Approximated::Plugin(_) => format!(
            "Against a much finer model, a step is off by up to {} of a state's range{}",
            rounded(error.step_error.0, 2),
            if error.of_runs { " in simulated runs" } else { "" }
        ),
    };
    if let Some(distance) = error.distance_error {
        sentence += &format!(", which moves a decoy by about {}", rounded(distance.0, 2));
    }
    let standing = if error.proved { "is proved" } else { "is an estimate" };
    format!("{sentence}; that the verdict survives this {standing}.")
}

impl Walls {
    /// The bounds that were seen to shape the verdict, if any were. `longest` has the steps of the
    /// longest secret run, if that was seen to end at one of them.
    pub fn in_words(&self, longest: Option<usize>) -> Option<String> {
        let seen = |what: &str, walls: &[String]| {
            (!walls.is_empty()).then(|| format!("{what} {}.", listed(walls)))
        };
        let sentences = [
            seen("Secret runs were seen to end at", &self.end_secret_runs),
            seen("The inputs of secret runs were held back by", &self.restrict_secret_runs),
            seen("Decoys were stopped by", &self.stop_decoys),
            longest.map(|steps| {
                format!("The longest secret run found has only {}.", counted(steps, "step"))
            }),
        ];
        let sentences: Vec<String> = sentences.into_iter().flatten().collect();
        (!sentences.is_empty()).then(|| format!("Bounds are walls. {}", sentences.join(" ")))
    }
}
