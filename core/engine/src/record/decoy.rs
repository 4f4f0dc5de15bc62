//! What the decoy of a transient does, in words.

use opacert_files::{formula, variable_names};
use opacert_linear::Envelope;
use opacert_model::{Certificate, Node, Norm, Problem};
use opacert_outcome::words::{listed, rounded};

/// Longer formulas are left to the certificate, and of more states only the number is given.
const MOST_CHARACTERS: usize = 120;
const MOST_NAMES: usize = 8;

/// `None` for a certificate with a barrier, whose formulas are shown as they are.
pub fn in_words(problem: &Problem, certificate: &Certificate, with_peak: bool) -> Option<String> {
    let (transient, graph, names) =
        (certificate.transient.as_ref()?, &certificate.graph, variable_names(problem));
    let starts = certificate.decoy_start.iter().enumerate();
    let moved: Vec<_> =
        starts.filter(|(state, start)| *graph.node(start.0) != Node::Variable(*state)).collect();
    let each = moved
        .iter()
        .map(|(state, start)| format!("{} at {}", names[*state], formula(graph, **start, &names)));
    let each: Vec<String> = each.collect();
    let start = match listed(&each) {
        short if short.len() <= MOST_CHARACTERS => short,
        _ if moved.len() > MOST_NAMES => {
            format!("{} states moved into the non-secret set", moved.len())
        }
        _ => {
            let names: Vec<String> = moved.iter().map(|(state, _)| names[*state].clone()).collect();
            format!("{} moved into the non-secret set", listed(&names))
        }
    };
    let copies = match (moved.len() < problem.states.len(), problem.inputs.is_empty()) {
        (true, false) => ", and copies the other states and every input",
        (true, true) => ", and copies the other states",
        (false, false) => ", and copies every input",
        (false, true) => "",
    };
    let envelope = with_peak.then(|| Envelope::of(problem, transient)).flatten();
    let peak = envelope.map_or(String::new(), |envelope| {
        let (step, peak) = envelope.peak();
        let unit = if matches!(problem.norm, Norm::PerOutput(_)) { " times δ" } else { "" };
        format!(" Its distance peaks at about {}{unit}, at step {step}.", rounded(peak, 4))
    });
    Some(format!("The decoy starts with {start}{copies}.{peak}"))
}
