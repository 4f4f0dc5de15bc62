//! Messages that point at a line.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a file is refused. A warning has the same parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    pub help: Option<String>,
    /// The bytes of the text that are at fault, unless the fault is something missing.
    pub span: Option<Range<usize>>,
}

/// Where something was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub(crate) span: Option<Range<usize>>,
    /// Says what wrote it, if the user did not. The span is then the plugin's name.
    pub(crate) origin: Option<Arc<str>>,
}

impl Place {
    pub(crate) fn at(span: Range<usize>) -> Self {
        Self { span: Some(span), origin: None }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        let message = match &self.origin {
            Some(origin) => format!("{} ({origin})", message.into()),
            None => message.into(),
        };
        Error { message, help: None, span: self.span.clone() }
    }
}

impl Error {
    /// An error about the file as a whole.
    pub fn new(message: impl Into<String>) -> Self {
        Place::default().error(message)
    }

    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Suggests the known name that is nearest to `unknown`, or else lists the first few.
    pub(crate) fn suggesting<'a>(
        self,
        unknown: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        const LISTED: usize = 16;
        let known: Vec<&str> = known.into_iter().collect();
        match nearest(unknown, &known) {
            Some(name) => self.with_help(format!("did you mean `{name}`?")),
            None if known.is_empty() => self,
            None => {
                let names = known[..known.len().min(LISTED)].join("`, `");
                let more = if known.len() > LISTED { " and more" } else { "" };
                self.with_help(format!("the choices are `{names}`{more}"))
            }
        }
    }

    /// The line of `text` that is at fault, from 1.
    pub fn line(&self, text: &str) -> Option<usize> {
        let before = text.as_bytes().get(..self.span.as_ref()?.start)?;
        Some(1 + before.iter().filter(|byte| **byte == b'\n').count())
    }

    /// The message under `error:`, with the line that it is about. It ends without a line break.
    pub fn render(&self, file_name: &str, text: &str) -> String {
        self.render_as(Level::ERROR, file_name, text)
    }

    /// [`Self::render`] under `warning:`.
    pub fn render_warning(&self, file_name: &str, text: &str) -> String {
        self.render_as(Level::WARNING, file_name, text)
    }

    fn render_as(&self, level: Level, file_name: &str, text: &str) -> String {
        let group = Group::with_title(level.primary_title(&self.message));
        let group = match self.span.clone().filter(|span| text.get(span.clone()).is_some()) {
            Some(span) => group.element(
                Snippet::source(text)
                    .path(file_name)
                    .annotation(AnnotationKind::Primary.span(span)),
            ),
            None => group.element(annotate_snippets::Origin::path(file_name)),
        };
        let help =
            self.help.iter().map(|help| Level::HELP.message(help.replace(char::is_control, " ")));
        Renderer::plain().render(&[group.elements(help)])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(formatter, "; {help}"))
    }
}

impl std::error::Error for Error {}

const QUOTED_CHARACTERS: usize = 60;

/// The user's text in backticks, cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    let start: String = text.chars().take(QUOTED_CHARACTERS).collect();
    let more = if start.len() < text.len() { "..." } else { "" };
    format!("`{}{more}`", start.replace(char::is_control, " "))
}

fn nearest<'a>(unknown: &str, known: &[&'a str]) -> Option<&'a str> {
    let lowered =
        |name: &str| name.chars().take(QUOTED_CHARACTERS).collect::<String>().to_lowercase();
    let unknown = lowered(unknown);
    let distances =
        known.iter().map(|name| (strsim::osa_distance(&unknown, &lowered(name)), *name));
    let (distance, name) = distances.min_by_key(|(distance, _)| *distance)?;
    let length = unknown.chars().count().max(name.chars().count());
    (distance <= length.div_ceil(3) && distance < length).then_some(name)
}
