//! Makes secret runs: at random, or as near as is allowed to a wanted start and wanted inputs.

use fastrand::Rng;
use opacert_numeric::{Sampler, Tape};
use opacert_plant::{Plant, Run, RunGenerator, nearly_holds, switches};
use opacert_synthesis::Meter;

use crate::decoy::Ground;

/// How many starts are drawn as stand-ins for the corners of a set that is no box.
const CORNERS: usize = 48;
/// The chance that a coordinate of a random start is at an end of its range, and that if the plant jumps.
const ON_FACE: (f64, f64) = (0.85, 0.55);
/// How far inside a strict edge a start is put, as a share of the starts' extent.
const INSET: f64 = 1e-9;

pub struct Runs<'a> {
    pub plant: Plant,
    pub rng: Rng,
    meter: &'a Meter<'a>,
    starts: Sampler,
    may_start: Tape,
    /// A box round the starts. It has no ends for a mode.
    ends: Vec<(f64, f64)>,
    corners: Vec<Vec<f64>>,
    /// Whether each entry of a point has finitely many values.
    pub is_discrete: Vec<bool>,
    /// Whether the plant's formulas have an `if`, so that gradients miss much.
    pub has_jumps: bool,
    work_per_step: usize,
}

impl<'a> Runs<'a> {
    pub fn new(ground: &Ground, meter: &'a Meter<'a>, seed: u64) -> Self {
        let (pair, bounds, mut rng) = (ground.plant, &ground.secret_starts, Rng::with_seed(seed));
        let mut starts =
            Sampler::new(&pair.graph, &pair.variables[pair.states()], pair.secret.may_start);
        let ends = |state: usize| {
            let (lower, upper) = bounds.limits[state].to_f64();
            let inset = INSET * (upper - lower).min(pair.width(state));
            let [low, high] = bounds.is_strict[state].map(|it| f64::from(it) * inset);
            if bounds.levels[state].is_some() {
                (f64::NAN, f64::NAN)
            } else {
                (lower + low, upper - high)
            }
        };
        let formulas = pair.secret.next.iter().chain(&pair.secret.outputs).map(|it| it.0);
        Self {
            has_jumps: !switches(&pair.graph, formulas).is_empty(),
            plant: Plant::new(&pair.problem),
            may_start: Tape::new(&pair.graph, [pair.secret.may_start.0]),
            ends: pair.states().map(ends).collect(),
            corners: (0..CORNERS).map_while(|_| starts.sample(&mut rng, 1.0)).collect(),
            is_discrete: (0..pair.inputs().end).map(|it| pair.is_discrete(it)).collect(),
            work_per_step: 2 + pair.graph.reachable(pair.secret.next.iter().map(|it| it.0)).len()
                / 24,
            starts,
            rng,
            meter,
        }
    }

    pub fn start(&mut self) -> Option<Vec<f64>> {
        self.starts.sample(&mut self.rng, if self.has_jumps { ON_FACE.1 } else { ON_FACE.0 })
    }

    pub fn may_start(&mut self, state: &[f64]) -> bool {
        nearly_holds(self.may_start.run(state), 0)
    }

    /// The start that lies furthest in a direction, or one that is nearly so.
    pub fn furthest_start(&mut self, from: &[f64], direction: &[f64]) -> Vec<f64> {
        let end = |((from, slope), (lower, upper)): ((&f64, &f64), &(f64, f64))| {
            let end = if *slope > 0.0 { *upper } else { *lower };
            if *slope != 0.0 && end.is_finite() { end } else { *from }
        };
        let corner: Vec<f64> = from.iter().zip(direction).zip(&self.ends).map(end).collect();
        if self.may_start(&corner) {
            return corner;
        }
        let lead = |start: &[f64]| start.iter().zip(direction).map(|(a, b)| a * b).sum::<f64>();
        let starts = self.corners.iter().map(Vec::as_slice).chain([from]);
        starts.max_by(|a, b| lead(a).total_cmp(&lead(b))).unwrap_or(from).to_vec()
    }

    pub fn random(&mut self, steps: usize, restlessness: f64) -> Option<Run> {
        let run = Run::starting_at(self.start()?);
        Some(
            self.counted(|plant, rng| {
                RunGenerator::new(steps, restlessness).extend(plant, run, rng)
            }),
        )
    }

    /// A run whose inputs never change. Its start, and its inputs, are all at their upper ends, all
    /// at their lower ones, or else random.
    pub fn steady(
        &mut self,
        steps: usize,
        [from_upper, is_upper]: [Option<bool>; 2],
    ) -> Option<Run> {
        let mut start = self.start()?;
        if let Some(from_upper) = from_upper {
            let direction = vec![if from_upper { 1.0 } else { -1.0 }; start.len()];
            start = self.furthest_start(&start, &direction);
        }
        let ranges = &self.plant.ranges()[self.plant.inputs()];
        start.extend(
            ranges
                .iter()
                .filter_map(|(lower, upper)| Some(if is_upper? { *upper } else { *lower })),
        );
        Some(self.lengthened(Run::starting_at(start), steps))
    }

    /// The run with its last input held until it has so many steps.
    pub fn lengthened(&mut self, run: Run, steps: usize) -> Run {
        let keeps_input = run.last().len() == self.plant.ranges().len();
        let generator = RunGenerator {
            keeps_input,
            ..RunGenerator::new(steps.saturating_sub(run.steps()), 0.0)
        };
        self.counted(|plant, rng| generator.extend(plant, run, rng))
    }

    /// The run from the first point's state under all but the last point's inputs, bent by the walls.
    pub fn following(&mut self, points: &[Vec<f64>]) -> Run {
        let (start, entries) = (points[0][self.plant.states()].to_vec(), self.plant.inputs());
        let inputs = points[..points.len() - 1].iter().map(|point| &point[entries.clone()]);
        self.counted(|plant, rng| plant.follow(start, inputs, rng))
    }

    fn counted(&mut self, make: impl FnOnce(&mut Plant, &mut Rng) -> Run) -> Run {
        let before = self.plant.work();
        let run = make(&mut self.plant, &mut self.rng);
        self.meter.spend((self.plant.work() - before) * self.work_per_step);
        run
    }
}
