//! Gives each term a column, and rows that tie it to its arguments.

mod activate;
mod broken_line;
mod cases;
mod curve;
mod floor;
mod gaps;
mod hinge;
mod open;
mod product;
mod quotient;
mod twins;

use std::sync::Arc;

use opacert_kernel::rules::Side;
use opacert_kernel::{Table, Term};
use opacert_model::{Function, Rational};
use opacert_numeric::Smooth;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::choice::Test;
use crate::fact::{Fact, Form, SIDES};
use crate::relaxation::{Bound, Entry, Origin, Relaxation};

/// What a column stands for. The numbers are spans.
pub enum Kind {
    Variable(usize),
    /// With the two halves of its definition.
    Group(usize, [Fact; 2]),
    /// `base` plus the positive part of `gap`, with the facts that it is at least either.
    Hinge {
        base: Arc<Form>,
        gap: usize,
        floors: Vec<Fact>,
    },
    /// The largest of three or more.
    Largest(Vec<Arc<Form>>),
    If(Test, [Arc<Form>; 2]),
    Product([usize; 2]),
    Curve(Applied),
    /// A product with a reciprocal that has no bounds. Only its product with the divisor ties it down.
    Quotient,
}

/// The `term` that is `function` of the span `argument`.
pub struct Applied {
    term: Term,
    function: Function,
    smooth: Smooth,
    argument: usize,
}

impl Kind {
    /// The spans whose bounds its envelope is made from.
    pub fn inputs(&self) -> &[usize] {
        match self {
            Self::Group(span, _)
            | Self::Hinge { gap: span, .. }
            | Self::Curve(Applied { argument: span, .. }) => std::slice::from_ref(span),
            Self::Product(factors) => factors,
            Self::Variable(_) | Self::Largest(_) | Self::If(..) | Self::Quotient => &[],
        }
    }

    pub fn is_nonlinear(&self) -> bool {
        matches!(self, Self::Product(_) | Self::Curve(_))
    }
}

/// No ranges are equal to these.
const NEVER: [(f64, f64); 2] = [(f64::NAN, f64::NAN); 2];

#[derive(Clone)]
pub struct Atom {
    pub kind: Arc<Kind>,
    /// The ranges of its inputs when its envelope was made.
    enveloped: [(f64, f64); 2],
}

#[derive(Clone)]
pub struct Atoms<'a> {
    pub table: &'a Table,
    pub relaxation: Relaxation,
    /// By column.
    pub list: Vec<Atom>,
    pub twins: Vec<Twin>,
    /// The disjunctions in the definitions of new columns, for the node to take.
    pub disjunctions: Vec<(Term, Fact)>,
    /// Functions that cannot be bounded on their argument's span yet.
    pub dormant: Vec<(Term, usize)>,
    quotients: Quotients,
    /// Sums of many ReLUs of one argument: their columns and weights.
    broken_lines: Vec<Arc<[(usize, Rational)]>>,
    /// Inequalities about single terms that have no column yet.
    hints: FxHashMap<Term, Vec<Fact>>,
    /// For a variable that may lack a bound, the values at which it alone would meet each of its rows.
    sizes: FxHashMap<Term, Vec<f64>>,
    failed: FxHashSet<Term>,
    /// Terms whose disjunction has been handed out.
    defined: FxHashSet<Term>,
    /// The first depth at which an assumption may be made in passing.
    pub free_depth: usize,
}

impl<'a> Atoms<'a> {
    pub fn new(table: &'a Table, free_depth: usize) -> Self {
        Self {
            table,
            relaxation: Relaxation::default(),
            list: Vec::new(),
            twins: Vec::new(),
            disjunctions: Vec::new(),
            dormant: Vec::new(),
            quotients: Quotients::default(),
            broken_lines: Vec::new(),
            hints: FxHashMap::default(),
            sizes: FxHashMap::default(),
            failed: FxHashSet::default(),
            defined: FxHashSet::default(),
            free_depth,
        }
    }

    /// Carries narrower ranges forward through all the columns.
    pub fn propagate(&mut self) {
        for column in 0..self.list.len() {
            let kind = self.list[column].kind.clone();
            if !self.is_settled_hinge(column) {
                kind.inputs().iter().for_each(|span| self.relaxation.propagate(*span));
            }
            self.renew(column);
        }
        (0..self.twins.len()).for_each(|twin| self.renew_twin(twin));
    }

