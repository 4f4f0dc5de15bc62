//! Ellipsoids for coordinates that turn with little or no damping, where no polygon will do.

use nalgebra::{DMatrix, DVector};
use opacert_lp::{Affine, Row, solve_equations};
use opacert_model::{Expr, Function, Graph, Rational};
use opacert_numeric::decimal::simplest;

use super::pair::{Clause, Pair, Stage};
use crate::algebra::{Equations, Vector};
use crate::maximiser::float_row;

const MOST_COORDINATES: usize = 4;
/// The shape is the sum of the squares along a run, over 2 to this power of steps.
const DOUBLINGS: usize = 12;
/// The relative errors of a shape's numbers that are tried.
const ROUNDINGS: [f64; 3] = [1e-2, 1e-3, 1e-5];
/// What is added to a bound, as a share of it.
const ROOM: f64 = 0.01;

/// `offsets' · shape · offsets ≤ level`, where each offset is a coordinate less its value at rest.
pub struct Ellipsoid {
    offsets: Vec<Affine>,
    shape: Vec<Vec<Rational>>,
    level: Rational,
}

fn floats(rows: &[Vec<Rational>]) -> DMatrix<f64> {
    DMatrix::from_fn(rows.len(), rows.len(), |row, column| rows[row][column].to_f64())
}

impl Ellipsoid {
    /// One around the starts, for those of the coordinates whose steps are affine in themselves alone.
    pub fn new(pair: &Pair, coordinates: &[usize]) -> Option<Self> {
        let step = |variable: &usize| {
            Some((
                *variable,
                Affine::of(pair.maximiser.graph(), pair.value(Stage::Step, *variable))?,
            ))
        };
        let mut steps: Vec<(usize, Affine)> = coordinates.iter().filter_map(step).collect();
        let leans_on_others = |steps: &[(usize, Affine)], step: &Affine| {
            step.weights.keys().any(|used| steps.iter().all(|(own, _)| own != used))
        };
        steps.retain(|(variable, step)| step.weights.keys().any(|used| used != variable));
        while let Some(open) = steps.iter().position(|(_, step)| leans_on_others(&steps, step)) {
            steps.remove(open);
        }
        if !(2..=MOST_COORDINATES).contains(&steps.len()) {
            return None;
        }
        let weights = |step: &Affine| {
            steps
                .iter()
                .map(|(variable, _)| step.weights.get(variable).cloned().unwrap_or_default())
                .collect()
        };
        let matrix: Vec<Vec<Rational>> = steps.iter().map(|(_, step)| weights(step)).collect();
        let at_rest = matrix.iter().zip(&steps).enumerate().map(|(index, (row, (_, step)))| {
            let mut weights: Vec<_> = row.iter().cloned().enumerate().collect();
            weights[index].1 -= Rational::ONE;
            Row::equal_to_zero(weights, step.constant.clone())
        });
        let rest = solve_equations(at_rest.collect(), vec![Rational::ZERO; steps.len()]);
        let offset = |((variable, _), rest): (&(usize, Affine), Rational)| Affine {
            weights: [(*variable, Rational::ONE)].into(),
            constant: -rest,
        };
        let widths: Vec<f64> =
            steps.iter().map(|(variable, _)| pair.plant.width(*variable)).collect();
        let mut ellipsoid = Self {
            offsets: steps.iter().zip(rest).map(offset).collect(),
            shape: shape(&matrix, &widths)?,
            level: Rational::ZERO,
        };
        let level = ellipsoid.highest_start(pair);
        ellipsoid.level = simplest((1.0 + ROOM) * level, (1.0 + 3.0 * ROOM) * level);
        Some(ellipsoid)
    }

    /// Over the sampled starts, and those that go furthest in their directions.
    fn highest_start(&self, pair: &Pair) -> f64 {
        let (shape, rows): (_, Vec<_>) = (
            floats(&self.shape),
            self.offsets.iter().map(|offset| float_row(offset, 1.0)).collect(),
        );
        let offsets = |point: &Vec<f64>| {
            DVector::from_iterator(rows.len(), rows.iter().map(|row| row.value_at(point)))
        };
        let furthest = |start: DVector<f64>| {
            let (slopes, mut form) = (&shape * &start, Affine::default());
            let level = slopes.dot(&start);
            self.offsets.iter().zip(&slopes).for_each(|(offset, slope)| {
                form.add(&Rational::from_f64(*slope).unwrap_or_default(), offset)
            });
            let peak = pair.maximise(&pair.goal_for(Stage::Start, &[form]), &[], level, None);
            peak.filter(|_| level > 0.0).map_or(level, |peak| peak.value.powi(2) / level)
        };
        pair.samples.starts().map(offsets).map(furthest).fold(0.0, f64::max)
    }

