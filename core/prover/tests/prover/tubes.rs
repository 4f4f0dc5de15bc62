//! Catalogues, from the certificate to the kernel's word.

use fastrand::Rng;
use opacert_files::parse_problem;
use opacert_kernel::flow::{Face, Span, Stepper};
use opacert_kernel::{Derivation, replay_query};
use opacert_model::{
    Catalogue, Evaluation, Evidence, FixedRun, Instance, Obligation, Problem, Query, Rational,
    Witness,
};
use opacert_prover::{Budget, Outcome, Progress, decide, decide_from};

use crate::truth_of;

const NODES: u64 = 3000;
/// A secret run's `x` stays at 0, and a decoy's is its last input.
const STILL: &str = "horizon = 2\nstate = { x = [-4, 4], s = { values = [0, 1] } }\ninput.u = [-5, 3]\n\
    output.y = 'x'\ndynamics = { x = '(1 - s)*u', s = 's' }\n\
    sets = { initial = 'x == 0', secret = 's == 1' }";
const WALK: &str = "horizon = 6\nstate = { x = [-9, 9], c = [0, 1] }\ninput.u = [-1, 1]\noutput.y = 'x'\n\
    dynamics = { x = 'x + u', c = 'c' }\nsets = { initial = 'x == 0', secret = 'c > 0.5' }";

/// A start, and one input for each step, in tenths.
fn run(start: &[i64], inputs: &[i64]) -> FixedRun {
    let tenths = |it: &i64| Rational::new(*it, 10);
    let inputs = inputs.iter().map(|it| vec![tenths(it)]).collect();
    FixedRun { start: start.iter().map(tenths).collect(), inputs }
}

fn query(problem: &str, delta: &str, decoys: &[FixedRun]) -> Query {
    let problem = parse_problem(&format!("delta = {delta}\n{problem}")).unwrap();
    let catalogue = Evidence::Catalogue(Catalogue { decoys: decoys.to_vec() }.into());
    catalogue.obligations(&problem).pop().unwrap()
}

/// Each half of the walk goes up or down at half speed.
fn zigzags() -> [FixedRun; 4] {
    [[5, 5], [5, -5], [-5, 5], [-5, -5]].map(|[a, b]| run(&[0, 0], &[a, a, a, b, b, b]))
}

#[test]
fn a_walk_needs_several_decoys_and_a_proof_fits_one_delta() {
    let wide = query(WALK, "3.6", &zigzags());
    let Outcome::Proved(proof) = decide(&wide, &Budget::of_nodes(NODES)) else { panic!() };
    assert_eq!(replay_query(&wide, &proof), Ok(()));
    for wrong in [query(WALK, "2.9", &zigzags()), query(WALK, "3.6", &zigzags()[..3])] {
        let outcome = decide(&wrong, &Budget::of_nodes(NODES));
        assert!(
            matches!(outcome, Outcome::Refuted(it) if it.obligation == Obligation::DecoyExists)
        );
        assert!(replay_query(&wrong, &proof).is_err());
    }
}

#[test]
fn an_input_that_crosses_a_tube_in_one_step_is_cut() {
    let problem = WALK.replace("x + u", "u").replace("horizon = 6", "horizon = 3");
    let signs = |bits: i64| [1, 2, 4].map(|bit| if bits & bit == 0 { -5 } else { 5 });
    let decoys = Vec::from_iter((0..8).map(|bits| run(&[0, 0], &signs(bits))));
    assert_eq!(truth_of_flow(&query(&problem, "0.6", &decoys)), Some(true));
    assert_eq!(truth_of_flow(&query(&problem, "0.6", &decoys[1..])), Some(false));
}

#[test]
fn short_looks_add_up_to_a_proof() {
    let query = query(WALK, "3.6", &zigzags());
    let is_proved = |progress: &mut Progress, nodes| {
        let outcome = decide_from(&query, &Budget::of_nodes(nodes), progress);
        matches!(outcome, Outcome::Proved(it) if replay_query(&query, &it).is_ok())
    };
    let enough = (0..12).map(|it| 1 << it).find(|it| is_proved(&mut Progress::default(), *it));
    let (short, mut progress) = (enough.unwrap() / 2, Progress::default());
    assert!((0..6).any(|_| is_proved(&mut progress, short)));
}

#[test]
fn no_proof_changes_tubes_on_the_way() {
    // At δ = 1 each step has a close decoy, but none is close at both.
    let decoys = [run(&[0, 0], &[0, 30]), run(&[0, 0], &[30, 0])];
    let [wide, narrow] = ["3.5", "1"].map(|delta| query(STILL, delta, &decoys));
    let Outcome::Proved(found) = decide(&wide, &Budget::of_nodes(NODES)) else { panic!() };
    let (within, lemma) = (found.0.lines().next().unwrap(), found.0.split_once("lemma").unwrap().1);
    let cell = |before: &str, head: &str, tubes: &str, after: &str| {
        format!(
            "moves {before} enter:0\ncell {head}\n{tubes}face 0 0p0,0p0\nface 1 1p0,1p0\nmoves {after} done"
        )
    };
    for (lines, fits_when_wide) in [
        ("moves step:3 done".into(), true),
        ("moves step:1 aside:1 step:1 done step:2 done".into(), true),
        ("moves aside:3 done done".into(), false),
        ("moves step:2 done".into(), false),
        ("moves step:2 tail".into(), false),
        (cell("step:2", "1", "tubes 0\n", "step:1"), true),
        (cell("step:2", "1", "tubes 1\n", "step:1"), true),
        (cell("step:2", "1", "tubes 0 1\n", "step:1"), true),
        (cell("step:2", "1", "tubes 1 1\n", "step:1"), false),
        (
            cell("step:2 ahead:1", "1 1", "tubes 0\n", "step:1")
                .replace(":0\n", ":0 step:1 done\n"),
            true,
        ),
        (cell("step:2", "1", "", "step:1"), false),
        (cell("step:2", "1", "tubes 2\n", "step:1"), false),
        (cell("step:1", "1", "tubes 1\n", "step:1"), false),
        (cell("step:2", "0", "tubes 0\n", "step:2"), false),
    ] {
        let proof = Derivation(format!("{within}\n{lines}\nlemma{lemma}"));
        assert_eq!(replay_query(&wide, &proof).is_ok(), fits_when_wide, "{lines}");
        assert!(replay_query(&narrow, &proof).is_err(), "{lines}");
    }
}

