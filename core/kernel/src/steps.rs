//! Runs a derivation, line by line.

use opacert_model::FiniteSystem;

use crate::digest::Goal;
use crate::reader::Reader;
use crate::rules::{self, Cleared, Line, Substitution};
use crate::scope::{Fact, Scope};
use crate::{Fault, Inequality, Rejection, Statement, Table, flow, recurrence};

/// The `sum` steps, and the pipes of a flow, that one of several threads checks. It takes the
/// others as they are stated, so a derivation holds once every share of it has been run.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub index: usize,
    pub of: usize,
}

pub(crate) fn run(goal: &Goal, share: Share) -> Result<(), Rejection> {
    let derivation = goal.lines;
    if let Some(recurrence) = &goal.query.recurrence {
        let (query, step) = (goal.query.name.clone(), "recurrence".into());
        let reduced = recurrence::reduce(goal.query, recurrence, derivation);
        return match reduced.map_err(|fault| Rejection::Step { query, step, fault })? {
            Some((query, rest)) => run(&Goal::new(&query, rest), share),
            None => Ok(()),
        };
    }
    if let Some(flow) = &goal.query.flow {
        let (query, step) = (goal.query.name.clone(), "flowpipe".into());
        let lemmas = flow::reduce(flow, derivation, |line| line % share.of == share.index);
        let lemmas = lemmas.map_err(|fault| Rejection::Step { query, step, fault })?;
        return lemmas.iter().try_for_each(|(lemma, lines)| run(&Goal::new(lemma, lines), share));
    }
    if goal.query.listing.is_some() {
        let holds = goal.query.refute_listed(FiniteSystem::MOST_WORK) == Ok(None);
        let unfinished = || Rejection::Unfinished(goal.query.name.clone());
        return (holds && derivation.is_empty()).then_some(()).ok_or_else(unfinished);
    }
    let table = &goal.table;
    let reader = Reader::new(table, &goal.query.variables);
    let mut machine = Machine { table, reader, scope: Scope::default() };
    let given = machine.scope.add("0", table.statement(goal.formula).into());
    given.expect("the scope is empty");
    for (number, line) in derivation.lines().enumerate() {
        machine.line(line, number % share.of == share.index).map_err(|fault| {
            let words = line.split_ascii_whitespace().take(2).collect::<Vec<_>>().join(" ");
            let (query, step) = (goal.query.name.clone(), words.chars().take(40).collect());
            Rejection::Step { query, step, fault }
        })?;
    }
    let unfinished = || Rejection::Unfinished(goal.query.name.clone());
    machine.scope.is_refuted().then_some(()).ok_or_else(unfinished)
}

struct Machine<'a> {
    table: &'a Table,
    reader: Reader<'a>,
    scope: Scope<'a>,
}

impl<'a> Machine<'a> {
    fn line(&mut self, line: &'a str, is_mine: bool) -> Result<(), Fault> {
        self.reader.start(line);
        let (label, rule) = (self.reader.word()?, self.reader.word()?);
        let fact = match rule {
            "=" => self.reader.definition(label).map(|()| None)?,
            "sum" if !is_mine => {
                let unchecked = Statement::Inequality(self.reader.inequality()?);
                return self.scope.add(label, unchecked.into());
            }
            "equate" => Some(Fact::Substitution(self.equate()?.into())),
            _ => Some(self.statement(rule)?.into()),
        };
        if !self.reader.is_at_end() {
            return Err(Fault::Expected("the end of the line"));
        }
        fact.map_or(Ok(()), |fact| self.scope.add(label, fact))
    }

    fn statement(&mut self, rule: &str) -> Result<Statement, Fault> {
        let Self { table, reader, scope } = self;
        match rule {
            "assume" => {
                let assumption = reader.statement()?;
                scope.open(assumption.clone());
                Ok(assumption)
            }
            "close" => match scope.statement(reader.word()?)?.is_contradiction() {
                true => Ok(scope.close()?.opposite()),
                false => Err(Fault::NoContradiction),
            },
            "part" => rules::part(table, scope.statement(reader.word()?)?, reader.statement()?),
            "resolve" => {
                let alternatives = scope.statement(reader.word()?)?;
                let denials = reader.rest(|reader| scope.statement(reader.word()?))?;
                rules::resolve(table, alternatives, &denials)
            }
            "define" => rules::define(table, reader.term()?),
            "reflect" => rules::reflect(table, reader.term()?),
            "whole" => rules::whole(table, &reader.sum()?),
            "unfold" => rules::unfold(table, scope.inequality(reader.word()?)?, reader.term()?),
            "rewrite" => {
                let statement = scope.statement(reader.word()?)?;
                scope.substitution(reader.word()?)?.borrow_mut().rewrite(table, statement)
            }
            _ => self.inequality(rule).map(Statement::Inequality),
        }
    }

    fn inequality(&mut self, rule: &str) -> Result<Inequality, Fault> {
        let Self { table, reader, scope } = self;
        let cited = |reader: &mut Reader| scope.inequality(reader.word()?);
        let pair = |reader: &mut Reader| Ok::<_, Fault>([cited(reader)?, cited(reader)?]);
        let line = |reader: &mut Reader| {
            let (term, side) = (reader.term()?, reader.side()?);
            Ok::<_, Fault>(Line { term, side, slope: reader.number()?, offset: reader.number()? })
        };
        match rule {
            "sum" => {
                let stated = reader.inequality()?;
                let premises = reader.rest(|reader| {
                    let (multiplier, label) = reader.weighted()?;
                    Ok((multiplier, scope.cleared(label)?))
                })?;
                rules::sum(&Cleared::new(&stated), &premises, scope.bounds()).map(|()| stated)
            }
            "chord" => rules::chord(table, reader.term()?, &reader.number()?, pair(reader)?),
            "product" => rules::product(table, pair(reader)?),
            "square" => rules::square(table, &reader.sum()?),
            "multiple" => rules::multiple(table, pair(reader)?, &reader.sum()?),
            "range" => rules::range(table, &line(reader)?, pair(reader)?),
            "secant" => rules::secant(table, &line(reader)?, pair(reader)?),
            "tangent" => rules::tangent(table, &line(reader)?, &reader.number()?, pair(reader)?),
            "parabola" => rules::parabola(table, reader.term()?, reader.side()?, pair(reader)?),
            "slope" => {
                let (terms, side) = ([reader.term()?, reader.term()?], reader.side()?);
                rules::slope(table, terms, side, &reader.number()?, pair(reader)?, cited(reader)?)
            }
            "limit" => rules::limit(table, reader.term()?, reader.side()?, &reader.rest(cited)?),
            "rise" => {
                let (terms, side) = ([reader.term()?, reader.term()?], reader.side()?);
                rules::rise(table, terms, side, cited(reader)?)
            }
            _ => Err(Fault::Expected("a rule")),
        }
    }

    fn equate(&mut self) -> Result<Substitution, Fault> {
        let cited = |reader: &mut Reader| self.scope.inequality(reader.word()?);
        rules::equate(
            &self.reader.rest(|reader| Ok((reader.term()?, [cited(reader)?, cited(reader)?])))?,
        )
    }
}
