//! What `linear` keeps of a continuous system when it rounds the sampled one.

use fastrand::Rng;
use opacert_model::{Function, Interval, Rational};

use crate::dynamics::{at, expanded};

type Matrix = Vec<Vec<Rational>>;

fn number(text: &str) -> Rational {
    text.parse().unwrap()
}

fn matrix(text: &str) -> Matrix {
    text.split("; ").map(|row| row.split(' ').map(number).collect()).collect()
}

/// The sampled [A B] for a sampling time of 1.
fn sampled(system: &Matrix) -> Matrix {
    let (states, width) = (system.len(), system[0].len());
    let text = |columns: std::ops::Range<usize>| {
        let row = |row: &Vec<Rational>| {
            row[columns.clone()].iter().map(Rational::to_string).collect::<Vec<_>>().join(" ")
        };
        system.iter().map(row).collect::<Vec<_>>().join("; ")
    };
    let mut model =
        format!("plugin = 'linear'\ntime = 'continuous'\ndt = 1\nA = '[{}]'", text(0..states));
    if width > states {
        model += &format!("\nB = '[{}]'", text(states..width));
    }
    let bounds = (1..=states).map(|i| format!("state.x{i} = [0, 1]\n"));
    let bounds = bounds.chain((1..=width - states).map(|i| format!("input.u{i} = [0, 1]\n")));
    let (problem, _) = expanded(&model, &(bounds.collect::<String>() + "output.y = 'x1'")).unwrap();
    let unit = |j: usize| (0..width).map(|k| Rational::from(i64::from(k == j))).collect::<Vec<_>>();
    let columns: Vec<_> = (0..width).map(|j| at(&problem, &unit(j))).collect();
    (0..states).map(|i| columns.iter().map(|column| column[i].clone()).collect()).collect()
}

fn exp(power: &str) -> Rational {
    Function::Exp.enclose(&Interval::point(number(power)), 400).unwrap().middle()
}

#[track_caller]
fn assert_close(found: &Rational, expected: &Rational, share: &str) {
    let error = (found - expected).abs();
    assert!(error <= expected.abs() * number(share), "{found} is not {expected}");
}

#[test]
fn each_coefficient_has_its_digits_however_small() {
    let stiff = sampled(&matrix("-80 0 0; 1 -600 0; 0 0 -1e-40"));
    assert_close(&stiff[0][0], &exp("-80"), "1e-11");
    assert_close(&stiff[1][1], &exp("-600"), "1e-11");
    assert_close(&stiff[1][0], &((exp("-80") - exp("-600")) / number("520")), "1e-11");
    assert_close(&(Rational::ONE - &stiff[2][2]), &number("1e-40"), "1e-5");
    assert!(stiff[0][1].is_zero() && stiff[2][0].is_zero());

    // The far end of a chain of lags gets e⁻¹ rᵏ/k!.
    let link = |i, j| {
        number(if i == j {
            "-1"
        } else if i == j + 1 {
            "0.01"
        } else {
            "0"
        })
    };
    let chain = sampled(&(0..40).map(|i| (0..40).map(|j| link(i, j)).collect()).collect());
    let far = (1..40).fold(exp("-1"), |value, k| value * Rational::new(1, 100 * k));
    assert_close(&chain[39][0], &far, "1e-11");
}

#[test]
fn only_what_is_zero_becomes_zero() {
    assert!(sampled(&matrix("-1e9"))[0][0].is_positive());
    // The two paths from the first state to the last cancel.
    let bridge = sampled(&matrix("-1 0 0 0; 0.3 -2 0 0; 0.7 0 -2 0; 0 7 -3 -1"));
    assert!(bridge[3][0].is_zero() && !bridge[3][1].is_zero());
    let tilted = format!("-1 0 0 0; 1 -2 0 0; 1 0 -2 0; 0 1 -1.{}1 -1", "0".repeat(70));
    assert!(sampled(&matrix(&tilted))[3][0].is_negative());
    // Its square is zero, but only by cancelling.
    assert_eq!(sampled(&matrix("1e8 -1e8; 1e8 -1e8")), matrix("100000001 -1e8; 1e8 -99999999"));
}

