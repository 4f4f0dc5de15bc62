//! `opacert export`, with outside programs as the judges of what it writes.

use std::process::Command;

use opacert_tests::{Run, Scratch, build_folder, case, cases};

/// |x − x̂| ≤ 1.5 is related and δ is 2, so `outputs-close` has a room of exactly 0.5.
const PROBLEM: &str = "delta = 2\nstate = { end = [-3, 5], e1 = [0, 1] }\n\
    dynamics = { end = 'end', e1 = 'e1' }\noutput.\"y) (assert false\" = 'end + 0*e1'\nsets.secret = 'end < -2'";
const CERTIFICATE: &str = r#"{ "format": "opacert-certificate/1",
    "barrier": "min(abs(end - end_hat) + e1, 3 - relu(e1 - 0.3) + abs(end)) - 1.5",
    "decoy_start": { "end": "-2", "e1": "e1" }, "decoy_input": {} }"#;

fn exported(problem: &str, evidence: &str, more: &[&str]) -> (Scratch, Run) {
    let scratch = Scratch::default();
    let run = scratch.opacert(&[&["export", problem, evidence, "--out", "out"], more].concat());
    run.exits(0);
    (scratch, run)
}

fn tool(scratch: &Scratch, program: &str, arguments: &[&str]) -> String {
    let in_venv = build_folder().with_file_name("venv/bin").join(program);
    let mut command = Command::new(if in_venv.exists() { in_venv } else { program.into() });
    Run::of(command.args(arguments).current_dir(scratch.path(""))).exits(0).stdout.clone()
}

/// The files that z3 finds satisfiable. It must decide them all.
fn violated(scratch: &Scratch) -> Vec<String> {
    let is_sat = |file: &String| match tool(scratch, "z3", &[&format!("out/{file}")]).trim() {
        "sat" => true,
        "unsat" => false,
        other => panic!("{file}: {other}"),
    };
    scratch.list("out").into_iter().filter(is_sat).collect()
}

fn number_after(text: &str, label: &str) -> f64 {
    let rest = text.split_once(label).unwrap_or_else(|| panic!("no `{label}` in {text}")).1;
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

/// The optimum of an obligation's MPS and LP files, each by two programs.
fn optima(scratch: &Scratch, obligation: &str) -> Vec<f64> {
    let by_both = |(extension, flag)| {
        let file = format!("out/{obligation}.{extension}");
        tool(scratch, "glpsol", &[flag, &file, "-o", "glpk.txt"]);
        tool(scratch, "cbc", &[&file, "solve", "solution", "cbc.txt"]);
        [
            number_after(&scratch.read("glpk.txt"), "room = "),
            number_after(&scratch.read("cbc.txt"), "Optimal - objective value"),
        ]
    };
    [("mps", "--freemps"), ("lp", "--lp")].into_iter().flat_map(by_both).collect()
}

#[test]
fn z3_finds_nothing_against_valid_evidence() {
    for (folder, evidence) in [
        ("paper-vehicle", "valid-line"),
        ("paper-vehicle", "valid-network"),
        ("middle", "valid-nearer-side"),
        ("battery-size", "valid-steer"),
        ("building-7", "valid-box"),
        ("escape", "witness-rest"),
        ("thermostat", "witness-short-cycle"),
    ] {
        let [problem, evidence] =
            ["problem.toml", &format!("{evidence}.json")].map(|it| case(&format!("{folder}/{it}")));
        let (scratch, _) = exported(&problem, &evidence, &["--format", "smt2"]);
        assert_eq!(violated(&scratch), [""; 0], "{evidence}");
    }
}

#[test]
fn z3_refutes_the_obligation_that_invalid_evidence_fails() {
    let linear =
        ["paper-vehicle", "paper-vehicle-closed", "escape", "middle", "insulation", "battery-size"];
    for case in cases().iter().filter(|case| linear.contains(&case.name.as_str())) {
        for (file, obligation) in &case.rejected {
            let (scratch, _) = exported(&case.problem(), &case.file(file), &["--format", "smt2"]);
            let mut files =
                scratch.list("out").into_iter().filter(|name| name.starts_with(obligation));
            assert!(
                files.any(|name| tool(&scratch, "z3", &[&format!("out/{name}")]) == "sat\n"),
                "{file}"
            );
        }
    }
}

#[test]
fn roots_quotients_and_powers_are_exported_exactly() {
    let problem =
        "delta = 9\nstate.x = [1, 4]\ndynamics.x = 'x'\noutput.y = 'x'\nsets.secret = 'x < 4'";
    // Each is greatest at an end of the range, where it is 0.
    for barrier in ["x^1.5 - 8", "x^-2 - 1", "x^(-1/2) - 1", "x^5/x_hat - 256"] {
        for (shift, is_violated) in [("", false), (" + 1e-3", true)] {
            let certificate = format!(
                r#"{{ "format": "opacert-certificate/1", "barrier": "{barrier}{shift}",
                "decoy_start": {{ "x": "4" }}, "decoy_input": {{}} }}"#
            );
            let scratch = Scratch::with(&[("p.toml", problem), ("c.json", &certificate)]);
            scratch
                .opacert(&["export", "p.toml", "c.json", "--out", "out", "--format", "smt2"])
                .exits(0);
            assert_eq!(
                violated(&scratch).contains(&"start-related.smt2".into()),
                is_violated,
                "{barrier}{shift}"
            );
        }
    }
}

