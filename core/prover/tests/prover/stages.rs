//! Certificates for plants that an integrator steps in many stages.

use opacert_files::{parse_problem, read_evidence};
use opacert_kernel::{Sums, replay_query};
use opacert_model::{Obligation, Query};
use opacert_prover::{Budget, Outcome, decide};

const SUBSTEPS: usize = 12;
const NODES: u64 = 200;
const BAND: &str = "abs(x - x_hat) - 0.15";
const BOX: &str = "max(abs(x - x_hat), abs(v - v_hat)) - 0.15";

/// Half a time unit of x′ = `rates[0]` and v′ = `rates[1]` by the midpoint method.
fn queries(ranges: &str, rates: [&str; 2], barrier: &str, input: &str) -> Vec<Query> {
    let mut text = format!(
        "delta = 0.2\n{}\noutput.y = 'x'\nsets.secret = 'x > 0.9'\n\
         dynamics = {{ x = 'x{SUBSTEPS}', v = 'v{SUBSTEPS}' }}\n[definitions]\nx0 = 'x'\nv0 = 'v'\n",
        ranges.replace("; ", "\n"),
    );
    for step in 0..SUBSTEPS {
        for (state, rate) in ["x", "v"].into_iter().zip(rates) {
            let at =
                |end: &str| rate.replace('X', &format!("x{end}")).replace('V', &format!("v{end}"));
            let (now, half) = (at(&step.to_string()), at(&format!("{step}_half")));
            text += &format!("{state}{step}_half = '{state}{step} + ({now})/{}'\n", 4 * SUBSTEPS);
            text += &format!("{state}{} = '{state}{step} + ({half})/{}'\n", step + 1, 2 * SUBSTEPS);
        }
    }
    let problem = parse_problem(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let certificate = format!(
        r#"{{ "format": "opacert-certificate/1", "barrier": "{barrier}",
             "decoy_start": {{ "x": "0.88", "v": "v" }}, "decoy_input": {{ "u": "{input}" }} }}"#
    );
    read_evidence(&certificate, &problem).unwrap().claim(&problem)
}

fn tank(rate: &str, barrier: &str, input: &str) -> Vec<Query> {
    queries(
        "state.x = [0, 1]; state.v = { values = [0, 1] }; input.u = [0, 0.4]",
        [rate, "0"],
        barrier,
        input,
    )
}

fn plane(rates: [&str; 2]) -> Vec<Query> {
    queries("state.x = [-1, 1]; state.v = [-1, 1]; input.u = [-0.2, 0.2]", rates, BOX, "u")
}

/// The obligations that fail. Those about a step must otherwise be proved from staged sums.
fn failures(queries: &[Query], about: &str) -> Vec<Obligation> {
    let fails = |query: &&Query| match decide(query, &Budget::of_nodes(NODES)) {
        Outcome::Proved(derivation) => {
            assert_eq!(replay_query(query, &derivation), Ok(()), "{about}: {}", query.name);
            let is_step =
                matches!(query.obligation, Obligation::StepRelated | Obligation::DecoyStays);
            assert!(!is_step || derivation.0.starts_with(Sums::STAGED), "{about}: {}", query.name);
            false
        }
        Outcome::Refuted(_) => true,
        Outcome::Undecided(reason) => panic!("{about}: {}: {reason}", query.name),
    };
    queries.iter().filter(fails).map(|query| query.obligation).collect()
}

#[test]
fn the_gap_and_a_wall_that_is_only_touched_are_carried_through_each_kind_of_term() {
    for rate in [
        "u - sin(X)",
        "u - X - 0.1*X^2",
        "u*(1 - X) - X/(1 + X)",
        "u - min(X, 0.7) - 0.3*X",
        "u - if(X > 0.5, 1.2*X - 0.1, X)",
        "20*(u - X) - X^3",
        "u - if(X > -1, 2*X/(2 + X), 0)",
    ] {
        assert_eq!(failures(&tank(rate, BAND, "u"), rate), [], "{rate}");
    }
}

#[test]
fn coupled_states_and_modes() {
    for rates in
        [["0.3*V - sin(X)", "u - 0.5*sin(X) - V"], ["0.3*V - X - 0.2*X^3", "u + 0.2*X*V - V"]]
    {
        assert_eq!(failures(&plane(rates), rates[1]), [], "{rates:?}");
    }
    let same_mode = "max(abs(x - x_hat) - 0.15, abs(v - v_hat))";
    assert_eq!(failures(&tank("u - (1 + V)*sin(X)", same_mode, "u"), "modes"), []);
}

#[test]
fn other_barriers_and_decoys() {
    for (rate, barrier, input) in [
        ("u - sin(X)", "(x - x_hat)^2 - 0.0225", "u"),
        ("u - sin(X)", BAND, "clamp(u + 0.3*(x - x_hat), 0, 0.4)"),
        // The order is tight all along x = x̂, and the secret run alone keeps the decoy from the upper wall.
        ("u + 0.3 - 0.5*tanh(X)", "max(x_hat - x, x - x_hat - 0.15)", "u"),
    ] {
        assert_eq!(failures(&tank(rate, barrier, input), barrier), [], "{barrier}, {input}");
    }
}

#[test]
fn false_neighbours_are_refuted() {
    for (rate, input, obligation) in [
        ("u - sin(X) - 1e-14", "u", Obligation::DecoyStays),
        ("u - sin(X)", "min(u + 0.13, 0.4)", Obligation::StepRelated),
        ("u - X + 0.35*sin(4*X)", "u", Obligation::StepRelated),
    ] {
        assert_eq!(failures(&tank(rate, BAND, input), rate), [obligation], "{rate}, {input}");
    }
}
