use ndarray::{Array2, Axis};

use super::*;
use crate::random::{generator, normal_matrix};

const PHONES: [&str; 6] = ["a", "e", "i", "o", "u", "y"];
const WIDTH: usize = 20;

fn noise(rows: usize, seed: u64) -> Array2<f32> {
    normal_matrix(rows, WIDTH, &mut generator(seed, 0)).mapv(|value| value as f32)
}

/// `tokens` of the phones in turn, moved by an accent and by the speaker's own voice and noise.
fn speech(accent: u64, speaker: u64, tokens: usize) -> (Vec<Sound<'static>>, Array2<f32>) {
    let phones: Vec<usize> = (0..tokens).map(|token| token % PHONES.len()).collect();
    let places = 0.2 * noise(PHONES.len(), 0) + 0.04 * noise(PHONES.len(), accent);
    let features =
        places.select(Axis(0), &phones) + 0.1 * noise(1, speaker + 500) + 0.05 * noise(tokens, speaker);
    let sound = |&phone: &usize| Sound { place: PHONES[phone], triphone: ["", PHONES[phone], ""] };
    (phones.iter().map(sound).collect(), features)
}

fn reference() -> Reference {
    let (sounds, features): (Vec<_>, Vec<_>) = (20..60).map(|seed| speech(seed, seed + 1000, 60)).unzip();
    let tokens: Vec<_> = sounds.iter().flatten().map(|sound| sound.triphone).collect();
    let features =
        ndarray::concatenate(Axis(0), &features.iter().map(|frames| frames.view()).collect::<Vec<_>>());
    Reference::fit(&tokens, features.unwrap().view())
}

fn profile(accent: u64, speaker: u64, tokens: usize) -> Profile {
    let (sounds, features) = speech(accent, speaker, tokens);
    Profile::new(&sounds, features.view(), &reference()).unwrap()
}

fn apart(first: &Profile, second: &Profile) -> f64 {
    accent_distances(&[Some(first), Some(second)])[0]
}

#[test]
fn an_accent_counts_and_the_amount_of_speech_does_not() {
    let [ann, bo, brief_bo, cy] = [(1, 101, 600), (1, 102, 600), (1, 102, 60), (2, 103, 600)]
        .map(|(accent, speaker, tokens)| profile(accent, speaker, tokens));
    assert!(apart(&ann, &bo) + 0.1 < apart(&ann, &cy));
    assert!((apart(&ann, &bo) - apart(&ann, &brief_bo)).abs() < 0.03);
    assert!((ann.clarity - 1.0).abs() < 0.1);
}

#[test]
fn a_pair_does_not_depend_on_who_else_is_there_or_on_their_order() {
    let [ann, bo, cy] = [(1, 101), (2, 102), (3, 103)].map(|(accent, speaker)| profile(accent, speaker, 120));
    let all = accent_distances(&[Some(&cy), Some(&bo), None, Some(&ann)]);
    assert!((all[4] - apart(&ann, &bo)).abs() < 1e-12);
    assert!(all[1].is_nan() && all[3].is_nan() && all[5].is_nan());
}

#[test]
fn the_correlation_is_that_of_all_pairs_of_like_tokens() {
    let unknown = Reference { terms: Vec::new(), effects: Array2::zeros((0, WIDTH)) };
    let [(sounds, first), (_, second)] = [101, 102].map(|speaker| speech(1, speaker, 30));
    let [a, b] = [&first, &second].map(|features| features - &features.mean_axis(Axis(0)).unwrap());
    let products = a.dot(&b.t());
    let like = products
        .indexed_iter()
        .filter(|((row, column), _)| row % 6 == column % 6)
        .map(|(_, product)| product);
    let plain = like.sum::<f32>() / 5.0 / (a.pow2().sum() * b.pow2().sum()).sqrt();
    let [first, second] =
        [first, second].map(|features| Profile::new(&sounds, features.view(), &unknown).unwrap());
    assert!((1.0 - apart(&first, &second).powi(2) - f64::from(plain)).abs() < 5e-3);
}
