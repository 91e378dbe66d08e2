//! Starting threads takes longer than the features of a short clip do, so each process keeps its pools.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use isophone::Error;
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::errors::raise;

/// How often a waiting call looks for Ctrl-C.
pub const POLL: Duration = Duration::from_millis(50);

/// An idle pool, so that calls from several Python threads do not wait for each other.
///
/// The interpreter lock is asked for because forks happen under it, so none finds `POOLS` locked.
pub fn pool(_: Python, threads: Option<usize>) -> PyResult<Arc<ThreadPool>> {
    type Key = (u32, Option<usize>);
    static POOLS: Mutex<Vec<(Key, Arc<ThreadPool>)>> = Mutex::new(Vec::new());
    let key = (std::process::id(), threads);
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = pools.iter().find(|(known, pool)| *known == key && Arc::strong_count(pool) == 1)
    {
        return Ok(pool.clone());
    }
    let pool = Arc::new(isophone::thread_pool(threads).map_err(raise)?);
    pools.push((key, pool.clone()));
    Ok(pool)
}

/// For work that is soon done, on borrowed arrays.
pub fn briefly<T: Send>(py: Python, threads: Option<usize>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let pool = pool(py, threads)?;
    Ok(py.detach(|| pool.install(work)))
}

/// For work that can take long and has no way to stop. Ctrl-C returns at once, and leaves it to run out.
pub fn patiently<T: Send + 'static>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    let pool = pool(py, threads)?;
    let (sender, mut receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(pool.install(work))))?;
    loop {
        let waiting = &mut receiver;
        match py.detach(move || waiting.recv_timeout(POLL)) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(raise(Error::worker("its thread ended early")));
            }
        }
    }
}
