//! A set as the search sees it: bounds on single variables, and other comparisons.

use opacert_lp::Row;
use opacert_model::{Cond, Expr, Graph, Relation};
use opacert_numeric::{Bound, Constraint, Region, conjuncts, listed_values};
use opacert_plant::{Bounds, Domain};

use super::Formulas;
use crate::tuning::{INSET, ROUNDING};

const MOST_PIECES: usize = 64;

/// Each leaf is a place among the set's comparisons, and so among its formulas.
type Shape = Region<usize>;

pub struct Set {
    /// One pair per state and input. Strict ones are moved inward.
    pub bounds: Vec<Bounds>,
    shape: Shape,
    comparisons: Vec<Constraint>,
    formulas: Formulas,
    pub is_polyhedron: bool,
}

impl Set {
    /// The intersection of sets. A list of a variable's levels is left to its domain.
    pub fn whole(graph: &Graph, sets: &[Cond], domains: &[Domain]) -> Self {
        let (mut simple, mut others) = (Vec::new(), Vec::new());
        for part in sets.iter().flat_map(|set| conjuncts(graph, *set)) {
            let lists_levels = listed_values(graph, part).is_some_and(|(variable, values)| {
                let is_listed = |level: &f64| values.iter().any(|value| value.to_f64() == *level);
                let domain = domains.get(variable).filter(|domain| domain.is_finite());
                domain.is_some_and(|domain| domain.levels.iter().all(is_listed))
            });
            match Region::of(graph, part).pieces(1).as_deref() {
                _ if lists_levels => {}
                Some([piece]) => simple.extend(piece),
                _ => others.push(part),
            }
        }
        Self::new(graph, &simple, &others, domains)
    }

    /// The set as a union of sets without alternatives, if that takes few. Never empty.
    pub fn pieces(graph: &Graph, set: Cond, domains: &[Domain]) -> Vec<Self> {
        let pieces = Region::of(graph, set).pieces(MOST_PIECES).unwrap_or_default();
        let sets = pieces.iter().map(|piece| Self::new(graph, piece, &[], domains));
        let sets: Vec<Self> = sets.filter(|set| set.has_room(domains)).collect();
        if sets.is_empty() { vec![Self::whole(graph, &[set], domains)] } else { sets }
    }

    fn new(graph: &Graph, simple: &[Constraint], others: &[Cond], domains: &[Domain]) -> Self {
        let mut bounds: Vec<Bounds> = domains.iter().map(|domain| domain.range).collect();
        let (mut comparisons, mut parts) = (Vec::new(), Vec::new());
        let mut listed = |comparison: &Constraint| {
            comparisons.push(*comparison);
            comparisons.len() - 1
        };
        for constraint in simple {
            match Bound::of(graph, constraint).filter(|bound| bound.variable < domains.len()) {
                Some(bound @ Bound { variable, .. }) => {
                    bounds[variable] =
                        bound.narrow(bounds[variable], INSET * domains[variable].scale());
                }
                None => parts.push(Shape::Leaf(listed(constraint))),
            }
        }
        parts.extend(others.iter().map(|part| Region::of(graph, *part).map(&mut listed)));
        let roots: Vec<Expr> = comparisons.iter().map(|comparison| comparison.value).collect();
        let formulas = Formulas::new(graph, &roots, domains);
        let is_polyhedron = others.is_empty() && formulas.are_affine();
        Self { bounds, shape: Shape::All(parts), comparisons, formulas, is_polyhedron }
    }

    fn has_room(&self, domains: &[Domain]) -> bool {
        domains.iter().zip(&self.bounds).all(|(domain, bounds)| match domain.is_finite() {
            true => !domain.levels_within(*bounds).is_empty(),
            false => bounds.0 <= bounds.1,
        })
    }

    pub fn size(&self) -> usize {
        self.formulas.size
    }

    /// By how much the point is outside, in shares of ranges. Zero if only by rounding.
    pub fn breach(&self, point: &[f64]) -> f64 {
        let sides = point.iter().zip(&self.bounds).zip(&self.formulas.widths);
        let outside = sides.map(|((at, (low, high)), width)| (low - at).max(at - high) / width);
        outside.map(counted).sum::<f64>() + self.breach_of_formulas(point)
    }

    /// The same without the bounds.
    pub fn breach_of_formulas(&self, point: &[f64]) -> f64 {
        self.shortfall(&self.shape, &self.formulas.values(point))
    }

    fn margin(&self, at: usize, values: &[f64]) -> f64 {
        let value = self.comparisons[at].sign() * values[at] / self.formulas.scales[at];
        match self.comparisons[at].relation {
            Relation::AtLeast => value,
            Relation::Above => value - INSET,
            Relation::Equal => -value.abs(),
        }
    }

    fn shortfall(&self, shape: &Shape, values: &[f64]) -> f64 {
        let of = |part| self.shortfall(part, values);
        match shape {
            Shape::Leaf(atom) => counted(-self.margin(*atom, values)),
            Shape::All(parts) => parts.iter().map(of).sum(),
            Shape::Any(parts) => parts.iter().map(of).reduce(f64::min).unwrap_or(1.0),
        }
    }

    /// The other comparisons as tangents that should be at least zero, with `inset` to spare. Of
    /// alternatives, that is taken which the point is deepest in.
    pub fn tangents(&self, point: &[f64], inset: f64) -> Vec<Row> {
        let (values, mut atoms) = (self.formulas.values(point), Vec::new());
        self.deepest(&self.shape, &values, &mut atoms);
        let mut tangents = Vec::new();
        for at in atoms {
            let factor = self.comparisons[at].sign() / self.formulas.scales[at];
            let mut tangent = self.formulas.tangent(at, values[at], point).scaled(factor);
            match self.comparisons[at].relation {
                Relation::AtLeast => tangent.constant -= inset,
                Relation::Above => tangent.constant -= inset.max(INSET),
                Relation::Equal => tangents.push(tangent.scaled(-1.0)),
            }
            tangents.push(tangent);
        }
        tangents.retain(|tangent| tangent.constant.is_finite() && !tangent.weights.is_empty());
        tangents
    }

    /// Adds the chosen comparisons, and returns their least margin.
    fn deepest(&self, shape: &Shape, values: &[f64], atoms: &mut Vec<usize>) -> f64 {
        match shape {
            Shape::Leaf(atom) => {
                atoms.push(*atom);
                // An undefined comparison is the worst.
                self.margin(*atom, values).max(f64::NEG_INFINITY)
            }
            Shape::All(parts) => {
                let margins = parts.iter().map(|part| self.deepest(part, values, atoms));
                margins.fold(f64::INFINITY, f64::min)
            }
            Shape::Any(parts) => {
                let (first, mut best) = (atoms.len(), f64::NEG_INFINITY);
                for part in parts {
                    let before = atoms.len();
                    let margin = self.deepest(part, values, atoms);
                    atoms.drain(if margin > best { first..before } else { before..atoms.len() });
                    best = best.max(margin);
                }
                best
            }
        }
    }
}

/// The piece that a state is least outside of, and by how much it is.
pub fn nearest_piece(pieces: &[Set], state: &[f64]) -> (usize, f64) {
    let breaches = pieces.iter().map(|piece| piece.breach(state)).enumerate();
    breaches.min_by(|a, b| a.1.total_cmp(&b.1)).expect("a set has a piece")
}

/// A breach as it is charged: nothing for rounding, and a whole range if it is undefined.
pub fn counted(breach: f64) -> f64 {
    match breach {
        _ if breach <= ROUNDING => 0.0,
        _ if breach.is_finite() => breach,
        _ => 1.0,
    }
}
