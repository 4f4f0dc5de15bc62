//! Connected components.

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
