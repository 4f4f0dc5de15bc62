//! How a set came to be: its last moves, with each curved operation between some planes.
//!
//! A form takes one plane for each operation, and so is as loose at one end of its range as the
//! curve is bent. Going back along the trail, each bound can pick the planes that suit it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::node::Node;
use super::value::{Plane, Unit, own_part};
use super::{Form, Span, Value};

/// Further quantities of a move are known by their ranges alone.
const MOST_NODES: usize = 4096;

/// One move. Its first nodes are its variables, whose sources are nodes of the move before. Those of
/// the others are its own earlier nodes.
#[derive(Clone, Debug, Default)]
pub(super) struct Stage {
    pub nodes: Vec<Node>,
    /// The variables again, with the symbols that the set had then for sources.
    pub origins: Vec<Node>,
    pub symbols: usize,
}

/// By the place of a node and the age of its move: the share of one of its later rows, with a sign that says which.
#[derive(Clone, Debug, Default)]
pub(super) struct Tilts(pub Vec<i8>);

/// Each point of the set gives one value to each node and each stage's symbols, with which every row holds.
#[derive(Clone, Debug, Default)]
pub(super) struct Trail {
    /// The most moves that it goes back. With none there is no trail.
    pub length: usize,
    /// The latest is last.
    pub stages: Vec<Arc<Stage>>,
    /// The set's states in the nodes of the latest.
    ends: Vec<Option<Form>>,
    /// What served each end of the values that were narrowed, in their order; and how many of this move's have had their turn.
    pub tilts: Vec<[Tilts; 2]>,
    pub turn: usize,
}

impl Value {
    /// A form in the nodes of its move, which is its mere range if it is not traced.
    fn in_nodes(&self) -> Cow<'_, Form> {
        self.traced.as_ref().map_or_else(|| Cow::Owned(Form::constant(self.range)), Cow::Borrowed)
    }
}

impl Stage {
    /// Adds a node for a quantity in that range, and returns the quantity's form in it.
    fn add(&mut self, range: Span, node: impl FnOnce(&Unit) -> Node) -> Option<Form> {
        let unit = Unit::of(range).filter(|_| self.nodes.len() < MOST_NODES)?;
        self.nodes.push(node(&unit));
        Some(unit.unscaled(self.nodes.len() - 1))
    }
}

impl Trail {
    pub fn new(length: usize) -> Self {
        Self { length, ..Self::default() }
    }

    /// Begins a move of a set with so many symbols. Each variable gets a node, or for one of the
    /// `decoy` its gap does. Those that enter curved terms are first narrowed along the trail.
    pub fn begin(
        &mut self,
        variables: &mut [Value],
        symbols: usize,
        decoy: Range<usize>,
        is_curved: &[bool],
    ) {
        variables.iter_mut().zip(self.ends.drain(..)).for_each(|(it, end)| it.traced = end);
        let owns = Vec::from_iter((0..variables.len()).map(|at| own_part(variables, &decoy, at)));
        let (mut nodes, mut origins) = (Stage::default(), Vec::new());
        self.turn = 0;
        for (at, (mut own, twin)) in owns.into_iter().enumerate() {
            if is_curved[at] {
                self.narrow(&mut own);
            }
            own.traced = nodes.add(own.range, |unit| {
                origins.push(Node::of(unit, &own.form));
                Node::of(unit, &own.in_nodes())
            });
            if let Some(twin) = twin {
                own = own.plus(&variables[twin]);
            }
            variables[at].narrow(own.range);
            variables[at].traced = own.traced;
        }
        self.stages.push(Stage { origins, symbols, ..nodes }.into());
        self.stages.drain(..self.stages.len().saturating_sub(self.length));
    }

    /// Gives an operation's result a node. The first plane is the usual one. Two more may suit one end
    /// of a range or the other; or four, of which the last two are for upper bounds.
    pub fn note<const N: usize>(
        &mut self,
        mut result: Value,
        arguments: [&Value; N],
        planes: impl FnOnce() -> Vec<Plane<N>>,
    ) -> Value {
        result.traced = self.stages.last_mut().and_then(|stage| {
            let forms = arguments.map(Value::in_nodes);
            let node = |unit: &Unit| Node::new(unit, forms.each_ref().map(|it| &**it), &planes());
            Arc::make_mut(stage).add(result.range, node)
        });
        result
    }

    /// Ends a move with those next states.
    pub fn end(&mut self, states: &mut [Value]) {
        self.ends = states.iter_mut().map(|it| it.traced.take()).collect();
    }
}
