//! Proofs that the program wrote, damaged at random and replayed by the kernel itself.

use fastrand::Rng;
use opacert_files::{parse_problem, read_evidence};
use opacert_kernel::{Derivation, Proof, replay, replay_query};
use opacert_model::Rational;
use opacert_tests::{Scratch, case};

const ROUNDS: u64 = 400;
const STRAY_WORDS: [&str; 14] = [
    "0",
    "-1",
    "1/0",
    "1e9999",
    "99999999999999999999",
    "*",
    ",",
    "=",
    ">",
    "!",
    "θ",
    "\n",
    "query",
    "",
];

/// Evidence, a δ at which it is valid, and one at which it is not.
const CASES: [(&str, &str, &str, &str); 5] = [
    ("paper-vehicle", "valid-network.json", "1", "0.9"),
    ("middle", "valid-nearer-side.json", "1.2", "0.01"),
    ("pendulum", "valid-half.json", "1", "0.01"),
    ("sprint", "valid-catch-up.json", "6.5", "0.01"),
    ("logistic", "witness-fastest.json", "0.2", "100"),
];

fn damaged(text: &str, random: &mut Rng) -> String {
    let separator = if random.bool() { '\n' } else { ' ' };
    let mut parts: Vec<&str> = text.split(separator).collect();
    for _ in 0..random.usize(1..4) {
        let (at, other) = (random.usize(..parts.len()), random.usize(..parts.len()));
        match random.u8(..4) {
            0 => parts.swap(at, other),
            1 => parts.insert(at, parts[other]),
            2 => parts[at] = parts[other],
            _ => parts[at] = STRAY_WORDS[random.usize(..STRAY_WORDS.len())],
        }
    }
    parts.join(&separator.to_string())
}

#[test]
fn a_damaged_proof_causes_no_panic_and_proves_nothing_false() {
    for (name, file, good, bad) in CASES {
        let scratch = Scratch::default();
        let (problem, evidence) =
            (case(&format!("{name}/problem.toml")), case(&format!("{name}/{file}")));
        scratch
            .opacert(&[
                "check",
                &problem,
                &evidence,
                "--delta",
                good,
                "--threads",
                "1",
                "--out",
                "out",
            ])
            .exits(0);
        let refuted = scratch
            .opacert(&["check", &problem, &evidence, "--delta", bad, "--json"])
            .exits(1)
            .json();

        let problem = parse_problem(&scratch.read("out/problem.toml")).unwrap();
        let evidence = read_evidence(&scratch.read(&evidence), &problem).unwrap();
        let queries = evidence.obligations(&problem.with_delta(bad.parse::<Rational>().unwrap()));
        let untrue = queries.iter().find(|query| refuted["failed"][0] == query.name).unwrap();
        let proof = scratch.read("out/proof");
        let steps = proof
            .split("query ")
            .find_map(|part| part.strip_prefix(&format!("{}\n", untrue.name)))
            .unwrap();

        let mut rejected = 0;
        for seed in 0..ROUNDS {
            let random = &mut Rng::with_seed(seed);
            let read = damaged(&proof, random).parse::<Proof>();
            rejected +=
                u64::from(read.and_then(|proof| replay(&problem, &evidence, &proof)).is_err());
            let steps = Derivation(damaged(steps, random));
            assert!(replay_query(untrue, &steps).is_err(), "{name}, seed {seed}");
        }
        assert!(rejected > ROUNDS / 2, "{name}: {rejected}");
    }
}
