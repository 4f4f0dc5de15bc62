//! Why some follower lasts, on the runs with some residues.
//!
//! Each duty that a follower was not seen to fail gets a potential of its own. If that leaves every
//! follower some risks, then of two each must be shown to last once the other is lost.

use opacert_model::Cond;
use opacert_numeric::conjuncts;

use super::aim::Scope;
use super::follower::{Fate, Follower};
use super::potentials::{Edge, Potential, System};
use super::space::Space;

pub struct Candidate<'a> {
    pub follower: &'a Follower,
    /// On the simulated runs with these residues.
    pub fates: Vec<Fate>,
}

/// A follower of the team.
#[derive(Clone)]
pub struct Member {
    pub place: usize,
    /// The duties that it may fail: at the start, and in a step.
    pub first_risks: Vec<Cond>,
    pub risks: Vec<Cond>,
    /// What is at most zero while it is alive: in any case, if the other is too, and if that is lost.
    pub always: Vec<Potential>,
    pub together: Vec<Potential>,
    pub alone: Vec<Potential>,
}

pub struct Argument {
    pub scope: Scope,
    /// One or two.
    pub team: Vec<Member>,
}

/// A team of two has the first candidate in it.
pub fn argue(space: &mut Space, scope: Scope, candidates: &[Candidate]) -> Option<Argument> {
    let mut search = ArgumentSearch { space, scope };
    let mut members = Vec::new();
    for (place, candidate) in candidates.iter().enumerate() {
        let member = search.assess(place, candidate);
        if member.first_risks.is_empty() && member.risks.is_empty() {
            return Some(Argument { scope, team: vec![member] });
        }
        members.push(member);
    }
    let (first, others) = members.split_first()?;
    others.iter().find_map(|other| {
        let mut team = vec![first.clone(), other.clone()];
        let [a, b] = [first, other].map(|member| &candidates[member.place]);
        let is_followed =
            a.fates.iter().zip(&b.fates).all(|(a, b)| [*a, *b].contains(&Fate::Lasts));
        (is_followed && search.one_begins(&[a.follower, b.follower])).then_some(())?;
        let sides = [(a.follower, b.follower, other), (b.follower, a.follower, first)];
        for (member, (follower, other, its)) in team.iter_mut().zip(sides) {
            for &risk in &member.risks {
                let mut both = search.outlasts(follower, risk, other, &its.risks)?;
                member.alone.extend(both.pop());
                member.together.extend(both.pop());
            }
        }
        Some(Argument { scope, team })
    })
}

struct ArgumentSearch<'s, 'a> {
    space: &'s mut Space<'a>,
    scope: Scope,
}

impl ArgumentSearch<'_, '_> {
    fn starts(&self) -> Vec<Cond> {
        vec![self.space.plant.secret.may_start, self.scope.starts, self.scope.holds]
    }

    /// The steps from where these followers are decoys.
    fn steps(&self, alive: &[&Follower]) -> Vec<Cond> {
        let Self { space, scope } = self;
        let sound = alive.iter().flat_map(|it| [it.course.is_near, it.is_sound]);
        [space.steps, scope.starts, scope.holds].into_iter().chain(sound).collect()
    }

    fn one_begins(&mut self, team: &[&Follower]) -> bool {
        let mut none = self.starts();
        none.extend(team.iter().map(|it| self.space.graph.not(it.begins)));
        !self.space.is_possible(none)
    }

    fn assess(&mut self, place: usize, Candidate { follower, fates }: &Candidate) -> Member {
        let (mut risks, mut always) = (Vec::new(), Vec::new());
        for &duty in &follower.duties {
            let fails = [self.steps(&[follower]), vec![self.space.graph.not(duty)]].concat();
            if fates.contains(&Fate::Fails(duty)) {
                risks.push(duty);
            } else if self.space.is_possible(fails.clone()) {
                let edges = vec![
                    Edge::new(&self.starts(), &[follower.begins], None, Some(0)),
                    Edge::new(&self.steps(&[follower]), &[duty], Some(0), Some(0)),
                    Edge::new(&fails, &[], Some(0), None),
                ];
                match System::new(self.space, &follower.memory, &[&[duty]], edges).solve(self.space)
                {
                    Some(potentials) => always.extend(potentials),
                    None => risks.push(duty),
                }
            }
        }
        let mut first_risks = conjuncts(&self.space.graph, follower.begins);
        first_risks.retain(|duty| {
            let fails = [self.starts(), vec![self.space.graph.not(*duty)]].concat();
            self.space.is_possible(fails)
        });
        Member { place, first_risks, risks, always, together: Vec::new(), alone: Vec::new() }
    }

    /// The potentials while both are alive, and once the other has fallen to one of its risks.
    fn outlasts(
        &mut self,
        follower: &Follower,
        risk: Cond,
        other: &Follower,
        its_risks: &[Cond],
    ) -> Option<Vec<Potential>> {
        let starts = [self.starts(), vec![follower.begins]].concat();
        let (alone, both) = (self.steps(&[follower]), self.steps(&[follower, other]));
        let graph = &mut self.space.graph;
        let lasts = graph.all(its_risks.to_vec());
        let [fails, falls, never_begins] = [risk, lasts, other.begins].map(|it| graph.not(it));
        let edges = vec![
            Edge::new(&starts, &[other.begins], None, Some(0)),
            Edge::new(&starts, &[never_begins], None, Some(1)),
            Edge::new(&both, &[risk, lasts], Some(0), Some(0)),
            Edge::new(&both, &[risk, falls], Some(0), Some(1)),
            Edge::new(&both, &[fails, falls], Some(0), None),
            Edge::new(&alone, &[risk], Some(1), Some(1)),
            Edge::new(&alone, &[fails], Some(1), None),
        ];
        let memory = [&follower.memory[..], &other.memory].concat();
        let foreseen: [&[Cond]; 2] = [&[its_risks, &[risk]].concat(), &[risk]];
        System::new(self.space, &memory, &foreseen, edges).solve(self.space)
    }
}
