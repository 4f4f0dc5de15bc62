//! Exact sparse elimination: one solution of many equations, or all solutions of a few.

use std::collections::BTreeMap;

use opacert_model::Rational;

use crate::{Affine, Row};

/// Solves `row = 0` for all rows. An unknown that they leave open keeps its guess, and a row
/// that contradicts those eliminated before it is passed over: the caller checks the result.
pub fn solve_equations(rows: Vec<Row<Rational>>, mut guess: Vec<Rational>) -> Vec<Rational> {
    let as_equation = |row: Row<Rational>| Affine::from_iter(row.weights).shifted(row.constant);
    let mut open: Vec<Affine> = rows.into_iter().map(as_equation).collect();
    let mut uses = vec![0usize; guess.len()];
    open.iter().flat_map(|it| it.weights.keys()).for_each(|unknown| uses[*unknown] += 1);

    // Markowitz's rule keeps the equations sparse: the shortest, for its rarest unknown.
    let mut solved = Vec::new();
    while let Some(shortest) = (0..open.len()).min_by_key(|index| open[*index].weights.len()) {
        let equation = open.swap_remove(shortest);
        equation.weights.keys().for_each(|unknown| uses[*unknown] -= 1);
        let Some(&unknown) = equation.weights.keys().min_by_key(|it| uses[**it]) else { continue };
        for other in open.iter_mut().filter(|other| other.weights.contains_key(&unknown)) {
            other.weights.keys().for_each(|unknown| uses[*unknown] -= 1);
            other.add(&-(&other.weights[&unknown] / &equation.weights[&unknown]), &equation);
            other.weights.keys().for_each(|unknown| uses[*unknown] += 1);
        }
        solved.push((unknown, equation));
    }
    for (unknown, Affine { mut weights, constant }) in solved.into_iter().rev() {
        let pivot = weights.remove(&unknown).expect("it is solved for one of its unknowns");
        let known: Rational = weights.iter().map(|(index, weight)| weight * &guess[*index]).sum();
        guess[unknown] = -(known + constant) / pivot;
    }
    guess
}

/// A sparse vector.
pub type Vector = BTreeMap<usize, Rational>;

/// Homogeneous equations in reduced form. Each is solved for its unknown of the highest index.
#[derive(Default)]
pub struct Equations {
    /// Each solved unknown in terms of those that are free.
    solved: BTreeMap<usize, Affine>,
}

impl Equations {
    fn reduced(&self, weights: &Vector) -> Affine {
        weights.iter().fold(Affine::default(), |rest, (unknown, weight)| {
            rest.plus(weight, self.solved.get(unknown).unwrap_or(&Affine::term(*unknown)))
        })
    }

    /// Whether the vector is a combination of the equations' weights.
    pub fn spans(&self, weights: &Vector) -> bool {
        self.reduced(weights).weights.is_empty()
    }

    /// Adds `weights · unknowns = 0`.
    pub fn add(&mut self, weights: &Vector) {
        let mut rest = self.reduced(weights);
        let Some((unknown, pivot)) = rest.weights.pop_last() else { return };
        let value = rest.scaled(&(-Rational::ONE / pivot));
        let users = self.solved.values_mut().filter(|other| other.weights.contains_key(&unknown));
        users.for_each(|other| *other = other.replacing(unknown, &value));
        self.solved.insert(unknown, value);
    }

    /// An unknown in terms of those that are free.
    pub fn solution(&self, unknown: usize) -> Vector {
        self.reduced(&Affine::term(unknown).weights).weights
    }
}
