//! One call of a job. The job runs in a pool, while the caller's thread, the only one that can hear
//! Ctrl-C or write to a notebook cell, passes on its progress.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use isophone::{Cluster, Error, Observer, Run, RunSettings};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors::raise;
use crate::threads::{POLL, pool};

#[derive(Default)]
struct Progress {
    stage: Mutex<(String, usize)>,
    done: AtomicUsize,
    unreported_notes: Mutex<Vec<String>>,
    interrupted: AtomicBool,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Observer for Progress {
    fn stage(&self, name: &str, steps: usize) {
        *locked(&self.stage) = (name.to_owned(), steps);
        self.done.store(0, Ordering::Relaxed);
    }

    fn step(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
    }

    fn note(&self, text: &str) {
        locked(&self.unreported_notes).push(text.to_owned());
    }

    fn interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

impl Progress {
    fn report(&self, reporter: &Bound<PyAny>) -> PyResult<()> {
        let notes = std::mem::take(&mut *locked(&self.unreported_notes));
        let (stage, steps) = locked(&self.stage).clone();
        reporter.call1((notes, stage, self.done.load(Ordering::Relaxed), steps)).map(drop)
    }
}

/// A Python generator function: it takes the requests, and yields `(index, reply)`, or `None` while it waits.
struct PythonCluster {
    submit: Py<PyAny>,
    progress: Arc<Progress>,
    /// The exception that ended the job, to be raised as it is.
    failure: Mutex<Option<PyErr>>,
}

impl Cluster for PythonCluster {
    fn map(
        &self,
        requests: Vec<Vec<u8>>,
        reply: &mut (dyn FnMut(usize, &[u8]) -> isophone::Result<()> + Send),
    ) -> isophone::Result<()> {
        Python::attach(|py| {
            let failed = |exception: PyErr| {
                let error = Error::worker(&exception);
                *locked(&self.failure) = Some(exception);
                error
            };
            let replies = self.submit.bind(py).call1((requests,)).map_err(failed)?;
            let outcome = replies.try_iter().map_err(failed)?.try_for_each(|item| {
                match item
                    .and_then(|item| item.extract::<Option<(usize, Bound<PyBytes>)>>())
                    .map_err(failed)?
                {
                    _ if self.progress.interrupted() => Err(Error::Interrupted),
                    Some((index, bytes)) => {
                        let bytes = bytes.as_bytes();
                        py.detach(|| reply(index, bytes))
                    }
                    None => Ok(()),
                }
            });
            // Closing cancels the tasks that are left.
            outcome.and(replies.call_method0("close").map(drop).map_err(failed))
        })
    }
}

/// Calls `reporter(notes, stage, done, steps)` every so often, and once more at the end.
pub fn call<T: Send>(
    settings: &RunSettings,
    reporter: &Bound<PyAny>,
    submit: Option<Py<PyAny>>,
    job: impl FnOnce(&Run) -> isophone::Result<T> + Send,
) -> PyResult<(T, Run)> {
    let py = reporter.py();
    let progress = Arc::new(Progress::default());
    let cluster = submit.map(|submit| {
        Arc::new(PythonCluster { submit, progress: progress.clone(), failure: Mutex::default() })
    });
    let pool = pool(py, settings.threads)?;
    let mut run = Run::on_pool(pool.clone(), settings.seed, progress.clone());
    if let Some(cluster) = &cluster {
        run = run.on_cluster(cluster.clone());
    }
    let outcome = pool.in_place_scope(|scope| {
        let (sender, mut receiver) = mpsc::channel();
        let run = &run;
        scope.spawn(move |_| drop(catch_unwind(AssertUnwindSafe(|| drop(sender.send(job(run)))))));
        let outcome = loop {
            let waiting = &mut receiver;
            let received = py.detach(move || waiting.recv_timeout(POLL));
            match (py.check_signals().and_then(|()| progress.report(reporter)), received) {
                (Err(exception), _) => break Err(exception),
                (Ok(()), Ok(outcome)) => break Ok(outcome),
                (Ok(()), Err(RecvTimeoutError::Timeout)) => {}
                (Ok(()), Err(RecvTimeoutError::Disconnected)) => {
                    break Ok(Err(Error::worker("its thread ended early")));
                }
            }
        };
        progress.interrupted.store(true, Ordering::Relaxed);
        // The job may need the interpreter lock to finish.
        py.detach(move || receiver.iter().for_each(drop));
        outcome
    })?;
    let remote_failure = cluster.and_then(|cluster| locked(&cluster.failure).take());
    outcome.map(|value| (value, run)).map_err(|error| remote_failure.unwrap_or_else(|| raise(error)))
}
