//! How whole transcripts are read.

use isophone_io::pronouncing::Dictionary;

use crate::language::lexicon::{Lexicon, Source, Word};
use crate::models::aligner::{Aligner, ModelSettings};

fn english() -> Lexicon {
    Aligner::load(&ModelSettings::default()).unwrap().model.lexicon.clone()
}

fn with_dictionary(entries: &str) -> Lexicon {
    let phones = ('a'..='z').map(String::from).collect();
    Lexicon {
        phones,
        source: Source::Dictionary(Dictionary::parse(entries).unwrap()),
        guesser: None,
        ..english()
    }
}

/// A sound with unknown phones has `~` before it.
fn shown(word: &Word) -> String {
    format!("{}{}", if word.pronunciations[0].is_empty() { "~" } else { "" }, word.label)
}

fn usual(lexicon: &Lexicon, text: &str) -> String {
    lexicon.words(text).unwrap().iter().map(shown).collect::<Vec<_>>().join(" ")
}

fn can_be_said_as(lexicon: &Lexicon, text: &str, said: &str) -> bool {
    let said: Vec<&str> = said.split_whitespace().collect();
    let mut places = vec![0];
    for phrase in lexicon.phrases(text).unwrap() {
        let fits = |place: usize, words: &[Word]| {
            said.get(place..place + words.len())
                .is_some_and(|said| words.iter().map(shown).eq(said.iter().copied()))
        };
        let onward = |&place: &usize| {
            phrase
                .readings
                .iter()
                .filter(move |words| fits(place, words))
                .map(move |words| place + words.len())
        };
        places = places.iter().flat_map(onward).collect();
    }
    places.contains(&said.len())
}

