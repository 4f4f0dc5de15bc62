//! The records of `sweep` and `repair`.

use opacert_outcome::{
    Answer, PointStatus, Ranking, Sweep, Verdict,
    folder::{SWEEP_FIGURE, SWEEP_TABLE},
};
use opacert_report::{sweep_csv, sweep_figure};

use super::recorder::{Detail, Record, Recorder, why_stopped};
use crate::{Repair, Stop};

impl Recorder {
    /// `is_cut_short` if more time would have gone to the points that are not narrow.
    pub fn sweep(&self, sweep: Sweep, is_cut_short: bool) -> Record {
        let mut files = vec![(SWEEP_TABLE.into(), sweep_csv(&sweep))];
        files.extend(sweep_figure(&sweep).map(|figure| (SWEEP_FIGURE.into(), figure.svg)));
        let done = sweep.count(PointStatus::Narrow) + sweep.count(PointStatus::Refused);
        let advice = (is_cut_short && done < sweep.points.len()).then_some(
            "Allow more time with --timeout, or wider brackets with --precision. With the same --out, \
             a sweep goes on from the points that it saved.",
        );
        let reason = sweep.shortfall();
        let mut outcome = self.outcome(Answer::Sweep(sweep.into()), reason);
        outcome.advice.extend(advice.map(String::from));
        Record { outcome, files, written: Default::default() }
    }

    /// `stop` is the one that the search ran under.
    pub fn repair(&self, repair: &Repair, detail: Detail, stop: Stop) -> Record {
        let mut record = self.with_values(&repair.values).verification(&repair.found, detail, stop);
        let outcome = &mut record.outcome;
        if let Answer::Verify(verification) = &mut outcome.answer {
            verification.repair = Some(repair.course.clone());
        }
        match repair.found.verdict.kind() {
            Verdict::Opaque => {}
            Verdict::NotOpaque => {
                let wider = "Widen the ranges, or vary other constants: `opacert repair` with no --vary ranks them.";
                outcome.advice = vec![wider.into()];
            }
            Verdict::Unknown if stop.is_due() || repair.found.verdict.doubt().is_some() => {}
            Verdict::Unknown => outcome.reason = Some("no proof was found either way".into()),
        }
        record
    }

    pub fn ranking(&self, ranking: Ranking, stop: Stop) -> Record {
        let is_whole = ranking.ranking.iter().all(|it| it.effect.is_some());
        let first = ranking.ranking.first().filter(|it| it.effect.is_some());
        let reason = match first {
            _ if stop.is_due() && !is_whole => Some(why_stopped(stop)),
            Some(_) => None,
            None => Some("the problem is refused as soon as any of its numbers changes"),
        };
        let advice = first.map(|first| {
            format!(
                "`opacert repair` with --vary {}=LOW:HIGH finds the least change that is proved to \
                 hide the secret, and `opacert sweep` shows the threshold along the way.",
                first.name
            )
        });
        let mut outcome = self.outcome(Answer::Rank(ranking.into()), reason.map(String::from));
        outcome.advice.extend(advice);
        Record { outcome, files: Vec::new(), written: Default::default() }
    }
}
