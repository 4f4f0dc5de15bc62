//! The `rooms` model: a ring of rooms that exchange heat, with a heater in every other one.

use std::{fmt::Write, ops::RangeInclusive};

use opacert_abi::{Dynamics, Expansion, Info, Parameter, Parameters, Plugin, Result, Type};

/// The third room is the one that is observed.
const ROOMS: RangeInclusive<usize> = 3..=1000;

pub struct Rooms;

opacert_abi::built_in!(dynamics: Rooms);

impl Plugin for Rooms {
    fn info(&self) -> Info {
        let summary = "A ring of rooms t1..tn, with heaters u1, u3, .. below n; t3 is observed";
        Info::new("rooms", env!("CARGO_PKG_VERSION"), summary)
            .parameter(Parameter::new("n", Type::Integer, "The number of rooms").default(5))
            .parameter(
                Parameter::new("k", Type::Number, "The heat exchange with each neighbour")
                    .default(0.3),
            )
    }
}

impl Dynamics for Rooms {
    fn expand(&self, parameters: &Parameters) -> Result<Expansion> {
        let (n, k): (usize, String) = (parameters.get("n")?, parameters.get("k")?);
        if !ROOMS.contains(&n) {
            return Err(format!("`n` must be from {} to {}", ROOMS.start(), ROOMS.end()).into());
        }
        let (mut state, mut input, mut dynamics) = (String::new(), String::new(), String::new());
        for i in 1..=n {
            let (left, right) = ((i + n - 2) % n + 1, i % n + 1);
            writeln!(state, "t{i} = [-2, 51]")?;
            // 0.022 is the exchange with the outside, which is at -1 degree.
            write!(
                dynamics,
                "t{i} = \"(1 - 2*{k} - 0.022)*t{i} + {k}*(t{left} + t{right}) - 0.022"
            )?;
            if i % 2 == 1 && i < n {
                writeln!(input, "u{i} = [0, 1]")?;
                write!(dynamics, " + 0.05*(50 - t{i})*u{i}")?;
            }
            writeln!(dynamics, "\"")?;
        }
        Ok(Expansion::new(format!(
            "[state]\n{state}\n[input]\n{input}\n[dynamics]\n{dynamics}\n[output]\ny = \"t3\"\n"
        )))
    }

    fn example(&self) -> Option<String> {
        Some(include_str!("../../../examples/models/rooms.toml").into())
    }
}
