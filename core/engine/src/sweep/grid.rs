//! The points of a sweep.

use opacert_model::{Named, Rational};
use opacert_outcome::{Point, Sweep, folder::POINTS};

use crate::{
    Error, Source,
    exact::by_name,
    output::digest,
    variants::{require_distinct, shortest_between},
};

/// A figure has room for no more.
const MOST_AXES: usize = 2;
const MOST_POINTS: usize = 10_000;
/// A value whose decimals never end is moved by at most this share of itself, and of the spacing.
const ROUNDING: [(i64, u64); 2] = [(1, 2_000_000), (1, 1000)];
/// A longer name for a point's folder gives way to a digest.
const LONGEST_FOLDER: usize = 120;

/// The values that one constant takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    pub name: String,
    pub values: Vec<Rational>,
}

impl Axis {
    /// So many evenly spaced values, both ends among them.
    pub fn even(name: String, [low, high]: [Rational; 2], count: usize) -> Result<Self, String> {
        if !(1..=MOST_POINTS).contains(&count) || (count == 1) != (low == high) {
            return Err(format!("give two different ends, and a count from 2 to {MOST_POINTS}"));
        }
        let step = (&high - &low) / Rational::from(count.max(2) as i64 - 1);
        let [of_value, of_step] = ROUNDING.map(|(above, below)| Rational::new(above, below));
        let value = |index: usize| {
            let exact = &low + &step * Rational::from(index as i64);
            if index == 0 || index + 1 == count || exact.to_decimal().is_some() {
                return exact;
            }
            let leeway = (exact.abs() * &of_value).min(step.abs() * &of_step);
            shortest_between(&(&exact - &leeway), &(&exact + &leeway))
        };
        Ok(Self { name, values: (0..count).map(value).collect() })
    }
}

/// Every combination of its axes' values, numbered row by row.
#[derive(Clone, Debug)]
pub struct Grid(Vec<Axis>);

impl Grid {
    pub fn new(axes: Vec<Axis>) -> Result<Self, Error> {
        let refuse = |why: String| Err(Error::Input(why));
        if !(1..=MOST_AXES).contains(&axes.len()) {
            return refuse("a sweep varies one constant or two; give others with --set".into());
        }
        require_distinct(axes.iter().map(|axis| axis.name.as_str()))?;
        for Axis { name, values } in &axes {
            let mut sorted: Vec<_> = values.iter().collect();
            sorted.sort();
            if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
                return refuse(format!(
                    "`{name}` takes the value {} twice; a decimal takes a point, not a comma",
                    pair[0]
                ));
            }
        }
        let grid = Self(axes);
        match grid.size() {
            1..=MOST_POINTS => Ok(grid),
            size => refuse(format!("a sweep has from 1 to {MOST_POINTS} points, not {size}")),
        }
    }

    pub(super) fn size(&self) -> usize {
        self.0.iter().map(|axis| axis.values.len()).product()
    }

    /// A point's place on each axis.
    fn places(&self, index: usize) -> impl Iterator<Item = usize> {
        let stride =
            |axis: usize| self.0[axis + 1..].iter().map(|it| it.values.len()).product::<usize>();
        (0..self.0.len()).map(move |axis| index / stride(axis) % self.0[axis].values.len())
    }

    pub(super) fn values(&self, index: usize) -> Vec<Named<Rational>> {
        let value = |(axis, place): (&Axis, usize)| Named {
            name: axis.name.clone(),
            value: axis.values[place].clone(),
        };
        self.0.iter().zip(self.places(index)).map(value).collect()
    }

    pub(super) fn steps_between(&self, a: usize, b: usize) -> usize {
        self.places(a).zip(self.places(b)).map(|(a, b)| a.abs_diff(b)).sum()
    }

    /// A point's folder is named after its values, so that a sweep over another grid finds it too.
    fn folder(&self, index: usize) -> String {
        let mut parts: Vec<_> =
            self.values(index).iter().map(|it| format!("{}={}", it.name, it.value)).collect();
        parts.sort();
        let name = parts.join(",").replace('/', "_over_");
        let name = if name.len() > LONGEST_FOLDER { digest(name.as_bytes()) } else { name };
        format!("{POINTS}/{name}")
    }

    /// The sweep of that problem, before any point has had its turn.
    pub fn pending(&self, source: &Source, seed: u64) -> Sweep {
        let set = Source::new("", "").with_values(&source.values);
        let point = |index| Point {
            values: by_name(&set.clone().with_values(&self.values(index)).values),
            folder: self.folder(index),
            ..Point::default()
        };
        let varied = self.0.iter().map(|axis| axis.name.clone()).collect();
        Sweep { points: (0..self.size()).map(point).collect(), varied, reads: Vec::new(), seed }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn even(low: &str, high: &str, count: usize) -> Result<String, String> {
        let axis = Axis::even("k".into(), [low, high].map(|it| it.parse().unwrap()), count)?;
        Ok(axis.values.iter().map(Rational::to_string).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn even_values_are_exact_or_short_and_keep_their_ends() {
        assert_eq!(even("0.1", "0.5", 5).unwrap(), "0.1 0.2 0.3 0.4 0.5");
        assert_eq!(even("1", "-1", 4).unwrap(), "1 0.3333333 -0.3333333 -1");
        assert_eq!(even("1/3", "2/3", 3).unwrap(), "1/3 0.5 2/3");
        assert_eq!(
            even("1000000", "1000001", 4).unwrap(),
            "1000000 1000000.333 1000000.667 1000001"
        );
        assert_eq!(even("2", "2", 1).unwrap(), "2");
        for (high, count) in [("2", 0), ("2", 1), ("1", 3), ("2", MOST_POINTS + 1)] {
            assert!(even("1", high, count).is_err());
        }
    }
}
