//! Formulas of a flow as a list of operations, and their values over a set.

use opacert_model::{Cond, Expr, Flow, Function, Id, Node, Relation};
use rustc_hash::{FxHashMap, FxHashSet};

use super::symbols::Symbols;
use super::{Span, Value};

type Terms = Vec<(Span, usize)>;

/// An operand is the place of an earlier operation.
enum Op {
    Variable(usize),
    Sum(Terms, Span),
    Product([usize; 2]),
    Max([usize; 2]),
    Apply(Function, usize),
    If([usize; 3]),
    /// It holds its sum, which most comparisons never need to build.
    Compare(Terms, Span, Relation),
    /// All of them, or with `false` any.
    Join(Vec<usize>, bool),
    Not(usize),
}

pub(super) struct Tape<'a> {
    flow: &'a Flow,
    /// Each with its twin, if it has one.
    ops: Vec<(Op, Option<usize>)>,
    /// The operations of each node. The last has its value.
    places: FxHashMap<Id, Vec<usize>>,
    twins: FxHashMap<Id, Id>,
    /// The comparisons that an `if` depends on.
    pub switches: Vec<usize>,
    /// Each `if`, with the comparisons that it depends on.
    choices: Vec<(usize, Vec<usize>)>,
    /// The operands of products and functions, whose ranges are worth narrowing.
    operands: FxHashSet<usize>,
}

/// What is known of an operation's result, all over a set.
#[derive(Clone)]
pub(super) enum Known {
    /// With the error that the operation added.
    Value(Value, Span),
    Truth(bool),
    /// A comparison that may go either way, with its sum in the set's own symbols.
    Open(Value),
    Nothing,
}

impl Known {
    pub fn value(&self) -> Option<&Value> {
        if let Self::Value(value, _) = self { Some(value) } else { None }
    }

    pub fn truth(&self) -> Option<bool> {
        if let Self::Truth(truth) = self { Some(*truth) } else { None }
    }
}

