//! A claim about every step of a linear recurrence, which no formula of a fixed size can state.

use crate::{Expr, Interval, Limits, Rational};

/// Enclosures of a vector's entries.
pub type Vector = Vec<Interval>;

/// The runs of z⁺ = A z + Σ wⱼ pushⱼ, with each wⱼ in [−1, 1] at each step.
///
/// A run starts at a convex mixture of the points, or at 0 if there are none, plus each span times
/// a number in [−1, 1].
#[derive(Clone, Debug)]
pub struct Recurrence {
    /// A, by rows.
    pub matrix: Vec<Vector>,
    pub points: Vec<Vector>,
    pub spans: Vec<Vector>,
    pub pushes: Vec<Vector>,
    pub limits: Vec<Limit>,
    /// The last step, if there is one.
    pub steps: Option<usize>,
    pub claim: Claim,
}

/// Bounds on row · z. With several rows, the upper one is on the Euclidean length of their values.
#[derive(Clone, Debug)]
pub struct Limit {
    /// What it bounds, for messages.
    pub name: String,
    pub rows: Vec<Vector>,
    pub bounds: Limits,
}

#[derive(Clone, Debug)]
pub enum Claim {
    /// Every run is strictly within the limits after each step, and at its start too if so stated.
    Always { at_the_start: bool },
    /// The run from the only point, with these w at each step, is strictly within them after each.
    Along(Vec<Vec<Rational>>),
    /// Where the query's premise holds, no run from Σ factorⱼ spanⱼ stays within the limits, if its
    /// w lie in these ranges at each step. The factors are formulas of the query, of any size.
    Escapes { factors: Vec<Expr>, ranges: Vec<Vec<Interval>> },
}

impl Recurrence {
    /// The same with each span multiplied by its radius.
    pub fn within(&self, radii: &[Rational]) -> Self {
        let scaled =
            |(span, radius): (&Vector, _)| span.iter().map(|it| it.scaled(radius)).collect();
        Self { spans: self.spans.iter().zip(radii).map(scaled).collect(), ..self.clone() }
    }

    /// The same claim without the entries of z that stay zero, or that no limit ever feels.
    pub(crate) fn pruned(mut self) -> Self {
        let sources = self.points.iter().chain(&self.spans).chain(&self.pushes);
        let moves = self.closure(sources, |from, to| &self.matrix[to][from]);
        let rows = self.limits.iter().flat_map(|limit| &limit.rows);
        let matters = self.closure(rows, |from, to| &self.matrix[from][to]);
        let is_kept: Vec<bool> = moves.iter().zip(matters).map(|(a, b)| *a && b).collect();

        fn keep<T>(entries: &mut Vec<T>, is_kept: &[bool]) {
            let mut flags = is_kept.iter();
            entries.retain(|_| flags.next() == Some(&true));
        }
        keep(&mut self.matrix, &is_kept);
        let lists = [&mut self.matrix, &mut self.points, &mut self.spans, &mut self.pushes];
        let rows = self.limits.iter_mut().map(|limit| &mut limit.rows);
        lists.into_iter().chain(rows).flatten().for_each(|vector| keep(vector, &is_kept));
        self
    }

    /// The entries that are not zero in some vector, and all that they are linked to.
    fn closure<'a>(
        &'a self,
        vectors: impl Iterator<Item = &'a Vector>,
        link: impl Fn(usize, usize) -> &'a Interval,
    ) -> Vec<bool> {
        let size = self.matrix.len();
        let mut is_in = vec![false; size];
        let mut open: Vec<usize> =
            vectors.flat_map(|vector| (0..size).filter(|it| !vector[*it].is_zero())).collect();
        while let Some(from) = open.pop() {
            if !std::mem::replace(&mut is_in[from], true) {
                open.extend((0..size).filter(|to| !is_in[*to] && !link(from, *to).is_zero()));
            }
        }
        is_in
    }
}
