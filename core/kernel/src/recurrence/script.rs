//! The lines of a derivation about a recurrence.

use opacert_model::{Claim, Query, Rational, Recurrence};

use super::along::along;
use super::always::Transient;
use super::escapes::{Multipliers, escapes};
use super::modes::Basis;
use crate::Fault;

/// A short text can stand for a huge number, and a short cut for a long recursion.
const MOST_BITS: usize = 4096;
const MOST_CUTS: usize = 64;

struct Script<'a> {
    recurrence: &'a Recurrence,
    basis: Basis,
    stages: Vec<[usize; 2]>,
    radii: Vec<Rational>,
    cuts: Vec<Multipliers>,
}

/// Checks the lines up to `then`. Returns the ordinary query that those after it must prove, if any.
pub(crate) fn reduce<'a>(
    query: &Query,
    recurrence: &Recurrence,
    derivation: &'a str,
) -> Result<Option<(Query, &'a str)>, Fault> {
    let parts = derivation.split_once("\nthen\n");
    let parts = parts.filter(|_| matches!(recurrence.claim, Claim::Escapes { .. }));
    let (own, rest) = parts.unwrap_or((derivation, ""));
    let mut script = Script {
        recurrence,
        basis: Basis::default(),
        stages: Vec::new(),
        radii: Vec::new(),
        cuts: Vec::new(),
    };
    own.lines().try_for_each(|line| script.read(line))?;
    let Script { basis, stages, radii, cuts, .. } = script;
    match recurrence.claim {
        Claim::Always { .. } => {
            let mut transient = Transient::new(recurrence, &basis)?;
            for [doublings, count] in stages {
                transient.stage(doublings, count, 0)?;
            }
            transient.tail().map(|()| None)
        }
        Claim::Along(_) => along(recurrence, &basis).map(|()| None),
        Claim::Escapes { .. } => Ok(Some((escapes(query, &basis, &radii, &cuts)?, rest))),
    }
}

impl Script<'_> {
    fn read(&mut self, line: &str) -> Result<(), Fault> {
        let Recurrence { matrix, spans, limits, claim, .. } = self.recurrence;
        let (mut words, size, basis) =
            (line.split_ascii_whitespace(), matrix.len(), &mut self.basis);
        match (words.next().unwrap_or_default(), claim) {
            ("conserved", _) => basis.conserved = exactly(1, words, count)?[0],
            ("blocks", _) => basis.blocks = words.map(count).collect::<Result<_, _>>()?,
            ("turn", _) if basis.turns.len() < size => {
                basis.turns.push(exactly(4, words, number)?.try_into().expect("there are four"));
            }
            ("forward", _) if basis.forward.len() < size => basis.forward.push(row(words, size)?),
            ("inverse", _) if basis.inverse.len() < size => basis.inverse.push(row(words, size)?),
            ("stage", Claim::Always { .. }) => {
                let numbers = exactly(2, words, count)?;
                self.stages.push([numbers[0], numbers[1]]);
            }
            ("within", Claim::Escapes { .. }) => self.radii = exactly(spans.len(), words, number)?,
            ("cut", Claim::Escapes { .. }) if self.cuts.len() < MOST_CUTS => {
                let rows = limits.iter().map(|limit| limit.rows.len()).sum();
                let step = |word| {
                    let (step, list) = indexed(word)?;
                    Ok((step, exactly(rows, list.split(','), number)?))
                };
                self.cuts.push(words.map(step).collect::<Result<_, _>>()?);
            }
            _ => return Err(Fault::Expected("a line that this claim has room for")),
        }
        Ok(())
    }
}

/// `INDEX:NUMBER` for each entry that is not zero.
fn row<'a>(words: impl Iterator<Item = &'a str>, size: usize) -> Result<Vec<Rational>, Fault> {
    let mut row = vec![Rational::ZERO; size];
    for word in words {
        let (index, value) = indexed(word)?;
        *row.get_mut(index).ok_or(Fault::TooLarge)? = number(value)?;
    }
    Ok(row)
}

fn indexed(word: &str) -> Result<(usize, &str), Fault> {
    let (index, rest) = word.split_once(':').ok_or(Fault::Expected("an index"))?;
    Ok((count(index)?, rest))
}

fn exactly<'a, T>(
    length: usize,
    words: impl Iterator<Item = &'a str>,
    read: fn(&str) -> Result<T, Fault>,
) -> Result<Vec<T>, Fault> {
    let items: Vec<T> = words.take(length + 1).map(read).collect::<Result<_, _>>()?;
    (items.len() == length).then_some(items).ok_or(Fault::Expected("more or fewer numbers"))
}

fn count(word: &str) -> Result<usize, Fault> {
    word.parse().map_err(|_| Fault::Expected("a count"))
}

fn number(word: &str) -> Result<Rational, Fault> {
    let number: Rational = word.parse().map_err(|_| Fault::Expected("a number"))?;
    (number.bits() <= MOST_BITS).then_some(number).ok_or(Fault::TooLarge)
}
