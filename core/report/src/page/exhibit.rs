//! The sections about a problem and its evidence.

use maud::{Markup, html};
use opacert_files::Written;
use opacert_model::{Evidence, Problem, Rational, Witness};
use opacert_outcome::Outcome;

use super::parts::{block, figures, listing, table};
use super::written::own_model;
use crate::{blocks, figures::Figure, runs::names};

const MOST_FIGURES: usize = 10;

/// The files of one outcome of `verify` or `check`.
#[derive(Clone, Debug)]
pub struct Exhibit<'a> {
    pub outcome: &'a Outcome,
    pub problem: &'a Problem,
    pub problem_text: &'a str,
    pub written: &'a Written,
    /// With its file's text.
    pub evidence: Option<(&'a Evidence, &'a str)>,
    /// Or why there are none.
    pub figures: Result<Vec<Figure>, String>,
}

impl Exhibit<'_> {
    pub(super) fn evidence_section(&self) -> Option<Markup> {
        let (evidence, text) = self.evidence?;
        let (judgement, question) =
            (&self.outcome.statement()?.judgement, self.outcome.question()?);
        let unproved = if judgement.assurance.is_none() { "unproved " } else { "" };
        Some(html! {
            section {
                h2 { "The " (unproved) (judgement.evidence?) " at " (question.precision()) }
                @match &self.figures {
                    Ok(all) => {
                        (figures(&all[..all.len().min(MOST_FIGURES)]))
                        @if all.len() > MOST_FIGURES {
                            p { code { "opacert plot" } " draws the other outputs." }
                        }
                    }
                    Err(why) => p { "There are no figures: " (why) "." },
                }
                @if let Some(formulas) = blocks::formulas(judgement) {
                    h3 { "Formulas" }
                    (block(&formulas))
                }
                h3 { "Obligations" }
                (block(&blocks::obligations(judgement)?))
                @if judgement.obligations.iter().any(|it| !it.solvers.0.is_empty()) {
                    p.aside {
                        "A solver's number bounds the violation from above, in floating point. "
                        "A dash means that the solver was not asked."
                    }
                }
                @if let Evidence::Witness(witness) = evidence { (self.witness_tables(witness)) }
                details { summary { "The evidence file" } (listing(text)) }
            }
        })
    }

    fn witness_tables(&self, witness: &Witness) -> Markup {
        let cells = |all: &[Rational]| all.iter().map(Rational::to_string).collect::<Vec<_>>();
        let header = [vec!["step".into()], names(&self.problem.inputs, "")].concat();
        let steps = witness.inputs.iter().enumerate();
        let rows: Vec<_> =
            steps.map(|(step, u)| [vec![step.to_string()], cells(u)].concat()).collect();
        html! {
            h3 { "The witness's start" }
            (table(&names(&self.problem.states, ""), &[cells(&witness.start)]))
            @if !(self.problem.inputs.is_empty() || rows.is_empty()) {
                details { summary { "Its inputs" } (table(&header, &rows)) }
            }
        }
    }

    pub(super) fn model_section(&self) -> Option<Markup> {
        let question = self.outcome.question()?;
        let (header, row): (Vec<_>, Vec<_>) = [
            ("states", self.problem.states.len().to_string()),
            ("inputs", self.problem.inputs.len().to_string()),
            ("observed inputs", question.observed_inputs.len().to_string()),
            ("outputs", question.outputs.len().to_string()),
            ("norm", question.norm?.to_string()),
            ("opacity", question.notion_in_words()),
            ("horizon", question.horizon.map_or("none".into(), |steps| steps.to_string())),
        ]
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .unzip();
        Some(html! {
            section {
                h2 { "The model" }
                (table(&header, &[row]))
                @if let Some(own) = own_model(self.written) {
                    (own)
                    h3 { "As solved" }
                }
                (listing(self.problem_text))
            }
        })
    }
}
