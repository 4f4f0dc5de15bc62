//! The systems that the built-in dynamics plugins write, against ones known by other means.

use std::fs;

use opacert_files::{
    Expansion, ModelError, Quantity, Resolver, Shape, parse_problem, read_problem,
};
use opacert_host::{Stop, parameters};
use opacert_model::{Evaluation, Network, PRECISION, Problem, Rational};
use opacert_test_plugins::repository;

use crate::host_with;

struct BuiltIn;

impl Resolver for BuiltIn {
    fn expand(&mut self, plugin: &str, given: &str) -> Result<Expansion, ModelError> {
        let expand =
            |given| host_with(&[]).dynamics(plugin, Stop::NEVER)?.expand(&given, 0, Stop::NEVER);
        let written = parameters::from_toml(plugin, given).and_then(expand);
        written
            .map(|written| Expansion { toml: written.toml, note: written.note })
            .map_err(|why| ModelError { reason: why.to_string(), parameter: None })
    }

    fn quantities(&mut self, plugin: &str) -> Result<Vec<Quantity>, ModelError> {
        let mut plugin = host_with(&[]).dynamics(plugin, Stop::NEVER).unwrap();
        let declared = plugin.quantities(Stop::NEVER).unwrap().into_iter();
        Ok(declared
            .map(|it| Quantity {
                name: it.name,
                shape: it.sides.map_or(Shape::Number, Shape::Matrix),
            })
            .collect())
    }

    fn network(&mut self, _: &str) -> Result<Network, String> {
        unreachable!("these problems have no network")
    }
}

/// The problem and its note. `rest` has the tables that the plugin does not write.
pub fn expanded(model: &str, rest: &str) -> Result<(Problem, String), String> {
    let text = format!("delta = 1\nsets.secret = '0 < 1'\n{rest}\n[model]\n{model}");
    let file = read_problem(&text, &mut BuiltIn).map_err(|why| why.to_string())?;
    Ok((file.problem, file.note.unwrap_or_default()))
}

/// The next state and then the outputs, exactly.
pub fn at(problem: &Problem, point: &[Rational]) -> Vec<Rational> {
    let outputs = problem.outputs.iter().map(|output| output.value);
    let formulas: Vec<_> = problem.dynamics.iter().copied().chain(outputs).collect();
    let roots: Vec<_> = formulas.iter().map(|formula| formula.0).collect();
    let values = Evaluation::at_point(&problem.graph, &roots, point, PRECISION);
    formulas.iter().map(|&formula| values.value(formula).unwrap().middle()).collect()
}

fn numbers(text: &str) -> Vec<Rational> {
    text.split(' ').map(|number| number.parse().unwrap()).collect()
}

#[test]
fn rooms_is_the_ring_of_the_cases() {
    let mut rng = fastrand::Rng::with_seed(0);
    for n in [5, 24] {
        let case = repository().join(format!("examples/cases/rooms-{n}/problem.toml"));
        let case = parse_problem(&fs::read_to_string(case).unwrap()).unwrap();
        let (rooms, _) = expanded(&format!("plugin = 'rooms'\nn = {n}"), "").unwrap();
        assert_eq!((&rooms.states, &rooms.inputs), (&case.states, &case.inputs));
        for _ in 0..10 {
            let point: Vec<_> =
                (0..2 * n).map(|_| Rational::new(rng.i64(..1 << 40), 1000)).collect();
            assert_eq!(at(&rooms, &point), at(&case, &point));
        }
    }
}

#[test]
fn a_platoons_followers_track_the_vehicle_ahead() {
    let (pair, _) = expanded("plugin = 'platoon'\nn = 2\ndt = 0.5\nobserved = 'all'", "").unwrap();
    // The follower accelerates by 0.2 (2 - 1 - 1.5 × 0.04) + 0.5 (0.1 - 0.04) = 0.218.
    assert_eq!(at(&pair, &numbers("2 0.1 1 0.04 -0.04")), numbers("2.045 0.08 1.04725 0.149 2 1"));
}

#[test]
fn a_platoon_grows_in_proportion_and_can_cruise() {
    let [small, large] =
        [25, 50].map(|n| expanded(&format!("plugin = 'platoon'\nn = {n}"), "").unwrap().0);
    assert_eq!(large.states.len(), 100);
    assert!(large.graph.size() <= 2 * small.graph.size() + 20);
    let cruise = |lead: i64| {
        (0..50).flat_map(move |i| [Rational::new(lead - 15 * i, 100), Rational::new(1, 10)])
    };
    let point: Vec<_> = cruise(900).chain([Rational::ZERO]).collect();
    assert_eq!(at(&large, &point), cruise(910).chain(numbers("1.65")).collect::<Vec<_>>());
}

const PLANE: &str = "state = { x1 = [-9, 9], x2 = [-9, 9] }\ninput.u1 = [-9, 9]";

