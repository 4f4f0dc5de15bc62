//! Neurons that feed each other in any pattern, and the same function as plain layers.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, anyhow, bail, ensure};
use opacert_files::limits::{NETWORK_WEIGHTS, NUMBER_CHARACTERS};
use opacert_model::{Activation, Layer, Network, Rational};

/// The most terms that are computed for one file.
pub(super) const WORK: usize = 16 * NETWORK_WEIGHTS;
/// The same for comparing a whole batch with its samples.
const WORK_OF_COMPARING: usize = 4 * WORK;

/// A weighted sum of a circuit's units, plus a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Form {
    terms: BTreeMap<usize, Rational>,
    constant: Rational,
}

impl From<Rational> for Form {
    fn from(constant: Rational) -> Self {
        Self { terms: BTreeMap::new(), constant }
    }
}

impl Form {
    fn unit(unit: usize, weight: Rational) -> Self {
        Self { terms: BTreeMap::from([(unit, weight)]), constant: Rational::ZERO }
    }

    pub fn as_constant(&self) -> Option<&Rational> {
        self.terms.is_empty().then_some(&self.constant)
    }

    /// What it costs to copy.
    pub fn weight(&self) -> usize {
        self.terms.len() + 1
    }

    /// `self + factor * other`. A weight of zero is kept, so that layers keep their shapes.
    pub fn plus(mut self, factor: &Rational, other: &Self) -> Result<Self> {
        let add = |sum: &mut Rational, value: &Rational| {
            *sum += factor * value;
            ensure!(sum.bits() <= NUMBER_CHARACTERS, "its numbers grow too long");
            Ok(())
        };
        for (unit, weight) in &other.terms {
            add(self.terms.entry(*unit).or_default(), weight)?;
        }
        add(&mut self.constant, &other.constant).map(|()| self)
    }

    pub fn minus(&self, other: &Self) -> Result<Self> {
        self.clone().plus(&-Rational::ONE, other)
    }

    pub fn scaled(&self, factor: &Rational) -> Result<Self> {
        Self::default().plus(factor, self)
    }

    /// `self + a * b`, where one of the two is a constant.
    pub fn plus_product(self, a: &Self, b: &Self) -> Result<Self> {
        match (a.as_constant(), b.as_constant()) {
            (Some(factor), _) => self.plus(factor, b),
            (_, Some(factor)) => self.plus(factor, a),
            _ => bail!("it multiplies two values that both depend on the input"),
        }
    }
}

struct Unit {
    /// What the activation is applied to. An input has none.
    argument: Option<Form>,
    activation: Activation,
    /// 0 for an input, and otherwise the layer that computes it, from 1.
    depth: usize,
}

/// The inputs come first.
#[derive(Default)]
pub(super) struct Circuit {
    units: Vec<Unit>,
    work: usize,
    /// The value of each neuron, if equal ones are to be one unit.
    shared: Option<HashMap<(Activation, Form), Form>>,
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

    pub fn input(&mut self) -> Result<Form> {
        self.add(Unit { argument: None, activation: Activation::Linear, depth: 0 })
    }

    pub fn relu(&mut self, argument: Form) -> Result<Form> {
        if let Some(constant) = argument.as_constant() {
            return Ok(constant.clone().max(Rational::ZERO).into());
        }
        self.neuron(Activation::Relu, argument)
    }

    pub fn neuron(&mut self, activation: Activation, argument: Form) -> Result<Form> {
        self.spend(argument.weight())?;
        if let Some(shared) = &mut self.shared {
            let fresh = Form::unit(self.units.len() + shared.len(), Rational::ONE);
            return Ok(shared.entry((activation, argument)).or_insert(fresh).clone());
        }
        self.add(Unit { depth: self.depth_of(&argument) + 1, argument: Some(argument), activation })
    }

    fn add(&mut self, unit: Unit) -> Result<Form> {
        self.spend(1)?;
        self.units.push(unit);
        Ok(Form::unit(self.units.len() - 1, Rational::ONE))
    }

    fn depth_of(&self, form: &Form) -> usize {
        form.terms.keys().map(|unit| self.units[*unit].depth).max().unwrap_or(0)
    }

