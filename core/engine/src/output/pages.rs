//! `report.html` is made from the texts that lie beside it, so it cannot tell another story.

use std::{sync::mpsc, thread, time::Instant};

use opacert_outcome::{Outcome, folder};
use opacert_report::{Exhibit, Figure, Plan, View, figures, page};

use super::{privacy::shareable_json, saved::SavedRun};
use crate::{Error, record::Record};

/// The page of each end of a bracket, and that of the whole. Figures that are not ready by the
/// deadline are left out.
pub fn pages(record: &Record, deadline: Instant) -> Result<Vec<(String, String)>, Error> {
    let whole = Outcome::from_json(&shareable_json(&record.outcome))
        .map_err(|why| Error::Internal(format!("the result cannot be read back: {why}")))?;
    let ends = whole.ends().rev().map(|(name, end)| (format!("{name}/"), end));
    let parts: Vec<_> = ends.chain([(String::new(), &whole)]).collect();
    let read = |inner: &str| {
        SavedRun::read(|name| {
            let file = record.files.iter().find(|file| file.0 == format!("{inner}{name}"));
            file.map(|file| file.1.clone())
        })
    };
    let runs: Vec<SavedRun> = parts.iter().map(|(inner, _)| read(inner)).collect();

    let (mut pages, mut exhibits) = (Vec::new(), Vec::new());
    for (((inner, outcome), run), figures) in parts.iter().zip(&runs).zip(draw(&runs, deadline)) {
        let first_own = if inner.is_empty() { 0 } else { exhibits.len() };
        exhibits.extend(run.problem.as_ref().map(|(problem, problem_text)| Exhibit {
            outcome,
            problem,
            problem_text,
            written: &record.written,
            evidence: run.evidence.as_ref().map(|(evidence, text)| (evidence, text.as_str())),
            figures,
        }));
        pages.push((format!("{inner}{}", folder::REPORT), page(outcome, &exhibits[first_own..])));
    }
    Ok(pages)
}

fn draw(runs: &[SavedRun], deadline: Instant) -> Vec<Result<Vec<Figure>, String>> {
    let (copies, (sender, receiver)) = (runs.to_vec(), mpsc::channel());
    // If it cannot be started, the sender is dropped and the wait ends at once.
    let _ = thread::Builder::new().spawn(move || {
        let draw = |run: &SavedRun| match (&run.problem, &run.evidence) {
            (Some((problem, _)), Some((evidence, _))) => {
                figures(problem, evidence, &View::default(), &Plan::for_figures())
            }
            _ => Ok(Vec::new()),
        };
        sender.send(copies.iter().map(|run| draw(run).map_err(|why| why.to_string())).collect())
    });
    let late = Err("they were not ready in time; `opacert plot` on this folder draws them".into());
    let patience = deadline.saturating_duration_since(Instant::now());
    receiver.recv_timeout(patience).unwrap_or_else(|_| vec![late; runs.len()])
}
