//! Bounds along a trail, against the runs that go furthest. Those bounds are nearly exact, so a
//! missing small term shows there, and not on random runs.

use std::sync::Arc;

use fastrand::Rng;
use opacert_files::{parse_problem, read_evidence};
use opacert_kernel::flow::{Face, Set, Span, Stepper};
use opacert_model::{Evaluation, Flow, Interval, Move, Rational};
use opacert_numeric::Tape;

const STEPS: usize = 7;
/// The gap that it requires is this many hundredths of the widest.
const TIGHT: [i64; 3] = [99, 100, 102];

fn term(rng: &mut Rng) -> String {
    let [p, q] = [(); 2].map(|()| {
        let name = rng.choice(["a", "b", "a", "b", "u", "(a - b)", "(a + u)"]).unwrap();
        format!("({name} + {}/4)", rng.i32(-1..4))
    });
    match rng.usize(..11) {
        0..3 => format!("{p}*{q}"),
        3 => format!("{p}^2"),
        4 => format!("sin(2*{p})"),
        5 => format!("exp(-{p})*{q}"),
        6 => format!("{p}/(1 + {q}^2)"),
        7 => format!("max({p}, 2*{q} - 0.5)"),
        8 => format!("sqrt(max({p}, 0) + 0.1)"),
        9 => format!("if({p} > 0.6, {q}, 0.9*{q})"),
        _ => format!("tanh(3*{p})"),
    }
}

const ALIKE: &str =
    r#""decoy_start": { "a": "min(a - 0.25, 0.375)" }, "decoy_input": { "u": "u" }"#;

