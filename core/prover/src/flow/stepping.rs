//! The flow's step in floats, on the secret run's states and the gaps.

use nalgebra::DVector;
use opacert_numeric::Tape;

use super::carrier::Carrier;

pub struct Stepping<'a> {
    carrier: &'a Carrier<'a>,
    tape: Tape,
}

impl<'a> Stepping<'a> {
    pub fn new(carrier: &'a Carrier<'a>) -> Self {
        let next = carrier.flow.step.next.iter().map(|it| it.0);
        Self { carrier, tape: Tape::new(&carrier.flow.graph, next) }
    }

    /// Where so many steps lead with each input held in the middle of its range. `None` if that is out of bounds.
    pub fn after(
        &mut self,
        from: &DVector<f64>,
        steps: std::ops::Range<usize>,
    ) -> Option<DVector<f64>> {
        let flow = self.carrier.flow;
        let twin = |state: usize| state.checked_sub(flow.drawn);
        let states = (0..flow.states).map(|it| from[it] + twin(it).map_or(0.0, |twin| from[twin]));
        let ranges: Vec<_> = flow.variables.iter().map(|it| it.range.to_f64()).collect();
        let inputs = ranges[flow.states..].iter().map(|(lower, upper)| lower.midpoint(*upper));
        let mut point: Vec<f64> = states.chain(inputs).collect();
        for step in steps {
            point[ranges.len() - 1] = step as f64;
            self.tape.run(&point);
            point.iter_mut().zip(self.tape.values()).for_each(|(own, next)| *own = next);
        }
        let mut states = point.iter().zip(&ranges).take(flow.states);
        states.all(|(at, (lower, upper))| at.is_finite() && lower <= at && at <= upper).then(|| {
            DVector::from_fn(flow.states, |it, _| point[it] - twin(it).map_or(0.0, |it| point[it]))
        })
    }
}
