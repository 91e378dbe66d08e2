//! `assess`, and `train --scores`.

use isophone_io::audio::wav_bytes;

use crate::align::{say, sentence, with_toy_model};
use crate::support::{Sandbox, real_speech};

#[test]
fn a_reference_gives_a_structure_score_without_a_scorer() {
    let sandbox = with_toy_model();
    for number in 0..6 {
        say(&sandbox, &format!("teacher/{number}"), number, 17.0);
        say(&sandbox, &format!("class/<b>&/{number}"), 40 + number, 15.5);
    }
    say(&sandbox, "class/brief/0", 50, 16.0);
    sandbox.succeeds("assess class --model toy.model --reference teacher --with-audio -o out");
    let scores = sandbox.numbers("out/speaker_scores.csv", "structure_score");
    assert!((0.6..1.5).contains(&scores[0]) && scores[1].is_nan(), "{scores:?}");
    assert!(sandbox.numbers("out/phone_scores.csv", "score").iter().all(|score| score.is_nan()));
    assert_eq!(
        sandbox.texts("out/phone_scores.csv", "heard"),
        sandbox.texts("out/phone_scores.csv", "phone")
    );
    assert!(sandbox.path("out/audio/brief/0.wav").exists());
    assert!(!sandbox.read("out/report.html").contains(sandbox.path("").to_str().unwrap()));
}

#[test]
fn a_trained_scorer_marks_the_wrong_phone() {
    let sandbox = Sandbox::new();
    let (mut phones, mut utterances) = (
        "file,word_index,word,phone,score\n".to_owned(),
        "file,accuracy,fluency,prosodic,total\n".to_owned(),
    );
    for number in 0..24 {
        let id = format!("{}/{number}", number % 4);
        say(&sandbox, &format!("corpus/{id}"), number, 15.0 + (number % 4) as f64);
        utterances += &format!("{id},9,9,9,9\n");
        for (index, word) in sentence(number, 16.0).1.split(' ').enumerate() {
            phones.extend(word.chars().map(|phone| format!("{id},{index},{word},{phone},2\n")));
        }
    }
    sandbox.write("scores/phones.csv", phones.replacen(",2\n", ",5\n", 1));
    sandbox.write("scores/utterances.csv", utterances);
    sandbox.refuses("train corpus --scores scores", "line 2");
    sandbox.write("scores/phones.csv", phones);
    sandbox.succeeds("train corpus --scores scores --epochs 1 -o toy.model");

    let (samples, text, _) = sentence(60, 16.5);
    sandbox.write("new/a.wav", wav_bytes(&samples, 16_000));
    sandbox.write("new/a.txt", text.replacen("ai", "ui", 1));
    sandbox.succeeds("assess new --model toy.model -o out");
    let scores = sandbox.numbers("out/phone_scores.csv", "score");
    assert!(scores[1..].iter().all(|&score| score > scores[0]), "{scores:?}");
    assert_eq!(sandbox.texts("out/phone_scores.csv", "heard")[0], "a");
}

#[test]
fn silence_and_hiss_get_no_score() {
    let sandbox = Sandbox::new();
    let noise =
        isophone::core::random::normal_matrix(1, 40_000, &mut isophone::core::random::generator(1, 0));
    sandbox.write(
        "in/s/hiss.wav",
        wav_bytes(&noise.iter().map(|&value| 0.02 * value as f32).collect::<Vec<_>>(), 16_000),
    );
    sandbox.write("in/s/silence.wav", wav_bytes(&[0.0; 40_000], 16_000));
    sandbox.write("in/s/tick.wav", wav_bytes(&[0.5; 20], 16_000));
    sandbox.succeeds("assess in --text hello -o out");
    assert_eq!(sandbox.texts("out/utterance_scores.csv", "status"), ["no_speech"; 3]);
    assert!(sandbox.numbers("out/utterance_scores.csv", "total").iter().all(|total| total.is_nan()));
    assert_eq!(sandbox.table("out/phone_scores.csv").rows(), 0);
}
#[test]
#[ignore = "needs ../shared"]
fn english_scores_follow_the_sound() {
    let data = real_speech().unwrap();
    let (sandbox, audio) = (Sandbox::new(), data.join("learners/0001/000010035.ogg"));
    let assess = |text| {
        assert_eq!(
            sandbox.run_with(&["assess", audio.to_str().unwrap(), "--text", text, "-o", "out"]).status,
            0
        );
        (
            sandbox.texts("out/utterance_scores.csv", "status").remove(0),
            sandbox.numbers("out/phone_scores.csv", "score"),
        )
    };
    let (status, scores) = assess("zero three five{M AY1 V} one");
    assert!(status == "ok" && scores.iter().all(|&score| score >= scores[7]), "{scores:?}");
    assert_eq!(sandbox.texts("out/phone_scores.csv", "heard")[7], "F");
    assert_eq!(assess("Please shut the kitchen door"), ("mismatch".into(), vec![]));
}

#[test]
#[ignore = "needs ../shared"]
fn a_native_reader_outscores_a_learner_at_any_thread_count() {
    let sandbox = Sandbox::new();
    for threads in [1, 3] {
        sandbox.succeeds(&format!("assess $DATA/natives/118 $DATA/learners/0001 --speaker-from folder --threads {threads} -o out{threads}"));
    }
    assert_eq!(sandbox.read("out1/report.html"), sandbox.read("out3/report.html"));
    for column in ["total", "structure_score"] {
        let scores = sandbox.numbers("out1/speaker_scores.csv", column);
        assert!(scores[0] < scores[1], "{column}: {scores:?}");
    }
}
