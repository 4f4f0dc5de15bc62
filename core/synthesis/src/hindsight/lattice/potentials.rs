//! Functions that are at most zero at the start, that no step raises, and that are above zero before a
//! failure: the barrier certificates of Prajna and Jadbabaie for hybrid systems.
//!
//! Each is affine on each cell of the notched state's range, so all their numbers are the unknowns of
//! one linear program.

use std::rc::Rc;

use opacert_model::{Cond, Expr, Graph, Rational, Relation};
use opacert_numeric::decimal::shortest;

use super::fit::{Case, fit};
use super::space::{Bindings, Slot, Space};
use crate::algebra::{gain, rewrite, rewrite_all};
use crate::numbers::power_of_ten_below;

/// About how many cells are tried, one after another. None is narrower than the longest move.
const CELLS: [i64; 5] = [1, 4, 8, 16, 32];
const MOST_UNKNOWNS: usize = 400;

#[derive(Clone)]
pub struct Potential {
    /// Where the cells meet, ascending.
    pub cuts: Vec<Rational>,
    /// For each cell, that it is at most zero.
    pub rows: Vec<Cond>,
}

/// Some starts or steps, and the potentials that apply before and after them.
pub struct Edge {
    given: Vec<Cond>,
    from: Option<usize>,
    to: Option<usize>,
}

impl Edge {
    /// A start comes from no potential, and a step that must never be taken leads to none.
    pub fn new(given: &[Cond], more: &[Cond], from: Option<usize>, to: Option<usize>) -> Self {
        Self { given: [given, more].concat(), from, to }
    }
}

pub struct System {
    /// For each potential, the formulas that it is linear in. Their sizes are about 1.
    terms: Vec<Vec<Expr>>,
    edges: Vec<Edge>,
    first: Bindings,
    next: Bindings,
    /// The factors λ to try in V⁺ ≤ λ·V.
    rates: Vec<Rational>,
}

impl System {
    /// Each potential reads the secret run, and the gaps that bear on the duties which it is to foresee.
    pub fn new(space: &mut Space, memory: &[Slot], foreseen: &[&[Cond]], edges: Vec<Edge>) -> Self {
        let (plant, [first, next]) = (space.plant, space.bindings(memory));
        let (graph, mut rates) = (&mut space.graph, vec![Rational::ONE]);
        let terms = |duties: &&[Cond]| {
            let mut coordinates = Vec::new();
            for variable in plant.states().chain(plant.problem.horizon.map(|_| plant.step())) {
                let least = graph.constant(plant.variables[variable].interval().lower);
                coordinates.push((variable, [graph.variable(variable), least]));
            }
            let read = reads(graph, duties, &next);
            for slot in memory.iter().filter(|slot| read.contains(&slot.variable)) {
                let gap = [slot.variable, slot.state].map(|it| graph.variable(it));
                coordinates.push((slot.state, gap));
                let rate = gain(graph, slot.next, slot.variable);
                rates.extend(rate.filter(|it| it.is_positive() && !rates.contains(it)));
            }
            let one = graph.constant(Rational::ONE);
            let scaled = |(like, [value, origin]): (usize, [Expr; 2])| {
                let unit = shortest(power_of_ten_below(3.0 * plant.width(like)));
                let offset = graph.difference(value, origin);
                graph.scaled(unit.pow(-1), offset)
            };
            coordinates.into_iter().map(scaled).chain([one]).collect()
        };
        Self { terms: foreseen.iter().map(terms).collect(), edges, first, next, rates }
    }

    pub fn solve(&self, space: &mut Space) -> Option<Vec<Potential>> {
        let each = self.terms.iter().map(Vec::len).sum::<usize>();
        let mut grids = CELLS.map(|count| cuts(space, count)).to_vec();
        grids.dedup();
        grids.retain(|cuts| (cuts.len() + 1) * each <= MOST_UNKNOWNS);
        let mut tries = grids.iter().flat_map(|cuts| self.rates.iter().map(move |it| (cuts, it)));
        tries.find_map(|(cuts, rate)| {
            let cells = Some(cuts.len() + 1).filter(|_| !space.meter.is_up())?;
            let cases = self.cases(space, cuts, rate.to_f64());
            let mut numbers = fit(space, cases, cells * each)?.into_iter();
            let potential = |terms: &Vec<Expr>| {
                let row = |_| {
                    let weights = terms.iter().zip(&mut numbers).map(|(term, by)| (-by, *term));
                    let room = space.graph.sum(weights.collect(), Rational::ZERO);
                    space.graph.compare(room, Relation::AtLeast)
                };
                Potential { cuts: cuts.clone(), rows: (0..cells).map(row).collect() }
            };
            Some(self.terms.iter().map(potential).collect())
        })
    }

