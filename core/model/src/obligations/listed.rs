//! The obligations of evidence about a finite system. Its listing decides them.

use std::sync::Arc;

use crate::{Evidence, Instance, Listing, Obligation, Observer, Problem, Query, Unlisted};

impl Evidence {
    /// These obligations as queries whose conclusion is false, so that whatever overlooks the listing
    /// cannot prove them.
    pub(super) fn listed(
        &self,
        problem: &Problem,
        all: &[Obligation],
    ) -> Result<Vec<Query>, Unlisted> {
        let listing = Some(Arc::new(Listing::new(problem, self.clone())?));
        let mut it = Instance::new(problem);
        let never = it.graph.truth(false);
        let query = |of: &Obligation| it.query(*of, &[], never).part(Query::LISTED);
        Ok(all.iter().map(|of| Query { listing: listing.clone(), ..query(of) }).collect())
    }
}

impl Observer {
    pub(super) const OBLIGATIONS: [Obligation; 5] = [
        Obligation::StartTracked,
        Obligation::OutputsClose,
        Obligation::SecretMasked,
        Obligation::DecoyExists,
        Obligation::StepTracked,
    ];
}
