//! The table of obligations, and what went wrong with those that do not hold.

use opacert_engine::{Finding, Judgement, QueryStatus, Violation, secret_run_fault};
use opacert_model::{Counterexample, Evidence, Interval, Named, Obligation, Problem};

use super::{duration, rounded, table, wrapped};

/// An exact value that is longer than this is shown rounded. A point never is.
const LONGEST_VALUE: usize = 24;

/// The header, and a row for each obligation: the prover's finding, and each solver's bound on
/// the violation.
pub fn obligations(judgement: &Judgement) -> Vec<Vec<String>> {
    let report = &judgement.cross_check;
    let mut solvers: Vec<&String> = Vec::new();
    for cell in report.rows.iter().flat_map(|row| &row.cells) {
        if !solvers.contains(&&cell.solver) {
            solvers.push(&cell.solver);
        }
    }
    let mut rows = vec![vec!["obligation".to_owned(), "result".to_owned()]];
    rows[0].extend(solvers.iter().map(ToString::to_string));
    for Finding { name, status, time, .. } in &judgement.findings {
        let mut row = vec![name.clone(), status.name().to_owned()];
        if !time.is_zero() {
            row[1] += &format!(", {}", duration(time.as_secs_f64()));
        }
        let heard = report.rows.iter().filter(|row| row.name == *name).flat_map(|row| &row.cells);
        row.extend(solvers.iter().map(|solver| {
            heard
                .clone()
                .find(|cell| cell.solver == **solver)
                .map_or("-".into(), ToString::to_string)
        }));
        rows.push(row);
    }
    rows
}

/// A block for each obligation that is refuted or undecided.
pub fn faults(problem: &Problem, judgement: &Judgement) -> Vec<String> {
    let block = |finding: &Finding| match &finding.status {
        QueryStatus::Refuted(violation) => {
            let why = match (judgement.evidence(), finding.obligation) {
                (Evidence::Witness(witness), Obligation::SecretRun) => {
                    secret_run_fault(problem, witness)
                }
                _ => None,
            };
            let why = why.unwrap_or(meaning(finding.obligation).into());
            Some(refuted(problem, &finding.name, &why, violation))
        }
        QueryStatus::Undecided(why) => {
            Some(wrapped(&format!("{} is undecided: {why}.", finding.name), ""))
        }
        QueryStatus::Proved | QueryStatus::Bounded | QueryStatus::Skipped => None,
    };
    judgement.findings.iter().filter_map(block).collect()
}

fn refuted(problem: &Problem, name: &str, why: &str, violation: &Violation) -> String {
    let Violation { counterexample, amount } = violation;
    let Counterexample { obligation, point, values, .. } = counterexample;
    let is_run = matches!(obligation, Obligation::SecretRun | Obligation::NoDecoy);
    let by = if *amount > 0.0 && !is_run {
        format!(" by {}", rounded(*amount, 3))
    } else {
        String::new()
    };
    let mut lines = vec![wrapped(&format!("{name} fails{by}: {why}."), "")];
    let point = point.iter().map(|at| (at.name.as_str(), at.value.to_string()));
    let values = values.iter().map(|Named { name, value }| (name.as_str(), shown(value)));
    if is_run {
        lines.push(by_step(problem, &point.chain(values).collect::<Vec<_>>()));
    } else {
        for (lead, entries) in
            [("  at     ", point.collect::<Vec<_>>()), ("  where  ", values.collect())]
        {
            let entries: Vec<_> = entries
                .iter()
                .map(|(name, value)| format!("{} = {value}", name.replace(' ', "\u{a0}")))
                .collect();
            lines.extend((!entries.is_empty()).then(|| wrapped(&entries.join(", "), lead)));
        }
    }
    lines.join("\n")
}

fn meaning(obligation: Obligation) -> &'static str {
    match obligation {
        Obligation::WellFormed => "a formula of the problem is undefined",
        Obligation::Defined => "a formula of the certificate is undefined",
        Obligation::StartAllowed => "the decoy starts where no decoy may start",
        Obligation::StartRelated => "the barrier is above 0 at the start",
        Obligation::OutputsClose => "the barrier admits a pair whose outputs differ by more than δ",
        Obligation::SecretMasked => "the run is in the secret set, and its decoy is not non-secret",
        Obligation::InputAllowed => {
            "the decoy's input is out of bounds, or does not copy an observed one"
        }
        Obligation::DecoyStays => "the decoy's next state is outside the state set",
        Obligation::StepRelated => "one step takes the barrier above 0",
        Obligation::SecretRun => "this is not a secret run",
        Obligation::NoDecoy => "the witness has this decoy",
    }
}

fn shown(value: &Interval) -> String {
    let exact = value.as_point().map(ToString::to_string);
    let exact = exact.filter(|digits| digits.len() <= LONGEST_VALUE);
    exact.unwrap_or_else(|| format!("{}...", rounded(value.middle().to_f64(), 12)))
}

/// Lays out values with names such as `x_hat[3]` as a run, a row to a step.
fn by_step(problem: &Problem, entries: &[(&str, String)]) -> String {
    let mut rows = vec![vec!["step".to_owned()]];
    let width = 1 + problem.states.len() + problem.inputs.len();
    for (name, value) in entries {
        let Some((name, step)) = name.trim_end_matches(']').rsplit_once('[') else { continue };
        let step: usize = step.parse().unwrap_or_default();
        let column = rows[0].iter().position(|known| known == name).unwrap_or_else(|| {
            rows[0].push(name.to_owned());
            rows[0].len() - 1
        });
        while rows.len() <= step + 1 {
            let mut row = vec![String::new(); width];
            row[0] = (rows.len() - 1).to_string();
            rows.push(row);
        }
        rows[step + 1][column].clone_from(value);
    }
    table(&rows)
}
