//! Programs whose maximum is known without a solver.

use fastrand::Rng;
use opacert_abi::{Column, Milp, Row};

const INFINITY: f64 = f64::INFINITY;

pub(crate) struct Known {
    pub name: String,
    pub milp: Milp,
    /// −∞ if the program is infeasible, +∞ if it is unbounded.
    pub maximum: f64,
}

fn real(low: f64, high: f64, objective: f64) -> Column {
    Column { low, high, integer: false, objective }
}

fn whole(low: f64, high: f64, objective: f64) -> Column {
    Column { low, high, integer: true, objective }
}

fn row(low: f64, terms: &[(usize, f64)], high: f64) -> Row {
    Row { terms: terms.to_vec(), low, high }
}

fn known(name: &str, columns: &[Column], rows: &[Row], maximum: f64) -> Known {
    Known {
        name: name.into(),
        milp: Milp { columns: columns.to_vec(), rows: rows.to_vec() },
        maximum,
    }
}

/// Each is a way in which a real solver's interface misleads.
pub(crate) fn traps() -> Vec<Known> {
    let free = |objective| real(-INFINITY, INFINITY, objective);
    let (unit, bit) = (real(0.0, 1.0, 1.0), whole(0.0, 1.0, 1.0));
    let sum_at_most = |most| [row(-INFINITY, &[(0, 1.0), (1, 1.0)], most)];
    let ray = [row(-INFINITY, &[(0, 1.0), (1, -1.0)], 1.0)];
    let odd = [row(1.0, &[(0, 2.0), (1, 2.0)], 1.0)];
    vec![
        known("no integers", &[unit, unit], &sum_at_most(1.5), 1.5),
        known("no rows", &[real(-3.0, -2.0, 1.0), bit], &[], -1.0),
        known("no objective", &[real(0.0, 1.0, 0.0), whole(0.0, 1.0, 0.0)], &sum_at_most(1.0), 0.0),
        known("free columns", &[free(1.0), whole(2.0, 3.0, 0.0)], &sum_at_most(-1.0), -3.0),
        known("a fixed column", &[unit, real(0.25, 0.25, 0.0)], &sum_at_most(1.0), 0.75),
        known("infeasible without integers", &[unit, unit], &sum_at_most(-1.0), -INFINITY),
        known(
            "infeasible with free columns",
            &[unit, unit, free(0.0)],
            &sum_at_most(-1.0),
            -INFINITY,
        ),
        known("infeasible in whole numbers", &[bit, bit], &odd, -INFINITY),
        known("unbounded without integers", &[free(1.0), free(0.0)], &ray, INFINITY),
        known("unbounded with integers", &[free(1.0), whole(0.0, INFINITY, 0.0)], &ray, INFINITY),
        known("a repeated entry", &[unit], &[row(-INFINITY, &[(0, 1.0), (0, 3.0)], 1.0)], 0.25),
        known(
            "a tiny coefficient",
            &[real(0.0, 9.0, 1.0), real(0.0, 1e10, 0.0), whole(0.0, 1.0, 0.0)],
            &[row(-INFINITY, &[(0, 1.0), (1, -1e-10)], 1.0)],
            2.0,
        ),
    ]
}

/// Up to four small integers and one real column, whose best value follows from theirs.
pub(crate) fn enumerated(seed: u64) -> Known {
    let mut rng = Rng::with_seed(seed);
    let (integers, rows) = (rng.usize(0..=4), rng.usize(1..=4));
    let mut small = |most: i32| f64::from(rng.i32(-most..=most));
    let mut columns: Vec<_> =
        (0..integers).map(|_| whole(small(1) - 1.0, small(1) + 1.0, small(5))).collect();
    columns.push(real(-2.5, 1.5, small(5)));
    let mut random_row = |_| {
        let terms = (0..=integers).map(|column| (column, small(4))).collect();
        let (low, width, shape) = (small(6) - 2.0, small(4) + 4.0, small(1));
        Row {
            terms,
            low: if shape < 0.0 { -INFINITY } else { low },
            high: if shape > 0.0 { INFINITY } else { low + width },
        }
    };
    let milp = Milp { columns, rows: (0..rows).map(&mut random_row).collect() };
    Known { name: format!("random program {seed}"), maximum: best_completion(&milp, &[]), milp }
}

