//! Takes facts apart into inequalities, equalities and disjunctions.

use opacert_kernel::{Inequality, Shape, Statement, Table, Term, rules};
use opacert_model::Rational;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fact::{Fact, Rule};
use crate::tuning::MAX_UNFOLDED_DEPTH;

/// Where a fact comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It says that the conclusion fails.
    Goal,
    Premise,
    /// It is true of a term whatever the query says, and can be had again.
    Definition,
    /// One side of a split at which nothing jumps, so that its strictness hardly matters.
    Branch,
}

impl Role {
    /// The role of one alternative of a disjunction.
    pub fn once_chosen(self) -> Self {
        if self == Self::Goal { Self::Goal } else { Self::Premise }
    }
}

#[derive(Clone)]
pub struct Given {
    pub fact: Fact,
    /// The other half of an equality: the same sum, negated.
    pub opposite: Option<Fact>,
    pub role: Role,
}

impl Given {
    pub fn new(fact: Fact, role: Role) -> Self {
        Self { fact, opposite: None, role }
    }

    pub fn facts(&self) -> impl Iterator<Item = &Fact> {
        [&self.fact].into_iter().chain(&self.opposite)
    }
}

#[derive(Clone, Default)]
pub struct Givens {
    pub rows: Vec<Given>,
    pub disjunctions: Vec<Given>,
    /// Rows whose maximum has been unfolded. They still say something of its column, if it gets one.
    pub unfolded: Vec<Given>,
}

/// A row is compared with no more of the earlier ones in its direction.
const MOST_COMPARED: usize = 32;

/// Rows that are multiples of each other have the same direction.
type Direction = Vec<(Term, u32)>;

impl Givens {
    /// At this depth of the search. The error is a contradiction among the facts.
    pub fn from_facts(table: &Table, mut facts: Vec<Given>, depth: usize) -> Result<Self, Fact> {
        let mut givens = Self::default();
        let mut parallel = FxHashMap::default();
        let mut is_unfolded = Vec::new();
        while !facts.is_empty() {
            for given in std::mem::take(&mut facts) {
                for fact in given.facts().flat_map(|fact| fact.parts(table)) {
                    givens.sort_in(Given::new(fact, given.role), &mut parallel)?;
                }
            }
            // Only now: the halves of an equality must meet before either is unfolded.
            for row in &givens.rows[is_unfolded.len()..] {
                let cases = unfolded(table, row, depth);
                is_unfolded.push(cases.is_some());
                facts.extend(cases.map(|cases| Given::new(cases, row.role)));
            }
        }
        let mut is_unfolded = is_unfolded.into_iter();
        let is_kept = |row: &Given| is_unfolded.next() == Some(false) || row.opposite.is_some();
        (givens.rows, givens.unfolded) = givens.rows.into_iter().partition(is_kept);
        givens.strike_from_goals(table, depth)
    }

    /// Strikes out each way of failing that is the very opposite of another fact. That a mode stays
    /// on its values so takes one step, and not one for each pair of values.
    fn strike_from_goals(mut self, table: &Table, depth: usize) -> Result<Self, Fact> {
        let is_goal = |given: &Given| given.role == Role::Goal;
        let Some(place) = self.disjunctions.iter().position(is_goal) else { return Ok(self) };
        let goal = &self.disjunctions[place].fact;
        let mut open: FxHashSet<_> = goal.alternatives().iter().copied().collect();
        let others = self.rows.iter().chain(&self.disjunctions).flat_map(Given::facts);
        let denials = others.filter(|fact| open.remove(&!table.formula(fact.statement())));
        let denials: Vec<Fact> = denials.cloned().collect();
        if denials.is_empty() {
            return Ok(self);
        }
        let left = Given::new(goal.resolve(table, denials), Role::Goal);
        if open.len() > 1 {
            self.disjunctions[place] = left;
            return Ok(self);
        }
        self.disjunctions.remove(place);
        let mut again =
            Self::from_facts(table, [self.rows, self.disjunctions, vec![left]].concat(), depth)?;
        again.unfolded.append(&mut self.unfolded);
        Ok(again)
    }

    fn sort_in(
        &mut self,
        given: Given,
        parallel: &mut FxHashMap<Direction, Vec<usize>>,
    ) -> Result<(), Fact> {
        let inequality = match given.fact.statement() {
            statement if statement.is_contradiction() => return Err(given.fact),
            Statement::Inequality(inequality) if inequality.truth().is_none() => inequality,
            Statement::Any(_) => {
                self.disjunctions.push(given);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let others = parallel.entry(direction(inequality)).or_default();
        for other in others[others.len().saturating_sub(MOST_COMPARED)..].iter().copied() {
            if meet(&mut self.rows[other], &given)? {
                return Ok(());
            }
        }
        others.push(self.rows.len());
        self.rows.push(given);
        Ok(())
    }
}

fn direction(inequality: &Inequality) -> Direction {
    let terms = inequality.value.terms();
    let unit = terms[0].1.to_f64();
    terms
        .iter()
        .map(|(term, weight)| (*term, ((weight.to_f64() / unit) as f32).to_bits()))
        .collect()
}

/// Whether `new` adds nothing to `old`, once it has been made its other half if it is one.
fn meet(old: &mut Given, new: &Given) -> Result<bool, Fact> {
    let (a, b) = (old.fact.inequality(), new.fact.inequality());
    let ratio = &a.value.terms()[0].1 / &b.value.terms()[0].1;
    let rest = a.value.plus(&-&ratio, &b.value);
    let Some(gap) = rest.as_constant() else { return Ok(false) };
    if ratio.is_positive() {
        let is_implied = gap.is_negative() || (gap.is_zero() && (a.strict || !b.strict));
        return Ok(is_implied && new.role != Role::Goal);
    }
    if gap.is_negative() || (gap.is_zero() && (a.strict || b.strict)) {
        let premises = vec![(Rational::ONE, old.fact.clone()), (-ratio, new.fact.clone())];
        return Err(Fact::combination(premises));
    }
    if gap.is_zero() {
        old.opposite = Some(new.fact.scaled(-ratio));
    }
    Ok(gap.is_zero())
}

/// The row without its maximum, if it has just one and is better off so.
fn unfolded(table: &Table, row: &Given, depth: usize) -> Option<Fact> {
    let inequality = row.fact.inequality();
    let mut maxima = inequality.value.terms().iter().filter_map(|(term, weight)| {
        let Shape::Max(parts) = &*table.shape(*term) else { return None };
        Some((*term, weight, parts.len()))
    });
    let (term, weight, parts) = maxima.next()?;
    // A chord says more than a disjunction that has not been split yet.
    let splits_goal = row.role == Role::Goal && depth < MAX_UNFOLDED_DEPTH;
    let is_better = weight.is_negative() || splits_goal || parts > 2;
    if maxima.next().is_some() || row.opposite.is_some() || !is_better {
        return None;
    }
    let cases = rules::unfold(table, inequality, term).ok()?;
    Some(Fact::new(Rule::Unfold(term), vec![row.fact.clone()], cases))
}
