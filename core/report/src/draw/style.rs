//! How things are drawn. Styles are attributes, so that any SVG program shows them.

/// Blue and orange differ for colour-blind readers too, and dashes keep them apart in grey print.
pub(crate) mod palette {
    pub const INK: &str = "#1f2933";
    pub const FAINT: &str = "#66707c";
    pub const GRID: &str = "#e6e9ed";
    pub const GREY: &str = "#d4d8dd";
    pub const BLUE: &str = "#1665b8";
    pub const PALE_BLUE: &str = "#cbe0f7";
    pub const ORANGE: &str = "#dd7300";
    pub const RED: &str = "#bf2f38";
    pub const PALE_RED: &str = "#fadfdd";
    pub const GREEN: &str = "#19794a";
    pub const PALE_GREEN: &str = "#cfebda";
    /// For values from low to high.
    pub const SHADES: [&str; 6] =
        ["#f4f8fd", "#dbe9f9", "#bcd7f3", "#97bfea", "#6fa3dc", "#4a86c9"];
    pub const PURPLE: &str = "#7a4bb3";
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Style {
    /// A fill, and the colour of its edge.
    Area(&'static str, &'static str),
    /// A colour and a width.
    Line(&'static str, f64),
    Dashed(&'static str, f64),
    /// A colour and a radius.
    Dot(&'static str, f64),
    Ring(&'static str, f64),
}

impl Style {
    pub(super) fn attributes(self) -> String {
        let stroke = |colour, width| format!(r#"stroke="{colour}" stroke-width="{width}""#);
        match self {
            Self::Area(fill, edge) => {
                format!(r#"fill="{fill}" fill-rule="evenodd" {}"#, stroke(edge, 1.2))
            }
            Self::Line(colour, width) => format!(r#"fill="none" {}"#, stroke(colour, width)),
            Self::Dashed(colour, width) => {
                format!(r#"fill="none" stroke-dasharray="6 5" {}"#, stroke(colour, width))
            }
            Self::Dot(colour, _) => format!(r#"fill="{colour}""#),
            Self::Ring(colour, _) => format!(r#"fill="none" {}"#, stroke(colour, 1.8)),
        }
    }
}