    /// A unit that is needed past the next layer is handed on through those between, by a linear
    /// neuron. If all others are ReLUs, so are these: an input goes as its positive and negative parts.
    pub fn layered(&self, outputs: &[&Form]) -> Result<Network> {
        let inputs = self.units.iter().take_while(|unit| unit.depth == 0).count();
        ensure!(inputs > 0 && !outputs.is_empty(), "a network needs an input and an output");
        let hidden = outputs.iter().map(|form| self.depth_of(form)).max().unwrap_or(0);
        let last_use = self.last_uses(outputs, hidden + 1);
        let mut by_depth = vec![Vec::new(); hidden + 1];
        for (unit, _) in last_use.iter().enumerate().filter(|(_, last)| **last > 0) {
            by_depth[self.units[unit].depth].push(unit);
        }

        let mut hidden_units = by_depth[1..].iter().flatten();
        let is_plain = hidden_units.all(|unit| self.units[*unit].activation == Activation::Relu);
        let passing = if is_plain { Activation::Relu } else { Activation::Linear };

        // Each unit that is at hand, in terms of the last layer's values.
        let mut held: BTreeMap<usize, Form> =
            (0..inputs).map(|unit| (unit, Form::unit(unit, Rational::ONE))).collect();
        let (mut layers, mut weights) = (Vec::<Layer>::new(), 0);
        let mut add_layer = |rows: Vec<(Activation, Form)>| {
            let width = layers.last().map_or(inputs, |last| last.bias.len());
            weights += rows.len() * (width + 1);
            ensure!(weights <= NETWORK_WEIGHTS, too_large());
            layers.push(dense(rows, width));
            Ok(())
        };
        for (depth, fresh) in by_depth.iter().enumerate().skip(1) {
            let (mut rows, mut next) = (Vec::new(), BTreeMap::new());
            let handed_on = held.keys().filter(|unit| last_use[**unit] > depth);
            for &unit in fresh.iter().chain(handed_on) {
                let mut value = Form::unit(rows.len(), Rational::ONE);
                match &self.units[unit].argument {
                    Some(argument) if self.units[unit].depth == depth => {
                        rows.push((self.units[unit].activation, substituted(argument, &held)?))
                    }
                    None if is_plain => {
                        value.terms.insert(rows.len() + 1, -Rational::ONE);
                        let parts = [held[&unit].clone(), held[&unit].scaled(&-Rational::ONE)?];
                        rows.extend(parts.map(|part| (passing, part)));
                    }
                    _ => rows.push((passing, held[&unit].clone())),
                }
                next.insert(unit, value);
            }
            add_layer(rows)?;
            held = next;
        }
        let rows = outputs.iter().map(|form| Ok((Activation::Linear, substituted(form, &held)?)));
        let rows: Vec<_> = rows.collect::<Result<_>>()?;
        let is_copy = |(at, (_, row)): (_, &(_, Form))| *row == Form::unit(at, Rational::ONE);
        if is_plain || rows.len() != held.len() || !rows.iter().enumerate().all(is_copy) {
            add_layer(rows)?;
        }
        Ok(Network { layers })
    }

    /// The last layer that reads each unit, or 0 if no output depends on it.
    fn last_uses(&self, outputs: &[&Form], output_layer: usize) -> Vec<usize> {
        let mut last_use = vec![0; self.units.len()];
        for unit in outputs.iter().flat_map(|form| form.terms.keys()) {
            last_use[*unit] = output_layer;
        }
        for (index, Unit { argument, depth, .. }) in self.units.iter().enumerate().rev() {
            let needed = argument.as_ref().filter(|_| last_use[index] > 0);
            for unit in needed.iter().flat_map(|form| form.terms.keys()) {
                last_use[*unit] = last_use[*unit].max(*depth);
            }
        }
        last_use
    }
}

fn substituted(form: &Form, units: &BTreeMap<usize, Form>) -> Result<Form> {
    let start = Form::from(form.constant.clone());
    form.terms.iter().try_fold(start, |sum, (unit, weight)| sum.plus(weight, &units[unit]))
}

fn dense(rows: Vec<(Activation, Form)>, width: usize) -> Layer {
    let (activations, rows): (_, Vec<_>) = rows.into_iter().unzip();
    let weight = |row: &Form, at| row.terms.get(&at).cloned().unwrap_or_default();
    let weights = rows.iter().map(|row| (0..width).map(|at| weight(row, at)).collect()).collect();
    Layer { weights, bias: rows.into_iter().map(|row| row.constant).collect(), activations }
}

pub(super) fn too_large() -> anyhow::Error {
    anyhow!("the network is too large: the limit is {NETWORK_WEIGHTS} weights")
}
