//! What a decoy can aim for. A family adds the law by which its inputs take it there.

use opacert_model::Expr;

use super::laws::within_limits;
use super::mixture::{Shifted, mixture, reserve};
use super::starts::{Mover, adjusted};
use super::{Cost, Decoy, Member, Parameters};
use crate::subproblem::Subproblem;

#[derive(Clone, Copy)]
pub struct Aim {
    pub name: &'static str,
    cost: Cost,
    /// The start has open numbers of its own.
    pub is_adjusted: bool,
    pub shifted: Shifted,
    /// Where the decoy starts, the state that it aims for, and the input that goes with that state.
    reference: fn(&mut Subproblem, &mut Parameters, Shifted) -> Option<Decoy>,
}

pub const ITSELF: Aim = Aim {
    name: "the secret run",
    cost: Cost::Low,
    is_adjusted: false,
    shifted: Shifted::Inputs,
    reference: |subproblem, parameters, _| {
        let run = [subproblem.plant.secret.state.clone(), subproblem.plant.input.clone()];
        Some(starting_near(subproblem, parameters, run))
    },
};

pub const ADJUSTED: Aim = Aim { cost: Cost::High, is_adjusted: true, ..ITSELF };

pub const COVER: Aim = Aim {
    name: "the nearest non-secret state",
    cost: Cost::Medium,
    reference: |subproblem, parameters, _| {
        let mut mover = Mover::new(parameters, true);
        let anchor = mover.nearest_cover(subproblem);
        let start = mover.nearest_start(subproblem, &anchor);
        Some(Decoy::aiming_at(anchor, start, subproblem.plant.input.clone()))
    },
    ..ITSELF
};

/// The secret run's state, mixed with a fixed one. That leaves the decoy some input to spare.
pub const MIXTURE: Aim = Aim {
    name: "a shrunken copy of the secret run",
    reference: |subproblem, parameters, shifted| {
        let shrink = parameters.add(&mut subproblem.graph, -1.0, 0.0);
        let run = mixture(subproblem, parameters, Some(shrink), shifted)?;
        Some(starting_near(subproblem, parameters, run))
    },
    ..ADJUSTED
};

/// A mixture with a factor of its own for each state, at which the decoy also starts.
pub const BLEND: Aim = Aim {
    is_adjusted: false,
    reference: |subproblem, parameters, shifted| {
        let [anchor, input] = mixture(subproblem, parameters, None, shifted)?;
        Some(Decoy::aiming_at(anchor.clone(), anchor, input))
    },
    ..MIXTURE
};

/// A mixture that uses up much of δ, whether or not the simulated runs call for that.
pub const RESERVE: Aim = Aim {
    reference: |subproblem, parameters, shifted| {
        let shrink = reserve(subproblem, parameters)?;
        let run = mixture(subproblem, parameters, Some(shrink), shifted)?;
        Some(starting_near(subproblem, parameters, run))
    },
    ..MIXTURE
};

fn starting_near(
    subproblem: &mut Subproblem,
    parameters: &mut Parameters,
    [anchor, input]: [Vec<Expr>; 2],
) -> Decoy {
    let start = Mover::new(parameters, false).nearest_start(subproblem, &anchor);
    Decoy::aiming_at(anchor, start, input)
}

impl Aim {
    /// The decoy that gives the inputs which a law of this cost wants, within their limits.
    pub fn by_law(
        self,
        name: &str,
        cost: Cost,
        law: impl Fn(&mut Subproblem, &mut Parameters, &Decoy) -> Option<Vec<Expr>> + 'static,
    ) -> Member {
        Member::new(name, cost.max(self.cost), move |subproblem, parameters| {
            let mut reference = (self.reference)(subproblem, parameters, self.shifted)?;
            if self.is_adjusted {
                reference.start = adjusted(subproblem, parameters, reference.start);
            }
            let wanted = law(subproblem, parameters, &reference)?;
            Some(Decoy { input: within_limits(subproblem, wanted), ..reference })
        })
    }
}
