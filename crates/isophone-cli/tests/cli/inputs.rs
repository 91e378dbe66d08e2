//! Untidy input and unlucky runs, through the whole command. The readers' own tests are in `isophone-io`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use isophone_io::audio::wav_bytes;
use isophone_io::labels::{Annotation, Interval, Tier, textgrid_text};

use crate::support::{Sandbox, vowels};

const VOWELS: [&str; 3] = ["i", "ɑ", "u"];

fn speech(seed: u64) -> (Vec<f32>, Vec<Interval>) {
    vowels(&VOWELS, 12, 14.0 + seed as f64, seed)
}

fn two_speakers() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.record("corpus/ann/a", &speech(0));
    sandbox.record("corpus/bo/a", &speech(1));
    sandbox
}

/// Every file below `folder`, by its path from there.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in std::fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(contents(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            files.insert(name, std::fs::read(entry.path()).unwrap());
        }
    }
    files
}

fn results(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = contents(folder);
    files.retain(|path, _| !path.file_name().unwrap().as_encoded_bytes().starts_with(b"."));
    files
}

fn stereo_wav(left: &[f32], right: &[f32]) -> Vec<u8> {
    let interleaved: Vec<f32> = left.iter().zip(right).flat_map(|(&left, &right)| [left, right]).collect();
    let mut bytes = wav_bytes(&interleaved, 16_000);
    (bytes[22], bytes[32]) = (2, 4);
    bytes[28..32].copy_from_slice(&64_000u32.to_le_bytes());
    bytes
}

#[test]
fn a_stereo_interview_gives_each_speaker_the_structure_of_their_own_file() {
    // Bo starts while Ann is still speaking, so a mix of the channels would change both.
    let ((mut ann, ann_phones), (bo, mut bo_phones)) = (speech(0), speech(3));
    let bo = [vec![0.0; 32_000], bo].concat();
    bo_phones.iter_mut().for_each(|phone| (phone.start, phone.end) = (phone.start + 2.0, phone.end + 2.0));
    ann.resize(bo.len(), 0.0);
    let heard = |own: &[f32], other: &[f32]| {
        own.iter().zip(other).map(|(own, other)| 0.8 * own + 0.05 * other).collect::<Vec<_>>()
    };
    let (ann, bo) = (heard(&ann, &bo), heard(&bo, &ann));

    let sandbox = Sandbox::new();
    sandbox.write("interview/talk.wav", stereo_wav(&bo, &ann));
    let tiers =
        vec![Tier::new("Ann - phones", ann_phones.clone()), Tier::new("Bo - phones", bo_phones.clone())];
    sandbox.write("interview/talk.TextGrid", textgrid_text(&Annotation::new(tiers, 0.0)));
    sandbox.record("apart/Ann/talk", &(ann, ann_phones));
    sandbox.record("apart/Bo/talk", &(bo, bo_phones));

    let outcome = sandbox.succeeds("analyze interview -o together");
    assert!(outcome.stderr.contains("Ann from channel 2"), "{outcome:?}");
    sandbox.succeeds("analyze apart -o each");
    assert_eq!(sandbox.read("together/contrasts.csv"), sandbox.read("each/contrasts.csv"));
    sandbox.succeeds("analyze interview --channel 1 -o forced");
    assert_ne!(sandbox.read("forced/contrasts.csv"), sandbox.read("each/contrasts.csv"));
}

#[test]
fn bad_files_are_named_and_change_no_one_elses_numbers() {
    let sandbox = two_speakers();
    sandbox.succeeds("analyze corpus -o clean");
    for id in ["html", "cut", "tiers"] {
        sandbox.record(&format!("corpus/ann/{id}"), &speech(2));
    }
    sandbox.write("corpus/ann/html.wav", "<html>Not found</html>");
    sandbox.write("corpus/ann/cut.TextGrid", &sandbox.read("corpus/ann/a.TextGrid").as_bytes()[..500]);
    let tiers = ["segments", "syllables"].map(|name| Tier::new(name, speech(2).1)).into();
    sandbox.write("corpus/ann/tiers.TextGrid", textgrid_text(&Annotation::new(tiers, 0.0)));
    sandbox.write("corpus/ann/._a.wav", "clutter");

    assert_eq!(sandbox.run("analyze corpus -o out").status, 1);
    assert_eq!(sandbox.texts("out/problems.csv", "file"), ["ann/cut", "ann/html", "ann/tiers"]);
    assert!(sandbox.read("out/problems.csv").contains("--tier"));
    assert_eq!(sandbox.read("out/contrasts.csv"), sandbox.read("clean/contrasts.csv"));
    let absolute = sandbox.path("").canonicalize().unwrap();
    for (path, bytes) in contents(&sandbox.path("out")) {
        assert!(!String::from_utf8_lossy(&bytes).contains(absolute.to_str().unwrap()), "{path:?}");
    }
}

