//! Every field of a label file that moves a time, or names a speaker, word or phone.

use isophone_io::audio::{RATE, wav_bytes};
use isophone_io::corpus::{Corpus, Discovery, PhoneLabels, Transcript, discover};
use isophone_io::labels::{Annotation, Interval, Tier, is_pause, is_silence, textgrid_text};

use crate::{assert_refused, put};

/// The corpus of one recording, `s/a.wav`, of 4 s, with these files beside it.
fn with<T>(
    files: &[(&str, &str)],
    rate: u32,
    discovery: Discovery,
    read: impl FnOnce(Corpus) -> isophone_io::Result<T>,
) -> isophone_io::Result<T> {
    let folder = tempfile::tempdir().unwrap();
    put(&folder, "s/a.wav", wav_bytes(&vec![0.0; 4 * rate as usize], rate));
    files.iter().for_each(|(extension, text)| drop(put(&folder, &format!("s/a.{extension}"), text)));
    read(discover(&[folder.path()], &discovery)?)
}

/// As `label start-end ... | words`, without silences.
fn shown(corpus: Corpus) -> isophone_io::Result<String> {
    let PhoneLabels { phones, words } = corpus.speakers[0].recordings[0].phones()?.expect("phone times");
    let show = |intervals: Vec<Interval>, is_blank: fn(&str) -> bool| {
        let spoken = intervals.into_iter().filter(|interval| !is_blank(&interval.label));
        spoken.map(|i| format!("{} {}-{} ", i.label, i.start, i.end)).collect::<String>()
    };
    Ok(format!("{}| {}", show(phones, is_silence), show(words, is_pause)).trim_end().to_owned())
}

fn labels(extension: &str, text: &str) -> String {
    with(&[(extension, text)], RATE, Discovery::default(), shown).unwrap()
}

/// Each tier's labels share the first 4 s.
fn grid(tiers: &[(&str, &str)]) -> String {
    let tier = |&(name, labels): &(&str, &str)| {
        let step = 4.0 / labels.split(' ').count() as f64;
        let interval = |(label, n)| Interval::new(step * f64::from(n), step * f64::from(n + 1), label);
        Tier::new(name, labels.split(' ').zip(0..).map(interval).collect())
    };
    textgrid_text(&Annotation::new(tiers.iter().map(tier).collect(), 4.0))
}

fn choosing(tier: Option<&str>, word_tier: Option<&str>) -> Discovery {
    Discovery { tier: tier.map(String::from), word_tier: word_tier.map(String::from), ..Discovery::default() }
}

/// Each tier is its attributes, then its annotations: `id slot slot label` or `id parent - label`, with `;` between.
/// Slot `n` is at `n` × 500 ms.
fn elan(header: &str, tiers: &[(&str, &str)]) -> String {
    let annotation = |fields: &str| {
        let [id, from, to, label] = fields.splitn(4, ' ').collect::<Vec<_>>()[..] else { panic!("{fields}") };
        let (tag, place) = match to {
            "-" => ("REF_ANNOTATION", format!("ANNOTATION_REF='{from}'")),
            _ => ("ALIGNABLE_ANNOTATION", format!("TIME_SLOT_REF1='{from}' TIME_SLOT_REF2='{to}'")),
        };
        format!("<{tag} ANNOTATION_ID='{id}' {place}><ANNOTATION_VALUE>{label}</ANNOTATION_VALUE></{tag}>")
    };
    let tier = |(attributes, all): &(&str, &str)| {
        format!("<TIER {attributes}>{}</TIER>", all.split(';').map(annotation).collect::<String>())
    };
    let slots: String =
        (0..8).map(|n| format!("<TIME_SLOT TIME_SLOT_ID='{n}' TIME_VALUE='{}'/>", 500 * n)).collect();
    let tiers: String = tiers.iter().map(tier).collect();
    format!("<ANNOTATION_DOCUMENT><HEADER>{header}</HEADER>{slots}{tiers}</ANNOTATION_DOCUMENT>")
}

#[test]
fn a_textgrid_starts_with_its_audio_unless_the_audio_is_the_whole() {
    let from = |start: f64, end: f64| {
        let (first, last) = (start + 0.5, start + 1.0);
        let tier = format!("\"IntervalTier\" \"phones\" {start} {end} 1 {first} {last} \"a\"");
        labels("TextGrid", &format!("\"ooTextFile\" \"TextGrid\" {start} {end} <exists> 1 {tier}"))
    };
    for start in [0.0, 0.25, 1.5, 600.0, -2.0] {
        assert_eq!(from(start, start + 4.0), "a 0.5-1 |", "{start}");
    }
    assert_eq!([from(1.5, 4.0), from(1.5, 3.0)], ["a 2-2.5 |"; 2]);
    assert_eq!(from(0.0125, 3.98), "a 0.5125-1.0125 |");
}