#[test]
fn a_run_counts_only_while_a_decoy_may_make_it() {
    for (decoy, counts) in [
        (run(&[0, 0], &[30, -40]), true),
        (run(&[0, 0], &[0, 0, 90]), true),
        (run(&[0, 10], &[0, 0]), false),
        (run(&[0, 5], &[0, 0]), false),
        (run(&[1, 0], &[0, 0]), false),
        (run(&[0, 0], &[0, 31]), false),
        (run(&[0, 0], &[0, -41]), false),
        (run(&[0, 0], &[-41, 0]), false),
        (run(&[0, 0], &[0]), false),
    ] {
        let about = format!("{decoy:?}");
        assert_eq!(truth_of_flow(&query(STILL, "9", &[decoy])), Some(counts), "{about}");
    }
}

fn truth_of_flow(query: &Query) -> Option<bool> {
    match decide(query, &Budget::of_nodes(NODES)) {
        Outcome::Refuted(_) => Some(false),
        _ => truth_of(query, NODES, "a catalogue"),
    }
}

/// For each step, whether the two runs' outputs are close, as the problem itself says at 200 bits.
fn closeness(problem: &Problem, runs: [&FixedRun; 2]) -> Vec<bool> {
    let mut it = Instance::new(problem);
    let [own, others] = runs.map(|FixedRun { start, inputs }| {
        Witness { start: start.clone(), inputs: inputs.clone(), secret_step: None }.states(&mut it)
    });
    let close = Vec::from_iter(own.iter().zip(&others).map(|(a, b)| it.outputs_close(a, b)));
    let found =
        Evaluation::at_point(&it.graph, &Vec::from_iter(close.iter().map(|it| it.0)), &[], 200);
    close.into_iter().map(|it| found.truth(it).unwrap()).collect()
}

#[test]
fn a_set_keeps_only_tubes_that_its_runs_stay_in() {
    let (mut rng, mut kept, mut struck) = (Rng::with_seed(0), 0, 0);
    for round in 0..36 {
        let precision =
            ["delta = 0.5", "delta = 0.4\nnorm = 'max'", "delta = { p = 0.3, q = 0.6 }"];
        let curve = rng.choice(["sin(3*a)", "a*b", "tanh(b - a)", "if(a > b, a, 0.5*b)"]).unwrap();
        let problem = parse_problem(&format!(
            "{}\nhorizon = 5\nstate = {{ a = [-9, 9], b = [-9, 9] }}\ninput.u = [-0.1, 0.1]\n\
             output = {{ p = 'a + 0.2*b^2', q = 'b' }}\n\
             dynamics = {{ a = 'a + 0.2*{curve}', b = '1.1*b - 0.2*a + u' }}\n\
             sets = {{ initial = 'abs(a) <= 1 and abs(b) <= 1', secret = '0 <= a <= 0.1 and 0 <= b <= 0.1' }}",
            precision[round % 3]
        ))
        .unwrap();
        let mut drawn = |starts: std::ops::RangeInclusive<i64>| {
            run(&[(); 2].map(|()| rng.i64(starts.clone())), &[(); 5].map(|()| rng.i64(-1..=1)))
        };
        let (decoys, secrets) = ([(); 8].map(|()| drawn(-4..=4)), [(); 6].map(|()| drawn(0..=1)));
        let catalogue = Evidence::Catalogue(Catalogue { decoys: decoys.to_vec() }.into());
        let flow = catalogue.obligations(&problem).pop().unwrap().flow.unwrap();
        let close = decoys
            .each_ref()
            .map(|it| secrets.each_ref().map(|own| closeness(&problem, [it, own])));

        let (stepper, range) =
            (Stepper::new(&flow), Span::ZERO.hull((&Rational::new(1, 10)).into()));
        let mut set =
            stepper.start(&[0, 1].map(|state| Face { state, others: Vec::new(), range })).unwrap();
        (set.keeps, set.is_quadratic) = (20, round % 2 == 0);
        for step in 0.. {
            let Some(next) = stepper.advance(&set).next else { break };
            for tube in next.tubes() {
                assert!(close[*tube].iter().all(|it| !it[..=step].contains(&false)), "{round}");
            }
            (kept, struck) =
                (kept + next.tubes().len(), struck + set.tubes().len() - next.tubes().len());
            set = next;
        }
    }
    assert!(kept > 100 && struck > 100, "{kept}, {struck}");
}
