//! What every call to a plugin returns.

/// Any error will do: its text is shown to the user. `Err("why".into())` makes one.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
