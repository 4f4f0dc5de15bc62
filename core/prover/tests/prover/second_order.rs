//! One step to second order, against points whose symbols are known. Only the step's new symbols give
//! room then, and one value of each must serve all states, so that a missing small term shows.

use std::sync::Arc;

use fastrand::Rng;
use nalgebra::{DMatrix, DVector};
use opacert_files::{parse_problem, read_evidence};
use opacert_kernel::flow::{Cell, Face, Set, Span, Stepper};
use opacert_model::{Evaluation, Flow, Interval, Rational};

/// The first three are the plant's. The others only show a term of the step.
const NAMES: [&str; 10] = ["a", "b", "c", "p", "q", "r", "s", "t", "v", "w"];
const STATES: usize = 2 * NAMES.len();

fn term(rng: &mut Rng, depth: usize) -> String {
    if depth == 0 {
        let name = rng.choice(["a", "b", "a", "b", "c", "u"]).unwrap();
        return format!("({name} + {}/8)", rng.i32(-2..3));
    }
    let [p, q] = [depth - 1, rng.usize(..depth)].map(|depth| term(rng, depth));
    let text = match rng.usize(..12) {
        0..3 => format!("{p}*{q}"),
        3 => format!("{q}*({p} + a*b)"),
        4 => format!("{p}^2"),
        5 => format!("{p}^3/4"),
        6 => format!("sin({p})"),
        7 => format!("exp({p}/8)"),
        8 => format!("1/(1 + {p}^2)"),
        9 => format!("max({p}, {q})"),
        10 => format!("if({p} > {q}, {q}, a)"),
        _ => format!("{p} - {q}"),
    };
    format!("({text})")
}

/// Its window never binds. Its plain products give away the values of their shared symbols.
fn flow(rng: &mut Rng) -> Arc<Flow> {
    let window = NAMES.map(|name| format!("{name} = [-1e9, 1e9]")).join(", ");
    let [f, g, h, k] = [1, 1, 2, 2].map(|depth| term(rng, depth));
    let next = ["u", "a*a", "a*b", "b*b", "a^3", "a*c", &f, &g, &h, &k];
    let next = Vec::from_iter(NAMES.iter().zip(next).map(|(name, it)| format!("{name} = '{it}'")));
    let text = format!(
        "delta = 1\nstate = {{ {window} }}\ninput.u = [-0.25, 0.25]\noutput.y = 'a'\n\
         dynamics = {{ {} }}\nsets = {{ initial = '0 <= a <= 1', secret = 'a >= 0.8' }}",
        next.join(", ")
    );
    let problem = parse_problem(&text).unwrap();
    let certificate = r#"{ "format": "opacert-certificate/2", "flowpipe": true,
        "decoy_start": { "a": "a - 0.3" }, "decoy_input": { "u": "u" } }"#;
    read_evidence(certificate, &problem).unwrap().obligations(&problem).pop().unwrap().flow.unwrap()
}

/// A box, narrow or wide, whose sides may lean so far that a variable has little of its own.
fn faces(rng: &mut Rng) -> Vec<Face> {
    let (own, gaps) = (rng.choice([0, 0, 2, 7]).unwrap(), rng.choice([0, 0, 3]).unwrap());
    let face = |state: usize| {
        let (twin, mut others) = (state % NAMES.len(), Vec::new());
        if twin >= 3 {
            return Face { state, others, range: Span::ZERO };
        } else if twin != state {
            others.push((Span::ONE, twin));
        } else if state > 0 && rng.bool() {
            others.push((Span::point(rng.i128(-4..5), -2), rng.usize(..state)));
        }
        let scale =
            own + rng.choice([0, 0, 0, 3, 4, 9]).unwrap() + if twin == state { 0 } else { gaps };
        let place = if others.is_empty() { rng.i128(-4..5) << scale } else { rng.i128(-8..9) };
        let radius = rng.i128(1..6);
        Face { state, others, range: Span::new(place - radius, place + radius, -3 - scale) }
    };
    (0..STATES).map(face).collect()
}

/// Mostly an end, where errors are largest.
fn share(rng: &mut Rng) -> Rational {
    let inside = rng.i64(-64..=64);
    Rational::new(rng.choice([-64, 64, -64, 64, 0, inside]).unwrap(), 64)
}