fn flow([f, g]: &[String; 2], delta: &Rational, decoy: &str) -> Arc<Flow> {
    let text = format!(
        "delta = '{delta}'\nstate = {{ a = [-1e6, 1e6], b = [-1e6, 1e6] }}\ninput.u = [0, 0.5]\noutput.y = 'b'\n\
         dynamics = {{ a = '0.7*a + 0.3*u + {f}', b = '0.3*a + 0.7*b + {g}' }}\n\
         sets = {{ initial = '0 <= a <= 0.75 and 0 <= b <= 0.25', secret = 'a >= 0.5' }}"
    );
    let problem = parse_problem(&text).unwrap();
    let certificate =
        format!(r#"{{ "format": "opacert-certificate/2", "flowpipe": true, {decoy} }}"#);
    let evidence = read_evidence(&certificate, &problem).unwrap();
    evidence.obligations(&problem).pop().unwrap().flow.unwrap()
}

/// Its bits choose an end for each start and each input.
fn corner(run: usize, bit: usize) -> f64 {
    let (lower, upper) = [(0.5, 0.75), (0.0, 0.25), (0.0, 0.5)][bit.min(2)];
    if run >> bit & 1 == 0 { lower } else { upper }
}

/// The run whose last state or gap is furthest to that side.
fn furthest(flow: &Flow, coordinate: usize, sign: f64) -> usize {
    let [mut first, mut step] =
        [&flow.first, &flow.step].map(|it| Tape::new(&flow.graph, it.next.iter().map(|it| it.0)));
    let ends = (0..4 << STEPS).map(|run| {
        let mut x: Vec<f64> = first.run(&[corner(run, 0), corner(run, 1)]).values().collect();
        for at in 0..STEPS {
            x = step.run(&[&x[..], &[corner(run, 2 + at), 0.0]].concat()).values().collect();
        }
        (sign * (x[coordinate] - coordinate.checked_sub(2).map_or(0.0, |twin| x[twin])), run)
    });
    ends.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
}

/// Its states at each step, to 120 bits. It ends where it is too near a switch to tell.
fn exactly(flow: &Flow, run: usize) -> Vec<Vec<Interval>> {
    let at = |bit| Interval::point(Rational::from_f64(corner(run, bit)).unwrap());
    let next = |of: &Move, point: &[Interval]| -> Option<Vec<Interval>> {
        let roots = Vec::from_iter(of.next.iter().map(|it| it.0));
        let found = Evaluation::new(&flow.graph, &roots, point, 120);
        of.next.iter().map(|it| Some(found.value(*it)?.rounded_outward(120))).collect()
    };
    let mut bits = 2..2 + STEPS;
    let step = |x: &Vec<Interval>| {
        next(&flow.step, &[&x[..], &[at(bits.next()?), Interval::default()]].concat())
    };
    std::iter::successors(next(&flow.first, &[at(0), at(1)]), step).collect()
}

/// The set at each step, and whether the move to it left the outputs' distance unproved.
fn pipe(flow: &Flow, trail: usize, keeps: usize, is_quadratic: bool) -> Vec<(Set, bool)> {
    let face = |state, range| Face { state, others: Vec::new(), range };
    let stepper = Stepper::new(flow);
    let faces = [face(0, Span::new(2, 3, -2)), face(1, Span::new(0, 1, -2))];
    let mut start = stepper.start(&faces).unwrap().with_trail(trail);
    (start.keeps, start.is_quadratic) = (keeps, is_quadratic);
    let next = |(set, _): &(Set, bool)| {
        let (moved, of) = (stepper.advance(set), set.step().map_or(&flow.first, |_| &flow.step));
        let is_close = |it: usize| of.required[it].0 == opacert_model::Obligation::OutputsClose;
        Some((moved.next?, moved.unmet.iter().any(|it| is_close(it.index))))
    };
    std::iter::successors(next(&(start, false)), next).take(STEPS + 1).collect()
}

fn holds(set: &Set, states: &[Interval]) -> bool {
    let mut pairs = states.iter().zip(set.values().iter().map(|it| it.range.exactly()));
    pairs.all(|(state, range)| range.lower <= state.upper && state.lower <= range.upper)
}

fn gap(states: &[Interval]) -> Interval {
    states[3].plus(&states[1].negated())
}

/// Returns whether the trail proves a δ near the widest gap, which the forms alone do not.
fn check(rng: &mut Rng, seed: u64) -> bool {
    let terms = [(); 2].map(|()| format!("{}/16*{}", rng.i32(-3..4), term(rng)));
    let wide = flow(&terms, &Rational::ONE, ALIKE);
    let ends = (0..4).flat_map(|coordinate| [-1.0, 1.0].map(|sign| (coordinate, sign)));
    let runs = Vec::from_iter(ends.map(|(at, sign)| exactly(&wide, furthest(&wide, at, sign))));
    let widest = runs.iter().filter_map(|it| it.get(STEPS)).map(|it| gap(it).middle().abs()).max();
    let delta = widest.unwrap_or(Rational::ONE) * Rational::new(rng.choice(TIGHT).unwrap(), 100);
    let delta = delta.round_down(40);

    let tight = flow(&terms, &delta, ALIKE);
    let (trail, keeps) = (rng.choice([1, 2, 3, 32, 32]).unwrap(), rng.choice([0, 40]).unwrap());
    let is_quadratic = rng.bool();
    let [traced, plain] = [trail, 0].map(|trail| pipe(&tight, trail, keeps, is_quadratic));
    for (states, (set, is_unmet)) in runs.iter().flat_map(|run| run.iter().zip(&traced)) {
        assert!(holds(set, states), "seed {seed}");
        let gap = gap(states);
        assert!(*is_unmet || gap.lower <= delta && -&gap.upper <= delta, "seed {seed}");
    }
    traced.get(STEPS).zip(plain.get(STEPS)).is_some_and(|(traced, plain)| !traced.1 && plain.1)
}

#[test]
fn a_trail_holds_the_furthest_runs_and_comes_close_to_them() {
    let gains = (0..400).filter(|seed| check(&mut Rng::with_seed(*seed), *seed)).count();
    assert!(gains > 15, "only {gains} bounds were gained");
}

/// With no curves a bound is exact but for its roundings, so a δ just short of the gap tests those.
#[test]
fn roundings_along_a_trail_hide_no_failure() {
    let decoy = r#""decoy_start": { "a": "a/2" }, "decoy_input": { "u": "u/3" }"#;
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        // Where the states fade fast, the weights of old nodes get too light to follow.
        let size = rng.choice([100, 1000, 10_000]).unwrap();
        let [p, q, r, s] = [(); 4].map(|()| format!("{}/{size}", rng.i32(-45..46)));
        let terms = [format!("({p} - 0.7)*a + {q}*b"), format!("{r}*a + ({s} - 0.7)*b")];
        let wide = flow(&terms, &Rational::ONE, decoy);
        let runs = [-1.0, 1.0].map(|sign| exactly(&wide, furthest(&wide, 3, sign)));
        let [low, high] = runs.map(|it| gap(&it[STEPS]).middle().abs());
        let delta = (low.max(high) - Rational::new(1, 1 << 50)).round_down(60);
        let trail = rng.choice([1, 2, 32]).unwrap();
        assert!(pipe(&flow(&terms, &delta, decoy), trail, 40, false)[STEPS].1, "seed {seed}");
    }
}

#[test]
fn quantities_beyond_the_last_node_count_by_their_ranges() {
    // Many maxima come too late for a node. They would cancel if they shared one.
    let pair = |it| format!("(max(u, {it}/6000) - max(-u, -{it}/6001))/30000");
    let terms = [Vec::from_iter((1..3000).map(pair)).join(" + "), "a*b/4 - u*a/4".into()];
    let wide = flow(&terms, &Rational::ONE, ALIKE);
    let sets = pipe(&wide, 2, 0, false);
    assert_eq!(sets.len(), STEPS + 1);
    for run in [0, 1, (4 << STEPS) - 2, (4 << STEPS) - 1] {
        for (states, (set, _)) in exactly(&wide, run).iter().zip(&sets) {
            assert!(holds(set, states), "run {run}");
        }
    }
}
