//! One branch of the search: what is given there, and what has been worked out from it.

mod counterexample;
mod deep;
mod nearby;
mod open;
mod polynomials;
mod refine;
mod split;
mod staged;
mod tighten;

use std::sync::Arc;

use opacert_kernel::rules::Side;
use opacert_kernel::{Inequality, Linear, Statement, Sums, Table, Term};
use opacert_model::{Counterexample, Query};
use opacert_numeric::decimal::shortest;

use self::deep::DeepRows;
pub use self::split::Split;
use crate::algebra::Algebra;
use crate::atoms::{Atoms, Kind};
use crate::choice::{Choice, Chosen};
use crate::fact::{Fact, Rule};
use crate::givens::{Given, Givens, Role};
use crate::outcome::Reason;
use crate::premises::Premises;
use crate::relaxation::Origin;
use crate::sampling::scale_of;
use crate::stages::Stages;
use crate::substitute::{rewritten, solutions};

/// Each round of substitution removes a term, but may bring in others.
const MAX_SUBSTITUTIONS: usize = 300;

/// How a branch ends.
pub enum End {
    /// With a contradiction.
    Closed(Fact),
    Refuted(Counterexample),
    Undecided(Reason),
}

impl From<Fact> for End {
    fn from(contradiction: Fact) -> Self {
        Self::Closed(contradiction)
    }
}

#[derive(Clone)]
pub struct Node<'a> {
    query: &'a Query,
    table: &'a Table,
    /// The number of open assumptions.
    pub depth: usize,
    /// Facts that have not been looked at yet.
    incoming: Vec<Given>,
    rows: Arc<Vec<Given>>,
    /// Rows that have a term without a column.
    waiting: Vec<Given>,
    /// The ways in which the conclusion can fail, which are split before anything else is done.
    goal: Option<Given>,
    choices: Vec<Choice>,
    chosen: Arc<Chosen>,
    /// The terms that have been substituted, in order, with their values.
    solved: Arc<Vec<(Term, Linear)>>,
    atoms: Atoms<'a>,
    algebra: Algebra,
    history: History,
    /// Set from the split of a wide goal until a case of it is entered.
    premises: Option<Arc<Premises>>,
    /// Set if the query's sums are staged.
    stages: Option<&'a Stages>,
    deep: DeepRows<'a>,
}

impl<'a> Node<'a> {
    pub fn root(query: &'a Query, table: &'a Table, stages: Option<&'a Stages>) -> Self {
        let sums = if stages.is_some() { Sums::Staged } else { Sums::Flattened };
        let [premise, goal] = opacert_kernel::lower(query, table, sums);
        let given = Fact::new(Rule::Given, Vec::new(), table.statement(table.all([premise, goal])));
        let goals = match table.statement(goal) {
            Statement::All(parts) => parts,
            _ => vec![goal],
        };
        let with_role = |fact: Fact| {
            let is_goal = goals.contains(&table.formula(fact.statement()));
            Given::new(fact, if is_goal { Role::Goal } else { Role::Premise })
        };
        let incoming = given.parts(table).into_iter().map(with_role).collect();
        Self { stages, ..Self::of(query, table, 0, incoming) }
    }

    /// One that has looked at none of its facts yet.
    fn of(query: &'a Query, table: &'a Table, depth: usize, incoming: Vec<Given>) -> Self {
        Self {
            query,
            table,
            depth,
            incoming,
            rows: Arc::default(),
            waiting: Vec::new(),
            goal: None,
            choices: Vec::new(),
            chosen: Arc::default(),
            solved: Arc::default(),
            atoms: Atoms::new(table, depth + 1),
            algebra: Algebra::default(),
            history: History::default(),
            premises: None,
            stages: None,
            deep: DeepRows::default(),
        }
    }

    /// One at the same place in the search, with only these facts.
    fn afresh(&self, incoming: Vec<Given>) -> Self {
        let (solved, stages) = (self.solved.clone(), self.stages);
        Self { solved, stages, ..Self::of(self.query, self.table, self.depth, incoming) }
    }

    /// Goes one level deeper.
    pub fn assume(&mut self, statement: Statement, role: Role) -> Fact {
        self.depth += 1;
        self.atoms.free_depth = self.depth + 1;
        let assumption = Fact::assume(self.depth, statement);
        self.incoming.push(Given::new(assumption.clone(), role));
        assumption
    }

