//! Products of two inequalities, and squares, that cut a point off.

use nalgebra::{DMatrix, DVector};
use opacert_kernel::{Linear, Term};
use opacert_lp::Row;
use opacert_numeric::decimal::{rounded, shortest};
use rustc_hash::FxHashMap;

use super::Algebra;
use crate::atoms::Atoms;
use crate::fact::Fact;
use crate::relaxation::{Entry, Origin};

const MAX_POOL: usize = 120;
const MAX_IN_TRIPLES: usize = 30;
const MAX_TERMS: usize = 12;
const CUTS_PER_ROUND: usize = 16;
const POWER_ITERATIONS: usize = 200;

/// The inequalities that are multiplied with each other.
pub struct Pool {
    /// Each with its row, scaled to vary by about 1.
    facts: Vec<(Fact, Row<f64>)>,
    /// Products of two facts, by their places, for multiplying with a third.
    pairs: Vec<([usize; 2], Row<f64>)>,
    factors: Vec<usize>,
    /// The column of the product of two columns.
    products: FxHashMap<(usize, usize), usize>,
}

impl Algebra {
    /// The inequalities that can be written in the basis and mention one of the factors.
    pub fn pool(&self, atoms: &Atoms, factors: &[Term]) -> Pool {
        let relaxation = &atoms.relaxation;
        let is_wanted =
            |term: &Term| atoms.table.factors(*term).iter().any(|factor| factors.contains(factor));
        let is_near: Vec<bool> = relaxation
            .terms()
            .map(|term| is_wanted(&term) || self.basis.spanning(term).iter().any(is_wanted))
            .collect();
        let touches = |row: &Row<f64>| {
            row.weights.len() <= MAX_TERMS && row.weights.iter().any(|(column, _)| is_near[*column])
        };

        let columns = (0..relaxation.width()).filter(|column| atoms.factors(*column).len() == 1);
        let spans = columns
            .map(|column| relaxation.span_of(column))
            .chain(atoms.twins.iter().map(|twin| twin.gap));
        let spans =
            spans.map(|span| &relaxation.spans[span]).filter(|span| touches(&span.form.row));
        let mut entries: Vec<_> = relaxation
            .entries()
            .filter(|entry| entry.origin != Origin::Identity && touches(&entry.row))
            .collect();
        entries.sort_by_key(|entry| !matches!(entry.origin, Origin::Given(_)));
        let rows = entries.into_iter().flat_map(Entry::facts).cloned();

        let factors: Vec<usize> =
            factors.iter().filter_map(|it| relaxation.column_of(*it)).collect();
        let mut pool =
            Pool { facts: Vec::new(), pairs: Vec::new(), factors, products: products_of(atoms) };
        for fact in spans.flat_map(|span| span.real_facts()).chain(rows) {
            let (reduced, _) = self.basis.reduction(&fact.inequality().value);
            let Some(mut row) = relaxation.row_of(&reduced) else { continue };
            let scale = relaxation.scale_of(&row);
            row.weights.iter_mut().for_each(|(_, weight)| *weight /= scale);
            row.constant /= scale;
            let is_usable = !row.weights.is_empty() && pool.can_multiply(&row);
            if is_usable && pool.facts.len() < MAX_POOL && pool.facts.iter().all(|it| it.1 != row) {
                pool.facts.push((self.basis.reduced(&fact), row));
            }
        }
        let is_linear = |place: &usize| {
            pool.facts[*place].1.weights.iter().all(|(column, _)| atoms.factors(*column).len() == 1)
        };
        let linear = Vec::from_iter((0..pool.facts.len()).filter(is_linear).take(MAX_IN_TRIPLES));
        for (place, &first) in linear.iter().enumerate() {
            for &second in &linear[place..] {
                let row = pool.product(&pool.facts[first].1, &pool.facts[second].1);
                pool.pairs.extend(
                    row.filter(|row| pool.can_multiply(row)).map(|row| ([first, second], row)),
                );
            }
        }
        pool
    }
}

/// For every way to write a monomial as a product of two columns.
fn products_of(atoms: &Atoms) -> FxHashMap<(usize, usize), usize> {
    let columns: FxHashMap<Vec<Term>, usize> =
        (0..atoms.list.len()).map(|column| (atoms.factors(column), column)).collect();
    let mut products = FxHashMap::default();
    for (factors, column) in columns.iter().filter(|(factors, _)| (2..=6).contains(&factors.len()))
    {
        for subset in 1..(1 << factors.len()) - 1 {
            let [left, right] = [1, 0].map(|bit| {
                let half =
                    factors.iter().enumerate().filter(|(place, _)| subset >> place & 1 == bit);
                columns.get(&half.map(|(_, factor)| *factor).collect::<Vec<_>>()).copied()
            });
            products.extend(left.zip(right).map(|pair| (pair, *column)));
        }
    }
    products
}

