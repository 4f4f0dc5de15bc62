//! Threads for the search. Their stacks are large, and clusters limit the address space.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use rustix::process::{Resource, getrlimit};

use crate::tuning::STACK_BYTES;

/// The address space that glibc's allocator reserves for each thread.
const ARENA_BYTES: usize = 64 << 20;
/// Threads may take one part in so many of a limit. The rest is for data and for other threads.
const PARTS: u64 = 3;
/// A stack is only made smaller where not even one thread can be started otherwise.
const LEAST_STACK_BYTES: usize = 16 << 20;

/// Of all the searches in this process.
static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// How many threads this process's limits on memory (`ulimit -v` and `-d`) leave room for.
pub fn most_threads() -> usize {
    let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    let bytes = limits.into_iter().flatten().min().unwrap_or(u64::MAX);
    (bytes / PARTS / (STACK_BYTES + ARENA_BYTES) as u64).clamp(1, usize::MAX as u64) as usize
}

/// Does the work in a pool of up to `wanted` threads. `None` if not even one can be started.
pub(crate) fn in_pool<T: Send>(wanted: usize, work: impl FnOnce() -> T + Send) -> Option<T> {
    let share = Share::take(wanted);
    let (mut count, mut stack) = (share.0, STACK_BYTES);
    while stack >= LEAST_STACK_BYTES {
        let mut threads = Joined(Vec::new());
        match threads.start(count, stack) {
            Some(pool) => return Some(pool.install(work)),
            None if count > 1 => count /= 2,
            None => stack /= 2,
        }
    }
    None
}

/// A number of threads that is counted in [`RUNNING`]. Every search gets at least one.
struct Share(usize);

impl Share {
    fn take(wanted: usize) -> Self {
        let most = most_threads();
        let granted = |running: usize| wanted.min(most.saturating_sub(running)).max(1);
        Self(granted(RUNNING.update(Relaxed, Relaxed, |running| running + granted(running))))
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        RUNNING.fetch_sub(self.0, Relaxed);
    }
}

/// Waits for a pool's threads, so that their stacks are free before the next pool asks for its own.
struct Joined(Vec<JoinHandle<()>>);

impl Joined {
    fn start(&mut self, count: usize, stack: usize) -> Option<ThreadPool> {
        let builder = ThreadPoolBuilder::new().num_threads(count).spawn_handler(|worker| {
            self.0.push(thread::Builder::new().stack_size(stack).spawn(|| worker.run())?);
            Ok(())
        });
        builder.build().ok()
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        // The pool has passed on any panic.
        self.0.drain(..).for_each(|thread| drop(thread.join()));
    }
}
