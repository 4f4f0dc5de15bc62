//! What is to be maximised over which set, and the answer.

use opacert_lp::{Affine, Row};
use opacert_model::{Cond, Graph, Node, Relation};
use opacert_numeric::conjuncts;

use super::linearise::{Choice, Combination, Side};

/// With more variables than this, a search keeps to those near its objective.
const MOST_COLUMNS: usize = 30;

/// Rows over the variables, of which at least one is at or above zero.
pub type Fact = Vec<Row<f64>>;

/// The least of its parts is to be maximised.
#[derive(Clone, Debug)]
pub struct Objective {
    pub parts: Vec<Combination>,
    /// Further premises: a condition, and values that are above zero.
    pub given: Option<Cond>,
    pub positive: Vec<Combination>,
    /// A typical size of its changes.
    pub scale: f64,
}

#[derive(Clone, Debug)]
pub struct Peak {
    pub value: f64,
    /// The value of every variable.
    pub point: Vec<f64>,
    /// How fast the value grows with the constant of each fact's first row that holds it back.
    pub duals: Vec<(usize, f64)>,
    /// Whether the piece is not affine.
    pub curved: bool,
    /// Whether no strict comparison keeps the set from the value itself.
    pub is_attained: bool,
    pub(super) choices: Vec<Choice>,
}

/// A condition of a domain, with the variables that it mentions.
pub(super) struct Premise {
    pub condition: Cond,
    pub variables: Vec<usize>,
    /// The same as a side over the variables, if it is affine.
    pub side: Option<Side>,
}

/// A set of points: the ranges of the variables, and conditions on them.
pub struct Domain {
    pub ranges: Vec<(f64, f64)>,
    /// The variables that are in use.
    pub variables: Vec<usize>,
    pub(super) premises: Vec<Premise>,
    /// For each variable, another that a search takes in along with it.
    partners: Vec<usize>,
}

impl Domain {
    pub fn new(
        graph: &Graph,
        set: Cond,
        ranges: Vec<(f64, f64)>,
        variables: Vec<usize>,
        partners: Vec<usize>,
    ) -> Self {
        let is_implied = |side: &Side| {
            let least = |(variable, weight): &(usize, f64)| {
                (weight * ranges[*variable].0).min(weight * ranges[*variable].1)
            };
            let least = side.row.weights.iter().map(least).sum::<f64>() + side.row.constant;
            !side.row.is_equality && (least > 0.0 || least == 0.0 && !side.strict)
        };
        let premises =
            conjuncts(graph, set).into_iter().map(|condition| Premise::new(graph, condition));
        let premises =
            premises.filter(|premise| !premise.side.as_ref().is_some_and(is_implied)).collect();
        Self { ranges, variables, premises, partners }
    }
}

impl Premise {
    fn new(graph: &Graph, condition: Cond) -> Self {
        let (inner, truth) = match graph.node(condition.0) {
            Node::Not(inner) => (*inner, false),
            _ => (condition, true),
        };
        let side = match *graph.node(inner.0) {
            Node::Compare(value, relation) if truth || relation != Relation::Equal => {
                Affine::of(graph, value).map(|affine| {
                    let row = float_row(&affine, if truth { 1.0 } else { -1.0 });
                    let row = Row { is_equality: relation == Relation::Equal, ..row };
                    Side::new(row, (relation == Relation::Above) == truth, 0)
                })
            }
            _ => None,
        };
        Self { condition, variables: graph.variables_in([condition.0]), side }
    }
}

/// The row that says that `sign` times the form is at or above zero.
pub fn float_row(affine: &Affine, sign: f64) -> Row<f64> {
    let weights =
        affine.weights.iter().map(|(variable, weight)| (*variable, sign * weight.to_f64()));
    Row::at_least_zero(weights.collect(), sign * affine.constant.to_f64())
}

/// What is to be maximised, and where.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub objective: &'a Objective,
    pub domain: &'a Domain,
    pub facts: &'a [Fact],
    /// A rough answer will do.
    pub is_hasty: bool,
}

impl Question<'_> {
    /// The variables that its search ranges over.
    pub fn variables(&self, graph: &Graph) -> Vec<usize> {
        let Self { objective, domain, .. } = self;
        if domain.variables.len() <= MOST_COLUMNS {
            return domain.variables.clone();
        }
        let terms = objective
            .parts
            .iter()
            .chain(&objective.positive)
            .flat_map(|part| &part.terms)
            .map(|(_, term)| term.0);
        let near = graph.variables_in(terms.chain(objective.given.map(|given| given.0)));
        let is_near = |variable: &usize| {
            near.contains(variable) || near.contains(&domain.partners[*variable])
        };
        domain.variables.iter().copied().filter(is_near).collect()
    }
}
