//! Undamped oscillators in exact numbers: two states that drive each other, with determinant 1.

use nalgebra::DMatrix;
use opacert_lp::{Affine, Row, solve_equations};
use opacert_model::{Rational, Recurrence};
use opacert_numeric::decimal::shortest;

use crate::tuning::AT_ONE;

/// Exact rows L that are about these two, and N by rows, with L A = N L.
pub fn exact(
    recurrence: &Recurrence,
    states: &[usize],
    rows: &[Vec<f64>],
    block: &DMatrix<f64>,
) -> Option<([Vec<Rational>; 2], [Rational; 4])> {
    let entry = |i: usize, j: usize| recurrence.matrix[i][j].as_point().cloned();
    let pairs =
        states.iter().flat_map(|i| states.iter().filter(move |j| i < *j).map(move |j| [*i, *j]));
    let mut pairs = pairs.filter(|[i, j]| {
        !recurrence.matrix[*i][*j].is_zero() && rows[0][*i].hypot(rows[1][*i]) > 0.0
    });
    let (pair, own) = pairs.find_map(|[i, j]| {
        let own @ [a, b, c, d] = &[entry(i, i)?, entry(i, j)?, entry(j, i)?, entry(j, j)?];
        let is_this = ((a + d).to_f64() - block.trace()).abs() < AT_ONE;
        (is_this && a * d - b * c == Rational::ONE).then(|| ([i, j], own.clone()))
    })?;

    // First the rows that are the identity on the pair, and so step by its own entries.
    let (size, mut equations) = (recurrence.matrix.len(), Vec::new());
    for row in 0..2 {
        for &column in states {
            let mut sum = Affine::default();
            for &state in states {
                sum.add(&entry(state, column)?, &Affine::term(row * size + state));
            }
            (0..2).for_each(|other| {
                sum.add(&-&own[2 * row + other], &Affine::term(other * size + column))
            });
            equations.push(Row::equal_to_zero(sum.weights.into_iter().collect(), Rational::ZERO));
        }
        for (place, state) in pair.into_iter().enumerate() {
            let value = Rational::from(i64::from(place == row));
            equations.push(Row::equal_to_zero(vec![(row * size + state, Rational::ONE)], -value));
        }
    }
    let solved = solve_equations(equations.clone(), vec![Rational::ZERO; 2 * size]);
    equations.iter().all(|equation| equation.value_at(&solved).is_zero()).then_some(())?;

    let mix @ [a, b, c, d] =
        &[[0, 0], [0, 1], [1, 0], [1, 1]].map(|[row, place]| shortest(rows[row][pair[place]]));
    let determinant = Some(a * d - b * c).filter(|it| !it.is_zero())?;
    let unmix = [d.clone(), -b, -c, a.clone()].map(|entry| entry / &determinant);
    let mixed = [[a, b], [c, d]].map(|[first, second]| {
        (0..size).map(|at| first * &solved[at] + second * &solved[size + at]).collect()
    });
    Some((mixed, product(&product(mix, &own), &unmix)))
}

fn product(a: &[Rational; 4], b: &[Rational; 4]) -> [Rational; 4] {
    [[0, 0], [0, 1], [2, 0], [2, 1]]
        .map(|[row, column]| &a[row] * &b[column] + &a[row + 1] * &b[column + 2])
}
