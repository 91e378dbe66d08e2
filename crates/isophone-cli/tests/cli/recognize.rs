//! `recognize`, `search` and `utterance`.

use isophone_io::audio::wav_bytes;

use crate::support::{Sandbox, real_speech, vowels};

const WORDS: [(&str, [&str; 4]); 4] = [
    ("iaui", ["i", "aa", "u", "i"]),
    ("uuae", ["u", "u", "aa", "eh"]),
    ("نعم", ["aa", "i", "i", "i"]),
    ("two words", ["ae", "u", "ae", "u"]),
];
const MATCHES: &str = "isophone-recognize/matches.csv";

fn say(sandbox: &Sandbox, id: &str, word: usize, length: f64, labelled: bool) {
    let (samples, _) = vowels(&WORDS[word].1, 1, length, (100.0 * length) as u64 + word as u64);
    sandbox.write(&format!("{id}.wav"), wav_bytes(&samples, 16_000));
    if labelled {
        sandbox.write(&format!("{id}.lab"), WORDS[word].0);
    }
}

fn examples() -> Sandbox {
    let sandbox = Sandbox::new();
    for (speaker, length) in [("ann", 15.0), ("bob", 17.5), ("cat", 15.8), ("dan", 16.6)] {
        (0..4).for_each(|word| say(&sandbox, &format!("examples/{speaker}/{word}"), word, length, true));
    }
    sandbox
}

fn accuracy(sandbox: &Sandbox, arguments: &str) -> f64 {
    let printed = sandbox.succeeds(&format!("recognize {arguments}")).stdout;
    printed.split_once("Accuracy: ").unwrap().1.split_once('%').unwrap().0.parse().unwrap()
}

#[test]
fn a_new_speakers_words_are_named_together_and_alone() {
    let sandbox = examples();
    (0..4).for_each(|word| say(&sandbox, &format!("new/eve/{word}"), word, 16.2, false));
    for method in ["dtw", "structure"] {
        let printed =
            sandbox.succeeds(&format!("recognize new --examples examples --method {method}")).stdout;
        assert_eq!(sandbox.texts(MATCHES, "label"), WORDS.map(|word| word.0), "{method}");
        assert!(!printed.contains("Accuracy"));
    }
    assert!(sandbox.succeeds("recognize new/eve/2.wav --examples examples").stdout.contains(WORDS[2].0));
    sandbox.succeeds("recognize new --examples examples --method paper");
    assert!(sandbox.numbers(MATCHES, "score").iter().all(|&score| score < 0.0));
}

#[test]
fn a_speakers_own_examples_are_left_out_when_accuracy_is_measured() {
    let sandbox = examples();
    sandbox.write("examples/ann/0.lab", "only ann");
    for (queries, expected) in [("examples --speakers ann", 75.0), ("examples/ann/0.wav", 0.0)] {
        assert_eq!(accuracy(&sandbox, &format!("{queries} --examples examples")), expected);
        assert_eq!(sandbox.texts(MATCHES, "label")[0], WORDS[0].0);
    }
    assert!(sandbox.read("isophone-recognize/confusion.csv").contains("only ann,iaui,1"));
    sandbox.refuses(
        "recognize examples --speakers ann --examples examples --example-speakers ann",
        "same speaker",
    );
}

#[test]
fn loose_files_named_after_their_words_are_not_taken_for_one_speaker() {
    let sandbox = Sandbox::new();
    for (folder, length) in [("theirs", 16.0), ("mine", 16.5)] {
        (0..4).for_each(|word| say(&sandbox, &format!("{folder}/{word}"), word, length, true));
    }
    assert_eq!(accuracy(&sandbox, "mine --examples theirs"), 100.0);
}

#[test]
fn short_queries_and_unlabelled_examples_get_a_message() {
    let sandbox = examples();
    say(&sandbox, "new/good", 0, 16.0, false);
    sandbox.write("new/click.wav", wav_bytes(&vowels(&["i"], 1, 16.0, 0).0[..500], 16_000));
    sandbox.write("new/silence.wav", wav_bytes(&[0.0; 8000], 16_000));
    for method in ["dtw", "structure", "paper"] {
        let outcome = sandbox.run(&format!("recognize new --examples examples --method {method}"));
        assert!(outcome.status == 1 && outcome.stderr.contains("too short to segment"), "{outcome:?}");
        assert_eq!(sandbox.texts(MATCHES, "file"), ["good"]);
    }
    sandbox.refuses("recognize examples --examples new", "no example has a transcript");
}

#[test]
fn an_utterance_is_cut_where_its_sounds_change() {
    let sandbox = Sandbox::new();
    say(&sandbox, "word", 0, 17.0, false);
    sandbox.succeeds("utterance word.wav --events 10 -o out");
    let ends = sandbox.numbers("out/edges.csv", "end_a");
    assert!(ends.len() == 45 && sandbox.path("out/word.png").exists());
    assert!(
        [0.1, 0.2, 0.3].iter().all(|change| ends.iter().any(|end| (end - change).abs() < 0.021)),
        "{ends:?}"
    );
    sandbox.refuses("utterance word.wav --events 60", "too few for 60 sounds");
}

