//! Affine maps that carry every run of the system to another run.
//!
//! Shifts, mirror images and mixtures with an equilibrium are such maps. With the decoy at
//! `x + M·x + c` and its input at `u + N·(terms of the step) + w`, comparing the coefficients of the
//! two steps gives linear equations in `M`, `c`, `N` and `w`. Their solutions are the family.

use std::collections::{BTreeMap, BTreeSet};

use opacert_lp::{Affine, Equations, Form, Linear, Vector};
use opacert_model::{Cond, Expr, Graph, Node, Rational};

use super::{Decoy, Parameters};
use crate::algebra::{slope_in, total};
use crate::plant::PlantPair;

/// Past this many states, the decoy's states are each a function of their own original only.
const MOST_COUPLED_STATES: usize = 7;
const MOST_ATOMS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AffineImage {
    /// Each of the decoy's states may depend on all the states.
    pub coupled: bool,
    /// Nonlinear terms that the inputs can cancel are left out, for a steering law to see to.
    pub cancels: bool,
}

/// By how much a formula differs between the decoy and the secret run. Each term is an atom, or else
/// 1, times an unknown.
type Change = Linear<(Option<Expr>, usize)>;

/// An unknown times a form.
fn multiple(unknown: usize, form: &Form) -> Change {
    let terms = form.weights.iter().map(|(atom, weight)| ((Some(*atom), unknown), weight.clone()));
    terms.chain([((None, unknown), form.constant.clone())]).collect()
}

/// The combination of unknowns that multiplies each atom.
fn by_atom(change: Change) -> BTreeMap<Option<Expr>, Vector> {
    let mut all = BTreeMap::<_, Vector>::new();
    for ((atom, unknown), weight) in change.weights {
        all.entry(atom).or_default().insert(unknown, weight);
    }
    all
}

struct Builder<'a> {
    plant: &'a PlantPair,
    graph: &'a mut Graph,
    equations: Equations,
    /// How large each unknown may be.
    sizes: Vec<f64>,
    changes: BTreeMap<Expr, Change>,
}

impl AffineImage {
    /// `None` if the variant adds nothing for this plant.
    pub fn family(
        self,
        plant: &PlantPair,
        graph: &mut Graph,
        parameters: &mut Parameters,
    ) -> Option<Decoy> {
        let rows: Vec<Form> = plant.secret.next.iter().map(|next| Form::of(graph, *next)).collect();
        let atoms: BTreeSet<Expr> =
            rows.iter().flat_map(|row| row.weights.keys().copied()).collect();
        if atoms.len() > MOST_ATOMS
            || self.coupled && !(2..=MOST_COUPLED_STATES).contains(&rows.len())
        {
            return None;
        }
        let (free_rows, cancelled) = match self.cancels {
            true => cancellable(plant, graph, &rows, &atoms)?,
            false => Default::default(),
        };
        let mut builder = Builder {
            plant,
            graph,
            equations: Equations::default(),
            sizes: Vec::new(),
            changes: BTreeMap::new(),
        };
        let map = builder.declare(&rows, &atoms, self.coupled);
        builder.changes.extend(cancelled.into_iter().map(|atom| (atom, Change::default())));
        for state in plant.states().filter(|state| !free_rows.contains(state)) {
            let mut mismatch = builder.change(plant.secret.next[state]);
            for (after, unknown) in &map[state] {
                mismatch.add(&-Rational::ONE, &multiple(*unknown, after));
            }
            builder.vanish(mismatch);
        }
        let mut free = BTreeMap::new();
        let [anchor, input]: [Vec<Expr>; 2] = [&plant.secret.state, &plant.input]
            .map(|all| all.iter().map(|it| builder.image(*it, &mut free, parameters)).collect());
        (anchor != plant.secret.state).then(|| Decoy::anchored_at(anchor, input))
    }
}

