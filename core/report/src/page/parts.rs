//! The page's building blocks.

use maud::{Markup, PreEscaped, html};

use crate::{
    blocks::{Block, Body},
    figures::Figure,
    markup::shortened,
};

/// The file itself lies beside the page.
const LONGEST_LISTING: usize = 200_000;
const MOST_ROWS: usize = 2000;

pub(super) fn figures(figures: &[Figure]) -> Markup {
    // In a data address these three would start an escape or a fragment, or be dropped.
    let address = |svg: &str| svg.replace('%', "%25").replace('#', "%23").replace('\n', "%0A");
    html! {
        .figures {
            @for Figure { name, title, caption, svg } in figures {
                figure {
                    h3 { (title) }
                    (PreEscaped(svg))
                    figcaption {
                        (caption) " "
                        a download={ (name) ".svg" }
                            href={ "data:image/svg+xml;charset=utf-8," (address(svg)) }
                            { "Save as SVG" }
                    }
                }
            }
        }
    }
}

pub(super) fn block(Block { lead, body }: &Block) -> Markup {
    html! {
        @if let Some(lead) = lead { p { (lead) } }
        @match body {
            Body::Nothing => {}
            Body::Bullets(items) => ul { @for item in items { li { (item) } } },
            Body::Table(rows) => (table(&rows[0], &rows[1..])),
            Body::Lines(rows) => (table(&[], rows)),
            Body::Formulas(formulas) => .formulas {
                @for (label, formula) in formulas { span { (label) } code { (formula) } }
            },
        }
    }
}

/// A long table keeps its last rows.
pub(super) fn table(header: &[String], rows: &[Vec<String>]) -> Markup {
    let tone = |cell: &str| match cell.split([',', '(']).next().map(str::trim) {
        Some("proved" | "holds") => Some("good"),
        Some("refuted" | "contradicts") => Some("bad"),
        _ => None,
    };
    let skipped = rows.len().saturating_sub(MOST_ROWS);
    html! {
        .scroll { table {
            @if skipped > 0 { caption { "The first " (skipped) " rows are left out." } }
            thead { tr { @for name in header { th { (name) } } } }
            tbody {
                @for row in &rows[skipped..] {
                    tr { @for cell in row { td class=[tone(cell)] { (cell) } } }
                }
            }
        } }
    }
}

/// A file's text, with TOML's headings and comments set off.
pub(super) fn listing(text: &str) -> Markup {
    html! {
        pre.scroll {
            @for line in shortened(text, LONGEST_LISTING).lines() {
                @match line.chars().next() {
                    Some('[') => b { (line) },
                    Some('#') => i { (line) },
                    _ => (line),
                }
                "\n"
            }
        }
    }
}
