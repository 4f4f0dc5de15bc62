//! Programs with their variables pinned to a point, against the formulas' values there.

use opacert_abi::{Answer, Row, Stops};
use opacert_host::{SolverHandle, Stop};
use opacert_model::{Evaluation, Interval, PRECISION, Rational};

use super::random::Formulas;
use super::{host, implication, panel, pwl, solver};
use crate::Finding;
use crate::encode::{Encoding, Goal, MARGIN};
use crate::mesh::{Cutter, Mesh};
use crate::normal::Normal;
use crate::program::{Program, Sum};
use crate::rounding::Rounded;
use crate::task::Plan;
use crate::tolerance::{TINY, UNREAD};

fn solve_at(solver: &mut SolverHandle, encoding: &Encoding, point: &[Rational]) -> Answer {
    let mut rounded = Rounded::for_file(&encoding.program);
    rounded.milp.columns[MARGIN].objective = encoding.unit;
    for &(variable, column) in &encoding.variables {
        let value = rounded.frames[column].framed(&point[variable]).to_f64();
        rounded.milp.rows.push(Row { terms: vec![(column, 1.0)], low: value, high: value });
    }
    let answer = solver.solve(&rounded.milp, &Stops::after(600.0), Stop::NEVER).unwrap();
    Answer { incumbent: answer.incumbent.as_ref().map(|it| rounded.restored(it)), ..answer }
}

/// The true value of a random formula at a point, and the most that its refined program allows.
fn true_and_encoded(seeds: u64, is_curved: bool, check: impl Fn(u64, f64, f64, &Encoding)) {
    let host = host(Vec::new());
    let (mut highs, mut cutter) =
        (solver(&host, "highs"), Cutter::new(pwl(&host, "uniform"), Stop::NEVER));
    let mut checked = 0;
    for seed in 0..seeds {
        let mut formulas = Formulas::new(seed, is_curved);
        let (value, always) =
            (formulas.value(if is_curved { 2 } else { 3 }), formulas.graph.truth(true));
        let query = formulas.query(always, always);
        let point: Vec<_> =
            (0..3).map(|_| Rational::new(formulas.rng.i64(-1999..2000), 1009)).collect();
        let at_point = Evaluation::at_point(&query.graph, &[value.0], &point, PRECISION);
        let mut normal = Normal::new(&query);
        let goal = Goal { value: Some(normal.value(&query, value)), ..Goal::default() };
        let mut encoding = Encoding::new(&normal.terms, &goal, Mesh::default(), &mut cutter);
        let Some(truth) = at_point.value(value).filter(|_| encoding.stays_feasible) else {
            continue;
        };
        let mut answer = solve_at(&mut highs, &encoding, &point);
        for _ in 0..4 {
            assert!(answer.bound >= truth.lower.to_f64() - 1e-6 * encoding.unit, "seed {seed}");
            let mut mesh = encoding.mesh.clone();
            if mesh.refine(&encoding.relaxations, answer.incumbent.as_ref().unwrap(), &mut cutter) {
                encoding = Encoding::new(&normal.terms, &goal, mesh, &mut cutter);
                answer = solve_at(&mut highs, &encoding, &point);
            }
        }
        check(seed, truth.lower.to_f64(), answer.bound, &encoding);
        checked += 1;
    }
    assert!(checked > seeds / 2);
}

#[test]
fn piecewise_linear_values_are_encoded_exactly() {
    let above = std::cell::Cell::new(0);
    true_and_encoded(300, false, |seed, truth, encoded, encoding| {
        let excess = (encoded - truth) / encoding.unit;
        assert!(excess > -1e-6 && (excess < 1e-5 || !encoding.is_exact), "seed {seed}");
        above.set(above.get() + usize::from(excess >= 1e-5));
    });
    // An `if` may take either branch where its test is a tie, as `relu(x) > 0` is for x < 0.
    assert!(above.get() <= 6, "{}", above.get());
}

#[test]
fn curved_values_are_enclosed_and_refined_towards_the_truth() {
    let close = std::cell::Cell::new(0);
    true_and_encoded(200, true, |seed, truth, encoded, encoding| {
        let excess = (encoded - truth) / encoding.unit;
        assert!(excess > -1e-6, "seed {seed}: {encoded} for {truth}");
        close.set(close.get() + usize::from(excess < 1e-3 && !encoding.relaxations.is_empty()));
    });
    assert!(close.get() >= 40, "{}", close.get());
}

#[test]
fn every_violation_is_feasible_in_some_part() {
    let host = host(Vec::new());
    let (mut highs, mut cutter) =
        (solver(&host, "highs"), Cutter::new(pwl(&host, "adaptive"), Stop::NEVER));
    let mut violations = 0;
    for seed in 0..600 {
        let mut formulas = Formulas::new(seed, seed % 3 == 0);
        let premises = vec![formulas.condition(1, 1), formulas.condition(1, 2)];
        let (premise, conclusion) = (formulas.graph.all(premises), formulas.condition(2, 2));
        let mut query = formulas.query(premise, conclusion);
        let defined = query.graph.defined(&[premise.0, conclusion.0]);
        let is_defined = |point: &Vec<Rational>| {
            Evaluation::at_point(&query.graph, &[defined.0], point, PRECISION).truth(defined)
                == Some(true)
        };
        let plan = Plan::new(&query);
        let points = (0..60).map(|_| formulas.point());
        for point in points.filter(|it| is_defined(it) && query.refute(it).is_some()).take(2) {
            let is_feasible = plan.tasks.iter().any(|task| {
                solve_at(&mut highs, &task.first(&mut cutter).encoding, &point).bound >= -1e-6
            });
            assert!(is_feasible, "seed {seed}: {point:?} was lost");
            violations += 1;
        }
    }
    assert!(violations > 400, "{violations}");
}

