//! Puts queries before several solvers at once, each on a thread and in a process of its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use opacert_budget::{Budget, Stop};
use opacert_host::{Limit, PwlHandle, SolverHandle};
use opacert_model::Query;

use crate::dispute::Answers;
use crate::examine::{Attempt, Effort, Examiner};
use crate::mesh::Cutter;
use crate::tally::{self, QUORUM};
use crate::task::Plan;
use crate::{Finding, Report, Row, Status};

/// How often the caller's flag is looked at.
const TICK: Duration = Duration::from_millis(5);
/// Once enough solvers are done, the others get this long, plus a multiple of the time so far.
const STRAGGLERS: (Duration, u32) = (Duration::from_secs(10), 5);

#[derive(Clone)]
pub struct Solvers {
    solvers: Vec<SolverHandle>,
    pwl: PwlHandle,
}

/// A query's index, and a task's within its plan.
type Request = (usize, usize);

/// One solver's attempts, and its warnings.
type Work = (Vec<(Request, Attempt)>, Vec<String>);

impl Solvers {
    /// The first solver drives [`Self::search`].
    pub fn new(solvers: Vec<SolverHandle>, pwl: PwlHandle) -> Self {
        Self { solvers, pwl }
    }

    /// A cheap second opinion beside an exact proof. The smallest programs come first, so that a
    /// call that is soon cancelled still has answers.
    pub fn cross_check(&self, queries: &[Query], budget: &Budget) -> Report {
        self.hear(queries, &plans_for_all(queries, budget), Effort::Cheap, budget)
    }

    /// Does all it can to have every query hold or be refuted; see [`Report::holds`].
    pub fn assure(&self, queries: &[Query], budget: &Budget) -> Report {
        self.hear(queries, &plans_for_all(queries, budget), Effort::Thorough, budget)
    }

    /// Looks for counterexamples with the first solver alone.
    pub fn search(&self, queries: &[Query], budget: &Budget) -> Report {
        let alone = Self::new(self.solvers.iter().take(1).cloned().collect(), self.pwl.clone());
        alone.hear(queries, &plans(queries, budget), Effort::Thorough, budget)
    }

