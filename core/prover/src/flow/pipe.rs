//! The moves of one set, which can be taken up again where they were left.

use std::sync::Arc;

use opacert_kernel::flow::{Set, Unmet};
use opacert_model::Flow;

use super::asides::Asides;
use super::carrier::Carrier;
use super::home::Home;
use super::numbers::width;
use super::route::{Fork, Route, Word};

/// It remembers so many of its sets: the first two, and the latest.
const SAMPLES: usize = 8;
/// A constraint is forgotten if no state and no gap is then wider by this factor. Each slows every move.
const IDLE: f64 = 1.02;
/// A set that need meet nothing yet has still failed once it is so many times as wide as a state's range,
/// or most of its gaps are the second many times as wide as they began.
const BLOWN: (f64, f64) = (4.0, 6.0);

/// Where a pipe may end, besides the horizon and the certificate's tail.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    /// It is left open at this step.
    pub until: usize,
    /// The cell that it may enter before then.
    pub home: Option<&'a Home>,
    /// Whether its sets are soon to be gathered. Then each switch that may go either way gets a case,
    /// even if nothing fails, and no constraint is forgotten.
    pub is_gathered: bool,
}

#[derive(Clone)]
pub struct Pipe {
    /// Since its last fork.
    pub words: Route,
    /// `None` once it has ended.
    set: Option<Arc<Set>>,
    /// Its sets after ever more moves, each with their number.
    pub samples: Vec<(usize, Arc<Set>)>,
    moves: usize,
    asides: Asides,
    has_entered: bool,
    /// The first switch that was open, and the pipe just before.
    pub first_open: Option<(usize, Box<Pipe>)>,
}

/// Why a pipe has stopped short.
pub enum Halt {
    Interrupted,
    /// Its next move leaves these unmet. With none, it has no enclosure that is of any use.
    Failed(Vec<Unmet>),
    AtSwitch,
}

/// Whether a pipe remembers its set at that age: one or three times a power of two.
fn is_sample(age: usize) -> bool {
    age >> age.trailing_zeros().min(age.max(1).ilog2()) <= 3
}

pub fn earlier_sample(age: usize) -> usize {
    (0..age).rfind(|it| is_sample(*it)).unwrap_or(0)
}

impl Goal<'_> {
    pub fn until(until: usize) -> Self {
        Self { until, home: None, is_gathered: false }
    }
}

impl Pipe {
    pub fn new(set: Set) -> Self {
        let mut words = vec![Word::Keep(set.keeps), Word::Order(set.is_quadratic)];
        words.extend((set.trail() > 0).then(|| Word::Trail(set.trail())));
        let (asides, set) = (Asides::default(), Arc::new(set));
        let (samples, set) = (vec![(0, set.clone())], Some(set));
        Self { words, set, samples, moves: 0, asides, has_entered: false, first_open: None }
    }

    /// One that has ended by that route.
    pub fn ended(set: Set, words: Route) -> Self {
        Self { words, set: None, samples: Vec::new(), ..Self::new(set) }
    }

    /// Its latest set, with the number of moves that it has made.
    pub fn latest(&self) -> Option<(usize, &Arc<Set>)> {
        Some((self.moves, self.set.as_ref()?))
    }

    pub fn route(&self) -> Route {
        self.words.iter().cloned().chain(self.set.clone().map(Word::Open)).collect()
    }

    /// The words up to its first open switch, and a pipe for each case of that.
    pub fn by_cases(&self) -> Option<(Route, [Self; 2])> {
        let (switch, before) = self.first_open.as_ref()?;
        let part = |set| Self { words: Route::new(), set: Some(Arc::new(set)), ..*before.clone() };
        let words = [&before.words[..], &[Word::Fork(Fork::Case(*switch))]].concat();
        Some((words, before.set.as_ref()?.by_cases(*switch).map(part)))
    }

