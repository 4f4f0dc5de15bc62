//! Sums of many ReLUs of one argument, as a table is.
//!
//! Their own envelopes add up to far more room than the convex hull of the broken line has.

use std::sync::Arc;

use opacert_kernel::rules::{self, Side};
use opacert_kernel::{Inequality, Linear, Statement, Term};
use opacert_model::Rational;

use super::cases::weakest;
use super::{Atoms, Kind};
use crate::fact::{Fact, Rule, SIDES, side_of, sign_of};

/// With fewer ReLUs, or fewer open ones, splitting them is quicker.
const MANY: usize = 16;
const MANY_OPEN: usize = 6;
const SLOPE_DIGITS: usize = 6;
/// A cut must take off this share of the line's height.
const WORTHWHILE: f64 = 1e-3;

/// `weight` × the ReLU in `column`, which turns where the argument is `at`.
struct Bend {
    column: usize,
    weight: Rational,
    at: Rational,
}

impl Atoms<'_> {
    /// Keeps the broken lines in a sum whose terms have columns.
    pub(super) fn note_broken_lines(&mut self, sum: &Linear) {
        let placed = |(term, weight): &(Term, Rational)| {
            Some((self.relaxation.column_of(*term)?, weight.clone()))
        };
        let parts: Vec<_> = sum
            .terms()
            .iter()
            .take_while(|_| sum.terms().len() >= MANY)
            .filter_map(placed)
            .collect();
        let terms =
            |column| Some(self.relaxation.spans[self.relu_argument(column)?].form.exact.terms());
        let runs = parts.chunk_by(|a, b| terms(a.0).is_some() && terms(a.0) == terms(b.0));
        let scaled =
            |run: &[(usize, Rational)]| run.iter().map(|(at, it)| (*at, it / &run[0].1)).collect();
        for line in runs.filter(|run| run.len() >= MANY).map(scaled).collect::<Vec<Arc<[_]>>>() {
            if !self.broken_lines.contains(&line) {
                self.broken_lines.push(line);
            }
        }
    }

    fn relu_argument(&self, column: usize) -> Option<usize> {
        match &*self.list[column].kind {
            Kind::Hinge { base, gap, .. } if base.exact == Linear::default() => Some(*gap),
            _ => None,
        }
    }

    /// Cuts the point off from each line's convex hull, and returns how many rows that took.
    pub fn cut_broken_lines(&mut self, point: &[f64]) -> usize {
        let lines =
            self.broken_lines.iter().filter(|line| line.iter().all(|it| it.0 < point.len()));
        let cuts: Vec<_> = lines.filter_map(|line| self.facet(line, point)).collect();
        cuts.into_iter().filter(|(column, fact)| self.add_cut(*column, fact.clone(), point)).count()
    }

    /// A line of the hull that the point is beyond, with a column that it is about.
    fn facet(&self, line: &[(usize, Rational)], point: &[f64]) -> Option<(usize, Fact)> {
        let argument_of = |column| Some(&self.relaxation.spans[self.relu_argument(column)?]);
        let open = line
            .iter()
            .filter_map(|(column, _)| argument_of(*column))
            .filter(|it| it.straddles_zero());
        let argument =
            open.min_by(|a, b| a.width().total_cmp(&b.width())).filter(|it| !it.is_open())?;
        let (range, (lower, upper)) = (argument.exact_range(), argument.range());
        let bend = |(column, weight): &(usize, Rational)| {
            let at = &argument.form.exact.constant - &argument_of(*column)?.form.exact.constant;
            (range.lower < at && at < range.upper).then(|| Bend {
                column: *column,
                weight: weight.clone(),
                at,
            })
        };
        let mut bends: Vec<Bend> = line.iter().filter_map(bend).collect();
        (bends.len() >= MANY_OPEN).then_some(())?;
        bends.sort_by(|a, b| a.at.cmp(&b.at));

        let (mut corners, mut slope) = (vec![(lower, 0.0)], 0.0);
        for (at, change) in
            bends.iter().map(|it| (it.at.to_f64(), it.weight.to_f64())).chain([(upper, 0.0)])
        {
            let (before, height) = corners[corners.len() - 1];
            corners.push((at, height + slope * (at - before)));
            slope += change;
        }
        let tallest = corners.iter().fold(0.0, |most, (_, height)| height.abs().max(most));
        let height: f64 = bends.iter().map(|it| it.weight.to_f64() * point[it.column]).sum();
        let (side, slope) = SIDES.into_iter().find_map(|side| {
            let signed = corners.iter().map(|(at, height)| (*at, sign_of(side) * height));
            let (floor, slope) = lower_hull_at(signed, argument.at(point))?;
            (floor - sign_of(side) * height > WORTHWHILE * tallest).then_some((side, slope))
        })?;

        bends.iter_mut().for_each(|bend| bend.weight = side.sign() * &bend.weight);
        let slope = -Rational::from_f64_rounded(slope, SLOPE_DIGITS)?;
        let premises = self.by_halving(
            &bends,
            slope,
            &argument.form.exact,
            argument.facts(),
            self.free_depth,
        )?;
        Some((bends[0].column, Fact::combination(premises)))
    }

    /// Premises whose sum is the best lower bound on the bends plus `slope` × the argument, between its `ends`.
    /// On either side of the middle bend, half of them are straight.
    fn by_halving(
        &self,
        bends: &[Bend],
        slope: Rational,
        argument: &Linear,
        ends: [Fact; 2],
        depth: usize,
    ) -> Option<Vec<(Rational, Fact)>> {
        let middle = bends.len() / 2;
        let Some(Bend { at, .. }) = bends.get(middle) else {
            let end = (slope.abs(), ends[side_of(&slope) as usize].clone());
            return Some(Vec::from_iter((!slope.is_zero()).then_some(end)));
        };
        let past = Inequality::at_least_zero(argument.clone().shifted(-at));
        let mut cases = Vec::new();
        for (side, half) in SIDES.into_iter().zip([past.clone(), past.opposite()]) {
            let (case, mut ends) =
                (Fact::assume(depth + 1, Statement::Inequality(half)), ends.clone());
            ends[side as usize] = case.clone();
            let (straight, open, rise) = match side {
                Side::Above => {
                    let (passed, open) = bends.split_at(middle + 1);
                    (passed, open, passed.iter().map(|it| it.weight.clone()).sum())
                }
                Side::Below => (&bends[middle..], &bends[..middle], Rational::ZERO),
            };
            let mut premises =
                self.by_halving(open, &slope + rise, argument, ends.clone(), depth + 2)?;
            for bend in straight {
                premises.push((bend.weight.abs(), self.straightened(bend, side, &ends)?));
            }
            cases.push((case, Fact::combination(premises)));
        }
        let value = cases[0].1.inequality().value.clone();
        Some(vec![(Rational::ONE, weakest(None, &value, cases, depth)?)])
    }

    /// Bounds a ReLU by its line on one side of its bend, where the `ends` keep the argument.
    fn straightened(&self, bend: &Bend, side: Side, ends: &[Fact; 2]) -> Option<Fact> {
        let Kind::Hinge { base, gap, floors } = &*self.list[bend.column].kind else { return None };
        let (term, is_on) = (self.relaxation.term(bend.column), side == Side::Above);
        if bend.weight.is_positive() {
            return floors.iter().find(|floor| (floor.terms().len() > 1) == is_on).cloned();
        }
        let bounds = ends.each_ref().map(Fact::inequality);
        let claim = rules::chord(self.table, term, &i64::from(is_on).into(), bounds).ok()?;
        let (slope, gap) = (f64::from(is_on), self.relaxation.spans[*gap].form.clone());
        Some(Fact::of(Rule::Chord { term, slope, base: base.clone(), gap }, ends.to_vec(), claim))
    }
}

/// The height and the slope of the points' lower hull, by Andrew's monotone chain. They come from left to right.
fn lower_hull_at(points: impl Iterator<Item = (f64, f64)>, at: f64) -> Option<(f64, f64)> {
    let slope = |a: (f64, f64), b: (f64, f64)| (b.1 - a.1) / (b.0 - a.0);
    let mut hull = Vec::new();
    for point in points {
        while matches!(hull[..], [.., a, b] if slope(a, b) >= slope(b, point)) {
            hull.pop();
        }
        hull.push(point);
    }
    let edge = hull.windows(2).find(|edge| at <= edge[1].0).or(hull.windows(2).next_back())?;
    Some((edge[0].1 + slope(edge[0], edge[1]) * (at - edge[0].0), slope(edge[0], edge[1])))
}
