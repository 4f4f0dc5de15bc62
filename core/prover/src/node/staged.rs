//! Has a sweep summarise each of a node's rows about deep terms as a row about the variables.

use std::sync::Arc;

use opacert_kernel::{Linear, Term};

use super::{End, Node, Split};
use crate::atoms::Atoms;
use crate::fact::Fact;
use crate::givens::{Given, Givens, Role};
use crate::outcome::{Reason, Stop};
use crate::sweep::{Copies, Sweep, refute_at_the_corner};

/// A sweep is made afresh once a variable's range has shrunk to this share.
const SHRUNK: f64 = 0.8;

impl<'a> Node<'a> {
    pub(super) fn is_deep(&self, fact: &Fact) -> bool {
        self.stages.is_some_and(|stages| stages.is_deep(self.table, self.entry_of(fact)))
    }

    fn entry_of(&self, fact: &Fact) -> Term {
        self.table.formula(fact.statement()).entry()
    }

    pub(super) fn set_deep_facts_aside(&mut self, new: &mut Givens) {
        let deep: Vec<Given> = new.rows.extract_if(.., |row| self.is_deep(&row.fact)).collect();
        for row in deep {
            self.deep.rows.extend(row.facts().map(|it| (Given::new(it.clone(), row.role), false)));
        }
    }

    /// Before a goal is split into its cases.
    pub(super) fn share_a_sweep(&mut self, goal: &Fact) -> Result<(), End> {
        let is_due = self.deep.sweep.is_none() && self.is_deep(goal);
        if is_due { self.start_a_sweep(Some(goal)) } else { Ok(()) }
    }

    /// Says whether there are new facts to settle.
    pub(super) fn summarise_goals(&mut self, stop: Stop) -> Result<bool, End> {
        self.summarise(|row| row.role == Role::Goal, stop)
    }

    /// For a node that its summaries have not closed: tries the corner, then the premises, and then
    /// narrower ranges. Says whether there are new facts to settle.
    pub(super) fn summarise_further(
        &mut self,
        may_sweep_again: &mut bool,
        stop: Stop,
    ) -> Result<bool, End> {
        if self.deep.rows.is_empty() {
            return Ok(false);
        }
        if !std::mem::replace(&mut self.deep.has_tried_the_corner, true) {
            self.try_the_corner(stop)?;
        }
        if self.summarise(|_| true, stop)? {
            return Ok(true);
        }
        self.narrow_leaves()?;
        let has_shrunk = |(span, width): &(usize, f64)| {
            self.atoms.relaxation.spans[*span].width() < SHRUNK * width
        };
        if !std::mem::take(may_sweep_again) || !self.deep.leaves.iter().any(has_shrunk) {
            return Ok(false);
        }
        self.start_a_sweep(None)?;
        self.summarise_goals(stop)
    }

    /// Halves the variable that the sweep blames most.
    pub(super) fn split_for_sweep(&self, point: &[f64]) -> Option<Split> {
        let (sweep, relaxation) = (self.deep.sweep()?, &self.atoms.relaxation);
        let blame = |(span, swept): &(usize, f64)| {
            let (now, column) = (&relaxation.spans[*span], relaxation.spans[*span].column?);
            let blame = sweep.blame(relaxation.term(column)) * now.width() / swept;
            // The condition of an `if` is no argument, so the widest range is the last resort.
            self.is_splittable(*span).then(|| (blame + now.width() / now.first_width, *span))
        };
        let (_, span) =
            self.deep.leaves.iter().filter_map(blame).max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(self.near_middle(span, point))
    }

