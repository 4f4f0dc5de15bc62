//! Systems that are opaque only with a decoy that is chosen in hindsight.

use opacert_abi::Task;

use crate::dialogue::{example, learn, task};

const MOMENT: &str = "a decoy for each secret moment";
const RESTART: &str = "a decoy that restarts";
const SEVERAL: &str = "several decoys, of which";
const RANGE: &str = "a range of decoys";
const LATTICE: &str = "decoys on the lattice";
const LOOKAHEAD: &str = "a decoy that looks ahead";

/// A problem of the scoreboard, with some of its text replaced.
fn field(name: &str, changes: &[(&str, &str)]) -> String {
    let text = example(&format!("../benchmarks/field/hindsight/{name}/problem.toml"));
    changes.iter().fold(text, |text, (old, new)| {
        assert!(text.contains(old), "{name} has no `{old}`");
        text.replace(old, new)
    })
}

#[track_caller]
fn is_proved_by(kind: &str, problem: &str) {
    let (_, found) = learn(&task(problem)).unwrap_or_else(|| panic!("no certificate:\n{problem}"));
    assert!(found.starts_with(kind), "{found}:\n{problem}");
}

#[test]
fn a_decoy_leaves_the_secret_run_at_the_moment() {
    for name in ["speeding-van", "night-sprinkler", "kiln", "e-bike"] {
        is_proved_by(MOMENT, &field(name, &[]));
    }
    let strict = [("speed > 8", "speed >= 8"), ("notion =", "horizon = 12\nnotion =")];
    is_proved_by(MOMENT, &field("speeding-van", &strict));
    let open = [("[0, 100]", "[0, inf]"), ("place == 0 and speed == 0", "place <= 3")];
    is_proved_by(MOMENT, &field("speeding-van", &open));
}

#[test]
fn a_decoy_leaves_earlier_where_its_input_acts_late() {
    for (notion, delta) in [("current-state", 3.5), ("infinite-step", 5.0)] {
        let problem = format!(
            "delta = {delta}\nnotion = '{notion}'\ninput.u = [0, 5]\n\
             state = {{ total = [0, 200], level = [0, 10], valve = [0, 5] }}\n\
             dynamics = {{ total = 'total + level', level = 'level/2 + valve', valve = 'u' }}\n\
             output = {{ total = 'total', level = 'level' }}\n\
             sets.initial = 'total == 0 and level == 0 and valve == 0'\nsets.secret = 'level > 8'"
        );
        is_proved_by(MOMENT, &problem);
    }
}

#[test]
fn a_decoy_restarts_from_the_secret_run() {
    is_proved_by(RESTART, &field("freight-train", &[]));
}

#[test]
fn one_of_two_decoys_lasts() {
    is_proved_by(SEVERAL, &field("gantry", &[]));
    for seed in 0..3 {
        assert!(learn(&Task { seed, ..task(&field("heat-pump", &[])) }).is_some(), "seed {seed}");
    }
    let timed = [("travelled + abs(move)", "travelled + 2")];
    is_proved_by(SEVERAL, &field("gantry", &timed));
}

#[test]
fn a_range_of_decoys_is_narrowed_widened_and_read() {
    for name in ["dosing-tank", "home-battery", "remote-rover"] {
        is_proved_by(RANGE, &field(name, &[]));
    }
    let leaky = [
        ("charge + flow", "0.99*charge + flow + 0.08*trickle"),
        ("flow = [-1, 1]", "flow = [-1, 1]\ntrickle = [0, 1]"),
    ];
    is_proved_by(RANGE, &field("home-battery", &leaky));
    let loaded =
        [("[state]", "[state]\nload = [0, 1]"), ("[dynamics]", "[dynamics]\nload = 'load/2'")];
    is_proved_by(RANGE, &field("parcel-sorter", &loaded));
}

#[test]
fn a_decoy_looks_ahead() {
    is_proved_by(LOOKAHEAD, &field("conveyor", &[]));
    is_proved_by(LOOKAHEAD, &field("conveyor", &[("delta = 0.9", "delta = 0.9\nhorizon = 6")]));
    // Runs near the brim have no next input, and need a decoy all the same.
    let brim =
        [("content/2", "content + 0.1"), ("[0, 4]", "[0, 12]"), ("delta = 0.9", "delta = 1.1")];
    is_proved_by(LOOKAHEAD, &field("conveyor", &brim));
}

#[test]
fn decoys_keep_to_the_lattice_of_an_inputs_levels() {
    for name in ["speedometer", "winch", "stepper-valve", "bottling-line", "metering-pump", "ferry"]
    {
        is_proved_by(LATTICE, &field(name, &[]));
    }
    // Walls that are no multiples of a notch, and levels of which none is zero.
    let askew = [
        ("[0, 2]", "[0.3, 2.3]"),
        ("rope - speed", "rope - speed + 0.3"),
        ("[-1, 0, 1]", "[3, 5, 7]"),
        ("0.125*lever", "(5 - lever)/16"),
    ];
    is_proved_by(LATTICE, &field("winch", &askew));
    is_proved_by(
        LATTICE,
        &field("speedometer", &[("delta = 0.078", "delta = 0.078\nhorizon = 40")]),
    );
}

#[test]
fn a_lattice_serves_a_secret_mode_that_starts_elsewhere() {
    let problem = "delta = 0.45\nnotion = 'current-state'\ninput.w.values = [-0.1, 0, 0.1]\n\
        state = { s = [0, 50], v = [0, 2], big.values = [0, 1] }\noutput.y = 'v'\n\
        dynamics = { s = 's + v', v = 'v + w', big = 'big' }\nsets.secret = 'big == 1'\n\
        sets.initial = 'big == 1 and s <= 1 or big == 0 and 8 <= s <= 9'";
    is_proved_by(LATTICE, problem);
}

#[test]
fn a_secret_that_never_changes_is_one_about_the_start() {
    for (kind, name, notion) in [
        (RANGE, "dosing-tank", "current-state"),
        (SEVERAL, "heat-pump", "infinite-step"),
        (LOOKAHEAD, "conveyor", "current-state"),
    ] {
        is_proved_by(kind, &format!("notion = '{notion}'\n{}", field(name, &[])));
    }
}

#[test]
fn it_gives_up_where_such_systems_leak() {
    for (name, own, less) in [
        ("speeding-van", "1.2", "0.9"),
        ("night-sprinkler", "2.5", "1.9"),
        ("remote-rover", "0.5", "0.25"),
        ("dosing-tank", "0.8", "0.4"),
        ("speedometer", "0.078", "0.071"),
        ("bottling-line", "0.84", "0.65"),
    ] {
        let [own, less] = [own, less].map(|delta| format!("delta = {delta}"));
        assert_eq!(learn(&task(&field(name, &[(&own, &less)]))), None, "{name}");
    }
}

#[test]
fn a_setting_turns_it_off() {
    let mut task = task(&field("speeding-van", &[]));
    task.settings = task.settings.with("hindsight", false);
    assert_eq!(learn(&task), None);
}
