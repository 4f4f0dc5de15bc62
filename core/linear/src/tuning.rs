//! The tolerances and efforts of this crate.

/// The most convex pieces of a set of starts, and the most cells that the secret ones are cut into.
pub const MOST_PIECES: usize = 64;
/// A cell with more vertices, or a policy with more simplices, is too much for the prover.
pub const MOST_VERTICES: usize = 128;
pub const MOST_SIMPLICES: usize = 64;
/// Of vertices times pieces times samples times coordinates, which is some seconds of work.
pub const MOST_REPLY_WORK: usize = 100_000_000;
/// How far inside a strict inequality a start lies, as a share of that inequality's span.
pub const INSIDE: f64 = 1e-6;

/// The response is sampled so that its second differences are within this share of its peak, which
/// leaves an eighth of that between samples; and until no more than this share of it is to come.
pub const BEND: f64 = 1e-3;
pub const SETTLED: f64 = 2e-4;
pub const MOST_SAMPLES: usize = 400_000;
/// A response that does not settle is followed until it has grown so many times.
pub const MOST_GROWTH: f64 = 1e7;

/// Cutting planes end once their bounds are this near each other, or after so many rounds.
pub const GAME_GAP: f64 = 1e-5;
pub const GAME_ROUNDS: usize = 200;
/// Cells are cut until the two ends of the threshold are this near each other.
pub const THRESHOLD_GAP: f64 = 1e-3;
/// A witness is as short as it can be with this share of the lead over δ that any could have, or
/// with a lead of this share of δ.
pub const LEAD: (f64, f64) = (0.5, 0.03);

/// Eigenvalues this near 1 may be conserved quantities.
pub const AT_ONE: f64 = 1e-11;
/// An eigenvalue counts as growing if it is this far from 1, and its square this far outside the circle.
pub const SCATTERED: f64 = 1e-4;
pub const OUTSIDE: f64 = 1e-14;
/// Eigenvalues share a block if they are within one of these shares of their distance from 1. The
/// first that leaves the basis well conditioned is taken.
pub const CLUSTERS: [f64; 5] = [1e-6, 0.02, 0.2, 0.7, f64::INFINITY];
pub const WELL_CONDITIONED: f64 = 200.0;

/// The most states and inputs that a decoy blends, and the most outputs and limits.
pub const MOST_BLENDED: (usize, usize) = (24, 128);
/// The most cells with plans of their own that cuts may leave.
pub const MOST_CELLS: usize = 8;
/// The lengths at which a plan is looked for, and the most steps that all cells' plans may have.
pub const PLAN_LENGTHS: [usize; 12] = [0, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256];
pub const MOST_PLANNED_STEPS: usize = 400;
/// A plan's inputs are held for several steps, so that its program has about this many columns.
pub const PLAN_COLUMNS: usize = 200;
/// The secret runs' bounds can be made sharp for so many steps, with rows that grow as the square.
pub const MOST_SHARP_STEPS: usize = 64;
