//! Which terms are worth tuning. A large plant has hundreds, and few of them matter.

use nalgebra::DVector;
use opacert_plant::Run;
use opacert_synthesis::Meter;

use super::objective::Objective;
use crate::decoy::{Form, Ground, Term};
use crate::rollout::Rollout;

/// The most terms that are added at once, to the start and to the inputs.
const MOST_ADDED: [usize; 2] = [12, 10];
/// The weight with which a term of an input begins, so that it is off the kink at zero.
const FIRST_WEIGHT: f64 = 0.01;

/// The form with those of the terms along which the loss on the runs falls fastest for their price.
pub fn with_steepest<'a>(
    ground: &Ground<'a>,
    meter: &'a Meter<'a>,
    runs: Vec<&Run>,
    form: &Form,
    terms: &[Term],
) -> Form {
    let new = terms.iter().filter(|term| !form.has(term));
    let (of_inputs, of_start): (Vec<Term>, Vec<Term>) = new.partition(|it| it.input().is_some());
    // An input at one end of its range can only go the other way, so each sign has its own slope.
    let signed = |term: Term| [FIRST_WEIGHT, -FIRST_WEIGHT].map(|weight| Term { weight, ..term });
    let probes: Vec<Term> = of_inputs.into_iter().flat_map(signed).collect();
    let mut wider = Form { terms: [&form.terms[..], &of_start].concat(), ..form.clone() };
    let mut rollout = Rollout::new(ground, meter, wider.probed(ground, &probes));
    wider.terms.extend(probes);

    let (known, terms) = (form.terms.len(), &wider.terms);
    let weight = |index: usize, _| if index < known { terms[index].weight } else { 0.0 };
    let mut objective = Objective { rollout: &mut rollout, runs, terms };
    let mut form = form.clone();
    let Some((_, slopes)) = objective.smooth(&DVector::from_fn(terms.len(), weight), f64::INFINITY)
    else {
        return form;
    };
    let gain = |(term, slope): (&Term, &f64)| {
        let is_one_sided = term.is_share || term.input().is_some();
        (if is_one_sided { -slope } else { slope.abs() } / term.price(), *term)
    };
    let mut gains: Vec<_> = terms.iter().zip(&slopes).skip(known).map(gain).collect();
    gains.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut room = MOST_ADDED;
    for (_, term) in gains {
        let room = &mut room[usize::from(term.input().is_some())];
        if *room > 0 && !form.has(&term) {
            form.terms.push(term);
            *room -= 1;
        }
    }
    form
}
