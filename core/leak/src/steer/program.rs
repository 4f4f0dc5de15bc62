//! A task as a linear program in the changes to a run, in shares of the variables' ranges.
//!
//! Stage 0 chooses the start, and stage `t + 1` is step `t`. Between the states and the inputs sit
//! the columns that are carried along: the `ceiling` on the distance, or on how far the least aim
//! is below the first, and a running total for each further aim.

use opacert_lp::Row;
use opacert_plant::{Bounds, Trace};

use super::{Aim, Reading, Task, Term};
use crate::run::Applied;
use crate::stagewise::{Solution, Stage, add_multiple};
use crate::system::Set;
use crate::tuning::{FIRM_PRICE, GAIN, WALL_PRICE};

/// A direction in which the distance is bounded at a step.
pub type Facet = Vec<f64>;

pub struct Program<'a> {
    task: &'a Task<'a>,
    run: &'a Trace,
    /// How far each start and input may move.
    radius: f64,
    pub stages: Vec<Stage>,
    /// The column of the first input.
    pub first_input: usize,
}

impl<'a> Program<'a> {
    /// `facets` has a list for each step that is watched.
    pub fn new(task: &'a Task, run: &'a Trace, radius: f64, facets: &[Vec<Facet>]) -> Self {
        let first_input = task.system.states + task.aims.len().max(1);
        let mut this = Self { task, run, radius, stages: Vec::new(), first_input };
        let mut terms = vec![Vec::new(); run.steps() + 1];
        for (index, aim) in task.aims.iter().enumerate() {
            aim.terms.iter().for_each(|term| terms[term.step].push((index, *term)));
        }
        let steps = terms.iter().enumerate().map(|(step, terms)| {
            this.step(step, terms, facets.get(step).map_or(&[], Vec::as_slice))
        });
        this.stages = [this.start()].into_iter().chain(steps).collect();
        task.system.charge((run.steps() as u64 + 1) * (1500 + 30 * task.system.size()));
        this
    }

    fn start(&self) -> Stage {
        let (task, ceiling) = (self.task, self.task.system.states);
        let mut stage = Stage {
            free: (0..ceiling).map(|state| task.is_start_free(state)).chain([true]).collect(),
            cost: vec![0.0; ceiling + 1],
            rows: Vec::new(),
            next: (0..=ceiling).map(|column| Row::offset(column, 0.0)).collect(),
        };
        stage.next.resize(self.first_input, Row::default());
        let (price, floor) = task.follow.map_or((1.0, 0.0), |it| (it.price, it.allowance));
        stage.cost[ceiling] = price;
        stage.rows.push((Row::offset(ceiling, floor), FIRM_PRICE));
        for state in (0..ceiling).filter(|state| task.is_start_free(*state)) {
            self.confine(&mut stage, state, self.run.states[0][state], task.start_bounds(state));
        }
        stage
    }

    fn column(&self, variable: usize) -> usize {
        let states = self.task.system.states;
        if variable < states { variable } else { variable - states + self.first_input }
    }

    fn placed(&self, mut tangent: Row) -> Row {
        tangent.weights.iter_mut().for_each(|(column, _)| *column = self.column(*column));
        tangent
    }

    /// Keeps a start or an input within its bounds, and within the radius.
    fn confine(&self, stage: &mut Stage, variable: usize, value: f64, (lower, upper): Bounds) {
        let width = self.task.system.domains[variable].scale();
        for (slope, room) in [(1.0, value - lower), (-1.0, upper - value)] {
            let (column, room) = (self.column(variable), (room / width).min(self.radius));
            stage.rows.push((Row::at_least_zero(vec![(column, slope)], room), FIRM_PRICE));
        }
    }

    /// Keeps a state within a set's bounds, but for those that are only ranges if it `is_mark`.
    fn wall_in(&self, stage: &mut Stage, state: &[f64], region: &Set, is_mark: bool) {
        let domains = &self.task.system.domains;
        let is_new = |at: usize| !is_mark || region.bounds[at] != domains[at].range;
        for (at, value) in state.iter().enumerate().filter(|(at, _)| is_new(*at)) {
            let ((lower, upper), width) = (region.bounds[at], domains[at].scale());
            let inset = self.task.inset.min(0.5 * (upper - lower) / width);
            let sides = [(1.0, value - lower), (-1.0, upper - value)].into_iter();
            for (slope, room) in sides.filter(|(_, room)| *room != f64::INFINITY) {
                let row = Row::at_least_zero(vec![(at, slope)], room / width - inset);
                stage.rows.push((row, WALL_PRICE));
            }
        }
    }

    fn require(&self, stage: &mut Stage, region: &Set, point: &[f64]) {
        let tangents = region.tangents(point, self.task.inset).into_iter();
        stage.rows.extend(tangents.map(|tangent| (self.placed(tangent), WALL_PRICE)));
    }

    /// The tangents of formulas, whose guards become rows.
    fn linearise(&self, stage: &mut Stage, applied: &Applied) -> Vec<Row> {
        applied.guards.iter().for_each(|guards| self.require(stage, guards, &applied.point));
        let tangents = applied.formulas.tangents(&applied.point).into_iter();
        let defined =
            |tangent: Row| if tangent.constant.is_finite() { tangent } else { Row::default() };
        tangents.map(|tangent| self.placed(defined(tangent))).collect()
    }

