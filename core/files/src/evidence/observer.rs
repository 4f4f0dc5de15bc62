//! The observer of a finite system, as a certificate.

use opacert_model::{Estimate, FiniteSystem, Observer, Problem};

use super::format::CERTIFICATE_2;
use super::positions;
use super::witness::{point, written_point};
use crate::error::Result;
use crate::limits::STEPS;
use crate::tree::{Item, Table, Value, json};

pub(super) const KEY: &str = "observer";

pub(super) fn read(root: Table, problem: &Problem) -> Result<Observer> {
    let item = root.only(&["format", KEY, "provenance"])?.require(KEY)?;
    FiniteSystem::of(problem).map_err(|why| {
        item.place.error(format!("an observer is for a finite system, but {why}"))
    })?;
    let body = item.table()?.only(&["states", "estimates"])?;
    let states = body.require("states")?.list("a list of states")?;
    let estimates = body.require("estimates")?.list("a list of estimates")?;
    let estimate = |item: &Item| {
        let table = item.table()?.only(&["age", "step", "runs", "decoys", "next"])?;
        let step = table.get("step").map(|item| match problem.horizon {
            Some(_) => item.steps(STEPS),
            None => Err(item.place.error(super::certificate::NO_STEP)),
        });
        let next = table.get("next").map(|item| positions(item, estimates.len(), "an estimate"));
        Ok(Estimate {
            age: age(table.require("age")?, problem)?,
            step: step.transpose()?.unwrap_or_default(),
            runs: positions(table.require("runs")?, states.len(), "a state")?,
            decoys: positions(table.require("decoys")?, states.len(), "a state")?,
            next: next.transpose()?.unwrap_or_default(),
        })
    };
    Ok(Observer {
        states: states
            .iter()
            .map(|it| point(it, "state", &problem.states))
            .collect::<Result<_>>()?,
        estimates: estimates.iter().map(estimate).collect::<Result<_>>()?,
    })
}

fn age(item: &Item, problem: &Problem) -> Result<i64> {
    let ages = problem.notion.ages();
    let age = item.formula()?.parse().ok().filter(|age| ages.contains(age));
    age.ok_or_else(|| {
        item.expected(&format!("a whole number from {} to {}", ages.start(), ages.end()))
    })
}

fn positions(item: &Item, count: usize, what: &str) -> Result<Vec<usize>> {
    let text = item.text("positions in quotes, such as \"0 2 3\"")?;
    let found = positions::read(text)
        .ok_or_else(|| item.expected("positions parted by spaces, or a mask"))?;
    match found.iter().find(|it| **it >= count) {
        Some(stray) => Err(item.place.error(format!(
            "{stray} is not the position of {what}: there are {count}, counted from 0"
        ))),
        None => Ok(found),
    }
}

/// The text of a certificate file.
pub fn write_observer(problem: &Problem, observer: &Observer) -> String {
    let positions = |all: &[usize]| Value::Text(positions::write(all));
    let estimate = |it: &Estimate| {
        let step = problem.horizon.map(|_| ("step", Value::Number(it.step.to_string())));
        let sets = [("runs", &it.runs), ("decoys", &it.decoys), ("next", &it.next)];
        let age = [("age", Value::Number(it.age.to_string()))];
        Value::table_of(
            age.into_iter().chain(step).chain(sets.map(|(key, all)| (key, positions(all)))),
        )
    };
    let body = [
        (
            "states",
            Value::list_of(observer.states.iter().map(|it| written_point(&problem.states, it))),
        ),
        ("estimates", Value::list_of(observer.estimates.iter().map(estimate))),
    ];
    json::write(&Value::table_of([
        ("format", Value::Text(CERTIFICATE_2.into())),
        (KEY, Value::table_of(body)),
    ]))
}
