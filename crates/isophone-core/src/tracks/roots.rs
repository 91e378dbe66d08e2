//! From an autocorrelation to the poles of its all-pole model, one frame in each vector lane.
//!
//! Levinson's recursion gives the polynomial, and Aberth's iteration its roots. Only the roots above the real
//! axis are sought, each standing for its conjugate too. Where the polynomial has real roots, the spare guesses
//! never settle, and that tells them apart.

use pulp::Simd;

use crate::simd::Vector;

pub(super) const MOST_PAIRS: usize = 6;
pub(super) const MOST_TERMS: usize = 2 * MOST_PAIRS + 1;
/// The same for every frame, so that a frame's result does not depend on its neighbours in the lanes.
const ROUNDS: usize = 6;
const FIRST_RADIUS: f32 = 0.92;
/// The square of the last step of a root that has settled. The step after it would be far smaller.
const SETTLED: f32 = 1e-3;
const TINY: f32 = 1e-20;

#[derive(Clone, Copy)]
pub(super) struct Complex<S: Simd> {
    pub real: Vector<S>,
    pub imaginary: Vector<S>,
}

impl<S: Simd> Complex<S> {
    #[inline(always)]
    pub fn square_norm(self) -> Vector<S> {
        self.real.mul_add(self.real, self.imaginary * self.imaginary)
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self {
            real: self.imaginary.mul_sub_from(other.imaginary, self.real * other.real),
            imaginary: self.imaginary.mul_add(other.real, self.real * other.imaginary),
        }
    }

    #[inline(always)]
    fn over(self, other: Self) -> Self {
        let simd = self.real.0;
        let scale = Vector::splat(simd, 1.0) / (other.square_norm() + Vector::splat(simd, TINY));
        Self {
            real: self.imaginary.mul_add(other.imaginary, self.real * other.real) * scale,
            imaginary: self.real.mul_sub_from(other.imaginary, self.imaginary * other.real) * scale,
        }
    }
}

/// The coefficients of the prediction-error polynomial, highest power first, to the order that `lags` allows.
#[inline(always)]
pub(super) fn levinson<S: Simd>(simd: S, lags: &[Vector<S>]) -> [Vector<S>; MOST_TERMS] {
    let zero = Vector::splat(simd, 0.0);
    let (mut terms, mut error) = ([zero; MOST_TERMS], lags[0]);
    terms[0] = Vector::splat(simd, 1.0);
    for order in 1..lags.len() {
        let mut missed = zero;
        for index in 0..order {
            missed = terms[index].mul_sub_from(lags[order - index], missed);
        }
        let reflection = missed / error;
        for index in 0..order / 2 + 1 {
            let (low, high) = (terms[index], terms[order - index]);
            (terms[index], terms[order - index]) =
                (reflection.mul_add(high, low), reflection.mul_add(low, high));
        }
        error = reflection.mul_sub_from(missed, error);
    }
    terms
}

/// Guesses spread evenly round the upper half of a circle.
pub(super) fn first_guesses(pairs: usize) -> [[f32; 2]; MOST_PAIRS] {
    std::array::from_fn(|index| {
        let (sine, cosine) = (std::f32::consts::PI * (index as f32 + 0.45) / pairs as f32).sin_cos();
        [FIRST_RADIUS * cosine, FIRST_RADIUS * sine]
    })
}

/// One root of each conjugate pair, and the lanes in which it has settled.
#[inline(always)]
pub(super) fn complex_roots<S: Simd>(
    simd: S,
    terms: &[Vector<S>],
    guesses: &[[f32; 2]; MOST_PAIRS],
) -> [(Complex<S>, S::m32s); MOST_PAIRS] {
    let zero = Vector::splat(simd, 0.0);
    let mut roots = [Complex { real: zero, imaginary: zero }; MOST_PAIRS];
    let (pairs, mut steps) = (terms.len() / 2, roots);
    for (root, &[real, imaginary]) in roots.iter_mut().zip(guesses) {
        *root = Complex { real: Vector::splat(simd, real), imaginary: Vector::splat(simd, imaginary) };
    }
    for _ in 0..ROUNDS {
        for (index, step) in steps[..pairs].iter_mut().enumerate() {
            *step = aberth_step(simd, terms, &roots[..pairs], index);
        }
        for (root, step) in roots[..pairs].iter_mut().zip(&steps) {
            *root =
                Complex { real: root.real - step.real, imaginary: (root.imaginary - step.imaginary).abs() };
        }
    }
    let mut found = [(roots[0], zero.exceeds(zero)); MOST_PAIRS];
    for index in 0..pairs {
        found[index] = (roots[index], Vector::splat(simd, SETTLED).exceeds(steps[index].square_norm()));
    }
    found
}

/// Newton's step for `p / q`, where `q` has the other guesses and every conjugate as its roots.
#[inline(always)]
fn aberth_step<S: Simd>(simd: S, terms: &[Vector<S>], roots: &[Complex<S>], index: usize) -> Complex<S> {
    let (zero, here) = (Vector::splat(simd, 0.0), roots[index]);
    let (twice_real, twice_imaginary) = (here.real + here.real, here.imaginary + here.imaginary);
    let (value, slope) = value_and_slope(simd, terms, here);
    // q and its derivative grow by a quadratic factor at a time, so that only the last step divides.
    let mut others = Complex { real: zero, imaginary: twice_imaginary };
    let mut others_slope = Complex { real: Vector::splat(simd, 1.0), imaginary: zero };
    for (other_index, other) in roots.iter().enumerate() {
        if other_index != index {
            let (across, twice_across) = (here.real - other.real, twice_real - other.real - other.real);
            let heights = (other.imaginary - here.imaginary) * (other.imaginary + here.imaginary);
            let factor =
                Complex { real: across.mul_add(across, heights), imaginary: across * twice_imaginary };
            let grown = others.times(Complex { real: twice_across, imaginary: twice_imaginary });
            let kept = others_slope.times(factor);
            others_slope =
                Complex { real: grown.real + kept.real, imaginary: grown.imaginary + kept.imaginary };
            others = others.times(factor);
        }
    }
    let (first, second) = (slope.times(others), value.times(others_slope));
    let below = Complex { real: first.real - second.real, imaginary: first.imaginary - second.imaginary };
    value.times(others).over(below)
}

/// A real polynomial and its derivative at `z`, by two divisions by `(x − z)(x − z̄)` in real arithmetic.
#[inline(always)]
fn value_and_slope<S: Simd>(simd: S, terms: &[Vector<S>], z: Complex<S>) -> (Complex<S>, Complex<S>) {
    let (zero, sum, product) = (Vector::splat(simd, 0.0), z.real + z.real, z.square_norm());
    let ([mut last, mut before], [mut inner_last, mut inner_before]) = ([zero; 2], [zero; 2]);
    for &term in terms {
        let inner = sum.mul_add(inner_last, product.mul_sub_from(inner_before, before));
        (inner_last, inner_before) = (inner, inner_last);
        (last, before) = (sum.mul_add(last, product.mul_sub_from(before, term)), last);
    }
    let value = Complex { real: z.real.mul_sub_from(before, last), imaginary: z.imaginary * before };
    let quotient = [z.real.mul_sub_from(inner_before, inner_last), z.imaginary * inner_before];
    let height = z.imaginary + z.imaginary;
    (value, Complex { real: height.mul_sub_from(quotient[1], before), imaginary: height * quotient[0] })
}
