//! `simulate`: its runs obey the system, and it reads inputs as people save them.

use opacert_tests::{Run, Scratch, case, cases, opacert};

/// A column of the CSV on standard output, without its empty cells.
fn column(run: &Run, name: &str) -> Vec<f64> {
    let mut rows = run.exits(0).stdout.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let place = rows.next().unwrap().iter().position(|cell| *cell == name).expect(name);
    rows.filter(|row| !row[place].is_empty()).map(|row| row[place].parse().unwrap()).collect()
}

fn vehicle(scratch: &Scratch, options: &str) -> Run {
    let files =
        ["problem.toml", "valid-line.json"].map(|file| case(&format!("paper-vehicle/{file}")));
    let words = ["simulate", &files[0], &files[1]].into_iter().chain(options.split(' '));
    scratch.opacert(&words.collect::<Vec<_>>())
}

#[test]
fn a_valid_certificates_decoy_stays_within_delta_and_a_witness_has_none_that_does() {
    let mut strayed = 0;
    for case in cases() {
        for expected in &case.runs {
            let files = [case.problem(), case.file(&expected.evidence)];
            let run = opacert(&["simulate", &files[0], &files[1], "--delta", &expected.delta]);
            let distances = column(run.exits(0), "observed distance");
            let complete = distances.len() == column(&run, "step").len();
            let over = distances.iter().fold(0.0, |most, d| d.max(most))
                - expected.delta.parse::<f64>().unwrap();
            if expected.opaque {
                assert!(complete && over <= 1e-15, "{run}");
                assert!(column(&run, "barrier value").iter().all(|&value| value <= 0.0), "{run}");
            } else {
                // At the threshold itself, decoys come as near to δ as one likes.
                assert!(!complete || over >= -1e-6, "{run}");
                strayed += usize::from(complete);
            }
        }
    }
    assert!(strayed >= 10, "only {strayed} decoys last as long as their witness");
}

#[test]
fn runs_that_are_streamed_make_one_object_and_one_file() {
    let scratch = Scratch::default();
    let found = vehicle(&scratch, "--runs 3 --steps 2 --json --out runs.csv").exits(0).json();
    assert_eq!(found["runs"].as_array().unwrap().len(), 3);
    assert!(found["states"][0] == "x1" && found["warnings"].is_array(), "{found}");
    assert_eq!(scratch.read("runs.csv"), vehicle(&scratch, "--runs 3 --steps 2").exits(0).stdout);
}

#[test]
fn inputs_as_people_save_them_give_one_exact_run() {
    let scratch = Scratch::default();
    let utf16: Vec<u8> = "\u{feff}t\tu\r\n0\t0.05\r\n1\t0.05\r\n2\t-0.03\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        "u\n0.05\n0.05\n-0.03",
        "0.05\n.05\n-3e-2\n\n",
        "\u{feff}\"note\", u\r\n\"fast, then\r\nslow\", 0.05\r\nx,0.05\r\n,\"-0.03\"\r\n,\r\n",
        "t;u\n0;0,05\n1;0,05\n2;−0,03\n",
        "sep=;\nA test drive, in town\n\nt;u\n0;0.05\n1;0.05\n2;-0.03\n",
        "# u\r1/20\r0.05\r-0.03\r",
    ];
    for bytes in texts.map(str::as_bytes).into_iter().chain([utf16.as_slice()]) {
        scratch.write("u.csv", bytes);
        let run = vehicle(&scratch, "--start x1=0.1 --inputs u.csv");
        assert_eq!(column(&run, "x1"), [0.1, 0.125, 0.2, 0.285], "{run}");
        assert_eq!(column(&run, "x2_hat"), [0.0, 0.045, 0.09, 0.063], "{run}");
    }
}

