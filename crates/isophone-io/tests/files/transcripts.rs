use std::io::{Cursor, Write};
use std::path::Path;

use isophone_io::audio::{RATE, wav_bytes};
use isophone_io::corpus::{Corpus, Discovery, Transcript, discover};
use isophone_io::labels::parse;
use isophone_io::transcripts::read_sentences;
use tempfile::TempDir;

use crate::audio::tone;
use crate::{assert_refused, damage, put, seeded};

/// Files whose names end in `.wav` get some audio.
fn folder_of(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for &(name, contents) in files {
        let audio =
            name.ends_with(".wav").then(|| wav_bytes(&tone(100.0 + name.len() as f64, RATE, 6.0), RATE));
        put(&folder, name, audio.as_deref().unwrap_or(contents));
    }
    folder
}

fn find(input: &Path, prompts: Option<&Path>) -> Corpus {
    discover(&[input.to_owned()], &Discovery { prompts: prompts.map(Into::into), ..Discovery::default() })
        .unwrap()
}

/// As `Ann 0: words; Bo 2.5: words`, with each speaker's first time if there is one.
fn summary(corpus: &Corpus) -> String {
    let all =
        corpus.speakers.iter().flat_map(|speaker| speaker.recordings.iter().map(move |one| (speaker, one)));
    let lines = all.map(|(speaker, recording)| {
        let transcript = recording.transcript().unwrap().unwrap_or(Transcript::Text("NONE".into()));
        let text = transcript.text().replace('\n', " ");
        let start = transcript.into_intervals().first().map(|first| format!(" {}", first.start));
        format!("{}{}: {text}", speaker.name, start.unwrap_or_default())
    });
    lines.collect::<Vec<_>>().join("; ")
}

fn read(extension: &str, contents: &[u8]) -> String {
    let folder = folder_of(&[("s/a.wav", b""), (&format!("s/a.{extension}"), contents)]);
    summary(&find(folder.path(), None))
}