    /// Looks only within a share of each variable's range around the point.
    pub fn confine(&mut self, point: &[f64], share: f64) {
        let mut bounds = Vec::new();
        for (index, (variable, centre)) in self.query.variables.iter().zip(point).enumerate() {
            let radius = shortest(share * scale_of(variable, *centre));
            let offset = Linear::from(self.table.variable(index)).shifted(-shortest(*centre));
            bounds.extend(
                [offset.negated(), offset]
                    .map(|side| self.table.at_least_zero(side.shifted(radius.clone()))),
            );
        }
        self.assume(self.table.statement(self.table.all(bounds)), Role::Premise);
    }

    /// The arguments' spans of the functions that have no bounds yet, if any row is waiting for one.
    fn dormant(&self) -> impl Iterator<Item = usize> {
        self.atoms.dormant.iter().filter(|_| !self.waiting.is_empty()).map(|(_, span)| *span)
    }

    /// Takes in the new facts, and all that follows from them without a linear program.
    fn settle(&mut self) -> Result<(), Fact> {
        let mut substitutions = 0;
        loop {
            let new =
                Givens::from_facts(self.table, std::mem::take(&mut self.incoming), self.depth)?;
            let may_substitute =
                substitutions < MAX_SUBSTITUTIONS && self.gains_by_substitution(&new);
            if may_substitute && self.substitute(&new) {
                substitutions += 1;
                continue;
            }
            self.take_in(new, may_substitute);
            self.atoms.propagate();
            self.atoms.relaxation.crossed_bounds().map_or(Ok(()), Err)?;
            self.prune_choices();
            if self.incoming.is_empty() {
                return Ok(());
            }
        }
    }

    /// A linear program copes with equalities, but it cannot see that equal arguments give equal values,
    /// nor that a mode's value settles an `if`.
    fn gains_by_substitution(&self, new: &Givens) -> bool {
        let fixes_a_term = |row: &Given| row.opposite.is_some() && row.fact.terms().len() == 1;
        let has_cases = self.choices.iter().any(|choice| choice.defines.is_some());
        self.history.is_fresh()
            || (has_cases && new.rows.iter().any(fixes_a_term))
            || !self.waiting.is_empty()
            || self.stages.is_some()
            || self.atoms.list.iter().any(|atom| atom.kind.is_nonlinear())
    }

    /// Starts afresh with the new equalities put in, if there are any.
    fn substitute(&mut self, new: &Givens) -> bool {
        if new.rows.iter().all(|row| row.opposite.is_none()) {
            return false;
        }
        let rows = self.rows.iter().chain(&new.rows).filter(|row| row.role != Role::Definition);
        let rows: Vec<Given> = rows.cloned().collect();
        let equalities =
            rows.iter().filter(|row| row.opposite.is_some() && !self.is_deep(&row.fact));
        let solutions = solutions(self.table, equalities);
        if solutions.is_empty() {
            return false;
        }
        let choices = std::mem::take(&mut self.choices).into_iter().map(|choice| choice.given);
        let disjunctions = choices.chain(self.goal.take()).chain(new.disjunctions.iter().cloned());
        let facts =
            rows.into_iter().chain(disjunctions.filter(|given| given.role != Role::Definition));
        let incoming = rewritten(self.table, &solutions, facts.collect());
        Arc::make_mut(&mut self.solved).extend(solutions.into_iter().map(|it| (it.term, it.value)));
        let (chosen, premises) = (self.chosen.clone(), self.premises.take());
        *self = Self { chosen, premises, ..self.afresh(incoming) };
        true
    }

