//! Decoys that are an affine image of the secret run.

use crate::decoy::affine_image::AffineImage;
use crate::decoy::steer::{Priority, Steering, divides_by_the_decoy, steer};
use crate::decoy::{Cost, Decoy, Member};
use crate::plant::PlantPair;

pub const NAME: &str = "an affine image of the secret run";

const PLAIN: AffineImage = AffineImage { coupled: false, cancels: false };
const IMAGES: [(AffineImage, Cost); 4] = [
    (PLAIN, Cost::Low),
    (AffineImage { cancels: true, ..PLAIN }, Cost::Medium),
    (AffineImage { coupled: true, ..PLAIN }, Cost::High),
    (AffineImage { coupled: true, cancels: true }, Cost::High),
];

pub fn members(_: &PlantPair) -> Vec<Member> {
    let both = |(image, cost)| [everywhere(image, cost), along_the_runs(image, cost)];
    IMAGES.into_iter().flat_map(both).collect()
}

pub fn plainest_image() -> Member {
    everywhere(PLAIN, Cost::Low)
}

fn everywhere(image: AffineImage, cost: Cost) -> Member {
    let mut member = along_the_runs(image, cost);
    member.holds_everywhere = true;
    member
}

fn along_the_runs(image: AffineImage, cost: Cost) -> Member {
    Member::new(NAME, cost, move |subproblem, parameters| {
        let decoy = image.family(subproblem.plant, &mut subproblem.graph, parameters)?;
        let steering = Steering { priority: Priority::States, keep: None, saturates: false };
        let input = match image.cancels {
            true => steer(subproblem, &decoy.anchor, steering, &decoy.input)?,
            false => decoy.input,
        };
        // A quotient of two states is hard to prove anything of.
        (cost == Cost::High || !divides_by_the_decoy(subproblem, &input))
            .then_some(Decoy { input, ..decoy })
    })
}
