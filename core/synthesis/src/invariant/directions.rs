//! The directions of templates, from few to many.

use std::f64::consts::PI;

use nalgebra::{Complex, DMatrix, DVector, Matrix2, Schur, Vector2};
use opacert_lp::Affine;
use opacert_model::{Expr, Rational};
use opacert_numeric::decimal::{recognise, simplest};
use rustc_hash::FxHashSet;

use super::pair::{Pair, Stage};
use crate::tuning::{INVERSE_SHIFT, MODE_ERROR, NEARLY_REAL, NOISE, SCHUR_TOLERANCE};

/// The most coordinates that are combined in pairs, and the most whose modes are computed.
const MOST_PAIRED: usize = 5;
const MOST_MODES: usize = 16;
const MOST_SIDES: usize = 64;
/// How many steps a direction is carried ahead.
const DELAYS: usize = 2;
/// The directions in each plane, by the number of coordinates.
const FANS: [usize; 5] = [0, 0, 20, 8, 4];

/// Each form and its negative, without constants, zeros and multiples of earlier ones.
fn both_ways(forms: impl IntoIterator<Item = Affine>) -> Vec<Affine> {
    let (mut distinct, mut seen) = (Vec::new(), FxHashSet::default());
    for form in forms {
        let Some((_, last)) = form.weights.last_key_value() else { continue };
        let unit = Affine { constant: Rational::ZERO, ..form.scaled(&last.pow(-1)) };
        if seen.insert(unit.clone()) {
            distinct.extend([unit.clone(), unit.negated()]);
        }
    }
    distinct
}

/// Each two of the variables, the earlier first.
fn planes(variables: &[usize]) -> impl Iterator<Item = [usize; 2]> {
    (0..variables.len())
        .flat_map(move |at| variables[..at].iter().map(move |it| [*it, variables[at]]))
}

/// The decoy's offsets, the tied ones too, and the differences of the outputs.
pub fn of_the_offsets(pair: &Pair) -> Vec<Affine> {
    let goals = pair.goals.iter().filter(|goal| goal.stage == Stage::Now).map(|it| &it.objective);
    let is_always =
        |given| pair.plant.is_lopsided && pair.formulas.graph.as_truth(given) == Some(true);
    let outputs = goals.filter(|goal| goal.given.is_none_or(is_always)).map(|goal| goal.terms[0]);
    let offsets = pair.plant.decoy_states().map(|offset| pair.value(Stage::Now, offset));
    both_ways(offsets.chain(outputs).filter_map(|value| pair.affine(value)))
}

/// Also the states of the secret run and of the decoy.
pub fn of_the_states(pair: &Pair) -> Vec<Affine> {
    let own: Vec<Expr> = pair.plant.states().map(|state| pair.value(Stage::Now, state)).collect();
    let states = own.iter().chain(&pair.decoy_state).filter_map(|value| pair.affine(*value));
    let mut forms = both_ways(of_the_offsets(pair).into_iter().chain(states));
    // Where the two runs differ in their delays, what is under way is as good as there.
    for _ in 0..if pair.plant.is_lopsided { DELAYS } else { 0 } {
        let later: Vec<Affine> = forms.iter().filter_map(|form| foregone(pair, form)).collect();
        forms = both_ways(forms.into_iter().chain(later));
    }
    forms
}

/// A form's value after a step, if that is affine and no input has a say in it.
fn foregone(pair: &Pair, form: &Affine) -> Option<Affine> {
    let after = form.weights.iter().try_fold(Affine::default(), |sum, (variable, weight)| {
        Some(sum.plus(weight, &pair.affine(pair.value(Stage::Step, *variable))?))
    })?;
    after.weights.keys().all(|it| !pair.plant.inputs().contains(it)).then_some(after)
}

/// Also the modes of the step, and sums and differences of two offsets or of two states.
pub fn of_the_modes(pair: &Pair) -> Vec<Affine> {
    let (blocks, mut forms) = (pair.blocks(), of_the_states(pair));
    for block in blocks.iter().filter(|block| (2..=MOST_MODES).contains(&block.len())) {
        forms.extend(modes(pair, block).unwrap_or_default());
    }
    let moving = &blocks[usize::from(blocks[0].is_empty())];
    for [first, second] in planes(moving).filter(|_| moving.len() <= MOST_PAIRED) {
        let ratio = pair.samples.spread(second) / pair.samples.spread(first);
        let ratio = simplest(0.8 * ratio, 1.25 * ratio);
        forms.extend(
            [-&ratio, ratio].map(|by| Affine::term(second).plus(&by, &Affine::term(first))),
        );
    }
    both_ways(forms)
}

/// Also a fan of directions in each plane of two offsets or of two states, spaced evenly around the
/// samples. A nonlinear step has no one set of modes. The decoy's own states get the same rows as the
/// secret run's.
pub fn of_the_planes(pair: &Pair) -> Vec<Affine> {
    let mut forms = of_the_modes(pair);
    for mut block in pair.blocks() {
        block.retain(|variable| !pair.plant.is_discrete(*variable));
        let Some(count) = FANS.get(block.len()) else { continue };
        forms.extend(planes(&block).filter_map(|plane| fan(pair, plane, *count)).flatten());
    }
    let of_the_decoy = |form: &Affine| {
        form.weights.iter().try_fold(Affine::default(), |sum, (state, weight)| {
            Some(sum.plus(weight, &pair.affine(*pair.decoy_state.get(*state)?)?))
        })
    };
    both_ways(forms.iter().cloned().chain(forms.iter().filter_map(of_the_decoy)))
}

