//! What is to be maximised, and over which set.

use std::rc::Rc;

use opacert_lp::{Affine, Row};
use opacert_model::{Cond, Expr, Graph, Relation};
use opacert_numeric::{Region, conjuncts};

use super::linearise::Side;

/// With more variables than this, a search keeps to those near its objective.
const MOST_COLUMNS: usize = 30;

/// Rows over the variables, of which at least one is at or below zero.
pub type Fact = Vec<Row>;

/// The least of its parts is to be maximised.
#[derive(Clone, Debug)]
pub struct Objective {
    /// The formulas that the columns of its rows stand for.
    pub terms: Rc<[Expr]>,
    pub parts: Vec<Row>,
    /// Further premises: a condition, and rows that are above zero.
    pub given: Option<Cond>,
    pub positive: Vec<Row>,
    /// A typical size of its changes.
    pub scale: f64,
}

/// A set of points: the ranges of the variables, and conditions on them.
#[derive(Default)]
pub struct Domain {
    pub ranges: Vec<(f64, f64)>,
    /// The variables that are in use.
    pub variables: Vec<usize>,
    /// The affine comparisons that the ranges do not imply.
    pub(super) sides: Vec<Side>,
    /// The other conditions, each with the variables that it mentions.
    pub(super) conditions: Vec<(Cond, Vec<usize>)>,
    /// A search that takes in a variable also takes in those this many places before and after it.
    twins: usize,
}

impl Domain {
    pub fn new(
        graph: &Graph,
        set: Cond,
        ranges: Vec<(f64, f64)>,
        variables: Vec<usize>,
        twins: usize,
    ) -> Self {
        let mut domain = Self { ranges, variables, twins, ..Self::default() };
        for condition in conjuncts(graph, set) {
            let Some(side) = as_side(graph, condition) else {
                domain.conditions.push((condition, graph.variables_in([condition.0])));
                continue;
            };
            let (least, _) = side.row.range_over(&domain.ranges);
            if side.row.is_equality || least < 0.0 || least == 0.0 && side.strict {
                domain.sides.push(side);
            }
        }
        domain
    }

    /// The variables that a search for this objective ranges over.
    pub fn searched(&self, graph: &Graph, objective: &Objective) -> Vec<usize> {
        if self.variables.len() <= MOST_COLUMNS {
            return self.variables.clone();
        }
        let columns = objective.parts.iter().chain(&objective.positive).flat_map(Row::columns);
        let terms = columns.map(|column| objective.terms[column].0);
        let near = graph.variables_in(terms.chain(objective.given.map(|given| given.0)));
        let is_near = |own: &usize| {
            near.iter().any(|other| own == other || own.abs_diff(*other) == self.twins)
        };
        self.variables.iter().copied().filter(is_near).collect()
    }
}

fn as_side(graph: &Graph, condition: Cond) -> Option<Side> {
    let Region::Leaf(leaf) = Region::of(graph, condition) else { return None };
    let row = Affine::of(graph, leaf.value)?.row().scaled(leaf.sign());
    let row = Row { is_equality: leaf.relation == Relation::Equal, ..row };
    Some(Side { row, strict: leaf.relation == Relation::Above, ..Side::default() })
}
