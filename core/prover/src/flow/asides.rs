//! Cuts that serve one move alone. An output that is not linear may need them where the state does not.

use opacert_kernel::flow::{Set, Unmet};

use super::carrier::Carrier;
use super::numbers::ends;
use super::route::{Fork, Route, Word};

/// How many cuts may follow each other.
const DEPTH: usize = 7;
/// A variable is cut again if that leaves less than this share of the shortfall in the worse part.
const PROGRESS: f64 = 0.8;
/// Beside the worse part, both count for this much.
const BOTH_PARTS: f64 = 0.1;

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
            let parts =
                fork.of(set).map(|part| part.map(|part| (carrier.advance(&part).unmet, part)));
            let shorts =
                parts.each_ref().map(|part| part.as_ref().map_or(0.0, |it| shortfall(&it.0)));
            Some((shorts, variable, fork, parts))
        };
        let worst = |shorts: &[f64; 2]| shorts[0].max(shorts[1]);
        let again = self.variable.and_then(tried).filter(|it| worst(&it.0) < PROGRESS * short);
        let curved = (0..set.values().len()).filter(|it| carrier.is_curved[*it]);
        let cost = |shorts: &[f64; 2]| worst(shorts) + BOTH_PARTS * (shorts[0] + shorts[1]);
        let best = || curved.filter_map(tried).min_by(|a, b| cost(&a.0).total_cmp(&cost(&b.0)));
        let (shorts, variable, fork, parts) = again.or_else(best)?;
        self.variable = Some(variable);
        let mut routes = [(); 2].map(|()| vec![Word::Done]);
        // The worse part comes first, since it is the one to fail.
        for side in if shorts[0] >= shorts[1] { [0, 1] } else { [1, 0] } {
            routes[side] = match &parts[side] {
                None => continue,
                Some((unmet, _)) if unmet.is_empty() => vec![Word::Steps(1), Word::Done],
                Some((_, part)) => {
                    let depth = depth.checked_sub(1).filter(|_| !carrier.is_past(u64::MAX))?;
                    self.cut(carrier, part, shorts[side], depth)?
                }
            };
        }
        Some([vec![Word::Fork(fork)], routes.concat()].concat())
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
