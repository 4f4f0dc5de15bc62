//! The free MPS format.

use super::{Model, number};

impl Model {
    pub fn mps(&self) -> String {
        let sides = self.sides();
        let mut lines: Vec<String> = self.remarks().iter().map(|it| format!("* {it}")).collect();
        lines.extend([format!("NAME {} FREE", self.title), "ROWS".into(), " N room".into()]);
        let room =
            |column: &opacert_abi::Column| vec![format!("room {}", number(-column.objective))];
        let mut entries: Vec<_> = self.milp.columns.iter().map(room).collect();
        for (index, side) in sides.iter().enumerate() {
            lines.push(format!(" {} r{index}", side.sense.0));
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
        for (index, side) in sides.iter().enumerate() {
            lines.push(format!(" rhs r{index} {}", number(side.bound)));
        }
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
