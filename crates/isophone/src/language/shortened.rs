//! English that is not said as it is spelt: acronyms, abbreviations, Roman numerals, signs and broken-off words.

use crate::language::token::{Token, Vocabulary, bare, is_among};
use crate::language::{english, numbers};

const LONGEST_ACRONYM: usize = 6;
/// An unknown word in capitals is usually spelt out up to this length, and said as a word beyond it.
const LONGEST_USUALLY_SPELT: usize = 4;

const ABBREVIATIONS: &str = "\
    dr=doctor|drive;st=saint|street;mt=mount;rd=road;ave=avenue;blvd=boulevard;prof=professor;sr=senior;\
    rev=reverend;capt=captain;sgt=sergeant;lt=lieutenant;col=colonel;gen=general;gov=governor;sen=senator;\
    vs=versus;v=V|versus;e.g=EG|for example;i.e=IE|that is;cf=CF|compare;approx=approximately;dept=department;\
    inc=incorporated;ltd=limited;co=company;corp=corporation;vol=volume;ch=chapter;pp=pages;ft=feet|fort;\
    jan=january;feb=february;mar=march;apr=april;jun=june;jul=july;aug=august;sep=september;sept=september;\
    oct=october;nov=november;dec=december;mon=monday;tue=tuesday;tues=tuesday;thu=thursday;thurs=thursday;\
    fri=friday;km=kilometers;kg=kilograms;cm=centimeters";
/// These are short for something only before a number.
const BEFORE_NUMBERS: &str = "no=number;nos=numbers;p=page;fig=figure;c=circa;ca=circa";
/// A Roman numeral after one of these is a count; after a name it is an ordinal.
const COUNTED: &str = "chapter part book volume vol act scene section article war phase stage type class grade \
                       level table figure appendix psalm canto title unit lesson bowl";
/// The sounds that letters have at the start of a word, the longest spellings first.
const ONSETS: &str = "sch=S K|SH;th=TH|DH;sh=SH;ch=CH|K;ph=F;wh=W|HH;wr=R;kn=N;qu=K W;c=K|S;g=G|JH;j=JH;h=HH;\
                      q=K;x=Z;y=Y;b=B;d=D;f=F;k=K;l=L;m=M;n=N;p=P;r=R;s=S;t=T;v=V;w=W;z=Z";

fn entries(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.split(';').filter_map(|entry| entry.split_once('='))
}

/// A word said letter by letter. A final small "s" is a plural or a possessive.
pub(crate) fn spelt(written: &str, vocabulary: &dyn Vocabulary) -> Option<Token> {
    let stem = written.strip_suffix('s').filter(|stem| stem.contains(char::is_uppercase));
    let letters = stem.unwrap_or(written).chars().filter(|&letter| !".'’".contains(letter));
    let names = letters.map(|letter| vocabulary.usual(&format!("{}.", letter.to_ascii_lowercase())));
    let mut phones = names.collect::<Option<Vec<_>>>()?.join(" ");
    if stem.is_some() {
        phones = format!("{phones} {}", plural_ending(phones.rsplit(' ').next()?).join(" "));
    }
    Some(Token::Fixed(written.to_lowercase().replace('’', "'"), phones))
}

pub(crate) fn plural_ending(last_phone: &str) -> &'static [&'static str] {
    match last_phone {
        "S" | "Z" | "SH" | "ZH" | "CH" | "JH" => &["IH0", "Z"],
        "P" | "T" | "K" | "F" | "TH" => &["S"],
        _ => &["Z"],
    }
}

/// The words of a reading. One in capitals is said letter by letter.
pub(crate) fn said(way: &str, vocabulary: &dyn Vocabulary) -> Vec<Token> {
    let token = |word: &str| {
        let letters = word.starts_with(char::is_uppercase).then(|| spelt(word, vocabulary)).flatten();
        letters.unwrap_or_else(|| Token::Word(word.to_lowercase()))
    };
    way.split_whitespace().map(token).collect()
}

/// The readings of a sign that stands alone or joins words.
pub(crate) fn sign(sign: char) -> Option<&'static [&'static str]> {
    Some(match sign {
        '&' => &["and"],
        '%' => &["percent", ""],
        '+' => &["plus", "and", ""],
        '=' => &["equals", "is", ""],
        '@' => &["at", ""],
        '×' => &["times", "by"],
        '÷' => &["divided by"],
        '$' => &["dollars", "dollar", ""],
        '£' => &["pounds", ""],
        '€' => &["euros", "euro"],
        _ => return None,
    })
}

/// A word's place in its text.
pub(crate) struct Context<'a> {
    pub previous: &'a str,
    pub next: &'a str,
    pub has_stop: bool,
    /// In a text that is all capitals, they say nothing.
    pub capitals_count: bool,
}

/// The readings of a word, as `written` and as `listed` for lookup.
pub(crate) fn readings(
    written: &str,
    listed: &str,
    context: &Context,
    vocabulary: &dyn Vocabulary,
) -> Vec<Vec<Token>> {
    let mut readings = vec![vec![Token::Word(listed.to_owned())]];
    let mut add = |more: Vec<Vec<Token>>, is_usual: bool| {
        let place = if is_usual { 0 } else { readings.len() };
        readings.splice(place..place, more);
    };
    let is_known = vocabulary.knows(listed);
    if let Some(is_usual) = is_acronym(written, is_known, context) {
        add(spelt(written, vocabulary).map(|token| vec![token]).into_iter().collect(), is_usual);
    }
    let in_full = |way| abbreviation(listed, &said(way, vocabulary), vocabulary);
    add(expansions(written, context).filter_map(in_full).collect(), !is_known && context.has_stop);
    if let Some((ways, is_usual)) = roman(written, is_known, context) {
        add(ways.iter().map(|way| said(way, vocabulary)).collect(), is_usual);
    }
    readings
}

