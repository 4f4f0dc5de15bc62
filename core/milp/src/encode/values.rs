//! A column for each atom, and the rows that tie it to its parts.

use opacert_model::{Cond, Expr, Function, Interval, Node, Rational};

use super::Encoder;
use super::needs::Need;
use crate::mesh::Cutter;
use crate::normal::Form;
use crate::program::Sum;
use crate::relaxation::{Bend, Relaxation, Truth};

/// Beyond so many values, a solver's tolerance on the highest digit of a floor would hide the lowest.
const MOST_STEPS: i64 = 1 << 16;

impl Encoder<'_> {
    pub(super) fn atom(&mut self, atom: Expr, need: Need, cutter: &mut Cutter) {
        let terms = self.terms;
        let node = terms.graph.node(atom.0);
        let parts = match node {
            Node::Max(parts) => terms.contenders(terms.forms(parts)),
            _ => Vec::new(),
        };
        if let [only] = &parts[..] {
            self.sums.insert(atom, self.sum(only));
            return;
        }
        let column = self.out.program.columns.len();
        let value = self.out.program.column(terms.limits(&Form::term(atom)));
        self.sums.insert(atom, value.clone());
        match node {
            Node::Variable(index) => self.out.variables.push((*index, column)),
            Node::Hold(held) => self.out.program.equal(&value, &self.sum(&terms.form(*held))),
            Node::Max(_) => self.maximum(atom, &parts, need),
            Node::If(test, a, b) => self.choice(&value, *test, [*a, *b].map(|it| terms.form(it))),
            Node::Product(a, b) => self.product(atom, [*a, *b].map(|it| terms.form(it))),
            Node::Apply(Function::Floor, x) => self.floor(atom, &terms.form(*x)),
            Node::Apply(function, x) => self.function(atom, function, &terms.form(*x), cutter),
            _ => {}
        }
    }

    fn maximum(&mut self, atom: Expr, parts: &[Form], need: Need) {
        let value = self.sums[&atom].clone();
        for part in parts {
            self.out.program.at_least_zero(value.minus(&self.sum(part)));
        }
        match parts {
            _ if !need.capped => {}
            [a, b] => {
                let first = self.out.program.binary();
                for (taken, this, other) in [(first.clone(), a, b), (first.complement(), b, a)] {
                    self.require_if(
                        &taken,
                        self.sum(this).minus(&value),
                        self.terms.lead(other, this),
                    );
                }
            }
            _ => {
                let mut chosen = Sum::constant(Rational::ZERO);
                for part in parts {
                    let (this, reach) =
                        (self.out.program.binary(), self.terms.lead(&Form::term(atom), part));
                    self.require_if(&this, self.sum(part).minus(&value), reach);
                    chosen = chosen.plus(&Rational::ONE, &this);
                }
                self.out.program.equal(&chosen, &Sum::constant(Rational::ONE));
            }
        }
    }

    fn choice(&mut self, value: &Sum, test: Cond, [then, otherwise]: [Form; 2]) {
        let first = self.out.program.binary();
        let branches = [
            (first.complement(), self.terms.opposites[&test], &otherwise, &then),
            (first, test, &then, &otherwise),
        ];
        for (taken, test, this, other) in branches {
            self.out.program.at_least_zero(self.indicators[&(test, false)].minus(&taken));
            let excess = self.sum(this).minus(value);
            self.require_if(&taken, excess.negated(), self.terms.lead(this, other));
            self.require_if(&taken, excess, self.terms.lead(other, this));
        }
    }

    /// A whole number, by its binary digits, within 1 below the argument. At a jump it may take both values.
    fn floor(&mut self, atom: Expr, argument: &Form) {
        self.out.is_exact = false;
        let value = self.sums[&atom].clone();
        let rest = self.sum(argument).minus(&value);
        self.out.program.at_least_zero(rest.complement());
        self.out.program.at_least_zero(rest);
        let range = self.terms.range(&Form::term(atom));
        let Some(range) = range.filter(|it| it.width() < MOST_STEPS.into()) else { return };
        let (least, mut digit) = (range.lower.floor(), Rational::ONE);
        let mut whole = Sum::constant(least.clone());
        while &least + &digit <= range.upper {
            whole = whole.plus(&digit, &self.out.program.binary());
            digit = digit * Rational::from(2);
        }
        self.out.program.equal(&value, &whole);
    }

    fn function(&mut self, atom: Expr, function: &Function, argument: &Form, cutter: &mut Cutter) {
        self.out.is_exact = false;
        let Some(span) = self.terms.range(argument) else { return };
        let (value, argument) = (self.sums[&atom].clone(), self.sum(argument));
        let envelope = match self.out.mesh.envelopes.get(&(atom, 0)) {
            Some(known) => Some(known.clone()),
            // Along a witness's run, an argument is a constant that is known to many digits.
            None if span.width().to_f64() <= 1e-12 * span.middle().to_f64().abs() => None,
            None => cutter.first_envelope(function, &span),
        };
        let Some(envelope) = envelope else { return };
        envelope.enforce(&mut self.out.program, &argument, &value);
        self.out.mesh.envelopes.insert((atom, 0), envelope);
        let truth = Truth::Apply(function.into(), argument.clone());
        self.relax(atom, truth, vec![Bend { function: function.clone(), span, argument }]);
    }

    /// McCormick's four planes. Once refined, also `4ab = (a + b)² − (a − b)²`, with both factors
    /// mapped to [−1, 1] and an envelope for each square.
    fn product(&mut self, atom: Expr, factors: [Form; 2]) {
        self.out.is_exact = false;
        let [Some(range_a), Some(range_b)] = factors.each_ref().map(|it| self.terms.range(it))
        else {
            return;
        };
        let (value, [a, b]) = (self.sums[&atom].clone(), factors.map(|factor| self.sum(&factor)));
        // The product of the factors' distances from a point.
        let from =
            |x: &Rational, y: &Rational| value.clone().plus(&-y, &a).plus(&-x, &b).shifted(x * y);
        self.out.program.at_least_zero(from(&range_a.lower, &range_b.lower));
        self.out.program.at_least_zero(from(&range_a.upper, &range_b.upper));
        self.out.program.at_least_zero(from(&range_a.lower, &range_b.upper).negated());
        self.out.program.at_least_zero(from(&range_a.upper, &range_b.lower).negated());
        let area = range_a.width() * range_b.width();
        if area.is_zero() {
            return;
        }
        let centred = |factor: &Sum, range: &Interval| {
            factor.clone().shifted(-range.middle()).scaled(&(Rational::from(2) / range.width()))
        };
        let bends = [Rational::ONE, -Rational::ONE].map(|sign| Bend {
            function: Function::Power(2.into()),
            span: Interval::between((-2).into(), 2.into()),
            argument: centred(&a, &range_a).plus(&sign, &centred(&b, &range_b)),
        });
        let envelopes = [0, 1].map(|it| self.out.mesh.envelopes.get(&(atom, it)));
        if let [Some(plus), Some(minus)] = envelopes {
            let squares = [(plus, &bends[0]), (minus, &bends[1])].map(|(envelope, bend)| {
                let square = self.out.program.column(bend.span.squared().into());
                envelope.enforce(&mut self.out.program, &bend.argument, &square);
                square
            });
            let difference = squares[0].minus(&squares[1]).scaled(&(area / Rational::from(16)));
            self.out.program.equal(&from(&range_a.middle(), &range_b.middle()), &difference);
        }
        self.relax(atom, Truth::Product(a, b), bends.into());
    }

    fn relax(&mut self, atom: Expr, truth: Truth, bends: Vec<Bend>) {
        let size = self.terms.range(&Form::term(atom)).map_or(1.0, |range| range.width().to_f64());
        let value = self.sums[&atom].clone();
        self.out.relaxations.push(Relaxation { atom, bends, value, truth, size });
    }
}
