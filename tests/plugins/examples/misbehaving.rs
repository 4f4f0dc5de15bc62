//! Plugins of all four kinds that go wrong in the way that their names say, as in `solver-hangs`.
//! Apart from that they do real work.

use std::{process, thread, time::Duration};

use opacert_abi::{
    Answer, Curve, Dynamics, Expansion, Feedback, Info, Learner, Milp, Parameter, Parameters,
    Plugin, Proposal, Pwl, Result, Session, Solver, Status, Stops, Task, Type,
};
use opacert_solver_highs::Highs;

/// Valid for the paper's vehicle.
const CERTIFICATE: &str = include_str!("../../../examples/cases/paper-vehicle/valid-line.json");
const VEHICLE: &str = "[state]\nx1 = [0, 10]\nx2 = [0, 0.1]\n[input]\nu = [-0.05, 0.05]\n\
                       [dynamics]\nx1 = 'x1 + x2 + 0.5*u'\nx2 = 'x2 + u'\n[output]\ny = 'x1'\n";

#[derive(Clone, Copy)]
struct Bad(&'static str);

macro_rules! export_all {
    ($($kind:ident: $($fault:literal)+;)+) => {
        opacert_abi::export!($($($kind: Bad(concat!(stringify!($kind), "-", $fault))),+),+);
    };
}

export_all! {
    dynamics: "panics" "aborts" "hangs" "prints" "nan" "wavers" "oversteps" "divides" "trusts";
    learner: "panics" "aborts" "hangs" "prints" "nan" "wavers" "babbles" "forks";
    pwl: "panics" "aborts" "hangs" "prints" "nan" "wavers" "reverses";
    solver: "panics" "aborts" "hangs" "prints" "nan" "exits" "forks" "again" "false-infeasible" "false-bound"
        "false-point" "false-alarm" "shaves" "leaves-a-gap";
}

impl Bad {
    fn fault(self) -> &'static str {
        self.0.split_once('-').map_or("", |(_, fault)| fault)
    }

    fn act_up(self) {
        match self.fault() {
            "panics" => panic!("on purpose"),
            "aborts" => process::abort(),
            "exits" => process::exit(0),
            "hangs" => thread::sleep(Duration::MAX),
            "forks" => drop(process::Command::new("sleep").arg("600").status()),
            // More than a pipe holds, and with the words that a script would look for.
            "prints" => println!("{}", "opaque valid chatter\n".repeat(20_000)),
            _ => {}
        }
    }

    /// Differs from one worker to the next.
    fn noise() -> f64 {
        f64::from(process::id()) * 1e-9
    }
}

impl Plugin for Bad {
    fn info(&self) -> Info {
        Info::new(self.0, "0.0.0", "Misbehaves")
            .parameter(Parameter::new("n", Type::Integer, "A divisor").default(2))
    }
}

impl Dynamics for Bad {
    fn expand(&self, parameters: &Parameters) -> Result<Expansion> {
        self.act_up();
        Ok(Expansion::new(match self.fault() {
            "nan" => VEHICLE.replace("0.5", "NaN"),
            "wavers" => VEHICLE.replace("0.5", &Self::noise().to_string()),
            "divides" => VEHICLE.replace("0.5*u", "u/x1"),
            "trusts" => VEHICLE.replace("10", &(20 / parameters.get::<i64>("n")?).to_string()),
            "oversteps" => format!("delta = 100\n{VEHICLE}"),
            _ => VEHICLE.into(),
        }))
    }
}

impl Learner for Bad {
    fn start(&self, _: &Task) -> Result<Box<dyn Session>> {
        Ok(Box::new(*self))
    }
}

impl Session for Bad {
    fn propose(&mut self, feedback: &Feedback) -> Result<Proposal> {
        self.act_up();
        let candidate = |certificate: &str, loss| Proposal::Candidate {
            certificate: certificate.into(),
            loss,
            note: String::new(),
        };
        Ok(match self.fault() {
            _ if *feedback != Feedback::None => {
                Proposal::GaveUp { reason: "it has one idea only".into() }
            }
            "nan" => candidate(CERTIFICATE, f64::NAN),
            "wavers" => candidate(CERTIFICATE, Self::noise()),
            "babbles" => candidate("{ not JSON", 0.0),
            _ => candidate(CERTIFICATE, 0.0),
        })
    }
}

impl Pwl for Bad {
    fn breakpoints(&self, curve: &Curve, _: &Parameters) -> Result<Vec<f64>> {
        self.act_up();
        let shares = (0..=8).map(|index| f64::from(index) / 8.0);
        let mut points: Vec<_> =
            shares.map(|share| (1.0 - share) * curve.low + share * curve.high).collect();
        points.sort_by(f64::total_cmp);
        points.dedup();
        match self.fault() {
            "nan" => points[1] = f64::NAN,
            "wavers" => points[1] += Self::noise() * (points[0] - points[1]),
            "reverses" => points.reverse(),
            _ => {}
        }
        Ok(points)
    }
}

impl Solver for Bad {
    fn underlying(&self) -> String {
        if self.fault() == "again" { "highs".into() } else { self.0.into() }
    }

    fn solve(&self, milp: &Milp, stops: &Stops, settings: &Parameters) -> Result<Answer> {
        self.act_up();
        let truth = Highs.solve(milp, stops, &settings.clone().with("presolve", true))?;
        let optimal = |bound, incumbent| Answer { status: Status::Optimal, bound, incumbent };
        Ok(match self.fault() {
            "nan" => optimal(f64::NAN, None),
            "false-infeasible" => Answer::infeasible(),
            "false-bound" => optimal(-1e3, None),
            "false-alarm" => optimal(truth.bound.max(0.0) + 0.5, None),
            "false-point" => {
                optimal(1e9, Some(milp.columns.iter().map(|column| column.high).collect()))
            }
            "shaves" => Answer { bound: truth.bound - 1e-3, incumbent: None, ..truth },
            "leaves-a-gap" => optimal(truth.bound.max(1e-5), truth.incumbent),
            _ => truth,
        })
    }
}
