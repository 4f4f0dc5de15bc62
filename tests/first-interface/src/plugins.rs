//! `first-dynamics`, `first-learner`, `first-pwl` and `first-solver`: simple, but real.

use serde::{Serialize, de::DeserializeOwned};

use crate::messages::*;

const CERTIFICATE: &str = r#"{ "format": "opacert-certificate/1", "barrier": "abs(x - x_hat) - 0.2",
    "decoy_start": { "x": "0.8" }, "decoy_input": { "u": "u" } }"#;

pub fn answer(kind: Kind, method: &str, request: &[u8]) -> Vec<u8> {
    match (method, kind) {
        ("describe", _) => serve(request, |()| Reply::Done(describe(kind))),
        ("expand", Kind::Dynamics) => serve(request, expand),
        ("start", Kind::Learner) => serve(request, |_: Task| Reply::Done(())),
        ("propose", Kind::Learner) => serve(request, propose),
        ("breakpoints", Kind::Pwl) => {
            serve(request, |(curve, _): (Curve, Parameters)| Reply::Done(vec![curve.2, curve.3]))
        }
        ("solve", Kind::Solver) => serve(request, solve),
        _ => serve(&[], |()| Reply::<()>::Unsupported),
    }
}

/// A request with bytes to spare has gained a field.
fn serve<A: DeserializeOwned, B: Serialize>(
    request: &[u8],
    method: impl FnOnce(A) -> Reply<B>,
) -> Vec<u8> {
    let reply = match postcard::take_from_bytes(request) {
        Ok((arguments, [])) => method(arguments),
        _ => Reply::Panicked("the request is not one of the first interface".into()),
    };
    postcard::to_stdvec(&reply).expect("plain data always encodes")
}

fn describe(kind: Kind) -> Description {
    let optional = |name: &str, of_type| (name.into(), of_type, "Unused".into(), false, None);
    let rate = Some(Value::Number("0.5".into()));
    let parameters = vec![
        ("rate".into(), Type::Number, "What is left after a step".into(), false, rate),
        optional("boolean", Type::Boolean),
        optional("integer", Type::Integer),
        optional("text", Type::Text),
        optional("choice", Type::Choice(vec!["one".into()])),
        optional("list", Type::List),
        optional("table", Type::Table),
        optional("any", Type::Any),
    ];
    let name = format!("first-{kind:?}").to_lowercase();
    let underlying = matches!(kind, Kind::Solver).then(|| "intervals".into());
    (
        kind,
        (name, "1.0.0".into(), "Built against the first interface".into(), parameters),
        underlying,
    )
}

/// The note repeats the parameters, to show how they arrived.
fn expand(parameters: Parameters) -> Reply<Expansion> {
    let Some((_, Value::Number(rate))) = parameters.first() else {
        return Reply::Refused("`rate` is missing".into());
    };
    let tables = "state.x = [0, 1]\ninput.u = [0, 1]\noutput.y = 'x'";
    let toml = format!("{tables}\ndynamics.x = 'u + {rate}*(x - u)'");
    Reply::Done((toml, Some(format!("{parameters:?}"))))
}

fn propose(feedback: Feedback) -> Reply<Proposal> {
    Reply::Done(match feedback {
        Feedback::None => Proposal::Candidate(CERTIFICATE.into(), 0.0, "its one idea".into()),
        other => Proposal::GaveUp(format!("it heard {other:?}")),
    })
}

/// The bound that the columns give with no row.
fn solve(((columns, _), _, _): (Milp, Stops, Parameters)) -> Reply<Answer> {
    let used = columns.iter().filter(|column| column.3 != 0.0);
    let bound = used.map(|(low, high, _, weight)| (weight * low).max(weight * high)).sum();
    Reply::Done((Status::Unknown, bound, None))
}
