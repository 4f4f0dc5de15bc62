//! The families of decoys.

mod avoid_walls;
mod copy;
mod dodge;
mod feedback;
mod image;
mod indifferent;
mod steer;
mod switch;
mod symmetry;

pub use self::image::plainest_image;
use super::DecoyFamily;

pub const FAMILIES: &[&dyn DecoyFamily] = &[
    &image::Image,
    &symmetry::Symmetry,
    &copy::CopyInput,
    &avoid_walls::AvoidWalls,
    &steer::Steer,
    &switch::Switch,
    &dodge::Dodge,
    &feedback::Feedback,
    &indifferent::Indifferent,
];
