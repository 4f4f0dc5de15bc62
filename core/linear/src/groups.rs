//! Connected components.

use std::collections::BTreeSet;

/// The classes of the least equivalence that holds all the links, each ascending.
pub fn groups(size: usize, is_linked: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let (mut rest, mut groups): (Vec<usize>, _) = ((0..size).rev().collect(), Vec::new());
    while let Some(first) = rest.pop() {
        let (mut group, mut done) = (vec![first], 0);
        while let Some(&member) = group.get(done) {
            group.extend(rest.extract_if(.., |other| is_linked(member, *other)));
            done += 1;
        }
        group.sort_unstable();
        groups.push(group);
    }
    groups
}

/// The first variables, and all that a chain of links leads to, ascending.
pub fn linked(first: impl Iterator<Item = usize>, mut links: Vec<Vec<usize>>) -> Vec<usize> {
    let mut found: BTreeSet<usize> = first.collect();
    while let Some(at) = links.iter().position(|link| link.iter().any(|it| found.contains(it))) {
        found.extend(links.swap_remove(at));
    }
    found.into_iter().collect()
}
