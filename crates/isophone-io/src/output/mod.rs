//! Output folders. A file appears whole or not at all, and a run replaces only unedited results of its own
//! recordings.

mod attic;
mod folder;
mod lock;
mod names;
mod partial;
mod record;
mod sources;

pub use folder::{Author, OutputFolder};
pub use names::safe_name;
pub use partial::{check_writable, write_file};
pub(crate) use record::holds_only_results;
pub use sources::Sources;
