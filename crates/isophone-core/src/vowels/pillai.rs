//! The Pillai score of two vowels on F1 and F2, as a one-way MANOVA gives it.

use super::cloud::Scatter;

/// From 0 for vowels that overlap wholly to 1, or NaN with too few tokens to tell.
///
/// With `H` the scatter between the vowels and `E` that within them, it is `trace(H (H + E)⁻¹)`. Its mean with no
/// contrast is `2 / (n − 1)` for `n` tokens in all.
pub fn pillai(a: &Scatter, b: &Scatter) -> f64 {
    if a.count.min(b.count) < 2 {
        return f64::NAN;
    }
    let weight = (a.count * b.count) as f64 / (a.count + b.count) as f64;
    let [x, y] = [0, 1].map(|number| a.mean[number] - b.mean[number]);
    let between = [x * x, x * y, y * y].map(|product| weight * product);
    let [first, both, second] = [0, 1, 2].map(|at| between[at] + a.products[at] + b.products[at]);
    let determinant = first * second - both * both;
    match determinant > 1e-12 * first * second {
        true => (between[0] * second - 2.0 * between[1] * both + between[2] * first) / determinant,
        false => f64::NAN,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{generator, normal};

    #[test]
    fn the_score_is_at_chance_with_no_contrast_and_near_one_with_a_clear_one() {
        let mut generator = generator(5, 0);
        let mut draw = |count: usize, f1: f64| {
            let token = |_| [f1 + 40.0 * normal(&mut generator), 1500.0 + 150.0 * normal(&mut generator)];
            Scatter::of(&(0..count).map(token).collect::<Vec<_>>())
        };
        let mean = (0..2000).map(|_| pillai(&draw(8, 500.0), &draw(13, 500.0))).sum::<f64>() / 2000.0;
        assert!((mean - 2.0 / 20.0).abs() < 0.006, "{mean}");
        assert!(pillai(&draw(20, 300.0), &draw(20, 800.0)) > 0.95);
        assert!(pillai(&draw(1, 300.0), &draw(20, 800.0)).is_nan());
    }
}
