//! The `cbc` solver plugin, over CBC 2.10.
//!
//! It minimises the negated objective, which is the one sense that all of CBC's getters agree on.

use coin_cbc::{Model, Sense, raw};
use opacert_abi::{
    Answer, Column, Info, Milp, Parameter, Parameters, Plugin, Result, Solver, Status, Stops, Type,
};

/// CBC discards what would improve the incumbent by less than this, and leaves that out of its bound.
const INCREMENT: f64 = 1e-9;
/// CBC says "no value" with 1e50 or the largest float, and caps unbounded rays well above this.
const NO_VALUE: f64 = 1e19;

struct Cbc;

opacert_abi::export!(solver: Cbc);

impl Plugin for Cbc {
    fn info(&self) -> Info {
        Info::new("cbc", env!("CARGO_PKG_VERSION"), "The COIN-OR CBC solver").parameter(
            Parameter::new("cuts", Type::Boolean, "Add cutting planes; slower on small programs")
                .default(false),
        )
    }
}

impl Solver for Cbc {
    fn underlying(&self) -> String {
        "CBC".into()
    }

    fn solve(&self, milp: &Milp, stops: &Stops, settings: &Parameters) -> Result<Answer> {
        let mut model = load(milp);
        configure(&mut model, stops, settings.get("cuts")?);
        let answer = read(model.solve().raw(), milp.columns.len(), stops.bound_below);
        // CBC can call an unbounded program infeasible or optimal, so believe it only if it cannot be unbounded.
        let may_be_unbounded = milp.columns.iter().any(lets_objective_grow);
        if may_be_unbounded && answer.incumbent.is_none() && answer.bound < f64::INFINITY {
            return Ok(if is_infeasible(milp, stops, settings)? {
                Answer::infeasible()
            } else {
                Answer::unknown()
            });
        }
        Ok(answer)
    }
}

fn lets_objective_grow(column: &Column) -> bool {
    [column.low, column.high].iter().any(|end| column.objective * end == f64::INFINITY)
}

fn is_infeasible(milp: &Milp, stops: &Stops, settings: &Parameters) -> Result<bool> {
    let mut flat = milp.clone();
    flat.columns.iter_mut().for_each(|column| column.objective = 0.0);
    Ok(Cbc.solve(&flat, &Stops::after(stops.seconds), settings)?.status == Status::Infeasible)
}

fn load(milp: &Milp) -> Model {
    let mut model = Model::default();
    model.set_obj_sense(Sense::Minimize);
    let mut columns = Vec::with_capacity(milp.columns.len());
    for column in &milp.columns {
        let added = if column.integer { model.add_integer() } else { model.add_col() };
        model.set_col_lower(added, column.low);
        model.set_col_upper(added, column.high);
        model.set_obj_coeff(added, -column.objective);
        columns.push(added);
    }
    for row in &milp.rows {
        let added = model.add_row();
        model.set_row_lower(added, row.low);
        model.set_row_upper(added, row.high);
        row.terms
            .iter()
            .for_each(|&(column, weight)| model.set_weight(added, columns[column], weight));
    }
    // With no integer CBC takes another path, which ignores the limits and sets no status or bound.
    if !milp.has_integers() {
        model.add_binary();
    }
    model
}

fn configure(model: &mut Model, stops: &Stops, cuts: bool) {
    model.set_log_level(0);
    model.set_parameters([
        ("log", "0"),
        ("slog", "0"),
        ("timeMode", "elapsed"),
        ("seconds", &stops.seconds.to_string()),
        ("allowableGap", "0"),
        ("ratioGap", "0"),
        ("increment", &INCREMENT.to_string()),
        ("heuristicsOnOff", "off"),
        ("cutsOnOff", if cuts { "on" } else { "off" }),
        // Preprocessing is where CBC's false optima and false "infeasible" have come from.
        ("preprocess", "off"),
    ]);
    if let Some(cutoff) = stops.bound_below {
        model.set_parameter("cutoff", &(-cutoff).to_string());
        // CBC has no target value, but here any point that survives the cutoff reaches it.
        if stops.solution_above.is_some_and(|target| target <= cutoff) {
            model.set_parameter("maxSolutions", "1");
        }
    }
}

fn read(solved: &raw::Model, columns: usize, cutoff: Option<f64>) -> Answer {
    let status = if solved.is_abandoned() || solved.is_continuous_unbounded() {
        return Answer::unknown();
    } else if solved.is_seconds_limit_reached() {
        Status::TimeLimit
    } else if solved.is_proven_infeasible() {
        return Answer::nothing_above(cutoff);
    } else if solved.is_solution_limit_reached() {
        Status::SolutionAbove
    } else if solved.is_proven_optimal() {
        Status::Optimal
    } else {
        return Answer::unknown();
    };
    let is_value = |value: f64| value.abs() < NO_VALUE;
    let least = solved.best_possible_value();
    let bound = if is_value(least) { INCREMENT - least } else { f64::INFINITY };
    // `col_solution` holds numbers even when there is no solution.
    let incumbent = is_value(solved.obj_value()).then(|| solved.col_solution()[..columns].to_vec());
    Answer { status, bound, incumbent }.with_cutoff(cutoff)
}
