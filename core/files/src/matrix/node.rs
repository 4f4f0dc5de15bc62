//! The text of a matrix as a tree.

use std::ops::Range;

use super::builders::Builder;

pub(super) type Span = Range<usize>;

pub(super) struct Node {
    pub form: Form,
    pub span: Span,
}

pub(super) enum Form {
    Number,
    Name,
    Quoted,
    /// Such as `sqrt(k/m)`.
    Formula,
    Negative(Box<Node>),
    /// Operators of one precedence, from the left, each with its place and its right operand.
    Chain(Box<Node>, Vec<(&'static str, Span, Node)>),
    List(Box<List>),
    Call(Box<Call>),
}

#[derive(Default)]
pub(super) struct List {
    pub rows: Vec<Vec<Node>>,
    pub has_semicolon: bool,
    /// Whether it stands in a call of a Python function.
    pub is_python: bool,
    /// The commas that end a row.
    pub last_commas: Vec<Span>,
}

pub(super) struct Call {
    pub builder: Builder,
    pub name: Span,
    pub is_python: bool,
    pub arguments: Vec<Node>,
    pub keywords: Vec<(Span, Node)>,
}

/// `name = value`, or a value alone.
pub(super) struct Statement {
    pub name: Option<Span>,
    pub value: Node,
}

impl Call {
    pub fn new(builder: Builder, name: Span, is_python: bool) -> Self {
        Self { builder, name, is_python, arguments: Vec::new(), keywords: Vec::new() }
    }
}