#[test]
fn ode_has_the_order_of_its_method() {
    let error = |method: &str, substeps: usize| {
        let model = format!(
            "plugin = 'ode'\ndt = 0.5\nmethod = '{method}'\nsubsteps = {substeps}\n\
             definitions.room = '1 - x1'\nderivatives = {{ x1 = 'u1*x1*room', x2 = 'x1 - x1' }}"
        );
        let (logistic, note) = expanded(&model, &format!("{PLANE}\noutput.y = 'x1'")).unwrap();
        assert!(note.starts_with("This is about the sampled model"), "{note}");
        (at(&logistic, &numbers("0.1 0 2"))[0].to_f64() - 1.0 / (1.0 + 9.0 * (-1_f64).exp())).abs()
    };
    for (method, gain) in [("euler", 1.8..2.2), ("rk4", 14.0..18.0)] {
        let ratio = error(method, 4) / error(method, 8);
        assert!(gain.contains(&ratio), "{method}: {ratio}");
    }
}

#[test]
fn ode_does_not_guess_whether_a_definition_is_held() {
    let rest = format!(
        "{PLANE}\noutput.y = 'x1'\ndefinitions = {{ speed = '2*half', half = 'x2/2', push = '2*u1' }}"
    );
    let next = |more: &str| {
        let model = format!(
            "plugin = 'ode'\ndt = 1\nderivatives = {{ x1 = 'speed', x2 = 'push' }}\n{more}"
        );
        expanded(&model, &rest).map(|(problem, _)| at(&problem, &numbers("0 1 1"))[0].clone())
    };
    for staged in ["", "method = 'rk4'", "method = 'euler'\nsubsteps = 2"] {
        assert!(next(staged).unwrap_err().contains("`speed` depends on the state"));
        assert_eq!(next(&format!("{staged}\nheld = ['half']")), Ok(Rational::ONE));
    }
    assert_eq!(next("method = 'euler'"), Ok(Rational::ONE));
}

#[test]
fn linear_reads_matrices_as_people_have_them() {
    for (a, b) in [
        ("[[1, 0.5], [-2e-1, 0]]", "[[0], [3]]"),
        ("'[1 0.5; -0.2 0]'", "'[0; 3];'"),
        ("'''\n1, .5\r\n-0.2, 0\n'''", "[0, 3]"),
        ("'np.array([[1., 0.5], [-0.2, 0.]])'", "'array([0., 3.])'"),
        ("'''[[ 1.   0.5]\n [-0.2  0. ]]'''", "'[0 3]'"),
    ] {
        let model = format!("plugin = 'linear'\nA = {a}\nB = {b}\nC = [1, -1]");
        let (system, note) = expanded(&model, PLANE).unwrap();
        assert_eq!((at(&system, &numbers("1 10 100")), note), (numbers("6 299.8 -9"), "".into()));
    }
}

#[test]
fn linear_holds_the_input_between_samples() {
    let sampled = |a: &str| {
        let model = "plugin = 'linear'\ntime = 'continuous'\ndt = 0.5\nB = [0, 1]\nC = [1, 0]";
        let (system, note) = expanded(&format!("{model}\nA = '{a}'"), PLANE).unwrap();
        (at(&system, &numbers("1 2 4")), note)
    };
    let (integrator, note) = sampled("[0 1; 0 0]");
    assert!(integrator == numbers("2.5 4 1") && note.contains("exact"), "{integrator:?}: {note}");
    let ((spring, note), (sin, cos)) = (sampled("[0 1; -1 0]"), 0.5_f64.sin_cos());
    let expected = [4.0 - 3.0 * cos + 2.0 * sin, 3.0 * sin + 2.0 * cos];
    assert!(spring.iter().zip(expected).all(|(a, b)| (a.to_f64() - b).abs() < 1e-11), "{spring:?}");
    assert!(note.contains("rounded to 12 significant digits"), "{note}");
}

/// A continuous system with no input, sampled every 0.5.
fn continuous(n: usize, entry: impl Fn(usize, usize) -> String) -> Result<Problem, String> {
    let row = |i| (0..n).map(|j| entry(i, j)).collect::<Vec<_>>().join(" ");
    let a = (0..n).map(row).collect::<Vec<_>>().join("; ");
    let states: String = (1..=n).map(|i| format!("state.x{i} = [-9, 9]\n")).collect();
    let model =
        format!("plugin = 'linear'\ntime = 'continuous'\ndt = 0.5\ndigits = 30\nA = '[{a}]'");
    expanded(&model, &format!("{states}output.y = 'x1'")).map(|(problem, _)| problem)
}

/// The first column of the sampled matrix.
fn response(problem: &Problem) -> Vec<Rational> {
    let start = (0..problem.states.len()).map(|i| Rational::from(i64::from(i == 0)));
    at(problem, &start.collect::<Vec<_>>())
}

