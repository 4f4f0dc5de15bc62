//! Each answer on random programs is checked by its own certificate, in exact arithmetic.

use fastrand::Rng;
use opacert_lp::{Constraint, Equations, Lp, Row, Simplex, Status, Vector, solve_equations};
use opacert_model::Rational;

fn form(rng: &mut Rng, columns: usize) -> Vec<(usize, Rational)> {
    let weights = (0..columns).map(|column| (column, Rational::from(rng.i64(-3..=3))));
    weights.filter(|(_, weight)| !weight.is_zero()).collect()
}

fn in_floats(weights: &[(usize, Rational)], units: &[f64]) -> Vec<(usize, f64)> {
    weights.iter().map(|(column, weight)| (*column, weight.to_f64() / units[*column])).collect()
}

/// The constant that is left of `start` plus the weighted constraints, all of which lie in [−4, 4].
fn combined(
    simplex: &Simplex<Rational>,
    rows: &[Row<Rational>],
    start: &[(usize, Rational)],
) -> Rational {
    let mut weights = vec![Rational::ZERO; simplex.point().len()];
    start.iter().for_each(|(column, weight)| weights[*column] = weight.clone());
    let mut constant = Rational::ZERO;
    for (constraint, multiplier) in simplex.multipliers() {
        let row = match constraint {
            Constraint::Lower(column) => Row::at_least_zero(vec![(column, 1.into())], 4.into()),
            Constraint::Upper(column) => Row::at_least_zero(vec![(column, (-1).into())], 4.into()),
            Constraint::Row(row) => rows[row].clone(),
        };
        assert!(row.is_equality || multiplier.is_positive());
        row.weights.iter().for_each(|(column, weight)| weights[*column] += weight * &multiplier);
        constant += row.constant * multiplier;
    }
    assert!(weights.iter().all(Rational::is_zero));
    constant
}

#[test]
fn warm_solves_are_certified_and_floats_agree_in_any_units() {
    let (mut rng, mut optimal, mut infeasible) = (Rng::with_seed(1), 0, 0);
    for _ in 0..400 {
        let columns = rng.usize(1..8);
        let units: Vec<f64> = (0..columns).map(|_| 10f64.powi(rng.i32(-6..=6))).collect();
        let mut exact = Simplex::new(vec![(Rational::from(-4), Rational::from(4)); columns]);
        let mut float =
            Lp::new(&units.iter().map(|unit| (-4.0 * unit, 4.0 * unit)).collect::<Vec<_>>());
        let mut rows = Vec::new();
        for _ in 0..14 {
            let (weights, constant) = (form(&mut rng, columns), Rational::from(rng.i64(-2..=4)));
            let is_equality = rng.u8(..8) == 0;
            float.add_row(&Row {
                weights: in_floats(&weights, &units),
                constant: constant.to_f64(),
                is_equality,
            });
            rows.push(Row { weights, constant, is_equality });
            exact.add_row(rows[rows.len() - 1].clone());

            let objective = Row::at_least_zero(form(&mut rng, columns), Rational::ZERO);
            let in_floats = Row::at_least_zero(in_floats(&objective.weights, &units), 0.0);
            let status = exact.maximize(&objective.weights);
            assert_eq!(float.maximize(&in_floats.weights), status);
            if status == Status::Infeasible {
                assert!(combined(&exact, &rows, &[]).is_negative());
                infeasible += 1;
                break;
            }
            for row in &rows {
                let slack = row.value_at(exact.point());
                assert!(slack.is_zero() || slack.is_positive() && !row.is_equality);
            }
            let best = objective.value_at(exact.point());
            assert_eq!(combined(&exact, &rows, &objective.weights), best);
            assert!((in_floats.value_at(&float.point()) - best.to_f64()).abs() < 1e-7);
            optimal += 1;
        }
    }
    assert!(optimal > 1000 && infeasible > 100);
}

#[test]
fn consistent_equations_are_solved() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..200 {
        let unknowns = rng.usize(1..9);
        let truth: Vec<Rational> =
            (0..unknowns).map(|_| Rational::new(rng.i64(-9..9), 7)).collect();
        let through_truth = |_| {
            let row = Row::equal_to_zero(form(&mut rng, unknowns), Rational::ZERO);
            Row { constant: -row.value_at(&truth), ..row }
        };
        let rows: Vec<_> = (0..6).map(through_truth).collect();
        let found = solve_equations(rows.clone(), vec![Rational::ONE; unknowns]);
        assert!(rows.iter().all(|row| row.value_at(&found).is_zero()));
    }
}

#[test]
fn later_unknowns_are_expressed_in_earlier_ones() {
    let vector = |entries: &[(usize, i64)]| -> Vector {
        entries.iter().map(|(index, value)| (*index, Rational::from(*value))).collect()
    };
    let mut equations = Equations::default();
    equations.add(&vector(&[(1, 3), (2, -1)]));
    equations.add(&vector(&[(0, 2), (1, -1)]));
    assert_eq!(equations.solution(2), vector(&[(0, 6)]));
    assert!(equations.spans(&vector(&[(0, 6), (2, -1)])));
    assert!(!equations.spans(&vector(&[(0, 1)])));
}

#[test]
fn rows_add_up_in_order_and_lose_what_cancels() {
    let mut row = Row::at_least_zero(vec![(1, 0.1 + 0.2), (4, 1.0)], 1.0);
    row.add(-1.0, &Row::at_least_zero(vec![(0, 2.0), (1, 0.3)], 3.0));
    assert_eq!(row, Row::at_least_zero(vec![(0, -2.0), (4, 1.0)], -2.0));
    assert_eq!(row.range_over(&[(0.0, 1.0); 5]), (-4.0, -1.0));
}
