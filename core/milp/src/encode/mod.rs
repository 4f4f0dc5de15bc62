//! Turns a goal over normal terms into a program that maximises a margin.
//!
//! The program is a relaxation: each real point that meets the goal's conditions is feasible,
//! with a margin of zero or more.

mod conditions;
mod goal;
mod needs;
mod values;

use opacert_model::{Cond, Expr, Interval, Node, Rational};
use rustc_hash::FxHashMap;

pub use self::goal::Goal;
use crate::mesh::{Cutter, Mesh};
use crate::normal::{Form, Terms};
use crate::program::{Program, Sum};
use crate::relaxation::Relaxation;

/// The column to maximise. It runs from −1 to 1: a share of each compared term's largest size.
pub const MARGIN: usize = 0;

#[derive(Clone, Debug, Default)]
pub struct Encoding {
    pub program: Program,
    /// Pairs of a query's variable and its column.
    pub variables: Vec<(usize, usize)>,
    /// What a margin of 1 is in the problem's units: those of the smallest compared term.
    pub unit: f64,
    pub relaxations: Vec<Relaxation>,
    pub mesh: Mesh,
    /// Whether a feasible point with a positive margin really meets the goal.
    pub is_exact: bool,
    /// Whether every point that meets the firm conditions is feasible at the lowest margin.
    pub stays_feasible: bool,
}

struct Encoder<'a> {
    terms: &'a Terms,
    out: Encoding,
    sums: FxHashMap<Expr, Sum>,
    /// By condition and by whether it is soft.
    indicators: FxHashMap<(Cond, bool), Sum>,
    units: Vec<f64>,
}

impl Encoding {
    /// Envelopes that `mesh` lacks come from the cutter.
    pub fn new(terms: &Terms, goal: &Goal, mesh: Mesh, cutter: &mut Cutter) -> Self {
        let mut out = Self { mesh, is_exact: true, stays_feasible: true, ..Self::default() };
        out.program.column(Interval::between(-Rational::ONE, Rational::ONE).into());
        let mut encoder = Encoder {
            terms,
            out,
            sums: FxHashMap::default(),
            indicators: FxHashMap::default(),
            units: Vec::new(),
        };
        for (id, need) in needs::needs(terms, goal) {
            if matches!(terms.graph.node(id), Node::Compare(..) | Node::All(_) | Node::Any(_)) {
                let wanted = [(need.firm, false), (need.soft, true)].into_iter().filter(|it| it.0);
                wanted.for_each(|(_, is_soft)| encoder.indicate(Cond(id), is_soft));
            } else {
                encoder.atom(Expr(id), need, cutter);
            }
        }
        goal.firm.iter().for_each(|condition| encoder.demand(*condition, false));
        goal.soft.iter().for_each(|condition| encoder.demand(*condition, true));
        if let Some(value) = goal.value {
            let (slack, _) = encoder.beyond_margin(&terms.form(value));
            encoder.out.program.at_least_zero(slack);
        }
        Self { unit: encoder.units.into_iter().reduce(f64::min).unwrap_or(1.0), ..encoder.out }
    }
}

impl Encoder<'_> {
    fn sum(&self, form: &Form) -> Sum {
        let start = Sum::constant(form.constant.clone());
        form.weights.iter().fold(start, |sum, (atom, weight)| sum.plus(weight, &self.sums[atom]))
    }

    /// A big-M row. With no bound on how far `sum` can fall there is none, which only relaxes.
    fn require_if(&mut self, switch: &Sum, sum: Sum, reach: Option<Rational>) {
        match reach {
            Some(reach) => self.out.program.at_least_zero_if(switch, sum, &reach),
            None => self.out.is_exact = false,
        }
    }
}
