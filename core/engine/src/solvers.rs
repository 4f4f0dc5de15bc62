//! The MILP solvers: a second opinion beside an exact proof, or the judges under `Assurance::Solvers`.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use opacert_host::{PwlHandle, SolverHandle};
use opacert_milp::{Finding, Refuter, Report, Solvers};
use opacert_model::{Certificate, Query};
use opacert_outcome::{Disagreement, PaperCondition, SolverStatus};
use opacert_prover::{attack, refute_near};

use crate::{
    Assurance, Engine, Error, Event, Judgement, QueryStatus, Question, Stop, Verdict, effort,
    exact::by_name, examination::Examination,
};

/// By default, the first two of these that are installed.
const DEFAULT_SOLVERS: [&str; 3] = ["highs", "cbc", "scip"];
const DEFAULT_PWL: &str = "adaptive";
/// How long a finished verdict waits for the default solvers, and for ones that the user named.
const PATIENCE: Duration = Duration::from_secs(1);
const PATIENCE_IF_NAMED: Duration = Duration::from_secs(8);
/// How long solvers that have been told to stop get to hand in what they have.
const LAST_CALL: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(10);

/// A cross-check under way. Dropping it stops the solvers.
pub(crate) struct CrossCheck {
    report: Receiver<Report>,
    cancel: Arc<AtomicBool>,
}

impl CrossCheck {
    /// `heard` sees the report as soon as it is there.
    pub fn begin(
        panel: Solvers,
        queries: Vec<Query>,
        heard: impl FnOnce(&Report) + Send + 'static,
    ) -> Self {
        let ((sender, report), cancel) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let flag = cancel.clone();
        // If it cannot be started, the sender is dropped and the report is empty.
        let _ = thread::Builder::new().spawn(move || {
            let report = panel.cross_check(&queries, Stop::new(None, &flag));
            heard(&report);
            sender.send(report)
        });
        Self { report, cancel }
    }
}

impl Drop for CrossCheck {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}

impl Engine {
    /// Adds the solvers' opinion to a verdict that has none yet.
    pub(crate) fn cross_check(&self, verdict: &mut Verdict, stop: Stop) -> Result<(), Error> {
        let (Verdict::Opaque(judgement) | Verdict::NotOpaque(judgement)) = verdict else {
            return Ok(());
        };
        // Of a listing the solvers would see nothing.
        if !judgement.cross_check.rows.is_empty() || judgement.is_listed() || stop.is_due() {
            return Ok(());
        }
        let panel = match self.panel(stop) {
            // The verdict stands without them.
            Err(Error::Undecided(_)) => return Ok(()),
            panel => panel?,
        };
        let cross_check = CrossCheck::begin(panel, judgement.claim(), |_| {});
        let report = self.wait_for(cross_check, judgement.proving_time(), stop);
        self.compare(judgement, report)
    }

    /// The three optima by which the paper judges a certificate, as information.
    pub fn paper_conditions(
        &self,
        question: &Question,
        certificate: &Certificate,
        stop: Stop,
    ) -> Result<Vec<PaperCondition>, Error> {
        self.report(Event::Stage("solving for the paper's three optima"));
        let limit = stop.within(3 * PATIENCE_IF_NAMED);
        Ok(self.panel(stop)?.paper_optima(question.problem(), certificate, limit))
    }

    /// The strategy that places breakpoints for the solvers.
    pub fn pwl(&self, stop: Stop) -> Result<PwlHandle, Error> {
        let name = self.settings.pwl.as_deref().unwrap_or(DEFAULT_PWL);
        Ok(self.host.pwl(name, &self.settings.of_plugin(name), stop)?)
    }

