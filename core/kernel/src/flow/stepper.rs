//! The moves of a flow, made by a whole set at once.

use std::sync::Arc;

use opacert_model::{Flow, Move, Node, Variable};

use super::condense::condense;
use super::set::ALL_MOVES;
use super::symbols::Symbols;
use super::tape::{Known, Tape};
use super::tubes::Tubes;
use super::{Cell, Face, Set, Span, Spare, Value};

/// Beyond two for each state, a set keeps so many constraints: the latest.
const SPARE_CONSTRAINTS: usize = 4;

pub struct Stepper<'a> {
    flow: &'a Flow,
    /// The first move, a step, and the tail as a move that requires it.
    moves: [Compiled<'a>; 3],
    /// Of each state and input.
    domains: Vec<Domain>,
    /// The states that no step changes.
    is_constant: Vec<bool>,
    /// The variables that enter a term of a step which is not linear.
    is_curved: Vec<bool>,
    is_timed: bool,
    schedule: Vec<Vec<Option<Span>>>,
    tubes: Option<Tubes>,
}

/// Places in the tape.
struct Compiled<'a> {
    tape: Tape<'a>,
    /// For each place, its truth wherever the move is made, if that is given.
    given: Vec<Option<bool>>,
    next: Vec<usize>,
    required: Vec<usize>,
    seen: Vec<usize>,
}

struct Domain {
    ends: [Option<Span>; 2],
    modes: Option<Vec<Span>>,
}

/// What came of a move.
#[derive(Debug, Default)]
pub struct Moved {
    /// `None` if no run goes on: the move cannot be made, or it was the last.
    pub next: Option<Set>,
    /// Whether some next state has no enclosure, or no tube surely holds the set. Then nothing follows from `next`.
    pub is_lost: bool,
    pub unmet: Vec<Unmet>,
    /// The numbers of the switches that may go either way.
    pub open_switches: Vec<usize>,
}

/// A requirement that was not shown.
#[derive(Clone, Debug)]
pub struct Unmet {
    /// Its place among the move's.
    pub index: usize,
    /// What it compares with zero, if that may go either way.
    pub sum: Option<Value>,
}

impl<'a> Compiled<'a> {
    fn new(flow: &'a Flow, Move { given, next, required, seen }: &Move) -> Self {
        let mut tape = Tape::new(flow);
        // What is given comes first, so that it narrows all that follows.
        let premises: Vec<usize> = given.iter().map(|it| tape.add(it.0)).collect();
        let next = next.iter().map(|it| tape.add(it.0)).collect();
        let required = required.iter().map(|(_, it)| tape.add(it.0)).collect();
        let seen = seen.iter().map(|it| tape.add(it.0)).collect();
        let mut given = vec![None; tape.length()];
        for (place, truth) in premises.into_iter().map(|place| tape.literal(place)) {
            given[place] = Some(truth);
        }
        Self { tape, given, next, required, seen }
    }

    /// All results, where the move is made and the set's cases hold. `None` if that is nowhere.
    fn run(&self, set: &Set, symbols: &mut Symbols) -> Option<Vec<Known>> {
        let mut known = Vec::with_capacity(self.tape.length());
        for (place, given) in self.given.iter().enumerate() {
            let mut found = self.tape.next(&known, &set.values, symbols);
            let cases = set.cases.iter().filter(|it| self.tape.switches.get(it.0) == Some(&place));
            for truth in cases.map(|(_, truth)| *truth).chain(*given) {
                (found.truth() != Some(!truth)).then_some(())?;
                if let Known::Open(sum) = &found {
                    symbols.require(&sum.form, self.tape.implied(place, sum, truth));
                }
                found = Known::Truth(truth);
            }
            known.push(found);
        }
        Some(known)
    }
}

impl Domain {
    fn of(Variable { range, values, .. }: &Variable) -> Self {
        let ends = [&range.lower, &range.upper].map(|end| end.as_ref().map(Span::from));
        Self { ends, modes: values.as_ref().map(|all| all.iter().map(Span::from).collect()) }
    }

    /// The part of a value that its variable can take. `None` if there is none.
    fn narrow(&self, value: &mut Value) -> Option<()> {
        let range = value.range;
        let [lower, upper] = self.ends.map(|end| end.unwrap_or(range));
        value.range = range.meet(lower.hull(upper))?;
        if let Some(modes) = &self.modes {
            let open: Vec<&Span> = modes.iter().filter(|it| it.meet(range).is_some()).collect();
            value.range = open.first()?.hull(**open.last()?);
            if let [only] = open[..] {
                *value = Value::constant(*only);
            }
        }
        Some(())
    }
}

