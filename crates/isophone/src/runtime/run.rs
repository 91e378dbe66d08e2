//! What every job shares: threads, the seed, progress, and the list of files that failed.

use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use isophone_io::Problem;
use isophone_io::output::Sources;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};

use crate::runtime::cluster::Cluster;
use crate::runtime::settings::{default_from_flags, require_within};
use crate::{Error, Result};

/// The options that every command has.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct RunSettings {
    /// Threads to use; results do not depend on it [default: every core]
    #[arg(long, value_name = "N", global = true, help_heading = "Running")]
    pub threads: Option<usize>,
    /// Seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0, global = true, help_heading = "Running")]
    pub seed: u64,
}
default_from_flags!(RunSettings);

/// Hears how a job is going. Calls come from any thread.
pub trait Observer: Send + Sync {
    /// A stage of `steps` steps begins.
    fn stage(&self, _name: &str, _steps: usize) {}
    /// One step of the current stage is done.
    fn step(&self) {}
    /// Something the user should know, such as what was found or assumed.
    fn note(&self, _text: &str) {}
    /// A file failed, and the job goes on without it.
    fn problem(&self, _problem: &Problem) {}
    /// The job stops with [`Error::Interrupted`] soon after this is true.
    fn interrupted(&self) -> bool {
        false
    }
}

/// An observer that says nothing.
pub struct Silent;
impl Observer for Silent {}

/// `None` means every core. Jobs avoid rayon's global pool, which does not survive a fork.
pub fn thread_pool(threads: Option<usize>) -> Result<ThreadPool> {
    let threads = threads.map(|threads| require_within("threads", threads, 1..=1024)).transpose()?;
    ThreadPoolBuilder::new()
        .num_threads(threads.unwrap_or(0))
        .stack_size(8 << 20)
        .build()
        .map_err(Error::worker)
}

/// One call of a job.
pub struct Run {
    /// Of every random choice.
    pub seed: u64,
    pool: Arc<ThreadPool>,
    observer: Arc<dyn Observer>,
    pub(crate) cluster: Option<Arc<dyn Cluster>>,
    problems: Mutex<Vec<Problem>>,
    notes: Arc<Mutex<Vec<String>>>,
    /// The recordings found so far, for the record of an output folder.
    pub(crate) sources: Arc<Sources>,
}

impl Run {
    /// Starts threads of its own.
    pub fn new(settings: &RunSettings, observer: Arc<dyn Observer>) -> Result<Self> {
        Ok(Self::on_pool(Arc::new(thread_pool(settings.threads)?), settings.seed, observer))
    }

    /// For callers that keep a [`thread_pool`] from job to job.
    pub fn on_pool(pool: Arc<ThreadPool>, seed: u64, observer: Arc<dyn Observer>) -> Self {
        Self {
            seed,
            pool,
            observer,
            cluster: None,
            problems: Mutex::default(),
            notes: Arc::default(),
            sources: Arc::default(),
        }
    }

    /// Every core, seed 0 and no messages.
    pub fn silent() -> Result<Self> {
        Self::new(&RunSettings::default(), Arc::new(Silent))
    }

    /// A run on the same threads whose messages go nowhere, for reading files that the job will read again.
    pub(crate) fn aside(&self) -> Self {
        Self::on_pool(self.pool.clone(), self.seed, Arc::new(Silent))
    }

    /// Sends each speaker's work to other machines.
    pub fn on_cluster(self, cluster: Arc<dyn Cluster>) -> Self {
        Self { cluster: Some(cluster), ..self }
    }

    /// Does `work` on this run's threads. Every job begins with it, or its parallel work would go to rayon's global pool.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// Tells the observer that a stage of `steps` steps begins.
    pub fn stage(&self, name: &str, steps: usize) {
        self.observer.stage(name, steps);
    }

    /// Counts one step of the current stage, and fails if the user has interrupted the job.
    pub fn step(&self) -> Result<()> {
        self.observer.step();
        self.check()
    }

    /// Fails if the user has interrupted the job.
    pub fn check(&self) -> Result<()> {
        if self.observer.interrupted() { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Tells the user what was found or assumed.
    pub fn note(&self, text: impl Display) {
        self.note_taker()(text.to_string());
    }

    /// [`Run::note`], for something that cannot borrow the run.
    pub(crate) fn note_taker(&self) -> impl Fn(String) + Send + Sync + use<> {
        let (observer, notes) = (self.observer.clone(), self.notes.clone());
        move |text| {
            observer.note(&text);
            notes.lock().unwrap_or_else(PoisonError::into_inner).push(text);
        }
    }

    /// Records that one file failed. The job goes on, and ends with exit status 1.
    pub fn problem(&self, file: &str, problem: impl Display) {
        let problem = Problem { file: file.to_owned(), problem: problem.to_string() };
        self.observer.problem(&problem);
        self.problems.lock().unwrap_or_else(PoisonError::into_inner).push(problem);
    }

    /// The value, or `None` once the failure is recorded against `file`.
    pub fn attempt<T>(&self, file: &str, outcome: isophone_io::Result<T>) -> Option<T> {
        outcome.map_err(|error| self.problem(file, error.reason())).ok()
    }

    /// The failures so far, in an order that does not depend on the threads.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = self.problems.lock().unwrap_or_else(PoisonError::into_inner).clone();
        problems.sort_by(|a, b| (&a.file, &a.problem).cmp(&(&b.file, &b.problem)));
        problems.dedup_by(|a, b| a.file == b.file && a.problem == b.problem);
        problems
    }

    /// The notes so far.
    pub fn notes(&self) -> Vec<String> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The error for a job in which every file failed, with the first cause.
    pub fn nothing_done(&self, what: &str) -> Error {
        match self.problems().first() {
            Some(first) => Error::Data(format!("{what}. {}: {}", first.file, first.problem)),
            None => Error::Data(what.to_owned()),
        }
    }

    /// Maps `items` in parallel as one stage, keeping their order.
    ///
    /// Unlike a parallel iterator, it starts no more items than there are threads, which bounds memory.
    /// Threads that run out of items help with the parallel work inside the others.
    pub(crate) fn map<Item: Sync, T: Send>(
        &self,
        stage: &str,
        items: &[Item],
        work: impl Fn(&Item) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.stage(stage, items.len());
        let next = AtomicUsize::new(0);
        let take_turns = |_| {
            let mut done = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index) else { return Ok(done) };
                let outcome = work(item).and_then(|value| self.step().map(|()| value));
                done.push((index, outcome.inspect_err(|_| next.store(items.len(), Ordering::Relaxed))?));
            }
        };
        let workers = 0..self.pool.current_num_threads();
        let shares: Result<Vec<_>> = workers.into_par_iter().map(take_turns).collect();
        let mut done: Vec<_> = shares?.into_iter().flatten().collect();
        done.sort_by_key(|&(index, _)| index);
        Ok(done.into_iter().map(|(_, value)| value).collect())
    }
}

/// For work that reports progress and needs no threads.
impl Observer for Run {
    fn stage(&self, name: &str, steps: usize) {
        self.observer.stage(name, steps);
    }

    fn step(&self) {
        self.observer.step();
    }

    fn note(&self, text: &str) {
        Run::note(self, text);
    }

    fn interrupted(&self) -> bool {
        self.observer.interrupted()
    }
}
