//! Finds the barrier for a given decoy: a set of pairs that no step leaves, and that meets the goals.

mod backward;
mod barrier;
mod cells;
mod cut;
mod directions;
mod ellipsoid;
mod goals;
mod lemma;
mod pair;
mod request;
mod samples;
mod template;
mod ties;
mod timed;

use opacert_lp::Affine;
use opacert_plant::Run;

use self::backward::Backward;
use self::barrier::{Barrier, needed};
use self::cells::{Cell, cells};
use self::ellipsoid::Ellipsoid;
use self::pair::{Clause, Pair, Stage, as_fact};
pub use self::request::{Failure, Request, Style};
use self::samples::Samples;
use self::template::{Rounding, Template};
use self::timed::schedules;
use crate::decoy::Decoy;
use crate::maximiser::{Fact, Peak};
use crate::solution::Solution;
use crate::subproblem::Subproblem;

/// The rounding of a template that is tried first, one for a narrow miss, and those for a success.
const USUAL: Rounding = Rounding { grid: 3e-3, room: 3e-4, keeps_zero: true };
const FINE: Rounding = Rounding { grid: 1e-5, room: 1e-6, keeps_zero: true };
const COARSE: [Rounding; 2] = [
    Rounding { grid: 0.1, room: 0.02, keeps_zero: true },
    Rounding { grid: 0.02, room: 3e-3, keeps_zero: true },
];
const ROOMY: [Rounding; 4] = [
    Rounding { grid: 0.1, room: 0.3, keeps_zero: false },
    Rounding { grid: 0.03, room: 0.1, keeps_zero: false },
    Rounding { grid: 0.01, room: 0.02, keeps_zero: false },
    Rounding { keeps_zero: false, ..USUAL },
];
/// A miss is narrow if the offsets exceed those of the samples by at most this share of their spreads.
const NARROW: f64 = 0.3;

#[derive(Clone, Copy)]
enum Method {
    Template(fn(&Pair) -> Vec<Affine>),
    Cells,
    Ellipsoids,
    /// With at most so many cuts.
    Backward(usize),
}

/// Those that give short barriers quickly come first. Each builds on the last template's invariant.
const METHODS: [Method; 6] = [
    Method::Template(directions::of_the_offsets),
    Method::Template(directions::of_the_states),
    Method::Backward(12),
    Method::Template(directions::of_the_modes),
    Method::Cells,
    Method::Ellipsoids,
];
/// An affine step needs only the last of these, which is exact for it.
const LAST_METHODS: [Method; 3] = [
    Method::Backward(40),
    Method::Template(directions::of_the_planes),
    Method::Backward(usize::MAX),
];

pub fn complete(
    subproblem: &mut Subproblem,
    decoy: &Decoy,
    request: Request,
) -> Result<Solution, Failure> {
    let samples = Samples::new(subproblem, decoy).map_err(Failure::Defeated)?;
    let mut pair = Pair::new(subproblem, decoy, samples, request.everywhere);
    let mut barrier = match first_missed(&pair, &[]) {
        None => Barrier::default(),
        Some((stage, peak)) if stage == Stage::Start || request.everywhere => {
            let mut run = subproblem
                .runner
                .continuations(&[peak.point[..pair.plant.inputs().end].to_vec()])
                .remove(0);
            run.points.truncate(2);
            return Err(Failure::Defeated(Run { is_fragment: stage != Stage::Start, ..run }));
        }
        Some(_) => invariant(&mut pair, subproblem, request)?,
    };
    if request.style != Style::Full && barrier.ellipsoids.is_empty() {
        barrier.clauses = needed(&pair, &barrier.clauses, &[]).unwrap_or(barrier.clauses);
    }
    Ok(barrier.solution(&pair, decoy))
}

/// A goal that is missed, those of the start first, and where.
fn first_missed(pair: &Pair, clauses: &[Clause]) -> Option<(Stage, Peak)> {
    let facts: Vec<Fact> = clauses.iter().map(as_fact).collect();
    let of_the_start =
        pair.goals.iter().filter(|goal| goal.stage == Stage::Start && clauses.is_empty());
    let others = pair.goals.iter().filter(|goal| goal.stage != Stage::Start);
    of_the_start.chain(others).find_map(|goal| Some((goal.stage, pair.violation(goal, &facts)?)))
}