    /// Makes the column's envelope afresh, if the ranges of its inputs have changed.
    pub fn renew(&mut self, column: usize) {
        let kind = self.list[column].kind.clone();
        let range = |span: &usize| self.relaxation.spans[*span].range();
        let ranges = [0, 1].map(|input| kind.inputs().get(input).map_or((0.0, 0.0), range));
        if std::mem::replace(&mut self.list[column].enveloped, ranges) == ranges
            || kind.inputs().is_empty()
        {
            return;
        }
        self.relaxation.retire_envelope(column);
        match &*kind {
            Kind::Group(span, halves) => self.renew_group(column, *span, halves),
            Kind::Hinge { base, gap, floors } => self.renew_hinge(column, base, *gap, floors),
            Kind::Product(factors) => self.renew_product(column, *factors),
            Kind::Curve(curve) => self.renew_curve(column, curve),
            Kind::Variable(_) | Kind::Largest(_) | Kind::If(..) | Kind::Quotient => {}
        }
    }

    fn renew_group(&mut self, column: usize, value: usize, halves: &[Fact; 2]) {
        let term = self.relaxation.term(column);
        for (side, fact) in SIDES.into_iter().zip(self.relaxation.spans[value].facts()) {
            let least = |span: usize| self.relaxation.spans[span].bounds[side as usize].least;
            let is_open = self.relaxation.column(column).bounds[side as usize].is_open();
            if fact.is_real() && (is_open || least(value) > least(self.relaxation.span_of(column)))
            {
                let is_on_side =
                    |half: &&Fact| half.inequality().value.weight_of(term) == Some(&side.sign());
                let premises = halves.iter().filter(is_on_side).cloned().chain([fact]);
                self.narrow(column, &Fact::total(premises));
            }
        }
    }

    /// Takes the bound that a fact puts on a column.
    fn narrow(&mut self, column: usize, fact: &Fact) {
        if let Some((side, bound)) = self.relaxation.implied(fact, self.relaxation.term(column)) {
            self.narrow_to(column, side, bound);
        }
    }

    /// Takes that bound, and the fact as a row of the column's envelope.
    fn envelop(&mut self, column: usize, fact: Fact) {
        self.narrow(column, &fact);
        self.relaxation.add(fact, None, Origin::Envelope(column));
    }

    fn narrow_to(&mut self, column: usize, side: Side, bound: Bound) {
        self.relaxation.improve(self.relaxation.span_of(column), side, bound);
    }

    /// Marks these columns and those that they are made from. What an `if` is made from is not
    /// known until it has been split.
    pub fn upstream(&self, columns: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut is_marked = vec![false; self.list.len()];
        columns.into_iter().for_each(|column| is_marked[column] = true);
        for (column, atom) in self.list.iter().enumerate().rev() {
            let others = match &*atom.kind {
                _ if !is_marked[column] => continue,
                Kind::Hinge { base, .. } => std::slice::from_ref(base),
                Kind::Largest(parts) => parts,
                _ => &[],
            };
            let forms = atom.kind.inputs().iter().map(|span| &self.relaxation.spans[*span].form);
            forms.chain(others).flat_map(|it| it.row.columns()).for_each(|it| is_marked[it] = true);
        }
        is_marked
    }

    /// The column of each variable that has one, and its index in the query.
    pub fn variables(&self) -> impl Iterator<Item = (usize, usize)> {
        self.list.iter().enumerate().filter_map(|(column, atom)| match *atom.kind {
            Kind::Variable(index) => Some((column, index)),
            _ => None,
        })
    }

    pub fn factors(&self, column: usize) -> Vec<Term> {
        self.table.factors(self.relaxation.term(column))
    }

    /// Those of all the products that have a column.
    pub fn all_factors(&self) -> FxHashSet<Term> {
        let each = self.relaxation.terms().map(|term| self.table.factors(term));
        each.filter(|factors| factors.len() > 1).flatten().collect()
    }

