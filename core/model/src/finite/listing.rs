//! What makes evidence about a finite system valid, by going through its states.

use std::sync::Mutex;

use super::choices::as_set;
use crate::{
    Estimate, Evidence, FiniteSystem, Named, Obligation, Observer, Problem, Rational, Unlisted,
    Variable, Witness,
};

/// The evidence that some queries are about. They share what is found out about the system.
#[derive(Debug)]
pub struct Listing {
    evidence: Evidence,
    system: Mutex<FiniteSystem>,
}

/// Where an obligation fails, if it does.
type Found = Result<Option<Vec<Named<Rational>>>, Unlisted>;

impl Listing {
    pub(crate) fn new(problem: &Problem, evidence: Evidence) -> Result<Self, Unlisted> {
        Ok(Self { evidence, system: FiniteSystem::of(problem)?.into() })
    }

    /// Decides one obligation within so much work.
    pub(crate) fn refute(&self, obligation: Obligation, work: usize) -> Found {
        let system = &mut *self.system.lock().expect("listing does not panic");
        system.work_left = work;
        Ok(match &self.evidence {
            Evidence::Observer(observer) => Checker::new(system, observer)?.refute(obligation)?,
            Evidence::Witness(run) if obligation == Obligation::SecretRun => {
                match system.secret_run(run) {
                    Err(Unlisted::NotARun) => Some(Vec::new()),
                    found => found.map(|_| None)?,
                }
            }
            Evidence::Witness(run) => {
                system.decoy_for(run)?.map(|it| named_run(&system.problem, &it))
            }
            _ => unreachable!("no other evidence is listed"),
        })
    }
}

/// Has the observer's estimates with the system's own numbers for the states.
struct Checker<'a> {
    system: &'a mut FiniteSystem,
    estimates: Vec<Estimate>,
}

impl<'a> Checker<'a> {
    fn new(system: &'a mut FiniteSystem, observer: &Observer) -> Result<Self, Unlisted> {
        let numbers = observer.states.iter().map(|point| system.number(point.clone()));
        let numbers = numbers.collect::<Result<Vec<_>, _>>()?;
        let set = |states: &[usize]| as_set(states.iter().map(|at| numbers[*at]).collect());
        let own = |it: &Estimate| Estimate {
            runs: set(&it.runs),
            decoys: set(&it.decoys),
            next: it.next.clone(),
            ..*it
        };
        Ok(Self { estimates: observer.estimates.iter().map(own).collect(), system })
    }

    fn refute(mut self, obligation: Obligation) -> Found {
        if obligation == Obligation::StartTracked {
            let (starts, all) = (self.system.starts()?, Vec::from_iter(0..self.estimates.len()));
            return Ok(self.unserved(&starts, &starts, -1, 0, &all).map(|it| self.named(it, "")));
        }
        for index in 0..self.estimates.len() {
            let Estimate { age, decoys, .. } = &self.estimates[index];
            let found = match obligation {
                Obligation::OutputsClose => self.far_pair(index)?,
                Obligation::SecretMasked => {
                    let mut unmasked =
                        decoys.iter().filter(|it| !self.system.state(**it).is_non_secret);
                    unmasked.next().filter(|_| *age == 0).map(|it| self.named(*it, "_hat"))
                }
                Obligation::DecoyExists => (*age >= 0 && decoys.is_empty()).then(Vec::new),
                _ => self.unserved_step(index)?,
            };
            if let Some(found) = found {
                let estimate = Named { name: "estimate".into(), value: (index as i64).into() };
                return Ok(Some([vec![estimate], found].concat()));
            }
        }
        Ok(None)
    }

    fn far_pair(&mut self, index: usize) -> Found {
        let Estimate { runs, decoys, .. } = &self.estimates[index];
        let [runs, decoys] = [runs, decoys].map(|states| {
            let mut one_for_each_output = states.clone();
            one_for_each_output.sort_unstable_by_key(|it| self.system.state(*it).output);
            one_for_each_output.dedup_by_key(|it| self.system.state(*it).output);
            one_for_each_output
        });
        for (&state, &decoy) in
            runs.iter().flat_map(|it| decoys.iter().map(move |decoy| (it, decoy)))
        {
            if !self.system.are_close(state, decoy)? {
                return Ok(Some([self.named(state, ""), self.named(decoy, "_hat")].concat()));
            }
        }
        Ok(None)
    }

    fn unserved_step(&mut self, index: usize) -> Found {
        let Estimate { age, step, runs, decoys, next } = &self.estimates[index];
        let Problem { notion, horizon, .. } = self.system.problem;
        if horizon.is_some_and(|last| *step >= last) || notion.ages_after(*age).is_empty() {
            return Ok(None);
        }
        let reached = self.system.successors(decoys)?;
        let found = self.system.successors(runs)?.into_iter().find_map(|(seen, states)| {
            let decoys = reached.get(&seen).map_or(&[][..], Vec::as_slice);
            self.unserved(&states, decoys, *age, step + 1, next)
        });
        Ok(found.map(|state| self.named(state, " next")))
    }

    /// One of the states in W for which, at some age that can follow this one, no candidate serves
    /// that begins by this step and has only decoys among these.
    fn unserved(
        &self,
        states: &[usize],
        decoys: &[usize],
        age: i64,
        step: usize,
        candidates: &[usize],
    ) -> Option<usize> {
        let is_among = |decoy: &usize| decoys.binary_search(decoy).is_ok();
        self.system.problem.notion.ages_after(age).find_map(|age| {
            let serving = candidates.iter().map(|at| &self.estimates[*at]);
            let serving = serving
                .filter(|it| it.serves(age) && it.step <= step && it.decoys.iter().all(is_among));
            let served = as_set(serving.flat_map(|it| &it.runs).collect());
            states.iter().copied().find(|number| {
                let state = self.system.state(*number);
                state.is_in_window
                    && (age != 0 || state.is_secret)
                    && served.binary_search(&number).is_err()
            })
        })
    }

    fn named(&self, state: usize, suffix: &str) -> Vec<Named<Rational>> {
        named(&self.system.problem.states, suffix, &self.system.state(state).point)
    }
}

fn named_run(problem: &Problem, decoy: &Witness) -> Vec<Named<Rational>> {
    let steps = decoy.inputs.iter().enumerate();
    let inputs =
        steps.flat_map(|(step, input)| named(&problem.inputs, &format!("_hat[{step}]"), input));
    named(&problem.states, "_hat[0]", &decoy.start).into_iter().chain(inputs).collect()
}

fn named(like: &[Variable], suffix: &str, values: &[Rational]) -> Vec<Named<Rational>> {
    let name = |(like, value): (&Variable, &Rational)| Named {
        name: format!("{}{suffix}", like.name),
        value: value.clone(),
    };
    like.iter().zip(values).map(name).collect()
}
