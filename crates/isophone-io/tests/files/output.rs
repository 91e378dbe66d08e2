use std::collections::HashMap;
use std::path::{Path, PathBuf};

use isophone_io::Problem;
use isophone_io::output::{OutputFolder, safe_name};
use serde_json::json;

use crate::{assert_refused, awkward_text, put, seeded};

fn files(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let names = entries.filter(|entry| entry.file_type().is_file());
    let names = names.map(|entry| entry.path().strip_prefix(folder).unwrap().to_str().unwrap().to_owned());
    names.filter(|name| name != ".isophone-files").collect()
}

fn run(folder: &Path, inputs: &[PathBuf], names: &[&str], problems: &[Problem]) {
    let output = OutputFolder::open(folder, inputs).unwrap();
    names.iter().for_each(|name| output.write(name, b"result").unwrap());
    output.finish(json!({}), problems).unwrap();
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
    let output = OutputFolder::open(folder, &[folder.join("tokens.csv"), folder.join("corpus")]).unwrap();
    assert_refused(output.write("tokens.csv", b""), &["tokens.csv", "input"]);
    assert_refused(output.write("report.html", b""), &["report.html", "not written by isophone"]);
    output.write("a.npy", b"").unwrap();
    assert_refused(output.write("a.npy", b""), &["two results"]);
    output.finish(json!({}), &[]).unwrap();
    run(folder, &[folder.to_owned()], &[], &[]);
    assert!(folder.join("corpus/a.wav").exists());
    assert_eq!(std::fs::read(folder.join("report.html")).unwrap(), b"mine");
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_run_record() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    run(folder, &[], &["a.csv"], &[]);
    let output = OutputFolder::open(folder, &[]).unwrap();
    assert_eq!(files(folder), ["a.csv", "run.json"]);
    output.write("b.csv", b"new").unwrap();
    let full = output.write_with("a.csv", |writer| {
        writer.write_all(&[0; 100_000])?;
        Err(std::io::ErrorKind::StorageFull.into())
    });
    assert_refused(full, &["a.csv", "free some space"]);
    assert_eq!(files(folder), ["a.csv", "b.csv"]);
    assert_eq!(std::fs::read(folder.join("a.csv")).unwrap(), b"result");

    put(folder, ".1-1.isophone-partial", "left by a killed run");
    run(folder, &[], &["c.csv"], &[]);
    assert_eq!(files(folder), ["c.csv", "run.json"]);
}

#[test]
fn a_corrected_textgrid_is_kept_unless_forced() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let align = |force: bool| {
        let output = OutputFolder::open(folder, &[]).unwrap();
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
    let output = OutputFolder::open(page.parent().unwrap(), &[]).unwrap();
    assert_eq!(output.link_to(&audio).unwrap(), "../%C3%A9%20s/a%231%3F.wav");
}
