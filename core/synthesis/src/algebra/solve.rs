//! A formula as a function of one variable.

use opacert_lp::Form;
use opacert_model::{Expr, Graph, Node, Rational};

use super::rewrite;

/// `gain · variable + rest`, where neither part mentions the variable.
#[derive(Clone, Copy)]
pub struct Slope {
    pub gain: Expr,
    pub rest: Expr,
}

/// The formula as an affine function of the variable, if it is one and depends on it.
/// With `unsaturated`, a `max` of which one part alone depends on the variable counts as that part.
pub fn slope_in(
    graph: &mut Graph,
    value: Expr,
    variable: usize,
    unsaturated: bool,
) -> Option<Slope> {
    let slope = Splitter { graph, variable, unsaturated, allowance: 2000 }.split(value)?;
    let [gain, rest] = [slope.gain, slope.rest].map(|part| rewrite(graph, part, &[]));
    (graph.as_constant(gain) != Some(&Rational::ZERO)).then_some(Slope { gain, rest })
}

struct Splitter<'a> {
    graph: &'a mut Graph,
    variable: usize,
    unsaturated: bool,
    /// Shared subterms are visited once per path, so the visits are limited.
    allowance: usize,
}

impl Splitter<'_> {
    fn depends(&self, value: Expr) -> bool {
        self.graph.variables_in([value.0]).contains(&self.variable)
    }

    fn split(&mut self, value: Expr) -> Option<Slope> {
        self.allowance = self.allowance.checked_sub(1)?;
        let zero = self.graph.constant(Rational::ZERO);
        if !self.depends(value) {
            return Some(Slope { gain: zero, rest: value });
        }
        match self.graph.node(value.0).clone() {
            Node::Variable(_) => {
                Some(Slope { gain: self.graph.constant(Rational::ONE), rest: zero })
            }
            Node::Sum(terms, constant) => {
                let (mut gain, mut rest) = (Form::default(), Form::constant(constant));
                for (weight, term) in terms {
                    let slope = self.split(term)?;
                    gain.add(&weight, &Form::of(self.graph, slope.gain));
                    rest.add(&weight, &Form::of(self.graph, slope.rest));
                }
                Some(Slope { gain: gain.build(self.graph), rest: rest.build(self.graph) })
            }
            Node::Product(a, b) if self.depends(a) != self.depends(b) => {
                let (moving, factor) = if self.depends(a) { (a, b) } else { (b, a) };
                let slope = self.split(moving)?;
                let [gain, rest] =
                    [slope.gain, slope.rest].map(|part| self.graph.product(factor, part));
                Some(Slope { gain, rest })
            }
            Node::Max(mut parts) if self.unsaturated => {
                parts.retain(|part| self.depends(*part));
                if let [only] = parts[..] { self.split(only) } else { None }
            }
            _ => None,
        }
    }
}
