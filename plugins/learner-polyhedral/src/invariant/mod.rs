//! Finds the barrier for a given decoy: a set of pairs that no step leaves, and that meets the goals.

mod backward;
mod cells;
mod cut;
mod directions;
mod lemma;
mod pair;
mod samples;
mod template;
mod ties;
mod timed;

use opacert_model::{Expr, Graph, Rational};
use opacert_numeric::Affine;

use self::backward::Backward;
use self::cells::{Cell, cells};
use self::pair::{Clause, Goal, Pair, Stage, as_fact};
use self::samples::Samples;
use self::template::{Rounding, Template};
use self::timed::{Schedule, schedules};
use crate::algebra::{from_affine, lookup, rewrite, rewrite_all};
use crate::decoy::Decoy;
use crate::oracle::{Fact, Peak};
use crate::runs::Run;
use crate::setting::Setting;
use crate::solution::Solution;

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
/// The cuts that are tried before a template of many rows is.
const FEW_CUTS: usize = 12;

pub enum Failure {
    /// A run that the decoy cannot follow, or that breaks what seemed to be a tie.
    Defeated(Run),
    /// More work might do it.
    Unfinished,
    Stuck,
}

/// What a barrier is made for. If the prover cannot settle one style, it may settle the next.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Only the rows that the goals need.
    Short,
    /// As much margin as the goals allow at each curved step.
    Roomy,
    /// Every row that was found.
    Full,
}

