//! Finds the bounds that a node's facts imply, for variables that were given none.

use super::{Flaw, Node};
use crate::atoms::Kind;
use crate::outcome::Reason;

/// A reason names no more variables than this.
const MOST_NAMED: usize = 4;

impl Node<'_> {
    /// Says whether there is news: a bound, or facts to settle.
    pub(super) fn find_bounds(&mut self) -> bool {
        let relaxation = &mut self.atoms.relaxation;
        if !relaxation.has_open_columns() {
            return false;
        }
        // The variables come first, since all else is then bounded with no program.
        let columns = self.atoms.list.iter().enumerate();
        let variables = columns.filter(|(_, atom)| matches!(*atom.kind, Kind::Variable(_)));
        let variables: Vec<usize> = variables.map(|(it, _)| relaxation.span_of(it)).collect();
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
        let mut is_blamed = vec![false; list.len()];
        for (column, _) in spans.filter(|span| span.is_open()).flat_map(|it| &it.form.row.weights) {
            is_blamed[*column] = true;
        }
        self.atoms.mark_upstream(&mut is_blamed);
        self.unbounded(|column| is_blamed[column])
    }

    /// Names the variables without bounds among these columns, if there are any.
    pub(super) fn unbounded(&self, is_blamed: impl Fn(usize) -> bool) -> Option<Reason> {
        let (list, relaxation) = (&self.atoms.list, &self.atoms.relaxation);
        let blamed =
            (0..list.len()).filter(|it| is_blamed(*it) && relaxation.column(*it).is_open());
        let names = blamed.filter_map(|column| match *list[column].kind {
            Kind::Variable(index) => Some(format!("`{}`", self.query.variables[index].name)),
            _ => None,
        });
        let names: Vec<String> = names.take(MOST_NAMED).collect();
        (!names.is_empty()).then(|| Reason::Unbounded(names.join(", ")))
    }
}
