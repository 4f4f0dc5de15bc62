//! Finds the bounds that a node's facts imply, for variables that were given none.

use super::{Flaw, Node};
use crate::outcome::Reason;

/// A reason names no more variables than this.
const MOST_NAMED: usize = 4;

impl Node<'_> {
    /// Says whether there is news: a bound, or facts to settle.
    pub(super) fn find_bounds(&mut self) -> bool {
        if !self.atoms.relaxation.has_open_columns() {
            return false;
        }
        // The variables come first, since all else is then bounded with no program.
        let variables = self.atoms.variables().map(|it| self.atoms.relaxation.span_of(it.0));
        let (variables, relaxation) = (Vec::from_iter(variables), &mut self.atoms.relaxation);
        let all: Vec<usize> = (0..relaxation.spans.len()).collect();
        if relaxation.close(&variables) || relaxation.close(&all) {
            return true;
        }
        self.incoming = self.algebra.open_power_definitions(&self.atoms);
        !self.incoming.is_empty()
    }

    /// Blames a lack of bounds for a node that is stuck, if a loose term has such an argument.
    pub(super) fn lack_of_bounds(&self, flaws: &[Flaw]) -> Option<Reason> {
        let (list, relaxation) = (&self.atoms.list, &self.atoms.relaxation);
        let inputs = flaws.iter().flat_map(|flaw| list[flaw.column].kind.inputs()).copied();
        let spans = inputs.chain(self.dormant()).map(|span| &relaxation.spans[span]);
        let open = spans.filter(|span| span.is_open()).flat_map(|it| it.form.row.columns());
        let is_blamed = self.atoms.upstream(open);
        self.unbounded(|column| is_blamed[column])
    }

    /// Names the variables without bounds among these columns, if there are any.
    pub(super) fn unbounded(&self, is_blamed: impl Fn(usize) -> bool) -> Option<Reason> {
        let is_open = |column| self.atoms.relaxation.column(column).is_open();
        let blamed = self.atoms.variables().filter(|it| is_blamed(it.0) && is_open(it.0));
        let names = blamed.map(|(_, index)| format!("`{}`", self.query.variables[index].name));
        let names: Vec<String> = names.take(MOST_NAMED).collect();
        (!names.is_empty()).then(|| Reason::Unbounded(names.join(", ")))
    }
}
