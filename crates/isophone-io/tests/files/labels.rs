use isophone_io::labels::{Annotation, Contents, Interval, Tier, is_silence, parse, read, textgrid_text};
use rand::RngExt;

use crate::{assert_refused, awkward_text, damage, put, seeded, shared};

fn timed(bytes: impl AsRef<[u8]>, extension: &str) -> Annotation {
    match parse(bytes.as_ref(), extension).unwrap() {
        Contents::Timed(annotation) => annotation,
        transcript => panic!("read as {transcript:?}"),
    }
}

fn random_annotation(seed: u64) -> Annotation {
    let mut random = seeded(seed);
    let tiers = (0..random.random_range(1..4)).map(|_| {
        let (count, points) = (random.random_range(1..9), random.random_bool(0.2));
        let time = |index: u32| f64::from(1000 * index / count) / 400.0;
        let interval =
            |index| Interval::new(time(index), time(index + u32::from(!points)), awkward_text(&mut random));
        let intervals = (0..count).map(interval).collect();
        Tier { points, ..Tier::new(awkward_text(&mut random), intervals) }
    });
    Annotation::new(tiers.collect(), 2.5)
}

const SHORT: &str = "File type = \"ooTextFile short\"\n\"TextGrid\"\n-0\t1 <exists> 1 ! one \"tier\"\n\"IntervalTier\" \"phones\" 0 1 2\n0 2.5e-1 \"ø\" 0.25 1 \"æ\"\n";
const ELAN: &str = r#"<ANNOTATION_DOCUMENT><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="b"/>
<TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="500"/></TIME_ORDER>
<TIER TIER_ID="gloss"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="3" ANNOTATION_REF="2"><ANNOTATION_VALUE>&lt;x</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="phones"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="1" TIME_SLOT_REF1="a" TIME_SLOT_REF2="b"><ANNOTATION_VALUE>p</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="2" TIME_SLOT_REF1="b" TIME_SLOT_REF2="c"><ANNOTATION_VALUE>a</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"#;

#[test]
fn what_we_write_reads_back_in_any_encoding() {
    for annotation in (0..200).map(random_annotation) {
        let text = textgrid_text(&annotation);
        let marked = format!("\u{feff}{text}");
        let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
        let saved = [
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
            marked.replace('\n', "\r\n").into(),
            text.into(),
        ];
        saved.iter().for_each(|bytes| assert_eq!(timed(bytes, "textgrid"), annotation));
    }
}

#[test]
fn written_intervals_are_contiguous_and_within_the_audio() {
    let intervals = vec![
        Interval::new(0.1, 0.1 + 0.2, "a"),
        Interval::new(0.29, 0.5, "b"),
        Interval::new(0.7, 1.01, "c"),
    ];
    let written =
        timed(textgrid_text(&Annotation::new(vec![Tier::new("phones", intervals)], 1.0)), "textgrid");
    let expected = [(0.0, 0.1, ""), (0.1, 0.3, "a"), (0.3, 0.5, "b"), (0.5, 0.7, ""), (0.7, 1.0, "c")];
    assert_eq!(
        written.tiers[0].intervals,
        expected.map(|(start, end, label)| Interval::new(start, end, label))
    );
}

#[test]
fn a_short_latin1_textgrid_reads_as_in_praat() {
    let latin1: Vec<u8> = SHORT.chars().map(|character| character as u8).collect();
    assert_eq!(
        timed(latin1, "textgrid").tiers[0].intervals,
        [Interval::new(0.0, 0.25, "ø"), Interval::new(0.25, 1.0, "æ")]
    );
}

#[test]
fn every_format_gives_the_same_intervals() {
    let files = [
        ("lab", "0 2500000 p -31.5\n2500000 5000000 a -20.1\n"),
        ("lab", "separator ;\nnfields 1\n#\n 0.25 26 p\n 0.5 26 a\n"),
        ("lab", "0.0 0.25 p\r\n\r\n0.25 0.5 a\r\n"),
        ("phn", "0 4000 p\n4000 8000 a\n"),
        ("txt", "0,000000\t0,250000\tp\n\\\t100.0\t900.0\n0,250000\t0,500000\ta\n"),
        ("ctm", ";; comment\nu 1 0.25 0.25 a_E 0.9\nu 1 0 0.25 p_B 0.9\n"),
        ("eaf", ELAN),
    ];
    for (extension, text) in files {
        let tier = timed(text, extension).tiers.pop().unwrap();
        assert_eq!(tier.intervals, [Interval::new(0.0, 0.25, "p"), Interval::new(0.25, 0.5, "a")], "{text}");
    }
    assert_eq!(timed(ELAN, "eaf").tiers[0].intervals, [Interval::new(0.25, 0.5, "<x")]);
}

