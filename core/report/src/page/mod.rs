//! `report.html`: one page with no script, which loads nothing from elsewhere.

mod parts;

use opacert_model::{Evidence, Norm, Notion, Problem, Rational, Witness};
use parts::{figures, folded, listing, section, table};

use crate::{
    Bracket, Figure, Round,
    markup::{escape, number},
    runs::names,
    search_figure,
};

const STYLE: &str = include_str!("style.css");
/// Even if some name were not escaped, the browser would run and fetch nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const MOST_FIGURES: usize = 10;

/// What a page shows. All text is plain, never markup.
#[derive(Clone, Debug)]
pub struct Report<'a> {
    pub title: String,
    pub verdict: String,
    pub tone: Tone,
    /// Paragraphs; the first is the claim itself.
    pub claim: Vec<String>,
    pub facts: Vec<(String, String)>,
    pub warnings: Vec<String>,
    /// Counterexamples and advice, already laid out in columns.
    pub findings: String,
    pub bracket: Option<Bracket>,
    pub exhibits: Vec<Exhibit<'a>>,
    pub rounds: Vec<Round>,
    /// The problem as solved, and its text, unless the run ended before it was read.
    pub model: Option<(&'a Problem, &'a str)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Neutral,
}

/// A piece of evidence, with the problem at the δ for which it was judged.
#[derive(Clone, Debug)]
pub struct Exhibit<'a> {
    pub heading: String,
    pub problem: &'a Problem,
    pub evidence: &'a Evidence,
    pub text: &'a str,
    /// A certificate's formulas, already laid out in columns.
    pub formulas: Option<String>,
    /// Or why there are none.
    pub figures: Result<Vec<Figure>, String>,
    /// Obligation by solver.
    pub obligations: Table,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Report<'_> {
    pub fn html(&self) -> String {
        let (title, verdict) = (escape(&self.title), escape(&self.verdict));
        let tone = match self.tone {
            Tone::Good => "good",
            Tone::Bad => "bad",
            Tone::Neutral => "neutral",
        };
        let claim: String =
            self.claim.iter().map(|text| format!("<p>{}</p>\n", escape(text))).collect();
        let fact = |(name, value): &(String, String)| {
            format!("<div><dt>{}</dt><dd>{}</dd></div>\n", escape(name), escape(value))
        };
        let facts: String = self.facts.iter().map(fact).collect();
        let bracket =
            self.bracket.iter().map(|it| section("The bracket", &figures(&[it.figure()])));
        let findings =
            (!self.findings.is_empty()).then(|| section("Findings", &listing(&self.findings)));
        let warnings: String = self.warnings.iter().map(|warning| listing(warning)).collect();
        let warnings = (!warnings.is_empty()).then(|| section("Warnings", &warnings));
        let sections: String = (warnings.into_iter().chain(findings).chain(bracket))
            .chain(self.exhibits.iter().map(Exhibit::html))
            .chain(self.model.map(|(problem, text)| model(problem, text)))
            .chain(search(&self.rounds))
            .collect();
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <link rel=\"icon\" href=\"data:,\">\n<title>{title}: {verdict}</title>\n\
             <style>\n{STYLE}</style>\n</head>\n<body>\n<header class=\"{tone}\">\n\
             <p class=\"subject\">{title}</p>\n<h1>{verdict}</h1>\n\
             <div class=\"claim\">\n{claim}</div>\n<dl>\n{facts}</dl>\n</header>\n\
             <main>\n{sections}</main>\n<footer>Made by opacert {}. The figures only illustrate; \
             <code>opacert check</code> judges the files beside this page.</footer>\n\
             </body>\n</html>\n",
            env!("CARGO_PKG_VERSION")
        )
    }
}

impl Exhibit<'_> {
    fn html(&self) -> String {
        let (problem, evidence) = (self.problem, self.evidence);
        let mut body = match &self.figures {
            Ok(all) if all.len() > MOST_FIGURES => {
                figures(&all[..MOST_FIGURES])
                    + "<p><code>opacert plot</code> draws the other outputs.</p>\n"
            }
            Ok(all) => figures(all),
            Err(why) => format!("<p>There are no figures: {}.</p>\n", escape(why)),
        };
        body.extend(
            self.formulas.iter().map(|text| format!("<h3>Formulas</h3>\n{}", listing(text))),
        );
        if !self.obligations.rows.is_empty() {
            body += &format!("<h3>Obligations</h3>\n{}", table(&self.obligations));
        }
        if self.obligations.header.len() > 2 {
            body += "<p class=\"aside\">A solver's number bounds the violation from above, in floating \
                     point. A dash means that the solver was not asked.</p>\n";
        }
        if let Evidence::Witness(witness) = evidence {
            body += &witness_tables(problem, witness);
        }
        body += &folded("The evidence file", &listing(self.text));
        section(&self.heading, &body)
    }
}

fn witness_tables(problem: &Problem, witness: &Witness) -> String {
    let cells = |values: &[Rational]| values.iter().map(Rational::to_string).collect::<Vec<_>>();
    let start = Table { header: names(&problem.states, ""), rows: vec![cells(&witness.start)] };
    let mut html = format!("<h3>The witness's start</h3>\n{}", table(&start));
    if !(problem.inputs.is_empty() || witness.inputs.is_empty()) {
        let steps = witness.inputs.iter().enumerate();
        let inputs = Table {
            header: [vec!["step".into()], names(&problem.inputs, "")].concat(),
            rows: steps.map(|(step, u)| [vec![step.to_string()], cells(u)].concat()).collect(),
        };
        html += &folded("Its inputs", &table(&inputs));
    }
    html
}

fn model(problem: &Problem, text: &str) -> String {
    let observed = problem.observed.iter().filter(|&&seen| seen).count();
    let notion = match problem.notion {
        Notion::InitialState => "initial state",
        Notion::CurrentState => "current state",
        Notion::InfiniteStep => "infinite step",
    };
    let norm = match problem.norm {
        Norm::Euclidean => "Euclidean",
        Norm::Max => "largest gap",
        Norm::PerOutput(_) => "per output",
    };
    let (header, row) = [
        ("states", problem.states.len().to_string()),
        ("inputs", problem.inputs.len().to_string()),
        ("observed inputs", observed.to_string()),
        ("outputs", problem.outputs.len().to_string()),
        ("distance", norm.into()),
        ("opacity", notion.into()),
        ("horizon", problem.horizon.map_or("none".into(), |steps| steps.to_string())),
    ]
    .into_iter()
    .map(|(name, value)| (name.to_owned(), value))
    .unzip();
    section("The model", &(table(&Table { header, rows: vec![row] }) + &listing(text)))
}

fn search(rounds: &[Round]) -> Option<String> {
    let size = |value: Option<f64>| value.map_or_else(String::new, |value| number(value, 3));
    let row = |round: &Round| {
        let Round { searcher, seconds, loss, violation, note } = round.clone();
        vec![format!("{seconds:.2}"), searcher, size(loss), size(violation), note]
    };
    let header =
        ["seconds", "searcher", "loss", "worst violation", "note"].map(String::from).into();
    let rows = table(&Table { header, rows: rounds.iter().map(row).collect() });
    let body = match search_figure(rounds) {
        Some(figure) => figures(&[figure]) + &folded("The rounds", &rows),
        None => rows,
    };
    (!rounds.is_empty()).then(|| section("The search", &body))
}
