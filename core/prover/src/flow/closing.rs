//! Ends the pipes of many stems at once, in one chain of cells for each group with like constants.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::carrier::{Carrier, each};
use super::chain::{Chain, Terms, grace};
use super::numbers::extent;
use super::route::{Cells, Route, open_sets, opened_earlier};
use super::stem::Shortfall;
use super::tree::Tree;

/// With a horizon, a cell need lead back only if that is so many times as far.
pub const FAR_HORIZON: usize = 16;
/// Else it is worth having for so many pipes.
const MANY: usize = 4;

/// The groups that are still to be ended.
pub struct Closing(Vec<Group>);

struct Group {
    /// Their places in the tree.
    stems: Vec<usize>,
    chain: Chain,
}

/// A stem's route with its sets left open for a cell, and the range of each constant over those.
struct Ending {
    /// Its place in the tree.
    stem: usize,
    route: Route,
    constants: Vec<(f64, f64)>,
}

impl Closing {
    /// For a tree that has got to that step. Its cells may share that much work, or each take some pipes'.
    pub fn new(carrier: &Carrier, tree: &mut Tree, until: usize, allowed: u64) -> Self {
        let last = carrier.flow.last;
        let is_far = last.is_none_or(|last| last > FAR_HORIZON * (until - grace(until)));
        let returns = is_far && !carrier.stepper.is_timed();
        let has_time = last.is_some_and(|last| last > 2 * until);
        let routes = tree.stems().into_iter().map(|stem| stem.route()).enumerate();
        let mut groups =
            grouped(routes.filter_map(|(stem, it)| Ending::of(carrier, stem, it, until)));
        groups.retain(|group| returns || has_time && open_sets(routes_of(group)).len() >= MANY);
        let terms = Terms { allowed: allowed / groups.len().max(1) as u64, returns };
        let group = |endings: Vec<Ending>| Group {
            chain: Chain::new(routes_of(&endings), until, terms),
            stems: endings.iter().map(|it| it.stem).collect(),
        };
        Self(groups.into_iter().map(group).collect())
    }

    /// Goes on until the work has passed the mark, and returns the cells of the stems that it has closed.
    /// Once a chain fails, it is too early for the others too.
    pub fn go_on(&mut self, carrier: &Carrier, tree: &mut Tree, mark: u64) -> Cells {
        let has_failed = AtomicBool::new(false);
        let advanced = each(std::mem::take(&mut self.0), &|mut group: Group| {
            let is_over = has_failed.load(Relaxed) || carrier.is_past(mark);
            let found =
                if is_over { Err(Shortfall::Work) } else { group.chain.go_on(carrier, mark) };
            has_failed.fetch_or(matches!(found, Err(Shortfall::Stuck(_))), Relaxed);
            (group, found)
        });
        let (mut stems, mut cells) = (tree.stems(), Cells::default());
        for (group, found) in advanced {
            match found {
                Ok((routes, own)) => {
                    group.stems.iter().zip(routes).for_each(|(at, route)| stems[*at].close(route));
                    cells.extend(own);
                }
                Err(_) if has_failed.load(Relaxed) => {}
                Err(_) => self.0.push(group),
            }
        }
        cells
    }

    pub fn is_over(&self) -> bool {
        self.0.is_empty()
    }
}

impl Ending {
    fn of(carrier: &Carrier, stem: usize, route: Route, until: usize) -> Option<Self> {
        let route = opened_earlier(route, until, grace(until));
        let sets = open_sets([&route]);
        let constants = (0..carrier.flow.drawn).filter(|it| carrier.stepper.is_constant(*it));
        let constants = constants.filter_map(|state| extent(&sets, state)).collect();
        (!sets.is_empty()).then_some(Self { stem, route, constants })
    }

    fn size(&self) -> f64 {
        self.constants.iter().map(|(lower, upper)| upper - lower).filter(|it| *it > 0.0).product()
    }

    fn has_middle_of(&self, other: &Self) -> bool {
        let mut both = self.constants.iter().zip(&other.constants);
        both.all(|(own, other)| (own.0..=own.1).contains(&other.0.midpoint(other.1)))
    }
}

/// Each joins the widest whose constants are around its own. The groups that took the finest
/// splitting come first, since they are the likeliest to fail.
fn grouped(endings: impl Iterator<Item = Ending>) -> Vec<Vec<Ending>> {
    let (mut endings, mut groups) = (Vec::from_iter(endings), Vec::<Vec<Ending>>::new());
    endings.sort_by(|a, b| b.size().total_cmp(&a.size()));
    for ending in endings {
        match groups.iter_mut().find(|group| group[0].has_middle_of(&ending)) {
            Some(group) => group.push(ending),
            None => groups.push(vec![ending]),
        }
    }
    groups.reverse();
    groups
}

fn routes_of(group: &[Ending]) -> impl Iterator<Item = &Route> {
    group.iter().map(|it| &it.route)
}
