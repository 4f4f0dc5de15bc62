//! Puts queries before several solvers at once, each on a thread and in a process of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use opacert_host::{PwlHandle, SolverHandle, Stop};
use opacert_model::Query;
use opacert_outcome::SolverStatus as Status;

use crate::Report;
use crate::dispute::{Answers, is_quorum};
use crate::examine::{Attempt, Effort, Examiner};
use crate::mesh::Cutter;
use crate::task::{Plan, Refuter};

/// How often the caller's flag is looked at.
const TICK: Duration = Duration::from_millis(5);
/// Once enough solvers are done, the others get this long, plus a multiple of the time so far.
const STRAGGLERS: (Duration, u32) = (Duration::from_secs(10), 5);

#[derive(Clone)]
pub struct Solvers {
    /// The first one drives [`Self::search`].
    pub solvers: Vec<SolverHandle>,
    pub pwl: PwlHandle,
    pub refuter: Refuter,
}

/// What one solver did.
struct Work {
    solver: usize,
    /// By the query's index, and the task's within its plan.
    attempts: BTreeMap<(usize, usize), Attempt>,
    warnings: Vec<String>,
}

impl Solvers {
    /// A cheap second opinion beside an exact proof. The smallest programs come first, so that a
    /// call that is soon cancelled still has answers.
    pub fn cross_check(&self, queries: &[Query], stop: Stop) -> Report {
        self.hear(queries, plans_for_all(queries, stop), Effort::Cheap, stop)
    }

    /// Does all it can to have every query hold or be refuted; see [`Report::holds`].
    pub fn assure(&self, queries: &[Query], stop: Stop) -> Report {
        self.hear(queries, plans_for_all(queries, stop), Effort::Thorough, stop)
    }

    /// Looks for counterexamples with the first solver alone.
    pub fn search(&self, queries: &[Query], stop: Stop) -> Report {
        let mut alone = self.clone();
        alone.solvers.truncate(1);
        alone.hear(queries, plans(queries, stop), Effort::Thorough, stop)
    }

    pub(crate) fn examiner<'a>(&self, solver: &SolverHandle, stop: Stop<'a>) -> Examiner<'a> {
        let cutter = Cutter::new(self.pwl.clone(), stop);
        Examiner { solver: solver.clone(), cutter, refuter: self.refuter, failures: Vec::new() }
    }

    /// There are fewer plans than queries if time ran out while they were made.
    fn hear(&self, queries: &[Query], plans: Vec<Plan>, effort: Effort, stop: Stop) -> Report {
        let (mut done, heard) = (self.run(queries, &plans, effort, stop), plans.len());
        let warnings: BTreeSet<_> = done.iter().flat_map(|work| work.warnings.clone()).collect();
        let mut report = Report { warnings: Vec::from_iter(warnings), ..Report::default() };
        for (index, (query, plan)) in queries.iter().zip(plans).enumerate() {
            let mut parts = Vec::new();
            for task in plan.tasks {
                let mut attempts = vec![Attempt::NONE; self.solvers.len()];
                for work in &mut done {
                    attempts[work.solver] =
                        work.attempts.remove(&(index, parts.len())).unwrap_or(Attempt::NONE);
                }
                parts.push(Answers { task, attempts });
            }
            let open = parts.iter().find_map(|part| part.shortfall(&self.solvers));
            report.add(query, parts, open.filter(|_| !plan.is_optional), &self.solvers);
            report.compare(&query.name, |answers| answers.among_solvers(&self.solvers));
            report.compare(&query.name, |answers| {
                answers.against_premise(|| self.meets_premise(query))
            });
        }
        for query in &queries[heard..] {
            report.add(query, Vec::new(), Some("time ran out before it was encoded".into()), &[]);
        }
        report
    }

    fn meets_premise(&self, query: &Query) -> bool {
        let mut empty = query.clone();
        empty.conclusion = empty.graph.truth(false);
        (self.refuter.anywhere)(&empty).is_some()
    }

    /// Each solver goes through all the tasks at its own pace, so none can hold up another.
    fn run(&self, queries: &[Query], plans: &[Plan], effort: Effort, stop: Stop) -> Vec<Work> {
        let of_plan =
            |(query, plan): (usize, &Plan)| (0..plan.tasks.len()).map(move |task| (query, task));
        let mut order: Vec<_> = plans.iter().enumerate().flat_map(of_plan).collect();
        order.sort_by_cached_key(|&(query, task)| plans[query].tasks[task].size());

        let (called_off, start) = (AtomicBool::new(stop.is_due()), Instant::now());
        let work = |solver: usize| {
            let stop = Stop::new(stop.deadline, &called_off);
            let mut examiner = self.examiner(&self.solvers[solver], stop);
            // For each query, the status that makes work on its other parts pointless.
            let (mut attempts, mut ended) = (BTreeMap::new(), vec![None; plans.len()]);
            for &(query, task) in order.iter().take_while(|_| !stop.is_cancelled()) {
                let effort = if plans[query].is_optional { Effort::Cheap } else { effort };
                let attempt = match ended[query] {
                    Some(status) => Attempt { status, ..Attempt::NONE },
                    None => examiner.examine(&queries[query], &plans[query].tasks[task], effort),
                };
                if let (Status::Violated, _) | (Status::Loose, Effort::Cheap) =
                    (attempt.status, effort)
                {
                    ended[query] = Some(attempt.status);
                }
                attempts.insert((query, task), attempt);
            }
            Work { solver, attempts, warnings: examiner.warnings() }
        };
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            for (solver, sender) in std::iter::repeat_n(sender, self.solvers.len()).enumerate() {
                // A solver that gets no thread gives no answer, like one that is too slow.
                let _ =
                    thread::Builder::new().spawn_scoped(scope, move || sender.send(work(solver)));
            }
            let (mut done, mut stop) = (Vec::new(), stop);
            loop {
                match receiver.recv_timeout(TICK) {
                    Ok(work) => {
                        done.push(work);
                        if self.is_enough(&done) {
                            stop = stop.within(STRAGGLERS.0 + STRAGGLERS.1 * start.elapsed());
                        }
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return done,
                }
                called_off.fetch_or(stop.is_due(), Ordering::Relaxed);
            }
        })
    }

    /// Whether the solvers that are done have decided all that the others could.
    fn is_enough(&self, done: &[Work]) -> bool {
        let has = |work: &Work, status| work.attempts.values().any(|it| it.status == status);
        let sound = done.iter().filter(|work| !has(work, Status::Failed));
        done.iter().any(|work| has(work, Status::Violated))
            || is_quorum(sound.map(|work| &self.solvers[work.solver]))
    }
}

fn plans(queries: &[Query], stop: Stop) -> Vec<Plan> {
    queries.iter().take_while(|_| !stop.is_due()).map(Plan::new).collect()
}

/// If exact reasoning leaves the solvers nothing at all, they check that reasoning.
fn plans_for_all(queries: &[Query], stop: Stop) -> Vec<Plan> {
    let plans = plans(queries, stop);
    if plans.iter().all(|plan| plan.tasks.is_empty()) {
        return queries[..plans.len()].iter().map(Plan::second_opinion).collect();
    }
    plans
}
