//! What a teacher is told of a whole class.

use std::collections::BTreeMap;

use isophone_core::feedback::{Advice, ClassSummary, Failure, Learner, Lesson, Topic};
use isophone_io::corpus::Speaker;
use isophone_io::{Problem, counted};

const MOST_LESSONS: usize = 5;
/// Advice is a lesson for the class if two learners need it, and this share of all.
const LEAST_SHARE: f64 = 0.1;

/// Gives each problem to the learners whose recording or folder it is in, and returns the rest.
pub(super) fn share_out<'a>(
    problems: Vec<Problem>,
    speakers: impl Iterator<Item = &'a Speaker>,
    learners: &mut [Learner],
) -> Vec<Failure> {
    let mut owners = BTreeMap::<&str, Vec<usize>>::new();
    for (place, speaker) in speakers.enumerate() {
        let names = speaker.recordings.iter().map(|recording| &recording.id).chain([&speaker.name]);
        names.for_each(|name| owners.entry(name).or_default().push(place));
    }
    owners.values_mut().for_each(Vec::dedup);
    let mut rest = Vec::new();
    for Problem { file, problem } in problems {
        let places = owners.get(file.as_str()).or_else(|| owners.get(file.rsplit_once('/')?.0));
        let failure = Failure { file, reason: problem };
        match places {
            Some(places) => places.iter().for_each(|&place| learners[place].failures.push(failure.clone())),
            None => rest.push(failure),
        }
    }
    rest
}

pub(super) fn summarise(learners: &[Learner], failures: Vec<Failure>) -> ClassSummary {
    let assessed: usize = learners.iter().map(Learner::assessed_sentences).sum();
    let skipped = learners.iter().map(Learner::all_sentences).sum::<usize>() - assessed;
    let totals: Vec<f32> = learners.iter().filter_map(|learner| learner.total).collect();
    let mut findings = vec![format!(
        "{} and {} were assessed.",
        counted(learners.len(), "learner"),
        counted(assessed, "sentence")
    )];
    if totals.len() > 1 {
        let mean = totals.iter().sum::<f32>() / totals.len() as f32;
        let [low, high] = [f32::min, f32::max].map(|pick| totals.iter().copied().fold(mean, pick));
        findings.push(format!("The mean score is {mean:.1} of 10, from {low:.1} to {high:.1}."));
    }
    if skipped > 0 {
        findings.push(format!(
            "{} could not be assessed; each learner's page says why.",
            counted(skipped, "sentence")
        ));
    }
    ClassSummary { findings, lessons: lessons(learners), failures }
}

fn lessons(learners: &[Learner]) -> Vec<Lesson> {
    let mut needs = BTreeMap::<(Topic, Option<&String>), Vec<(usize, &Advice)>>::new();
    for (place, learner) in learners.iter().enumerate() {
        for advice in &learner.practise {
            needs.entry((advice.topic, advice.phone.as_ref())).or_default().push((place, advice));
        }
    }
    let lesson = |need: Vec<(usize, &Advice)>| {
        // The drill is that of the commonest way to get it wrong.
        let alike = |advice: &Advice| need.iter().filter(|(_, other)| other.heard == advice.heard).count();
        let typical = need.iter().map(|&(_, advice)| advice);
        let typical = typical.max_by_key(|advice| (!advice.minimal_pairs.is_empty(), alike(advice)))?;
        Some(Lesson {
            advice: Advice { finding: String::new(), examples: Vec::new(), ..typical.clone() },
            learners: need.iter().map(|&(place, _)| place).collect(),
        })
    };
    let is_shared = |count: usize| count > 1 && count as f64 >= LEAST_SHARE * learners.len() as f64;
    let mut lessons: Vec<Lesson> =
        needs.into_values().filter(|need| is_shared(need.len())).filter_map(lesson).collect();
    lessons.sort_by_key(|lesson| std::cmp::Reverse(lesson.learners.len()));
    lessons.truncate(MOST_LESSONS);
    lessons
}
