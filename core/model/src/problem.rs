//! A system, its secret and the observer's precision.

use std::ops::RangeInclusive;

use crate::{Cond, Expr, Graph, Interval, Limits, Network, Rational};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    /// Only a state that is no mode may lack an end.
    pub range: Limits,
    /// The only values that a mode takes, ascending; `range` runs from the first to the last.
    pub values: Option<Vec<Rational>>,
}

impl Variable {
    /// One that takes every value of an interval.
    pub fn within(name: impl Into<String>, range: Interval) -> Self {
        Self { name: name.into(), range: range.into(), values: None }
    }

    /// A mode that takes these whole numbers, of which there is at least one.
    pub(crate) fn counting(name: &str, numbers: RangeInclusive<i64>) -> Self {
        let range = Interval::between((*numbers.start()).into(), (*numbers.end()).into());
        Self { values: Some(numbers.map(Rational::from).collect()), ..Self::within(name, range) }
    }

    /// The range of an input, or of another variable that is known to have both ends.
    ///
    /// # Panics
    /// If an end is missing.
    pub fn interval(&self) -> Interval {
        self.range.finite().expect("only a state may lack a bound")
    }

    pub(crate) fn admits(&self, value: &Rational) -> bool {
        self.range.contains(value)
            && self.values.as_ref().is_none_or(|it| it.binary_search(value).is_ok())
    }

    /// The same variable with a suffix on its name.
    pub(crate) fn suffixed(&self, suffix: &str) -> Self {
        Self { name: format!("{}{suffix}", self.name), ..self.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named<T> {
    pub name: String,
    pub value: T,
}

/// When two outputs are within δ of each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Norm {
    Euclidean,
    Max,
    /// Output `i` may differ by δ times entry `i`. A file's table of precisions is read as δ = 1.
    PerOutput(Vec<Rational>),
}

/// At which moment of a run being in the secret set must stay hidden.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Notion {
    /// The first.
    #[default]
    InitialState,
    /// The last.
    CurrentState,
    /// The last, and so many before it.
    KStep(usize),
    /// Each, also in hindsight.
    InfiniteStep,
}

impl Notion {
    /// The moments of a run of so many steps at which being secret must stay hidden.
    pub fn secret_moments(self, steps: usize) -> RangeInclusive<usize> {
        match self {
            Self::InitialState => 0..=0,
            Self::CurrentState => steps..=steps,
            Self::KStep(look_back) => steps.saturating_sub(look_back)..=steps,
            Self::InfiniteStep => 0..=steps,
        }
    }

    /// How many steps ago such a moment can be, with −1 for one that is yet to come. Where the
    /// observer looks on for ever, 1 stands for any number from 1 up.
    pub fn ages(self) -> RangeInclusive<i64> {
        match self {
            Self::InitialState => 0..=1,
            Self::CurrentState => -1..=0,
            Self::KStep(look_back) => -1..=look_back as i64,
            Self::InfiniteStep => -1..=1,
        }
    }

    /// The ages that can follow this one. Those that follow −1 are also the ones at a start.
    pub fn ages_after(self, age: i64) -> RangeInclusive<i64> {
        match self {
            _ if age < 0 => *self.ages().start()..=0,
            Self::InitialState | Self::InfiniteStep => 1..=1,
            Self::CurrentState | Self::KStep(_) => age + 1..=(age + 1).min(*self.ages().end()),
        }
    }

    /// Whether only a run's start can be given away, so that the secret is part of the start.
    pub fn is_about_the_start(self) -> bool {
        self.secret_moments(1) == (0..=0)
    }

    /// Whether a run can have several such moments, so that a witness names one.
    pub fn leaves_the_moment_open(self) -> bool {
        self.secret_moments(1).count() > 1
    }
}

/// The sets as written. None includes the variables' own ranges; [`crate::Instance`] adds those.
#[derive(Clone, Debug)]
pub struct Sets {
    pub state: Cond,
    /// The only one that may mention inputs, and states beside them.
    pub input: Cond,
    pub initial: Cond,
    pub secret: Cond,
    pub non_secret: Cond,
    pub window: Option<Cond>,
}

/// In `graph`, the variables are the states and then the inputs.
#[derive(Clone, Debug)]
pub struct Problem {
    pub graph: Graph,
    pub states: Vec<Variable>,
    pub inputs: Vec<Variable>,
    /// For each input, whether the observer knows it, so that the decoy must copy it.
    pub observed: Vec<bool>,
    pub constants: Vec<Named<Expr>>,
    pub definitions: Vec<Named<Expr>>,
    pub networks: Vec<Named<Network>>,
    /// The next value of each state.
    pub dynamics: Vec<Expr>,
    /// Formulas over the states.
    pub outputs: Vec<Named<Expr>>,
    pub sets: Sets,
    pub delta: Rational,
    pub norm: Norm,
    pub notion: Notion,
    /// The most steps for which the observer watches.
    pub horizon: Option<usize>,
}

impl Problem {
    pub fn with_delta(&self, delta: Rational) -> Self {
        Self { delta, ..self.clone() }
    }

    /// Whether every state has both bounds.
    pub fn is_bounded(&self) -> bool {
        self.states.iter().all(|state| state.range.is_finite())
    }

    /// Whether every state is a mode or a constant, so that X is finite.
    pub fn has_only_modes(&self) -> bool {
        self.states.iter().all(|it| it.values.is_some() || it.range.as_point().is_some())
    }

    /// How far output `index` may differ when the others agree.
    pub fn precision_of(&self, index: usize) -> Rational {
        match &self.norm {
            Norm::PerOutput(scales) => &self.delta * &scales[index],
            Norm::Euclidean | Norm::Max => self.delta.clone(),
        }
    }

    /// The index of an input among the variables of the problem's graph, and of a certificate's.
    pub fn input_variable(&self, input: usize) -> usize {
        self.states.len() + input
    }

    /// The index of a decoy's state among the variables of a certificate's graph.
    pub fn decoy_variable(&self, state: usize) -> usize {
        self.states.len() + self.inputs.len() + state
    }

    /// The index of `step` among the variables of a certificate's graph.
    pub fn step_variable(&self) -> usize {
        self.decoy_variable(self.states.len())
    }
}
