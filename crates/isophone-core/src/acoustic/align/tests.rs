//! The search on made-up scores, in which the truth is known.

use std::ops::Range;

use ndarray::{Array2, s};
use rand::RngExt;

use super::alignment::{AlignedWord, Alignment};
use super::graph::Graph;
use super::passes::{AlignmentError, Located, Scrutiny, locate};
use super::scores::Scores;
use super::search::best_path;
use super::text::{Phrase, Text};
use crate::acoustic::network::classifier::{STRAY_SPEECH, UNKNOWN_SOUND};
use crate::acoustic::network::input::BANDS;
use crate::acoustic::phones::{
    Class, OTHER, Phone, SILENCE, STATES_PER_PHONE, Variants, class_count, classes_of,
};
use crate::random::{Generator, generator};

const PHONES: usize = 30;

fn random_words(count: usize, random: &mut Generator) -> Vec<Variants> {
    let word = |_| {
        let first = random.random_range(0..PHONES);
        let steps: Vec<usize> = (0..4).map(|_| random.random_range(1..7)).collect();
        let phones: Vec<Phone> =
            (0..4).map(|at| ((first + steps[..at].iter().sum::<usize>()) % PHONES) as Phone).collect();
        vec![phones.clone().into(), vec![phones[1], phones[0], phones[3]].into()]
    };
    (0..count).map(word).collect()
}

/// Noisy scores for one reading of some words, and where each was said.
fn reading(words: &[Variants], noise: f32, random: &mut Generator) -> (Array2<f32>, Vec<AlignedWord>) {
    let (mut truth, mut classes) = (Vec::new(), Vec::new());
    for (word, variants) in words.iter().enumerate() {
        classes.extend(vec![0; 25 * usize::from(random.random_bool(0.3))]);
        let variant = usize::from(random.random_bool(0.1)).min(variants.len() - 1);
        let say = |&phone: &Phone| {
            let start = classes.len();
            classes_of(phone).for_each(|class| classes.extend(vec![class; random.random_range(2..5)]));
            start..classes.len()
        };
        truth.push(AlignedWord { word, variant, phones: variants[variant].phones.iter().map(say).collect() });
    }
    let score = |(frame, class): (usize, usize)| match class as Class {
        _ if class == classes[frame] => 0.0,
        SILENCE => STRAY_SPEECH,
        OTHER => {
            if classes[frame] == 0 {
                -0.1
            } else {
                UNKNOWN_SOUND
            }
        }
        _ => random.random_range(-noise..noise) - 7.0,
    };
    (Array2::from_shape_fn((classes.len(), class_count(PHONES)), score), truth)
}

fn located(text: &Text, rows: &Array2<f32>) -> Result<Located, AlignmentError> {
    let scores = Scores::new(rows.nrows(), rows.ncols(), |frames| rows.slice(s![frames, ..]).to_owned());
    locate(text, Array2::zeros((rows.nrows(), BANDS)).view(), &scores, PHONES, Scrutiny::Strict)
}

fn spans(words: &[AlignedWord]) -> Vec<Range<usize>> {
    words.iter().map(AlignedWord::frames).collect()
}

/// The ways into each state with their costs, those that skip phrases too. The last row is for the end of the text.
fn plain_links(graph: &Graph) -> Vec<Vec<(usize, f32)>> {
    let mut links: Vec<_> = (0..graph.classes.len())
        .map(|state| vec![(state, 0.0), (state.saturating_sub(1), graph.chain_costs[state])])
        .collect();
    let ways_to = |node: usize| -> Vec<(usize, f32)> {
        let from = |earlier: usize| {
            let skipped = graph.nodes[earlier..node].iter().map(|node| node.gate.as_ref().unwrap().skip_cost);
            let cost = if earlier < node { graph.skip_opening_cost + skipped.sum::<f32>() } else { 0.0 };
            graph.nodes[earlier].exits.clone().map(move |exit| (graph.exits[exit as usize] as usize, cost))
        };
        (0..=node).flat_map(from).collect()
    };
    for (index, node) in graph.nodes.iter().enumerate() {
        for head in node.heads.clone().map(|head| &graph.heads[head as usize]) {
            links[head.state as usize]
                .extend(ways_to(index).into_iter().map(|(from, cost)| (from, cost + head.cost)));
        }
    }
    links.push(ways_to(graph.nodes.len() - 1));
    links
}