    /// The bound that it puts on a form, if that is in its coordinates alone.
    pub fn bound(&self, form: &Affine) -> Option<Clause> {
        let (mut centred, mut weights) = (Affine::default(), Vec::new());
        for offset in &self.offsets {
            let weight = offset
                .weights
                .keys()
                .find_map(|variable| form.weights.get(variable))
                .cloned()
                .unwrap_or_default();
            centred.add(&weight, offset);
            weights.push(weight.to_f64());
        }
        let weights =
            Some(DVector::from_vec(weights)).filter(|_| centred.weights == form.weights)?;
        let reach = (self.level.to_f64()
            * floats(&self.shape).cholesky()?.solve(&weights).dot(&weights))
        .sqrt();
        centred.constant -= Rational::from_f64((1.0 + 0.1 * ROOM) * reach)?;
        Some(vec![centred])
    }

    /// A formula that is at most zero inside it.
    pub fn excess(&self, graph: &mut Graph) -> Expr {
        let offsets: Vec<Expr> = self.offsets.iter().map(|offset| offset.build(graph)).collect();
        let mut terms = Vec::new();
        for (row, offset) in offsets.iter().enumerate() {
            terms.push((
                self.shape[row][row].clone(),
                graph.apply(Function::Power(2.into()), *offset),
            ));
            terms.extend((0..row).map(|column| {
                (
                    Rational::from(2) * &self.shape[row][column],
                    graph.product(offsets[column], *offset),
                )
            }));
        }
        graph.sum(terms, -&self.level)
    }
}

/// A positive definite form that the step keeps exactly, or else one that it shrinks.
fn shape(matrix: &[Vec<Rational>], widths: &[f64]) -> Option<Vec<Vec<Rational>>> {
    let (size, step) = (matrix.len(), floats(matrix));
    let (mut sum, mut power) = (
        DMatrix::from_diagonal(&DVector::from_iterator(
            size,
            widths.iter().map(|width| width.powi(-2)),
        )),
        step.clone(),
    );
    for _ in 0..DOUBLINGS {
        sum = &sum + power.transpose() * &sum * &power;
        power = &power * &power;
    }
    sum /= sum[(0, 0)];
    let entry = |row: usize, column: usize| row.max(column) * size + row.min(column);
    let mut kept = Equations::default();
    for (row, column) in (0..size).flat_map(|row| (0..=row).map(move |column| (row, column))) {
        let mut change = Vector::from([(entry(row, column), -Rational::ONE)]);
        for (left, right) in (0..size).flat_map(|left| (0..size).map(move |right| (left, right))) {
            *change.entry(entry(left, right)).or_default() +=
                &matrix[left][row] * &matrix[right][column];
        }
        kept.add(&change);
    }
    let table = |value: &dyn Fn(usize) -> Rational| -> Vec<Vec<Rational>> {
        (0..size).map(|row| (0..size).map(|column| value(entry(row, column))).collect()).collect()
    };
    let is_definite = |form: DMatrix<f64>| {
        form.iter().all(|entry| entry.is_finite()) && form.cholesky().is_some()
    };
    ROUNDINGS.into_iter().find_map(|rounding| {
        let rounded = |entry: usize| {
            let (row, column) = (entry / size, entry % size);
            let error = rounding * (sum[(row, row)] * sum[(column, column)]).sqrt();
            simplest(sum[(row, column)] - error, sum[(row, column)] + error)
        };
        let exact = table(&|entry| {
            kept.solution(entry).into_iter().map(|(free, share)| share * rounded(free)).sum()
        });
        let (near, form) = (table(&rounded), floats(&table(&rounded)));
        let shrinks = is_definite(&form - step.transpose() * &form * &step) && is_definite(form);
        if is_definite(floats(&exact)) { Some(exact) } else { shrinks.then_some(near) }
    })
}
