//! Derivations about recurrences. The kernel's own rules are tried here, with hints from floats.

use std::fmt::Write;

use opacert_kernel::recurrence::{Basis, Multipliers, Transient, along, escapes};
use opacert_kernel::{Derivation, Fault};
use opacert_linear::{Decoys, Modes, Unsuited, first_breach};
use opacert_model::{Claim, Counterexample, Query, Rational, Recurrence};

use crate::Budget;
use crate::outcome::{Outcome, Reason};

/// Long strides loosen the sum of the pushes for good. Each try asks them to leave more room.
const SPARE: [u16; 2] = [100, 10_000];
/// A stage has about so many products, which outweigh its rationals, within these counts of strides.
const STAGE: (usize, usize, usize) = (2_000_000, 24, 256);
const MOST_STAGES: usize = 5_000;
/// After a longer stride has failed, so many stages go by before the next try.
const PATIENCE: usize = 3;

/// A counterexample is stepped in ever longer rationals: for so many products, and so many steps.
const REFUTATION: (usize, usize) = (50_000, 1000);

/// `decide` settles the ordinary query that a claim may come down to.
pub fn derive(
    query: &Query,
    recurrence: &Recurrence,
    budget: &Budget,
    decide: impl FnOnce(&Query) -> Outcome,
) -> Outcome {
    let mut text = String::new();
    let found = match recurrence.claim {
        Claim::Always { .. } => always(recurrence, budget, &mut text),
        Claim::Along(_) => basis(recurrence, &mut text).and_then(|it| Ok(along(recurrence, &it)?)),
        Claim::Escapes { .. } => cut_off(query, recurrence, budget, &mut text).and_then(|rest| {
            match decide(&rest) {
                Outcome::Proved(rest) => _ = write!(text, "then\n{}", rest.0),
                Outcome::Refuted(_) => return Err(near_decoy()),
                Outcome::Undecided(reason) => return Err(reason),
            }
            Ok(())
        }),
    };
    match found {
        Ok(()) => Outcome::Proved(Derivation(text)),
        Err(_) if let Some(reason) = Reason::to_stop(budget) => Outcome::Undecided(reason),
        Err(reason) => {
            refuted(query, recurrence).map_or(Outcome::Undecided(reason), Outcome::Refuted)
        }
    }
}

fn refuted(query: &Query, recurrence: &Recurrence) -> Option<Counterexample> {
    let Claim::Always { at_the_start } = recurrence.claim else { return None };
    let entries = recurrence.matrix.iter().flatten().filter(|entry| !entry.is_zero()).count();
    let last = (REFUTATION.0 / entries.max(1))
        .min(REFUTATION.1)
        .min(recurrence.steps.unwrap_or(usize::MAX));
    query.refute_by(&first_breach(recurrence, usize::from(!at_the_start), last)?)
}

fn always(recurrence: &Recurrence, budget: &Budget, text: &mut String) -> Result<(), Reason> {
    let basis = basis(recurrence, text)?;
    let mut found = stages(recurrence, &basis, SPARE[0], budget);
    if found.is_err() && !recurrence.pushes.is_empty() && !budget.is_due() {
        found = stages(recurrence, &basis, SPARE[1], budget);
    }
    found?.iter().for_each(|[doublings, count]| _ = writeln!(text, "stage {doublings} {count}"));
    Ok(())
}

/// Takes the longest strides that the kernel accepts, until the tail holds.
fn stages(
    recurrence: &Recurrence,
    basis: &Basis,
    spare: u16,
    budget: &Budget,
) -> Result<Vec<[usize; 2]>, Reason> {
    let mut transient = Transient::new(recurrence, basis)?;
    let vectors = recurrence.points.len() + recurrence.spans.len() + recurrence.pushes.len();
    let rows: usize = recurrence.limits.iter().map(|limit| limit.rows.len()).sum();
    let products = vectors * recurrence.matrix.len() * (rows + 2);
    let strides = (STAGE.0 / products.max(1)).clamp(STAGE.1, STAGE.2);
    let (mut stages, mut doublings, mut wait) = (Vec::new(), 0, 0);
    while let Err(why) = transient.tail() {
        let left = recurrence.steps.map_or(usize::MAX, |steps| steps - transient.elapsed);
        if stages.len() == MOST_STAGES || budget.is_due() {
            return Err(Reason::Recurrence(format!("after step {}, {why}", transient.elapsed)));
        }
        doublings = doublings.min(left.ilog2() as usize);
        let count = strides.min(left >> doublings);
        match transient.stage(doublings, count, if doublings == 0 { 0 } else { spare }) {
            Ok(()) => {
                stages.push([doublings, count]);
                (doublings, wait) =
                    if wait == 0 { (doublings + 1, 0) } else { (doublings, wait - 1) };
            }
            Err(_) if doublings > 0 => (doublings, wait) = (doublings - 1, PATIENCE),
            Err(why) => {
                return Err(Reason::Recurrence(format!(
                    "{why} by step {}",
                    transient.elapsed + count
                )));
            }
        }
    }
    Ok(stages)
}

