//! A cell that fits closely around some sets, and the way into it.
//!
//! It is a thin box along balanced axes, plus a zonotope whose generators are the cell's spares. A box
//! alone has corners that no run comes near, and from which the enclosures of a nonlinear plant blow up.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};
use opacert_kernel::flow::{Cell, Face, Set, Span, Spare};

use super::axes::Axes;
use super::carrier::Carrier;
use super::generators::Generators;
use super::numbers::{centre, ends, matrix, near, shortened, slopes, widened, width};
use super::route::Word;

/// The generators for each axis. With more axes than the second figure a cell has none, since they would cost too much.
const GENERATORS: (usize, usize) = (4, 20);
/// They are chosen from so many of the sets.
const MODELS: usize = 6;
/// So many of the longest can be halved.
const PINNED: usize = 4;
/// The precision of a generator, and of a share in one. The axes are scaled to about 1.
const PRECISION: f64 = 1e-4;
/// The box takes up what a later set has beside the generators. It gets this many times the room for that.
const SLACK: f64 = 0.2;
/// The room for what the axes leave of a state, as a share of its size.
const ROUNDING: f64 = 1e-7;

/// What a cell is to hold besides some sets.
pub struct Room<'a> {
    /// Each face moves out by this share of its width,
    pub share: f64,
    /// and as far as these in each of the secret run's states and each gap would take it.
    pub least: &'a [f64],
}

pub struct Home {
    pub number: usize,
    pub cell: Arc<Cell>,
    fit: Fit,
}

/// What tells a set's spares.
struct Fit {
    /// With no faces and no spares.
    axes: Cell,
    /// In those axes.
    middle: DVector<f64>,
    generators: Option<Generators>,
}

impl Home {
    /// With the word by which each set enters it. Its grace is that many steps, and its axes suit those.
    pub fn around(
        carrier: &Carrier,
        sets: &[&Set],
        room: &Room,
        steps: usize,
    ) -> Option<(Self, Vec<Word>)> {
        let Axes { mut cell, weights, sizes, mean } =
            carrier.balanced_axes(sets, room.least, steps)?;
        let middle =
            weights.iter().map(|it| it.iter().map(|(by, at)| by * mean[*at] / sizes[*at]).sum());
        let fit = Fit::new(carrier, &cell, DVector::from_iterator(weights.len(), middle), sets)?;
        let (states, axes) = (carrier.flow.states, cell.axes.len());
        fit.add_spares(&mut cell, states);
        let spares: Vec<Vec<Spare>> =
            sets.iter().map(|set| fit.spares(carrier, set)).collect::<Option<_>>()?;
        let seen =
            sets.iter().zip(&spares).map(|(set, spares)| cell.coordinates(set, states, spares));
        let seen: Vec<Set> = seen.collect::<Option<_>>()?;

        for face in &mut cell.faces {
            let is_plain = face.state < states && face.others.iter().all(|it| it.1 < states);
            if is_plain {
                let by = room.least[face.state] + room.share * 1e-9 * mean[face.state].abs();
                if !carrier.is_fixed(face.state) && by > 0.0 {
                    face.range = widened(face.range, by);
                }
                continue;
            }
            sets.iter().for_each(|set| carrier.spend(set, 1 + face.others.len()));
            let range = seen.iter().filter_map(|set| face.range_over(set)).reduce(Span::hull)?;
            let Some(place) = face.state.checked_sub(states) else {
                face.range = widened(range, ROUNDING * sizes[face.state]);
                continue;
            };
            let least =
                weights.get(place).into_iter().flatten().filter(|it| !carrier.is_fixed(it.1));
            let least: f64 =
                least.map(|(by, it)| (by * room.least[*it] / sizes[*it]).powi(2)).sum();
            let slack = if place < axes && cell.spares > 0 { SLACK * room.share } else { 0.0 };
            let by = room.share * width(range) + least.sqrt() + slack;
            face.range = if by > 0.0 { widened(range, by) } else { shortened(range) };
        }
        cell.grace = steps;
        let this = Self { number: carrier.new_cell(), cell: cell.into(), fit };
        let entries =
            sets.iter().zip(spares).map(|(set, spares)| this.entry_with(carrier, set, spares));
        let entries = entries.collect::<Option<_>>()?;
        Some((this, entries))
    }

