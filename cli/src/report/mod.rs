//! `report.html`. It is made from the files that lie beside it, so it cannot tell another story.

mod saved;
mod tables;

use std::{sync::mpsc, thread, time::Duration};

use opacert_report::{Exhibit, Figure, Plan, Report, Tone, View, figures};
pub use saved::Saved;
use serde_json::Value;

use crate::{folder, outlet::Answer, text};

type Drawn = Result<Vec<Figure>, String>;

/// The page for the answer's folder, and one for each folder inside it. `printed` is its text, fit
/// for others to read. Figures that take longer than `patience` are left out.
pub fn pages(answer: &Answer, printed: &str, patience: Duration) -> Vec<(String, String)> {
    let read = |folder: &str| {
        Saved::read(|name| {
            let file = answer.files.iter().find(|file| file.0 == format!("{folder}{name}"));
            file.map(|file| file.1.clone())
        })
    };
    let whole = Saved { result: answer.json.clone(), ..read("") };
    let ends = folder::SUBFOLDERS.map(|name| (name, read(&format!("{name}/"))));
    let ends: Vec<_> = ends.iter().filter(|(_, saved)| saved.evidence.is_some()).collect();
    let all: Vec<&Saved> = ends.iter().map(|(_, saved)| saved).chain([&whole]).collect();
    let drawn = draw(&all, patience);

    let mut top = report(&whole, &drawn[ends.len()]);
    top.verdict = printed.lines().next().unwrap_or_default().into();
    let mut pages = Vec::new();
    for ((name, saved), drawn) in ends.iter().zip(&drawn) {
        let end = report(saved, drawn);
        pages.push((format!("{name}/{}", folder::REPORT), end.html()));
        top.claim.push(format!("At {}: {}", tables::delta(&saved.result), end.claim.join(" ")));
        top.exhibits.extend(end.exhibits);
        (top.title, top.model) = (end.title, top.model.or(end.model));
    }
    if top.tone == Tone::Neutral && ends.is_empty() {
        top.findings = findings(printed, &top.claim);
        // The first line has only the start of a reason that quotes a file.
        if let Some(reason) = whole.result["reason"].as_str().filter(|it| it.contains('\n')) {
            top.findings = reason.into();
        }
    }
    pages.push((folder::REPORT.into(), top.html()));
    pages
}

/// Counterexamples and advice as the terminal showed them: all of its text but the headline, the
/// claim and the indented tables, which the page has elsewhere.
fn findings(printed: &str, claim: &[String]) -> String {
    let is_claim =
        |block: &str| claim.iter().any(|it| it.split_whitespace().eq(block.split_whitespace()));
    let blocks = printed.split("\n\n").skip(1);
    let blocks = blocks.filter(|block| {
        !(block.starts_with(' ') || block.starts_with("Config file: ") || is_claim(block))
    });
    blocks.collect::<Vec<_>>().join("\n\n")
}

fn draw(all: &[&Saved], patience: Duration) -> Vec<Drawn> {
    let subjects: Vec<Saved> = all.iter().copied().cloned().collect();
    let (sender, receiver) = mpsc::channel();
    // If it cannot be started, the sender is dropped and the wait ends at once.
    let _ = thread::Builder::new().spawn(move || {
        let draw = |saved: &Saved| match (&saved.problem, &saved.evidence) {
            (Some((problem, _)), Some((evidence, _))) => {
                figures(problem, evidence, &View::default(), &Plan::for_figures())
            }
            _ => Ok(Vec::new()),
        };
        let drawn = subjects.iter().map(|saved| draw(saved).map_err(|why| why.to_string()));
        sender.send(drawn.collect())
    });
    let late = Err("they were not ready in time; `opacert plot` on this folder draws them".into());
    receiver.recv_timeout(patience).unwrap_or_else(|_| vec![late; all.len()])
}

fn report<'a>(saved: &'a Saved, figures: &Drawn) -> Report<'a> {
    let result = &saved.result;
    let word = |key: &str| result[key].as_str().unwrap_or_default();
    let model = saved.problem.as_ref().map(|(problem, text)| (problem, text.as_str()));
    let exhibit = model.zip(saved.evidence.as_ref()).map(|((problem, _), (evidence, file))| {
        let standing = if result["assurance"] == Value::Null { "unproved " } else { "" };
        Exhibit {
            heading: format!("The {standing}{} at {}", word("evidence"), tables::delta(result)),
            problem,
            evidence,
            text: file,
            formulas: text::certificate(file),
            figures: figures.clone(),
            obligations: tables::obligations(result),
        }
    });
    Report {
        title: result["problem"].as_str().unwrap_or("opacert").into(),
        verdict: format!(
            "{} at {}{}",
            saved.word(),
            tables::delta(result),
            text::ending(saved.lifespan().as_ref())
        ),
        tone: match (saved.word(), word("evidence")) {
            ("opaque", _) | ("valid", "certificate") => Tone::Good,
            ("not-opaque", _) | ("valid", _) => Tone::Bad,
            _ => Tone::Neutral,
        },
        claim: word("claim").lines().map(String::from).collect(),
        facts: tables::facts(result),
        warnings: saved.warnings(),
        findings: String::new(),
        bracket: saved.bracket(),
        exhibits: exhibit.into_iter().collect(),
        rounds: saved.rounds(),
        model,
    }
}