    pub(crate) fn examiner<'a>(&self, solver: usize, limit: Limit<'a>) -> Option<Examiner<'a>> {
        let cutter = Cutter::new(Some(self.pwl.clone()), limit);
        Some(Examiner {
            solver: self.solvers.get(solver)?.clone(),
            cutter,
            limit,
            failures: Vec::new(),
        })
    }

    /// There are fewer plans than queries if time ran out while they were made.
    fn hear(&self, queries: &[Query], plans: &[Plan], effort: Effort, budget: &Budget) -> Report {
        let no_attempts = vec![None; self.solvers.len()];
        let answers =
            |task: &_| Answers { task: Clone::clone(task), attempts: no_attempts.clone() };
        let mut parts: Vec<Vec<Answers>> =
            plans.iter().map(|plan| plan.tasks.iter().map(answers).collect()).collect();
        let mut report = Report::default();
        for (solver, (attempts, warnings)) in self.run(queries, plans, effort, budget) {
            for ((query, task), attempt) in attempts {
                parts[query][task].attempts[solver] = Some(attempt);
            }
            report.warnings.extend(warnings);
        }
        report.warnings.sort();
        report.warnings.dedup();

        let heard = queries.iter().zip(plans).zip(parts);
        report.rows.extend(
            heard.map(|((query, plan), parts)| tally::row(query, plan, parts, &self.solvers)),
        );
        report.rows.extend(queries[plans.len()..].iter().map(unheard));
        let names: Vec<&str> = self.solvers.iter().map(SolverHandle::name).collect();
        for (index, query) in queries.iter().enumerate() {
            if let Finding::Refuted(counterexample) = report.rows[index].finding.clone() {
                report.compare_with_counterexample(&query.name, &counterexample);
            }
            report.compare(&query.name, |answers| answers.among_solvers(&names));
            report.compare(&query.name, |answers| answers.against_premise(query));
        }
        report
    }

    /// Each solver goes through all the tasks at its own pace, so none can hold up another.
    fn run(
        &self,
        queries: &[Query],
        plans: &[Plan],
        effort: Effort,
        budget: &Budget,
    ) -> Vec<(usize, Work)> {
        let of_plan =
            |(query, plan): (usize, &Plan)| (0..plan.tasks.len()).map(move |task| (query, task));
        let mut requests: Vec<Request> = plans.iter().enumerate().flat_map(of_plan).collect();
        requests.sort_by_cached_key(|&(query, task)| plans[query].tasks[task].size());
        let (stop, start) = (AtomicBool::new(budget.is_due()), Instant::now());
        let work = |mut examiner: Examiner| -> Work {
            // For each query, the status that makes work on its other parts pointless.
            let (mut attempts, mut ended) = (Vec::new(), vec![None; plans.len()]);
            for &(query, task) in requests.iter().take_while(|_| !stop.load(Ordering::Relaxed)) {
                let effort = if plans[query].is_optional { Effort::Cheap } else { effort };
                let attempt = match ended[query] {
                    Some(status) => Attempt::without_answer(status),
                    None => examiner.examine(&queries[query], &plans[query].tasks[task], effort),
                };
                if let (Status::Violated, _) | (Status::Loose, Effort::Cheap) =
                    (attempt.status, effort)
                {
                    ended[query] = Some(attempt.status);
                }
                attempts.push(((query, task), attempt));
            }
            (attempts, examiner.warnings())
        };
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let examiners = (0..)
                .map_while(|it| self.examiner(it, Stop::new(budget.stop.deadline, &stop).into()));
            for (solver, examiner) in examiners.enumerate() {
                let sender = sender.clone();
                // A solver that gets no thread gives no answer, like one that is too slow.
                let answer = move || sender.send((solver, work(examiner)));
                let _ = thread::Builder::new().spawn_scoped(scope, answer);
            }
            drop(sender);
            let (mut done, mut last_call) = (Vec::new(), None);
            loop {
                match receiver.recv_timeout(TICK) {
                    Ok(work) => done.push(work),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return done,
                }
                if last_call.is_none() && self.is_enough(&done) {
                    last_call =
                        Some(Instant::now() + STRAGGLERS.0 + STRAGGLERS.1 * start.elapsed());
                }
                if budget.is_due() || last_call.is_some_and(|last| Instant::now() >= last) {
                    stop.store(true, Ordering::Relaxed);
                }
            }
        })
    }

    /// Whether the solvers that are done have decided all that the others could.
    fn is_enough(&self, done: &[(usize, Work)]) -> bool {
        let has = |work: &Work, status| work.0.iter().any(|(_, attempt)| attempt.status == status);
        let sound = done.iter().filter(|(_, work)| !has(work, Status::Failed));
        done.iter().any(|(_, work)| has(work, Status::Violated))
            || tally::distinct(sound.map(|(solver, _)| &self.solvers[*solver])) >= QUORUM
    }
}

fn plans(queries: &[Query], budget: &Budget) -> Vec<Plan> {
    queries.iter().take_while(|_| !budget.is_due()).map(Plan::new).collect()
}

/// If exact reasoning leaves the solvers nothing at all, they check that reasoning.
fn plans_for_all(queries: &[Query], budget: &Budget) -> Vec<Plan> {
    let mut plans = plans(queries, budget);
    if plans.iter().all(|plan| plan.tasks.is_empty()) {
        plans.iter_mut().zip(queries).for_each(|(plan, query)| plan.ask_anyway(query));
    }
    plans
}

fn unheard(query: &Query) -> Row {
    Row {
        name: query.name.clone(),
        obligation: query.obligation,
        finding: Finding::Open("time ran out before it was encoded".into()),
        parts: 1,
        settled: 0,
        cells: Vec::new(),
        answers: Vec::new(),
    }
}
