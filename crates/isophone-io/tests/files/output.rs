use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use isophone_io::Problem;
use isophone_io::output::{Author, OutputFolder, check_writable, safe_name};
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::json;

use crate::{assert_refused, awkward_text, put, seeded};

fn files(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let names = entries.filter(|entry| entry.file_type().is_file());
    let names = names.map(|entry| entry.path().strip_prefix(folder).unwrap().to_str().unwrap().to_owned());
    names.filter(|name| !name.ends_with(".isophone-files") && name != ".isophone-lock").collect()
}

fn text(folder: &Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap()
}

pub fn open(folder: impl AsRef<Path>, inputs: &[PathBuf]) -> OutputFolder {
    OutputFolder::open(folder, Author { inputs: inputs.to_vec(), ..Author::default() }, &mut || false)
        .unwrap()
}

/// Each recording is given by its path, and its ID is the last part of that.
fn open_for(folder: &Path, command: &str, recordings: &[&str]) -> OutputFolder {
    let author = Author { command: command.into(), ..Author::default() };
    for path in recordings {
        author.sources.add(path.rsplit('/').next().unwrap(), &Path::new("/corpus").join(path), String::new());
    }
    OutputFolder::open(folder, author, &mut || false).unwrap()
}

fn run(folder: &Path, inputs: &[PathBuf], names: &[&str], problems: &[Problem]) {
    let output = open(folder, inputs);
    names.iter().for_each(|name| output.write(name, b"result").unwrap());
    output.finish(json!({}), problems).unwrap();
}

/// Writes a file for each recording, and a table that names them all. Returns the notes.
fn align(folder: &Path, recordings: &[&str]) -> Vec<String> {
    let output = open_for(folder, "align", recordings);
    for path in recordings {
        output.write(&format!("{}.out", path.rsplit('/').next().unwrap()), path.as_bytes()).unwrap();
    }
    output.write("all.csv", recordings.concat().as_bytes()).unwrap();
    output.finish(json!({}), &[]).unwrap();
    output.take_notes()
}

#[test]
fn other_recordings_results_stay_or_move_and_a_rerun_replaces_its_own() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    align(folder, &["x/a"]);
    assert!(align(folder, &["x/a", "x/b"]).is_empty());
    assert_eq!(files(folder), ["a.out", "all.csv", "b.out", "run.json"]);
    assert!(align(folder, &["y/a"])[0].contains("earlier-runs"));
    let kept = ["a.out", "b.out", "earlier-runs/1/a.out", "earlier-runs/1/all.csv"];
    assert_eq!(kept.map(|name| text(folder, name)), ["y/a", "x/b", "x/a", "x/ax/b"]);
    assert!(folder.join("earlier-runs/1/run.json").exists());
}

#[test]
fn an_edit_is_kept_beside_the_new_result_or_in_place_if_it_is_an_input() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    align(folder, &["a"]);
    for (edit, kept) in [("one", "all.edited.csv"), ("two", "all.edited-2.csv")] {
        put(folder, "all.csv", edit);
        assert!(align(folder, &["a"])[0].contains(kept));
        assert_eq!([text(folder, kept), text(folder, "all.csv")], [edit, "a"]);
    }
    run(folder, &[put(folder, "all.csv", "three")], &["all.csv"], &[]);
    assert_eq!([text(folder, "all.csv"), text(folder, "all.new.csv")], ["three", "result"]);
}

#[test]
fn a_folder_with_the_first_kind_of_record_is_recognised_and_loses_nothing() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let mut record = "# Files written by isophone, in a folder of its own\n".to_owned();
    for (kind, name) in
        [("editable", "a.out"), ("result", "all.csv"), ("result", "b.npy"), ("result", "run.json")]
    {
        put(folder, name, "old");
        record += &format!("{kind} 3 {:08x} {name}\n", crc32fast::hash(b"old"));
    }
    put(folder, ".isophone-files", record);
    open(folder, &[]).check_guarded("a.out").unwrap();
    align(folder, &["a"]);
    let kept = ["a.out", "b.npy", "earlier-runs/1/a.out", "earlier-runs/1/all.csv"];
    assert_eq!(kept.map(|name| text(folder, name)), ["a", "old", "old", "old"]);
}