#[test]
fn elan_times_count_from_the_origin_of_this_recording() {
    let file = |name: &str, kind: &str, origin: u32| {
        format!("<MEDIA_DESCRIPTOR MEDIA_URL='file:///x/{name}' MIME_TYPE='{kind}' TIME_ORIGIN='{origin}'/>")
    };
    let (video, other) = (file("a.mp4", "video/mp4", 700), file("b.wav", "audio/x-wav", 300));
    let own = file("a.wav", "audio/x-wav", 2000);
    for header in [
        own.clone(),
        video.clone() + &other + &own,
        video + &file("old.wav", "audio/x-wav", 2000).replace("old", "a.old"),
    ] {
        let expected = if header.contains("a.old") { "a 1.2-1.7 |" } else { "a 2.5-3 |" };
        assert_eq!(labels("eaf", &elan(&header, &[("TIER_ID='phones'", "p 1 2 a")])), expected);
    }
}

#[test]
fn elan_tiers_belong_to_their_participants_in_the_files_order() {
    for [zed, amy] in [["phones@Z", "phones@A"], ["Zed_phones", "phones-Amy"], ["one", "two"]] {
        let tier = |name, who| format!("TIER_ID='{name}' PARTICIPANT='{who}' LINGUISTIC_TYPE_REF='phone'");
        let file = elan("", &[(&tier(zed, "Zed"), "p 0 1 z"), (&tier(amy, "Amy"), "q 2 3 a")]);
        let corpus = with(&[("eaf", &file)], RATE, Discovery::default(), Ok).unwrap();
        let found: Vec<_> =
            corpus.speakers.iter().map(|one| (&one.name[..], one.recordings[0].tier_order)).collect();
        assert_eq!(found, [("Amy", 1), ("Zed", 0)]);
    }
    let alone = elan("", &[("TIER_ID='phones' PARTICIPANT='S1'", "p 0 1 a")]);
    assert_eq!(with(&[("eaf", &alone)], RATE, Discovery::default(), Ok).unwrap().speakers[0].name, "s");
}

#[test]
fn of_a_family_of_elan_tiers_only_the_text_was_said() {
    for names in [
        ["ref@A", "ft@A", "tx@A"],
        ["A_phrase-segnum-en", "A_phrase-gls-fr", "A_phrase-txt-en"],
        ["no", "Translation", "said"],
    ] {
        let [number, french, text] = names.map(|name| format!("TIER_ID='{name}' PARTICIPANT='Ann'"));
        let file =
            elan("", &[(&number, "r 0 4 tale.001"), (&french, "f r - elle avait"), (&text, "t r - she had")]);
        let said =
            with(&[("eaf", &file)], RATE, Discovery::default(), |c| c.speakers[0].recordings[0].transcript());
        assert_eq!(
            said.unwrap(),
            Some(Transcript::Utterances(vec![Interval::new(0.0, 2.0, "she had")])),
            "{names:?}"
        );
    }
}

#[test]
fn phones_that_only_share_out_a_word_are_not_measured_unasked() {
    let file = elan("", &[("TIER_ID='words'", "w 0 2 pa"), ("TIER_ID='phones'", "p w - p;a w - a")]);
    let read = |tier| with(&[("eaf", &file)], RATE, choosing(tier, None), shown);
    assert_refused(read(None), &["no times of its own", "align"]);
    assert_eq!(read(Some("phones")).unwrap(), "p 0-0.5 a 0.5-1 | pa 0-1");
}

#[test]
fn htk_levels_states_contexts_and_alternatives_give_plain_phones_and_words() {
    for text in [
        "0 1000000 é as\n1000000 2000000 z\n2000000 3000000 sil\n",
        "0 0.1 é as\n0.1 0.2 z\n0.2 0.3 sil\n",
        "0 1000000 \\303\\251 -3.5 as -9\n1000000 2000000 z -4\n2000000 3000000 sil -1\n///\n0 3000000 x y\n",
        "#!MLF!#\n\"*/a.lab\"\n0 1000000 é+z as\n1000000 2000000 é-z+sil\n2000000 3000000 sil\n.\n",
        "0 500000 s2 -1 é -2 as\n500000 1000000 s3 -1\n1000000 2000000 s2 -1 z -1\n2000000 3000000 s2 -1 sil -1\n",
        "0 é as\n1000000 z\n2000000 sil\n",
    ] {
        assert_eq!(labels("lab", text), "é 0-0.1 z 0.1-0.2 | as 0-0.2", "{text}");
    }
    assert_eq!(labels("lab", "0 1000000 x^sil-a+b=c@1_2/A:0-0+1\n"), "a 0-0.1 |");
}