#[test]
fn linear_samples_a_dense_system_alike_in_any_units() {
    // For A = 3 (s sᵀ/n − I) with signs s, exp(A/2) = e I + (1 − e) s sᵀ/n, where e = exp(−1.5).
    let e: Rational = "0.2231301601484298289332804707640125213421716".parse().unwrap();
    let (n, sign) = (20, |i: usize| Rational::from(if i % 3 == 1 { -1 } else { 1 }));
    for decades in [0, 1, 9] {
        let unit = |i: usize| sign(i) * Rational::from(10).pow(decades * (i % 7) as isize);
        let projection = |i, j| unit(i) / unit(j) / Rational::from(n as i64);
        let identity = |i, j| Rational::from(i64::from(i == j));
        let a = |i, j| (Rational::from(3) * (projection(i, j) - identity(i, j))).to_string();
        let found = response(&continuous(n, a).unwrap());
        for (i, found) in found[..n].iter().enumerate() {
            let expected = &e * identity(i, 0) + (Rational::ONE - &e) * projection(i, 0);
            assert!((found / expected - Rational::ONE).to_f64().abs() < 1e-27, "{decades}: {i}");
        }
        let conserved = found[..n].iter().enumerate().map(|(i, value)| value / unit(i));
        assert_eq!(conserved.sum::<Rational>(), Rational::ONE);
    }
}

#[test]
fn linear_tells_what_cancels_in_a_dense_system_from_what_nearly_does() {
    // The first state drives two like blocks, and the last is driven by their difference.
    const BLOCK: usize = 12;
    let last = 2 * BLOCK + 1;
    let through = |weight: &str| {
        let entry = |i: usize, j: usize| match (i, j) {
            _ if i == j => "-2".into(),
            _ if i == 0 || j == last || (i, j) == (last, 0) => "0".into(),
            _ if i == last => if j <= BLOCK { weight } else { "-1/3" }.into(),
            _ if j == 0 => format!("{}/7", (1 + i % BLOCK) * if i <= BLOCK { 1 } else { 3 }),
            _ if (i <= BLOCK) == (j <= BLOCK) => format!("{}/13", (i % BLOCK) * (j % BLOCK) % 5),
            _ => "0".into(),
        };
        response(&continuous(last + 1, entry).unwrap())[last].clone()
    };
    assert_eq!(through("1"), Rational::ZERO);
    let [small, smaller] = [20, 60].map(|zeros| through(&format!("1.{}1", "0".repeat(zeros))));
    assert!(small.is_positive() && smaller == small / Rational::from(10).pow(40));
}

#[test]
fn linear_keeps_hundreds_of_modes_apart_and_refuses_more() {
    let springs = |modes: usize| {
        let entry = |i: usize, j: usize| i64::from(j == i + modes) - i64::from(i == j + modes);
        continuous(2 * modes, |i, j| entry(i, j).to_string())
    };
    let (found, (sin, cos)) = (response(&springs(150).unwrap()), 0.5_f64.sin_cos());
    assert!((found[0].to_f64() - cos).abs() < 1e-15 && (found[150].to_f64() + sin).abs() < 1e-15);
    assert_eq!(found[..300].iter().filter(|entry| !entry.is_zero()).count(), 2);
    assert!(springs(257).unwrap_err().contains("at most 512 states and inputs"));
}

#[test]
fn what_would_be_misread_is_refused() {
    for (plugin, given, reason) in [
        ("linear", "A = '[1 2; 3]'", "row 1 has 2 entries, but row 2 has 1"),
        ("linear", "A = '[0,5 0; 0 0,5]'", "a decimal comma"),
        ("linear", "A = '[1 - 2; 3 4]'", "row 1 has 1 entries"),
        ("linear", "A = '[1 0; 0 1]'\nB = [1, 2, 3]", "`B` must have 2 rows"),
        ("linear", "A = 1\nD = 1", "`D` must be 0 by 0"),
        ("linear", "A = 1\ndt = 0.1", "the matrices are taken as discrete"),
        ("linear", "A = 1\ntime = 'continuous'", "needs `dt`"),
        ("linear", "A = 999\ntime = 'continuous'\ndt = 1", "check `dt` and the units"),
        ("linear", "A = 1\nstates = ['x+1']", "is not a name"),
        ("ode", "dt = 0\nderivatives = { x1 = '1', x2 = '1' }", "`dt` must be above 0"),
        ("ode", "dt = 1\nderivatives.x1 = '1'\nupdates.x1 = '0'", "`x1` is in more than one"),
        ("rooms", "n = 2", "`n` must be from 3"),
        ("platoon", "road = 0", "`road` must be above 0"),
    ] {
        let error = expanded(&format!("plugin = '{plugin}'\n{given}"), PLANE).unwrap_err();
        assert!(error.contains(reason), "{given}: {error}");
    }
}
