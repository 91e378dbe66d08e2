//! Each kind of file that users bring, made here and read back. The ignored tests check the shared examples.

mod audio;
mod corpus;
mod labels;
mod output;
mod stored;
mod table;
mod tiers;
mod transcripts;

use std::path::{Path, PathBuf};

use rand::rngs::ChaCha12Rng;
use rand::{RngExt, SeedableRng};

fn put(folder: impl AsRef<Path>, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.as_ref().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, contents).unwrap();
    path
}

fn shared(part: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(part)
}

fn seeded(seed: u64) -> ChaCha12Rng {
    ChaCha12Rng::seed_from_u64(seed)
}

/// Text made of the characters that formats trip over.
fn awkward_text(random: &mut ChaCha12Rng) -> String {
    const PIECES: [&str; 24] = [
        "a", "E", "ɛ̃", "é", "語", "𝼆", "\"", "'", "!", "=", "+", "-", "@", ",", ";", "\t", "\n", " ", "<",
        "/", "..", "%", "7", "NA",
    ];
    (0..random.random_range(0..6)).map(|_| PIECES[random.random_range(0..PIECES.len())]).collect()
}

/// The bytes with a few changed, and sometimes cut short.
fn damage(bytes: &[u8], random: &mut ChaCha12Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.random_range(1..5) {
        let reach = if random.random() { bytes.len().min(100) } else { bytes.len() };
        let index = random.random_range(0..reach);
        bytes[index] = [0, 0xff, 0x7f, random.random()][random.random_range(0..4)];
    }
    if random.random_bool(0.3) {
        bytes.truncate(random.random_range(0..bytes.len()));
    }
    bytes
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: isophone_io::Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}
