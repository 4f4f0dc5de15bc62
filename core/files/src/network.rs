//! Networks written as lists of layers, in either kind of file.

use opacert_model::{Activation, Layer, Network, Normalization, Rational};

use crate::error::Result;
use crate::limits::{NETWORK_WEIGHTS, at_most};
use crate::tree::{Entry, Item, Table, Value};

/// The keys of a layer in the first release.
const FIRST_KEYS: [&str; 2] = ["weights", "bias"];
const ADDED_KEYS: [&str; 3] = ["activation", "mean", "variance"];

const ACTIVATIONS: [(&str, Activation); 4] = [
    ("linear", Activation::Linear),
    ("relu", Activation::Relu),
    ("tanh", Activation::Tanh),
    ("sigmoid", Activation::Sigmoid),
];

/// Reads a network whose shapes fit.
pub(crate) fn read(item: &Item) -> Result<Network> {
    let mut layers: Vec<Layer> = Vec::new();
    let mut count = 0;
    let listed = item.list("a list of layers")?;
    for layer in listed {
        let table = layer.table()?.only(&[&FIRST_KEYS[..], &ADDED_KEYS].concat())?;
        let (weights, bias) = (table.require("weights")?, table.require("bias")?);
        let rows = weights.list("a list with one row of weights per neuron")?;
        let first = rows.first().ok_or_else(|| weights.place.error("a layer needs a neuron"))?;
        let inputs = match layers.last() {
            Some(before) => before.bias.len(),
            None => first.list("a row of weights")?.len(),
        };
        if inputs == 0 {
            return Err(first.place.error("a network needs an input"));
        }
        count += rows.len() * (inputs + 1);
        at_most(NETWORK_WEIGHTS, count, "weights in the network", &item.place)?;
        let rows =
            rows.iter().map(|row| numbers(row, inputs, "weights, one per input of the layer"));
        let weights: Vec<_> = rows.collect::<Result<_>>()?;
        let bias = numbers(bias, weights.len(), "biases, one per row of weights")?;
        let activations = match table.get("activation") {
            Some(named) => activations(named, bias.len())?,
            None => vec![Activation::usual(layers.len() + 1 == listed.len()); bias.len()],
        };
        let normalization = normalization(table, bias.len())?;
        layers.push(Layer { weights, bias, activations, normalization });
    }
    if layers.is_empty() {
        return Err(item.place.error("a network needs a layer"));
    }
    Ok(Network { layers })
}

fn counted<'a>(item: &'a Item, count: usize, what: &str) -> Result<&'a [Item]> {
    let items = item.list(&format!("a list of {what}"))?;
    if items.len() != count {
        return Err(item.place.error(format!("expected {count} {what}, found {}", items.len())));
    }
    Ok(items)
}

fn numbers(item: &Item, count: usize, what: &str) -> Result<Vec<Rational>> {
    counted(item, count, what)?.iter().map(Item::number).collect()
}

/// One name for the whole layer, or a list of one for each neuron.
fn activations(item: &Item, neurons: usize) -> Result<Vec<Activation>> {
    let named = |item: &Item| item.choice("kind of activation", &ACTIVATIONS);
    match item.value {
        Value::List(_) => {
            counted(item, neurons, "activations, one per neuron")?.iter().map(named).collect()
        }
        _ => Ok(vec![named(item)?; neurons]),
    }
}

fn normalization(layer: Table, neurons: usize) -> Result<Option<Normalization>> {
    if layer.get("mean").or(layer.get("variance")).is_none() {
        return Ok(None);
    }
    let mean = numbers(layer.require("mean")?, neurons, "means, one per neuron")?;
    let positive = |item: &Item| match item.number()? {
        variance if variance.is_positive() => Ok(variance),
        _ => Err(item.place.error("a variance must be above 0")),
    };
    let variance = counted(layer.require("variance")?, neurons, "variances, one per neuron")?;
    let variance = variance.iter().map(positive).collect::<Result<_>>()?;
    Ok(Some(Normalization { mean, variance }))
}

fn activation_name(activation: Activation) -> &'static str {
    ACTIVATIONS.iter().find(|(_, it)| *it == activation).expect("each is listed").0
}

/// Leaves out what goes without saying, so that the first release reads a plain ReLU network.
pub(crate) fn write(network: &Network) -> Value {
    let row = |numbers: &Vec<Rational>| Value::list_of(numbers.iter().map(Value::from));
    let name = |activation: &Activation| Value::Text(activation_name(*activation).into());
    Value::list_of(network.layers.iter().enumerate().map(|(index, layer)| {
        let usual = Activation::usual(index + 1 == network.layers.len());
        let activation = match &layer.activations[..] {
            [first, rest @ ..] if rest.iter().all(|it| it == first) => {
                (*first != usual).then(|| name(first))
            }
            mixed => Some(Value::list_of(mixed.iter().map(name))),
        };
        let mut entries = Vec::from_iter(activation.map(|value| ("activation", value)));
        entries.push(("weights", Value::list_of(layer.weights.iter().map(row))));
        if let Some(Normalization { mean, variance }) = &layer.normalization {
            entries.extend([("mean", row(mean)), ("variance", row(variance))]);
        }
        entries.push(("bias", row(&layer.bias)));
        Value::table_of(entries)
    }))
}

/// The name of a network in the file that has a key which the first release does not know.
pub(crate) fn with_added_keys(file: &[Entry]) -> Option<&str> {
    let has_added = |layer: &Item| {
        layer.table().is_ok_and(|layer| ADDED_KEYS.iter().any(|key| layer.get(key).is_some()))
    };
    let mut networks =
        file.iter().find(|it| it.key == "networks")?.item.table().ok()?.entries.iter();
    let found = networks.find(|it| it.item.list("").is_ok_and(|all| all.iter().any(has_added)));
    found.map(|network| network.key.as_str())
}
