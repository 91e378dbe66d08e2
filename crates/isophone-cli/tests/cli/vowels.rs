use crate::support::{Sandbox, vowels};

/// A man and a woman, who say /a/ under two labels.
fn corpus() -> Sandbox {
    let sandbox = Sandbox::new();
    for (seed, (name, length)) in [("al", 17.5), ("bea", 14.5)].into_iter().enumerate() {
        let (samples, mut phones) = vowels(&["i", "a", "u", "a", "ə"], 12, length, seed as u64);
        phones.iter_mut().skip(3).step_by(5).for_each(|phone| phone.label = "ɒ".into());
        sandbox.record(&format!("corpus/{name}/take"), &(samples, phones));
    }
    sandbox
}

/// One column of `contrasts.csv` in the rows of a pair.
fn of_pair(sandbox: &Sandbox, folder: &str, pair: [&str; 2], column: &str) -> Vec<f64> {
    let file = format!("{folder}/contrasts.csv");
    let [first, second] = ["phone_a", "phone_b"].map(|side| sandbox.texts(&file, side));
    let rows = sandbox.numbers(&file, column).into_iter().enumerate();
    rows.filter(|&(row, _)| [&first[row], &second[row]] == pair).map(|(_, value)| value).collect()
}

#[test]
fn vowels_have_their_formants_pitch_and_tract_length() {
    let sandbox = corpus();
    sandbox.succeeds("analyze corpus -o out");
    let header = |name: &str| sandbox.read(name).lines().next().unwrap().to_owned();
    assert_eq!(header("out/vowel_tracks.csv"), "file,speaker,start,phone,percent,f0,F1,F2,F3");
    assert_eq!(sandbox.numbers("out/vowel_tracks.csv", "percent")[7..11], [80.0, 90.0, 10.0, 20.0]);
    let [f1, f2, lobanov] =
        ["F1", "F2", "F2_lobanov"].map(|column| sandbox.numbers("out/vowels.csv", column));
    assert!(f1.len() == 120 && f1[0] < 400.0 && f2[0] > 2000.0 && f1[1] > 600.0 && f2[2] < 1300.0);
    assert!(lobanov[..60].iter().sum::<f64>().abs() < 1e-6 && (lobanov[0] - lobanov[60]).abs() < 0.4);
    assert!(sandbox.texts("out/vowels.csv", "suspect").iter().filter(|flag| *flag == "FALSE").count() > 110);

    let [lengths, pitches] =
        ["tract_length", "median_f0"].map(|name| sandbox.numbers("out/speaker_summary.csv", name));
    for (speaker, length) in [17.5, 14.5].into_iter().enumerate() {
        assert!((lengths[speaker] - length).abs() < 1.0, "{lengths:?}");
        assert!((pitches[speaker] - 2100.0 / length).abs() < 4.0, "{pitches:?}");
    }
    assert!(of_pair(&sandbox, "out", ["a", "i"], "F1_difference").iter().all(|&hertz| hertz > 300.0));
    assert!(of_pair(&sandbox, "out", ["a", "i"], "pillai_formants").iter().all(|&score| score > 0.9));
    let split = of_pair(&sandbox, "out", ["a", "ɒ"], "pillai_formants");
    assert!(split.len() == 2 && split.iter().all(|&score| score < 0.35), "{split:?}");
}

#[test]
fn labels_and_the_choice_of_phones_change_no_measurement() {
    let sandbox = corpus();
    sandbox.write("swap.csv", "phone,to\ni,u\nu,i\nɒ,a\n");
    sandbox.succeeds("analyze corpus -o plain");
    sandbox.succeeds("analyze corpus --recode swap.csv -o swapped");
    sandbox.succeeds("analyze corpus --phones i,u -o chosen");
    let column = |folder: &str| sandbox.numbers(&format!("{folder}/vowels.csv"), "F2_nearey");
    assert_eq!(column("plain"), column("swapped"));
    assert_eq!(column("chosen")[..2], [column("plain")[0], column("plain")[2]]);
}

#[test]
fn the_analysis_runs_on_formants_and_on_its_own_tables_of_them() {
    let sandbox = corpus();
    sandbox.succeeds("analyze corpus --features formants -o out");
    assert!(sandbox.read("out/tokens.csv").lines().next().unwrap().ends_with(",F1,F2,F3"));
    assert!(of_pair(&sandbox, "out", ["a", "i"], "distance").iter().all(|&distance| distance > 2.0));
    assert!(of_pair(&sandbox, "out", ["a", "ɒ"], "distance").iter().all(|&distance| distance < 0.6));
    let scores = |folder: &str| of_pair(&sandbox, folder, ["a", "ɒ"], "pillai_formants");
    for table in ["vowels", "vowel_tracks"] {
        sandbox.succeeds(&format!("analyze out/{table}.csv -o {table}"));
        assert_eq!(sandbox.table(&format!("{table}/vowels.csv")).rows(), 120);
        assert!((scores(table)[0] - scores("out")[0]).abs() < 1e-4, "{table}");
        assert!(sandbox.read(&format!("{table}/figures/speakers/al-vowels.svg")).contains("F2 (Hz)"));
    }
}

#[test]
fn a_chart_fits_a_column_with_its_text_at_full_size() {
    let sandbox = Sandbox::new();
    let rows =
        (0..20).map(|row| format!("ann,IY,{},{}\nann,AA,{},1100\n", 300 + row, 2300 - row * row, 700 + row));
    sandbox.write("table.csv", format!("speaker,vowel,F1,F2\n{}", rows.collect::<String>()));
    sandbox.succeeds("analyze table.csv --figure-width 85 --chart-units lobanov --ipa -o out");
    let svg = sandbox.read("out/figures/vowel-chart.svg");
    assert!(
        svg.contains("width='85.00mm'") && svg.contains("viewBox='0 0 321.3 "),
        "one unit is 0.75 points"
    );
    assert!(svg.contains("F1 (Lobanov)") && svg.contains(">ɑ<") && !svg.contains(">AA<"));
    let place = |name: &str| {
        let tag = svg[..svg.find(&format!(">{name}<")).unwrap()].rsplit("<text").next().unwrap();
        [1, 3].map(|field| tag.split('\'').nth(field).unwrap().parse::<f64>().unwrap())
    };
    assert!(place("i")[0] < place("ɑ")[0] && place("i")[1] < place("ɑ")[1], "/i/ is at the top left");
    assert!(sandbox.path("out/figures/vowel-chart.pdf").exists());
    sandbox.refuses("analyze table.csv --figure-width 8.5", "millimetres");
}

#[test]
fn tones_get_their_contours() {
    let sandbox = Sandbox::new();
    // A shorter tract has a higher voice here.
    let [(high, mut phones), (low, later)] = [14.0, 18.0].map(|length| vowels(&["a", "i"], 4, length, 1));
    phones.iter_mut().for_each(|phone| phone.label.push('˥'));
    phones.extend(later.into_iter().map(|mut phone| {
        (phone.start, phone.end) = (phone.start + 0.8, phone.end + 0.8);
        phone.label.push('˩');
        phone
    }));
    sandbox.record("corpus/ann/take", &([high, low].concat(), phones));
    sandbox.succeeds("analyze corpus -o out");
    let svg = sandbox.read("out/figures/speakers/ann-tones.svg");
    assert!(svg.contains("˥ (8)") && svg.contains("˩ (8)") && svg.contains("Semitones"));
}
