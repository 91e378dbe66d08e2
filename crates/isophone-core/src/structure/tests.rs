//! Properties of whole structures.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, array};

use super::*;
use crate::random::{Generator, generator, normal, normal_matrix};

#[derive(Clone, Default)]
struct Said {
    phone: String,
    word: String,
    next: String,
    duration: Option<f64>,
    frames: Array2<f64>,
}

/// Six phones of unlike shape in five dimensions, with `count` tokens of four frames each.
fn speaker(count: usize, generator: &mut Generator) -> Vec<Said> {
    let mut tokens = Vec::new();
    for phone in 0..6 {
        let centre = normal_matrix(1, 5, generator) * 2.0;
        let shape = normal_matrix(5, 5, generator) * 0.3 + Array2::<f64>::eye(5);
        for token in 0..count {
            let frames =
                (normal_matrix(4, 5, generator) * 0.6 + normal_matrix(1, 5, generator)).dot(&shape) + &centre;
            let (word, next) = (token / 2, (token / 2 + phone) % 3);
            tokens.push(Said {
                phone: format!("p{phone}"),
                word: format!("w{word}"),
                next: format!("n{next}"),
                duration: Some(normal(generator).exp()),
                frames: frames + next as f64 + (word * word % 5) as f64 / 2.0,
            });
        }
    }
    tokens
}

fn mapped(tokens: &[Said], map: impl Fn(&Array2<f64>) -> Array2<f64>) -> Vec<Said> {
    tokens.iter().map(|token| Said { frames: map(&token.frames), ..token.clone() }).collect()
}

fn with_speech<T>(tokens: &[Said], recipe: Recipe, measure: impl Fn(Speech) -> T) -> T {
    let mut counts = BTreeMap::new();
    tokens.iter().for_each(|token| *counts.entry(token.phone.clone()).or_insert(0) += 1);
    let categories: Vec<Category> =
        counts.into_iter().map(|(name, count)| Category::whole(name, count)).collect();
    let paths: Vec<_> =
        tokens.iter().map(|token| path(token.frames.view(), 0.0..token.frames.nrows() as f64)).collect();
    let observations = tokens.iter().zip(&paths).map(|(token, path)| Observation {
        category: categories.partition_point(|category| category.name < token.phone),
        previous: "",
        next: &token.next,
        word: &token.word,
        path,
        duration: token.duration.unwrap_or(f64::NAN),
        frames: token.frames.view(),
    });
    measure(Speech { categories: &categories, tokens: &observations.collect::<Vec<_>>(), recipe })
}

fn system(tokens: &[Said]) -> System {
    with_speech(tokens, Recipe::DEFAULT, |speech| speech.system(true))
}

fn every_number(speech: Speech) -> Vec<f64> {
    let (system, half) = (speech.system(true), speech.structure(Selection::SecondHalf));
    let edges =
        system.structure.edges.iter().chain(&half.edges).flat_map(|edge| [edge.length, edge.cautious_length]);
    let contrasts =
        system.contrasts.iter().flat_map(|&Contrast { estimate, bhattacharyya, pillai, .. }| {
            [estimate.square, estimate.low, estimate.high, estimate.p_value, bhattacharyya, pillai]
        });
    edges.chain(contrasts).collect()
}

#[track_caller]
fn assert_same(left: &[f64], right: &[f64]) {
    assert!(left[0].is_finite() && left.len() == right.len());
    for (left, right) in left.iter().zip(right) {
        assert!((left - right).abs() < 1e-8 || (left.is_nan() && right.is_nan()), "{left} and {right}");
    }
}

#[test]
fn no_affine_map_changes_any_number() {
    let cases = [
        (Estimator::Corrected, 1, 9),
        (Estimator::Corrected, 1, 4),
        (Estimator::Corrected, 1, 1),
        (Estimator::Paper, 1, 9),
        (Estimator::Corrected, 2, 40),
        (Estimator::Paper, 3, 40),
    ];
    for (seed, (method, mixtures, count)) in cases.into_iter().enumerate() {
        let mut generator = generator(seed as u64, 0);
        let (labelled, recipe) = (speaker(count, &mut generator), Recipe { method, mixtures });
        let matrix = (normal_matrix(5, 5, &mut generator) + Array2::<f64>::eye(5) * 3.0) * 40.0;
        let shift = normal_matrix(1, 5, &mut generator) * 1000.0;
        let moved = mapped(&labelled, |frames| frames.dot(&matrix) + &shift);
        assert_same(
            &with_speech(&labelled, recipe, every_number),
            &with_speech(&moved, recipe, every_number),
        );
    }
}

#[test]
fn appending_collections_equals_adding_their_tokens() {
    let collect = |said: &[Said]| {
        let mut tokens = Tokens::new(5);
        said.iter().for_each(|token| tokens.add(&token.phone, token.frames.view()));
        tokens
    };
    let labelled = speaker(9, &mut generator(1, 0));
    let mut joined = collect(&labelled[..12]);
    joined.append(collect(&labelled[12..]));
    let [joined, whole] = [joined, collect(&labelled)]
        .map(|tokens| Structure::of(&tokens, Selection::FirstHalf, Recipe::DEFAULT).matrix());
    assert_same(joined.as_slice().unwrap(), whole.as_slice().unwrap());
}

