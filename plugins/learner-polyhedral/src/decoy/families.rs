//! The families of decoys, in the order in which they are tried.

use std::fmt;

use opacert_model::Rational;

use super::affine_image::AffineImage;
use super::feedback::with_feedback;
use super::laws::{clear_of_walls, within_limits};
use super::mixture::mixture;
use super::options::{best_option, dodges, switches};
use super::starts::{Mover, adjusted};
use super::steer::{Priority, Steering, divides_by_the_decoy, steer};
use super::straighten::straighten;
use super::symmetry::symmetry;
use super::tune::tune;
use super::{Decoy, Parameters};
use crate::subproblem::Subproblem;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecoyFamily {
    /// An affine image of the secret run, which is sound `everywhere` in the window or else only
    /// where the runs go.
    Image { affine_image: AffineImage, everywhere: bool },
    /// The secret run with some variables exchanged or mirrored.
    Symmetry,
    /// A decoy that ignores the secret run, with discrete inputs at this share of their lists.
    Indifferent(f64),
    /// A decoy that starts near its anchor, and goes on by a law. If it is `adjusted`, its start
    /// has parameters of its own.
    Follower { anchor: Anchor, law: Law, adjusted: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Anchor {
    /// The secret run's own state.
    Itself,
    /// The nearest non-secret state.
    Cover,
    /// The secret run's state, mixed with a fixed one. That leaves the decoy some input to spare.
    Mixture,
    /// The same with a factor of its own for each state.
    Blend,
    /// A mixture that uses up much of δ, whether or not the simulated runs call for that.
    Reserve,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Law {
    Copy,
    /// Copies the input unless that leads out of the state set.
    AvoidWalls,
    Steer(Priority),
    /// Linear feedback, with this cost of the inputs.
    Feedback(f64),
    /// The best of the discrete inputs.
    Switch(Priority),
    /// Steers, but into the nearest piece of the cover while the secret run is secret.
    Dodge,
}

impl DecoyFamily {
    pub const PLAINEST: Self = Self::Image {
        affine_image: AffineImage { coupled: false, cancels: false },
        everywhere: true,
    };

    /// The families that are cheap enough for many parts of the starts, other likely ones, and the rest.
    pub fn tiers() -> [Vec<Self>; 3] {
        use {Anchor::*, Law::*, Priority::*};
        let images = |coupled, cancels| {
            [true, false].map(|everywhere| Self::Image {
                affine_image: AffineImage { coupled, cancels },
                everywhere,
            })
        };
        let followers = |anchor, adjusted, laws: &[Law]| -> Vec<Self> {
            laws.iter().map(|&law| Self::Follower { anchor, law, adjusted }).collect()
        };
        let cheap = [&images(false, false)[..], &followers(Itself, false, &[Copy])];
        let first = [
            &images(false, true)[..],
            &followers(
                Itself,
                false,
                &[AvoidWalls, Steer(States), Steer(Outputs), Switch(States), Dodge],
            ),
            &followers(Cover, false, &[Steer(Outputs), Steer(States)]),
        ];
        let second = [
            &images(true, false)[..],
            &images(true, true),
            &[Self::Symmetry],
            &followers(Itself, true, &[Copy]),
            &followers(Mixture, true, &[Copy]),
            &followers(Blend, false, &[Steer(Outputs), Steer(States)]),
            &followers(
                Reserve,
                true,
                &[Feedback(1.0), Steer(Outputs), Steer(States), Feedback(100.0)],
            ),
            &followers(Itself, true, &[Steer(States), Steer(Outputs), AvoidWalls]),
            &followers(Itself, false, &[Feedback(1.0), Feedback(0.01), Switch(Outputs)]),
            &followers(Reserve, true, &[Copy, Feedback(0.01)]),
            &followers(Mixture, true, &[Feedback(1.0), Steer(States), Steer(Outputs)]),
            &[0.5, 0.0, 1.0].map(Self::Indifferent),
            &followers(Cover, false, &[AvoidWalls, Switch(States), Feedback(0.01)]),
        ];
        [cheap.concat(), first.concat(), second.concat()]
    }

    /// Whether its decoys are meant to be sound with no bound on where the runs go.
    pub fn holds_everywhere(self) -> bool {
        matches!(self, Self::Image { everywhere: true, .. })
    }

    /// A decoy of this family that follows all of the subproblem's runs.
    pub fn decoy(self, subproblem: &mut Subproblem) -> Option<Decoy> {
        let mut parameters = Parameters::new(subproblem.plant);
        let family = match self {
            Self::Indifferent(level) => indifferent(subproblem, &mut parameters, level)?,
            Self::Symmetry => return symmetry(subproblem),
            Self::Image { affine_image, .. } => {
                let image = affine_image.family(
                    subproblem.plant,
                    &mut subproblem.graph,
                    &mut parameters,
                )?;
                let input = match affine_image.cancels {
                    true => steer(
                        subproblem,
                        &image.anchor,
                        Steering { priority: Priority::States, keep: None, saturates: false },
                        &image.input,
                    )?,
                    false => image.input,
                };
                // A quotient of two states is hard to prove anything of, so it waits for the last tier.
                if !affine_image.coupled && divides_by_the_decoy(subproblem, &input) {
                    return None;
                }
                Decoy { input, ..image }
            }
            Self::Follower { anchor, law, adjusted } => {
                follower(subproblem, &mut parameters, anchor, law, adjusted)?
            }
        };
        let decoy = tune(subproblem, family, &parameters, self.holds_everywhere())?;
        Some(if decoy.is_anchored { decoy } else { straighten(subproblem, decoy) })
    }
}

/// One start and one input for all secret runs. An observed input is copied.
fn indifferent(
    subproblem: &mut Subproblem,
    parameters: &mut Parameters,
    level: f64,
) -> Option<Decoy> {
    let (plant, graph) = (subproblem.plant, &mut subproblem.graph);
    if level != 0.5 && !plant.inputs().any(|input| plant.is_discrete(input)) {
        return None;
    }
    let mut fixed = |variable: usize| match &plant.variables[variable].values {
        _ if plant.inputs().contains(&variable) && !plant.is_hidden(variable) => {
            graph.variable(variable)
        }
        Some(levels) => {
            graph.constant(levels[(level * (levels.len() - 1) as f64) as usize].clone())
        }
        None => {
            // A speed of exactly zero is what keeps a decoy where it is.
            let range = &plant.variables[variable].range;
            let usual =
                if range.contains(&Rational::ZERO) { Rational::ZERO } else { range.middle() };
            let shift = parameters.add(graph, -plant.width(variable), plant.width(variable));
            graph.sum(vec![(Rational::ONE, shift)], usual)
        }
    };
    let [mut start, input]: [Vec<_>; 2] =
        [plant.states(), plant.inputs()].map(|variables| variables.map(&mut fixed).collect());
    let nearest = Mover::new(parameters, false).nearest_start(subproblem, &plant.secret.state);
    plant
        .states()
        .filter(|state| plant.is_discrete(*state))
        .for_each(|state| start[state] = nearest[state]);
    Some(Decoy { anchor: start.clone(), start, input, is_anchored: false })
}

fn follower(
    subproblem: &mut Subproblem,
    parameters: &mut Parameters,
    aim: Anchor,
    law: Law,
    adjust: bool,
) -> Option<Decoy> {
    let plant = subproblem.plant;
    let [mut anchor, copied] = match aim {
        Anchor::Itself | Anchor::Cover => [plant.secret.state.clone(), plant.input.clone()],
        _ => mixture(subproblem, parameters, aim, matches!(law, Law::Steer(_)))?,
    };
    let mut mover = Mover::new(parameters, aim == Anchor::Cover);
    if aim == Anchor::Cover {
        anchor = mover.nearest_cover(subproblem);
    }
    let mut start = match aim {
        Anchor::Blend => anchor.clone(),
        _ => mover.nearest_start(subproblem, &anchor),
    };
    if adjust {
        start = adjusted(subproblem, parameters, start);
    }
    let wanted = match law {
        Law::Copy => copied,
        Law::AvoidWalls => {
            let cover = if aim == Anchor::Cover { &subproblem.checks.cover[..] } else { &[] };
            let walls = [cover, &subproblem.checks.state].concat();
            Some(clear_of_walls(subproblem, copied.clone(), &walls))
                .filter(|input| *input != copied)?
        }
        Law::Steer(priority) => {
            let keep = adjust.then(|| parameters.add(&mut subproblem.graph, 0.0, 1.0));
            steer(subproblem, &anchor, Steering { priority, keep, saturates: true }, &copied)?
        }
        Law::Feedback(thrift) => with_feedback(subproblem, parameters, &anchor, copied, thrift)?,
        Law::Switch(priority) => {
            let options = switches(subproblem)?;
            best_option(subproblem, &anchor, priority, options)?
        }
        Law::Dodge => {
            let direct = steer(
                subproblem,
                &anchor,
                Steering { priority: Priority::States, keep: None, saturates: true },
                &copied,
            )
            .filter(|_| plant.masks())?;
            let options =
                [vec![within_limits(subproblem, direct.clone())], dodges(subproblem, &direct)]
                    .concat();
            best_option(subproblem, &anchor, Priority::Outputs, options)?
        }
    };
    Some(Decoy { start, input: within_limits(subproblem, wanted), anchor, is_anchored: false })
}

impl fmt::Display for DecoyFamily {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (anchor, law) = match self {
            Self::Follower { anchor, law, .. } => (anchor, law),
            Self::Indifferent(_) => {
                return formatter.write_str("a decoy that ignores the secret run");
            }
            _ => return formatter.write_str("an affine image of the secret run"),
        };
        let law = match law {
            Law::Copy => return formatter.write_str("a decoy that copies the input"),
            Law::AvoidWalls => {
                return formatter.write_str("a decoy that copies the input and avoids walls");
            }
            Law::Steer(_) => "steers",
            Law::Feedback(_) => "is pulled",
            Law::Switch(_) => "switches",
            Law::Dodge => return formatter.write_str("a decoy that dodges the secret set"),
        };
        let anchor = match anchor {
            Anchor::Itself => "the secret run",
            Anchor::Cover => "the nearest non-secret state",
            Anchor::Mixture | Anchor::Blend | Anchor::Reserve => {
                "a shrunken copy of the secret run"
            }
        };
        write!(formatter, "a decoy that {law} towards {anchor}")
    }
}
