//! The blocks about a certificate or a witness.

use opacert_model::Rational;
use opacert_outcome::{
    Counterexample, Evidence, Judgement, Obligation, SolverAnswer, Statement, Value,
    words::{duration, rounded},
};

use super::block::{Block, Body};

/// An exact value that is longer than this is shown rounded. A point never is.
const LONGEST_VALUE: usize = 24;
/// Of a longer run, the first and the last half of this many steps are shown.
const MOST_STEPS: usize = 26;

pub fn formulas(judgement: &Judgement) -> Option<Block> {
    let mut last_part = "";
    let lines = judgement.formulas.iter().map(|formula| {
        let is_new = std::mem::replace(&mut last_part, &formula.part) != formula.part;
        (if is_new { formula.part.clone() } else { String::new() }, formula.text.clone())
    });
    (!judgement.formulas.is_empty()).then(|| Body::Formulas(lines.collect()).into())
}

/// A row for each obligation: the prover's finding, and each solver's bound on the violation.
pub fn obligations(judgement: &Judgement) -> Option<Block> {
    judgement.evidence?;
    let mut header = vec!["obligation".to_owned(), "result".to_owned()];
    for (solver, _) in judgement.obligations.iter().flat_map(|it| it.solvers.iter()) {
        if !header[2..].iter().any(|known| known == solver) {
            header.push(solver.into());
        }
    }
    if header.len() == 2 && judgement.obligations.iter().any(|it| it.lacks_bounds) {
        header.push("solvers".into());
    }
    let row = |Obligation { name, status, seconds, solvers, lacks_bounds, .. }: &Obligation| {
        let time =
            if seconds.0 > 0.0 { format!(", {}", duration(seconds.0)) } else { String::new() };
        let unseen = if *lacks_bounds { "not asked: no bounds" } else { "-" };
        let answers = header[2..].iter().map(|it| solvers.get(it).map_or(unseen.into(), answer));
        [name.clone(), format!("{status}{time}")].into_iter().chain(answers).collect()
    };
    let rows = judgement.obligations.iter().map(row).collect();
    Some(Body::Table([vec![header], rows].concat()).into())
}

fn answer(SolverAnswer { status, bound, infeasible, seconds }: &SolverAnswer) -> String {
    let bound = match bound.0 {
        _ if *status == opacert_outcome::SolverStatus::Violated => String::new(),
        _ if *infeasible => " (infeasible)".into(),
        0.0 => " (≤ 0)".into(),
        bound if bound.is_finite() => format!(" (≤ {bound:.1e})"),
        _ => String::new(),
    };
    format!("{status}{bound}, {} ms", (1e3 * seconds.0).floor())
}

/// A block for each obligation that is refuted or undecided.
pub fn faults(judgement: &Judgement) -> impl Iterator<Item = Block> {
    judgement.obligations.iter().filter_map(
        |Obligation { name, reason, counterexample, .. }| {
            let why = reason.as_ref()?;
            let Some(Counterexample { point, values, violation }) = counterexample else {
                return Some(Block::paragraph(format!("{name} is undecided: {why}.")));
            };
            let point: Vec<_> =
                point.iter().map(|(name, value)| (name, value.to_string())).collect();
            let values: Vec<_> = values.iter().map(|(name, value)| (name, shown(value))).collect();
            if judgement.evidence == Some(Evidence::Witness) {
                let run = by_step(&[point, values].concat());
                return Some(Block::led(format!("{name} fails: {why}."), run));
            }
            let lines =
                [("at", point), ("where", values)].into_iter().filter(|it| !it.1.is_empty());
            let lines = lines.map(|(label, entries)| {
                let entries = entries.iter().map(|(name, value)| format!("{name} = {value}"));
                (label.into(), entries.collect::<Vec<_>>().join(", "))
            });
            let by = (violation.0 > 0.0).then(|| format!(" by {}", rounded(violation.0, 3)));
            let lead = format!("{name} fails{}: {why}.", by.unwrap_or_default());
            Some(Block::led(lead, Body::Formulas(lines.collect())))
        },
    )
}

fn shown(value: &Value) -> String {
    let about = match value {
        Value::Irrational { about } => about.0,
        Value::Rational(exact) => match exact.0.parse::<Rational>() {
            Ok(long) if exact.0.len() > LONGEST_VALUE => long.to_f64(),
            _ => return exact.to_string(),
        },
    };
    format!("{}...", rounded(about, 12))
}

/// Values with names such as `x_hat[3]` as a run, a row to a step.
fn by_step(entries: &[(&str, String)]) -> Body {
    let mut rows = vec![vec!["step".to_owned()]];
    for (name, value) in entries {
        let Some((name, step)) = name.trim_end_matches(']').rsplit_once('[') else { continue };
        let step: usize = step.parse().unwrap_or_default();
        let column = rows[0].iter().position(|known| known == name).unwrap_or_else(|| {
            rows[0].push(name.to_owned());
            rows[0].len() - 1
        });
        rows.extend((rows.len() - 1..=step).map(|step| vec![step.to_string()]));
        let width = rows[0].len();
        rows[step + 1].resize(width, String::new());
        rows[step + 1][column].clone_from(value);
    }
    Body::Table(rows)
}

/// When the last decoy is lost and how near any comes, and the run beside its best decoy.
pub fn leak(statement: &Statement) -> Option<[Block; 2]> {
    let leak = statement.leak.as_ref()?;
    let lost = match leak.last_decoy_lost_at {
        Some(0) => "Not even the first output has a decoy. ".into(),
        Some(step) => format!("The last decoy is lost at step {step}. "),
        None => String::new(),
    };
    let unit = statement.question.as_ref()?.delta_per_output.as_ref().map_or("", |_| " times δ");
    let nearest = leak.nearest_decoy.map_or(
        "No decoy of that length stays in the state set, at any distance.".into(),
        |distance| {
            format!("The best decoy found strays by about {}{unit}.", rounded(distance.0, 4))
        },
    );

    let header = leak.signals.iter().map(|(name, _)| name.clone());
    let mut rows = vec![["step".to_owned()].into_iter().chain(header).collect()];
    rows.extend((0..=leak.steps).map(|step| {
        let values = leak.signals.iter().map(|(_, values)| values.get(step));
        let cells = values.map(|value| value.map_or(String::new(), |value| rounded(*value, 6)));
        [step.to_string()].into_iter().chain(cells).collect::<Vec<_>>()
    }));
    if rows.len() > MOST_STEPS + 2 {
        rows.splice(1 + MOST_STEPS / 2..rows.len() - MOST_STEPS / 2, [vec!["...".into()]]);
    }
    Some([Block::paragraph(lost + &nearest), Body::Table(rows).into()])
}