#[test]
fn the_distance_in_one_dimension_is_the_textbook_formula() {
    let gaussian = |mean, variance| Gaussian { mean: array![mean], covariance: array![[variance]] };
    let distances = bhattacharyya_matrix(&[gaussian(0.0, 1.0), gaussian(3.0, 4.0), gaussian(1.0, 0.0)]);
    assert!((distances[[1, 0]] - (9.0 / 20.0 + 0.5 * 1.25f64.ln())).abs() < 1e-12);
    assert!(distances[[0, 2]].is_nan() && distances[[1, 1]] == 0.0);
}

#[test]
fn a_mixture_finds_the_integral_that_one_gaussian_misses() {
    // One phone has two lumps at ±3, and the other one lump between them.
    let (mut generator, mut tokens) = (generator(2, 0), Tokens::new(1).keeping_frames(true));
    for index in 0..3000 {
        tokens.add("two", array![[normal(&mut generator) + [3.0, -3.0][index % 2]]].view());
        tokens.add("one", array![[normal(&mut generator)]].view());
    }
    let density = |x: f64| (-x * x / 2.0).exp() / std::f64::consts::TAU.sqrt();
    let overlap = |x: f64| (density(x) * (density(x - 3.0) + density(x + 3.0)) / 2.0).sqrt();
    let exact = -(Array1::range(-10.0, 10.0, 0.01).mapv(overlap).sum() * 0.01).ln();
    let edge = |mixtures| {
        Structure::of(&tokens, Selection::All, Recipe { method: Estimator::Paper, mixtures }).edges[0].length
    };
    assert!(
        (edge(2) - exact).abs() < 0.05 && (edge(1) - exact).abs() > 0.4,
        "{} {} {exact}",
        edge(1),
        edge(2)
    );
}

/// The first contrast of four spherical phones, after `change` has seen each token's phone and number.
fn simulated(
    count: usize,
    dimensions: usize,
    generator: &mut Generator,
    change: impl Fn(usize, usize, &mut Said),
) -> Contrast {
    let token = |index: usize| {
        let frames = normal_matrix(1, dimensions, generator);
        let mut token = Said { phone: (index % 4).to_string(), frames, ..Said::default() };
        change(index % 4, index / 4, &mut token);
        token
    };
    system(&(0..4 * count).map(token).collect::<Vec<_>>()).contrasts[0]
}

fn apart(distance: f64) -> impl Fn(usize, usize, &mut Said) {
    move |phone, _, token| token.frames[[0, 0]] += if phone == 0 { 8f64.sqrt() * distance } else { 0.0 }
}

fn share(trials: usize, mut holds: impl FnMut() -> bool) -> f64 {
    (0..trials).filter(|_| holds()).count() as f64 / trials as f64
}

#[test]
fn squares_are_unbiased_and_intervals_cover() {
    let mut generator = generator(3, 0);
    for (count, dimensions) in [(5, 2), (10, 12), (30, 12), (30, 2)] {
        let found: Vec<Estimate> =
            (0..1500).map(|_| simulated(count, dimensions, &mut generator, apart(0.8)).estimate).collect();
        let coverage = found.iter().filter(|estimate| (estimate.low..estimate.high).contains(&0.8)).count()
            as f64
            / 1500.0;
        let mean = found.iter().map(|estimate| estimate.square).sum::<f64>() / 1500.0;
        assert!(
            (0.92..=0.985).contains(&coverage) && (mean - 0.64).abs() < 0.05,
            "{coverage} {mean} with {count} in {dimensions}"
        );
    }
}

#[test]
fn a_merger_is_called_merged_only_on_enough_tokens_and_seldom_rejected() {
    let mut generator = generator(6, 0);
    let mut merger = |count| simulated(count, 12, &mut generator, apart(0.0));
    assert!(share(3000, || merger(10).estimate.p_value < 0.05) < 0.07);
    assert!(share(200, || merger(40).verdict == Some(Verdict::Merged)) > 0.9);
    assert_eq!(share(50, || merger(8).verdict == Some(Verdict::Merged)), 0.0);
    let mut verdict = |distance| simulated(300, 2, &mut generator, apart(distance)).verdict;
    assert_eq!([verdict(0.3), verdict(1.0)], [Some(Verdict::Close), Some(Verdict::Distinct)]);
}

#[test]
fn neighbours_and_repeated_words_make_no_contrast() {
    let mut generator = generator(7, 0);
    let mostly_before_l = |phone: usize, number: usize, token: &mut Said| {
        let is_before_l = (phone == 0) != number.is_multiple_of(6);
        token.next = if is_before_l { "l" } else { ["t", "k"][number % 2] }.to_owned();
        token.frames += if is_before_l { 1.5 } else { 0.0 };
    };
    assert!(share(200, || simulated(30, 4, &mut generator, mostly_before_l).estimate.p_value < 0.05) < 0.07);
    let in_few_words = || {
        let effects = normal_matrix(24, 4, &mut generator);
        let in_words = |phone: usize, number: usize, token: &mut Said| {
            token.word = format!("{phone} {}", number % 6);
            token.frames += &effects.row(6 * phone + number % 6);
        };
        simulated(30, 4, &mut generator, in_words).estimate.p_value < 0.05
    };
    assert!(share(300, in_few_words) < 0.11);
}

