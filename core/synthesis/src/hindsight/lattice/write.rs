//! The certificate. With several followers it has a flag for each, and a label that picks one.

use opacert_model::{Cond, Expr, Graph, Rational};
use opacert_numeric::conjuncts;

use super::aim::Aim;
use super::argument::{Argument, Member};
use super::follower::Follower;
use super::potentials::{Potential, in_cell};
use super::space::{Slot, Space};
use crate::algebra::{at_least, at_most, implies};
use crate::hindsight::draft::{Draft, copies, counter, point};
use crate::hindsight::watch::unbounded;

/// The cells that make one choice. The prover is several times as slow with one, or with all.
const BLOCK: usize = 4;

/// A follower that is in some team.
struct Used<'f> {
    place: usize,
    follower: &'f Follower,
    /// It is 1 if there is no other.
    flag: Expr,
}

pub fn draft<'a>(
    space: &mut Space<'a>,
    aim: &Aim,
    followers: &[Follower],
    arguments: &[Argument],
) -> Draft<'a> {
    let problem = &space.plant.problem;
    let is_used = |place: &usize| arguments.iter().any(|it| it.member(*place).is_some());
    let places: Vec<usize> = (0..followers.len()).filter(is_used).collect();
    let named = places.iter().flat_map(|at| {
        followers[*at].memory.iter().map(|slot| (followers[*at].course.name, *slot))
    });
    let (mut memory, mut slots) = (Vec::new(), Vec::<Slot>::new());
    for (name, slot) in space.aim.map(|slot| ("aim", slot)).into_iter().chain(named) {
        memory.extend(unbounded(copies(name, &problem.states[slot.state..=slot.state])));
        slots.push(slot);
    }
    let mut used = Vec::new();
    for &place in &places {
        let (follower, mut flag) = (&followers[place], space.graph.constant(Rational::ONE));
        if places.len() > 1 {
            let slot = flag_of(space, follower, place, arguments);
            flag = space.graph.variable(slot.variable);
            memory.push(counter(&format!("{}_lasts", follower.course.name), 0, 1));
            slots.push(slot);
        }
        used.push(Used { place, follower, flag });
    }
    let tracked = tracked(space, aim, &used, arguments);

    let labels = (used.len() > 1).then(|| counter("which", 0, used.len() as i64 - 1));
    let (mut draft, source) = (Draft::new(problem, memory, Vec::from_iter(labels)), &space.graph);
    let z = draft.symbols();
    let mut now = point(&z.state, &z.input, &z.state, z.step);
    now.resize(space.ranges.len(), draft.number(0));
    let mut first = now.clone();
    // A first value may read those before it.
    for (place, slot) in slots.iter().enumerate() {
        now[slot.variable] = z.memory[place];
        first[slot.variable] = draft.values(source, &[slot.start], &first)[0];
    }
    let (starts, nexts): (Vec<_>, Vec<_>) =
        slots.iter().map(|it| (first[it.variable], it.next)).unzip();
    let nexts = draft.values(source, &nexts, &now);
    draft.set_memory(&starts, &nexts);
    draft.certificate.tracked = draft.condition(source, tracked, &now);
    let decoys: Vec<_> =
        used.iter().map(|it| draft.values(source, &it.follower.state, &now)).collect();
    let inputs: Vec<_> =
        used.iter().map(|it| draft.values(source, &it.follower.input, &now)).collect();
    if used.len() > 1 {
        draft.offer_the_living(&z.memory[slots.len() - used.len()..], &decoys, &inputs);
    } else {
        (draft.certificate.decoy, draft.certificate.decoy_input) =
            (decoys.concat(), inputs.concat());
    }
    draft
}

impl Argument {
    fn member(&self, place: usize) -> Option<&Member> {
        self.team.iter().find(|member| member.place == place)
    }
}

