//! `recognize` and `utterance`.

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
    assert!(accuracy(&sandbox, "$DATA/digits --examples $DATA/digits") >= 92.0);
    assert!(accuracy(&sandbox, "$DATA/digits --examples $DATA/digits --method structure") >= 55.0);
    let speakers = |initials: &[char]| {
        let names = std::fs::read_dir(data.join("vowels")).unwrap().map(|entry| entry.unwrap().file_name());
        let names = names.map(|name| name.into_string().unwrap()).filter(|name| name.starts_with(initials));
        names.collect::<Vec<_>>().join(",")
    };
    let (children, men) = (speakers(&['b', 'g']), speakers(&['m']));
    let arguments =
        format!("$DATA/vowels --speakers {children} --examples $DATA/vowels --example-speakers {men}");
    assert!(accuracy(&sandbox, &arguments) >= 94.0);
}
