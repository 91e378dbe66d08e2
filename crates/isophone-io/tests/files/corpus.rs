use std::path::{Path, PathBuf};

use isophone_io::audio::{RATE, read_all, wav_bytes};
use isophone_io::corpus::{Corpus, Discovery, LooseFiles, Recording, Transcript, discover};
use isophone_io::labels::{Annotation, Interval, Tier, textgrid_text};
use tempfile::TempDir;

use crate::audio::{float_wave, tone};
use crate::{assert_refused, put};

fn folder_of(recordings: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in recordings {
        put(&folder, name, wav_bytes(&tone(200.0, RATE, 2.0), RATE));
    }
    folder
}

fn find(input: impl AsRef<Path>, discovery: Discovery) -> Corpus {
    discover(&[input.as_ref().to_owned()], &discovery).unwrap()
}

/// As `speaker: id id; speaker: id`.
fn summary(corpus: &Corpus) -> String {
    let ids = |recordings: &[Recording]| {
        recordings.iter().map(|recording| recording.id.as_str()).collect::<Vec<_>>().join(" ")
    };
    corpus
        .speakers
        .iter()
        .map(|speaker| format!("{}: {}", speaker.name, ids(&speaker.recordings)))
        .collect::<Vec<_>>()
        .join("; ")
}

/// Each tier has one label, from its start for 0.5 s.
fn grid(tiers: &[(&str, f64, &str)]) -> String {
    let tier = |&(name, start, label): &(&str, f64, &str)| {
        Tier::new(name, vec![Interval::new(start, start + 0.5, label)])
    };
    textgrid_text(&Annotation::new(tiers.iter().map(tier).collect(), 2.0))
}

fn spoken(recording: &Recording) -> isophone_io::Result<String> {
    Ok(recording
        .phones()?
        .map_or("none".into(), |labels| labels.phones.into_iter().map(|phone| phone.label).collect()))
}

fn said(text: &str) -> Option<Transcript> {
    Some(Transcript::Text(text.into()))
}

fn speaker_from(rule: &str) -> Discovery {
    Discovery { speaker_from: Some(rule.into()), ..Discovery::default() }
}

