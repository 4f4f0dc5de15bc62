//! A certificate that offers many decoys at each step, and selects one when the run is over.

use crate::{Cond, Expr, Graph, Problem, Rational, Variable};

/// The certificate watches the secret run and keeps a memory of it. With the state, `age` and `step`
/// that is z, at which it offers one decoy's state for each live label θ.
///
/// A formula reads any variable that it is not said to depend on as 0.
#[derive(Clone, Debug)]
pub struct Hindsight {
    pub graph: Graph,
    pub symbols: Symbols<Expr>,
    /// What `age` is called, since the problem may have a use for that name.
    pub age_name: String,
    pub memory: Vec<Memory>,
    pub labels: Vec<Label>,
    /// T, an invariant over z. The memory's ranges are part of it.
    pub tracked: Cond,
    /// L, over z and θ. The labels' ranges are part of it.
    pub live: Cond,
    /// d, one formula per state, over z and θ.
    pub decoy: Vec<Expr>,
    /// q, one formula per input, over all the variables. It leads from θ, the parent, to θ⁺.
    pub decoy_input: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Memory {
    pub variable: Variable,
    /// Over the state and `age`.
    pub start: Expr,
    /// Over z, the input and the next `age`.
    pub next: Expr,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub variable: Variable,
    /// π, over z, the input, the next `age` and θ⁺: the label that θ⁺ descends from.
    pub parent: Expr,
    /// σ, over z: the label that serves if the run ends here.
    pub select: Expr,
}

/// Something for each variable of a [`Hindsight`], in the order of their indices.
#[derive(Clone, Debug, Default)]
pub struct Symbols<T> {
    pub state: Vec<T>,
    pub memory: Vec<T>,
    /// The steps since the secret moment in question, and −1 before it; see [`crate::Notion::ages`].
    pub age: T,
    /// It may be used only if the problem has a horizon.
    pub step: T,
    pub labels: Vec<T>,
    pub input: Vec<T>,
    pub age_next: T,
    pub labels_next: Vec<T>,
}

impl<T: Clone> Symbols<T> {
    /// With `each(index)` for each variable.
    pub fn from_fn(
        problem: &Problem,
        [memory, labels]: [usize; 2],
        each: impl FnMut(usize) -> T,
    ) -> Self {
        let mut all = (0..).map(each);
        let mut take = |count| all.by_ref().take(count).collect::<Vec<T>>();
        Self {
            state: take(problem.states.len()),
            memory: take(memory),
            age: take(1).remove(0),
            step: take(1).remove(0),
            labels: take(labels),
            input: take(problem.inputs.len()),
            age_next: take(1).remove(0),
            labels_next: take(labels),
        }
    }

    pub fn by_index(&self) -> Vec<T> {
        let Self { state, memory, age, step, labels, input, age_next, labels_next } = self.clone();
        [state, memory, vec![age, step], labels, input, vec![age_next], labels_next].concat()
    }
}

impl Hindsight {
    /// One to be filled in. Every decoy is the secret run itself, the memory starts at 0 and stays,
    /// each label is its own parent, and 0 is selected.
    pub fn new(problem: &Problem, memory: Vec<Variable>, labels: Vec<Variable>) -> Self {
        let mut graph = Graph::default();
        let counts = [memory.len(), labels.len()];
        let symbols = Symbols::from_fn(problem, counts, |index| graph.variable(index));
        let (zero, always) = (graph.constant(Rational::ZERO), graph.truth(true));
        let memory = memory.into_iter().zip(&symbols.memory);
        let labels = labels.into_iter().zip(&symbols.labels_next);
        Self {
            age_name: "age".into(),
            memory: memory
                .map(|(variable, &next)| Memory { variable, start: zero, next })
                .collect(),
            labels: labels
                .map(|(variable, &parent)| Label { variable, parent, select: zero })
                .collect(),
            tracked: always,
            live: always,
            decoy: symbols.state.clone(),
            decoy_input: symbols.input.clone(),
            graph,
            symbols,
        }
    }

    /// The same value for each variable.
    pub fn filled<T: Clone>(&self, problem: &Problem, value: T) -> Symbols<T> {
        Symbols::from_fn(problem, [self.memory.len(), self.labels.len()], |_| value.clone())
    }

    /// The formulas of the memory's first values, and of its next ones.
    pub fn memory_formulas(&self) -> (Vec<Expr>, Vec<Expr>) {
        self.memory.iter().map(|it| (it.start, it.next)).unzip()
    }

    /// The formulas of the labels' parents, and of their selection.
    pub fn label_formulas(&self) -> (Vec<Expr>, Vec<Expr>) {
        self.labels.iter().map(|it| (it.parent, it.select)).unzip()
    }
}
