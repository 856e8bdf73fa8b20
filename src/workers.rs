//! Threads, progress and cancellation.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::error::{Error, Result};

/// Lets another thread follow a fit, or stop it.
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
}

impl Control {
    /// Makes the fit return [`Error::Cancelled`] within one round.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Rounds done and rounds planned, over all runs. The plan changes as the fit adapts.
    pub fn progress(&self) -> (u64, u64) {
        (self.done.load(Relaxed), self.planned.load(Relaxed))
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

/// A pool owned by one call: rayon's global pool would hang in a forked child.
pub(crate) struct Workers(Option<rayon::ThreadPool>);

impl Workers {
    pub const SERIAL: Self = Self(None);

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
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(Self(Some(pool.map_err(std::io::Error::other)?)))
    }

    pub fn threads(&self) -> usize {
        self.0.as_ref().map_or(1, rayon::ThreadPool::current_num_threads)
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
        let Some(pool) = &self.0 else {
            return items.into_iter().map(task).collect();
        };
        let items: Vec<T> = items.into_iter().collect();
        pool.install(|| items.into_par_iter().with_max_len(1).map(task).collect())
    }

    pub fn try_map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        task: impl Fn(T) -> Result<R> + Send + Sync,
    ) -> Result<Vec<R>> {
        self.map(items, task).into_iter().collect()
    }

    /// Repeats `turn` on each item until it says that the item is finished. Items queue again after
    /// each turn, so a few long tasks keep every thread busy to the end.
    pub fn take_turns<T: Send>(
        &self,
        items: &mut [T],
        turn: impl Fn(&mut T) -> Result<bool> + Sync,
    ) -> Result<()> {
        let players = self.threads().min(items.len());
        let queue = Mutex::new(VecDeque::from_iter(items));
        let lock = || queue.lock().expect("no turn is taken under the lock");
        self.try_map(0..players, |_| {
            let mut unfinished = None;
            loop {
                let mut waiting = lock();
                waiting.extend(unfinished);
                let Some(item) = waiting.pop_front() else { return Ok(()) };
                drop(waiting);
                unfinished = (!turn(item)?).then_some(item);
            }
        })?;
        Ok(())
    }

    /// Splits at medians, then leaves each part to the standard sort, which beats rayon's.
    pub fn sort_by_key<T: Send, K: Ord>(&self, items: &mut [T], key: impl Fn(&T) -> K + Sync) {
        let mut parts = vec![items];
        while parts.len() < self.threads() && parts[0].len() > 4096 {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_gets_turns_until_it_is_finished_or_one_fails() {
        for threads in [1, 2, 8] {
            let workers = Workers::new(Some(threads), 8).unwrap();
            let mut items = [(0, 1), (0, 40), (0, 7)];
            let count = |(taken, needed): &mut (u32, u32)| {
                *taken += 1;
                Ok(taken == needed)
            };
            workers.take_turns(&mut items, count).unwrap();
            assert_eq!(items, [(1, 1), (40, 40), (7, 7)]);
            assert!(workers.take_turns(&mut items, |_| Err(Error::Cancelled)).is_err());
        }
    }
}
