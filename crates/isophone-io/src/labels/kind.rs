//! What a tier's name says about its labels and whose they are.

use serde::{Deserialize, Serialize};

use crate::text;

/// What a tier holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TierKind {
    Phones,
    Words,
    Utterances,
    /// Translations, glosses, notes and numbering: about the speech, and not the speech.
    Remarks,
}

const PHONES: &str = "phones phone mau phonemes phoneme ph phon";
const WORDS: &str = "words word ort-mau ort wd";
const UTTERANCES: &str =
    "utterances utterance sentences sentence transcript transcription text orthography phrase trn tx";
/// The markers of Toolbox, FLEx and DoReCo.
const REMARKS: &str =
    "ref id segnum ft fte ftn fn tf gl gls ge gn lit mb morph ps pos nt cf hn msa doreco-mb-algn";
const WITHIN_REMARKS: &str = "note comment translat gloss noise gesture topic kan-mau background doubtful";

impl TierKind {
    /// The kind that goes by this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase();
        let is = |names: &str, name: &str| names.split(' ').any(|known| known == name);
        // FLEx and SayMore write the level, the field and the language, as in `phrase-txt-en`.
        let mut parts = name.split('-');
        let (level, field) = (parts.next().unwrap_or_default(), parts.next());
        let plain = if field == Some("txt") { level } else { &name };
        match () {
            _ if is(PHONES, plain) => Some(Self::Phones),
            _ if is(WORDS, plain) => Some(Self::Words),
            _ if is(UTTERANCES, plain) => Some(Self::Utterances),
            _ if is(REMARKS, plain) || level == "interlinear" => Some(Self::Remarks),
            _ if field.is_some_and(|field| is(REMARKS, field)) && is("phrase word morph", level) => {
                Some(Self::Remarks)
            }
            _ => WITHIN_REMARKS.split(' ').any(|part| name.contains(part)).then_some(Self::Remarks),
        }
    }
}

/// The speaker and the rest, from `Ann - phones`, `phones@Ann`, or a name that starts or ends with `stated`.
pub(super) fn split_name(name: &str, stated: Option<&str>) -> (Option<String>, String) {
    const JOINERS: [char; 5] = ['_', '-', ' ', '.', ':'];
    let (name, stated) = (text::canonical(name), stated.map(text::canonical));
    let beside_stated = || {
        let speaker = stated.as_deref()?;
        let after = name.strip_prefix(speaker).and_then(|rest| rest.strip_prefix(JOINERS));
        let before = || name.strip_suffix(speaker)?.strip_suffix(JOINERS);
        // FLEx letters its speakers.
        let lettered = || name.split_once('_').filter(|(letter, _)| letter.len() == 1).map(|(_, rest)| rest);
        Some((speaker, after.or_else(before).or_else(lettered)?))
    };
    let at = || name.rsplit_once('@').map(|(rest, owner)| (owner, rest));
    let parts = name.rsplit_once(" - ").or_else(at).or_else(beside_stated);
    let (owner, rest) = parts.map_or((None, &name[..]), |(owner, rest)| (Some(owner.trim()), rest));
    let owner = stated.as_deref().or(owner).filter(|owner| !owner.is_empty());
    (owner.map(str::to_owned), rest.trim().to_owned())
}
