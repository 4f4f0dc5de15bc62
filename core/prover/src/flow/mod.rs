//! Derivations about flows. Sets are moved by the kernel's own rules; floats only choose where to cut.

mod asides;
mod atlas;
mod breach;
mod carrier;
mod enclose;
mod forks;
mod numbers;
mod partition;
mod route;
mod settle;
mod starts;
mod tails;
mod tree;

use std::sync::atomic::AtomicBool;

use opacert_kernel::Derivation;
use opacert_kernel::flow::Set;
use opacert_model::{Flow, Query};

use self::atlas::{Atlas, Plan};
use self::carrier::{Carrier, WORK_PER_NODE};
use self::route::{Cells, Route};
use self::tree::{Goal, Task, Tree};
use crate::threads::in_pool;
use crate::{Budget, Outcome, Reason};

/// The operations in floats that are spent on looking for a run that fails.
const SIMULATED: usize = 2_000_000;
/// The work for each method in the first round, in nodes, and its growth from round to round.
const FIRST_ROUND: u64 = 500;
const GROWTH: u64 = 4;
const ROUNDS: usize = 8;
/// How many forks may follow each other.
const FORKS: usize = 40;
/// The cells of the first atlas, and their growth from one to the next.
const FIRST_CELLS: usize = 4;
const MORE_CELLS: usize = 3;
const MOST_CELLS: usize = 1000;
/// An atlas gathers its sets about so often before the step that the last one got to,
const GATHERINGS: usize = 6;
/// or after every so many steps if each may split them at a switch.
const SWITCHING_STRIDE: usize = 1;

pub fn knob(name: &str, default: f64) -> f64 {
    static ALL: std::sync::OnceLock<Vec<(String, f64)>> = std::sync::OnceLock::new();
    let all = ALL.get_or_init(|| {
        std::env::vars()
            .filter_map(|(k, v)| Some((k.strip_prefix("K_")?.to_owned(), v.parse().ok()?)))
            .collect()
    });
    all.iter().find(|it| it.0 == name).map_or(default, |it| it.1)
}

pub(crate) fn derive(query: &Query, flow: &Flow, budget: &Budget) -> Outcome {
    let carrier = Carrier::new(flow, budget);
    let steps = SIMULATED / carrier.stepper.length().max(100);
    if let Some(found) = breach::find(query, flow, 0, steps) {
        return Outcome::Refuted(found);
    }
    let Some((ranges, within)) = starts::ranges(&carrier) else {
        return Outcome::Undecided(Reason::Recurrence(
            "no bounds were found for the starts".into(),
        ));
    };
    let start = carrier.stepper.start(&ranges);
    let found = in_pool(budget.threads, || search(&carrier, &start));
    if knob("TRACE", 0.0) > 0.0 {
        eprintln!("work {}", carrier.work() / WORK_PER_NODE);
    }
    let Some((route, cells)) = found.flatten() else {
        return Outcome::Undecided(match () {
            () if budget.stop.is_cancelled() => Reason::Cancelled,
            () if budget.is_due() => Reason::Deadline,
            () => Reason::Nodes,
        });
    };
    let ranges: Vec<String> = ranges.into_iter().map(route::written_range).collect();
    Outcome::Proved(Derivation(format!(
        "within {}\n{}lemma within\n{}{}",
        ranges.join(" "),
        route::written(&route, &cells),
        within.0,
        carrier.written_lemmas(),
    )))
}

fn search(carrier: &Carrier, start: &Set) -> Option<(Route, Cells)> {
    if knob("PLAIN", 0.0) > 0.0 {
        let mut set = route::keeping(start.clone(), carrier.symbols);
        for _ in 0..knob("HALVE", 3.0) as usize {
            for v in 0..carrier.flow.drawn {
                let r = set.range_of(v)?;
                if numbers::width(r) > 1e-9 {
                    set = set.cut(v, enclose::middle(r))[knob("SIDE", 1.0) as usize].clone()?;
                }
            }
        }
        for k in 0..knob("PLAIN", 0.0) as usize * 16 {
            set = carrier.advance(&set).next?;
            let n = carrier.flow.drawn;
            if k % knob("PLAIN", 0.0) as usize == 0 {
                eprintln!(
                    "{k} x {:.4?} e {:.4?}",
                    (0..n).map(|v| numbers::ends(set.values()[v].range)).collect::<Vec<_>>(),
                    (0..n)
                        .map(|v| numbers::ends(
                            set.values()[v + n]
                                .form
                                .plus(-opacert_kernel::flow::Span::ONE, &set.values()[v].form)
                                .range()
                        ))
                        .collect::<Vec<_>>()
                );
            }
        }
        return None;
    }
    let mut tree = Tree::new(carrier);
    let mut plan = Plan { cells: knob("CELLS", FIRST_CELLS as f64) as usize, stride: SWITCHING_STRIDE, may_lean: true };
    let mut outset = None;
    let mut work = FIRST_ROUND * WORK_PER_NODE;
    for round in (0..ROUNDS).take_while(|_| !carrier.is_past(u64::MAX)) {
        tree.tails.forks = 1 + round;
        let has_failed = &AtomicBool::new(false);
        let task = Task::new(Goal::End, FORKS, carrier.work() + work, has_failed);
        let task = task.with_late_forks(knob("LATE", 1.0) as usize * round);
        if let Some(route) = tree.begin(start.clone(), carrier.symbols, task) {
            return Some((route, tree.tails.all()));
        }
        if knob("TRACE", 0.0) > 0.0 {
            eprintln!("tree failed at work {}", carrier.work() / WORK_PER_NODE);
        }
        let mark = carrier.work() + work;
        let mut too_far = usize::MAX;
        let reach = |step, mark| {
            let has_failed = &AtomicBool::new(false);
            let task = Task::new(Goal::Reach(step), FORKS, mark, has_failed);
            tree.begin(start.clone(), carrier.symbols, task)
        };
        outset = outset.or_else(|| Some((reach(0, mark)?, 0)));
        while let Some((first, from)) = outset.clone()
            && !carrier.is_past(mark) && plan.cells <= MOST_CELLS && knob("ATLAS", 1.0) > 0.0
        {
            let reached = match Atlas::new(carrier, plan, mark).chart(first, from) {
                Ok(found) => return Some(found),
                Err(reached) => reached,
            };
            if knob("TRACE", 0.0) > 0.0 {
                eprintln!("{plan:?} from {from} got to {reached} at work {}", carrier.work() / WORK_PER_NODE);
            }
            if carrier.is_past(mark) {
                break;
            } else if carrier.has_switched() {
                plan.cells *= MORE_CELLS;
                continue;
            }
            // Splitting the start alone loses nothing, so it goes as far as it can.
            let later = reached + reached / 2 + 1;
            let further = (later < too_far).then(|| reach(later, carrier.work() + work / 3)).flatten();
            if let Some(first) = further {
                outset = Some((first, later));
            } else if reached == from && plan.cells > FIRST_CELLS * MORE_CELLS {
                break;
            } else {
                (too_far, plan.cells) = (too_far.min(later), plan.cells * MORE_CELLS);
            }
            plan.stride = plan.stride.max((reached - from) / GATHERINGS).max(knob("STRIDE", 2.0) as usize);
        }
        work *= GROWTH;
    }
    None
}
