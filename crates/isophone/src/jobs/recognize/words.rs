//! Reads recordings of single words, speaker by speaker.

use std::collections::BTreeMap;
use std::ops::Range;

use isophone_core::features::{Band, BandEvidence, Frames, FrontEnd, HOP, MelBands, Output, filterbanks};
use isophone_core::intrinsic::{self, Basis, spoken_part};
use isophone_core::recognition::{Method, STRUCTURE_HOP};
use isophone_core::sampling::spread;
use isophone_io::corpus::{Recording, Speaker};
use rayon::prelude::*;

use crate::frames::decode::read_frames;
use crate::models::basis::load_basis;
use crate::runtime::corpus::counted;
use crate::{Error, Result, Run};

const SHORTEST_SECONDS: f64 = 0.1;
const LONGEST_SECONDS: f64 = 10.0;
/// Every two examples are compared, so time grows with the square of this.
const MOST_EXAMPLES: usize = 2000;

pub(super) struct Word<'a> {
    pub recording: &'a Recording,
    pub transcript: Option<String>,
    pub spoken: Range<usize>,
    frames: Frames,
}

/// One speaker's words.
pub(super) struct SpeakerWords<'a> {
    pub speaker: &'a Speaker,
    pub band: Band,
    pub words: Vec<Word<'a>>,
}

impl SpeakerWords<'_> {
    /// Whether two corpora's speakers have a recording in common, or the same name.
    pub fn is_same_person(&self, other: &SpeakerWords) -> bool {
        // A lone file is named after its word as often as after its speaker.
        let named = |voice: &SpeakerWords| {
            voice.speaker.recordings.iter().any(|recording| recording.id != voice.speaker.name)
        };
        let shares =
            |word: &Word| other.words.iter().any(|other| other.recording.audio == word.recording.audio);
        (self.speaker.name == other.speaker.name && named(self) && named(other))
            || self.words.iter().any(shares)
    }
}

pub(super) struct Reader {
    pub method: Method,
    filterbanks: Vec<(Band, MelBands)>,
    front_end: FrontEnd,
}

impl Reader {
    /// Prepares for the `forced` band, or else for both.
    pub fn new(method: Method, given: Option<&Basis>, forced: Option<Band>) -> Result<Self> {
        let filterbank = |band| match (method, given) {
            (Method::Dtw, Some(basis)) => Ok((band, basis.bands())),
            (Method::Dtw, None) => load_basis(None, band).map(|basis| (band, basis.bands())),
            _ => Ok((band, filterbanks::utterance(band))),
        };
        let bands = Band::ALL.into_iter().filter(|&band| forced.is_none_or(|forced| forced == band));
        let filterbanks = bands.map(filterbank).collect::<Result<Vec<_>>>()?;
        let outputs: Vec<_> = filterbanks.iter().map(|&(_, bands)| Output::Mel(bands)).collect();
        let hop = if method == Method::Dtw { HOP } else { STRUCTURE_HOP };
        Ok(Self { method, filterbanks, front_end: FrontEnd::new(&outputs).with_hop(hop) })
    }

