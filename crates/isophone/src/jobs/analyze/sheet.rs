//! Finding the speakers, phones, tokens and values in one table of measurements.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use isophone_io::corpus::Input;
use isophone_io::labels::is_silence;
use isophone_io::table::{self, Sheet};

use super::context::Context;
use super::limits::MOST_DIMENSIONS;
use super::new_fave::is_own_column;
use super::settings::TableSettings;
use super::token::{LABEL_COLUMNS, LATER_COLUMNS};
use super::vowels::FormantColumns;
use crate::language::stress::split_stress;
use crate::{Result, Run, counted};

/// What a table with no file is called.
const IN_MEMORY: &str = "table";
/// The columns by which a `vowel_tracks.csv` is known.
const TRACK_COLUMNS: [&str; 5] = ["file", "speaker", "start", "phone", "percent"];
const PHONE_COLUMNS: [&str; 3] = ["phone", "vowel", "label"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Maker {
    Isophone,
    NewFave,
    Unknown,
}

/// One table, with its columns found.
pub(super) struct Measurements {
    /// `None` for a table in memory.
    pub path: Option<PathBuf>,
    pub sheet: Arc<Sheet>,
    pub maker: Maker,
    /// Each row's speaker.
    speakers: Vec<String>,
    phone: usize,
    /// Rows that agree in all of these are one token. Empty if each row is one.
    token_key: Vec<usize>,
    /// File, word, previous, next, stress, the two neighbours within the word, category, and the two words beside.
    context: [Option<usize>; 10],
    /// The start and end of each row's token, and the row's own time. Empty where they are not given.
    times: [Vec<f64>; 3],
    /// Of each row's token. Empty if they are not given, or are among the measurements.
    pub durations: Vec<f64>,
    pub names: Vec<String>,
    pub values: Vec<Vec<f64>>,
    pub formants: Option<FormantColumns>,
}

/// The rows of one token.
pub(super) type TokenRows<'a> = (&'a Measurements, Vec<usize>);

impl Measurements {
    pub fn read(input: &Input, settings: &TableSettings) -> Result<Self> {
        let phone_names = settings.phone_column.as_deref().map_or(PHONE_COLUMNS.to_vec(), |name| vec![name]);
        let sheet = match input {
            Input::Table(sheet) => sheet.clone(),
            _ => Arc::new(table::read_with_header(input.path().unwrap_or(Path::new("")), &phone_names)?),
        };
        let has_all = |names: &[&str]| names.iter().all(|name| sheet.find(name).is_some());
        let maker = match () {
            () if has_all(&["file_name", "id", "label"]) => Maker::NewFave,
            () if has_all(&LABEL_COLUMNS) => Maker::Isophone,
            () => Maker::Unknown,
        };
        if has_all(&["param", "F1"]) && (maker == Maker::NewFave || has_all(&["error"])) {
            let cause = "holds new-fave's DCT coefficients (the column \"param\"), not formants; give its *_tracks.csv \
                         or *_points.csv, or the whole folder";
            return Err(sheet.error(cause).into());
        }
        let first_of = |names: &[&str]| names.iter().find_map(|name| sheet.find(name));
        let chosen = |name: &Option<String>, flag: &str| {
            name.as_ref().map(|name| sheet.require(name, &format!("correct --{flag}"))).transpose()
        };
        let phone = first_of(&phone_names).map_or_else(
            || sheet.require(phone_names[0], "name the phone's column with --phone-column"),
            Ok,
        )?;
        let word = chosen(&settings.word_column, "word-column")?.or(sheet.find("word"));
        let file = first_of(&["file", "file_name"]);
        let token = chosen(&settings.token_column, "token-column")?
            .or(sheet.find("id").filter(|_| maker == Maker::NewFave))
            .or(sheet.find("start").filter(|_| has_all(&TRACK_COLUMNS)));
        let token_key = token.map_or(Vec::new(), |token| {
            [Some(token), Some(phone), word, file].into_iter().flatten().collect()
        });
        let [previous, next] = [["previous", "abs_pre_seg", "pre_seg"], ["next", "abs_fol_seg", "fol_seg"]]
            .map(|names| first_of(&names));
        let context = [
            file,
            word,
            previous,
            next,
            sheet.find("stress"),
            sheet.find("pre_seg"),
            sheet.find("fol_seg"),
            sheet.find("category").filter(|_| maker == Maker::Isophone),
            sheet.find("pre_word"),
            sheet.find("fol_word"),
        ];

        let speakers = match chosen(&settings.speaker_column, "speaker-column")?.or(sheet.find("speaker")) {
            None if maker == Maker::NewFave => vec![String::new(); sheet.rows()],
            found => {
                let column = found.map_or_else(
                    || sheet.require("speaker", "name the speaker's column with --speaker-column"),
                    Ok,
                )?;
                (0..sheet.rows()).map(|row| sheet.text(row, column).to_owned()).collect()
            }
        };
        let columns = measurement_columns(&sheet, settings, maker)?;
        let values = columns.iter().map(|&column| sheet.numbers(column)).collect::<Result<_, _>>()?;
        let names: Vec<String> = columns.iter().map(|&column| sheet.headers()[column].clone()).collect();
        let times = times(&sheet, maker);
        Ok(Self {
            path: input.path().map(Path::to_owned),
            sheet: sheet.clone(),
            maker,
            speakers,
            phone,
            token_key,
            context,
            durations: durations(&sheet, &names, &times),
            times,
            formants: FormantColumns::of(&sheet, &names),
            names,
            values,
        })
    }

