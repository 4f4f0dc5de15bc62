//! A recurrence in the coordinates ξ = T z, where its step is nearly block diagonal and each block
//! contracts.
//!
//! The *modal* recurrence is the one whose numbers are exactly the rounded ones kept here. Its rows'
//! values are within a slack of the true ones at every step, so the rules reason about it alone.

use std::ops::Range;

use opacert_model::{Interval, Rational, Recurrence, Vector};

use super::laws::{Turn, require_law, require_turn};
use super::matrix::{BITS, Matrix, floor, magnitude, root, two_to, whole};
use crate::Fault;

/// The step and its powers have entries below 4.
pub const STEP_EXPONENT: isize = 2 - BITS;
/// No block may grow by more than 2 to this.
const MOST_BITS: isize = 100;

/// The coordinates that a proof chooses. Any that pass the checks will do.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    /// T, by rows.
    pub forward: Vec<Vec<Rational>>,
    /// About T⁻¹, by rows.
    pub inverse: Vec<Vec<Rational>>,
    /// So many of the first coordinates are exactly constant.
    pub conserved: usize,
    /// The exact steps of the pairs after those, which neither decay nor grow.
    pub turns: Vec<Turn>,
    /// The sizes of the blocks after those.
    pub blocks: Vec<usize>,
}

pub struct Block {
    pub columns: Range<usize>,
    /// Bounds ‖Mᵏ‖ up to the last step, and the sum of those before it; zero where nothing pushes.
    pub peak: Rational,
    pub sum: Rational,
    /// Bounds ‖M − I‖².
    pub bend: Rational,
}

pub struct Modes<'a> {
    pub recurrence: &'a Recurrence,
    /// M, which is block diagonal.
    pub step: Matrix,
    /// The first has the conserved coordinates, and may be empty.
    pub blocks: Vec<Block>,
    /// The points, the spans and the pushes, as rows.
    pub vectors: Matrix,
    /// The rows of all the limits. Those of a limit are divided by 2 to its size.
    pub rows: Matrix,
    pub sizes: Vec<isize>,
    /// The length of each row's part in each block.
    lengths: Matrix,
    /// The exponent of the unit in which rows' values are counted.
    pub unit: isize,
    /// The largest peak of a block, and a bound on the length of ξ in any modal run.
    pub peak: Rational,
    pub reach: Rational,
    /// For each row, in units.
    pub slack: Vec<i128>,
}

