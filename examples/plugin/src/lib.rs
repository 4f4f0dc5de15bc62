//! A cascade of tanks, each of which drains into the next.

use opacert_abi::{Dynamics, Expansion, Info, Parameter, Parameters, Plugin, Result, Type};

struct Tanks;

opacert_abi::export!(dynamics: Tanks);

impl Plugin for Tanks {
    fn info(&self) -> Info {
        let drain = Parameter::new("drain", Type::Number, "The share that leaves a tank per step");
        Info::new("tanks", env!("CARGO_PKG_VERSION"), "Tanks h1..hn; the last one is observed")
            .parameter(Parameter::new("n", Type::Integer, "The number of tanks").default(3))
            .parameter(drain.default(0.25))
    }
}

impl Dynamics for Tanks {
    fn expand(&self, parameters: &Parameters) -> Result<Expansion> {
        // As text, a number keeps exactly the digits that the user wrote.
        let (n, drain): (usize, String) = (parameters.get("n")?, parameters.get("drain")?);
        if !(1..=100).contains(&n) {
            return Err("`n` must be from 1 to 100".into());
        }
        let mut toml = format!("input.pump = [0, 1]\noutput.y = 'h{n}'\n");
        for i in 1..=n {
            let source = if i == 1 { "pump".into() } else { format!("h{}", i - 1) };
            toml += &format!("state.h{i} = [0, 1]\n");
            toml += &format!("dynamics.h{i} = 'h{i} + {drain}*({source} - h{i})'\n");
        }
        Ok(Expansion::new(toml))
    }

    fn example(&self) -> Option<String> {
        Some(include_str!("../problem.toml").into())
    }
}
