//! From a recording's samples to the tracks of its vowels.

use std::collections::HashMap;
use std::ops::ControlFlow;

use isophone_core::statistics::median;
use isophone_core::tracks::{CandidateStream, Candidates, POINTS, track_vowels};
use isophone_io::audio;
use isophone_io::corpus::Recording;
use ndarray::{Array2, s};

use crate::Run;
use crate::jobs::analyze::course::{Course, Cut};
use crate::jobs::analyze::token::Vowel;
use crate::language::phones::{Alphabet, Class};
use crate::language::stress::is_arpabet_vowel;

/// A label that lasts longer than this many seconds is no one vowel, and would be costly to track.
const LONGEST_VOWEL: f64 = 20.0;

fn label(cut: &Cut) -> &str {
    cut.recoded_from.as_ref().unwrap_or(&cut.token.phone)
}

/// Measures the frames under one recording's tokens, but for those that are surely consonants. Which of the rest
/// are vowels is known only from all of the speaker's labels.
pub(crate) fn candidate_stream(cuts: &mut [Cut]) -> CandidateStream {
    let alphabets = match cuts.iter().any(|cut| is_arpabet_vowel(label(cut))) {
        true => &[Alphabet::Arpabet][..],
        false => &[Alphabet::Arpabet, Alphabet::Ipa, Alphabet::Sampa],
    };
    let may_be_vowel = |label: &&str| {
        let classes: Vec<Class> = alphabets.iter().map(|alphabet| alphabet.class(label)).collect();
        classes.contains(&Class::Vowel) || !classes.iter().any(|class| class.is_consonant())
    };
    let mut known = HashMap::new();
    let wanted: Vec<bool> =
        cuts.iter().map(|cut| *known.entry(label(cut)).or_insert_with_key(may_be_vowel)).collect();
    for (cut, is_wanted) in cuts.iter_mut().zip(wanted) {
        cut.is_tracked = is_wanted && cut.token.end - cut.token.start < LONGEST_VOWEL;
    }
    CandidateStream::for_vowels(
        cuts.iter().filter(|cut| cut.is_tracked).map(|cut| (cut.token.start, cut.token.end)),
    )
}

/// Decodes a recording for its vowels alone, when they were not known the first time or its frames come from a file.
/// Its faults were reported then, and frames from a file need no audio, so a failure only leaves them unmeasured.
pub(crate) fn candidates_in(recording: &Recording, mut stream: CandidateStream, run: &Run) -> Candidates {
    let read = audio::read_blocks(&recording.audio, &mut |samples| {
        stream.push(samples);
        if run.check().is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    read.map(|_| stream.finish()).unwrap_or_default()
}

/// Gives one speaker's tokens their tracks, from the candidates of each one's recording.
pub(crate) fn track<'a>(recordings: impl Iterator<Item = (&'a mut [Cut], &'a Candidates)>) {
    let tokens = recordings.flat_map(|(cuts, found)| cuts.iter_mut().map(move |cut| (cut, found)));
    let tokens: Vec<_> = tokens.filter(|(cut, _)| cut.is_tracked).collect();
    let spans: Vec<_> =
        tokens.iter().map(|(cut, found)| (*found, (cut.token.start, cut.token.end))).collect();
    for ((cut, _), track) in tokens.into_iter().zip(track_vowels(&spans)) {
        cut.token.measures.vowel = track.map(|track| Box::new(Vowel::tracked(track)));
    }
}

/// Keeps the vowels, with their formants in place of their cepstra: as many as each of `counts`, one for each band.
pub(crate) fn as_formant_courses(cuts: &mut Vec<Cut>, counts: &[usize]) {
    let vowels = cuts.iter().filter_map(|cut| cut.token.measures.vowel.as_ref());
    let usual_f3 = Some(median(vowels.map(|vowel| vowel.formants[2]))).filter(|hertz| hertz.is_finite());
    cuts.retain_mut(|cut| {
        let Some(Vowel { track: Some(track), formants, .. }) = cut.token.measures.vowel.as_deref() else {
            return false;
        };
        // Where the recording's band cuts off a high F3, the token is kept for the sake of F1 and F2.
        let central = [
            formants[0],
            formants[1],
            if formants[2].is_nan() { usual_f3.unwrap_or(0.0) } else { formants[2] },
        ];
        let frames = Array2::from_shape_fn((POINTS, central.len()), |(point, number)| {
            Some(f64::from(track.formants[point][number]))
                .filter(|hertz| hertz.is_finite())
                .unwrap_or(central[number])
        });
        let course = |&count: &usize| {
            let frames = frames.slice(s![.., ..count]);
            // The points stand at the centres of tenths, so the token reaches half a step past each end.
            Course::of(frames, -0.5..POINTS as f64 + 0.5, frames.slice(s![2..POINTS - 2, ..]))
        };
        cut.courses = counts.iter().map(course).collect();
        central[..counts[0].min(2)].iter().all(|hertz| hertz.is_finite())
    });
}
