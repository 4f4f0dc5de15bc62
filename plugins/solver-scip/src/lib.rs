//! The `scip` solver plugin, over SCIP 10.0.

use opacert_abi::{
    Answer, Info, Milp, Parameter, Parameters, Plugin, Result, Solver, Status, Stops, Type,
};
use russcip::{
    Model, ParamSetting, ProblemCreated, ProblemOrSolving, Retcode, Solved, VarType, Variable,
    WithSolutions, WithSolvingStats,
};

/// SCIP reads anything this large as infinite.
const INFINITY: f64 = 1e20;

struct Scip;

opacert_abi::export!(solver: Scip);

impl Plugin for Scip {
    fn info(&self) -> Info {
        Info::new("scip", env!("CARGO_PKG_VERSION"), "The SCIP solver")
            .parameter(
                Parameter::new("presolve", Type::Boolean, "Simplify each program first")
                    .default(true),
            )
            .parameter(
                Parameter::new(
                    "cuts",
                    Type::Boolean,
                    "Add cutting planes; slower on small programs",
                )
                .default(false),
            )
    }
}

impl Solver for Scip {
    fn underlying(&self) -> String {
        "SCIP".into()
    }

    fn solve(&self, milp: &Milp, stops: &Stops, settings: &Parameters) -> Result<Answer> {
        let mut model = configure(stops, settings.get("presolve")?, settings.get("cuts")?)
            .map_err(|code| format!("SCIP refused a setting ({code:?})"))?;
        let variables = load(&mut model, milp);
        Ok(model.try_solve().map_or_else(|_| Answer::unknown(), |solved| read(&solved, &variables)))
    }
}

fn configure(
    stops: &Stops,
    presolve: bool,
    cuts: bool,
) -> std::result::Result<Model<ProblemCreated>, Retcode> {
    let effort = |wanted: bool| if wanted { ParamSetting::Fast } else { ParamSetting::Off };
    let mut model =
        (Model::new().hide_output().include_default_plugins().create_prob("opacert").maximize())
            .set_presolving(effort(presolve))
            .set_separating(effort(cuts))
            .set_heuristics(ParamSetting::Fast)
            .set_bool_param("misc/catchctrlc", false)?
            .set_real_param("limits/time", stops.seconds)?;
    // Unlike an objective limit, these stop the search without discarding any of it.
    for (limit, value) in
        [("limits/primal", stops.solution_above), ("limits/dual", stops.bound_below)]
    {
        if let Some(value) = value {
            model = model.set_real_param(limit, finite(value))?;
        }
    }
    Ok(model)
}

fn finite(value: f64) -> f64 {
    value.clamp(-INFINITY, INFINITY)
}

fn load(model: &mut Model<ProblemCreated>, milp: &Milp) -> Vec<Variable> {
    let mut variables = Vec::with_capacity(milp.columns.len());
    for (index, column) in milp.columns.iter().enumerate() {
        let kind = if column.integer { VarType::Integer } else { VarType::Continuous };
        variables.push(model.add_var(
            finite(column.low),
            finite(column.high),
            column.objective,
            &format!("x{index}"),
            kind,
        ));
    }
    for (index, row) in milp.rows.iter().enumerate() {
        let (used, weights): (Vec<_>, Vec<_>) =
            row.terms.iter().map(|&(column, weight)| (&variables[column], weight)).unzip();
        model.add_cons(used, &weights, finite(row.low), finite(row.high), &format!("r{index}"));
    }
    variables
}

fn read(solved: &Model<Solved>, variables: &[Variable]) -> Answer {
    let status = match solved.status() {
        russcip::Status::Infeasible => return Answer::infeasible(),
        russcip::Status::Optimal => Status::Optimal,
        russcip::Status::PrimalLimit => Status::SolutionAbove,
        russcip::Status::DualLimit => Status::BoundBelow,
        russcip::Status::TimeLimit => Status::TimeLimit,
        _ => return Answer::unknown(),
    };
    let bound = match solved.best_bound() {
        bound if bound >= INFINITY => f64::INFINITY,
        // A limit can be noticed first in the very round that proves infeasibility.
        bound if bound <= -INFINITY => return Answer::infeasible(),
        bound => bound,
    };
    let incumbent =
        solved.best_sol().map(|best| variables.iter().map(|variable| best.val(variable)).collect());
    Answer { status, bound, incumbent }
}
