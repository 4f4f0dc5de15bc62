//! A set of states with their inputs, and how it is cut in two.

use std::ops::Range;
use std::sync::Arc;

use super::symbols::Symbols;
use super::trail::Trail;
use super::{Cell, Face, Form, Span, Spare, Value};

/// The end of a duty that has none.
pub(super) const ALL_MOVES: usize = usize::MAX;

#[derive(Clone, Debug)]
pub struct Set {
    /// By the flow's variables.
    pub(super) values: Vec<Value>,
    pub(super) symbols: Symbols,
    /// It is condensed to so many symbols, once it has over twice as many.
    pub keeps: usize,
    /// Whether its steps are taken to second order.
    pub is_quadratic: bool,
    /// `None` before the first move.
    pub(super) step: Option<usize>,
    /// The truths of some switches in the next move, by their numbers.
    pub(super) cases: Vec<(usize, bool)>,
    /// It answers for what these moves require, where 0 is the next. Other sets answer for the rest.
    pub(super) duty: Range<usize>,
    /// The cell that it has come from,
    pub(super) origin: Option<Arc<Cell>>,
    /// and whether it has made a move since.
    pub(super) has_moved: bool,
    /// The flow's tubes that all its runs have stayed in so far.
    pub(super) tubes: Vec<usize>,
}

impl Set {
    pub(super) fn new(values: Vec<Value>, symbols: Symbols, step: Option<usize>) -> Self {
        let (cases, duty) = (Vec::new(), 0..ALL_MOVES);
        Self {
            values,
            symbols,
            keeps: 0,
            is_quadratic: false,
            step,
            cases,
            duty,
            origin: None,
            has_moved: false,
            tubes: Vec::new(),
        }
    }

    pub fn values(&self) -> &[Value] {
        &self.values
    }

    pub fn step(&self) -> Option<usize> {
        self.step
    }

    pub fn tubes(&self) -> &[usize] {
        &self.tubes
    }

    /// For how many of its next moves it need not answer.
    pub fn grace(&self) -> usize {
        self.duty.start
    }

    pub fn constraints(&self) -> usize {
        self.symbols.constraints.len()
    }

    /// Its constraints, as forms of the quantity zero.
    pub fn rows(&self) -> &[Form] {
        &self.symbols.constraints
    }

    /// Drops the constraint at that place, if there is one. The set can only grow by that.
    pub fn forget(&mut self, place: usize) {
        if place < self.constraints() {
            self.symbols.constraints.remove(place);
        }
    }

    /// How many moves back its bounds may go.
    pub fn trail(&self) -> usize {
        self.symbols.trail.length
    }

    /// The same set with no moves behind it. From now on it keeps so many.
    pub fn with_trail(mut self, moves: usize) -> Self {
        self.symbols.trail = Trail::new(moves);
        self
    }

    /// The range of a variable. `None` only if the set is empty.
    pub fn range_of(&self, variable: usize) -> Option<Span> {
        self.symbols.range_of(&self.values[variable])
    }

    /// Whether its constraints are shown to contradict each other.
    pub fn is_empty(&self) -> bool {
        self.symbols.ceiling(&Form::constant(Span::ONE)).is_none()
    }

    /// The parts where a switch holds in the next move, and where it does not.
    pub fn by_cases(&self, switch: usize) -> [Self; 2] {
        [true, false].map(|truth| {
            let mut part = self.clone();
            part.cases.push((switch, truth));
            part
        })
    }

    /// The same set twice: one ends after so many moves, and the other need not meet what those require.
    /// So the first can be cut finely for them alone, or the second can enter a cell that has a grace.
    pub fn by_duties(&self, moves: usize) -> [Self; 2] {
        let Range { start, end } = self.duty;
        [start..end.min(moves), start.max(moves)..end].map(|duty| Self { duty, ..self.clone() })
    }

