//! `analyze` compares like with like.

use isophone::core::random::{generator, normal};

use crate::support::Sandbox;

/// A table with 40 tokens of each word, vowel, next phone and F1.
fn with_table(kinds: &[(&str, &str, &str, f64)]) -> Sandbox {
    let (sandbox, mut generator) = (Sandbox::new(), generator(1, 0));
    let mut rows = String::new();
    for _ in 0..40 {
        // All kinds stray alike, so those with one F1 are merged exactly.
        let [up, across] = [(); 2].map(|()| 30.0 * normal(&mut generator));
        for (word, vowel, next, first) in kinds {
            rows += &format!("ann,{word},{vowel},{next},{:.1},{:.1}\n", first + up, 1500.0 + across);
        }
    }
    sandbox.write("t.csv", format!("speaker,word,phone,next,F1,F2\n{rows}"));
    sandbox
}

/// Each row of `contrasts.csv` as its two categories and its verdict.
fn verdicts(sandbox: &Sandbox) -> Vec<String> {
    let [a, b, verdict] =
        ["phone_a", "phone_b", "verdict"].map(|column| sandbox.texts("out/contrasts.csv", column));
    (0..a.len()).map(|row| format!("{} {} {}", a[row], b[row], verdict[row])).collect()
}

#[test]
fn a_merger_before_nasals_is_found_and_named_in_each_alphabet() {
    for [kit, dress, stop, nasal] in
        [["IH1", "EH1", "T", "N"], ["IH", "EH", "T", "N"], ["ɪ", "ɛ", "t", "n"], ["I", "E", "t", "n"]]
    {
        let kinds = [
            ("pit", kit, stop, 400.0),
            ("pet", dress, stop, 580.0),
            ("pin", kit, nasal, 480.0),
            ("pen", dress, nasal, 480.0),
        ];
        let sandbox = with_table(&kinds);
        let said = sandbox.succeeds("analyze t.csv -o out").stdout;
        let [a, b] = [dress, kit].map(|label| label.trim_end_matches('1'));
        assert_eq!(verdicts(&sandbox), [format!("{a} {b} distinct"), format!("{a}+N {b}+N merged")]);
        assert!(said.contains("merged in ann") && said.contains("40 and 40 tokens"), "{said}");
        assert_eq!(said.contains("(pin–pen)"), nasal == "N");
    }
}

#[test]
fn a_vowel_that_is_mostly_before_r_makes_no_contrast_unless_contexts_are_pooled() {
    let sandbox =
        with_table(&[("cot", "AA", "T", 700.0), ("caught", "AO", "T", 700.0), ("for", "AO", "R", 480.0)]);
    let said = sandbox.succeeds("analyze t.csv --phones AA,AO,OY -o out");
    assert_eq!(verdicts(&sandbox), ["AA AO merged"]);
    assert!(said.stderr.contains(r#"asks for "OY""#) && said.stdout.contains("cot–caught"), "{said:?}");
    assert_eq!(sandbox.texts("out/tokens.csv", "category")[..3], ["AA", "AO", "AO+R"]);

    assert!(
        sandbox.succeeds("analyze t.csv --phones AA,AO+R -o out").stdout.contains("share no context in ann")
    );
    assert_eq!(verdicts(&sandbox), ["AA AO+R "]);
    sandbox.succeeds("analyze t.csv --contexts pooled -o out");
    assert_eq!(sandbox.texts("out/contrasts.csv", "tokens_b"), ["80"]);
}

#[test]
fn weak_vowels_are_apart_in_running_speech_and_classes_can_be_chosen() {
    let mut kinds = vec![("had", "AE", "D", 700.0), ("happy", "IY", "", 350.0), ("heed", "IY", "D", 300.0)];
    let categories = |kinds: &[_], options: &str| {
        let sandbox = with_table(kinds);
        sandbox.succeeds(&format!("analyze t.csv {options} -o out"));
        sandbox.texts("out/tokens.csv", "category")[..3].join(" ")
    };
    assert_eq!(categories(&kinds, ""), "AE IY+weak IY");
    kinds.extend([
        ("the", "DH", "AH", 1.0),
        ("of", "V", "", 2.0),
        ("to", "T", "UW", 3.0),
        ("is", "Z", "", 4.0),
        ("in", "N", "", 5.0),
    ]);
    assert_eq!(categories(&kinds, "--phones vowels"), "AE+weak IY+weak IY");
    assert_eq!(categories(&kinds, "--phones consonants"), "DH V T");
}
