//! The words of a line: numbers, sums, formulas, and the definitions of their names.

use std::iter::Peekable;
use std::str::SplitAsciiWhitespace;

use opacert_model::{Function, Rational, Variable};
use rustc_hash::FxHashMap;

use crate::rules::{self, Side};
use crate::{Fault, Formula, Inequality, Linear, Statement, Table, Term};

pub(crate) struct Reader<'a> {
    table: &'a Table,
    variables: FxHashMap<&'a str, usize>,
    values: FxHashMap<&'a str, Linear>,
    formulas: FxHashMap<&'a str, Formula>,
    words: Peekable<SplitAsciiWhitespace<'a>>,
}

impl<'a> Reader<'a> {
    pub fn new(table: &'a Table, variables: &'a [Variable]) -> Self {
        Self {
            table,
            variables: variables.iter().map(|variable| variable.name.as_str()).zip(0..).collect(),
            values: FxHashMap::default(),
            formulas: FxHashMap::default(),
            words: "".split_ascii_whitespace().peekable(),
        }
    }

    pub fn start(&mut self, line: &'a str) {
        self.words = line.split_ascii_whitespace().peekable();
    }

    pub fn is_at_end(&mut self) -> bool {
        self.words.peek().is_none()
    }

    pub fn word(&mut self) -> Result<&'a str, Fault> {
        self.words.next().ok_or(Fault::Expected("more words"))
    }

    pub fn skip(&mut self, word: &'static str) -> Result<(), Fault> {
        self.words.next_if_eq(&word).map(drop).ok_or(Fault::Expected(word))
    }

    /// Items up to the end of the line.
    pub fn rest<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        std::iter::from_fn(|| (!self.is_at_end()).then(|| item(self))).collect()
    }

    pub fn number(&mut self) -> Result<Rational, Fault> {
        number(self.word()?)
    }

    /// `NUMBER*NAME`.
    pub fn weighted(&mut self) -> Result<(Rational, &'a str), Fault> {
        let (weight, name) = self.word()?.split_once('*').ok_or(Fault::Expected("a multiplier"))?;
        Ok((number(weight)?, name))
    }

    pub fn side(&mut self) -> Result<Side, Fault> {
        match self.word()? {
            "above" => Ok(Side::Above),
            "below" => Ok(Side::Below),
            _ => Err(Fault::Expected("`above` or `below`")),
        }
    }

    pub fn term(&mut self) -> Result<Term, Fault> {
        let name = self.word()?;
        lookup(&self.values, name)?.as_term().ok_or(Fault::Expected("a single term"))
    }

    /// Words `NUMBER*NAME`, and at most one `NUMBER`, which ends the sum.
    pub fn sum(&mut self) -> Result<Linear, Fault> {
        let mut parts = Vec::new();
        while self.words.peek().is_some_and(|word| word.contains('*')) {
            parts.push(self.weighted()?);
        }
        let constant = self.words.next_if(|word| word.ends_with(|c: char| c.is_ascii_digit()));
        let values: Vec<_> =
            parts.iter().map(|(_, name)| lookup(&self.values, name)).collect::<Result<_, _>>()?;
        let constant = constant.map_or(Ok(Rational::ZERO), number)?;
        rules::of_modest_size(Linear::sum(parts.iter().map(|part| &part.0).zip(values), constant))
    }

    pub fn inequality(&mut self) -> Result<Inequality, Fault> {
        let value = self.sum()?;
        let strict = self.skip(">").is_ok();
        if !strict {
            self.skip(">=")?;
        }
        self.skip("0")?;
        Ok(Inequality { value, strict })
    }

    /// `NAME` or `!NAME`.
    fn formula(&mut self) -> Result<Formula, Fault> {
        let word = self.word()?;
        match word.strip_prefix('!') {
            Some(name) => Ok(!*lookup(&self.formulas, name)?),
            None => lookup(&self.formulas, word).copied(),
        }
    }

    /// A formula by its name, or an inequality.
    pub fn statement(&mut self) -> Result<Statement, Fault> {
        if self.words.peek().is_some_and(|word| word.starts_with(['!', 'c'])) {
            Ok(self.table.statement(self.formula()?))
        } else {
            self.inequality().map(Statement::Inequality)
        }
    }

    /// What follows `NAME =`. The names of formulas begin with `c`.
    pub fn definition(&mut self, name: &'a str) -> Result<(), Fault> {
        let is_new = if name.starts_with('c') {
            let formula = match self.word()? {
                "all" => self.table.all(self.rest(Self::formula)?),
                "compare" => self.table.compare(self.inequality()?),
                _ => return Err(Fault::Expected("`all` or `compare`")),
            };
            self.formulas.insert(name, formula).is_none()
        } else {
            let value = self.value()?;
            self.values.insert(name, value).is_none()
        };
        if is_new { Ok(()) } else { Err(Fault::Repeated(name.to_owned())) }
    }

    fn value(&mut self) -> Result<Linear, Fault> {
        let table = self.table;
        let function = match self.word()? {
            "variable" => {
                let name = self.word()?;
                return Ok(table.variable(*lookup(&self.variables, name)?).into());
            }
            "sum" => return self.sum(),
            "group" => return Ok(table.group(self.sum()?).into()),
            "product" => {
                let mut factors = self.rest(Self::term)?.into_iter().map(Linear::from);
                return factors.try_fold(Rational::ONE.into(), |a, b| rules::times(table, &a, &b));
            }
            "max" => return Ok(table.max([vec![self.sum()?], self.rest(Self::next_sum)?].concat())),
            "if" => return Ok(table.choose(self.formula()?, self.next_sum()?, self.next_sum()?)),
            "power" => return Ok(table.apply(Function::Power(self.number()?), self.next_sum()?)),
            "exp" => Function::Exp,
            "ln" => Function::Ln,
            "sin" => Function::Sin,
            "cos" => Function::Cos,
            "tan" => Function::Tan,
            "tanh" => Function::Tanh,
            "atan" => Function::Atan,
            "floor" => Function::Floor,
            _ => return Err(Fault::Expected("a kind of term")),
        };
        Ok(table.apply(function, self.sum()?))
    }

    fn next_sum(&mut self) -> Result<Linear, Fault> {
        self.skip(",")?;
        self.sum()
    }
}

fn number(word: &str) -> Result<Rational, Fault> {
    word.parse().map_err(|_| Fault::Expected("a number"))
}

pub(crate) fn lookup<'t, T>(known: &'t FxHashMap<&str, T>, name: &str) -> Result<&'t T, Fault> {
    known.get(name).ok_or_else(|| Fault::Unknown(name.chars().take(40).collect()))
}
