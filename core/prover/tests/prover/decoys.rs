//! Long witnesses whose closest decoy is known, with their decoys followed in a flowpipe.

use fastrand::Rng;
use opacert_files::parse_problem;
use opacert_kernel::{Derivation, Proof, replay, replay_query};
use opacert_model::{Evidence, Problem, Query, Rational, Witness};
use opacert_prover::{Budget, Outcome, Progress, decide, decide_from};

const NOTIONS: [&str; 3] = ["initial-state", "current-state", "infinite-step"];

struct Case {
    problem: Problem,
    witness: Witness,
    /// The distance of the closest decoy.
    nearest: f64,
}

impl Case {
    /// The step rises with x and w and falls with k, so the closest decoy has the most drag and the
    /// least push. A clock makes the secret moment the only one at which it is non-secret.
    fn drawn(seed: u64) -> Self {
        let (mut rng, notion) = (Rng::with_seed(seed), seed as usize % 3);
        let steps = rng.usize(24..48);
        let moment = [0, steps, rng.usize(1..steps)][notion];
        let text = format!(
            r#"
            delta = 1
            notion = "{}"
            observed_inputs = ["u"]
            state = {{ x = [0, 3], k = [0.1, 1], t = [0, 50] }}
            input = {{ u = [0.3, 0.9], w = [-0.02, 0.02] }}
            dynamics = {{ x = "x + 0.1*(u + w - k*x^2)", k = "k", t = "t + 1" }}
            output = {{ y = "x + 0.2*sin(x)" }}
            [sets]
            initial = "0 <= x <= 0.1 and t == 0"
            secret = "k >= 0.8"
            non_secret = "k <= 0.4 and {moment} <= t <= {moment}"
            "#,
            NOTIONS[notion]
        );
        let pushes: Vec<i64> = (0..steps).map(|_| 3 * rng.i64(1..=3)).collect();
        let (mut states, mut nearest) = ([0f64; 2], 0f64);
        for push in &pushes {
            for (x, k) in states.iter_mut().zip([0.8, 0.4]) {
                *x += 0.1 * (*push as f64 / 10.0 - 0.02 - k * *x * *x);
            }
            let [secret, decoy] = states.map(|x| x + 0.2 * x.sin());
            nearest = nearest.max(decoy - secret);
        }
        let input = |push: &i64| vec![Rational::new(*push, 10), Rational::new(-1, 50)];
        let witness = Witness {
            start: vec![Rational::ZERO, Rational::new(4, 5), Rational::ZERO],
            inputs: pushes.iter().map(input).collect(),
            secret_step: (notion == 2).then_some(moment),
        };
        Self { problem: parse_problem(&text).unwrap(), witness, nearest }
    }

    fn at(&self, share: f64) -> Problem {
        self.problem.with_delta(Rational::from_f64_rounded(share * self.nearest, 10).unwrap())
    }

    fn flow_at(&self, share: f64) -> Query {
        self.witness.followed_obligations(&self.at(share)).unwrap().pop().unwrap()
    }
}

fn derived(query: &Query, nodes: u64) -> Option<Derivation> {
    match decide(query, &Budget::of_nodes(nodes)) {
        Outcome::Proved(derivation) => Some(derivation),
        _ => None,
    }
}

#[test]
fn a_long_witness_is_accepted_just_under_its_closest_decoy() {
    for seed in 0..6 {
        let case = Case::drawn(seed);
        let (problem, evidence) = (case.at(0.95), Evidence::Witness(case.witness.clone()));
        let claim = evidence.followed_claim(&problem).unwrap();
        for claim in [claim.clone(), problem.on_runs(claim)] {
            let prove = |query: &Query| (query.name.clone(), derived(query, 5000).unwrap());
            let proof = Proof::new(&problem, &evidence, claim.iter().map(prove).collect());
            let proof: Proof = proof.to_string().parse().unwrap();
            assert!(replay(&problem, &evidence, &proof).is_ok(), "seed {seed}");

            let wider = case.at(1.000_001);
            assert!(replay(&wider, &evidence, &proof.about(&wider, &evidence)).is_err());
        }
    }
}

#[test]
fn a_witness_with_a_decoy_is_never_accepted() {
    for (seed, share) in (0..12).zip([1.000_001, 1.01, 1.3, 3.0].into_iter().cycle()) {
        let case = Case::drawn(seed);
        let (query, steps) = (case.flow_at(share), case.witness.inputs.len());
        assert_eq!(derived(&query, 200), None, "seed {seed}");

        // Nor does it help to stop early, to go on past the end, or to forget what is not there.
        let honest = derived(&case.flow_at(0.5), 5000).unwrap().0;
        let moves = honest.lines().find(|line| line.starts_with("moves")).unwrap();
        for count in steps - 1..steps + 3 {
            let forged = format!("moves keep:40 step:{count} forget:0 forget:99 done");
            let forged = Derivation(honest.replace(moves, &forged));
            assert!(replay_query(&query, &forged).is_err(), "seed {seed}");
        }
    }
}

#[test]
fn a_like_flows_cuts_spare_most_of_the_search() {
    let case = Case::drawn(0);
    let (guide, query) = (derived(&case.flow_at(0.99), 50_000).unwrap(), case.flow_at(0.99001));
    let guided = |guide: &Derivation, query: &Query, nodes| {
        let outcome = decide_from(query, &Budget::of_nodes(nodes), &mut Progress::guided_by(guide));
        matches!(outcome, Outcome::Proved(it) if replay_query(query, &it).is_ok())
    };
    let enough = (0..16).map(|it| 1 << it).find(|nodes| guided(&guide, &query, *nodes)).unwrap();
    assert_eq!(derived(&query, enough), None);

    // A guide that is no help, or no guide at all, costs only time.
    for words in [
        "done",
        "cut:99:1p0 done done",
        "step:999 cut:0:1p0 done done",
        "cut:0:1p9 done done",
        "cut:0",
    ] {
        assert!(guided(&Derivation(format!("moves {words}")), &query, 50_000), "{words}");
    }
    assert!(!guided(&guide, &case.flow_at(1.01), 200));
}

#[test]
fn only_a_secret_run_has_this_claim() {
    let case = Case::drawn(0);
    let faults: [fn(&mut Witness); 4] = [
        |it| it.start[1] = Rational::new(79, 100),
        |it| it.inputs[20][0] = Rational::new(91, 100),
        |it| it.inputs.resize(51, it.inputs[0].clone()),
        |it| it.inputs.clear(),
    ];
    for fault in faults {
        let mut witness = case.witness.clone();
        fault(&mut witness);
        assert!(witness.followed_obligations(&case.problem).is_none());
    }
}
