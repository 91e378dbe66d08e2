//! A scratch folder to run the command in, and synthetic speech to put there.

use std::path::{Path, PathBuf};
use std::process::Command;

use isophone::core::random::{generator, normal};
use isophone::core::tube::{Preset, Tract, Voice, synthesise};
use isophone_io::labels::{Annotation, Interval, Tier, textgrid_text};
use isophone_io::table::Sheet;

pub struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn table(&self, name: &str) -> Sheet {
        isophone_io::table::read(self.path(name)).unwrap()
    }

    /// One column of a CSV file, as text.
    pub fn texts(&self, name: &str, column: &str) -> Vec<String> {
        let table = self.table(name);
        (0..table.rows()).map(|row| table.text(row, table.find(column).unwrap()).to_owned()).collect()
    }

    /// One column of a CSV file, with NaN for empty cells.
    pub fn numbers(&self, name: &str, column: &str) -> Vec<f64> {
        let table = self.table(name);
        table.numbers(table.find(column).unwrap()).unwrap()
    }

    /// Runs `isophone` with arguments split at spaces. `$DATA` stands for the folder of real speech.
    pub fn run(&self, arguments: &str) -> Outcome {
        let data = real_speech().unwrap_or_default();
        let arguments: Vec<String> =
            arguments.split_whitespace().map(|word| word.replace("$DATA", &data.to_string_lossy())).collect();
        self.run_with(&arguments)
    }

    pub fn run_with(&self, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Outcome {
        let output = Command::new(env!("CARGO_BIN_EXE_isophone"))
            .args(arguments)
            .current_dir(&self.0)
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn succeeds(&self, arguments: &str) -> Outcome {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, 0, "{outcome:?}");
        outcome
    }

    /// Asserts that nothing was done, and that the message mentions `cause`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, cause: &str) {
        let outcome = self.run(arguments);
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{outcome:?}");
    }

    /// Writes `ID.wav` and `ID.TextGrid`.
    pub fn record(&self, id: &str, (samples, phones): &(Vec<f32>, Vec<Interval>)) {
        self.write(&format!("{id}.wav"), isophone_io::audio::wav_bytes(samples, 16_000));
        let annotation =
            Annotation::new(vec![Tier::new("phones", phones.clone())], samples.len() as f64 / 16e3);
        self.write(&format!("{id}.TextGrid"), textgrid_text(&annotation));
    }
}

/// `rounds` of the preset `vowels`, 0.1 s each, from a tract of `length` cm, with their labels.
pub fn vowels(vowels: &[&str], rounds: usize, length: f64, seed: u64) -> (Vec<f32>, Vec<Interval>) {
    let (mut generator, mut samples, mut phones) = (generator(seed, 0), Vec::new(), Vec::new());
    for (index, vowel) in vowels.repeat(rounds).into_iter().enumerate() {
        let areas =
            Preset::named(vowel).unwrap().areas.map(|area| area * (0.1 * normal(&mut generator)).exp());
        let voice = Voice { pitch: 2100.0 / length + 5.0 * normal(&mut generator), seconds: 0.1 };
        samples.extend(synthesise(
            &Tract::from_areas(length, areas.to_vec()).unwrap(),
            voice,
            &mut generator,
        ));
        phones.push(Interval::new(index as f64 / 10.0, (index + 1) as f64 / 10.0, vowel));
    }
    (samples, phones)
}

/// The corpora beside the checkout. Checks on real speech pass without them.
pub fn real_speech() -> Option<PathBuf> {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").canonicalize().ok()
}
