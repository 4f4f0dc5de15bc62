//! A question and its walls, in the user's names.

use std::collections::BTreeSet;

use opacert_model::{Norm, Notion, Problem};
use opacert_outcome::{self as outcome, ByName, Grounds};

use crate::{Lifespan, Question, Wall, Walls, exact::exact};

/// The question as an outcome has it.
pub fn asked(question: &Question) -> outcome::Question {
    let problem = question.problem();
    let outputs: Vec<String> = problem.outputs.iter().map(|output| output.name.clone()).collect();
    let each_delta = (0..outputs.len()).map(|index| exact(&problem.precision_of(index)));
    let inputs = |observed: bool| {
        let inputs = problem.inputs.iter().zip(&problem.observed);
        inputs.filter(|(_, seen)| **seen == observed).map(|(it, _)| it.name.clone()).collect()
    };
    outcome::Question {
        delta: exact(question.delta()),
        delta_per_output: matches!(problem.norm, Norm::PerOutput(_))
            .then(|| ByName(outputs.iter().cloned().zip(each_delta).collect())),
        notion: match problem.notion {
            Notion::InitialState => outcome::Notion::InitialState,
            Notion::CurrentState => outcome::Notion::CurrentState,
            Notion::KStep(_) => outcome::Notion::KStep,
            Notion::InfiniteStep => outcome::Notion::InfiniteStep,
        },
        look_back: if let Notion::KStep(steps) = problem.notion { Some(steps) } else { None },
        horizon: problem.horizon,
        norm: Some(match problem.norm {
            Norm::Euclidean => outcome::Norm::Euclidean,
            Norm::Max => outcome::Norm::Max,
            Norm::PerOutput(_) => outcome::Norm::PerOutput,
        }),
        outputs,
        observed_inputs: inputs(true),
        hidden_inputs: inputs(false),
        window: problem.sets.window.map(|window| {
            let names = opacert_files::variable_names(problem);
            opacert_files::condition(&problem.graph, window, &names)
        }),
        note: question.note().map(String::from),
    }
}

pub fn walls(problem: &Problem, walls: &Walls, lifespan: Option<&Lifespan>) -> outcome::Walls {
    let named = |walls: &BTreeSet<Wall>| walls.iter().map(|wall| wall.describe(problem)).collect();
    outcome::Walls {
        end_secret_runs: named(&walls.end_secret_runs),
        restrict_secret_runs: named(&walls.restrict_secret_runs),
        stop_decoys: named(&walls.stop_decoys),
        longest_secret_run: lifespan.map(|it| it.longest_found),
        all_secret_runs_end: lifespan
            .map(|it| if it.proved_most.is_some() { Grounds::Proved } else { Grounds::Seen }),
        most_secret_steps: lifespan.and_then(|it| it.proved_most),
    }
}
