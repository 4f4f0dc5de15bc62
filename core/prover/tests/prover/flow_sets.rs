//! The kernel's sets against runs that are computed to 200 bits.

use std::sync::Arc;

use fastrand::Rng;
use opacert_files::{parse_problem, read_evidence};
use opacert_kernel::flow::{Cell, Face, Set, Span, Spare, Stepper};
use opacert_model::{Evaluation, Flow, Id, Interval, Move, Rational};

const BITS: usize = 200;

fn term(rng: &mut Rng, depth: usize) -> String {
    if depth == 0 {
        let name = rng.choice(["a", "b", "c", "u", "a", "b"]).unwrap();
        return format!(
            "({}*{name} + {})",
            rng.i32(-9..10) as f64 / 7.0,
            rng.i32(-3..4) as f64 / 10.0
        );
    }
    let [p, q, r] = [(); 3].map(|()| {
        let depth = rng.usize(..depth);
        term(rng, depth)
    });
    let text = match rng.usize(..20) {
        0 => format!("{p}*{q}"),
        1 => format!("({p} - {q})*{r} + {p}*{r}"),
        2 => format!("{p}^2"),
        3 => format!("{p}^3"),
        4 => format!("sin(3*{p})"),
        5 => format!("cos({p})"),
        6 => format!("tanh(5*{p})"),
        7 => format!("exp({p}/2)"),
        8 => format!("ln(1.1 + sin({p}))"),
        9 => format!("if({p} >= 0, sqrt({p}), -sqrt(-{p}))"),
        10 => format!("max({p}, {q}, {r})"),
        11 => format!("clamp({p}, -0.2, 0.3)"),
        12 => format!("if({p} > {q} and on == 1, {q}, {r})"),
        13 => format!("{q}*a/(9 + 2*a)"),
        14 => format!("{p}/(1 + {q}^2)"),
        15 => format!("tan(sin({p}))"),
        16 => format!("floor(7*{p})/7"),
        17 => format!("mod({p}, 0.5)"),
        18 => format!("atan2({p}, 3 + {q}^2)"),
        _ => format!("abs({p})^1.5"),
    };
    format!("({text})")
}

/// A plant with a constant, a relay and walls that bind, and a decoy that steers; and the plant as written.
fn flows(rng: &mut Rng) -> (Arc<Flow>, opacert_model::Problem, opacert_model::Certificate) {
    let [f, g] = [(); 2].map(|()| term(rng, 2));
    let text = format!(
        "delta = 1\nstate = {{ a = [-2, 2], b = [-1, 0.7], c = [0.1, 1], on = {{ values = [0, 1] }} }}\n\
         input.u = [-0.3, 0.3]\noutput.y = 'a*b'\n\
         dynamics = {{ a = '0.7*a - 0.4*b + 0.2*{f}', b = '0.3*a + 0.6*b + 0.1*u + 0.2*{g}', c = 'c', \
         on = 'if(a > 0.2, 1, if(a <= -0.1, 0, on))' }}\n\
         sets = {{ initial = '0 <= a <= 0.3 and a + b <= 0.6 and b >= 0.1', secret = 'c >= 0.8' }}"
    );
    let problem = parse_problem(&text).unwrap();
    let certificate = r#"{ "format": "opacert-certificate/2", "flowpipe": true,
        "decoy_start": { "c": "c - 0.3", "a": "0.9*a" },
        "decoy_input": { "u": "clamp(u + a - a_hat, -0.3, 0.3)" } }"#;
    let evidence = read_evidence(certificate, &problem).unwrap();
    let flow = evidence.obligations(&problem).pop().unwrap().flow.unwrap();
    let opacert_model::Evidence::Certificate(certificate) = evidence else { panic!() };
    (flow, problem, certificate)
}

fn drawn(rng: &mut Rng, lower: i64, upper: i64) -> Interval {
    let inside = 1000 * lower + rng.i64(0..=1000) * (upper - lower);
    let thousandths = rng.choice([1000 * lower, 1000 * upper, inside, inside]).unwrap();
    Interval::point(Rational::new(thousandths, 10_000))
}

/// The conditions' truths, if the move is surely made from the point.
fn met(flow: &Flow, of: &Move, point: &[Interval]) -> Option<Vec<Option<bool>>> {
    let roots: Vec<Id> =
        of.given.iter().chain(of.required.iter().map(|it| &it.1)).map(|it| it.0).collect();
    let found = Evaluation::new(&flow.graph, &roots, point, BITS);
    of.given.iter().all(|it| found.truth(*it) == Some(true)).then_some(())?;
    Some(of.required.iter().map(|it| found.truth(it.1)).collect())
}

