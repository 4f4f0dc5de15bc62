//! What makes evidence about a linear plant valid, with no barrier and no unrolled run.

use std::sync::Arc;

use crate::{
    Certificate, Cond, Enclosure, Expr, Instance, LinearSystem, Obligation, Problem, Query,
    Rational, Recurrence, Relation, Transient, Weighted, Witness,
};

impl Transient {
    /// The decoy copies every input, so the gap obeys e⁺ = A e whatever they are.
    pub(super) fn obligations(&self, certificate: &Certificate, problem: &Problem) -> Vec<Query> {
        let system = LinearSystem::of(problem).expect("a transient is of a linear plant");
        let mut it = Instance::new(problem);
        let [gap, decoy] = [&self.gap, &self.decoy].map(Enclosure::vectors);
        let close = system.gap(&gap[0], &gap[1]);
        let mut queries = vec![computed(&mut it, Obligation::OutputsClose, &[], close)];
        let has_walls = !system.walls.is_empty();
        if has_walls {
            let stays = system.runs(&decoy[0], &decoy[1]);
            queries.push(computed(&mut it, Obligation::DecoyStays, &[], stays));
        }

        let x = it.declare(&problem.states, "");
        let zero = it.graph.constant(Rational::ZERO);
        let mut pair = x.clone();
        pair.resize(problem.step_variable() + 1, zero);
        let secret = it.is_secret_start(&x);
        let decoy = it.graph.import_values(&certificate.graph, &certificate.decoy_start, &pair);
        pair[problem.decoy_variable(0)..problem.step_variable()].copy_from_slice(&decoy);
        let gap: Vec<Expr> =
            x.iter().zip(&decoy).map(|(a, b)| it.graph.difference(*a, *b)).collect();
        let mut enclosed = vec![self.gap.holds(&mut it, certificate, &pair, &gap)];
        enclosed.extend(has_walls.then(|| self.decoy.holds(&mut it, certificate, &pair, &decoy)));
        let (allowed, (enclosed, weights)): (_, (_, Vec<_>)) =
            (it.is_decoy_start(&decoy), enclosed.into_iter().unzip());
        let formulas = decoy.iter().chain(weights.iter().flatten());
        let defined = it.graph.defined(&formulas.map(|it| it.0).collect::<Vec<_>>());
        let enclosed = it.graph.all(enclosed);
        let query = |obligation, premises: &[Cond], conclusion| {
            it.query(obligation, premises, conclusion).showing_all(&problem.states, "_hat", &decoy)
        };
        queries.extend([
            query(Obligation::Defined, &[secret], defined).part("decoy-start"),
            query(Obligation::StartAllowed, &[secret], allowed),
            query(Obligation::StartRelated, &[secret, allowed], enclosed),
        ]);
        queries.sort_by_key(|query| query.obligation);
        queries
    }
}

impl Enclosure {
    /// The points and the spans.
    fn vectors(&self) -> [Vec<Vec<Rational>>; 2] {
        [&self.points, &self.spans].map(|list| list.iter().map(|it| it.vector.clone()).collect())
    }

    /// That the weights at this pair are within their limits and give `value`; and the weights.
    fn holds(
        &self,
        it: &mut Instance,
        of: &Certificate,
        pair: &[Expr],
        value: &[Expr],
    ) -> (Cond, Vec<Expr>) {
        let all: Vec<&Weighted> = self.points.iter().chain(&self.spans).collect();
        let (graph, weights) = (&mut it.graph, all.iter().map(|it| it.weight).collect::<Vec<_>>());
        let weights = graph.import_values(&of.graph, &weights, pair);
        let (shares, spans) = weights.split_at(self.points.len());
        let mut parts = Vec::new();
        let mut require = |terms, constant: i64, relation| {
            let sum = graph.sum(terms, constant.into());
            parts.push(graph.compare(sum, relation));
        };
        require(shares.iter().map(|it| (Rational::ONE, *it)).collect(), -1, Relation::Equal);
        for share in shares {
            require(vec![(Rational::ONE, *share)], 0, Relation::AtLeast);
        }
        for (span, sign) in spans.iter().flat_map(|span| [(*span, 1), (*span, -1)]) {
            require(vec![(sign.into(), span)], 1, Relation::AtLeast);
        }
        for (state, value) in value.iter().enumerate() {
            let terms = all.iter().zip(&weights).filter(|(it, _)| !it.vector[state].is_zero());
            let terms = terms.map(|(it, weight)| (it.vector[state].clone(), *weight));
            require(terms.chain([(-Rational::ONE, *value)]).collect(), 0, Relation::Equal);
        }
        (graph.all(parts), weights)
    }
}

impl Witness {
    /// Other obligations that make it valid, whose size does not grow with the states times the
    /// steps. `None` unless the plant and the window are linear and the inputs within their ranges.
    pub(super) fn computed_obligations(&self, problem: &Problem) -> Option<Vec<Query>> {
        let system = LinearSystem::of(problem).ok()?;
        let mut it = Instance::new(problem);
        let (run, start) = (system.run(&self.start, &self.inputs)?, it.constants(&self.start));
        let watched = problem.horizon.is_none_or(|horizon| self.inputs.len() <= horizon);
        let mut parts = vec![it.graph.truth(watched), it.is_secret_start(&start)];
        for input in &self.inputs {
            // The input set does not depend on the state.
            let input = it.constants(input);
            parts.push(it.is_input(&start, &input));
        }
        let secret = it.graph.all(parts);
        let secret = it.query(Obligation::SecretRun, &[], secret);
        let mut queries = vec![secret.showing_all(&problem.states, "[0]", &start)];
        if !run.limits.is_empty() {
            queries.push(computed(&mut it, Obligation::SecretRun, &[], run));
        }

        let decoy = it.declare(&problem.states, "_hat[0]");
        let gap = decoy.iter().zip(&start).map(|(a, b)| it.graph.difference(*a, *b)).collect();
        let (allowed, escape) = (it.is_decoy_start(&decoy), system.escape(gap, &self.inputs)?);
        queries.push(computed(&mut it, Obligation::NoDecoy, &[allowed], escape));
        Some(queries)
    }
}

/// Its conclusion is false, so that whatever overlooks the recurrence cannot prove it.
fn computed(it: &mut Instance, of: Obligation, premises: &[Cond], claim: Recurrence) -> Query {
    let never = it.graph.truth(false);
    Query {
        recurrence: Some(Arc::new(claim)),
        ..it.query(of, premises, never).part(Query::COMPUTED)
    }
}