#[test]
#[ignore = "needs ../shared"]
fn real_words_are_named_across_speakers_and_from_men_to_children() {
    let data = real_speech().unwrap();
    let sandbox = Sandbox::new();
    assert!(accuracy(&sandbox, "$DATA/digits --examples $DATA/digits --force") >= 92.0);
    assert!(accuracy(&sandbox, "$DATA/digits --examples $DATA/digits --force --method structure") >= 55.0);
    let speakers = |initials: &[char]| {
        let names = std::fs::read_dir(data.join("vowels")).unwrap().map(|entry| entry.unwrap().file_name());
        let names = names.map(|name| name.into_string().unwrap()).filter(|name| name.starts_with(initials));
        names.collect::<Vec<_>>().join(",")
    };
    let (children, men) = (speakers(&['b', 'g']), speakers(&['m']));
    let arguments = format!(
        "$DATA/vowels --speakers {children} --examples $DATA/vowels --example-speakers {men} --force"
    );
    assert!(accuracy(&sandbox, &arguments) >= 94.0);
}

#[test]
fn a_query_that_matches_no_example_gets_no_label_unless_it_is_forced() {
    let sandbox = examples();
    (0..4).for_each(|word| say(&sandbox, &format!("new/eve/{word}"), word, 16.2, true));
    sandbox.write("new/eve/other.wav", wav_bytes(&vowels(&["i", "eh", "i", "aa"], 1, 16.2, 1).0, 16_000));
    sandbox.write("new/eve/other.lab", "other");
    assert_eq!(accuracy(&sandbox, "new --examples examples"), 100.0);
    assert_eq!(sandbox.texts(MATCHES, "status"), ["ok", "ok", "ok", "ok", "no_match"]);
    assert_eq!(sandbox.texts(MATCHES, "label")[4], "");
    assert_eq!(accuracy(&sandbox, "new --examples examples --force"), 80.0);
}

#[test]
fn saved_examples_give_the_same_matches_without_their_recordings() {
    let sandbox = examples();
    (0..4).for_each(|word| say(&sandbox, &format!("new/eve/{word}"), word, 16.2, false));
    say(&sandbox, "new/fay/lone", 1, 15.5, false);
    sandbox.refuses(
        "recognize new --examples examples --save-examples examples/ann/0.lab",
        "does not hold saved",
    );
    let direct = ["dtw", "structure"].map(|method| {
        sandbox.succeeds(&format!(
            "recognize new --examples examples --method {method} --save-examples {method}.examples"
        ));
        (method, sandbox.read(MATCHES))
    });
    std::fs::remove_dir_all(sandbox.path("examples")).unwrap();
    for (method, matches) in direct {
        sandbox.succeeds(&format!("recognize new --examples {method}.examples"));
        assert_eq!(sandbox.read(MATCHES), matches);
    }
    sandbox.refuses("recognize new --examples dtw.examples --band wide", "already chosen");
}

#[test]
fn search_finds_a_word_in_another_speakers_recording_with_its_times() {
    let sandbox = examples();
    let said = [1, 0, 3, 1, 2, 3, 0, 1];
    let parts = said.map(|word| [vowels(&WORDS[word].1, 1, 16.2, word as u64).0, vec![0.0; 3200]].concat());
    sandbox.write("archive/tape.wav", wav_bytes(&parts.concat(), 16_000));
    sandbox.succeeds("search archive --examples examples --hits 2 -o out");
    let [labels, ranks] = ["label", "rank"].map(|column| sandbox.texts("out/hits.csv", column));
    let [starts, ends] = ["start", "end"].map(|column| sandbox.numbers("out/hits.csv", column));
    let (period, length) = (parts[0].len() as f64 / 16_000.0, (parts[0].len() - 3200) as f64 / 16_000.0);
    assert_eq!(
        (&labels[..2], &ranks[..2]),
        (&["iaui"; 2].map(String::from)[..], &["1", "2"].map(String::from)[..])
    );
    for (start, end) in starts.into_iter().zip(ends).take(2) {
        let place = (start / period).round();
        assert_eq!(said[place as usize], 0);
        assert!(
            (start - place * period).abs() < 0.07 && (end - place * period - length).abs() < 0.07,
            "{start} {end}"
        );
    }
    assert_eq!(isophone_io::labels::read(sandbox.path("out/tape.TextGrid")).unwrap().tiers.len(), 4);
    let nothing = sandbox.succeeds("search archive --examples examples/ann/0.wav --min-score 1");
    assert!(nothing.stdout.contains("nothing reaches"));
}
