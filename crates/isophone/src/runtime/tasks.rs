//! Work on one speaker, which can run on this machine's threads or be sent to a cluster as bytes.

use isophone_io::Problem;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Run};

/// Everything needed to turn one speaker's files into a summary.
pub(crate) trait Task: Serialize + DeserializeOwned + Sync {
    /// Names the task on the wire. Each job lists its tasks for [`crate::serve_task`].
    const NAME: &'static str;
    type Summary: Serialize + DeserializeOwned + Send;

    fn run(&self, run: &Run) -> Result<Self::Summary>;
}

#[derive(Serialize, Deserialize)]
struct Request {
    version: String,
    name: String,
    task: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Reply<Summary> {
    summary: Summary,
    problems: Vec<Problem>,
    notes: Vec<String>,
}

/// A task's name, and the function that answers it.
pub(crate) type Handler = (&'static str, fn(&[u8], &Run) -> Result<Vec<u8>>);

pub(crate) const fn handler<T: Task>() -> Handler {
    (T::NAME, |task, run| {
        let summary = decode::<T>(task)?.run(run)?;
        encode(&Reply { summary, problems: run.problems(), notes: run.notes() })
    })
}

pub(crate) fn answer(request: &[u8], handlers: &[Handler], run: &Run) -> Result<Vec<u8>> {
    let Request { version, name, task } = decode(request)?;
    match handlers.iter().find(|(known, _)| *known == name && version == crate::VERSION) {
        Some((_, handle)) => run.install(|| handle(&task, run)),
        None => Err(Error::Worker(format!(
            "it has isophone {}, and was sent '{name}' by {version}; install one version everywhere",
            crate::VERSION
        ))),
    }
}

impl Run {
    /// Runs the tasks as one stage, and passes each summary to `then` as it arrives, so that large ones
    /// can be written and dropped. The results keep the tasks' order.
    pub(crate) fn map_tasks<T: Task, Kept: Send>(
        &self,
        stage: &str,
        tasks: &[T],
        then: impl Fn(&T, T::Summary) -> Result<Kept> + Sync,
    ) -> Result<Vec<Kept>> {
        let Some(cluster) = &self.cluster else {
            return self.map(stage, tasks, |task| then(task, task.run(self)?));
        };
        self.stage(stage, tasks.len());
        let request = |task| {
            encode(&Request { version: crate::VERSION.into(), name: T::NAME.into(), task: encode(task)? })
        };
        let mut kept: Vec<Option<Kept>> = tasks.iter().map(|_| None).collect();
        cluster.map(tasks.iter().map(request).collect::<Result<_>>()?, &mut |index, reply| {
            let Reply { summary, problems, notes } = decode(reply)?;
            problems.iter().for_each(|failed| self.problem(&failed.file, &failed.problem));
            notes.iter().for_each(|note| self.note(note));
            kept[index] = Some(then(&tasks[index], summary)?);
            self.step()
        })?;
        kept.into_iter().collect::<Option<_>>().ok_or_else(|| Error::worker("a task was never answered"))
    }
}

fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    rmp_serde::to_vec_named(value).map_err(Error::worker)
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    rmp_serde::from_slice(bytes).map_err(Error::worker)
}