    /// Then trying to enter costs next to nothing.
    pub fn is_box(&self) -> bool {
        self.cell.spares == 0
    }

    pub fn entry(&self, carrier: &Carrier, set: &Set) -> Option<Word> {
        self.entry_with(carrier, set, self.fit.spares(carrier, set)?)
    }

    fn entry_with(&self, carrier: &Carrier, set: &Set, spares: Vec<Spare>) -> Option<Word> {
        carrier.spend(set, 2 + self.cell.axes.len() * (self.cell.axes.len() / 4 + spares.len()));
        carrier
            .stepper
            .enters(set, &self.cell, &spares)
            .then(|| Word::Enter(self.number, spares.into()))
    }
}

impl Fit {
    fn new(carrier: &Carrier, cell: &Cell, middle: DVector<f64>, sets: &[&Set]) -> Option<Self> {
        let axes = Cell { axes: cell.axes.clone(), ..Cell::default() };
        let mut this = Self { axes, middle, generators: None };
        if !(2..=GENERATORS.1).contains(&cell.axes.len()) {
            return Some(this);
        }
        let models = sets.iter().rev().step_by(sets.len().div_ceil(MODELS));
        let shapes: Vec<_> = models.map(|set| this.shape(carrier, set)).collect::<Option<_>>()?;
        let mut generators = Generators::of(&shapes, GENERATORS.0 * cell.axes.len());
        let loads = shapes.iter().map(|shape| {
            carrier.spend_on_matrices(shape.ncols() * generators.work());
            generators.shares(shape).abs().column_sum()
        });
        generators.lengths = loads.reduce(|a, b| a.sup(&b))?.add_scalar(PRECISION);
        generators.directions.apply(|it| *it = ends(near(*it, PRECISION)).0);
        this.generators = Some(generators);
        Some(this)
    }

    /// A column for the way from the middle to the set's centre, and one for each symbol.
    fn shape(&self, carrier: &Carrier, set: &Set) -> Option<DMatrix<f64>> {
        let seen = self.axes.coordinates(set, carrier.flow.states, &[])?;
        let rows =
            seen.values()[carrier.flow.states..].iter().zip(&self.middle).map(|(it, middle)| {
                [centre(&it.form) - middle].into_iter().chain(slopes(&it.form)).collect()
            });
        let shape = matrix(&Vec::from_iter(rows));
        shape.iter().all(|it| it.is_finite()).then_some(shape)
    }

    fn count(&self) -> usize {
        self.generators.as_ref().map_or(0, |it| it.lengths.len() - self.middle.len())
    }

    /// Gives the cell a face for each spare, before those of its axes, and has these lean on them.
    fn add_spares(&self, cell: &mut Cell, states: usize) {
        let Some(Generators { directions, .. }) = &self.generators else { return };
        let (first, count) = (states + cell.axes.len(), self.count());
        for face in cell.faces.iter_mut().filter(|it| it.state >= states) {
            let row = directions.row(face.state - states);
            face.others =
                row.iter().map(|it| near(*it, PRECISION)).zip(first..first + count).collect();
        }
        let at = cell.faces.iter().take_while(|it| it.state < states).count();
        let face = |state| Face { state, others: Vec::new(), range: Span::ZERO };
        cell.faces.splice(at..at, (first..first + count).map(face));
        (cell.spares, cell.loose) = (count, count.saturating_sub(PINNED) + 2 * cell.axes.len());
    }

    fn spares(&self, carrier: &Carrier, set: &Set) -> Option<Vec<Spare>> {
        let Some(generators) = &self.generators else { return Some(Vec::new()) };
        let shape = self.shape(carrier, set)?;
        carrier.spend_on_matrices(shape.ncols() * generators.work());
        let shares = generators.shares(&shape).map(|it| near(it, PRECISION));
        let spare = |at: usize| {
            let terms = (1..shape.ncols()).map(|column| (shares[(at, column)], column - 1));
            (shares[(at, 0)], terms.filter(|it| it.0 != Span::ZERO).collect())
        };
        Some((0..self.count()).map(spare).collect())
    }
}