fn assert_usual(cases: &[(&str, &str)]) {
    let lexicon = english();
    let wrong: Vec<_> = cases
        .iter()
        .map(|(text, said)| (usual(&lexicon, text), said))
        .filter(|(read, said)| read != *said)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Each text comes with readings that have `|` between them.
fn assert_possible(cases: &[(&str, &str)]) {
    let lexicon = english();
    let all = cases.iter().flat_map(|(text, readings)| readings.split('|').map(move |said| (text, said)));
    let missing: Vec<_> = all.filter(|(text, said)| !can_be_said_as(&lexicon, text, said)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

fn phones(text: &str) -> Vec<String> {
    let phrase = english().phrases(text).unwrap().pop().unwrap();
    phrase.readings.iter().map(|words| words[0].pronunciations[0].join(" ")).collect()
}

#[test]
fn punctuation_goes_and_no_word_does() {
    assert_usual(&[
        ("“Don’t,” said Mr. Li—‘come in.’", "don't said mr li come in"),
        ("get 'em,now/later... well-known half-eaten", "get 'em now later well-known half eaten"),
        ("the U.S., (C++) & 2 cafés - in.", "the u.s. c plus plus and two cafés in"),
        ("She said: wait (for my brother) at 9:05", "she said wait for my brother at nine oh five"),
        ("Warning: wet floor", "warning wet floor"),
        ("wait-- no", "wait no"),
    ]);
}

#[test]
fn braces_fix_phones() {
    assert_eq!(phones("\"Tomato{T AH0 M}"), ["T AH0 M"]);
    assert_eq!(phones("or {AO1 R}"), ["AO1 R"]);
    assert_usual(&[("so,or {AO1 R} {K AE1 T} {LG} {door slams}", "so or KAE1T ~{lg} ~{door slams}")]);
    assert!(english().words("a{T AH0").is_err());
}

#[test]
fn marks_are_not_pronounced() {
    assert_usual(&[
        ("so (pause 0.52) we (.) left (1.2) (coughs) [00:01:02] <i>then</i>", "so we left then"),
        (
            "a ((unclear)) xxx /RD-NAME-2/ [inaudible 00:12] (( ))",
            "a ~((unclear)) ~xxx ~/rd-name-2/ ~[inaudible 00:12] ~(( ))",
        ),
        ("so[door slams]<unk> [laughter] *sighs* &=laughs", "so ~[door slams] ~<unk> ~[laughter]"),
        (
            "had [a thin awk]ward ((maybe so)) >very fast< <and slow>",
            "had a thin awkward maybe so very fast and slow",
        ),
        (
            "thi:n aw::kward fi=gure= =°quiet° ↑ye:s .hhh wo(h)rd sooo",
            "thin awkward figure quiet yes word so",
        ),
        ("Interviewer: hello\nSpeaker 2: hi 0:05 there\nS1: 00:00:09 yes", "hello hi there yes"),
        ("1.\tKate loves China.\n02 We call it bear.", "kate loves china we call it bear"),
        ("yes #00:00:03-4# [I laugh]\n2.86\tno 00:01:02:12", "yes i laugh no"),
        ("I th- +think th[e]- the", "i th- th- the"),
    ]);
}

#[test]
fn the_audio_decides_what_may_be_markup() {
    assert_possible(&[
        ("Ann: hello", "hello|ann hello"),
        ("Doctor: no", "no|doctor no"),
        ("he left (my brother did) at (2.5)", "he left at|he left my brother did at two point five"),
        ("her love (music)", "her love|her love music|her love ~(music)"),
        ("1. first", "first|one first"),
        ("0:30 is late", "is late|zero thirty is late"),
        ("9:30 we left", "we left|nine thirty we left|half past nine we left"),
        ("(be)cause", "because|'cause"),
    ]);
}

#[test]
fn numerals_are_usually_read_as_people_read_them() {
    assert_usual(&[
        ("42", "forty two"),
        ("1,500", "one thousand five hundred"),
        ("21st", "twenty first"),
        ("1984 1990s", "nineteen eighty four nineteen nineties"),
        ("3.14%", "three point one four percent"),
        ("$1.50", "one dollar fifty"),
        ("$2 million", "two million dollars"),
        ("007", "zero zero seven"),
        ("mp3", "mp three"),
        ("the mid-1990s, Part C", "the mid nineteen nineties part c"),
        ("-3°C, 5 km, 1 kg", "minus three degrees celsius five kilometers one kilogram"),
        ("10-15, 1/2", "ten to fifteen one half"),
        ("Chapter IV tells of Henry VIII", "chapter four tells of henry the eighth"),
        ("Then I mix it", "then i mix it"),
        ("on March 3, 2020", "on march third twenty twenty"),
    ]);
}

#[test]
fn numerals_have_their_several_readings() {
    assert_possible(&[
        ("2017", "two thousand and seventeen|two thousand seventeen|twenty seventeen"),
        ("911", "nine one one|nine eleven|nine hundred and eleven"),
        ("305", "three oh five|three zero five|three hundred five"),
        ("150", "a hundred and fifty|one fifty|one hundred fifty"),
        ("1,500", "fifteen hundred"),
        ("1905", "nineteen oh five|nineteen hundred and five"),
        ("007", "double oh seven"),
        ("555-0123", "five five five oh one two three"),
        ("£13.60", "thirteen pounds sixty|thirteen sixty|thirteen pounds and sixty pence"),
        ("$0.50 €1.5m 5€", "fifty cents one point five million euros five euros"),
        ("0.5", "point five|nought point five|zero point five"),
        ("3/4", "three quarters|three fourths|march fourth|three over four"),
        ("2½", "two and a half"),
        ("24/7", "twenty four seven"),
        ("3/4/2020", "march fourth twenty twenty|the third of april two thousand and twenty"),
        ("2020-03-04", "march fourth twenty twenty|the fourth of march twenty twenty"),
        ("4 July", "the fourth of july|fourth of july|four july"),
        ("7:45 p.m.", "quarter to eight pm|seven forty five in the evening"),
        ("14:00", "two o'clock|fourteen hundred"),
        ("a 5-km run at 60mph", "a five kilometer run at sixty miles an hour"),
        ("3x4 #2 1.2.3", "three by four number two one point two point three"),
        (
            "World War II, Elizabeth I, Louis XIV's",
            "world war two elizabeth the first louis the fourteenth's",
        ),
        ("HENRY VIII WAS KING", "henry the eighth was king"),
        ("example.com", "example dot com"),
    ]);
}

#[test]
fn acronyms_and_abbreviations_keep_their_labels() {
    assert_eq!(phones("the UCLA")[0], "Y UW1 S IY1 EH1 L EY1");
    assert_eq!(phones("two GPUs")[0], "JH IY1 P IY1 Y UW1 Z");
    assert_eq!(phones("the WHO"), ["HH UW1", "D AH1 B AH0 L Y UW0 EY1 CH OW1"]);
    assert_eq!(phones("TELL ME WHO"), ["HH UW1"]);
    assert_eq!([phones("Can I"), phones("the book I")], [["AY1"], ["AY1"]]);
    assert!(phones("ask Prof.").contains(&"P R AH0 F EH1 S ER0".to_owned()));
    assert_usual(&[("the U.C.L.A. lab, Prof. Li", "the u.c.l.a lab prof. li")]);
}

#[test]
fn fragments_get_their_first_sounds_or_none() {
    assert_eq!(phones("th-"), ["TH", "DH", ""]);
    assert_eq!(phones("str-"), ["S T R", ""]);
    assert_eq!(phones("absolu-"), [""]);
    assert_eq!(phones("well-"), ["W EH1 L", ""]);
}

#[test]
fn words_are_found_in_parts_and_without_spaces() {
    let lexicon = with_dictionary(
        "l'\tl\nhomme\to m\nnew york\tn y\nnew\tn\nhaus\th a s\ntür\tt y r\n911\tn\n\
         研究\ta\n研究生\tb\n生命\tc\n起源\td\nemail\te",
    );
    assert_eq!(usual(&lexicon, "L’homme, New York, new e-mail 911"), "l' homme new york new email 911");
    assert_eq!(usual(&lexicon, "研究生命起源。猫狗研究生"), "研究 生命 起源 ~猫狗 研究生");
    assert_eq!(lexicon.words("Haustür").unwrap()[0].pronunciations, [["h", "a", "s", "t", "y", "r"]]);
}

#[test]
fn case_matters_only_where_the_dictionary_says_so() {
    let lexicon = with_dictionary("Weg\tv e k\nweg\tv a k\nHaus\th a s");
    assert_eq!(usual(&lexicon, "weg, Weg. WEG haus HAUS Weg/weg"), "weg Weg weg haus haus Weg weg");
    assert_eq!(lexicon.words("Weg").unwrap()[0].pronunciations, [["v", "e", "k"]]);
}

#[test]
fn other_languages_are_not_english() {
    let lexicon = english();
    let passed: Vec<_> = [
        "Gestern haben wir einen schönen Spaziergang gemacht",
        "La casa es muy grande",
        "Je pense que la table est petite",
        "Ik heb een boek",
        "Il gatto dorme sul divano",
        "wo men jin tian qu xue xiao",
        "Watoto wanacheza mpira uwanjani",
        "DER MANN HAT EIN AUTO",
        "Привет, мир",
        "ɔβa",
    ]
    .into_iter()
    .filter(|text| lexicon.check_language(text).is_ok())
    .collect();
    assert!(passed.is_empty(), "{passed:?}");
    assert!(lexicon.check_language_of_all(&["ada", "ebe", "ukpa", "egbi", "ama", "isama", "odo"]).is_err());
}

#[test]
fn names_and_rare_words_are_english() {
    let lexicon = english();
    let refused: Vec<_> = [
        "Twas brillig, and the slithy toves did gyre and gimble",
        "Oluwaseun Adebayo, Xiaoming Zhuang, Siobhán Ní Dhomhnaill, Łukasz Wrzesniewski",
        "Tadhg met Nnamdi in Ouagadougou",
        "Vincent van der Berg visited Rio de Janeiro",
        "amoxicillin inhibits peptidoglycan biosynthesis",
        "ukpabio",
        "jalapeño",
        "Łukasz",
        "SIOBHAN NGUYEN PHONED RAJESH KRISHNAMURTHY",
        "blick wug splonk dax",
        "heed hid hayed hod hawed hoed hud",
        "ebe{EH1 B EH0} ukpa{UW1 K P AA0} egbi{EH1 G B IY0} odo{OW1 D OW0}",
    ]
    .into_iter()
    .filter(|text| lexicon.check_language(text).is_err())
    .collect();
    assert!(refused.is_empty(), "{refused:?}");
}

#[test]
fn any_text_is_read_without_a_panic() {
    use rand::seq::IndexedRandom;
    let pieces: Vec<&str> = "( ) [ ] < > / - : . , ' ’ \n \t 0 1 30 2020 99999999999999999999 $ € ° ½ ² th s a I IV km May é 猫 x + & = * {K} (h)"
        .split(' ')
        .chain([" ", " ", " "])
        .collect();
    let (lexicon, mut random) = (english(), isophone_core::random::generator(0, 0));
    for _ in 0..3000 {
        let text: String = (0..7).map(|_| *pieces.choose(&mut random).unwrap()).collect();
        let phrases = lexicon.phrases(&text).unwrap_or_default();
        assert!(phrases.iter().all(|phrase| !phrase.readings.is_empty()), "{text:?}");
    }
}
