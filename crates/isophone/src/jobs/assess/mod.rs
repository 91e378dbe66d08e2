//! The `assess` job: pronunciation scores, and what each learner should practise.

pub(crate) mod advice;
mod class;
mod confusions;
mod diagnosis;
pub(crate) mod prosody;
mod sentence;
mod stress;
mod tables;

pub use self::advice::in_brief;

use std::path::{Path, PathBuf};

use isophone_core::assessment::Sentence;
use isophone_core::features::{FrameRate, FrontEnd};
use isophone_core::feedback::{ClassSummary, Confusion, Learner};
use isophone_core::tracks::{CandidateStream, track_pitch};
use isophone_io::corpus::{Input, Recording, Speaker};
use isophone_io::labels::is_silence;
use isophone_io::output::safe_name;
use isophone_io::table::Table;
use isophone_report::assessment::report;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::advice::{Coach, mean_total};
use crate::frames::decode::{Signal, read_frames};
use crate::jobs::screening::{Aligning, in_model_language};
use crate::jobs::unknown_words::unknown_word_table;
use crate::models::aligned::UnknownWord;
use crate::models::aligner::{Aligner, ModelSettings, Vowels};
use crate::models::passage::{Passage, transcript_of};
use crate::models::sound_system::{Gathered, SoundSystem, Standing};
use crate::output::destination::Destination;
use crate::runtime::corpus::{CorpusSettings, Layout, counted};
use crate::runtime::settings::default_from_flags;
use crate::runtime::tasks::{Handler, Task, handler};
use crate::{Result, Run};

pub(crate) const TASKS: &[Handler] = &[handler::<AssessTask>(), handler::<ReferenceTask>()];

/// A larger group gets its trees as SVG only, since drawing pixels would take longer than assessing.
const MOST_LEARNERS_WITH_PNG: usize = 40;

/// The options of `assess`.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct AssessSettings {
    /// Recordings of model speakers, with transcripts, to compare each learner's sound system with [default: the
    /// model's own; for English, audiobook readers]
    #[arg(long, value_name = "CORPUS")]
    pub reference: Option<PathBuf>,
    /// Copy the recordings beside the report, so that it can be shared with its sound
    #[arg(long)]
    pub with_audio: bool,
    /// The acoustic model and dictionary.
    #[command(flatten)]
    #[serde(flatten)]
    pub model: ModelSettings,
    /// How the inputs become speakers and recordings.
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(AssessSettings);

