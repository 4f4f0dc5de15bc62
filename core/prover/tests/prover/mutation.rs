//! Real proofs, damaged at random and put to claims that are false. The kernel must accept none.

use fastrand::Rng;
use opacert_files::{parse_problem, read_evidence};
use opacert_kernel::{Derivation, Fault, Proof, Rejection, replay_on, replay_query};
use opacert_model::{Query, Rational};
use opacert_prover::{Budget, Outcome, decide};

use crate::query::query;
use crate::random::{RANGES, claim};
use crate::{LEARNED, VEHICLE};

fn derivation(query: &Query, threads: usize) -> Option<Derivation> {
    match decide(query, &Budget { threads, ..Budget::of_nodes(5000) }) {
        Outcome::Proved(derivation) => Some(derivation),
        _ => None,
    }
}

fn mutated(text: &str, rng: &mut Rng) -> Derivation {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let with = |lines: &[String], rule: &str, rng: &mut Rng| {
        let found: Vec<usize> = (0..lines.len()).filter(|at| lines[*at].contains(rule)).collect();
        rng.choice(found).unwrap_or(0)
    };
    match rng.usize(..6) {
        0 => _ = lines.remove(with(&lines, " sum 0 > 0", rng)),
        1 => _ = lines.remove(with(&lines, " close ", rng)),
        2 => {
            let (a, b) = (with(&lines, " assume ", rng), with(&lines, " assume ", rng));
            let [(first, x), (second, y)] = [a, b].map(|at| lines[at].split_once(' ').unwrap());
            (lines[a], lines[b]) = (format!("{first} {y}"), format!("{second} {x}"));
        }
        3 => {
            let at = with(&lines, " 0", rng);
            lines[at] = if lines[at].contains(">=") {
                lines[at].replace(">=", ">")
            } else {
                lines[at].replace('>', ">=")
            };
        }
        _ => {
            let at = with(&lines, rng.choice([" sum ", " "]).unwrap(), rng);
            let mut words: Vec<String> = lines[at].split(' ').map(str::to_owned).collect();
            let word = rng.usize(1..words.len());
            let (number, name) =
                words[word].split_at(words[word].find('*').unwrap_or(words[word].len()));
            if let Ok(number) = number.parse::<Rational>() {
                let factor = Rational::new(rng.choice([-100, 0, 50, 99, 101, 200]).unwrap(), 100);
                words[word] = format!("{}{name}", number * factor);
            }
            lines[at] = words.join(" ");
        }
    }
    Derivation(lines.join("\n"))
}

/// Counts the rejections that got as far as arithmetic or logic.
fn reject_all(false_claim: &Query, text: &str, rng: &mut Rng, tries: usize) -> usize {
    let mut damaged = Derivation(text.to_owned());
    let deep = (0..tries).filter(|attempt| {
        let rejection = replay_query(false_claim, &damaged).expect_err(&damaged.0);
        damaged = mutated(
            if attempt % 3 == 0 || damaged.0.lines().count() < 3 { text } else { &damaged.0 },
            rng,
        );
        !matches!(
            rejection,
            Rejection::Step { fault: Fault::NotAPart | Fault::Unknown(_) | Fault::Expected(_), .. }
        )
    });
    deep.count()
}

#[test]
fn a_proof_of_a_true_bound_cannot_be_bent_into_one_of_a_false_bound() {
    let mut deep = 0;
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let (premise, value, largest) = claim(rng);
        // The bound is a variable's, so that only two numbers of the proof change with it.
        let [true_bound, false_bound] =
            [0.30007, -0.01003].map(|room| format!("{:.4}1", largest.abs() + room + 1.0));
        let shift = 1.0 + largest.abs() - largest;
        let with = |bound: &str| {
            query(
                &format!("{RANGES}; b = [{bound}, 1000]"),
                &premise,
                &format!("{value} + {shift:.5} <= b"),
            )
        };
        let Some(proof) = derivation(&with(&true_bound), 1).filter(|proof| !proof.0.is_empty())
        else {
            continue;
        };
        if matches!(decide(&with(&false_bound), &Budget::of_nodes(200)), Outcome::Refuted(_)) {
            deep += reject_all(
                &with(&false_bound),
                &proof.0.replace(&true_bound, &false_bound),
                rng,
                30,
            );
        }
    }
    assert!(deep > 1000, "only {deep} mutants were judged on their arithmetic");
}

#[test]
fn a_proof_does_not_carry_over_to_a_network_with_another_weight() {
    let problem = parse_problem(VEHICLE).unwrap().with_delta(Rational::new(13, 10));
    let claim = |certificate: &str| read_evidence(certificate, &problem).unwrap().claim(&problem);
    let mut refuted = 0;
    for (true_claim, rng) in claim(LEARNED).iter().zip((0..).map(Rng::with_seed)) {
        let (proof, mut rng) = (derivation(true_claim, 1).unwrap(), rng);
        for (weight, other) in
            [("0.97791", "0.47791"), ("-0.50731", "-0.90731"), ("0.38431", "1.38431")]
        {
            let changed = claim(&LEARNED.replace(weight, other))
                .into_iter()
                .find(|query| query.name == true_claim.name)
                .unwrap();
            if matches!(decide(&changed, &Budget::of_nodes(500)), Outcome::Refuted(_)) {
                reject_all(&changed, &proof.0, &mut rng, 8);
                refuted += 1;
            }
        }
    }
    assert!(refuted >= 3, "{refuted}");
}

#[test]
fn a_bad_step_is_found_whichever_thread_it_falls_to() {
    let problem = parse_problem(VEHICLE).unwrap().with_delta(Rational::new(13, 10));
    let evidence = read_evidence(LEARNED, &problem).unwrap();
    let derivations = evidence
        .claim(&problem)
        .into_iter()
        .map(|query| (query.name.clone(), derivation(&query, 2).unwrap()));
    let proof = Proof::new(&problem, &evidence, derivations.collect());
    assert!(replay_on(3, &problem, &evidence, &proof).is_ok());
    for padding in 0..3 {
        let lines: String = (0..padding).map(|line| format!("p{line} sum 1 > 0\n")).collect();
        let text = format!("{proof}{lines}bad sum 0 > 0\n");
        let rejection = replay_on(3, &problem, &evidence, &text.parse().unwrap());
        assert!(
            matches!(rejection, Err(Rejection::Step { fault: Fault::NotStrict, .. })),
            "{rejection:?}"
        );
    }
}