impl<'a> Modes<'a> {
    pub fn new(recurrence: &'a Recurrence, basis: &Basis) -> Result<Self, Fault> {
        let Recurrence { matrix, points, spans, pushes, limits, .. } = recurrence;
        let size = matrix.len();
        let (forward, inverse) = (square(&basis.forward, size)?, square(&basis.inverse, size)?);
        let exact = basis.conserved.saturating_add(2 * basis.turns.len());
        let mut all = basis.blocks.iter().chain([&exact]);
        if all.try_fold(size, |left, block| left.checked_sub(*block)) != Some(0) {
            return Err(Fault::Expected("blocks that add up to the size"));
        } else if recurrence.steps.is_some() && !basis.turns.is_empty() {
            return Err(Fault::Expected("no turn within a horizon"));
        }
        let (conserved, turning) = forward[..exact].split_at(basis.conserved);
        conserved.iter().try_for_each(|law| require_law(law, law, recurrence))?;
        let turns = turning.chunks(2).zip(&basis.turns);
        let peaks = turns.map(|(rows, turn)| require_turn(rows, turn, recurrence));
        let peaks: Vec<Rational> = peaks.collect::<Result<_, _>>()?;

        // Entry j of z is counted in units of 2 to scale[j], so that a choice of units costs no digits.
        let largest = |j: usize| forward.iter().filter_map(|row| magnitude(&row[j])).max();
        let scale: Vec<isize> = (0..size).map(|j| -largest(j).unwrap_or(0)).collect();
        let forward = Matrix::of(&forward, size, |_, j| scale[j]);
        let inverse = Matrix::of(&inverse, size, |i, _| -scale[i]).transposed();
        let columns = forward.transposed();
        // If ‖I − T S‖ ≤ 1/2, then ‖T⁻¹‖ ≤ 2 ‖S‖.
        let identity = Matrix::identity(size, STEP_EXPONENT)?;
        require_half(&forward.by(&inverse).distance(&identity))?;
        let inverse_norm = inverse.norm() * two_to(1);

        let image = forward.by(&Matrix::of(matrix, size, |i, j| scale[j] - scale[i]).transposed());
        let (step, blocks) =
            diagonal(&image.by(&inverse), &identity, (basis, peaks), recurrence.steps)?;
        // ξ⁺ = M ξ + R ξ with R = (T A − M T) T⁻¹, whose conserved and turning rows are zero.
        let residual = image.distance(&step.by(&columns)) * &inverse_norm;

        let size_of = |rows: &[Vector]| {
            let entries = rows.iter().flat_map(|row| row.iter().zip(&scale));
            entries.filter_map(|(entry, scale)| Some(magnitude(entry)? + scale)).max().unwrap_or(0)
        };
        let sizes: Vec<isize> = limits.iter().map(|limit| size_of(&limit.rows)).collect();
        let each = limits
            .iter()
            .zip(&sizes)
            .flat_map(|(it, size)| it.rows.iter().zip([*size].into_iter().cycle()));
        let (given, shifts): (Vec<Vector>, Vec<isize>) =
            each.map(|(row, size)| (row.clone(), size)).unzip();
        let given = Matrix::of(&given, size, |i, j| scale[j] - shifts[i]);
        let mut rows = given.by(&inverse);
        rows.error = Rational::ZERO;
        let misread = given.distance(&rows.by(&columns)) * inverse_norm;
        let length = |i: usize, block: &Block| whole(rows.length(i, block.columns.clone()));
        let lengths = |i| blocks.iter().map(|it| Interval::point(length(i, it))).collect();
        let lengths: Vec<Vector> = (0..rows.height()).map(lengths).collect();
        let lengths = Matrix::of(&lengths, blocks.len(), |_, _| rows.exponent);

        let starts = points.len() + spans.len();
        let vectors = [&points[..], spans, pushes].concat();
        let vectors = Matrix::of(&vectors, size, |_, j| -scale[j]).by(&forward);
        let is_zero = |i, j| i >= starts && j < exact;
        let entry = |i, j| if is_zero(i, j) { 0 } else { vectors.entry(i, j) };
        let peak = blocks.iter().map(|block| block.peak.clone()).max().unwrap_or_default();
        let mut this = Self {
            vectors: vectors.like([vectors.height(), size], entry),
            reach: Rational::ZERO,
            unit: 0,
            slack: Vec::new(),
            recurrence,
            step,
            blocks,
            rows,
            sizes,
            lengths,
            peak,
        };
        this.vectors = this.vectors.at_exponent(this.reach().magnitude() + 2 - BITS)?;
        this.reach = this.reach();
        this.unit = (this.rows.norm() * &this.reach).magnitude() + 2 - BITS;

        // The deviation e = ξ − modal ξ obeys e⁺ = M e + R ξ + the pushes' errors. Rounding has
        // zeroed the same entries of the pushes that are exactly zero, which adds to no row's error.
        let sum = this.blocks[1..].iter().map(|block| block.sum.clone()).max().unwrap_or_default();
        let error = |count: usize| &this.vectors.error * whole(count as i128);
        require_half(&(&sum * &residual))?;
        let each_step = residual * &this.reach + error(pushes.len());
        let deviation = (&this.peak * error(spans.len() + 1) + sum * each_step) * two_to(1);
        let misread = this.in_units(&(misread * (&this.reach + &deviation)))?;
        let felt = this.felt(|_| deviation.clone())?;
        this.slack = felt.into_iter().map(|felt| felt + misread).collect();
        Ok(this)
    }

    fn reach(&self) -> Rational {
        let [starts, pushes] = self.amplitudes(&self.vectors);
        let blocks = self.blocks.iter().zip(starts).zip(pushes);
        blocks.map(|((it, start), push)| &it.peak * start + &it.sum * push).sum()
    }

    /// For each block, the greatest length there of a mixture of these points and spans, and of
    /// these pushes.
    pub fn amplitudes(&self, vectors: &Matrix) -> [Vec<Rational>; 2] {
        let [points, spans, pushes] = self.kinds();
        let unit = two_to(vectors.exponent);
        let each = self.blocks.iter().map(|block| {
            let length = |row| vectors.length(row, block.columns.clone());
            let start = points.clone().map(length).max().unwrap_or(0)
                + spans.clone().map(length).sum::<i128>();
            (whole(start) * &unit, whole(pushes.clone().map(length).sum()) * &unit)
        });
        let (starts, pushes) = each.unzip();
        [starts, pushes]
    }

    /// Which of the vectors are points, spans and pushes.
    pub fn kinds(&self) -> [Range<usize>; 3] {
        let points = self.recurrence.points.len();
        let starts = points + self.recurrence.spans.len();
        [0..points, points..starts, starts..starts + self.recurrence.pushes.len()]
    }