#[test]
fn outside_programs_get_the_optimum_whatever_the_names() {
    let scratch = Scratch::with(&[("p.toml", PROBLEM), ("c.json", CERTIFICATE)]);
    scratch
        .opacert(&["export", "p.toml", "c.json", "--out", "out"])
        .exits(0)
        .prints("rounded outward");
    for optimum in optima(&scratch, "outputs-close") {
        assert!((optimum - 0.5).abs() < 1e-6, "{optimum}");
    }
    // The barrier at the start is greatest, 0.5, at end = −3 and e1 = 1.
    for optimum in optima(&scratch, "start-related") {
        assert!((optimum + 0.5).abs() < 1e-6, "{optimum}");
    }
    let ours =
        scratch.opacert(&["check", "p.toml", "c.json", "--paper-conditions", "--json"]).json();
    assert!((ours["paper_conditions"][0]["upper"].as_f64().unwrap() - 0.5).abs() < 1e-6);
    assert_eq!(tool(&scratch, "z3", &["out/start-related.smt2"]), "sat\n");
}

#[test]
fn outside_programs_find_room_in_a_learned_certificate() {
    let [problem, certificate] = ["problem.toml", "valid-learned.json"]
        .map(|it| case(&format!("paper-non-polynomial/{it}")));
    let (scratch, run) = exported(&problem, &certificate, &[]);
    run.prints("relaxed to envelopes").prints("B.onnx");
    for obligation in ["start-related", "step-related"] {
        let optima = optima(&scratch, obligation);
        assert!(optima.iter().all(|it| *it > 0.01 && (it - optima[0]).abs() < 1e-5), "{optima:?}");
    }
}

#[test]
fn onnxruntime_gives_the_networks_values() {
    let (scratch, run) = exported(
        &case("paper-vehicle/problem.toml"),
        &case("paper-vehicle/valid-network.json"),
        &["--format", "onnx"],
    );
    run.prints("rounded");
    let script = "import onnxruntime, numpy\n\
        point = {'input': numpy.array([[2, 0.1, 3, 0.04]], dtype='float32')}\n\
        print('B is', onnxruntime.InferenceSession('out/B.onnx').run(None, point)[0][0][0])";
    // |3 − 0.9·2 − 1| + |0.04 − 0.9·0.1|
    assert!((number_after(&tool(&scratch, "python", &["-c", script]), "B is") - 0.25).abs() < 1e-5);
}

