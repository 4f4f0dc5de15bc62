//! The `platoon` model: a leader that accelerates freely, and followers that each track the vehicle ahead.
//!
//! A position is measured from the vehicle's own place in the formation, so the standstill gap
//! drops out and all vehicles share one range. Accelerations are held over a step, which is exact.

use std::fmt::Write;

use opacert_abi::{Dynamics, Expansion, Info, Parameter, Parameters, Plugin, Result, Type};

const MOST_VEHICLES: usize = 500;

pub struct Platoon;

opacert_abi::built_in!(dynamics: Platoon);

impl Plugin for Platoon {
    fn info(&self) -> Info {
        let number =
            |name, default: f64, help| Parameter::new(name, Type::Number, help).default(default);
        let summary =
            "Vehicles with positions p1..pn and speeds v1..vn; the leader accelerates by u";
        let observed = Type::choice(&["last", "leader", "all"]);
        let parameters = vec![
            Parameter::new("n", Type::Integer, "The number of vehicles, the leader included")
                .default(3),
            Parameter::new("observed", observed, "Whose position the observer sees")
                .default("last"),
            number("dt", 1.0, "The sampling time"),
            number("road", 10.0, "Positions run from 0 to this"),
            number("top_speed", 0.1, "Speeds run from 0 to this"),
            number("acceleration", 0.05, "The leader's greatest acceleration and braking"),
            number("gap_gain", 0.2, "A follower's acceleration per unit of excess gap"),
            number("speed_gain", 0.5, "A follower's acceleration per unit of speed difference"),
            number("headway", 1.5, "The extra gap that a follower keeps per unit of its speed"),
        ];
        Info { parameters, ..Info::new("platoon", env!("CARGO_PKG_VERSION"), summary) }
    }
}

impl Dynamics for Platoon {
    fn expand(&self, parameters: &Parameters) -> Result<Expansion> {
        let n: usize = parameters.get("n")?;
        if !(1..=MOST_VEHICLES).contains(&n) {
            return Err(format!("`n` must be from 1 to {MOST_VEHICLES}").into());
        }
        let [dt, road, top_speed, limit] =
            ["dt", "road", "top_speed", "acceleration"].map(|name| positive(parameters, name));
        let (dt, road, top_speed, limit) = (dt?, road?, top_speed?, limit?);
        let (mut state, mut dynamics) = (String::new(), String::new());
        for i in 1..=n {
            let push = if i == 1 { "u".into() } else { format!("a{i}") };
            writeln!(state, "p{i} = [0, {road}]\nv{i} = [0, {top_speed}]")?;
            writeln!(
                dynamics,
                "p{i} = \"p{i} + {dt}*v{i} + 0.5*{dt}^2*{push}\"\nv{i} = \"v{i} + {dt}*{push}\""
            )?;
        }
        let (followers, output) = (accelerations(n, parameters)?, outputs(n, parameters)?);
        Ok(Expansion::new(format!(
            "[state]\n{state}\n[input]\nu = [-{limit}, {limit}]\n\n[definitions]\n{followers}\n\
             [dynamics]\n{dynamics}\n[output]\n{output}"
        )))
    }

    fn example(&self) -> Option<String> {
        Some(include_str!("../../../examples/models/platoon.toml").into())
    }
}

fn positive(parameters: &Parameters, name: &str) -> Result<String> {
    if parameters.get::<f64>(name)? > 0.0 {
        parameters.get(name)
    } else {
        Err(format!("`{name}` must be above 0").into())
    }
}

fn accelerations(n: usize, parameters: &Parameters) -> Result<String> {
    let text = |name| parameters.get::<String>(name);
    let (gap_gain, speed_gain, headway) =
        (text("gap_gain")?, text("speed_gain")?, text("headway")?);
    let law = |i: usize, ahead: usize| {
        format!(
            "a{i} = \"{gap_gain}*(p{ahead} - p{i} - {headway}*v{i}) + {speed_gain}*(v{ahead} - v{i})\"\n"
        )
    };
    Ok((2..=n).map(|i| law(i, i - 1)).collect())
}

fn outputs(n: usize, parameters: &Parameters) -> Result<String> {
    let seen = match parameters.get::<String>("observed")?.as_str() {
        "leader" => 1..=1,
        "all" => 1..=n,
        _ => n..=n,
    };
    Ok(seen.map(|i| format!("y{i} = \"p{i}\"\n")).collect())
}
