//! Finds what is tracked, for a certificate that has all its other parts.
//!
//! The memory takes the place of a decoy's state, and what the certificate relies on takes the place
//! of a decoy's duties. A barrier for that pair is the invariant.

use opacert_abi::Feedback;
use opacert_model::{
    Cond, Expr, Instance, Interval, Limits, Memory, Notion, Problem, Rational, Relation, Symbols,
    Variable,
};
use opacert_plant::{Run, floats};

use super::draft::{Draft, point};
use super::recast::Recast;
use super::trial::{End, Trial};
use crate::algebra::{copy_all, copy_condition};
use crate::decoy::Decoy;
use crate::offer::Offers;
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;
use crate::toolbox::Failure;

pub struct Watch<'a> {
    /// Its memory does not read `age`.
    pub draft: Draft<'a>,
    /// For each coordinate of the memory, the state that it is a value of, if any. The others are modes.
    pub kinds: Vec<Option<Kind>>,
    /// What must hold at each start, at each point, and for each step.
    pub promises: [Cond; 3],
    /// What holds at each point by the way in which the memory is kept.
    pub upheld: Cond,
}

#[derive(Clone, Copy)]
pub struct Kind {
    pub state: usize,
    /// Whether it goes with the secret run's, so that a barrier is better put in its offset from that.
    pub follows: bool,
}

/// Variables for the memory to hold a state in, with no walls.
pub fn unbounded(mut variables: Vec<Variable>) -> Vec<Variable> {
    for variable in variables.iter_mut().filter(|variable| variable.values.is_none()) {
        variable.range = Limits::default();
    }
    variables
}

impl Watch<'_> {
    /// Offers certificates. An error is a run of the plant that breaks a promise.
    pub fn prove(&self, trial: &Trial, runs: &[Run], kind: &str) -> Result<End, Run> {
        let variables = self.variables(trial.plant);
        let fillers: Vec<Rational> = variables.iter().map(|it| it.interval().lower).collect();
        let (pair, decoy) = self.pair(trial.plant, variables, &fillers);
        let sets = [pair.secret.may_start, pair.decoy.on_its_side];
        let mut subproblem =
            Subproblem::new(&pair, trial.meter, pair.graph.clone(), sets, trial.seed);
        let states = trial.plant.states().end;
        subproblem.runs = runs.to_vec();
        for point in subproblem.runs.iter_mut().flat_map(|run| &mut run.points) {
            point.splice(states..states, floats(&fillers));
        }
        let (mut finder, mut offers) = ((trial.toolbox.barriers)(), Offers::new(trial.judge));
        loop {
            let find = || finder.find(&mut subproblem, &decoy, false);
            let solution = match trial.meter.within(trial.effort.most_slices(), find) {
                Ok(solution) => solution,
                Err(Failure::Unfinished) => return Ok(End::Unfinished),
                Err(Failure::Stuck) => return Ok(End::Failed),
                Err(Failure::Defeated(mut run)) => {
                    let filled = states..states + fillers.len();
                    run.points.iter_mut().for_each(|point| drop(point.drain(filled.clone())));
                    return Err(run);
                }
            };
            let mut draft = self.draft.clone();
            let (z, fillers) = (draft.symbols(), draft.it.constants(&fillers));
            let [state, decoy] = [&fillers, &z.memory].map(|more| [&z.state[..], more].concat());
            let related = draft.related(&solution, &point(&state, &z.input, &decoy, z.step));
            draft.certificate.tracked = draft.graph().all(vec![self.upheld, related]);
            let certificate = trial.write(draft);
            match offers.offer(certificate, kind.into()) {
                Feedback::Accepted => return Ok(End::Over),
                _ if finder.undecided(&[]) => {}
                _ => return Ok(End::Failed),
            }
        }
    }

    /// The memory's variables, each with a range for the search: a state's own, and as much on each side.
    fn variables(&self, plant: &PlantPair) -> Vec<Variable> {
        let variable = |(memory, kind): (&Memory, &Option<Kind>)| match kind {
            Some(Kind { state, .. }) if memory.variable.values.is_none() => {
                let range = plant.variables[*state].interval();
                let room = Interval::between(-range.width(), range.width());
                Variable::within(memory.variable.name.clone(), range.plus(&room))
            }
            _ => memory.variable.clone(),
        };
        self.draft.certificate.memory.iter().zip(&self.kinds).map(variable).collect()
    }

    /// The decoy's state is the secret run's and then the memory. Beside the memory, the secret run has
    /// coordinates that stay at the fillers.
    fn pair(
        &self,
        plant: &PlantPair,
        memory: Vec<Variable>,
        fillers: &[Rational],
    ) -> (PlantPair, Decoy) {
        let states = plant.states().end;
        let mut recast = Recast::new(&plant.problem, memory, Vec::new());
        let Problem { graph, sets, notion, .. } = &mut recast.problem;
        let mut starts = vec![sets.initial];
        starts.extend((!plant.masks()).then_some(sets.secret));
        for (coordinate, filler) in recast.further_states.iter().zip(fillers) {
            let filler = graph.constant(filler.clone());
            starts.push(graph.relate(*coordinate, Relation::Equal, filler));
        }
        (sets.initial, sets.secret) = (graph.all(starts), graph.truth(true));
        *notion = Notion::InfiniteStep;
        let mut pair = recast.pair(plant);

        let (certificate, source) = (&self.draft.certificate, &self.draft.it.graph);
        let zero = pair.graph.constant(Rational::ZERO);
        let own = pair.secret.state[..states].to_vec();
        let at = Symbols {
            state: own.clone(),
            memory: pair.decoy.state[states..].to_vec(),
            input: pair.input.clone(),
            step: pair.graph.variable(pair.step()),
            ..certificate.filled(&plant.problem, zero)
        };
        let (arguments, graph) = (at.by_index(), &mut pair.graph);
        let [start, next] = <[_; 2]>::from(certificate.memory_formulas())
            .map(|formulas| copy_all(graph, source, &formulas, &arguments));
        let mut import = |condition| copy_condition(graph, source, condition, &arguments);
        let upheld = import(self.upheld);
        [pair.decoy.may_start, pair.decoy.on_its_side, pair.decoy.is_input] =
            self.promises.map(import);
        pair.decoy.next = [&pair.secret.next[..states], &next].concat();
        let declared: Vec<Variable> =
            certificate.memory.iter().map(|it| it.variable.clone()).collect();
        let mut it = Instance { graph: graph.clone(), ..Instance::new(&plant.problem) };
        let parts = vec![it.in_ranges(&declared, &at.memory), upheld];
        pair.decoy.is_state = it.graph.all(parts);
        pair.graph = it.graph;

        let aim =
            |kind: &Option<Kind>| kind.filter(|it| it.follows).map_or(zero, |it| own[it.state]);
        let anchor: Vec<Expr> = own.iter().copied().chain(self.kinds.iter().map(aim)).collect();
        let decoy = Decoy::aiming_at(anchor, [own, start].concat(), pair.input.clone());
        (pair, decoy)
    }
}