#[test]
fn a_times_unit_is_known_from_its_form_or_from_the_audio() {
    let scales =
        [("phn", 1.0), ("phn", 44_100.0), ("phn", 16_000.0), ("phn", 1e7), ("lab", 1000.0), ("lab", 100.0)];
    for (extension, scale) in scales.into_iter().chain([("lab", 44_100.0), ("txt", 1000.0)]) {
        let times = [0.0, 0.2, 0.4, 0.6, 4.0].map(|time: f64| (time * scale * 10.0).round() / 10.0);
        let line = |(pair, label): (&[f64], &str)| format!("{} {} {label}\n", pair[0], pair[1]);
        let text: String = times.windows(2).zip(["sil", "a", "b", "sil"]).map(line).collect();
        let found = with(&[(extension, &text)], 44_100, Discovery::default(), shown);
        assert_eq!(found.unwrap(), "a 0.2-0.4 b 0.4-0.6 |", "{text}");
    }
    let odd = with(&[("lab", "0 20 a\n20 40 b\n40 60 c\n")], RATE, Discovery::default(), shown);
    assert_refused(odd, &["unit is unknown", "4.00 s"]);
}

#[test]
fn buckeye_has_its_phones_and_words_in_two_files() {
    let phones = "signal a\n#\n 0.1 122 {B_TRANS}\n 0.2 122 ih; *\n 0.3 122 t+1\n 0.4 122 <EXCLUDE-name>\n 0.5 122 IVER\n";
    let words =
        "separator ;\n#\n 0.1 122 {B_TRANS}\n 0.3 122 it; ih t; ih t; PRP\n 0.5 122 <IVER>; U; U; null\n";
    let found = with(&[("phones", phones), ("words", words)], RATE, Discovery::default(), shown);
    assert_eq!(found.unwrap(), "ih 0.1-0.2 t 0.2-0.3 | it 0.1-0.3");
}

#[test]
fn bare_noises_are_noises_only_among_arpabet() {
    assert_eq!(labels("TextGrid", &grid(&[("phone", "br AE1 ls ns")])), "AE1 1-2 |");
    assert_eq!(labels("TextGrid", &grid(&[("phone", "br a")])), "br 0-2 a 2-4 |");
}

#[test]
fn trigraphs_read_as_praat_shows_them_and_x_sampa_stays() {
    let file = grid(&[("phones", r"\ic i\:f \ct\~^ r\"), ("words", r"caf\e'")]);
    assert!(labels("TextGrid", &file).starts_with(r"\ic "), "what is written must read back unchanged");
    let file = file.replace(r"\bs", r"\");
    assert_eq!(labels("TextGrid", &file), "ɪ 0-1 iː 1-2 ɔ̃ 2-3 r\\ 3-4 | café 0-4");
}

#[test]
fn tier_flags_take_a_name_or_a_number() {
    let file = grid(&[("spelt", "hi"), ("phones", "a"), ("phones", "b")]);
    let read = |tier, words| with(&[("TextGrid", &file), ("txt", "hi")], RATE, choosing(tier, words), shown);
    assert_refused(read(None, None), &["--tier 2 or --tier 3"]);
    assert_refused(read(Some("phones"), None), &["--tier 2 or --tier 3"]);
    assert_eq!(read(Some("3"), None).unwrap(), "b 0-4 |");
    assert_eq!(
        [Some("1"), Some("Spelt")].map(|words| read(Some("2"), words).unwrap()),
        ["a 0-4 | hi 0-4"; 2]
    );
    assert_refused(read(Some("4"), None), &["\"4\"", "\"spelt\", \"phones\"", "--tier"]);
    assert_refused(read(Some("2"), Some("wrds")), &["\"wrds\"", "\"spelt\", \"phones\"", "--word-tier"]);
}

#[test]
fn two_labels_are_words_only_if_each_sounds_the_same_every_time() {
    let read = |phones: &str, words| {
        let file = grid(&[("word", "x y x y x y x y"), ("phones", phones)]);
        with(&[("TextGrid", &file)], RATE, choosing(None, words), |corpus| {
            Ok((corpus.notes.len(), corpus.speakers[0].recordings[0].phones()?.unwrap().words.len()))
        })
    };
    assert_eq!(read("a b c d e f g h", None).unwrap(), (1, 0));
    assert_eq!(read("a b c d e f g h", Some("word")).unwrap(), (0, 8));
    assert_eq!(read("i e i e i e e e", None).unwrap(), (0, 8));
}

#[test]
fn a_kaldi_ctm_may_name_utterances_or_recordings() {
    let folder = tempfile::tempdir().unwrap();
    put(&folder, "talk.wav", wav_bytes(&[0.0; 64_000], RATE));
    put(&folder, "wav.scp", "talk talk.wav\n");
    put(&folder, "segments", "u talk 2 -1\n");
    put(&folder, "utt2spk", "u ann\n");
    for ctm in ["u 1 0.5 0.25 a\n", "talk 1 1 0.25 x\ntalk 1 2.5 0.25 a\n"] {
        put(&folder, "phones.ctm", format!("{ctm}other 1 0 1 y\n"));
        let corpus = discover(&[folder.path()], &Discovery::default()).unwrap();
        assert!(corpus.notes[0].contains("\"other\""));
        assert_eq!(shown(corpus).unwrap(), "a 0.5-0.75 |");
    }
}
