//! Ends many pipes at once, in a chain of cells whose last leads back into itself or goes on to the horizon.
//!
//! A cell is around the sets at some step. Their pipes have gone further, and so answer for the moves
//! in between. That is the cell's grace, in which its excess fades before anything is required of it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use opacert_kernel::flow::{Set, Span};

use super::carrier::{Carrier, MOST_STEPS, each};
use super::home::{Home, Room};
use super::numbers::ends;
use super::pipe::{Goal, earlier_sample};
use super::route::{Cells, Route, Word, open_sets, opened_earlier};
use super::tree::{Stem, Tree};

/// With a horizon, a cell need lead back only if that is so many times as far.
pub const FAR_HORIZON: usize = 16;
/// Else it is worth having for so many pipes.
const MANY: usize = 4;
/// The room of a cell that is to lead back, as a share of each width.
const ROOM: f64 = 0.04;
/// A gap has this share of its size as room, so that no set need wait for it to vanish.
const GAP_ROOM: f64 = 0.03;
/// A chain may be as long as so many pipes, or the second many for each that it ends.
const CHAIN: (usize, usize) = (7, 3);
/// A cell may take the work of so many pipes from it.
const PIPES: u64 = 4;
const HALVINGS: usize = 10;

/// A stem's route with its sets left open at the step, and the range of each constant over those.
struct Ending<'a> {
    stem: &'a mut Stem,
    route: Route,
    constants: Vec<(f64, f64)>,
}

#[derive(Clone, Copy)]
struct Closing<'a> {
    carrier: &'a Carrier<'a>,
    /// The work that a cell may take, if that is more than some pipes'.
    allowed: u64,
    /// Whether the horizon is too far to get to.
    returns: bool,
}

/// A cell of a chain.
struct Link {
    home: Home,
    /// The words by which the sets before it enter.
    entries: Vec<Word>,
    /// Its route, and the same with its sets left open for the next cell.
    route: Route,
    earlier: Route,
}

/// Ends stems that have got to that step, and returns their cells. Those with like constants share a
/// chain. It stops at the first chain that fails. All may take that much work, or each some pipes'.
pub fn close(carrier: &Carrier, stems: Vec<&mut Stem>, until: usize, allowed: u64) -> Cells {
    let (step, last) = (earlier_sample(until), carrier.flow.last);
    let returns = last.is_none_or(|last| last > FAR_HORIZON * step) && !carrier.stepper.is_timed();
    let has_time = last.is_some_and(|last| last > 2 * until);
    let mut groups = grouped(stems.into_iter().filter_map(|stem| Ending::of(carrier, stem, until)));
    groups.retain(|group| returns || has_time && sets_of(group).len() >= MANY);
    let closing = Closing { carrier, allowed: allowed / groups.len().max(1) as u64, returns };
    let has_failed = AtomicBool::new(false);
    let chains = each(groups, &|group| {
        (!has_failed.load(Relaxed)).then_some(())?;
        let cells = closing.chain(group, until);
        has_failed.fetch_or(cells.is_none(), Relaxed);
        cells
    });
    chains.into_iter().flatten().flatten().collect()
}

/// The last moves of a pipe of that length, which are the grace of the cell that it ends in.
fn grace(length: usize) -> usize {
    length - earlier_sample(length)
}

impl<'a> Ending<'a> {
    fn of(carrier: &Carrier, stem: &'a mut Stem, until: usize) -> Option<Self> {
        let route = opened_earlier(stem.route(), until - grace(until), grace(until));
        let sets = open_sets([&route]);
        let range =
            |state: usize| sets.iter().map(|it| it.values()[state].range).reduce(Span::hull);
        let constants = (0..carrier.flow.drawn).filter(|it| carrier.stepper.is_constant(*it));
        let constants = constants.filter_map(range).map(ends).collect();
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
fn grouped<'a>(endings: impl Iterator<Item = Ending<'a>>) -> Vec<Vec<Ending<'a>>> {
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

fn sets_of<'a>(group: &'a [Ending]) -> Vec<&'a Set> {
    open_sets(group.iter().map(|it| &it.route))
}

impl Closing<'_> {
    /// Each cell is around where the one before has got to, and so is closer to what lasts. Its pipes are twice as long.
    fn chain(self, group: Vec<Ending>, mut length: usize) -> Option<Cells> {
        let sets = sets_of(&group);
        let longest = (length * CHAIN.0.max(CHAIN.1 * sets.len()) / 2 + length / 2).min(MOST_STEPS);
        let mut last = self.link(&sets, &[], grace(length), length)?;
        let (mut cells, mut entries) =
            (Cells::default(), std::mem::take(&mut last.entries).into_iter());
        while let latest @ [_, ..] = &open_sets([&last.route])[..] {
            (2 * length <= longest).then_some(())?;
            let mut next =
                self.link(&open_sets([&last.earlier]), latest, grace(length), 2 * length)?;
            let route = entering(&last.earlier, &mut next.entries.drain(..));
            cells.insert(last.home.number, (last.home.cell, route));
            (last, length) = (next, 2 * length);
        }
        cells.insert(last.home.number, (last.home.cell, last.route));
        group.into_iter().for_each(|it| it.stem.close(entering(&it.route, &mut entries)));
        Some(cells)
    }

    /// A cell around the sets, and around the later ones that they lead to.
    fn link(self, sets: &[&Set], later: &[&Set], excused: usize, length: usize) -> Option<Link> {
        let Self { carrier, allowed, returns } = self;
        let centres: Vec<_> = sets.iter().map(|set| carrier.centre(set)).collect();
        let least = |state: usize| match returns && state >= carrier.flow.drawn {
            true => GAP_ROOM * centres.iter().map(|it| it[state].abs()).fold(0.0, f64::max),
            false => 0.0,
        };
        let least: Vec<f64> = (0..carrier.flow.states).map(least).collect();
        let room = Room { share: if returns { ROOM } else { 0.0 }, least: &least };
        let (home, entries) = Home::around(carrier, &[sets, later].concat(), &room, excused)?;
        let until = home.cell.step + length;
        let goal = match returns {
            true => Goal { home: Some(&home), ..Goal::until(until) },
            false => Goal::until(usize::MAX),
        };
        let finest = sets.iter().max_by_key(|it| (it.keeps, it.is_quadratic))?;
        let mut root = carrier.stepper.open(&home.cell)?;
        root.is_quadratic = finest.is_quadratic;
        let moves =
            if returns { length } else { carrier.flow.last?.saturating_sub(home.cell.step) };
        let allowed = allowed.max(PIPES * moves as u64 * carrier.work_of_a_move(finest));
        // The work of the chains beside it is counted too.
        let mark = carrier.work() + allowed * rayon_core::current_num_threads() as u64;
        let mut tree = Tree::new(root, finest.keeps, HALVINGS);
        tree.extend(carrier, goal, mark).ok()?;
        let earlier = opened_earlier(tree.route(), until - grace(length), grace(length));
        Some(Link { home, entries, route: tree.route(), earlier })
    }
}

/// The route with the next of the entries in the place of each open set.
fn entering(route: &Route, entries: &mut impl Iterator<Item = Word>) -> Route {
    let word = |word: &Word| match word {
        Word::Open(_) => entries.next().expect("each set has an entry"),
        word => word.clone(),
    };
    route.iter().map(word).collect()
}
