//! Networks written as lists of layers, in either kind of file.

use opacert_model::{Layer, Network, Rational};

use crate::error::Result;
use crate::limits::{NETWORK_WEIGHTS, at_most};
use crate::tree::{Item, Value};

/// Reads a network whose shapes fit.
pub(crate) fn read(item: &Item) -> Result<Network> {
    let mut layers: Vec<Layer> = Vec::new();
    let mut count = 0;
    for layer in item.list("a list of layers")? {
        let table = layer.table()?.only(&["weights", "bias"])?;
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
        layers.push(Layer { weights, bias });
    }
    if layers.is_empty() {
        return Err(item.place.error("a network needs a layer"));
    }
    Ok(Network { layers })
}

fn numbers(item: &Item, count: usize, what: &str) -> Result<Vec<Rational>> {
    let items = item.list(&format!("a list of {what}"))?;
    if items.len() != count {
        return Err(item.place.error(format!("expected {count} {what}, found {}", items.len())));
    }
    items.iter().map(Item::number).collect()
}

pub(crate) fn write(network: &Network) -> Value {
    let row = |numbers: &Vec<Rational>| Value::list_of(numbers.iter().map(Value::from));
    Value::list_of(network.layers.iter().map(|layer| {
        let weights = Value::list_of(layer.weights.iter().map(row));
        Value::table_of([("weights", weights), ("bias", row(&layer.bias))])
    }))
}