/// The directions L⁻ᵀ(cos θ, sin θ), where LLᵀ holds the second moments of the samples.
fn fan(pair: &Pair, plane: [usize; 2], count: usize) -> Option<Vec<Affine>> {
    let widths = plane.map(|variable| pair.samples.spread(variable));
    let middle = plane.map(|at| pair.samples.extent[at]).map(|(least, most)| 0.5 * (least + most));
    // Runs dwell near rest, so each sample counts by its squared distance from the middle.
    let mut moments = Matrix2::identity() * f64::MIN_POSITIVE;
    for point in &pair.samples.points {
        let offset = Vector2::from_fn(|at, _| (point[plane[at]] - middle[at]) / widths[at]);
        moments += offset * offset.transpose() * offset.norm_squared();
    }
    let evened = moments / moments.trace() + Matrix2::identity() * 0.02;
    let frame = evened.cholesky()?.l().transpose().try_inverse()?;
    let angles = (0..count).map(|index| PI * (index as f64 + 0.5) / count as f64);
    let directions = angles.map(|angle| frame * Vector2::new(angle.cos(), angle.sin()));
    Some(directions.map(|it| shortened(it.as_slice(), &plane, &widths, 0.01)).collect())
}

/// Directions that a step only shrinks, to first order at the middle of the samples: a left
/// eigenvector for each real eigenvalue, and the sides of a polygon for each complex pair.
fn modes(pair: &Pair, variables: &[usize]) -> Option<Vec<Affine>> {
    let (points, size) = (&pair.samples.points, variables.len());
    let mean = |at: usize| points.iter().map(|point| point[at]).sum::<f64>() / points.len() as f64;
    let (middle, mut next): (Vec<f64>, _) =
        ((0..points[0].len()).map(mean).collect(), pair.next.borrow_mut());
    let gradient = |variable: &usize| next.run(&middle).gradient([(*variable, 1.0)], middle.len());
    let gradients: Vec<Vec<f64>> = variables.iter().map(gradient).collect();
    let widths: Vec<f64> = variables.iter().map(|variable| pair.plant.width(*variable)).collect();
    let slope = |from: usize, to: usize| gradients[to][variables[from]] * widths[from] / widths[to];
    let transposed = Some(DMatrix::from_fn(size, size, slope)).filter(|it| it.sum().is_finite())?;
    let (identity, mut directions) = (DMatrix::<f64>::identity(size, size), Vec::new());
    let schur = Schur::try_new(transposed.clone(), SCHUR_TOLERANCE, 1000)?;
    for &Complex { re, im } in schur.complex_eigenvalues().iter().filter(|value| value.im >= 0.0) {
        let shifted = &transposed - &identity * re;
        if im < NEARLY_REAL {
            directions.extend(null_vector(shifted));
        } else if let Some(first) = null_vector(&shifted * &shifted + &identity * im.powi(2)) {
            let (second, sides) = (&shifted * &first / im, sides(re.hypot(im), im.atan2(re)));
            let angles = (0..sides / 2).map(|side| 2.0 * PI * side as f64 / sides as f64);
            directions.extend(angles.map(|angle| &first * angle.cos() + &second * angle.sin()));
        }
    }
    let short = |it: &DVector<f64>| shortened(it.as_slice(), variables, &widths, MODE_ERROR);
    Some(directions.iter().map(short).collect())
}

/// By inverse iteration: v ← (M + εI)⁻¹v, normalised.
fn null_vector(matrix: DMatrix<f64>) -> Option<DVector<f64>> {
    let size = matrix.nrows();
    let factors = (matrix + DMatrix::identity(size, size) * INVERSE_SHIFT).lu();
    let start = DVector::from_fn(size, |row, _| (1.0 + row as f64).sqrt());
    let vector = (0..3).try_fold(start, |vector, _| Some(factors.solve(&vector)?.normalize()))?;
    vector.sum().is_finite().then_some(vector)
}

/// The fewest sides of a regular polygon that a shrinking turn maps well into itself; 0 if too many.
fn sides(shrink: f64, turn: f64) -> usize {
    let fits = |sides: &usize| {
        let half = PI / *sides as f64;
        shrink * (turn % (2.0 * half) - half).cos() / half.cos() <= 0.5 * (1.0 + shrink)
    };
    (4..=MOST_SIDES).step_by(2).find(fits).unwrap_or(0)
}

/// The direction, given per width, with its last weight at 1 and this relative error.
fn shortened(direction: &[f64], variables: &[usize], widths: &[f64], error: f64) -> Affine {
    let largest = direction.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
    let last = direction.iter().rposition(|entry| entry.abs() > error * largest).unwrap_or(0);
    let weight = |index: usize| {
        let unit = widths[last] / widths[index] / direction[last];
        let (value, size) = (direction[index] * unit, (largest * unit).abs());
        let near = || simplest(value - error * size, value + error * size);
        (variables[index], recognise(value, 10.0 * NOISE * size).unwrap_or_else(near))
    };
    (0..=last).map(weight).collect()
}
