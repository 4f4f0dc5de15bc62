//! The parts that a set has been split into, with the words that lead to each.

use super::route::Route;

pub enum Forks<T> {
    Leaf(T),
    /// The words end with the fork.
    Forked(Route, Box<[Forks<T>; 2]>),
}

pub type Split<T> = Option<(Route, [T; 2])>;

impl<T: Send> Forks<T> {
    /// Does the work on each leaf, and on the parts that it splits a leaf into. Of two errors, the
    /// one that `matters` is returned.
    pub fn grow<E: Send>(
        &mut self,
        work: &(impl Fn(&mut T) -> Result<Split<T>, E> + Sync),
        matters: fn(&E) -> bool,
    ) -> Result<(), E> {
        if let Self::Leaf(leaf) = self {
            let Some((words, parts)) = work(leaf)? else { return Ok(()) };
            *self = Self::Forked(words, parts.map(Self::Leaf).into());
        }
        let Self::Forked(_, parts) = self else { unreachable!("a leaf has just been split") };
        let [first, second] = &mut **parts;
        match rayon_core::join(|| first.grow(work, matters), || second.grow(work, matters)) {
            (Err(why), _) | (_, Err(why)) if matters(&why) => Err(why),
            (first, second) => first.and(second),
        }
    }

    pub fn route(&self, of_leaf: &impl Fn(&T) -> Route) -> Route {
        match self {
            Self::Leaf(leaf) => of_leaf(leaf),
            Self::Forked(words, parts) => {
                [words.clone(), parts[0].route(of_leaf), parts[1].route(of_leaf)].concat()
            }
        }
    }

    pub fn leaves(&mut self) -> Vec<&mut T> {
        match self {
            Self::Leaf(leaf) => vec![leaf],
            Self::Forked(_, parts) => parts.iter_mut().flat_map(Self::leaves).collect(),
        }
    }
}