impl<'a> Stepper<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        let required = flow.tail.iter().map(|it| (opacert_model::Obligation::StepRelated, *it));
        let tail = Move { required: required.collect(), ..Move::default() };
        let counter = flow.variables.len() - 1;
        let roots = flow.step.required.iter().chain(&tail.required).map(|(_, it)| it.0);
        let roots = roots.chain(flow.step.next.iter().map(|it| it.0));
        let curved = flow.graph.variables_in(flow.curves());
        let is_itself = |(state, next): (usize, &opacert_model::Expr)| {
            *flow.graph.node(next.0) == Node::Variable(state)
        };
        let spans =
            |step: &Vec<Option<_>>| step.iter().map(|it| it.as_ref().map(Span::from)).collect();
        Self {
            flow,
            is_curved: (0..=counter).map(|it| curved.contains(&it)).collect(),
            is_timed: !flow.schedule.is_empty()
                || flow.tubes.is_some()
                || flow.graph.variables_in(roots).contains(&counter),
            schedule: flow.schedule.iter().map(spans).collect(),
            tubes: flow.tubes.as_ref().map(Tubes::new),
            moves: [&flow.first, &flow.step, &tail].map(|it| Compiled::new(flow, it)),
            domains: flow.variables[..counter].iter().map(Domain::of).collect(),
            is_constant: flow.step.next.iter().enumerate().map(is_itself).collect(),
        }
    }

    pub fn is_constant(&self, state: usize) -> bool {
        self.is_constant[state]
    }

    pub fn is_curved(&self, variable: usize) -> bool {
        self.is_curved[variable]
    }

    /// Whether the steps depend on their number.
    pub fn is_timed(&self) -> bool {
        self.is_timed
    }

    /// The number of operations in a step.
    pub fn length(&self) -> usize {
        self.moves[1].tape.length()
    }

    /// The set before the first move, within those faces. `None` unless they give each state that is drawn.
    pub fn start(&self, faces: &[Face]) -> Option<Set> {
        let (cell, mut symbols) =
            (Cell { faces: faces.into(), ..Cell::default() }, Symbols::default());
        let values = cell.values(self.flow.drawn, &mut symbols)?;
        let tubes = self.flow.tubes.iter().flat_map(|it| it.all()).collect();
        Some(Set { tubes, ..Set::new(values, Symbols { pinned: symbols.count, ..symbols }, None) })
    }

    /// The states of a cell, with any inputs. `None` if its faces do not give every state.
    pub fn open(&self, cell: &Arc<Cell>) -> Option<Set> {
        let mut symbols = Symbols::default();
        let states = cell.values(self.flow.states, &mut symbols)?;
        let pinned = symbols.count.saturating_sub(cell.loose);
        let set = self.with_inputs(states, Symbols { pinned, ..symbols }, cell.step);
        let (origin, tubes) = (Some(cell.clone()), cell.tubes.clone());
        Some(Set { origin, tubes, duty: cell.grace..ALL_MOVES, ..set })
    }

    fn with_inputs(&self, mut values: Vec<Value>, mut symbols: Symbols, step: usize) -> Set {
        for (input, Domain { ends, .. }) in self.domains[self.flow.states..].iter().enumerate() {
            let [lower, upper] = ends.map(|end| end.expect("an input has bounds"));
            let known = self.schedule.get(step).and_then(|ranges| *ranges.get(input)?);
            values.push(symbols.anywhere_in(known.unwrap_or(lower.hull(upper))));
        }
        values.push(Value::constant(Span::point(step as i128, 0)));
        Set::new(values, symbols, Some(step))
    }

    pub fn advance(&self, set: &Set) -> Moved {
        self.try_to_advance(set.clone()).unwrap_or_default()
    }

    /// `None` if the move can be made nowhere in the set.
    fn try_to_advance(&self, mut set: Set) -> Option<Moved> {
        set.values.iter_mut().zip(&self.domains).try_for_each(|(it, domain)| domain.narrow(it))?;
        let compiled = &self.moves[usize::from(set.step.is_some())];
        let mut symbols = std::mem::take(&mut set.symbols);
        let Flow { drawn, states, .. } = *self.flow;
        if symbols.trail.length > 0 {
            symbols.trail.begin(&mut set.values, symbols.count, drawn..states, &self.is_curved);
        }
        if set.is_quadratic && set.step.is_some() {
            set.values = symbols.framed(&set.values, drawn..states, &self.is_curved);
        }
        let known = compiled.run(&set, &mut symbols)?;
        let unmet = compiled.required.iter().enumerate().filter_map(|(index, place)| {
            let sum = if let Known::Open(sum) = &known[*place] { Some(sum.clone()) } else { None };
            (known[*place].truth() != Some(true)).then_some(Unmet { index, sum })
        });
        let open_switches = compiled.tape.open_switches(&known);
        let unmet = unmet.filter(|_| set.duty.contains(&0)).collect();
        let mut moved = Moved { unmet, open_switches, ..Moved::default() };

        let step = set.step.map_or(0, |step| step + 1);
        // Whatever its duty, so that its tubes hold its runs at every step.
        if let Some(tubes) = &self.tubes {
            let range = |place: &usize| Some(symbols.narrowed(known[*place].value()?));
            let seen: Option<Vec<Span>> = compiled.seen.iter().map(range).collect();
            set.tubes.retain(|tube| seen.as_ref().is_some_and(|it| tubes.holds(*tube, step, it)));
            if set.tubes.is_empty() {
                return Some(Moved { is_lost: true, ..moved });
            }
        }
        if set.duty.end <= 1 || self.flow.last.is_some_and(|last| step >= last) {
            return Some(moved);
        }
        let next = compiled
            .next
            .iter()
            .map(|place| Some(symbols.outer(known[*place].value()?).into_owned()));
        let next = next.map(|it| it.filter(|it| !it.form.range().is_too_large()));
        let Some(mut next) = next.collect::<Option<Vec<Value>>>() else {
            return Some(Moved { is_lost: true, ..moved });
        };
        symbols.frame = None;
        symbols.trail.end(&mut next);
        if symbols.count > 2 * (set.keeps + next.len()) + symbols.pinned
            || next.iter().any(|it| it.form.is_blurred())
        {
            // Here constraints are what ends a set, so they have a say in which symbols are kept.
            let heard =
                if self.schedule.is_empty() { Vec::new() } else { symbols.constraints.clone() };
            let drawn = self.flow.drawn + heard.len();
            next.extend(heard.into_iter().map(|row| Value::new(symbols.named(row), Span::ZERO)));
            condense(&mut next, &mut symbols, drawn, set.keeps);
            next.truncate(self.flow.states);
        }
        let most = 2 * self.flow.states + SPARE_CONSTRAINTS;
        symbols.constraints.drain(..symbols.constraints.len().saturating_sub(most));
        let end = set.duty.end - usize::from(set.duty.end != ALL_MOVES);
        moved.next = Some(Set {
            duty: set.duty.start.saturating_sub(1)..end,
            keeps: set.keeps,
            is_quadratic: set.is_quadratic,
            origin: set.origin,
            has_moved: true,
            tubes: set.tubes,
            ..self.with_inputs(next, symbols, step)
        });
        Some(moved)
    }

    /// Whether the tail holds all over the set.
    pub fn is_in_tail(&self, set: &Set) -> bool {
        let tail = &self.moves[2];
        let plain = Set { cases: Vec::new(), ..set.clone() }.with_trail(0);
        let known = set.step.and_then(|_| tail.run(&plain, &mut plain.symbols.clone()));
        known.zip(tail.required.first()).is_some_and(|(it, place)| it[*place].truth() == Some(true))
    }

    /// Whether each run through the set goes on as one from the cell does, and has moved on its way there.
    /// The cell answers for it only after its grace.
    pub fn enters(&self, set: &Set, cell: &Cell, spares: &[Spare]) -> bool {
        let is_on_time = set.step.is_some_and(|step| match self.is_timed {
            true => step == cell.step,
            false => self.flow.last.is_none() || step >= cell.step,
        });
        let is_inside = |seen: Set| cell.faces.iter().all(|face| self.is_within(&seen, face));
        set.has_moved
            && is_on_time
            && cell.tubes.iter().all(|tube| set.tubes.binary_search(tube).is_ok())
            && cell.coordinates(set, self.flow.states, spares).is_some_and(is_inside)
    }

    pub fn is_within(&self, set: &Set, face: &Face) -> bool {
        // Rounding would hide that a face about constants still holds.
        let mut own = set.origin.iter().flat_map(|origin| &origin.faces);
        let is_inherited = face.states().all(|state| self.is_constant.get(state) == Some(&true))
            && own.any(|own| own.implies(face));
        is_inherited || face.holds(set)
    }
}
