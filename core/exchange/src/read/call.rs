//! An operator's inputs and attributes.

use anyhow::{Context, Result, ensure};
use opacert_model::Rational;

use super::tensor::Tensor;
use crate::proto;

pub(super) struct Call<'a> {
    pub node: &'a proto::Node,
    pub operator_set: i64,
    pub inputs: Vec<Option<&'a Tensor>>,
}

impl Call<'_> {
    pub fn optional(&self, index: usize) -> Option<&Tensor> {
        self.inputs.get(index).copied().flatten()
    }

    pub fn input(&self, index: usize) -> Result<&Tensor> {
        self.optional(index).with_context(|| format!("it lacks its input {index}"))
    }

    fn attribute(&self, name: &str) -> Option<&proto::Attribute> {
        self.node.attribute.iter().find(|attribute| attribute.name == name)
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        self.attribute(name).map(|attribute| attribute.integer)
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        let value = self.integer(name).unwrap_or(default.into());
        ensure!(matches!(value, 0 | 1), "its attribute `{name}` must be 0 or 1");
        Ok(value == 1)
    }

    pub fn float(&self, name: &str) -> Option<f32> {
        self.attribute(name).map(|attribute| attribute.float)
    }

    pub fn factor(&self, name: &str, default: f32) -> Result<Rational> {
        let value = self.float(name).unwrap_or(default);
        Rational::from_f64(value.into()).context("an attribute is NaN or infinite")
    }

    pub fn text(&self, name: &str) -> Option<&[u8]> {
        self.attribute(name).map(|attribute| &attribute.text[..])
    }

    /// A list that old operator sets give as an attribute, and new ones as an input.
    pub fn integers(&self, name: &str, input: Option<usize>) -> Result<Option<Vec<i64>>> {
        match input.and_then(|index| self.optional(index)) {
            Some(tensor) => tensor.integers().map(Some),
            None => Ok(self.attribute(name).map(|attribute| attribute.integers.clone())),
        }
    }

    pub fn required_integers(&self, name: &str, input: usize) -> Result<Vec<i64>> {
        self.integers(name, Some(input))?.with_context(|| format!("it lacks its {name}"))
    }
}
