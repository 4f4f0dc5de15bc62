//! The families of decoys.

mod avoid_walls;
mod copy;
mod dodge;
mod feedback;
mod image;
mod indifferent;
mod moderate;
mod steer;
mod switch;
mod symmetry;

pub use self::image::plainest_image;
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
