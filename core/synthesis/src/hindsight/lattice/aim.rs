//! Where the decoys want the notched state to be, and the courses by which they follow that.
//!
//! A stride is a notch in the direction of the offset. The aim is the point of a lattice that falls
//! short of the offset by less than a stride, and how far it falls short never changes along a run.

use opacert_model::{Cond, Expr, Function, Graph, Limits, Rational, Relation};

use super::space::{Slot, Space};
use crate::algebra::{plus, total};

pub struct Aim {
    pub offset: Rational,
    stride: Rational,
    /// A point of the lattice: the wall, or else the value that all runs start at.
    origin: Rational,
    value: Expr,
    /// By how many strides it falls short.
    shortfall: Expr,
    /// That it is on its lattice. The search can do without this.
    pub is_on_lattice: Cond,
}

/// The secret runs whose shortfall is above the first end, and at most the second.
pub struct Residues(Option<Rational>, Option<Rational>);

/// What the starts with some residues are, and what then holds at each step.
#[derive(Clone, Copy)]
pub struct Scope {
    pub starts: Cond,
    pub holds: Cond,
}

/// A decoy's value of the notched state.
pub struct Course {
    pub name: &'static str,
    pub value: Expr,
    pub next: Expr,
    /// Where that value has to be remembered.
    pub slot: Option<Slot>,
    /// What always holds of it, and what the search can do without.
    pub is_near: Cond,
    pub is_on_lattice: Cond,
}

impl Residues {
    pub fn halves(&self) -> Option<[Self; 2]> {
        let lower = self.0.clone().unwrap_or_default();
        let middle = (&lower + self.1.clone().unwrap_or(Rational::ONE)) / Rational::from(2);
        let is_wide = middle > lower && (self.0.is_some() || self.1.is_some());
        is_wide.then(|| {
            [Self(self.0.clone(), Some(middle.clone())), Self(Some(middle), self.1.clone())]
        })
    }
}

impl Aim {
    /// `None` if nothing singles a lattice out.
    pub fn new(space: &mut Space, offset: Rational) -> Option<Self> {
        let (plant, notches) = (space.plant, space.notches);
        let (state, range) = (notches.state, notches.range(plant));
        let (stride, wall) = match offset.is_negative() {
            true => (-&notches.pitch, &range.lower),
            false => (notches.pitch.clone(), &range.upper),
        };
        let (own, only_start) = (plant.secret.state[state], notches.only_start(plant));
        let (origin, always) = (only_start.clone().or(wall.clone())?, space.graph.truth(true));
        let mut aim =
            Self { offset, stride, origin, value: own, shortfall: own, is_on_lattice: always };
        let wanted = plus(&mut space.graph, own, aim.offset.clone());
        if only_start.is_some() {
            let shift = (&aim.offset / &aim.stride).floor() * &aim.stride;
            aim.value = plus(&mut space.graph, own, shift);
        } else {
            let ((low, high), room) =
                (plant.ranges[state], (&aim.offset + &aim.stride).to_f64().abs());
            let (variable, value) = space.add((low - room, high + room));
            let graph = &mut space.graph;
            let [_, whole] = aim.strides(graph, wanted);
            let start = graph.sum(vec![(aim.stride.clone(), whole)], aim.origin.clone());
            let next = moved(graph, value, [own, plant.secret.next[state]]);
            (space.aim, aim.value) = (Some(Slot { variable, state, start, next }), value);
        }
        let short = space.graph.difference(wanted, aim.value);
        aim.shortfall = space.graph.scaled(aim.stride.pow(-1), short);
        aim.is_on_lattice = aim.is_whole(&mut space.graph, aim.value);
        Some(aim)
    }

    /// How many strides from the origin a value is, and that number rounded down.
    fn strides(&self, graph: &mut Graph, value: Expr) -> [Expr; 2] {
        let strides = graph.sum(vec![(self.stride.pow(-1), value)], -&self.origin / &self.stride);
        [strides, graph.apply(Function::Floor, strides)]
    }

    fn is_whole(&self, graph: &mut Graph, value: Expr) -> Cond {
        let [strides, whole] = self.strides(graph, value);
        graph.relate(whole, Relation::AtLeast, strides)
    }

    /// The shortfall of a secret run that is itself on the lattice.
    fn aligned(&self) -> Rational {
        let strides = &self.offset / &self.stride;
        &strides - strides.floor()
    }

    /// All of them. Past the aligned shortfall, a run's residue jumps by a notch.
    pub fn residues(&self, space: &Space) -> Vec<Residues> {
        match space.aim {
            Some(_) => {
                vec![Residues(None, Some(self.aligned())), Residues(Some(self.aligned()), None)]
            }
            None => vec![Residues(None, None)],
        }
    }

