//! Arrays of forms.

use anyhow::{Context, Result, anyhow, ensure};
use opacert_files::limits::NETWORK_WEIGHTS;

use super::circuit::{Form, WORK, too_large};

const MOST_AXES: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Tensor {
    pub shape: Vec<usize>,
    /// The last axis runs fastest.
    pub entries: Vec<Form>,
    /// Whether ONNX takes it for integers, as it does shapes and indices.
    pub is_integer: bool,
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

impl Tensor {
    /// Asks for the entry at each list of coordinates.
    pub fn build(
        shape: Vec<usize>,
        mut entry: impl FnMut(&[usize]) -> Result<Form>,
    ) -> Result<Self> {
        let (mut entries, mut weight, mut at) = (Vec::new(), 0, vec![0; shape.len()]);
        for _ in 0..size(&shape)? {
            let form = entry(&at)?;
            weight += form.weight();
            ensure!(weight <= WORK, too_large());
            entries.push(form);
            for (coordinate, length) in at.iter_mut().zip(&shape).rev() {
                *coordinate = (*coordinate + 1) % length;
                if *coordinate > 0 {
                    break;
                }
            }
        }
        Ok(Self { shape, entries, is_integer: false })
    }

    /// The entry at some coordinates, broadcast: extra leading ones and those along an axis of
    /// length 1 are ignored.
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
        let rank = self.shape.len().max(other.shape.len());
        let padded = |shape: &[usize]| [&vec![1; rank - shape.len()], shape].concat();
        let lengths =
            padded(&self.shape).into_iter().zip(padded(&other.shape)).map(|pair| match pair {
                (1, length) | (length, 1) => Ok(length),
                (a, b) if a == b => Ok(a),
                _ => Err(self.misfit(other)),
            });
        Self::build(lengths.collect::<Result<_>>()?, |at| combine(self.at(at), other.at(at)))
    }

    /// Refuses another tensor unless it can be broadcast to this one's shape.
    pub fn check_covers(&self, other: &Self) -> Result<()> {
        let mut pairs = self.shape.iter().rev().zip(other.shape.iter().rev());
        let covers = other.shape.len() <= self.shape.len()
            && pairs.all(|(own, its)| [1, *own].contains(its));
        if covers { Ok(()) } else { Err(self.misfit(other)) }
    }

    pub fn misfit(&self, other: &Self) -> anyhow::Error {
        let (own, its) = (&self.shape, &other.shape);
        anyhow!(
            "the shapes {own:?} and {its:?} do not fit, with an input's first axis taken as a batch of 1"
        )
    }

    /// Integers wrap round. Those of 32 bits mean the same in both of the types that are read.
    pub fn check_small_integers(&self) -> Result<()> {
        let fits = |integer: &i64| i32::try_from(*integer).is_ok();
        let are_small = self.integers().is_ok_and(|all| all.iter().all(fits));
        ensure!(are_small, "it must give integers that are constant and fit in 32 bits");
        Ok(())
    }

    pub fn integers(&self) -> Result<Vec<i64>> {
        let integers = self.entries.iter().map(|entry| entry.as_constant()?.to_integer());
        integers.collect::<Option<_>>().context("a shape or an index must be a constant integer")
    }
}