    fn summarise(&mut self, is_due: impl Fn(&Given) -> bool, stop: Stop) -> Result<bool, End> {
        let is_due = |(row, is_summarised): &(Given, bool)| !is_summarised && is_due(row);
        if !self.deep.rows.iter().any(is_due) {
            return Ok(false);
        }
        if self.deep.sweep.is_none() {
            self.start_a_sweep(None)?;
        }
        let mut sweep = self.deep.sweep().expect("it has been started");
        for (row, _) in self.deep.rows.iter().filter(|row| is_due(row)) {
            // That the decoy crosses a wall and the secret run does not is about their gap.
            let gaps = self.deep.goals().filter(|_| row.role != Role::Goal);
            let gaps: Vec<Fact> =
                gaps.filter_map(|goal| sweep.gap_between(&row.fact, goal)).collect();
            for fact in gaps.iter().chain([&row.fact]) {
                self.incoming.extend(sweep.summary(fact, stop).map(|it| Given::new(it, row.role)));
            }
        }
        drop(sweep);
        self.deep.rows.iter_mut().for_each(|row| row.1 |= is_due(row));
        Ok(true)
    }

    fn try_the_corner(&self, stop: Stop) -> Result<(), Fact> {
        let is_tight =
            |goal: &&Fact| self.deep.sweep().is_some_and(|it| it.is_tight_at_the_corner(goal));
        let refuted = |goal| refute_at_the_corner(self.variables()?, goal, stop);
        self.deep.goals().find(is_tight).and_then(refuted).map_or(Ok(()), Err)
    }

    /// From the present ranges. `cases` is a goal that is about to be split.
    fn start_a_sweep(&mut self, cases: Option<&Fact>) -> Result<(), End> {
        let gives_up = || End::Undecided(Reason::TooLarge);
        self.find_bounds();
        if self.atoms.relaxation.has_open_columns()
            || !self.stages.is_some_and(|it| it.take_a_sweep())
        {
            return Err(gives_up());
        }
        if self.deep.sweep.is_none() {
            let facts = self.deep.rows.iter().map(|(row, _)| &row.fact).chain(cases);
            let roots = facts.map(|fact| self.entry_of(fact)).collect();
            self.deep.copies = Copies::find(self.table, &self.query.variables, roots);
            self.add_leaves();
            self.narrow_leaves()?;
        }
        let (mut atoms, spans) =
            (self.variables().ok_or_else(gives_up)?, &self.atoms.relaxation.spans);
        let mut gaps = Vec::new();
        for (pair, span) in &self.deep.gaps {
            let gap =
                atoms.relaxation.add_span(spans[*span].form.exact.clone()).ok_or_else(gives_up)?;
            atoms.relaxation.improve_both(gap, spans[*span].bounds.clone());
            gaps.push((*pair, gap));
        }
        self.deep.sweep = Some(Arc::new(Sweep::new(atoms, self.deep.copies.clone(), &gaps).into()));
        self.deep.has_tried_the_corner = false;
        self.deep.leaves.iter_mut().for_each(|(span, width)| *width = spans[*span].width());
        self.deep.rows.iter_mut().for_each(|(_, is_summarised)| *is_summarised = false);
        Ok(())
    }

    /// New columns for the variables alone, in their present ranges.
    fn variables(&self) -> Option<Atoms<'a>> {
        let mut atoms = Atoms::new(self.table, self.depth + 1);
        for (column, _) in self.atoms.variables() {
            self.atoms.relaxation.column(column).facts().iter().for_each(|bound| atoms.hint(bound));
            atoms.activate(self.atoms.relaxation.term(column))?;
        }
        Some(atoms)
    }

    fn add_leaves(&mut self) {
        for (column, _) in Vec::from_iter(self.atoms.variables()) {
            let (relaxation, deep) = (&mut self.atoms.relaxation, &mut self.deep);
            let term = relaxation.term(column);
            deep.leaves.push((relaxation.span_of(column), 0.0));
            if let Some(copy) = deep.copies.of(term).filter(|copy| *copy > term)
                && let Some(gap) = relaxation.add_span(Linear::from(term).minus(&copy.into()))
            {
                deep.leaves.push((gap, 0.0));
                deep.gaps.push(([term, copy], gap));
            }
        }
    }

    fn narrow_leaves(&mut self) -> Result<(), Fact> {
        self.tighten_spans(self.deep.leaves.iter().map(|it| it.0).collect())
    }
}
