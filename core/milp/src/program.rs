//! A mixed-integer linear program in exact arithmetic.

use opacert_lp::Linear;
use opacert_model::{Interval, Limits, Rational};

/// A linear form over a program's columns.
pub type Sum = Linear<usize>;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub limits: Limits,
    pub is_binary: bool,
}

/// `sum ≥ 0`, or `sum = 0`.
#[derive(Clone, Debug)]
pub struct Row {
    pub sum: Sum,
    pub is_equality: bool,
}

impl Program {
    pub fn column(&mut self, limits: Limits) -> Sum {
        self.columns.push(Column { limits, is_binary: false });
        Sum::term(self.columns.len() - 1)
    }

    /// A column from 0 to 1.
    pub fn share(&mut self) -> Sum {
        self.column(Interval::between(Rational::ZERO, Rational::ONE).into())
    }

    pub fn binary(&mut self) -> Sum {
        let binary = self.share();
        self.columns.last_mut().expect("it was just added").is_binary = true;
        binary
    }

    pub fn at_least_zero(&mut self, sum: Sum) {
        if self.least(&sum).is_none_or(|least| least.is_negative()) {
            self.rows.push(Row { sum, is_equality: false });
        }
    }

    pub fn equal(&mut self, a: &Sum, b: &Sum) {
        self.rows.push(Row { sum: a.minus(b), is_equality: true });
    }

    /// `sum ≥ 0` where the binary `switch` is 1, and `sum ≥ -reach` where it is 0.
    pub fn at_least_zero_if(&mut self, switch: &Sum, sum: Sum, reach: &Rational) {
        self.at_least_zero(sum.plus(reach, &switch.complement()));
    }

    /// The least value that the columns' limits allow.
    fn least(&self, sum: &Sum) -> Option<Rational> {
        sum.weights.iter().try_fold(sum.constant.clone(), |least, (column, weight)| {
            let Limits { lower, upper } = &self.columns[*column].limits;
            Some(least + weight * if weight.is_positive() { lower } else { upper }.as_ref()?)
        })
    }
}
