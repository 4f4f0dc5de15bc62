//! The page's tables, from a result's JSON.

use opacert_report::Table;
use serde_json::Value;

use crate::text::{duration, rounded};

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn time(entry: &Value) -> Option<String> {
    entry["seconds"].as_f64().filter(|&seconds| seconds > 0.0).map(duration)
}

pub fn delta(result: &Value) -> String {
    let Some(each) = result["delta_per_output"].as_object() else {
        return format!("δ = {}", plain(&result["delta"]));
    };
    let each: Vec<_> =
        each.iter().map(|(output, delta)| format!("{output} {}", plain(delta))).collect();
    format!("δ = ({})", each.join(", "))
}

pub fn facts(result: &Value) -> Vec<(String, String)> {
    let assurance = match result["assurance"].as_str() {
        Some("exact") => "exact: a proof was replayed".into(),
        Some("solvers") => "solvers, in floating point".into(),
        _ => String::new(),
    };
    let facts = [
        ("assurance", assurance),
        ("cross-checked by", plain(&result["solvers"])),
        ("learner", plain(&result["learner"])),
        ("width", plain(&result["width"])),
        ("seed", plain(&result["seed"])),
        ("config file", plain(&result["config"])),
        ("time", time(result).unwrap_or_default()),
    ];
    let known = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
    known.map(|(name, fact)| (name.into(), fact)).collect()
}

/// A row for each obligation: the prover's finding, then each solver's bound on the violation.
pub fn obligations(result: &Value) -> Table {
    let findings = result["obligations"].as_array().map_or(&[][..], Vec::as_slice);
    let asked = findings.iter().filter_map(|finding| finding["solvers"].as_object()).flatten();
    let mut header = vec!["obligation".to_owned(), "result".to_owned()];
    for (solver, _) in asked {
        if !header[2..].contains(solver) {
            header.push(solver.clone());
        }
    }
    let cell = |entry: &Value| {
        let bound = entry["bound"].as_f64().map(|bound| format!("≤ {}", rounded(bound, 3)));
        let parts = [Some(entry["status"].as_str().unwrap_or("–").into()), bound, time(entry)];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    };
    let row = |finding: &Value| {
        let answers = header[2..].iter().map(|solver| cell(&finding["solvers"][solver]));
        [plain(&finding["name"]), cell(finding)].into_iter().chain(answers).collect()
    };
    Table { rows: findings.iter().map(row).collect(), header }
}
