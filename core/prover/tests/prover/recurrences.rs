//! The rules about recurrences, against stepping in rationals and against the unrolled witness.

use std::sync::Arc;

use fastrand::Rng;
use opacert_files::parse_problem;
use opacert_kernel::{Derivation, Fault, Rejection, replay_query};
use opacert_model::{
    Claim, Evidence, Graph, Interval, Limit, Limits, Obligation, Query, Rational, Recurrence,
    Vector, Witness,
};
use opacert_prover::{Budget, Outcome, decide};

use crate::truth_of;

type Rows = Vec<Vec<Rational>>;

/// Enough for the slowest plant below to settle to a millionth.
const SETTLED: usize = 700;

fn number(text: &str) -> Rational {
    text.parse().unwrap()
}

fn dot(a: &[Rational], b: &[Rational]) -> Rational {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn enclosed(rows: &Rows) -> Vec<Vector> {
    rows.iter().map(|row| row.iter().cloned().map(Interval::point).collect()).collect()
}

fn query(recurrence: Recurrence) -> Query {
    let mut graph = Graph::default();
    Query {
        listing: None,
        obligation: Obligation::OutputsClose,
        name: "transient".into(),
        premise: graph.truth(true),
        conclusion: graph.truth(false),
        graph,
        variables: Vec::new(),
        shown: Vec::new(),
        recurrence: Some(Arc::new(recurrence)),
        flow: None,
    }
}

struct Plant {
    matrix: Rows,
    points: Rows,
    spans: Rows,
    pushes: Rows,
    rows: Rows,
    steps: Option<usize>,
}

impl Plant {
    /// Slow and fast poles, rotations, Jordan blocks and constants, mixed by shears, in odd units.
    fn random(rng: &mut Rng) -> Self {
        let size = rng.usize(1..=4);
        let steps = (rng.u8(..3) == 0).then(|| rng.usize(0..300));
        let mut matrix = vec![vec![Rational::ZERO; size]; size];
        let mut poles = vec!["0.98", "0.95", "0.9", "0.5", "0", "-0.9"];
        poles.extend(steps.iter().flat_map(|_| ["1", "1.02"]));
        for at in 0..size {
            matrix[at][at] = number(rng.choice(&poles).unwrap());
            match (at.checked_sub(1), rng.u8(..4)) {
                (Some(last), 0) => {
                    (matrix[at][at], matrix[last][at]) = (matrix[last][last].clone(), number("0.1"))
                }
                (Some(0), 1 | 2) => {
                    let [cos, sin] =
                        rng.choice([["0.97", "0.1"], ["0.6", "0.75"]]).unwrap().map(number);
                    (matrix[0][0], matrix[1][1], matrix[0][1], matrix[1][0]) =
                        (cos.clone(), cos, -&sin, sin);
                }
                _ => {}
            }
        }
        let [points, spans, mut pushes, rows]: [Rows; 4] =
            [1..=3, 0..=2, 0..=2, 1..=2].map(|counts| {
                let count = rng.usize(counts);
                (0..count)
                    .map(|_| (0..size).map(|_| Rational::new(rng.i64(-9..=9), 4)).collect())
                    .collect()
            });
        if size > 2 && rng.bool() {
            matrix[size - 1][size - 1] = Rational::ONE;
            pushes.iter_mut().for_each(|push| push[size - 1] = Rational::ZERO);
        }
        let mut plant = Self { matrix, points, spans, pushes, rows, steps };
        for _ in 0..size - 1 {
            let to = rng.usize(1..size);
            plant.shear(to, rng.usize(..to), &Rational::from(rng.i64(-2..=2)));
        }
        let unit = Rational::from(10).pow(rng.isize(-12..=12));
        plant.shear(0, 0, &(unit - Rational::ONE));
        plant
    }

    /// Changes to the coordinates in which `factor` times entry `from` is added to entry `to`.
    fn shear(&mut self, to: usize, from: usize, factor: &Rational) {
        let back =
            if to == from { (factor + Rational::ONE).pow(-1) - Rational::ONE } else { -factor };
        for vector in self.points.iter_mut().chain(&mut self.spans).chain(&mut self.pushes) {
            vector[to] = &vector[to] + factor * &vector[from];
        }
        self.matrix[to] =
            self.matrix[to].iter().zip(&self.matrix[from]).map(|(a, b)| a + factor * b).collect();
        for row in self.matrix.iter_mut().chain(&mut self.rows) {
            row[from] = &row[from] + &back * &row[to];
        }
    }

    /// The largest square of the length of the rows' absolute values, each at its own worst, to
    /// far more bits than the kernel has.
    fn largest_square(&self) -> Rational {
        let mut vectors = [self.points.clone(), self.spans.clone(), self.pushes.clone()];
        let (mut forced, mut largest) = (vec![Rational::ZERO; self.rows.len()], Rational::ZERO);
        for _ in 0..=self.steps.unwrap_or(SETTLED) {
            let [points, spans, pushes] = &vectors;
            let total = |of: &Rows, row| of.iter().map(|it| dot(row, it).abs()).sum::<Rational>();
            for point in points {
                let sizes = self.rows.iter().zip(&forced);
                let squares = sizes.map(|(row, forced)| {
                    (dot(row, point).abs() + total(spans, row) + forced).pow(2)
                });
                largest = largest.max(squares.sum());
            }
            forced = self
                .rows
                .iter()
                .zip(&forced)
                .map(|(row, it)| (total(pushes, row) + it).round_down(160))
                .collect();
            for vector in vectors.iter_mut().flatten() {
                *vector = self.matrix.iter().map(|row| dot(row, vector).round_down(160)).collect();
            }
        }
        largest
    }

    fn within(&self, limit: Rational) -> Query {
        let bounds = Interval::between(-&limit, limit).into();
        query(Recurrence {
            matrix: enclosed(&self.matrix),
            points: enclosed(&self.points),
            spans: enclosed(&self.spans),
            pushes: enclosed(&self.pushes),
            limits: vec![Limit { name: "it".into(), rows: enclosed(&self.rows), bounds }],
            steps: self.steps,
            claim: Claim::Always { at_the_start: true },
        })
    }
}

/// The same basis, now and then spoilt, with any stages.
fn mutated(derivation: &Derivation, rng: &mut Rng) -> Derivation {
    let spoil = rng.bool().then(|| 10f64.powi(rng.i32(-14..0)));
    let mut text = String::new();
    for line in derivation.0.lines().filter(|line| !line.starts_with("stage")) {
        let words = line.split(' ').map(|word| match word.split_once(':').zip(spoil) {
            Some(((at, value), by)) if value.contains('e') => {
                format!("{at}:{:e}", value.parse::<f64>().unwrap() * (1.0 + by * (rng.f64() - 0.5)))
            }
            _ => word.to_owned(),
        });
        text += &(words.collect::<Vec<_>>().join(" ") + "\n");
    }
    let mut doublings = rng.usize(..3);
    for _ in 0..rng.usize(..6) {
        text += &format!("stage {doublings} {}\n", rng.usize(..60));
        doublings += rng.usize(..3);
    }
    Derivation(text)
}

#[test]
fn a_limit_is_proved_just_above_the_peak_and_by_no_hints_just_below_it() {
    let (mut proved, mut refuted, mut mutants_that_hold) = (0, 0, 0);
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let plant = Plant::random(rng);
        let peak = plant.largest_square().to_f64().sqrt();
        let at = |share: f64| plant.within(Rational::from_f64(peak * share).unwrap());
        let (above, below, far) = (at(1.002), at(1.0 - 1e-12), at(3.0));
        match decide(&at(0.999), &Budget::unlimited()) {
            Outcome::Proved(_) => panic!("seed {seed}"),
            outcome => refuted += usize::from(matches!(outcome, Outcome::Refuted(_))),
        }
        assert!(!matches!(decide(&below, &Budget::unlimited()), Outcome::Proved(_)), "seed {seed}");
        let derivation = match decide(&above, &Budget::unlimited()) {
            Outcome::Proved(derivation) => derivation,
            Outcome::Refuted(_) => panic!("seed {seed}"),
            Outcome::Undecided(_) => continue,
        };
        assert_eq!(replay_query(&above, &derivation), Ok(()), "seed {seed}");
        assert!(replay_query(&below, &derivation).is_err(), "seed {seed}");
        proved += 1;
        for _ in 0..12 {
            let mutant = mutated(&derivation, rng);
            assert!(replay_query(&below, &mutant).is_err(), "seed {seed}:\n{}", mutant.0);
            mutants_that_hold += usize::from(replay_query(&far, &mutant).is_ok());
        }
    }
    assert!(proved >= 56 && refuted >= 30, "{proved}, {refuted}");
    assert!(mutants_that_hold > 150, "only {mutants_that_hold} mutants got as far as the limits");
}