#[test]
fn labels_past_the_end_of_a_truncated_file_are_counted() {
    let sandbox = two_speakers();
    let whole = std::fs::read(sandbox.path("corpus/bo/a.wav")).unwrap();
    sandbox.write("corpus/bo/a.wav", &whole[..44 + 2 * 48_000]);
    let outcome = sandbox.succeeds("analyze corpus -o out");
    assert!(outcome.stderr.contains("truncated") && outcome.stderr.contains(" 6 "), "{outcome:?}");
    assert_eq!(sandbox.numbers("out/speaker_summary.csv", "tokens"), [36.0, 30.0]);
}

#[test]
fn degenerate_audio_puts_no_nan_in_any_output() {
    let sandbox = two_speakers();
    let (voice, phones) = speech(2);
    let tone = (0..voice.len()).map(|n| (n as f32 * 0.2).sin()).collect();
    let clipped = voice.iter().map(|sample| 1000.0 * sample).collect();
    for (name, samples) in
        [("silence", vec![0.0; voice.len()]), ("tone", tone), ("clipped", clipped), ("blip", vec![0.3; 90])]
    {
        sandbox.record(&format!("corpus/{name}/a"), &(samples, phones.clone()));
    }
    for kind in ["intrinsic", "fourier", "mel", "mfcc"] {
        sandbox.succeeds(&format!("spectrogram corpus --kind {kind} -o {kind}"));
        for name in ["silence", "tone", "clipped", "blip"] {
            // The reader refuses values that are not finite.
            isophone_io::arrays::read_npy(sandbox.path(&format!("{kind}/{name}/a.npy"))).unwrap();
        }
    }
    assert!(sandbox.run("analyze corpus -o out").status < 2);
    for (path, bytes) in results(&sandbox.path("out")) {
        let text = String::from_utf8(bytes).unwrap_or_default();
        let mut words = text.split([',', ' ', '\n', '\'', '"', '>', '<']);
        assert!(!words.any(|word| ["NaN", "inf", "-inf"].contains(&word)), "{path:?}");
    }
}

#[test]
fn labels_that_look_like_code_stay_text() {
    const LABELS: [&str; 3] = ["</script><script>alert(1)</script>", "=1+1", "../x"];
    let sandbox = Sandbox::new();
    let (samples, phones) = speech(0);
    let relabelled: Vec<_> = phones
        .into_iter()
        .zip(LABELS.iter().cycle())
        .map(|(phone, label)| Interval::new(phone.start, phone.end, *label))
        .collect();
    for (index, speaker) in LABELS.iter().enumerate() {
        let tiers = ["words", "phones"]
            .map(|kind| Tier::new(format!("{speaker} - {kind}"), relabelled.clone()))
            .into();
        sandbox.write(&format!("work/corpus/{index}.wav"), wav_bytes(&samples, 16_000));
        sandbox.write(&format!("work/corpus/{index}.TextGrid"), textgrid_text(&Annotation::new(tiers, 0.0)));
    }
    sandbox.write("work/corpus/speakers.csv", format!("speaker,{0}\n=1+1,{0}\n../x,=2+2\n", LABELS[0]));
    let before = contents(&sandbox.path(""));
    sandbox.succeeds("analyze work/corpus --with-audio -o work/out/analysis");
    sandbox.succeeds("spectrogram work/corpus/0.wav --plot -o work/out/plot");

    let mut after = contents(&sandbox.path(""));
    after.retain(|path, _| !path.starts_with("work/out/analysis") && !path.starts_with("work/out/plot"));
    assert!(after == before);
    for (path, bytes) in results(&sandbox.path("work/out")) {
        let text = String::from_utf8_lossy(&bytes);
        match path.extension().unwrap().to_str().unwrap() {
            "csv" => assert!(!text.contains(",=") && !text.contains("\n="), "{path:?}"),
            "html" | "svg" => assert!(!text.contains(LABELS[0]), "{path:?}"),
            _ => {}
        }
    }
    sandbox.succeeds("analyze work/out/analysis/tokens.csv -o again");
    let mut phones = sandbox.texts("again/tokens.csv", "phone");
    phones.sort();
    phones.dedup();
    assert_eq!(phones, ["../x", LABELS[0], "=1+1"]);
}