    /// For each row, a bound in units on its value at a ξ with these lengths in the blocks.
    pub fn felt(&self, length: impl Fn(usize) -> Rational) -> Result<Vec<i128>, Fault> {
        let lengths = (0..self.blocks.len()).map(|block| Interval::point(length(block))).collect();
        let felt = Matrix::of(&[lengths], self.blocks.len(), |_, _| 0).by(&self.lengths);
        let value = |row| whole(felt.entry(0, row)) * two_to(felt.exponent) + &felt.error;
        (0..self.rows.height()).map(|row| self.in_units(&value(row))).collect()
    }

    /// Rounded up.
    fn in_units(&self, value: &Rational) -> Result<i128, Fault> {
        let below = i64::try_from(floor(value, self.unit)).map_err(|_| Fault::TooLarge)?;
        Ok(i128::from(below) + 1)
    }

    /// The most by which rounding one of the vectors moves it.
    pub fn rounding(&self) -> Rational {
        two_to(self.vectors.exponent) * root(self.step.height())
    }
}

fn square(rows: &[Vec<Rational>], size: usize) -> Result<Vec<Vector>, Fault> {
    let is_square = rows.len() == size && rows.iter().all(|row| row.len() == size);
    let row = |row: &Vec<Rational>| row.iter().cloned().map(Interval::point).collect();
    is_square.then(|| rows.iter().map(row).collect()).ok_or(Fault::Expected("a square matrix"))
}

/// The blocks on the diagonal, with the identity for the conserved coordinates. It stands for the
/// matrix that has the turns themselves, whose peaks are given.
fn diagonal(
    full: &Matrix,
    identity: &Matrix,
    (basis, peaks): (&Basis, Vec<Rational>),
    steps: Option<usize>,
) -> Result<(Matrix, Vec<Block>), Fault> {
    let mut full = full.at_exponent(STEP_EXPONENT)?;
    full.error = Rational::ZERO;
    let (peak, sum, bend) = (Rational::ONE, Rational::ZERO, Rational::ZERO);
    let mut blocks = vec![Block { columns: 0..basis.conserved, peak, sum, bend }];
    let (mut block_of, mut error) = (vec![0; basis.conserved], Rational::ZERO);
    let turns = basis.turns.iter().zip(peaks).map(|turn| (2, Some(turn)));
    for (size, turn) in turns.chain(basis.blocks.iter().filter(|it| **it > 0).map(|it| (*it, None)))
    {
        let first = block_of.len();
        let [block, one] =
            [&full, identity].map(|of| of.like([size; 2], |i, j| of.entry(first + i, first + j)));
        let (peak, sum) = match turn {
            Some((turn, peak)) => {
                let turn = square(&[turn[..2].to_vec(), turn[2..].to_vec()], 2)?;
                error = error.max(Matrix::of(&turn, 2, |_, _| 0).distance(&block));
                (peak, Rational::ZERO)
            }
            None => growth(block.stretch(), steps)?,
        };
        let bend = (block.plus(-1, &one, STEP_EXPONENT)?.stretch() + &error).pow(2).round_up(16);
        block_of.resize(first + size, blocks.len());
        blocks.push(Block { columns: first..first + size, peak, sum, bend });
    }
    full.error = error;
    let entry = |i: usize, j: usize| match block_of[i] {
        0 => identity.entry(i, j),
        block if block == block_of[j] => full.entry(i, j),
        _ => 0,
    };
    Ok((full.like([block_of.len(); 2], entry), blocks))
}

/// Bounds on the largest of the powers of `rate` up to the last step, and on the sum of those before.
fn growth(rate: Rational, steps: Option<usize>) -> Result<(Rational, Rational), Fault> {
    let count = steps.map(|steps| whole(steps as i128));
    if rate < Rational::ONE {
        let sum = (Rational::ONE - rate).pow(-1).round_up(16);
        return Ok((Rational::ONE, count.into_iter().fold(sum, Rational::min)));
    }
    let (steps, count) = steps.zip(count).ok_or(Fault::NoContraction)?;
    let mut peak = Rational::ONE;
    for bit in (0..usize::BITS - steps.leading_zeros()).rev() {
        peak = (peak.pow(2) * rate.pow((steps >> bit & 1) as isize)).round_up(64);
        if peak.magnitude() > MOST_BITS {
            return Err(Fault::TooLarge);
        }
    }
    Ok((peak.clone(), peak * count))
}

pub fn require_half(value: &Rational) -> Result<(), Fault> {
    (*value <= two_to(-1)).then_some(()).ok_or(Fault::Inaccurate)
}
