//! Numbers on the scale of δ.

use opacert_model::{Evaluation, Interval, Norm, PRECISION, Problem, Rational};
use opacert_numeric::decimal::shortest_within;

/// A short decimal between the given shares, in hundredths, of the way from `from` to `to`.
pub fn part_way(from: &Rational, to: &Rational, shares: (i64, i64)) -> Rational {
    let at = |share| from + (to - from) * Rational::new(share, 100);
    let (a, b) = (at(shares.0), at(shares.1));
    shortest_within((&a).min(&b), (&a).max(&b))
}

/// A decimal δ that the outputs of any two states are within, by rigorous enclosures. An output
/// whose precision is 0 is left out, since δ has no bearing on it. `None` if an observed state
/// lacks a bound.
pub fn ceiling(problem: &Problem) -> Option<Rational> {
    let roots: Vec<_> = problem.outputs.iter().map(|output| output.value.0).collect();
    let mut ranges = vec![Interval::default(); problem.states.len()];
    for observed in problem.graph.variables_in(roots.iter().copied()) {
        ranges[observed] = problem.states[observed].range.finite()?;
    }
    let enclosures = Evaluation::new(&problem.graph, &roots, &ranges, PRECISION);
    let widths = problem.outputs.iter().map(|output| Some(enclosures.value(output.value)?.width()));
    let widths = widths.collect::<Option<Vec<_>>>()?.into_iter();
    let diameter = match &problem.norm {
        Norm::Euclidean => widths.sum(),
        Norm::Max => widths.max()?,
        Norm::PerOutput(units) => {
            let scaled = widths.zip(units).filter(|(_, unit)| unit.is_positive());
            scaled.map(|(width, unit)| width / unit).max().unwrap_or_default()
        }
    };
    Some(shortest_within(&diameter, &(&diameter * Rational::new(3, 2))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Rational {
        text.parse().unwrap()
    }

    #[test]
    fn the_ceiling_covers_any_two_outputs() {
        let problem = |settings: &str| {
            let text = format!(
                "{settings}\nstate = {{ a = [0, 3], b = [-2, 2] }}\nsets = {{ secret = 'a < 1' }}\n\
                 dynamics = {{ a = 'a', b = 'b' }}\noutput = {{ a = 'a', b = 'b' }}"
            );
            ceiling(&opacert_files::parse_problem(&text).unwrap()).unwrap()
        };
        assert!(problem("delta = 1") >= number("5"));
        assert!(problem("delta = 1\nnorm = 'max'") >= number("4"));
        assert!(problem("delta = { a = 0.01, b = 1 }") >= number("300"));
    }
}