#[test]
fn each_check_of_a_transient_rejects_what_it_is_there_for() {
    let rows = |rows: &[&[&str]]| {
        rows.iter().map(|row| row.iter().copied().map(number).collect()).collect()
    };
    // From (0, 1), a + b is 1, 1.5, 1.25, .. in the first, and 1, 2, 2.5, .. toward 3 in the second.
    let plant = |last: &str, steps| Plant {
        matrix: rows(&[&["0.5", "1"], &["0", last]]),
        points: rows(&[&["0", "1"]]),
        spans: Vec::new(),
        pushes: Vec::new(),
        rows: rows(&[&["1", "1"]]),
        steps,
    };
    let jordan = "conserved 0\nblocks 2\nforward 0:1\nforward 1:4\ninverse 0:1\ninverse 1:0.25\n";
    let plain = jordan.replace("1:4", "1:1").replace("1:0.25", "1:1");
    let constant =
        "conserved 1\nblocks 1\nforward 1:1\nforward 0:1 1:-2\ninverse 0:2 1:1\ninverse 0:1\n";
    let beyond = || Err(Fault::Beyond("it".into()));
    let room = || Err(Fault::Expected("a line that this claim has room for"));
    let pushed = Plant { pushes: rows(&[&["0", "0.1"]]), ..plant("1", None) };
    // From (0, 1), a + b comes as near to the root of 2 as one likes.
    let wave = |sin: &str, steps| Plant {
        matrix: rows(&[&["0.6", "-0.8"], &[sin, "0.6"]]),
        ..plant("1", steps)
    };
    let turn = plain.replace("blocks 2", "turn 0.6 -0.8 0.8 0.6");
    let hyperbola = Plant { matrix: rows(&[&["2", "0"], &["0", "0.5"]]), ..plant("1", None) };
    for (plant, limit, text, expected) in [
        (wave("0.8", None), "1.41422", turn.clone(), Ok(())),
        (wave("0.8", None), "1.41421", format!("{turn}stage 0 3\n"), beyond()),
        (wave("0.800001", None), "9", turn.clone(), Err(Fault::NotConserved)),
        (
            wave("0.800001", None),
            "9",
            turn.replace(" 0.8 ", " 0.800001 "),
            Err(Fault::NotConserved),
        ),
        (hyperbola, "9", plain.replace("blocks 2", "turn 2 0 0 0.5"), Err(Fault::NotConserved)),
        (
            Plant { pushes: rows(&[&["0", "0.1"]]), ..wave("0.8", None) },
            "9",
            turn.clone(),
            Err(Fault::NotConserved),
        ),
        (wave("0.8", Some(3)), "9", turn.clone(), Err(Fault::Expected("no turn within a horizon"))),
        (plant("0.5", None), "1.51", format!("{jordan}stage 0 8\n"), Ok(())),
        (plant("0.5", None), "1.5", format!("{jordan}stage 0 8\n"), beyond()),
        (plant("0.5", None), "1.51", format!("{jordan}stage 0 1\n"), beyond()),
        (plant("0.5", None), "1.4", format!("{jordan}stage 3 1\n"), beyond()),
        (plant("0.5", None), "9", plain.clone(), Err(Fault::NoContraction)),
        (plant("0.5", Some(3)), "1.51", format!("{plain}stage 0 3\n"), Ok(())),
        (plant("0.5", Some(3)), "1.51", format!("{plain}stage 0 4\n"), Err(Fault::TooLarge)),
        (plant("0.5", None), "9", format!("{jordan}stage 0 1025\n"), Err(Fault::TooLarge)),
        (plant("0.5", None), "9", jordan.replace("0.25", "1"), Err(Fault::Inaccurate)),
        (plant("0.5", None), "9", jordan.replace("blocks 2", "blocks 1 1"), Err(Fault::Inaccurate)),
        (plant("0.5", None), "9", jordan.replace("0.25", "1e-5000"), Err(Fault::TooLarge)),
        (plant("0.5", None), "9", format!("{jordan}cut 0:1\n"), room()),
        (plant("0.5", None), "9", format!("{jordan}then\n"), room()),
        (plant("1", None), "3.01", format!("{constant}stage 0 12\n"), Ok(())),
        (plant("1", None), "2.9999", format!("{constant}stage 0 12\n"), beyond()),
        (plant("1.000000000000000000001", None), "9", constant.into(), Err(Fault::NotConserved)),
        (pushed, "9", constant.into(), Err(Fault::NotConserved)),
    ] {
        let found = replay_query(&plant.within(number(limit)), &Derivation(text.clone()));
        let found = found.map_err(|why| match why {
            Rejection::Step { fault, .. } => fault,
            other => panic!("{other}"),
        });
        assert_eq!(found, expected, "within {limit}:\n{text}");
    }
}

