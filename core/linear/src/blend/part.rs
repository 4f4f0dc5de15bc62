//! The part of the plant that is blended: all that is linked to the secret. The rest is copied.

use opacert_lp::{Affine, Row};
use opacert_model::{Cond, Problem, Rational};

use crate::groups::linked;
use crate::starts::{Polytope, Starts, pieces};
use crate::tuning::MOST_BLENDED;

/// Its forms are over its own variables: its states, and then its inputs. Each limit is at least zero.
pub struct Part {
    /// Their indices in the problem.
    pub variables: Vec<usize>,
    pub next: Vec<Affine>,
    /// Without what they show of the rest, which cancels in the gap.
    pub outputs: Vec<Affine>,
    pub walls: Vec<Affine>,
    /// The limits of the secret run: the walls, and the window if that is convex.
    pub window: Vec<Affine>,
    pub input_limits: Vec<Affine>,
    pub input_ranges: Vec<(f64, f64)>,
    /// The states that are free at a start, and each state in terms of those.
    pub free: Vec<usize>,
    pub ties: Vec<Affine>,
    /// The width of each variable's range, or a stand-in.
    pub scales: Vec<f64>,
}

/// A limit on the decoy's start, and the least value that it has at a secret start.
pub type Target = Vec<(Affine, Rational)>;

impl Part {
    /// `None` if it is too large, or the decoy cannot give a share of each of its inputs.
    pub fn of(problem: &Problem, starts: &Starts) -> Option<Self> {
        let (graph, size) = (&problem.graph, problem.states.len());
        let all: Vec<_> = problem.states.iter().chain(&problem.inputs).collect();
        let next = problem.dynamics.iter().map(|it| Affine::of(graph, *it));
        let next: Vec<Affine> = next.collect::<Option<_>>()?;
        let convex = |set: Cond| {
            let [piece] = <[_; 1]>::try_from(pieces(graph, set)?).ok()?;
            Some(piece.into_iter().map(|side| side.value).collect::<Vec<_>>())
        };
        let (mut walls, mut input_limits) =
            (convex(problem.sets.state)?, convex(problem.sets.input)?);
        let window = problem.sets.window.and_then(convex).unwrap_or_default();
        for (at, variable) in all.iter().enumerate() {
            let lower = variable.range.lower.iter().map(|end| Affine::term(at).shifted(-end));
            let upper =
                variable.range.upper.iter().map(|end| Affine::term(at).shifted(-end).negated());
            if at < size { &mut walls } else { &mut input_limits }.extend(lower.chain(upper));
        }

        let mentioned = |form: &Affine| form.weights.keys().copied().collect::<Vec<_>>();
        let defining = next.iter().enumerate().chain(starts.ties.values.iter().enumerate());
        let common = starts.common[0].rows.iter();
        let links = (walls.iter().chain(&window).chain(&input_limits).map(mentioned))
            .chain(defining.map(|(state, form)| [mentioned(form), vec![state]].concat()))
            .chain(common.map(|row| row.weights.keys().map(|at| starts.rest[*at]).collect()));
        let variables = linked(starts.involved.iter().copied(), links.collect());
        let (states, inputs) = variables.split_at(variables.partition_point(|it| *it < size));
        let is_free = |it: &usize| !problem.observed[it - size] && all[*it].values.is_none();
        if inputs.is_empty() || !inputs.iter().all(is_free) || variables.len() > MOST_BLENDED.0 {
            return None;
        }

        let scale = |it: &usize| {
            let (lower, upper) = all[*it].range.to_f64();
            Some(upper - lower).filter(|width| width.is_normal()).unwrap_or(1.0)
        };
        let own = |form: &Affine| form.restricted(&variables);
        let limits = |forms: &[Affine]| -> Vec<Affine> {
            forms.iter().map(own).filter(|it| it.as_constant().is_none()).collect()
        };
        let outputs = problem.outputs.iter().map(|it| Some(own(&Affine::of(graph, it.value)?)));
        let this = Self {
            next: states.iter().map(|it| own(&next[*it])).collect(),
            outputs: outputs.collect::<Option<_>>()?,
            window: [limits(&walls), limits(&window)].concat(),
            walls: limits(&walls),
            input_limits: limits(&input_limits),
            input_ranges: inputs.iter().map(|it| all[*it].range.to_f64()).collect(),
            free: (0..states.len()).filter(|at| starts.ties.free.contains(&states[*at])).collect(),
            ties: states.iter().map(|it| own(&starts.ties.values[*it])).collect(),
            scales: variables.iter().map(scale).collect(),
            variables,
        };
        let forms = this.outputs.len() + this.window.len() + this.input_limits.len();
        (forms <= MOST_BLENDED.1).then_some(this)
    }

    pub fn states(&self) -> usize {
        self.next.len()
    }

    /// A form over these of the problem's states, as one over its own. `None` if it is about the rest.
    pub fn placed(&self, form: &Affine, states: &[usize]) -> Option<Affine> {
        form.renamed(|at| self.variables.binary_search(&states[at]).ok())
    }

    /// Bounds a form from above at the secret starts of a cell.
    pub fn most_at_the_start(&self, starts: &Starts, cell: &Polytope, form: &Affine) -> Rational {
        let form = form.composed(&self.ties);
        let most = |(states, within): (&Vec<usize>, &Polytope)| {
            let weight = |state| self.variables.binary_search(state).map(|at| form.weight(at));
            let own = states.iter().map(|it| weight(it).unwrap_or_default()).enumerate();
            within.range_of(&own.collect()).upper
        };
        most((&starts.involved, cell)) + most((&starts.rest, &starts.common[0])) + &form.constant
    }

    /// What takes the decoys of a cell into a piece of the non-secret starts.
    pub fn target(&self, starts: &Starts, cell: &Polytope, piece: &Polytope) -> Option<Target> {
        let common =
            starts.common[0].inequalities().filter_map(|it| self.placed(&it, &starts.rest));
        let own = piece.inequalities().map(|limit| {
            let downhill: Vec<f64> =
                (0..cell.bounds.len()).map(|at| -limit.weight(at).to_f64()).collect();
            let least = limit.exactly_at(&cell.farthest(&downhill)?);
            Some((self.placed(&limit, &starts.involved)?, least))
        });
        own.chain(common.map(|limit| Some((limit, Rational::ZERO)))).collect()
    }
}

/// The form with these values for its variables, and `one` for what its constant multiplies.
pub fn combined(form: &Affine, values: &[Row], one: &Row) -> Row {
    let mut row = Row::default();
    row.add(form.constant.to_f64(), one);
    form.weights.iter().for_each(|(at, weight)| row.add(weight.to_f64(), &values[*at]));
    row
}
