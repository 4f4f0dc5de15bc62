//! Rigorous piecewise-linear enclosures of the smooth functions.

use opacert_model::{Function, Interval, Rational};

use crate::program::{Program, Sum};
use crate::tolerance::BITS;

/// Adjacent pieces, from left to right. Each ends at the height at which the next starts.
#[derive(Clone, Debug)]
pub struct Envelope {
    pub function: Function,
    pub pieces: Vec<Piece>,
}

/// Over `span`, the function minus the line between the two heights lies in `error`.
#[derive(Clone, Debug)]
pub struct Piece {
    pub span: Interval,
    pub heights: [Rational; 2],
    pub error: Interval,
}

impl Piece {
    fn new(function: &Function, span: Interval) -> Option<Self> {
        let at = |x: &Rational| function.enclose(&Interval::point(x.clone()), BITS);
        let ends = [at(&span.lower)?, at(&span.upper)?];
        let heights = ends.each_ref().map(|end| end.lower.round_down(BITS));
        let line = Interval::between(heights[0].clone(), heights[1].clone());
        let mut error = function.enclose(&span, BITS)?.plus(&line.negated());

        // A function leaves its chord by at most an eighth of curvature times squared width,
        // downwards where it is convex. The line is below that chord by the heights' rounding.
        let curvatures = function.curvatures(&span, BITS)?;
        let sag = |curvature: Rational| -curvature * span.width().pow(2) / Rational::from(8);
        if let Some(greatest) = curvatures.upper {
            error.lower = error.lower.max(sag(greatest.max(Rational::ZERO)));
        }
        if let Some(least) = curvatures.lower {
            let rounding = (&ends[0].upper - &heights[0]).max(&ends[1].upper - &heights[1]);
            error.upper = error.upper.min(sag(least.min(Rational::ZERO)) + rounding);
        }
        Some(Self { span, heights, error: error.rounded_outward(BITS) })
    }
}

impl Envelope {
    /// Cuts `span` at those of the `cuts` that lie inside it. `None` unless the function
    /// is defined and bounded on all of it.
    pub fn new(function: &Function, span: &Interval, cuts: &[f64]) -> Option<Self> {
        let inner = cuts.iter().filter_map(|cut| Rational::from_f64(*cut));
        let inner = inner.filter(|cut| span.lower < *cut && *cut < span.upper);
        let mut points: Vec<_> = inner.chain([span.lower.clone(), span.upper.clone()]).collect();
        points.sort();
        let spans =
            points.windows(2).map(|ends| Interval::between(ends[0].clone(), ends[1].clone()));
        let pieces = spans.map(|span| Piece::new(function, span)).collect::<Option<_>>()?;
        Some(Self { function: function.clone(), pieces })
    }

    /// Keeps the pair (`argument`, `value`) inside the envelope.
    ///
    /// The pieces fill up from the left, and a binary says whether each has been reached.
    pub fn enforce(&self, program: &mut Program, argument: &Sum, value: &Sum) {
        let first = &self.pieces[0];
        let mut x = Sum::constant(first.span.lower.clone());
        let mut line = Sum::constant(first.heights[0].clone());
        let mut below = Sum::constant(first.error.lower.clone());
        let mut above = Sum::constant(first.error.upper.clone());
        let mut previous: Option<(Sum, &Piece)> = None;
        for piece in &self.pieces {
            let filled = program.share();
            x = x.plus(&piece.span.width(), &filled);
            line = line.plus(&(&piece.heights[1] - &piece.heights[0]), &filled);
            if let Some((filled_before, before)) = previous {
                let reached = program.binary();
                program.at_least_zero(filled_before.minus(&reached));
                program.at_least_zero(reached.minus(&filled));
                below = below.plus(&(&piece.error.lower - &before.error.lower), &reached);
                above = above.plus(&(&piece.error.upper - &before.error.upper), &reached);
            }
            previous = Some((filled, piece));
        }
        program.equal(argument, &x);
        let error = value.minus(&line);
        program.at_least_zero(error.minus(&below));
        program.at_least_zero(above.minus(&error));
    }
}
