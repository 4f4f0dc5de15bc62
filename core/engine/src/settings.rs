//! What a user may choose. None of it can change what a verdict means.

use std::{collections::BTreeMap, num::NonZeroUsize, thread};

use opacert_abi::Parameters;
use opacert_model::{Catalogue, FiniteSystem, LinearSystem, Problem};
use opacert_outcome::Assurance;

const LINEAR_LEARNER: &str = "lti";
const FINITE_LEARNER: &str = "finite";
const GENERAL_LEARNERS: [&str; 3] = ["polyhedral", "flowpipe", "neural"];
/// It follows the first of those, whose barriers are easier to read than a plan.
const BLENDING_LEARNER: &str = "blend";
/// It follows the second, whose decoys are formulas too.
pub(crate) const LISTING_LEARNER: &str = "catalogue";

#[derive(Clone, Debug)]
pub struct Settings {
    pub seed: u64,
    /// With one thread, a result depends on the seed alone.
    pub threads: NonZeroUsize,
    /// The solvers that cross-check. If empty, two of those that are installed.
    pub solvers: Vec<String>,
    /// The learners that propose certificates. If empty, `polyhedral`, `flowpipe` and `neural`,
    /// after `lti` if the plant is linear and `finite` if it has finitely many starts and inputs.
    /// Any other plant also gets `catalogue`, if it can have one.
    pub learners: Vec<String>,
    /// The strategy that places breakpoints for the solvers. By default `adaptive`.
    pub pwl: Option<String>,
    pub assurance: Assurance,
    /// Each plugin's settings, by its name.
    pub plugins: BTreeMap<String, Parameters>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            threads: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            solvers: Vec::new(),
            learners: Vec::new(),
            pwl: None,
            assurance: Assurance::Exact,
            plugins: BTreeMap::new(),
        }
    }
}

impl Settings {
    pub(crate) fn learners_for(&self, problem: &Problem) -> Vec<&str> {
        if !self.learners.is_empty() {
            return self.learners.iter().map(String::as_str).collect();
        }
        let linear = LinearSystem::of(problem).is_ok().then_some(LINEAR_LEARNER);
        let finite = FiniteSystem::of(problem).is_ok().then_some(FINITE_LEARNER);
        let has_none = linear.or(finite).or(Catalogue::obstacle(problem)).is_some();
        let [first, second, last] = GENERAL_LEARNERS;
        let leading = [linear, finite, Some(first), linear.and(Some(BLENDING_LEARNER))];
        let others = [Some(second), (!has_none).then_some(LISTING_LEARNER), Some(last)];
        leading.into_iter().chain(others).flatten().collect()
    }

    /// The settings given for a plugin, if any.
    pub fn of_plugin(&self, name: &str) -> Parameters {
        self.plugins.get(name).cloned().unwrap_or_default()
    }
}
