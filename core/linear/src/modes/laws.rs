//! Conserved quantities in exact numbers.

use opacert_lp::{Row, solve_equations};
use opacert_model::{Rational, Recurrence};
use opacert_numeric::decimal::{recognise, significant};

/// The error of a law that was found in floats, as a share of its largest weight.
const ERROR: f64 = 1e-9;
/// Exact elimination takes too long on a dense step with more entries than this.
const MOST_ELIMINATED: usize = 2000;

/// Exact rows l with l A = l that span what these do, and are about as long in these units.
pub fn exact(
    recurrence: &Recurrence,
    mut laws: Vec<Vec<f64>>,
    scales: &[f64],
) -> Option<Vec<Vec<Rational>>> {
    // In reduced echelon form the weights of a constant state or a conserved sum are plain numbers.
    let mut pivots = Vec::new();
    for index in 0..laws.len() {
        let size = |j: &usize| (laws[index][*j] * scales[*j]).abs();
        let pivot = (0..scales.len()).max_by(|a, b| size(a).total_cmp(&size(b)))?;
        let law: Vec<f64> = laws[index].iter().map(|it| it / laws[index][pivot]).collect();
        for other in &mut laws {
            let factor = other[pivot];
            other.iter_mut().zip(&law).for_each(|(it, weight)| *it -= factor * weight);
        }
        laws[index] = law;
        pivots.push(pivot);
    }
    let equations = equations(recurrence);
    let holds = |law: &Vec<Rational>| equations.iter().all(|it| it.value_at(law).is_zero());
    let each = laws.iter().zip(pivots).map(|(law, pivot)| {
        let guess =
            law.iter().zip(scales).map(|(weight, scale)| match ERROR * scales[pivot] / scale {
                error if weight.abs() <= error => Rational::ZERO,
                error => recognise(*weight, error).unwrap_or_else(|| significant(*weight, 15)),
            });
        let mut law: Vec<Rational> = guess.collect();
        let entries: usize = equations.iter().map(|it| it.weights.len()).sum();
        if !holds(&law) && entries <= MOST_ELIMINATED {
            law = solve_equations(equations.clone(), law);
        }
        let unit = Rational::from_f64(scales[pivot])?;
        let is_law = holds(&law) && !law[pivot].is_zero();
        is_law.then(|| law.iter().map(|weight| weight / &unit).collect())
    });
    each.collect()
}

/// l (A − I) = 0, column by column. An irrational entry allows no weight on its row.
fn equations(recurrence: &Recurrence) -> Vec<Row<Rational>> {
    let (matrix, mut equations) = (&recurrence.matrix, Vec::new());
    for column in 0..matrix.len() {
        let mut weights = Vec::new();
        for (row, entries) in matrix.iter().enumerate() {
            match entries[column].as_point() {
                Some(entry) if row == column => weights.push((row, entry - Rational::ONE)),
                Some(entry) => weights.push((row, entry.clone())),
                None => {
                    equations.push(Row::equal_to_zero(vec![(row, Rational::ONE)], Rational::ZERO))
                }
            }
        }
        weights.retain(|(_, weight)| !weight.is_zero());
        equations.push(Row::equal_to_zero(weights, Rational::ZERO));
    }
    equations
}
