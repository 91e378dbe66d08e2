//! Examples for the scorer to learn from.
//!
//! Each utterance is heard as it is and under other conditions, with the same ratings, so that scores do not follow
//! the microphone or the voice. Well-read ones are also heard against a transcript with one wrong phone: experts
//! rarely meet a single clear error in good speech, and the scorer would otherwise excuse it.

use ndarray::s;
use rand::RngExt;

use super::conditions::Conditions;
use super::corpus::Utterance;
use crate::acoustic::align::passes::locate_all;
use crate::acoustic::align::scores::Scores;
use crate::acoustic::network::classifier::AcousticNetwork;
use crate::acoustic::network::input::Input;
use crate::acoustic::phones::{Phone, Pronunciation, Variants};
use crate::acoustic::score::evidence::{Heard, PhoneEvidence};
use crate::acoustic::score::ratings::Ratings;
use crate::random::Generator;

/// Phones rated at least this are well said.
pub const WELL_SAID: f32 = 1.8;
/// How often a well-read utterance is also heard against a wrong transcript.
const SWAPPED_SHARE: f64 = 0.4;
/// Unrated single sentences come by the thousand, so only this share of them is used.
const SENTENCE_FRAMES: usize = 900;
const SHORT_UNRATED_SHARE: f64 = 0.4;
/// Longer unrated recordings are not used: their many perfect phones would swamp the rated ones.
const LONGEST_UNRATED_FRAMES: usize = 2000;

/// One utterance as heard by a network that was not trained on its speaker.
pub struct Case {
    pub evidence: Vec<PhoneEvidence>,
    pub ratings: Ratings,
    pub speaker: usize,
    /// If set, the transcript was made wrong at this phone, and only that phone's rating is known.
    pub swapped: Option<usize>,
}

/// `network` was not trained on this speaker. An utterance with no ratings counts as a model reading.
pub fn cases(
    utterance: &Utterance,
    network: &AcousticNetwork,
    phones: usize,
    random: &mut Generator,
) -> Vec<Case> {
    let (mel, speaker, mut cases) = (utterance.mel.view(), utterance.speaker, Vec::new());
    let alterations = match utterance.ratings {
        Some(_) => [false, true, true].as_slice(),
        None if mel.nrows() < SENTENCE_FRAMES && !random.random_bool(SHORT_UNRATED_SHARE) => &[],
        None if mel.nrows() <= LONGEST_UNRATED_FRAMES => &[false, true],
        None => &[],
    };
    for &altered in alterations {
        let mel = if altered { Conditions::random(random).apply(mel, random) } else { mel.to_owned() };
        let heard = Heard::new(network, &Input::new(mel.view()));
        let scores = Scores::new(mel.nrows(), heard.scores.ncols(), |frames| {
            heard.scores.slice(s![frames, ..]).to_owned()
        });
        let evidence_of = |words: &[Variants]| {
            let evidence = heard.evidence(&locate_all(words, mel.view(), &scores)?, words);
            (!evidence.is_empty()).then_some(evidence)
        };
        let Some(evidence) = evidence_of(&utterance.words) else { continue };
        let ratings = utterance.ratings.clone().unwrap_or_else(|| Ratings {
            phones: vec![2.0; evidence.len()],
            words: vec![10.0; utterance.words.len()],
            sentence: [10.0; 4],
        });
        let whole = Case { evidence, ratings, speaker, swapped: None };
        if whole.ratings.sentence[0] >= 8.0 && random.random_bool(SWAPPED_SHARE) {
            cases.extend(with_a_wrong_phone(&whole, &evidence_of, phones, random));
        }
        // As short as a rated sentence, so that length does not give a model reading away.
        let unrated_part =
            |_| whole.words(random.random_range(0..utterance.words.len()), random.random_range(4..14));
        match utterance.ratings {
            Some(_) => cases.push(whole),
            None => cases.extend((0..mel.nrows().div_ceil(800)).filter_map(unrated_part)),
        }
    }
    cases
}

fn with_a_wrong_phone(
    case: &Case,
    evidence_of: &dyn Fn(&[Variants]) -> Option<Vec<PhoneEvidence>>,
    phones: usize,
    random: &mut Generator,
) -> Option<Case> {
    let swapped = Some(random.random_range(0..case.evidence.len()))
        .filter(|&index| case.ratings.phones[index] >= WELL_SAID)?;
    let mut words: Vec<Variants> = vec![vec![Pronunciation::default()]; case.ratings.words.len()];
    for (index, phone) in case.evidence.iter().enumerate() {
        let step = if index == swapped { random.random_range(1..phones.max(2)) } else { 0 };
        words[phone.word][0].phones.push(((usize::from(phone.phone) + step) % phones) as Phone);
    }
    let mut ratings = case.ratings.clone();
    ratings.phones[swapped] = 0.0;
    Some(Case { evidence: evidence_of(&words)?, ratings, speaker: case.speaker, swapped: Some(swapped) })
}

impl Case {
    /// About `count` words around word `middle`.
    fn words(&self, middle: usize, count: usize) -> Option<Self> {
        let phones_before = |word: usize| self.evidence.partition_point(|phone| phone.word < word);
        let first = middle.saturating_sub(count / 2).min(self.ratings.words.len().saturating_sub(count));
        let kept = phones_before(first)..phones_before(first + count);
        let mut evidence = self.evidence[kept.clone()].to_vec();
        let opening = evidence.first_mut()?;
        (opening.pause_before, opening.stray_before) = (0, 0.0);
        Some(Self {
            evidence,
            ratings: Ratings { phones: self.ratings.phones[kept].to_vec(), ..self.ratings.clone() },
            ..*self
        })
    }
}
