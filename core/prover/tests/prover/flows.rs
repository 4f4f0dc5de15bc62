//! Flowpipes, from the certificate to the kernel's word.

use opacert_files::{parse_problem, read_evidence};
use opacert_kernel::flow::{Cell, Face, Span, Stepper};
use opacert_kernel::{Derivation, Fault, Rejection, replay_query};
use opacert_model::{Obligation, Query};
use opacert_prover::{Budget, Outcome, Progress, decide, decide_from};

const NODES: u64 = 5000;
const SWING: &str = "state = { x = [-inf, inf], v = [-inf, inf] }\ninput.u = [-0.1, 0.1]\noutput.y = 'x'\n\
    dynamics = { x = 'x + 0.1*v', v = '0.85*v - 0.2*sin(x) + 0.1*u' }\n\
    sets = { initial = 'abs(x) <= 0.2 and 0 <= v <= 2', secret = 'v > 1' }";

fn query(problem: &str, delta: &str, decoy: &str) -> Query {
    let problem = parse_problem(&format!("delta = {delta}\n{problem}")).unwrap();
    let text = format!(r#"{{ "format": "opacert-certificate/2", "flowpipe": true, {decoy} }}"#);
    read_evidence(&text, &problem).unwrap().obligations(&problem).pop().unwrap()
}

fn proved(query: &Query) -> String {
    let Outcome::Proved(derivation) = decide(query, &Budget::of_nodes(NODES)) else {
        panic!("not proved")
    };
    assert_eq!(replay_query(query, &derivation), Ok(()));
    derivation.0
}

/// Proves it at the first δ. At the second a run defeats the decoy, and the proof is rejected.
fn turns_between(problem: &str, [holds, fails]: [&str; 2], decoy: &str) -> String {
    let proof = proved(&query(problem, holds, decoy));
    let tighter = query(problem, fails, decoy);
    let outcome = decide(&tighter, &Budget::of_nodes(NODES));
    assert!(matches!(outcome, Outcome::Refuted(it) if it.obligation == Obligation::OutputsClose));
    assert!(replay_query(&tighter, &Derivation(proof.clone())).is_err());
    proof
}

#[test]
fn a_swing_without_bounds_ends_in_a_cell() {
    let proof = turns_between(SWING, ["0.52", "0.4"], r#""decoy_start": { "v": "1" }"#);
    assert!(proof.contains("enter:"));
}

#[test]
fn a_relay_has_cells_for_its_modes() {
    let problem = "state = { t = [0, 40], on = { values = [0, 1] } }\noutput.y = 't'\n\
        dynamics = { t = '0.95*t + 1.5*on', on = 'if(t <= 19, 1, if(t >= 21, 0, on))' }\n\
        sets = { initial = '19.5 <= t <= 21 and on == 0', secret = 't > 20' }";
    let proof = turns_between(problem, ["5.5", "1.5"], r#""decoy_start": { "t": "20" }"#);
    assert!(proof.contains("case:"));
}

#[test]
fn a_curved_output_is_cut_for_its_step_alone() {
    let problem = "horizon = 30\nstate = { x = [-9, 9], c = [1, 2] }\ninput.u = [-1, 1]\n\
        output.y = 'c*sin(x)'\ndynamics = { x = '0.8*x + u', c = 'c' }\n\
        sets = { initial = 'x == 0', secret = 'c > 1.5' }";
    turns_between(problem, ["0.6", "0.48"], r#""decoy_start": { "c": "1.5" }"#);
}

#[test]
fn a_network_in_the_loop_is_followed() {
    let problem = "state = { x = [-5, 5], v = [-5, 5] }\noutput.y = 'x'\n\
        networks.N = [{ weights = [[1, 1], [-1, -1]], bias = [0.5, -0.5] }, { weights = [[-1, 0.8]], bias = [0.5] }]\n\
        dynamics = { x = 'x + 0.2*v', v = 'v + 0.2*clamp(N(x, v), -1, 1)' }\n\
        sets = { initial = 'x == 0 and 0 <= v <= 2', secret = 'v > 1' }";
    turns_between(problem, ["1.9", "1.4"], r#""decoy_start": { "v": "1" }"#);
}

#[test]
fn the_secret_is_masked_at_every_step() {
    let problem = "notion = 'current-state'\nstate.x = [-9, 9]\ninput.u = [-0.1, 0.1]\noutput.y = 'x'\n\
        dynamics.x = '0.5*x + 0.01*x^2 + u'\nsets = { initial = '-2 <= x <= 0.15', secret = 'x > 0.1' }";
    let decoy = |input: &str| {
        format!(r#""decoy_start": {{ "x": "min(x, 0)" }}, "decoy_input": {{ "u": "{input}" }}"#)
    };
    proved(&query(problem, "0.5", &decoy("min(u, 0.03)")));
    let outcome = decide(&query(problem, "0.5", &decoy("u")), &Budget::of_nodes(NODES));
    assert!(matches!(outcome, Outcome::Refuted(it) if it.obligation == Obligation::SecretMasked));
}

#[test]
fn a_step_need_only_be_defined_where_runs_go() {
    let defined = |fall: &str| {
        let text = format!(
            "delta = 1\nstate.x = [-5, 9]\ninput.u = [0.9, 1]\noutput.y = 'x'\n\
             dynamics.x = 'x + 0.2*(u - {fall}*sqrt(x))'\nsets = {{ initial = '1 <= x <= 4', secret = 'x > 2' }}"
        );
        parse_problem(&text).unwrap().defined_on_runs()
    };
    proved(&defined("1"));
    assert!(matches!(decide(&defined("9"), &Budget::of_nodes(NODES)), Outcome::Refuted(_)));
}

/// A state that halves, from 1 to 2, and a decoy from 1.
fn halving(settings: &str) -> Query {
    let problem = format!(
        "{settings}\nstate.x = [-4, 4]\noutput.y = 'x'\ndynamics.x = 'x/2'\nsets = {{ initial = '0 <= x <= 2', secret = 'x > 1' }}"
    );
    query(&problem, "1.5", r#""decoy_start": { "x": "1" }"#)
}

/// What the kernel objects to in these lines about that plant.
fn judge(query: &Query, lines: &str) -> Option<Fault> {
    let proof = proved(&halving(""));
    let lemma = &proof[proof.find("lemma within").unwrap()..];
    match replay_query(query, &Derivation(format!("{}\n{lemma}", lines.replace("; ", "\n")))) {
        Ok(()) => None,
        Err(Rejection::Step { fault, .. }) => Some(fault),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn the_kernel_accepts_only_routes_that_end() {
    let endless = halving("");
    let with = |start: &str, gap: &str, moves: &str| {
        format!(
            "within 1p0,1p1; moves {start}; cell 0; face 0 -1p0,3p0; face 1 {gap} 0:1p0; moves {moves}"
        )
    };
    let (entering, gap) = ("step:1 enter:0", "-5p-2,1p-2");
    let table = [
        (with(entering, gap, entering), None),
        (with("cut:0:3p-1 step:1 enter:0 step:3 enter:0", gap, entering), None),
        (with("aside:1 step:1 done step:1 enter:0", gap, entering), None),
        (with("halve:0 step:1 enter:0 step:2 enter:0", gap, entering), None),
        (with("halve:0 step:1 enter:0", gap, entering), Some(Fault::Escapes)),
        // A cell that is entered without a step would vouch for itself.
        (with(entering, gap, "enter:0"), Some(Fault::Escapes)),
        (with("enter:0", gap, entering), Some(Fault::Escapes)),
        (with(entering, "-3p-2,1p-2", entering), Some(Fault::Escapes)),
        (with(entering, "-5p-2,-1p-20", entering), Some(Fault::Escapes)),
        (with(entering, "-4p0,1p-2", entering), Some(Fault::Unmet)),
        (with(entering, gap, "step:1 done"), Some(Fault::Escapes)),
        (with(entering, gap, "step:1 tail"), Some(Fault::Escapes)),
        (with(entering, gap, "step:1"), Some(Fault::Escapes)),
        (with("cut:0:3p-1 step:1 enter:0", gap, entering), Some(Fault::Escapes)),
        (with("aside:1 step:1 enter:0 step:1 done", gap, entering), Some(Fault::Escapes)),
        (with(entering, "-4p0,1p-2", "aside:1 step:1 done step:1 enter:0"), Some(Fault::Unmet)),
        (with("step:1 enter:1", gap, entering), Some(Fault::TooLarge)),
        (with("trail:64 step:3 enter:0", gap, entering), None),
        (with(&format!("trail:1 {}", "halve:9 ".repeat(63)), gap, entering), Some(Fault::Escapes)),
        (with(&format!("trail:1 {}", "halve:9 ".repeat(64)), gap, entering), Some(Fault::TooLarge)),
        (with(&"case:0 ".repeat(1023), gap, entering), Some(Fault::Escapes)),
        (with(&"case:0 ".repeat(1024), gap, entering), Some(Fault::TooLarge)),
        (with("trail:65 step:3 enter:0", gap, entering), Some(Fault::TooLarge)),
        (with("step:9999 enter:0", gap, entering), Some(Fault::TooLarge)),
    ];
    for (lines, expected) in table {
        assert_eq!(judge(&endless, &lines), expected, "{lines}");
    }
    assert!(
        judge(
            &endless,
            &with(entering, gap, entering).replace("within 1p0,1p1", "within 1p0,3p-1")
        )
        .is_some()
    );

    let brief = halving("horizon = 3");
    assert_eq!(judge(&brief, "within 1p0,1p1; moves step:4 done"), None);
    assert_eq!(judge(&brief, "within 1p0,1p1; moves step:3 done"), Some(Fault::Escapes));
    // A later cell has fewer steps to answer for.
    let late = with(entering, gap, "step:1 done").replace("cell 0", "cell 2");
    assert_eq!(judge(&brief, &late), Some(Fault::Escapes));
    assert_eq!(judge(&brief, &late.replacen("step:1", "step:3", 1)), None);
}

#[test]
fn whoever_enters_a_cell_answers_for_its_grace() {
    // The cell's gap of 4 is 2 after one move, and within δ after two.
    let with = |start: &str, grace: usize, moves: &str| {
        format!(
            "within 1p0,1p1; moves step:1 {start}; cell 0 {grace}; face 0 -1p-2,2p0; face 1 -4p0,1p-2 0:1p0; moves step:3 {moves}"
        )
    };
    let entering = "ahead:2 enter:0 step:2 done";
    let table = [
        (with(entering, 2, entering), None),
        (with("aside:2 step:2 done enter:0", 2, entering), None),
        (with("ahead:3 enter:0 step:3 done", 2, entering), None),
        (with(entering, 1, entering), None),
        (with(entering, 0, entering), Some(Fault::Unmet)),
        (with("enter:0", 2, entering), Some(Fault::Escapes)),
        (with(entering, 2, "enter:0"), Some(Fault::Escapes)),
        (with("ahead:1 enter:0 step:1 done", 2, entering), Some(Fault::Escapes)),
        (with("ahead:2 enter:0 step:1 done", 2, entering), Some(Fault::Escapes)),
        (with("ahead:2 enter:0 enter:0", 2, entering), Some(Fault::Escapes)),
        // A grace is used up by moves.
        (with("ahead:2 step:1 enter:0 step:2 done", 2, entering), Some(Fault::Escapes)),
        // Else a cell could put its duty off for ever.
        (with("ahead:9 enter:0 step:9 done", 9, "enter:0"), Some(Fault::Escapes)),
    ];
    for (lines, expected) in table {
        assert_eq!(judge(&halving(""), &lines), expected, "{lines}");
    }
}

#[test]
fn a_cell_with_axes_holds_only_what_all_its_faces_do() {
    // The axes are the state and the gap.
    let with = |gap: &str, decoy: &str| {
        format!(
            "within 1p0,1p1; moves step:1 enter:0; cell 0 0; axis 0:1p0; axis 1:1p0 0:-1p0; face 2 -1p0,3p0; \
             face 3 {gap}; face 0 -1p-9,1p-9 2:1p0; face 1 -1p-9,1p-9 {decoy}; moves step:1 enter:0"
        )
    };
    let (gap, decoy) = ("-5p-2,1p-2", "2:1p0 3:1p0");
    let table = [
        (with(gap, decoy), None),
        (with("-3p-2,1p-2", decoy), Some(Fault::Escapes)),
        (with("-4p0,1p-2", decoy), Some(Fault::Unmet)),
        (with(gap, decoy).replace("; face 2", "; axis; face 2"), Some(Fault::TooLarge)),
        // These would open a cell that has no gap at all.
        (with(gap, "2:1p0"), Some(Fault::Escapes)),
        (with(gap, decoy).replace("axis 1:1p0 0:-1p0", "axis"), Some(Fault::Escapes)),
        (with(gap, decoy).replace("axis 0:1p0", "axis 2:1p0"), Some(Fault::Escapes)),
    ];
    for (lines, expected) in table {
        assert_eq!(judge(&halving(""), &lines), expected, "{lines}");
    }
}

#[test]
fn a_cell_holds_a_set_for_any_values_of_its_spares() {
    // The state is its spare, give or take a little.
    let with = |start: &str, back: &str| {
        format!(
            "within 1p0,1p1; moves step:1 enter:0{start}; cell 0 0 1; face 2 -1p0,3p0; \
             face 0 -1p0,1p0 2:1p0; face 1 -5p-2,1p-2 0:1p0; moves step:1 enter:0{back}"
        )
    };
    let (start, back) = (";3p-1,0:1p-1", ";1p-1,0:1p0");
    let table = [
        (with(start, back), None),
        (with(";3p-1", back), None),
        (with(start, back).replace("moves step", "moves order:2 step"), None),
        // The rest is too large, or the spare itself.
        (with(";0p0", back), Some(Fault::Escapes)),
        (with(";3p-1,0:-1p0", back), Some(Fault::Escapes)),
        (with(start, back).replace("face 2 -1p0,3p0", "face 2 -1p0,7p-2"), Some(Fault::Escapes)),
        // Too few, too many, and a symbol that the set does not have.
        (with("", back), Some(Fault::Escapes)),
        (with(";3p-1;0p0", back), Some(Fault::Escapes)),
        (with(";3p-1,99:0p0", back), Some(Fault::Escapes)),
        (with(start, back).replace("cell 0 0 1", "cell 0 0 9999"), Some(Fault::TooLarge)),
        (
            with(start, back).replace("moves step", "moves order:3 step"),
            Some(Fault::Expected("a move")),
        ),
    ];
    for (lines, expected) in table {
        assert_eq!(judge(&halving(""), &lines), expected, "{lines}");
    }
}

#[test]
fn a_vast_cell_hides_no_product() {
    let problem = "state = { a = [-1, 1], b = [-1, 1], c = [-2, 2] }\noutput.y = 'c'\n\
        dynamics = { a = 'a', b = 'b', c = 'a*b' }\n\
        sets = { initial = '0 <= a <= 1 and 0 <= b <= 1 and c == 0', secret = 'a >= 0.5' }";
    let flow = query(problem, "0.1", r#""decoy_start": { "a": "0" }"#).flow.unwrap();
    let stepper = Stepper::new(&flow);
    for power in [1, 70, 100, 125, 8000] {
        // The walls leave next to nothing of the cell, so the axes' forms are far wider than their ranges.
        let vast = Span::new(-1, 1, power);
        let face = |state: usize| match state {
            0 | 1 => Face { state, others: Vec::new(), range: vast },
            3 | 4 => Face { state, others: vec![(Span::ONE, state - 3)], range: vast.upper() },
            _ => Face { state, others: Vec::new(), range: Span::new(-1, 1, -10) },
        };
        let cell = Cell { faces: (0..6).map(face).collect(), ..Cell::default() };
        let mut set = stepper.open(&cell.into()).unwrap();
        set.is_quadratic = true;
        let next = stepper.advance(&set).next.unwrap();
        assert!(next.values()[2].range.contains(Span::ONE), "2^{power}");
    }
}

#[test]
fn curvatures_that_cancel_do_so_to_second_order() {
    // The terms that are not linear add up to about −2x⁴/3, and each is far larger.
    let problem = "horizon = 40\nstate.x = [-9, 9]\ninput.u = [-0.1, 0.1]\noutput.y = 'x'\n\
        dynamics.x = '0.5*x + u + 8*(2*cos(x) - 2 + x*sin(x))'\n\
        sets = { initial = '0 <= x <= 0.1', secret = 'x > 0.05' }";
    let proof = turns_between(problem, ["0.08", "0.04"], r#""decoy_start": { "x": "0.05" }"#);
    let query = query(problem, "0.08", r#""decoy_start": { "x": "0.05" }"#);
    assert!(replay_query(&query, &Derivation(proof.replace("order:2", "order:1"))).is_err());
}

#[test]
fn a_wide_input_is_followed_along_a_trail() {
    // The forms alone let the decoy's store overtake the other, however the starts are halved.
    let problem = "horizon = 24\nstate = { x = [-50, 80], y = [-99, 99] }\ninput.u = [0.17, 0.28]\noutput.z = 'y'\n\
        dynamics = { x = 'x - u*x/(1 + 0.001*x^2)', y = 'y + u*x/(1 + 0.001*x^2)' }\n\
        sets = { initial = 'y == 0 and (x == 36 or 58 <= x <= 60)', secret = 'x > 40' }";
    let decoy = r#""decoy_start": { "x": "36" }"#;
    let proof = turns_between(problem, ["24.5", "23"], decoy);
    let without = Derivation(proof.replace(" trail:32", ""));
    assert!(replay_query(&query(problem, "24.5", decoy), &without).is_err());
}

#[test]
fn a_box_leans_where_the_starts_are_tied() {
    let problem = "horizon = 9\nstate = { a = [0, 9], b = [0, 9] }\noutput.y = 'a'\n\
        dynamics = { a = '0.5*a + (b - 0.3*a)^2', b = '0.15*a' }\n\
        sets = { initial = '1 <= a <= 4 and b == 0.3*a', secret = 'a > 2' }";
    let decoy = r#""decoy_start": { "a": "2", "b": "0.6" }"#;
    let proof = proved(&query(problem, "2.1", decoy));
    assert!(replay_query(&query(problem, "1.9", decoy), &Derivation(proof.clone())).is_err());
    let (within, rest) = proof.split_once('\n').unwrap();
    let (upright, _) = within.split_once(';').expect("a face leans");
    assert!(!rest.contains("halve:"), "{proof}");
    for other in ["", ";0:1p-2", ";1:1p-2", ";2:1p-2"] {
        let changed = Derivation(format!("{upright}{other}\n{rest}"));
        assert!(replay_query(&query(problem, "2.1", decoy), &changed).is_err(), "{other}");
    }
}

#[test]
fn short_looks_add_up_to_a_proof() {
    let query = query(SWING, "0.52", r#""decoy_start": { "v": "1" }"#);
    let look =
        |progress: &mut Progress, nodes| decide_from(&query, &Budget::of_nodes(nodes), progress);
    let is_proved =
        |outcome| matches!(outcome, Outcome::Proved(it) if replay_query(&query, &it).is_ok());
    let enough = (0..).map(|it| 1 << it).find(|it| is_proved(look(&mut Progress::default(), *it)));
    let (short, mut progress) = (enough.unwrap() / 2, Progress::default());
    assert!((0..4).any(|_| is_proved(look(&mut progress, short))));
}

#[test]
fn a_range_with_no_enclosure_anywhere_is_soon_rejected() {
    let problem =
        "state.x = [0, 1]\noutput.y = 'x'\ndynamics.x = 'sqrt(x)'\nsets.secret = 'x < 0.5'";
    let proof = Derivation("within 1p-6000,2p-6000\nmoves step:2 done\n".into());
    let tiny = query(problem, "2", r#""decoy_start": { "x": "1" }"#);
    assert!(replay_query(&tiny, &proof).is_err());
}
