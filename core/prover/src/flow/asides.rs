//! Cuts that serve one move alone. An output that is not linear may need them where the state does not,
//! and so may the first moves from a start of many dimensions, where halving the start multiplies all later work.

use opacert_kernel::flow::{Set, Unmet, Value};

use super::carrier::Carrier;
use super::numbers::{added_error, ends, width};
use super::route::{Route, Word};

/// A variable is cut again if that leaves less than this share of the shortfall in the worse part.
const PROGRESS: f64 = 0.8;
/// Cuts gain no more than twice the errors of the move, and seldom more than this many times,
const REACH: f64 = 1.2;
/// unless those are this share of the whole range.
const DOMINANT: f64 = 0.125;
/// Beside the worse part, both count for this much.
const BOTH_PARTS: f64 = 0.1;
/// Before this step any requirement gets cuts, once more than so many in a row are allowed.
const EARLY: (usize, usize) = (8, 2);

/// Those on the way of one set.
#[derive(Clone, Default)]
pub struct Asides {
    /// The variable that was cut last, which is tried first.
    variable: Option<usize>,
}

/// By how much the move may miss a requirement.
pub fn shortfall(unmet: &[Unmet]) -> f64 {
    let short = |it: &Unmet| it.sum.as_ref().map_or(f64::INFINITY, |sum| -ends(sum.range).0);
    unmet.iter().map(short).fold(0.0, f64::max)
}

/// Whether cuts may help: each shortfall is less than the errors that the move itself adds.
fn is_in_reach(set: &Set, unmet: &[Unmet]) -> bool {
    let is_near = |sum: &Value| {
        let error = added_error(set, &sum.form);
        -ends(sum.range).0 < error * if error > DOMINANT * width(sum.range) { 2.0 } else { REACH }
    };
    unmet.iter().all(|it| it.sum.as_ref().is_none_or(is_near))
}

impl Asides {
    /// The words that meet what the set's next move left unmet, if so many cuts in a row do.
    pub fn meet(
        &mut self,
        carrier: &Carrier,
        set: &Set,
        unmet: &[Unmet],
        depth: usize,
    ) -> Option<Route> {
        let is_early = depth > EARLY.1 && set.step().is_some_and(|step| step < EARLY.0);
        (is_early || unmet.iter().all(|it| carrier.has_own_curves(set, it))).then_some(())?;
        let route = self.cut(carrier, &set.by_duties(1)[0], unmet, depth)?;
        Some([vec![Word::Aside], route].concat())
    }

    fn cut(
        &mut self,
        carrier: &Carrier,
        set: &Set,
        unmet: &[Unmet],
        depth: usize,
    ) -> Option<Route> {
        (is_in_reach(set, unmet) && !carrier.is_past(u64::MAX)).then_some(())?;
        let (depth, short) = (depth.checked_sub(1)?, shortfall(unmet));
        let tried = |variable: usize| {
            let fork = carrier.halving(set, variable)?;
            let parts =
                fork.of(set).map(|part| part.map(|part| (carrier.advance(&part).unmet, part)));
            let shorts =
                parts.each_ref().map(|part| part.as_ref().map_or(0.0, |it| shortfall(&it.0)));
            Some((shorts, variable, fork, parts))
        };
        let worst = |shorts: &[f64; 2]| shorts[0].max(shorts[1]);
        let again = self.variable.and_then(tried).filter(|it| worst(&it.0) < PROGRESS * short);
        let curved = || carrier.curved_in(set, unmet).into_iter();
        let cost = |shorts: &[f64; 2]| worst(shorts) + BOTH_PARTS * (shorts[0] + shorts[1]);
        let best = || curved().filter_map(tried).min_by(|a, b| cost(&a.0).total_cmp(&cost(&b.0)));
        let (shorts, variable, fork, parts) = again.or_else(best)?;
        self.variable = Some(variable);
        let mut routes = [(); 2].map(|()| vec![Word::Done]);
        // The worse part comes first, since it is the one to fail.
        for side in if shorts[0] >= shorts[1] { [0, 1] } else { [1, 0] } {
            routes[side] = match &parts[side] {
                None => continue,
                Some((unmet, _)) if unmet.is_empty() => vec![Word::Step, Word::Done],
                Some((unmet, part)) => self.cut(carrier, part, unmet, depth)?,
            };
        }
        Some([vec![Word::Fork(fork)], routes.concat()].concat())
    }
}
