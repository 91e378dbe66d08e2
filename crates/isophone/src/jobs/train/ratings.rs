//! Experts' scores for `train --scores`: a folder with `phones.csv`, `utterances.csv` and perhaps `by-rater.csv`.

use std::collections::BTreeMap;
use std::path::Path;

use isophone_core::acoustic::Ratings;
use isophone_io::pronouncing::lookup_form;
use isophone_io::table::{self, Sheet};

use crate::language::lexicon::Word;

type Result<T> = isophone_io::Result<T>;

/// One recording's ratings, with the phones that the experts expected.
pub(crate) struct RatedRecording {
    pub words: Vec<Word>,
    pub ratings: Ratings,
}

pub(crate) struct RatedCorpus(BTreeMap<String, RatedRecording>);

fn columns<const COUNT: usize>(sheet: &Sheet, names: [&str; COUNT]) -> Result<[usize; COUNT]> {
    let remedy = format!("the table needs the columns {}", names.join(", "));
    let mut columns = [0; COUNT];
    for (column, name) in columns.iter_mut().zip(names) {
        *column = sheet.require(name, &remedy)?;
    }
    Ok(columns)
}

/// A column in which every cell is a number from 0 to `most`.
fn scores(sheet: &Sheet, column: usize, most: f64) -> Result<Vec<f32>> {
    let values = sheet.numbers(column)?;
    match values.iter().position(|value| !(0.0..=most).contains(value)) {
        None => Ok(values.iter().map(|&value| value as f32).collect()),
        Some(row) => Err(sheet.error(format!(
            "line {} has {} under {}, which must be a number from 0 to {most}",
            sheet.line(row),
            isophone_io::quoted(sheet.text(row, column)),
            sheet.headers()[column]
        ))),
    }
}

impl RatedCorpus {
    pub fn read(folder: &Path) -> Result<Self> {
        let sheet = table::read_with_header(folder.join("utterances.csv"), &["file"])?;
        let [file, aspects @ ..] = columns(&sheet, ["file", "accuracy", "fluency", "prosodic", "total"])?;
        let aspects =
            aspects.iter().map(|&column| scores(&sheet, column, 10.0)).collect::<Result<Vec<_>>>()?;
        let recording = |row: usize| {
            let sentence = std::array::from_fn(|aspect| aspects[aspect][row]);
            let ratings = Ratings { phones: Vec::new(), words: Vec::new(), sentence };
            (sheet.text(row, file).to_owned(), RatedRecording { words: Vec::new(), ratings })
        };
        let mut corpus = Self((0..sheet.rows()).map(recording).collect());
        corpus.add_phones(&table::read_with_header(folder.join("phones.csv"), &["file"])?)?;
        corpus.0.retain(|_, recording| !recording.words.is_empty());
        let by_rater = folder.join("by-rater.csv");
        if by_rater.exists() {
            corpus.set_words(&table::read_with_header(by_rater, &["file"])?)?;
        }
        Ok(corpus)
    }

    /// A word's rating starts as the mean of its phones'.
    fn add_phones(&mut self, sheet: &Sheet) -> Result<()> {
        let [file, word_index, word, phone, score] =
            columns(sheet, ["file", "word_index", "word", "phone", "score"])?;
        let (scores, indices) = (scores(sheet, score, 2.0)?, scores(sheet, word_index, 1e6)?);
        let mut rows: Vec<usize> = (0..sheet.rows()).collect();
        let key = |&row: &usize| (sheet.text(row, file), indices[row] as usize);
        rows.sort_by_key(key);
        for rows in rows.chunk_by(|a, b| key(a) == key(b)) {
            let Some(recording) = self.0.get_mut(sheet.text(rows[0], file)) else { continue };
            let phones = rows.iter().map(|&row| sheet.text(row, phone).to_owned()).collect();
            recording.words.push(Word {
                label: lookup_form(sheet.text(rows[0], word)),
                pronunciations: vec![phones],
                unknown: false,
                is_fixed: true,
            });
            recording.ratings.phones.extend(rows.iter().map(|&row| scores[row]));
            recording
                .ratings
                .words
                .push(5.0 * rows.iter().map(|&row| scores[row]).sum::<f32>() / rows.len() as f32);
        }
        Ok(())
    }

    /// Takes the mean of each rater's list of word scores.
    fn set_words(&mut self, sheet: &Sheet) -> Result<()> {
        let [file, word_total] = columns(sheet, ["file", "word_total"])?;
        let mut raters = BTreeMap::<&str, f32>::new();
        for row in 0..sheet.rows() {
            let Some(recording) = self.0.get_mut(sheet.text(row, file)) else { continue };
            let score =
                |cell: &str| cell.trim().parse::<f32>().ok().filter(|score| (0.0..=10.0).contains(score));
            let listed: Option<Vec<f32>> = sheet.text(row, word_total).split(',').map(score).collect();
            let words = &mut recording.ratings.words;
            let listed = listed.filter(|listed| listed.len() == words.len()).ok_or_else(|| {
                let line = sheet.line(row);
                sheet.error(format!(
                    "line {line} must list {} scores from 0 to 10 under word_total, with commas between them",
                    words.len()
                ))
            })?;
            let count = raters.entry(sheet.text(row, file)).or_default();
            *count += 1.0;
            words.iter_mut().zip(listed).for_each(|(mean, score)| *mean += (score - *mean) / *count);
        }
        Ok(())
    }

    /// With several inputs, an ID begins with its input's name, which the tables need not have.
    pub fn get(&self, id: &str) -> Option<&RatedRecording> {
        let endings = id.match_indices('/').map(|(slash, _)| &id[slash + 1..]);
        [id].into_iter().chain(endings).find_map(|name| self.0.get(name))
    }
}
