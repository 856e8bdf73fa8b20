//! Threads, progress and cancellation.

use std::iter::zip;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::error::{Error, Result};

/// Lets another thread follow the progress of a fit or cancel it. It also collects the fit's
/// warnings.
///
/// ```
/// use exactboost::{Booster, Control, Dataset, Error, Metric};
/// use ndarray::array;
///
/// let (x, y) = (array![[1.0], [2.0]], array![false, true]);
/// let control = Control::default();
/// control.cancel();
/// let data = Dataset::new(x.view(), y.view()).with_control(&control);
/// assert!(matches!(Booster::new(Metric::Auc).fit(&data), Err(Error::Cancelled)));
/// ```
#[derive(Debug, Default)]
pub struct Control {
    cancelled: AtomicBool,
    done: AtomicU64,
    planned: AtomicU64,
    warnings: Mutex<Vec<String>>,
}

impl Control {
    /// Makes the fit return [`Error::Cancelled`] within one round.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The numbers of boosting rounds completed and planned, summed over all boosters. The planned
    /// number can change while the fit runs.
    pub fn progress(&self) -> (u64, u64) {
        (self.done.load(Relaxed), self.planned.load(Relaxed))
    }

    /// The warnings so far about possible problems with the data or the parameters.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn warn(&self, message: String) {
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&message) {
            warnings.push(message);
        }
    }

    /// Forgets the warnings that `work` gives.
    pub(crate) fn without_warnings<R>(&self, work: impl FnOnce() -> R) -> R {
        let before = self.warnings();
        let result = work();
        *self.warnings.lock().unwrap_or_else(PoisonError::into_inner) = before;
        result
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn plan(&self, rounds_left: usize) {
        self.planned.store(self.done.load(Relaxed) + rounds_left as u64, Relaxed);
    }

    pub(crate) fn advance(&self, rounds: usize) {
        self.done.fetch_add(rounds as u64, Relaxed);
    }
}

type Job<'a> = Box<dyn FnOnce() + Send + 'a>;

/// Not generic: compiling rayon's scheduler anew for each caller would take much of the build.
fn run_all(pool: &rayon::ThreadPool, jobs: Vec<Job>) {
    pool.install(|| jobs.into_par_iter().with_max_len(1).for_each(|job| job()));
}

pub(crate) enum Workers {
    Serial,
    /// Owned by one call: rayon's global pool would hang in a forked child.
    Pool(rayon::ThreadPool),
    /// One thread, which stands for this many and times their tasks.
    #[cfg(feature = "critical-path")]
    Timed(usize),
}

impl Workers {
    pub const SERIAL: Self = Self::Serial;

    /// `threads` threads (by default, every core allowed), but no more than there are `tasks`.
    pub fn new(threads: Option<usize>, tasks: usize) -> Result<Self> {
        if tasks <= 1 {
            return Ok(Self::SERIAL);
        }
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = threads.unwrap_or_else(cores).min(tasks);
        if threads <= 1 {
            return Ok(Self::SERIAL);
        }
        #[cfg(feature = "critical-path")]
        if crate::critical_path::is_measuring() {
            return Ok(Self::Timed(threads));
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(Self::Pool(pool.map_err(std::io::Error::other)?))
    }

    pub fn threads(&self) -> usize {
        match self {
            Self::Serial => 1,
            Self::Pool(pool) => pool.current_num_threads(),
            #[cfg(feature = "critical-path")]
            Self::Timed(threads) => *threads,
        }
    }

    /// Does `work` on one of the threads. Tasks start sooner from there than from outside.
    pub fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match self {
            Self::Pool(pool) => pool.install(work),
            _ => work(),
        }
    }

    /// The threads on which each of `tasks` tasks may split its work: all, if any would be idle.
    pub fn spare(&self, tasks: usize) -> &Self {
        if tasks < self.threads() { self } else { &Self::SERIAL }
    }

    /// Results keep the order of `items`, so nothing depends on the number of threads.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        task: impl Fn(T) -> R + Send + Sync,
    ) -> Vec<R> {
        match self {
            Self::Serial => items.into_iter().map(task).collect(),
            Self::Pool(pool) => {
                let items: Vec<T> = items.into_iter().collect();
                let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
                let task = &task;
                let jobs = zip(items, &mut results)
                    .map(|(item, result)| Box::new(move || *result = Some(task(item))) as Job);
                run_all(pool, jobs.collect());
                results.into_iter().flatten().collect()
            }
            #[cfg(feature = "critical-path")]
            Self::Timed(_) => crate::critical_path::map(items, task),
        }
    }

    pub fn try_map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        task: impl Fn(T) -> Result<R> + Send + Sync,
    ) -> Result<Vec<R>> {
        self.map(items, task).into_iter().collect()
    }

    pub fn both<A: Send, B: Send>(
        &self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        let (mut a, mut b) = (None, None);
        let tasks: [Job; 2] = [Box::new(|| a = Some(first())), Box::new(|| b = Some(second()))];
        self.map(tasks, |task| task());
        a.zip(b).expect("both tasks have run")
    }

    /// A length of chunk, in multiples of `least`, short enough that no thread waits long.
    pub fn chunk_len(&self, items: usize, least: usize) -> usize {
        let chunks = if self.threads() > 1 { 16 * self.threads() } else { 1 };
        items.div_ceil(chunks).max(1).next_multiple_of(least)
    }

    /// Splits at medians, then leaves each part to the standard sort, which beats rayon's.
    pub fn sort_by_key<T: Send, K: Ord>(&self, items: &mut [T], key: impl Fn(&T) -> K + Sync) {
        let mut parts = vec![items];
        while parts.len() < self.threads() && parts[0].len() > 2048 {
            let halves = self.map(parts, |part| {
                let middle = part.len() / 2;
                part.select_nth_unstable_by_key(middle, &key);
                <[_; 2]>::from(part.split_at_mut(middle))
            });
            parts = halves.into_iter().flatten().collect();
        }
        self.map(parts, |part| part.sort_unstable_by_key(&key));
    }
}
