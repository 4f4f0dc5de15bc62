//! CPLEX's LP format.

use super::{MARGIN, Model, Side, number};

/// Readers limit a line's length.
const TERMS_PER_LINE: usize = 3;

impl Model {
    pub fn lp(&self) -> String {
        let mut lines: Vec<String> = self.remarks().iter().map(|it| format!("\\ {it}")).collect();
        let room = self.terms(&[(MARGIN, -self.milp.columns[MARGIN].objective)]);
        lines.extend(["Minimize".into(), format!(" room: {room}"), "Subject To".into()]);
        for (index, Side { terms, sense: (_, sense), bound }) in
            self.sides().into_iter().enumerate()
        {
            lines.push(format!(" r{index}: {} {sense} {}", self.terms(terms), number(bound)));
        }
        lines.push("Bounds".into());
        let columns = || self.names.iter().zip(&self.milp.columns);
        for (name, column) in columns() {
            let high = if column.high.is_finite() { number(column.high) } else { "+inf".into() };
            lines.push(format!(" {} <= {name} <= {high}", number(column.low)));
        }
        if self.milp.has_integers() {
            lines.push("Generals".into());
            lines
                .extend(columns().filter(|(_, it)| it.integer).map(|(name, _)| format!(" {name}")));
        }
        lines.join("\n") + "\nEnd\n"
    }

    fn terms(&self, terms: &[(usize, f64)]) -> String {
        let term = |&(column, weight): &(usize, f64)| {
            let sign = if weight < 0.0 { '-' } else { '+' };
            format!("{sign} {} {}", number(weight.abs()), self.names[column])
        };
        let line = |terms: &[_]| terms.iter().map(term).collect::<Vec<_>>().join(" ");
        terms.chunks(TERMS_PER_LINE).map(line).collect::<Vec<_>>().join("\n   ")
    }
}