#[track_caller]
fn assert_all_read_as(expected: &str, files: &[(&str, &str)]) {
    let results = files.iter().map(|(extension, text)| (text, read(extension, text.as_bytes())));
    let wrong: Vec<_> = results.filter(|(_, found)| found != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn docx(body: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("word/document.xml", zip::write::SimpleFileOptions::default()).unwrap();
    write!(archive, r#"<w:document xmlns:w="w"><w:body>{body}</w:body></w:document>"#).unwrap();
    archive.finish().unwrap().into_inner()
}

fn paragraph(text: &str) -> String {
    format!("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>")
}

const CONVERSATIONS: [(&str, &str); 21] = [
    ("txt", "Ann 0.0 2.0 we left\nBo 2.5 3.0 so soon\nAnn 4.0 4.5 yes\nBo 4.5 5.0 oh"),
    ("txt", "Ann,0.0,2.0,we left\nBo,2.5,3.0,so soon\nAnn,4.0,4.5,yes\nBo,4.5,5.0,oh"),
    (
        "srt",
        "1\n00:00:00,000 --> 00:00:02,000\nAnn: we left\n\n2\n00:00:02,500 --> 00:00:03,000\nBo: <i>so soon</i>\n\n3\n00:00:04,000 --> 00:00:05,000\n- Ann: yes\n- Bo: oh",
    ),
    (
        "vtt",
        "WEBVTT\n\nid-1\n00:00.000 --> 00:02.000 align:start\n<v Ann>we\nleft</v>\n\nNOTE checked\ntwice\n\n00:02.500 --> 00:03.000\n<v.loud Bo>so&#32;soon\n\n00:04.000 --> 00:05.000\n<v Ann>yes <v Bo>oh",
    ),
    (
        "cha",
        "@UTF8\n@Begin\n*Ann:\twe [/] 0did\n\tleft . \u{15}0_2000\u{15}\n%mor:\tpro|we\n*Bo:\t<so soon> [>] &=laughs +... \u{15}2500_3000\u{15}\n*Ann:\tyes@i ! \u{15}4000_4500\u{15}\n*Bo:\t&-oh (.) . \u{15}4500_5000\u{15}\n@End",
    ),
    (
        "json",
        r#"{"segments":[{"start":0,"end":2,"text":" we left","speaker":"Ann"},{"start":2.5,"end":3,"text":"so soon","speaker":"Bo"},{"start":4,"end":4.5,"text":"yes","speaker":"Ann"},{"start":4.5,"end":5,"text":"oh","speaker":"Bo"}]}"#,
    ),
    ("txt", "A\tAnn\t0.0\t2.0\twe left\nB\tBo\t2.5\t3.0\tso soon\nA\tAnn\t4\t4.5\tyes\nB\tBo\t4.5\t5\toh"),
    ("txt", "1\tAnn\t0.0\t2.0\twe left\n2\tBo\t2.5\t3.0\tso soon\n1\tAnn\t4\t4.5\tyes\n2\tBo\t4.5\t5\toh"),
    (
        "txt",
        "Line\tSpkr\tStTime\tContent\tEnTime\n1\tAnn\t0\twe left\t2\n2\tAnn\t2\t(pause 0.50)\t2.5\n3\tBo\t2.5\tso soon\t3\n4\tAnn\t4\tyes\t4.5\n5\tBo\t4.5\toh\t5",
    ),
    (
        "txt",
        "Ann\t\t00:00:00.000\t0.0\t00:00:02.000\t2.0\t00:00:02.000\t2.0\twe left\nAnn\t\t00:00:04.000\t4.0\t00:00:04.500\t4.5\t00:00:00.500\t0.5\tyes\nBo\t\t00:00:02.500\t2.5\t00:00:03.000\t3.0\t00:00:00.500\t0.5\tso soon\nBo\t\t00:00:04.500\t4.5\t00:00:05.000\t5.0\t00:00:00.500\t0.5\toh",
    ),
    (
        "txt",
        "tx@Ann\tAnn\t0\t2000\twe left\ntx@Ann\tAnn\t4000\t4500\tyes\nft@Ann\tAnn\t0\t2000\ton est partis\ntx@Bo\tBo\t2500\t3000\tso soon\ntx@Bo\tBo\t4500\t5000\toh",
    ),
    ("txt", "0.00 2.00\tAnn:\twe left\n2.50 3.00\tBo:\tso soon\n4.00 4.50 Ann: yes\n4.50 5.00 Bo: oh"),
    ("txt", "0.0\t2.0\tAnn\twe left\n2.5\t3.0\tBo\tso soon\n4.0\t4.5\tAnn\tyes\n4.5\t5.0\tBo\toh"),
    ("csv", "Speaker;Start;End;Text\nAnn;0;2;we left\nBo;2,5;3;\"so soon\"\nAnn;4;4,5;yes\nBo;4,5;5;oh"),
    ("csv", "time,speaker,text\n0:00,Ann,we left\n0:02.5,Bo,so soon\n0:04,Ann,yes\n0:05,Bo,oh"),
    ("txt", "Ann  0:00\nwe left\n\nBo  0:02.5\nso soon\n\nAnn  0:04\nyes\n\nBo  0:05\noh"),
    ("txt", "00:00:00 Ann\nwe left\n00:00:02.5 Bo\nso soon\n00:00:04 Ann\nyes\n00:00:05 Bo\noh"),
    ("txt", "[00:00] Ann: we left\n[00:02.5] Bo: so soon\n[00:04] Ann: yes\n[00:05] Bo: oh"),
    ("txt", "Ann (00:00): we left\nBo (00:02.5): so soon\nAnn (00:04):\nyes\nBo (00:05): oh"),
    ("txt", "0:00\nAnn: we left\n0:02.5\nBo: so soon\n0:04\nAnn: yes\n0:05\nBo: oh"),
    (
        "lab",
        "[00:00.000 --> 00:02.000]  [Ann]: we left\n[00:02.500 --> 00:03.000]  [Bo]: so soon\n[00:04.000 --> 00:05.000]  [Ann]: yes\n[00:05.000 --> 00:06.000]  [Bo]: oh",
    ),
];

#[test]
fn one_conversation_is_the_same_in_every_format() {
    assert_all_read_as("Ann 0: we left yes; Bo 2.5: so soon oh", &CONVERSATIONS);
}

#[test]
fn labels_give_speakers_without_times() {
    assert_all_read_as(
        "Ann: we left yes; Bo: so soon oh",
        &[
            ("txt", "Ann: we\nleft\nBo: so soon\nANN: yes\nBo: oh"),
            ("txt", "**Ann:** we left\n\n**Bo:** so soon\n\n**Ann:**\nyes\n\n**Bo:** oh"),
            ("txt", "01 Ann: we\n02      left\n03 Bo: so soon\n04 Ann: yes\n05 Bo: oh"),
            ("txt", "Ann\twe left\nBo\tso soon\nAnn\tyes\nBo\toh"),
            ("cha", "@Begin\n*Ann:\twe left .\n*Bo:\tso_soon ?\n*Ann:\tyes .\n*Bo:\toh ."),
        ],
    );
    assert_eq!(read("txt", b"Speaker 1\nwhy\nSpeaker 2\nbecause"), "Speaker 1: why; Speaker 2: because");
    // A label that is seen once, or has no other beside it, may have been said.
    assert_eq!(read("txt", b"Ann: why\nAnn: no"), "s: *Ann: why *Ann: no");
    assert_eq!(read("txt", b"Interviewer: why\nP1: because"), "Interviewer: *Interviewer: why; P1: because");

    assert_eq!(read("txt", b"Ann: why\nBo: because"), "Ann: *Ann: why; Bo: *Bo: because");
}

#[test]
fn one_speaker_keeps_the_folders_name() {
    assert_all_read_as(
        "s 0: we left in 1984",
        &[
            (
                "txt",
                "1\n00:00:00,000 --> 00:00:02,000\n{\\an8}we left in\n\n2\n00:00:02,000 --> 00:00:03,000\n1984\n",
            ),
            (
                "vtt",
                "WEBVTT\n\n00:00.000 --> 00:02.000\n \nwe<00:00.500><c> left</c>\n\n00:02.000 --> 00:02.010\nwe left\n\n00:02.010 --> 00:03.000\nwe left\nin 1984",
            ),
            ("sbv", "0:00:00.000,0:00:02.000\nwe left\n\n0:00:02.000,0:00:03.000\nin 1984"),
            ("tsv", "start\tend\ttext\n0\t2000\twe left\n2000\t3000\tin 1984"),
            ("json", r#"{"transcription":[{"offsets":{"from":0,"to":3000},"text":" we left in 1984"}]}"#),
            ("json", r#"{"chunks":[{"timestamp":[0,null],"text":" we left in 1984"}]}"#),
            ("txt", "00:00:00 we left\n00:00:02 in 1984"),
            ("txt", "Speaker 1  0:00\nwe left in 1984"),
        ],
    );
}

#[test]
fn text_that_only_looks_like_markup_is_kept_whole() {
    for text in [
        "Warning: the floor is wet",
        "Note: bring a pen\nRemember: no phones",
        "She said: go\nHe said: no\nShe said: go",
        "9:30 we left\n10:15 we arrived",
        "Dinner at 7:30\nBed by 10:00",
        "1 2 3",
        "ready, 2, 3, go",
        "from here -> there",
    ] {
        assert_eq!(read("txt", text.as_bytes()), format!("s: {}", text.replace('\n', " ")));
    }
}

#[test]
fn files_about_something_else_are_passed_over() {
    assert_all_read_as("s: NONE", &[("json", r#"{"rate":16000}"#), ("csv", "time,f1,f2\n0.1,500,1500")]);
    let folder = folder_of(&[("a.wav", b""), ("a.txt", b"hello"), ("a.json", b"{"), ("a.rtf", b"{\\rtf1")]);
    let corpus = find(folder.path(), None);
    assert!(summary(&corpus).ends_with(": hello"));
    assert_eq!(corpus.speakers[0].recordings[0].phones().unwrap(), None);
}

#[test]
fn word_documents_are_read_and_others_refused_by_name() {
    let edited = "<w:p><w:r><w:t>S1: we </w:t></w:r><w:del><w:r><w:delText>never </w:delText></w:r></w:del>\
                  <w:ins><w:r><w:t>le</w:t></w:r></w:ins><w:r><w:t>ft</w:t></w:r></w:p>";
    let row = format!(
        "<w:tbl><w:tr><w:tc>{}</w:tc><w:tc>{}{}</w:tc></w:tr></w:tbl>",
        paragraph("S2"),
        paragraph("so"),
        paragraph("soon")
    );
    assert_eq!(read("docx", &docx(&format!("{edited}{row}"))), "S1: we left; S2: so soon");
    assert_refused(parse(b"{\\rtf1\\ansi hello}", "txt"), &["RTF", ".docx"]);
    assert_refused(parse(&docx("")[..40], "docx"), &["damaged"]);
}

#[test]
fn lessons_lose_their_numbers_and_no_words() {
    let item = |text| {
        format!(
            r#"<w:p><w:pPr><w:numPr><w:numId w:val="3"/></w:numPr></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"#
        )
    };
    let numbered = docx(&[paragraph("Week 3"), item("Kate loves China."), item("2 cats, 1 dog.")].concat());
    for lesson in [
        &b"1.\tKate loves China.\n2.\t2 cats, 1 dog.\n"[..],
        b"01 Kate loves China.\n02 2 cats, 1 dog.",
        b"Week 3\n\n(1) Kate loves China.\n(2) 2 cats, 1 dog.",
        b"1 Kate loves China.\n2 2 cats, 1 dog.",
        b"number,sentence\n1,Kate loves China.\n2,\"2 cats, 1 dog.\"",
        &numbered,
    ] {
        let folder = folder_of(&[("ann/01.wav", b""), ("ann/ann_2.wav", b""), ("lesson.x", lesson)]);
        let path = folder.path().join("lesson.x");
        assert_eq!(read_sentences(&path).unwrap(), ["Kate loves China.", "2 cats, 1 dog."]);
        assert_eq!(summary(&find(folder.path(), Some(&path))), "ann: Kate loves China.; ann: 2 cats, 1 dog.");
    }
    let folder = folder_of(&[("a", "• Kate loves China.\n2 cats, 1 dog.".as_bytes()), ("b", b"{\\rtf1 x}")]);
    assert_eq!(read_sentences(&folder.path().join("a")).unwrap(), ["Kate loves China.", "2 cats, 1 dog."]);
    assert_refused(read_sentences(&folder.path().join("b")), &["RTF"]);
}

#[test]
fn published_layouts_are_found() {
    type Files<'a> = &'a [(&'a str, &'a [u8])];
    let layouts: [(&str, Files); 5] = [
        (
            "",
            &[
                ("ann/wav/1.wav", b""),
                ("ann/transcript/1.txt", b"one"),
                ("bo/wav/1.wav", b""),
                ("bo/transcript/1.txt", b"two"),
            ],
        ),
        (
            "wav48",
            &[
                ("wav48/ann/a_mic1.wav", b""),
                ("txt/ann/a.txt", b"one"),
                ("wav48/bo/b.wav", b""),
                ("txt/bo/b.txt", b"two"),
            ],
        ),
        (
            "",
            &[
                ("ann/7/ann-7-0.wav", b""),
                ("ann/7/ann-7.trans.txt", b"ann-7-0 one"),
                ("bo/7/bo-7-0.wav", b""),
                ("bo/7/bo-7.trans.txt", b"bo-7-0 two"),
            ],
        ),
        (
            "clips",
            &[
                ("clips/x.wav", b""),
                ("clips/yy.wav", b""),
                (
                    "validated.tsv",
                    b"client_id\tpath\tsentence\nann\tx.mp3\tone\ncy\tz.mp3\t\"Open\nbo\tyy.mp3\ttwo",
                ),
            ],
        ),
        (
            "",
            &[("ann/a.wav", b""), ("bo/b.wav", b""), ("bo/b.wav.txt", b"two"), ("metadata.csv", b"a|1|one")],
        ),
    ];
    for (input, files) in layouts {
        assert_eq!(
            summary(&find(&folder_of(files).path().join(input), None)),
            "ann: one; bo: two",
            "{}",
            files[0].0
        );
    }
}

#[test]
fn a_refusal_names_the_file_and_its_first_words() {
    let folder = folder_of(&[
        ("a.wav", b""),
        ("a.srt", b"1\n0:00:00,0 --> 0:00:01,0\nwe left"),
        ("bb.wav", b""),
        ("prompts.txt", b"bb so soon"),
    ]);
    let refusals: Vec<String> = find(folder.path(), None)
        .speakers
        .iter()
        .flat_map(|one| one.recordings[0].refusals(&["no"]))
        .collect();
    assert_eq!(
        refusals,
        [
            r#"no (the text from "a.srt" begins "we left")"#,
            r#"no (the text from "prompts.txt" begins "so soon")"#
        ]
    );
}

#[test]
fn damaged_transcripts_cause_no_panic() {
    let mut random = seeded(19);
    let document = docx(&paragraph("hello"));
    let files = CONVERSATIONS.iter().map(|(extension, text)| (*extension, text.as_bytes()));
    for (extension, bytes) in files.chain([("docx", &document[..])]) {
        let refused = (0..200).filter(|_| parse(&damage(bytes, &mut random), extension).is_err());
        assert!(refused.count() > 0);
    }
}