/// A follower is alive from the starts whose team it is in, until it falls to a risk.
fn flag_of(space: &mut Space, follower: &Follower, place: usize, arguments: &[Argument]) -> Slot {
    let (variable, flag) = space.add((0.0, 1.0));
    let graph = &mut space.graph;
    let own = arguments.iter().filter_map(|it| Some((it.scope.starts, it.member(place)?)));
    let (scopes, members): (Vec<Cond>, Vec<&Member>) = own.unzip();
    let mut begins = conjuncts(graph, follower.begins);
    begins.retain(|duty| members.iter().any(|member| member.first_risks.contains(duty)));
    begins.extend((scopes.len() < arguments.len()).then(|| graph.any(scopes)));
    let mut risks = follower.duties.clone();
    risks.retain(|duty| members.iter().any(|member| member.risks.contains(duty)));
    let [begins, lasts] = [begins, risks].map(|parts| graph.all(parts));
    let [zero, one] = [Rational::ZERO, Rational::ONE].map(|it| graph.constant(it));
    let (start, next) = (graph.choose(begins, one, zero), graph.choose(lasts, flag, zero));
    Slot { variable, state: space.notches.state, start, next }
}

/// A case is a range of residues, and who is alive. Each implies its potentials.
fn tracked(space: &mut Space, aim: &Aim, used: &[Used], arguments: &[Argument]) -> Cond {
    let (state, graph) = (space.plant.secret.state[space.notches.state], &mut space.graph);
    let (mut cases, mut bounds) = (Vec::new(), Vec::new());
    let mut parts = vec![space.lasting, aim.is_on_lattice];
    for Argument { scope, team } in arguments {
        parts.push(implies(graph, scope.starts, scope.holds));
        let singles = team.chunks(1).filter(|_| team.len() > 1);
        for alive in singles.chain([&team[..]]) {
            let mut given = vec![scope.starts];
            given.extend(used.iter().map(|it| match alive.iter().any(|at| at.place == it.place) {
                true => at_least(graph, it.flag, 1),
                false => at_most(graph, it.flag, 0),
            }));
            let potentials = alive.iter().flat_map(|it| {
                it.always.iter().chain(if alive.len() > 1 { &it.together } else { &it.alone })
            });
            let (case, holds) =
                (graph.all(given), by_cells(graph, state, &potentials.collect::<Vec<_>>()));
            cases.push(case);
            bounds.push(implies(graph, case, holds));
        }
    }
    for Used { follower, flag, .. } in used {
        let is_lost = at_most(graph, *flag, 0);
        parts.push(graph.any(vec![is_lost, follower.is_sound]));
        parts.extend([follower.course.is_near, follower.course.is_on_lattice]);
    }
    let some_case = graph.any(cases);
    graph.all([vec![some_case], bounds, parts].concat())
}

/// That the state is in some cell of all their cuts, on which they are all at most zero.
fn by_cells(graph: &mut Graph, state: Expr, potentials: &[&Potential]) -> Cond {
    let mut cuts: Vec<Rational> = potentials.iter().flat_map(|it| it.cuts.clone()).collect();
    cuts.sort();
    cuts.dedup();
    let case =
        |cell: usize| {
            let mut parts = in_cell(graph, state, &cuts, cell);
            parts.extend(potentials.iter().map(|it| {
                it.rows[it.cuts.iter().filter(|cut| cuts[..cell].contains(cut)).count()]
            }));
            graph.all(parts)
        };
    let cases: Vec<Cond> = (0..=cuts.len()).map(case).collect();
    let between: Vec<Rational> = cuts.iter().skip(BLOCK - 1).step_by(BLOCK).cloned().collect();
    let block = |(place, cases): (usize, &[Cond])| {
        let ends = in_cell(graph, state, &between, place).into_iter();
        let outside: Vec<Cond> = ends.map(|end| graph.not(end)).collect();
        graph.any([&outside, cases].concat())
    };
    let blocks = cases.chunks(BLOCK).enumerate().map(block).collect();
    graph.all(blocks)
}
