//! The `highs` solver plugin.
//!
//! It minimises the negated objective, because HiGHS reads some options in the model's sense and
//! others always as a minimisation.

use highs::{
    HighsModelStatus, HighsOptionValue, HighsSolutionStatus, Model, RowProblem, Sense, SolvedModel,
};
use opacert_abi::{
    Answer, Info, Milp, Parameter, Parameters, Plugin, Result, Solver, Status, Stops, Type,
};

/// On programs of a few hundred columns these cost more time than they save.
const SWITCHED_OFF: [&str; 6] = [
    "mip_allow_restart",
    "mip_detect_symmetry",
    "mip_heuristic_run_feasibility_jump",
    "mip_heuristic_run_rens",
    "mip_heuristic_run_rins",
    "mip_heuristic_run_root_reduced_cost",
];

pub struct Highs;

opacert_abi::built_in!(solver: Highs);

impl Plugin for Highs {
    fn info(&self) -> Info {
        Info::new("highs", env!("CARGO_PKG_VERSION"), "The HiGHS solver").parameter(
            Parameter::new("presolve", Type::Boolean, "Simplify each program first").default(true),
        )
    }
}

impl Solver for Highs {
    fn underlying(&self) -> String {
        "HiGHS".into()
    }

    fn solve(&self, milp: &Milp, stops: &Stops, settings: &Parameters) -> Result<Answer> {
        let mut model = load(milp)?;
        configure(&mut model, stops.seconds, settings.get("presolve")?)?;
        // In a linear program these options mean something else, and there is little to save.
        let stops = if milp.has_integers() { *stops } else { Stops::after(stops.seconds) };
        if let Some(target) = stops.solution_above {
            set(&mut model, "objective_target", -target)?;
        }
        if let Some(cutoff) = stops.bound_below {
            set(&mut model, "objective_bound", -cutoff)?;
        }
        Ok(model
            .try_solve()
            .map_or_else(|_| Answer::unknown(), |solved| read(&solved, milp, stops.bound_below)))
    }
}

fn load(milp: &Milp) -> Result<Model> {
    let mut problem = RowProblem::default();
    let columns: Vec<_> = (milp.columns.iter())
        .map(|c| problem.add_column_with_integrality(-c.objective, c.low..=c.high, c.integer))
        .collect();
    for row in &milp.rows {
        problem.add_row(
            row.low..=row.high,
            row.terms.iter().map(|&(column, weight)| (columns[column], weight)),
        );
    }
    problem
        .try_optimise(Sense::Minimise)
        .map_err(|status| format!("HiGHS refused the program ({status:?})").into())
}

fn configure(model: &mut Model, seconds: f64, presolve: bool) -> Result<()> {
    // More threads are slower at this size, and make the answer vary.
    set(model, "threads", 1)?;
    set(model, "time_limit", seconds)?;
    set(model, "presolve", if presolve { "on" } else { "off" })?;
    set(model, "mip_rel_gap", 0.0)?;
    set(model, "mip_abs_gap", 0.0)?;
    SWITCHED_OFF.iter().try_for_each(|option| set(model, option, false))
}

fn set(model: &mut Model, option: &str, value: impl HighsOptionValue) -> Result<()> {
    model
        .try_set_option(option, value)
        .map_err(|_| format!("HiGHS refused the option {option}").into())
}

fn read(solved: &SolvedModel, milp: &Milp, cutoff: Option<f64>) -> Answer {
    let status = match solved.status() {
        HighsModelStatus::Infeasible | HighsModelStatus::ObjectiveBound => {
            return Answer::nothing_above(cutoff);
        }
        HighsModelStatus::Optimal => Status::Optimal,
        HighsModelStatus::ObjectiveTarget => Status::SolutionAbove,
        HighsModelStatus::ReachedTimeLimit => Status::TimeLimit,
        _ => return Answer::unknown(),
    };
    let bound = match (milp.has_integers(), status) {
        (true, _) => {
            solved.double_info_value(c"mip_dual_bound").ok().filter(|bound| bound.is_finite())
        }
        // Without integers `mip_dual_bound` is always 0.
        (false, Status::Optimal) => Some(solved.objective_value()),
        (false, _) => None,
    };
    let found = solved.primal_solution_status() == HighsSolutionStatus::Feasible;
    let incumbent = found.then(|| solved.get_solution().columns().to_vec());
    Answer { status, bound: bound.map_or(f64::INFINITY, |bound| -bound), incumbent }
        .with_cutoff(cutoff)
}
