//! The families of decoys.

mod avoid_walls;
mod copy;
mod dodge;
mod feedback;
mod foresee;
mod image;
mod indifferent;
mod moderate;
mod steer;
mod swerve;
mod switch;
mod symmetry;

pub use self::foresee::foreseeing;
pub use self::image::plainest_image;
pub use self::swerve::swerving;
use super::DecoyFamily;

pub const FAMILIES: &[&dyn DecoyFamily] = &[
    &image::members,
    &symmetry::members,
    &copy::members,
    &avoid_walls::members,
    &moderate::members,
    &steer::members,
    &switch::members,
    &dodge::members,
    &feedback::members,
    &indifferent::members,
];

/// Those whose decoys are simple enough for several to share one invariant.
pub const SIMPLE_FAMILIES: &[&dyn DecoyFamily] =
    &[&copy::members, &image::members, &symmetry::members, &avoid_walls::members, &steer::members];
