//! A set of states as far as it is a box, and its other linear sides.

use opacert_lp::Affine;
use opacert_model::{Cond, Expr, Graph, Interval, Limits, Rational, Relation};
use opacert_numeric::{Constraint, Region, conjuncts, listed_values, threshold};
use opacert_synthesis::{PlantPair, range_of};

#[derive(Clone)]
pub struct Bounds {
    /// Of each state, with strict edges taken as they are.
    pub limits: Vec<Limits>,
    /// Whether the lower edge is strict, and whether the upper one is.
    pub is_strict: Vec<[bool; 2]>,
    /// Each state's only values, if it has finitely many in the set.
    pub levels: Vec<Option<Vec<Rational>>>,
    /// Functions of the set's variables that are at least zero in it, and whether they are above.
    pub slopes: Vec<(Affine, bool)>,
}

impl Bounds {
    /// `first` is the variable of the first state.
    pub fn of(plant: &PlantPair, graph: &mut Graph, set: Cond, first: usize) -> Self {
        let limits: Vec<_> = plant.problem.states.iter().map(|it| it.range.clone()).collect();
        let mut levels: Vec<_> =
            plant.states().map(|it| plant.variables[it].values.clone()).collect();
        for part in conjuncts(graph, set) {
            let Some((variable, mut listed)) = listed_values(graph, part) else { continue };
            let known = &mut levels[variable - first];
            listed.retain(|level| known.as_ref().is_none_or(|known| known.contains(level)));
            *known = Some(listed);
        }
        let is_strict = vec![[false; 2]; limits.len()];
        let mut bounds = Self { limits, is_strict, levels, slopes: Vec::new() };
        let mut pending = vec![Region::of(graph, set)];
        while let Some(part) = pending.pop() {
            match part {
                Region::All(parts) => pending.extend(parts),
                Region::Any(parts) if parts.len() == 1 => pending.extend(parts),
                Region::Any(_) => {}
                Region::Leaf(side) => bounds.narrow(graph, side, first),
            }
        }
        bounds
    }

    fn narrow(&mut self, graph: &mut Graph, side: Constraint, first: usize) {
        let value = side.signed(graph);
        let opposite = (side.relation == Relation::Equal).then(|| graph.negated(value));
        let is_above = side.relation == Relation::Above;
        for value in [value].into_iter().chain(opposite) {
            let Some((variable, edge, rises)) = threshold(graph, value) else {
                self.slopes.extend(Affine::of(graph, value).map(|it| (it, is_above)));
                continue;
            };
            let Limits { lower, upper } = &mut self.limits[variable - first];
            let is_strict = &mut self.is_strict[variable - first][usize::from(!rises)];
            let end = if rises { lower } else { upper };
            if end.as_ref() == Some(&edge) {
                *is_strict |= is_above;
            } else if end.as_ref().is_none_or(|end| (*end < edge) == rises) {
                (*end, *is_strict) = (Some(edge), is_above);
            }
        }
    }

    /// A value clamped into some limits, by only those ends that it can pass while the secret run's
    /// state is in this box.
    pub fn clamp(&self, graph: &mut Graph, mut value: Expr, into: &Limits) -> Expr {
        if let Some(point) = into.as_point() {
            return graph.constant(point.clone());
        }
        let range = self.range_of(graph, value);
        let (least, most) =
            (range.as_ref().map(|it| &it.lower), range.as_ref().map(|it| &it.upper));
        if let Some(lower) = &into.lower {
            let end = graph.constant(lower.clone());
            if most.is_some_and(|most| most <= lower) {
                return end;
            } else if least.is_none_or(|least| least < lower) {
                value = graph.max(vec![value, end]);
            }
        }
        if let Some(upper) = &into.upper {
            let end = graph.constant(upper.clone());
            if least.is_some_and(|least| least >= upper) {
                return end;
            } else if most.is_none_or(|most| most > upper) {
                value = graph.min(vec![value, end]);
            }
        }
        value
    }

    fn range_of(&self, graph: &Graph, value: Expr) -> Option<Interval> {
        let mut ranges = vec![Interval::point(Rational::ZERO); self.limits.len()];
        for variable in graph.variables_in([value.0]) {
            *ranges.get_mut(variable)? = self.limits.get(variable)?.finite()?;
        }
        range_of(graph, &[value], &ranges).remove(0)
    }
}