/// A point of the box, and the values of its symbols.
fn drawn(rng: &mut Rng, faces: &[Face]) -> (Vec<Interval>, Vec<Rational>) {
    let (mut point, mut symbols) = (Vec::<Interval>::new(), Vec::new());
    for Face { others, range, .. } in faces {
        let mut own = range.middle().exactly();
        if *range != Span::ZERO {
            symbols.push(share(rng));
            let radius = (range.upper() - range.middle()).exactly();
            own = own.plus(&radius.scaled(symbols.last().unwrap()));
        }
        let terms = others.iter().map(|(by, other)| by.exactly().times(&point[*other]));
        point.push(terms.fold(own, |sum, term| sum.plus(&term)));
    }
    point.extend([Interval::point(&share(rng) * Rational::new(1, 4)), Interval::default()]);
    (point, symbols)
}

/// Whether some direction shows that no values of the set's new symbols give the point.
fn lacks(set: &Set, point: &[Interval], known: &[Rational]) -> bool {
    let forms = set.values()[..STATES].iter().map(|it| &it.form);
    let count = forms.clone().map(|it| it.parts().1.len()).fold(known.len(), usize::max);
    let (mut room, mut left) = (DMatrix::zeros(STATES, count + STATES), DVector::zeros(STATES));
    for (state, form) in forms.enumerate() {
        // Each row is in units of its form's size, so the last term covers this check's rounding.
        let ((centre, slopes, exponent), unit) = (form.parts(), 2f64.powi(-60));
        let scale = Rational::from(2).pow(-exponent as isize);
        let [value, top] =
            [&point[state].lower, &form.range().exactly().upper].map(|it| it * &scale);
        let terms = slopes.iter().zip(known).map(|(slope, symbol)| symbol * Rational::from(*slope));
        let rest = terms.fold(&value - Rational::from(centre), |rest, term| &rest - term);
        let error = &top - Rational::from(slopes.iter().fold(centre, |sum, it| sum + it.abs()));
        left[state] = rest.to_f64() * unit;
        for (symbol, slope) in slopes.iter().enumerate().skip(known.len()) {
            room[(state, symbol)] = *slope as f64 * unit;
        }
        room[(state, count + state)] = error.to_f64() * unit + 1e-13;
    }
    // Reweighted least squares finds the direction with the least room.
    let mut weighted = room.clone();
    (0..12).any(|_| {
        let mut square = &weighted * room.transpose();
        square.set_diagonal(&(square.diagonal() * (1.0 + 1e-13)));
        let Some(direction) = square.lu().solve(&left) else { return false };
        let sizes = room.tr_mul(&direction).abs();
        for (symbol, size) in sizes.iter().enumerate() {
            weighted.set_column(symbol, &(room.column(symbol) / (size / sizes.sum() + 1e-6)));
        }
        direction.dot(&left) > sizes.sum()
    })
}

/// Returns the number of points that were checked.
fn check(rng: &mut Rng, seed: u64) -> usize {
    let (flow, faces) = (flow(rng), faces(rng));
    let mut cell = Cell { faces: faces.clone(), ..Cell::default() };
    let stepper = Stepper::new(&flow);
    // A further face leaves a constraint, and a range that is narrower than its form.
    let state = rng.usize(..2);
    let mut range = stepper.open(&Arc::new(cell.clone())).unwrap().range_of(state).unwrap();
    if rng.bool() {
        let (lower, middle) = (range.lower(), range.middle());
        range = lower.hull(if rng.bool() { middle } else { lower.hull(middle).middle() });
        cell.faces.push(Face { state, others: Vec::new(), range });
    }
    let mut set = stepper.open(&Arc::new(cell)).unwrap();
    (set.keeps, set.is_quadratic) = (1000, true);
    let next = stepper.advance(&set).next.expect("each term has an enclosure");
    let roots = Vec::from_iter(flow.step.next.iter().map(|it| it.0));
    let points = (0..24).map(|_| drawn(rng, &faces));
    let points = points.filter(|(point, _)| point[state].upper <= range.exactly().upper);
    let checked = points.filter_map(|(point, known)| {
        let found = Evaluation::new(&flow.graph, &roots, &point, 90);
        let values = flow.step.next.iter().map(|it| found.value(*it).cloned());
        let values = values.collect::<Option<Vec<_>>>()?;
        let is_in_range = values.iter().zip(next.values()).all(|(value, own)| {
            let range = own.range.exactly();
            range.lower <= value.upper && value.lower <= range.upper
        });
        // A value that is not sharp would be checked at an end that it need not have.
        values.iter().all(|it| (&it.upper - &it.lower).to_f64() < 1e-22).then_some(())?;
        assert!(is_in_range && !lacks(&next, &values, &known), "seed {seed} loses {known:?}");
        Some(())
    });
    checked.count()
}

#[test]
fn a_step_holds_each_point_at_its_own_symbols() {
    let points: usize = (0..500).map(|seed| check(&mut Rng::with_seed(seed), seed)).sum();
    assert!(points > 6000, "only {points} points were checked");
}
