//! Products, between the planes that the products of their factors' bounds give.

use opacert_kernel::{Inequality, Linear, Statement, Term};
use opacert_numeric::decimal::{shortest, simplest_near};

use super::{Atoms, Draft, Kind};
use crate::fact::{Fact, SIDES, signed};
use crate::monomial::two_factors;

impl Atoms<'_> {
    pub(super) fn draft_product(&mut self, term: Term, factors: &[Term]) -> Option<Draft> {
        let cleared = self.quotients.cleared.get(&term).copied();
        let halves = cleared.unwrap_or_else(|| two_factors(self.table, factors));
        let [a, b] = halves.map(|half| self.activate(half).map(|it| self.relaxation.span_of(it)));
        let spans = [a?, b?];
        Some(Draft { kind: Kind::Product(spans), bounding: self.planes(spans) })
    }

    fn planes(&self, [a, b]: [usize; 2]) -> Vec<Fact> {
        let (left, right) = (self.relaxation.spans[a].facts(), self.relaxation.spans[b].facts());
        let pairs: &[_] =
            if a == b { &[(0, 0), (0, 1), (1, 1)] } else { &[(0, 0), (0, 1), (1, 0), (1, 1)] };
        let mut planes: Vec<Fact> =
            pairs.iter().filter_map(|(i, j)| left[*i].product(self.table, &right[*j])).collect();
        if a == b && self.relaxation.spans[a].straddles_zero() {
            planes.extend(Fact::square(self.table, self.relaxation.spans[a].form.exact.clone()));
        }
        planes
    }

    pub(super) fn renew_product(&mut self, column: usize, factors: [usize; 2]) {
        self.planes(factors).into_iter().for_each(|plane| self.envelop(column, plane));
        self.keep_off_the_pole(column, factors[0]);
    }

    /// The tangent to a square near a value of its base.
    pub(super) fn square_tangent(&self, base: usize, at: f64) -> Option<Fact> {
        let span = &self.relaxation.spans[base];
        let near = simplest_near(at, 1e-3 * span.width());
        Fact::square(self.table, span.form.exact.clone().shifted(-shortest(near)))
    }

    /// That the base of a square is zero, given `ceiling`: that the square is at most zero.
    pub fn roots_of_zero(&self, base: usize, ceiling: &Fact) -> Vec<Fact> {
        let base: &Linear = &self.relaxation.spans[base].form.exact;
        let half = |side| {
            let positive = Inequality { value: signed(side, base), strict: true };
            let doubt = Fact::assume(self.free_depth, Statement::Inequality(positive));
            let sum = Fact::total([doubt.product(self.table, &doubt)?, ceiling.clone()]);
            sum.statement().is_contradiction().then(|| doubt.close(sum))
        };
        SIDES.into_iter().filter_map(half).collect()
    }
}
