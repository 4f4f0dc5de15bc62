//! What a user may choose. None of it can change what a verdict means.

use std::{collections::BTreeMap, num::NonZeroUsize, thread};

use opacert_abi::Parameters;
use opacert_model::{Catalogue, FiniteSystem, LinearSystem, Problem};
use opacert_outcome::Assurance;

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
        let (is_linear, is_finite) =
            (LinearSystem::of(problem).is_ok(), FiniteSystem::of(problem).is_ok());
        let learners = [
            ("lti", is_linear),
            ("finite", is_finite),
            ("polyhedral", true),
            // A barrier is easier to read than its plan.
            ("blend", is_linear),
            ("flowpipe", true),
            // A flowpipe's decoys are formulas, which are easier to read than its list.
            (LISTING_LEARNER, !is_linear && !is_finite && Catalogue::obstacle(problem).is_none()),
            ("neural", true),
        ];
        learners.into_iter().filter_map(|(name, applies)| applies.then_some(name)).collect()
    }

    /// The settings given for a plugin, if any.
    pub fn of_plugin(&self, name: &str) -> Parameters {
        self.plugins.get(name).cloned().unwrap_or_default()
    }
}
