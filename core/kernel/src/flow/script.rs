//! The lines of a derivation about a flow.

use std::collections::BTreeSet;
use std::sync::Arc;

use opacert_model::{Flow, Query};

use super::span::LEAST_EXPONENT;
use super::{Cell, Face, Set, Span, Spare, Stepper};
use crate::Fault;

/// Of one word, so that the work is in proportion to the text.
pub const MOST_STEPS: usize = 1024;
pub const MOST_SYMBOLS: usize = 4096;
pub const LONGEST_TRAIL: usize = 64;
/// Of the sets that wait for their words, and of those among them that have a trail, which may be all their own.
const MOST_OPEN: usize = 1024;
pub const MOST_TRAILS: usize = 64;
const MOST_SPARES: usize = 128;
/// Of the step that a cell is at, and of a grace.
const LATEST: usize = 1 << 40;

#[derive(Default)]
struct Script<'a> {
    within: Vec<Face>,
    /// The moves of the start, and then those of each cell.
    trees: Vec<&'a str>,
    cells: Vec<Arc<Cell>>,
    /// The requirements that hold by a lemma: whether they are a step's, and their places.
    lemmas: BTreeSet<(bool, usize)>,
    has_tubes: bool,
}

/// Checks the moves of those pipes that are this thread's. A pipe is a set that makes its first move, with all
/// its parts. Returns the ordinary queries that the claim rests on too, each with the lines that must prove it.
pub(crate) fn reduce<'a>(
    flow: &Flow,
    derivation: &'a str,
    is_mine: impl Fn(usize) -> bool,
) -> Result<Vec<(Query, &'a str)>, Fault> {
    let mut sections = derivation.split("\nlemma ");
    let script = &mut Script { has_tubes: flow.tubes.is_some(), ..Script::default() };
    sections.next().unwrap_or_default().lines().try_for_each(|line| script.read(line))?;
    if script.within.len() != flow.drawn || script.trees.len() != 1 + script.cells.len() {
        return Err(Fault::Expected(
            "a range for each state, and moves for the start and each cell",
        ));
    } else if script.cells.iter().any(|cell| cell.axes.len() > flow.states) {
        return Err(Fault::TooLarge);
    }
    let tubes = flow.tubes.as_ref().map_or(0, |it| it.centres.len());
    let is_list = |it: &[usize]| it.iter().chain([&tubes]).is_sorted_by(|a, b| a < b);
    if !script.cells.iter().all(|cell| is_list(&cell.tubes)) {
        return Err(Fault::Expected("some of the flow's tubes, in ascending order"));
    }

    let disordered = || Fault::Expected("a face for each state, after those that it leans on");
    let stepper = Stepper::new(flow);
    let start = stepper.start(&script.within).ok_or_else(disordered)?;
    let (mut within, mut lemmas) = ("", Vec::new());
    for section in sections {
        let (head, rest) = section.split_once('\n').unwrap_or((section, ""));
        let (is_step, index) = match head.split_once(' ') {
            Some((of @ ("first" | "step"), index)) => (of == "step", count(index, usize::MAX)?),
            None if head == "within" => {
                within = rest;
                continue;
            }
            _ => return Err(Fault::Expected("what the lemma is about")),
        };
        let of = if is_step { &flow.step } else { &flow.first };
        let (_, conclusion) = of.required.get(index).ok_or(Fault::TooLarge)?;
        if script.lemmas.insert((is_step, index)) {
            lemmas.push((flow.lemma(of, *conclusion), rest));
        }
    }
    lemmas.push((flow.starts_within(script.within.iter().map(Face::exactly)), within));

    let mut pipes = (0..).map(is_mine);
    for (number, tree) in script.trees.iter().enumerate() {
        let set = match number.checked_sub(1) {
            None => start.clone(),
            Some(cell) => stepper.open(&script.cells[cell]).ok_or_else(disordered)?,
        };
        script.follow(&stepper, set, tree, &mut pipes)?;
    }
    Ok(lemmas)
}

