//! A polytope's vertices, by the double description method, and a triangulation of them.

use std::collections::BTreeSet;

use opacert_lp::Affine;
use opacert_model::Rational;

use super::polytope::Polytope;
use crate::tuning::{MOST_SIMPLICES, MOST_VERTICES};

#[derive(Clone)]
pub struct Vertices {
    pub points: Vec<Vec<Rational>>,
    /// For each, the numbers of the inequalities that it meets with equality.
    tight: Vec<BTreeSet<usize>>,
    inequalities: usize,
}

impl Vertices {
    /// `None` if there are too many.
    pub fn of(polytope: &Polytope) -> Option<Self> {
        // A simplex around the bounds, whose far facet has the number `size`.
        let size = polytope.bounds.len();
        let corner = |axis: usize| {
            let mut point: Vec<Rational> =
                polytope.bounds.iter().map(|it| it.lower.clone()).collect();
            if let Some(bounds) = polytope.bounds.get(axis) {
                let width = bounds.as_point().map_or_else(|| bounds.width(), |_| Rational::ONE);
                point[axis] += width * Rational::from(size as i64 + 1);
            }
            (point, (0..=size).filter(|facet| *facet != axis).collect())
        };
        let (points, tight) = (0..=size).map(corner).unzip();
        let around = Self { points, tight, inequalities: size + 1 };
        // Equalities first, since they leave the fewest vertices.
        let all: Vec<Affine> = polytope.inequalities().collect();
        let (flat, others): (Vec<_>, Vec<_>) =
            all.iter().partition(|it| all.contains(&it.negated()));
        flat.into_iter().chain(others).try_fold(around, |vertices, row| vertices.cut(row))
    }

    /// Those of the part where `row ≥ 0`: the vertices there, and the points at which edges leave it.
    pub fn cut(&self, row: &Affine) -> Option<Self> {
        let values: Vec<Rational> = self.points.iter().map(|point| row.exactly_at(point)).collect();
        let (mut points, mut tight) = (Vec::new(), Vec::new());
        for (a, inside) in values.iter().enumerate().filter(|(_, value)| !value.is_negative()) {
            points.push(self.points[a].clone());
            tight.push(
                self.tight[a]
                    .iter()
                    .copied()
                    .chain(inside.is_zero().then_some(self.inequalities))
                    .collect(),
            );
            let outside = values
                .iter()
                .enumerate()
                .filter(|(_, it)| it.is_negative() && inside.is_positive());
            for (b, outside) in outside {
                let mut shared = &self.tight[a] & &self.tight[b];
                if self.tight.iter().filter(|other| shared.is_subset(other)).count() == 2 {
                    let (share, ends) =
                        (inside / (inside - outside), self.points[a].iter().zip(&self.points[b]));
                    points.push(ends.map(|(a, b)| a + (b - a) * &share).collect());
                    shared.insert(self.inequalities);
                    tight.push(shared);
                }
            }
            (points.len() <= MOST_VERTICES).then_some(())?;
        }
        Some(Self { points, tight, inequalities: self.inequalities + 1 })
    }

    /// Simplices, by the numbers of their vertices. `None` if there are too many.
    pub fn simplices(&self) -> Option<Vec<Vec<usize>>> {
        self.pulled(&(0..self.points.len()).collect())
    }

    /// The pulling triangulation of a face: its first vertex, joined to each facet that lacks it.
    fn pulled(&self, face: &BTreeSet<usize>) -> Option<Vec<Vec<usize>>> {
        let apex = *face.first()?;
        let on = |row| face.iter().copied().filter(|it| self.tight[*it].contains(&row)).collect();
        let faces: BTreeSet<BTreeSet<usize>> = (0..self.inequalities).map(on).collect();
        let proper = || faces.iter().filter(|it| !it.is_empty() && it.len() < face.len());
        let facets =
            proper().filter(|it| proper().filter(|other| it.is_subset(other)).count() == 1);
        let mut simplices = if face.len() == 1 { vec![Vec::new()] } else { Vec::new() };
        for facet in facets.filter(|facet| !facet.contains(&apex)) {
            simplices.extend(self.pulled(facet)?);
            (simplices.len() <= MOST_SIMPLICES).then_some(())?;
        }
        simplices.iter_mut().for_each(|simplex| simplex.push(apex));
        Some(simplices)
    }
}
