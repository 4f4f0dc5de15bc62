//! The evidence itself: its files, a certificate's formulas, and how a witness loses its decoys.

use opacert_files::{CertificateFile, Provenance, hindsight_formulas, with_provenance};
use opacert_model::{Activation, Evidence, Named, Problem, Witness};
use opacert_outcome::{Float, Formula, Leak, folder};

use crate::Judgement;

/// A longer certificate is for a file, not for a screen.
const MOST_CHARACTERS: usize = 700;
/// With more states and inputs than this, a run is shown by its outputs.
const MOST_VARIABLES: usize = 7;

/// Valid evidence and its proof, or else a candidate that no reader can take for proved.
pub fn files(judgement: &Judgement) -> Vec<(String, String)> {
    let text = judgement.evidence_text();
    let (name, text) = match (judgement.assurance(), judgement.evidence()) {
        (Some(_), Evidence::Witness(_)) => (folder::WITNESS, text.into()),
        (Some(_), _) => (folder::CERTIFICATE, text.into()),
        (None, _) => {
            let notice = "UNPROVED: this is only a candidate, and says nothing about the system";
            let mark = Provenance::from_iter([("status".into(), notice.into())]);
            let marked = with_provenance(text, &mark).unwrap_or(text.into());
            return vec![(folder::UNPROVED.into(), marked)];
        }
    };
    let proof = judgement.proof().map(|proof| (folder::PROOF.into(), proof.into()));
    [(name.into(), text)].into_iter().chain(proof).collect()
}

/// If the text is a certificate whose formulas are short enough to read.
pub fn formulas(text: &str) -> Option<Vec<Formula>> {
    let parts = hindsight_formulas(text).or_else(|| barrier_formulas(text))?;
    let length: usize = parts.iter().map(|part| part.value.len()).sum();
    let formula = |Named { name, value }| Formula { part: name, text: value };
    (length <= MOST_CHARACTERS).then(|| parts.into_iter().map(formula).collect())
}

fn barrier_formulas(text: &str) -> Option<Vec<Named<String>>> {
    let file = CertificateFile::from_json(text).ok()?;
    let mut parts = vec![("barrier", file.barrier)];
    // A flowpipe may have none.
    parts.retain(|(_, text)| !text.is_empty());
    for (part, formulas, suffix) in [
        ("decoy's start", file.decoy_start, "_hat"),
        ("decoy's input", file.decoy_input, "_hat"),
        ("where", file.definitions, ""),
    ] {
        parts.extend(
            formulas.iter().map(|it| (part, format!("{}{suffix} = {}", it.name, it.value))),
        );
    }
    for Named { name, value: network } in &file.networks {
        let widths: String =
            network.layers.iter().map(|it| format!("-{}", it.bias.len())).collect();
        let mut activations = network.layers.iter().flat_map(|it| &it.activations);
        let is_smooth = activations.any(|it| matches!(it, Activation::Tanh | Activation::Sigmoid));
        let part = if is_smooth { "networks" } else { "ReLU networks" };
        parts.push((part, format!("{name}: {}{widths}", network.inputs())));
    }
    Some(parts.into_iter().map(|(part, value)| Named { name: part.into(), value }).collect())
}

/// Searches for the witness's best decoy.
pub fn leak(problem: &Problem, witness: &Witness) -> Leak {
    let found = opacert_leak::explain(problem, witness);
    let (secret, mut signals) = (&found.secret, Vec::new());
    let mut add = |name: String, trace: &[Vec<f64>], index: usize| {
        signals.push((name, trace.iter().map(|values| values[index]).collect()));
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
        if let Some(decoy) = &found.decoy {
            add("decoy's".into(), &decoy.outputs, index);
        }
    }
    signals.extend(found.decoy.is_some().then(|| ("distance".into(), found.distances)));
    Leak {
        steps: secret.inputs.len(),
        secret_step: found.secret_step,
        last_decoy_lost_at: found.lost_at,
        nearest_decoy: found.nearest.map(Float::about),
        signals,
    }
}
