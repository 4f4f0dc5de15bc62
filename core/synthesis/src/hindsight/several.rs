//! A few decoys side by side. Each is lost when it fails, and the invariant shows that one lasts.

use opacert_model::{Cond, Expr};
use opacert_plant::Run;

use super::draft::{Draft, copies, counter, point};
use super::trial::{End, Trial};
use super::watch::{Kind, Watch, unbounded};
use crate::algebra::{at_most, plus};
use crate::checks::Check;
use crate::decoy::{Cost, Decoy, Member, Rollout, SIMPLE_FAMILIES, members_of};
use crate::subproblem::Subproblem;

const MOST_DECOYS: usize = 4;
/// How often they are chosen again after a run has defeated them all.
const MOST_LESSONS: usize = 6;

/// A decoy, and the place of the subproblem in whose graph it is.
type Placed = (usize, Decoy);

pub fn search(trial: &Trial) -> End {
    let mut subproblems: Vec<Subproblem> = trial.subproblems(trial.plant).collect();
    let mut runs = trial.runs();
    let mut members = members_of(SIMPLE_FAMILIES, trial.plant);
    members.retain(|member| member.cost < Cost::High && !member.holds_everywhere);
    members.sort_by_key(|member| member.cost);
    let mut tried = Vec::new();
    End::best(members.iter().map(|member| {
        for _ in 0..=MOST_LESSONS {
            let Some(team) = team(&mut subproblems, member, &runs) else { break };
            if tried.contains(&team) {
                break;
            }
            let kind = "several decoys, of which one is selected in hindsight";
            match watch(trial, &subproblems, &team, &runs).prove(trial, &runs, kind) {
                Ok(end) => {
                    tried.push(team);
                    return end;
                }
                Err(run) => runs.push(run),
            }
        }
        End::Failed
    }))
}

/// Two or more tunings of a member, of which some follows each run. Each next one is that which
/// follows the most of the runs that are left.
fn team(subproblems: &mut [Subproblem], member: &Member, runs: &[Run]) -> Option<Vec<Placed>> {
    let (mut team, mut left) = (Vec::new(), runs.to_vec());
    while !left.is_empty() && team.len() < MOST_DECOYS {
        let longest = left.iter().max_by_key(|run| run.steps())?;
        let one = left.iter().map(|run| run.prefix(0)).chain([longest.clone()]).collect();
        let (lessons, mut best) = ([left.clone(), one], None::<(Placed, Vec<Run>)>);
        for (place, subproblem) in subproblems.iter_mut().enumerate() {
            let tuned = lessons.iter().find_map(|runs| member.tuned_on(subproblem, runs.clone()));
            let Some(decoy) = tuned else { continue };
            let mut rollout = Rollout::new(subproblem, &decoy);
            let lost: Vec<Run> =
                left.iter().filter(|run| rollout.points(run).is_err()).cloned().collect();
            if best.as_ref().is_none_or(|(_, fewest)| lost.len() < fewest.len()) {
                best = Some(((place, decoy), lost));
            }
        }
        let (decoy, lost) = best?;
        team.push(decoy);
        left = lost;
    }
    (left.is_empty() && team.len() > 1).then_some(team)
}

/// The memory has each decoy's state, and whether it is alive. Only a check that it has been seen to
/// fail can end it. The others are promised, which keeps the step simple.
fn watch<'a>(
    trial: &Trial<'a>,
    subproblems: &[Subproblem],
    team: &[Placed],
    runs: &[Run],
) -> Watch<'a> {
    let (plant, problem) = (trial.plant, &trial.plant.problem);
    let memory = (0..team.len()).flat_map(|place| {
        let states = unbounded(copies(&format!("decoy{place}"), &problem.states));
        states.into_iter().chain([counter(&format!("alive{place}"), 0, 1)])
    });
    let label = counter("which", 0, team.len() as i64 - 1);
    let mut draft = Draft::new(problem, memory.collect(), vec![label]);
    let z = draft.symbols();
    let ([zero, one], after) =
        ([0, 1].map(|it| draft.number(it)), draft.it.next(&z.state, &z.input));
    let (mut starts, mut nexts, mut decoys, mut inputs, mut flags) =
        (vec![], vec![], vec![], vec![], vec![]);
    let mut promises: [Vec<Cond>; 3] = Default::default();
    let mut upheld: Vec<Cond> = Vec::new();
    for ((place, decoy), memory) in team.iter().zip(z.memory.chunks(problem.states.len() + 1)) {
        let subproblem @ Subproblem { graph: source, checks, .. } = &subproblems[*place];
        let (&alive, state) = memory.split_last().expect("it ends with the flag");
        let now = point(&z.state, &z.input, state, z.step);
        let [start, input] = [&decoy.start, &decoy.input].map(|it| draft.values(source, it, &now));
        let next = draft.it.next(state, &input);
        let first = point(&z.state, &z.input, &start, zero);
        let moving = point(&z.state, &input, state, z.step);
        let then = point(&after, &z.input, &next, plus(draft.graph(), z.step, 1));

        let mut rollout = Rollout::new(subproblem, decoy);
        let failed: Vec<Expr> = runs.iter().flat_map(|run| rollout.until_failure(run).1).collect();
        let of_a_pair = [checks.of_a_pair(plant), checks.state.clone()].concat();
        let mut passes = |checks: &[Check], at: &[Expr], is_fatal: bool| -> Vec<Cond> {
            let meant = checks.iter().filter(|check| failed.contains(&check.excess) == is_fatal);
            meant.map(|check| draft.passes(source, check, at)).collect()
        };
        let begins = [passes(&checks.start, &first, true), passes(&of_a_pair, &first, true)];
        let lasts = [passes(&checks.input, &moving, true), passes(&of_a_pair, &then, true)];
        let promised = [(&checks.start, &first), (&of_a_pair, &now), (&checks.input, &moving)]
            .map(|(checks, at)| passes(checks, at, false));
        let kept = passes(&of_a_pair, &now, true);
        let graph = draft.graph();
        let [begins, lasts] = [begins, lasts].map(|parts| graph.all(parts.concat()));
        let is_lost = at_most(graph, alive, 0);
        for (promises, promised) in promises.iter_mut().zip(promised).chain([(&mut upheld, kept)]) {
            promises.extend(promised.into_iter().map(|holds| graph.any(vec![is_lost, holds])));
        }
        starts.extend(start.into_iter().chain([graph.choose(begins, one, zero)]));
        nexts.extend(next.into_iter().chain([graph.choose(lasts, alive, zero)]));
        decoys.push(state.to_vec());
        inputs.push(input);
        flags.push(alive);
    }
    draft.set_memory(&starts, &nexts);

    promises[1].push(draft.offer_the_living(&flags, &decoys, &inputs));
    let graph = draft.graph();
    let kinds = plant.states().map(|state| Some(Kind { state, follows: true })).chain([None]);
    Watch {
        kinds: kinds.collect::<Vec<_>>().repeat(team.len()),
        promises: promises.map(|parts| graph.all(parts)),
        upheld: graph.all(upheld),
        draft,
    }
}
