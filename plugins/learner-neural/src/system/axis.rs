//! The values that a set leaves to one variable: some closed intervals, or single points.

use opacert_model::{Expr, Graph, Interval, Rational, Relation};

/// Ascending and apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis(pub Vec<Interval>);

impl Axis {
    pub fn union(mut spans: Vec<Interval>) -> Self {
        spans.sort_by(|a, b| a.lower.cmp(&b.lower));
        let mut merged: Vec<Interval> = Vec::new();
        for span in spans {
            match merged.last_mut() {
                Some(last) if span.lower <= last.upper => *last = last.hull(&span),
                _ => merged.push(span),
            }
        }
        Self(merged)
    }

    /// What is left between two optional bounds.
    pub fn cut(&self, lower: Option<&Rational>, upper: Option<&Rational>) -> Self {
        let cut = |span: &Interval| Interval {
            lower: lower.map_or(&span.lower, |bound| bound.max(&span.lower)).clone(),
            upper: upper.map_or(&span.upper, |bound| bound.min(&span.upper)).clone(),
        };
        Self(self.0.iter().map(cut).filter(|span| span.lower <= span.upper).collect())
    }

    /// # Panics
    /// If the axis is empty.
    pub fn hull(&self) -> Interval {
        self.0[0].hull(&self.0[self.0.len() - 1])
    }

    pub fn is_finite(&self) -> bool {
        self.0.iter().all(|span| span.as_point().is_some())
    }

    /// The allowed value nearest to `value`. What cannot happen in the `known` range is left out.
    pub fn nearest(&self, graph: &mut Graph, value: Expr, known: Option<&Interval>) -> Expr {
        if let [span] = &self.0[..] {
            return clamped(graph, value, span, known);
        }
        let (below, above) = self.0.split_at(self.0.len() / 2);
        let gap = Interval::between(below[below.len() - 1].upper.clone(), above[0].lower.clone());
        let [low, high] = [below, above].map(|half| Self(half.into()).nearest(graph, value, known));
        match known {
            Some(known) if known.upper <= gap.middle() => low,
            Some(known) if known.lower >= gap.middle() => high,
            _ => {
                let middle = graph.constant(gap.middle());
                let is_low = graph.relate(middle, Relation::Above, value);
                graph.choose(is_low, low, high)
            }
        }
    }
}

fn clamped(graph: &mut Graph, mut value: Expr, span: &Interval, known: Option<&Interval>) -> Expr {
    let [lower, upper] = [&span.lower, &span.upper].map(|end| graph.constant(end.clone()));
    if lower == upper || known.is_some_and(|known| known.upper <= span.lower) {
        return lower;
    }
    if known.is_some_and(|known| known.lower >= span.upper) {
        return upper;
    }
    if known.is_none_or(|known| known.lower < span.lower) {
        value = graph.max(vec![value, lower]);
    }
    if known.is_none_or(|known| known.upper > span.upper) {
        value = graph.min(vec![value, upper]);
    }
    value
}