    /// The parts where a variable is at most a number, and at least that. One is `None` only if it is empty.
    pub fn cut(&self, variable: usize, at: Span) -> [Option<Self>; 2] {
        let (whole, at) = (self.range_of(variable), at.middle());
        [-Span::ONE, Span::ONE].map(|sign| {
            let end = if sign == Span::ONE { whole?.upper() } else { whole?.lower() };
            (!(sign * (at - end)).is_above_zero()).then_some(())?;
            let (range, mut part) = (whole?.meet(at.hull(end))?, self.clone());
            part.values[variable].range = range;
            part.confine(Form::sum(&[(sign, &self.values[variable].form)], -sign * at));
            Some(part)
        })
    }

    /// How many of its first symbols are still those of the start or of its cell.
    pub fn pinned(&self) -> usize {
        self.symbols.pinned
    }

    /// The parts where a symbol is at most zero, and at least that. Unlike a cut, it leaves no constraint.
    pub fn halves(&self, symbol: usize) -> [Self; 2] {
        [-Span::ZERO_TO_ONE, Span::ZERO_TO_ONE].map(|range| {
            let mut part = self.clone();
            part.confine_symbol(symbol, range);
            part
        })
    }

    fn confine_symbol(&mut self, symbol: usize, range: Span) {
        for form in &mut self.symbols.constraints {
            *form = form.confined(symbol, range);
        }
        for value in &mut self.values {
            *value = Value::new(value.form.confined(symbol, range), value.range);
        }
    }

    /// Notes that a quantity is not negative. Where that bounds its largest symbol, all forms are
    /// written for the narrower range, and a cut across that symbol alone leaves no constraint.
    fn confine(&mut self, mut form: Form) {
        let slopes = form.parts().1;
        let largest = (0..slopes.len()).max_by_key(|symbol| slopes[*symbol].abs());
        if let Some(symbol) = largest {
            let (slope, room) = (form.slope(symbol), form.range().upper());
            let (size, sign) =
                if slope.is_above_zero() { (slope, Span::ONE) } else { (-slope, -Span::ONE) };
            // The form is at most room − size·(1 − sign·ε), so 1 − sign·ε is at most room/size.
            let reach = room.roughly_over(size) * Span::point((1 << 40) + 1, -40);
            let reach = reach.upper().max(Span::ZERO);
            if size.is_above_zero()
                && room.is_at_most(reach * size)
                && reach.is_at_most(Span::ONE + Span::ONE)
            {
                let range = sign * Span::ONE.hull(Span::ONE - reach);
                self.confine_symbol(symbol, range);
                form = form.confined(symbol, range);
            }
        }
        self.symbols.require(&form, form.range().max(Span::ZERO));
    }
}

impl Face {
    /// The range that it needs to hold the set, or a plainer one if that is within its own. `None`
    /// only if the set is empty.
    ///
    /// # Panics
    /// If it is about other variables than the set has.
    pub fn range_over(&self, set: &Set) -> Option<Span> {
        let value = self.value(|at| set.values.get(at)).expect("they are variables");
        if self.range.contains(value.range) {
            Some(value.range)
        } else {
            set.symbols.range_of(&value)
        }
    }

    pub(super) fn holds(&self, set: &Set) -> bool {
        self.states().all(|state| state < set.values.len())
            && self.range_over(set).is_none_or(|range| self.range.contains(range))
    }
}

impl Cell {
    /// The set with the values of the axes and the spares in the place of its inputs. `None` if they are
    /// about other states or symbols than it has.
    pub fn coordinates(&self, set: &Set, states: usize, spares: &[Spare]) -> Option<Set> {
        let (states, mut seen) = (set.values.get(..states)?, set.clone());
        seen.values.truncate(states.len());
        for axis in &self.axes {
            let terms = axis.iter().map(|(by, state)| Some((by.middle(), states.get(*state)?)));
            seen.values.push(Value::sum(&terms.collect::<Option<Vec<_>>>()?, Span::ZERO));
        }
        (spares.len() == self.spares).then_some(())?;
        for (constant, terms) in spares {
            terms.iter().all(|(_, symbol)| *symbol < set.symbols.count).then_some(())?;
            let form = Form::near(*constant, terms);
            seen.values.push(Value { range: form.range(), form, traced: None });
        }
        Some(seen)
    }
}
