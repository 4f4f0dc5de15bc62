//! The kinds of cut, from one row to several of which one has to hold.

use opacert_lp::{Affine, Row};

use super::{Cutter, Side};
use crate::invariant::goals::Goal;
use crate::invariant::pair::{Clause, as_fact};
use crate::invariant::samples::Point;
use crate::tuning::{NOISE, STRICT};

const MOST_LITERALS: usize = 6;
const MOST_SPLITS: usize = 6;
/// The advance of a row that does not say that the goal is missed.
const HALFWAY: f64 = 0.5;

impl Cutter<'_, '_> {
    /// The simplest cut that is found. If the goal seems to be missed from a sample too, also the
    /// steps of a secret run that would show it.
    pub fn cut(&self, goal: &Goal) -> (Option<Clause>, Option<Vec<Point>>) {
        let one_row = |sides: &[Side], by| Some(vec![self.separating(sides, &self.samples, by)?]);
        let (sides, held) = self.without_inputs();
        let simple = (goal.objective.given.and_then(|_| self.verbatim()))
            .or_else(|| one_row(&self.sides, self.advance))
            .or_else(|| self.two_rows(&sides))
            .or_else(|| self.covering(&sides));
        if simple.is_some() {
            return (simple, None);
        }
        let at_the_peak = one_row(&self.sides_of_the_peak(true), HALFWAY)
            .or_else(|| self.covering(&[sides.clone(), self.sides_of_the_peak(false)].concat()));
        (at_the_peak, self.suspect(&sides, &held))
    }

    /// That some side fails, with each side where it is. For a goal without inputs that is the goal
    /// itself, which needs no strengthening if the decoy is built to meet it.
    fn verbatim(&self) -> Option<Clause> {
        let matters =
            |side: &&Side| side.is_miss || self.samples.iter().any(|it| side.excludes(it));
        let literal = |side: &Side| {
            let room = if side.strict { 0.0 } else { 2.0 * STRICT };
            Some(self.snapped(&self.normalised(&side.row.shifted(room))?))
        };
        let clause: Clause =
            self.sides.iter().filter(matters).map(literal).collect::<Option<_>>()?;
        let excess = self.pair.excess(&as_fact(&clause));
        let keeps_all = || self.samples.iter().all(|point| excess(point) <= NOISE);
        (clause.len() <= MOST_LITERALS && excess(self.peak) > NOISE && keeps_all())
            .then_some(clause)
    }

    /// A form for a side's failing, which it does at the given samples.
    fn failing(&self, side: &Side, keeps: &[&Point]) -> Option<Affine> {
        self.literal(&side.row, keeps, if side.is_miss { self.advance } else { HALFWAY })
    }

    /// That a side fails, and a row for the samples at which it does not.
    fn two_rows(&self, sides: &[Side]) -> Option<Clause> {
        let split = |side: &Side| self.samples.iter().partition(|point| side.excludes(point));
        let mut splits: Vec<(_, (Vec<&Point>, _))> =
            sides.iter().map(|it| (it, split(it))).collect();
        splits.retain(|(_, (outside, inside))| !outside.is_empty() && !inside.is_empty());
        splits.sort_by_key(|(side, (_, inside))| (side.row.weights.len(), inside.len()));
        splits.into_iter().take(MOST_SPLITS).find_map(|(side, (mut outside, inside))| {
            let form = self.separating(&self.sides, &inside, self.advance)?;
            let row = form.row();
            outside.retain(|point| row.value_at(point) > 0.0);
            Some(if outside.is_empty() {
                vec![form]
            } else {
                vec![form, self.failing(side, &outside)?]
            })
        })
    }

    /// The sides with each input replaced by what holds it at the peak; and for each input, its
    /// lead over that replacement.
    fn without_inputs(&self) -> (Vec<Side>, Vec<Row>) {
        let (plant, mut sides, mut leads) = (self.pair.plant, self.sides.clone(), Vec::new());
        for input in plant.inputs() {
            let holds_it = |Side { row, is_miss, .. }: &&Side| {
                let effect = row.weight(input).abs() * plant.width(input);
                !is_miss && effect > STRICT && row.value_at(self.peak).abs() <= STRICT
            };
            let holder = sides.iter().find(holds_it).map(|side| &side.row);
            let lead =
                holder.map_or(Row::offset(input, 0.0), |it| it.scaled(1.0 / it.weight(input)));
            let lead = lead.shifted(-lead.value_at(self.peak));
            for Side { row, .. } in &mut sides {
                row.add(-row.weight(input), &lead);
                let matters =
                    |at: usize, weight: f64| weight.abs() * plant.width(at) > 0.01 * NOISE;
                row.weights.retain(|&(at, weight)| at != input && matters(at, weight));
            }
            leads.push(lead);
        }
        sides.retain(|side| !side.row.weights.is_empty());
        // Only the peak has to be cut off, so a side that it is well inside may be left open.
        for side in &mut sides {
            side.strict |= !side.is_miss && side.row.value_at(self.peak) > STRICT;
        }
        (sides, leads)
    }

    /// The run to the sample that is deepest inside all the sides, with the inputs that they stand for.
    fn suspect(&self, sides: &[Side], leads: &[Row]) -> Option<Vec<Point>> {
        let miss = |point: &Point| {
            let misses = sides.iter().filter(|side| side.is_miss);
            misses.map(|side| side.row.value_at(point)).fold(f64::INFINITY, f64::min)
        };
        let samples = self.samples.iter().enumerate();
        let inside = samples.filter(|(_, point)| !sides.iter().any(|side| side.excludes(point)));
        let (sample, point) = inside.max_by(|a, b| miss(a.1).total_cmp(&miss(b.1)))?;
        let (mut point, mut steps) = (point.to_vec(), self.pair.samples.way_to(sample));
        for (input, lead) in self.pair.plant.inputs().zip(leads).rev() {
            let (lower, upper) = self.pair.plant.ranges[input];
            point[input] = (point[input] - lead.value_at(&point)).clamp(lower, upper);
            steps.last_mut()?[input] = point[input];
        }
        Some(steps)
    }

    /// Few sides of which every sample is outside one, by greedy set cover.
    fn covering(&self, sides: &[Side]) -> Option<Clause> {
        self.pair.meter.spend(self.samples.len() * sides.len() / 4);
        let (mut open, mut chosen) = (self.samples.clone(), Vec::<(&Side, Vec<&Point>)>::new());
        while !open.is_empty() {
            let count = |side: &Side| open.iter().filter(|point| side.excludes(point)).count();
            let best = sides.iter().max_by_key(|side| (count(side), side.is_miss));
            let best = best.filter(|best| count(best) > 0 && chosen.len() < MOST_LITERALS)?;
            open.retain(|point| !best.excludes(point));
            chosen.push((best, Vec::new()));
        }
        // Each sample goes to the side that it is furthest outside.
        for point in &self.samples {
            let options = chosen.iter_mut().filter(|(side, _)| side.excludes(point));
            let depth = |side: &Side| side.row.value_at(point);
            options.min_by(|a, b| depth(a.0).total_cmp(&depth(b.0)))?.1.push(point);
        }
        chosen.retain(|(_, share)| !share.is_empty());
        chosen.iter().map(|(side, share)| self.failing(side, share)).collect()
    }
}
