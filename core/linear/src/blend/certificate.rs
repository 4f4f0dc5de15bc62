//! Plans as a certificate. Its memory is the offset, and a clock that runs through one of the plans.

use opacert_lp::Affine;
use opacert_model::{
    Cond, Expr, Graph, Hindsight, Instance, Limits, Problem, Rational, Relation, Variable,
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

pub fn of(problem: &Problem, part: &Part, cells: &[Cell]) -> Hindsight {
    let states = &part.variables[..part.states()];
    let mut done = Hindsight::new(problem, memory(problem, states), Vec::new());
    let mut it = Instance { graph: std::mem::take(&mut done.graph), ..Instance::new(problem) };
    let (z, may_start) = (done.symbols.clone(), it.is_secret_start(&done.symbols.state));
    let (graph, (clock, offset)) = (&mut it.graph, (z.memory[0], &z.memory[1..]));
    let all = [&z.state[..], &z.input].concat();
    let run: Vec<Expr> = part.variables.iter().map(|at| all[*at]).collect();

    // Each cell's first time, with the values that hold from then on.
    let mut time = 0;
    let (mut by_cell, mut by_time, mut moments) = (Vec::new(), Vec::new(), Vec::new());
    let mut start: Option<Vec<Expr>> = None;
    for Cell { starts, plan, bounds } in cells {
        let first = [whole(time)].into_iter().chain(plan.course[0][..states.len()].iter().cloned());
        let first: Vec<Expr> = first.map(|it| graph.constant(it)).collect();
        let is_inside = hold(graph, starts, &run);
        let is_inside = graph.all(is_inside);
        start =
            Some(start.map_or(first.clone(), |others| chosen(graph, is_inside, &first, &others)));

        let kept: Vec<Expr> =
            run.iter().map(|it| graph.scaled(Rational::ONE - &plan.share, *it)).collect();
        let drift =
            plan.next.iter().map(|it| graph.constant(it.constant.clone())).collect::<Vec<_>>();
        let last = graph.constant(whole(time + plan.steps()));
        by_cell.push((time, [kept, drift, vec![last]].concat()));
        for (step, (values, bounds)) in plan.course.iter().zip(bounds).enumerate() {
            let values: Vec<Expr> = values.iter().map(|it| graph.constant(it.clone())).collect();
            let now = graph.constant(whole(time));
            let mut facts = equal(graph, &z.memory, &[&[now], &values[..states.len()]].concat());
            facts.extend(hold(graph, bounds, &run));
            if !plan.rests {
                let step = graph.constant(whole(step));
                facts.push(graph.relate(z.step, Relation::AtLeast, step));
            }
            moments.push(graph.all(facts));
            by_time.push((time, values[states.len()..].to_vec()));
            time += 1;
        }
    }

    let of_the_cell = looked_up(graph, clock, &by_cell);
    let (kept, rest) = of_the_cell.split_at(run.len());
    let planned = [offset, &looked_up(graph, clock, &by_time)].concat();
    let mut decoy = all;
    for (at, (kept, planned)) in part.variables.iter().zip(kept.iter().zip(&planned)) {
        decoy[*at] =
            graph.sum(vec![(Rational::ONE, *kept), (Rational::ONE, *planned)], Rational::ZERO);
    }
    done.decoy_input = decoy.split_off(problem.states.len());
    done.decoy = decoy;

    let later = graph.sum(vec![(Rational::ONE, clock)], Rational::ONE);
    let mut next = vec![graph.min(vec![later, rest[states.len()]])];
    for (form, drift) in part.next.iter().zip(rest) {
        let terms = form.weights.iter().map(|(at, weight)| (weight.clone(), planned[*at]));
        next.push(graph.sum(terms.chain([(Rational::ONE, *drift)]).collect(), Rational::ZERO));
    }
    let start = start.unwrap_or_default();
    for (memory, (start, next)) in done.memory.iter_mut().zip(start.iter().zip(next)) {
        (memory.start, memory.next) = (*start, next);
    }
    // The secret is masked at the age 0, which only a start has.
    let at_a_start = [vec![may_start], equal(graph, &z.memory, &start)].concat();
    let ways = vec![graph.compare(z.age, Relation::Above), graph.all(at_a_start)];
    let both = vec![graph.any(moments), graph.any(ways)];
    Hindsight { tracked: graph.all(both), graph: it.graph, ..done }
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
        let terms = form.weights.iter().map(|(at, weight)| (weight.clone(), values[*at]));
        let value = graph.sum(terms.collect(), form.constant.clone());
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
