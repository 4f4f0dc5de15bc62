//! Coordinates in which a block's norm is little more than its spectral radius.

use nalgebra::DMatrix;

/// How much of the room between the spectral radius and 1 the norm may take. More room gives a
/// better conditioned basis, and a lone complex pair needs next to none.
const SHARES: [f64; 3] = [0.5, 0.9, 0.99];
const PAIR_SHARE: f64 = 1e-3;
/// A Lyapunov matrix whose eigenvalues are further apart than this asks for more room.
const SPREAD: f64 = 1e6;
const MOST_DOUBLINGS: usize = 64;

/// R, R⁻¹ and M = R D R⁻¹, whose columns are orthogonal, so that the kernel finds its norm.
pub fn contracted(
    block: &DMatrix<f64>,
    radius: f64,
    is_lone: bool,
    steps: Option<usize>,
) -> Option<[DMatrix<f64>; 3]> {
    let size = block.nrows();
    // Within a horizon a block may grow by a small factor.
    let room = (1.0 - radius).max(steps.map_or(0.0, |steps| radius.max(1.0) / steps.max(1) as f64));
    let shares = is_lone.then_some(PAIR_SHARE).into_iter().chain(SHARES);
    let mut factor = None;
    for share in shares {
        let Some(found) = lyapunov(block / (radius + share * room)).and_then(DMatrix::cholesky)
        else {
            continue;
        };
        let into = found.l().transpose();
        let back = into.solve_upper_triangular(&DMatrix::identity(size, size))?;
        let spread = (into.norm() * back.norm() / size as f64).powi(2);
        factor = Some((into, back));
        if spread <= SPREAD {
            break;
        }
    }
    let (into, back) = factor?;
    let step = &into * block * &back;
    // The eigenvectors of MᵀM, found from its small difference from the identity.
    let stretch = step.transpose() * &step - DMatrix::identity(size, size);
    let turn = stretch.try_symmetric_eigen(f64::EPSILON, 100 * size)?.eigenvectors;
    Some([turn.transpose() * into, back * &turn, turn.transpose() * step * turn])
}

/// P = Σ (Aᵏ)ᵀ Aᵏ, by Smith's doubling.
fn lyapunov(mut power: DMatrix<f64>) -> Option<DMatrix<f64>> {
    let mut sum = DMatrix::identity(power.nrows(), power.nrows());
    for _ in 0..MOST_DOUBLINGS {
        sum += power.transpose() * &sum * &power;
        power = &power * &power;
        if power.norm_squared() * sum.norm() < 1e-3 {
            return Some(sum).filter(|sum| sum.norm().is_finite());
        }
    }
    None
}
