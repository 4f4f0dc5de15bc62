//! Moves sets by the kernel's own rules, counts the work, and proves lemmas as they are needed.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use std::thread;

use opacert_budget::Meter;
use opacert_kernel::Derivation;
use opacert_kernel::flow::{Face, Form, MOST_NARROWED, Moved, Set, Span, Stepper, Unmet};
use opacert_model::{Flow, Id, Move, Query};

use super::numbers::{ends, middle, slopes_of};
use super::route::Fork;
use crate::sampling::by_sampling;
use crate::{Budget, Outcome};

/// No set is carried further.
pub const MOST_STEPS: usize = 1 << 14;
/// A set keeps the first of these many symbols, and the second for each state.
const SYMBOLS: (usize, usize) = (48, 4);
/// The rounds of sampling that may refute a lemma, and the branches that may prove it.
const LEMMA: (usize, u64) = (1, 60);
/// The nominal seconds of pivots for each of those branches. Over an integrator's stages one can take a hundred times that.
const LEMMA_PIVOTING: f64 = 0.005;
/// A range is not cut if it is less than this share of its size.
const NARROW: f64 = 1e-9;
const LEMMA_STACK: usize = 16 << 20;
/// The operations on slopes that take about as long as one branch of another search.
pub const WORK_PER_NODE: u64 = 250_000;
const NANOSECONDS_PER_NODE: u64 = 1_400_000;
/// An operation on a form costs as much as so many more slopes would.
const OVERHEAD: usize = 30;
/// A move with a trail costs so many times as much, and so much more for each value and each move that it goes back.
const TRAIL: (f64, f64) = (1.7, 0.005);

pub type Decide = fn(&Query, &Budget) -> Outcome;

pub struct Carrier<'a> {
    pub flow: &'a Flow,
    pub stepper: Stepper<'a>,
    pub symbols: usize,
    /// The number of terms in a step that are not linear.
    pub curves: usize,
    /// Of each variable's range.
    pub widths: Vec<f64>,
    /// For each requirement of the first move and of a step, whether it has such a term that no next state has.
    has_own_curves: [Vec<bool>; 2],
    budget: &'a Budget<'a>,
    decide: Decide,
    memory: &'a Memory,
    work: AtomicU64,
}

/// What the carriers of one flow share.
pub struct Memory {
    /// For each requirement of the first move, and of a step.
    lemmas: [Vec<OnceLock<Option<Derivation>>>; 2],
    cells: AtomicUsize,
    has_switched: AtomicBool,
}

impl Memory {
    pub fn new(flow: &Flow) -> Self {
        let lemmas = [&flow.first, &flow.step].map(|it| vec![OnceLock::new(); it.required.len()]);
        Self { lemmas, cells: AtomicUsize::new(0), has_switched: AtomicBool::new(false) }
    }
}

impl<'a> Carrier<'a> {
    pub fn new(flow: &'a Flow, budget: &'a Budget<'a>, decide: Decide, memory: &'a Memory) -> Self {
        let symbols = (SYMBOLS.0 + SYMBOLS.1 * flow.states).min(opacert_kernel::flow::MOST_SYMBOLS);
        let own_curves = |of: &Move| {
            let of_states = flow.graph.reachable(of.next.iter().map(|it| it.0));
            let is_own =
                |id: &Id| flow.graph.node(*id).is_curved() && of_states.binary_search(id).is_err();
            of.required.iter().map(|it| flow.graph.reachable([it.1.0]).iter().any(is_own)).collect()
        };
        Self {
            flow,
            has_own_curves: [&flow.first, &flow.step].map(own_curves),
            stepper: Stepper::new(flow),
            symbols,
            curves: flow.curves().len(),
            widths: flow.variables.iter().map(|it| it.range.to_f64()).map(|(a, b)| b - a).collect(),
            budget,
            decide,
            memory,
            work: AtomicU64::new(0),
        }
    }

    /// A move, without the requirements that hold by a lemma among those unmet.
    pub fn advance(&self, set: &Set) -> Moved {
        self.spend_on_a_move(set);
        let mut moved = self.stepper.advance(set);
        let is_step = set.step().is_some();
        self.memory.has_switched.fetch_or(is_step && !moved.open_switches.is_empty(), Relaxed);
        moved.unmet.retain(|unmet| {
            let of = if is_step { &self.flow.step } else { &self.flow.first };
            let prove = || self.prove(&self.flow.lemma(of, of.required[unmet.index].1), LEMMA.1);
            let known = &self.memory.lemmas[usize::from(is_step)][unmet.index];
            // A lemma that was cut short must not be remembered as false.
            known.get().is_none() && self.budget.is_due() || known.get_or_init(prove).is_none()
        });
        moved
    }

