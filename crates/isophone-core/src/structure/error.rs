//! What keeps a structure from being measured.

/// Why a speaker has no edges at all.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum StructureError {
    #[error("a structure needs at least two phones")]
    OnePhone,
    #[error("dimension {} never varies within a phone", .0 + 1)]
    Constant(usize),
    #[error("there are too few frames for {0} dimensions, or one dimension follows from the others")]
    Singular(usize),
}