fn cut_off(
    query: &Query,
    recurrence: &Recurrence,
    budget: &Budget,
    text: &mut String,
) -> Result<Query, Reason> {
    let unsuited = "the decoys' starts are not a few bounded polyhedra, or the run is too long";
    let decoys = Decoys::of(query).ok_or(Reason::Recurrence(unsuited.into()))?;
    let (multipliers, radii) =
        (decoys.cuts(&|| budget.is_due()).ok_or_else(near_decoy)?, decoys.radii);
    let basis = basis(&recurrence.within(&radii), text)?;
    _ = writeln!(text, "within {}", joined(&radii, " "));
    let mut cuts = Vec::new();
    for cut in multipliers {
        let exact = |weights: Vec<f64>| weights.into_iter().map(|it| decimal(it).0).collect();
        let cut: Multipliers =
            cut.into_iter().map(|(step, weights)| (step, exact(weights))).collect();
        let steps: Vec<_> =
            cut.iter().map(|(step, it)| format!("{step}:{}", joined(it, ","))).collect();
        _ = writeln!(text, "cut {}", steps.join(" "));
        cuts.push(cut);
    }
    Ok(escapes(query, &basis, &radii, &cuts)?)
}

/// Finds a basis, and writes it down.
fn basis(recurrence: &Recurrence, text: &mut String) -> Result<Basis, Reason> {
    let Modes { forward, inverse, exact, conserved, turns, blocks } = Modes::of(recurrence)?;
    let blocks: Vec<usize> = blocks[turns.len()..].iter().map(|block| block.nrows()).collect();
    _ = writeln!(text, "conserved {conserved}\nblocks {}", joined(&blocks, " "));
    turns.iter().for_each(|turn| _ = writeln!(text, "turn {}", joined(turn, " ")));
    let [forward, inverse] = [("forward", forward, &exact[..]), ("inverse", inverse, &[])].map(
        |(key, matrix, exact)| {
            let row = |i: usize| {
                let entry = |j: usize| match exact.get(i) {
                    Some(law) => (law[j].clone(), law[j].to_string()),
                    None => decimal(matrix[(i, j)]),
                };
                let (values, words): (Vec<Rational>, Vec<String>) =
                    (0..matrix.ncols()).map(entry).unzip();
                let words = words.iter().enumerate().filter(|(j, _)| !values[*j].is_zero());
                *text += key;
                words.for_each(|(j, word)| _ = write!(text, " {j}:{word}"));
                *text += "\n";
                values
            };
            (0..matrix.nrows()).map(row).collect()
        },
    );
    Ok(Basis { forward, inverse, conserved, turns, blocks })
}

/// The float as the kernel will read it, and its text.
fn decimal(value: f64) -> (Rational, String) {
    let text = if value == 0.0 { String::new() } else { format!("{value:e}") };
    (text.parse().unwrap_or_default(), text)
}

fn joined(items: &[impl ToString], between: &str) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(between)
}

fn near_decoy() -> Reason {
    Reason::Recurrence("no weighted sum of the outputs was found that rules out every decoy".into())
}

impl From<Fault> for Reason {
    fn from(fault: Fault) -> Self {
        Self::Recurrence(fault.to_string())
    }
}

impl From<Unsuited> for Reason {
    fn from(why: Unsuited) -> Self {
        Self::Recurrence(format!("the plant's transient cannot be followed: {why}"))
    }
}