/// The steps that have an input to themselves, and the nonlinear atoms that the inputs can cancel.
fn cancellable(
    plant: &PlantPair,
    graph: &mut Graph,
    rows: &[Form],
    atoms: &BTreeSet<Expr>,
) -> Option<(Vec<usize>, Vec<Expr>)> {
    let column = |atom: &Expr| -> Vector {
        let weight = |state: usize| Some((state, rows[state].weights.get(atom)?.clone()));
        plant.states().filter_map(weight).collect()
    };
    let (mut free_rows, mut reach) = (Vec::new(), Equations::default());
    for input in plant.steerable() {
        match plant.readers(input)[..] {
            [only] if slope_in(graph, plant.secret.next[only], input, true).is_some() => {
                free_rows.push(only)
            }
            _ => reach.add(&column(&graph.variable(input))),
        }
    }
    free_rows.iter().for_each(|state| reach.add(&[(*state, Rational::ONE)].into()));
    let curved = atoms.iter().filter(|atom| !matches!(graph.node(atom.0), Node::Variable(_)));
    let is_in_free_row =
        curved.clone().any(|atom| free_rows.iter().any(|it| rows[*it].weights.contains_key(atom)));
    let cancelled: Vec<Expr> = curved.filter(|atom| reach.spans(&column(atom))).copied().collect();
    (!cancelled.is_empty() || is_in_free_row).then_some((free_rows, cancelled))
}