impl<'a> Script<'a> {
    fn read(&mut self, line: &'a str) -> Result<(), Fault> {
        let (key, rest) = line.split_once(' ').unwrap_or((line, ""));
        let mut words = rest.split_ascii_whitespace();
        match key {
            "within" => {
                let faces = words.enumerate().map(|(state, word)| face(state, word.split(';')));
                self.within = faces.collect::<Result<_, _>>()?;
            }
            "cell" => {
                let mut next = |most| count(words.next().unwrap_or("0"), most);
                let (step, grace) = (next(LATEST)?, next(LATEST)?);
                let (spares, loose) = (next(MOST_SPARES)?, next(usize::MAX)?);
                self.cells.push(Cell { step, grace, spares, loose, ..Cell::default() }.into());
            }
            "axis" => {
                let cell = self.cells.last_mut().ok_or(Fault::Expected("a cell"))?;
                Arc::make_mut(cell).axes.push(multiples(words)?);
            }
            "face" => {
                let face = face(count(words.next().unwrap_or_default(), usize::MAX)?, words)?;
                let cell = self.cells.last_mut().ok_or(Fault::Expected("a cell"))?;
                Arc::make_mut(cell).faces.push(face);
            }
            "tubes" => {
                let cell = self.cells.last_mut().ok_or(Fault::Expected("a cell"))?;
                let tubes = words.map(|word| count(word, usize::MAX));
                Arc::make_mut(cell).tubes = tubes.collect::<Result<_, _>>()?;
            }
            "moves" => self.trees.push(rest),
            _ => return Err(Fault::Expected("a line about a flowpipe")),
        }
        Ok(())
    }

    /// Each word takes the first of the sets that are open. `None` stands for one that is empty, or
    /// another thread's. `pipes` tells that, by an order which depends on the words alone.
    fn follow(
        &self,
        stepper: &Stepper,
        set: Set,
        tree: &str,
        pipes: &mut impl Iterator<Item = bool>,
    ) -> Result<(), Fault> {
        let mut open = vec![(Some(set), false, 0)];
        for word in tree.split_ascii_whitespace() {
            let (mut set, mut is_pipe, _) =
                open.pop().ok_or(Fault::Expected("the end of the line"))?;
            if !is_pipe && word.starts_with("step:") {
                (is_pipe, set) = (true, if pipes.next() == Some(false) { None } else { set });
            }
            let ends = |is_done: &dyn Fn(&Set) -> bool| {
                set.as_ref().is_none_or(is_done).then_some([]).ok_or(Fault::Escapes)
            };
            let parts = match word.split_once(':').unwrap_or((word, "")) {
                ("done", "") => ends(&Set::is_empty)?.into(),
                ("tail", "") => ends(&|set| stepper.is_in_tail(set))?.into(),
                ("enter", rest) => {
                    let mut parts = rest.split(';');
                    let cell = parts.next().unwrap_or_default();
                    let spares: Vec<Spare> = parts.map(spare).collect::<Result<_, _>>()?;
                    let cell = self.cells.get(count(cell, usize::MAX)?).ok_or(Fault::TooLarge)?;
                    ends(&|set| set.grace() >= cell.grace && stepper.enters(set, cell, &spares))?
                        .into()
                }
                ("step", times) => {
                    for _ in 0..count(times, MOST_STEPS)? {
                        set = set.map_or(Ok(None), |set| self.advance(stepper, &set))?;
                    }
                    vec![set]
                }
                ("keep", symbols) => {
                    let keeps = count(symbols, MOST_SYMBOLS)?;
                    vec![set.map(|set| Set { keeps, ..set })]
                }
                ("order", order @ ("1" | "2")) => {
                    vec![set.map(|set| Set { is_quadratic: order == "2", ..set })]
                }
                ("trail", moves) => {
                    let moves = count(moves, LONGEST_TRAIL)?;
                    vec![set.map(|set| set.with_trail(moves))]
                }
                ("forget", place) => {
                    let place = count(place, usize::MAX)?;
                    set.iter_mut().for_each(|set| set.forget(place));
                    vec![set]
                }
                (word @ ("aside" | "ahead"), moves) => {
                    let moves = count(moves, LATEST)?;
                    let [now, later] = set.map_or([None, None], |it| it.by_duties(moves).map(Some));
                    if word == "aside" { vec![now, later] } else { vec![later, now] }
                }
                ("halve", symbol) => {
                    let symbol = count(symbol, usize::MAX)?;
                    set.map_or([None, None], |set| set.halves(symbol).map(Some)).into()
                }
                ("case", switch) => {
                    let switch = count(switch, usize::MAX)?;
                    set.map_or([None, None], |set| set.by_cases(switch).map(Some)).into()
                }
                ("cut", place) => match (indexed(place)?, set) {
                    (_, None) => vec![None, None],
                    ((variable, at), Some(set)) if variable < set.values.len() => {
                        set.cut(variable, at).into()
                    }
                    _ => return Err(Fault::TooLarge),
                },
                _ => return Err(Fault::Expected("a move")),
            };
            for part in parts.into_iter().rev() {
                let has_trail = part.as_ref().is_some_and(|it| it.trail() > 0);
                let trails = open.last().map_or(0, |it| it.2) + usize::from(has_trail);
                (open.len() < MOST_OPEN && trails <= MOST_TRAILS)
                    .then_some(())
                    .ok_or(Fault::TooLarge)?;
                open.push((part, is_pipe, trails));
            }
        }
        open.is_empty().then_some(()).ok_or(Fault::Escapes)
    }

