//! The directions of templates, from few to many.

use std::f64::consts::PI;

use nalgebra::{DMatrix, DVector, Schur};
use opacert_lp::Affine;
use opacert_model::{Expr, Rational};
use opacert_numeric::decimal::{recognise, simplest};

use super::pair::{Pair, Stage};
use crate::tuning::{INVERSE_SHIFT, MODE_ERROR, NEARLY_REAL, NOISE, SCHUR_TOLERANCE};

/// The most coordinates that are combined in pairs, and the most whose modes are computed.
const MOST_PAIRED: usize = 5;
const MOST_MODES: usize = 16;
const MOST_SIDES: usize = 64;
/// The directions in each plane, for two, three and four coordinates.
const FANS: [usize; 3] = [20, 8, 4];

pub fn unit(variable: usize) -> Affine {
    Affine { weights: [(variable, Rational::ONE)].into(), ..Affine::default() }
}

/// Each form and its negative, without constants, zeros and multiples of earlier ones.
fn both_ways(forms: impl IntoIterator<Item = Affine>) -> Vec<Affine> {
    let mut distinct: Vec<Affine> = Vec::new();
    for form in forms {
        let Some((_, last)) = form.weights.last_key_value() else { continue };
        for sign in [Rational::ONE, -Rational::ONE] {
            let mut scaled = form.scaled(&(sign / last));
            scaled.constant = Rational::ZERO;
            if !distinct.contains(&scaled) {
                distinct.push(scaled);
            }
        }
    }
    distinct
}

pub fn offsets(pair: &Pair) -> Vec<usize> {
    pair.free
        .iter()
        .copied()
        .filter(|variable| pair.plant.decoy_states().contains(variable))
        .collect()
}

pub fn own_states(pair: &Pair) -> Vec<usize> {
    pair.free.iter().copied().filter(|variable| pair.plant.states().contains(variable)).collect()
}

fn affine_among(pair: &Pair, values: impl IntoIterator<Item = Expr>) -> Vec<Affine> {
    values.into_iter().filter_map(|value| Affine::of(pair.maximiser.graph(), value)).collect()
}

/// The decoy's offsets, the tied ones too, and the differences of the outputs.
pub fn of_the_offsets(pair: &Pair) -> Vec<Affine> {
    let goals =
        pair.goals.iter().filter(|goal| goal.stage == Stage::Now && goal.objective.given.is_none());
    let outputs = affine_among(pair, goals.map(|goal| goal.objective.parts[0].terms[0].1));
    let all =
        affine_among(pair, pair.plant.decoy_states().map(|offset| pair.value(Stage::Now, offset)));
    both_ways(all.into_iter().chain(outputs))
}

/// Also the states of the secret run and of the decoy.
pub fn of_the_states(pair: &Pair) -> Vec<Affine> {
    let own = affine_among(pair, pair.plant.states().map(|state| pair.value(Stage::Now, state)));
    let decoy = affine_among(pair, pair.decoy_state.iter().copied());
    both_ways(of_the_offsets(pair).into_iter().chain(own).chain(decoy))
}

/// Also the modes of the step, and sums and differences of two offsets or of two states.
pub fn of_the_modes(pair: &Pair) -> Vec<Affine> {
    let (own, offsets, mut forms) = (own_states(pair), offsets(pair), of_the_states(pair));
    for variables in
        [&offsets, &own].into_iter().filter(|variables| (2..=MOST_MODES).contains(&variables.len()))
    {
        forms.extend(modes(pair, variables).unwrap_or_default());
    }
    let moving = if offsets.is_empty() { own } else { offsets };
    for (index, first) in moving.iter().enumerate().filter(|_| moving.len() <= MOST_PAIRED) {
        for second in &moving[..index] {
            let ratio = pair.samples.spread(*first) / pair.samples.spread(*second);
            let ratio = simplest(0.8 * ratio, 1.25 * ratio);
            forms.extend([-&ratio, ratio].map(|ratio| Affine {
                weights: [(*first, Rational::ONE), (*second, ratio)].into(),
                ..Affine::default()
            }));
        }
    }
    both_ways(forms)
}

/// Also a fan of directions in each plane of two offsets or of two states, spaced evenly around the
/// samples. A nonlinear step has no one set of modes. The decoy's own states get the same rows as the
/// secret run's.
pub fn of_the_planes(pair: &Pair) -> Vec<Affine> {
    let mut forms = of_the_modes(pair);
    for mut block in [offsets(pair), own_states(pair)] {
        block.retain(|variable| !pair.plant.is_discrete(*variable));
        let Some(count) = block.len().checked_sub(2).and_then(|index| FANS.get(index)) else {
            continue;
        };
        for (index, second) in block.iter().enumerate() {
            block[..index]
                .iter()
                .for_each(|first| forms.extend(fan(pair, [*first, *second], *count)));
        }
    }
    let of_the_decoy = |form: &Affine| {
        form.weights.iter().try_fold(Affine::default(), |mut sum, (state, weight)| {
            sum.add(weight, &Affine::of(pair.maximiser.graph(), *pair.decoy_state.get(*state)?)?);
            Some(sum)
        })
    };
    let mirrored: Vec<Affine> = forms.iter().filter_map(of_the_decoy).collect();
    both_ways(forms.into_iter().chain(mirrored))
}