/// Whether a word may be said letter by letter and, if so, whether it usually is.
fn is_acronym(written: &str, is_known: bool, context: &Context) -> Option<bool> {
    let stem = written.strip_suffix('s').map_or(written, |stem| stem.trim_end_matches(['\'', '’']));
    let in_capitals = context.capitals_count && stem.bytes().all(|byte| byte.is_ascii_uppercase());
    match stem.len() {
        _ if written.contains('.') => (!is_known).then_some(true),
        2..=LONGEST_ACRONYM if in_capitals => Some(!is_known && stem.len() <= LONGEST_USUALLY_SPELT),
        2..=LONGEST_USUALLY_SPELT if !is_known => Some(false),
        _ => None,
    }
}

fn expansions(written: &str, context: &Context) -> impl Iterator<Item = &'static str> {
    const LONGEST: usize = 6;
    let before_number = context.has_stop && context.next.starts_with(|first: char| first.is_ascii_digit());
    let find = |table| entries(table).find(|entry| entry.0.eq_ignore_ascii_case(written));
    let is_marked = context.has_stop || written.starts_with(char::is_uppercase) || written == "vs";
    let found = (is_marked && written.len() <= LONGEST)
        .then(|| find(ABBREVIATIONS).or_else(|| find(BEFORE_NUMBERS).filter(|_| before_number)));
    found.flatten().into_iter().flat_map(|entry| entry.1.split('|'))
}

/// An abbreviation keeps its label, and takes the phones of what it stands for.
fn abbreviation(label: &str, words: &[Token], vocabulary: &dyn Vocabulary) -> Option<Vec<Token>> {
    let phones = words.iter().map(|token| match token {
        Token::Word(word) => vocabulary.usual(word),
        Token::Fixed(_, phones) => Some(phones.as_str()),
        Token::Noise(_) => None,
    });
    Some(vec![Token::Fixed(label.to_owned(), phones.collect::<Option<Vec<_>>>()?.join(" "))])
}

/// What the word before a Roman numeral makes of it.
#[derive(PartialEq)]
enum Cue {
    Counted,
    Name,
    None,
}

fn cue(context: &Context) -> Cue {
    let previous = bare(context.previous);
    match () {
        _ if !context.previous.ends_with(char::is_alphabetic) && !is_among(previous, "vol") => Cue::None,
        _ if is_among(previous, COUNTED) => Cue::Counted,
        _ if previous.starts_with(char::is_uppercase) && !english::is_common(&previous.to_lowercase()) => {
            Cue::Name
        }
        _ => Cue::None,
    }
}

/// The ways to say a Roman numeral, and whether the word usually is one here.
fn roman(written: &str, is_known: bool, context: &Context) -> Option<(Vec<String>, bool)> {
    const LAST_MONARCH: i64 = 23;
    let (numeral, ending) = match written.split_once(['\'', '’']) {
        Some((numeral, "s" | "S")) => (numeral, "'s"),
        _ => (written, ""),
    };
    let number = numbers::roman(&numeral.to_ascii_uppercase())?;
    let (cue, is_small) = (cue(context), number <= LAST_MONARCH);
    let is_capital = !numeral.contains(char::is_lowercase);
    // "The book I read" has no numeral, and "Book I" has.
    let is_in_title = is_capital
        && context.previous.starts_with(char::is_uppercase)
        && (context.capitals_count || context.previous == "CHAPTER");
    let is_usual = match numeral.len() {
        1 if cue == Cue::None || !is_small || number == 1 && !is_in_title => return None,
        1 => cue == Cue::Counted && is_in_title,
        _ if is_known && cue != Cue::Counted && !(is_capital && (is_small || context.capitals_count)) => {
            return None;
        }
        length => {
            !is_known && cue == Cue::Counted || is_capital && (is_small || length > LONGEST_USUALLY_SPELT)
        }
    };
    let nth = numbers::ordinal(number);
    let mut ways = numbers::whole(&number.to_string());
    ways.truncate(if number < 100 { 1 } else { 3 });
    let place = if cue == Cue::Name && is_small { 0 } else { ways.len() };
    ways.splice(place..place, [format!("the {nth}"), nth]);
    Some((ways.into_iter().map(|way| way + ending).collect(), is_usual))
}

/// The ways to say the consonants that a broken-off word began with. Empty if it has a vowel.
pub(crate) fn onsets(mut letters: &str) -> Vec<String> {
    const MOST_SOUNDS: usize = 3;
    let mut ways = vec![String::new()];
    for _ in 0..MOST_SOUNDS {
        let Some((spelling, sounds)) = entries(ONSETS).find(|entry| letters.starts_with(entry.0)) else {
            break;
        };
        letters = letters.trim_start_matches(spelling);
        let longer =
            |way: &String| sounds.split('|').map(|sound| format!("{way} {sound}")).collect::<Vec<_>>();
        ways = ways.iter().flat_map(longer).collect();
    }
    ways.retain(|_| letters.is_empty());
    ways
}
