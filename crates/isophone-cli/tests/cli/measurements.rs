//! `analyze` on tables, and the choice of tokens.

use isophone::core::random::{generator, normal};

use crate::support::{Sandbox, vowels};

/// Rows of speaker, phone, word, next, F1 and F2. IH and EH are merged before N.
fn formants() -> Vec<[String; 6]> {
    let mut generator = generator(1, 0);
    let kinds = [
        ("IH1", "T", 400.0),
        ("EH1", "T", 580.0),
        ("IH1", "N", 480.0),
        ("EH1", "N", 480.0),
        ("AH0", "", 500.0),
        ("AH1", "", 650.0),
    ];
    let row = |index: usize| {
        let (phone, next, first) = kinds[index % kinds.len()];
        let [first, second] =
            [first, 1800.0].map(|hertz| format!("{:.1}", hertz + 30.0 * normal(&mut generator)));
        [["007", "NA"][index / 240].into(), phone.into(), format!("w{index}"), next.into(), first, second]
    };
    (0..480).map(row).collect()
}

fn with_table() -> Sandbox {
    let sandbox = Sandbox::new();
    let rows: Vec<String> = formants().iter().map(|row| row.join(",")).collect();
    sandbox.write("formants.csv", format!("speaker,vowel,word,next,F1,F2\n{}\n", rows.join("\n")));
    sandbox
}

fn phones(sandbox: &Sandbox, options: &str) -> Vec<String> {
    sandbox.succeeds(&format!("analyze formants.csv {options} -o out"));
    let mut phones = sandbox.texts("out/tokens.csv", "phone");
    phones.sort();
    phones.dedup();
    phones
}

#[test]
fn stress_is_dropped_kept_or_selected() {
    let sandbox = with_table();
    assert_eq!(phones(&sandbox, ""), ["AH", "AH0", "EH", "IH"]);
    assert_eq!(sandbox.texts("out/speaker_summary.csv", "speaker"), ["007", "NA"]);
    assert_eq!(phones(&sandbox, "--keep-stress"), ["AH0", "AH1", "EH1", "IH1"]);
    assert_eq!(phones(&sandbox, "--stressed-only"), ["AH", "EH", "IH"]);
    sandbox.write("formants.csv", sandbox.read("formants.csv") + "plain,AH,cut,T,640,1200\n");
    assert_eq!(phones(&sandbox, ""), ["AH", "EH", "IH"]);
}

#[test]
fn recoding_finds_a_merger_before_nasals() {
    let sandbox = with_table();
    sandbox.write("pin.csv", "phone,next,to\nIH,N M,pin\nEH,N M,pen\nAH,,drop\n");
    assert_eq!(phones(&sandbox, "--recode pin.csv --speakers 007"), ["EH", "IH", "pen", "pin"]);
    let (low, high) = (
        sandbox.numbers("out/contrasts.csv", "distance_low"),
        sandbox.numbers("out/contrasts.csv", "distance_high"),
    );
    assert!(low[0] > 1.5 && high[5] < 0.5, "{low:?} {high:?}");
    sandbox.write("typo.csv", "phone,nxet,to\nIH,N,pin\n");
    sandbox.refuses("analyze formants.csv --recode typo.csv", "nxet");
}

#[test]
fn new_fave_output_needs_no_flags() {
    let sandbox = with_table();
    let point = |(id, [speaker, phone, word, next, first, second]): (usize, &[String; 6])| {
        format!("{first},{second},2500,{speaker},0-0-{id},group_0,{phone},0,{word},#,{next}\n")
    };
    // Tracks have several rows for each token.
    let rows: String = formants().iter().enumerate().map(|row| point(row).repeat(3)).collect();
    sandbox.write(
        "tracks.csv",
        format!("F1,F2,F3,file_name,id,group,label,speaker_num,word,pre_seg,fol_seg\n{rows}"),
    );
    sandbox.succeeds("analyze tracks.csv -o fave");
    sandbox.succeeds("analyze formants.csv -o plain");
    for column in ["speaker", "tokens_a", "pillai"] {
        assert_eq!(sandbox.texts("fave/contrasts.csv", column), sandbox.texts("plain/contrasts.csv", column));
    }
}

