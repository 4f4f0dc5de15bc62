//! Random runs that hold their inputs at the limits for long stretches, and slide along the walls.
//! Those are the hardest to imitate; noise averages out.

use fastrand::Rng;

use crate::plant::Plant;
use crate::run::Run;
use crate::tuning::{BISECTIONS, CHOICES, FALLBACK_ON_FACE, FALLBACKS, WANTED_ON_FACE};

/// How a run is continued.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunGenerator {
    /// The most steps that are added. A run also ends at the horizon, or at a dead end.
    pub steps: usize,
    /// The chance, at each step, of turning to another input.
    pub restlessness: f64,
    /// Whether to begin with the input of the last point, and not with a random one.
    pub keeps_input: bool,
    /// How often the run may go back some steps from a dead end, and try other inputs.
    pub retreats: usize,
    /// Whether the run ends once a step leaves it where it is.
    pub ends_at_rest: bool,
    /// If given, each step takes the best of a few inputs, which makes for long runs.
    pub prefers: Option<Preference>,
}

/// What the next state should be near to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preference {
    /// The middle of the ranges, away from the walls.
    Middle,
    /// The present state, which finds the places of rest.
    Rest,
}

impl RunGenerator {
    pub fn new(steps: usize, restlessness: f64) -> Self {
        Self { steps, restlessness, ..Self::default() }
    }

    /// The run with steps added: the longest that was found, if it retreated.
    pub fn extend(&self, plant: &mut Plant, mut run: Run, rng: &mut Rng) -> Run {
        let given = run.points.len();
        let most_steps = plant.horizon().min(run.steps().saturating_add(self.steps));
        let (mut keeps_input, mut retreats) = (self.keeps_input, self.retreats);
        let mut furthest = Run::default();
        while run.steps() < most_steps {
            let last = run.steps();
            let has_input = keeps_input || redraw_input(plant, &mut run.points[last], rng);
            if let Some(preference) = self.prefers.filter(|_| has_input) {
                plant.choose_input(&mut run.points[last], preference, rng);
            }
            if !(has_input && plant.advance(&mut run, rng)) {
                if retreats == 0 {
                    break;
                }
                // A run that brakes in time sees more of the state set than one that hits a wall.
                let back = rng.usize(1..=4 << (retreats % 4));
                if run.points.len() > furthest.points.len() {
                    furthest = run.clone();
                }
                run.points.truncate(run.points.len().saturating_sub(back).max(given));
                (retreats, keeps_input) = (retreats - 1, false);
            } else if self.ends_at_rest && last > 0 && run.last() == run.points[last] {
                run.points.pop();
                break;
            } else {
                keeps_input = rng.f64() >= self.restlessness;
            }
        }
        if furthest.points.len() > run.points.len() { furthest } else { run }
    }
}

fn redraw_input(plant: &mut Plant, point: &mut Vec<f64>, rng: &mut Rng) -> bool {
    plant.with_input(point, WANTED_ON_FACE, rng).map(|drawn| *point = drawn).is_some()
}

impl Plant {
    /// The run from a state under these inputs, each bent as far as the walls demand.
    pub fn follow<'a>(
        &mut self,
        start: Vec<f64>,
        inputs: impl IntoIterator<Item = &'a [f64]>,
        rng: &mut Rng,
    ) -> Run {
        let mut run = Run::starting_at(start);
        for (step, input) in inputs.into_iter().enumerate() {
            run.points[step].splice(self.inputs().start.., input.iter().copied());
            if !self.advance(&mut run, rng) {
                break;
            }
        }
        run
    }

    /// Gives the point the best of its own input and a few others.
    fn choose_input(&mut self, point: &mut Vec<f64>, preference: Preference, rng: &mut Rng) {
        let target = match preference {
            Preference::Middle => self.ranges().iter().map(|(a, b)| a.midpoint(*b)).collect(),
            Preference::Rest => point.clone(),
        };
        let mut least = f64::INFINITY;
        for choice in 0..if self.inputs().is_empty() { 0 } else { CHOICES } {
            let other = (choice > 0).then(|| self.with_input(point, FALLBACK_ON_FACE, rng));
            let other = other.flatten().unwrap_or_else(|| point.clone());
            let cost = self.successor(&other).map_or(least, |next| self.stride(&target, &next));
            if cost < least {
                (least, *point) = (cost, other);
            }
        }
    }

    /// Adds a step with the last point's input, or else with an allowed one that bisection brings
    /// as near to it as the walls permit. The run goes on wanting the same. False at a dead end.
    fn advance(&mut self, run: &mut Run, rng: &mut Rng) -> bool {
        let wanted = run.last();
        if let Some(next) = self.successor(wanted) {
            run.points.push(next);
            return true;
        }
        let fallbacks = if self.inputs().is_empty() { 0 } else { FALLBACKS };
        let fallback = (0..fallbacks).find_map(|_| {
            let other = self.with_input(wanted, FALLBACK_ON_FACE, rng)?;
            self.successor(&other).map(|next| (other, next))
        });
        let Some((mut allowed, mut next)) = fallback else { return false };
        let mut refused = wanted.to_vec();
        for _ in 0..BISECTIONS {
            let middle: Vec<f64> =
                allowed.iter().zip(&refused).map(|(a, b)| a.midpoint(*b)).collect();
            match self.successor(&middle) {
                Some(after) => (allowed, next) = (middle, after),
                None => refused = middle,
            }
        }
        next[self.inputs()].copy_from_slice(&wanted[self.inputs()]);
        run.push(allowed, next);
        true
    }
}
