//! The size and the structure of a barrier's network.

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub hidden: Vec<usize>,
    /// The barrier is the largest of so many outputs.
    pub outputs: usize,
    /// Whether the weights past the first layer stay positive, which keeps the barrier convex.
    pub convex: bool,
    /// Whether one output sees only the errors and another only the secret run, each through a
    /// hidden layer of its own. That suits a run that stays clear of the walls by itself.
    pub split: bool,
    /// The neurons that a single hidden layer may gain when training stalls.
    pub spare: usize,
    /// The share of the learning rate that it is trained at.
    pub haste: f64,
}
