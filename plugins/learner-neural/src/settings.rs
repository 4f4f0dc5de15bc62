//! The `[plugins.neural]` table.

use opacert_abi::{Info, Parameter, Parameters, Result, Type};

use crate::network::Backend;

const MOST_LAYERS: usize = 4;
const MOST_NEURONS: usize = 256;

#[derive(Clone, Debug)]
pub struct Settings {
    /// The hidden layers of B, p and q, where the user has fixed them.
    pub barrier_layers: Option<Vec<usize>>,
    pub start_layers: Option<Vec<usize>>,
    pub input_layers: Option<Vec<usize>>,
    pub rate: f64,
    /// The paper's α₁ to α₅.
    pub weights: [f64; 5],
    /// The paper's c₁ to c₄.
    pub margins: [f64; 4],
    /// Whether B, p and q are always trained at once.
    pub together: bool,
    pub decrease: Decrease,
    pub ties: Ties,
    pub restarts: usize,
    pub backend: Backend,
}

/// Where training asks the barrier to fall along a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decrease {
    /// Near its zero, which is all that the obligations need.
    Edge,
    Everywhere,
}

/// Which states are tied, of those that can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ties {
    None,
    /// A quantity that the secret mentions is left to the networks, unless it never changes.
    Sparing,
    All,
}

impl Settings {
    pub fn declare(info: Info) -> Info {
        let layers = |name, of: &str| {
            let help = format!("The hidden layers of {of}, such as [16, 16]");
            Parameter::new(name, Type::List, &help).optional()
        };
        let choice = |name, words: [&str; 2], help| {
            Parameter::new(name, Type::choice(&words), help).default(words[0])
        };
        let margins = "The room asked of starts, unsafe pairs, steps and first outputs";
        let schedule = "Whether p and q are trained before B or with it";
        let ties = "Whether to tie the decoy's states where possible";
        let restarts = "How often to start again, larger, before giving a decoy up";
        let parameters = [
            layers("barrier_layers", "B"),
            layers("start_layers", "p"),
            layers("input_layers", "q"),
            Parameter::new("learning_rate", Type::Number, "Adam's first rate").default(0.04),
            Parameter::new("loss_weights", Type::List, "The weights of the five losses")
                .default([1.0, 1.0, 0.3, 0.01, 0.1]),
            Parameter::new("margins", Type::List, margins).default([0.05, 0.05, 0.02, 0.01]),
            choice("schedule", ["decoy-first", "together"], schedule),
            choice("decrease", ["edge", "everywhere"], "Where B is trained to fall along a step"),
            Parameter::new("ties", Type::Boolean, ties).default(true),
            Parameter::new("restarts", Type::Integer, restarts).default(8),
            choice("backend", ["fused", "burn"], "What computes the barrier's gradients and steps"),
        ];
        parameters.into_iter().fold(info, Info::parameter)
    }

    pub fn read(table: &Parameters) -> Result<Self> {
        let is = |name, word: &str| table.get::<String>(name).map(|value| value == word);
        let rate: f64 = table.get("learning_rate")?;
        if !(rate > 0.0 && rate <= 1.0) {
            return Err("`learning_rate` must be above 0 and at most 1".into());
        }
        Ok(Self {
            barrier_layers: layers(table, "barrier_layers")?,
            start_layers: layers(table, "start_layers")?,
            input_layers: layers(table, "input_layers")?,
            rate,
            weights: amounts(table, "loss_weights")?,
            margins: amounts(table, "margins")?,
            together: is("schedule", "together")?,
            decrease: if is("decrease", "edge")? { Decrease::Edge } else { Decrease::Everywhere },
            ties: if table.get("ties")? { Ties::Sparing } else { Ties::None },
            restarts: table.get("restarts")?,
            backend: if is("backend", "burn")? { Backend::Burn } else { Backend::Fused },
        })
    }
}

fn layers(table: &Parameters, name: &str) -> Result<Option<Vec<usize>>> {
    let layers: Option<Vec<usize>> = table.get(name)?;
    let widths = layers.as_deref().unwrap_or_default();
    if widths.len() > MOST_LAYERS || widths.iter().any(|width| !(1..=MOST_NEURONS).contains(width))
    {
        return Err(format!(
            "`{name}` takes up to {MOST_LAYERS} layers of 1 to {MOST_NEURONS} neurons"
        )
        .into());
    }
    Ok(layers)
}

fn amounts<const COUNT: usize>(table: &Parameters, name: &str) -> Result<[f64; COUNT]> {
    let values: Vec<f64> = table.get(name)?;
    let values = <[f64; COUNT]>::try_from(values).ok();
    let values = values.filter(|values| values.iter().all(|value| (0.0..=1000.0).contains(value)));
    values.ok_or_else(|| format!("`{name}` takes {COUNT} numbers from 0 to 1000").into())
}
