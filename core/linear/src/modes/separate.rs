//! Block diagonalisation after Bavely and Stewart: a real Schur form, and then Sylvester equations
//! that uncouple its clusters of eigenvalues.

use std::ops::Range;

use nalgebra::{Complex, DMatrix, Schur};

use super::contract::contracted;
use crate::Unsuited;
use crate::groups::groups;
use crate::tuning::{AT_ONE, CLUSTERS, OUTSIDE, SCATTERED, WELL_CONDITIONED};

const SWEEPS_PER_EIGENVALUE: usize = 60;
const TRIES: usize = 4;

/// Rows of T, and the step in their coordinates.
pub struct Mode {
    pub rows: DMatrix<f64>,
    pub block: DMatrix<f64>,
    pub kind: Kind,
}

/// Without a horizon, what does not decay needs exact numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Constant,
    Undamped,
    Other,
}
/// Larger entries are those of a step that has blown up.
const LARGEST: f64 = 1e50;

/// A real eigenvalue or a complex pair: its place in the Schur form, and its value less 1.
struct Cell {
    places: Range<usize>,
    value: Complex<f64>,
}

pub fn separate(step: &DMatrix<f64>, steps: Option<usize>) -> Result<Vec<Mode>, Unsuited> {
    // Slow modes keep more of their digits in A − I.
    let size = step.nrows();
    let (q, upper) = schur(step - DMatrix::identity(size, size)).ok_or(Unsuited::Numerics)?;
    let cells = cells(&upper);
    let radius = |cell: &Cell| (cell.value + 1.0).norm_sqr().sqrt();
    let kind = |cell: &Cell| match steps {
        None if cell.value.norm_sqr().sqrt() < AT_ONE => Kind::Constant,
        None if cell.places.len() == 2 && (radius(cell) - 1.0).abs() < AT_ONE => Kind::Undamped,
        _ => Kind::Other,
    };
    if steps.is_none()
        && cells.iter().any(|it| kind(it) == Kind::Other && radius(it) > 1.0 - AT_ONE)
    {
        return Err(Unsuited::Unsettled);
    }
    // Modes that a horizon is too short to tell apart stay together.
    let floor = steps.map_or(0.0, |steps| 0.1 / steps.max(1) as f64);
    let mut best: Option<(f64, Vec<Mode>)> = None;
    for share in CLUSTERS {
        let clusters = groups(cells.len(), |a, b| {
            let [a, b] = [&cells[a], &cells[b]];
            let [apart, a_far, b_far] =
                [a.value - b.value, a.value, b.value].map(|it| it.norm_sqr().sqrt());
            match (kind(a), kind(b)) {
                (Kind::Other, Kind::Other) => {
                    share.is_infinite() || apart <= share * a_far.max(b_far) + floor
                }
                kinds => kinds == (Kind::Constant, Kind::Constant),
            }
        });
        let Some((basis, diagonal)) = uncoupled(&upper, &cells, &clusters) else { continue };
        let Some(inverse) = basis.solve_upper_triangular(&q.transpose()) else { continue };
        let (mut modes, mut condition) = (Vec::new(), 0.0);
        for cluster in &clusters {
            let places: Vec<usize> =
                cluster.iter().flat_map(|it| cells[*it].places.clone()).collect();
            let (mut rows, mut columns) =
                (inverse.select_rows(&places), basis.select_columns(&places));
            let (kind, one) =
                (kind(&cells[cluster[0]]), DMatrix::identity(places.len(), places.len()));
            let mut block = diagonal.select_rows(&places).select_columns(&places) + one;
            if kind != Kind::Constant {
                let radius = cluster.iter().map(|it| radius(&cells[*it])).fold(0.0, f64::max);
                let Some([into, back, own]) = contracted(&block, radius, steps) else {
                    condition = f64::NAN;
                    break;
                };
                (rows, columns, block) = (into * rows, columns * back, own);
            }
            condition += rows.norm() * columns.norm() / size as f64;
            modes.push(Mode { rows: &rows * (columns.norm() / rows.norm()).sqrt(), block, kind });
        }
        if condition <= WELL_CONDITIONED {
            return Ok(modes);
        } else if condition < best.as_ref().map_or(f64::INFINITY, |best| best.0) {
            best = Some((condition, modes));
        }
    }
    best.map(|(_, modes)| modes).ok_or(Unsuited::Numerics)
}