#[test]
fn the_panel_decides_most_random_queries_and_never_against_a_grid() {
    let (panel, mut counts) = (panel(&["highs", "scip"]), [0; 3]);
    for seed in 1000..1150 {
        let mut formulas = Formulas::new(seed, false);
        let (premise, conclusion) = (formulas.condition(1, 2), formulas.condition(1, 2));
        let query = formulas.query(premise, conclusion);
        let report = panel.assure(std::slice::from_ref(&query), Stop::NEVER);
        assert_eq!(report.disagreements, [], "seed {seed}");
        counts[match report.rows[0].finding {
            Finding::Holds => 0,
            Finding::Refuted(_) => 1,
            Finding::Open(_) => 2,
        }] += 1;
        assert!(
            !report.holds() || (0..300).all(|_| query.refute(&formulas.point()).is_none()),
            "seed {seed}"
        );
    }
    assert!(counts[0] >= 20 && counts[1] >= 60 && counts[2] <= 20, "{counts:?}");
}

#[test]
fn parts_without_a_margin_are_settled_exactly() {
    for (premise, conclusion) in [
        ("abs(x - y) <= 0", "exp(x) <= exp(y)"),
        ("relu(x - 0.9*y) + relu(0.9*y - x) <= 0", "10*x == 9*y"),
        ("(x - y)^2 + (x - 1)^2 <= 0", "y == 1"),
        ("sin(x) + y < 1", "2*sin(x) + 2*y < 2"),
        ("x >= -1", "-1 <= clamp(3*sin(y), -1, 1) <= 1"),
        ("0 <= x <= 1", "0 <= x + clamp(clamp(y, -x, 1 - x), -0.5, 0.5) <= 1"),
        ("-1 < x < 1", "abs(x - if(x < 0, -1, 1)) <= 1"),
        ("x < 1 and x >= 1", "y > 5"),
        ("y <= 2", "sqrt(abs(x - y)) + abs(x) + abs(y) + abs(x - 1) + abs(y - 1) >= 0"),
        ("x < -3 or y == x", "y <= x"),
    ] {
        assert!(Plan::new(&implication(premise, conclusion)).tasks.is_empty(), "{conclusion}");
    }
    for (premise, conclusion) in [("x + y <= 1", "x + y < 1"), ("x <= 1 and x >= 1", "y > 5")] {
        assert!(!Plan::new(&implication(premise, conclusion)).tasks.is_empty(), "{conclusion}");
    }
}

#[test]
fn rounding_loses_no_feasible_point() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut number =
        || Rational::new(rng.i64(-999..999), 7) * Rational::from(10).pow(rng.isize(-14..6));
    for _ in 0..500 {
        let (mut program, mut sum) = (Program::default(), Sum::constant(Rational::ZERO));
        let point: Vec<_> = (0..4).map(|_| number()).collect();
        for value in &point {
            let (column, weight) =
                (program.column(Interval::between(value.clone(), number()).into()), number());
            sum = sum.plus(&weight, &column.shifted(-value));
        }
        program.equal(&sum, &Sum::constant(Rational::ZERO));
        let exact = |float: f64| Rational::from_f64(float).unwrap();
        for (Rounded { milp, frames, .. }, least) in
            [(Rounded::scaled(&program), TINY), (Rounded::for_file(&program), UNREAD)]
        {
            let point: Vec<_> = frames.iter().zip(&point).map(|(it, x)| it.framed(x)).collect();
            let Row { terms, low, high } = &milp.rows[0];
            let value: Rational =
                terms.iter().map(|(column, weight)| exact(*weight) * &point[*column]).sum();
            assert!(exact(*low) <= value && value <= exact(*high));
            assert!(terms.iter().all(|(_, weight)| weight.abs() >= least));
            let mut columns = milp.columns.iter().zip(&point);
            assert!(columns.all(|(it, x)| exact(it.low) <= *x && *x <= exact(it.high)));
        }
    }
}

#[test]
fn units_do_not_matter() {
    let panel = panel(&["highs", "cbc"]);
    for unit in ["1e-12", "1", "1e12"] {
        let premise = format!("{unit}*(abs(x) + abs(y)) <= {unit}");
        let ask = |limit| {
            let query = implication(&premise, &format!("{unit}*(x + 0.5*y) <= {unit}*{limit}"));
            panel.assure(&[query], Stop::NEVER)
        };
        assert!(ask("1.001").holds(), "{unit}");
        assert_eq!(ask("0.999").counterexamples().count(), 1, "{unit}");
    }
}
