//! Products of two inequalities, and squares, that cut a point off.

use opacert_kernel::{Linear, Term};
use opacert_lp::Row;
use rustc_hash::FxHashMap;

use super::Algebra;
use crate::atoms::Atoms;
use crate::fact::Fact;
use crate::number::{decimal, rounded};
use crate::relaxation::Origin;

const MAX_POOL: usize = 120;
const MAX_TERMS: usize = 12;
const CUTS_PER_ROUND: usize = 16;
const POWER_ITERATIONS: usize = 200;

/// The inequalities that are multiplied with each other.
pub struct Pool {
    /// Each with its row, scaled to vary by about 1.
    facts: Vec<(Fact, Row<f64>)>,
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
        let is_near: Vec<bool> = (0..relaxation.width())
            .map(|column| relaxation.term(column))
            .map(|term| is_wanted(&term) || self.basis.spanning(term).iter().any(is_wanted))
            .collect();
        let touches = |row: &Row<f64>| {
            row.weights.len() <= MAX_TERMS && row.weights.iter().any(|(column, _)| is_near[*column])
        };

        let columns = (0..relaxation.width())
            .filter(|column| atoms.table.factors(relaxation.term(*column)).len() == 1);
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
        let rows = entries
            .into_iter()
            .flat_map(|entry| [&entry.fact].into_iter().chain(&entry.opposite).cloned());

        let products = products_of(atoms);
        let is_factor = |column: &usize| {
            factors
                .iter()
                .filter_map(|factor| relaxation.column_of(*factor))
                .any(|other| products.contains_key(&(*column, other)))
        };
        let mut facts: Vec<(Fact, Row<f64>)> = Vec::new();
        for fact in spans.flat_map(|span| span.facts()).chain(rows) {
            let Some(mut row) =
                relaxation.row_of(&self.basis.reduction(&fact.inequality().value).0)
            else {
                continue;
            };
            let scale = relaxation.scale_of(&row);
            row.weights.iter_mut().for_each(|(_, weight)| *weight /= scale);
            row.constant /= scale;
            let is_usable =
                !row.weights.is_empty() && row.weights.iter().all(|(column, _)| is_factor(column));
            if is_usable && facts.len() < MAX_POOL && facts.iter().all(|(_, known)| *known != row) {
                facts.push((self.basis.reduced(&fact), row));
            }
        }
        let factors = factors.iter().filter_map(|factor| relaxation.column_of(*factor)).collect();
        Pool { facts, factors, products }
    }
}

/// For every way to write a monomial as a product of two columns.
fn products_of(atoms: &Atoms) -> FxHashMap<(usize, usize), usize> {
    let factors_of = |column| atoms.table.factors(atoms.relaxation.term(column));
    let columns: FxHashMap<Vec<Term>, usize> =
        (0..atoms.list.len()).map(|column| (factors_of(column), column)).collect();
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
        for (i, (_, a)) in self.facts.iter().enumerate() {
            for (j, (_, b)) in self.facts.iter().enumerate().skip(i) {
                broken.extend(
                    self.product_at(a, b, point)
                        .filter(|value| *value < -1e-10)
                        .map(|value| (value, i, j)),
                );
            }
        }
        broken.sort_by(|a, b| a.0.total_cmp(&b.0));
        let table = atoms.table;
        let products = broken
            .iter()
            .take(CUTS_PER_ROUND)
            .filter_map(|(_, i, j)| self.facts[*i].0.product(table, &self.facts[*j].0));
        let square =
            self.negative_square(atoms, point).and_then(|value| Fact::square(table, value));
        products.chain(square).filter(|fact| atoms.add_cut(column, fact.clone(), point)).count() > 0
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
            Some(
                (point[*self.products.get(&(*a, *b))?] - point[*a] * point[*b])
                    / (width(a) * width(b)),
            )
        };
        let matrix: Vec<Vec<f64>> = factors
            .iter()
            .map(|a| factors.iter().map(|b| entry(a, b)).collect())
            .collect::<Option<_>>()?;
        let shift = matrix.iter().flatten().map(|entry| entry * entry).sum::<f64>().sqrt();
        let mut vector: Vec<f64> =
            (0..factors.len()).map(|place| 1.0 / (1.5 + place as f64)).collect();
        for _ in 0..POWER_ITERATIONS {
            let next = matrix.iter().zip(&vector).map(|(row, own)| {
                shift * own - row.iter().zip(&vector).map(|(a, b)| a * b).sum::<f64>()
            });
            let next: Vec<f64> = next.collect();
            let length = next.iter().fold(0.0, |length, entry| entry.abs().max(length));
            (length > 0.0).then_some(())?;
            vector = next.iter().map(|entry| entry / length).collect();
        }
        let weights: Vec<f64> = factors
            .iter()
            .zip(vector)
            .map(|(column, entry)| rounded((entry * 1e4).round() / width(column), 4))
            .collect();
        let centre = factors
            .iter()
            .zip(&weights)
            .map(|(column, weight)| weight * point[*column])
            .sum::<f64>();
        let terms = factors
            .iter()
            .zip(weights)
            .map(|(column, weight)| (atoms.relaxation.term(*column), decimal(weight)));
        Some(Linear::new(terms.collect(), decimal(-centre.round())))
    }
}
