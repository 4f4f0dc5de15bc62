//! Coordinates that are an affine function of others along every run.

use nalgebra::DVector;
use opacert_lp::{Affine, Row};
use opacert_numeric::Tape;
use opacert_numeric::decimal::recognise;

use super::samples::{Point, Samples};
use crate::plant::PlantPair;
use crate::tuning::{NOISE, NUDGE, WELL_APART};

/// With more coordinates than this, only constant ones are looked for.
const MOST_COORDINATES: usize = 30;
const MOST_POINTS: usize = 300;
const NUDGED_POINTS: usize = 9;

#[derive(Clone, Debug, Default)]
pub struct Tie {
    pub variable: usize,
    /// In variables that are not tied.
    pub value: Affine,
}

impl Tie {
    /// The form that the tie keeps at zero.
    pub fn gap(&self) -> Affine {
        Affine::term(self.variable).minus(&self.value)
    }

    pub fn holds_at(&self, plant: &PlantPair, points: &[Point]) -> bool {
        let (gap, limit) = (self.gap().row(), NOISE * plant.width(self.variable));
        points.iter().all(|point| gap.value_at(point).abs() <= limit)
    }

    /// The tie with short numbers that a gap, in widths of the variable, stands for at a point.
    fn exact(plant: &PlantPair, variable: usize, gap: &Row, point: &Point) -> Option<Self> {
        let width = plant.width(variable);
        let weight = |&(source, weight): &(usize, f64)| {
            Some((source, recognise(-weight * width, 10.0 * NOISE * width / plant.width(source))?))
        };
        let sources = gap.weights.iter().filter(|(source, _)| *source != variable);
        let value: Affine = sources.map(weight).collect::<Option<_>>()?;
        let constant = recognise(point[variable] - value.at(point), 0.5 * NOISE * width)?;
        Some(Self { variable, value: value.shifted(constant) })
    }
}

/// The ties that hold at the samples, later coordinates to earlier ones. By Gram–Schmidt on the
/// coordinates' values: one of which nothing is left is a combination of those before it.
pub fn observed(Samples { plant, points, .. }: &Samples, coordinates: &[usize]) -> Vec<Tie> {
    let some: Vec<&Point> = points.iter().step_by(1 + points.len() / MOST_POINTS).collect();
    // Each vector of the basis comes with the row whose values it holds.
    let (mut basis, mut ties) = (Vec::<(DVector<f64>, Row)>::new(), Vec::new());
    for &variable in coordinates {
        let mut gap = Row::offset(variable, some[0][variable]).scaled(1.0 / plant.width(variable));
        let mut rest = DVector::from_fn(some.len(), |index, _| gap.value_at(some[index]));
        for (direction, row) in &basis {
            let share = direction.dot(&rest);
            rest -= direction * share;
            gap.add(-share, row);
        }
        if rest.amax() <= NOISE {
            let tie = Tie::exact(plant, variable, &gap, some[0]);
            ties.extend(tie.filter(|tie| tie.holds_at(plant, points)));
        } else if rest.amax() > WELL_APART && coordinates.len() <= MOST_COORDINATES {
            basis.push((rest.normalize(), gap.scaled(1.0 / rest.norm())));
        }
    }
    ties
}

/// Drops the ties that a step mostly breaks from points near the samples. Those seemed to hold
/// only because some coordinate had not yet moved. `next` gives every variable's next value.
pub fn keep_lasting(samples: &Samples, ties: &mut Vec<Tie>, coordinates: &[usize], mut next: Tape) {
    let (plant, mut rng) = (samples.plant, fastrand::Rng::with_seed(0));
    let steps: Vec<_> =
        samples.points.windows(2).filter(|two| !samples.is_start(&two[1])).collect();
    loop {
        let mut ends = Vec::new();
        for step in steps.iter().step_by(1 + steps.len() / NUDGED_POINTS) {
            let mut point = step[0].clone();
            for &variable in coordinates.iter().filter(|variable| !plant.is_discrete(**variable)) {
                point[variable] += NUDGE * plant.width(variable) * (rng.f64() - 0.5);
            }
            ties.iter().for_each(|tie| point[tie.variable] = tie.value.at(&point));
            let end: Point = next.run(&point).values().collect();
            ends.extend(end.iter().all(|value| value.is_finite()).then_some(end));
        }
        let before = ties.len();
        let kept = |tie: &Tie| ends.chunks(1).filter(|end| tie.holds_at(plant, end)).count();
        ties.retain(|tie| 2 * kept(tie) >= ends.len());
        if ties.len() == before {
            return;
        }
    }
}
