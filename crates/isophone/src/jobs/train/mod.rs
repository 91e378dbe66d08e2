//! The `train` job: an acoustic model for any language, from recordings and their transcripts.

mod adapt;
mod ratings;
mod speech;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use isophone_core::acoustic::{Model, Text, Training, Utterance};
use isophone_core::features::FrameRate;
use isophone_io::pronouncing::Dictionary;
use isophone_io::table::Table;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use self::adapt::adapted_to;
use self::adapt::from_english;
use self::ratings::RatedCorpus;
use self::speech::{Origin, Transcribed, read_speech, training_failure};
use crate::jobs::unknown_words::unknown_word_table;
use crate::language::ipa;
use crate::language::lexicon::{Guesser, Lexicon, Source, english_dictionary, labels_of, letters_of};
use crate::language::stress::split_stress;
use crate::language::token::Token;
use crate::models::aligned::UnknownWord;
use crate::models::script::{ForeignPhones, Script};
use crate::models::sound_system::{Gathered, SoundSystem};
use crate::models::speech::{FILE_NAME, MOST_PHONES, SpeechModel};
use crate::output::destination::ModelDestination;
use crate::runtime::corpus::{CorpusSettings, Layout, counted};
use crate::runtime::settings::{default_from_flags, require_within};
use crate::{Error, Result, Run};

/// The share of the different words that CMUdict must know for a corpus to be taken as English.
const ENGLISH_SHARE: f64 = 0.8;
/// With less speech than this, training starts from the built-in model. Letters are a worse guide to it than phones.
const SECONDS_FOR_A_FLAT_START: f64 = 3.0 * 3600.0;
const SECONDS_FOR_A_FLAT_START_FROM_SPELLING: f64 = 600.0;
/// Beyond this many passes over a dictionary, guesses from the spelling get no better.
const MOST_SPELLING_EPOCHS: f32 = 2.0;

/// The options of `train`.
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
    /// How the inputs become speakers and recordings.
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(TrainSettings);

/// A new acoustic model, and what it was trained on.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The contents of the model file.
    pub bytes: Vec<u8>,
    /// Where it was written, for `--model`.
    pub path: Option<PathBuf>,
    /// The phones that it knows.
    pub phones: Vec<String>,
    /// How many it learnt from.
    pub utterances: usize,
    /// Their length.
    pub seconds: f64,
    /// Whether `assess` can give scores with it.
    pub has_scorer: bool,
    /// `word, count, pronunciation`, the commonest first.
    pub unknown_words: Table,
}

/// Trains a model on `inputs`, and writes it to `output`: a file, or a folder to put it in.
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
            unknown_words.extend(words.iter().flat_map(UnknownWord::among));
            match words {
                Ok(words) if words.iter().any(|word| !word.pronunciations[0].is_empty()) => {
                    let words = Script::of_words(&lexicon, ForeignPhones::Nearest, words).text.words;
                    utterances.push(Utterance { mel, words, speaker, ratings });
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
        let training = Training {
            utterances: &utterances,
            phones: lexicon.phones.len(),
            epochs: settings.epochs,
            seed: run.seed,
            progress: run,
        };
        let acoustic = fit(&training, &lexicon, seconds, run)?;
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

/// Starts from the built-in model where that is better. A scorer needs networks that have not met its speakers.
fn fit(training: &Training, lexicon: &Lexicon, seconds: f64, run: &Run) -> Result<Model> {
    let is_rated = training.utterances.iter().any(|utterance| utterance.ratings.is_some());
    let enough = if lexicon.dictionary().is_some() {
        SECONDS_FOR_A_FLAT_START
    } else {
        SECONDS_FOR_A_FLAT_START_FROM_SPELLING
    };
    if !is_rated
        && seconds < enough
        && let Some(model) = from_english(training, &lexicon.phones)?
    {
        run.note("Started from the built-in English model, since there is little speech.");
        return Ok(model);
    }
    let mut model = training.from_flat_start().map_err(training_failure)?;
    if is_rated {
        model.scorer = Some(training.scorer(&model.networks).map_err(training_failure)?);
    }
    Ok(model)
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
    // Braces may hold a word of the IPA with no spaces in it.
    let split = |phones: &str| {
        let labels: Vec<&str> = labels_of(phones).collect();
        ipa::phones_of(&labels).unwrap_or_else(|| labels.into_iter().map(str::to_owned).collect())
    };
    for token in tokens(&lexicon) {
        match (token, lexicon.dictionary()) {
            (Token::Fixed(_, phones), _) => labels.extend(split(&phones)),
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
        let located = model.align(
            utterance.mel.view(),
            0..utterance.mel.nrows(),
            &Text::plain(utterance.words.clone()),
        );
        let alignment = located.map_err(|reason| origin.fail(&reason.to_string(), run)).ok()?.alignment;
        let phones = alignment.words.iter().flat_map(|said| {
            let phones = utterance.words[said.word][said.variant].phones.iter();
            phones.map(|&phone| lexicon.phones[usize::from(phone)].as_str()).zip(said.phones.iter().cloned())
        });
        Some(Gathered::of(utterance.mel.view(), origin.evidence, phones))
    };
    let systems = run.map("Checking the transcripts", &speakers, |own| {
        let gathered: Vec<Gathered> = own.par_iter().filter_map(gather).collect();
        Ok(gathered.into_iter().collect::<Gathered>().sound_system())
    })?;
    Ok(SoundSystem::mean(&systems))
}
