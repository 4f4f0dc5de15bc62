//! The lines of a derivation about a recurrence.

use opacert_model::{Claim, Query, Rational, Recurrence};

use super::along::along;
use super::always::Transient;
use super::escapes::{Multipliers, escapes};
use super::modes::Basis;
use crate::Fault;

#[derive(Default)]
struct Script {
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
    let (own, rest) = derivation.split_once("\nthen\n").unwrap_or((derivation, ""));
    let mut script = Script::default();
    own.lines().try_for_each(|line| script.read(line, recurrence.matrix.len()))?;
    let Script { basis, stages, radii, cuts } = script;
    match recurrence.claim {
        Claim::Always { .. } => {
            let mut transient = Transient::new(recurrence, &basis)?;
            stages
                .iter()
                .try_for_each(|&[doublings, count]| transient.stage(doublings, count, 0))?;
            transient.tail().map(|()| None)
        }
        Claim::Along(_) => along(recurrence, &basis).map(|()| None),
        Claim::Escapes { .. } => Ok(Some((escapes(query, &basis, &radii, &cuts)?, rest))),
    }
}

impl Script {
    fn read(&mut self, line: &str, size: usize) -> Result<(), Fault> {
        let mut words = line.split_ascii_whitespace();
        match words.next().unwrap_or_default() {
            "conserved" => [self.basis.conserved] = exactly(all(words)?)?,
            "blocks" => self.basis.blocks = all(words)?,
            "forward" if self.basis.forward.len() < size => {
                self.basis.forward.push(row(words, size)?)
            }
            "inverse" if self.basis.inverse.len() < size => {
                self.basis.inverse.push(row(words, size)?)
            }
            "stage" => self.stages.push(exactly(all(words)?)?),
            "within" => self.radii = all(words)?,
            "cut" => {
                let step =
                    |word| indexed(word).and_then(|(at, list)| Ok((at, all(list.split(','))?)));
                self.cuts.push(words.map(step).collect::<Result<_, _>>()?);
            }
            _ => return Err(Fault::Expected("a line about a recurrence")),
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
    Ok((number(index)?, rest))
}

fn all<'a, T: std::str::FromStr>(words: impl Iterator<Item = &'a str>) -> Result<Vec<T>, Fault> {
    words.map(number).collect()
}

fn exactly<const N: usize>(numbers: Vec<usize>) -> Result<[usize; N], Fault> {
    numbers.try_into().map_err(|_| Fault::Expected("another count of numbers"))
}

fn number<T: std::str::FromStr>(word: &str) -> Result<T, Fault> {
    word.parse().map_err(|_| Fault::Expected("a number"))
}