impl Pool {
    /// Adds the rows that the point breaks most, as cuts of `column`. Returns whether there were any.
    pub fn cut(&self, atoms: &mut Atoms, column: usize, point: &[f64]) -> bool {
        let mut broken = Vec::new();
        for (place, (_, a)) in self.facts.iter().enumerate() {
            let singles =
                self.facts.iter().zip(0..).skip(place).map(|((_, b), other)| (b, other, None));
            let pairs = self.pairs.iter().filter(|([_, last], _)| *last <= place);
            for (b, second, third) in singles.chain(pairs.map(|([i, j], b)| (b, *i, Some(*j)))) {
                let value = self.product_at(a, b, point).filter(|value| *value < -1e-10);
                broken.extend(value.map(|value| (value, [Some(place), Some(second), third])));
            }
        }
        broken.sort_by(|a, b| a.0.total_cmp(&b.0));
        let table = atoms.table;
        let products = broken.iter().take(CUTS_PER_ROUND).filter_map(|(_, places)| {
            let mut facts = places.iter().flatten().map(|place| &self.facts[*place].0);
            let first = facts.next()?.clone();
            facts.try_fold(first, |product, fact| product.product(table, fact))
        });
        let square =
            self.negative_square(atoms, point).and_then(|value| Fact::square(table, value));
        products.chain(square).filter(|fact| atoms.add_cut(column, fact.clone(), point)).count() > 0
    }

    /// Whether each of its columns has a product with one of the factors.
    fn can_multiply(&self, row: &Row<f64>) -> bool {
        let has_product =
            |column| self.factors.iter().any(|it| self.products.contains_key(&(column, *it)));
        row.weights.iter().all(|(column, _)| has_product(*column))
    }

    /// A column may come twice in it. `None` if a monomial has no column.
    fn product(&self, a: &Row<f64>, b: &Row<f64>) -> Option<Row<f64>> {
        let mut weights: Vec<_> =
            b.weights.iter().map(|(column, weight)| (*column, a.constant * weight)).collect();
        for (left, weight) in &a.weights {
            weights.push((*left, weight * b.constant));
            for (right, factor) in &b.weights {
                weights.push((*self.products.get(&(*left, *right))?, weight * factor));
            }
        }
        Some(Row::at_least_zero(weights, a.constant * b.constant))
    }

    /// The product, with each monomial at its column's value. `None` if one has no column.
    fn product_at(&self, a: &Row<f64>, b: &Row<f64>, point: &[f64]) -> Option<f64> {
        let mut value =
            a.constant * b.value_at(point) + b.constant * (a.value_at(point) - a.constant);
        for (left, weight) in &a.weights {
            for (right, factor) in &b.weights {
                value += weight * factor * point[*self.products.get(&(*left, *right))?];
            }
        }
        Some(value)
    }

    /// A sum of factors whose square the point makes negative: the lowest eigenvector of what
    /// the point takes for their covariance.
    fn negative_square(&self, atoms: &Atoms, point: &[f64]) -> Option<Linear> {
        let width = |column: &usize| atoms.relaxation.column(*column).width();
        let factors: Vec<usize> =
            self.factors.iter().copied().filter(|column| width(column) > 0.0).collect();
        let entry = |a: &usize, b: &usize| {
            let product = point[*self.products.get(&(*a, *b))?];
            Some((product - point[*a] * point[*b]) / (width(a) * width(b)))
        };
        let entries = factors.iter().flat_map(|a| factors.iter().map(move |b| entry(a, b)));
        let matrix =
            DMatrix::from_vec(factors.len(), factors.len(), entries.collect::<Option<_>>()?);
        let shift = matrix.norm();
        let mut vector = DVector::from_fn(factors.len(), |place, _| 1.0 / (1.5 + place as f64));
        for _ in 0..POWER_ITERATIONS {
            vector = shift * &vector - &matrix * &vector;
            vector /= Some(vector.amax()).filter(|length| *length > 0.0)?;
        }
        let (mut terms, mut centre) = (Vec::new(), 0.0);
        for (column, entry) in factors.iter().zip(&vector) {
            let weight = rounded((entry * 1e4).round() / width(column), 4);
            centre += weight * point[*column];
            terms.push((atoms.relaxation.term(*column), shortest(weight)));
        }
        Some(Linear::new(terms, shortest(-centre.round())))
    }
}
