//! A cell around some sets.
//!
//! Each state is regressed on those before it, which gives a parallelotope that leans as the sets
//! do. A state's own range and its gap are further faces where they trim much.

use nalgebra::{DMatrix, DVector};
use opacert_kernel::flow::{Cell, Face, Set, Span};

use super::carrier::Carrier;
use super::numbers::{centre, matrix, near, shortened, slopes, widened, width};

/// A plain face is taken in the place of a leaning one that is no less than this share as wide.
const NEARLY: f64 = 0.9;
/// A further face must leave no more than this share of its range, unless the cell is to grow.
const TRIMS: f64 = 0.995;
/// Each is a constraint, and those slow every bound down.
const MOST_FURTHER: usize = 8;
/// A multiple is left out if it explains less than this share of a state's spread.
const SLIGHT: f64 = 1e-3;

impl Carrier<'_> {
    /// Each face is given that share of its width as room. Further faces may be offered, whose ranges
    /// do not matter. `None` only if all the sets are empty.
    pub fn enclose(
        &self,
        sets: &[&Set],
        room: f64,
        may_lean: bool,
        offered: Vec<Face>,
    ) -> Option<Cell> {
        let (states, drawn) = (self.flow.states, self.flow.drawn);
        let mut order: Vec<usize> = (0..states).collect();
        order.sort_by_key(|state| !self.is_fixed(*state));
        let moments = covariance(sets, states);
        let leaning = regressions(&moments, &order);
        let measured = |state, others| {
            let mut face = Face { state, others, range: Span::ZERO };
            let mut found: Option<Span> = None;
            for set in sets {
                self.spend(set, 2);
                found = face.range_over(set).into_iter().chain(found).reduce(Span::hull);
                face.range = found.unwrap_or(face.range);
            }
            // A set may turn out empty, and then any range holds it.
            face.range = found.unwrap_or_else(|| {
                let centre = |at: usize| sets[0].values()[at].form.range().middle();
                face.others
                    .iter()
                    .fold(centre(state), |sum, (by, at)| sum - *by * centre(*at))
                    .middle()
            });
            face
        };
        let (mut faces, mut further) = (Vec::new(), Vec::new());
        for &state in &order {
            let mut options = vec![measured(state, Vec::new())];
            if let Some(twin) = state.checked_sub(drawn).filter(|_| !self.is_mode(state))
                && faces.iter().any(|face: &Face| face.state == twin)
            {
                options.push(measured(state, vec![(Span::ONE, twin)]));
            }
            options.sort_by(|a, b| width(a.range).total_cmp(&width(b.range)));
            let plainest = width(options[0].range);
            if may_lean && !self.is_fixed(state) && !leaning[state].is_empty() {
                let face = measured(state, leaning[state].clone());
                if width(face.range) < NEARLY * plainest {
                    options.insert(0, face);
                }
            }
            for face in &mut options {
                // A face that is much thinner than the plain ones would seldom be entered again.
                let room = if self.is_fixed(state) { 0.0 } else { room };
                let by = room * (width(face.range) + room * plainest);
                face.range = if by > 0.0 { widened(face.range, by) } else { shortened(face.range) };
            }
            faces.push(options.remove(0));
            further.extend(options);
        }
        let offered = offered.into_iter().map(|it| measured(it.state, it.others));
        further.extend(offered.map(|it| Face { range: shortened(it.range), ..it }));
        let step = sets.iter().filter_map(|set| set.step()).min()?;
        let mut cell = Cell { step, faces, ..Cell::default() };
        let whole = self.stepper.open(&cell.clone().into())?;
        let trims = |face: &Face| {
            let untrimmed = Face { range: Span::ZERO, ..face.clone() }.range_over(&whole)?;
            let share = width(face.range) / width(untrimmed);
            (share < TRIMS || room > 0.0).then_some(share)
        };
        let mut further: Vec<_> =
            further.into_iter().filter_map(|it| Some((trims(&it)?, it))).collect();
        further.sort_by(|a, b| b.0.total_cmp(&a.0));
        cell.faces.extend(
            further.drain(further.len().saturating_sub(MOST_FURTHER)..).map(|(_, face)| face),
        );
        Some(cell)
    }

    /// Makes the cell hold the sets too. A face that must move goes on by `lead` times as far, within
    /// those shares of its width. Returns whether any did.
    pub fn grow(
        &self,
        cell: &mut Cell,
        sets: &[&Set],
        lead: f64,
        (least, most): (f64, f64),
    ) -> bool {
        let mut has_grown = false;
        for face in &mut cell.faces {
            let outside = sets.iter().filter(|set| {
                self.spend(set, 2);
                !self.stepper.is_within(set, face)
            });
            let Some(needed) = outside.filter_map(|set| face.range_over(set)).reduce(Span::hull)
            else {
                continue;
            };
            let both = needed.hull(face.range);
            let room = (lead * (width(both) - width(face.range)))
                .clamp(least * width(both), most * width(both));
            let roomy = widened(both, if self.is_fixed(face.state) { 0.0 } else { room });
            let was = face.range;
            let lower = if was.lower().is_at_most(needed) { was } else { roomy }.lower();
            let upper = if needed.is_at_most(was.upper()) { was } else { roomy }.upper();
            (face.range, has_grown) = (lower.hull(upper), true);
        }
        has_grown
    }

    /// Whether it is a constant or a mode, which need no room.
    pub fn is_fixed(&self, state: usize) -> bool {
        state < self.flow.states && (self.stepper.is_constant(state) || self.is_mode(state))
    }
}

/// Of a point that is drawn from one of the sets, with each symbol uniform. Constraints are ignored.
fn covariance(sets: &[&Set], states: usize) -> DMatrix<f64> {
    let mean = |state: usize| {
        sets.iter().map(|set| centre(&set.values()[state].form) / sets.len() as f64).sum()
    };
    let (means, deviation): (Vec<f64>, _) = ((0..states).map(mean).collect(), 3f64.sqrt().recip());
    let of_set = |set: &&Set| {
        let rows = set.values().iter().zip(&means).map(|(value, mean)| {
            let slopes = slopes(&value.form).map(|slope| slope * deviation);
            [centre(&value.form) - mean].into_iter().chain(slopes).collect()
        });
        let columns = matrix(&Vec::from_iter(rows));
        &columns * columns.transpose()
    };
    sets.iter().map(of_set).fold(DMatrix::zeros(states, states), |sum, it| sum + it)
}

/// For each state, its least-squares multiples of those before it, by Gram and Schmidt's method.
pub fn regressions(moments: &DMatrix<f64>, order: &[usize]) -> Vec<Vec<(Span, usize)>> {
    let mut found = vec![Vec::new(); order.len()];
    // Each earlier residual as a sum of states, with its variance.
    let mut residuals: Vec<(DVector<f64>, f64)> = Vec::new();
    for &state in order {
        let mut weights = DVector::zeros(order.len());
        weights[state] = 1.0;
        for (earlier, variance) in &residuals {
            weights.axpy(-moments.column(state).dot(earlier) / variance, earlier, 1.0);
        }
        let (variance, whole) =
            ((moments * &weights).dot(&weights).max(0.0), moments[(state, state)]);
        for (other, weight) in weights.iter().enumerate().filter(|(other, _)| *other != state) {
            let leeway = SLIGHT * (variance.max(1e-14 * whole) / moments[(other, other)]).sqrt();
            if weight.abs() > leeway {
                found[state].push((near(-weight, leeway), other));
            }
        }
        if variance > 1e-10 * whole {
            residuals.push((weights, variance));
        }
    }
    found
}