fn values(
    graph: &opacert_model::Graph,
    roots: &[opacert_model::Expr],
    point: &[Interval],
) -> Option<Vec<Interval>> {
    let found =
        Evaluation::new(graph, &roots.iter().map(|it| it.0).collect::<Vec<_>>(), point, BITS);
    let short = |it: &Interval| {
        if it.lower.bits() > 2 * BITS { it.rounded_outward(BITS) } else { it.clone() }
    };
    roots.iter().map(|root| found.value(*root).map(short)).collect()
}

/// Whether the set is not shown to lack the point, in any of some directions.
fn may_hold(set: &Set, point: &[Interval], faces: &[Face]) -> bool {
    !set.is_empty()
        && faces.iter().all(|face| {
            let terms =
                face.others.iter().map(|(by, other)| by.exactly().times(&point[*other]).negated());
            let value = terms.fold(point[face.state].clone(), |sum, term| sum.plus(&term));
            let range = face.range_over(set).map(Span::exactly);
            range.is_some_and(|range| range.lower <= value.upper && value.lower <= range.upper)
        })
}

/// Each state, each gap, and some slanted directions. Each leans only on earlier states.
fn directions(rng: &mut Rng) -> Vec<Face> {
    let face = |state, others| Face { state, others, range: Span::ZERO };
    let mut slanted =
        |state| face(state, (0..state).map(|it| (Span::point(rng.i128(-8..9), -3), it)).collect());
    let mut faces: Vec<Face> = (0..8).map(&mut slanted).collect();
    faces.extend((0..8).map(|state| face(state, Vec::new())));
    faces.extend((4..8).map(|state| face(state, vec![(Span::ONE, state - 4)])));
    faces
}

/// Gives the cell some spares, and has the faces lean on them. Returns what the set takes for them.
fn spares(rng: &mut Rng, set: &Set, cell: &mut Cell, faces: &mut [Face]) -> Vec<Spare> {
    let symbols = set.values().iter().map(|it| it.form.parts().1.len()).max().unwrap();
    let first = 8 + cell.axes.len();
    (cell.spares, cell.loose) = (rng.usize(..4), rng.usize(..12));
    let spare = |state| {
        let mut small = || Span::point(rng.i128(-8..9), -6);
        cell.faces.push(Face { state, others: Vec::new(), range: Span::ZERO });
        faces.iter_mut().for_each(|face| face.others.push((small(), state)));
        (small(), (0..symbols).map(|symbol| (small(), symbol)).collect())
    };
    (first..first + cell.spares).map(spare).collect()
}

