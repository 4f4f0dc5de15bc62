//! Evidence that must not survive an integrator's error.

use serde_json::Value;

use crate::Scratch;

/// It is valid once `method` is named, and not for the equations. The problem must end in `[model]`.
pub fn holds_for_the_recurrence_alone(problem: &str, method: &str, evidence: &Value) {
    let check = |problem: &str| {
        Scratch::with(&[("p.toml", problem), ("e.json", &evidence.to_string())])
            .line("check p.toml e.json --timeout 900")
    };
    check(&format!("{problem}\nmethod = '{method}'")).exits(0);
    assert!(matches!(check(problem).code, Some(1 | 3)), "{problem}");
}
