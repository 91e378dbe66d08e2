//! The power spectrum of one frame in each vector lane.
//!
//! The 512 real samples are taken as 256 complex ones and go through four radix-4 passes in place; the
//! last step separates the even and odd halves. No lane meets another, so nothing is shuffled.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use pulp::Simd;

use super::{BINS, FFT_SIZE};
use crate::simd::Vector;

const POINTS: usize = FFT_SIZE / 2;

/// `exp(−2πi k / 512)` as real and imaginary parts.
static ROOTS: LazyLock<[[f32; 2]; FFT_SIZE]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let (sine, cosine) = (-TAU * index as f64 / FFT_SIZE as f64).sin_cos();
        [cosine as f32, sine as f32]
    })
});

#[derive(Clone, Copy)]
struct Complex<S: Simd>(Vector<S>, Vector<S>);

impl<S: Simd> Complex<S> {
    #[inline(always)]
    fn load(simd: S, [real, imaginary]: [S::f32s; 2]) -> Self {
        Self(Vector(simd, real), Vector(simd, imaginary))
    }

    #[inline(always)]
    fn parts(self) -> [S::f32s; 2] {
        [self.0.1, self.1.1]
    }

    #[inline(always)]
    fn rotated(self, root: &[f32; 2]) -> Self {
        let (cosine, sine) = (Vector::splat(self.0.0, root[0]), Vector::splat(self.0.0, root[1]));
        Self(self.1.mul_sub_from(sine, self.0 * cosine), self.0.mul_add(sine, self.1 * cosine))
    }

    #[inline(always)]
    fn power(self) -> Vector<S> {
        self.0.mul_add(self.0, self.1 * self.1)
    }
}

/// One decimation-in-frequency pass over blocks of `4 × QUARTER` points.
#[inline(always)]
fn pass<S: Simd, const QUARTER: usize>(
    simd: S,
    points: &mut [[S::f32s; 2]; POINTS],
    roots: &[[f32; 2]; FFT_SIZE],
) {
    for block in points.chunks_exact_mut(4 * QUARTER) {
        for index in 0..QUARTER {
            let a = Complex::load(simd, block[index]);
            let b = Complex::load(simd, block[index + QUARTER]);
            let c = Complex::load(simd, block[index + 2 * QUARTER]);
            let d = Complex::load(simd, block[index + 3 * QUARTER]);
            let (even_sum, even_gap) = (Complex(a.0 + c.0, a.1 + c.1), Complex(a.0 - c.0, a.1 - c.1));
            let (odd_sum, odd_gap) = (Complex(b.0 + d.0, b.1 + d.1), Complex(b.0 - d.0, b.1 - d.1));
            let mut first = Complex(even_gap.0 + odd_gap.1, even_gap.1 - odd_gap.0);
            let mut second = Complex(even_sum.0 - odd_sum.0, even_sum.1 - odd_sum.1);
            let mut third = Complex(even_gap.0 - odd_gap.1, even_gap.1 + odd_gap.0);
            if QUARTER > 1 {
                let turn = index * (FFT_SIZE / (4 * QUARTER));
                first = first.rotated(&roots[turn]);
                second = second.rotated(&roots[2 * turn]);
                third = third.rotated(&roots[3 * turn]);
            }
            block[index] = Complex(even_sum.0 + odd_sum.0, even_sum.1 + odd_sum.1).parts();
            block[index + QUARTER] = first.parts();
            block[index + 2 * QUARTER] = second.parts();
            block[index + 3 * QUARTER] = third.parts();
        }
    }
}

/// Where the passes leave each frequency: at its base-4 digits reversed.
const POSITION: [u8; POINTS] = {
    let mut table = [0; POINTS];
    let mut index = 0;
    while index < POINTS {
        let bits = (index as u8).reverse_bits();
        table[index] = (bits & 0xaa) >> 1 | (bits & 0x55) << 1;
        index += 1;
    }
    table
};

/// Writes four times the power of each bin, and overwrites `frame`. The caller halves its window instead.
#[inline(always)]
pub(crate) fn quadrupled_power<S: Simd>(
    simd: S,
    frame: &mut [[S::f32s; 2]; POINTS],
    power: &mut [S::f32s; BINS],
) {
    let roots = &*ROOTS;
    pass::<S, 64>(simd, frame, roots);
    pass::<S, 16>(simd, frame, roots);
    pass::<S, 4>(simd, frame, roots);
    pass::<S, 1>(simd, frame, roots);
    for bin in 0..POINTS / 2 + 1 {
        let here = Complex::load(simd, frame[usize::from(POSITION[bin])]);
        let mirror = Complex::load(simd, frame[usize::from(POSITION[(POINTS - bin) % POINTS])]);
        let even = Complex(here.0 + mirror.0, here.1 - mirror.1);
        let odd = Complex(here.1 + mirror.1, mirror.0 - here.0).rotated(&roots[bin]);
        power[bin] = Complex(even.0 + odd.0, even.1 + odd.1).power().1;
        power[POINTS - bin] = Complex(even.0 - odd.0, even.1 - odd.1).power().1;
    }
}
