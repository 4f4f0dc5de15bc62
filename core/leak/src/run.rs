//! Simulates runs that need not be allowed: a state is put back within its bounds, at a price.

use opacert_model::Witness;
use opacert_plant::{Trace, floats};

use crate::system::{Branching, Formulas, Role, Set, System, counted};
use crate::tuning::ROUNDING;

/// The branches that a run takes at each step.
pub struct Pattern {
    pub steps: Vec<Vec<f64>>,
    pub outputs: Vec<Vec<f64>>,
}

impl Pattern {
    pub fn of(system: &System, run: &Trace) -> Self {
        let of = |formulas: &Branching, steps| {
            (0..steps).map(|step| formulas.switches_at(&system.point_of(run, step))).collect()
        };
        Self { steps: of(&system.step, run.steps()), outputs: of(&system.outputs, run.steps() + 1) }
    }
}

/// Formulas with the point to evaluate them at, and their guards if their branches are held.
pub struct Applied<'a> {
    pub formulas: &'a Formulas,
    pub point: Vec<f64>,
    pub guards: Option<&'a Set>,
}

impl Branching {
    pub fn applied(&self, mut point: Vec<f64>, switches: Option<&Vec<f64>>) -> Applied<'_> {
        match switches.filter(|switches| !switches.is_empty()) {
            Some(switches) => {
                point.extend(switches);
                Applied { formulas: &self.held, point, guards: Some(&self.guards) }
            }
            None => Applied { formulas: &self.free, point, guards: None },
        }
    }
}

impl Applied<'_> {
    /// The values, and the breach of the guards.
    fn evaluate(&self, system: &System) -> (Vec<f64>, f64) {
        let breach = |guards: &Set| guards.breach_of_formulas(&self.point);
        system.charge(60 + 4 * (self.formulas.size + self.guards.map_or(0, Set::size)) as u64);
        (self.formulas.values(&self.point), self.guards.map_or(0.0, breach))
    }
}

impl System {
    /// The state and the input at a step. The last has zeros for an input.
    pub fn point_of(&self, run: &Trace, step: usize) -> Vec<f64> {
        self.point(&run.states[step], run.inputs.get(step).map_or(&[], Vec::as_slice))
    }

    fn point(&self, state: &[f64], input: &[f64]) -> Vec<f64> {
        let mut point = Vec::with_capacity(self.domains.len());
        point.extend(state.iter().chain(input));
        point.resize(self.domains.len(), 0.0);
        point
    }

    /// The next state, put back within the role's bounds, and by how much the step is not allowed.
    pub fn advance(
        &self,
        role: &Role,
        (state, input): (&[f64], &[f64]),
        switches: Option<&Vec<f64>>,
    ) -> (Vec<f64>, f64) {
        let point = self.point(state, input);
        let mut breach = self.inputs.breach(&point);
        let (mut next, of_guards) = self.step.applied(point, switches).evaluate(self);
        for ((value, domain), bounds) in next.iter_mut().zip(&self.domains).zip(&role.stays.bounds)
        {
            let kept = domain.nearest(*value, *bounds);
            breach += counted((kept - *value).abs() / domain.scale());
            *value = kept;
        }
        breach += of_guards + role.stays.breach(&next);
        (next, breach)
    }

    pub fn output(&self, state: &[f64], switches: Option<&Vec<f64>>) -> (Vec<f64>, f64) {
        self.outputs.applied(self.point(state, &[]), switches).evaluate(self)
    }

    /// The run under a rule for its inputs, and the breach that each of its states adds.
    pub fn simulate(
        &self,
        role: &Role,
        (start, steps): (Vec<f64>, usize),
        held: Option<&Pattern>,
        mut input: impl FnMut(usize, &[f64]) -> Vec<f64>,
    ) -> (Trace, Vec<f64>) {
        let mut breaches = vec![role.stays.breach(&start)];
        let mut run = Trace::starting_at(start);
        for step in 0..=steps {
            let state = &run.states[step];
            let (output, breach) = self.output(state, held.map(|held| &held.outputs[step]));
            run.outputs.push(output);
            breaches[step] += breach;
            if step < steps {
                let input = input(step, state);
                let switches = held.map(|held| &held.steps[step]);
                let (next, breach) = self.advance(role, (state, &input), switches);
                run.inputs.push(input);
                run.states.push(next);
                breaches.push(breach);
            }
        }
        (run, breaches)
    }

    /// The secret run with this start and these inputs.
    pub fn replay(&self, start: &[f64], inputs: &[Vec<f64>]) -> (Trace, Vec<f64>) {
        let input = |step: usize, _: &[f64]| inputs[step].clone();
        self.simulate(&self.secret, (start.to_vec(), inputs.len()), None, input)
    }

    pub fn replay_witness(&self, witness: &Witness) -> Trace {
        let inputs: Vec<_> = witness.inputs.iter().map(|input| floats(input)).collect();
        self.replay(&floats(&witness.start), &inputs).0
    }

    /// Puts inputs back on their levels. Each step makes up for the errors before it.
    pub fn round_to_levels(&self, inputs: &mut [Vec<f64>]) {
        for (index, (domain, bounds)) in self.input_domains().enumerate() {
            let mut owed = 0.0;
            for value in inputs.iter_mut().map(|input| &mut input[index]) {
                let level = domain.nearest(*value + owed, bounds);
                owed += *value - level;
                if owed.abs() < ROUNDING * domain.scale() {
                    owed = 0.0;
                }
                *value = level;
            }
        }
    }
}
