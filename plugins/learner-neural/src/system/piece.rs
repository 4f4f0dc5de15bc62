//! Sets in a form that formulas can be clamped into, so that they are met by construction.

use opacert_model::{Cond, Expr, Graph, Interval, Node, Rational, Relation};
use opacert_numeric::{Region, Tape, conjuncts, threshold};

use super::Axis;
use super::conditions::solve_for;

const MOST_PIECES: usize = 16;
const MOST_SPANS: usize = 1024;

/// One piece of a set over the problem's variables.
#[derive(Clone, Debug)]
pub struct Piece {
    pub axes: Vec<Axis>,
    /// Comparisons that are not bounds on one variable.
    pub coupled: Vec<Coupling>,
}

#[derive(Clone, Debug)]
pub struct Coupling {
    relation: Relation,
    pub variables: Vec<usize>,
    /// For each variable in which the comparison is affine: the slope, and the value on the border.
    borders: Vec<(usize, Rational, Expr)>,
}

impl Piece {
    pub fn whole(ranges: impl Iterator<Item = Interval>) -> Self {
        Self { axes: ranges.map(|range| Axis(vec![range])).collect(), coupled: Vec::new() }
    }

    /// The pieces of this region in which an unfolded condition holds. A strict bound is moved in
    /// by the variable's inset. Alternatives that make too many pieces are ignored.
    pub fn pieces(&self, graph: &mut Graph, set: Cond, insets: &[Rational]) -> Vec<Self> {
        let (mut common, mut alternatives) = (self.clone(), Vec::new());
        for part in conjuncts(graph, set) {
            if !common.restrict(graph, part, insets) {
                alternatives.push(part);
            }
        }
        let alternatives = graph.all(alternatives);
        let ways =
            Region::of(graph, alternatives).pieces(MOST_PIECES).unwrap_or_else(|| vec![Vec::new()]);
        let regions = ways.into_iter().map(|way| {
            let mut region = common.clone();
            for constraint in way {
                let part = graph.compare(constraint.value, constraint.relation);
                region.restrict(graph, part, insets);
            }
            region
        });
        regions.filter(|region| region.axes.iter().all(|axis| !axis.0.is_empty())).collect()
    }

    /// Takes in a comparison, or any condition that bounds one variable. False for the rest.
    fn restrict(&mut self, graph: &mut Graph, part: Cond, insets: &[Rational]) -> bool {
        let variables = graph.variables_in([part.0]);
        if let [only] = variables[..]
            && let Some(axis) = narrowed(graph, &self.axes[only], part, &insets[only])
        {
            self.axes[only] = axis;
            return true;
        }
        let Node::Compare(value, relation) = *graph.node(part.0) else { return false };
        let border = |variable: &usize| {
            solve_for(graph, value, *variable).map(|(slope, root)| (*variable, slope, root))
        };
        let borders = variables.iter().filter_map(border).collect();
        self.coupled.push(Coupling { relation, variables, borders });
        true
    }

    /// Restores the equalities between a variable that has moved and others, by moving those.
    pub fn follow(&self, graph: &Graph, moved: usize, point: &mut [f64]) {
        let mut settled = vec![moved];
        for coupling in self.coupled.iter().filter(|coupling| coupling.relation == Relation::Equal)
        {
            let open = coupling.borders.iter().find(|border| !settled.contains(&border.0));
            if let Some((variable, _, root)) = open {
                point[*variable] = Tape::new(graph, [root.0]).run(point).value(0);
                settled.push(*variable);
            }
        }
    }

    /// One region for each interval of the given variables, or none if they would be too many.
    pub fn split(&self, variables: &[usize]) -> Vec<Self> {
        let mut regions = vec![self.clone()];
        for &variable in variables {
            let spans = &self.axes[variable].0;
            if regions.len() * spans.len() > MOST_PIECES {
                return Vec::new();
            }
            let cases =
                regions.iter().flat_map(|region| spans.iter().map(move |span| (region, span)));
            let narrowed = cases.map(|(region, span)| {
                let mut region = region.clone();
                region.axes[variable] = Axis(vec![span.clone()]);
                region
            });
            regions = narrowed.collect();
        }
        regions
    }
}

impl Coupling {
    /// Whether a clamp on some variable can enforce the comparison.
    pub fn is_solvable(&self) -> bool {
        !self.borders.is_empty()
    }
}

fn narrowed(graph: &Graph, axis: &Axis, set: Cond, inset: &Rational) -> Option<Axis> {
    let mut spans = Vec::new();
    for way in Region::of(graph, set).pieces(MOST_SPANS)? {
        let mut axis = axis.clone();
        for constraint in way {
            let (_, border, rises) = threshold(graph, constraint.value)?;
            let inset =
                if constraint.relation == Relation::Above { inset } else { &Rational::ZERO };
            axis = match constraint.relation {
                Relation::Equal => axis.cut(Some(&border), Some(&border)),
                _ if rises => axis.cut(Some(&(border + inset)), None),
                _ => axis.cut(None, Some(&(border - inset))),
            };
        }
        spans.extend(axis.0);
    }
    Some(Axis::union(spans))
}

/// Moves some of the problem's variables, given as formulas of another graph, into a region.
pub struct Clamp<'a> {
    /// The graph of the region's comparisons.
    pub source: &'a Graph,
    pub region: &'a Piece,
    pub insets: &'a [Rational],
    /// In the order in which they are settled.
    pub movable: &'a [usize],
}

impl Clamp<'_> {
    /// A comparison is enforced on the last movable variable in it, once the others are settled.
    /// `known` has the range of each value, where there is one.
    pub fn apply(&self, graph: &mut Graph, values: &mut [Expr], known: &[Option<Interval>]) {
        for &variable in self.movable {
            let (wish, mut value) = (values[variable], values[variable]);
            for coupling in &self.region.coupled {
                let last = self.movable.iter().rfind(|index| coupling.variables.contains(index));
                let border = coupling.borders.iter().find(|border| border.0 == variable);
                if let Some((_, slope, root)) = border.filter(|_| last == Some(&variable)) {
                    let root = graph.import_values(self.source, &[*root], values)[0];
                    let inset = &self.insets[variable];
                    value = beyond(graph, value, root, slope, coupling.relation, inset);
                }
            }
            let known = known.get(variable).and_then(Option::as_ref).filter(|_| value == wish);
            values[variable] = self.region.axes[variable].nearest(graph, value, known);
        }
    }
}

/// `value`, kept on the side of `root` to which the slope points.
fn beyond(
    graph: &mut Graph,
    value: Expr,
    root: Expr,
    slope: &Rational,
    relation: Relation,
    inset: &Rational,
) -> Expr {
    let inset = if relation == Relation::Above { inset.clone() } else { Rational::ZERO };
    let inset = if slope.is_positive() { inset } else { -inset };
    let bound = graph.sum(vec![(Rational::ONE, root)], inset);
    match relation {
        Relation::Equal => bound,
        _ if slope.is_positive() => graph.max(vec![value, bound]),
        _ => graph.min(vec![value, bound]),
    }
}
