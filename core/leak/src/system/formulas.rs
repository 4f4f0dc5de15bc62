//! Formulas over the states and inputs, with their tangents.

use std::cell::RefCell;

use fastrand::Rng;
use opacert_lp::{Affine, Row};
use opacert_model::{Expr, Graph};
use opacert_numeric::Tape;
use opacert_plant::{Domain, extent, median};

const SCALE_SAMPLES: usize = 9;
/// Slopes are cut off here, so that a root near zero does not swamp a linear program.
const STEEPEST: f64 = 1e4;

/// Slopes are per range of a variable. Variables beyond the domains have none.
pub struct Formulas {
    tape: RefCell<Tape>,
    pub widths: Vec<f64>,
    fixed_slopes: Vec<Option<Vec<(usize, f64)>>>,
    /// About how much each formula varies over the variables' ranges.
    pub scales: Vec<f64>,
    /// The number of nodes.
    pub size: usize,
}

impl Formulas {
    pub fn new(graph: &Graph, roots: &[Expr], domains: &[Domain]) -> Self {
        let ids = || roots.iter().map(|root| root.0);
        let widths: Vec<f64> = domains.iter().map(Domain::scale).collect();
        let slopes = |root: &Expr| {
            let weights = Affine::of(graph, *root)?.weights.into_iter();
            Some(weights.filter_map(|(at, by)| Some((at, by.to_f64() * widths.get(at)?))).collect())
        };
        let nodes = graph.reachable(ids());
        let mut this = Self {
            tape: RefCell::new(Tape::new(graph, ids())),
            fixed_slopes: roots.iter().map(slopes).collect(),
            widths,
            scales: vec![f64::INFINITY; roots.len()],
            size: nodes.iter().map(|id| 1 + graph.node(*id).children().len() / 2).sum(),
        };
        let variables = graph.variables_in(ids()).last().map_or(0, |last| last + 1);
        this.scales = this.typical_scales(domains, variables);
        this
    }

    /// The median size of the slopes, or the spread of the values for a formula of steps.
    fn typical_scales(&self, domains: &[Domain], variables: usize) -> Vec<f64> {
        let mut rng = Rng::with_seed(0);
        let mut sample = || {
            let mut point: Vec<f64> =
                domains.iter().map(|domain| domain.draw(&mut rng, domain.usual, 0.0)).collect();
            point.resize_with(variables.max(domains.len()), || rng.f64() - 0.5);
            self.tangents(&point)
        };
        let samples: Vec<Vec<Row>> = (0..SCALE_SAMPLES).map(|_| sample()).collect();
        let scale = |root: usize| {
            let size = |at: &Row| at.weights.iter().map(|(_, slope)| slope.abs()).sum();
            let tangents = || samples.iter().map(|sample| &sample[root]);
            let (low, high) = extent(tangents().map(|at| at.constant).filter(|it| it.is_finite()));
            let scale = median(tangents().map(size)).max(high - low);
            if scale > 0.0 { scale } else { 1.0 }
        };
        (0..self.scales.len()).map(scale).collect()
    }

    pub fn are_affine(&self) -> bool {
        self.fixed_slopes.iter().all(Option::is_some)
    }

    pub fn values(&self, point: &[f64]) -> Vec<f64> {
        self.tape.borrow_mut().run(point).values().collect()
    }

    pub fn tangents(&self, point: &[f64]) -> Vec<Row> {
        let values = self.values(point).into_iter().enumerate();
        values.map(|(root, value)| self.tangent(root, value, point)).collect()
    }

    /// Of one formula, which has this value. `point` must be that of the last evaluation.
    pub fn tangent(&self, root: usize, value: f64, point: &[f64]) -> Row {
        if let Some(slopes) = &self.fixed_slopes[root] {
            return Row::at_least_zero(slopes.clone(), value);
        }
        let gradient = self.tape.borrow_mut().gradient([(root, 1.0)], point.len());
        let limit = STEEPEST * self.scales[root];
        let slopes = gradient.iter().zip(&self.widths).map(|(slope, width)| slope * width);
        let kept = slopes.enumerate().filter(|(_, slope)| *slope != 0.0 && slope.is_finite());
        Row::at_least_zero(kept.map(|(at, by)| (at, by.clamp(-limit, limit))).collect(), value)
    }
}
