//! Transcripts as people type them, cut into the pieces that may have been said.

use isophone_io::pronouncing::lookup_form;
use isophone_io::text::canonical;
use isophone_io::transcripts::markup::{Span, Take, spans};

use crate::language::numerals::next_numeral;
use crate::language::shortened::{self, Context};
use crate::language::token::{Choice, Token, Vocabulary, bare, is_among, is_letter};
use crate::language::{english, parts};

/// The most words in a dictionary's entry, as in "New York City".
const LONGEST_ENTRY: usize = 3;
/// CMUdict has most short runs of letters as names, so a fragment this short is not taken for its entry.
const LONGEST_CHANCE_ENTRY: usize = 4;
const APOSTROPHES: [char; 5] = ['\'', '’', '‘', '`', '´'];
const WEB_ENDINGS: &str = "com org net edu gov co ac uk io";

/// The pieces of a transcript, or the reason why it cannot be read.
pub(crate) fn choices(text: &str, vocabulary: &dyn Vocabulary) -> Result<Vec<Choice>, String> {
    let capitals_count = text.contains(char::is_lowercase);
    let mut reader = Reader { vocabulary, capitals_count, choices: Vec::new() };
    reader.read(text)?;
    Ok(reader.choices)
}

struct Reader<'a> {
    vocabulary: &'a dyn Vocabulary,
    capitals_count: bool,
    choices: Vec<Choice>,
}