#[test]
fn a_repeated_minimal_pair_is_judged_on_its_repetitions() {
    let mut generator = generator(8, 0);
    for (distance, verdict) in [(0.0, Verdict::Merged), (1.0, Verdict::Distinct)] {
        let in_one_word = |phone: usize, number: usize, token: &mut Said| {
            (token.word, token.next) = (phone.to_string(), "t".to_owned());
            apart(distance)(phone, number, token);
        };
        assert!(share(50, || simulated(25, 4, &mut generator, in_one_word).verdict == Some(verdict)) > 0.8);
    }
}

#[test]
fn direction_alone_or_length_alone_is_a_contrast() {
    let mut generator = generator(9, 0);
    let noise = normal_matrix(80, 2, &mut generator);
    let gliding = |phone: usize, number: usize, token: &mut Said| {
        let rise =
            (&noise.row(4 * number + phone) + if phone == 0 { 3.0 } else { -3.0 }) * array![[-1.0], [1.0]];
        token.frames = &token.frames + &rise;
    };
    let long = |phone: usize, _, token: &mut Said| token.duration = Some(if phone == 0 { 0.2 } else { 0.1 });
    for contrast in [simulated(20, 2, &mut generator, gliding), simulated(20, 2, &mut generator, long)] {
        assert!(contrast.verdict == Some(Verdict::Distinct) && contrast.pillai < 0.3, "{contrast:?}");
    }
}

#[test]
fn a_length_mark_directs_the_test_to_duration() {
    let mut generator = generator(10, 0);
    let mut found = |names: [&str; 2], ratio: f64| {
        let is_found = || {
            let noise = normal_matrix(4, 12, &mut generator);
            let timed = |phone: usize, number: usize, token: &mut Said| {
                token.phone = [names[0], names[1], "x", "y"][phone].to_owned();
                token.duration =
                    Some((0.3 * noise[[phone, number]]).exp() * if phone == 1 { ratio } else { 1.0 });
            };
            simulated(12, 14, &mut generator, timed).estimate.p_value < 0.05
        };
        share(300, is_found)
    };
    assert!(found(["a", "aː"], 1.5) > found(["a", "b"], 1.5) + 0.2 && found(["a", "aː"], 1.0) < 0.08);
}

#[test]
fn what_cannot_be_estimated_is_nan_and_has_a_reason() {
    let labelled = &speaker(8, &mut generator(4, 0))[..41];
    let lone = system(labelled).contrasts[pair_index(6, 0, 5)];
    assert!(lone.estimate.distance > 0.0 && lone.estimate.low.is_nan() && lone.estimate.p_value.is_nan());
    assert_eq!(lone.verdict, Some(Verdict::Unclear));

    let flattened = system(&mapped(labelled, |frames| frames * array![1.0, 1.0, 0.0, 1.0, 1.0] + 0.1));
    assert!(flattened.failure.is_some_and(|failure| failure.contains("dimension 3 never varies")));
    let first = flattened.contrasts[0];
    assert!(first.estimate.distance.is_nan() && first.pillai.is_nan() && first.bhattacharyya.is_nan());
}

#[test]
fn speakers_are_compared_on_shared_phones_by_equation_four() {
    let mut generator = generator(5, 0);
    let recipe = Recipe { method: Estimator::Paper, mixtures: 1 };
    let structures: Vec<Structure> = (0..30)
        .map(|index| {
            with_speech(&speaker(8, &mut generator)[..48 - 8 * (index % 2)], recipe, |speech| {
                speech.structure(Selection::All)
            })
        })
        .collect();
    let mut compared = 0;
    compare_pairs(
        &structures.iter().collect::<Vec<_>>(),
        |_, _| true,
        |a, b, comparison| {
            let shared = structures[a].phones.len().min(structures[b].phones.len());
            let [first, second] = [a, b].map(|index| {
                let matrix = structures[index].matrix();
                pairs(shared).map(|pair| matrix[pair]).collect::<Array1<f64>>()
            });
            let distance = (&first - &second).powi(2).sum().sqrt() / shared as f64;
            let [first, second] = [first, second].map(|edges| &edges - edges.mean().unwrap());
            let correlation = first.dot(&second) / (first.dot(&first) * second.dot(&second)).sqrt();
            let slope = first.dot(&second) / second.dot(&second);
            assert_same(
                &[distance, correlation, slope],
                &[comparison.distance, comparison.correlation, comparison.slope],
            );
            compared += 1;
        },
    );
    assert_eq!(compared, 435);
    assert!(structures[0].compare(&Structure::mean(&[&structures[0]; 3])).distance < 1e-12);
}