    /// `terms` are those of the aims at this step, each with its aim's index.
    fn step(&self, step: usize, terms: &[(usize, Term)], facets: &[Facet]) -> Stage {
        let (task, system, run) = (self.task, self.task.system, self.run);
        let (state, point, ceiling) =
            (&run.states[step], system.point_of(run, step), system.states);
        let is_last = step == run.steps();
        let free = (0..system.observed.len()).map(|input| !is_last && task.is_input_free(input));
        let mut stage = Stage { free: free.collect(), ..Stage::default() };
        stage.cost = vec![0.0; self.first_input + stage.free.len()];

        let switches = task.held.map(|held| &held.outputs[step]);
        let outputs = self.linearise(&mut stage, &system.outputs.applied(point.clone(), switches));
        // The facets' rows come last, where `slope` looks for them.
        let distances = task.follow.iter().flat_map(|follow| {
            facets.iter().map(|facet| {
                let mut row = Row::offset(ceiling, 0.0);
                for (index, share) in facet.iter().enumerate().filter(|(_, share)| **share != 0.0) {
                    let weight = share * system.output_weights[index];
                    row.add(-weight, &outputs[index]);
                    row.constant += weight * follow.secret.outputs[step][index];
                }
                (row, FIRM_PRICE)
            })
        });

        self.require(&mut stage, &task.role.stays, &point);
        if step == 0 {
            self.require(&mut stage, task.start, &point);
        } else {
            self.wall_in(&mut stage, state, &task.role.stays, false);
        }
        if step == task.moment {
            self.require(&mut stage, task.mark, &point);
            if step > 0 {
                self.wall_in(&mut stage, state, task.mark, true);
            }
        }
        let totals = self.pursue(&mut stage, terms, &point, &outputs);
        if is_last {
            self.close(&mut stage, totals);
        } else {
            self.carry(&mut stage, step, point);
            stage.next.extend(totals);
        }
        stage.rows.extend(distances);
        stage
    }

    /// Puts the first aim into the cost. Returns how far each other aim has changed against it.
    fn pursue(
        &self,
        stage: &mut Stage,
        terms: &[(usize, Term)],
        point: &[f64],
        outputs: &[Row],
    ) -> Vec<Row> {
        let system = self.task.system;
        let columns = system.states + 1..self.first_input;
        let mut totals: Vec<_> = columns.map(|column| Row::offset(column, 0.0)).collect();
        for (aim, Term { reading, weight, .. }) in terms {
            let slopes = match *reading {
                Reading::Variable(at) => vec![(self.column(at), system.domains[at].scale())],
                Reading::Output(at) => outputs[at].weights.clone(),
                Reading::Probe(at) => {
                    self.placed(system.probes.tangents(point).swap_remove(at)).weights
                }
            };
            let change = Row::at_least_zero(slopes, 0.0);
            if *aim == 0 {
                add_multiple(&mut stage.cost, -weight, &change.weights);
                totals.iter_mut().for_each(|total| total.add(-weight, &change));
            } else {
                totals[aim - 1].add(*weight, &change);
            }
        }
        totals
    }

    /// The ceiling is at least how far each aim ends below the first.
    fn close(&self, stage: &mut Stage, totals: Vec<Row>) {
        let (system, aims) = (self.task.system, self.task.aims);
        for (mut total, aim) in totals.into_iter().zip(aims.iter().skip(1)) {
            let lead = aim.value(system, self.run) - aims[0].value(system, self.run);
            total.add(1.0, &Row::offset(system.states, -lead));
            stage.rows.push((total, FIRM_PRICE));
        }
    }

    fn carry(&self, stage: &mut Stage, step: usize, point: Vec<f64>) {
        let (task, system) = (self.task, self.task.system);
        self.require(stage, &system.inputs, &point);
        for (input, (_, bounds)) in system.input_domains().enumerate() {
            if stage.free[input] {
                self.confine(stage, system.states + input, point[system.states + input], bounds);
            }
        }
        let applied = system.step.applied(point, task.held.map(|held| &held.steps[step]));
        for (at, mut next) in self.linearise(stage, &applied).into_iter().enumerate() {
            // What a wall cut off is owed to the next state.
            next.constant -= self.run.states[step + 1][at];
            stage.next.push(next.scaled(system.domains[at].scale().recip()));
        }
        stage.next.push(Row::offset(system.states, 0.0));
    }

    /// How the least cost changes with the outputs and the observed inputs of the run followed.
    pub fn slope(&self, solution: &Solution, facets: &[Vec<Facet>]) -> Aim {
        let system = self.task.system;
        let mut terms = Vec::new();
        for (step, facets) in facets.iter().enumerate() {
            let multipliers = &solution.multipliers[step + 1];
            let multipliers = &multipliers[multipliers.len() - facets.len()..];
            for (index, weight) in system.output_weights.iter().enumerate() {
                let pull: f64 =
                    facets.iter().zip(multipliers).map(|(facet, by)| facet[index] * by).sum();
                if pull.abs() > GAIN {
                    let reading = Reading::Output(index);
                    terms.push(Term { step, reading, weight: -pull * weight });
                }
            }
        }
        if self.task.follow.is_some() && system.observed.contains(&true) {
            let all = solution.sensitivities(&self.stages);
            for (step, slopes) in all.iter().skip(1).take(self.run.steps()).enumerate() {
                for input in (0..system.observed.len()).filter(|input| system.observed[*input]) {
                    let variable = system.states + input;
                    let weight = slopes[self.column(variable)] / system.domains[variable].scale();
                    terms.push(Term { step, reading: Reading::Variable(variable), weight });
                }
            }
        }
        Aim { constant: 0.0, terms }
    }
}
