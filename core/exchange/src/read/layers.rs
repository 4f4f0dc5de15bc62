//! Arranges a circuit's neurons in layers, each of which reads only the one before.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use opacert_files::limits::NETWORK_WEIGHTS;
use opacert_model::{Activation, Layer, Network, Normalization, Rational};

use super::circuit::{Circuit, Neuron, Root, Unit, too_large};
use super::form::Form;

/// Each unit that is at hand, in terms of the last layer's values.
type Held = BTreeMap<usize, Form>;

/// A unit that is needed past the next layer is handed on through those between, by a linear
/// neuron. If all others are ReLUs, so are these: an input goes as its positive and negative parts.
pub(super) fn layered(circuit: &Circuit, outputs: &[&Form]) -> Result<Network> {
    let units = circuit.units();
    let inputs = units.iter().take_while(|unit| unit.depth == 0).count();
    ensure!(inputs > 0 && !outputs.is_empty(), "a network needs an input and an output");
    outputs.iter().try_for_each(|form| form.check_finite())?;
    let hidden = outputs.iter().map(|form| circuit.depth_of(form)).max().unwrap_or(0);
    let last_use = last_uses(units, outputs, hidden + 1);
    let (mut by_depth, mut is_all_relu) = (vec![Vec::new(); hidden + 1], true);
    for (index, unit) in units.iter().enumerate().filter(|(index, _)| last_use[*index] > 0) {
        if let Some(neuron) = &unit.neuron {
            by_depth[unit.depth].push((index, neuron));
            is_all_relu &= neuron.activation == Activation::Relu;
        }
    }
    let passing = if is_all_relu { Activation::Relu } else { Activation::Linear };

    let mut held: Held = (0..inputs).map(|unit| (unit, Form::unit(unit, Rational::ONE))).collect();
    let (mut layers, mut weights) = (Vec::<Layer>::new(), 0);
    let mut add_layer = |rows: Vec<Neuron>| {
        let width = layers.last().map_or(inputs, |last| last.bias.len());
        weights += rows.len() * (width + 1);
        ensure!(weights <= NETWORK_WEIGHTS, too_large());
        layers.push(dense(&rows, width));
        Ok(())
    };
    for (depth, fresh) in by_depth.iter().enumerate().skip(1) {
        let (mut rows, mut next) = (Vec::new(), Held::new());
        for (unit, Neuron { activation, sum, root }) in fresh {
            next.insert(*unit, Form::unit(rows.len(), Rational::ONE));
            let sum = substituted(sum, &held)?;
            rows.push(Neuron { activation: *activation, sum, root: root.clone() });
        }
        for (unit, old) in held.iter().filter(|(unit, _)| last_use[**unit] > depth) {
            let mut value = Form::unit(rows.len(), Rational::ONE);
            rows.push(without_root(passing, old.clone()));
            if is_all_relu && *unit < inputs {
                value.terms.insert(rows.len(), -Rational::ONE);
                rows.push(without_root(passing, old.scaled(&-Rational::ONE)?));
            }
            next.insert(*unit, value);
        }
        add_layer(rows)?;
        held = next;
    }
    let sums: Vec<_> = outputs.iter().map(|it| substituted(it, &held)).collect::<Result<_>>()?;
    let copies = (0..held.len()).map(|neuron| Form::unit(neuron, Rational::ONE));
    if is_all_relu || !copies.eq(sums.iter().cloned()) {
        add_layer(sums.into_iter().map(|sum| without_root(Activation::Linear, sum)).collect())?;
    }
    Ok(Network { layers })
}

fn without_root(activation: Activation, sum: Form) -> Neuron {
    Neuron { activation, sum, root: None }
}

/// The last layer that reads each unit, or 0 if no output depends on it.
fn last_uses(units: &[Unit], outputs: &[&Form], output_layer: usize) -> Vec<usize> {
    let mut last_use = vec![0; units.len()];
    for unit in outputs.iter().flat_map(|form| form.terms.keys()) {
        last_use[*unit] = output_layer;
    }
    for (index, Unit { neuron, depth }) in units.iter().enumerate().rev() {
        let needed = neuron.as_ref().filter(|_| last_use[index] > 0);
        for unit in needed.iter().flat_map(|neuron| neuron.sum.terms.keys()) {
            last_use[*unit] = last_use[*unit].max(*depth);
        }
    }
    last_use
}

fn substituted(form: &Form, units: &Held) -> Result<Form> {
    let start = Form::from(form.constant.clone());
    form.terms.iter().try_fold(start, |sum, (unit, weight)| sum.plus(weight, &units[unit]))
}

fn dense(rows: &[Neuron], width: usize) -> Layer {
    let weight = |row: &Neuron, at| row.sum.terms.get(&at).cloned().unwrap_or_default();
    let constants = rows.iter().map(|Neuron { sum, root, .. }| match root {
        Some(Root { variance, shift }) => (shift.clone(), (-&sum.constant, variance.clone())),
        None => (sum.constant.clone(), (Rational::ZERO, Rational::ONE)),
    });
    let (bias, (mean, variance)) = constants.unzip();
    let has_root = rows.iter().any(|row| row.root.is_some());
    Layer {
        weights: rows.iter().map(|row| (0..width).map(|at| weight(row, at)).collect()).collect(),
        bias,
        activations: rows.iter().map(|row| row.activation).collect(),
        normalization: has_root.then_some(Normalization { mean, variance }),
    }
}