impl Reader<'_> {
    fn read(&mut self, text: &str) -> Result<(), String> {
        let spans = spans(text);
        let mut word = "";
        for (index, span) in spans.iter().enumerate() {
            match *span {
                Span::Plain(text) if text.contains(['{', '}']) => {
                    return Err("the transcript has a brace that is not paired; fix a word's phones as in tomato{T AH0 M AA1 T OW2}".into());
                }
                Span::Plain(text) if matches!(spans.get(index + 1), Some(Span::Phones(_))) => {
                    let (earlier, last) = split_last_word(text);
                    self.plain(earlier);
                    word = last;
                }
                Span::Plain(text) => self.plain(text),
                Span::Phones(phones) => {
                    let phones = canonical(phones);
                    let label = if word.is_empty() { phones.replace(' ', "") } else { lookup_form(word) };
                    self.choices.push(Choice::new(&label, [vec![Token::Fixed(label.clone(), phones)]]));
                }
                Span::Marked { written, inside, takes } => self.marked(written, inside, takes)?,
            }
        }
        Ok(())
    }

    fn marked(&mut self, written: &str, inside: &str, takes: &[Take]) -> Result<(), String> {
        let first = self.choices.len();
        if takes.contains(&Take::Words) {
            self.read(inside)?;
        }
        let inner = self.choices.split_off(first);
        let readings = takes.iter().flat_map(|take| match take {
            Take::Words => combined(&inner, Choice::MOST_READINGS + 1 - takes.len()),
            Take::Sound => vec![vec![Token::Noise(lookup_form(written))]],
            Take::Nothing => vec![Vec::new()],
        });
        if takes != [Take::Nothing] {
            self.choices.push(Choice::new(written, readings));
        }
        Ok(())
    }

    fn plain(&mut self, text: &str) {
        let (mut done, mut from) = (0, 0);
        while let Some(numeral) = self.vocabulary.is_english().then(|| next_numeral(text, from)).flatten() {
            from = numeral.place.end;
            if self.is_in_listed_word(text, numeral.place.start) {
                continue;
            }
            // The hyphen of "mid-1990s" does not end a fragment.
            let before = text[done..numeral.place.start].trim_end_matches('-');
            self.chunks(before, &text[numeral.place.start..]);
            for ways in numeral.parts {
                self.push_ways(text[numeral.place.clone()].trim(), &ways);
            }
            done = from;
        }
        self.chunks(&text[done..], "");
    }

    /// A user's entry, such as "R2D2" or "911", wins over any rule.
    fn is_in_listed_word(&self, text: &str, place: usize) -> bool {
        const REACH: usize = 40;
        let length = |letters: &mut dyn Iterator<Item = char>| -> usize {
            letters.take(REACH).take_while(|letter| !letter.is_whitespace()).map(char::len_utf8).sum()
        };
        let start = place - length(&mut text[..place].chars().rev());
        let chunk = &text[start..place + length(&mut text[place..].chars())];
        self.vocabulary.has_own_entries() && parts::listed(chunk, self.vocabulary).is_some()
    }

    fn push_ways(&mut self, written: &str, ways: &[impl AsRef<str>]) {
        let readings = ways.iter().map(|way| shortened::said(way.as_ref(), self.vocabulary));
        self.choices.push(Choice::new(written, readings));
    }

    /// Text with no numerals in it. `following` is what comes after it.
    fn chunks(&mut self, text: &str, following: &str) {
        let chunks: Vec<&str> = text.split_whitespace().collect();
        let mut index = 0;
        while index < chunks.len() {
            if let Some(length) = self.entry_of_several_words(&chunks[index..]) {
                index += length;
                continue;
            }
            let context = Context {
                previous: index.checked_sub(1).map_or("", |previous| chunks[previous]),
                next: chunks.get(index + 1).unwrap_or(&following),
                has_stop: chunks[index].trim_end_matches([',', ';', ':', ')']).ends_with('.'),
                capitals_count: self.capitals_count,
            };
            self.chunk(chunks[index], &context);
            index += 1;
        }
    }

    /// Takes an entry such as "New York" from the start of `chunks`, and says how many it covers.
    fn entry_of_several_words(&mut self, chunks: &[&str]) -> Option<usize> {
        let mut lengths =
            (2..=LONGEST_ENTRY.min(chunks.len())).rev().filter(|_| self.vocabulary.has_own_entries());
        let entry = |length| parts::listed(&chunks[..length].join(" "), self.vocabulary);
        let is_whole = |entry: &String, length| entry.split(' ').count() == length;
        let (entry, length) = lengths
            .find_map(|length| Some((entry(length).filter(|entry| is_whole(entry, length))?, length)))?;
        self.choices.push(Choice::word(&entry));
        Some(length)
    }

    /// Looks a chunk up whole, then without the marks in it, and only then splits it.
    fn chunk(&mut self, chunk: &str, context: &Context) {
        let listed = parts::listed(chunk, self.vocabulary);
        let ends_in_sign = chunk.trim_end_matches([',', '.', ')']).ends_with("++");
        if let Some(choice) = self.fragment(chunk, context).or_else(|| placeholder(chunk, listed.is_some())) {
            self.choices.push(choice);
        } else if let Some(word) = listed.filter(|word| !ends_in_sign || word.ends_with('+')) {
            // In FAVE's transcripts, "+word" after a fragment is the word that was meant.
            let is_only_meant = chunk.starts_with('+') && context.previous.ends_with('-');
            let mut readings = self.readings(bare(chunk), &word, context);
            readings.splice(..0, is_only_meant.then(Vec::new));
            self.choices.push(Choice::new(&word, readings));
        } else if let words @ [_, ..] = &parts::unmarked(chunk, self.vocabulary)[..]
            && !ends_in_sign
        {
            self.choices.push(Choice::new(chunk, words.iter().map(|word| vec![Token::Word(word.clone())])));
        } else if self.vocabulary.is_english() && is_initials(bare(chunk)) {
            let readings = self.readings(bare(chunk), &lookup_form(bare(chunk)), context);
            self.choices.push(Choice::new(chunk, readings));
        } else {
            self.pieces(chunk, context);
        }
    }

    fn readings(&self, written: &str, listed: &str, context: &Context) -> Vec<Vec<Token>> {
        if self.vocabulary.is_english() && !self.vocabulary.is_own_entry(listed) {
            return shortened::readings(written, listed, context, self.vocabulary);
        }
        vec![vec![Token::Word(listed.to_owned())]]
    }

    /// The words and signs of a chunk that no dictionary has whole.
    fn pieces(&mut self, chunk: &str, context: &Context) {
        let chunk = chunk.replace("::", "").replace(['\u{ad}', '\u{feff}'], "");
        let in_word = |letter| is_letter(letter) || APOSTROPHES.contains(&letter);
        let mut rest = chunk.as_str();
        while let Some(first) = rest.chars().next() {
            let length =
                if in_word(first) { rest.find(|letter| !in_word(letter)) } else { Some(first.len_utf8()) };
            let before = &chunk[..chunk.len() - rest.len()];
            let (piece, after) = rest.split_at(length.unwrap_or(rest.len()));
            if piece.contains(is_letter) {
                let words = parts::split(piece, self.vocabulary);
                for word in &words {
                    let written = if words.len() == 1 { bare(piece) } else { word };
                    self.choices.push(Choice::new(word, self.readings(written, word, context)));
                }
            } else if let Some(ways) =
                spoken_sign(first, before, after).filter(|_| self.vocabulary.is_english())
            {
                self.push_ways(piece, ways);
            }
            rest = after;
        }
    }

    /// A word that was broken off, such as "th-". It keeps its hyphen.
    fn fragment(&self, chunk: &str, context: &Context) -> Option<Choice> {
        let marked = chunk.trim_matches(|sign| !is_letter(sign) && !"-‐‑~".contains(sign));
        let start = marked.strip_suffix(['-', '‐', '‑', '~'])?;
        // Switchboard gives the part that was not said, as in "th[e]-".
        let start = lookup_form(start.split('[').next()?);
        let label = format!("{start}-");
        if start.is_empty() || !start.chars().all(|letter| is_letter(letter) || letter == '\'') {
            return None;
        }
        if self.vocabulary.knows(&label) {
            return Some(Choice::word(&label));
        }
        let is_english = self.vocabulary.is_english();
        let mut ways = if is_english { shortened::onsets(&start) } else { Vec::new() };
        let is_word = !is_english
            || start == "i"
            || english::is_common(&start)
            || is_among(context.next, "and or")
            || start.len() > LONGEST_CHANCE_ENTRY && !lookup_form(bare(context.next)).starts_with(&start);
        if ways.is_empty() && is_word {
            ways.extend(self.vocabulary.usual(&start).map(str::to_owned));
        }
        let fixed = ways.into_iter().map(|phones| Token::Fixed(label.clone(), phones.trim().to_owned()));
        Some(Choice::new(&label, fixed.chain([Token::Noise(label.clone())]).map(|token| vec![token])))
    }
}

