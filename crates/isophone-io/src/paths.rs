//! Paths that can be compared with one another.

use std::path::{Component, Path, PathBuf};

/// The absolute path with its links followed. Some encrypted and network drives cannot say where a path leads,
/// and there it is taken as written.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| as_written(path))
}

fn as_written(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_the_system_cannot_resolve_is_still_absolute_and_plain() {
        let here = std::env::current_dir().unwrap();
        assert_eq!(resolved(Path::new("absent/./a/../b")), here.join("absent").join("b"));
    }
}
