//! A certificate survives rounding if the reference is proved opaque too, and truncation if its
//! decoy works in simulated runs of the reference with a proved margin to spare.

use opacert_abi::Approximation;
use opacert_model::{Certificate, Evidence, Expr, Instance, Obligation, Query, Rational};

use super::comparisons::{Comparisons, Give, loosened};
use super::measure::{anywhere, exact_point, is_affine};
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
        let change = pairs::follow(model, self.reference.problem(), certificate)
            .map_err(|fault| Failure::doubt(format!("on a finer model {fault}")))?;
        if change.later > 0.0 && !self.has_room(certificate, &change)? {
            let cause = format!(
                "that error moves a decoy by about {:.1e}, and the certificate has too little margin",
                change.later
            );
            return Err(Failure::Doubt { cause, room: Some(SAFETY * change.later) });
        }
        // An integrator's own damping can hide a drift that is too slow for any simulation to show.
        if is_affine(model) && model.horizon.is_none() {
            self.opaque_on_the_reference()?;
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
        let queries = Evidence::Certificate(certificate.clone()).obligations(closer.problem());
        let query = |obligation| queries.iter().find(|it| it.obligation == obligation).cloned();
        let after_a_step = query(Obligation::StepRelated).filter(|_| change.at_start == 0.0);
        let after_a_step = after_a_step.map(|step| {
            let next = |suffix: &str| -> Vec<Expr> {
                let names = closer.problem().states.iter().map(|it| format!("{}{suffix}", it.name));
                let shown = |name| step.shown.iter().find(|it| it.name == name).map(|it| it.value);
                names.filter_map(shown).collect()
            };
            let (x, decoy) = (next(" next"), next("_hat next"));
            let mut it = Instance {
                problem: closer.problem(),
                graph: step.graph,
                variables: step.variables,
            };
            let close = it.outputs_close(&x, &decoy);
            it.query(Obligation::OutputsClose, &[step.premise], close)
        });
        for query in query(Obligation::OutputsClose).into_iter().chain(after_a_step) {
            if self.proves(&query, Some(effort::MARGIN))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
