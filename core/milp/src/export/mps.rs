//! The free MPS format.

use super::{Model, Sense, number};

impl Model {
    pub fn mps(&self) -> String {
        let sides = self.sides();
        let mut lines: Vec<String> = self.remarks().iter().map(|it| format!("* {it}")).collect();
        lines.extend([format!("NAME {} FREE", self.title), "ROWS".into(), " N room".into()]);
        let mut entries: Vec<Vec<String>> = self
            .milp
            .columns
            .iter()
            .map(|it| vec![format!("room {}", number(-it.objective))])
            .collect();
        for (index, side) in sides.iter().enumerate() {
            let sense = match side.sense {
                Sense::AtLeast => 'G',
                Sense::AtMost => 'L',
                Sense::Equal => 'E',
            };
            lines.push(format!(" {sense} r{index}"));
            for (column, weight) in side.terms {
                entries[*column].push(format!("r{index} {}", number(*weight)));
            }
        }
        lines.push("COLUMNS".into());
        let columns = || self.names.iter().zip(&self.milp.columns);
        for ((name, column), entries) in columns().zip(entries) {
            let marker = |kind| column.integer.then(|| format!(" marker 'MARKER' '{kind}'"));
            lines.extend(marker("INTORG"));
            lines.extend(entries.iter().map(|entry| format!(" {name} {entry}")));
            lines.extend(marker("INTEND"));
        }
        lines.push("RHS".into());
        lines.extend(
            sides
                .iter()
                .enumerate()
                .map(|(index, it)| format!(" rhs r{index} {}", number(it.bound))),
        );
        lines.push("BOUNDS".into());
        for (name, column) in columns() {
            for (value, finite, infinite) in [(column.low, "LO", "MI"), (column.high, "UP", "PL")] {
                lines.push(if value.is_finite() {
                    format!(" {finite} bounds {name} {}", number(value))
                } else {
                    format!(" {infinite} bounds {name}")
                });
            }
        }
        lines.join("\n") + "\nENDATA\n"
    }
}