/// Every content is unique or deliberately repeated, and must be somewhere in the folder until a run of the same
/// command has had all of its recordings again. An edit must be there for ever.
#[test]
fn no_sequence_of_runs_edits_and_kills_loses_an_edit_or_another_recordings_result() {
    const RECORDINGS: [&str; 5] = ["x/a", "x/b", "y/a", "y/B", "y/c"];
    for seed in 0..150 {
        let (temporary, mut random) = (tempfile::tempdir().unwrap(), seeded(seed));
        let folder = temporary.path();
        let mut owed: Vec<(String, &str, BTreeSet<&str>)> = Vec::new();
        for step in 0..16 {
            if let Some(name) = files(folder).choose(&mut random).filter(|_| random.random_bool(0.3)) {
                let before = text(folder, name);
                owed.retain(|(content, ..)| *content != before);
                put(folder, name, format!("edit {step}"));
                owed.push((format!("edit {step}"), "a person", BTreeSet::new()));
                continue;
            }
            let command = *["align", "assess"].choose(&mut random).unwrap();
            let mut recordings: Vec<&str> =
                RECORDINGS.into_iter().filter(|_| random.random_bool(0.4)).collect();
            recordings.retain(|&path| path != if step % 2 == 0 { "x/a" } else { "y/a" });
            if recordings.is_empty() {
                continue;
            }
            let all: BTreeSet<&str> = recordings.iter().copied().collect();
            owed.retain(|(_, by, from)| *by != command || !from.is_subset(&all));
            let own = recordings.iter().map(|&path| (format!("{}.out", &path[2..]), BTreeSet::from([path])));
            let common =
                ["all.csv", "figures/one.svg", "figures/two.svg"].map(|name| (name.to_owned(), all.clone()));
            let results: Vec<_> = own.chain(common).filter(|_| random.random_bool(0.8)).collect();
            let killed_at = random.random_range(0..3 * results.len() + 1);
            let output = open_for(folder, command, &recordings);
            for (name, from) in results.iter().take(killed_at) {
                let content = format!("{name} {}", if random.random_bool(0.3) { 0 } else { step + 1 });
                let written = match name.ends_with(".out") && command == "align" {
                    true => output.write_guarded(name, content.as_bytes(), random.random()),
                    false => output.write(name, content.as_bytes()),
                };
                match written {
                    Ok(()) => owed.push((content, command, from.clone())),
                    Err(error) => assert!(error.reason().contains("was corrected"), "seed {seed}: {error}"),
                }
            }
            if killed_at > results.len() {
                let problems = [Problem::new("x", format!("problem {step}"))];
                output.finish(json!({ "step": step }), &problems[..random.random_range(0..2)]).unwrap();
            } else if let Ok(record) = std::fs::read_to_string(folder.join(".isophone-files")) {
                // Killed after a whole line of the record and before its file, or in the middle of a line.
                put(folder, ".isophone-files", record + "result:1 5 0000abcd all.csv\nresult:1 5 00");
            }
            let present: BTreeSet<String> = files(folder).iter().map(|name| text(folder, name)).collect();
            for (content, ..) in &owed {
                assert!(present.contains(content), "seed {seed}, step {step}: {content} is lost");
            }
        }
    }
}

#[test]
fn a_folder_takes_one_run_at_a_time() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path().join("new/out");
    let first = open(&folder, &[]);
    assert_refused(OutputFolder::open(&folder, Author::default(), &mut || true), &["another run"]);
    drop(first);
    assert!(!temporary.path().join("new").exists());

    let mut other = Some(std::fs::File::open(put(&folder, ".isophone-lock", "")).unwrap());
    other.as_ref().unwrap().lock().unwrap();
    OutputFolder::open(&folder, Author::default(), &mut || other.take().is_some()).unwrap();
    assert!(other.is_none());
}

#[test]
fn a_name_that_cannot_be_written_fails_alone() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, long) = (temporary.path(), "m".repeat(253));
    put(folder, "b.npy/in the way", "");
    let output = open_for(folder, "spectrogram", &[&long, "b", "z"]);
    assert_refused(output.check_guarded(&format!("new/{long}.npy")), &["too long"]);
    [&long, "b", "z"].iter().for_each(|id| output.write(&format!("{id}.npy"), b"").unwrap());
    let failed: Vec<_> = output.take_failures().into_iter().map(|problem| problem.file).collect();
    assert_eq!(failed, [&long, "b"]);
    assert!(folder.join("z.npy").exists());

    assert_refused(check_writable(&folder.join("z.npy/my.model")), &["cannot be written"]);
    check_writable(&folder.join("new/deep/my.model")).unwrap();
    assert_eq!(files(folder), ["b.npy/in the way", "z.npy"]);
}

