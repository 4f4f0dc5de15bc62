//! `report.html`: one page with no script, which loads nothing from elsewhere.

mod exhibit;
mod parts;
mod written;

pub use exhibit::Exhibit;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use opacert_outcome::{Evidence, Float, Outcome, Round, words::rounded};
use parts::{block, figures, listing, table};

use crate::{
    blocks,
    figures::{course_figure, sweep_figure},
};

/// Even if some name were not escaped, the browser would run and fetch nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// `exhibits` has the outcome's own files, or those of a bracket's ends.
pub fn page(outcome: &Outcome, exhibits: &[Exhibit]) -> String {
    let title = exhibits.iter().find_map(|it| it.outcome.statement()?.problem.as_deref());
    let (title, headline) = (title.unwrap_or("opacert"), outcome.headline());
    let verdict = headline.lines().next().unwrap_or_default();
    let (warnings, findings) = (&outcome.circumstances.warnings, blocks::findings(outcome));
    // The first line has only the start of a reason that quotes a file.
    let quotation = outcome.reason.as_ref().filter(|reason| reason.contains('\n'));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) ": " (verdict) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header class=(tone(outcome)) {
                    p.subject { (title) }
                    (exhibits.first().map(|it| written::question(it.written)).unwrap_or_default())
                    h1 { (verdict) }
                    .claim { @for paragraph in outcome.paragraphs() { p { (paragraph) } } }
                    dl { @for (name, fact) in facts(outcome) { div { dt { (name) } dd { (fact) } } } }
                }
                main {
                    @if !warnings.is_empty() {
                        section { h2 { "Warnings" } @for warning in warnings { (listing(warning)) } }
                    }
                    @if let Some(figure) = outcome.sweep().and_then(sweep_figure) {
                        section { h2 { "The sweep" } (figures(&[figure])) }
                    }
                    @if quotation.is_some() || !findings.is_empty() {
                        section {
                            h2 { "Findings" }
                            @if let Some(reason) = quotation { (listing(reason)) }
                            @for finding in &findings { (block(finding)) }
                        }
                    }
                    @if let Some(figure) = outcome.bracket().and_then(|_| course_figure(outcome)) {
                        section { h2 { "The bracket" } (figures(&[figure])) }
                    }
                    @for section in exhibits.iter().filter_map(Exhibit::evidence_section) { (section) }
                    (exhibits.first().and_then(Exhibit::model_section).unwrap_or_default())
                    (search_section(outcome).unwrap_or_default())
                }
                footer {
                    "Made by opacert " (outcome.version) ". The figures only illustrate; "
                    code { "opacert check" } " judges the files beside this page."
                }
            }
        }
    };
    page.into_string()
}

fn tone(outcome: &Outcome) -> &'static str {
    match outcome.statement().and_then(|it| it.judgement.assurance.and(it.judgement.evidence)) {
        Some(Evidence::Certificate) => "good",
        Some(Evidence::Witness) => "bad",
        None => "neutral",
    }
}

/// With those that the terminal shows elsewhere.
fn facts(outcome: &Outcome) -> Vec<(String, String)> {
    let mut facts = blocks::facts(outcome);
    let solvers = outcome.statement().map(|it| &it.judgement.solvers).filter(|it| !it.is_empty());
    facts.extend(solvers.map(|names| ("cross-checked by".into(), names.join(", "))));
    facts.extend(outcome.circumstances.config.clone().map(|file| ("config file".into(), file)));
    facts
}

fn search_section(outcome: &Outcome) -> Option<Markup> {
    let rounds = outcome.verification()?.search.as_ref().filter(|rounds| !rounds.is_empty())?;
    let size = |value: Option<Float>| value.map_or_else(String::new, |value| rounded(value.0, 3));
    let row = |round: &Round| {
        let Round { searcher, seconds, loss, violation, note } = round.clone();
        vec![format!("{:.2}", seconds.0), searcher, size(loss), size(violation), note]
    };
    let header = ["seconds", "searcher", "loss", "worst violation", "note"].map(String::from);
    let rounds = table(&header, &rounds.iter().map(row).collect::<Vec<_>>());
    Some(html! {
        section {
            h2 { "The search" }
            @if let Some(figure) = course_figure(outcome) {
                (figures(&[figure]))
                details { summary { "The rounds" } (rounds) }
            } @else {
                (rounds)
            }
        }
    })
}
