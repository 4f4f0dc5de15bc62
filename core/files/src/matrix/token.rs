//! Splits the text of a matrix into tokens, and drops its comments, prompts and module prefixes.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::formula::{self, fault, first_token, is_name};
use crate::limits::TERMS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Number,
    Name,
    /// A name that stood after a module's, as in `np.eye`.
    Imported,
    /// Text in quotes.
    Quoted,
    /// An operator, a bracket or the end of a line.
    Sign(&'static str),
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
    /// Whether white space comes before it.
    pub is_spaced: bool,
}

/// Which languages a text shows signs of.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Dialect {
    pub matlab: bool,
    pub python: bool,
}

impl Dialect {
    pub fn is_python(self) -> bool {
        self.python && !self.matlab
    }

    pub fn is_matlab(self) -> bool {
        self.matlab && !self.python
    }
}

pub(super) struct Tokens {
    /// The last is `End`.
    pub all: Vec<Token>,
    /// The text as the reader of formulas takes it, with each byte in its place.
    pub plain: String,
    pub dialect: Dialect,
    /// What to say of the first place that Python reads otherwise, if the text turns out to be Python.
    pub if_python: Option<Error>,
}

const MODULES: [&str; 12] =
    ["np", "numpy", "math", "scipy", "sp", "linalg", "la", "LA", "jnp", "torch", "sympy", "cmath"];
/// How each is written, what it is, and what a formula has in its place.
const SIGNS: [(&str, &str, &str); 19] = [
    ("\n", "\n", " "),
    (".*", ".*", " *"),
    ("./", "./", " /"),
    (".^", ".^", " ^"),
    ("**", "**", "**"),
    (".'", "'", ".'"),
    ("'", "'", "'"),
    ("’", "'", "’"),
    ("′", "'", "′"),
    ("ᵀ", "'", "ᵀ"),
    ("–", "-", "−"),
    ("—", "-", "−"),
    ("‐", "-", "−"),
    ("‑", "-", "−"),
    ("－", "-", "−"),
    (";", ";", ";"),
    ("@", "@", "@"),
    ("\\", "\\", "\\"),
    ("==", "==", "=="),
];

struct Lexer<'a> {
    text: &'a str,
    /// `plain` is as long as what has been read.
    read: Tokens,
    is_spaced: bool,
    is_imported: bool,
    /// Of square brackets.
    depth: usize,
    /// The mark that ends the text of `np.matrix("1 2; 3 4")`.
    closing_quote: Option<char>,
    /// Of round brackets.
    round_depth: usize,
}

pub(super) fn tokens(text: &str) -> Result<Tokens> {
    let read = Tokens {
        all: Vec::new(),
        plain: String::new(),
        dialect: Dialect::default(),
        if_python: None,
    };
    let mut lexer = Lexer {
        text,
        read,
        is_spaced: true,
        is_imported: false,
        depth: 0,
        closing_quote: None,
        round_depth: 0,
    };
    lexer.blank(prompt_length(text));
    while !lexer.rest().is_empty() {
        if lexer.read.all.len() > 2 * TERMS {
            let message = format!("the matrix is too large: the limit is {} symbols", 2 * TERMS);
            return Err(lexer.refuse(0, message));
        }
        if !lexer.skip()? {
            lexer.token()?;
        }
    }
    if let Some(error) = lexer.read.if_python.take_if(|_| lexer.read.dialect.python) {
        return Err(error);
    }
    let mut read = lexer.read;
    let last = read.all.iter().rfind(|token| token.kind != Kind::Sign("\n"));
    let span = last.map_or(0..0, |last| last.span.clone());
    read.all.push(Token { kind: Kind::End, span, is_spaced: true });
    Ok(read)
}

/// Of `>>` or `Out[3]:` at the start, with the command if that only asks to show a variable.
pub(super) fn prompt_length(text: &str) -> usize {
    let start = text.trim_start();
    let numbered = start.strip_prefix("Out[").and_then(|rest| rest.split_once("]:"));
    if let Some((_, rest)) = numbered.filter(|(number, _)| number.parse::<u32>().is_ok()) {
        return text.len() - rest.len();
    }
    let Some(rest) = start.strip_prefix(">>>").or(start.strip_prefix(">>")) else { return 0 };
    let (command, output) = rest.split_once('\n').unwrap_or((rest, ""));
    let command = command.trim();
    let shown =
        ["print(", "disp("].iter().find_map(|it| command.strip_prefix(it)?.strip_suffix(')'));
    let only_shows = shown.unwrap_or(command).split('.').all(is_name) && !output.trim().is_empty();
    text.len() - if only_shows { output } else { rest }.len()
}