fn fan(pair: &Pair, plane: [usize; 2], count: usize) -> Vec<Affine> {
    // Runs dwell near rest, so each sample counts by its squared distance from the middle.
    let widths = plane.map(|variable| pair.samples.spread(variable));
    let mut moments = DMatrix::identity(2, 2) * f64::MIN_POSITIVE;
    for point in &pair.samples.points {
        let offset = DVector::from_fn(2, |index, _| {
            let (least, most) = pair.samples.extent[plane[index]];
            (point[plane[index]] - 0.5 * (least + most)) / widths[index]
        });
        moments += &offset * offset.transpose() * offset.norm_squared();
    }
    let evened = &moments / moments.trace() + DMatrix::identity(2, 2) * 0.02;
    let Some(frame) = evened.cholesky().and_then(|factor| factor.l().transpose().try_inverse())
    else {
        return Vec::new();
    };
    let direction = |index: usize| {
        let angle = PI * (index as f64 + 0.5) / count as f64;
        shortened(
            &(&frame * DVector::from_vec(vec![angle.cos(), angle.sin()])),
            &plane,
            &widths,
            0.01,
        )
    };
    (0..count).map(direction).collect()
}

/// Directions that a step only shrinks, to first order at the middle of the samples: a left
/// eigenvector for each real eigenvalue, and the sides of a polygon for each complex pair.
fn modes(pair: &Pair, variables: &[usize]) -> Option<Vec<Affine>> {
    let points = &pair.samples.points;
    let mean = |variable: usize| {
        points.iter().map(|point| point[variable]).sum::<f64>() / points.len() as f64
    };
    let middle: Vec<f64> = (0..points[0].len()).map(mean).collect();
    let (mut next, size) = (pair.next.borrow_mut(), variables.len());
    let widths: Vec<f64> = variables.iter().map(|variable| pair.plant.width(*variable)).collect();
    next.run(&middle);
    let mut transposed = DMatrix::zeros(size, size);
    for (row, variable) in variables.iter().enumerate() {
        let gradient = next.gradient([(*variable, 1.0)], middle.len());
        (0..size).for_each(|column| {
            transposed[(column, row)] = gradient[variables[column]] * widths[column] / widths[row]
        });
    }
    if !transposed.iter().all(|entry: &f64| entry.is_finite()) {
        return None;
    }
    let eigenvalues =
        Schur::try_new(transposed.clone(), SCHUR_TOLERANCE, 1000)?.complex_eigenvalues();
    let mut directions = Vec::new();
    for (real, imaginary) in eigenvalues
        .iter()
        .map(|value| (value.re, value.im))
        .filter(|(_, imaginary)| *imaginary >= 0.0)
    {
        let identity = DMatrix::<f64>::identity(size, size);
        let shifted = &transposed - &identity * real;
        if imaginary < NEARLY_REAL {
            directions.extend(null_vector(shifted));
        } else if let Some(first) = null_vector(&shifted * &shifted + identity * imaginary.powi(2))
        {
            let (second, sides) = (
                &shifted * &first / imaginary,
                sides(real.hypot(imaginary), imaginary.atan2(real)),
            );
            let angles = (0..sides / 2).map(|side| 2.0 * PI * side as f64 / sides as f64);
            directions.extend(angles.map(|angle| &first * angle.cos() + &second * angle.sin()));
        }
    }
    Some(
        directions
            .iter()
            .map(|direction| shortened(direction, variables, &widths, MODE_ERROR))
            .collect(),
    )
}

/// By inverse iteration: v ← (M + εI)⁻¹v, normalised.
fn null_vector(matrix: DMatrix<f64>) -> Option<DVector<f64>> {
    let size = matrix.nrows();
    let factors = (matrix + DMatrix::identity(size, size) * INVERSE_SHIFT).lu();
    let start = DVector::from_fn(size, |row, _| (1.0 + row as f64).sqrt());
    let vector = (0..3).try_fold(start, |vector, _| Some(factors.solve(&vector)?.normalize()))?;
    vector.iter().all(|entry| entry.is_finite()).then_some(vector)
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
fn shortened(
    direction: &DVector<f64>,
    variables: &[usize],
    widths: &[f64],
    rounding: f64,
) -> Affine {
    let last = (0..variables.len())
        .rfind(|index| direction[*index].abs() > rounding * direction.amax())
        .unwrap_or(0);
    let weight = |index: usize| {
        let unit = widths[last] / widths[index] / direction[last];
        let (value, size) = (direction[index] * unit, (direction.amax() * unit).abs());
        let exact = recognise(value, 10.0 * NOISE * size);
        (
            variables[index],
            exact.unwrap_or_else(|| simplest(value - rounding * size, value + rounding * size)),
        )
    };
    Affine {
        weights: (0..=last).map(weight).filter(|(_, weight)| !weight.is_zero()).collect(),
        ..Affine::default()
    }
}
