//! The same system in other coordinates gets the same verdict.

use std::fs;

use opacert_tests::{Scratch, cases};
use toml::{Table, Value};

const CASES: [&str; 6] =
    ["paper-vehicle", "paper-three-dim", "hidden-load", "pendulum", "middle", "insulation"];

/// Rewrites a problem in new variables: each is the old one times its factor, under a new name.
/// The factors go round the variables. Outputs and δ are multiplied by `unit`.
fn transformed(text: &str, factors: &[i32], unit: i32) -> String {
    let mut problem: Table = text.parse().unwrap();
    let tables = ["state", "input"].into_iter().filter_map(|key| problem.get(key)?.as_table());
    let names: Vec<String> = tables.flat_map(Table::keys).cloned().collect();
    let change = |word: &str| {
        let index = names.iter().position(|name| name == word)?;
        Some((format!("v{}", names.len() - index), factors[index % factors.len()]))
    };
    let formula = |value: &Value| {
        let text = value.as_str().map_or(value.to_string(), str::to_owned);
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let rewrite = |piece: &str| {
            let word = piece.trim_end_matches(|c| !is_word(c));
            let new = change(word).map(|(name, factor)| format!("({name}/({factor}))"));
            new.unwrap_or(word.into()) + &piece[word.len()..]
        };
        text.split_inclusive(|c| !is_word(c)).map(rewrite).collect::<String>()
    };
    let times = |factor: i32, value: &Value| Value::from(format!("{factor}*({})", formula(value)));
    for (key, section) in &mut problem {
        if let Value::Array(observed) = section {
            observed
                .iter_mut()
                .for_each(|name| *name = change(name.as_str().unwrap()).unwrap().0.into());
        }
        let Value::Table(table) = section else { continue };
        let entries = table.iter().map(|(name, value)| match (key.as_str(), change(name)) {
            ("state" | "input", Some((name, factor))) => {
                let ends = if factor > 0 { [0, 1] } else { [1, 0] };
                (name, ends.map(|end| times(factor, &value[end])).to_vec().into())
            }
            ("dynamics", Some((name, factor))) => (name, times(factor, value)),
            ("output", _) => (name.clone(), times(unit, value)),
            _ => (name.clone(), formula(value).into()),
        });
        let is_ordered = matches!(key.as_str(), "constants" | "definitions");
        *table = if is_ordered { entries.collect() } else { entries.rev().collect() };
    }
    problem.to_string()
}

fn verdicts_stay(factors: &[i32], unit: i32) {
    for case in cases().iter().filter(|case| CASES.contains(&case.name.as_str())) {
        let text = transformed(&fs::read_to_string(case.problem()).unwrap(), factors, unit);
        let scratch = Scratch::with(&[("problem.toml", &text)]);
        for expected in &case.runs {
            let delta = format!("{}e{}", expected.delta, unit.ilog10());
            let options = ["--delta", &delta, "--threads", "1", "--timeout", "900"];
            let run = scratch.opacert(&[&["verify", "problem.toml"], &options[..]].concat());
            assert_eq!(run.code, Some(i32::from(!expected.opaque)), "{text}\n{run}");
        }
    }
}

#[test]
fn renamed_and_reordered() {
    verdicts_stay(&[1], 1);
}

#[test]
fn in_other_units() {
    verdicts_stay(&[1000, 1], 1000);
}

#[test]
fn mirrored() {
    verdicts_stay(&[-1, 1, -1], 1);
}
