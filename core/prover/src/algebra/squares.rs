//! The exact squares in a quadratic that only just keeps its sign, as x² − 2xy + y² does. Cuts
//! from floats would only ever come near them.

use std::collections::BTreeSet;

use opacert_kernel::{Linear, Shape, Table, Term};
use opacert_model::{Function, Interval, PRECISION, Rational};

use super::Algebra;
use crate::atoms::Atoms;
use crate::fact::Fact;
use crate::relaxation::Origin;

/// A sum with more terms or longer numbers was fitted and not written, so it hides no exact square.
const MOST_TERMS: usize = 16;
const MOST_BITS: usize = 48;

impl Algebra {
    /// Adds those of the goals' opposites, and of the arguments of roots.
    pub fn complete_squares(&mut self, atoms: &mut Atoms) {
        let (table, relaxation) = (atoms.table, &atoms.relaxation);
        let terms = relaxation.terms().chain(atoms.dormant.iter().map(|it| it.0));
        let roots = terms.filter_map(|term| match &*table.shape(term) {
            Shape::Apply(Function::Power(n), base) if !n.is_integer() => Some(base.clone()),
            _ => None,
        });
        let mut sums: Vec<Linear> = relaxation
            .goals()
            .map(|it| it.fact.inequality().value.negated())
            .chain(roots)
            .collect();
        sums.retain(|sum| sum.terms().len() <= MOST_TERMS && sum.bits() <= MOST_BITS);
        for base in sums.iter().flat_map(|sum| [completed(table, sum), paired(table, sum)].concat())
        {
            if base.terms().len() > 1 || !base.constant.is_zero() {
                self.add_square(atoms, base);
            }
        }
    }

    fn add_square(&mut self, atoms: &mut Atoms, base: Linear) {
        if !self.squared.contains(&base)
            && let Some(square) = Fact::square(atoms.table, base.clone())
            && atoms.activate_all(&square.inequality().value)
        {
            atoms.relaxation.add(square, None, Origin::Identity);
            self.squared.push(base);
        }
    }
}

fn weight(sum: &Linear, term: Term) -> Rational {
    sum.weight_of(term).cloned().unwrap_or_default()
}

/// The factors of each product in the sum.
fn monomials(table: &Table, sum: &Linear) -> Vec<BTreeSet<Term>> {
    let each = sum.terms().iter().map(|(term, _)| table.factors(*term));
    each.filter(|factors| factors.len() > 1).map(BTreeSet::from_iter).collect()
}

/// Lagrange's reduction: takes out one square for each factor whose own square has a positive weight.
fn completed(table: &Table, sum: &Linear) -> Vec<Linear> {
    let factors: BTreeSet<Term> = monomials(table, sum).into_iter().flatten().collect();
    let (mut rest, mut bases) = (sum.clone(), Vec::new());
    for &factor in &factors {
        let own = weight(&rest, table.monomial(factor, factor));
        if own.is_positive() {
            let share = |term| weight(&rest, term) / (&own + &own);
            let others = factors.iter().filter(|other| **other != factor);
            let others = others.map(|other| (*other, share(table.monomial(factor, *other))));
            let base =
                Linear::new(others.chain([(factor, Rational::ONE)]).collect(), share(factor));
            rest = rest.plus(&-&own, &table.expanded(&base, &base));
            bases.push(base);
        }
    }
    bases
}

/// (a ± k·b)² for two factors of one product, where k² is the ratio of their squares' weights, or 1 if the
/// sum has neither square: for the law of cosines, and for sin a·sin b + cos a·cos b.
fn paired(table: &Table, sum: &Linear) -> Vec<Linear> {
    let mut pairs = BTreeSet::new();
    for factors in monomials(table, sum) {
        pairs.extend(factors.iter().flat_map(|a| factors.range(a..).skip(1).map(|b| [*a, *b])));
    }
    let is_wave =
        |term| matches!(*table.shape(term), Shape::Apply(Function::Sin | Function::Cos, _));
    let ratio = |[a, b]: [Term; 2]| {
        let [first, second] = [a, b].map(|it| weight(sum, table.monomial(it, it)));
        if !first.is_positive() || !second.is_positive() {
            return (is_wave(a) && is_wave(b)).then_some(Rational::ONE);
        }
        let root = Function::Power(Rational::new(1, 2))
            .enclose(&Interval::point(second / first), PRECISION)?;
        root.as_point().cloned()
    };
    let bases = pairs.into_iter().filter_map(|[a, b]| {
        let k = ratio([a, b])?;
        Some([-&k, k].map(|k| Linear::new(vec![(a, Rational::ONE), (b, k)], Rational::ZERO)))
    });
    bases.flatten().collect()
}