#[test]
fn a_seed_gives_one_run_which_can_be_read_back() {
    let scratch = Scratch::default();
    vehicle(&scratch, "--seed 7 --out run.csv").exits(0);
    let saved = scratch.read("run.csv");
    assert_eq!(saved.lines().count(), 42);
    assert_eq!(vehicle(&scratch, "--seed 7").stdout, saved);
    assert_ne!(vehicle(&scratch, "--seed 8").exits(0).stdout, saved);
    assert_eq!(vehicle(&scratch, "--inputs run.csv").stdout, saved);
    vehicle(&scratch, "--inputs run.csv --out run.csv").is_refused("is an input of this run");
    let runs = vehicle(&scratch, "--runs 3 --steps 2 --json").exits(0).json();
    assert_eq!(runs["runs"][2]["decoy"]["states"].as_array().unwrap().len(), 3);
}

#[test]
fn what_is_no_secret_run_is_refused_with_its_cause() {
    let scratch = Scratch::default();
    for (inputs, reason) in [
        ("u\n0.05\n0.05\n0.01\n", "ends at step 2: the next state has x2 = 0.11, outside [0, 0.1]"),
        ("u\n0.06\n", "ends at step 0: the input has u = 0.06, outside [-0.05, 0.05]"),
        (
            "u\r\n0\r\n0,05\r\n",
            "line 3: it has 2 values, not 1; between commas, write decimals with a point",
        ),
        ("u\n0\n\nfast\n", "line 4: cannot read `fast`"),
        ("t,u\n0,\n1,0\n", "line 2: a value is missing"),
        ("u\n0\n\"0\n0\n", "line 3: a quotation mark is not closed"),
        ("v\n0\n", "no row names the inputs, `u`, in just these letters; the first row is `v`"),
        ("u,u\n0,0\n", "two columns are named `u`"),
        ("u\n", "no row follows the header"),
        ("", "the file is empty"),
    ] {
        scratch.write("u.csv", inputs);
        vehicle(&scratch, "--inputs u.csv").is_refused(reason);
    }
    vehicle(&scratch, "--start x1=1").is_refused("not in the set in which secret runs start");
    vehicle(&scratch, "--start x11=0").is_refused("`x11` is no state; the nearest is `x1`");
    vehicle(&scratch, "--start x1=0,5").is_refused("no comma in a decimal");
    vehicle(&scratch, "--steps 10000 --runs 101").is_refused("at most 1000000");
}

#[test]
fn modes_horizons_and_limits_that_depend_on_the_state_are_kept() {
    let problem = "delta = { level = 0.5, \"=1+1;=2,\\\"@x\" = 0 }
        horizon = 12
        notion = 'current-state'
        state = { x = [0, 1], on = { values = [0, 1] } }
        input = { switch = { values = [0, 1] }, draw = [0, 1] }
        networks.half = [{ weights = [[0.5]], bias = [0] }]
        dynamics = { x = 'half(x - draw) + 0.5*on', on = 'switch' }
        output = { level = 'x', \"=1+1;=2,\\\"@x\" = 'on' }
        sets = { secret = 'x^2 > 0.64', input = 'draw <= x' }";
    let run = Scratch::with(&[("p.toml", problem)]).opacert(&["simulate", "p.toml"]);
    let [x, on, draw, secret] = ["x", "on", "draw", "is secret"].map(|name| column(&run, name));
    assert_eq!(x.len(), 13);
    assert!(
        on.contains(&0.0) && on.contains(&1.0) && on.iter().all(|on| on.fract() == 0.0),
        "{run}"
    );
    for step in 0..12 {
        assert!(draw[step] <= x[step] && (secret[step] == 1.0) == (x[step] > 0.8), "{run}");
        assert!((x[step + 1] - 0.5 * (x[step] - draw[step] + on[step])).abs() < 1e-12, "{run}");
    }
    let mut cells = run.stdout.split([',', ';', '\t', '\n', '"']);
    assert!(cells.all(|cell| !cell.starts_with(['=', '+', '@'])), "{run}");
}