    /// `asides` is how many cuts may follow each other for one move.
    pub fn extend(
        &mut self,
        carrier: &Carrier,
        goal: Goal,
        asides: usize,
        is_over: &impl Fn() -> bool,
    ) -> Result<(), Halt> {
        while let Some(set) = self.set.clone() {
            if !self.has_entered && set.step() >= Some(goal.until) {
                return Ok(());
            } else if is_over() {
                return Err(Halt::Interrupted);
            }
            let moved = carrier.advance(&set);
            if let (None, Some(switch)) = (&self.first_open, moved.open_switches.first()) {
                self.first_open = Some((*switch, self.clone().into()));
                (!goal.is_gathered).then_some(()).ok_or(Halt::AtSwitch)?;
            }
            if moved.is_lost || set.grace() > 0 && self.has_blown_up(carrier, &set) {
                return Err(Halt::Failed(Vec::new()));
            } else if !moved.unmet.is_empty() {
                let words = self.asides.meet(carrier, &set, &moved.unmet, asides);
                self.words.extend(words.ok_or(Halt::Failed(moved.unmet))?);
            }
            self.words.push(Word::Step);
            self.moves += 1;
            match moved.next {
                Some(next) => self.arrive(carrier, next, goal),
                None => self.end(Word::Done),
            }
        }
        Ok(())
    }

    fn arrive(&mut self, carrier: &Carrier, mut set: Set, goal: Goal) {
        if carrier.flow.tail.is_some() && carrier.stepper.is_in_tail(&set) {
            return self.end(Word::Tail);
        }
        let age = set.step().unwrap_or(0) - self.samples[0].1.step().unwrap_or(0);
        let is_sample = is_sample(age);
        if let Some(home) = goal
            .home
            .filter(|it| !self.has_entered && (it.is_box() || is_sample && age >= it.cell.grace))
            && let Some(entry) = home.entry(carrier, &set)
        {
            if home.cell.grace == 0 {
                return self.end(entry);
            }
            self.words.extend([Word::Ahead(home.cell.grace), entry]);
            [set, _] = set.by_duties(home.cell.grace);
            self.has_entered = true;
        }
        if !is_sample {
            self.set = Some(set.into());
            return;
        }
        if !goal.is_gathered {
            self.forget_idle_constraints(carrier, &mut set);
            self.words.extend(carrier.adjust_precision(&mut set, age));
        }
        // The moves behind it take far more memory than the set does.
        let sample = Arc::new(set.clone().with_trail(set.trail()));
        self.words.push(Word::Mark(Arc::downgrade(&sample)));
        if self.samples.len() == SAMPLES {
            self.samples.remove(2);
        }
        self.samples.push((self.moves, sample));
        self.set = Some(set.into());
    }

    fn end(&mut self, word: Word) {
        self.words.push(word);
        (self.set, self.first_open) = (None, None);
        self.samples.clear();
    }

    fn forget_idle_constraints(&mut self, carrier: &Carrier, set: &mut Set) {
        let widths = |set: &Set| -> Option<Vec<f64>> {
            carrier.spend(set, 3 * carrier.flow.states);
            carrier.coordinates().map(|face| face.range_over(set).map(width)).collect()
        };
        let Some(narrow) = (set.constraints() > 0).then(|| widths(set)).flatten() else { return };
        for place in (0..set.constraints()).rev() {
            let mut without = set.clone();
            without.forget(place);
            let is_idle = |wide: Vec<f64>| wide.iter().zip(&narrow).all(|(a, b)| *a <= IDLE * b);
            if widths(&without).is_some_and(is_idle) {
                self.words.push(Word::Forget(place));
                *set = without;
            }
        }
    }

    fn has_blown_up(&self, carrier: &Carrier, set: &Set) -> bool {
        let Flow { states, drawn, .. } = *carrier.flow;
        let mut own = set.values()[..states].iter().zip(&carrier.widths);
        let gap = |set: &Set, state: usize| width(carrier.coordinate(set, state).range());
        let gaps = (drawn..states).filter(|it| !carrier.is_fixed(*it));
        let grown =
            gaps.clone().filter(|it| gap(set, *it) > BLOWN.1 * gap(&self.samples[0].1, *it));
        own.any(|(value, range)| width(value.form.range()) > BLOWN.0 * range && *range > 0.0)
            || 2 * grown.count() > gaps.count()
    }
}
