//! Coordinates in which a block's norm is little more than its spectral radius.

use nalgebra::DMatrix;

use crate::tuning::AT_ONE;

/// How much of the room between the spectral radius and 1 the norm may take. More room gives a
/// better conditioned basis.
const SHARES: [f64; 3] = [0.5, 0.9, 0.99];
/// A Lyapunov matrix whose eigenvalues are further apart than this asks for more room.
const SPREAD: f64 = 1e6;
const MOST_DOUBLINGS: usize = 64;

/// R, R⁻¹ and M = R D R⁻¹, whose columns are orthogonal, so that the kernel finds its norm.
pub fn contracted(
    block: &DMatrix<f64>,
    radius: f64,
    steps: Option<usize>,
) -> Option<[DMatrix<f64>; 3]> {
    let size = block.nrows();
    // Within a horizon a block may grow by a small factor.
    let room = (1.0 - radius).max(steps.map_or(0.0, |steps| radius.max(1.0) / steps.max(1) as f64));
    let by_share = SHARES.into_iter().filter(|_| room > AT_ONE);
    let forms = by_share.filter_map(|share| lyapunov(block / (radius + share * room)));
    let mut factor = None;
    for found in area_form(block).into_iter().chain(forms).filter_map(DMatrix::cholesky) {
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

/// The form det[ξ, D ξ], which a 2 by 2 step multiplies by its determinant. It is definite for a
/// complex pair, whose step it makes a rotation.
fn area_form(block: &DMatrix<f64>) -> Option<DMatrix<f64>> {
    let &[a, c, b, d] = block.as_slice() else { return None };
    let form = DMatrix::from_row_slice(2, 2, &[c, (d - a) / 2.0, (d - a) / 2.0, -b]) / (c - b);
    Some(form).filter(|form| form.norm().is_finite())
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