    fn take_in(&mut self, mut new: Givens, may_substitute: bool) {
        if !new.rows.is_empty() {
            Arc::make_mut(&mut self.rows).extend(new.rows.iter().cloned());
        }
        self.set_deep_facts_aside(&mut new);
        let mut rows = std::mem::take(&mut self.waiting);
        rows.extend(new.rows);
        rows.iter().flat_map(Given::facts).for_each(|fact| self.atoms.hint(fact));
        if self.query.variables.iter().any(|variable| !variable.range.is_finite()) {
            rows.iter().for_each(|row| self.atoms.size_up(&row.fact));
        }
        // Rows about inner terms first: they narrow the ranges that the others' envelopes are made from.
        rows.sort_by_key(|row| row.fact.terms().next_back());
        self.atoms.forget_failures();
        let mut narrowed = Vec::new();
        for row in rows {
            self.add_row(row, &mut narrowed);
        }
        for row in new.unfolded {
            if self.atoms.relaxation.row_of(&row.fact.inequality().value).is_some() {
                self.add_row(row, &mut narrowed);
            }
        }
        if may_substitute {
            narrowed.sort_unstable();
            narrowed.dedup();
            narrowed.into_iter().for_each(|column| self.note_if_fixed(column));
        }
        let (mut goals, mut others): (Vec<_>, Vec<_>) =
            new.disjunctions.into_iter().partition(|given| given.role == Role::Goal);
        // Splitting several at once would multiply their cases.
        if goals.len() == 1 && self.goal.is_none() {
            self.goal = goals.pop();
        }
        others.append(&mut goals);
        others.retain(|given| !self.is_deep(&given.fact));
        for given in &others {
            self.atoms.activate_in(self.table.formula(given.fact.statement()));
        }
        let defining = |(term, cases)| (Given::new(cases, Role::Definition), Some(term));
        let definitions = self.atoms.disjunctions.drain(..).map(defining);
        for (given, term) in others.into_iter().map(|given| (given, None)).chain(definitions) {
            self.choices.push(Choice::new(self.table, &self.atoms.relaxation, given, term));
        }
    }

    fn add_row(&mut self, given: Given, narrowed: &mut Vec<usize>) {
        let Inequality { value, strict } = given.fact.inequality();
        let had_column =
            value.terms().iter().all(|(term, _)| self.atoms.relaxation.column_of(*term).is_some());
        let is_active = had_column || self.atoms.activate_all(value);
        let relaxation = &mut self.atoms.relaxation;
        let Some(row) = relaxation.row_of(value).filter(|_| is_active) else {
            self.waiting.push(given);
            return;
        };
        if let Some(contradiction) = relaxation.out_of_range(&given.fact, &row) {
            self.incoming.push(Given::new(contradiction, given.role));
            return;
        }
        narrowed.extend(relaxation.narrow_by(&given.fact, &row));
        if let Some(opposite) = &given.opposite
            && let Some(row) = relaxation.row_of(&opposite.inequality().value)
        {
            narrowed.extend(relaxation.narrow_by(opposite, &row));
        }
        if let [(column, _)] = row.weights[..] {
            // Substitution sees to any other term that an equality fixes.
            let is_product = matches!(*self.atoms.list[column].kind, Kind::Product(_));
            narrowed.extend(
                (!had_column && (given.opposite.is_none() || is_product)).then_some(column),
            );
            if given.opposite.is_none() && (!strict || given.role == Role::Branch) {
                return;
            }
        }
        relaxation.add(given.fact, given.opposite, Origin::Given(given.role));
    }

    /// Queues the equality of a column whose range has shrunk to a point.
    fn note_if_fixed(&mut self, column: usize) {
        let span = self.atoms.relaxation.column(column);
        if span.width() > 0.0 || span.exact_range().as_point().is_none() {
            return;
        }
        let facts = match &*self.atoms.list[column].kind {
            Kind::Product([a, b]) if a == b => {
                self.atoms.roots_of_zero(*a, &span.bounds[Side::Below as usize].fact)
            }
            Kind::Product(_) | Kind::Curve(_) => Vec::new(),
            _ => span.facts().into(),
        };
        self.incoming.extend(facts.into_iter().map(|fact| Given::new(fact, Role::Premise)));
    }

    /// Queues the alternatives that are the only ones left of their disjunctions.
    fn prune_choices(&mut self) {
        self.choices.retain_mut(|choice| {
            choice.prune(self.table, &self.atoms.relaxation, &self.chosen, self.depth + 1);
            let is_open = choice.alternatives.len() > 1;
            if !is_open {
                self.incoming
                    .push(Given::new(choice.given.fact.clone(), choice.given.role.once_chosen()));
            }
            is_open
        });
    }
}

/// What a node's ancestors have tried.
#[derive(Clone, Default)]
pub struct History {
    /// The nodes on the way here whose relaxation was solved, since the last fresh start.
    pub solved: usize,
    /// Polynomial reasoning is next tried when `solved` reaches this.
    pub algebra_due: usize,
    pub algebra_pause: usize,
}

impl History {
    pub fn is_fresh(&self) -> bool {
        self.solved == 0
    }
}

/// A column whose envelope is loose.
#[derive(Clone, Copy)]
pub struct Flaw {
    pub column: usize,
    /// Whether the relaxation's optimum makes use of the room.
    pub is_used: bool,
}
