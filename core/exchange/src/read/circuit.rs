//! Neurons that feed each other in any pattern.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail};
use opacert_files::limits::NETWORK_WEIGHTS;
use opacert_model::{Activation, Rational};

use super::form::Form;

/// The most terms that are computed for one file.
pub(super) const WORK: usize = 16 * NETWORK_WEIGHTS;
/// The same for comparing a whole batch with its samples.
const WORK_OF_COMPARING: usize = 4 * WORK;

/// activation(sum), or with a root, activation(sum/√variance + shift).
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Neuron {
    pub activation: Activation,
    pub sum: Form,
    pub root: Option<Root>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Root {
    pub variance: Rational,
    pub shift: Rational,
}

pub(super) struct Unit {
    /// An input has none.
    pub neuron: Option<Neuron>,
    /// 0 for an input, and otherwise the layer that computes it, from 1.
    pub depth: usize,
}

/// The inputs come first.
#[derive(Default)]
pub(super) struct Circuit {
    units: Vec<Unit>,
    work: usize,
    /// The value of each neuron, if equal ones are to be one unit.
    shared: Option<HashMap<Neuron, Form>>,
}

impl Circuit {
    /// A circuit in which the same computation gives the same form again.
    pub fn for_comparing() -> Self {
        Self { shared: Some(HashMap::new()), ..Self::default() }
    }

    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        match self.shared {
            None if self.work > WORK => Err(too_large()),
            Some(_) if self.work > WORK_OF_COMPARING => bail!("that is too large to follow"),
            _ => Ok(()),
        }
    }

    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    pub fn input(&mut self) -> Result<Form> {
        self.add(Unit { neuron: None, depth: 0 })
    }

    pub fn relu(&mut self, argument: Form) -> Result<Form> {
        match argument.as_constant() {
            Some(constant) => Ok(constant.clone().max(Rational::ZERO).into()),
            None => self.activated(Activation::Relu, argument),
        }
    }

    /// An activation after a normalization takes no layer of its own.
    pub fn activated(&mut self, activation: Activation, argument: Form) -> Result<Form> {
        argument.check_finite()?;
        let neuron = match self.only_normalization_in(&argument) {
            Some((weight, sum, Root { variance, shift })) => {
                let shift = weight * shift + &argument.constant;
                let root = Some(Root { variance: variance.clone(), shift });
                Neuron { activation, sum: sum.scaled(weight)?, root }
            }
            None => Neuron { activation, sum: argument, root: None },
        };
        self.neuron(neuron)
    }

    /// sum/√variance, exactly. The variance is above 0.
    pub fn over_root(&mut self, sum: Form, variance: Rational) -> Result<Form> {
        sum.check_finite()?;
        let root = Some(Root { variance, shift: Rational::ZERO });
        self.neuron(Neuron { activation: Activation::Linear, sum, root })
    }

    /// The weight and the parts of a form's only unit, if that is linear and has a root.
    fn only_normalization_in<'a>(
        &'a self,
        form: &'a Form,
    ) -> Option<(&'a Rational, &'a Form, &'a Root)> {
        let (unit, weight) = form.terms.first_key_value().filter(|_| form.terms.len() == 1)?;
        match &self.units.get(*unit)?.neuron {
            Some(Neuron { activation: Activation::Linear, sum, root: Some(root) }) => {
                Some((weight, sum, root))
            }
            _ => None,
        }
    }

    fn neuron(&mut self, neuron: Neuron) -> Result<Form> {
        self.spend(neuron.sum.weight())?;
        if let Some(shared) = &mut self.shared {
            let fresh = Form::unit(self.units.len() + shared.len(), Rational::ONE);
            return Ok(shared.entry(neuron).or_insert(fresh).clone());
        }
        self.add(Unit { depth: self.depth_of(&neuron.sum) + 1, neuron: Some(neuron) })
    }

    fn add(&mut self, unit: Unit) -> Result<Form> {
        self.spend(1)?;
        self.units.push(unit);
        Ok(Form::unit(self.units.len() - 1, Rational::ONE))
    }

    pub fn depth_of(&self, form: &Form) -> usize {
        form.terms.keys().map(|unit| self.units[*unit].depth).max().unwrap_or(0)
    }
}

pub(super) fn too_large() -> anyhow::Error {
    anyhow!("the network is too large: the limit is {NETWORK_WEIGHTS} weights")
}
