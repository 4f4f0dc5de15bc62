//! Exact sparse elimination, which turns a basis found in floats into exact numbers.

use opacert_model::Rational;

use crate::{Linear, Row};

/// Solves `row = 0` for all rows. An unknown that they leave open keeps its guess, and a row
/// that contradicts those eliminated before it is passed over: the caller checks the result.
pub fn solve_equations(rows: Vec<Row<Rational>>, mut guess: Vec<Rational>) -> Vec<Rational> {
    let as_equation = |row: Row<Rational>| Linear {
        weights: row.weights.into_iter().filter(|(_, weight)| !weight.is_zero()).collect(),
        constant: row.constant,
    };
    let mut open: Vec<Linear<usize>> = rows.into_iter().map(as_equation).collect();
    let mut uses = vec![0usize; guess.len()];
    open.iter()
        .flat_map(|equation| equation.weights.keys())
        .for_each(|unknown| uses[*unknown] += 1);

    let mut solved = Vec::new();
    while let Some(shortest) = (0..open.len()).min_by_key(|index| open[*index].weights.len()) {
        let mut equation = open.swap_remove(shortest);
        equation.weights.keys().for_each(|unknown| uses[*unknown] -= 1);
        let rarest = equation.weights.keys().copied().min_by_key(|unknown| uses[*unknown]);
        let Some((unknown, pivot)) =
            rarest.and_then(|rarest| equation.weights.remove_entry(&rarest))
        else {
            continue;
        };
        for other in &mut open {
            let Some(weight) = other.weights.remove(&unknown) else { continue };
            let factor = weight / &pivot;
            other.constant -= &factor * &equation.constant;
            for (index, weight) in &equation.weights {
                let old = other.weights.remove(index).inspect(|_| uses[*index] -= 1);
                let new = old.unwrap_or_default() - &factor * weight;
                if !new.is_zero() {
                    other.weights.insert(*index, new);
                    uses[*index] += 1;
                }
            }
        }
        solved.push((unknown, pivot, equation));
    }
    for (unknown, pivot, rest) in solved.into_iter().rev() {
        let known: Rational =
            rest.weights.iter().map(|(index, weight)| weight * &guess[*index]).sum();
        guess[unknown] = -(known + rest.constant) / pivot;
    }
    guess
}