    pub fn frames<'w>(&self, word: &'w Word, band: Band) -> intrinsic::Recording<'w> {
        let bank = self.filterbanks.iter().position(|&(known, _)| known == band).unwrap_or(0);
        (word.frames.features[bank].view(), &word.frames.levels)
    }

    pub fn queries<'a>(&self, speakers: &'a [Speaker], run: &Run) -> Result<Vec<SpeakerWords<'a>>> {
        self.read("Reading queries", &transcribed(speakers, run), run)
    }

    /// The recordings that have a transcript, or an even share of each word's if there are very many.
    pub fn examples<'a>(&self, speakers: &'a [Speaker], run: &Run) -> Result<Vec<SpeakerWords<'a>>> {
        let mut listed = transcribed(speakers, run);
        let mut by_label: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        let mut unlabelled = Vec::new();
        for &(recording, ref transcript) in listed.iter().flat_map(|(_, recordings)| recordings) {
            match transcript {
                Some(label) => by_label.entry(label.clone()).or_default().push(&recording.id),
                None => unlabelled.push(&recording.id),
            }
        }
        if by_label.is_empty() {
            return Err(Error::data(
                "no example has a transcript; beside each recording put NAME.lab, holding its word",
            ));
        }
        if !(2..=MOST_EXAMPLES / 2).contains(&by_label.len()) {
            return Err(Error::Data(format!(
                "the examples have {}; recognize chooses among 2 to {} words, with a few examples of each",
                counted(by_label.len(), "different transcript"),
                MOST_EXAMPLES / 2
            )));
        }
        unlabelled
            .iter()
            .for_each(|id| run.problem(id, "this example has no transcript; put its word in a .lab file"));
        let count = |share: usize| by_label.values().map(|ids| ids.len().min(share)).sum::<usize>();
        let share = (2..=MOST_EXAMPLES).rev().find(|&share| count(share) <= MOST_EXAMPLES).unwrap_or(2);
        if count(share) < count(usize::MAX) {
            run.note(format!("Using at most {share} examples of each word, spread over the speakers."));
        }
        let mut kept: Vec<&str> =
            by_label.values().flat_map(|ids| spread(ids.len(), share).map(|at| ids[at])).collect();
        kept.sort_unstable();
        for (_, recordings) in &mut listed {
            recordings.retain(|(recording, _)| kept.binary_search(&recording.id.as_str()).is_ok());
        }
        let voices = self.read("Reading examples", &listed, run)?;
        if voices.is_empty() { Err(run.nothing_done("no example could be used")) } else { Ok(voices) }
    }

    fn read<'a>(&self, stage: &str, listed: &[Listed<'a>], run: &Run) -> Result<Vec<SpeakerWords<'a>>> {
        let voices = run.map(stage, listed, |(speaker, recordings)| {
            let words = recordings
                .par_iter()
                .map(|(recording, transcript)| self.word(recording, transcript.clone(), run));
            let words: Vec<Word> = words.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
            let evidence: Vec<_> = words.iter().map(|word| BandEvidence::of(&word.frames)).collect();
            Ok((!words.is_empty()).then(|| SpeakerWords {
                speaker,
                band: BandEvidence::shared_band(&evidence),
                words,
            }))
        })?;
        Ok(voices.into_iter().flatten().collect())
    }

    fn word<'a>(
        &self,
        recording: &'a Recording,
        transcript: Option<String>,
        run: &Run,
    ) -> Result<Option<Word<'a>>> {
        let Some((frames, _)) = read_frames(recording, &self.front_end, run)? else { return Ok(None) };
        let spoken = spoken_part(&frames.levels).unwrap_or_default();
        let seconds = self.front_end.rate().seconds(spoken.len());
        let fault = if seconds < SHORTEST_SECONDS {
            format!(
                "it has {seconds:.2} s of sound, too short to segment; a word needs at least {SHORTEST_SECONDS} s"
            )
        } else if seconds > LONGEST_SECONDS {
            format!(
                "it has {seconds:.0} s of sound; cut it into single words or phrases of up to {LONGEST_SECONDS} s"
            )
        } else {
            return Ok(Some(Word { recording, transcript, spoken, frames }));
        };
        run.problem(&recording.id, fault);
        Ok(None)
    }
}

/// A speaker's recordings, each with its transcript if it has one.
type Listed<'a> = (&'a Speaker, Vec<(&'a Recording, Option<String>)>);

fn transcribed<'a>(speakers: &'a [Speaker], run: &Run) -> Vec<Listed<'a>> {
    let text = |recording: &Recording| {
        let text = run.attempt(&recording.id, recording.transcript())??.text();
        Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
    };
    let listed =
        |speaker: &'a Speaker| (speaker, speaker.recordings.iter().map(|one| (one, text(one))).collect());
    speakers.par_iter().map(listed).collect()
}
