//! The `ode` model: differential equations, sampled by an explicit Runge-Kutta method.
//!
//! Every intermediate value becomes a definition, so the text grows in proportion to the formulas.

mod rename;
mod scheme;
mod stepper;

use std::collections::HashSet;

use opacert_abi::{
    Approximation, Dynamics, Expansion, FromValue, Info, Parameter, Parameters, Plugin, Result,
    Type, Value,
};
use toml::Table;

use crate::scheme::Scheme;
use crate::stepper::{Formulas, Stepper};

pub struct Ode;

opacert_abi::built_in!(dynamics: Ode);

impl Plugin for Ode {
    fn info(&self) -> Info {
        let table = |name, help| Parameter::new(name, Type::Table, help);
        let methods = Type::choice(&["auto", "euler", "rk4"]);
        let method =
            "`auto` asks about the equations themselves; the others, about that recurrence";
        let held = "The problem's definitions that keep their value over a step";
        let parameters = vec![
            table("derivatives", "The derivative of each state, as a formula"),
            Parameter::new(
                "dt",
                Type::Any,
                "The sampling time: a number, or a formula of constants",
            ),
            Parameter::new("method", methods, method).default("auto"),
            Parameter::new("substeps", Type::Integer, "Steps of the method per sampling time")
                .default(1),
            table("definitions", "Named formulas that follow the state within a step").optional(),
            Parameter::new("held", Type::List, held).optional(),
            table("updates", "The next value of each state that changes only at sampling times")
                .optional(),
        ];
        let summary = "Differential equations, sampled with the inputs held";
        Info { parameters, ..Info::new("ode", env!("CARGO_PKG_VERSION"), summary) }
    }
}

impl Dynamics for Ode {
    fn expand(&self, parameters: &Parameters) -> Result<Expansion> {
        self.refine(parameters, 0)
    }

    fn approximation(&self, parameters: &Parameters) -> Result<Option<Approximation>> {
        let scheme = Scheme::of(parameters, 0)?;
        let kind = match scheme.substeps == 1 && held(parameters)?.is_empty() {
            true => Approximation::Integration,
            false => Approximation::Truncation,
        };
        Ok((!scheme.is_named).then_some(kind))
    }

    fn refine(&self, parameters: &Parameters, level: usize) -> Result<Expansion> {
        let (dt, scheme): (String, _) = (parameters.get("dt")?, Scheme::of(parameters, level)?);
        let [derivatives, definitions, updates] =
            ["derivatives", "definitions", "updates"].map(|name| formulas(parameters, name));
        let (derivatives, definitions, updates) = (derivatives?, definitions?, updates?);
        let held = held(parameters)?;
        check_names(&derivatives, &definitions, &updates, &held)?;

        let mut stepper = Stepper::new(&derivatives, &definitions, &dt, &scheme);
        (0..scheme.substeps).for_each(|_| stepper.step(scheme.method));
        let (definitions, mut next) = stepper.finish();
        if let Some(name) = repeated(definitions.iter()) {
            return Err(format!(
                "`definitions`: the plugin has its own use for the name `{name}`; choose another"
            )
            .into());
        }
        next.extend(updates);
        let note = scheme.note(&dt);
        let mut tables = Table::from_iter([
            table("definitions", definitions),
            table("dynamics", next),
            table("positive", vec![("dt".into(), dt)]),
        ]);
        if scheme.moves_within_a_step() {
            tables.insert("held".into(), held.into());
        }
        Ok(Expansion::new(tables.to_string()).with_note(note))
    }

    fn example(&self) -> Option<String> {
        Some(include_str!("../../../examples/models/ode.toml").into())
    }
}

fn held(parameters: &Parameters) -> Result<Vec<String>> {
    Ok(parameters.get::<Option<_>>("held")?.unwrap_or_default())
}

fn formulas(parameters: &Parameters, table: &str) -> Result<Formulas> {
    let entry = |(name, value): (String, Value)| match String::from_value(&value) {
        Ok(formula) => Ok((name, formula)),
        Err(_) => Err(format!("`{table}.{name}` must be a formula in quotes, not {value}").into()),
    };
    parameters
        .get::<Option<Parameters>>(table)?
        .unwrap_or_default()
        .0
        .into_iter()
        .map(entry)
        .collect()
}

fn check_names(
    derivatives: &Formulas,
    definitions: &Formulas,
    updates: &Formulas,
    held: &[String],
) -> Result<()> {
    if derivatives.is_empty() {
        return Err("`derivatives` is empty".into());
    }
    let moving = || derivatives.iter().chain(definitions);
    if let Some(name) = repeated(moving().chain(updates)) {
        return Err(format!(
            "`{name}` is in more than one of `derivatives`, `definitions` and `updates`"
        )
        .into());
    }
    match moving().find(|(name, _)| held.contains(name)) {
        Some((name, _)) => Err(format!(
            "`held`: `{name}` is under [model], where it follows the state within a step; \
             only a name from the problem's own [definitions] can be held"
        )
        .into()),
        None => Ok(()),
    }
}

fn repeated<'a>(formulas: impl Iterator<Item = &'a (String, String)>) -> Option<&'a String> {
    let mut seen = HashSet::new();
    formulas.map(|(name, _)| name).find(|name| !seen.insert(*name))
}

fn table(name: &str, formulas: Formulas) -> (String, toml::Value) {
    (name.into(), toml::Value::Table(formulas.into_iter().map(|it| (it.0, it.1.into())).collect()))
}
