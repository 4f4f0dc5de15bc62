//! The ordinary queries that a flow's proof may rest on, and runs that refute a flow.

use crate::{
    Cond, Counterexample, Evaluation, Flow, Graph, Id, Interval, Move, Named, Obligation,
    PRECISION, Query, Rational, Relation, Variable,
};

impl Flow {
    /// The ordinary query that a condition holds wherever the move can be made, by a run or not.
    pub fn lemma(&self, of: &Move, conclusion: Cond) -> Query {
        self.query(self.graph.clone(), of, conclusion)
    }

    /// The ordinary query that the first move is made only where each sum of multiples of states is within its range.
    pub fn starts_within(
        &self,
        sums: impl Iterator<Item = (Vec<(Rational, usize)>, Interval)>,
    ) -> Query {
        let (mut graph, mut parts) = (self.graph.clone(), Vec::new());
        for (terms, Interval { lower, upper }) in sums {
            for (sign, constant) in [(Rational::ONE, -lower), (-Rational::ONE, upper)] {
                let terms =
                    terms.iter().map(|(by, at)| (by * &sign, graph.variable(*at))).collect();
                let room = graph.sum(terms, constant);
                parts.push(graph.compare(room, Relation::AtLeast));
            }
        }
        let within = graph.all(parts);
        self.query(graph, &self.first, within)
    }

    fn query(&self, mut graph: Graph, of: &Move, conclusion: Cond) -> Query {
        let premise = graph.all(of.given.clone());
        Query::new(Obligation::StepRelated, graph, self.variables.clone(), premise, conclusion)
    }
}

impl Query {
    /// The counterexample to a flow's claim, if a move of this run surely fails what it requires.
    pub fn refute_along(
        &self,
        start: &[Rational],
        inputs: &[Vec<Rational>],
    ) -> Option<Counterexample> {
        let flow = self.flow.as_deref().filter(|flow| flow.drawn == start.len())?;
        flow.schedule.is_empty().then_some(())?;
        let (states, others) = flow.variables.split_at(flow.states);
        // Intervals lose a bit or two at each step, even where the runs contract.
        let precision = PRECISION + 2 * inputs.len();
        let at = |like: &[Variable], values: &[Rational], step: usize| -> Vec<Named<Rational>> {
            let name = |like: &Variable| format!("{}[{step}]", like.name);
            like.iter()
                .zip(values)
                .map(|(it, at)| Named { name: name(it), value: at.clone() })
                .collect()
        };
        let mut point = at(states, start, 0);
        let mut ranges: Vec<Interval> = start.iter().cloned().map(Interval::point).collect();
        let mut staying = flow.tubes.as_ref().filter(|it| it.are_whole).map(|it| (it, it.all()));
        for moves in 0..=inputs.len().min(flow.last.unwrap_or(usize::MAX)) {
            let Move { given, next, required, seen } =
                if moves == 0 { &flow.first } else { &flow.step };
            if let Some(step) = moves.checked_sub(1) {
                (inputs[step].len() + 1 == others.len()).then_some(())?;
                point.extend(at(others, &inputs[step], step));
                ranges.extend(inputs[step].iter().cloned().map(Interval::point));
                ranges.push(Interval::point((step as i64).into()));
            }
            let conditions = given.iter().chain(required.iter().map(|(_, it)| it));
            let roots: Vec<Id> =
                conditions.map(|it| it.0).chain(next.iter().chain(seen).map(|it| it.0)).collect();
            let found = Evaluation::new(&flow.graph, &roots, &ranges, precision);
            given.iter().all(|it| found.truth(*it) == Some(true)).then_some(())?;
            let reached =
                next.iter().map(|it| found.value(*it).cloned()).collect::<Option<Vec<_>>>();
            let mut broken =
                required.iter().find(|it| found.truth(it.1) == Some(false)).map(|it| it.0);
            if let Some((tubes, left)) = &mut staying {
                let seen: Vec<_> = seen.iter().map(|it| found.value(*it)).collect::<Option<_>>()?;
                left.retain(|tube| tubes.may_hold(*tube, moves, &seen));
                broken = broken.or(left.is_empty().then_some(Obligation::DecoyExists));
            }
            if let Some(obligation) = broken {
                let (step, last) =
                    reached.map_or((moves.saturating_sub(1), ranges), |it| (moves, it));
                let named = |(like, value): (&Variable, Interval)| Named {
                    name: format!("{}[{step}]", like.name),
                    value,
                };
                let values = states.iter().zip(last).map(named).collect();
                return Some(Counterexample { obligation, point, values });
            }
            ranges = reached?.into_iter().map(|it| it.shortened(precision)).collect();
        }
        None
    }
}
