//! Which sets of one region may go on as one, with only the tubes that they all have.
//!
//! Sets have ever more different lists of tubes, since those tell their past. What matters is the
//! future: two lists are merged if what they share is as near to each simulated run as either is.

use std::collections::BTreeMap;

/// Distances are told apart by these shares of the radius. What the first leaves is the room for
/// a set's width, and for runs that were not simulated.
const LEVELS: [f64; 3] = [0.55, 0.78, 1.0];

pub struct Groups {
    places: BTreeMap<Vec<usize>, usize>,
    /// The tubes that each group shares.
    shared: Vec<Vec<usize>>,
}

impl Groups {
    /// `futures` gives the distance of each of some runs from each tube.
    pub fn new<'a>(
        lists: impl Iterator<Item = &'a [usize]>,
        futures: impl FnOnce() -> Vec<Vec<f64>>,
    ) -> Self {
        let mut lists = Vec::from_iter(lists);
        lists.sort_unstable_by_key(|it| (it.len(), *it));
        lists.dedup();
        let reach = Reach::of(&if lists.len() > 1 { futures() } else { Vec::new() });
        let mut groups: Vec<(Vec<usize>, Vec<u64>)> = Vec::new();
        let place = |list: &[usize]| {
            let own = reach.together(list);
            for (at, (shared, _)) in groups.iter_mut().enumerate().filter(|(_, it)| it.1 == own) {
                let mut both = shared.clone();
                both.retain(|tube| list.binary_search(tube).is_ok());
                if !both.is_empty() && reach.together(&both) == own {
                    *shared = both;
                    return (list.to_vec(), at);
                }
            }
            groups.push((list.to_vec(), own));
            (list.to_vec(), groups.len() - 1)
        };
        let places = lists.into_iter().map(place).collect();
        Self { places, shared: groups.into_iter().map(|it| it.0).collect() }
    }

    /// The group of one of the lists, and its tubes.
    pub fn of(&self, list: &[usize]) -> (usize, &[usize]) {
        (self.places[list], &self.shared[self.places[list]])
    }
}

/// By word and tube, a bit for each run and level: whether the run stays that near.
struct Reach(Vec<Vec<u64>>);

impl Reach {
    fn of(futures: &[Vec<f64>]) -> Self {
        let words = |runs: &[Vec<f64>], level: f64| {
            let word = |tube: usize| {
                runs.iter().fold(0, |bits, run| bits << 1 | u64::from(run[tube] <= level))
            };
            (0..runs[0].len()).map(word).collect()
        };
        Self(futures.chunks(64).flat_map(|runs| LEVELS.map(|it| words(runs, it))).collect())
    }

    fn together(&self, tubes: &[usize]) -> Vec<u64> {
        self.0.iter().map(|words| tubes.iter().fold(0, |all, tube| all | words[*tube])).collect()
    }
}
