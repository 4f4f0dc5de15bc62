//! Narrows the ranges that envelopes are made from, with one linear program per bound.

use opacert_model::Obligation;

use super::{Flaw, Node};
use crate::atoms::Kind;
use crate::fact::{Fact, SIDES, sign_of};
use crate::outcome::Stop;
use crate::relaxation::{Optimum, Snap};
use crate::tuning::WORTHWHILE_GAIN;

/// Below the top of the tree, only so many columns have their inputs tightened in a round.
const COLUMNS_PER_ROUND: usize = 14;
/// A hinge's bound is left alone if a known point is within this share of the range from it,
/// or of twice its distance from zero: a clamp's range is often nearly all on one side.
const NEAR_ENOUGH: f64 = 0.15;
const RECENT_POINTS: usize = 24;
/// Two threads share so many columns before they exchange their bounds, in programs that are
/// wide enough to repay a copy.
const SHARED_COLUMNS: usize = 16;
const WORTH_SHARING: usize = 30;

/// What one round has done so far.
#[derive(Clone, Default)]
struct Sweep {
    /// Points of the relaxation.
    seen: Vec<Vec<f64>>,
    /// With their widths before.
    spans: Vec<(usize, f64)>,
}

impl Node<'_> {
    /// Returns the mean share that was taken off the ranges.
    pub(super) fn tighten(
        &mut self,
        optimum: &Optimum,
        flaws: &[Flaw],
        stop: Stop,
    ) -> Result<f64, Fact> {
        let columns = self.columns_to_tighten(optimum, flaws);
        self.pair_curves(&columns, &optimum.point);
        let mut sweep = Sweep::default();
        sweep
            .seen
            .extend((optimum.point.len() == self.atoms.list.len()).then(|| optimum.point.clone()));
        for chunk in columns.chunks(SHARED_COLUMNS).take_while(|_| stop().is_none()) {
            let may_have_help = rayon_core::current_num_threads() > 1
                && rayon_core::current_thread_has_pending_tasks() == Some(false);
            if may_have_help && self.atoms.list.len() >= WORTH_SHARING {
                self.sweep_in_halves(chunk, &mut sweep)?;
            } else {
                self.sweep(chunk.iter(), &mut sweep)?;
            }
        }
        for span in Vec::from_iter(self.dormant()) {
            sweep.spans.push((span, self.atoms.relaxation.spans[span].width()));
            self.tighten_span(span, Snap::ShortDecimal, &mut sweep.seen)?;
        }
        let spans = sweep.spans.iter().filter(|(_, width)| *width > 0.0);
        let shares =
            spans.map(|(span, width)| 1.0 - self.atoms.relaxation.spans[*span].width() / width);
        Ok(shares.sum::<f64>() / sweep.spans.len().max(1) as f64)
    }

    /// In order, so that each gains from those before it.
    fn columns_to_tighten(&self, optimum: &Optimum, flaws: &[Flaw]) -> Vec<usize> {
        let used = flaws.iter().filter(|flaw| flaw.is_used).map(|flaw| flaw.column);
        let mut blamed: Vec<usize> =
            used.clone().filter(|column| optimum.leverage[*column] > 0.0).collect();
        if blamed.is_empty() {
            return self.with_upstream(used.collect());
        }
        if self.history.is_fresh() {
            return self.with_upstream(blamed);
        }
        blamed.truncate(COLUMNS_PER_ROUND);
        blamed.sort_unstable();
        blamed
    }

    /// The columns and all that their values are made from.
    fn with_upstream(&self, columns: Vec<usize>) -> Vec<usize> {
        let is_wanted = self.atoms.upstream(columns);
        (0..is_wanted.len()).filter(|column| is_wanted[*column]).collect()
    }

    fn pair_curves(&mut self, columns: &[usize], point: &[f64]) {
        let is_single_curve = |column: &usize| {
            matches!(*self.atoms.list[*column].kind, Kind::Curve(_))
                && self.atoms.twins_of(*column).all(|twin| twin.arguments.is_none())
        };
        let singles: Vec<usize> = columns.iter().copied().filter(is_single_curve).collect();
        // A witness has one copy of the system only.
        if !singles.is_empty() && self.query.obligation != Obligation::NoDecoy {
            let signatures = self.atoms.signatures(&self.query.variables);
            singles
                .into_iter()
                .for_each(|column| self.atoms.pair_curve(column, &signatures, point));
        }
    }

    fn sweep_in_halves(&mut self, columns: &[usize], sweep: &mut Sweep) -> Result<(), Fact> {
        let half = |first: usize| columns.iter().skip(first).step_by(2);
        let (mut copy, mut other) = (self.clone(), sweep.clone());
        let (points, spans) = (other.seen.len(), other.spans.len());
        let (first, second) =
            rayon_core::join(|| self.sweep(half(0), sweep), || copy.sweep(half(1), &mut other));
        first.and(second)?;
        for (span, _) in &other.spans[spans..] {
            let bounds = copy.atoms.relaxation.spans[*span].bounds.clone();
            self.atoms.relaxation.improve_both(*span, bounds);
        }
        half(1).for_each(|column| self.atoms.renew(*column));
        sweep.seen.extend(other.seen.drain(points..));
        sweep.spans.extend(other.spans.drain(spans..));
        Ok(())
    }

    fn sweep<'c>(
        &mut self,
        columns: impl Iterator<Item = &'c usize>,
        sweep: &mut Sweep,
    ) -> Result<(), Fact> {
        for column in columns {
            let kind = self.atoms.list[*column].kind.clone();
            kind.inputs().iter().for_each(|span| self.atoms.relaxation.propagate(*span));
            let is_loose = kind.is_nonlinear() || self.gap_of(*column).is_some();
            let snap = if kind.is_nonlinear() { Snap::ShortDecimal } else { Snap::Zero };
            let of_twins: Vec<usize> = self
                .atoms
                .twins_of(*column)
                .flat_map(|twin| twin.arguments.into_iter().flatten().chain([twin.gap]))
                .collect();
            for span in kind.inputs().iter().filter(|_| is_loose).chain(&of_twins) {
                if sweep.spans.iter().all(|(done, _)| done != span) {
                    sweep.spans.push((*span, self.atoms.relaxation.spans[*span].width()));
                    self.tighten_span(*span, snap, &mut sweep.seen)?;
                }
            }
            self.atoms.renew(*column);
        }
        Ok(())
    }

    pub(super) fn tighten_spans(&mut self, spans: Vec<usize>) -> Result<(), Fact> {
        let mut seen = Vec::new();
        spans.into_iter().try_for_each(|it| self.tighten_span(it, Snap::ShortDecimal, &mut seen))
    }

    fn tighten_span(
        &mut self,
        index: usize,
        snap: Snap,
        seen: &mut Vec<Vec<f64>>,
    ) -> Result<(), Fact> {
        for side in SIDES {
            let span = &self.atoms.relaxation.spans[index];
            let (least, width) = (span.bounds[side as usize].least, span.width());
            let near = match snap {
                _ if span.bounds[side as usize].is_open() => continue,
                Snap::Zero if !span.straddles_zero() => break,
                Snap::Zero => least + NEAR_ENOUGH * width.min(-2.0 * least),
                // However small the gain, it is worth knowing the sign.
                Snap::ShortDecimal if least < 0.0 => {
                    (least + WORTHWHILE_GAIN * width).min(-1e-6 * width)
                }
                Snap::ShortDecimal => least + WORTHWHILE_GAIN * width,
            };
            let is_near = |point: &Vec<f64>| sign_of(side) * span.at(point) <= near;
            if !seen.iter().rev().take(RECENT_POINTS).any(is_near) {
                seen.extend(self.atoms.relaxation.tighten(index, side, snap)?);
            }
        }
        Ok(())
    }
}
