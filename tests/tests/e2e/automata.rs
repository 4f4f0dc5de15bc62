//! The `automaton` model, inline and from `.fsm` files.

use opacert_tests::{Run, Scratch};

/// The secret `s` is followed unseen by `t`, and only `s` can go on with `b` after an `a`.
const FSM: &str = "4\n\ns\t1\t2\nhide\t(t, 1)\tuc\tuo\na\tu\tc\to\n\n(t, 1)\t0\t1\na\tv\tc\to\n\n\
                   u\t0\t1\nb\tu\tc\to\n\nv\t0\t0\n";

fn verify(settings: &str, model: &str, fsm: &str) -> Run {
    let problem = format!("{settings}\n[model]\nplugin = 'automaton'\n{model}");
    Scratch::with(&[("p.toml", &problem), ("g.fsm", fsm)]).opacert(&["verify", "p.toml"])
}

#[test]
fn a_file_and_a_list_of_transitions_give_the_verdict_of_each_notion() {
    let inline = "transitions = [['s', 'hide', 't'], ['s', 'a', 'u'], ['t', 'a', 'v'], ['u', 'b', 'u']]\n\
                  unobservable = ['hide']\ninitial = ['s']\nsecret = ['s']";
    let saved_elsewhere =
        format!("\u{feff}{}", FSM.replace("(t, 1)", "t").replace('\t', "  ").replace('\n', "\r\n"));
    for (notion, code) in [
        ("'current-state'", 0),
        ("'k-step'\nlook_back = 1", 0),
        ("'k-step'\nlook_back = 2", 1),
        ("'infinite-step'", 1),
    ] {
        let settings = format!("notion = {notion}");
        verify(&settings, inline, "").exits(code);
        for fsm in [FSM, &saved_elsewhere] {
            verify(&settings, "file = 'g.fsm'\nsecret = 'marked'", fsm).exits(code);
        }
    }
}

#[test]
fn only_an_initial_state_hides_another() {
    let model = "transitions = [[0, 'hide', 1], [1, 'a', 1], [2, 'b', 2]]\nunobservable = ['hide']\nsecret = [0]\n";
    verify("", &format!("{model}initial = [0, 2]"), "").exits(1);
    verify("", &format!("{model}initial = 'all'"), "").exits(0);
}

#[test]
fn more_states_than_a_mode_has_values() {
    let chain = |first: usize, last_event: &str| {
        let steps = (first..first + 1100).map(|it| format!("[{it}, 'a', {}], ", it + 1));
        format!("{}[{}, '{last_event}', {first}]", steps.collect::<String>(), first + 1100)
    };
    for (last_event, code) in [("b", 0), ("c", 1)] {
        let transitions = [chain(0, "b"), chain(2000, last_event)].join(", ");
        verify(
            "",
            &format!("transitions = [{transitions}]\ninitial = [0, 2000]\nsecret = [0]"),
            "",
        )
        .exits(code);
    }
}

#[test]
fn a_slip_is_refused_with_its_line() {
    let model = "file = 'g.fsm'\nsecret = ['s']";
    for (from, to, reason) in [
        ("4\n", "5\n", "line 1 announces 5 states, and 4 follow"),
        ("a\tv\tc\to", "a\tw\tc\to", "line 8 leads to \"w\""),
        ("a\tv\tc\to", "a\tv\tc\tuo", "\"a\" is `o` in line 5 and `uo` in line 8"),
        ("v\t0\t0", "v\t0\t1", "it ends before the 1 transitions of line 13"),
        ("v\t0\t0", "u\t0\t0", "line 13 repeats the state"),
    ] {
        verify("", model, &FSM.replacen(from, to, 1)).is_refused(reason);
    }
    verify("", "file = 'g.fsm'\nsecret = ['z']", FSM).is_refused("there is no state \"z\"");
    verify("", &format!("{model}\nunobservable = ['z']"), FSM)
        .is_refused("no transition has the event");
    verify("", "file = '../g.fsm'\nsecret = ['s']", FSM)
        .is_refused("must be in the problem's own folder");
    verify("observed_inputs = []", model, FSM).is_refused("supplies `observed_inputs` too");
    for own in ["sets.state = 'q != 1'", "sets.input = 'event != 0'", "output.lamp = 'q'"] {
        verify(own, model, FSM).is_refused("gives the whole system");
    }
}
