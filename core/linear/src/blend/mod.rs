//! Decoys that blend the secret run with a planned one, for plants whose walls bind.
//!
//! The decoy is (1 − ε)·x + w, where the offset w is ε times a run that is planned in advance. The
//! sets are convex, so the decoy is legal wherever the planned run is. That run may also be outside
//! the walls for as long as the secret run cannot get near them. So a small ε can give a large
//! shift at the start, which is gone before a wall makes it matter.

mod certificate;
mod costates;
mod exact;
mod part;
mod program;
mod reach;

use opacert_lp::Affine;
use opacert_model::{Hindsight, Interval, LinearSystem, Problem};

use self::certificate::Cell;
use self::costates::costates;
use self::part::Part;
use self::program::Program;
use self::reach::Reach;
use crate::observer::Observer;
use crate::starts::{Polytope, Starts};
use crate::tuning::{MOST_CELLS, MOST_PLANNED_STEPS, PLAN_LENGTHS};

/// The search for a plan for each cell of the secret starts.
pub struct Blending {
    horizon: Option<usize>,
    starts: Starts,
    part: Part,
    observer: Observer,
    open: Vec<Polytope>,
    planned: Vec<Cell>,
    cuts: usize,
}

pub enum Progress {
    Working,
    Found(Box<Hindsight>),
    /// A planned run that never moves will do. That decoy is an affine image, which has a barrier.
    Needless,
    Failed,
}

/// Why a cell has no plan.
enum Failure {
    /// No one offset serves all its starts.
    TooWide,
    /// No plan keeps the decoy legal and close on its way.
    Strays,
    /// None comes to rest in time.
    Restless,
}

impl Blending {
    /// `None` if the method does not apply.
    pub fn of(problem: &Problem) -> Option<Self> {
        let observer = Observer::of(&LinearSystem::of(problem).ok()?.gap(&[], &[]).limits);
        let starts = Starts::of(problem).ok().filter(|_| observer.allowed > 0.0)?;
        let part = Part::of(problem, &starts)?;
        let open = starts.secret.iter().map(|[closure, _]| closure.clone()).collect();
        Some(Self {
            horizon: problem.horizon,
            starts,
            part,
            observer,
            open,
            planned: Vec::new(),
            cuts: 0,
        })
    }

    /// Works on one cell of the problem that it was made for.
    pub fn advance(&mut self, problem: &Problem) -> Progress {
        let Some(cell) = self.open.pop() else { return Progress::Failed };
        let goes_on = match self.plan(&cell) {
            Ok(planned) => {
                self.planned.push(planned);
                self.planned.iter().map(|it| it.plan.steps()).sum::<usize>() <= MOST_PLANNED_STEPS
            }
            Err(failure) => self.halve(cell, &failure).is_some(),
        };
        if !goes_on {
            self.open.clear();
            Progress::Failed
        } else if !self.open.is_empty() {
            Progress::Working
        } else if self.planned.iter().all(|it| it.plan.steps() == 0) {
            Progress::Needless
        } else {
            Progress::Found(certificate::of(problem, &self.part, &self.planned).into())
        }
    }

    /// Sharp bounds on the secret runs make a longer proof, so they are the second choice.
    fn plan(&self, cell: &Polytope) -> Result<Cell, Failure> {
        let part = &self.part;
        let at_the_start = |form: &Affine| part.most_at_the_start(&self.starts, cell, form);
        let mut rough = Reach::new(part, Vec::new(), at_the_start);
        match self.shortest_plan(cell, &mut rough) {
            Err(Failure::Strays) => {
                let further = costates(part, &mut rough);
                further.iter().find(|it| !it.is_empty()).ok_or(Failure::Strays)?;
                self.shortest_plan(cell, &mut Reach::new(part, further, at_the_start))
            }
            settled => settled,
        }
    }

    /// It may lead into any piece of the non-secret starts.
    fn shortest_plan(&self, cell: &Polytope, reach: &mut Reach) -> Result<Cell, Failure> {
        let Self { part, starts, observer, horizon, .. } = self;
        let mut targets: Vec<_> =
            starts.decoy.iter().filter_map(|it| part.target(starts, cell, it)).collect();
        for steps in PLAN_LENGTHS.map(|steps| horizon.map_or(steps, |it| it.min(steps))) {
            reach.extend_to(steps);
            let rests = *horizon != Some(steps);
            for target in std::mem::take(&mut targets) {
                let mut program = Program::new(part, observer, reach, &target, steps, *horizon);
                if !program.is_feasible() {
                    continue;
                }
                if (!rests || program.can_rest())
                    && let Some(plan) = program.rounded().and_then(|it| exact::plan(part, &it))
                {
                    let limits =
                        cell.inequalities().filter_map(|it| part.placed(&it, &starts.involved));
                    let bounds = reach.shown(&program.reliance());
                    return Ok(Cell { starts: limits.collect(), plan, bounds });
                }
                targets.push(target);
            }
            if targets.is_empty() {
                return Err(if steps == 0 { Failure::TooWide } else { Failure::Strays });
            } else if !rests {
                break;
            }
        }
        Err(Failure::Restless)
    }

    /// Cuts it across the side that is the largest share of the non-secret starts' width, unless a
    /// start at either end of that side has no plan even by itself.
    fn halve(&mut self, cell: Polytope, failure: &Failure) -> Option<()> {
        self.cuts += 1;
        let share = |at: &usize| {
            let widths = self.starts.decoy.iter().map(|it| it.bounds[*at].width().to_f64());
            cell.bounds[*at].width().to_f64() / widths.fold(f64::MIN_POSITIVE, f64::max)
        };
        let at = (0..cell.bounds.len()).max_by(|a, b| share(a).total_cmp(&share(b)))?;
        let end_has_a_plan = |sign: f64| {
            cell.farthest(&[vec![0.0; at], vec![sign]].concat()).is_some_and(|end| {
                let bounds = end.into_iter().map(Interval::point).collect();
                self.plan(&Polytope { bounds, rows: Vec::new() }).is_ok()
            })
        };
        let may_help = || match failure {
            Failure::TooWide => true,
            Failure::Strays => end_has_a_plan(1.0) && end_has_a_plan(-1.0),
            Failure::Restless => false,
        };
        (share(&at) > 0.0 && self.cuts < MOST_CELLS && may_help()).then_some(())?;
        let (middle, mut halves) = (cell.bounds[at].middle(), [cell.clone(), cell]);
        (halves[0].bounds[at].upper, halves[1].bounds[at].lower) = (middle.clone(), middle);
        self.open.extend(halves.into_iter().filter(|it| it.farthest(&[]).is_some()));
        Some(())
    }
}