#[test]
fn our_own_tokens_read_back_to_the_same_measures() {
    let sandbox = Sandbox::new();
    sandbox.record("corpus/ann/one", &vowels(&["i", "ih", "eh"], 20, 15.0, 1));
    sandbox.succeeds("analyze corpus -o audio");
    sandbox.succeeds("analyze audio/tokens.csv -o table");
    assert_eq!(sandbox.read("audio/tokens.csv"), sandbox.read("table/tokens.csv"));
    let [first, second] =
        ["audio", "table"].map(|run| sandbox.numbers(&format!("{run}/contrasts.csv"), "pillai"));
    assert!(
        first.len() == 3 && first.iter().zip(second).all(|(first, second)| (first - second).abs() < 1e-6)
    );
}

#[test]
fn a_column_that_describes_speakers_reaches_the_summary() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "rows.csv",
        "speaker,town,phone,take,F1,F2\na,York,i,1,300,2300\na,York,u,2,320,850\nb,Hull,i,1,310,2200\n",
    );
    sandbox.succeeds("analyze rows.csv -o out");
    assert_eq!(sandbox.table("out/speaker_summary.csv").headers().last().unwrap(), "town");
    assert_eq!(sandbox.texts("out/speaker_summary.csv", "town"), ["York", "Hull"]);
}

#[test]
fn a_word_list_has_distances_but_no_tests() {
    let sandbox = Sandbox::new();
    sandbox.write("list.csv", "speaker,phone,F1,F2\na,i,300,2300\na,a,750,1200\na,u,320,850\na,e,450,2000\n");
    sandbox.succeeds("analyze list.csv -o out");
    assert!(sandbox.numbers("out/contrasts.csv", "distance").iter().all(|&distance| distance > 0.0));
    for column in ["distance_low", "p_value", "pillai", "bhattacharyya"] {
        assert_eq!(sandbox.texts("out/contrasts.csv", column), [""; 6]);
    }
}

#[test]
fn a_table_that_cannot_be_used_names_the_cause() {
    let sandbox = with_table();
    sandbox.refuses("analyze formants.csv --columns F1,F9", "F9");
    sandbox.refuses("analyze formants.csv --speaker-column talker", "talker");
    sandbox.write(
        "flat.csv",
        "speaker,phone,F1,F2\n".to_owned() + &"a,i,300,1\na,i,310,1\na,a,700,1\na,a,720,1\n".repeat(3),
    );
    assert!(sandbox.succeeds("analyze flat.csv -o out").stderr.contains("dimension 2 never varies"));
    assert_eq!(sandbox.texts("out/contrasts.csv", "distance"), [""]);
    sandbox.write("formants.csv", sandbox.read("formants.csv") + "007,IH1,bit,T,high,1800\n");
    sandbox.refuses("analyze formants.csv", "482");
}

#[test]
fn a_measure_named_like_a_label_column_keeps_its_values() {
    let sandbox = Sandbox::new();
    let row = |at: usize| format!("s,{},{},{}\n", ["i", "a"][at % 2], 300 + at * at % 47, 900 + at);
    sandbox.write("t.csv", "speaker,vowel,F1,next\n".to_owned() + &(0..40).map(row).collect::<String>());
    sandbox.succeeds("analyze t.csv --phone-column vowel --columns F1,next -o out");
    assert_eq!(sandbox.numbers("out/tokens.csv", "measure_next")[..2], [900.0, 901.0]);
    assert_eq!(sandbox.numbers("out/tokens.csv", "F1")[..2], [300.0, 301.0]);
}
