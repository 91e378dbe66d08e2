//! The `train` job: an acoustic model for any language, from recordings and their transcripts.

mod ratings;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use isophone_core::acoustic::{Input, MEL, Model, Progress, Ratings, TrainingError, Utterance};
use isophone_core::features::{BandEvidence, FrameRate, FrontEnd, Output};
use isophone_io::corpus::{Recording, Speaker, Transcript};
use isophone_io::pronouncing::Dictionary;
use isophone_io::table::Table;
use ndarray::{Array2, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::ratings::RatedCorpus;
use crate::frames::decode::read_frames;
use crate::jobs::align::unknown_word_table;
use crate::language::lexicon::{Guesser, Lexicon, Source, Word, english_dictionary, labels_of, letters_of};
use crate::language::stress::split_stress;
use crate::language::token::Token;
use crate::models::aligner::{MISMATCH, Passage, UnknownWord, transcript_of};
use crate::models::sound_system::{Gathered, SoundSystem};
use crate::models::speech::MOST_PHONES;
use crate::models::speech::{FILE_NAME, SpeechModel};
use crate::output::destination::ModelDestination;
use crate::runtime::corpus::{CorpusSettings, Layout, counted};
use crate::runtime::settings::{default_from_flags, require_within};
use crate::{Error, Result, Run};

/// The share of the different words that CMUdict must know for a corpus to be taken as English.
const ENGLISH_SHARE: f64 = 0.8;
/// Beyond this many passes over a dictionary, guesses from the spelling get no better.
const MOST_SPELLING_EPOCHS: f32 = 2.0;

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct TrainSettings {
    /// Pronouncing dictionary: a word on each line, then its phones [default: CMUdict for English text, else the
    /// spelling]
    #[arg(long, value_name = "FILE")]
    pub dictionary: Option<PathBuf>,
    /// Take each letter as a phone, even if the text is English
    #[arg(long, conflicts_with = "dictionary")]
    pub spelling: bool,
    /// Folder of experts' scores, to train a scorer for 'assess'; speakers with no scores count as model speakers
    /// [default: no scorer]
    #[arg(long, value_name = "DIR")]
    pub scores: Option<PathBuf>,
    /// Passes over the speech; the time taken grows with it
    #[arg(long, value_name = "N", default_value_t = 10.0)]
    pub epochs: f32,
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(TrainSettings);

#[derive(Clone, Debug)]
pub struct Trained {
    /// The contents of the model file.
    pub bytes: Vec<u8>,
    /// Where it was written, for `--model`.
    pub path: Option<PathBuf>,
    pub phones: Vec<String>,
    pub utterances: usize,
    pub seconds: f64,
    /// Whether `assess` can give scores with it.
    pub has_scorer: bool,
    /// `word, count, pronunciation`, the commonest first.
    pub unknown_words: Table,
}

/// A stretch of speech whose words are not yet phones.
struct Transcribed {
    origin: Origin,
    speaker: usize,
    mel: Array2<f32>,
    text: String,
    rated: Option<(Vec<Word>, Ratings)>,
}

struct Origin {
    id: String,
    /// How a message about this part of the recording begins.
    place: String,
    evidence: BandEvidence,
}

impl Origin {
    fn fail(&self, reason: &str, run: &Run) {
        run.problem(&self.id, format!("{}{reason}", self.place));
    }
}

impl Progress for Run {
    fn stage(&self, name: &str, steps: usize) {
        Run::stage(self, name, steps);
    }

    fn step(&self) -> Result<(), TrainingError> {
        Run::step(self).map_err(|_| TrainingError::Interrupted)
    }
}

/// Trains a model on `inputs` from a flat start, and writes it to `output`: a file, or a folder to put it in.
pub fn train(
    inputs: &[crate::Input],
    settings: &TrainSettings,
    output: Option<&Path>,
    run: &Run,
) -> Result<Trained> {
    run.install(|| {
        require_within("epochs", settings.epochs, 0.1..=1000.0)?;
        let dictionary =
            settings.dictionary.as_ref().filter(|_| !settings.spelling).map(Dictionary::read).transpose()?;
        let rated = settings.scores.as_deref().map(RatedCorpus::read).transpose()?;
        let speakers = settings.corpus.speakers(inputs, Layout::AssumedSpeakers, run)?;
        let destination = output
            .map(|output| ModelDestination::open("train", output, FILE_NAME, inputs, settings, run))
            .transpose()?;
        let speech = read_speech(&speakers, rated.as_ref(), run)?;
        if speech.is_empty() {
            return Err(run.nothing_done("no recording has speech and a transcript"));
        }
        if rated.is_some() && speech.iter().all(|item| item.rated.is_none()) {
            return Err(Error::setting(
                "no row of --scores names one of these recordings; its 'file' column must hold their IDs",
            ));
        }
        let lexicon = make_lexicon(&speech, dictionary, settings, run)?;

        let (mut utterances, mut origins, mut unknown_words) = (Vec::new(), Vec::new(), Vec::new());
        for Transcribed { origin, speaker, mel, text, rated } in speech {
            let (words, ratings) = rated
                .map_or_else(|| (lexicon.words(&text), None), |(words, ratings)| (Ok(words), Some(ratings)));
            unknown_words.extend(words.iter().flat_map(|words| UnknownWord::among(words)));
            match words {
                Ok(words) if words.iter().any(|word| !word.pronunciations[0].is_empty()) => {
                    utterances.push(Utterance { mel, words: lexicon.variants(&words), speaker, ratings });
                    origins.push(origin);
                }
                Ok(_) => origin.fail("the transcript has no word that can be given phones", run),
                Err(reason) => origin.fail(&reason, run),
            }
        }
        if utterances.is_empty() {
            return Err(run.nothing_done("no transcript could be turned into phones"));
        }
        let unknown_words = unknown_word_table(unknown_words.into_iter(), run);
        let seconds =
            FrameRate::USUAL.seconds(utterances.iter().map(|utterance| utterance.mel.nrows()).sum());
        let acoustic = Model::train(&utterances, lexicon.phones.len(), settings.epochs, run.seed, run)
            .map_err(|error| {
                if error == TrainingError::Interrupted { Error::Interrupted } else { Error::data(error) }
            })?;
        let unrated = check_unrated(&acoustic, &lexicon, &utterances, &origins, run)?;
        // Without scores, nothing says that these are model speakers.
        let reference = if rated.is_some() { unrated } else { SoundSystem::default() };

        let (phones, has_scorer) = (lexicon.phones.clone(), acoustic.scorer.is_some());
        if let Some(ModelDestination::Folder(folder, _)) = &destination {
            folder.write_table("unknown_words.csv", &unknown_words)?;
        }
        let bytes = SpeechModel { acoustic, lexicon, reference }.to_bytes();
        let path = destination.map(|destination| destination.write(&bytes, run)).transpose()?;
        Ok(Trained { bytes, path, phones, utterances: utterances.len(), seconds, has_scorer, unknown_words })
    })
}

fn read_speech(speakers: &[Speaker], rated: Option<&RatedCorpus>, run: &Run) -> Result<Vec<Transcribed>> {
    // One name in two inputs may be one person, who must not be on both sides when speakers are held out.
    fn person(speaker: &Speaker) -> &str {
        speaker.name.rsplit('/').next().unwrap_or_default()
    }
    let people: Vec<&str> = speakers.iter().map(person).collect::<BTreeSet<_>>().into_iter().collect();
    let numbered =
        speakers.iter().map(|speaker| (speaker, people.partition_point(|&name| name < person(speaker))));
    let recordings: Vec<(&Recording, usize)> = numbered
        .flat_map(|(speaker, number)| speaker.recordings.iter().map(move |recording| (recording, number)))
        .collect();
    let front_end = FrontEnd::new(&[Output::Mel(MEL)]);
    let read = run.map("Reading", &recordings, |&(recording, speaker)| {
        let rated = rated.and_then(|rated| rated.get(&recording.id));
        let transcript = match rated {
            Some(rated) => {
                let words: Vec<&str> = rated.words.iter().map(|word| word.label.as_str()).collect();
                Some(Transcript::Text(words.join(" ")))
            }
            None => transcript_of(recording, run),
        };
        let Some(transcript) = transcript else { return Ok(Vec::new()) };
        let Some((frames, decoded)) = read_frames(recording, &front_end, run)? else { return Ok(Vec::new()) };
        let transcribed = |passage: Passage| {
            let mel = frames.features[0].slice(s![passage.frames.clone(), ..]);
            if Input::new(mel).is_steady() {
                run.problem(&recording.id, passage.locate("no speech was found in the audio"));
                return None;
            }
            Some(Transcribed {
                origin: Origin {
                    id: recording.id.clone(),
                    place: passage.locate(""),
                    evidence: decoded.evidence,
                },
                speaker,
                mel: mel.to_owned(),
                text: passage.text.to_owned(),
                rated: rated.map(|rated| (rated.words.clone(), rated.ratings.clone())),
            })
        };
        Ok(Passage::all(&transcript, frames.len()).into_iter().filter_map(transcribed).collect())
    })?;
    Ok(read.into_iter().flatten().collect())
}

/// Chooses where pronunciations come from. The phones are those that the corpus uses.
fn make_lexicon(
    speech: &[Transcribed],
    dictionary: Option<Dictionary>,
    settings: &TrainSettings,
    run: &Run,
) -> Result<Lexicon> {
    let with_source = |source| Lexicon { phones: Vec::new(), source, guesser: None, additions: None };
    let tokens = |lexicon: &Lexicon| -> BTreeSet<Token> {
        speech.iter().flat_map(|item| lexicon.tokens(&item.text).unwrap_or_default()).collect()
    };
    let is_english = || {
        let english = english_dictionary();
        let is_known =
            |token: &Token| matches!(token, Token::Word(word) if !english.pronunciations(word).is_empty());
        let mut words = tokens(&with_source(Source::English(english_dictionary())));
        words.retain(|token| matches!(token, Token::Word(_)));
        words.iter().filter(|token| is_known(token)).count() as f64 > ENGLISH_SHARE * words.len() as f64
    };
    let mut lexicon = with_source(match dictionary {
        Some(dictionary) if dictionary == english_dictionary() => Source::English(dictionary),
        Some(dictionary) => Source::Dictionary(dictionary),
        None if !settings.spelling && is_english() => {
            run.note("The transcripts are English, so the phones come from CMUdict; see --dictionary and --spelling.");
            Source::English(english_dictionary())
        }
        None => {
            run.note("Each letter is taken as a phone. A --dictionary gives better ones.");
            Source::Spelling
        }
    });

    let mut labels: BTreeSet<String> = BTreeSet::new();
    for token in tokens(&lexicon) {
        match (token, lexicon.dictionary()) {
            (Token::Fixed(_, phones), _) => labels.extend(labels_of(&phones).map(str::to_owned)),
            (Token::Word(word), Some(dictionary)) => {
                labels.extend(
                    dictionary.pronunciations(&word).into_iter().flat_map(labels_of).map(str::to_owned),
                );
            }
            (Token::Word(word), None) => labels.extend(letters_of(&word)),
            (Token::Noise(_), _) => {}
        }
    }
    let rated_words = speech.iter().flat_map(|item| &item.rated).flat_map(|(words, _)| words);
    labels.extend(rated_words.flat_map(|word| word.pronunciations[0].clone()));
    let phones: BTreeSet<&str> = labels.iter().map(|label| split_stress(label).0).collect();
    if !(2..=MOST_PHONES).contains(&phones.len()) {
        return Err(Error::Data(format!(
            "the transcripts give {}, but a model needs from 2 to {MOST_PHONES}; give a --dictionary that has \
             their words, with spaces between the phones",
            counted(phones.len(), "phone")
        )));
    }
    lexicon.phones = phones.into_iter().map(str::to_owned).collect();
    run.stage("Learning the spelling", 1);
    let epochs = settings.epochs.min(MOST_SPELLING_EPOCHS);
    lexicon.guesser =
        lexicon.dictionary().and_then(|dictionary| Guesser::train(dictionary, epochs, run.seed));
    run.step()?;
    Ok(lexicon)
}

/// Aligns the unrated utterances with the finished model, and names those that do not fit their transcripts.
/// Returns the mean sound system of their speakers.
fn check_unrated(
    model: &Model,
    lexicon: &Lexicon,
    utterances: &[Utterance],
    origins: &[Origin],
    run: &Run,
) -> Result<SoundSystem> {
    let mut all: Vec<_> = utterances.iter().zip(origins).collect();
    all.sort_by_key(|(utterance, _)| utterance.speaker);
    let speakers = all.chunk_by(|a, b| a.0.speaker == b.0.speaker);
    let speakers: Vec<_> =
        speakers.filter(|own| own.iter().all(|(utterance, _)| utterance.ratings.is_none())).collect();
    let gather = |(utterance, origin): &(&Utterance, &Origin)| {
        let alignment = match model.align(utterance.mel.view(), &utterance.words) {
            Ok(alignment) if alignment.fit.is_mismatch() => Err(MISMATCH.to_owned()),
            outcome => outcome.map_err(|reason| reason.to_string()),
        };
        let alignment = alignment.map_err(|reason| origin.fail(&reason, run)).ok()?;
        let phones = alignment.words.iter().zip(&utterance.words).flat_map(|(word, variants)| {
            let labels =
                variants[word.variant].iter().map(|&phone| lexicon.phones[usize::from(phone)].as_str());
            labels.zip(word.phones.iter().cloned())
        });
        Some(Gathered::of(utterance.mel.view(), origin.evidence, phones))
    };
    let systems = run.map("Checking the transcripts", &speakers, |own| {
        let gathered: Vec<Gathered> = own.par_iter().filter_map(gather).collect();
        Ok(gathered.into_iter().collect::<Gathered>().sound_system())
    })?;
    Ok(SoundSystem::mean(&systems))
}