    /// new-fave knows a speaker by the recording and the tier group, and may write each group to its own table. One
    /// group name in two recordings may be two people, so it only tells apart the speakers of a recording.
    pub fn name_new_fave_speakers(tables: &mut [Self]) {
        let names = |sheet: Arc<Sheet>| {
            let columns = [sheet.find("file_name"), sheet.find("group").or(sheet.find("speaker_num"))];
            (0..sheet.rows())
                .map(move |row| columns.map(|at| at.map_or("", |at| sheet.text(row, at)).to_owned()))
        };
        let mut groups: HashMap<String, BTreeSet<String>> = HashMap::new();
        for table in tables.iter().filter(|table| table.maker == Maker::NewFave) {
            names(table.sheet.clone())
                .for_each(|[file, group]| groups.entry(file).or_default().extend([group]));
        }
        for table in tables.iter_mut().filter(|table| table.maker == Maker::NewFave) {
            let rows = table.speakers.iter_mut().zip(names(table.sheet.clone()));
            for (speaker, [file, group]) in rows.filter(|(speaker, _)| speaker.is_empty()) {
                *speaker = if groups[&file].len() > 1 { format!("{file}/{group}") } else { file };
            }
        }
    }

    /// What tells a token of new-fave's from the others in its folder, whichever table it is in.
    pub fn identity(&self, row: usize) -> Option<(&Path, Vec<&str>)> {
        let folder = self.path.as_deref()?.parent().filter(|_| self.maker == Maker::NewFave)?;
        let key = self.token_key.iter().map(|&column| self.sheet.text(row, column));
        let key: Vec<&str> = key.chain([self.speakers[row].as_str()]).collect();
        (!key[0].is_empty()).then_some((folder, key))
    }

    pub fn file(&self, row: usize) -> &str {
        self.cell(row, self.context[0])
    }

    /// Each speaker's value in the columns that describe speakers, such as their group or age.
    pub fn attributes(&self) -> HashMap<&str, Vec<(String, String)>> {
        let mut attributes: HashMap<&str, Vec<_>> = HashMap::new();
        let is_used = |column: usize| {
            self.maker == Maker::Isophone
                || self.maker == Maker::NewFave && is_own_column(&self.sheet.headers()[column])
                || column == self.phone
                || self.context.contains(&Some(column))
                || self.names.contains(&self.sheet.headers()[column])
        };
        for (column, header) in self
            .sheet
            .headers()
            .iter()
            .enumerate()
            .filter(|&(column, header)| !is_used(column) && !header.is_empty())
        {
            let mut values = HashMap::new();
            let cells = self
                .speakers
                .iter()
                .enumerate()
                .map(|(row, speaker)| (speaker.as_str(), self.sheet.text(row, column)));
            let is_constant = cells
                .filter(|(speaker, _)| !speaker.is_empty())
                .all(|(speaker, cell)| *values.entry(speaker).or_insert(cell) == cell);
            if is_constant && values.iter().any(|(speaker, value)| speaker != value) {
                values.into_iter().for_each(|(speaker, value)| {
                    attributes.entry(speaker).or_default().push((header.clone(), value.to_owned()))
                });
            }
        }
        attributes
    }

    fn cell(&self, row: usize, column: Option<usize>) -> &str {
        column.map_or("", |column| self.sheet.text(row, column))
    }