#[test]
fn the_path_scores_as_well_as_that_of_a_plain_search() {
    for seed in 0..6 {
        let mut random = generator(seed, 0);
        let words = random_words(9, &mut random);
        let (rows, _) = reading(&[&words[..2], &words[4..]].concat(), 9.0, &mut random);
        let text = Text::plain(words[..7].to_vec());
        let graph = if seed % 2 == 0 { Graph::tolerant(&text) } else { Graph::forced(&text.words, 0..7) };
        let links = plain_links(&graph);
        let best_way = |state: usize, scores: &[f32]| {
            links[state].iter().map(|&(from, cost)| scores[from] - cost).fold(f32::NEG_INFINITY, f32::max)
        };
        let only = |state: usize, score: f32| {
            (0..graph.classes.len())
                .map(|at| if at == state { score } else { f32::NEG_INFINITY })
                .collect::<Vec<_>>()
        };
        let path =
            best_path(&graph, rows.nrows(), &[], |frames| rows.slice(s![frames, ..]).to_owned()).unwrap();
        let (mut all, mut along) = (only(0, 0.0), only(0, 0.0));
        for (row, state) in rows.rows().into_iter().zip(path) {
            let heard = |state: usize, scores: &[f32]| {
                best_way(state, scores) + row[usize::from(graph.classes[state])]
            };
            all = (0..all.len()).map(|state| heard(state, &all)).collect();
            along = only(state as usize, heard(state as usize, &along));
        }
        assert!((best_way(all.len(), &all) - best_way(all.len(), &along)).abs() < 0.05);
    }
}

#[test]
fn a_long_reading_is_recovered_though_minutes_are_unsaid_and_unwritten() {
    let mut random = generator(7, 0);
    let spoken = random_words(1500, &mut random);
    let (rows, truth) = reading(&spoken, 1.0, &mut random);
    let written =
        [&spoken[..200], &random_words(900, &mut random), &spoken[200..600], &spoken[1000..]].concat();
    let found = located(&Text::plain(written), &rows).unwrap();
    assert_eq!(spans(&found.alignment.words), spans(&[&truth[..600], &truth[1000..]].concat()));
    assert_eq!(found.unsaid, (200..1100).collect::<Vec<_>>());
    assert_eq!(found.unwritten, std::slice::from_ref(&(truth[600].frames().start..truth[999].frames().end)));
    assert!(found.stretches.len() > 10 && found.confidences.iter().all(|&confidence| confidence > 0.9));
}

#[test]
fn one_unsaid_word_and_a_restart_leave_the_others_in_place() {
    let mut random = generator(2, 0);
    let words = random_words(12, &mut random);
    let (rows, truth) = reading(&[&words[..3], &words[4..9], &words[7..]].concat(), 1.0, &mut random);
    let found = located(&Text::plain(words), &rows).unwrap();
    assert_eq!((found.unsaid, found.unwritten.len()), (vec![3], 1));
    assert_eq!(spans(&found.alignment.words[..6]), spans(&truth[..6]));
    assert_eq!(spans(&found.alignment.words[8..]), spans(&truth[10..]));
}

#[test]
fn the_audio_chooses_a_reading_and_markup_is_not_reported() {
    let mut random = generator(3, 0);
    let words = random_words(7, &mut random);
    let (rows, _) = reading(&[&words[..1], &words[3..5], &words[6..]].concat(), 1.0, &mut random);
    let readings = [vec![(0, 1)], vec![(1, 3), (3, 5)], vec![(5, 6), (6, 6)], vec![(6, 7)]];
    let phrases = readings.map(|runs| Phrase {
        readings: runs.into_iter().map(|(start, end)| start..end).collect(),
        expected: None,
    });
    let found = located(&Text { words, phrases: phrases.to_vec(), blends: Vec::new() }, &rows).unwrap();
    assert_eq!(found.alignment.words.iter().map(|said| said.word).collect::<Vec<_>>(), [0, 3, 4, 6]);
    assert!(found.unsaid.is_empty());
}

#[test]
fn a_time_says_which_of_two_sayings_is_meant() {
    let mut random = generator(4, 0);
    let mut words = random_words(40, &mut random);
    words.iter_mut().for_each(|variants| variants.truncate(1));
    let (once, truth) = reading(&words, 1.0, &mut random);
    let rows = ndarray::concatenate![ndarray::Axis(0), once, once];
    for offset in [0, once.nrows()] {
        let mut text = Text::plain(words[10..20].to_vec());
        text.phrases.iter_mut().for_each(|phrase| {
            phrase.expected = Some(offset + truth[10].frames().start..offset + truth[19].frames().end)
        });
        assert_eq!(
            located(&text, &rows).unwrap().alignment.words[0].frames().start,
            offset + truth[10].frames().start
        );
    }
}

#[test]
fn another_text_is_refused() {
    let mut random = generator(5, 0);
    for count in [2, 10, 200] {
        let (rows, _) = reading(&random_words(count, &mut random), 1.0, &mut random);
        assert_eq!(
            located(&Text::plain(random_words(count, &mut random)), &rows),
            Err(AlignmentError::Mismatch)
        );
    }
}

#[test]
fn a_forced_text_is_placed_whenever_there_are_enough_frames() {
    let words = random_words(100, &mut generator(6, 0));
    let silence = |frames: Range<usize>| {
        Array2::from_shape_fn((frames.len(), class_count(PHONES)), |(_, class)| -(class as f32))
    };
    let fewest = 100 * 3 * STATES_PER_PHONE;
    assert_eq!(Alignment::forced(&words, 0..100, fewest, silence).unwrap().words.len(), 100);
    assert_eq!(Alignment::forced(&words, 0..100, fewest - 1, silence), None);
}