#[test]
fn ids_mirror_the_folders_and_clutter_is_passed_over() {
    let folder = folder_of(&[
        "a/s/01.wav",
        "b/s/01.WAV",
        "Jose\u{301} M/t.1.wav",
        "a/s/._01.wav",
        "__MACOSX/x.wav",
        ".git/y.wav",
    ]);
    #[cfg(unix)]
    for (target, link) in [("..", "a/loop"), ("a", "again")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    let earlier = crate::output::open(folder.path().join("results"), &[]);
    earlier.write("clips/c.wav", b"").unwrap();
    let corpus = find(&folder, Discovery::default());
    assert_eq!(summary(&corpus), "José M: José M/t.1; a/s: a/s/01; b/s: b/s/01");
    assert_eq!((corpus.problems.len(), corpus.notes.len()), (0, 3));
}

#[test]
#[cfg(unix)]
fn links_out_of_the_corpus_are_followed_once_and_a_broken_one_is_named() {
    let (folder, outside) = (folder_of(&["s/a.wav"]), folder_of(&["t/deep/b.wav", "c.wav"]));
    let link = |target: &str, link: std::path::PathBuf| {
        std::os::unix::fs::symlink(outside.path().join(target), link).unwrap()
    };
    for (target, name) in [("t", "t"), ("t", "u"), ("t/deep", "v"), ("c.wav", "s/c.wav"), ("gone", "s/d.wav")]
    {
        link(target, folder.path().join(name));
    }
    link("t/deep", outside.path().join("t/deep/loop"));
    let corpus = find(&folder, Discovery::default());
    let mut ids: Vec<_> =
        corpus.speakers.iter().flat_map(|speaker| &speaker.recordings).map(|one| &one.id).collect();
    ids.sort();
    assert_eq!(ids, ["s/a", "s/c", "t/deep/b"]);
    assert_eq!(corpus.problems.iter().map(|problem| &problem.file).collect::<Vec<_>>(), ["s/d.wav"]);
}

#[test]
fn writing_beside_recordings_does_not_hide_them() {
    let folder = folder_of(&["s/a.wav"]);
    crate::output::open(folder.path().join("s"), &[]).write_guarded("a.TextGrid", b"", false).unwrap();
    assert_eq!(summary(&find(&folder, Discovery::default())), "s: s/a");
}

#[test]
fn one_name_twice_is_never_pooled_or_overwritten() {
    let folder = folder_of(&["x/s/a.wav", "x/s/a.flac", "y/s/a.wav", "y/t/b.wav"]);
    let inputs = ["x", "y", "y/t"].map(|name| folder.path().join(name));
    let corpus = discover(&inputs, &Discovery::default()).unwrap();
    assert_eq!(summary(&corpus), "t: y/t/b; x/s: x/s/a; y/s: y/s/a");
    assert!(corpus.problems[0].file == "s/a.flac" && corpus.problems[0].problem.contains("s/a.wav"));
    assert_eq!(corpus.notes.len(), 3);
}

#[test]
fn loose_files_are_asked_about_or_grouped_by_rule() {
    let folder = folder_of(&["c/ann_1.wav", "c/ann_2.wav", "c/bo_1.wav", "c/odd.wav"]);
    let input = folder.path().join("c");
    let ask = Discovery { loose_files: LooseFiles::Ask, ..Discovery::default() };
    assert_refused(discover(std::slice::from_ref(&input), &ask), &["4 recordings", "--speaker-from"]);
    assert_eq!(summary(&find(input.join("odd.wav"), ask)), "odd: odd");
    assert_eq!(find(&input, Discovery::default()).speakers.len(), 4);
    assert_eq!(summary(&find(&input, speaker_from("folder"))), "c: ann_1 ann_2 bo_1 odd");
    let matched = find(&input, speaker_from("^(.+)_"));
    assert_eq!(
        (summary(&matched).as_str(), matched.problems[0].file.as_str()),
        ("ann: ann_1 ann_2; bo: bo_1", "odd")
    );
    let only = |name: &str| Discovery { speakers: vec![name.into()], ..speaker_from("^(.+)_") };
    assert_eq!(summary(&find(&input, only("bo"))), "bo: bo_1");
    assert_refused(discover(&[input], &only("cy")), &["\"cy\"", "\"ann\", \"bo\""]);
}

#[test]
fn an_input_without_recordings_is_named() {
    let folder = folder_of(&["full/s/a.wav"]);
    let empty = put(&folder, "empty/readme.md", "").parent().unwrap().to_owned();
    assert_refused(
        discover(std::slice::from_ref(&empty), &Discovery::default()),
        &["empty", "no recordings"],
    );
    assert_refused(discover(&[PathBuf::from("nowhere")], &Discovery::default()), &["nowhere", "no such"]);
    assert_eq!(
        discover(&[empty, folder.path().join("full")], &Discovery::default()).unwrap().problems[0].file,
        "empty"
    );
}

#[test]
fn the_phone_tier_is_found_or_asked_for() {
    let folder = folder_of(&["s/a.wav"]);
    let phones = |tiers: &[(&str, f64, &str)], tier: Option<&str>| {
        put(&folder, "s/a.TextGrid", grid(tiers));
        let discovery = Discovery { tier: tier.map(String::from), ..Discovery::default() };
        spoken(&discover(&[folder.path()], &discovery)?.speakers[0].recordings[0])
    };
    for name in ["phones", "phone", "Phones", "MAU", "Ann - phones", "Ann - phone"] {
        assert_eq!(phones(&[("words", 0.0, "eh"), (name, 0.0, " e\u{301} ")], None).unwrap(), "é");
    }
    assert_eq!(phones(&[("anything", 0.0, "E")], None).unwrap(), "E");
    assert_eq!(phones(&[("words", 0.0, "bear")], None).unwrap(), "none");
    let two = [("seg", 0.0, "a"), ("syl", 0.0, "ba")];
    assert_refused(phones(&two, None), &["a.TextGrid", "\"seg\", \"syl\"", "--tier"]);
    assert_refused(phones(&[("phones", 0.0, "a"), ("MAU", 0.0, "b")], None), &["more than one", "--tier"]);
    let mixed = [("phones", 0.0, "a"), ("Bo - phones", 0.0, "b")];
    assert_refused(phones(&mixed, None), &["more than one", "--tier"]);
    assert_eq!(phones(&mixed, Some("phones")).unwrap(), "a");
    assert_eq!(phones(&two, Some("syl")).unwrap(), "ba");
    let missing = phones(&two, Some("other")).unwrap_err().reason();
    assert!(missing.contains("\"other\"") && !missing.contains(folder.path().to_str().unwrap()));
}

#[test]
fn labels_are_found_in_another_folder_and_at_the_audio_rate() {
    let folder = folder_of(&["audio/s/a.wav", "audio/s/b.wav"]);
    put(&folder, "audio/s/a.TextGrid", grid(&[("phones", 0.0, "old")]));
    put(&folder, "labels/s/a.TextGrid", grid(&[("phones", 0.0, "new")]));
    put(&folder, "audio/s/b.wav", wav_bytes(&[0.0; 8000], 8000));
    put(&folder, "labels/B.PHN", "0 4000 sh\n");
    put(&folder, "labels/B.WRD", "0 4000 she\n");
    let corpus = find(
        folder.path().join("audio"),
        Discovery { labels: Some(folder.path().join("labels")), ..Discovery::default() },
    );
    assert_eq!(spoken(&corpus.speakers[0].recordings[0]).unwrap(), "new");
    let timit = corpus.speakers[0].recordings[1].phones().unwrap().unwrap();
    assert_eq!(
        (timit.phones, timit.words),
        (vec![Interval::new(0.0, 0.5, "sh")], vec![Interval::new(0.0, 0.5, "she")])
    );
}

#[test]
fn each_speaker_of_an_interview_is_read_from_their_own_channel() {
    // Ann speaks first, into the right microphone. It is turned up so far that Bo is loudest there too.
    let voice = tone(200.0, RATE, 2.0);
    let gains = |ann: f32, bo: f32| {
        voice.iter().enumerate().map(|(n, x)| x * if n < 16_000 { ann } else { bo }).collect::<Vec<_>>()
    };
    let folder = folder_of(&[]);
    put(&folder, "talk.wav", float_wave(&[&gains(0.02, 0.1), &gains(1.0, 0.2)], RATE));
    put(&folder, "talk.TextGrid", grid(&[("Bo - phones", 1.2, "o"), ("Ann - phones", 0.2, "a")]));
    let channels = |discovery| {
        find(&folder, discovery)
            .speakers
            .iter()
            .map(|speaker| speaker.recordings[0].audio.channel)
            .collect::<Vec<_>>()
    };
    let corpus = find(&folder, Discovery::default());
    assert_eq!(summary(&corpus), "Ann: talk; Bo: talk");
    assert!(corpus.notes[0].contains("Bo from channel 1, Ann from channel 2"));
    assert_eq!(read_all(&corpus.speakers[0].recordings[0].audio).unwrap().0, gains(1.0, 0.2));
    assert_eq!(spoken(&corpus.speakers[1].recordings[0]).unwrap(), "o");
    assert_eq!(channels(Discovery { channel: Some(1), ..Discovery::default() }), [Some(0); 2]);
    assert_eq!(channels(Discovery { tier: Some("Bo - phones".into()), ..Discovery::default() }), [Some(0)]);
    assert_eq!(channels(Discovery { whole_recordings: true, ..Discovery::default() }), [None]);
    assert_eq!(summary(&find(&folder, speaker_from("file"))), "talk/Ann: talk; talk/Bo: talk");

    put(&folder, "talk.wav", float_wave(&[&gains(1.0, 0.2), &gains(1.0, 0.2)], RATE));
    assert_eq!(channels(Discovery::default()), [None; 2]);
}

#[test]
fn utterance_tiers_are_speakers_but_translations_are_not() {
    let folder = folder_of(&["s/talk.wav"]);
    let tiers = [
        ("Ann", 0.0, "how are you"),
        ("German", 0.0, "wie geht es"),
        ("Bo", 1.0, "fine"),
        ("notes", 0.5, "a door slams"),
    ];
    put(&folder, "s/talk.TextGrid", grid(&tiers));
    let corpus = find(&folder, Discovery::default());
    assert_eq!(summary(&corpus), "Ann: s/talk; Bo: s/talk");
    let bo = &corpus.speakers[1].recordings[0];
    assert_eq!(bo.transcript().unwrap(), Some(Transcript::Utterances(vec![Interval::new(1.0, 1.5, "fine")])));
    assert_eq!(bo.phones().unwrap(), None);
}

#[test]
fn a_remark_beside_the_phones_is_not_what_was_said() {
    let folder = folder_of(&["s/a.wav"]);
    put(
        &folder,
        "s/a.TextGrid",
        grid(&[("style", 0.0, "word list"), ("words", 0.0, "noise"), ("phones", 0.0, "N")]),
    );
    assert_eq!(
        find(&folder, Discovery::default()).speakers[0].recordings[0].transcript().unwrap(),
        said("noise")
    );
}

#[test]
fn a_kaldi_folder_gives_segments_and_runs_no_command() {
    let folder = folder_of(&["audio/r.wav"]);
    let marker = folder.path().join("ran");
    put(&folder, "data/wav.scp", format!("r audio/r.wav\npiped touch {} |\n", marker.display()));
    put(&folder, "data/segments", "u1 r 0.0 0.5\nu2 r 1.0 -1\nu3 piped 0 1\nu4 r 2 1\n");
    put(&folder, "data/utt2spk", "u1 007\nu2 bo\nu3 bo\nu4 bo\n");
    put(&folder, "data/text", "u1 we call\nu2 it bear\n");
    put(&folder, "audio/r.TextGrid", grid(&[("phones", 1.25, "a")]));
    let corpus = find(folder.path().join("data"), Discovery::default());
    assert_eq!(summary(&corpus), "007: u1; bo: u2");
    assert!(corpus.problems[0].problem.contains("never runs") && !marker.exists());
    assert_eq!(corpus.problems[1].file, "u4");
    let second = &corpus.speakers[1].recordings[0];
    assert_eq!(read_all(&second.audio).unwrap().1.seconds, 1.0);
    assert_eq!(second.transcript().unwrap(), said("it bear"));
    assert_eq!(second.phones().unwrap().unwrap().phones[0], Interval::new(0.25, 0.75, "a"));
}

#[test]
fn a_prompt_list_reads_the_same_however_it_was_saved() {
    let folder = folder_of(&["c/ann/01.wav", "c/bo/bo_02.wav"]);
    let with = |list: &str| {
        let prompts = Some(put(&folder, "prompts.txt", list));
        discover(&[folder.path().join("c")], &Discovery { prompts, ..Discovery::default() })
    };
    for list in [
        "01 Well, hello\n02 Good day\n",
        "Reading list\r\n\r\n1. Well, hello\r\n2. Good day",
        "01.wav\tWell, hello\nBO_02\tGood day\n",
        "01,\"Well, hello\"\n02,Good day\n",
        "id,text\n01,Well, hello\n02,Good day\n",
        "Week 3;;\nText;Level;File\nWell, hello;A1;1\n;;\nGood day;A2;2\n",
    ] {
        let texts: Vec<_> = with(list)
            .unwrap()
            .speakers
            .iter()
            .map(|speaker| speaker.recordings[0].transcript().unwrap())
            .collect();
        assert_eq!(texts, [said("Well, hello"), said("Good day")], "{list}");
    }
    assert_refused(with("Well, hello\nGood day\n"), &["prompts.txt", "names none"]);
    assert_refused(with("01 Hello\n1 Goodbye\n"), &["two different texts"]);
}

#[test]
fn speakers_get_their_rows_of_speakers_csv() {
    let folder = folder_of(&["007/a.wav", "Ann/a.wav", "cy/a.wav"]);
    put(&folder, "Speakers.CSV", "Class of spring;\n\ngroup;Speaker\nnorth;7\nsouth;ann\n");
    let corpus = find(&folder, Discovery::default());
    let groups: Vec<_> = corpus.speakers.iter().map(|speaker| speaker.attributes.clone()).collect();
    assert_eq!(groups, ["north", "south", ""].map(|group| [("group".to_owned(), group.to_owned())]));
    assert!(corpus.notes[0].contains("no row for \"cy\""));
    put(&folder, "Speakers.CSV", "speaker;group;age\n007;north;7,5\nAnn;North;NA\n");
    let values: Vec<_> = find(&folder, Discovery::default())
        .speakers
        .into_iter()
        .flat_map(|speaker| speaker.attributes)
        .map(|(_, value)| value)
        .collect();
    assert_eq!(values, ["north", "7.5", "north", "", "", ""]);
    put(&folder, "Speakers.CSV", "speaker,group\ncy,north\ncy,south\n");
    assert!(find(&folder, Discovery::default()).problems[0].problem.contains("lines 2 and 3"));
}

#[test]
#[cfg(unix)]
fn a_recording_reached_by_two_links_counts_once_unless_its_labels_differ() {
    let folder = folder_of(&["real/ann/a.wav"]);
    put(&folder, "real/ann/a.txt", "hello");
    let link = |target: &str, name: &str| {
        std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(folder.path().join(target), folder.path().join(name)).unwrap();
    };
    link("real/ann", "c/a");
    link("real", "c/b");
    link("real/ann/a.wav", "c/bare/x.wav");
    link("real/ann/a.wav", "c/bo/a.wav");
    put(&folder, "c/bo/a.txt", "goodbye");
    let corpus = find(folder.path().join("c"), Discovery::default());
    assert_eq!(summary(&corpus), "a: a/a; bo: bo/a");
    assert!(corpus.notes[0].contains("2 recordings"));
}

#[test]
fn sessions_are_one_speaker_where_the_table_or_the_suggested_option_says_so() {
    let folder = folder_of(&["1/1/a.wav", "1/2/a.wav", "2/1/a.wav", "3/a.wav"]);
    let joined = "1: 1/1/a 1/2/a; 2: 2/1/a; 3: 3/a";
    let apart = find(&folder, Discovery::default());
    assert_eq!(apart.speakers.len(), 4);
    assert_eq!(summary(&find(&folder, speaker_from(apart.notes[0].split('\'').nth(1).unwrap()))), joined);
    put(&folder, "speakers.csv", "speaker,age\n1,20\n2,30\n3,40\n");
    let corpus = find(&folder, Discovery::default());
    assert_eq!((summary(&corpus).as_str(), corpus.notes.len()), (joined, 0));

    let groups = folder_of(&["north/ann/a.wav", "north/bo/a.wav"]);
    put(&groups, "speakers.csv", "speaker,age\nann,20\nbo,30\n");
    let corpus = find(&groups, Discovery::default());
    assert_eq!((corpus.speakers.len(), corpus.notes.len()), (2, 0));
}

#[test]
fn wildcards_that_the_shell_left_are_expanded() {
    let folder = folder_of(&["[1]/a.wav", "[1]/b.wav", "[1]/.c.wav", "[1]/d.flac"]);
    assert_eq!(summary(&find(folder.path().join("[1]/*.wav"), Discovery::default())), "a: a; b: b");
    assert_refused(discover(&[folder.path().join("*.mp3")], &Discovery::default()), &["*.mp3", "no such"]);
}
