//! Coordinates that are an affine function of others along every run.

use nalgebra::{DMatrix, DVector};
use opacert_lp::Affine;
use opacert_model::Rational;
use opacert_numeric::Tape;
use opacert_numeric::decimal::recognise;

use crate::maximiser::float_row;
use crate::plant::PlantPair;
use crate::tuning::{NOISE, NUDGE, WELL_APART};

/// With more coordinates than this, only constant ones are looked for.
const MOST_COORDINATES: usize = 30;
const MOST_POINTS: usize = 300;
const NUDGED_POINTS: usize = 9;

#[derive(Clone, Debug)]
pub struct Tie {
    pub variable: usize,
    /// In variables that are not tied.
    pub value: Affine,
}

impl Tie {
    /// The form that the tie keeps at zero.
    pub fn gap(&self) -> Affine {
        let mut gap =
            Affine { weights: [(self.variable, Rational::ONE)].into(), ..Affine::default() };
        gap.add(&-Rational::ONE, &self.value);
        gap
    }

    pub fn holds_at(&self, plant: &PlantPair, points: &[Vec<f64>]) -> bool {
        let (gap, limit) = (float_row(&self.gap(), 1.0), NOISE * plant.width(self.variable));
        points.iter().all(|point| gap.value_at(point).abs() <= limit)
    }
}

/// The ties with short coefficients that hold at the points. Later coordinates are tied to earlier.
pub fn observed(plant: &PlantPair, coordinates: &[usize], points: &[Vec<f64>]) -> Vec<Tie> {
    let some: Vec<&Vec<f64>> = points.iter().step_by(1 + points.len() / MOST_POINTS).collect();
    let column = |variable: usize| {
        let offsets =
            some.iter().map(|point| (point[variable] - some[0][variable]) / plant.width(variable));
        DVector::from_iterator(some.len(), offsets)
    };
    let (mut free, mut basis, mut ties) =
        (Vec::<usize>::new(), Vec::<DVector<f64>>::new(), Vec::new());
    // The columns of the free coordinates are `basis` times `triangle`.
    let mut triangle = DMatrix::zeros(MOST_COORDINATES, MOST_COORDINATES);
    for &variable in coordinates {
        let (mut rest, mut shares) = (column(variable), DVector::zeros(basis.len()));
        for (share, direction) in shares.iter_mut().zip(&basis) {
            *share = direction.dot(&rest);
            rest -= direction * *share;
        }
        let size = basis.len();
        if rest.amax() <= NOISE {
            let weights = triangle.view((0, 0), (size, size)).solve_upper_triangular(&shares);
            let tie = weights
                .and_then(|weights| exact(plant, variable, &free, weights.as_slice(), some[0]));
            ties.extend(tie.filter(|tie| tie.holds_at(plant, points)));
        } else if rest.amax() > WELL_APART && coordinates.len() <= MOST_COORDINATES {
            triangle.view_mut((0, size), (size, 1)).copy_from(&shares);
            triangle[(size, size)] = rest.norm();
            basis.push(rest.normalize());
            free.push(variable);
        }
    }
    ties
}

fn exact(
    plant: &PlantPair,
    variable: usize,
    free: &[usize],
    weights: &[f64],
    point: &[f64],
) -> Option<Tie> {
    let mut value = Affine::default();
    for (source, weight) in free.iter().zip(weights) {
        let unit = plant.width(variable) / plant.width(*source);
        let weight = recognise(weight * unit, 10.0 * NOISE * unit)?;
        if !weight.is_zero() {
            value.weights.insert(*source, weight);
        }
    }
    let constant = point[variable] - float_row(&value, 1.0).value_at(point);
    value.constant = recognise(constant, 0.5 * NOISE * plant.width(variable))?;
    Some(Tie { variable, value })
}

/// Drops the ties that a step mostly breaks from points near the given ones. Those seemed to hold
/// only because some coordinate had not yet moved. `next` gives every variable's next value.
pub fn keep_lasting(
    plant: &PlantPair,
    ties: &mut Vec<Tie>,
    coordinates: &[usize],
    points: &[&Vec<f64>],
    next: &mut Tape,
) {
    let mut rng = fastrand::Rng::with_seed(0);
    loop {
        let (mut breaks, mut tries) = (vec![0; ties.len()], 0);
        for point in points.iter().step_by(1 + points.len() / NUDGED_POINTS) {
            let mut point = point.to_vec();
            for &variable in coordinates.iter().filter(|variable| !plant.is_discrete(**variable)) {
                point[variable] += NUDGE * plant.width(variable) * (rng.f64() - 0.5);
            }
            for tie in ties.iter() {
                point[tie.variable] = float_row(&tie.value, 1.0).value_at(&point);
            }
            let after = [next.run(&point).values().collect::<Vec<f64>>()];
            if after[0].iter().all(|value| value.is_finite()) {
                tries += 1;
                ties.iter()
                    .zip(&mut breaks)
                    .for_each(|(tie, breaks)| *breaks += usize::from(!tie.holds_at(plant, &after)));
            }
        }
        let (before, mut breaks) = (ties.len(), breaks.into_iter());
        ties.retain(|_| breaks.next().is_some_and(|breaks| 2 * breaks <= tries));
        if ties.len() == before {
            return;
        }
    }
}
