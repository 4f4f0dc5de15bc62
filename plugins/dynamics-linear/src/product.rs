//! Products of matrices of balls: entry by entry where they are sparse or of very mixed sizes, and
//! otherwise as a few products of whole numbers.

use nalgebra::DMatrix;

use crate::ball::{Ball, LIMB, MOST_PRODUCTS, SPARE_BITS};

/// A row or a column is packed if at least one entry in so many is not zero,
const DENSE: usize = 4;
/// there are at least so many of those,
const LEAST_PACKED: usize = 12;
/// and its limbs are in no more than so many places beyond those that the bits of one ball fill.
const MORE_PLACES: i64 = 5;
/// So many maxima are kept side by side, which the compiler makes one instruction of.
const LANES: usize = 8;

pub(crate) type Balls = DMatrix<Option<Ball>>;
/// For each row, the entries that are not zero, with their columns.
pub(crate) type Rows<T> = Vec<Vec<(usize, T)>>;

pub(crate) fn rows_of<T>(size: usize, entry: impl Fn(usize, usize) -> Option<T>) -> Rows<T> {
    (0..size).map(|i| (0..size).filter_map(|j| Some((j, entry(i, j)?))).collect()).collect()
}

/// The left factor of products to so many bits.
pub(crate) struct Factor {
    rows: Rows<Ball>,
    packed: Vec<Option<Packed>>,
    bits: i64,
}

impl Factor {
    pub fn new(rows: Rows<Ball>, bits: i64) -> Self {
        let pack = |row: &Vec<(usize, Ball)>| {
            Packed::of(row.iter().map(|(at, ball)| (*at, ball)), rows.len(), bits)
        };
        Self { packed: rows.iter().map(pack).collect(), rows, bits }
    }

    pub fn times(&self, right: &Balls) -> Balls {
        let (size, bits) = (self.rows.len(), self.bits);
        let is_any_packed = self.packed.iter().any(Option::is_some);
        let mut entries = Vec::with_capacity(size * size);
        for column in right.as_slice().chunks(size) {
            let balls = column.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)));
            let packed = is_any_packed.then(|| Packed::of(balls, size, bits)).flatten();
            entries.extend(self.rows.iter().zip(&self.packed).map(|(row, packed_row)| {
                if let Some((row, column)) = packed_row.as_ref().zip(packed.as_ref()) {
                    return row.dot(column, bits);
                }
                Ball::dot(row.iter().filter_map(|(at, a)| Some((a, column[*at].as_ref()?))), bits)
            }));
        }
        DMatrix::from_vec(size, size, entries)
    }
}

/// A vector of balls, sorted by the places of their limbs. Nothing is rounded.
struct Packed {
    /// Plane p has each ball's limb at `place` − p.
    planes: Vec<Vec<i64>>,
    place: i64,
    /// Whole numbers below 2²², which floats add exactly and compare sooner; −∞ for a zero.
    sizes: Vec<f32>,
    errors: Vec<f32>,
}

impl Packed {
    /// `None` if it would not pay.
    fn of<'a>(
        balls: impl Iterator<Item = (usize, &'a Ball)> + Clone,
        length: usize,
        bits: i64,
    ) -> Option<Self> {
        let count = balls.clone().count();
        (count >= LEAST_PACKED && DENSE * count >= length).then_some(())?;
        let with_limbs = balls.clone().map(|(_, ball)| ball).filter(|ball| !ball.limbs.is_empty());
        let place = with_limbs.clone().map(|ball| ball.place).max()?;
        let places = with_limbs.map(|ball| place - ball.place + ball.limbs.len() as i64).max()?;
        let fits = places as usize * length <= MOST_PRODUCTS;
        (fits && places <= bits / LIMB + MORE_PLACES).then_some(())?;
        let none = vec![f32::NEG_INFINITY; length.next_multiple_of(LANES)];
        let planes = vec![vec![0; length]; places as usize];
        let mut packed = Self { planes, place, sizes: none.clone(), errors: none };
        for (at, ball) in balls {
            (packed.sizes[at], packed.errors[at]) = (ball.size as f32, ball.error as f32);
            for (limb, plane) in ball.limbs.iter().zip(place - ball.place..) {
                packed.planes[plane as usize][at] = *limb;
            }
        }
        Some(packed)
    }

    /// As [`Ball::dot`], with the same estimate of the error.
    fn dot(&self, other: &Self, bits: i64) -> Option<Ball> {
        let top = largest_sum(&self.sizes, &other.sizes)?;
        let error =
            largest_sum(&self.sizes, &other.errors)?.max(largest_sum(&self.errors, &other.sizes)?);
        // No two limbs meet above `first`. A product below `last` is less than 2^(LIMB (last + 1)).
        let first = top.div_euclid(LIMB) + 1;
        let last = (top - bits - SPARE_BITS).div_euclid(LIMB) - 1;
        let mut columns = vec![0_i128; (first - last + 1) as usize];
        for (these, shift) in self.planes.iter().zip(0..) {
            for (those, offset) in
                other.planes.iter().zip(first - self.place - other.place + shift..)
            {
                if (1..=first - last).contains(&offset) {
                    let products =
                        these.iter().zip(those).map(|(a, b)| i128::from(*a) * i128::from(*b));
                    columns[offset as usize] += products.sum::<i128>();
                }
            }
        }
        Some(Ball::of_columns(columns, first, error.max(top - bits), bits))
    }
}

/// The largest of a[k] + b[k], unless all are −∞.
fn largest_sum(a: &[f32], b: &[f32]) -> Option<i64> {
    let mut largest = [f32::NEG_INFINITY; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        for (largest, (a, b)) in largest.iter_mut().zip(a.iter().zip(b)) {
            *largest = if *largest > a + b { *largest } else { a + b };
        }
    }
    let largest = largest.into_iter().fold(f32::NEG_INFINITY, f32::max);
    largest.is_finite().then_some(largest as i64)
}
