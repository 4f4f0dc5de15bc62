//! Random systems with a few states, and their verdicts by exhaustive search. Nothing here uses
//! the program's own code.

use std::collections::BTreeSet;

use fastrand::Rng;

pub const STATES: usize = 5;
pub const INPUTS: usize = 2;
pub const NOTIONS: [&str; 4] = ["initial-state", "current-state", "k-step", "infinite-step"];

pub type Set = BTreeSet<usize>;

#[derive(Clone, Debug)]
pub struct Automaton {
    /// A next state of `STATES` is outside the state set.
    pub next: [[usize; INPUTS]; STATES],
    pub allowed: [[bool; INPUTS]; STATES],
    pub output: [usize; STATES],
    pub initial: Set,
    pub secret: Set,
    pub non_secret: Set,
    pub window: Set,
    pub is_observed: bool,
    pub notion: &'static str,
    /// Only for `k-step`.
    pub look_back: usize,
    pub horizon: Option<usize>,
    pub delta: usize,
}

impl Automaton {
    /// State 0 is a secret start and state 1 a non-secret one, so that it is well formed.
    pub fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let mut some = |share: f64, always: &[usize]| -> Set {
            (2..STATES).filter(|_| rng.f64() < share).chain(always.iter().copied()).collect()
        };
        let (initial, secret, window) = (some(0.4, &[0, 1]), some(0.3, &[0]), some(0.9, &[0, 1]));
        let non_secret = &some(0.85, &[1]) - &secret;
        let next = [(); STATES].map(|()| [(); INPUTS].map(|()| rng.usize(..=4 * STATES) / 4));
        let allowed = [(); STATES].map(|()| [true, rng.f64() < 0.8]);
        Self {
            next,
            allowed,
            output: std::array::from_fn(|state| rng.usize(..if state < 2 { 2 } else { 4 })),
            initial,
            secret,
            non_secret,
            window,
            is_observed: rng.f64() < 0.3,
            notion: NOTIONS[seed as usize % NOTIONS.len()],
            horizon: rng.bool().then(|| rng.usize(1..4)),
            delta: rng.usize(1..3),
            look_back: rng.usize(..4),
        }
    }

    pub fn problem(&self) -> String {
        let set = |states: &Set| any(states.iter().map(|state| format!("x == {state}")));
        let moves = || (0..STATES).flat_map(|x| (0..INPUTS).map(move |u| (x, u)));
        let at = |(x, u)| format!("x == {x} and u == {u}");
        let entries = [
            ("dynamics.x", table(moves().map(|(x, u)| (at((x, u)), self.next[x][u])))),
            ("output.y", table((0..STATES).map(|x| (format!("x == {x}"), self.output[x])))),
            ("sets.input", any(moves().filter(|(x, u)| self.allowed[*x][*u]).map(at))),
            ("sets.initial", set(&self.initial)),
            ("sets.secret", set(&self.secret)),
            ("sets.non_secret", set(&self.non_secret)),
            ("sets.window", set(&self.window)),
            ("notion", self.notion.to_owned()),
        ];
        let mut lines = entries.map(|(key, text)| format!("{key} = \"{text}\"")).to_vec();
        lines.push(format!("delta = {}", self.delta));
        lines.push(format!("state.x.values = {:?}", Vec::from_iter(0..STATES)));
        lines.push(format!("input.u.values = {:?}", Vec::from_iter(0..INPUTS)));
        lines.extend(self.horizon.map(|steps| format!("horizon = {steps}")));
        lines.extend((self.notion == "k-step").then(|| format!("look_back = {}", self.look_back)));
        lines.extend(self.is_observed.then(|| "observed_inputs = [\"u\"]".to_owned()));
        lines.join("\n")
    }

    pub fn step(&self, state: usize, input: usize) -> Option<usize> {
        Some(self.next[state][input]).filter(|next| *next < STATES && self.allowed[state][input])
    }

    /// Each input that a secret run may take, with where it leads.
    pub fn secret_moves(&self, state: usize) -> Vec<(usize, usize)> {
        let moves = (0..INPUTS).filter_map(|input| Some((input, self.step(state, input)?)));
        moves.filter(|(_, next)| self.window.contains(next)).collect()
    }

    /// The same for a decoy, when the secret run takes `input`.
    pub fn decoy_moves(&self, state: usize, input: usize) -> Vec<(usize, usize)> {
        let inputs = (0..INPUTS).filter(|own| !self.is_observed || *own == input);
        inputs.filter_map(|own| Some((own, self.step(state, own)?))).collect()
    }

    pub fn are_close(&self, a: usize, b: usize) -> bool {
        self.output[a].abs_diff(self.output[b]) <= self.delta
    }

    /// The states that decoys are in at the start, before they need be non-secret.
    fn first_decoys(&self, state: usize) -> Set {
        self.initial.iter().copied().filter(|decoy| self.are_close(state, *decoy)).collect()
    }

    fn later_decoys(&self, decoys: &Set, input: usize, next: usize) -> Set {
        let moves = decoys.iter().flat_map(|decoy| self.decoy_moves(*decoy, input));
        moves.map(|(_, decoy)| decoy).filter(|decoy| self.are_close(next, *decoy)).collect()
    }

    /// For how many steps after the moment the observer looks on, if not for ever.
    fn attention(&self) -> Option<usize> {
        match self.notion {
            "current-state" => Some(0),
            "k-step" => Some(self.look_back),
            _ => None,
        }
    }

    /// Follows every run with the set of its decoys, and the steps since its secret moment.
    pub fn leaks(&self) -> bool {
        let starts = &self.initial & &self.window;
        let mut layer: Vec<_> = starts.iter().map(|x| (*x, self.first_decoys(*x), None)).collect();
        let mut seen = BTreeSet::new();
        for step in 0..=self.horizon.unwrap_or(usize::MAX) {
            let may_mark = step == 0 || self.notion != "initial-state";
            let marked = layer
                .iter()
                .filter(|(x, _, after)| may_mark && after.is_none() && self.secret.contains(x));
            let marked: Vec<_> =
                marked.map(|(x, decoys, _)| (*x, decoys & &self.non_secret, Some(0))).collect();
            layer.extend(marked);
            if layer.iter().any(|(_, decoys, after)| after.is_some() && decoys.is_empty()) {
                return true;
            }
            layer.retain(|node| {
                (node.2.is_none() || node.2 != self.attention()) && seen.insert(node.clone())
            });
            if layer.is_empty() {
                break;
            }
            let children = layer.iter().flat_map(|(x, decoys, after)| {
                let moves = self.secret_moves(*x).into_iter();
                let after = after.map(|steps| steps + usize::from(self.attention().is_some()));
                moves.map(move |(u, next)| (next, self.later_decoys(decoys, u, next), after))
            });
            layer = children.collect();
        }
        false
    }

    /// Whether this is a run, secret at `moment`, that has no decoy.
    pub fn is_witness(&self, start: usize, inputs: &[usize], moment: usize) -> bool {
        let (mut state, mut decoys) = (start, self.first_decoys(start));
        let mut is_run = self.initial.contains(&start) && self.window.contains(&start);
        for step in 0..=inputs.len() {
            if step == moment {
                is_run &= self.secret.contains(&state);
                decoys = &decoys & &self.non_secret;
            }
            if let Some(input) = inputs.get(step) {
                let moves = self.secret_moves(state);
                let Some((_, next)) = moves.iter().find(|(own, _)| own == input) else {
                    return false;
                };
                (state, decoys) = (*next, self.later_decoys(&decoys, *input, *next));
            }
        }
        is_run &= self.attention().is_none_or(|steps| inputs.len() - moment <= steps);
        is_run && decoys.is_empty() && self.horizon.is_none_or(|steps| inputs.len() <= steps)
    }
}

pub fn any(conditions: impl Iterator<Item = String>) -> String {
    conditions.fold("1 < 0".into(), |sofar, condition| format!("{sofar} or {condition}"))
}

/// A formula that is 0 wherever none of the conditions holds.
pub fn table(entries: impl Iterator<Item = (String, usize)>) -> String {
    let entries = entries.filter(|(_, value)| *value != 0);
    entries.fold("0".into(), |rest, (condition, value)| format!("if({condition}, {value}, {rest})"))
}
