//! The δ at which a linear plant's verdict turns, if no run reaches a wall.

use opacert_model::{Certificate, LinearSystem, Problem, Witness};

use crate::Unsuited;
use crate::game::Multipliers;
use crate::modes::Modes;
use crate::policy::{Clamp, Mixture, Policy, Reply};
use crate::response::Response;
use crate::starts::Starts;
use crate::tuning::THRESHOLD_GAP;
use crate::witness::witnesses;

/// The rounds in which a secret start is moved to where its last decoy would do worst.
const ASCENT: usize = 6;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Whether it is enough to tell which side of the threshold δ is on.
    pub is_rough: bool,
    /// A gap that does not settle is followed for so many steps.
    pub longest: usize,
    /// Once this holds, any result will do.
    pub is_due: &'a dyn Fn() -> bool,
}

/// Its distances are multiples of the problem's δ, or plain numbers if that is zero.
pub struct Threshold<'a> {
    system: LinearSystem<'a>,
    starts: Starts,
    response: Response,
    /// `None` if the gap does not settle.
    policy: Option<Policy>,
    /// The hardest secret start that was found, and its piece.
    hardest: (usize, Reply),
}

impl<'a> Threshold<'a> {
    pub fn of(problem: &'a Problem, options: Options) -> Result<Self, Unsuited> {
        let Options { is_rough, longest, is_due } = options;
        let (system, starts) = (LinearSystem::of(problem)?, Starts::of(problem)?);
        let all = || starts.secret.iter().map(|[closure, _]| closure).chain(&starts.decoy);
        let width = |at: usize| all().map(|it| it.bounds[at].clone()).reduce(|a, b| a.hull(&b));
        let widths: Vec<f64> =
            (0..starts.involved.len()).filter_map(|at| Some(width(at)?.width().to_f64())).collect();
        let directions = starts.involved.iter().map(|state| starts.ties.direction(*state));
        let mut gap = system.gap(&[], &directions.collect::<Vec<_>>());
        let mut modes = Modes::of(&gap);
        let settles = !matches!(modes, Err(Unsuited::Unsettled));
        if !settles {
            gap.steps = Some(longest);
            modes = Modes::of(&gap);
        }
        let response = Response::sampled(&gap, &modes?, &widths, is_due);

        let goal = is_rough.then_some(response.observer.allowed);
        let mixture = Mixture::new(&starts, &response, goal, is_due);
        let clamp = Clamp::new(&starts, &response);
        let hardest = match &mixture {
            Some(mixture) => mixture.hardest().map(|(piece, reply)| (piece, reply.clone())),
            None => {
                clamp.as_ref().and_then(|it| climb(&starts, &response, &it.solution.multipliers))
            }
        };
        // A clamp is far easier to prove and to read, so it is taken wherever it is good enough.
        let is_good = |best: f64, clamp: &Clamp| {
            let room = goal.map_or(0.0, |goal| (goal - best) / 2.0);
            clamp.solution.upper <= best + room.max(THRESHOLD_GAP * best)
        };
        let policy = match mixture.filter(Mixture::is_small) {
            Some(it) if !clamp.as_ref().is_some_and(|clamp| is_good(it.largest_gap(), clamp)) => {
                Some(Policy::Mixture(it))
            }
            _ => clamp.map(Policy::Clamp),
        };
        let policy = policy.filter(|_| settles);
        Ok(Self { system, hardest: hardest.ok_or(Unsuited::Starts)?, starts, response, policy })
    }

    /// The distance up to which a gap is within δ: 1, or 0.
    pub fn allowed(&self) -> f64 {
        self.response.observer.allowed
    }

    /// Some secret start keeps every decoy that copies its inputs this far away.
    pub fn lower(&self) -> f64 {
        self.hardest.1.distance()
    }

    /// The largest gap of the certificate's decoy. `None` if the gap does not settle.
    pub fn upper(&self) -> Option<f64> {
        self.policy.as_ref().map(Policy::largest_gap)
    }

    pub fn certificate(&self) -> Option<Certificate> {
        let has_walls = !self.system.walls.is_empty();
        self.policy.as_ref()?.certificate(self.system.problem, &self.starts, has_walls)
    }

    /// Runs of up to so many steps that are likely to have no decoy, the likeliest first.
    pub fn witnesses(&self, longest: usize) -> Vec<Witness> {
        witnesses(&self.system, &self.starts, &self.response, &self.hardest, longest)
            .unwrap_or_default()
    }
}

/// The distance from the decoys is convex in the secret start, and its multipliers give a gradient.
fn climb(starts: &Starts, response: &Response, from: &Multipliers) -> Option<(usize, Reply)> {
    let gradient = |multipliers: &Multipliers| {
        let each = multipliers.iter().map(|(sample, weights)| response.along(*sample, weights));
        each.reduce(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect()).unwrap_or_default()
    };
    let mut found: Vec<(usize, Reply)> = Vec::new();
    for (piece, [closure, _]) in starts.secret.iter().enumerate() {
        let mut direction = gradient(from);
        for _ in 0..ASCENT {
            let secret = closure.farthest(&direction)?;
            if found.iter().any(|(_, reply)| reply.secret == secret) {
                break;
            }
            let reply = Reply::to(secret, response, &starts.decoy)?;
            direction = gradient(
                &reply.decoys.iter().min_by(|a, b| a.lower.total_cmp(&b.lower))?.multipliers,
            );
            found.push((piece, reply));
        }
    }
    found.into_iter().max_by(|a, b| a.1.distance().total_cmp(&b.1.distance()))
}
