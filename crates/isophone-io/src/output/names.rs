//! Users' text as file names and links.

use std::ffi::OsStr;
use std::path::{Component, Path};

/// Leaves room for a prefix and an extension within the usual 255 bytes.
const LONGEST_NAME: usize = 180;

fn percent_encode(text: &str, keep: impl Fn(usize, char) -> bool) -> String {
    let mut encoded = String::with_capacity(text.len());
    for (position, character) in text.char_indices() {
        if keep(position, character) {
            encoded.push(character);
        } else {
            encoded.extend(character.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("%{byte:02X}")));
        }
    }
    encoded
}

/// A label or speaker name as one part of a file name, on any system. Different names stay different.
pub fn safe_name(name: &str) -> String {
    let is_device = is_device(name);
    let mut safe = percent_encode(name, |position, character| match character {
        _ if position == 0 && is_device => false,
        '.' | '-' | ' ' => position > 0 && position + 1 < name.len(),
        _ => character.is_alphanumeric() || character == '_' || ('\u{2b0}'..='\u{36f}').contains(&character),
    });
    if safe.is_empty() || safe.len() > LONGEST_NAME {
        safe.truncate(safe.floor_char_boundary(LONGEST_NAME));
        safe += &format!("~{:08x}", crc32fast::hash(name.as_bytes()));
    }
    safe
}

/// Windows keeps these names for itself, whatever their extension.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    matches!(stem.as_bytes(), b"con" | b"prn" | b"aux" | b"nul")
        || matches!(stem.as_bytes(), [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9'])
}

/// `a/b.csv` with the suffix `.new` is `a/b.new.csv`.
pub(super) fn with_suffix(name: &str, suffix: &str) -> String {
    let end = name.rfind('.').filter(|&dot| !name[dot..].contains('/')).unwrap_or(name.len());
    format!("{}{suffix}{}", &name[..end], &name[end..])
}

/// Keeps a relative path inside its folder, and otherwise as it is, so that outputs mirror the inputs.
pub(super) fn safe_path(relative: &str) -> String {
    let part = |part: &str| match part {
        "" | "." | ".." => safe_name(part),
        _ => percent_encode(part, |position, c| {
            let offends_windows = || "\\:*?\"<>|".contains(c) || position == 0 && is_device(part);
            !(c.is_control() || cfg!(windows) && offends_windows())
        }),
    };
    relative.split('/').map(part).collect::<Vec<_>>().join("/")
}

/// One part of a path, in a URL.
pub(super) fn link_part(name: &OsStr) -> Option<String> {
    Some(percent_encode(name.to_str()?, |_, c| c.is_ascii_alphanumeric() || "-._~".contains(c)))
}

/// The start of a URL that leads from a page in one folder to a file in another. Both paths are canonical.
pub(super) fn link_between(from: &Path, to: &Path) -> Option<String> {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components().take(shared).find(|part| matches!(part, Component::Normal(_)))?;
    let mut link = "../".repeat(from.components().count() - shared);
    for part in to.components().skip(shared) {
        link += &(link_part(part.as_os_str())? + "/");
    }
    Some(link)
}