    fn advance(&self, stepper: &Stepper, set: &Set) -> Result<Option<Set>, Fault> {
        let moved = stepper.advance(set);
        let is_met = |index| self.lemmas.contains(&(set.step.is_some(), index));
        match moved.unmet.iter().all(|unmet| is_met(unmet.index)) {
            _ if moved.is_lost && self.has_tubes => Err(Fault::LeavesTubes),
            _ if moved.is_lost => Err(Fault::NoEnclosure),
            true => Ok(moved.next),
            false => Err(Fault::Unmet),
        }
    }
}

fn count(word: &str, most: usize) -> Result<usize, Fault> {
    let count = word.parse().map_err(|_| Fault::Expected("a count"))?;
    (count <= most).then_some(count).ok_or(Fault::TooLarge)
}

/// `MpE`, for M times 2 to the E.
pub fn number(word: &str) -> Result<Span, Fault> {
    let parts =
        word.split_once('p').and_then(|(m, e)| m.parse::<i64>().ok().zip(e.parse::<i16>().ok()));
    let (whole, exponent) = parts.ok_or(Fault::Expected("a binary number"))?;
    let number = Span::point(whole.into(), exponent.into());
    let is_short = number.is_point() && i32::from(exponent).abs() < -LEAST_EXPONENT / 2;
    is_short.then_some(number).ok_or(Fault::TooLarge)
}

fn range(word: &str) -> Result<Span, Fault> {
    let (lower, upper) = word.split_once(',').ok_or(Fault::Expected("a range"))?;
    Ok(number(lower)?.hull(number(upper)?))
}

fn indexed(word: &str) -> Result<(usize, Span), Fault> {
    let (index, rest) = word.split_once(':').ok_or(Fault::Expected("an index"))?;
    Ok((count(index, usize::MAX)?, number(rest)?))
}

fn multiples<'a>(words: impl Iterator<Item = &'a str>) -> Result<Vec<(Span, usize)>, Fault> {
    words.map(|word| indexed(word).map(|(state, by)| (by, state))).collect()
}

fn face<'a>(state: usize, mut words: impl Iterator<Item = &'a str>) -> Result<Face, Fault> {
    Ok(Face { state, range: range(words.next().unwrap_or_default())?, others: multiples(words)? })
}

fn spare(text: &str) -> Result<Spare, Fault> {
    let mut words = text.split(',');
    Ok((number(words.next().unwrap_or_default())?, multiples(words)?))
}
