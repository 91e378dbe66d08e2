//! Transcripts as people type them, cut into the words that are said.

use std::sync::LazyLock;

use isophone_io::labels::is_silence;
use isophone_io::pronouncing::lookup_form;
use regex::Regex;
use unicode_normalization::char::is_combining_mark;

use crate::language::numerals;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Token {
    /// In its lookup form.
    Word(String),
    /// A word with the phones that the transcript gives it in braces.
    Fixed(String, String),
    /// A note such as `[laughter]`.
    Noise(String),
}

static CHUNKS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[[^\[\]]{1,40}\]|<[^<>]{1,40}>|[^\s{}\[]*\{[^{}]*\}|.[^\s\[]*")
        .expect("the pattern is valid")
});

fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || is_combining_mark(letter)
}

/// `is_known` says whether the dictionary has a word. Numerals and signs are spelt out only in `english`.
pub(crate) fn tokens(
    text: &str,
    english: bool,
    is_known: &dyn Fn(&str) -> bool,
) -> Result<Vec<Token>, String> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    let words = |chunk: &str| words_of(&lookup_form(chunk), english, is_known).into_iter().map(Token::Word);
    while !rest.is_empty() {
        let plain = rest.split(char::is_whitespace).next().unwrap_or(rest);
        let chunk = if plain.contains(['[', '<', '{']) {
            CHUNKS.find(rest).map_or(plain, |found| found.as_str())
        } else {
            plain
        };
        rest = rest[chunk.len()..].trim_start();
        let is_bracketed = |open, close| chunk.starts_with(open) && chunk.ends_with(close);
        if let Some((word, phones)) = chunk.strip_suffix('}').and_then(|inside| inside.split_once('{')) {
            let joined = lookup_form(word.trim_end_matches(|letter| !is_letter(letter)));
            let breaks = |letter| !is_letter(letter) && !"'-.".contains(letter);
            let (earlier, word) = joined.rsplit_once(breaks).unwrap_or(("", &joined));
            tokens.extend(words(earlier));
            let word = word.trim_start_matches(|letter| !is_letter(letter)).to_owned();
            let phones = isophone_io::text::canonical(phones);
            // "tomato {T AH0 M AA1 T OW2}", with a space, means the same; "{LG}" is a note.
            let before = tokens
                .pop_if(|last| word.is_empty() && phones.contains(' ') && matches!(last, Token::Word(_)));
            tokens.push(match before {
                Some(Token::Word(word)) => Token::Fixed(word, phones),
                _ if word.is_empty() => Token::Noise(lookup_form(chunk)),
                _ => Token::Fixed(word, phones),
            });
        } else if chunk.contains(['{', '}']) {
            return Err("the transcript has a brace that is not paired; fix a word's phones as in tomato{T AH0 M AA1 T OW2}".into());
        } else if is_bracketed('[', ']')
            || is_bracketed('<', '>')
            || (is_bracketed('(', ')') && is_silence(chunk))
        {
            tokens.push(Token::Noise(lookup_form(chunk)));
        } else {
            tokens.extend(words(chunk));
        }
    }
    Ok(tokens)
}

/// Looks a chunk up as written, then without the punctuation around it, and only then splits it.
fn words_of(chunk: &str, english: bool, is_known: &dyn Fn(&str) -> bool) -> Vec<String> {
    let bare = chunk.trim_matches(|letter| !is_letter(letter));
    let with_apostrophes = chunk.trim_matches(|letter| !is_letter(letter) && letter != '\'');
    let with_stop = chunk.trim_matches(|letter| !is_letter(letter) && letter != '.');
    let has_sign = english && chunk.contains(numerals::is_sign);
    // A full stop usually ends a sentence: "in." is not an inch.
    let forms = match (chunk.ends_with('.'), bare.contains('.')) {
        (_, true) => [chunk, with_stop, bare],
        (true, false) => [with_apostrophes, bare, chunk],
        (false, false) => [chunk, with_apostrophes, bare],
    };
    let fits = |form: &&str| !bare.is_empty() && (*form == chunk || !has_sign) && is_known(form);
    if let Some(word) = forms.into_iter().find(fits) {
        return vec![word.to_owned()];
    }
    let spelt = if english { numerals::spell_out(chunk) } else { chunk.into() };
    let pieces = spelt.split(|letter| !is_letter(letter) && letter != '\'');
    let pieces = pieces.map(|piece| if is_known(piece) { piece } else { piece.trim_matches('\'') });
    pieces.filter(|piece| piece.contains(is_letter)).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        let known = ["in", "in.", "'em", "don't", "well-known", "u.s.", "mr", "c++"];
        let shown = |token| match token {
            Token::Word(word) => word,
            Token::Fixed(word, phones) => format!("{word}=({phones})"),
            Token::Noise(note) => format!("~{note}"),
        };
        let tokens = tokens(text, true, &|word| known.contains(&word)).unwrap();
        tokens.into_iter().map(shown).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn punctuation_goes_and_no_word_does() {
        assert_eq!(read("“Don’t,” said Mr. Li—‘come in.’"), "don't said mr li come in");
        assert_eq!(
            read("get 'em,now/later... well-known half-baked"),
            "get 'em now later well-known half baked"
        );
        assert_eq!(read("the U.S., (C++) & 2 cafés - in."), "the u.s. c plus plus and two cafés in");
    }

    #[test]
    fn braces_fix_phones_and_brackets_are_noises() {
        assert_eq!(
            read("\"Tomato{T AH0 M}, or {AO1 R} so[door slams]<unk> {LG}"),
            "tomato=(T AH0 M) or=(AO1 R) so ~[door slams] ~<unk> ~{lg}"
        );
        assert!(tokens("a{T AH0", true, &|_| true).is_err());
    }
}
