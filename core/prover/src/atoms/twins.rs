//! The two copies of a term, one for the secret run and one for its decoy.
//!
//! Their difference is far smaller than their separate envelopes can show.

use std::hash::{BuildHasher, Hash};

use opacert_kernel::rules::{self, Curve, Side};
use opacert_kernel::{Linear, Shape, Term};
use opacert_model::{Interval, Rational, Variable};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Applied, Atoms, Kind, Twin};
use crate::fact::{Fact, Rule, SIDES};
use crate::number::shortened_down;
use crate::relaxation::Origin;

/// With no more uses of a function than this, any two may be twins.
const FEW_USES: usize = 4;
/// A term gets no more twins than this.
const MOST_TWINS: usize = 3;

impl Atoms<'_> {
    /// A number for each column that a term shares with its copy.
    pub fn signatures(&self, variables: &[Variable]) -> Vec<u64> {
        let mut known: FxHashMap<Term, u64> = FxHashMap::default();
        for term in self.table.below(self.relaxation.terms().collect(), |_| false) {
            let shape = self.table.shape(term);
            let mut parts: Vec<u64> = shape.parts().iter().map(|part| known[part]).collect();
            parts.sort_unstable();
            parts.dedup();
            let signature = match &*shape {
                Shape::Variable(index) => hash(variables[*index].name.trim_end_matches("_hat")),
                Shape::Group(_) if parts.len() == 1 => parts[0],
                Shape::Apply(function, _) => hash((function, parts)),
                _ => hash((std::mem::discriminant(&*shape), parts)),
            };
            known.insert(term, signature);
        }
        self.relaxation.terms().map(|term| known[&term]).collect()
    }

    pub fn twins_of(&self, column: usize) -> impl Iterator<Item = &Twin> {
        self.twins.iter().filter(move |twin| twin.columns.contains(&column))
    }

    /// Pairs a function's value with those that look like its copies.
    pub fn pair_curve(&mut self, column: usize, signatures: &[u64], point: &[f64]) {
        let kind = self.list[column].kind.clone();
        let Kind::Curve(Applied { function, argument, .. }) = &*kind else { return };
        let uses: Vec<(usize, usize)> = (self.list.iter().enumerate().take(point.len()))
            .filter_map(|(other, atom)| match &*atom.kind {
                Kind::Curve(it) if it.function == *function && other != column => {
                    Some((other, it.argument))
                }
                _ => None,
            })
            .collect();
        let alike = uses
            .iter()
            .filter(|(other, _)| uses.len() < FEW_USES || signatures[*other] == signatures[column]);
        for (other, its_argument) in alike.take(MOST_TWINS) {
            self.pair([column, *other], Some([*argument, *its_argument]));
            let [a, b] =
                [argument, its_argument].map(|span| self.relaxation.spans[*span].at(point));
            if (a + b).abs() <= 0.2 * (a - b).abs()
                && let Some(mirrored) = self.mirror_image(*other)
            {
                let arguments = [*argument, self.list[mirrored].kind.inputs()[0]];
                self.pair([column, mirrored], Some(arguments));
            }
        }
    }

    /// For an odd or even function, the column of its value at the negated argument.
    fn mirror_image(&mut self, column: usize) -> Option<usize> {
        let term = self.relaxation.term(column);
        let equality =
            Fact::new(Rule::Reflect(term), Vec::new(), rules::reflect(self.table, term).ok()?);
        let [half, opposite]: [Fact; 2] = equality.parts(self.table).try_into().ok()?;
        let mirrored = self.activate(half.terms().find(|other| *other != term)?)?;
        self.relaxation.add(half.clone(), Some(opposite), Origin::Identity).map(|()| mirrored)
    }

    /// Starts to bound the difference, if that has not been done.
    pub fn pair(&mut self, [a, b]: [usize; 2], arguments: Option<[usize; 2]>) {
        let is_same = |twin: &Twin| {
            (twin.columns == [a, b] || twin.columns == [b, a])
                && twin.arguments.is_some() == arguments.is_some()
        };
        if a == b || self.twins.iter().any(is_same) {
            return;
        }
        let spans = arguments.unwrap_or([a, b].map(|column| self.relaxation.span_of(column)));
        let [first, second] = spans.map(|span| &self.relaxation.spans[span].form.exact);
        if let Some(gap) = self.relaxation.add_span(first.minus(second)) {
            self.twins.push(Twin { columns: [a, b], arguments, gap, sloped: f64::INFINITY });
            self.renew_twin(self.twins.len() - 1);
        }
    }

    /// Bounds the difference of two values of a function by its slopes, once it is known which
    /// argument is the larger.
    pub fn renew_twin(&mut self, index: usize) {
        let Twin { columns, arguments, gap, sloped } = self.twins[index].clone();
        self.relaxation.propagate(gap);
        let Some(arguments) = arguments else { return };
        let width = arguments.iter().map(|span| self.relaxation.spans[*span].width()).sum::<f64>();
        if self.relaxation.spans[gap].straddles_zero() || width >= 0.8 * sloped {
            return;
        }
        self.twins[index].sloped = width;
        let orders = self.relaxation.spans[gap].bounds.clone();
        for (larger, order) in
            orders.into_iter().enumerate().filter(|(_, order)| order.least >= 0.0)
        {
            let by_size = |pair: [usize; 2]| [pair[larger], pair[1 - larger]];
            for fact in self.slopes(by_size(columns), by_size(arguments), &order.fact) {
                self.relaxation.add(fact, None, Origin::Cut(columns[0]));
            }
        }
    }

    fn slopes(&self, columns: [usize; 2], arguments: [usize; 2], order: &Fact) -> Vec<Fact> {
        let [larger, smaller] = arguments.map(|span| &self.relaxation.spans[span]);
        if smaller.bounds[0].is_open() || larger.bounds[1].is_open() {
            return self.rises(columns, order);
        }
        let facts = SIDES.into_iter().filter_map(|it| self.slope(columns, arguments, it, order));
        facts.map(|it| it.1).filter(|fact| fact.inequality().value != Linear::default()).collect()
    }

    /// An s, and that sign × (g(a) − g(b)) ≥ s·(a − b). `order` says that a ≥ b.
    pub(super) fn slope(
        &self,
        columns: [usize; 2],
        arguments: [usize; 2],
        side: Side,
        order: &Fact,
    ) -> Option<(Rational, Fact)> {
        let Kind::Curve(Applied { function, .. }) = &*self.list[columns[0]].kind else {
            return None;
        };
        let [larger, smaller] = arguments.map(|span| &self.relaxation.spans[span]);
        let cited = [&smaller.bounds[0].fact, &larger.bounds[1].fact, order];
        let terms = columns.map(|column| self.relaxation.term(column));
        let range = Interval::between(smaller.exact_range().lower, larger.exact_range().upper);
        let slope = shortened_down(Curve { function, side, range }.least_slope().ok()?);
        let [lower, upper, order] = cited.map(Fact::inequality);
        let claim = rules::slope(self.table, terms, side, &slope, [lower, upper], order).ok()?;
        let rule = Rule::Slope(terms, side, Box::new(slope.clone()));
        Some((slope, Fact::of(rule, cited.map(Fact::clone).into(), claim)))
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