fn invariant<'a>(
    pair: &mut Pair<'a>,
    subproblem: &mut Subproblem<'a>,
    request: Request,
) -> Result<Barrier, Failure> {
    let (mut weak, mut failure, mut most_rows) = (Vec::new(), Failure::Unfinished, 0);
    let is_affine = pair.free.iter().all(|variable| {
        Affine::of(pair.maximiser.graph(), pair.value(Stage::Step, *variable)).is_some()
    });
    let last = if is_affine { &LAST_METHODS[2..] } else { &LAST_METHODS };
    for &method in METHODS.iter().chain(last) {
        match method {
            Method::Template(directions) => {
                let forms = directions(pair);
                if forms.len() <= most_rows {
                    continue;
                }
                most_rows = forms.len();
                match by_template(pair, &forms, &[], request.style) {
                    Ok(clauses) => return Ok(clauses.into()),
                    Err(clauses) => weak = clauses,
                }
                if let Some(schedules) = schedules(pair, &forms, request.style) {
                    return Ok(Barrier { schedules, ..Barrier::default() });
                }
            }
            Method::Cells => {
                let cells = cells(pair);
                if cells.is_empty() {
                    continue;
                }
                match by_template(pair, &directions::of_the_states(pair), &cells, request.style) {
                    Ok(clauses) => return Ok(clauses.into()),
                    Err(clauses) => weak.extend(clauses),
                }
            }
            Method::Ellipsoids => {
                if let Some(barrier) = by_ellipsoids(pair, &weak) {
                    return Ok(barrier);
                }
            }
            Method::Backward(cuts) => {
                let backward =
                    Backward::new(pair, &mut subproblem.runner, weak.clone(), request.style);
                match backward.run(cuts.min(request.most_cuts)) {
                    Err(other @ (Failure::Unfinished | Failure::Stuck)) => failure = other,
                    settled => return settled.map(Barrier::from),
                }
            }
        }
        if pair.meter.is_up() {
            return Err(Failure::Unfinished);
        }
    }
    Err(failure)
}

/// Ellipsoids around the offsets, the states or both, and what else the goals need of an invariant.
fn by_ellipsoids(pair: &Pair, weak: &[Clause]) -> Option<Barrier> {
    let forms = directions::of_the_states(pair);
    let (mut ellipsoids, mut known) = (Vec::new(), Vec::new());
    for block in [directions::offsets(pair), directions::own_states(pair)] {
        let Some(ellipsoid) = Ellipsoid::new(pair, &block) else { continue };
        known.extend(forms.iter().filter_map(|form| ellipsoid.bound(form)));
        ellipsoids.push(ellipsoid);
        if first_missed(pair, &[weak, &known].concat()).is_none() {
            let clauses = needed(pair, weak, &known).unwrap_or_else(|| weak.to_vec());
            return Some(Barrier { clauses, ellipsoids, schedules: Vec::new() });
        }
    }
    None
}

/// An invariant in these directions that meets the goals, or else one that does not.
fn by_template(
    pair: &Pair,
    forms: &[Affine],
    cells: &[Cell],
    style: Style,
) -> Result<Vec<Clause>, Vec<Clause>> {
    let mut template = Template::new(pair, forms, cells);
    let mut attempt = |rounding| {
        let clauses = template.invariant(rounding);
        match first_missed(pair, &clauses) {
            None => Ok(clauses),
            Some((_, peak)) => Err((clauses, peak)),
        }
    };
    let (weak, peak) = match attempt(USUAL) {
        Ok(clauses) => {
            let better = if style == Style::Roomy { &ROOMY[..] } else { &COARSE };
            return Ok(better
                .iter()
                .find_map(|rounding| attempt(*rounding).ok())
                .unwrap_or(clauses));
        }
        Err(missed) => missed,
    };
    let is_near = |variable: &usize| {
        let ((least, most), room) =
            (pair.samples.extent[*variable], NARROW * pair.samples.spread(*variable));
        (least - room..=most + room).contains(&peak.point[*variable])
    };
    let offsets = directions::offsets(pair);
    if !offsets.is_empty() && offsets.iter().all(is_near) {
        attempt(FINE).map_err(|_| weak)
    } else {
        Err(weak)
    }
}
