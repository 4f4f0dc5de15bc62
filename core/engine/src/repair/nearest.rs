//! Finds, in floats, the least change at which the threshold seems to be low enough. It proves nothing.
//!
//! Rays from the start are sampled outwards until one crosses. That ray is then turned, towards the
//! nearest point of the boundary's tangent plane as Hasofer and Lind do, and where the boundary has no
//! useful slope, along each axis.

use super::space::{Point, Ray, Space, between, clamped, first_where};

/// The shares of each ray that are sampled: with one name, and with more.
const FINE_SCAN: &[f64] = &[0.01, 0.04, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1.0];
const COARSE_SCAN: &[f64] = &[0.05, 0.25, 0.5, 0.75, 1.0];
const MOST_CUTS: usize = 16;
const MOST_TURNS: usize = 12;
/// Another ray must cross at no more than this share of the best distance so far.
const BETTER: f64 = 0.9995;
/// The step of a difference quotient, as a share of the change. Simulation is too noisy for less.
const SLOPE_STEP: f64 = 0.05;
/// The first and the last turn along an axis, as a share of the change.
const TURN: (f64, f64) = (0.3, 0.05);
/// The same for the steps down into a hollow that no sample hit, as a share of the ranges.
const DESCENT: (f64, f64) = (0.0625, 0.004);
const MOST_DESCENTS: usize = 24;

/// For each point, by how much the threshold exceeds δ: from −1 to 1, or infinite if it cannot be told.
pub type Excess<'a> = dyn Fn(&[Point]) -> Vec<f64> + 'a;

/// Where a ray first seems to get to a low enough threshold.
#[derive(Clone)]
pub struct Crossing<'a> {
    pub ray: Ray<'a>,
    pub length: f64,
}

pub struct Survey<'a> {
    space: &'a Space,
    excess: &'a Excess<'a>,
    /// So many estimates take no longer than one.
    batch: usize,
    known: Vec<(Point, f64)>,
}

impl<'a> Survey<'a> {
    pub fn new(space: &'a Space, excess: &'a Excess<'a>, batch: usize) -> Self {
        Self { space, excess, batch, known: Vec::new() }
    }

    pub fn at_each(&mut self, points: &[Point]) -> Vec<f64> {
        let mut new = Vec::new();
        for point in points {
            if self.recalled(point).is_none() && !new.contains(point) {
                new.push(point.clone());
            }
        }
        let found = (self.excess)(&new);
        self.known.extend(new.into_iter().zip(found));
        points.iter().filter_map(|point| self.recalled(point)).collect()
    }

    pub fn at(&mut self, point: Point) -> f64 {
        self.at_each(&[point])[0]
    }

    pub fn recalled(&self, point: &Point) -> Option<f64> {
        self.known.iter().find(|known| known.0 == *point).map(|known| known.1)
    }

    /// The point with the lowest threshold so far.
    pub fn lowest(&self) -> Option<(Point, f64)> {
        self.known.iter().filter(|it| it.1.is_finite()).min_by(|a, b| a.1.total_cmp(&b.1)).cloned()
    }

