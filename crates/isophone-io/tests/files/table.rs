use isophone_io::table::{Table, parse, read};
use isophone_io::text::canonical;
use rand::RngExt;

use crate::{assert_refused, awkward_text, put, seeded};

fn numbers(text: &str, name: &str) -> isophone_io::Result<Vec<f64>> {
    let sheet = parse(text, &[])?;
    sheet.numbers(sheet.require(name, "")?)
}

#[test]
fn what_we_write_reads_back() {
    for seed in 0..100 {
        let mut random = seeded(seed);
        let rows = if seed == 0 { 5000 } else { random.random_range(1..30) };
        let labels: Vec<String> = (0..rows).map(|_| canonical(&awkward_text(&mut random))).collect();
        let mut number = |_| random.random_range(-1.0..1.0) * 10f64.powi(random.random_range(-20..20));
        let values: Vec<f64> = (0..rows).map(&mut number).collect();
        let table =
            Table::new().integer("row", 0..rows).text("label", &labels).number("value", values.clone());
        let sheet = parse(&table.to_csv(), &[]).unwrap();
        assert_eq!((0..sheet.rows()).map(|row| sheet.text(row, 1)).collect::<Vec<_>>(), labels);
        for (read, written) in sheet.numbers(2).unwrap().into_iter().zip(values) {
            assert!((read / written - 1.0).abs() < 6e-9, "{written} came back as {read}");
        }
    }
}

#[test]
fn numbers_are_plain_and_unknown_ones_are_empty() {
    let values =
        [0.1 + 0.2, -0.0, 1200.0, 0.00012, -2.0 / 3.0, 0.9999999999, 1.5e-30, f64::NAN, f64::INFINITY];
    let csv = Table::new().number("x", values).integer("n", [7; 9]).to_csv();
    assert_eq!(csv, "x,n\n0.3,7\n0,7\n1200,7\n0.00012,7\n-0.666666667,7\n1,7\n1.5e-30,7\n,7\n,7\n");
}

#[test]
fn formulas_stay_text_and_sampa_stays_as_it_is() {
    let csv = Table::new().text("=x", ["=1+1", "-ing", "@SUM(A1)", "@", "@U", "-", "'=1"]).to_csv();
    assert_eq!(csv, "'=x\n'=1+1\n'-ing\n'@SUM(A1)\n@\n@U\n-\n''=1\n");
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = "speaker,phone,F1\n007,NA,512.5\nZoë,é,NA\nZoë,i,1310.25\n";
    let semicolons = clean.replace(',', ";").replace('.', ",");
    let utf16 =
        format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [Vec<u8>; 11] = [
        clean.into(),
        utf16,
        semicolons.chars().map(|character| character as u8).collect(),
        format!("sep=;\r\n{}", semicolons.replace('\n', "\r\n").replace("1310", "1.310")).into(),
        format!("Vowels, spring;;\n;;\n{semicolons};;\n").into(),
        format!("Vowel study\nExported,today\n\n{}", clean.replace('\n', "\n\n")).into(),
        clean.replace('\n', "\r").replace(",NA\r", ",--undefined--\r").into(),
        clean.replace("speaker,phone,F1", " Speaker , PHONE ,f1").replace('é', "e\u{301}").into(),
        clean.replace('\n', ",,\n").replace("1310.25", "\"1,310.25\"").into(),
        clean.replace("Zoë,i", "speaker,phone,F1\nZoë,i").into(),
        "\"\",\"speaker\",\"phone\",\"F1\"\n\"1\",\"007\",\"NA\",512.5\n\"2\",\"Zoë\",\"é\",NA\n\"3\",\"Zoë\",\"i\",1310.25\n".into(),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (index, bytes) in saved.iter().enumerate() {
        let sheet = read(put(&folder, "table.csv", bytes)).unwrap();
        let texts = |name: &str| {
            (0..sheet.rows()).map(|row| sheet.text(row, sheet.find(name).unwrap())).collect::<Vec<_>>()
        };
        let table = Table::new().text("speaker", texts("speaker")).text("phone", texts("phone"));
        let table = table.number("F1", sheet.numbers(sheet.find("F1").unwrap()).unwrap());
        assert_eq!(table.to_csv(), clean.replace(",NA\n", ",\n"), "form {index}");
    }
}

#[test]
fn a_mark_before_three_digits_is_settled_by_the_rest_of_the_table() {
    assert_eq!(numbers("a;b\n1,234;0,5\n2,345;1\n", "a").unwrap(), [1.234, 2.345]);
    assert_eq!(numbers("a;b\n1.234;0,5\n987;1\n", "a").unwrap(), [1234.0, 987.0]);
    assert_eq!(numbers("a,b\n1.234,x\n2.345,y\n", "a").unwrap(), [1.234, 2.345]);
    assert_refused(numbers("a;b\n1.234;x\n987;y\n", "a"), &["line 2", "1.234", "thousands"]);
    assert_refused(numbers("a,b\n987,x\n\"1,234\",y\n", "a"), &["line 3", "1,234", "thousands"]);
}

#[test]
fn what_is_wrong_is_named_with_its_line() {
    assert_refused(numbers("a,b\n\n1,2\n\n3,12 Hz\n", "b"), &["line 5", "12 Hz", "not a number"]);
    assert_refused(numbers("a,b\n1,inf\n", "b"), &["line 2", "inf"]);
    assert_refused(numbers("a;b\nx;1,5\ny;2.5\n", "b"), &["line 3", "decimal mark"]);
    assert_refused(numbers("a,b\nx,1\nx,2\ny,2,5\n", "b"), &["line 4", "3 cells"]);
    assert_refused(numbers("a,b,c\nx,1,2\n\"y,2,3\nz,3,4\n", "b"), &["line 3", "quote"]);
    assert_refused(numbers("a,b\n1,2\n", "F1"), &["\"F1\"", "\"a\", \"b\""]);
    assert_refused(numbers("a,a\n1,2\n", "a"), &["two columns"]);
    assert_refused(
        read(crate::put(tempfile::tempdir().as_ref().unwrap(), "vowels.xls", "old")),
        &["vowels.xls", "CSV"],
    );
}
