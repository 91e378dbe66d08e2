//! The words in which transcribers write about the speech, and the names that they give to speakers.

/// What a note in brackets reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    Pause,
    Noise,
    /// Speech whose words are not given.
    Unclear,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Note {
    pub topic: Topic,
    /// False if someone could well have said these words.
    pub is_certain: bool,
}

/// For each topic, words that are only notes when they stand in brackets, and words that often are.
const CUES: [(Topic, &str, &str); 3] = [
    (Topic::Pause, "pause pauses sil sp sl sic ph phonetic", "silence gap break end recording tape"),
    (
        Topic::Noise,
        "laughter laugh laughs laughing chuckle chuckles chuckling giggles giggling cough coughs coughing sigh \
         sighs sighing sniff sniffs sniffles sneeze sneezes breath breathes inbreath outbreath inhale inhales \
         exhale exhales gasp gasps yawns groans grunts sobs clears lipsmack tsk ts applause vocnoise nsn ns lg br \
         cg ls h hx hh hhh",
        "noise noises music static beep beeps click smack breathing crying cries yawn whispers whispering \
         singing sings shouting cheering clapping nods smiles interruption rings ringing slams knocking barks \
         barking overlap overlapping sound sounds",
    ),
    (
        Topic::Unclear,
        "inaudible unintelligible unclear indistinct indecipherable indiscernible incomprehensible crosstalk \
         unk oov spn xx xxx rd redacted anonymized anonymised bleep bleeped",
        "name foreign mumbles mumbling removed",
    ),
];
/// Words that add nothing to a cue, as in "long pause" and "clears throat".
const QUALIFIERS: &str = "long short brief loud loudly soft softly background both all throat his her their \
                          s sec secs second seconds ms word words speech";
/// These are in what people say, and not in notes.
const PRONOUNS: &str = "i i'm you we my it it's that that's";
const ROLES: &str = "interviewer interviewee participant respondent informant speaker spk moderator facilitator \
                     researcher investigator experimenter subject teacher student pupil child mother father \
                     parent doctor patient therapist client host guest narrator caller agent customer examiner \
                     candidate man woman male female unknown int";

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphabetic() && letter != '\'').filter(|word| !word.is_empty())
}

/// What the text between two brackets reports, if it looks like a note.
pub(super) fn note(text: &str) -> Option<Note> {
    const MOST_WORDS: usize = 6;
    if text.starts_with("RD-") {
        return Some(Note { topic: Topic::Unclear, is_certain: true });
    }
    let cue = |word: &str| {
        CUES.iter().find_map(|&(topic, certain, likely)| {
            let is_certain = is_among(word, certain);
            (is_certain || is_among(word, likely)).then_some(Note { topic, is_certain })
        })
    };
    if words(text).count() > MOST_WORDS || words(text).any(|word| is_among(word, PRONOUNS)) {
        return None;
    }
    let strongest = words(text).filter_map(cue).max_by_key(|note| (note.is_certain, note.topic))?;
    let has_nothing_else = words(text).all(|word| cue(word).is_some() || is_among(word, QUALIFIERS));
    Some(Note { is_certain: strongest.is_certain && has_nothing_else, ..strongest })
}

/// Whether a label can hardly be anything but a speaker's: "Interviewer", "Speaker 2", "S1", "SPEAKER_00".
pub(super) fn is_role_or_code(label: &str) -> bool {
    let is_code = !label.contains(' ')
        && label.starts_with(char::is_alphabetic)
        && label.contains(|letter: char| letter.is_ascii_digit() || letter == '_');
    is_code || words(label).next().is_some_and(|first| is_among(first, ROLES)) && words(label).count() <= 2
}