    pub fn is_settled_hinge(&self, column: usize) -> bool {
        matches!(&*self.list[column].kind, Kind::Hinge { gap, .. } if !self.relaxation.spans[*gap].straddles_zero())
    }

    /// What the column should be, given the values of those before it.
    pub fn true_value(&self, column: usize, point: &[f64]) -> f64 {
        let at = |span: &usize| self.relaxation.spans[*span].at(point);
        match &*self.list[column].kind {
            Kind::Variable(_) | Kind::Quotient => point[column],
            Kind::Group(span, _) => at(span),
            Kind::Hinge { base, gap, .. } => base.row.value_at(point) + at(gap).max(0.0),
            Kind::Largest(parts) => {
                parts.iter().map(|part| part.row.value_at(point)).fold(f64::NEG_INFINITY, f64::max)
            }
            Kind::If(test, branches) => {
                branches[usize::from(test.margin(point) < 0.0)].row.value_at(point)
            }
            Kind::Product([a, b]) => at(a) * at(b),
            Kind::Curve(Applied { smooth, argument, .. }) => {
                let (lower, upper) = self.relaxation.spans[*argument].limits();
                smooth.value(at(argument).max(lower).min(upper))
            }
        }
    }

    /// Adds a row that cuts the point off from a nonlinear column's envelope, if there is one.
    pub fn cut(&mut self, column: usize, point: &[f64]) -> bool {
        let cut = match &*self.list[column].kind {
            Kind::Product([a, b]) if a == b => {
                self.square_tangent(*a, self.relaxation.spans[*a].at(point))
            }
            Kind::Curve(curve) => self.curve_cut(column, curve, point),
            _ => None,
        };
        cut.is_some_and(|fact| self.add_cut(column, fact, point))
    }

    /// The facts that bound a column by its parts, with any that is exact where an argument's range ends at zero.
    pub fn laws(&self, column: usize, wants_zero: bool) -> Vec<Fact> {
        let rows = self.relaxation.entries_defining(column).flat_map(Entry::facts);
        let others = match &*self.list[column].kind {
            Kind::Curve(curve) if wants_zero => {
                SIDES.into_iter().filter_map(|side| self.tangent_at_zero(curve, side)).collect()
            }
            Kind::Product([a, b]) if a == b => {
                Vec::from_iter(self.square_tangent(*a, self.relaxation.spans[*a].middle()))
            }
            Kind::If(_, branches) => {
                let term = self.relaxation.term(column);
                self.branch_taken(term).unwrap_or_else(|| self.near_branches(term, branches))
            }
            _ => Vec::new(),
        };
        rows.cloned().chain(others).chain(self.relaxation.column(column).facts()).collect()
    }

    /// Adds the fact as a row if the point clearly breaks it.
    pub fn add_cut(&mut self, column: usize, fact: Fact, point: &[f64]) -> bool {
        let row = self.relaxation.row_of(&fact.inequality().value);
        let is_broken = row.is_some_and(|row| {
            row.weights.iter().all(|(at, _)| *at < point.len())
                && row.value_at(point) < -1e-10 * self.relaxation.scale_of(&row)
        });
        is_broken && self.relaxation.add(fact, None, Origin::Cut(column)).is_some()
    }
}

/// What is kept for the terms that have a pole.
#[derive(Clone, Default)]
struct Quotients {
    /// Reciprocals whose products are to be quotients.
    poles: Vec<Term>,
    /// Facts that a term is above zero, or below it.
    signs: FxHashMap<Term, Fact>,
    /// The terms that may be quotients.
    wanted: FxHashSet<Term>,
    /// The two factors of each quotient's product with its divisor.
    cleared: FxHashMap<Term, [Term; 2]>,
}

/// What is known of a term that is about to get a column.
struct Draft {
    pub kind: Kind,
    /// Each bounds the term on one side, given the ranges of the others.
    pub bounding: Vec<Fact>,
}

#[derive(Clone)]
pub struct Twin {
    pub columns: [usize; 2],
    /// The arguments' spans, for two values of one function. Otherwise the columns are factors.
    pub arguments: Option<[usize; 2]>,
    /// The span of the first argument less the second, or of the first factor less the second.
    pub gap: usize,
    /// The width of the range for which slopes have been added.
    sloped: f64,
}
