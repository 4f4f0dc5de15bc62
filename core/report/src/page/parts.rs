//! The page's building blocks. Each takes plain text, unless the argument is called `html`.

use super::Table;
use crate::{
    Figure,
    markup::{escape, shortened},
};

/// The file itself lies beside the page.
const LONGEST_LISTING: usize = 200_000;
const MOST_ROWS: usize = 2000;

pub(super) fn section(heading: &str, html: &str) -> String {
    format!("<section>\n<h2>{}</h2>\n{html}</section>\n", escape(heading))
}

pub(super) fn folded(summary: &str, html: &str) -> String {
    format!("<details>\n<summary>{}</summary>\n{html}</details>\n", escape(summary))
}

pub(super) fn figures(figures: &[Figure]) -> String {
    let one = |Figure { name, title, caption, svg }: &Figure| {
        // In a data address these three would start an escape or a fragment, or be dropped.
        let address = svg.replace('%', "%25").replace('#', "%23").replace('\n', "%0A");
        format!(
            "<figure>\n<h3>{}</h3>\n{svg}<figcaption>{} <a download=\"{}.svg\" \
             href=\"data:image/svg+xml;charset=utf-8,{}\">Save as SVG</a></figcaption>\n</figure>\n",
            escape(title),
            escape(caption),
            escape(name),
            escape(&address)
        )
    };
    let all: String = figures.iter().map(one).collect();
    if all.is_empty() { all } else { format!("<div class=\"figures\">\n{all}</div>\n") }
}

/// A long table keeps its last rows.
pub(super) fn table(table: &Table) -> String {
    let cell = |text: &String| {
        let class = match text.split(',').next().unwrap_or_default() {
            "proved" | "bounded" => " class=\"good\"",
            "refuted" | "contradicts" => " class=\"bad\"",
            _ => "",
        };
        format!("<td{class}>{}</td>", escape(text))
    };
    let row =
        |cells: &Vec<String>| format!("<tr>{}</tr>\n", cells.iter().map(cell).collect::<String>());
    let header: String =
        table.header.iter().map(|name| format!("<th>{}</th>", escape(name))).collect();
    let skipped = table.rows.len().saturating_sub(MOST_ROWS);
    let caption = match skipped {
        0 => String::new(),
        _ => format!("<caption>The first {skipped} rows are left out.</caption>"),
    };
    let rows: String = table.rows[skipped..].iter().map(row).collect();
    format!(
        "<div class=\"scroll\"><table>{caption}\n<thead><tr>{header}</tr></thead>\n\
         <tbody>\n{rows}</tbody></table></div>\n"
    )
}

/// A file's text, with TOML's headings and comments set off.
pub(super) fn listing(text: &str) -> String {
    let line = |line: &str| match line.chars().next() {
        Some('[') => format!("<b>{}</b>\n", escape(line)),
        Some('#') => format!("<i>{}</i>\n", escape(line)),
        _ => escape(line) + "\n",
    };
    let lines: String = shortened(text, LONGEST_LISTING).lines().map(line).collect();
    format!("<pre class=\"scroll\">{lines}</pre>\n")
}
