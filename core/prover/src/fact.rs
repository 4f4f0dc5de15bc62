//! Facts, each with the step that derives it and the assumptions that it needs.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use opacert_kernel::rules::{self, Line, Side};
use opacert_kernel::{Formula, Inequality, Linear, Statement, Table, Term};
use opacert_lp::Row;
use opacert_model::Rational;
use opacert_numeric::decimal::shortest;

use crate::number::Number;

const WORDS: usize = 16;
/// No branch has more assumptions.
pub const MAX_DEPTH: usize = 64 * WORDS - 1;

/// A set of open assumptions, by their depth from 1.
#[derive(Clone, Copy, Default)]
pub struct Depths([u64; WORDS]);

impl Depths {
    pub fn contains(&self, depth: usize) -> bool {
        self.0[depth / 64] >> (depth % 64) & 1 == 1
    }

    /// Zero if it is empty.
    pub fn deepest(&self) -> usize {
        let last = self.0.iter().rposition(|word| *word != 0);
        last.map_or(0, |word| 64 * word + self.0[word].ilog2() as usize)
    }
}

/// A sum, exactly and as a row of a relaxation.
pub struct Form {
    pub exact: Linear,
    pub row: Row<f64>,
}

/// sign × `form` ≥ `least`, which stands for its shortest decimal.
pub struct Claim {
    pub form: Arc<Form>,
    pub side: Side,
    pub least: f64,
}

/// How a line is shown to keep to its side of a curve.
pub enum Argument {
    Range,
    Secant,
    Tangent(Rational),
}

/// The kernel's rules. The facts that a step cites are beside it, in the kernel's order.
#[derive(Default)]
pub enum Rule {
    Given,
    /// At depth 0, a [stand-in](Fact::stand_in).
    Assume(usize),
    /// Cites the assumption and the contradiction.
    Close(usize),
    Part,
    Resolve,
    Define(Term),
    Reflect(Term),
    Whole(Linear),
    Unfold(Term),
    Equate(Vec<Term>),
    Rewrite,
    /// Cites one fact per multiplier, and then the bounds that must be in scope.
    Sum(Option<Claim>, Vec<Number>),
    /// The chord of the `term` that is the larger of `base` and `base + gap`.
    Chord {
        term: Term,
        slope: f64,
        base: Arc<Form>,
        gap: Arc<Form>,
    },
    Product,
    Square(Linear),
    Multiple(Linear),
    Line(Box<(Line, Argument)>),
    Slope([Term; 2], Side, Box<Rational>),
    Parabola(Term, Side),
    Limit(Term, Side),
    Rise([Term; 2], Side),
    /// No step: stands for all that it cites.
    #[default]
    Bundle,
}

#[derive(Default)]
pub struct Step {
    pub rule: Rule,
    pub cited: Vec<Fact>,
    pub depths: Depths,
    /// Most facts are only ever used as floats, so this is worked out when it is asked for.
    statement: OnceLock<Statement>,
}

/// The default cites nothing and states nothing.
#[derive(Clone, Default)]
pub struct Fact(Arc<Step>);

impl Deref for Fact {
    type Target = Step;

    fn deref(&self) -> &Step {
        &self.0
    }
}

impl Fact {
    /// For a `Sum` with a claim, a `Chord`, and the steps that state nothing.
    pub fn lazy(rule: Rule, cited: Vec<Self>) -> Self {
        let mut depths = Depths::default();
        for fact in &cited {
            depths.0.iter_mut().zip(fact.depths.0).for_each(|(word, more)| *word |= more);
        }
        match rule {
            Rule::Assume(depth) => depths.0[depth / 64] |= 1 << (depth % 64),
            Rule::Close(depth) => depths.0[depth / 64] &= !(1 << (depth % 64)),
            _ => {}
        }
        Self(Arc::new(Step { rule, cited, depths, statement: OnceLock::new() }))
    }

    pub fn new(rule: Rule, cited: Vec<Self>, statement: Statement) -> Self {
        let fact = Self::lazy(rule, cited);
        fact.statement.get_or_init(|| statement);
        fact
    }

    pub fn of(rule: Rule, cited: Vec<Self>, inequality: Inequality) -> Self {
        Self::new(rule, cited, Statement::Inequality(inequality))
    }

    pub fn assume(depth: usize, statement: Statement) -> Self {
        Self::new(Rule::Assume(depth), Vec::new(), statement)
    }

    /// What a relaxation has in the place of a bound that is not known, since its columns need two.
    /// It is an assumption that is never closed, so nothing that follows from it is of any use.
    pub fn stand_in(bound: Inequality) -> Self {
        Self::assume(0, Statement::Inequality(bound))
    }

    /// Whether it rests on no stand-in.
    pub fn is_real(&self) -> bool {
        !self.depths.contains(0)
    }

    /// The opposite of this assumption, which has led to the contradiction.
    pub fn close(&self, contradiction: Self) -> Self {
        let rule = Rule::Close(self.depths.deepest());
        Self::new(rule, vec![self.clone(), contradiction], self.statement().opposite())
    }

    pub fn part(&self, table: &Table, part: Formula) -> Self {
        Self::new(Rule::Part, vec![self.clone()], table.statement(part))
    }

    /// The parts of a conjunction, or else the fact itself.
    pub fn parts(&self, table: &Table) -> Vec<Self> {
        match self.statement() {
            Statement::All(parts) => parts.iter().map(|part| self.part(table, *part)).collect(),
            _ => vec![self.clone()],
        }
    }