    pub(crate) fn panel(&self, stop: Stop) -> Result<Solvers, Error> {
        let settings = &self.settings;
        let pwl = self.pwl(stop)?;
        let open = |name: &str| self.host.solver(name, &settings.of_plugin(name), stop);
        let mut solvers: Vec<SolverHandle> = Vec::new();
        if settings.solvers.is_empty() {
            solvers.extend(DEFAULT_SOLVERS.iter().filter_map(|name| open(name).ok()).take(2));
        }
        for name in &settings.solvers {
            let solver = open(name)?;
            let twin = solvers.iter().find(|first| first.underlying() == solver.underlying());
            match twin.map(SolverHandle::name) {
                None => solvers.push(solver),
                Some(first) => {
                    self.warn(&format!("`{name}` is the same solver as `{first}`, and counts once"))
                }
            }
        }
        if settings.assurance == Assurance::Solvers && solvers.len() < 2 {
            return Err(Error::Input(format!(
                "assurance `solvers` needs two different solvers, and has {}; \
                 the default, an exact proof, needs none",
                solvers.first().map_or("none".into(), |only| format!("only `{}`", only.name()))
            )));
        }
        let anywhere = |query: &Query| attack(query, 0, effort::SAMPLES);
        Ok(Solvers { solvers, pwl, refuter: Refuter { near: refute_near, anywhere } })
    }

    /// Waits a little for the solvers, and longer by as much as the prover was `ahead` of them.
    pub(crate) fn wait_for(&self, cross_check: CrossCheck, ahead: Duration, stop: Stop) -> Report {
        self.report(Event::Stage("cross-checking with the solvers"));
        let named = !self.settings.solvers.is_empty();
        let patience = if named { PATIENCE_IF_NAMED } else { PATIENCE };
        let stop = stop.within(patience + ahead.min(PATIENCE_IF_NAMED));
        while !stop.is_due() {
            match cross_check.report.recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) => {}
                heard => return heard.unwrap_or_default(),
            }
        }
        cross_check.cancel.store(true, Ordering::Relaxed);
        cross_check.report.recv_timeout(LAST_CALL).unwrap_or_default()
    }

    /// Sets what the solvers said against what is known exactly, and names those that are wrong.
    pub(crate) fn compare(&self, known: &mut Judgement, mut report: Report) -> Result<(), Error> {
        let is_exact = known.assurance() == Some(Assurance::Exact);
        if let Some(found) = report.counterexamples().next().filter(|_| is_exact) {
            let (obligation, point) = (found.obligation, by_name(&found.point).in_words());
            let bug =
                format!("the kernel accepted a proof, yet {obligation} is violated at {point}");
            return Err(Error::Internal(bug));
        }
        for finding in &known.findings {
            match finding.violation() {
                Some(it) => report.compare_with_counterexample(&finding.name, &it.counterexample),
                None if is_exact => report.compare_with_proof(&finding.name),
                None => {}
            }
        }
        report.warnings.iter().for_each(|warning| self.warn(warning));
        for Disagreement { solver, obligation, reason } in &report.disagreements {
            self.warn(&format!("on {obligation}, solver `{solver}` {reason}"));
        }
        known.cross_check = report;
        Ok(())
    }

    /// Has the solvers decide. Where they agree that there is no room to spare, the query is
    /// settled exactly; where they fail or disagree, it stays open.
    pub(crate) fn assure(
        &self,
        panel: &Solvers,
        examination: &mut Examination,
        stop: Stop,
    ) -> Result<(), Error> {
        let report = panel.assure(&examination.queries, stop);
        examination.take_refutations(&report);
        examination.is_stuck |= !report.disagreements.is_empty();
        for index in examination.open_queries() {
            let row = &report.rows[index];
            let answered =
                row.answers.iter().filter(|it| it.1.status <= SolverStatus::Loose).count();
            let disputed = report.disagreements.iter().any(|wrong| wrong.obligation == row.name);
            let status = &mut examination.judgement.findings[index].status;
            match &row.finding {
                _ if disputed => *status = QueryStatus::Undecided("the solvers disagree".into()),
                Finding::Holds => *status = QueryStatus::Bounded,
                Finding::Open(why) if answered < 2 && row.is_program => {
                    *status = QueryStatus::Undecided(why.clone())
                }
                Finding::Open(_) | Finding::Refuted(_) => {
                    examination.decide(index, Some(effort::WITHOUT_ROOM), 1, stop);
                }
            }
        }
        self.compare(&mut examination.judgement, report)
    }
}