/// How many eigenvalues or complex pairs of a step lie outside the unit circle. Those near 1 are not
/// counted, since rounding scatters the eigenvalues of a chain of integrators.
pub fn growing_modes(size: usize, entry: impl Fn(usize, usize) -> f64) -> Option<usize> {
    let mut change = DMatrix::from_fn(size, size, entry) - DMatrix::identity(size, size);
    // Balancing never ends once a norm overflows.
    change.iter().all(|entry| entry.abs() < LARGEST).then_some(())?;
    nalgebra::linalg::balancing::balance_parlett_reinsch(&mut change);
    let grows = |it: &&Cell| {
        it.value.norm_sqr().sqrt() > SCATTERED && (it.value + 1.0).norm_sqr() > 1.0 + OUTSIDE
    };
    Some(cells(&schur(change)?.1).iter().filter(grows).count())
}

/// Q and U with matrix = Q U Qᵀ. The iteration can cycle on a matrix with much symmetry, which a
/// reflection removes.
fn schur(matrix: DMatrix<f64>) -> Option<(DMatrix<f64>, DMatrix<f64>)> {
    let size = matrix.nrows();
    if matrix.iter().all(|entry| *entry == 0.0) {
        return Some((DMatrix::identity(size, size), matrix));
    }
    (0..TRIES).find_map(|attempt| {
        let normal = DMatrix::from_fn(size, 1, |i, _| (((i + 1) * (i + attempt)) as f64).sin());
        let mut mirror = DMatrix::identity(size, size);
        if attempt > 0 {
            mirror -= &normal * normal.transpose() * (2.0 / normal.norm_squared());
        }
        let turned = &mirror * &matrix * &mirror;
        let tolerance = f64::EPSILON * 4f64.powi(attempt as i32);
        let (q, upper) = Schur::try_new(turned, tolerance, SWEEPS_PER_EIGENVALUE * size)?.unpack();
        upper.iter().all(|it| it.is_finite()).then(|| (mirror * q, upper))
    })
}

fn cells(upper: &DMatrix<f64>) -> Vec<Cell> {
    let (mut cells, mut at) = (Vec::new(), 0);
    while at < upper.nrows() {
        let is_pair = at + 1 < upper.nrows() && upper[(at + 1, at)] != 0.0;
        let mut value = Complex::new(upper[(at, at)], 0.0);
        if is_pair {
            let half = (upper[(at, at)] - upper[(at + 1, at + 1)]) / 2.0;
            let discriminant = half * half + upper[(at, at + 1)] * upper[(at + 1, at)];
            value = Complex::new(value.re - half, (-discriminant).max(0.0).sqrt());
        }
        let end = at + 1 + usize::from(is_pair);
        cells.push(Cell { places: at..end, value });
        at = end;
    }
    cells
}

/// X and D with U X = X D, where X is unit upper triangular and D links only cells of one cluster.
///
/// Above the diagonal, Uᵢᵢ Xᵢⱼ − Xᵢⱼ Uⱼⱼ − Dᵢⱼ = Σ Xᵢₖ Dₖⱼ − Σ Uᵢₖ Xₖⱼ, over k after i.
fn uncoupled(
    upper: &DMatrix<f64>,
    cells: &[Cell],
    clusters: &[Vec<usize>],
) -> Option<(DMatrix<f64>, DMatrix<f64>)> {
    let size = upper.nrows();
    let (mut x, mut d) = (DMatrix::identity(size, size), DMatrix::zeros(size, size));
    for (j, Cell { places: right, .. }) in cells.iter().enumerate() {
        let own = upper.view_range(right.clone(), right.clone());
        d.view_range_mut(right.clone(), right.clone()).copy_from(&own);
        let cluster = clusters.iter().find(|cluster| cluster.contains(&j))?;
        for (i, Cell { places: left, .. }) in cells[..j].iter().enumerate().rev() {
            let between = left.end..right.end;
            let product = |a: &DMatrix<f64>, b: &DMatrix<f64>| {
                a.view_range(left.clone(), between.clone())
                    * b.view_range(between.clone(), right.clone())
            };
            let rest = product(&x, &d) - product(upper, &x);
            if cluster.contains(&i) {
                d.view_range_mut(left.clone(), right.clone()).copy_from(&-rest);
                continue;
            }
            let one = |size: usize| DMatrix::<f64>::identity(size, size);
            let system = one(right.len()).kronecker(&upper.view_range(left.clone(), left.clone()))
                - own.transpose().kronecker(&one(left.len()));
            let solved =
                system.lu().solve(&DMatrix::from_column_slice(rest.len(), 1, rest.as_slice()))?;
            x.view_range_mut(left.clone(), right.clone()).copy_from_slice(solved.as_slice());
        }
    }
    Some((x, d))
}