    pub fn scope(&self, space: &mut Space, Residues(lower, upper): &Residues) -> Scope {
        let (own, graph) = (space.plant.secret.state[space.notches.state], &mut space.graph);
        let ends = [(lower, 0), (upper, 1)].map(|(end, last)| end.clone().unwrap_or(last.into()));
        let [least, most] = ends.map(|end| graph.constant(end));
        let past = |is_strict| if is_strict { Relation::Above } else { Relation::AtLeast };
        let ends = vec![
            graph.relate(self.shortfall, past(lower.is_some()), least),
            graph.relate(most, past(upper.is_none()), self.shortfall),
        ];
        let starts = graph.all(ends);
        // The secret run comes no nearer to the wall than its residue.
        let holds = if space.aim.is_some() {
            let [strides, _] = self.strides(graph, own);
            let jump =
                Rational::from(i64::from(lower.as_ref().is_some_and(|it| *it >= self.aligned())));
            let residue = plus(graph, self.shortfall, -self.aligned() - jump);
            graph.relate(residue, Relation::AtLeast, strides)
        } else {
            let Limits { lower, upper } = self.walls(space.notches.range(space.plant), true);
            let [lower, upper] = [lower, upper].map(|it| it.map_or(own, |it| graph.constant(it)));
            let ordered =
                [[own, lower], [upper, own]].map(|[a, b]| graph.relate(a, Relation::AtLeast, b));
            graph.all(ordered.into())
        };
        Scope { starts, holds }
    }

    /// The last points of the lattice within a range: towards the offset, and on request the other too.
    fn walls(&self, range: &Limits, has_both: bool) -> Limits {
        let last = |wall: &Option<Rational>, stride: Rational| {
            let wall = wall.as_ref().filter(|_| has_both || stride == self.stride)?;
            Some(&self.origin + ((wall - &self.origin) / &stride).floor() * stride)
        };
        Limits {
            lower: last(&range.lower, -self.stride.abs()),
            upper: last(&range.upper, self.stride.abs()),
        }
    }

    /// The first can reach the wall.
    pub fn courses(&self, space: &mut Space) -> Vec<Course> {
        let (plant, notches) = (space.plant, space.notches);
        let own = [&plant.secret.state, &plant.secret.next].map(|all| all[notches.state]);
        let aims = [self.value, moved(&mut space.graph, self.value, own)];
        let walls = self.walls(notches.range(plant), self.offset.abs() < notches.pitch);
        let rounded = aims.map(|aim| within(&mut space.graph, aim, &walls));
        if space.aim.is_none() {
            return vec![self.chasing(space, rounded)];
        }
        let graph = &mut space.graph;
        let shifted = own.map(|own| plus(graph, own, self.offset.clone()));
        // With the whole offset, the last point before the wall is less than a stride from it.
        let last = &self.origin - &self.stride;
        let (lower, upper) = (self.stride.is_negative(), self.stride.is_positive());
        let before = Limits { lower: lower.then(|| last.clone()), upper: upper.then_some(last) };
        let waiting = aims.map(|aim| {
            let aim = within(graph, aim, &before);
            moved(graph, aim, [self.value, shifted[0]])
        });
        let always = graph.truth(true);
        let course = |(name, [value, next]): (_, [Expr; 2])| Course {
            name,
            value,
            next,
            slot: None,
            is_near: always,
            is_on_lattice: always,
        };
        [("rounded", rounded), ("shifted", shifted), ("waiting", waiting)].map(course).into()
    }

    /// It starts at the origin, and takes the move that brings it nearest to a target.
    fn chasing(&self, space: &mut Space, [target, next_target]: [Expr; 2]) -> Course {
        let (state, moves) = (space.notches.state, space.notches.moves.clone().into());
        let (variable, value) = space.add(space.plant.ranges[state]);
        let graph = &mut space.graph;
        let lack = graph.difference(next_target, value);
        let change = within(graph, lack, &moves);
        let next = total(graph, [value, change]);
        let slot = Some(Slot { variable, state, start: graph.constant(self.origin.clone()), next });
        let [own, at, target] =
            [space.plant.secret.state[state], value, target].map(|it| self.strides(graph, it)[0]);
        let between = [[at, own], [target, at]].map(|[a, b]| graph.relate(a, Relation::AtLeast, b));
        let (is_near, is_on_lattice) = (graph.all(between.into()), self.is_whole(graph, value));
        Course { name: "chasing", value, next, slot, is_near, is_on_lattice }
    }
}

/// The value, moved as far as it is from the first of two others to the second.
fn moved(graph: &mut Graph, value: Expr, [from, to]: [Expr; 2]) -> Expr {
    let terms = [(1, value), (1, to), (-1, from)].map(|(sign, term)| (Rational::from(sign), term));
    graph.sum(terms.into(), Rational::ZERO)
}

fn within(graph: &mut Graph, mut value: Expr, limits: &Limits) -> Expr {
    if let Some(lower) = &limits.lower {
        let parts = vec![value, graph.constant(lower.clone())];
        value = graph.max(parts);
    }
    let Some(upper) = &limits.upper else { return value };
    let parts = vec![value, graph.constant(upper.clone())];
    graph.min(parts)
}
