//! Praat's TextGrid in its long, short, chronological and binary forms.
//!
//! Like Praat, the text reader sees only numbers and quoted strings; names such as `xmin =` are comments. The
//! binary form holds the same values in the same order, so one grammar serves all.

use super::trigraphs::shown;
use super::{Annotation, Clock, Interval, Tier, malformed};
use crate::error::quoted;
use crate::{Error, Result};

trait Values {
    fn time(&mut self) -> Result<f64>;
    fn count(&mut self) -> Result<usize>;
    fn label(&mut self) -> Result<String>;
    fn class(&mut self) -> Result<String>;
    /// Whether the grid has any tiers.
    fn exists(&mut self) -> Result<bool>;
}

pub(super) fn parse_text(text: &str) -> Result<Annotation> {
    let mut values = Text { text, position: 0 };
    let annotation = if values.label()?.contains("chronological") {
        chronological(&mut values)?
    } else {
        grid(&mut values)?
    };
    // A count that is too low would otherwise lose the last intervals without a word.
    match values.token()? {
        None => Ok(annotation),
        Some(_) => Err(values.expected("the end of the file")),
    }
}

pub(super) fn parse_binary(body: &[u8]) -> Result<Annotation> {
    grid(&mut Binary(body))
}

fn grid(values: &mut impl Values) -> Result<Annotation> {
    let class = values.class()?;
    if class.split(' ').next() != Some("TextGrid") {
        return Err(malformed(format!("is a Praat {} object; save the TextGrid by itself", quoted(&class))));
    }
    let (start, end) = (values.time()?, values.time()?);
    let count = if values.exists()? { values.count()? } else { 0 };
    let mut tiers = Vec::new();
    for _ in 0..count {
        let mut tier = empty_tier(values)?;
        for _ in 0..values.count()? {
            push_interval(values, &mut tier)?;
        }
        tiers.push(tier);
    }
    Ok(annotation(tiers, start, end))
}

fn chronological(values: &mut Text) -> Result<Annotation> {
    let (start, end) = (values.time()?, values.time()?);
    let mut tiers = (0..values.count()?).map(|_| empty_tier(values)).collect::<Result<Vec<_>>>()?;
    while let Some(token) = values.token()? {
        let tier = token.parse::<usize>().ok().and_then(|number| tiers.get_mut(number.checked_sub(1)?));
        let tier = tier.ok_or_else(|| values.expected("a tier number"))?;
        push_interval(values, tier)?;
    }
    Ok(annotation(tiers, start, end))
}

fn annotation(tiers: Vec<Tier>, start: f64, end: f64) -> Annotation {
    let is_offset = start != 0.0 && start.abs() < super::LATEST_TIME;
    Annotation { tiers, end, clock: if is_offset { Clock::From(start) } else { Clock::Seconds } }
}

fn empty_tier(values: &mut impl Values) -> Result<Tier> {
    let points = match values.class()?.as_str() {
        "IntervalTier" => false,
        "TextTier" => true,
        other => return Err(broken(&format!("{} stands where a tier should start", quoted(other)))),
    };
    let (name, ..) = (values.label()?, values.time()?, values.time()?);
    Ok(Tier { points, ..Tier::new(shown(name), Vec::new()) })
}

fn push_interval(values: &mut impl Values, tier: &mut Tier) -> Result<()> {
    let start = values.time()?;
    let end = if tier.points { start } else { values.time()? };
    tier.intervals.push(Interval { start, end, label: shown(values.label()?) });
    Ok(())
}

fn broken(detail: &str) -> Error {
    malformed(format!("the TextGrid is damaged: {detail}; correct it, or save it again from Praat"))
}