    /// The parts that are inequalities, and the others.
    pub fn sorted_parts(&self, table: &Table) -> (Vec<Self>, Vec<Self>) {
        let is_inequality = |part: &Self| matches!(part.statement(), Statement::Inequality(_));
        self.parts(table).into_iter().partition(is_inequality)
    }

    pub fn resolve(&self, table: &Table, denials: Vec<Self>) -> Self {
        let statements: Vec<_> = denials.iter().map(Self::statement).collect();
        let left = rules::resolve(table, self.statement(), &statements);
        let cited = [vec![self.clone()], denials].concat();
        Self::new(Rule::Resolve, cited, left.expect("each denial is of an alternative"))
    }

    /// The contradiction when every alternative is denied.
    pub fn exhausted(&self, denials: Vec<Self>) -> Self {
        Self::of(Rule::Resolve, [vec![self.clone()], denials].concat(), Inequality::contradiction())
    }

    pub fn define(table: &Table, term: Term) -> Option<Self> {
        Some(Self::new(Rule::Define(term), Vec::new(), rules::define(table, term).ok()?))
    }

    /// `stated`, from weighted premises and with the help of bounds.
    pub fn sum(stated: Inequality, premises: Vec<(Rational, Self)>, bounds: Vec<Self>) -> Self {
        let (multipliers, mut cited): (Vec<Number>, Vec<Self>) = premises
            .into_iter()
            .map(|(multiplier, fact)| (Number::Exact(multiplier.into()), fact))
            .unzip();
        cited.extend(bounds);
        Self::of(Rule::Sum(None, multipliers), cited, stated)
    }

    /// The weighted sum of the premises.
    pub fn combination(premises: Vec<(Rational, Self)>) -> Self {
        let parts = premises.iter().map(|(weight, fact)| (weight, &fact.inequality().value));
        let value = Linear::sum(parts, Rational::ZERO);
        let strict = premises.iter().any(|(_, fact)| fact.inequality().strict);
        Self::sum(Inequality { value, strict }, premises, Vec::new())
    }

    /// Their plain sum.
    pub fn total(premises: impl IntoIterator<Item = Self>) -> Self {
        Self::combination(premises.into_iter().map(|fact| (Rational::ONE, fact)).collect())
    }

    pub fn scaled(&self, factor: Rational) -> Self {
        if factor == Rational::ONE {
            self.clone()
        } else {
            Self::combination(vec![(factor, self.clone())])
        }
    }

    pub fn product(&self, table: &Table, other: &Self) -> Option<Self> {
        let product = rules::product(table, [self.inequality(), other.inequality()]).ok()?;
        Some(Self::of(Rule::Product, vec![self.clone(), other.clone()], product))
    }

    pub fn square(table: &Table, value: Linear) -> Option<Self> {
        let square = rules::square(table, &value).ok()?;
        Some(Self::of(Rule::Square(value), Vec::new(), square))
    }

    /// The halves of an equality times a term.
    pub fn multiples(table: &Table, halves: &[Self; 2], term: Term) -> Option<[Self; 2]> {
        let times = |factor: Linear| {
            let product = rules::multiple(table, halves.each_ref().map(Self::inequality), &factor);
            Some(Self::of(Rule::Multiple(factor), halves.to_vec(), product.ok()?))
        };
        Some([times(term.into())?, times(Linear::from(term).negated())?])
    }

    /// Equal only for the same step.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub fn statement(&self) -> &Statement {
        self.statement.get_or_init(|| {
            Statement::Inequality(Inequality::at_least_zero(match &self.rule {
                Rule::Sum(Some(Claim { form, side, least }), _) => {
                    signed(*side, &form.exact).shifted(-shortest(*least))
                }
                Rule::Chord { term, slope, base, gap } => {
                    let slope = shortest(*slope);
                    let below = -self.cited[0].least_of(&gap.exact, Side::Above);
                    let above = -self.cited[1].least_of(&gap.exact, Side::Below);
                    let lift = (&slope * below).max((Rational::ONE - &slope) * above);
                    base.exact.plus(&slope, &gap.exact).minus(&(*term).into()).shifted(lift)
                }
                _ => unreachable!("the step was made with its statement"),
            }))
        })
    }

    /// # Panics
    /// If the fact is something else.
    pub fn inequality(&self) -> &Inequality {
        match self.statement() {
            Statement::Inequality(inequality) => inequality,
            _ => panic!("the fact is not an inequality"),
        }
    }

    /// Those of a disjunction.
    pub fn alternatives(&self) -> &[Formula] {
        let Statement::Any(alternatives) = self.statement() else { panic!("it is no disjunction") };
        alternatives
    }

    /// The terms of an inequality.
    pub fn terms(&self) -> impl DoubleEndedIterator<Item = Term> + ExactSizeIterator + Clone {
        self.inequality().value.terms().iter().map(|(term, _)| *term)
    }

    /// The least of sign × `value`, for a fact that is a bound on it.
    pub fn least_of(&self, value: &Linear, side: Side) -> Rational {
        match &self.rule {
            Rule::Sum(Some(claim), _) => shortest(claim.least),
            _ => side.sign() * &value.constant - &self.inequality().value.constant,
        }
    }
}

pub const SIDES: [Side; 2] = [Side::Above, Side::Below];

pub fn sign_of(side: Side) -> f64 {
    if side == Side::Above { 1.0 } else { -1.0 }
}

pub fn signed(side: Side, value: &Linear) -> Linear {
    if side == Side::Above { value.clone() } else { value.negated() }
}

/// The side on which an inequality bounds a term that has this weight in it.
pub fn side_of(weight: &Rational) -> Side {
    if weight.is_positive() { Side::Above } else { Side::Below }
}
