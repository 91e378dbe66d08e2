//! Starting from the built-in model: for `train` with little speech, and for aligning a corpus that is in the IPA.

use std::collections::BTreeMap;

use isophone_core::acoustic::{Blend, Class, Model, Training, Utterance, classes_of};
use isophone_io::corpus::{Recording, Speaker};
use isophone_io::pronouncing::Dictionary;
use rayon::prelude::*;

use super::speech::{Transcribed, read_speech, training_failure};
use crate::language::ipa;
use crate::language::lexicon::{Guesser, Lexicon, Source, Word};
use crate::models::aligner::{Aligner, ModelSettings};
use crate::models::script::{ForeignPhones, Script};
use crate::models::sound_system::SoundSystem;
use crate::models::speech::{MOST_PHONES, SpeechModel};
use crate::{Result, Run};

/// Whether a corpus is in the IPA is judged from this many of its transcripts.
const TRANSCRIPTS_JUDGED: usize = 20;
/// Recordings are taken for adaptation while they have a phone that has been met fewer times than this.
const ENOUGH_TOKENS: usize = 100;
/// The passes over them, unless that is more than this many frames.
const MOST_EPOCHS: f32 = 10.0;
const MOST_FRAMES: f32 = 300_000.0;

/// The built-in model, trained on with these phones. `None` if it does not know what they are, or cannot follow the
/// speech.
pub(super) fn from_english(training: &Training, phones: &[String]) -> Result<Option<Model>> {
    let SpeechModel { acoustic, lexicon, .. } = SpeechModel::english()?;
    // Capital letters are ARPAbet only if all are: SAMPA has them too.
    let is_arpabet = phones.iter().all(|label| lexicon.phone(label).is_some());
    let blend = |label: &String| match lexicon.phone(label).filter(|_| is_arpabet) {
        Some(phone) => Some(Blend {
            states: std::array::from_fn(|state| vec![((classes_of(phone).start + state) as Class, 0.0)]),
        }),
        None => ipa::is_phone(label).then(|| ipa::blend(label, |name| lexicon.phone(name))),
    };
    let Some(blends) = phones.iter().map(blend).collect() else { return Ok(None) };
    training.from_model(&acoustic, blends).map_err(training_failure)
}

fn is_in_ipa(word: &Word, lexicon: &Lexicon) -> bool {
    word.pronunciations[0].iter().any(|label| lexicon.phone(label).is_none())
}

/// The settings with which to align these speakers. If most of their words are given in the IPA, the model is one of
/// their own phones, adapted to them, and no word is read as English.
pub(crate) fn adapted_to(speakers: &[Speaker], settings: &ModelSettings, run: &Run) -> Result<ModelSettings> {
    let aligner = Aligner::load(settings)?;
    let english = &aligner.model.lexicon;
    let recordings: Vec<&Recording> = speakers.iter().flat_map(|speaker| &speaker.recordings).collect();
    // A file that cannot be read is reported later, by the job.
    let words_of = |recording: &&Recording| english.words(&recording.transcript().ok()??.text()).ok();
    let judged = recordings.iter().step_by(recordings.len().div_ceil(TRANSCRIPTS_JUDGED).max(1));
    let may_be_ipa = |recording: &&&Recording| {
        english.additions.is_some()
            || matches!(recording.transcript(), Ok(Some(text)) if text.text().contains('{'))
    };
    if !english.is_english() || !judged.clone().any(|recording| may_be_ipa(&recording)) {
        return Ok(settings.clone());
    }
    let judged: Vec<Word> = judged.filter_map(words_of).flatten().collect();
    if 2 * judged.iter().filter(|word| is_in_ipa(word, english)).count() <= judged.len() {
        return Ok(settings.clone());
    }
    let words: Vec<Vec<Word>> =
        recordings.par_iter().map(|recording| words_of(recording).unwrap_or_default()).collect();
    let (sample, phones) = sample_with_every_phone(&recordings, &words, english);
    let dictionary = english.additions.clone().unwrap_or_else(|| Dictionary::from_sorted_text(""));
    let lacks_words = words.iter().flatten().any(|word| !is_in_ipa(word, english));
    let guesser = lacks_words.then(|| Guesser::train(&dictionary, 1.0, run.seed)).flatten();
    let lexicon = Lexicon { phones, source: Source::Dictionary(dictionary), guesser, additions: None };
    let Some(acoustic) = adapt(sample, &lexicon, run)? else { return Ok(settings.clone()) };
    run.note(format!(
        "The transcripts are in the IPA, so the built-in model was adapted to their {} phones.",
        lexicon.phones.len()
    ));
    let model = SpeechModel { acoustic, lexicon, reference: SoundSystem::default() };
    Ok(ModelSettings { model: Some(model.to_bytes().into()), dictionary: None })
}

/// Enough recordings to learn from, spread over the corpus, and all its phones in rising order.
fn sample_with_every_phone(
    recordings: &[&Recording],
    words: &[Vec<Word>],
    english: &Lexicon,
) -> (Vec<Recording>, Vec<String>) {
    let (mut tokens, mut sample) = (BTreeMap::<&String, usize>::new(), Vec::new());
    let mut order: Vec<usize> = (0..recordings.len()).collect();
    order.sort_by_key(|index| index.reverse_bits());
    for index in order {
        let own = words[index].iter().filter(|word| is_in_ipa(word, english));
        let labels: Vec<&String> = own.flat_map(|word| word.pronunciations.iter().flatten()).collect();
        if labels.iter().any(|label| tokens.get(label).is_none_or(|&count| count < ENOUGH_TOKENS)) {
            labels.into_iter().for_each(|label| *tokens.entry(label).or_default() += 1);
            sample.push(recordings[index].clone());
        }
    }
    (sample, tokens.into_keys().cloned().collect())
}

fn adapt(recordings: Vec<Recording>, lexicon: &Lexicon, run: &Run) -> Result<Option<Model>> {
    let speech = read_speech(&[Speaker { recordings, ..Speaker::default() }], None, &run.aside())?;
    let utterance = |Transcribed { mel, text, .. }| {
        let words = Script::of_words(lexicon, ForeignPhones::Nearest, lexicon.words(&text).ok()?).text.words;
        Some(Utterance { mel, words, speaker: 0, ratings: None })
    };
    let utterances: Vec<Utterance> = speech.into_iter().filter_map(utterance).collect();
    let frames: usize = utterances.iter().map(|utterance| utterance.mel.nrows()).sum();
    let (phones, epochs) = (lexicon.phones.len(), MOST_EPOCHS.min(MOST_FRAMES / frames as f32));
    if phones > MOST_PHONES {
        return Ok(None);
    }
    from_english(
        &Training { utterances: &utterances, phones, epochs, seed: run.seed, progress: run },
        &lexicon.phones,
    )
}