/// The text before its last word, and that word, if nothing but spaces and quotes follows it.
fn split_last_word(text: &str) -> (&str, &str) {
    let trimmed = text.trim_end_matches(|letter| !is_letter(letter) && letter != '\n');
    let in_word = |letter| is_letter(letter) || APOSTROPHES.contains(&letter) || "-.".contains(letter);
    let earlier = trimmed.trim_end_matches(in_word);
    (earlier, bare(&trimmed[earlier.len()..]))
}

/// The first `most` ways to say several pieces in turn.
fn combined(choices: &[Choice], most: usize) -> Vec<Vec<Token>> {
    choices.iter().fold(vec![Vec::new()], |starts, choice| {
        let longer = |reading| starts.iter().map(move |start| [start.as_slice(), reading].concat());
        choice.readings.iter().map(Vec::as_slice).flat_map(longer).take(most).collect()
    })
}

/// What stands for speech that was not made out ("xxx", "???"), or for breath or laughter (".hhh", "@@").
fn placeholder(chunk: &str, is_listed: bool) -> Option<Choice> {
    let mark = chunk.trim_matches(|sign| ".,;!\"“”°".contains(sign)).to_lowercase();
    let mark = if mark.contains(is_letter) { bare(&mark) } else { &mark };
    let first = mark.chars().next().filter(|&first| !is_listed && mark.chars().all(|sign| sign == first))?;
    let sound = vec![Token::Noise(mark.to_owned())];
    let readings = match (first, mark.len()) {
        ('x' | 'y', 3..) => vec![sound],
        ('?' | '_', 3..) => vec![sound, Vec::new()],
        ('h' | '@' | '*', 2..) => vec![Vec::new(), sound],
        _ => return None,
    };
    Some(Choice::new(chunk, readings))
}

/// As in "U.C.L.A".
fn is_initials(word: &str) -> bool {
    word.contains('.')
        && word.split('.').all(|letter| letter.len() == 1 && letter.starts_with(char::is_alphabetic))
}

/// A sign is said where it stands alone or joins two words. At the edge of one, it is a transcriber's mark.
fn spoken_sign(sign: char, before: &str, after: &str) -> Option<&'static [&'static str]> {
    let joins = before.ends_with(is_letter) && after.starts_with(is_letter);
    let is_alone = !before.ends_with(is_letter) && !after.starts_with(is_letter);
    match sign {
        '.' if joins
            && (before.ends_with("www")
                || after
                    .split(|sign| !is_letter(sign))
                    .next()
                    .is_some_and(|ending| is_among(ending, WEB_ENDINGS))) =>
        {
            Some(&["dot", ""])
        }
        '/' if joins => Some(&["", "slash", "or", "per"]),
        '=' if joins => Some(&["", "equals"]),
        '+' if after.starts_with('+') => shortened::sign(sign),
        _ if joins || is_alone => shortened::sign(sign),
        _ => None,
    }
}
