//! Spreads tasks over threads.
//!
//! Threads live for one call. There is no pool, so a forked child has nothing to hang on.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::simd::Path;
use crate::{Error, Result};

/// A thread is worth starting only if it gets about this much work.
const MIN_WORK_PER_THREAD: Duration = Duration::from_micros(250);
const INTERRUPT_PERIOD: Duration = Duration::from_millis(50);

/// How a call may use the machine.
#[derive(Clone, Copy)]
pub struct Workers<'a> {
    /// The maximum number of threads. As in joblib, -1 is every core and -2 all but one.
    pub jobs: isize,
    pub path: Path,
    /// Checks for an interrupt. It is called periodically, on the calling thread only.
    pub interrupted: &'a dyn Fn() -> bool,
}

impl Workers<'_> {
    #[cfg(test)]
    pub(crate) fn new(jobs: isize, path: Path) -> Self {
        Self { jobs, path, interrupted: &|| false }
    }

    /// Runs every task. Each thread has its own scratch value. `work` estimates the total running time.
    pub(crate) fn run<Task, Scratch>(
        &self,
        work: Duration,
        tasks: impl Iterator<Item = Task> + Send,
        scratch: impl Fn() -> Scratch + Sync,
        perform: impl Fn(&mut Scratch, Task) + Sync,
    ) -> Result<()> {
        let queue = Mutex::new(tasks);
        let stopped = AtomicBool::new(false);
        let drain = |after_task: &mut dyn FnMut()| {
            let mut scratch = scratch();
            let next = || queue.lock().ok()?.next().filter(|_| !stopped.load(Ordering::Relaxed));
            while let Some(task) = next() {
                perform(&mut scratch, task);
                after_task();
            }
        };
        thread::scope(|scope| {
            for _ in 1..self.threads_for(work) {
                // If the system has no thread to spare, the others do its share.
                let _ = thread::Builder::new().spawn_scoped(scope, || drain(&mut || ()));
            }
            let mut last_check = Instant::now();
            drain(&mut || {
                if last_check.elapsed() > INTERRUPT_PERIOD {
                    stopped.store((self.interrupted)(), Ordering::Relaxed);
                    last_check = Instant::now();
                }
            });
        });
        if stopped.into_inner() { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn threads_for(&self, work: Duration) -> usize {
        let worthwhile = work.div_duration_f64(MIN_WORK_PER_THREAD) as usize;
        if worthwhile < 2 || self.jobs == 1 {
            return 1;
        }
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let allowed = match usize::try_from(self.jobs) {
            Ok(jobs) => jobs.min(4 * cores),
            Err(_) => (cores + 1).saturating_sub(self.jobs.unsigned_abs()),
        };
        allowed.clamp(1, worthwhile)
    }
}

/// A rough running time, from a count of steps and the nanoseconds that each takes.
pub(crate) fn work(steps: usize, nanoseconds: u64) -> Duration {
    Duration::from_nanos((steps as u64).saturating_mul(nanoseconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(1);

    #[test]
    fn threads_follow_jobs_and_small_work_gets_none() {
        let threads = |jobs, work| Workers::new(jobs, Path::fastest()).threads_for(work);
        assert_eq!([threads(1, LONG), threads(3, LONG), threads(-9999, LONG)], [1, 3, 1]);
        assert_eq!(threads(-1, LONG), thread::available_parallelism().unwrap().get());
        assert_eq!(threads(3, Duration::from_micros(100)), 1);
    }

    #[test]
    fn an_interrupt_ends_endless_work() {
        let workers = Workers { jobs: 2, path: Path::fastest(), interrupted: &|| true };
        let outcome = workers.run(LONG, std::iter::repeat(()), || (), |(), ()| thread::yield_now());
        assert_eq!(outcome, Err(Error::Interrupted));
    }
}
