//! Cartesian products that are small enough to list.

/// Each way to take one value from each list, if there are from 1 to `most`. The last runs fastest.
pub fn combinations<T: Clone>(
    lists: impl IntoIterator<Item: AsRef<[T]>>,
    most: usize,
) -> Option<Vec<Vec<T>>> {
    lists.into_iter().try_fold(vec![Vec::new()], |all, list| {
        let values = list.as_ref().chunks(1);
        let longer = all.iter().flat_map(|begun| values.clone().map(|it| [begun, it].concat()));
        (1..=most).contains(&(all.len() * values.len())).then(|| longer.collect())
    })
}
