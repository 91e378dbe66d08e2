use ndarray::{Array2, ArrayView1, s};

use super::*;
use crate::intrinsic::testing::noise;

fn cost(a: ArrayView1<f32>, b: ArrayView1<f32>, metric: Metric) -> f32 {
    match metric {
        Metric::Cosine => 1.0 - a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt(),
        Metric::Euclidean => (&a - &b).pow2().sum(),
    }
}

fn plain_total(a: &Array2<f32>, b: &Array2<f32>, metric: Metric) -> f32 {
    let mut table = Array2::from_elem((a.nrows() + 1, b.nrows() + 1), f32::INFINITY);
    table[[0, 0]] = 0.0;
    for i in 0..a.nrows() {
        for j in 0..b.nrows() {
            let best = table[[i, j]].min(table[[i + 1, j]]).min(table[[i, j + 1]]);
            table[[i + 1, j + 1]] = best + cost(a.row(i), b.row(j), metric);
        }
    }
    table[[a.nrows(), b.nrows()]]
}

fn sequences() -> Vec<Array2<f32>> {
    (0..21).map(|index| noise(1 + index * 7 % 23, 5, index as u64)).collect()
}

#[test]
fn distances_equal_the_plain_recurrence() {
    let sequences = sequences();
    let views: Vec<_> = sequences.iter().map(|array| array.view()).collect();
    for metric in [Metric::Cosine, Metric::Euclidean] {
        let all = pairwise(&views, metric).unwrap();
        let templates = Templates::new(&views, metric).unwrap();
        for (i, a) in sequences.iter().enumerate() {
            assert_eq!(templates.distances(a.view()).unwrap(), all.row(i).to_vec());
            assert_eq!(all[[i, i]], 0.0);
            for (j, b) in sequences.iter().enumerate().filter(|&(j, _)| j != i) {
                let total = plain_total(a, b, metric);
                let expected = match metric {
                    Metric::Cosine => total / (a.nrows() + b.nrows()) as f32,
                    Metric::Euclidean => total.sqrt(),
                };
                assert!((all[[i, j]] - expected).abs() < 1e-4, "{metric:?} {i} {j}");
            }
        }
    }
}

#[test]
fn dot_products_give_the_same_cosine_distances() {
    let sequences = sequences();
    let views: Vec<_> = sequences.iter().map(|array| array.view()).collect();
    let errors = pairwise_cosines(&views).unwrap() - pairwise(&views, Metric::Cosine).unwrap();
    assert!(errors.iter().all(|error| error.abs() < 1e-5));
}

#[test]
fn a_path_costs_the_distance() {
    let sequences = sequences();
    let views: Vec<_> = sequences.iter().map(|array| array.view()).collect();
    let query = noise(9, 5, 99);
    let paths = Templates::new(&views, Metric::Euclidean).unwrap().paths(query.view()).unwrap();
    for (template, path) in sequences.iter().zip(paths) {
        let total: f32 =
            path.iter().map(|&(i, j)| cost(query.row(i), template.row(j), Metric::Euclidean)).sum();
        assert!((total / plain_total(&query, template, Metric::Euclidean) - 1.0).abs() < 1e-5);
    }
}

#[test]
fn a_stretched_copy_is_found_where_it_lies() {
    let frames = noise(40, 6, 1);
    let values = frames.as_slice().unwrap();
    let query = [11, 12, 12, 13, 15, 16];
    let stretches = [(20..40).collect(), (5..20).collect()];
    let found = occurrences(|index| &values[index * 6..][..6], &query, &stretches, 0.25);
    assert_eq!(found[1].positions, [6, 7, 7, 8, 10, 11]);
    assert_eq!(found[1].cost, 0.5);
    assert!(found[0].cost > 1.0);
}

#[test]
fn unusable_sequences_are_refused() {
    let good = noise(4, 3, 0);
    let refusal =
        |other: ArrayView2<f32>| pairwise(&[good.view(), other.view()], Metric::Cosine).unwrap_err();
    assert_eq!(refusal(good.slice(s![..0, ..])), DtwError::Empty { frames: 0, width: 3 });
    assert_eq!(refusal(good.slice(s![.., ..2])), DtwError::Width { found: 2, expected: 3 });
    assert_eq!(refusal(Array2::from_elem((2, 3), f32::NAN).view()), DtwError::NotFinite);
}
