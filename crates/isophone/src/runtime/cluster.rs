//! What a job needs from a cluster.

use crate::Result;

/// Other machines that see the same files and run the same version.
pub trait Cluster: Send + Sync {
    /// Passes each request to [`crate::serve_task`] somewhere, and calls `reply` once for each, in any
    /// order, with the request's index and what came back.
    fn map(
        &self,
        requests: Vec<Vec<u8>>,
        reply: &mut (dyn FnMut(usize, &[u8]) -> Result<()> + Send),
    ) -> Result<()>;
}
