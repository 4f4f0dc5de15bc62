//! One finished figure.

use crate::draw::Chart;

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// Safe as a file's name, and unique among one problem's figures.
    pub name: String,
    pub title: String,
    pub caption: String,
    pub svg: String,
}

impl Figure {
    pub(super) fn new(name: String, title: String, caption: String, chart: &Chart) -> Self {
        Self { svg: chart.svg(&title), name, title, caption }
    }
}
