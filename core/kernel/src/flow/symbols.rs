//! The symbols of a set, and what is known about them.

use std::borrow::Cow;
use std::ops::Range;

use super::frame::Frame;
use super::trail::Trail;
use super::{Form, Span, Value};

/// A constraint must trim a range by more than its radius over 2 to this power.
const SLIGHT: i32 = 8;
/// Further ones are left out, since a bound's work grows with the cube of their number.
const MOST_CONSTRAINTS: usize = 128;
/// The most pivots for one bound: so many, and so many more for each constraint.
const PIVOTS: (usize, usize) = (4, 2);

/// For each point of a set there is one value of each symbol, with which every form of the set
/// encloses its quantity at that point.
#[derive(Clone, Debug, Default)]
pub(super) struct Symbols {
    pub count: usize,
    /// So many of the first are those of the start or of a cell. Condensing leaves them as they are.
    pub pinned: usize,
    /// Forms of the quantity zero. Their errors are the room that they leave.
    pub constraints: Vec<Form>,
    /// During a move to second order. Its operations' forms are then in the frame's symbols.
    pub frame: Option<Frame>,
    pub trail: Trail,
}

impl Symbols {
    /// The same form with a new symbol for its error, so that the error can cancel.
    pub fn named(&mut self, mut form: Form) -> Form {
        if form.is_blurred() {
            form.name_error(self.frame.as_ref().map_or(self.count, |it| it.inner(self.count)));
            self.count += 1;
        }
        form
    }

    /// Begins a move to second order, and returns the variables in its symbols.
    pub fn framed(
        &mut self,
        variables: &[Value],
        decoy: Range<usize>,
        is_curved: &[bool],
    ) -> Vec<Value> {
        let (frame, own) =
            Frame::new(self.count, variables, decoy, is_curved, &|it| self.narrowed(it));
        self.count += frame.products();
        self.frame = Some(frame);
        own
    }

    /// A quantity of which only the range is known.
    pub fn anywhere_in(&mut self, range: Span) -> Value {
        Value { form: self.named(Form::constant(range)), range, traced: None }
    }

    /// Notes that a quantity lies in a range, unless that says little.
    pub fn require(&mut self, form: &Form, range: Span) {
        let (whole, slight) = (form.range(), form.radius() * Span::point(1, -SLIGHT));
        let has_room = self.constraints.len() < MOST_CONSTRAINTS;
        if has_room && !(range + slight.hull(-slight)).contains(whole) {
            let range = range.meet(whole).unwrap_or(range);
            self.constraints.push(Form::sum(&[(Span::ONE, form)], -range));
        }
    }

    /// The range of a value under the constraints. `None` only if the set is empty.
    pub fn range_of(&self, value: &Value) -> Option<Span> {
        if self.constraints.is_empty() || value.range.is_point() {
            return value.range.meet(value.form.range());
        }
        let (lower, upper) = (-self.ceiling(&value.form.negated())?, self.ceiling(&value.form)?);
        (!(lower - upper).is_above_zero()).then_some(())?;
        value.range.meet(lower.hull(upper))
    }

    /// An operation's value in the set's own symbols.
    pub fn outer<'a>(&self, value: &'a Value) -> Cow<'a, Value> {
        let moved = self.frame.as_ref().map(|it| value.rewritten(it.outer(&value.form)));
        moved.map_or(Cow::Borrowed(value), Cow::Owned)
    }

    /// The range of an operation's value under the constraints, or for an empty set any range.
    pub fn narrowed(&self, value: &Value) -> Span {
        self.range_of(&self.outer(value)).unwrap_or(value.range)
    }

    /// An upper bound on a quantity, or `None` if the set is shown to be empty.
    ///
    /// Any multiple of a constraint may be added to the form, or to another constraint. The multiples
    /// are those of the dual simplex method with long steps, and only tightness rests on them.
    pub fn ceiling(&self, form: &Form) -> Option<Span> {
        if self.constraints.iter().all(|row| form.pressure(row, None).is_none()) {
            return Some(form.range().upper());
        }
        let (mut raised, mut symbols) = (form.perturbed(self.count), self.count);
        let mut rows: Vec<_> =
            self.constraints.iter().map(|it| (Cow::Borrowed(it), None)).collect();
        for _ in 0..PIVOTS.0 + PIVOTS.1 * rows.len() {
            let pressures =
                rows.iter().map(|(row, basic)| raised.pressure(row, *basic)).enumerate();
            let Some((place, Some(_))) = pressures.max_by_key(|it| it.1) else { break };
            let (row, basic) = rows.swap_remove(place);
            let mut row = row.into_owned();
            row.range().meet(Span::ZERO)?;
            let Some(entering) = raised.entering(&row, basic) else { break };
            if basic.is_none() {
                row.name_error(symbols);
                symbols += 1;
            }
            let cleared = |form: &Form| {
                let multiple = form.slope(entering).roughly_over(row.slope(entering));
                (multiple != Span::ZERO).then(|| form.plus(-multiple, &row))
            };
            raised = cleared(&raised).unwrap_or(raised);
            for (other, _) in &mut rows {
                cleared(other).into_iter().for_each(|cleared| *other = Cow::Owned(cleared));
            }
            rows.push((Cow::Owned(row), Some(entering)));
        }
        Some(raised.range().upper())
    }
}