    /// Each edge, from each cell to each that it can reach.
    fn cases(&self, space: &mut Space, cuts: &[Rational], rate: f64) -> Vec<Case> {
        let (cells, state) = (cuts.len() + 1, space.plant.secret.state[space.notches.state]);
        let terms = &self.terms;
        let unknowns = |potential: usize, cell: usize| {
            let earlier = cells * terms[..potential].iter().map(Vec::len).sum::<usize>();
            (0..terms[potential].len()).map(move |at| earlier + cell * terms[potential].len() + at)
        };
        let mut cases = Vec::new();
        for Edge { given, from, to } in &self.edges {
            let (bindings, is_step) =
                (if from.is_some() { &self.next } else { &self.first }, from.and(*to).is_some());
            let state_after = rewrite(&mut space.graph, state, bindings);
            let before = from.map_or(Vec::new(), |it| terms[it].clone());
            let after = to.map(|it| rewrite_all(&mut space.graph, &terms[it], bindings));
            let all: Rc<[Expr]> = [before, after.unwrap_or_default()].concat().into();
            let pairs = (0..cells).flat_map(|cell| (0..cells).map(move |next| (cell, next)));
            for (cell, next) in pairs.filter(|(a, b)| a.abs_diff(*b) <= usize::from(is_step)) {
                let graph = &mut space.graph;
                let mut parts = [given.clone(), in_cell(graph, state, cuts, cell)].concat();
                if is_step {
                    parts.extend(in_cell(graph, state_after, cuts, next));
                }
                let set = graph.all(parts);
                let before = from.iter().flat_map(|it| unknowns(*it, cell)).map(|it| (it, rate));
                let after = to.iter().flat_map(|it| unknowns(*it, next)).map(|it| (it, -1.0));
                cases.push(Case::new(
                    space,
                    set,
                    all.clone(),
                    before.chain(after).collect(),
                    is_step,
                ));
            }
        }
        cases
    }
}

/// Cuts for about so many cells. One is where the decoys' laws change.
fn cuts(space: &Space, count: i64) -> Vec<Rational> {
    let (range, reach) =
        (space.plant.variables[space.notches.state].interval(), space.notches.reach());
    let width = -(-range.width() / &reach / Rational::from(count)).floor() * &reach;
    let lowest = &space.bend - ((&space.bend - &range.lower) / &width).floor() * &width;
    let cuts = (0..=count).map(|at| &lowest + Rational::from(at) * &width);
    cuts.filter(|cut| count > 1 && range.lower < *cut && *cut < range.upper).collect()
}

pub fn in_cell(graph: &mut Graph, value: Expr, cuts: &[Rational], cell: usize) -> Vec<Cond> {
    let [lower, upper] =
        [cuts[..cell].last(), cuts.get(cell)].map(|cut| cut.map(|it| graph.constant(it.clone())));
    let above = lower.map(|lower| graph.relate(value, Relation::AtLeast, lower));
    above
        .into_iter()
        .chain(upper.map(|upper| graph.relate(upper, Relation::Above, value)))
        .collect()
}

/// The variables on which it depends, sooner or later, whether the conditions hold.
fn reads(graph: &Graph, conditions: &[Cond], next: &Bindings) -> Vec<usize> {
    let (mut roots, mut read) = (Vec::from_iter(conditions.iter().map(|it| it.0)), Vec::new());
    loop {
        let more = graph.variables_in(roots.iter().copied());
        if more == read {
            return read;
        }
        roots.extend(next.iter().filter(|it| more.contains(&it.0)).map(|it| it.1.0));
        read = more;
    }
}
