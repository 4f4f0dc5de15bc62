//! The search's tolerances and limits. They decide how soon it ends, and never what is true.

/// The rounding error of a sum in floats is below this share of its terms' sizes.
pub const ROUNDING: f64 = 2e-13;
/// Values that differ by less than this share of their scale may be equal: ask exact arithmetic.
pub const TIGHT: f64 = 1e-8;
/// Multipliers below this share of the largest are rounding noise.
pub const NOISE: f64 = 1e-11;
/// A bound is only replaced by one that cuts off this share of the range.
pub const WORTHWHILE_GAIN: f64 = 0.03;
/// A range is not split once it is this share of its ends' size, or of its first width.
pub const NARROWEST: f64 = 1e-11;
/// A program is scaled afresh once a column's range has shrunk by this factor.
pub const RESCALE_AT: f64 = 1e-3;
/// The margin asked of a strict premise, as a share of that asked of the goal.
pub const PREMISE_MARGIN: f64 = 0.01;

/// The exact simplex method is the last resort, and takes seconds beyond this many columns.
pub const MAX_EXACT_COLUMNS: usize = 120;
/// Sums of up to this many terms are bounded exactly, so that no margin is lost to rounding.
pub const SHORT_SUM: usize = 8;
/// From this many columns on, building a program costs far more than a try to do without it.
pub const WIDE_PROGRAM: usize = 64;
/// From this many on, it is worth a second try.
pub const VERY_WIDE_PROGRAM: usize = 1500;
/// A program is dense, so past this many columns it would take gigabytes.
pub const MAX_COLUMNS: usize = 10_000;
/// A goal's maximum is not unfolded into cases below this depth. A chain of them takes a level each.
pub const MAX_UNFOLDED_DEPTH: usize = 300;
/// Of terms within terms. Giving them columns takes a few frames of the stack for each level.
pub const MAX_NESTING: usize = 110_000;
/// The search gives up after this many places that are too close to call.
pub const MAX_STUCK: usize = 12;
/// Derivations are long chains, which are written and freed recursively.
pub const STACK_BYTES: usize = 256 << 20;

/// A stand-in for a missing bound that is in the way of a program moves out by this factor,
pub const WIDENING: f64 = 16.0;
/// until its range is this many times as wide as it was.
pub const WIDEST: f64 = 1e15;
/// A range without an end is split outward until it begins this many of its first widths from zero.
pub const FARTHEST_SPLIT: f64 = 100.0;
