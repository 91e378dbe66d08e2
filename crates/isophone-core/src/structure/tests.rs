//! Properties of whole structures.

use ndarray::{Array1, Array2, array, s};

use super::*;
use crate::random::{Generator, generator, normal, normal_matrix};

type Labelled = Vec<(String, String, Array2<f64>)>;

/// Six phones of unlike shape in five dimensions, with `count` tokens of four frames each.
fn speaker(count: usize, generator: &mut Generator) -> Labelled {
    let mut tokens = Vec::new();
    for phone in 0..6 {
        let (centre, shape) = (
            normal_matrix(1, 5, generator) * 2.0,
            normal_matrix(5, 5, generator) * 0.3 + Array2::<f64>::eye(5),
        );
        for token in 0..count {
            let frames =
                (normal_matrix(4, 5, generator) * 0.6 + normal_matrix(1, 5, generator)).dot(&shape) + &centre;
            tokens.push((format!("p{phone}"), format!("w{}", token / 2), frames));
        }
    }
    tokens
}

fn collect(labelled: &[(String, String, Array2<f64>)], map: impl Fn(&Array2<f64>) -> Array2<f64>) -> Tokens {
    let mut tokens = Tokens::new(labelled[0].2.ncols()).keeping_frames(true);
    labelled.iter().for_each(|(phone, word, frames)| tokens.add(phone, word, map(frames).view()));
    tokens
}

fn every_number(tokens: &Tokens, recipe: Recipe) -> Vec<f64> {
    let (structure, contrasts, _) = Structure::with_contrasts(tokens, recipe);
    let half = Structure::of(tokens, Selection::SecondHalf, recipe);
    let edges =
        structure.edges.iter().chain(&half.edges).flat_map(|edge| [edge.length, edge.cautious_length]);
    edges
        .chain(
            contrasts
                .iter()
                .flat_map(|pair| [pair.low, pair.high, pair.p_value, pair.bhattacharyya, pair.pillai]),
        )
        .collect()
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
        let mapped = collect(&labelled, |frames| frames.dot(&matrix) + &shift);
        assert_same(&every_number(&collect(&labelled, Clone::clone), recipe), &every_number(&mapped, recipe));
    }
}

#[test]
fn appending_collections_equals_adding_their_tokens() {
    let labelled = speaker(9, &mut generator(1, 0));
    let mut joined = collect(&labelled[..12], Clone::clone);
    joined.append(collect(&labelled[12..], Clone::clone));
    assert_same(
        &every_number(&joined, Recipe::DEFAULT),
        &every_number(&collect(&labelled, Clone::clone), Recipe::DEFAULT),
    );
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
        tokens.add("two", "", array![[normal(&mut generator) + [3.0, -3.0][index % 2]]].view());
        tokens.add("one", "", array![[normal(&mut generator)]].view());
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

/// The first contrast of eight spherical phones, the first of which is moved by `gap` along one axis.
fn simulated(gap: f64, count: usize, dimensions: usize, generator: &mut Generator) -> (f64, Contrast) {
    let mut tokens = Tokens::new(dimensions);
    for index in 0..8 * count {
        let mut frames = normal_matrix(3, dimensions, generator) * 0.3f64.sqrt()
            + normal_matrix(1, dimensions, generator) * 0.7f64.sqrt();
        frames.slice_mut(s![.., 0]).mapv_inplace(|value| if index % 8 == 0 { value + gap } else { value });
        tokens.add(&(index % 8).to_string(), "", frames.view());
    }
    let (structure, contrasts, _) = Structure::with_contrasts(&tokens, Recipe::DEFAULT);
    (structure.edges[0].length, contrasts[0])
}

#[test]
fn intervals_cover_and_mergers_are_seldom_rejected() {
    let mut generator = generator(3, 0);
    for (count, dimensions) in [(5, 2), (10, 12), (30, 12), (30, 2)] {
        let covers = |_: &usize| {
            let (_, contrast) = simulated(8f64.sqrt() * 0.8, count, dimensions, &mut generator);
            (contrast.low..contrast.high).contains(&0.8)
        };
        let coverage = (0..2000).filter(covers).count() as f64 / 2000.0;
        assert!(
            (0.92..=0.98).contains(&coverage),
            "{coverage} with {count} tokens in {dimensions} dimensions"
        );
        let mergers: Vec<_> = (0..600).map(|_| simulated(0.0, count, dimensions, &mut generator)).collect();
        assert!(mergers.iter().filter(|(_, contrast)| contrast.p_value < 0.05).count() <= 42);
        assert!(mergers.iter().filter(|(distance, _)| *distance < 0.15).count() > 300);
    }
}

#[test]
fn what_cannot_be_estimated_is_nan_and_has_a_reason() {
    let mut labelled = speaker(8, &mut generator(4, 0));
    labelled.truncate(41);
    let (structure, contrasts, _) =
        Structure::with_contrasts(&collect(&labelled, Clone::clone), Recipe::DEFAULT);
    let with_lone_token = pair_index(6, 0, 5);
    assert!(structure.edges[with_lone_token].length > 0.0);
    assert!(contrasts[with_lone_token].low.is_nan() && contrasts[with_lone_token].p_value.is_nan());

    let flattened = collect(&labelled, |frames| frames * array![1.0, 1.0, 0.0, 1.0, 1.0] + 0.1);
    let (structure, contrasts, failure) = Structure::with_contrasts(&flattened, Recipe::DEFAULT);
    assert_eq!(failure, Some(StructureError::Constant(2)));
    assert!(
        structure.edges[0].length.is_nan()
            && contrasts[0].pillai.is_nan()
            && contrasts[0].bhattacharyya.is_nan()
    );
}

#[test]
fn speakers_are_compared_on_shared_phones_by_equation_four() {
    let mut generator = generator(5, 0);
    let recipe = Recipe { method: Estimator::Paper, mixtures: 1 };
    let structures: Vec<Structure> = (0..30)
        .map(|index| collect(&speaker(8, &mut generator)[..48 - 8 * (index % 2)], Clone::clone))
        .map(|tokens| Structure::of(&tokens, Selection::All, recipe))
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