#[test]
fn one_run_is_within_a_limit_just_above_its_peak_and_no_lower_one() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let plant = Plant::random(rng);
        let mut shares =
            || plant.pushes.iter().map(|_| Rational::new(rng.i64(-3..=3), 3)).collect();
        let shares: Rows = (0..60).map(|_| shares()).collect();
        let (mut state, mut values) = (plant.points[0].clone(), Vec::new());
        for at in &shares {
            let pushed = |entry: usize| {
                plant.pushes.iter().zip(at).map(|(push, it)| &push[entry] * it).sum::<Rational>()
            };
            state = plant
                .matrix
                .iter()
                .enumerate()
                .map(|(entry, row)| dot(row, &state) + pushed(entry))
                .collect();
            values.push(dot(&plant.rows[0], &state));
        }
        let (peak, size) =
            (values.iter().max().unwrap(), values.iter().map(Rational::abs).max().unwrap());
        let below = |upper: Rational| {
            let bounds = Limits { lower: None, upper: Some(upper) };
            query(Recurrence {
                matrix: enclosed(&plant.matrix),
                points: enclosed(&plant.points[..1].to_vec()),
                spans: Vec::new(),
                pushes: enclosed(&plant.pushes),
                limits: vec![Limit {
                    name: "it".into(),
                    rows: enclosed(&plant.rows[..1].to_vec()),
                    bounds,
                }],
                steps: Some(shares.len()),
                claim: Claim::Along(shares.clone()),
            })
        };
        let room = (size + Rational::ONE) * number("1e-4");
        assert_eq!(truth_of(&below(peak + room), 1, "above"), Some(true), "seed {seed}");
        assert_eq!(truth_of(&below(peak.clone()), 1, "at"), None, "seed {seed}");
    }
}

