//! Which of a flow's tubes surely hold a set's outputs.

use opacert_model as model;

use super::Span;

pub(super) struct Tubes {
    /// By tube, step and output.
    centres: Vec<Vec<Vec<Span>>>,
    radii: Vec<Span>,
    most_squares: Option<Span>,
}

impl Tubes {
    pub fn new(tubes: &model::Tubes) -> Self {
        let spans = |centre: &Vec<_>| centre.iter().map(Span::from).collect();
        Self {
            centres: tubes.centres.iter().map(|it| it.iter().map(spans).collect()).collect(),
            radii: tubes.radii.iter().map(Span::from).collect(),
            most_squares: tubes.most_squares.as_ref().map(Span::from),
        }
    }

    /// Whether all outputs in those ranges are in the tube at that step.
    pub fn holds(&self, tube: usize, step: usize, seen: &[Span]) -> bool {
        let Some(centre) = self.centres.get(tube).and_then(|it| it.get(step)) else { return false };
        let gaps = centre.iter().zip(seen).map(|(own, other)| *own - *other);
        let mut limits = gaps.clone().zip(&self.radii);
        let squares = || gaps.fold(Span::ZERO, |sum, gap| sum + gap.squared());
        limits.all(|(gap, radius)| gap.hull(-gap).is_at_most(*radius))
            && self.most_squares.is_none_or(|most| squares().is_at_most(most))
    }
}
