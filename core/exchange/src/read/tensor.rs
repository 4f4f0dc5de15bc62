//! Arrays of forms.

use anyhow::{Context, Result, anyhow, ensure};
use opacert_files::limits::NETWORK_WEIGHTS;

use super::circuit::{WORK, too_large};
use super::form::Form;

const MOST_AXES: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Tensor {
    pub shape: Vec<usize>,
    /// The last axis runs fastest.
    pub entries: Vec<Form>,
    pub kind: Kind,
}

/// What ONNX takes the entries for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Float,
    /// Shapes and indices.
    Integer,
    /// 0 or 1.
    Truth,
}

/// The number of entries of a shape that is within the limits.
pub(super) fn size(shape: &[usize]) -> Result<usize> {
    ensure!(shape.len() <= MOST_AXES, "a tensor may have at most {MOST_AXES} axes");
    let bound = shape.iter().fold(1, |size: usize, length| size.saturating_mul(*length.max(&1)));
    if bound > NETWORK_WEIGHTS { Err(too_large()) } else { Ok(shape.iter().product()) }
}

/// A place among `count`, where a negative one counts from the end.
pub(super) fn position(index: i64, count: usize) -> Result<usize> {
    let from_start = if index < 0 { index + count as i64 } else { index };
    let found = usize::try_from(from_start).ok().filter(|found| *found < count);
    found.with_context(|| format!("the axis or index {index} is out of range"))
}

/// Each list of coordinates within a shape. The last axis runs fastest.
pub(super) fn coordinates(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(|mut offset: usize| {
        let mut at = shape.to_vec();
        for length in at.iter_mut().rev() {
            (offset, *length) = (offset / *length, offset % *length);
        }
        at
    })
}

/// The shape to which two can both be stretched, as in NumPy.
pub(super) fn broadcast(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let rank = a.len().max(b.len());
    let padded = |shape: &[usize]| [&vec![1; rank - shape.len()], shape].concat();
    let lengths = padded(a).into_iter().zip(padded(b)).map(|pair| match pair {
        (1, length) | (length, 1) => Ok(length),
        (first, second) if first == second => Ok(first),
        _ => Err(misfit(a, b)),
    });
    lengths.collect()
}

fn misfit(a: &[usize], b: &[usize]) -> anyhow::Error {
    anyhow!("the shapes {a:?} and {b:?} do not fit, with an input's batch taken as 1")
}

impl Tensor {
    /// Asks for the entry at each list of coordinates.
    pub fn build(
        shape: Vec<usize>,
        mut entry: impl FnMut(&[usize]) -> Result<Form>,
    ) -> Result<Self> {
        let (mut entries, mut weight) = (Vec::with_capacity(size(&shape)?), 0);
        for at in coordinates(&shape) {
            let form = entry(&at)?;
            weight += form.weight();
            ensure!(weight <= WORK, too_large());
            entries.push(form);
        }
        Ok(Self { shape, entries, kind: Kind::Float })
    }

    /// The entry at some coordinates, broadcast: extra leading ones are ignored, and the others
    /// wrap round.
    pub fn at(&self, coordinates: &[usize]) -> &Form {
        let own = &coordinates[coordinates.len() - self.shape.len()..];
        let offset = own
            .iter()
            .zip(&self.shape)
            .fold(0, |offset, (at, length)| offset * length + at % length);
        &self.entries[offset]
    }

    pub fn weight(&self) -> usize {
        self.entries.iter().map(Form::weight).sum()
    }

    pub fn reshaped(&self, shape: Vec<usize>) -> Result<Self> {
        let (own, fits) = (&self.shape, size(&shape)? == self.entries.len());
        ensure!(fits, "the shape {own:?} cannot become {shape:?}; export with a batch of 1");
        Ok(Self { shape, ..self.clone() })
    }

    /// Combines the entries of two tensors, each broadcast to the shape that they share.
    pub fn zip(
        &self,
        other: &Self,
        mut combine: impl FnMut(&Form, &Form) -> Result<Form>,
    ) -> Result<Self> {
        let shape = broadcast(&self.shape, &other.shape)?;
        Self::build(shape, |at| combine(self.at(at), other.at(at)))
    }

    /// Refuses another tensor unless it can be broadcast to this one's shape.
    pub fn check_covers(&self, other: &Self) -> Result<()> {
        let mut pairs = self.shape.iter().rev().zip(other.shape.iter().rev());
        let covers = other.shape.len() <= self.shape.len()
            && pairs.all(|(own, its)| [1, *own].contains(its));
        if covers { Ok(()) } else { Err(self.misfit(other)) }
    }

    pub fn misfit(&self, other: &Self) -> anyhow::Error {
        misfit(&self.shape, &other.shape)
    }

    /// Integers wrap round. Those of 32 bits mean the same in both of the types that are read.
    pub fn check_small_integers(&self) -> Result<()> {
        let fits = |integer: &i64| i32::try_from(*integer).is_ok();
        let are_small = self.integers().is_ok_and(|all| all.iter().all(fits));
        ensure!(are_small, "it must give integers that are constant and fit in 32 bits");
        Ok(())
    }

    pub fn lengths(&self) -> Result<Vec<usize>> {
        let lengths = self.integers()?.into_iter().map(|length| usize::try_from(length).ok());
        lengths.collect::<Option<_>>().context("a length or a count cannot be negative")
    }

    pub fn integers(&self) -> Result<Vec<i64>> {
        let integers = self.entries.iter().map(|entry| entry.as_constant()?.to_integer());
        integers.collect::<Option<_>>().context("a shape or an index must be a constant integer")
    }
}
