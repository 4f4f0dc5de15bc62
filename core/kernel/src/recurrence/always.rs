//! Every run stays within the limits: stages through the transient, and then the tail.

use opacert_model::{Claim, Rational, Recurrence};

use super::limits::Bounds;
use super::matrix::{Matrix, root, two_to, whole};
use super::modes::{Basis, Modes, STEP_EXPONENT, require_half};
use crate::Fault;

/// The most strides in a stage, so that a replay costs what its proof is long.
pub const MOST_STRIDES: usize = 1024;
/// With no more steps than 2 to this, no sum below overflows.
const MOST_DOUBLINGS: usize = 40;

/// The claim, shown up to some step.
pub struct Transient<'a> {
    modes: Modes<'a>,
    bounds: Bounds,
    /// M, M², M⁴, ..
    powers: Vec<Matrix>,
    pub elapsed: usize,
    /// Mᵏ times each vector, up to the drift of the starts and of the pushes, each in total. A drift
    /// also bounds what that error becomes at any later step.
    vectors: Matrix,
    drift: [Rational; 2],
    /// For each row, the most that the pushes so far add: Σ |row · Mʲ push| over j < k.
    forced: Vec<i128>,
}

impl<'a> Transient<'a> {
    pub fn new(recurrence: &'a Recurrence, basis: &Basis) -> Result<Self, Fault> {
        let Claim::Always { at_the_start } = recurrence.claim else {
            return Err(Fault::Expected("a claim about every run"));
        };
        let modes = Modes::new(recurrence, basis)?;
        let this = Self {
            bounds: Bounds::of(&modes),
            powers: vec![modes.step.clone()],
            elapsed: 0,
            vectors: modes.vectors.clone(),
            drift: Default::default(),
            forced: vec![0; modes.rows.height()],
            modes,
        };
        if at_the_start {
            this.require(&this.values(&this.vectors)?, |_| 0)?;
        }
        Ok(this)
    }

    /// Goes on by `count` strides of 2^`doublings` steps each, or changes nothing.
    ///
    /// A search may ask for `spare` times more room than the strides cost the sum of the pushes.
    pub fn stage(&mut self, doublings: usize, count: usize, spare: u16) -> Result<(), Fault> {
        let last = self.modes.recurrence.steps.unwrap_or(usize::MAX).min(1 << MOST_DOUBLINGS);
        if doublings > MOST_DOUBLINGS
            || count > MOST_STRIDES
            || count << doublings > last - self.elapsed
        {
            return Err(Fault::TooLarge);
        }
        self.square_up_to(doublings)?;
        let (modes, power, stride) = (&self.modes, &self.powers[doublings], 1_i128 << doublings);
        let (amplitudes, [points, spans, pushes]) =
            (modes.amplitudes(&self.vectors), modes.kinds());

        // Each stride adds the power's error times the vectors' length, and their rounding.
        let strides = &modes.peak * whole(count as i128);
        require_half(&(&strides * &power.error))?;
        let drift =
            [(0, spans.len() + points.len().min(1)), (1, pushes.len())].map(|(kind, number)| {
                let length = amplitudes[kind].iter().cloned().sum::<Rational>() * &modes.peak;
                let each = &power.error * length + modes.rounding() * whole(number as i128);
                (&self.drift[kind] + each * &strides * two_to(1)).round_up(16)
            });
        // Over T steps a sequence is within T²/8 of its largest second difference from its chord.
        let squared =
            if stride == 1 { Rational::ZERO } else { whole(stride * stride / 2) * two_to(-2) };
        let off_the_chord = |kind: usize| {
            modes.felt(|index| {
                let block = &modes.blocks[index];
                let share = (&squared * &block.bend).min(two_to(1));
                share * &block.peak * &amplitudes[kind][index] + &drift[kind]
            })
        };
        let (start_slack, push_slack) = (off_the_chord(0)?, off_the_chord(1)?);

        let (mut vectors, mut forced) = (self.vectors.clone(), self.forced.clone());
        let mut before = self.values(&vectors)?;
        for done in 1..=count as i128 {
            vectors = vectors.stepped(power, vectors.exponent)?;
            let after = self.values(&vectors)?;
            for (row, forced) in forced.iter_mut().enumerate() {
                let [first, last] = [&before, &after].map(|values| total(values, &pushes, row));
                *forced += (first * (stride + 1) + last * (stride - 1)) / 2 + 1;
                *forced += stride * push_slack[row];
            }
            let spare = |row: usize| i128::from(spare) * done * stride * push_slack[row];
            let more = |row: usize| forced[row] + start_slack[row] + spare(row);
            self.require(&after, more)?;
            if stride > 1 {
                // Along a chord, what is checked is convex, and so largest at an end.
                self.require(&before, more)?;
            }
            before = after;
        }
        (self.vectors, self.forced, self.drift) = (vectors, forced, drift);
        self.elapsed += count << doublings;
        Ok(())
    }