fn best_completion(milp: &Milp, chosen: &[f64]) -> f64 {
    let column = milp.columns[chosen.len()];
    let with = |value: f64| [chosen, &[value]].concat();
    if column.integer {
        let values = (column.low as i32..=column.high as i32).map(f64::from);
        return values.map(|value| best_completion(milp, &with(value))).fold(-INFINITY, f64::max);
    }
    let (mut low, mut high) = (column.low, column.high);
    for row in &milp.rows {
        let rest: f64 = row.terms.iter().zip(chosen).map(|(term, value)| term.1 * value).sum();
        let weight = row.terms[chosen.len()].1;
        if weight != 0.0 {
            let (a, b) = ((row.low - rest) / weight, (row.high - rest) / weight);
            (low, high) = (low.max(a.min(b)), high.min(a.max(b)));
        } else if !(row.low..=row.high).contains(&rest) {
            return -INFINITY;
        }
    }
    if low > high {
        -INFINITY
    } else {
        milp.objective_at(&with(low)).max(milp.objective_at(&with(high)))
    }
}

/// A ReLU layer over two inputs in [-1, 1], in big-M form. Its maximum lies where two kinks or walls meet.
pub(crate) fn network(seed: u64) -> Known {
    const NEURONS: usize = 12;
    let mut rng = Rng::with_seed(seed);
    let neurons: Vec<[f64; 4]> =
        (0..NEURONS).map(|_| std::array::from_fn(|_| 2.0 * rng.f64() - 1.0)).collect();
    let mut milp = Milp { columns: vec![real(-1.0, 1.0, 0.0); 2], rows: Vec::new() };
    for &[a, b, bias, out] in &neurons {
        let (low, high) = (bias - a.abs() - b.abs(), bias + a.abs() + b.abs());
        let (value, active) = (milp.columns.len(), milp.columns.len() + 1);
        milp.columns.extend([real(0.0, high.max(0.0), out), whole(0.0, 1.0, 0.0)]);
        milp.rows.extend([
            row(bias, &[(value, 1.0), (0, -a), (1, -b)], INFINITY),
            row(-INFINITY, &[(value, 1.0), (0, -a), (1, -b), (active, -low)], bias - low),
            row(-INFINITY, &[(value, 1.0), (active, -high)], 0.0),
        ]);
    }
    let walls = [[1.0, 0.0, 1.0], [1.0, 0.0, -1.0], [0.0, 1.0, 1.0], [0.0, 1.0, -1.0]];
    let lines: Vec<_> = neurons.iter().map(|&[a, b, bias, _]| [a, b, bias]).chain(walls).collect();
    let corners = lines
        .iter()
        .flat_map(|first| lines.iter().filter_map(move |second| crossing(first, second)));
    let value = |[x, y]: [f64; 2]| {
        neurons.iter().map(|[a, b, bias, out]| out * (a * x + b * y + bias).max(0.0)).sum()
    };
    Known {
        name: format!("network {seed}"),
        maximum: corners.map(value).fold(-INFINITY, f64::max),
        milp,
    }
}

/// Where two lines a x + b y + c = 0 meet, moved into the box.
fn crossing([a, b, c]: &[f64; 3], [d, e, f]: &[f64; 3]) -> Option<[f64; 2]> {
    let determinant = a * e - b * d;
    (determinant != 0.0).then(|| {
        [b * f - c * e, c * d - a * f].map(|scaled| (scaled / determinant).clamp(-1.0, 1.0))
    })
}

/// A network on top of a large constant, which a relative gap would swallow.
pub(crate) fn raised_network(seed: u64) -> Known {
    const OFFSET: f64 = 1e5;
    let Known { name, mut milp, maximum } = network(seed);
    milp.columns.push(real(0.0, OFFSET, 1.0));
    Known { name: format!("raised {name}"), milp, maximum: maximum + OFFSET }
}

/// Subset sums with a planted solution, which branch and bound needs hours to find.
pub(crate) fn hard() -> Known {
    const ITEMS: usize = 60;
    let mut rng = Rng::with_seed(1);
    let planted: Vec<bool> = (0..ITEMS).map(|_| rng.bool()).collect();
    let mut milp = Milp { columns: vec![whole(0.0, 1.0, 0.0); ITEMS], rows: Vec::new() };
    for _ in 0..7 {
        let mut terms: Vec<_> = (0..ITEMS).map(|item| (item, f64::from(rng.u8(1..100)))).collect();
        let total = terms.iter().filter(|term| planted[term.0]).map(|term| term.1).sum();
        terms.push((milp.columns.len(), 1.0));
        milp.columns.push(real(0.0, total, -1.0));
        milp.rows.push(row(total, &terms, total));
    }
    Known { name: "subset sums".into(), milp, maximum: 0.0 }
}