    /// Each speaker's tokens, in the order of their first rows.
    pub fn tokens(&self, run: &Run) -> BTreeMap<&str, Vec<TokenRows<'_>>> {
        let mut speakers: BTreeMap<&str, Vec<TokenRows>> = BTreeMap::new();
        let (mut places, mut incomplete) = (HashMap::new(), 0);
        for (row, speaker) in self.speakers.iter().enumerate() {
            let label = self.sheet.text(row, self.phone);
            if speaker.is_empty()
                || label.is_empty()
                || self.values.iter().any(|values| !values[row].is_finite())
            {
                incomplete += 1;
                continue;
            }
            if is_silence(label) {
                continue;
            }
            let tokens = speakers.entry(speaker).or_default();
            let key: Vec<&str> = self.token_key.iter().map(|&column| self.sheet.text(row, column)).collect();
            let is_named = key.first().is_some_and(|token| !token.is_empty());
            let place =
                if is_named { *places.entry((speaker, key)).or_insert(tokens.len()) } else { tokens.len() };
            match tokens.get_mut(place) {
                Some((_, rows)) => rows.push(row),
                None => tokens.push((self, vec![row])),
            }
        }
        let name = self
            .path
            .as_deref()
            .unwrap_or(Path::new(IN_MEMORY))
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let [.., times] = &self.times;
        let tracks = speakers.values_mut().flatten().filter(|_| !times.is_empty());
        tracks.for_each(|(_, rows)| rows.sort_by(|&a, &b| times[a].total_cmp(&times[b])));
        if incomplete > 0 {
            run.note(format!(
                "{name}: left out {} with no speaker, phone or value.",
                counted(incomplete, "row")
            ));
        }
        if self.token_key.is_empty() && self.sheet.find("token").is_some() {
            run.note(format!(
                "{name}: each row counts as a token. If one token has several rows, add --token-column token."
            ));
        }
        speakers
    }

    pub fn context(&self, rows: &[usize]) -> Context<'_> {
        let [
            _,
            word,
            previous,
            next,
            stress,
            previous_in_word,
            next_in_word,
            category,
            previous_word,
            next_word,
        ] = self.context.map(|column| self.cell(rows[0], column));
        let label = self.sheet.text(rows[0], self.phone);
        let [previous, next] = [previous, next].map(|label| if is_silence(label) { "" } else { label });
        let stated = ["0", "1", "2"].iter().position(|digit| *digit == stress.trim_end_matches(".0"));
        let [start, end, _] =
            self.times.each_ref().map(|times| times.get(rows[0]).copied().unwrap_or(f64::NAN));
        Context {
            label,
            word,
            previous,
            next,
            previous_word,
            next_word,
            category,
            duration: self.durations.get(rows[0]).copied().filter(|duration| *duration > 0.0),
            previous_in_word: previous_in_word != "#",
            next_in_word: next_in_word != "#",
            stress: stated.map(|digit| digit as u8).or(split_stress(label).1),
            start,
            end,
        }
    }
}

fn durations(sheet: &Sheet, measurements: &[String], times: &[Vec<f64>]) -> Vec<f64> {
    if measurements.iter().any(|name| name.to_lowercase().contains("dur")) {
        return Vec::new();
    }
    let stated = ["duration", "dur"].iter().find_map(|name| sheet.numbers(sheet.find(name)?).ok());
    stated.unwrap_or_else(|| times[0].iter().zip(&times[1]).map(|(start, end)| end - start).collect())
}

fn measurement_columns(sheet: &Sheet, settings: &TableSettings, maker: Maker) -> Result<Vec<usize>> {
    let named = |name: &str| sheet.require(name.trim(), "name the columns of measurements with --columns");
    let columns: Vec<usize> = match (settings.columns.is_empty(), maker) {
        (false, _) => settings.columns.iter().map(|name| named(name)).collect::<Result<_, _>>()?,
        (true, Maker::Isophone) if sheet.find("F1_lobanov").is_none() => {
            let is_feature = |column: &usize| {
                LABEL_COLUMNS.iter().chain(&LATER_COLUMNS).all(|name| sheet.find(name) != Some(*column))
            };
            // R writes row numbers under an empty header.
            (0..sheet.headers().len())
                .filter(is_feature)
                .filter(|&column| !sheet.headers()[column].is_empty())
                .collect()
        }
        (true, _) => vec![named("F1")?, named("F2")?],
    };
    if !(1..=MOST_DIMENSIONS).contains(&columns.len()) {
        let cause = format!(
            "has {} of measurements; choose from 1 to {MOST_DIMENSIONS} with --columns",
            counted(columns.len(), "column")
        );
        return Err(sheet.error(cause).into());
    }
    Ok(columns)
}

/// Times are only passed on, so another tool's format for them is no fault.
fn times(sheet: &Sheet, maker: Maker) -> [Vec<f64>; 3] {
    let column = |name| sheet.find(name).and_then(|column| sheet.numbers(column).ok()).unwrap_or_default();
    let time = column("time");
    if maker != Maker::NewFave {
        return [column("start"), column("end"), time];
    }
    let start: Vec<f64> = time.iter().zip(column("rel_time")).map(|(time, elapsed)| time - elapsed).collect();
    let end = start.iter().zip(column("dur")).map(|(start, duration)| start + duration).collect();
    [start, end, time]
}