    /// That the limits hold at all later steps: the conserved part stays, and the rest is no longer
    /// in any block than its peak allows.
    pub fn tail(&self) -> Result<(), Fault> {
        let modes = &self.modes;
        if modes.recurrence.steps == Some(self.elapsed) {
            return Ok(());
        }
        let [starts, pushes] = modes.amplitudes(&self.vectors);
        let rest = modes.felt(|index| {
            let block = &modes.blocks[index];
            let start = if index == 0 { Rational::ZERO } else { &block.peak * &starts[index] };
            start + &self.drift[0] + &block.sum * (&pushes[index] + &self.drift[1])
        })?;
        let size = [self.vectors.height(), modes.step.height()];
        let stays =
            |i, j| if modes.blocks[0].columns.contains(&j) { self.vectors.entry(i, j) } else { 0 };
        let values = self.values(&self.vectors.like(size, stays))?;
        self.require(&values, |row| self.forced[row] + rest[row])
    }

    /// ‖P² − M²ᵏ‖ ≤ 2 peak ‖P − Mᵏ‖ + ‖P − Mᵏ‖², before P² is rounded.
    fn square_up_to(&mut self, doublings: usize) -> Result<(), Fault> {
        while self.powers.len() <= doublings {
            let last = &self.powers[self.powers.len() - 1];
            let mut next = last.stepped(&last.transposed(), STEP_EXPONENT)?;
            let widest = self.modes.blocks.iter().map(|it| it.columns.len().pow(2)).max();
            let rounding = two_to(STEP_EXPONENT) * root(widest.unwrap_or(0));
            let carried = &last.error * (&self.modes.peak * two_to(1) + &last.error);
            next.error = (carried + rounding).round_up(32);
            require_half(&next.error)?;
            self.powers.push(next);
        }
        Ok(())
    }

    /// Each row's value at each vector, to within a unit.
    fn values(&self, vectors: &Matrix) -> Result<Matrix, Fault> {
        vectors.stepped(&self.modes.rows, self.modes.unit)
    }

    fn require(&self, values: &Matrix, more: impl Fn(usize) -> i128) -> Result<(), Fault> {
        let [points, spans, _] = self.modes.kinds();
        let radius = |(row, slack)| total(values, &spans, row) + 1 + more(row) + slack;
        let radii: Vec<i128> = self.modes.slack.iter().enumerate().map(radius).collect();
        if points.is_empty() {
            return self.bounds.require(|_| 0, &radii);
        }
        points
            .into_iter()
            .try_for_each(|at| self.bounds.require(|row| values.entry(at, row), &radii))
    }
}

/// No less than the sum of a row's absolute values at these vectors.
fn total(values: &Matrix, vectors: &std::ops::Range<usize>, row: usize) -> i128 {
    vectors.clone().map(|vector| values.entry(vector, row).abs() + 1).sum()
}
