//! Queries in the formats of other solvers.

mod lp;
mod mps;
mod smt;

use std::ops::RangeInclusive;

use opacert_abi::{Milp, Row};
use opacert_host::{Error, PwlHandle, Stop};
use opacert_model::Query;

pub use self::smt::smt_lib;
use crate::encode::{Encoding, Goal, MARGIN};
use crate::mesh::{Cutter, Mesh};
use crate::normal::Normal;
use crate::rounding::Rounded;

/// LP files allow 255 characters, and some readers far fewer.
const MOST_NAME_CHARACTERS: usize = 40;

/// Solvers stop at an absolute gap and take large costs for infinite, so only a room of such a size
/// is given in the problem's units.
const ROOM_SIZES: RangeInclusive<f64> = 1e-2..=1e9;

const HOW_TO_READ: [&str; 3] = [
    "It holds if the least room is above zero, or if the program is infeasible.",
    "ROUNDED: numbers are doubles, with rows and bounds moved outward to make up for it.",
    "Strict inequalities are closed, so an optimum of zero decides nothing.",
];
const RELAXED: &str =
    "RELAXED: nonlinear terms are envelopes, so a negative optimum may be an artefact.";
const LOPSIDED: &str = "LOPSIDED: terms of one row differ 1e5-fold, so tolerances may decide.";

/// One query as one program, in the problem's own units where solvers can work in them.
#[derive(Clone, Debug)]
pub struct Model {
    /// It maximises the violation. The files minimise its negative, the room.
    pub milp: Milp,
    /// Whether exact reasoning alone shows the query to hold. The program then uses none of it.
    pub is_settled: bool,
    /// Whether a function or a product is replaced by an envelope.
    pub has_envelopes: bool,
    /// Whether a row has terms so far apart in size that a solver's tolerance may hide one.
    pub is_lopsided: bool,
    /// What a room of 1 is in the problem's units.
    pub room_unit: f64,
    title: String,
    names: Vec<String>,
    /// Variables that the program does without.
    absent: Vec<String>,
    /// For each variable whose column has other units, the equation that gives it.
    rescaled: Vec<String>,
}

/// One side of a row, or both if they are equal.
struct Side<'a> {
    terms: &'a [(usize, f64)],
    /// As MPS and as LP write it.
    sense: (char, &'static str),
    bound: f64,
}

impl Model {
    /// Envelopes are cut where the plugin says.
    pub fn new(query: &Query, pwl: &PwlHandle, stop: Stop) -> Result<Self, Error> {
        let mut normal = Normal::new(query);
        let open = normal.cases(query);
        let is_settled = open.is_empty();
        let violation = if is_settled {
            normal = Normal::as_written(query);
            normal.violation(query)
        } else {
            normal.terms.join(open, false)
        };
        let (goal, mut cutter) =
            (Goal::violate(&normal, violation), Cutter::new(pwl.clone(), stop));
        let encoding = Encoding::new(&normal.terms, &goal, Mesh::default(), &mut cutter);
        if let Some(error) = cutter.failure {
            return Err(error);
        }
        let Rounded { mut milp, frames, is_lopsided } = Rounded::for_file(&encoding.program);
        let room_unit = if ROOM_SIZES.contains(&encoding.unit) { 1.0 } else { encoding.unit };
        milp.columns[MARGIN].objective = encoding.unit / room_unit;

        let mut names: Vec<String> =
            (0..milp.columns.len()).map(|index| format!("c{index}")).collect();
        names[MARGIN] = "margin".into();
        let mut absent: Vec<_> =
            (0..query.variables.len()).map(|it| Some(name_of(query, it))).collect();
        let mut rescaled = Vec::new();
        for &(variable, column) in &encoding.variables {
            let (name, frame) = (absent[variable].take().unwrap_or_default(), &frames[column]);
            names[column] = if frame.keeps_units() {
                name
            } else {
                let [origin, unit] = [&frame.origin, &frame.unit].map(|it| number(it.to_f64()));
                rescaled.push(format!("{name} = {origin} + {unit} * scaled_{name}"));
                format!("scaled_{name}")
            };
        }
        Ok(Self {
            milp,
            is_settled,
            has_envelopes: !encoding.relaxations.is_empty(),
            is_lopsided,
            room_unit,
            title: plain(&query.name),
            names,
            absent: absent.into_iter().flatten().collect(),
            rescaled,
        })
    }

    fn remarks(&self) -> Vec<String> {
        let unit = format!("A room of 1 is {} in the problem's units.", number(self.room_unit));
        let mut lines = vec![format!("opacert: the obligation {}", self.title)];
        lines.extend(HOW_TO_READ.map(String::from));
        lines.extend(self.has_envelopes.then(|| RELAXED.into()));
        lines.extend(self.is_lopsided.then(|| LOPSIDED.into()));
        lines.extend((self.room_unit != 1.0).then_some(unit));
        lines.extend(self.rescaled.iter().map(|equation| format!("Rescaled: {equation}")));
        lines.extend(self.absent.iter().map(|name| format!("Substituted or not needed: {name}")));
        lines
    }

    /// Ranges are written as two rows, since a range's width would have to be rounded again.
    fn sides(&self) -> Vec<Side<'_>> {
        let mut sides = Vec::new();
        for Row { terms, low, high } in &self.milp.rows {
            let terms = if terms.is_empty() { &[(MARGIN, 0.0)] } else { &terms[..] };
            let bounds: &[_] = if low == high {
                &[(('E', "="), *low)]
            } else {
                &[(('G', ">="), *low), (('L', "<="), *high)]
            };
            let finite = bounds.iter().filter(|(_, bound)| bound.is_finite());
            sides.extend(finite.map(|&(sense, bound)| Side { terms, sense, bound }));
        }
        if sides.is_empty() {
            // Some readers refuse a program without rows.
            sides.push(Side { terms: &[(MARGIN, 1.0)], sense: ('L', "<="), bound: 1.0 });
        }
        sides
    }
}

/// Letters, digits and underscores only, so that a user's name can be no syntax in any format.
pub fn plain(name: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    name.chars().take(MOST_NAME_CHARACTERS).map(plain).collect()
}

/// The index keeps it apart from keywords and from other variables.
fn name_of(query: &Query, variable: usize) -> String {
    format!("v{variable}_{}", plain(&query.variables[variable].name))
}

/// The shortest text that reads back as the same float.
fn number(value: f64) -> String {
    format!("{:?}", value + 0.0)
}
