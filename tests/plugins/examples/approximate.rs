//! A well-behaved plugin from outside, whose model is an approximation: its gain is 1/3, cut short.

use opacert_abi::{Approximation, Dynamics, Expansion, Info, Parameters, Plugin, Result};

struct Third;

impl Plugin for Third {
    fn info(&self) -> Info {
        Info::new("third", "1.0.0", "A gauge that shows a third of a dose")
    }
}

impl Dynamics for Third {
    fn expand(&self, parameters: &Parameters) -> Result<Expansion> {
        self.refine(parameters, 0)
    }

    fn approximation(&self, _: &Parameters) -> Result<Option<Approximation>> {
        Ok(Some(Approximation::Rounding))
    }

    fn refine(&self, _: &Parameters, level: usize) -> Result<Expansion> {
        let gain = format!("0.{}", "3".repeat(3 * (level + 1)));
        Ok(Expansion::new(format!(
            "state = {{ dose = [0, 3], shown = [0, 1] }}\noutput.gauge = 'shown'\n\
             dynamics = {{ dose = 'dose', shown = '{gain}*dose' }}"
        )))
    }
}

opacert_abi::export!(dynamics: Third);