#[test]
fn units_change_no_digit() {
    let mut rng = Rng::with_seed(0);
    for _ in 0..20 {
        let size = rng.usize(2..6);
        let mut entry = || Rational::new(rng.i64(-999..=999) * i64::from(rng.bool()), 100);
        let system: Matrix = (0..size).map(|_| (0..=size).map(|_| entry()).collect()).collect();
        let units: Vec<_> = (0..=size).map(|_| number("10").pow(rng.isize(-30..=30))).collect();
        let rescaled = |matrix: &Matrix| -> Matrix {
            let entry = |i: usize, j: usize| &matrix[i][j] * &units[i] / &units[j];
            (0..size).map(|i| (0..=size).map(|j| entry(i, j)).collect()).collect()
        };
        let (before, after) = (rescaled(&sampled(&system)), sampled(&rescaled(&system)));
        for (before, after) in before.iter().flatten().zip(after.iter().flatten()) {
            assert_close(after, before, "1e-10");
        }
    }
}

#[test]
fn conserved_sums_and_plain_equilibria_stay_exact() {
    let mut rng = Rng::with_seed(0);
    for _ in 0..20 {
        // Tanks of unequal volumes even out their levels, and an input feeds the first.
        let size = rng.usize(2..7);
        let volumes: Vec<_> = (0..size).map(|_| Rational::from(rng.i64(1..10))).collect();
        let mut system = vec![vec![Rational::ZERO; size + 1]; size];
        for (a, b) in (1..size).map(|a| (a, rng.usize(..a))).collect::<Vec<_>>() {
            let pipe = Rational::new(rng.i64(1..99), 1000) * &volumes[a] * &volumes[b];
            for (to, from) in [(a, b), (b, a)] {
                system[to][from] += &pipe / &volumes[to];
                system[to][to] -= &pipe / &volumes[to];
            }
        }
        system[0][size] = Rational::ONE;
        let step = sampled(&system);
        for j in 0..=size {
            let total: Rational = step.iter().zip(&volumes).map(|(row, it)| &row[j] * it).sum();
            assert_eq!(total, volumes[j % size]);
        }
        for row in &step {
            assert_eq!(row[..size].iter().cloned().sum::<Rational>(), Rational::ONE);
            assert!(row.iter().all(Rational::is_positive));
        }
    }
    let lag = sampled(&matrix("-0.01 0.02"));
    assert_eq!(number("2") * &lag[0][0] + &lag[0][1], number("2"));
}

#[test]
fn an_insulated_plate_of_many_cells_keeps_its_heat() {
    let (mut rng, side) = (Rng::with_seed(0), 9);
    let mut system = vec![vec![Rational::ZERO; side * side]; side * side];
    for a in 0..side * side {
        for b in [a + 1, a + side].into_iter().filter(|b| *b < side * side) {
            let conductance = Rational::new(rng.i64(10..99), 997);
            for (to, from) in [(a, b), (b, a)] {
                system[to][from] += conductance.clone();
                system[to][to] -= conductance.clone();
            }
        }
    }
    let step = sampled(&system);
    for j in 0..side * side {
        assert_eq!(step.iter().map(|row| row[j].clone()).sum::<Rational>(), Rational::ONE);
    }
}

#[test]
fn an_undamped_pair_neither_decays_nor_grows() {
    for system in ["0 1; -0.0001 0", "0 1; -2.5 0", "1 3; -7 -1"] {
        let step = sampled(&matrix(system));
        assert_eq!(
            &step[0][0] * &step[1][1] - &step[0][1] * &step[1][0],
            Rational::ONE,
            "{system}"
        );
    }
}

#[test]
fn a_term_that_nearly_cancels_still_gives_its_sign() {
    let system = "-0.01 0 0 0; 0.01000000000000001 -0.01 0 0; 0.01 0 -0.01 0; 1e-36 0.00999999999999999 -0.01 -0.01";
    assert!(sampled(&matrix(system))[3][0].is_negative());
}