    /// The nearest place where the excess is down to `level`, which it is not at the start.
    pub fn nearest(&mut self, level: f64) -> Option<Crossing<'a>> {
        let mut extremes = self.space.extremes();
        if self.space.start.len() > 1 {
            let slope = self.slope(&self.space.start, SLOPE_STEP);
            let downhill = self.space.start.iter().zip(slope).map(|(from, slope)| from - slope);
            let ray = self.space.ray_through(&clamped(downhill));
            extremes.extend(ray.map(|ray| ray.at(ray.end())));
        }
        let inside = self.scan(&extremes, level).or_else(|| self.descend(level))?;
        let ray = self.space.ray_through(&inside)?;
        let mut best = self.cross(&ray, ray.through, level);
        best = self.better(&best, &extremes, level).unwrap_or(best);
        Some(if self.space.start.len() > 1 { self.turn(best, level) } else { best })
    }

    /// The nearest sample that is low enough.
    fn scan(&mut self, extremes: &[Point], level: f64) -> Option<Point> {
        let (space, shares) =
            (self.space, if extremes.len() <= 2 { FINE_SCAN } else { COARSE_SCAN });
        let along = |end| shares.iter().map(move |share| between(&space.start, end, *share));
        let mut samples: Vec<Point> = extremes.iter().flat_map(|end| along(end)).collect();
        samples.sort_by(|a, b| space.distance(a).total_cmp(&space.distance(b)));
        samples.chunks(self.batch).find_map(|some| {
            let first = self.at_each(some).iter().position(|excess| *excess <= level)?;
            Some(some[first].clone())
        })
    }

    /// A compass search from the lowest sample.
    fn descend(&mut self, level: f64) -> Option<Point> {
        let mut step = DESCENT.0;
        for _ in 0..MOST_DESCENTS {
            let (point, excess) = self.lowest()?;
            if excess <= level || step < DESCENT.1 {
                break;
            }
            if self.at_each(&self.around(&point, step)).iter().all(|it| *it >= excess) {
                step /= 2.0;
            }
        }
        self.lowest().filter(|lowest| lowest.1 <= level).map(|lowest| lowest.0)
    }

    /// A step down and a step up along each axis.
    fn around(&self, point: &[f64], step: f64) -> Vec<Point> {
        let both = |axis| [-step, step].map(|by| self.space.moved(point, axis, by));
        (0..point.len()).flat_map(both).collect()
    }

    fn slope(&mut self, point: &[f64], step: f64) -> Vec<f64> {
        let around = self.around(point, step);
        let excess = self.at_each(&around);
        let along = |axis: usize| {
            let (down, up) = (2 * axis, 2 * axis + 1);
            let slope = (excess[up] - excess[down]) / (around[up][axis] - around[down][axis]);
            if slope.is_finite() { slope } else { 0.0 }
        };
        (0..point.len()).map(along).collect()
    }

    /// By false position, and by halving where that stalls. The ray is low enough at `inside`.
    fn cross(&mut self, ray: &Ray<'a>, inside: f64, level: f64) -> Crossing<'a> {
        let mut ends = [0.0, inside].map(|length| (length, self.at(ray.at(length)) - level));
        let secant = |[(_, out), (_, within)]: [(f64, f64); 2]| {
            Some(out / (out - within)).filter(|share| (0.0..=1.0).contains(share)).unwrap_or(0.5)
        };
        let mut moved = [None; 2];
        for _ in 0..MOST_CUTS {
            let (from, width) = (ends[0].0, ends[1].0 - ends[0].0);
            if width <= ray.goal(ends[1].0) / 4.0 {
                break;
            }
            let is_stalled = moved[0].is_some() && moved[0] == moved[1];
            let length =
                from + width * if is_stalled { 0.5 } else { secant(ends).clamp(0.03, 0.97) };
            let excess = self.at(ray.at(length)) - level;
            let side = usize::from(excess <= 0.0);
            (ends[side], moved) =
                ((length, excess), [moved[1].filter(|_| !is_stalled), Some(side)]);
        }
        Crossing { ray: ray.clone(), length: ends[0].0 + secant(ends) * (ends[1].0 - ends[0].0) }
    }

    /// The crossing of the most promising ray through one of these points, if it is nearer.
    fn better(&mut self, best: &Crossing, through: &[Point], level: f64) -> Option<Crossing<'a>> {
        let distance = BETTER * self.space.distance(&best.ray.at(best.length));
        (distance > self.space.distance(&self.space.start)).then_some(())?;
        let rays: Vec<Ray> = through.iter().filter_map(|it| self.space.ray_through(it)).collect();
        let lengths: Vec<f64> = rays.iter().map(|ray| ray.reaching(distance)).collect();
        let points: Vec<Point> = rays.iter().zip(&lengths).map(|(ray, it)| ray.at(*it)).collect();
        let excess = self.at_each(&points);
        let low_enough = (0..rays.len()).filter(|&it| excess[it] <= level);
        let lowest = low_enough.min_by(|&a, &b| excess[a].total_cmp(&excess[b]))?;
        Some(self.cross(&rays[lowest], lengths[lowest], level))
    }

    fn turn(&mut self, mut best: Crossing<'a>, level: f64) -> Crossing<'a> {
        let mut turn = TURN.0;
        for _ in 0..MOST_TURNS {
            let point = best.ray.at(best.length);
            let slope = self.slope(&point, SLOPE_STEP * best.length);
            let foot = self.foot(&point, &slope);
            let towards = [1.0, 0.5, 0.25].map(|share| between(&point, &foot, share));
            let aside = self.around(&point, turn * best.length);
            match self.better(&best, &towards, level).or_else(|| self.better(&best, &aside, level))
            {
                Some(better) => best = better,
                None if turn > TURN.1 => turn /= 2.5,
                None => break,
            }
        }
        best
    }

    /// The point of the box nearest the origin, on the low side of the plane through `point` that has
    /// this slope. By the Karush-Kuhn-Tucker conditions it is the origin, moved downhill and clamped.
    fn foot(&self, point: &[f64], slope: &[f64]) -> Point {
        let size = slope.iter().map(|it| it * it).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
        let origin = &self.space.origin;
        let downhill =
            |by: f64| clamped(origin.iter().zip(slope).map(|(o, s)| o - by * (s / size)));
        let height = |at: &[f64]| at.iter().zip(slope).map(|(a, s)| a * s).sum::<f64>();
        let far = 1e3 * (1.0 + self.space.distance(point));
        downhill(first_where(far, |by| height(&downhill(by)) <= height(point)))
    }
}

