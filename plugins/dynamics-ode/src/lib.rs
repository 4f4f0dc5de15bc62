//! The `ode` model: differential equations, sampled by Euler's method or by RK4.
//!
//! Every intermediate value becomes a definition, so the text grows in proportion to the formulas.

mod rename;
mod stepper;

use opacert_abi::{
    Dynamics, Expansion, FromValue, Info, Parameter, Parameters, Plugin, Result, Type, Value,
};
use toml::Table;

use crate::stepper::{Formulas, Stepper};

const MOST_SUBSTEPS: usize = 100;

pub struct Ode;

opacert_abi::built_in!(dynamics: Ode);

impl Plugin for Ode {
    fn info(&self) -> Info {
        let table = |name, help| Parameter::new(name, Type::Table, help);
        Info::new(
            "ode",
            env!("CARGO_PKG_VERSION"),
            "Differential equations, sampled by Euler's method or RK4",
        )
        .parameter(table("derivatives", "The derivative of each state, as a formula"))
        .parameter(Parameter::new(
            "dt",
            Type::Any,
            "The sampling time: a number, or a formula of constants",
        ))
        .parameter(
            Parameter::new("method", Type::choice(&["euler", "rk4"]), "How to sample")
                .default("euler"),
        )
        .parameter(
            Parameter::new("substeps", Type::Integer, "Steps of the method per sampling time")
                .default(1),
        )
        .parameter(
            table("definitions", "Named formulas that follow the state within a step").optional(),
        )
        .parameter(
            Parameter::new(
                "held",
                Type::List,
                "The problem's definitions that keep their value over a step",
            )
            .optional(),
        )
        .parameter(
            table("updates", "The next value of each state that changes only at sampling times")
                .optional(),
        )
    }
}

impl Dynamics for Ode {
    fn expand(&self, parameters: &Parameters) -> Result<Expansion> {
        let (dt, method): (String, String) = (parameters.get("dt")?, parameters.get("method")?);
        if dt.trim().parse::<f64>().is_ok_and(|dt| dt <= 0.0) {
            return Err("`dt` must be above 0".into());
        }
        let substeps: usize = parameters.get("substeps")?;
        if !(1..=MOST_SUBSTEPS).contains(&substeps) {
            return Err(format!("`substeps` must be from 1 to {MOST_SUBSTEPS}").into());
        }
        let [derivatives, definitions, updates] =
            ["derivatives", "definitions", "updates"].map(|name| formulas(parameters, name));
        let (derivatives, definitions, updates) = (derivatives?, definitions?, updates?);
        check_names(&derivatives, &definitions, &updates)?;

        let mut stepper = Stepper::new(&derivatives, &definitions, &dt, substeps);
        let step = if method == "rk4" { Stepper::rk4 } else { Stepper::euler };
        (0..substeps).for_each(|_| step(&mut stepper));
        let (definitions, mut next) = stepper.finish();
        next.extend(updates);
        let mut tables =
            Table::from_iter([table("definitions", definitions), table("dynamics", next)]);
        // With one evaluation per step, nothing has time to change within it.
        if method == "rk4" || substeps > 1 {
            let held: Option<Vec<String>> = parameters.get("held")?;
            tables.insert("held".into(), held.unwrap_or_default().into());
        }
        Ok(Expansion::new(tables.to_string()).with_note(note(&method, &dt, substeps)))
    }

    fn example(&self) -> Option<String> {
        Some(include_str!("../../../examples/models/ode.toml").into())
    }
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

fn check_names(derivatives: &Formulas, definitions: &Formulas, updates: &Formulas) -> Result<()> {
    if derivatives.is_empty() {
        return Err("`derivatives` is empty".into());
    }
    let mut seen = std::collections::HashSet::new();
    match derivatives.iter().chain(definitions).chain(updates).find(|(name, _)| !seen.insert(name))
    {
        Some((name, _)) => Err(format!(
            "`{name}` is in more than one of `derivatives`, `definitions` and `updates`"
        )
        .into()),
        None => Ok(()),
    }
}

fn table(name: &str, formulas: Formulas) -> (String, toml::Value) {
    (
        name.into(),
        toml::Value::Table(
            formulas.into_iter().map(|(name, formula)| (name, formula.into())).collect(),
        ),
    )
}

fn note(method: &str, dt: &str, substeps: usize) -> String {
    let method = if method == "rk4" { "RK4" } else { "Euler's method" };
    let substeps = if substeps > 1 { format!(" in {substeps} substeps") } else { String::new() };
    format!(
        "This is about the sampled model ({method}, dt = {dt}{substeps}, inputs held over each step), \
         not about the differential equations."
    )
}
