//! Plain text, with its structure but no layout.

/// A paragraph, something that it leads up to, or both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub lead: Option<String>,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    Nothing,
    Bullets(Vec<String>),
    /// The first row is the header.
    Table(Vec<Vec<String>>),
    /// A table with no header.
    Lines(Vec<Vec<String>>),
    /// Each after its label, which may be empty.
    Formulas(Vec<(String, String)>),
}

impl Block {
    pub(crate) fn paragraph(text: impl Into<String>) -> Self {
        Self::led(text, Body::Nothing)
    }

    pub(crate) fn led(lead: impl Into<String>, body: Body) -> Self {
        Self { lead: Some(lead.into()), body }
    }

    /// Nothing if there are no items.
    pub(crate) fn list(title: &str, items: &[String]) -> Option<Self> {
        (!items.is_empty()).then(|| Self::led(title, Body::Bullets(items.into())))
    }
}

impl From<Body> for Block {
    fn from(body: Body) -> Self {
        Self { lead: None, body }
    }
}
