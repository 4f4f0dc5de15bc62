//! Lines that the difference of two like terms keeps to one side of, whichever is the larger.
//!
//! The difference is a slope times the gap between their arguments. Only the slope's range is known,
//! so the line is a chord over the gap's range, and its error shrinks with that gap.

use opacert_kernel::rules::Side;
use opacert_kernel::{Inequality, Linear, Statement};
use opacert_model::Rational;

use super::cases::weakest;
use super::{Atoms, Kind};
use crate::fact::{Fact, side_of, signed};

const SLOPE_DIGITS: usize = 9;

/// Under the `assumption`, the `fact` says that some sum is at least `slope` times a gap.
struct Case {
    assumption: Fact,
    slope: Rational,
    fact: Fact,
}

impl Atoms<'_> {
    /// The spans that two like columns are computed from, each beside its counterpart.
    pub fn counterparts(&self, columns: [usize; 2]) -> Vec<[usize; 2]> {
        match columns.map(|column| &*self.list[column].kind) {
            [Kind::Curve(a), Kind::Curve(b)] if a.function == b.function => {
                vec![[a.argument, b.argument]]
            }
            [Kind::Hinge { gap: a, .. }, Kind::Hinge { gap: b, .. }] => vec![[*a, *b]],
            [&Kind::Product([a, b]), &Kind::Product([c, d])] if a != c && (a == d || b == c) => {
                vec![[a, d], [b, c]]
            }
            [&Kind::Product([a, b]), &Kind::Product([c, d])] => vec![[a, c], [b, d]],
            _ => Vec::new(),
        }
    }

    /// A lower bound on the first column less the second. `gaps` are the spans of the differences of their
    /// [counterparts](Self::counterparts).
    pub fn gap_law(&self, columns: [usize; 2], gaps: &[usize], side: Side) -> Option<Fact> {
        let parts = self.counterparts(columns);
        match (&*self.list[columns[0]].kind, gaps) {
            (Kind::Curve(_), &[gap]) => self.between_curves(columns, parts[0], gap, side),
            (Kind::Hinge { .. }, &[gap]) => self.between_hinges(columns, gap, side),
            // a·b − c·d is (a − c)·b + c·(b − d).
            (Kind::Product(_), &[first, second]) => {
                let halves = [(first, parts[1][0]), (second, parts[0][1])];
                let planes = halves.map(|(gap, factor)| self.gap_times(gap, factor, side));
                Some(Fact::combination(planes.into_iter().collect::<Option<Vec<_>>>()?.concat()))
            }
            _ => None,
        }
    }

    fn between_curves(
        &self,
        columns: [usize; 2],
        arguments: [usize; 2],
        gap: usize,
        side: Side,
    ) -> Option<Fact> {
        let order = Inequality::at_least_zero(self.relaxation.spans[gap].form.exact.clone());
        let [below, above] = [order.opposite(), order]
            .map(|it| Fact::assume(self.free_depth + 1, Statement::Inequality(it)));
        let (least, rising) = self.slope(columns, arguments, side, &above)?;
        let (swapped, other) = (|[a, b]: [usize; 2]| [b, a], side_of(&-side.sign()));
        let (negated, falling) = self.slope(swapped(columns), swapped(arguments), other, &below)?;
        let cases = [
            Case { assumption: above, slope: least, fact: rising },
            Case { assumption: below, slope: -negated, fact: falling },
        ];
        self.chord_of(cases, None, gap)
    }

    /// The one that is subtracted equals one of its parts, and the other is at least the like part.
    fn between_hinges(&self, [a, b]: [usize; 2], gap: usize, side: Side) -> Option<Fact> {
        let [added, subtracted] = if side == Side::Above { [a, b] } else { [b, a] };
        let floor = |column: usize, is_second: bool| {
            let Kind::Hinge { base, floors, .. } = &*self.list[column].kind else { return None };
            let above_base = Linear::from(self.relaxation.term(column)).minus(&base.exact);
            floors.iter().find(|floor| (floor.inequality().value != above_base) == is_second)
        };
        let case = |is_second| {
            let attained = floor(subtracted, is_second)?.inequality().value.negated();
            let attained = Statement::Inequality(Inequality::at_least_zero(attained));
            let assumption = Fact::assume(self.free_depth + 1, attained);
            let fact = Fact::total([floor(added, is_second)?.clone(), assumption.clone()]);
            let slope = if is_second { side.sign() } else { Rational::ZERO };
            Some(Case { assumption, slope, fact })
        };
        let definition = Fact::define(self.table, self.relaxation.term(subtracted))?;
        let (_, cases) = definition.sorted_parts(self.table);
        self.chord_of([case(false)?, case(true)?], Some(cases.first()?), gap)
    }

    /// The chord below the lesser of the two cases' lines. `alternatives` is as for [`weakest`].
    fn chord_of(&self, cases: [Case; 2], alternatives: Option<&Fact>, gap: usize) -> Option<Fact> {
        let span = &self.relaxation.spans[gap];
        let ((lower, upper), [a, b]) = (span.range(), cases.each_ref().map(|it| &it.slope));
        let at = |end: f64| (a.to_f64() * end).min(b.to_f64() * end);
        // A gap that keeps its sign may be tight at zero, so that line is not rounded.
        let slope = match (lower >= 0.0, upper <= 0.0) {
            (true, _) => a.min(b).clone(),
            (_, true) => a.max(b).clone(),
            _ => {
                Rational::from_f64_rounded((at(upper) - at(lower)) / (upper - lower), SLOPE_DIGITS)?
            }
        };
        let value =
            cases[0].fact.inequality().value.plus(&(&cases[0].slope - &slope), &span.form.exact);
        let bound = |case: Case| {
            let excess = case.slope - &slope;
            let end = (excess.abs(), span.bounds[side_of(&excess) as usize].fact.clone());
            let premises = [(Rational::ONE, case.fact), end].into_iter();
            let premises = premises.filter(|(weight, _)| !weight.is_zero()).collect();
            Some((
                case.assumption,
                self.relaxation.exact_bound(&value, Side::Above, premises)?.fact,
            ))
        };
        weakest(
            alternatives,
            &value,
            cases.into_iter().map(bound).collect::<Option<_>>()?,
            self.free_depth,
        )
    }

    /// Two planes below sign × gap × factor, so weighted that the factor itself drops out where it can.
    fn gap_times(&self, gap: usize, factor: usize, side: Side) -> Option<Vec<(Rational, Fact)>> {
        let (gap, factor) = (&self.relaxation.spans[gap], &self.relaxation.spans[factor]);
        let ends = [side, side_of(&-side.sign())].map(|end| &gap.bounds[end as usize].fact);
        let value = signed(side, &gap.form.exact);
        let reach = |end: &Fact, of: &Linear| &end.inequality().value.constant - &of.constant;
        let [below, above] = [reach(ends[0], &value), reach(ends[1], &value.negated())]
            .map(|it| it.max(Rational::ZERO));
        let share = if below.is_zero() { Rational::ONE } else { &above / (&above + below) };
        let weights = [share.clone(), Rational::ONE - share];
        let planes = weights.into_iter().zip(ends).zip(factor.facts());
        let used = planes.filter(|((weight, _), _)| !weight.is_zero());
        used.map(|((weight, end), bound)| Some((weight, end.product(self.table, &bound)?)))
            .collect()
    }
}
