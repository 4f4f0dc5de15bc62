//! A certificate survives rounding if the reference is proved opaque too, and truncation if its
//! decoy works in simulated runs of the reference with a proved margin to spare.

use opacert_abi::Approximation;
use opacert_model::{
    Certificate, Cond, Expr, Instance, Interval, Node, Notion, Obligation, Problem, Query,
    Rational, Variable,
};

use super::comparisons::{Comparisons, Give, loosened};
use super::measure::{anywhere, exact_point, masks, nonlinear_nodes};
use super::pairs;
use super::retrial::{Failure, Retrial, shifted};
use crate::{Judgement, SearchOptions, Verdict, effort};

/// The margin must be this many times the largest change that the simulated runs show.
const SAFETY: f64 = 4.0;
/// A violation counts if it is this share of the value's size, and this many times its error.
const REAL_VIOLATION: (f64, i64) = (1e-8, 100);

impl Retrial<'_> {
    /// Returns how far the distance between a run and its decoy moved, where that was measured.
    pub fn certificate(&self, certificate: &Certificate) -> Result<Option<f64>, Failure> {
        let model = self.question.problem();
        if self.kind == Approximation::Rounding {
            let finer = self.opaque_on_the_reference()?;
            return self.require_real_walls(&finer).map(|()| None);
        }
        let change = pairs::follow(model, self.reference.problem(), certificate, self.stop)
            .map_err(|fault| Failure::doubt(format!("on a finer model {fault}")))?;
        if change.later > 0.0 && !self.has_room(certificate, &change)? {
            let cause = format!(
                "that error moves a decoy by about {:.1e}, and the certificate has too little margin",
                change.later
            );
            return Err(Failure::Doubt { cause, room: Some(SAFETY * change.later) });
        }
        // Floats cannot show that a change is none at all, which an exact observer would need.
        let is_exact = (0..model.outputs.len()).any(|output| model.precision_of(output).is_zero());
        if is_exact || nonlinear_nodes(self.reference.problem()) <= nonlinear_nodes(model) {
            self.opaque_on_the_reference()?;
        } else if has_borders(model) && !self.keeps_off_borders(certificate, &change)? {
            let cause = "it may carry a run across a jump of an output, or the secret's border";
            let room = Some(SAFETY * change.later).filter(|room| *room > 0.0);
            return Err(Failure::Doubt { cause: cause.into(), room });
        }
        Ok(Some(change.later))
    }

    /// A certificate that is tight for the model may fail by a hair; the learners then mend it.
    fn opaque_on_the_reference(&self) -> Result<Judgement, Failure> {
        let (engine, given) = (self.engine, self.judgement.source());
        let same = engine.judge(self.reference, &given, self.effort, self.stop)?;
        if same.assurance().is_some() {
            return Ok(same);
        }
        let search = SearchOptions {
            start_from: Some(&given),
            effort: self.effort,
            ..SearchOptions::default()
        };
        match engine.search(self.reference, &search, self.stop)?.verdict {
            Verdict::Opaque(mended) => Ok(mended),
            Verdict::NotOpaque(_) => Err(Failure::doubt("a finer model leaks")),
            Verdict::Unknown(_) => {
                Err(Failure::doubt("no certificate was found for a finer model"))
            }
        }
    }

    /// Rounding can end a run at a wall that it really stays on, and so at any number of digits.
    /// So a step that only just crosses a wall must not break the certificate by far.
    fn require_real_walls(&self, finer: &Judgement) -> Result<(), Failure> {
        let [coarse, fine] =
            [self.question, self.reference].map(|it| finer.evidence().obligations(it.problem()));
        let of_a_step = |(_, query): &(Query, Query)| query.obligation >= Obligation::InputAllowed;
        for (coarse, mut query) in coarse.into_iter().zip(fine).filter(of_a_step) {
            let points = anywhere(&query.variables);
            let slacks = |conditions, factor: i64, share| {
                let mut comparisons = Comparisons::of([&coarse.graph, &query.graph], conditions)?;
                for point in points.iter().filter_map(|point| exact_point(&query.variables, point))
                {
                    comparisons.measure(&point);
                }
                Some(comparisons.slacks(1, &factor.into(), share, &points))
            };
            let (share, factor) = REAL_VIOLATION;
            let slacks = slacks([coarse.premise, query.premise], 1, 0.0).zip(slacks(
                [coarse.conclusion, query.conclusion],
                factor,
                share,
            ));
            let Some((mut wall, violation)) = slacks else { continue };
            // The reference's own error is far smaller than the one that was measured.
            wall.values_mut().for_each(|slack| *slack = &*slack / Rational::from(factor));
            let premise = loosened(&mut query.graph, query.premise, &wall, Give::All);
            if premise == std::mem::replace(&mut query.premise, premise) {
                continue;
            }
            query.conclusion = loosened(&mut query.graph, query.conclusion, &violation, Give::All);
            if !self.proves(&query, self.effort)? {
                return Err(Failure::doubt(
                    "it may hold only because that error ends runs at a wall",
                ));
            }
        }
        Ok(())
    }

    /// Whether the outputs of related pairs are proved closer than δ by the margin needed. Where
    /// the first outputs have no error, those after a step are enough.
    fn has_room(&self, certificate: &Certificate, change: &pairs::Change) -> Result<bool, Failure> {
        let Some(closer) = shifted(self.question, -SAFETY * change.later)? else {
            return Ok(false);
        };
        let mut queries = certificate.obligations(closer.problem());
        queries.retain(|query| query.obligation == Obligation::OutputsClose);
        let step = AfterAStep::of(closer.problem(), certificate).filter(|_| change.at_start == 0.0);
        queries.extend(step.map(|AfterAStep { mut it, premise, next: [x, decoy] }| {
            let close = it.outputs_close(&x, &decoy);
            it.query(Obligation::OutputsClose, &[premise], close)
        }));
        for query in &queries {
            if self.proves(query, Some(effort::MARGIN))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the outputs stay close and the secret masked, when the states after a step are off by
    /// several times what was measured. A margin in δ says nothing of that.
    fn keeps_off_borders(
        &self,
        certificate: &Certificate,
        change: &pairs::Change,
    ) -> Result<bool, Failure> {
        let model = self.question.problem();
        let Some(AfterAStep { mut it, premise, next: [x, decoy] }) =
            AfterAStep::of(model, certificate)
        else {
            return Ok(true);
        };
        let mut premises = vec![premise];
        let mut errors = |sizes: &[f64], suffix: &str| -> Option<Vec<Expr>> {
            let each = model.states.iter().zip(sizes).map(|(state, size)| {
                let size = Rational::from_f64_rounded(SAFETY * size, 2)?;
                if size.is_zero() || state.values.is_some() {
                    return Some(it.graph.constant(Rational::ZERO));
                }
                let like = [Variable { range: Interval::between(-&size, size), ..state.clone() }];
                let error = it.declare(&like, suffix);
                premises.push(it.in_ranges(&like, &error));
                Some(error[0])
            });
            each.collect()
        };
        let (shared, offset) =
            (errors(&change.states, "_error"), errors(&change.offsets, "_hat_error"));
        let Some((shared, offset)) = shared.zip(offset) else { return Ok(false) };
        let mut moved = |values: &[Expr], by: &[Expr]| -> Vec<Expr> {
            let terms = |(a, b): (&Expr, &Expr)| vec![(Rational::ONE, *a), (Rational::ONE, *b)];
            values.iter().zip(by).map(|pair| it.graph.sum(terms(pair), Rational::ZERO)).collect()
        };
        let (x, decoy) = (moved(&x, &shared), moved(&decoy, &shared));
        let decoy = moved(&decoy, &offset);
        premises.extend([it.in_window(&x), it.is_state(&decoy)]);
        let mut needs = vec![it.outputs_close(&x, &decoy)];
        needs.extend(masks(&mut it, &x, &decoy));
        let conclusion = it.graph.all(needs);
        self.proves(&it.query(Obligation::OutputsClose, &premises, conclusion), self.effort)
    }
}

/// A related pair and an allowed step, as `step-related` has them.
struct AfterAStep<'a> {
    it: Instance<'a>,
    premise: Cond,
    /// The secret run's next state, and the decoy's.
    next: [Vec<Expr>; 2],
}

impl<'a> AfterAStep<'a> {
    fn of(problem: &'a Problem, certificate: &Certificate) -> Option<Self> {
        let mut queries = certificate.obligations(problem).into_iter();
        let Query { graph, variables, premise, shown, .. } =
            queries.find(|query| query.obligation == Obligation::StepRelated)?;
        let next = [" next", "_hat next"].map(|suffix| {
            let names = problem.states.iter().map(|state| format!("{}{suffix}", state.name));
            names.filter_map(|name| Some(shown.iter().find(|it| it.name == name)?.value)).collect()
        });
        Some(Self { it: Instance { problem, graph, variables }, premise, next })
    }
}

/// Whether an output can jump, or the secret matters after the start.
fn has_borders(problem: &Problem) -> bool {
    let nodes = problem.graph.reachable(problem.outputs.iter().map(|output| output.value.0));
    problem.notion != Notion::InitialState
        || nodes.into_iter().any(|id| matches!(problem.graph.node(id), Node::If(..)))
}
