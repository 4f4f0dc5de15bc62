//! The tolerance of set membership, and the efforts of runs and scales.

/// A comparison that fails by no more than this share of its size counts as met. A run that slides
/// along a wall misses it by a few times 1e-16. Searches take a decoy's excess for real from about
/// 1e-9, so a secret run must not overstep by nearly that much.
pub const TOUCH: f64 = 1e-12;

/// How often each coordinate of a fresh input is at an end of its range. Extreme inputs are the
/// hardest to imitate.
pub const WANTED_ON_FACE: f64 = 0.9;
/// The same for an input that stands in for one that leads past a wall.
pub const FALLBACK_ON_FACE: f64 = 0.6;
/// A run is at a dead end once so many of those have failed too.
pub const FALLBACKS: usize = 8;
/// So many bisections bring a fallback within 1/4096 of the way to the last allowed input.
pub const BISECTIONS: usize = 12;
/// The inputs among which a run with a preference chooses.
pub const CHOICES: usize = 4;

/// A typical slope or size is taken from so many random points. Only its order of magnitude matters.
pub const SCALE_SAMPLES: usize = 6;
/// The scale that runs really move on is taken from so many runs, of so many steps.
pub const SURVEY: (usize, usize) = (12, 24);
/// A state's usual range reaches this many times those runs' spread beyond them, on each side.
pub const USUAL_ROOM: f64 = 20.0;

/// A state without bounds takes its scale from so many runs,
pub const REACH_RUNS: usize = 16;
/// each of a length between these, as far as so many operations allow.
pub const REACH_STEPS: (usize, usize) = (24, 400);
pub const REACH_OPERATIONS: usize = 30_000_000;
/// A run diverges if its second half is this many times as large as its first.
pub const DIVERGES: f64 = 100.0;
/// A missing bound's place in the usual range is this many times those runs' spread beyond them.
pub const OPEN_ROOM: f64 = 2.0;