impl<'a> Tape<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        let twins = flow.twins.iter().copied().collect();
        Self {
            flow,
            ops: Vec::new(),
            places: FxHashMap::default(),
            twins,
            switches: Vec::new(),
            choices: Vec::new(),
            operands: FxHashSet::default(),
        }
    }

    /// Adds what the root needs, and returns its place.
    pub fn add(&mut self, root: Id) -> usize {
        let (graph, mut pending) = (&self.flow.graph, vec![root]);
        while let Some(&id) = pending.last() {
            let needed = match graph.node(id) {
                Node::Compare(value, _) if matches!(graph.node(value.0), Node::Sum(..)) => value.0,
                _ => id,
            };
            let missing = graph.node(needed).children().into_iter().rev();
            let missing: Vec<Id> = missing.filter(|it| !self.places.contains_key(it)).collect();
            if missing.is_empty() && pending.pop().is_some() && !self.places.contains_key(&id) {
                self.translate(id);
            }
            pending.extend(missing);
        }
        self.place(root)
    }

    fn place(&self, id: Id) -> usize {
        *self.places[&id].last().expect("a node has an operation")
    }

    fn terms(&self, value: Expr) -> (Terms, Span) {
        let Node::Sum(terms, constant) = self.flow.graph.node(value.0) else {
            return (vec![(Span::ONE, self.place(value.0))], Span::ZERO);
        };
        (terms.iter().map(|(by, it)| (by.into(), self.place(it.0))).collect(), constant.into())
    }

    fn translate(&mut self, id: Id) {
        let (graph, first) = (&self.flow.graph, self.ops.len());
        let all = |parts: &[Cond]| parts.iter().map(|part| self.place(part.0)).collect();
        let sum = |(terms, constant)| Op::Sum(terms, constant);
        let ops = match graph.node(id) {
            Node::Constant(value) => vec![Op::Sum(Vec::new(), value.into())],
            Node::Variable(index) => vec![Op::Variable(*index)],
            Node::Sum(..) => vec![sum(self.terms(Expr(id)))],
            Node::Hold(value) => vec![Op::Sum(vec![(Span::ONE, self.place(value.0))], Span::ZERO)],
            Node::Product(a, b) if a == b => {
                vec![Op::Apply(Function::Power(2.into()), self.place(a.0))]
            }
            Node::Product(a, b) => vec![Op::Product([a, b].map(|it| self.place(it.0)))],
            Node::Apply(function, value) => vec![Op::Apply(function.clone(), self.place(value.0))],
            Node::Max(parts) => {
                let so_far = std::iter::once(self.place(parts[0].0)).chain(first..);
                so_far.zip(&parts[1..]).map(|(a, b)| Op::Max([a, self.place(b.0)])).collect()
            }
            Node::If(condition, a, b) => {
                let is_comparison = |it: &Id| matches!(graph.node(*it), Node::Compare(..));
                let below = graph.reachable([condition.0]).into_iter().filter(is_comparison);
                let places: Vec<usize> = below.map(|it| self.place(it)).collect();
                self.switches.extend(&places);
                self.choices.push((first, places));
                self.switches.sort_unstable();
                self.switches.dedup();
                vec![Op::If([condition.0, a.0, b.0].map(|it| self.place(it)))]
            }
            Node::Compare(value, relation) => {
                let (terms, constant) = self.terms(*value);
                vec![Op::Compare(terms, constant, *relation)]
            }
            Node::All(parts) => vec![Op::Join(all(parts), true)],
            Node::Any(parts) => vec![Op::Join(all(parts), false)],
            Node::Not(condition) => vec![Op::Not(self.place(condition.0))],
        };
        match &ops[..] {
            [Op::Product(parts)] => self.operands.extend(parts),
            [Op::Apply(_, argument)] => self.operands.extend([argument]),
            _ => {}
        }
        let twins = self.twins.get(&id).and_then(|twin| self.places.get(twin));
        let twins = twins.into_iter().flatten().copied().map(Some).chain(std::iter::repeat(None));
        self.ops.extend(ops.into_iter().zip(twins));
        self.places.insert(id, (first..self.ops.len()).collect());
    }

    pub fn length(&self) -> usize {
        self.ops.len()
    }

    /// The numbers of the switches that leave the result of some `if` in doubt.
    pub fn open_switches(&self, known: &[Known]) -> Vec<usize> {
        let is_in_doubt = |it: &&(usize, _)| !matches!(known[it.0], Known::Value(_, Span::ZERO));
        let places = self.choices.iter().filter(is_in_doubt).flat_map(|(_, places)| places);
        let open = places.filter(|place| matches!(known[**place], Known::Open(_)));
        open.filter_map(|place| self.switches.binary_search(place).ok()).collect()
    }

    /// The result of the operation after those that are `known`.
    pub fn next(&self, known: &[Known], variables: &[Value], symbols: &mut Symbols) -> Known {
        let mut found = self.result(known, variables, symbols).unwrap_or(Known::Nothing);
        if let Known::Value(value, _) = &mut found
            && self.operands.contains(&known.len())
        {
            if !symbols.constraints.is_empty() && symbols.frame.is_none() {
                value.range = symbols.narrowed(value);
            }
            symbols.trail.narrow(value);
        }
        found
    }

    fn result(&self, known: &[Known], variables: &[Value], symbols: &mut Symbols) -> Option<Known> {
        let (op, twin) = &self.ops[known.len()];
        let value = |place: &usize| known[*place].value();
        let both = |[a, b]: &[usize; 2]| Some([value(a)?, value(b)?]);
        let values = |terms: &Terms| -> Option<Vec<(Span, &Value)>> {
            terms.iter().map(|(weight, term)| Some((*weight, value(term)?))).collect()
        };
        let exact = |it: Value| (!it.range.is_too_large()).then_some(Known::Value(it, Span::ZERO));
        let mut own = match op {
            Op::Variable(index) => return exact(variables.get(*index)?.clone()),
            Op::Sum(terms, constant) => return exact(Value::sum(&values(terms)?, *constant)),
            Op::Product(parts) => both(parts).map(|[a, b]| symbols.product(a, b))?,
            Op::Max(parts) => both(parts).map(|[a, b]| symbols.max(a, b))?,
            Op::Apply(function, argument) => symbols.apply(function, value(argument)?)?,
            Op::If([condition, a, b]) => match known[*condition].truth() {
                Some(truth) => return exact(value(if truth { a } else { b })?.clone()),
                None => symbols.between(value(a)?, value(b)?),
            },
            Op::Compare(terms, constant, relation) => {
                return Some(compared(&values(terms)?, *constant, *relation, symbols));
            }
            Op::Join(parts, neutral) => {
                let has = |truth| parts.iter().any(|part| known[*part].truth() == truth);
                let is_decided = has(Some(!neutral));
                return (is_decided || !has(None)).then_some(Known::Truth(*neutral != is_decided));
            }
            Op::Not(condition) => return known[*condition].truth().map(|it| Known::Truth(!it)),
        };
        let by_twin = twin.and_then(|twin| {
            let Known::Value(result, added) = &known[twin] else { return None };
            (own.form.is_blurred() || *added != Span::ZERO).then_some(())?;
            let change = match (op, &self.ops[twin].0) {
                (Op::Product(a), Op::Product(b)) => symbols.product_change(both(a)?, both(b)?),
                (Op::Max(a), Op::Max(b)) => symbols.max_change(both(a)?, both(b)?),
                (Op::Apply(function, a), Op::Apply(same, b)) if function == same => {
                    symbols.apply_change(function, value(a)?, value(b)?)?
                }
                _ => return None,
            };
            // It loosens the decoy's own enclosure, so it must do clearly better for the gap.
            let most = (own.form.error() + *added) * Span::point(3, -2);
            change.form.error().is_at_most(most).then_some(())?;
            let mut sum = result.plus(&change);
            sum.narrow(own.range);
            Some(sum)
        });
        own = by_twin.unwrap_or(own);
        let added = if own.form.is_blurred() { own.form.error() } else { Span::ZERO };
        let is_small = !own.form.range().is_too_large() && !own.range.is_too_large();
        is_small.then(|| Known::Value(Value { form: symbols.named(own.form), ..own }, added))
    }

    /// The range of an open comparison's sum, where it has that truth.
    pub fn implied(&self, place: usize, sum: &Value, truth: bool) -> Span {
        let whole = sum.form.range();
        match (&self.ops[place].0, truth) {
            (Op::Compare(.., Relation::Equal), true) => Span::ZERO,
            (Op::Compare(.., Relation::Equal), false) => whole,
            (_, true) => whole.max(Span::ZERO),
            (_, false) => -(-whole).max(Span::ZERO),
        }
    }

    /// The operation under any `not`s, and its truth where this one holds.
    pub fn literal(&self, place: usize) -> (usize, bool) {
        let mut found = (place, true);
        while let Op::Not(inner) = self.ops[found.0].0 {
            found = (inner, !found.1);
        }
        found
    }
}

fn compared(
    terms: &[(Span, &Value)],
    constant: Span,
    relation: Relation,
    symbols: &Symbols,
) -> Known {
    let plain = terms.iter().fold(constant, |sum, (weight, it)| sum + *weight * it.range);
    if let Some(truth) = truth(plain, relation) {
        return Known::Truth(truth);
    }
    let mut sum = Value::sum(terms, constant);
    if truth(sum.range, relation).is_none() {
        sum = symbols.outer(&sum).into_owned();
        sum.range = symbols.range_of(&sum).unwrap_or(sum.range);
    }
    if truth(sum.range, relation).is_none() {
        symbols.trail.clear(&mut sum);
    }
    truth(sum.range, relation).map_or(Known::Open(sum), Known::Truth)
}

fn truth(range: Span, relation: Relation) -> Option<bool> {
    let (holds, fails) = match relation {
        Relation::AtLeast => (range.is_at_least_zero(), (-range).is_above_zero()),
        Relation::Above => (range.is_above_zero(), (-range).is_at_least_zero()),
        Relation::Equal => (range == Span::ZERO, range.is_above_zero() || (-range).is_above_zero()),
    };
    (holds || fails).then_some(holds)
}