impl<'a> Lexer<'a> {
    fn at(&self) -> usize {
        self.read.plain.len()
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at()..]
    }

    fn line(&self) -> &'a str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    fn starts_line(&self) -> bool {
        let before = self.text[..self.at()].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }

    fn last(&self) -> Option<Kind> {
        self.read.all.last().map(|token| token.kind)
    }

    fn refuse(&self, length: usize, message: impl Into<String>) -> Error {
        fault(&(self.at()..self.at() + length), message)
    }

    fn blank(&mut self, length: usize) {
        self.read.plain.extend(std::iter::repeat_n(' ', length));
    }

    fn push(&mut self, kind: Kind, plain: &str) {
        let span = self.at()..self.at() + plain.len();
        self.read.all.push(Token { kind, span, is_spaced: self.is_spaced });
        self.read.plain += plain;
        (self.is_spaced, self.is_imported) = (kind == Kind::Sign("\n"), false);
        match kind {
            Kind::Sign("[") => self.depth += 1,
            Kind::Sign("]") => self.depth = self.depth.saturating_sub(1),
            Kind::Sign("(") => self.round_depth += 1,
            Kind::Sign(")") => self.round_depth = self.round_depth.saturating_sub(1),
            Kind::Sign(";") => self.read.dialect.matlab |= self.depth > 0,
            Kind::Sign("'" | "\\") => self.read.dialect.matlab = true,
            Kind::Sign("@" | ".") | Kind::Imported => self.read.dialect.python = true,
            _ => {}
        }
    }

    /// Passes over white space, a comment or a continuation mark, if one comes next.
    fn skip(&mut self) -> Result<bool> {
        let rest = self.rest();
        let length = match rest.chars().next().unwrap_or_default() {
            '\n' => return Ok(false),
            space if space.is_whitespace() => space.len_utf8(),
            '%' if !self.is_spaced && self.last() == Some(Kind::Number) => {
                let error = self.refuse(1, "this `%` may be a percentage, or start a comment");
                return Err(error.with_help("write 5% as `0.05`; put a space before a comment"));
            }
            '%' if self.joins_two_values() => return Err(self.doubtful_remainder()),
            '%' if !self.starts_line() || self.round_depth > 0 => {
                self.doubt_if_python(Self::doubtful_remainder);
                self.comment_length()?
            }
            '#' if self.starts_line() && self.line().trim() == "#{" => {
                self.doubt_if_python(|it| {
                    it.refuse(2, "Python has no block comments")
                        .with_help("start each line with `#`")
                });
                self.comment_length()?
            }
            '%' | '#' => self.comment_length()?,
            '.' if rest.starts_with("...") => self.continuation_length()?,
            '…' | '⋯' | '⋮' | '⋱' => return Err(self.elision(3)),
            '\\' if self.line().trim_end() == "\\" => rest.len().min(self.line().len() + 1),
            _ => return Ok(false),
        };
        self.blank(length);
        self.is_spaced = true;
        Ok(true)
    }

    fn doubt_if_python(&mut self, doubt: impl Fn(&Self) -> Error) {
        self.read.if_python = self.read.if_python.take().or_else(|| Some(doubt(self)));
    }

    fn doubtful_remainder(&self) -> Error {
        self.refuse(1, "this `%` may be Python's remainder, or start a comment")
            .with_help("write `mod(a, b)`, or start a comment with `#`")
    }

    /// Whether a `%` stands between a value and a formula with a number or a call, as in `7 % 4 * eye(2)`.
    /// Words, or a unit such as `kg*m^2`, are a comment.
    fn joins_two_values(&self) -> bool {
        let rest = self.line()[1..].split('#').next().unwrap_or_default().trim();
        let is_wordy = |it: char| it.is_alphanumeric() || it == '_';
        let words = Vec::from_iter(rest.split_whitespace());
        let is_prose =
            words.windows(2).any(|it| it[0].ends_with(is_wordy) && it[1].starts_with(is_wordy));
        let first = rest.split(|it| !is_wordy(it)).next().unwrap_or_default();
        let has_call = rest.match_indices('(').any(|(at, _)| rest[..at].ends_with(is_wordy));
        matches!(self.last(), Some(Kind::Number | Kind::Name | Kind::Sign(")")))
            && self.depth == 0
            && !self.read.dialect.matlab
            && !is_prose
            && (has_call
                || first.starts_with(|it: char| it.is_ascii_digit())
                    && first.parse::<f64>().is_ok())
    }

    /// A line with only `%{` opens a block, which may hold others.
    fn comment_length(&self) -> Result<usize> {
        if !(self.starts_line() && matches!(self.line().trim(), "%{" | "#{")) {
            return Ok(self.line().len());
        }
        let (mut length, mut open) = (0, 0);
        for line in self.rest().split_inclusive('\n') {
            length += line.len();
            match line.trim() {
                "%{" | "#{" => open += 1,
                "%}" | "#}" if open == 1 => return Ok(length),
                "%}" | "#}" => open -= 1,
                _ => {}
            }
        }
        Err(self.refuse(2, "this block comment is never closed"))
    }

    /// MATLAB ignores what follows `...` on its line, and NumPy prints `...` for what it leaves out.
    fn continuation_length(&self) -> Result<usize> {
        let after = self.line()[3..].trim();
        let is_remark = after.is_empty()
            || after.starts_with(['%', '#'])
            || (self.last() == Some(Kind::Sign(";"))
                && after.starts_with(char::is_alphabetic)
                && !after.contains([']', ';']));
        if self.starts_line() || !is_remark {
            return Err(self.elision(3));
        }
        Ok(self.rest().len().min(self.line().len() + 1))
    }

    fn elision(&self, length: usize) -> Error {
        self.refuse(length, "entries seem to be left out here").with_help(
            "print the whole matrix, or save it as CSV; to continue a row, end its line with `...`",
        )
    }

    fn token(&mut self) -> Result<()> {
        let rest = self.rest();
        if self.quote()? {
            return Ok(());
        }
        if let Some((_, sign, plain)) = SIGNS.iter().find(|sign| rest.starts_with(sign.0)) {
            self.push(Kind::Sign(sign), plain);
            return Ok(());
        }
        let Some((kind, length)) = first_token(rest) else {
            let is_method = rest.starts_with('.') && rest[1..].starts_with(char::is_alphabetic);
            let sign = if is_method { "." } else { "=" };
            return rest
                .starts_with(sign)
                .then(|| self.push(Kind::Sign(sign), sign))
                .ok_or_else(|| self.stray());
        };
        let (word, after) = rest.split_at(length);
        match kind {
            formula::Kind::Name
                if MODULES.contains(&word)
                    && after
                        .strip_prefix('.')
                        .is_some_and(|it| it.starts_with(char::is_alphabetic)) =>
            {
                self.blank(length + 1);
                self.is_imported = true;
            }
            // The problem may have a constant of that name.
            formula::Kind::Name if self.is_imported && matches!(word, "e" | "tau") => {
                let error = self.refuse(length, "of a module's constants, only `pi` is read");
                return Err(error.with_help("write `exp(1)` or `2*pi`"));
            }
            formula::Kind::Name if self.is_imported => self.push(Kind::Imported, word),
            formula::Kind::Name => self.push(Kind::Name, word),
            formula::Kind::Sign(sign) => self.push(Kind::Sign(sign), word),
            _ => {
                // The point of `1./x` and of `1...` is not the number's. Python's `*` may be of matrices.
                let is_python =
                    after.starts_with("**") || after.starts_with('*') && self.read.dialect.python;
                let takes_point = after.starts_with(['*', '/', '^']) && !is_python
                    || after.starts_with("..") && !after.starts_with("...");
                self.push(
                    Kind::Number,
                    word.strip_suffix('.').filter(|_| takes_point).unwrap_or(word),
                );
            }
        }
        Ok(())
    }

    /// Reads text in quotes. The quotes of `np.matrix("1 2; 3 4")` count as square brackets.
    fn quote(&mut self) -> Result<bool> {
        let rest = self.rest();
        let Some(mark) = rest.chars().next().filter(|it| matches!(it, '\'' | '"')) else {
            return Ok(false);
        };
        let is_matrix = matches!(&self.read.all[..], [.., name, open] if open.kind == Kind::Sign("(")
            && matches!(&self.text[name.span.clone()], "matrix" | "mat" | "asmatrix"));
        if self.closing_quote.take_if(|closing| *closing == mark).is_some() {
            self.push(Kind::Sign("]"), "]");
        } else if is_matrix {
            self.closing_quote = Some(mark);
            self.push(Kind::Sign("["), "[");
        } else if matches!(self.last(), Some(Kind::Sign("(" | "," | "="))) {
            let inner = rest[1..].find(mark);
            let inner = inner.ok_or_else(|| self.refuse(1, "these quotes are never closed"))?;
            self.push(Kind::Quoted, &rest[..inner + 2]);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn stray(&self) -> Error {
        let character = self.rest().chars().next().unwrap_or_default();
        let shown = character.escape_debug();
        let error = self.refuse(character.len_utf8(), format!("unexpected `{shown}` in a matrix"));
        let help = match character {
            ':' => Some("there are no ranges or slices; write the entries out"),
            '{' | '}' | '&' | '|' => Some("write a matrix as `[1 2; 3 4]` or `[[1, 2], [3, 4]]`"),
            '.' => Some("a decimal has one point, and a name has none"),
            '²' | '³' | '⁻' => Some("write a power with `^`, as in `w^2`"),
            other => crate::text::stray_character(other),
        };
        Error { help: help.map(Into::into), ..error }
    }
}
