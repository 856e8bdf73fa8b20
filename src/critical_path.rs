//! Finds, on one thread, the longest chain of work that no number of threads could shorten.

use std::cell::Cell;
use std::time::{Duration, Instant};

thread_local! {
    /// While measuring: the time so far that was spent off the longest chain.
    static OFF_PATH: Cell<Option<Duration>> = const { Cell::new(None) };
}

/// The time that some work takes.
#[derive(Clone, Copy, Debug)]
pub struct Times {
    /// On one thread.
    pub work: Duration,
    /// With a thread for every task.
    pub path: Duration,
}

/// Does `work` on this thread alone, in the tasks that its `n_jobs` threads would get.
pub fn measure<R>(work: impl FnOnce() -> R) -> (R, Times) {
    let outer = OFF_PATH.replace(Some(Duration::ZERO));
    let start = Instant::now();
    let result = work();
    let work = start.elapsed();
    (result, Times { work, path: work - OFF_PATH.replace(outer).unwrap_or_default() })
}

pub(crate) fn is_measuring() -> bool {
    OFF_PATH.get().is_some()
}

/// Of tasks that could run side by side, only the longest is on the path.
pub(crate) fn map<T, R>(items: impl IntoIterator<Item = T>, task: impl Fn(T) -> R) -> Vec<R> {
    let (results, times): (Vec<R>, Vec<Times>) =
        items.into_iter().map(|item| measure(|| task(item))).unzip();
    let work: Duration = times.iter().map(|times| times.work).sum();
    let longest = times.iter().map(|times| times.path).max().unwrap_or_default();
    OFF_PATH.set(OFF_PATH.get().map(|before| before + work - longest));
    results
}
