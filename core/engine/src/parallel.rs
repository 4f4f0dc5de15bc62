//! Jobs that run side by side, each on a thread of its own.

use std::{
    iter,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

/// Proofs are replayed recursively.
pub const STACK_BYTES: usize = 64 << 20;

/// Does `job` for each number below `count`, starting them in order, on at most so many threads.
pub fn each<T: Send + Sync>(
    count: usize,
    threads: usize,
    job: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    let (next, results) =
        (AtomicUsize::new(0), Vec::from_iter((0..count).map(|_| OnceLock::new())));
    let work = || {
        let taken = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        taken
            .take_while(|index| *index < count)
            .for_each(|index| _ = results[index].set(job(index)));
    };
    thread::scope(|scope| {
        for _ in 1..threads.min(count) {
            // With no thread to be had, the others do its share.
            let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        }
        work();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
