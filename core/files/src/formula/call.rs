//! Calls of functions and of networks.

use std::ops::Range;

use opacert_model::{Expr, Function, Graph, Rational};

use super::parse::{Parser, Part};
use super::token::{FUNCTIONS, Kind, LATER_FUNCTIONS, is_function};
use super::{derived, fault, mistakes};
use crate::error::{Error, Result, quoted};
use crate::text::DECIMAL_COMMA;

struct Call<'a> {
    name: &'a str,
    span: &'a Range<usize>,
    arguments: Vec<Part>,
    /// Whether a comma between the arguments may have been meant as a decimal point.
    has_tight_comma: bool,
}

impl Parser<'_, '_> {
    /// Reads what follows the name at `span`.
    pub fn call(&mut self, span: &Range<usize>) -> Result<Expr> {
        let name = &self.text[span.clone()];
        let is_network = self.scope.networks.contains_key(name);
        if !is_network && (!is_function(name) || self.scope.hides(name)) {
            return Err(self.unknown_function(name, span));
        }
        if !is_network && LATER_FUNCTIONS.contains(&name) {
            self.scope.later_function.get_or_insert_with(|| name.into());
            if name.starts_with("interp") {
                return self.table(name);
            }
        }
        let mut call = Call { name, span, arguments: Vec::new(), has_tight_comma: false };
        self.expect("(")?;
        loop {
            call.arguments.push(self.nested(Self::disjunction)?);
            call.has_tight_comma |= mistakes::is_decimal_comma(&self.tokens, self.at);
            if self.take(&[","]).is_none() {
                break;
            }
        }
        self.expect(")")?;
        if is_network { self.network(&call) } else { call.function(&mut self.scope.graph) }
    }

    /// Every weight stays in the graph, zero or not, so each argument must be defined.
    fn network(&mut self, call: &Call) -> Result<Expr> {
        call.takes(self.scope.networks[call.name].inputs())?;
        let outputs = self.scope.call(call.name, call.values()?, call.span)?;
        if self.take(&["["]).is_none() {
            return Ok(outputs[0]);
        }
        if self.tokens[self.at].kind != Kind::Number {
            return Err(self.unexpected("the number of an output, from 0"));
        }
        let index = self.text[self.next_span().clone()].parse::<usize>();
        let output = index.ok().and_then(|index| outputs.get(index)).ok_or_else(|| {
            fault(self.next_span(), format!("the network `{}` has no such output", call.name))
                .with_help(format!("its outputs are numbered from 0 to {}", outputs.len() - 1))
        })?;
        self.at += 1;
        self.expect("]").map(|()| *output)
    }

    fn unknown_function(&self, name: &str, span: &Range<usize>) -> Error {
        if self.scope.hides(name) {
            return fault(span, format!("`{name}` is not a function here")).with_help(format!(
                "the file's own `{name}` hides it; rename that to call the function"
            ));
        }
        if self.scope.knows(name) {
            return fault(span, format!("`{name}` is not a function")).with_help(format!(
                "for its value at this step write `{name}`, with no time index; for a product, `{name}*(...)`"
            ));
        }
        let error = fault(span, format!("unknown function {}", quoted(name)));
        match mistakes::foreign(name) {
            Some(help) => error.with_help(help),
            None => error.suggesting(
                name,
                self.scope
                    .networks
                    .keys()
                    .map(String::as_str)
                    .chain(FUNCTIONS)
                    .chain(LATER_FUNCTIONS),
            ),
        }
    }
}

impl Call<'_> {
    fn function(&self, graph: &mut Graph) -> Result<Expr> {
        let function = match self.name {
            "exp" => Function::Exp,
            "ln" | "log" => Function::Ln,
            "sqrt" => Function::Power(Rational::new(1, 2)),
            "sin" => Function::Sin,
            "cos" => Function::Cos,
            "tan" => Function::Tan,
            "tanh" => Function::Tanh,
            "atan" | "arctan" => Function::Atan,
            "floor" => Function::Floor,
            "asin" | "arcsin" => return Ok(derived::asin(graph, self.only_value()?)),
            "acos" | "arccos" => return Ok(derived::acos(graph, self.only_value()?)),
            "atan2" | "arctan2" => return Ok(derived::atan2(graph, self.two_values()?)),
            "sinh" => return Ok(derived::sinh(graph, self.only_value()?)),
            "cosh" => return Ok(derived::cosh(graph, self.only_value()?)),
            "hypot" => return Ok(derived::hypot(graph, self.two_values()?)),
            "sigmoid" => return Ok(graph.sigmoid(self.only_value()?)),
            "sign" => return Ok(derived::sign(graph, self.only_value()?)),
            "ceil" => return Ok(derived::ceil(graph, self.only_value()?)),
            "mod" => return Ok(derived::modulo(graph, self.two_values()?)),
            "abs" => return Ok(graph.abs(self.only_value()?)),
            "relu" => return Ok(graph.relu(self.only_value()?)),
            "min" | "max" if self.arguments.len() < 2 => return Err(self.miscounted("2 or more")),
            "min" => return Ok(graph.min(self.values()?)),
            "max" => return Ok(graph.max(self.values()?)),
            "clamp" => {
                let values = self.takes(3).and(self.values())?;
                return Ok(graph.clamp(values[0], values[1], values[2]));
            }
            "if" => {
                let parts = self.takes(3).map(|()| &self.arguments)?;
                return Ok(graph.choose(
                    parts[0].condition()?,
                    parts[1].value()?,
                    parts[2].value()?,
                ));
            }
            other => unreachable!("`{other}` is not among the functions"),
        };
        Ok(graph.apply(function, self.only_value()?))
    }

    fn values(&self) -> Result<Vec<Expr>> {
        self.arguments.iter().map(Part::value).collect()
    }

    fn only_value(&self) -> Result<Expr> {
        self.takes(1).and(self.arguments[0].value())
    }

    fn two_values(&self) -> Result<[Expr; 2]> {
        self.takes(2)?;
        Ok([self.arguments[0].value()?, self.arguments[1].value()?])
    }

    fn takes(&self, count: usize) -> Result<()> {
        if self.arguments.len() == count {
            Ok(())
        } else {
            Err(self.miscounted(&count.to_string()))
        }
    }

    fn miscounted(&self, count: &str) -> Error {
        let (name, found) = (self.name, self.arguments.len());
        let plural = if count == "1" { "" } else { "s" };
        let error =
            fault(self.span, format!("`{name}` takes {count} argument{plural}, not {found}"));
        let help = match name {
            _ if self.has_tight_comma => Some(DECIMAL_COMMA),
            "if" => Some("write `if(condition, a, b)`"),
            "clamp" => Some("write `clamp(v, low, high)`"),
            _ => None,
        };
        Error { help: help.map(Into::into), ..error }
    }
}
