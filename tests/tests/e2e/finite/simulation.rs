//! The best certificate of a finite system, from its greatest simulation relation.

use std::collections::BTreeSet;

use serde_json::json;

use super::automaton::{Automaton, STATES, any, table};

type Relation = BTreeSet<(usize, usize)>;

impl Automaton {
    /// The pairs from which a decoy can answer every move, at each step. With no horizon, one set.
    fn relations(&self) -> Vec<Relation> {
        let pairs = self.window.iter().flat_map(|x| (0..STATES).map(|decoy| (*x, decoy)));
        let is_masked = |x, decoy| {
            self.notion == "initial-state"
                || !self.secret.contains(&x)
                || self.non_secret.contains(&decoy)
        };
        let last: Relation = pairs
            .filter(|(x, decoy)| self.are_close(*x, *decoy) && is_masked(*x, *decoy))
            .collect();
        let mut all = vec![last.clone()];
        for _ in 0..self.horizon.unwrap_or(STATES * STATES) {
            let answers = |(x, decoy): &&(usize, usize)| {
                let mut moves = self.secret_moves(*x).into_iter();
                moves.all(|(input, next)| self.answer(&all[0], *decoy, input, next).is_some())
            };
            let earlier = last.iter().filter(answers).copied().collect();
            all.insert(0, earlier);
        }
        all.truncate(self.horizon.map_or(1, |steps| steps + 1));
        all
    }

    fn answer(&self, later: &Relation, decoy: usize, input: usize, next: usize) -> Option<usize> {
        let mut moves = self.decoy_moves(decoy, input).into_iter();
        moves.find(|(_, to)| later.contains(&(next, *to))).map(|(own, _)| own)
    }

    /// A valid certificate, if there is any. It uses `step` if there is a horizon.
    pub fn certificate(&self) -> Option<String> {
        let relations = self.relations();
        let is_initial_state = self.notion == "initial-state";
        let (mut starts, mut decoys) = (&self.initial & &self.window, self.initial.clone());
        if is_initial_state {
            (starts, decoys) = (&starts & &self.secret, &decoys & &self.non_secret);
        }
        let start = |x: &usize| {
            let decoy = decoys.iter().find(|decoy| relations[0].contains(&(*x, **decoy)))?;
            Some((format!("x == {x}"), *decoy))
        };
        let starts: Vec<_> = starts.iter().map(start).collect::<Option<_>>()?;

        let (mut related, mut pushes) = (Vec::new(), Vec::new());
        for (step, relation) in relations.iter().enumerate() {
            let when = self.horizon.map_or(String::new(), |_| format!("step == {step} and "));
            let later = relations.get(step + 1).unwrap_or(relation);
            for (x, decoy) in relation {
                let pair = format!("{when}x == {x} and x_hat == {decoy}");
                let moves = self.secret_moves(*x).into_iter();
                let pushed = moves
                    .filter(|(input, next)| self.answer(later, *decoy, *input, *next) == Some(1));
                pushes.extend(pushed.map(|(input, _)| format!("{pair} and u == {input}")));
                related.push(pair);
            }
        }
        let certificate = json!({
            "format": "opacert-certificate/1",
            "barrier": format!("if({}, 0, 1)", any(related.into_iter())),
            "decoy_start": { "x": table(starts.into_iter()) },
            "decoy_input": { "u": format!("if({}, 1, 0)", any(pushes.into_iter())) },
        });
        Some(certificate.to_string())
    }
}
