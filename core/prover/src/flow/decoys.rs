//! Shows that no decoy gets to the end of a witness: sets are halved until each part dies on its way.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use opacert_kernel::flow::{MOST_TRAILS, Set, Span};
use opacert_model::{Flow, Node};
use rustc_hash::FxHashMap;

use super::carrier::{Carrier, each};
use super::constraints::least_useful;
use super::guide::Guide;
use super::numbers::width;
use super::route::{Fork, Route, Word, keeping};

/// The depth of a fork. One on the way of which a part dies at once adds no branch, and has a depth of 1.
const FORK: usize = 8;
/// How many forks may follow each other. Where there is a decoy, the search ends by this.
const FORKS: usize = 40 * FORK;
/// The fork that was best at some depth serves there again while it gains this share of what it did.
const STILL_GOOD: f64 = 0.5;
/// A cut on the way must gain this many times what one at the outset does.
const LATE_GAIN: f64 = 2.0;
/// What a part gains alone counts for this much of what both gain together.
const ALONE: f64 = 0.1;
/// With this gain at the outset, no cut on the way is tried.
const ENOUGH: f64 = 0.06;
/// How many forks on the way may follow each other, and one more for every two of the start.
const LATE_FORKS: usize = 5 * FORK;
/// They are made after one over these of the moves that are left.
const WAITS: [usize; 2] = [20, 8];
/// Where they fail, the start is halved so many times before the next try.
const PAUSE: usize = 2 * FORK;
/// The moves of a trail, and the depth after which one is tried again.
const TRAIL: (usize, usize) = (16, 2 * FORK);
/// The most constraints that a set keeps. Seldom do more than three moments bind.
const CONSTRAINTS: usize = 6;

/// The moves of one set, until it dies or is seen not to.
struct Pipe {
    /// The set before each move, and the constraints that it forgot after the move before.
    sets: Vec<(Set, Vec<usize>)>,
    /// If it dies, how many moves that takes.
    dies: Option<usize>,
}

/// The move before which to fork, and the variable to halve there. Without one, a switch is decided.
type Choice = (usize, Option<usize>);

struct Split {
    choice: Choice,
    fork: Fork,
    parts: Vec<Option<Pipe>>,
    gain: f64,
}

#[derive(Clone, Copy)]
struct Task<'a> {
    /// The forks that lead to the set, and the most that may.
    depth: usize,
    deepest: usize,
    /// How many of those forks were of sets with a trail, whose other parts the kernel must keep meanwhile.
    traced: usize,
    /// The depth from which the start may be cut on its way.
    patient_from: usize,
    /// Whether a set has held out that must end for this one to matter.
    has_failed: &'a AtomicBool,
}

/// A depth, the moves made before it, and whether a fork may wait.
type Place = (usize, usize, bool);

struct Search<'a> {
    carrier: &'a Carrier<'a>,
    /// The last choice that was made with care at each place, and its gain.
    habits: Mutex<FxHashMap<Place, (Choice, f64)>>,
    has_switches: bool,
    /// How many variables may be worth cutting: the states, and the inputs up to the last free one.
    own_variables: usize,
}

/// The route that ends every part of the start.
pub fn route(carrier: &Carrier, start: Set, guide: Option<&Guide>) -> Option<Route> {
    let Flow { graph, step, schedule, states, .. } = carrier.flow;
    let nodes = graph.reachable(step.given.iter().map(|it| it.0));
    let free = schedule.first()?.iter().rposition(Option::is_none);
    let search = Search {
        carrier,
        habits: Mutex::default(),
        has_switches: nodes.iter().any(|it| matches!(graph.node(*it), Node::If(..))),
        own_variables: states + free.map_or(0, |input| input + 1),
    };
    let task = Task {
        depth: 0,
        traced: 0,
        deepest: FORKS,
        patient_from: 0,
        has_failed: &AtomicBool::new(false),
    };
    let start = keeping(start, carrier.symbols);
    let mending = Task { deepest: LATE_FORKS, has_failed: &AtomicBool::new(false), ..task };
    let guided = guide.and_then(|guide| search.guided(start.clone(), guide, mending));
    let words = guided.or_else(|| search.ended(search.pipe(start), task))?;
    Some([vec![Word::Keep(carrier.symbols)], words].concat())
}

fn after_a_trail(words: Route) -> Route {
    [vec![Word::Trail(TRAIL.0)], words].concat()
}

/// The number of moves that a set has made.
fn age(set: &Set) -> usize {
    set.step().map_or(0, |step| step + 1)
}

impl Task<'_> {
    /// That of a part of the pipe. `None` if the kernel would refuse another fork.
    fn inside(self, pipe: &Pipe) -> Option<Self> {
        let traced = self.traced + usize::from(pipe.sets[0].0.trail() > 0);
        (traced < MOST_TRAILS).then_some(Self { traced, ..self })
    }
}