/// Follows one run through moves of both orders, trails, cuts, halves, cases, condensings and cells. Returns the number of moves that were checked.
fn follow(rng: &mut Rng, seed: u64) -> usize {
    let (flow, problem, certificate) = flows(rng);
    let stepper = Stepper::new(&flow);
    let mut point = vec![
        drawn(rng, 0, 3),
        drawn(rng, 1, 3),
        drawn(rng, 8, 10),
        Interval::point(rng.i64(0..2).into()),
    ];
    let around = |lower, upper| {
        Span::from(&Interval::between(Rational::new(lower, 10), Rational::new(upper, 10)))
    };
    let ranges = [around(0, 3), around(1, 6), around(8, 10), around(0, 10)].into_iter().enumerate();
    let mut faces =
        Vec::from_iter(ranges.map(|(state, range)| Face { state, others: Vec::new(), range }));
    if rng.bool() {
        faces[1] = Face { state: 1, others: vec![(-Span::ONE, 0)], range: around(1, 6) };
    }
    let mut set = stepper.start(&faces).unwrap();
    for moves in 0..12 {
        set.keeps = rng.choice([0, 3, 10, 40]).unwrap();
        set.is_quadratic = rng.bool();
        if set.trail() == 0 || rng.usize(..8) == 0 {
            set = set.with_trail(rng.choice([0, 1, 3, 32]).unwrap());
        }
        for _ in 0..rng.usize(..if moves == 0 { 16 } else { 4 }) {
            let variable = rng.usize(..point.len());
            let at = set.range_of(variable).expect("it holds the point").middle();
            let (value, place) = (&point[variable], at.exactly().lower);
            if value.upper <= place || value.lower >= place {
                set = set.cut(variable, at)[usize::from(value.upper > place)]
                    .take()
                    .expect("it holds the point");
            }
        }
        let Some(truths) = met(&flow, if moves == 0 { &flow.first } else { &flow.step }, &point)
        else {
            return moves;
        };
        // The next pair comes from the formulas as written, and not from the flow's.
        let (secret, counter) = (&point[..4], Interval::default());
        let next = match moves {
            0 => values(&certificate.graph, &certificate.decoy_start, secret)
                .map(|it| [secret, &it].concat()),
            _ => (|| {
                let (decoy, input) = (&point[4..8], &point[8..9]);
                let own = values(
                    &certificate.graph,
                    &certificate.decoy_input,
                    &[secret, input, decoy].concat(),
                )?;
                let step = |x: &[Interval], u: &[Interval]| {
                    values(&problem.graph, &problem.dynamics, &[x, u].concat())
                };
                Some([step(secret, input)?, step(decoy, &own)?].concat())
            })(),
        };
        let Some(next) = next else { return moves };
        let mut parts = vec![set];
        if rng.usize(..4) == 0 {
            parts = parts[0].halves(rng.usize(..12)).into();
        }
        for _ in 0..rng.usize(..3) {
            let by_cases = |part: Set| match stepper.advance(&part).open_switches.first() {
                Some(switch) => part.by_cases(*switch).into(),
                None => vec![part],
            };
            parts = parts.into_iter().flat_map(by_cases).collect();
        }
        let (moved, mut faces): (Vec<_>, _) =
            (parts.iter().map(|it| stepper.advance(it)).collect(), directions(rng));
        for (index, _) in truths.iter().enumerate().filter(|(_, truth)| **truth == Some(false)) {
            assert!(
                moved.iter().any(|it| it.unmet.iter().any(|it| it.index == index)),
                "seed {seed}"
            );
        }
        if moved.iter().any(|it| it.is_lost) {
            return moves;
        }
        let mut holding =
            moved.into_iter().filter_map(|it| it.next).filter(|it| may_hold(it, &next, &faces));
        set =
            holding.next().unwrap_or_else(|| panic!("seed {seed}: move {moves} has lost its run"));
        // Only one part is sure to hold the run, and the decoy is the flow's only while it is legal.
        let is_legal =
            truths.iter().zip(if moves == 0 { &flow.first.required } else { &flow.step.required });
        let mut is_legal = is_legal.filter(|(_, it)| it.0 == opacert_model::Obligation::DecoyStays);
        if holding.next().is_some() || !is_legal.all(|(truth, _)| *truth == Some(true)) {
            return moves + 1;
        }
        if rng.usize(..4) == 0 {
            let mut cell = Cell::default();
            if rng.bool() {
                // The first eight faces are slanted. Each becomes an axis, and its state leans on that.
                for (axis, face) in (8..).zip(&mut faces[..8]) {
                    let others = face.others.iter().map(|(by, other)| (-*by, *other));
                    cell.axes.push(others.chain([(Span::ONE, face.state)]).collect());
                    cell.faces.push(Face { state: axis, others: Vec::new(), range: Span::ZERO });
                    face.others.push((Span::ONE, axis));
                }
            }
            let spares = spares(rng, &set, &mut cell, &mut faces[..8]);
            cell.faces.extend(faces);
            let seen = cell.coordinates(&set, 8, &spares).unwrap();
            cell.faces.iter_mut().for_each(|face| face.range = face.range_over(&seen).unwrap());
            let cell = Arc::new(cell);
            assert!(stepper.enters(&set, &cell, &spares), "seed {seed}");
            set = stepper.open(&cell).unwrap();
            assert!(may_hold(&set, &next, &directions(rng)), "seed {seed}");
        }
        point = [next, vec![drawn(rng, -3, 3), counter]].concat();
        point[9] = set.values()[9].range.exactly();
    }
    12
}

#[test]
fn sets_hold_every_run_and_miss_no_failure() {
    let moves: usize = (0..300).map(|seed| follow(&mut Rng::with_seed(seed), seed)).sum();
    assert!(moves > 1000, "only {moves} moves were checked");
}

#[test]
fn spans_round_outward() {
    let rng = &mut Rng::with_seed(0);
    let mut span = || {
        let [a, b] = [(); 2].map(|()| i128::from(rng.i64(..) >> rng.u32(..64)));
        let exponent = rng.choice([-16_000, -90, -20, 0, 50]).unwrap() + rng.i32(-9..9);
        Span::new(a.min(b), a.max(b), exponent)
    };
    let holds = |span: Span, exact: Interval| span.exactly().hull(&exact) == span.exactly();
    for _ in 0..500 {
        let (a, b) = (span(), span());
        let (x, y) = (a.exactly(), b.exactly());
        assert!(
            holds(a + b, x.plus(&y)) && holds(a * b, x.times(&y)) && holds(a.hull(b), x.hull(&y))
        );
        assert!(!a.is_at_most(b) || x.upper <= y.lower);
        assert!(a.meet(b).is_some() || x.upper < y.lower || y.upper < x.lower);
    }
}
