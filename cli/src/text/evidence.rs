//! A certificate's formulas, and the story of a leak.

use opacert_engine::{Judgement, Question};
use opacert_files::{CertificateFile, Provenance, with_provenance};
use opacert_leak::Explanation;
use opacert_model::{Evidence, Norm};

use super::{rounded, table, wrapped};

/// A longer certificate is for a file, not for a screen.
const MOST_CHARACTERS: usize = 700;
/// A formula is broken at its commas, and elsewhere only in a longer part than this.
const LONGEST_PART: usize = 70;
/// Of a longer run, the first and the last half of this many steps are shown.
const MOST_STEPS: usize = 26;
/// With more states and inputs than this, a run is shown by its outputs.
const MOST_VARIABLES: usize = 7;

pub fn kind(evidence: &Evidence) -> &'static str {
    match evidence {
        Evidence::Certificate(_) => "certificate",
        Evidence::Witness(_) => "witness",
    }
}

/// The evidence's text, with a notice that no reader can take it for a proof.
pub fn marked_unproved(judgement: &Judgement) -> String {
    let notice = "UNPROVED: this is only a candidate, and says nothing about the system";
    let mark = Provenance::from_iter([("status".into(), notice.into())]);
    with_provenance(judgement.evidence_text(), &mark)
        .unwrap_or(judgement.evidence_text().to_owned())
}

/// The certificate's formulas, if they are short enough to read.
pub fn certificate(text: &str) -> Option<String> {
    let file = CertificateFile::from_json(text).ok()?;
    let mut parts = vec![("barrier", file.barrier)];
    for (label, formulas, suffix) in [
        ("decoy's start", file.decoy_start, "_hat"),
        ("decoy's input", file.decoy_input, "_hat"),
        ("where", file.definitions, ""),
    ] {
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        parts.extend(
            labels.zip(formulas.iter().map(|it| format!("{}{suffix} = {}", it.name, it.value))),
        );
    }
    for (index, network) in file.networks.iter().enumerate() {
        let layers = &network.value.layers;
        let widths = layers.first()?.weights.first().map(Vec::len).into_iter();
        let widths = widths.chain(layers.iter().map(|layer| layer.bias.len()));
        let shape: Vec<String> = widths.map(|width| width.to_string()).collect();
        let label = if index == 0 { "ReLU networks" } else { "" };
        parts.push((label, format!("{}: {}", network.name, shape.join("-"))));
    }
    let length: usize = parts.iter().map(|(_, formula)| formula.len()).sum();
    let line = |(label, formula): &(&str, String)| {
        let formula = formula.replace(char::is_control, " ");
        let whole = |part: &str| match part.len() {
            ..=LONGEST_PART => part.replace(' ', "\u{a0}"),
            _ => part.to_owned(),
        };
        let parts: Vec<String> = formula.split(", ").map(whole).collect();
        wrapped(&parts.join(", "), &format!("  {label:15}"))
    };
    (length <= MOST_CHARACTERS).then(|| parts.iter().map(line).collect::<Vec<_>>().join("\n"))
}

/// When the last decoy is lost and how near any comes, and the run beside its best decoy.
pub fn leak(question: &Question, explanation: &Explanation) -> [String; 2] {
    let lost = match explanation.lost_at {
        Some(0) => "Not even the first output has a decoy. ".into(),
        Some(step) => format!("The last decoy is lost at step {step}. "),
        None => String::new(),
    };
    let unit = if let Norm::PerOutput(_) = question.problem().norm { " times δ" } else { "" };
    let nearest = explanation.nearest.map_or(
        "No decoy of that length stays in the state set, at any distance.".into(),
        |distance| format!("The best decoy found strays by about {}{unit}.", rounded(distance, 4)),
    );
    [wrapped(&(lost + &nearest), ""), table(&run(question, explanation))]
}

fn run(question: &Question, explanation: &Explanation) -> Vec<Vec<String>> {
    let (problem, secret) = (question.problem(), &explanation.secret);
    let mut columns: Vec<(String, Vec<f64>)> = Vec::new();
    let mut add = |name: String, trace: &[Vec<f64>], index: usize| {
        columns.push((name, trace.iter().map(|values| values[index]).collect()));
    };
    if problem.states.len() + problem.inputs.len() <= MOST_VARIABLES {
        for (variables, trace) in
            [(&problem.states, &secret.states), (&problem.inputs, &secret.inputs)]
        {
            variables.iter().enumerate().for_each(|(index, it)| add(it.name.clone(), trace, index));
        }
    }
    for (index, output) in problem.outputs.iter().enumerate().take(MOST_VARIABLES / 2) {
        add(format!("output {}", output.name), &secret.outputs, index);
        if let Some(decoy) = &explanation.decoy {
            add("decoy's".into(), &decoy.outputs, index);
        }
    }
    columns.extend(
        explanation.decoy.iter().map(|_| ("distance".into(), explanation.distances.clone())),
    );

    let header = columns.iter().map(|(name, _)| name.clone());
    let mut rows = vec![["step".to_owned()].into_iter().chain(header).collect()];
    let cell = |values: &[f64], step: usize| {
        values.get(step).map_or(String::new(), |value| rounded(*value, 6))
    };
    rows.extend((0..secret.states.len()).map(|step| {
        let cells = columns.iter().map(|(_, values)| cell(values, step));
        [step.to_string()].into_iter().chain(cells).collect::<Vec<_>>()
    }));
    if rows.len() > MOST_STEPS + 2 {
        rows.splice(1 + MOST_STEPS / 2..rows.len() - MOST_STEPS / 2, [vec!["...".into()]]);
    }
    rows
}