struct Text<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Text<'a> {
    /// The next number, `<flag>` or string with its quotes.
    fn token(&mut self) -> Result<Option<&'a str>> {
        let bytes = self.text.as_bytes();
        fn find(bytes: &[u8], from: usize, stop: impl Fn(u8) -> bool) -> usize {
            bytes[from..].iter().position(|&byte| stop(byte)).map_or(bytes.len(), |offset| from + offset)
        }
        loop {
            let start = find(bytes, self.position, |byte| byte > b' ' && byte != b'=');
            match bytes.get(start) {
                None => return Ok(None),
                Some(b'!') => self.position = find(bytes, start, |byte| byte == b'\n'),
                Some(b'"') => {
                    self.position = start;
                    // A doubled quote stands for a quote.
                    while bytes.get(self.position) == Some(&b'"') {
                        let close = find(bytes, self.position + 1, |byte| byte == b'"');
                        if close == bytes.len() {
                            return Err(self.expected("a closing quote"));
                        }
                        self.position = close + 1;
                    }
                    if bytes.get(self.position).is_some_and(|&byte| byte > b' ' && byte != b'!') {
                        return Err(self.expected("a quote inside a label to be doubled"));
                    }
                    return Ok(Some(&self.text[start..self.position]));
                }
                Some(b'[') => self.position = find(bytes, start, |byte| byte == b']' || byte == b'\n'),
                Some(first) => {
                    self.position = find(bytes, start, |byte| byte <= b' ' || byte == b'=');
                    if matches!(first, b'0'..=b'9' | b'-' | b'+' | b'.' | b'<') {
                        return Ok(Some(&self.text[start..self.position]));
                    }
                }
            }
        }
    }

    fn value<T>(&mut self, what: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        match self.token()? {
            Some(token) => {
                parse(token).ok_or_else(|| self.expected(&format!("{what} but found {}", quoted(token))))
            }
            None => Err(broken("it ends too early")),
        }
    }

    fn expected(&self, what: &str) -> Error {
        let line = 1 + self.text[..self.position].matches('\n').count();
        broken(&format!("on line {line}, expected {what}"))
    }
}

impl Values for Text<'_> {
    fn time(&mut self) -> Result<f64> {
        // Scripts run under some locales write decimal commas. Adding zero turns -0 into 0.
        let parse = |token: &str| token.parse::<f64>().or_else(|_| token.replace(',', ".").parse()).ok();
        self.value("a time", parse).map(|time| time + 0.0)
    }

    fn count(&mut self) -> Result<usize> {
        self.value("a count", |token| token.parse().ok())
    }

    fn label(&mut self) -> Result<String> {
        self.value("a label in quotes", |token| {
            let inner = token.strip_prefix('"')?.strip_suffix('"')?;
            Some(if inner.contains('"') { inner.replace("\"\"", "\"") } else { inner.to_owned() })
        })
    }

    fn class(&mut self) -> Result<String> {
        self.label()
    }

    fn exists(&mut self) -> Result<bool> {
        self.value("<exists>", |token| token.starts_with('<').then_some(token == "<exists>"))
    }
}

struct Binary<'a>(&'a [u8]);

impl<'a> Binary<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| broken("it ends too early"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into().expect("N bytes were taken"))
    }

    fn unit(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    fn latin1(&mut self, length: usize) -> Result<String> {
        Ok(self.take(length)?.iter().copied().map(char::from).collect())
    }
}

impl Values for Binary<'_> {
    fn time(&mut self) -> Result<f64> {
        self.array().map(f64::from_be_bytes)
    }

    fn count(&mut self) -> Result<usize> {
        Ok(u32::from_be_bytes(self.array()?) as usize)
    }

    fn label(&mut self) -> Result<String> {
        const UTF16_FOLLOWS: u16 = 0xffff;
        let length = self.unit()?;
        if length != UTF16_FOLLOWS {
            return self.latin1(length.into());
        }
        // The length counts characters, and some take two units.
        let mut units = Vec::new();
        for _ in 0..self.unit()? {
            let unit = self.unit()?;
            units.push(unit);
            if (0xd800..0xdc00).contains(&unit) {
                units.push(self.unit()?);
            }
        }
        Ok(String::from_utf16_lossy(&units))
    }

    fn class(&mut self) -> Result<String> {
        let [length] = self.array()?;
        self.latin1(length.into())
    }

    fn exists(&mut self) -> Result<bool> {
        Ok(self.array()? != [0])
    }
}