#[test]
fn a_spreadsheets_table_gives_the_result_of_the_clean_one() {
    let sandbox = Sandbox::new();
    let row = |n: usize| {
        format!(
            "00{},{},{}.5,{}\n",
            n % 2,
            ["NA", "é", "u"][n % 3],
            300 + 150 * (n % 3) + n * n % 37,
            900 + 500 * (n % 3) + n * 31 % 101
        )
    };
    let rows: String = (0..60).map(row).collect();
    sandbox.write("clean.csv", format!("speaker,phone,F1,F2\n{rows}"));
    let untidy = format!(
        "Vowels;;;\n\nSPEAKER;Phone;f1;f2\n{};;;\n001;u;NA;NA\nTotal;;1;2\n",
        rows.replace(',', ";").replace('.', ",")
    );
    sandbox.write(
        "untidy.csv",
        untidy.replace('\n', "\r\n").chars().map(|letter| letter as u8).collect::<Vec<_>>(),
    );
    sandbox.succeeds("analyze clean.csv -o clean");
    let outcome = sandbox.succeeds("analyze untidy.csv -o untidy");
    assert!(outcome.stderr.contains("2 rows"), "{outcome:?}");
    assert_eq!(sandbox.read("untidy/contrasts.csv"), sandbox.read("clean/contrasts.csv"));
    assert_eq!(sandbox.texts("untidy/speaker_summary.csv", "speaker"), ["000", "001"]);
}

#[test]
fn results_inside_the_corpus_are_not_read_back() {
    let sandbox = two_speakers();
    let inputs = contents(&sandbox.path("corpus"));
    sandbox.succeeds("analyze corpus --with-audio -o corpus/results");
    let first = sandbox.read("corpus/results/contrasts.csv");
    sandbox.succeeds("analyze corpus -o corpus/results");
    assert_eq!(sandbox.read("corpus/results/contrasts.csv"), first);
    assert!(results(&sandbox.path("corpus/results")).keys().all(|path| path.extension().unwrap() != "wav"));
    sandbox.refuses("analyze corpus/results/tokens.csv -o corpus/results", "input");
    let now = contents(&sandbox.path("corpus"));
    assert!(inputs.iter().all(|(path, bytes)| now[path] == *bytes));
}

#[test]
fn a_word_tier_given_by_mistake_gets_a_hint() {
    let sandbox = Sandbox::new();
    let words =
        (0..1200).map(|n| Interval::new(f64::from(n) / 400.0, f64::from(n + 1) / 400.0, format!("word{n}x")));
    sandbox.record("corpus/ann/a", &(speech(0).0, words.collect()));
    sandbox.refuses("analyze corpus", "--tier");
}

/// What is there must be whole, the inputs untouched, and a second run must finish the job.
fn assert_recovers(sandbox: &Sandbox, run_badly: impl Fn(u32) -> bool) {
    let inputs = contents(&sandbox.path("corpus"));
    sandbox.succeeds("analyze corpus -o whole");
    let whole = results(&sandbox.path("whole"));
    let mut cut_short = 0;
    for attempt in 0..6 {
        let _ = std::fs::remove_dir_all(sandbox.path("out"));
        let finished = run_badly(attempt);
        let left = results(&sandbox.path("out"));
        assert!(left.iter().all(|(path, bytes)| whole[path] == *bytes), "attempt {attempt}");
        assert!(left == whole || !finished && !left.contains_key(Path::new("run.json")), "attempt {attempt}");
        cut_short += usize::from(!finished);
    }
    assert!(cut_short > 0 && contents(&sandbox.path("corpus")) == inputs);
    sandbox.succeeds("analyze corpus -o out");
    assert!(results(&sandbox.path("out")) == whole);
    assert_eq!(contents(&sandbox.path("out")).len(), contents(&sandbox.path("whole")).len());
}

#[test]
fn a_killed_run_leaves_only_whole_files() {
    let sandbox = two_speakers();
    assert_recovers(&sandbox, |attempt| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_isophone"));
        command
            .args(["analyze", "corpus", "-q", "-o", "out"])
            .current_dir(sandbox.path(""))
            .stdout(Stdio::null());
        let mut run = command.spawn().unwrap();
        // Each attempt lets it get further into its writing.
        let entries = |folder: &str| std::fs::read_dir(sandbox.path(folder)).map_or(0, Iterator::count);
        while entries("out") + entries("out/figures/speakers") <= 3 * attempt as usize
            && run.try_wait().unwrap().is_none()
        {
            std::thread::yield_now();
        }
        run.kill().unwrap();
        run.wait().unwrap().success()
    });
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_only_whole_files() {
    let sandbox = two_speakers();
    assert_recovers(&sandbox, |attempt| {
        // With this signal ignored, a limit on file size makes writes fail as a full disk does.
        let script =
            format!("trap '' XFSZ; ulimit -f {}; exec \"$0\" analyze corpus -q -o out", 3u32.pow(attempt));
        let run = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_isophone")])
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        let explained = String::from_utf8_lossy(&run.stderr).contains("free some space");
        assert!(run.status.success() || run.status.code() == Some(2) && explained, "{run:?}");
        run.status.success()
    });
}