#[test]
fn names_of_our_own_differ_by_more_than_case() {
    let temporary = tempfile::tempdir().unwrap();
    let output = open(&temporary, &[]);
    let names = ["clips/D-1.wav", "clips/d-1.wav"];
    names.iter().for_each(|name| output.write(name, name.as_bytes()).unwrap());
    assert_eq!(files(temporary.path()), ["clips/D-1.wav", "clips/d-1~2.wav"]);
    assert_eq!(names.map(|name| std::fs::read_to_string(output.path_of(name)).unwrap()), names);
}

#[test]
fn a_rerun_removes_only_its_own_unchanged_results() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    run(folder, &[], &["a.csv", "old/b.svg", "edited.csv"], &[Problem::new("x", "bad")]);
    put(folder, "notes.txt", "mine");
    put(folder, "edited.csv", "with my notes");
    run(folder, &[], &["a.csv"], &[]);
    assert_eq!(files(folder), ["a.csv", "edited.csv", "notes.txt", "run.json"]);
    assert!(!folder.join("old").exists());
}

#[test]
fn inputs_and_other_peoples_files_are_never_replaced_or_removed() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    run(folder, &[], &["tokens.csv", "corpus/a.wav"], &[]);
    put(folder, "report.html", "mine");
    let output = open(folder, &[folder.join("tokens.csv"), folder.join("corpus")]);
    assert_refused(output.write("tokens.csv", b""), &["tokens.csv", "input"]);
    assert_refused(output.write("report.html", b""), &["report.html", "not written by isophone"]);
    output.write("a.npy", b"").unwrap();
    assert_refused(output.write("a.npy", b""), &["two results"]);
    output.finish(json!({}), &[]).unwrap();
    drop(output);
    run(folder, &[folder.to_owned()], &[], &[]);
    assert!(folder.join("corpus/a.wav").exists());
    assert_eq!(std::fs::read(folder.join("report.html")).unwrap(), b"mine");
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_run_record() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    run(folder, &[], &["a.csv"], &[]);
    let output = open(folder, &[]);
    assert_eq!(files(folder), ["a.csv", "run.json"]);
    output.write("b.csv", b"new").unwrap();
    let full = output.write_with("a.csv", |writer| {
        writer.write_all(&[0; 100_000])?;
        Err(std::io::ErrorKind::StorageFull.into())
    });
    assert_refused(full, &["a.csv", "free some space"]);
    assert_eq!(files(folder), ["a.csv", "b.csv"]);
    assert_eq!(std::fs::read(folder.join("a.csv")).unwrap(), b"result");

    drop(output);
    put(folder, ".1-1.isophone-partial", "left by a killed run");
    run(folder, &[], &["c.csv"], &[]);
    assert_eq!(files(folder), ["c.csv", "run.json"]);
}

#[test]
fn a_corrected_textgrid_is_kept_unless_forced() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let align = |force: bool| {
        let output = open_for(folder, "align", &["a"]);
        let written = output.write_guarded("a.TextGrid", b"aligned", force);
        output.finish(json!({}), &[]).unwrap();
        written
    };
    put(folder, "a.TextGrid", "by hand");
    assert_refused(align(false), &["not written by isophone", "--force"]);
    align(true).unwrap();
    run(folder, &[], &["report.html"], &[]);
    assert!(folder.join("a.TextGrid").exists());
    align(false).unwrap();
    put(folder, "a.TextGrid", "aligneD");
    for _ in 0..2 {
        assert_refused(align(false), &["corrected", "--force"]);
    }
}

#[test]
fn names_stay_inside_the_folder_and_distinct() {
    let temporary = tempfile::tempdir().unwrap();
    run(&temporary.path().join("out"), &[], &["../x", "/y", "a/../../z", "José 1/a.b.npy"], &[]);
    assert!(files(temporary.path()).iter().all(|name| name.starts_with("out/")));
    assert!(temporary.path().join("out/José 1/a.b.npy").exists());

    let (mut random, mut seen) = (seeded(5), HashMap::new());
    for index in 0..20_000 {
        let name = awkward_text(&mut random).repeat(if index % 10 == 0 { 60 } else { 1 });
        let safe = safe_name(&name);
        assert!(
            !safe.is_empty()
                && safe.len() < 200
                && !safe.starts_with('.')
                && !safe.contains(['/', '<', '"', '\n'])
        );
        assert_eq!(*seen.entry(safe).or_insert(name.clone()), name);
    }
}

#[test]
fn links_are_relative_and_encoded() {
    let folder = tempfile::tempdir().unwrap();
    let (page, audio) = (put(&folder, "out/report.html", ""), put(&folder, "é s/a#1?.wav", ""));
    let output = open(page.parent().unwrap(), &[]);
    assert_eq!(output.link_to(&audio).unwrap(), "../%C3%A9%20s/a%231%3F.wav");
}
