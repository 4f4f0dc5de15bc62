//! Decoys that know the secret run's next inputs, and get ready for them.

use opacert_model::Expr;

use super::switch::switches;
use crate::algebra::{constant_slope, differences, rewrite, rewrite_all, total};
use crate::decoy::laws::within_limits;
use crate::decoy::options::best_option;
use crate::decoy::starts::Mover;
use crate::decoy::steer::{LONGEST_DELAY, Priority, Steering, UNKNOWN, steer};
use crate::decoy::{Cost, Decoy, Member, Parameters, mentions};
use crate::subproblem::Subproblem;

const NAME: &str = "a decoy that looks ahead";

#[derive(Clone, Copy)]
enum Law {
    Steer(Priority),
    /// Steers to an aim that is shifted by an open multiple of each planned input.
    Lean(Priority),
    Switch,
}

/// For a plant whose states from `plan` on are the secret run's next inputs. The secret run takes the
/// first of those, and pays no heed to the first `inputs` of the plant, which are the decoy's alone.
pub fn foreseeing(plan: usize, inputs: usize) -> Vec<Member> {
    let both = [Priority::States, Priority::Outputs];
    let laws = both.map(Law::Steer).into_iter().chain([Law::Switch]).chain(both.map(Law::Lean));
    laws.map(|law| member(plan, inputs, law)).collect()
}

fn member(plan: usize, inputs: usize, law: Law) -> Member {
    let cost = if matches!(law, Law::Lean(_)) { Cost::High } else { Cost::Low };
    Member::new(NAME, cost, move |subproblem, parameters| {
        let plant = subproblem.plant;
        let planned = plant.as_inputs(&plant.secret.state[plan..plan + inputs]);
        let mut anchor = ready(subproblem, plan, &planned);
        if matches!(law, Law::Lean(_)) {
            lean(subproblem, parameters, plan, &mut anchor);
        }
        let start = Mover::new(parameters, false).nearest_start(subproblem, &anchor);
        let wanted = match law {
            Law::Steer(priority) | Law::Lean(priority) => {
                let steering = Steering { priority, keep: None, saturates: true };
                let copied = rewrite_all(&mut subproblem.graph, &plant.input, &planned);
                steer(subproblem, &anchor, steering, &copied)?
            }
            Law::Switch => {
                let options = switches(subproblem)?;
                let best = best_option(subproblem, &anchor, Priority::States, options)?;
                rewrite_all(&mut subproblem.graph, &best, &planned)
            }
        };
        Some(Decoy::aiming_at(anchor, start, within_limits(subproblem, wanted)))
    })
}

/// The secret run's state, with unseen coordinates solved for so that the outputs agree in the steps
/// that the decoy's inputs come too late for.
fn ready(subproblem: &mut Subproblem, plan: usize, planned: &[(usize, Expr)]) -> Vec<Expr> {
    let (plant, graph) = (subproblem.plant, &mut subproblem.graph);
    let given = |&(input, value): &(usize, Expr)| {
        (input, if plant.is_hidden(input) { graph.variable(UNKNOWN + input) } else { value })
    };
    let given: Vec<_> = planned.iter().map(given).collect();
    let next = rewrite_all(graph, &plant.decoy.next, &given);
    let after = [plant.as_states(&plant.secret.next), plant.as_decoy_states(&next)].concat();
    let seen = graph.variables_in(plant.secret.outputs.iter().map(|output| output.0));
    let mut open: Vec<usize> =
        (0..plan).filter(|state| !seen.contains(state) && !plant.is_constant(*state)).collect();
    let mut anchor = plant.decoy.state.clone();
    for mut miss in differences(graph, &plant.decoy.outputs, &plant.secret.outputs) {
        for _ in 0..LONGEST_DELAY {
            miss = rewrite(graph, miss, &after);
            if mentions(graph, miss, |it| it >= UNKNOWN || plant.inputs().contains(&it)) {
                break;
            }
            let left = rewrite(graph, miss, &plant.as_decoy_states(&anchor));
            let solved = open.iter().find_map(|&state| {
                let (gain, rest) = constant_slope(graph, left, plant.twin(state))?;
                Some((state, graph.scaled(-gain.pow(-1), rest)))
            });
            if let Some((state, value)) = solved {
                open.retain(|other| *other != state);
                anchor = rewrite_all(graph, &anchor, &[(plant.twin(state), value)]);
            }
        }
    }
    rewrite_all(graph, &anchor, &plant.as_decoy_states(&plant.secret.state))
}

fn lean(
    subproblem: &mut Subproblem,
    parameters: &mut Parameters,
    plan: usize,
    anchor: &mut [Expr],
) {
    let (plant, graph) = (subproblem.plant, &mut subproblem.graph);
    for state in (0..plan).filter(|it| !plant.is_discrete(*it) && !plant.is_constant(*it)) {
        let mut terms = vec![anchor[state]];
        for coming in plan..plant.states().end {
            let size = plant.width(state) / plant.width(coming);
            terms.push(parameters.times(graph, size, plant.secret.state[coming]));
        }
        terms.push(parameters.add(graph, -plant.width(state), plant.width(state)));
        anchor[state] = total(graph, terms);
    }
}
