//! Ellipsoids for coordinates that turn with little or no damping, where no polygon will do.

use nalgebra::{DMatrix, DVector};
use opacert_lp::{Affine, Equations, Row, solve_equations};
use opacert_model::{Expr, Function, Graph, Rational};
use opacert_numeric::decimal::simplest;

use super::pair::{Clause, Pair, Stage};
use super::samples::Point;

const MOST_COORDINATES: usize = 4;
/// The shape is the sum of the squares along a run, over 2 to this power of steps.
const DOUBLINGS: usize = 12;
/// The relative errors of a shape's numbers that are tried.
const ROUNDINGS: [f64; 3] = [1e-2, 1e-3, 1e-5];
/// What is added to a bound, as a share of it.
const ROOM: f64 = 0.01;

/// `offsets' · shape · offsets ≤ level`, where each offset is a variable less its value at rest.
pub struct Ellipsoid {
    variables: Vec<usize>,
    offsets: Vec<Affine>,
    shape: DMatrix<Rational>,
    level: Rational,
}

fn floats(matrix: &DMatrix<Rational>) -> DMatrix<f64> {
    matrix.map(|entry| entry.to_f64())
}

impl Ellipsoid {
    /// One around the starts, for those of the coordinates whose steps are affine in themselves alone.
    pub fn new(pair: &Pair, coordinates: &[usize]) -> Option<Self> {
        let step = |&at: &usize| Some((at, pair.affine(pair.value(Stage::Step, at))?));
        let mut steps: Vec<(usize, Affine)> = coordinates.iter().filter_map(step).collect();
        let leans_on_others = |steps: &[(usize, Affine)], step: &Affine| {
            step.weights.keys().any(|used| steps.iter().all(|(own, _)| own != used))
        };
        steps.retain(|(variable, step)| step.weights.keys().any(|used| used != variable));
        while let Some(open) = steps.iter().position(|(_, step)| leans_on_others(&steps, step)) {
            steps.remove(open);
        }
        let size = Some(steps.len()).filter(|size| (2..=MOST_COORDINATES).contains(size))?;
        let moves = steps.iter().map(|(variable, step)| step.minus(&Affine::term(*variable)));
        let at_rest = moves.map(|it| Row::equal_to_zero(Vec::from_iter(it.weights), it.constant));
        let rest = solve_equations(at_rest.collect(), vec![Rational::ZERO; pair.plant.step()]);

        let (variables, steps): (Vec<usize>, Vec<Affine>) = steps.into_iter().unzip();
        let matrix = DMatrix::from_fn(size, size, |to, from| steps[to].weight(variables[from]));
        let shape =
            shape(&matrix, DVector::from_fn(size, |at, _| pair.plant.width(variables[at])))?;
        let offsets = variables.iter().map(|at| Affine::term(*at).shifted(-&rest[*at])).collect();
        let ellipsoid = Self { variables, offsets, shape, level: Rational::ZERO };
        let starts = pair.samples.points.iter().filter(|point| pair.samples.is_start(point));
        let level = starts.map(|start| ellipsoid.level_beyond(pair, start)).fold(0.0, f64::max);
        Some(Self {
            level: simplest((1.0 + ROOM) * level, (1.0 + 3.0 * ROOM) * level),
            ..ellipsoid
        })
    }

    fn combined(&self, weights: impl IntoIterator<Item = Rational>) -> Affine {
        let terms = weights.into_iter().zip(&self.offsets);
        terms.fold(Affine::default(), |sum, (weight, offset)| sum.plus(&weight, offset))
    }

    /// The level of a start, or of the tangent plane at the start that goes furthest in its direction.
    fn level_beyond(&self, pair: &Pair, start: &Point) -> f64 {
        let start = DVector::from_vec(self.offsets.iter().map(|offset| offset.at(start)).collect());
        let slopes = floats(&self.shape) * &start;
        let form =
            self.combined(slopes.iter().map(|it| Rational::from_f64(*it).unwrap_or_default()));
        let level = slopes.dot(&start);
        let peak = pair.above(level, &pair.goal_for(Stage::Start, &[form]), &[], None);
        peak.filter(|_| level > 0.0).map_or(level, |peak| peak.value.powi(2) / level)
    }

    /// The bound √(level · w' shape⁻¹ w) that it puts on a form, if that is in its coordinates alone.
    pub fn bound(&self, form: &Affine) -> Option<Clause> {
        let exact = || self.variables.iter().map(|variable| form.weight(*variable));
        let centred = Some(self.combined(exact())).filter(|it| it.weights == form.weights)?;
        let weights = DVector::from_vec(exact().map(|weight| weight.to_f64()).collect());
        let square = floats(&self.shape).cholesky()?.solve(&weights).dot(&weights);
        let reach = (1.0 + 0.1 * ROOM) * (self.level.to_f64() * square).sqrt();
        Some(vec![centred.shifted(-Rational::from_f64(reach)?)])
    }

    /// A formula that is at most zero inside it.
    pub fn excess(&self, graph: &mut Graph) -> Expr {
        let offsets: Vec<Expr> = self.offsets.iter().map(|offset| offset.build(graph)).collect();
        let mut terms = Vec::new();
        for (row, offset) in offsets.iter().enumerate() {
            let square = graph.apply(Function::Power(2.into()), *offset);
            terms.push((self.shape[(row, row)].clone(), square));
            for (column, other) in offsets[..row].iter().enumerate() {
                let weight = Rational::from(2) * &self.shape[(row, column)];
                terms.push((weight, graph.product(*other, *offset)));
            }
        }
        graph.sum(terms, -&self.level)
    }
}

/// A positive definite P that the step A keeps exactly, A'PA = P, or else one that it shrinks.
/// It is near Σ (Aᵏ)'DAᵏ, which Smith's method sums by doubling; D has the widths at 1.
fn shape(matrix: &DMatrix<Rational>, widths: DVector<f64>) -> Option<DMatrix<Rational>> {
    let (size, step) = (widths.len(), floats(matrix));
    let mut sum = DMatrix::from_diagonal(&widths.map(|width| width.powi(-2)));
    let mut power = step.clone();
    for _ in 0..DOUBLINGS {
        sum = &sum + power.transpose() * &sum * &power;
        power = &power * &power;
    }
    sum /= sum[(0, 0)];
    let entry = |row: usize, column: usize| row.max(column) * size + row.min(column);
    let places = || (0..size * size).map(|place| (place / size, place % size));
    let mut kept = Equations::default();
    for (row, column) in places().filter(|(row, column)| column <= row) {
        let term = |(a, b)| (entry(a, b), &matrix[(a, row)] * &matrix[(b, column)]);
        let change = places().map(term).chain([(entry(row, column), -Rational::ONE)]);
        kept.add(&Affine::from_iter(change).weights);
    }
    let is_definite = |form: DMatrix<f64>| form.sum().is_finite() && form.cholesky().is_some();
    ROUNDINGS.into_iter().find_map(|rounding| {
        let near = DMatrix::from_fn(size, size, |a, b| {
            let value = sum[(a.max(b), a.min(b))];
            let error = rounding * (sum[(a, a)] * sum[(b, b)]).sqrt();
            simplest(value - error, value + error)
        });
        let exact = DMatrix::from_fn(size, size, |a, b| {
            kept.solution(entry(a, b)).into_iter().map(|(free, share)| share * &near[free]).sum()
        });
        let form = floats(&near);
        let shrinks = is_definite(&form - step.transpose() * &form * &step) && is_definite(form);
        if is_definite(floats(&exact)) { Some(exact) } else { shrinks.then_some(near) }
    })
}