/// The results, and the same as the tables that are written.
#[derive(Clone, Debug)]
pub struct Assessments {
    /// Each learner's sentences and advice.
    pub learners: Vec<Learner>,
    /// What the learners have in common.
    pub class: ClassSummary,
    /// A row for each phone of each transcript.
    pub phone_scores: Table,
    /// A row for each word.
    pub word_scores: Table,
    /// A row for each sentence.
    pub utterance_scores: Table,
    /// A row for each learner.
    pub speaker_scores: Table,
    /// The words whose phones were guessed.
    pub unknown_words: Table,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AssessTask {
    speaker: Speaker,
    model: ModelSettings,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Assessed {
    /// The sentences of each of the speaker's recordings.
    sentences: Vec<Vec<Sentence>>,
    sound_system: SoundSystem,
    confusions: Vec<Confusion>,
    unknown_words: Vec<UnknownWord>,
}

impl Task for AssessTask {
    const NAME: &'static str = "assess";
    type Summary = Assessed;

    fn run(&self, run: &Run) -> Result<Assessed> {
        let aligner = Aligner::load(&self.model)?;
        let front_end = FrontEnd::new(&[aligner.input()]);
        let assess = |recording: &Recording| {
            let Some(transcript) = transcript_of(recording, run) else { return Ok(Default::default()) };
            let (mut frames, mut periods) = (front_end.no_frames(), CandidateStream::whole());
            let decoded = Signal::Recording(recording, run).stream_frames(
                front_end.stream(),
                &mut |samples, more| {
                    periods.push(samples);
                    frames.append(more);
                },
            )?;
            let Some(decoded) = decoded else { return Ok(Default::default()) };
            let mel = frames.features[0].view();
            let assess_passage = |passage: &Passage| {
                let outcome = aligner.assess_passage(mel, passage).map(|(mut sentences, unknown)| {
                    sentences.iter_mut().for_each(|sentence| sentence.file = recording.id.clone());
                    (sentences, unknown)
                });
                outcome.map_err(|reason| run.problem(&recording.id, passage.locate(&reason))).ok()
            };
            let (sentences, unknown): (Vec<_>, Vec<_>) =
                Passage::all(&transcript, frames.len()).par_iter().filter_map(assess_passage).unzip();
            let mut sentences: Vec<Sentence> = sentences.into_iter().flatten().collect();
            let pitch = track_pitch(&[&periods.finish()]).remove(0);
            sentences
                .iter_mut()
                .for_each(|sentence| prosody::measure(sentence, mel, &pitch, &aligner.model.lexicon));
            let spoken = confusions::spoken(mel, &sentences);
            let phones = sentences.iter().flat_map(|sentence| &sentence.words).flat_map(|word| &word.phones);
            let phones = phones
                .map(|phone| (phone.phone.as_str(), FrameRate::USUAL.frames_within(phone.start, phone.end)));
            let gathered = Gathered::of(mel, decoded.evidence, phones);
            Ok((sentences, unknown, gathered, spoken))
        };
        let (mut assessed, mut all, mut tokens) = (Assessed::default(), Gathered::default(), Vec::new());
        for (sentences, unknown, gathered, spoken) in
            self.speaker.recordings.par_iter().map(assess).collect::<Result<Vec<_>>>()?
        {
            assessed.sentences.push(sentences);
            assessed.unknown_words.extend(unknown.into_iter().flatten());
            all.append(gathered);
            tokens.extend(spoken);
        }
        assessed.confusions = confusions::confusions(&assessed.sentences.concat(), &tokens);
        Ok(Assessed { sound_system: all.sound_system(), ..assessed })
    }
}

/// The sound system of one model speaker.
#[derive(Serialize, Deserialize)]
pub(crate) struct ReferenceTask(AssessTask);

impl Task for ReferenceTask {
    const NAME: &'static str = "assess reference";
    type Summary = SoundSystem;

    fn run(&self, run: &Run) -> Result<SoundSystem> {
        let aligner = Aligner::load(&self.0.model)?;
        let front_end = FrontEnd::new(&[aligner.input()]);
        let gather = |recording: &Recording| {
            let Some(transcript) = transcript_of(recording, run) else { return Ok(None) };
            let Some((frames, decoded)) = read_frames(recording, &front_end, run)? else { return Ok(None) };
            let aligned = aligner.align(frames.features[0].view(), &transcript, Vowels::AsHeard);
            aligned
                .failures
                .iter()
                .for_each(|reason| run.problem(&recording.id, format!("in the reference: {reason}")));
            let phones = aligned.labels.phones.iter().filter(|phone| !is_silence(&phone.label));
            let phones = phones
                .map(|phone| (phone.label.as_str(), FrameRate::USUAL.frames_within(phone.start, phone.end)));
            Ok(Some(Gathered::of(frames.features[0].view(), decoded.evidence, phones)))
        };
        let gathered: Vec<_> = self.0.speaker.recordings.par_iter().map(gather).collect::<Result<_>>()?;
        Ok(gathered.into_iter().flatten().collect::<Gathered>().sound_system())
    }
}

fn read_reference(corpus: &Path, settings: &AssessSettings, run: &Run) -> Result<SoundSystem> {
    // A teacher's own folder of loose files is one voice, reading the class's prompts unless it has transcripts.
    let inputs = [corpus.into()];
    let own = CorpusSettings { speaker_from: Some("folder".into()), ..CorpusSettings::default() };
    let mut speakers = own.speakers(&inputs, Layout::AssumedSpeakers, run)?;
    let has_labels = speakers
        .iter()
        .flat_map(|speaker| &speaker.recordings)
        .any(|recording| matches!(recording.transcript(), Ok(Some(_))));
    if !has_labels && settings.corpus.prompts.is_some() {
        speakers = CorpusSettings { prompts: settings.corpus.prompts.clone(), ..own }.speakers(
            &inputs,
            Layout::AssumedSpeakers,
            run,
        )?;
    }
    let tasks: Vec<_> = speakers
        .into_iter()
        .map(|speaker| ReferenceTask(AssessTask { speaker, model: settings.model.clone() }))
        .collect();
    let reference =
        SoundSystem::mean(&run.map_tasks("Aligning the reference", &tasks, |_, system| Ok(system))?);
    if reference.0.is_empty() {
        return Err(run.nothing_done(
            "no speaker in --reference has enough aligned speech; about five sentences are needed",
        ));
    }
    Ok(reference)
}

/// Scores every recording in `inputs` against its transcript.
pub fn assess(
    inputs: &[Input],
    settings: &AssessSettings,
    output: Option<&Path>,
    run: &Run,
) -> Result<Assessments> {
    run.install(|| {
        let aligner = Aligner::load(&settings.model)?;
        let speakers = settings.corpus.speakers(inputs, Layout::AssumedSpeakers, run)?;
        let speakers = in_model_language(speakers, &settings.model, Aligning::All, run)?;
        let destination = Destination::open("assess", output, inputs, settings, run)?;
        if let Some(destination) = destination.as_ref().filter(|_| !settings.with_audio) {
            destination.note_missing_links(&speakers, run);
        }
        if aligner.model.acoustic.scorer.is_none() {
            run.note(
                "This model has no scorer, so scores are left empty. It gives what was heard and, with \
                 --reference, the structure.",
            );
        }
        let own_reference =
            settings.reference.as_deref().map(|corpus| read_reference(corpus, settings, run)).transpose()?;
        let reference = own_reference.as_ref().unwrap_or(&aligner.model.reference);

        let tasks: Vec<_> = speakers
            .into_iter()
            .map(|speaker| AssessTask { speaker, model: settings.model.clone() })
            .collect();
        let coach = Coach::new(&aligner.model.lexicon);
        let done = run.map_tasks("Assessing", &tasks, |AssessTask { speaker, .. }, mut assessed| {
            let standing =
                assessed.sound_system.beside(reference, [&speaker.name, "Reference"], coach.phrasebook());
            if let Some(destination) = &destination {
                for (recording, sentences) in speaker.recordings.iter().zip(&mut assessed.sentences) {
                    link_audio(recording, sentences, settings.with_audio, destination, run)?;
                }
                let stem = format!("figures/trees-{}", safe_name(&speaker.name));
                match standing.as_ref().map(|standing| &standing.trees) {
                    Some(trees) if tasks.len() <= MOST_LEARNERS_WITH_PNG => {
                        destination.write_figure(&stem, trees)?
                    }
                    Some(trees) => destination.write(&format!("{stem}.svg"), trees.svg().as_bytes())?,
                    None => {}
                }
            }
            let learner = learner(&speaker.name, assessed.sentences.concat(), standing, &coach);
            Ok((Learner { confusions: assessed.confusions, ..learner }, assessed.unknown_words))
        })?;
        let (mut learners, unknown_words): (Vec<Learner>, Vec<_>) = done.into_iter().unzip();
        let sentences: usize = learners.iter().map(|learner| learner.sentences.len()).sum();
        if sentences == 0 {
            return Err(run.nothing_done("no recording could be assessed"));
        }
        let unscored = sentences - learners.iter().map(Learner::assessed_sentences).sum::<usize>();
        if unscored > 0 {
            run.note(format!(
                "{} got no score; 'status' in utterance_scores.csv says why.",
                counted(unscored, "sentence")
            ));
        }

        let failures =
            class::share_out(run.problems(), tasks.iter().map(|task| &task.speaker), &mut learners);
        let results = Assessments {
            class: class::summarise(&learners, failures),
            phone_scores: tables::phones(&learners),
            word_scores: tables::words(&learners),
            utterance_scores: tables::utterances(&learners),
            speaker_scores: tables::speakers(&learners),
            unknown_words: unknown_word_table(unknown_words.into_iter().flatten(), run),
            learners,
        };
        if let Some(destination) = destination {
            results.write(&destination, &coach, !reference.0.is_empty())?;
            destination.finish(run)?;
        }
        Ok(results)
    })
}

fn learner(name: &str, sentences: Vec<Sentence>, standing: Option<Standing>, coach: &Coach) -> Learner {
    let delivery = prosody::delivery(&sentences);
    let (practise, next_step) = coach.advise(&sentences, &delivery);
    Learner {
        name: name.to_owned(),
        total: mean_total(&sentences),
        structure_score: standing.as_ref().map(|standing| standing.score),
        practise,
        next_step,
        delivery,
        trees: standing.map(|standing| standing.trees.svg()),
        sentences,
        ..Learner::default()
    }
}

impl Assessments {
    fn write(&self, destination: &Destination, coach: &Coach, has_reference: bool) -> Result<()> {
        let tables = [
            ("phone_scores.csv", &self.phone_scores),
            ("word_scores.csv", &self.word_scores),
            ("utterance_scores.csv", &self.utterance_scores),
            ("speaker_scores.csv", &self.speaker_scores),
            ("unknown_words.csv", &self.unknown_words),
        ];
        let (written, page) = rayon::join(
            || destination.write_tables(&tables),
            || report(&self.class, &self.learners, &coach.phrasebook().names(), has_reference),
        );
        written?;
        Ok(destination.write("report.html", page.as_bytes())?)
    }
}

/// Points each sentence at the user's own file or, `with_audio`, at a copy of that sentence alone.
fn link_audio(
    recording: &Recording,
    sentences: &mut [Sentence],
    with_audio: bool,
    destination: &Destination,
    run: &Run,
) -> Result<()> {
    let several = sentences.len() > 1 || recording.shared;
    let voice = recording.tier_speaker.as_deref().map(safe_name).unwrap_or_default();
    for (index, sentence) in sentences.iter_mut().enumerate() {
        let part = if several { format!(" {voice}{}", index + 1) } else { String::new() };
        let copy = with_audio.then(|| format!("audio/{}{part}", recording.id));
        let sound = destination.sound(recording, sentence.start..sentence.end + 0.01, copy, run)?;
        sentence.audio = sound.map(|sound| (sound.link, sound.start - sentence.start));
    }
    Ok(())
}