#[test]
fn a_computed_witness_leaks_up_to_where_the_unrolled_one_does() {
    let mut leaking = 0;
    for seed in 0..30 {
        let rng = &mut Rng::with_seed(seed);
        let mut tenths = || Rational::new(rng.i64(-9..=9), 10);
        let [aa, ab, ba, bb, au, bw, c] = [(); 7].map(|()| tenths());
        let (norm, seen) =
            (["max", "euclidean"][seed as usize % 2], ["", "'w'"][seed as usize / 2 % 2]);
        let second = if norm == "max" { ", z = 'b'" } else { "" };
        let secret = ["a >= 0.2", "abs(a - 0.3) <= 0.6"][seed as usize / 4 % 2];
        let problem = parse_problem(&format!(
            "delta = 1\nnorm = '{norm}'\nobserved_inputs = [{seen}]\n\
             state = {{ a = [-99, 99], b = [-99, 99] }}\ninput = {{ u = [-0.1, 0.2], w = [0, 0.1] }}\n\
             dynamics = {{ a = '({aa})*a + ({ab})*b + ({au})*u', b = '({ba})*a + ({bb})*b + ({bw})*w + 0.1' }}\n\
             output = {{ y = '({c})*a + b'{second} }}\n\
             sets = {{ initial = 'abs(a) <= 1 and abs(b) <= 0.1', secret = '{secret}' }}"
        ))
        .unwrap();
        let mut input =
            || vec![Rational::new(rng.i64(-1..=2), 10), Rational::new(rng.i64(0..=1), 10)];
        let (start, inputs) =
            (vec![number("0.7"), number("0.05")], (0..4).map(|_| input()).collect());
        let witness = Witness { start, inputs, secret_step: None };
        let at = |delta: &Rational| problem.with_delta(delta.clone());

        let (mut leaks, mut hides) = (Rational::ZERO, number("4"));
        for _ in 0..16 {
            let delta = (&leaks + &hides) / Rational::from(2);
            let is_leak = truth_of(&witness.no_decoy(&at(&delta)), 10_000, "unrolled").unwrap();
            *if is_leak { &mut leaks } else { &mut hides } = delta;
        }
        let claim = |delta| Evidence::Witness(witness.clone()).computed_claim(&at(delta)).unwrap();
        let hidden = claim(&hides).pop().unwrap();
        assert_eq!(truth_of(&hidden, 10_000, "computed"), None, "seed {seed}");
        if leaks > number("0.001") {
            let queries = claim(&(&leaks * number("0.999")));
            assert!(
                queries.iter().all(|it| truth_of(it, 10_000, "computed") == Some(true)),
                "seed {seed}"
            );
            let Outcome::Proved(derivation) = decide(queries.last().unwrap(), &Budget::unlimited())
            else {
                panic!()
            };
            assert!(replay_query(&hidden, &derivation).is_err(), "seed {seed}");
            leaking += 1;
        }
    }
    assert!(leaking >= 15, "{leaking}");
}
