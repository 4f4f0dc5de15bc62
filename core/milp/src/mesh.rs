//! The envelopes of one program: where the plugin cuts them, and how they are refined.

use opacert_abi::Curve;
use opacert_host::{Error, PwlHandle, Stop};
use opacert_model::{Expr, Function, Interval};
use rustc_hash::FxHashMap;

use crate::envelope::Envelope;
use crate::relaxation::Relaxation;
use crate::tolerance::CLOSE_ENOUGH;

/// Refining a piece divides its error by this, which takes about four pieces.
const GAIN: f64 = 15.0;
/// Each round refines the relaxations whose error is at least this share of the worst.
const SHARE_OF_WORST: f64 = 0.1;
const MOST_PIECES: usize = 2000;

/// An atom, and which of its curves: a product has two.
pub type Site = (Expr, usize);

#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub envelopes: FxHashMap<Site, Envelope>,
}

/// Asks the plugin for breakpoints. They only ever cost time, so once it fails, pieces are halved.
pub struct Cutter<'a> {
    plugin: PwlHandle,
    pub stop: Stop<'a>,
    known: FxHashMap<(Function, Interval), Option<Envelope>>,
    pub failure: Option<Error>,
}

impl<'a> Cutter<'a> {
    pub fn new(plugin: PwlHandle, stop: Stop<'a>) -> Self {
        Self { plugin, stop, known: FxHashMap::default(), failure: None }
    }

    /// The envelope with the plugin's own accuracy.
    pub fn first_envelope(&mut self, function: &Function, span: &Interval) -> Option<Envelope> {
        let key = (function.clone(), span.clone());
        if !self.known.contains_key(&key) {
            let envelope = self.envelope(function, span, None);
            self.known.insert(key.clone(), envelope);
        }
        self.known[&key].clone()
    }

    fn envelope(
        &mut self,
        function: &Function,
        span: &Interval,
        gain: Option<f64>,
    ) -> Option<Envelope> {
        let (low, high) = (span.lower.to_f64(), span.upper.to_f64());
        let mut curve = match function {
            Function::Power(exponent) => Curve::power(exponent.to_f64(), low, high),
            named => Curve::new(&named.to_string(), low, high),
        };
        curve.error = gain.map(|gain| curve.chord_gap(low, high) / gain);
        let cuts = match self.failure.is_none().then(|| self.plugin.breakpoints(&curve, self.stop))
        {
            Some(Ok(cuts)) if cuts.len() > 2 || gain.is_none() => cuts,
            other => {
                self.failure = self.failure.take().or(other.and_then(Result::err));
                vec![low.midpoint(high)]
            }
        };
        Envelope::new(function, span, &cuts)
    }
}

impl Mesh {
    /// Cuts the pieces in which `point` strays from the true functions. False if there are none.
    pub fn refine(
        &mut self,
        relaxations: &[Relaxation],
        point: &[f64],
        cutter: &mut Cutter,
    ) -> bool {
        let errors: Vec<f64> = relaxations.iter().map(|it| it.error_at(point)).collect();
        let enough = errors.iter().fold(CLOSE_ENOUGH, |enough, it| enough.max(it * SHARE_OF_WORST));
        let mut is_finer = false;
        for (relaxation, _) in relaxations.iter().zip(errors).filter(|(_, it)| *it >= enough) {
            for (index, bend) in relaxation.bends.iter().enumerate() {
                let site = (relaxation.atom, index);
                let known = self.envelopes.remove(&site);
                let envelope = known.or_else(|| Envelope::new(&bend.function, &bend.span, &[]));
                let Some(mut envelope) = envelope else { continue };
                is_finer |= cut_at(&mut envelope, bend.argument.at(point), cutter);
                self.envelopes.insert(site, envelope);
            }
        }
        is_finer
    }
}

/// A solver's point often lies on a breakpoint, where either neighbour's error applies.
fn cut_at(envelope: &mut Envelope, x: f64, cutter: &mut Cutter) -> bool {
    let before = envelope.pieces.len();
    if before >= MOST_PIECES {
        return false;
    }
    for piece in std::mem::take(&mut envelope.pieces) {
        let (low, high) = (piece.span.lower.to_f64(), piece.span.upper.to_f64());
        let is_near = (x - low.midpoint(high)).abs() <= 0.501 * (high - low);
        match is_near.then(|| cutter.envelope(&envelope.function, &piece.span, Some(GAIN))) {
            Some(Some(finer)) => envelope.pieces.extend(finer.pieces),
            _ => envelope.pieces.push(piece),
        }
    }
    envelope.pieces.len() > before
}