/// A store of energy, with its state and its input each in a unit of their own, and a certificate
/// whose decoy starts `ahead` and a bit more. That is valid for 1.2, and not for 1.45.
fn store(state: i32, input: i32, ahead: f64) -> Scratch {
    let gain = format!("1e{}", state - input);
    let problem = format!(
        "delta = 2e{state}\nstate.e = [0, 10e{state}]\ninput.p = [0, 1e{input}]\noutput.y = 'e'\n\
         dynamics.e = '0.5*e + {gain}*clamp(p, 0.2e{input}, 0.8e{input})'\nsets.secret = 'e <= 1e{state}'"
    );
    let certificate = format!(
        r#"{{ "format": "opacert-certificate/1", "barrier": "abs(e_hat - e) - 1.5e{state}",
        "decoy_start": {{ "e": "1.1*e + {ahead}e{state}" }},
        "decoy_input": {{ "p": "clamp(p, 0.2e{input}, 0.7e{input})" }} }}"#
    );
    Scratch::with(&[("p.toml", &problem), ("c.json", &certificate)])
}

const UNITS: [(i32, i32); 9] =
    [(0, 0), (6, 6), (-6, -6), (2, -2), (-3, 3), (8, 0), (12, -9), (-30, 30), (30, -30)];

const SOLVE_IN_HIGHS: &str = "
import sys, highspy
for file in sys.argv[1:]:
    highs = highspy.Highs()
    highs.silent()
    assert highs.readModel(file) == highspy.HighsStatus.kOk
    highs.run()
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    print(highs.getObjectiveValue())
";

#[test]
fn outside_programs_get_the_same_room_in_any_units() {
    for (state, input) in UNITS {
        for (ahead, start_room) in [(1.2, 0.2), (1.45, -0.05)] {
            let scratch = store(state, input, ahead);
            let run = scratch.opacert(&["export", "p.toml", "c.json", "--out", "out", "--json"]);
            let files = run.exits(0).json()["files"].as_array().unwrap().clone();
            for (obligation, room) in [("start-related", start_room), ("step-related", 0.65)] {
                let file =
                    files.iter().find(|it| it["name"] == format!("{obligation}.lp")).unwrap();
                let unit = file["room_unit"].as_f64().unwrap() / 10_f64.powi(state);
                let [mps, lp] = ["mps", "lp"].map(|it| format!("out/{obligation}.{it}"));
                let highs = tool(&scratch, "python", &["-c", SOLVE_IN_HIGHS, &mps, &lp]);
                let mut optima = optima(&scratch, obligation);
                optima.extend(highs.lines().map(|line| line.parse::<f64>().unwrap()));
                assert!(
                    optima.len() == 6 && optima.iter().all(|it| (it * unit - room).abs() < 1e-4),
                    "{obligation} in 1e{state} and 1e{input}: {optima:?} times {unit}, not {room}"
                );
            }
        }
    }
}

#[test]
fn our_own_solvers_judge_alike_in_any_units() {
    for (state, input) in UNITS {
        for (ahead, code) in [(1.2, 0), (1.45, 1)] {
            let check = ["check", "p.toml", "c.json", "--assurance", "solvers"];
            store(state, input, ahead).opacert(&check).exits(code);
        }
    }
}

#[test]
fn terms_far_apart_in_size_are_marked_in_files_and_blame_no_solver() {
    let problem = "delta = 2\nstate = { e = [0, 1e7], f = [0, 1e7] }\noutput.y = 'e'\n\
        dynamics = { e = '0.5*e + 0.2*f', f = '0.5*f + 0.1*e' }\nsets.secret = 'e <= 1'";
    let certificate = r#"{ "format": "opacert-certificate/1",
        "barrier": "clamp(abs(e_hat - e) + abs(f_hat - f) - 1.5, -1, 1)",
        "decoy_start": { "e": "e + 1.2", "f": "f" } }"#;
    let scratch = Scratch::with(&[("p.toml", problem), ("c.json", certificate)]);
    let run = scratch.opacert(&["check", "p.toml", "c.json"]);
    assert!(!run.exits(0).stderr.contains("against an exact proof"), "{run}");
    let run = scratch.opacert(&["export", "p.toml", "c.json", "--out", "out"]);
    run.exits(0).prints("tolerances may decide");
    assert!(scratch.read("out/step-related.lp").contains("LOPSIDED"));
}

