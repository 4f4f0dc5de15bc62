//! Cuts that serve one move alone. An output that is not linear may need them where the state does not.

use opacert_kernel::flow::{Moved, Set, Unmet};

use super::carrier::Carrier;
use super::numbers::ends;
use super::route::{Fork, Route, Word};

/// How many cuts may follow each other.
const DEPTH: usize = 7;
/// A cut must leave no more than this share of the shortfall, in the worse of its parts.
const PROGRESS: f64 = 0.9;

/// Those on the way of one set.
#[derive(Default)]
pub struct Asides {
    /// Each with the number of moves before it.
    routes: Vec<(usize, Route)>,
    /// The variable that was cut last, which is tried first.
    variable: Option<usize>,
}

/// By how much the move may miss a requirement.
fn shortfall(unmet: &[Unmet]) -> f64 {
    unmet.iter().map(|it| it.sum.map_or(f64::INFINITY, |sum| -ends(sum).0)).fold(0.0, f64::max)
}

impl Asides {
    /// Whether the requirements of the set's next move are met, if need be in parts of it.
    pub fn meet(&mut self, carrier: &Carrier, set: &Set, taken: usize, unmet: &[Unmet]) -> bool {
        if unmet.is_empty() || !unmet.iter().all(|it| carrier.has_own_curves(set, it)) {
            return unmet.is_empty();
        }
        let [checked, _] = set.by_duties();
        let route = self.cut(carrier, &checked, shortfall(unmet), DEPTH);
        route.map(|route| self.routes.push((taken, route))).is_some()
    }

    fn cut(&mut self, carrier: &Carrier, set: &Set, short: f64, depth: usize) -> Option<Route> {
        let tried = |variable: usize| {
            let fork = carrier.halving(set, variable)?;
            let parts = fork.of(set).map(|part| part.map(|part| (carrier.advance(&part), part)));
            let worst = parts.iter().flatten().map(|it| shortfall(&it.0.unmet)).fold(0.0, f64::max);
            (worst < PROGRESS * short || worst == 0.0).then_some((worst, variable, fork, parts))
        };
        let curved = (0..set.values().len()).filter(|it| carrier.is_curved[*it]);
        let best = || curved.filter_map(tried).min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, variable, fork, parts) = self.variable.and_then(tried).or_else(best)?;
        self.variable = Some(variable);
        let mut route = vec![Word::Fork(fork)];
        for part in parts {
            match part {
                None => route.push(Word::Done),
                Some((Moved { unmet, .. }, _)) if unmet.is_empty() => {
                    route.extend([Word::Steps(1), Word::Done])
                }
                Some((moved, part)) => {
                    let depth = depth.checked_sub(1).filter(|_| !carrier.is_past(u64::MAX))?;
                    route.extend(self.cut(carrier, &part, shortfall(&moved.unmet), depth)?);
                }
            }
        }
        Some(route)
    }

    /// The words for the first so many moves.
    pub fn steps(&self, moves: usize) -> Route {
        let (mut words, mut taken) = (Route::new(), 0);
        for (at, route) in self.routes.iter().filter(|(at, _)| *at < moves) {
            words.extend([Word::Steps(at - taken), Word::Fork(Fork::Aside)]);
            words.extend(route.iter().cloned());
            taken = *at;
        }
        words.push(Word::Steps(moves - taken));
        words
    }
}