    pub fn prove(&self, lemma: &Query, nodes: u64) -> Option<Derivation> {
        self.add_work(WORK_PER_NODE);
        let search = || {
            let meter = Meter::up_to(LEMMA_PIVOTING * nodes as f64);
            let budget = Budget { meter: Some(&meter), ..self.budget.stop.budget(Some(nodes), 1) };
            by_sampling(lemma, 0, LEMMA.0).is_none().then(|| (self.decide)(lemma, &budget))
        };
        // A thread of the pool would take up other sets while it waits, and those may wait for this lemma.
        let outcome = thread::scope(|scope| {
            let thread = thread::Builder::new().stack_size(LEMMA_STACK).spawn_scoped(scope, search);
            thread.ok()?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        if let Some(Outcome::Proved(derivation)) = outcome { Some(derivation) } else { None }
    }

    /// The sections of the lemmas that have been proved.
    pub fn written_lemmas(&self) -> String {
        let each =
            ["first", "step"].into_iter().zip(&self.memory.lemmas).flat_map(|(of, lemmas)| {
                let proved = lemmas
                    .iter()
                    .enumerate()
                    .filter_map(|(at, it)| Some((at, it.get()?.as_ref()?)));
                proved.map(move |(index, lines)| format!("lemma {of} {index}\n{}", lines.0))
            });
        each.collect()
    }

    pub fn spend_on_a_move(&self, set: &Set) {
        self.add_work(self.work_of_a_move(set));
    }

    /// Counts so many operations on the forms of a set.
    pub fn spend(&self, set: &Set, operations: usize) {
        self.add_work(work_of(set, operations));
    }

    /// Counts so many multiplications in floats.
    pub fn spend_on_matrices(&self, products: usize) {
        self.add_work(products as u64 / 16);
    }

    pub fn spend_in_floats(&self, steps: usize) {
        self.add_work((steps * self.stepper.length()) as u64 / 2);
    }

    pub fn work_of_a_move(&self, set: &Set) -> u64 {
        let states = self.flow.states;
        // Each term that is not linear adds a symbol for the others to carry, and for the merger to place.
        let errors = self.curves * (2 * slopes_of(set) + 8 * self.curves);
        let plain = work_of(set, self.stepper.length() + states * states / 2 + 4 * states);
        let whole = (plain + errors as u64) << u8::from(set.is_quadratic);
        match set.trail() {
            0 => whole,
            trail => {
                (whole as f64 * self.cost_of_a_trail(trail.min(set.step().unwrap_or(0)))) as u64
            }
        }
    }

    /// How many times as much a move costs with so many behind it, as with no trail.
    pub fn cost_of_a_trail(&self, moves: usize) -> f64 {
        let narrowed = (self.flow.states + self.curves).min(MOST_NARROWED);
        TRAIL.0 + TRAIL.1 * (moves * narrowed) as f64
    }

    fn add_work(&self, work: u64) {
        self.work.fetch_add(work, Relaxed);
        opacert_budget::charge(work * NANOSECONDS_PER_NODE / WORK_PER_NODE);
    }

    pub fn work(&self) -> u64 {
        self.work.load(Relaxed)
    }

    /// Whether the budget is used up, or the work has passed that mark.
    pub fn is_past(&self, mark: u64) -> bool {
        let most = self.budget.nodes.map_or(u64::MAX, |nodes| nodes.saturating_mul(WORK_PER_NODE));
        self.work() >= mark.min(most) || self.budget.is_due()
    }

    /// Whether even a piece of work that cannot be put aside must be given up.
    pub fn is_due(&self) -> bool {
        self.budget.is_due()
    }

    /// Whether some step has had a switch that could go either way.
    pub fn has_switched(&self) -> bool {
        self.memory.has_switched.load(Relaxed)
    }

    pub fn has_own_curves(&self, set: &Set, unmet: &Unmet) -> bool {
        self.has_own_curves[usize::from(set.step().is_some())][unmet.index]
    }

    /// The set's variables that those requirements depend on, and that enter a term which is not linear.
    pub fn curved_in(&self, set: &Set, unmet: &[Unmet]) -> Vec<usize> {
        let of = if set.step().is_some() { &self.flow.step } else { &self.flow.first };
        let used = self.flow.graph.variables_in(unmet.iter().map(|it| of.required[it.index].1.0));
        used.into_iter()
            .filter(|it| *it < set.values().len() && self.stepper.is_curved(*it))
            .collect()
    }

    pub fn new_cell(&self) -> usize {
        self.memory.cells.fetch_add(1, Relaxed)
    }

    /// A cut across the middle of a variable, if that has some width.
    pub fn halving(&self, set: &Set, variable: usize) -> Option<Fork> {
        let range = set.range_of(variable)?;
        let (lower, upper) = ends(range);
        (upper - lower > NARROW * lower.abs().max(upper.abs()))
            .then(|| Fork::Cut(variable, middle(range)))
    }

    /// The secret run's states, and the gap in each of its decoy's.
    pub fn coordinates(&self) -> impl Iterator<Item = Face> {
        (0..self.flow.states).map(|state| {
            let twin = state.checked_sub(self.flow.drawn).map(|twin| (Span::ONE, twin));
            Face { state, others: twin.into_iter().collect(), range: Span::ZERO }
        })
    }

    /// One of those in a set.
    pub fn coordinate(&self, set: &Set, state: usize) -> Form {
        let form = |state: usize| &set.values()[state].form;
        match state.checked_sub(self.flow.drawn) {
            Some(twin) => form(state).plus(-Span::ONE, form(twin)),
            None => form(state).clone(),
        }
    }

    pub fn is_mode(&self, variable: usize) -> bool {
        self.flow.variables[variable].values.is_some()
    }
}

fn work_of(set: &Set, operations: usize) -> u64 {
    (operations * (slopes_of(set) + OVERHEAD) * (set.constraints() + 5).pow(2) / 25) as u64
}

/// Applies the function to all items, on the threads of the pool.
pub fn each<T: Send, R: Send>(mut items: Vec<T>, work: &(impl Fn(T) -> R + Sync)) -> Vec<R> {
    if items.len() <= 1 {
        return items.into_iter().map(work).collect();
    }
    let later = items.split_off(items.len() / 2);
    let (mut first, second) = rayon_core::join(|| each(items, work), || each(later, work));
    first.extend(second);
    first
}
