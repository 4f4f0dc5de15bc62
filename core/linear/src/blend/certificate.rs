//! Plans as a certificate. Its memory is the offset, and a clock that runs through one of the plans.

use opacert_lp::Affine;
use opacert_model::{
    Cond, Expr, Graph, Hindsight, Instance, Limits, Problem, Rational, Relation, Symbols, Variable,
};

use super::exact::Plan;
use super::part::Part;

/// Some of the secret starts with their plan. Its forms are at least zero.
pub struct Cell {
    pub starts: Vec<Affine>,
    pub plan: Plan,
    /// On the secret run, at each step of the plan.
    pub bounds: Vec<Vec<Affine>>,
}

/// Values, each from some time on.
type Table = Vec<(usize, Vec<Expr>)>;

pub fn of(problem: &Problem, part: &Part, cells: &[Cell]) -> Hindsight {
    let states = part.states();
    let mut done = Hindsight::new(problem, memory(problem, &part.variables[..states]), Vec::new());
    let mut it = Instance { graph: std::mem::take(&mut done.graph), ..Instance::new(problem) };
    let (z, may_start) = (done.symbols.clone(), it.is_secret_start(&done.symbols.state));
    let (graph, clock, offset) = (&mut it.graph, z.memory[0], &z.memory[1..]);
    let mut decoy = [&z.state[..], &z.input].concat();
    let run: Vec<Expr> = part.variables.iter().map(|at| decoy[*at]).collect();

    let [mut kept, mut nexts, mut pushes] = [const { Table::new() }; 3];
    let (mut moments, mut start) = (Vec::new(), Vec::new());
    for cell in cells {
        let (plan, time) = (&cell.plan, moments.len());
        let first = cell.memory_at(graph, time, 0);
        let is_inside = hold(graph, &cell.starts, &run);
        let is_inside = graph.all(is_inside);
        start = if time == 0 { first } else { chosen(graph, is_inside, &first, &start) };
        let share = Rational::ONE - &plan.share;
        kept.push((time, run.iter().map(|it| graph.scaled(share.clone(), *it)).collect()));
        let drift = plan.next.iter().map(|it| it.constant.clone());
        nexts.push((time, constants(graph, [whole(time + plan.steps())].into_iter().chain(drift))));
        for (step, values) in plan.course.iter().enumerate() {
            pushes.push((time + step, constants(graph, values[states..].iter().cloned())));
            moments.push(cell.is_at(graph, &z, &run, time, step));
        }
    }

    let [kept, nexts, pushes] = [kept, nexts, pushes].map(|it| looked_up(graph, clock, &it));
    let planned = [offset, &pushes].concat();
    for (at, (kept, planned)) in part.variables.iter().zip(kept.into_iter().zip(&planned)) {
        let terms = vec![(Rational::ONE, kept), (Rational::ONE, *planned)];
        decoy[*at] = graph.sum(terms, Rational::ZERO);
    }
    let later = graph.sum(vec![(Rational::ONE, clock)], Rational::ONE);
    let mut next = vec![graph.min(vec![later, nexts[0]])];
    for (form, drift) in part.next.iter().zip(&nexts[1..]) {
        let terms = form.weights.iter().map(|(at, weight)| (weight.clone(), planned[*at]));
        next.push(graph.sum(terms.chain([(Rational::ONE, *drift)]).collect(), Rational::ZERO));
    }
    for (memory, (start, next)) in done.memory.iter_mut().zip(start.iter().zip(next)) {
        (memory.start, memory.next) = (*start, next);
    }
    // The secret is masked at the age 0, which only a start has.
    let at_a_start = [vec![may_start], equal(graph, &z.memory, &start)].concat();
    let ways = vec![graph.compare(z.age, Relation::Above), graph.all(at_a_start)];
    let both = vec![graph.any(moments), graph.any(ways)];
    let decoy_input = decoy.split_off(problem.states.len());
    Hindsight { tracked: graph.all(both), decoy, decoy_input, graph: it.graph, ..done }
}

impl Cell {
    /// The clock and the offset after so many steps, if the clock starts at `time`.
    fn memory_at(&self, graph: &mut Graph, time: usize, step: usize) -> Vec<Expr> {
        let offset = self.plan.course[step][..self.plan.next.len()].iter().cloned();
        constants(graph, [whole(time + step)].into_iter().chain(offset))
    }

    /// What is known then. `run` is the blended part of the secret run.
    fn is_at(
        &self,
        graph: &mut Graph,
        z: &Symbols<Expr>,
        run: &[Expr],
        time: usize,
        step: usize,
    ) -> Cond {
        let memory = self.memory_at(graph, time, step);
        let mut facts = equal(graph, &z.memory, &memory);
        facts.extend(hold(graph, &self.bounds[step], run));
        if !self.plan.rests {
            // So no step leads on from the plan's end.
            let step = graph.constant(whole(step));
            facts.push(graph.relate(z.step, Relation::AtLeast, step));
        }
        graph.all(facts)
    }
}

fn constants(graph: &mut Graph, values: impl Iterator<Item = Rational>) -> Vec<Expr> {
    values.map(|it| graph.constant(it)).collect()
}

fn memory(problem: &Problem, states: &[usize]) -> Vec<Variable> {
    let plain = |at: &usize| problem.states[*at].name.replace(']', "").replace('[', "_");
    let names =
        ["clock".into()].into_iter().chain(states.iter().map(|at| format!("offset_{}", plain(at))));
    names.map(|name| Variable { name, range: Limits::default(), values: None }).collect()
}

fn whole(number: usize) -> Rational {
    (number as i64).into()
}

/// That each form is at least zero.
fn hold(graph: &mut Graph, forms: &[Affine], values: &[Expr]) -> Vec<Cond> {
    let holds = |form: &Affine| {
        let value = form.build_over(graph, values);
        graph.compare(value, Relation::AtLeast)
    };
    forms.iter().map(holds).collect()
}

fn equal(graph: &mut Graph, these: &[Expr], those: &[Expr]) -> Vec<Cond> {
    these.iter().zip(those).map(|(a, b)| graph.relate(*a, Relation::Equal, *b)).collect()
}

fn chosen(graph: &mut Graph, when: Cond, then: &[Expr], otherwise: &[Expr]) -> Vec<Expr> {
    let choose = |(a, b): (&Expr, &Expr)| if a == b { *a } else { graph.choose(when, *a, *b) };
    then.iter().zip(otherwise).map(choose).collect()
}

/// The values of the last entry whose time has come, by bisection.
fn looked_up(graph: &mut Graph, clock: Expr, table: &[(usize, Vec<Expr>)]) -> Vec<Expr> {
    if let [(_, only)] = table {
        return only.clone();
    }
    let (early, late) = table.split_at(table.len() / 2);
    let time = graph.constant(whole(late[0].0));
    let has_come = graph.relate(clock, Relation::AtLeast, time);
    let [late, early] = [late, early].map(|half| looked_up(graph, clock, half));
    chosen(graph, has_come, &late, &early)
}
