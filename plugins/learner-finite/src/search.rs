//! The subset construction, breadth first, so that the first leak is a shortest one.

use std::collections::BTreeMap;

use opacert_model::{Estimate, FiniteSystem, Observer, Unlisted, Witness};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::estimates::Estimates;

pub enum End {
    Paused,
    TooLarge,
    Opaque(Observer),
    Leaks(Witness),
}

pub struct Search {
    pub system: FiniteSystem,
    pub estimates: Estimates,
    /// For each estimate but the first ones: the one that led to it, and what was seen of the input.
    origins: Vec<Option<(usize, usize)>>,
    /// So many have their `next`.
    expanded: usize,
    /// The first that has no decoy after the moment.
    leak: Option<usize>,
}

impl Search {
    pub fn new(mut system: FiniteSystem) -> Result<Self, Unlisted> {
        let starts = system.starts()?;
        let mut search = Self {
            system,
            estimates: Estimates::default(),
            origins: Vec::new(),
            expanded: 0,
            leak: None,
        };
        search.serve(&starts, &starts, None)?;
        Ok(search)
    }

    /// Goes on for about so much work, and up to so many estimates.
    pub fn advance(&mut self, work: usize, limit: usize) -> Result<End, Unlisted> {
        let pause_at = self.system.work_left.saturating_sub(work);
        loop {
            if let Some(leak) = self.leak {
                return self.witness(leak).map(End::Leaks);
            } else if self.estimates.all.len() > limit {
                return Ok(End::TooLarge);
            } else if self.expanded == self.estimates.all.len() {
                return Ok(End::Opaque(self.observer()));
            } else if self.system.work_left < pause_at {
                return Ok(End::Paused);
            }
            self.estimates.all[self.expanded].next = self.expand(self.expanded)?;
            self.expanded += 1;
        }
    }

    /// The estimates that serve after a step from this one.
    fn expand(&mut self, index: usize) -> Result<Vec<usize>, Unlisted> {
        let (Estimate { age, step, runs, decoys, .. }, problem) =
            (&self.estimates.all[index], &self.system.problem);
        if problem.horizon == Some(*step) || problem.notion.ages_after(*age).is_empty() {
            return Ok(Vec::new());
        }
        let reached = self.system.successors(decoys)?;
        let states = if runs == decoys { reached.clone() } else { self.system.successors(runs)? };
        let mut next = Vec::new();
        for (seen, states) in states {
            let decoys = reached.get(&seen).map_or(&[][..], Vec::as_slice);
            next.extend(self.serve(&states, decoys, Some((index, seen)))?);
        }
        next.sort_unstable();
        next.dedup();
        Ok(next)
    }

    /// Finds or adds estimates for runs that get to these states while their decoys get to those.
    fn serve(
        &mut self,
        states: &[usize],
        decoys: &[usize],
        origin: Option<(usize, usize)>,
    ) -> Result<Vec<usize>, Unlisted> {
        let before = origin.map(|(index, _)| &self.estimates.all[index]);
        let (age, step) = before.map_or((-1, 0), |it| (it.age, it.step + 1));
        let mut serving = Vec::new();
        for age in self.system.problem.notion.ages_after(age) {
            for wanted in self.wanted(states, decoys, age)? {
                serving.extend(self.estimates.serve(Estimate { step, ..wanted }));
                if let Some(new) = self.estimates.all.get(self.origins.len()) {
                    let leaks = new.age >= 0 && new.decoys.is_empty();
                    self.leak = self.leak.or(leaks.then_some(self.origins.len()));
                    self.origins.push(origin);
                }
            }
        }
        Ok(serving)
    }

    /// One estimate for each set of decoys that some of the states keep at this age.
    fn wanted(
        &mut self,
        states: &[usize],
        decoys: &[usize],
        age: i64,
    ) -> Result<Vec<Estimate>, Unlisted> {
        let estimate =
            |age, runs, decoys| Estimate { age, step: 0, runs, decoys, next: Vec::new() };
        let (mut wanted, mut by_output) = (Vec::new(), BTreeMap::<_, Vec<usize>>::new());
        for &number in states {
            let state = self.system.state(number);
            if !state.is_in_window || age == 0 && !state.is_secret {
                continue;
            }
            // A decoy that has met the run after the moment can stay with it, and no other is needed.
            match age > 0 && decoys.binary_search(&number).is_ok() {
                true => wanted.push(estimate(1, vec![number], vec![number])),
                false => by_output.entry(state.output).or_default().push(number),
            }
        }
        let mut by_decoys = BTreeMap::<_, Vec<usize>>::new();
        for runs in by_output.into_values() {
            let mut close = self.system.close_to(runs[0], decoys)?;
            close.retain(|decoy| age != 0 || self.system.state(*decoy).is_non_secret);
            if self.system.problem.notion.ages_after(age).is_empty() {
                // No step follows, so any one decoy will do.
                close.truncate(1);
            }
            by_decoys.entry(close).or_default().extend(runs);
        }
        for (decoys, mut runs) in by_decoys {
            runs.sort_unstable();
            wanted.push(estimate(age, runs, decoys));
        }
        Ok(wanted)
    }

    /// A run to that estimate, found backwards.
    fn witness(&mut self, mut index: usize) -> Result<Witness, Unlisted> {
        let all = &self.estimates.all;
        let secret_step = std::iter::successors(Some(index), |it| Some(self.origins[*it]?.0))
            .find(|it| all[*it].age == 0)
            .map(|it| all[it].step);
        let (mut state, mut inputs) = (all[index].runs[0], Vec::new());
        while let Some((before, seen)) = self.origins[index] {
            let (earlier, input) = self.system.predecessor(&all[before].runs, seen, state)?;
            inputs.push(input);
            (index, state) = (before, earlier);
        }
        inputs.reverse();
        Ok(Witness { start: self.system.state(state).point.clone(), inputs, secret_step })
    }

    /// It lists only the states that an estimate has, in the order of their values.
    fn observer(&self) -> Observer {
        let mut estimates = self.estimates.all.clone();
        let used = estimates.iter().flat_map(|it| it.runs.iter().chain(&it.decoys));
        let mut listed = Vec::from_iter(used.copied().collect::<FxHashSet<_>>());
        listed.sort_by_key(|it| &self.system.state(*it).point);
        let positions: FxHashMap<usize, usize> = listed.iter().copied().zip(0..).collect();
        for set in estimates.iter_mut().flat_map(|it| [&mut it.runs, &mut it.decoys]) {
            set.iter_mut().for_each(|state| *state = positions[state]);
            set.sort_unstable();
        }
        Observer {
            states: listed.iter().map(|it| self.system.state(*it).point.clone()).collect(),
            estimates,
        }
    }
}