impl Builder<'_> {
    fn unknown(&mut self, size: f64) -> usize {
        self.sizes.push(size);
        self.sizes.len() - 1
    }

    /// Gives each state and input its change. Returns each state's unknowns, beside the next
    /// values of what they multiply.
    fn declare(
        &mut self,
        rows: &[Form],
        atoms: &BTreeSet<Expr>,
        coupled: bool,
    ) -> Vec<Vec<(Form, usize)>> {
        let plant = self.plant;
        let mut map = Vec::new();
        for state in plant.states() {
            let others = plant.states().filter(|other| coupled && *other != state);
            let sources: Vec<usize> = [state].into_iter().chain(others).collect();
            let terms: Vec<Expr> =
                sources.iter().map(|source| plant.secret.state[*source]).collect();
            let unknowns = self.vary(state, &terms);
            if plant.is_discrete(state) && !plant.telling_states().contains(&state) {
                self.keep(plant.secret.state[state]);
            }
            let after = sources.iter().map(|source| rows[*source].clone());
            map.push(after.chain([Form::constant(Rational::ONE)]).zip(unknowns).collect());
        }
        for input in plant.steerable() {
            let mut near: BTreeSet<Expr> = if coupled { atoms.clone() } else { BTreeSet::new() };
            for state in plant.readers(input) {
                near.extend(rows[state].weights.keys().chain([&plant.secret.state[state]]));
            }
            let own = self.graph.variable(input);
            let terms: Vec<Expr> =
                [own].into_iter().chain(near.into_iter().filter(|atom| *atom != own)).collect();
            self.vary(input, &terms);
        }
        map
    }

    /// Lets a variable change by any combination of the terms and a constant; returns the unknowns.
    fn vary(&mut self, variable: usize, terms: &[Expr]) -> Vec<usize> {
        let (lower, upper) = self.plant.ranges[variable];
        let (mut change, mut unknowns) = (Change::default(), Vec::new());
        let mut constant_size = 2.0 * lower.abs().max(upper.abs()).max(self.plant.width(variable));
        for term in terms {
            let (lower, upper) = self.plant.range_of(self.graph, *term).unwrap_or((0.0, 1.0));
            let size =
                2.0 * self.plant.width(variable) / if upper > lower { upper - lower } else { 1.0 };
            let size = if *term == self.graph.variable(variable) { size } else { 8.0 * size };
            constant_size += size * lower.abs().max(upper.abs());
            let unknown = self.unknown(size);
            unknowns.push(unknown);
            change.add(&Rational::ONE, &multiple(unknown, &Form::of(self.graph, *term)));
        }
        let unknown = self.unknown(constant_size);
        unknowns.push(unknown);
        change.add(&Rational::ONE, &Change::term((None, unknown)));
        self.changes.insert(self.graph.variable(variable), change);
        unknowns
    }

    fn vanish(&mut self, change: Change) {
        by_atom(change).values().for_each(|unknowns| self.equations.add(unknowns));
    }

    /// Demands that a formula changes by an unknown multiple of itself, with the same unknown for
    /// each of those given, and returns that unknown.
    fn stretch(&mut self, values: &[Expr]) -> usize {
        let factor = self.unknown(2.0);
        for value in values {
            let mismatch =
                self.change(*value).minus(&multiple(factor, &Form::of(self.graph, *value)));
            self.vanish(mismatch);
        }
        factor
    }

    /// The change of a formula, under equations that make it linear in the unknowns.
    fn change(&mut self, value: Expr) -> Change {
        if let Some(known) = self.changes.get(&value) {
            return known.clone();
        }
        let mut change = Change::default();
        match self.graph.node(value.0).clone() {
            Node::Sum(terms, _) => {
                terms.iter().for_each(|(weight, term)| change.add(weight, &self.change(*term)))
            }
            Node::Apply(_, argument) => self.keep(argument),
            Node::Product(a, b) => {
                let rank = |factor: Expr| {
                    Affine::of(self.graph, factor).map(|affine| {
                        affine.weights.keys().all(|index| self.plant.states().contains(index))
                    })
                };
                let (moved, kept) = if rank(a) >= rank(b) { (a, b) } else { (b, a) };
                self.keep(kept);
                change = multiple(self.stretch(&[moved]), &Form::of(self.graph, value));
            }
            Node::Max(parts) => change = self.selection(value, &parts),
            Node::If(condition, a, b) => {
                self.keep_truth(condition);
                change = self.selection(value, &[b, a]);
            }
            _ => {}
        }
        self.changes.insert(value, change.clone());
        change
    }

    fn keep(&mut self, value: Expr) {
        let change = self.change(value);
        self.vanish(change);
    }

    fn keep_truth(&mut self, condition: Cond) {
        match self.graph.node(condition.0) {
            Node::Compare(value, _) => _ = self.stretch(&[*value]),
            node => node.children().into_iter().for_each(|part| self.keep_truth(Cond(part))),
        }
    }

    /// The change of a formula that is one of its options, if their differences stretch alike.
    fn selection(&mut self, whole: Expr, options: &[Expr]) -> Change {
        let leads: Vec<Expr> =
            options[1..].iter().map(|option| self.graph.difference(*option, options[0])).collect();
        let factor = self.stretch(&leads);
        let (change, lead) = (self.change(options[0]), self.graph.difference(whole, options[0]));
        change.plus(&Rational::ONE, &multiple(factor, &Form::of(self.graph, lead)))
    }

    /// A variable plus its change, with a parameter for each unknown that the equations leave free.
    fn image(
        &mut self,
        variable: Expr,
        free: &mut BTreeMap<usize, Expr>,
        parameters: &mut Parameters,
    ) -> Expr {
        let mut terms = vec![variable];
        for (atom, unknowns) in by_atom(self.change(variable)) {
            let mut solution = Vec::new();
            for (unknown, weight) in unknowns {
                for (unknown, share) in self.equations.solution(unknown) {
                    let size = self.sizes[unknown];
                    let parameter = free
                        .entry(unknown)
                        .or_insert_with(|| parameters.add(self.graph, -size, size));
                    solution.push((&weight * share, *parameter));
                }
            }
            if !solution.is_empty() {
                let coefficient = self.graph.sum(solution, Rational::ZERO);
                terms.push(atom.map_or(coefficient, |atom| self.graph.product(coefficient, atom)));
            }
        }
        total(self.graph, terms)
    }
}
