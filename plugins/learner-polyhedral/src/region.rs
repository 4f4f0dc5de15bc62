//! A part of the secret starts. One that no single decoy serves is cut in two.

use opacert_model::{Cond, Graph, Rational};
use opacert_numeric::{Sampler, Tape};

use crate::campaign::{Campaign, Effort};
use crate::covers::covers;
use crate::decoy::Decoy;
use crate::meter::Meter;
use crate::numbers::simplest;
use crate::plant::Plant;
use crate::setting::Setting;
use crate::solution::{Solution, is_below};
use crate::tolerance::STRICT;

/// A gap between the starts of at least this share of their spread is where they are cut.
const WIDE_GAP: f64 = 0.3;

/// A point at which the engine refuted a candidate.
pub struct Refutation {
    /// Over the plant's variables.
    pub point: Vec<f64>,
    pub is_at_the_start: bool,
}

pub struct Region<'a> {
    /// One for each cover.
    campaigns: Vec<Campaign<'a>>,
    /// A solution for all of the region: its campaign, itself and its kind.
    solved: Option<(usize, Solution, String)>,
    halves: Option<Box<Halves<'a>>>,
    /// How many cuts made it.
    depth: usize,
    seed: u64,
}

struct Halves<'a> {
    /// The first half is where this state is below this value.
    cut: (usize, Rational),
    regions: [Region<'a>; 2],
}

impl<'a> Region<'a> {
    /// `starts` and the given decoy are in `graph`, which extends the plant's.
    pub fn new(
        plant: &'a Plant,
        meter: &'a Meter<'a>,
        mut graph: Graph,
        starts: Cond,
        given: Option<Decoy>,
        seed: u64,
    ) -> Self {
        let mut given = given;
        let covers = covers(plant, &mut graph, starts, seed).into_iter();
        let settings =
            covers.map(|cover| Setting::new(plant, meter, graph.clone(), [starts, cover], seed));
        let settings = settings.filter(|setting| setting.whole_runs().next().is_some());
        let campaigns = settings.map(|setting| Campaign::new(setting, given.take())).collect();
        Self { campaigns, solved: None, halves: None, depth: 0, seed }
    }

    /// A solution and its kind, from the ideas up to a tier, with at most so many cuts in a row.
    pub fn solve(
        &mut self,
        tier: usize,
        effort: Effort,
        cuts: usize,
    ) -> Option<(Solution, String)> {
        if self.solved.is_none() {
            let solve = |(index, campaign): (usize, &mut Campaign)| {
                campaign.solve(tier, effort).map(|(solution, kind)| (index, solution, kind))
            };
            self.solved = self.campaigns.iter_mut().enumerate().find_map(solve);
        }
        if let Some((_, solution, kind)) = &self.solved {
            return Some((solution.clone(), kind.clone()));
        }
        // Cutting seldom helps with a barrier, so it waits while some decoy lacks only that.
        if !effort.is_last_resort && self.campaigns.iter().any(Campaign::has_promise) {
            return None;
        }
        let (cuts, setting) = (cuts.checked_sub(1)?, &self.campaigns.first()?.setting);
        if self.halves.is_none() && !setting.meter.is_up() {
            self.halves = self.halved(setting).map(Box::new);
        }
        let Halves { cut, regions: [low, high] } = &mut **self.halves.as_mut()?;
        let ((low, _), (high, _)) =
            (low.solve(tier, effort, cuts)?, high.solve(tier, effort, cuts)?);
        Some((low.or_else(setting.plant, cut, &high), "several decoys, chosen by the start".into()))
    }

    /// Cuts across a state that tells the secret or is a mode, taking them in turn, and then across others.
    fn halved(&self, setting: &Setting<'a>) -> Option<Halves<'a>> {
        let plant = setting.plant;
        let mut states = plant.telling_states();
        states.extend(
            plant.states().filter(|state| {
                plant.is_discrete(*state) && !plant.telling_states().contains(state)
            }),
        );
        let mut cuts: Vec<_> =
            states.iter().filter_map(|state| cut_across(setting, *state)).collect();
        if cuts.is_empty() || self.depth > 0 && cuts.len() == 1 {
            cuts.extend(
                plant
                    .states()
                    .filter(|state| !states.contains(state))
                    .find_map(|state| cut_across(setting, state)),
            );
        }
        let cut = cuts.get(self.depth % cuts.len().max(1))?.clone();
        let mut graph = setting.graph.clone();
        let below = is_below(&mut graph, cut.0, &cut.1);
        let halves = [below, graph.not(below)].map(|side| graph.all(vec![setting.starts, side]));
        let regions = halves.map(|starts| Self {
            depth: self.depth + 1,
            ..Self::new(plant, setting.meter, graph.clone(), starts, None, self.seed)
        });
        Some(Halves { cut, regions })
    }

    /// Withdraws the solutions that fail at one of the points. Returns whether there was one.
    pub fn refute(&mut self, refutations: &[Refutation]) -> bool {
        let Some((index, solution, _)) = &self.solved else {
            return self
                .halves
                .iter_mut()
                .flat_map(|halves| &mut halves.regions)
                .fold(false, |any, half| half.refute(refutations) | any);
        };
        let campaign = &mut self.campaigns[*index];
        let mut starts = Tape::new(&campaign.setting.graph, [campaign.setting.starts.0]);
        let is_own = |refutation: &&Refutation| match refutation.is_at_the_start {
            _ if self.depth == 0 => true,
            true => starts.run(&refutation.point).value(0) >= -STRICT,
            false => solution.relates(&refutation.point),
        };
        let points: Vec<_> =
            refutations.iter().filter(is_own).map(|refutation| refutation.point.clone()).collect();
        if !points.is_empty() {
            campaign.refuted(points);
            self.solved = None;
        }
        self.solved.is_none()
    }

    /// Withdraws every solution in use, since together they were not proved.
    pub fn withdraw(&mut self) {
        match self.solved.take() {
            Some((index, ..)) => self.campaigns[index].undecided(),
            None => self
                .halves
                .iter_mut()
                .flat_map(|halves| &mut halves.regions)
                .for_each(Self::withdraw),
        }
    }
}

/// A short value of a state that has starts on both sides: in a wide gap, or else in the middle.
fn cut_across(setting: &Setting, state: usize) -> Option<(usize, Rational)> {
    let mut values: Vec<f64> = setting.first_steps().map(|step| step[state]).collect();
    values.sort_by(f64::total_cmp);
    let (least, most) = (*values.first()?, *values.last()?);
    let widest = values.windows(2).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))?;
    let mut sampler = Sampler::new(
        &setting.graph,
        &setting.plant.variables[setting.plant.states()],
        setting.starts,
    );
    let mut rng = setting.runner.rng.clone();
    let is_empty = (0..40)
        .filter_map(|_| sampler.sample(&mut rng, 0.0))
        .all(|start| start[state] <= widest[0] || start[state] >= widest[1]);
    let (lower, upper) = if is_empty && widest[1] - widest[0] >= WIDE_GAP * (most - least) {
        (widest[0], widest[1])
    } else {
        (least, most)
    };
    let (middle, room) = (0.5 * (lower + upper), 1e-3 * (upper - lower));
    (most - least > STRICT * setting.plant.width(state))
        .then(|| (state, simplest(middle - room, middle + room)))
}
