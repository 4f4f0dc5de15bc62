//! The secret and the non-secret starts, as unions of polytopes in the coordinates that matter.

mod pieces;
mod polytope;
mod ties;
mod vertices;

use opacert_model::{Instance, Problem};

pub use self::pieces::{Side, pieces};
pub use self::polytope::Polytope;
pub use self::ties::Ties;
use self::ties::common;
pub use self::vertices::Vertices;
use crate::Unsuited;
use crate::groups::linked;

pub struct Starts {
    pub ties: Ties,
    /// The free states that the secret depends on, and those linked to them. The sets are products of a
    /// part in these with one part in the rest, which a decoy does best to copy.
    pub involved: Vec<usize>,
    pub rest: Vec<usize>,
    /// Each piece's closure, and a polytope just inside it.
    pub secret: Vec<[Polytope; 2]>,
    /// Just inside each piece.
    pub decoy: Vec<Polytope>,
    pub common: [Polytope; 2],
}

impl Starts {
    pub fn of(problem: &Problem) -> Result<Self, Unsuited> {
        let mut it = Instance::new(problem);
        let x = it.declare(&problem.states, "");
        let sets = [it.is_secret_start(&x), it.is_decoy_start(&x)];
        let [secret, decoy] = sets.map(|set| pieces(&it.graph, set).ok_or(Unsuited::Starts));
        let sets = [secret?, decoy?];
        let ties = Ties::of(sets.iter().flatten(), x.len());
        let [secret, decoy] = sets.map(|set| {
            let mut kept = Vec::new();
            for piece in set.iter().filter_map(|piece| ties.reduced(piece)) {
                kept.extend(Polytope::of(&piece, &ties.free)?.map(|_| piece));
            }
            Some(kept).filter(|kept| !kept.is_empty()).ok_or(Unsuited::Starts)
        });
        let (secret, decoy) = (secret?, decoy?);
        let (common, sides) =
            (common(secret.iter().chain(&decoy)), || secret.iter().chain(&decoy).flatten());
        let differing = sides().filter(|side| !common.contains(side)).flat_map(Side::variables);
        let involved = linked(differing, sides().map(|side| side.variables().collect()).collect());
        let rest: Vec<usize> =
            ties.free.iter().copied().filter(|it| !involved.contains(it)).collect();
        let part =
            |piece: &Vec<Side>, of: &[usize]| Polytope::of(piece, of)?.ok_or(Unsuited::Starts);
        let parts = |pieces: &[Vec<Side>]| {
            pieces.iter().map(|it| part(it, &involved)).collect::<Result<Vec<_>, _>>()
        };
        Ok(Self {
            common: part(&secret[0], &rest)?,
            decoy: parts(&decoy)?.into_iter().map(|[_, inside]| inside).collect(),
            secret: parts(&secret)?,
            involved,
            rest,
            ties,
        })
    }
}
