//! Ellipsoids around the offsets, the states or both, and what else the goals need of an invariant.

use super::barrier::{Barrier, needed};
use super::directions;
use super::ellipsoid::Ellipsoid;
use super::method::{BarrierSearch, first_missed};
use crate::toolbox::Failure;

pub fn ellipsoids(search: &mut BarrierSearch) -> Result<Barrier, Failure> {
    let (pair, weak) = (&*search.pair, &search.weak[..]);
    let forms = directions::of_the_states(pair);
    let (mut ellipsoids, mut known) = (Vec::new(), Vec::new());
    for block in pair.blocks() {
        let Some(ellipsoid) = Ellipsoid::new(pair, &block) else { continue };
        known.extend(forms.iter().filter_map(|form| ellipsoid.bound(form)));
        ellipsoids.push(ellipsoid);
        if first_missed(pair, &[weak, &known].concat()).is_none() {
            let clauses = needed(pair, weak, &known).unwrap_or_else(|| weak.to_vec());
            return Ok(Barrier { clauses, ellipsoids, schedules: Vec::new() });
        }
    }
    Err(Failure::Stuck)
}
