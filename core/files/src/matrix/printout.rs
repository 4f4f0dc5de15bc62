//! What MATLAB and Octave print of a matrix, where that is more than its rows: a common factor,
//! its size, labels, and blocks of columns.

use opacert_model::Rational;

use super::doubts::{cell_number, disorder, span_of};
use super::slips::unreadable;
use super::token::prompt_length;
use crate::error::{Error, Result};
use crate::formula::{fault, is_name};

pub(super) type Rows = Vec<Vec<Rational>>;

/// Some of the columns.
#[derive(Default)]
struct Block<'a> {
    heading: &'a str,
    /// The first column's number, from 1, if the heading gives it.
    first: Option<usize>,
    width: Option<usize>,
    has_labels: bool,
    lines: Vec<&'a str>,
}

pub(super) struct Printout<'a> {
    text: &'a str,
    /// What stands before `=`.
    pub name: Option<&'a str>,
    size: Option<(&'a str, usize, usize)>,
    factor: Option<&'a str>,
    blocks: Vec<Block<'a>>,
}

impl<'a> Printout<'a> {
    /// `None` for any other text. `is_value` tells a name with a value from a label.
    pub fn of(text: &'a str, is_value: impl Fn(&str) -> bool) -> Option<Self> {
        let mut body = &text[prompt_length(text)..];
        let name =
            body.split_once('=').filter(|(name, _)| is_name(name.trim())).map(|(name, rest)| {
                body = rest;
                name.trim()
            });
        let is_remark = |line: &str| matches!(line, ">>" | "Diagonal Matrix");
        let mut lines: Vec<&str> = body
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !is_remark(line))
            .collect();
        if lines.len() < 2 || body.contains(['[', '(', ';', '=']) {
            return None;
        }
        let size = size(lines[0]).map(|(height, width)| (lines.remove(0), height, width));
        let factor = lines[0].strip_suffix('*').map(str::trim).filter(|it| cell_number(it).is_ok());
        let mut blocks: Vec<Block> = Vec::new();
        for (index, &line) in lines.iter().enumerate().skip(usize::from(factor.is_some())) {
            let count = |line: &str| line.split_whitespace().count();
            let is_labels = line.split_whitespace().all(|word| is_name(word) && !is_value(word))
                && lines.get(index + 1).is_some_and(|next| count(next) == count(line) + 1);
            match (columns(line), blocks.last_mut()) {
                (Some((first, width)), _) => {
                    blocks.push(Block {
                        heading: line,
                        first: Some(first),
                        width: Some(width),
                        ..Block::default()
                    });
                }
                _ if is_labels => {
                    blocks.push(Block {
                        heading: line,
                        width: Some(count(line)),
                        has_labels: true,
                        ..Block::default()
                    });
                }
                (None, Some(block)) => block.lines.push(line),
                (None, None) => {
                    blocks.push(Block { heading: line, lines: vec![line], ..Block::default() })
                }
            }
        }
        let has_headings = blocks.iter().any(|block| block.width.is_some())
            || body.lines().map(str::trim).any(is_remark);
        (size.is_some() || factor.is_some() || has_headings).then_some(Self {
            text,
            name,
            size,
            factor,
            blocks,
        })
    }

    /// `names` has each list of names that the model gives.
    pub fn rows(&self, names: &[Vec<&str>]) -> Result<Rows> {
        let mut rows: Rows = Vec::new();
        for block in &self.blocks {
            let before = rows.first().map_or(0, Vec::len);
            if block.first.is_some_and(|first| first != before + 1) {
                return Err(
                    self.refuse(block.heading, format!("expected column {} next", before + 1))
                );
            }
            if block.lines.is_empty() || before > 0 && block.lines.len() != rows.len() {
                let message = format!(
                    "these columns have {} rows, which does not fit the others",
                    block.lines.len()
                );
                return Err(self.refuse(block.heading, message));
            }
            rows.resize(block.lines.len(), Vec::new());
            rows.iter_mut().zip(self.block(block)?).for_each(|(row, more)| row.extend(more));
        }
        let labelled = || self.blocks.iter().filter(|block| block.has_labels);
        let across: Vec<&str> =
            labelled().flat_map(|block| block.heading.split_whitespace()).collect();
        for block in labelled() {
            let down: Vec<&str> =
                block.lines.iter().filter_map(|line| line.split_whitespace().next()).collect();
            if let Some(why) = disorder(&across, names).or_else(|| disorder(&down, names)) {
                return Err(self.refuse(block.heading, why));
            }
        }
        let found = (rows.len(), rows.first().map_or(0, Vec::len));
        match self.size {
            Some((line, height, width)) if (height, width) != found => {
                Err(self.refuse(line, format!("only {} by {} entries follow", found.0, found.1)))
            }
            _ => Ok(rows),
        }
    }

    fn block(&self, block: &Block) -> Result<Rows> {
        let number = |word: &str| {
            cell_number(word).map_err(|_| unreadable(self.text, &span_of(word, self.text)))
        };
        let factor = self.factor.map_or(Ok(Rational::ONE), number)?;
        let mut rows: Rows = Vec::new();
        for line in &block.lines {
            let words = line.split_whitespace().skip(usize::from(block.has_labels));
            let row: Vec<Rational> =
                words.map(|word| Ok(number(word)? * &factor)).collect::<Result<_>>()?;
            let width = block.width.or(rows.first().map(Vec::len)).unwrap_or(row.len());
            if row.len() != width {
                return Err(
                    self.refuse(line, format!("this row has {} entries, not {width}", row.len()))
                );
            }
            rows.push(row);
        }
        Ok(rows)
    }

    fn refuse(&self, part: &str, message: String) -> Error {
        fault(&span_of(part, self.text), message)
    }
}

/// Of `2×3` or `2x3 double`.
fn size(line: &str) -> Option<(usize, usize)> {
    let mut words = line.split_whitespace();
    let (height, width) = words.next()?.split_once(['×', 'x'])?;
    words.all(|word| word.starts_with(char::is_alphabetic)).then_some(())?;
    height.parse().ok().zip(width.parse().ok())
}

/// The first column and the count of `Columns 1 through 4`, `Columns 5 and 6:` or `Column 7`.
fn columns(line: &str) -> Option<(usize, usize)> {
    let words: Vec<&str> =
        line.strip_prefix("Column")?.trim_end_matches(':').split_whitespace().collect();
    let (first, last): (usize, usize) = match words[..] {
        [only] => only.parse().ok().map(|it| (it, it))?,
        ["s", first, "through" | "and", last] => first.parse().ok().zip(last.parse().ok())?,
        _ => return None,
    };
    Some((first, last.checked_sub(first)?.saturating_add(1)))
}