#[cfg(test)]
mod tests {
    use opacert_model::Rational;

    use super::{super::space::Range, *};

    /// The distance that is found from these hundredths, with every range from 0 to 1.
    fn found(own: &[i64], excess: fn(&[f64]) -> f64) -> Option<f64> {
        let range = |_| Range { name: String::new(), low: Rational::ZERO, high: Rational::ONE };
        let own_values = own.iter().map(|it| Rational::new(*it, 100)).collect();
        let space = Space::new(own.iter().map(range).collect(), own_values);
        let each = |points: &[Point]| points.iter().map(|it| excess(it)).collect();
        let crossing = Survey::new(&space, &each, 2).nearest(0.0)?;
        Some(space.distance(&crossing.ray.at(crossing.length)))
    }

    #[test]
    fn the_nearest_point_is_found_whatever_the_boundary() {
        type Case = (&'static [i64], fn(&[f64]) -> f64, f64);
        let cases: [Case; 9] = [
            // The nearer of two sides, a jump, a hollow between samples, and a start outside.
            (&[50], |x| (x[0] - 0.29).min(0.73 - x[0]), 0.21),
            (&[50], |x| if x[0] > 0.8 { -1.0 } else { f64::INFINITY }, 0.3),
            (&[0], |x| (x[0] - 0.56).abs() - 0.01, 0.55),
            (&[-100], |x| 0.4 - x[0], 1.4),
            // A plane, a plane cut by the box, a disc, a corner, and five names.
            (&[10, 10], |x| 2.7 - 3.0 * x[0] - 4.0 * x[1], 0.4),
            (&[90, 10], |x| 1.5 - x[0] - x[1], 0.17_f64.sqrt()),
            (&[0, 0], |x| (x[0] - 0.8).hypot(x[1] - 0.6) - 0.25, 0.75),
            (&[0, 0], |x| (0.3 - x[0]).max(0.4 - x[1]), 0.5),
            (&[0; 5], |x| 1.0 - x[0] - x[1] - x[2] - x[3] + x[4], 0.5),
        ];
        for (own, excess, best) in cases {
            let distance = found(own, excess).unwrap();
            assert!((distance / best - 1.0).abs() < 0.01, "{distance} for {best}");
        }
        assert_eq!(found(&[50, 50], |x| 0.1 + x[0]), None);
    }
}