#[test]
fn a_transcript_is_known_by_its_content() {
    for text in ["we call it bear", "1 2 3", "10 20 dollars", "nan infinity war", "7", "#\nhash tag", ""] {
        assert_eq!(parse(text.as_bytes(), "lab").unwrap(), Contents::Transcript(text.into()));
    }
}

#[test]
fn damage_is_named_and_never_read_past() {
    let textgrid = |text: String| parse(text.as_bytes(), "textgrid");
    assert_refused(textgrid(SHORT.replace("0 1 2", "0 1 1")), &["line 5", "end of the file"]);
    assert_refused(textgrid(SHORT.replace("0 1 2", "0 1 999999999999")), &["ends too early"]);
    assert_refused(textgrid(SHORT.replace("\"ø\"", "\"a\"b\"")), &["line 5", "doubled"]);
    assert_refused(textgrid(SHORT.replace("0.25 1", "0.25 0.1")), &["from 0.25 s to 0.1 s"]);
    assert_refused(parse(b"0 0.1 a\n0.1 0.2 b\n0.2 c\n", "lab"), &["line 3"]);
    let folder = tempfile::tempdir().unwrap();
    let path = put(&folder, "big.TextGrid", SHORT);
    std::fs::File::options().write(true).open(&path).unwrap().set_len(300 << 20).unwrap();
    assert_refused(read(path), &["big.TextGrid", "256 MB"]);
}

#[test]
fn damaged_files_give_ordered_times_or_an_error() {
    let mut random = seeded(3);
    let files = [
        ("textgrid", SHORT),
        ("eaf", ELAN),
        ("ctm", "u 1 0 0.25 p_B\nu 1 0.25 0.1 é_E\n"),
        ("lab", "#\n0.25 26 p\n"),
    ];
    for (extension, text) in files.iter().cycle().take(4000) {
        if let Ok(Contents::Timed(annotation)) = parse(&damage(text.as_bytes(), &mut random), extension) {
            assert!(
                annotation
                    .tiers
                    .iter()
                    .flat_map(|tier| &tier.intervals)
                    .all(|interval| interval.start <= interval.end)
            );
        }
    }
}

#[test]
fn silences_are_told_from_phones() {
    assert!(
        ["", " ", "sil", "SIL", "sp", "spn", "pau", "h#", "<p:>", "<unk>", "{LG}", "[laughter]"]
            .into_iter()
            .all(is_silence)
    );
    assert!(!["s", "p", "[s]", "NA", "?", "@", "{", "<script>", "SH"].into_iter().any(is_silence));
}

#[test]
#[ignore = "needs ../shared"]
fn the_shared_examples_give_their_expected_rows() {
    let folder = shared("formats/labels");
    let rows = |name: &str| -> Vec<Vec<String>> {
        let text = std::fs::read_to_string(folder.join(name)).unwrap();
        text.lines()
            .skip(1)
            .map(|line| line.split('\t').map(|cell| cell.replace("\\n", "\n")).collect())
            .collect()
    };
    let expected = rows("expected.tsv");
    for file in rows("manifest.tsv") {
        let (name, set) = (&file[0], &file[1]);
        if set == "-" {
            assert_refused(read(folder.join(name)), &["no times"]);
            continue;
        }
        let (is_grid, whole) =
            (name.ends_with("TextGrid"), name.ends_with("TextGrid") && !name.contains("gaps"));
        let wanted: Vec<_> = expected
            .iter()
            .filter(|row| row[0] == *set && (is_grid || row[1] == "phones") && (whole || !row[5].is_empty()))
            .collect();
        let annotation = read(folder.join(name)).unwrap();
        let all = annotation
            .tiers
            .iter()
            .flat_map(|tier| tier.intervals.iter().map(move |interval| (tier, interval)));
        let found: Vec<_> = all.filter(|(_, interval)| is_grid || !is_silence(&interval.label)).collect();
        assert_eq!(found.len(), wanted.len(), "{name}");
        for ((tier, interval), row) in found.into_iter().zip(wanted) {
            let near = |time: f64, cell: &str| {
                (time - cell.parse::<f64>().unwrap()).abs() <= if is_grid { 0.0 } else { 5e-4 }
            };
            assert!(near(interval.start, &row[3]) && near(interval.end, &row[4]), "{name}: {interval:?}");
            assert_eq!((&interval.label, tier.points), (&row[5], row[2] == "point"), "{name}");
            assert!(!is_grid || tier.name == row[1]);
        }
    }
}
