//! The search for one decoy's barrier: one fit after another, each with a larger network.

use std::cell::Cell;
use std::rc::Rc;

use opacert_model::Obligation;
use opacert_synthesis::{
    BarrierFinder, Decoy, Failure, Polyhedra, Refutation, Solution, Subproblem,
};

use super::fit::{Fit, Progress};
use super::shape::Try;
use crate::correction::with_networks;
use crate::pair::PairSystem;
use crate::settings::{Settings, Ties};
use crate::tuning::HAZARD_TOLERANCE;

/// A fit is given up once the engine has refuted so many of its candidates.
const MOST_REFUTATIONS: usize = 60;
/// More runs are drawn, up to so many times, until they have so many steps in all.
const DRAWS: usize = 4;
const STEPS: usize = 4000;
/// What a round counts as at the least, and for each node of the pair's step.
const ROUND_WORK: (usize, usize) = (50_000, 200);
/// A round that also trains the decoy on burn counts as so many.
const TOGETHER_WORK: usize = 4;

pub struct NeuralBarrier {
    settings: Settings,
    /// Whether any finder of the session has proposed a candidate.
    has_offered: Rc<Cell<bool>>,
    current: Try,
    fit: Option<Fit>,
    refutations: usize,
    /// Whether the prover has had trouble with a wall.
    needs_room: bool,
}

impl NeuralBarrier {
    pub fn new(settings: &Settings, has_offered: &Rc<Cell<bool>>) -> Self {
        Self {
            settings: settings.clone(),
            has_offered: has_offered.clone(),
            current: Try { restart: 0, split: false },
            fit: None,
            refutations: 0,
            needs_room: false,
        }
    }

    /// Tries the decoy on harder runs, and begins a barrier around the pairs that it reaches.
    fn begin(&self, subproblem: &mut Subproblem, decoy: &Decoy) -> Result<Fit, Failure> {
        let Self { settings, current, .. } = self;
        let is_plain = decoy.corrections == [None, None];
        let together = settings.together || !is_plain && current.restart % 2 == 1;
        let hidden = vec![2 * current.restart; usize::from(current.restart > 1)];
        let corrected =
            (together && is_plain).then(|| with_networks(subproblem, decoy, &hidden, settings));
        // A decoy may leave no room around a state, so the second try of each restart ties all it can.
        let ties =
            if settings.ties == Ties::Sparing && current.split { Ties::All } else { settings.ties };
        let mut system = PairSystem::new(subproblem, corrected.as_ref().unwrap_or(decoy), ties);

        let mut runs: Vec<_> = subproblem.whole_runs().cloned().collect();
        for _ in 0..DRAWS {
            if runs.iter().map(|run| run.points.len()).sum::<usize>() < STEPS {
                runs.extend(subproblem.runner.runs());
            }
        }
        let paths = system.shake(&mut runs, &mut subproblem.runner);
        subproblem.meter.spend(STEPS * system.step.size / 2);
        let worst = paths.iter().zip(runs).max_by(|a, b| a.0.danger.total_cmp(&b.0.danger));
        if let Some((_, run)) = worst.filter(|(path, _)| path.danger > HAZARD_TOLERANCE) {
            return Err(Failure::Defeated(run));
        }
        if self.needs_room {
            system.demand_room(&paths);
        }
        let reached = paths.into_iter().flat_map(|path| path.points).collect();
        Ok(Fit::new(system, subproblem.runner.clone(), reached, settings, *current, together))
    }

    fn restart(&mut self) {
        (self.fit, self.current, self.refutations) = (None, self.current.next(), 0);
    }
}

impl BarrierFinder for NeuralBarrier {
    fn find(
        &mut self,
        subproblem: &mut Subproblem,
        decoy: &Decoy,
        everywhere: bool,
    ) -> Result<Solution, Failure> {
        // The maximiser finds a step that such a decoy cannot follow, however rarely runs take it.
        if everywhere && self.fit.is_none() {
            Polyhedra::new(0).find(subproblem, decoy, true)?;
        }
        while self.current.restart <= self.settings.restarts {
            if subproblem.meter.is_up() {
                return Err(Failure::Unfinished);
            }
            let mut fit = self.fit.take().map_or_else(|| self.begin(subproblem, decoy), Ok)?;
            let progress = fit.round().map_err(Failure::Defeated)?;
            let note = format!("barrier {}, round {}", fit.attack.barrier.net.shape(), fit.rounds);
            subproblem.meter.progress.replace((fit.descent.loss, note));
            let work = ROUND_WORK.0.max(ROUND_WORK.1 * fit.attack.system.step.size);
            subproblem
                .meter
                .spend(work * if fit.descent.trains_decoy() { TOGETHER_WORK } else { 1 });
            // What is wrong with a first failure tells the user where the trouble lies.
            let is_offered = progress == Progress::Ready
                || progress == Progress::Stalled && !self.has_offered.get();
            let solution = is_offered.then(|| fit.solution(subproblem.plant));
            self.fit = Some(fit);
            if progress == Progress::Stalled {
                self.restart();
            }
            if let Some(solution) = solution {
                self.has_offered.set(true);
                return Ok(solution);
            }
        }
        Err(Failure::Stuck)
    }

    fn refuted(&mut self, refutations: &[&Refutation]) -> bool {
        if let Some(fit) = &mut self.fit {
            refutations.iter().for_each(|refutation| fit.refuted(refutation));
        }
        self.refutations += 1;
        if self.refutations > MOST_REFUTATIONS {
            self.restart();
        }
        refutations.iter().all(|it| it.obligation != Obligation::Defined.name())
    }

    /// Begins the same try again if more room at the walls may help the prover, and else the next.
    fn undecided(&mut self, obligations: &[String]) -> bool {
        let at_walls = [Obligation::InputAllowed, Obligation::DecoyStays].map(Obligation::name);
        if !self.needs_room && obligations.iter().any(|name| at_walls.contains(&name.as_str())) {
            (self.needs_room, self.fit) = (true, None);
        } else if self.fit.is_some() {
            self.restart();
        }
        true
    }
}
