//! When and how long to reason about a node's products as polynomials.

use super::{Flaw, Node};
use crate::algebra::Pool;
use crate::atoms::Kind;
use crate::fact::Fact;
use crate::outcome::Stop;
use crate::relaxation::Optimum;

const PRODUCTS_PER_ROUND: usize = 8;
const MAX_ROUNDS: usize = 40;
/// Beyond this many columns, it is only tried against a goal.
const SMALL: usize = 40;
/// It is tried patiently at so many levels of the tree. Below them it pauses when it does not help.
const TOP_LEVELS: usize = 4;

impl Node<'_> {
    fn flawed_products(&self, optimum: &Optimum, flaws: &[Flaw]) -> Vec<usize> {
        let is_product = |flaw: &&Flaw| {
            matches!(*self.atoms.list[flaw.column].kind, Kind::Product(_))
                && !self.atoms.is_cleared(flaw.column)
        };
        let matters = |flaw: &&Flaw| {
            optimum.leverage[flaw.column] > 0.0 || (flaw.is_used && self.atoms.list.len() <= SMALL)
        };
        let flawed = flaws.iter().filter(is_product).filter(matters);
        flawed.map(|flaw| flaw.column).take(PRODUCTS_PER_ROUND).collect()
    }

    pub(super) fn is_algebra_due(&self, optimum: &Optimum, flaws: &[Flaw]) -> bool {
        self.history.solved >= self.history.algebra_due
            && !self.flawed_products(optimum, flaws).is_empty()
    }

    /// `None` if there are new facts to settle first.
    pub(super) fn reason_algebraically(
        &mut self,
        before: &Optimum,
        flaws: &[Flaw],
        stop: Stop,
    ) -> Result<Option<Optimum>, Fact> {
        self.incoming = self.algebra.power_definitions(&self.atoms);
        if !self.incoming.is_empty() {
            return Ok(None);
        }
        let mut products = self.flawed_products(before, flaws);
        self.algebra.complete_squares(&mut self.atoms);
        self.algebra.link(&mut self.atoms);
        let mut optimum = self.atoms.relaxation.solve()?;
        let mut pool: Option<Pool> = None;
        let mut idle = 0;
        for _ in (0..MAX_ROUNDS).take_while(|_| stop().is_none()) {
            let mut more = self.flawed_products(&optimum, &self.flaws(&optimum));
            more.retain(|column| !products.contains(column));
            let is_growing = !more.is_empty() && products.len() < 2 * PRODUCTS_PER_ROUND;
            if pool.is_none() || is_growing {
                products.extend(more);
                pool = Some(self.gather(&products)?);
                optimum = self.atoms.relaxation.solve()?;
            }
            if !pool
                .as_ref()
                .is_some_and(|pool| pool.cut(&mut self.atoms, products[0], &optimum.point))
            {
                break;
            }
            let last = std::mem::replace(&mut optimum, self.atoms.relaxation.solve()?).violation;
            idle = if optimum.violation < 0.95 * last { 0 } else { idle + 1 };
            if idle > if self.history.solved < TOP_LEVELS { 5 } else { 1 } {
                break;
            }
        }
        let helped = optimum.violation < 0.8 * before.violation;
        self.history.algebra_pause = if helped || self.history.solved < TOP_LEVELS {
            0
        } else {
            2 * self.history.algebra_pause + 1
        };
        self.history.algebra_due = self.history.solved + 1 + self.history.algebra_pause;
        Ok(Some(optimum))
    }

    fn gather(&mut self, products: &[usize]) -> Result<Pool, Fact> {
        let factors = self.algebra.prepare(&mut self.atoms, &self.query.variables, products);
        let is_relevant =
            |column: &usize| self.atoms.factors(*column).iter().any(|it| factors.contains(it));
        let twins = self.atoms.twins.iter().filter(|twin| twin.arguments.is_none());
        let twins = twins.filter(|twin| twin.columns.iter().any(is_relevant));
        self.tighten_spans(twins.map(|twin| twin.gap).collect())?;
        Ok(self.algebra.pool(&self.atoms, &factors))
    }
}