impl Style {
    pub fn next(self) -> Option<Self> {
        match self {
            Self::Short => Some(Self::Roomy),
            Self::Roomy => Some(Self::Full),
            Self::Full => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Request {
    /// The decoy is to need no barrier but its anchor.
    pub everywhere: bool,
    pub style: Style,
    pub most_cuts: usize,
}

enum Barrier {
    Clauses(Vec<Clause>),
    Timed(Vec<Schedule>),
}

pub fn complete(
    setting: &mut Setting,
    decoy: &Decoy,
    request: Request,
) -> Result<Solution, Failure> {
    let samples = Samples::new(setting, decoy).map_err(Failure::Defeated)?;
    let mut pair = Pair::new(setting, decoy, samples, request.everywhere);
    let clauses = match first_missed(&pair, &[]) {
        None => Vec::new(),
        Some((stage, peak)) if stage == Stage::Start || request.everywhere => {
            let mut run = setting
                .runner
                .continuations(&[peak.point[..pair.plant.inputs().end].to_vec()])
                .remove(0);
            run.steps.truncate(2);
            return Err(Failure::Defeated(Run { is_fragment: stage != Stage::Start, ..run }));
        }
        Some(_) => match invariant(&mut pair, setting, request)? {
            Barrier::Clauses(clauses) => clauses,
            Barrier::Timed(schedules) => return Ok(solution(&pair, decoy, &[], &schedules)),
        },
    };
    let clauses = if request.style == Style::Full {
        clauses
    } else {
        needed(&pair, &clauses).unwrap_or(clauses)
    };
    Ok(solution(&pair, decoy, &clauses, &[]))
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
    setting: &mut Setting<'a>,
    request: Request,
) -> Result<Barrier, Failure> {
    let (mut weak, mut failure) = (Vec::new(), Failure::Unfinished);
    let (offsets, states) = (directions::of_the_offsets(pair), directions::of_the_states(pair));
    let mut tried = 0;
    for stage in 0..3 {
        let (forms, cells, cuts) = match stage {
            0 => (offsets.clone(), Vec::new(), 0),
            1 => (states.clone(), Vec::new(), FEW_CUTS),
            _ => (directions::of_the_modes(pair), cells(pair), request.most_cuts),
        };
        let templates = [(&forms, &[][..]), (&states, &cells)];
        for (forms, cells) in templates {
            if cells.is_empty() && forms.len() <= tried {
                continue;
            }
            tried = tried.max(forms.len());
            match by_template(pair, forms, cells, request.style) {
                Ok(clauses) => return Ok(Barrier::Clauses(clauses)),
                Err(clauses) if cells.is_empty() => weak = clauses,
                Err(clauses) => weak.extend(clauses),
            }
            if let Some(schedules) =
                cells.is_empty().then(|| schedules(pair, forms, request.style)).flatten()
            {
                return Ok(Barrier::Timed(schedules));
            }
        }
        if cuts > 0 {
            match Backward::new(pair, &mut setting.runner, weak.clone()).run(cuts) {
                Err(other @ (Failure::Unfinished | Failure::Stuck)) => failure = other,
                settled => return settled.map(Barrier::Clauses),
            }
        }
    }
    Err(failure)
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

/// The clauses that the goals need, and that those need in turn, if they are enough.
fn needed(pair: &Pair, clauses: &[Clause]) -> Option<Vec<Clause>> {
    let all: Vec<Fact> = clauses.iter().map(as_fact).collect();
    let mut open: Vec<Goal> = pair
        .goals
        .iter()
        .filter(|goal| goal.stage != Stage::Start && !clauses.is_empty())
        .cloned()
        .collect();
    let (mut kept, mut facts) = (Vec::new(), Vec::new());
    while let Some(goal) = open.last() {
        let Some(peak) = pair.violation(goal, &facts) else {
            open.pop();
            continue;
        };
        let mentioned = pair.question(goal, &[]).variables(pair.oracle.graph());
        let depth = |index: &usize| {
            let depth = |row: &opacert_lp::Row<f64>| {
                let is_searched =
                    row.weights.iter().all(|(variable, _)| mentioned.contains(variable));
                if is_searched { -row.value_at(&peak.point) / pair.span(row) } else { 0.0 }
            };
            all[*index].iter().map(depth).fold(f64::INFINITY, f64::min)
        };
        // The rows that hold the goal back when all are there are the ones that it rests on.
        let support = pair
            .maximise(goal, &all, f64::NEG_INFINITY, None)
            .map_or(Vec::new(), |peak| peak.duals);
        let cutting = (0..all.len()).filter(|index| !kept.contains(index) && depth(index) > 0.0);
        let is_support = |index: &usize| support.iter().any(|(fact, _)| fact == index);
        let best = cutting
            .max_by(|a, b| is_support(a).cmp(&is_support(b)).then(depth(a).total_cmp(&depth(b))))?;
        kept.push(best);
        facts.push(all[best].clone());
        open.push(pair.goal_for(Stage::Step, &clauses[best]));
    }
    kept.sort_unstable();
    Some(kept.into_iter().map(|index| clauses[index].clone()).collect())
}

/// Goes back from offsets to the decoy's own states.
fn solution(pair: &Pair, decoy: &Decoy, clauses: &[Clause], schedules: &[Schedule]) -> Solution {
    let (plant, mut graph) = (pair.plant, pair.oracle.graph().clone());
    let offsets = plant.decoy.state.iter().zip(&pair.samples.anchor);
    let offsets: Vec<Expr> =
        offsets.map(|(state, anchor)| graph.difference(*state, *anchor)).collect();
    let back = plant.as_decoy_states(&offsets);
    let value = |graph: &mut Graph, form: &Affine| {
        let value = from_affine(graph, form);
        rewrite(graph, value, &back)
    };
    let mut parts = Vec::new();
    for tie in &pair.ties {
        let gap = value(&mut graph, &tie.gap());
        parts.push(graph.abs(gap));
    }
    for clause in clauses {
        let options: Vec<Expr> = clause.iter().map(|form| value(&mut graph, form)).collect();
        parts.push(graph.min(options));
    }
    for (form, offsets) in schedules {
        let steps: Vec<[Rational; 1]> =
            (0..offsets.len() as i64).map(|step| [step.into()]).collect();
        let rows: Vec<_> = steps
            .iter()
            .zip(offsets)
            .map(|(step, offset)| (&step[..], graph.constant(offset.clone())))
            .collect();
        let (step, value) = (graph.variable(plant.step()), value(&mut graph, form));
        let offset = lookup(&mut graph, &[step], &rows);
        parts.push(graph.difference(value, offset));
    }
    let barrier = if parts.is_empty() { graph.constant(Rational::ZERO) } else { graph.max(parts) };
    let input = rewrite_all(&mut graph, &pair.decoy_input, &back);
    Solution { graph, barrier, start: decoy.start.clone(), input }
}