#[test]
fn a_rescaled_column_comes_with_its_equation() {
    let scratch = store(6, 0, 1.45);
    scratch.opacert(&["export", "p.toml", "c.json", "--out", "out"]).exits(0);
    let program = scratch.read("out/start-related.lp");
    let unit = number_after(&program, "Rescaled: v0_e = 0.0 +");
    let bounds = program.lines().find(|line| line.contains("<= scaled_v0_e <=")).unwrap();
    assert_eq!(number_after(bounds, "scaled_v0_e <=") * unit, 1e6);
}

const ASK_CVC5: &str = "
import sys, cvc5
solver = cvc5.Solver(cvc5.TermManager())
solver.setOption('rlimit-per', '100000')
parser = cvc5.InputParser(solver)
parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, open(sys.argv[1]).read() + sys.argv[2], 'file')
while not (command := parser.nextCommand()).isNull():
    print(command.invoke(solver, parser.getSymbolManager()), end='')
";

#[test]
fn cvc5_decides_each_logic_and_gives_a_model() {
    let problem =
        "delta = 9\nstate.x = [1, 4]\ndynamics.x = 'x'\noutput.y = 'x'\nsets.secret = 'x < 4'";
    for (term, above, below) in
        [("abs(x - 2)/3", 0.7, 0.6), ("x^2", 17.0, 15.0), ("exp(-x)", 1.0, 0.1)]
    {
        for (limit, more, answer) in [(above, "", "unsat"), (below, "(get-model)", "sat")] {
            let certificate = format!(
                r#"{{ "format": "opacert-certificate/1", "barrier": "{term} - {limit}",
                "decoy_start": {{ "x": "4" }}, "decoy_input": {{}} }}"#
            );
            let scratch = Scratch::with(&[("p.toml", problem), ("c.json", &certificate)]);
            scratch.opacert(&["export", "p.toml", "c.json", "--out", "out"]).exits(0);
            let said = tool(&scratch, "python", &["-c", ASK_CVC5, "out/start-related.smt2", more]);
            assert!(said.starts_with(answer), "{term}: {said}");
            assert_eq!(said.contains("(define-fun v0_x () Real"), answer == "sat", "{said}");
        }
    }
}

#[test]
fn networks_of_one_name_each_get_a_file() {
    let problem = "delta = 2\nstate.x = [0, 10]\ndynamics.x = 'N(x)'\noutput.y = 'x'\nsets.secret = 'x <= 1'\n\
        networks = { N = [{ weights = [[0.5]], bias = [0] }], n = [{ weights = [[3]], bias = [0] }] }";
    let certificate = r#"{ "format": "opacert-certificate/1", "barrier": "N(x - x_hat)",
        "decoy_start": { "x": "2" }, "networks": { "N": [{ "weights": [[2]], "bias": [0] }] } }"#;
    let scratch = Scratch::with(&[("p.toml", problem), ("c.json", certificate)]);
    scratch.opacert(&["export", "p.toml", "c.json", "--out", "out", "--format", "onnx"]).exits(0);
    assert_eq!(scratch.list("out"), ["N-plant.onnx", "N.onnx", "n-2.onnx"]);
    let script = "import onnxruntime, numpy\n\
        for name in 'N', 'N-plant', 'n-2':\n \
        print(onnxruntime.InferenceSession(f'out/{name}.onnx').run(None, {'input': numpy.ones((1, 1), 'f')})[0].item())";
    assert_eq!(tool(&scratch, "python", &["-c", script]), "2.0\n0.5\n3.0\n");
}

#[test]
fn a_file_in_the_way_is_kept_unless_forced() {
    let scratch = Scratch::with(&[
        ("p.toml", PROBLEM),
        ("c.json", CERTIFICATE),
        ("out/step-related.lp", "mine"),
    ]);
    let export = |more: &[&str]| {
        scratch.opacert(&[&["export", "p.toml", "c.json", "--out", "out"], more].concat())
    };
    export(&[]).exits(0);
    assert_eq!(scratch.read("out/step-related.lp.kept-1"), "mine");
    export(&["--force"]).exits(0);
    export(&[]).exits(0);
    export(&["--format", "onnx"]).is_refused("has a network");
}