impl Pipe {
    /// The words for its first so many moves, and then that one.
    fn words(&self, moves: usize, last: Word) -> Route {
        let each = (1..=moves).flat_map(|taken| {
            let forgotten = self.sets.get(taken).into_iter().flat_map(|it| &it.1);
            [Word::Step].into_iter().chain(forgotten.map(|place| Word::Forget(*place)))
        });
        each.chain([last]).collect()
    }

    /// The words up to a fork at that age, and then those that end each part which is not empty.
    fn forked<T: Send>(
        &self,
        at: usize,
        fork: Fork,
        parts: Vec<Option<T>>,
        end: impl Fn(T) -> Option<Route> + Sync,
    ) -> Option<Route> {
        let mut words = self.words(at - age(&self.sets[0].0), Word::Fork(fork));
        for part in each(parts, &|part| part.map_or(Some(vec![Word::Done]), &end)) {
            words.extend(part?);
        }
        Some(words)
    }

    fn at(&self, moves: usize) -> Option<&Set> {
        self.sets.get(moves.checked_sub(age(&self.sets[0].0))?).map(|it| &it.0)
    }
}

impl Search<'_> {
    fn pipe(&self, set: Set) -> Pipe {
        self.pipe_until(set, usize::MAX)
    }

    /// It stops at that age.
    fn pipe_until(&self, set: Set, last: usize) -> Pipe {
        let (mut sets, carrier) = (vec![(set, Vec::new())], self.carrier);
        let most = CONSTRAINTS.min(carrier.flow.states + 3);
        while !carrier.is_past(u64::MAX) {
            let set = &sets[sets.len() - 1].0;
            if set.is_empty() {
                return Pipe { dies: Some(sets.len() - 1), sets };
            } else if age(set) >= last {
                break;
            }
            carrier.spend_on_a_move(set);
            let moved = carrier.stepper.advance(set);
            if moved.is_lost || !moved.unmet.is_empty() {
                break;
            }
            let Some(mut next) = moved.next else { return Pipe { dies: Some(sets.len()), sets } };
            let mut forgotten = Vec::new();
            while let Some(place) = least_useful(next.rows(), most) {
                next.forget(place);
                forgotten.push(place);
            }
            sets.push((next, forgotten));
        }
        Pipe { sets, dies: None }
    }

    /// The words that end a set by the guide's cuts, and by a few more where those fall short.
    fn guided(&self, set: Set, Guide { takes_trail, cut }: &Guide, task: Task) -> Option<Route> {
        (!task.has_failed.load(Relaxed)).then_some(())?;
        let set = if *takes_trail { set.with_trail(TRAIL.0) } else { set };
        let pipe = self.pipe_until(set, cut.as_ref().map_or(usize::MAX, |it| it.0));
        let place =
            cut.as_ref().filter(|_| pipe.dies.is_none()).and_then(|it| Some((it, pipe.at(it.0)?)));
        let words = match place {
            None => self.ended(pipe, task),
            Some(((_, Fork::Cut(variable, _), _), set)) if *variable >= set.values().len() => None,
            Some(((moves, fork, parts), set)) => {
                let task = task.inside(&pipe)?;
                let parts = fork.of(set).into_iter().zip(&**parts);
                let parts = parts.map(|(part, guide)| Some((part?, guide))).collect();
                pipe.forked(*moves, *fork, parts, |(part, guide)| self.guided(part, guide, task))
            }
        };
        words.map(|it| if *takes_trail { after_a_trail(it) } else { it })
    }

    /// The words that end a set. A cut on the way leaves earlier errors as they are, so only a few
    /// may follow each other. If those fail, the start is halved after all.
    fn ended(&self, pipe: Pipe, task: Task) -> Option<Route> {
        if let Some(moves) = pipe.dies {
            return Some(pipe.words(moves, Word::Done));
        }
        let is_open = task.depth < task.deepest && !task.has_failed.load(Relaxed);
        let words = is_open.then(|| self.forked(&pipe, task)).flatten();
        task.has_failed.fetch_or(words.is_none(), Relaxed);
        words
    }

    fn forked(&self, pipe: &Pipe, task: Task) -> Option<Route> {
        let split = self.best_split(pipe, task.depth, task.depth >= task.patient_from)?;
        if let Some(traced) = self.better_traced(pipe, split.gain, task.depth) {
            return self.ended(traced, task).map(after_a_trail);
        } else if split.choice.0 == 0 || age(&pipe.sets[0].0) > 0 {
            return self.both_ended(pipe, split, task);
        }
        let deepest = task.deepest.min(task.depth + LATE_FORKS + task.depth / 2);
        let late = Task { deepest, has_failed: &AtomicBool::new(false), ..task };
        self.both_ended(pipe, split, late).or_else(|| {
            let task = Task { patient_from: task.depth + PAUSE, ..task };
            self.both_ended(pipe, self.best_split(pipe, task.depth, false)?, task)
        })
    }

    /// The pipe of the same start with a trail, if that gains more for its cost than cuts like the best do.
    fn better_traced(&self, pipe: &Pipe, gain: f64, depth: usize) -> Option<Pipe> {
        let start = &pipe.sets[0].0;
        let is_due = depth.is_multiple_of(TRAIL.1) && gain.is_finite() && self.carrier.curves > 0;
        (is_due && age(start) == 0 && start.trail() == 0).then_some(())?;
        let traced = self.pipe(start.clone().with_trail(TRAIL.0));
        let cuts = self.carrier.cost_of_a_trail(TRAIL.0).log2();
        (traced.dies.is_some() || self.gain(pipe, &[&traced]) > cuts * gain).then_some(traced)
    }

    fn both_ended(&self, pipe: &Pipe, split: Split, task: Task) -> Option<Route> {
        let is_branch =
            split.parts.iter().all(|it| it.as_ref().is_some_and(|it| it.dies.is_none()));
        let task = task.inside(pipe)?;
        let depth = task.depth + if is_branch || split.choice.0 == 0 { FORK } else { 1 };
        let end = |part| self.ended(part, Task { depth, ..task });
        pipe.forked(split.choice.0, split.fork, split.parts, end)
    }

    fn best_split(&self, pipe: &Pipe, depth: usize, may_wait: bool) -> Option<Split> {
        let (first, length) = (age(&pipe.sets[0].0), pipe.sets.len());
        let place = (depth, first, may_wait);
        let habit = self.habits.lock().ok()?.get(&place).copied();
        if let Some((choice, gain)) = habit
            && let Some(split) = self.split(pipe, choice).filter(|it| it.gain > STILL_GOOD * gain)
        {
            return Some(split);
        }
        let better = |found: Option<Split>, choice| {
            let is_settled = found.as_ref().is_some_and(|it| it.gain.is_infinite());
            let other = (!is_settled).then(|| self.split(pipe, choice)).flatten();
            other.into_iter().chain(found).max_by(|a, b| a.gain.total_cmp(&b.gain))
        };
        let variables = |at: usize| 0..pipe.sets[at].0.values().len().min(self.own_variables);
        let cuts = |at: usize| variables(at).map(move |it| (first + at, Some(it)));
        let mut found = cuts(0).fold(None, better);
        if may_wait && self.has_switches {
            let is_open =
                |it: &(Set, _)| !self.carrier.stepper.advance(&it.0).open_switches.is_empty();
            let case = pipe.sets.iter().position(is_open).map(|at| (first + at, None));
            found = case.into_iter().fold(found, better);
        }
        if found.as_ref().is_none_or(|it| may_wait && it.gain < ENOUGH) {
            let mut times = WAITS.map(|share| length.div_ceil(share)).to_vec();
            times.retain(|at| *at < length);
            times.dedup();
            found = times.into_iter().flat_map(cuts).fold(found, better);
        }
        let found = found.filter(|_| !self.carrier.is_past(u64::MAX))?;
        self.habits.lock().ok()?.insert(place, (found.choice, found.gain.min(ENOUGH)));
        Some(found)
    }

    fn split(&self, pipe: &Pipe, choice @ (at, variable): Choice) -> Option<Split> {
        let set = pipe.at(at)?;
        let fork = match variable {
            Some(variable) => self.carrier.halving(set, variable)?,
            None => Fork::Case(*self.carrier.stepper.advance(set).open_switches.first()?),
        };
        let parts = each(fork.of(set).into(), &|part| part.map(|part| self.pipe(part)));
        let living: Vec<&Pipe> = parts.iter().flatten().filter(|it| it.dies.is_none()).collect();
        let is_late = at > age(&pipe.sets[0].0) && variable.is_some();
        let gain = self.gain(pipe, &living) / if is_late { LATE_GAIN } else { 1.0 };
        Some(Split { choice, fork, parts, gain })
    }

    /// How much narrower the living parts are than the whole, from 0 to 1. What they lose together
    /// was error or has died. What each loses alone counts a little, since errors shrink with it.
    fn gain(&self, whole: &Pipe, living: &[&Pipe]) -> f64 {
        if living.is_empty() {
            return f64::INFINITY;
        }
        let flow = self.carrier.flow;
        let ages = age(&whole.sets[0].0)..=flow.schedule.len();
        let places: Vec<_> = ages.flat_map(|at| (0..flow.states).map(move |it| (at, it))).collect();
        let gains = places.iter().map(|&(at, state)| {
            let range = |pipe: &Pipe| Some(pipe.at(at)?.values()[state].range);
            let gain = |part: Option<Span>| match (range(whole).map(width), part.map(width)) {
                (Some(whole), Some(part)) if whole > 0.0 => (1.0 - part / whole).max(-1.0),
                (None, Some(_)) => 1.0,
                _ => 0.0,
            };
            let parts = living.iter().map(|part| range(part));
            let hull = parts.clone().reduce(|a, b| Some(a?.hull(b?))).flatten();
            gain(hull) + ALONE * parts.map(gain).sum::<f64>() / living.len() as f64
        });
        gains.sum::<f64>() / places.len() as f64
    }
}
