//! Vector code, chosen at run time.
//!
//! Plain loops over slices go inside [`vectorised`]. Kernels that keep one problem in each lane implement
//! [`pulp::WithSimd`] and compute with [`Vector`]. Either way, everything they call must be
//! `#[inline(always)]`, or it is compiled for the baseline processor.

use std::ops::{Add, Div, Mul, Sub};

use pulp::{Arch, Simd, WithSimd};

/// Runs a kernel with the widest instructions this processor has.
#[inline(always)]
pub fn dispatch<Kernel: WithSimd>(kernel: Kernel) -> Kernel::Output {
    Arch::new().dispatch(kernel)
}

/// The same for an `#[inline(always)]` closure. The `FnOnce` bound matters: without it, a large closure is called
/// through a shim that is compiled for the baseline processor.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    dispatch(work)
}

/// Folds in eight lanes, so that the loop vectorises. `start` must leave a value unchanged.
#[inline(always)]
fn fold_lanes(values: &[f32], start: f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let (blocks, rest) = values.as_chunks::<8>();
    let mut lanes = [start; 8];
    for block in blocks {
        for (lane, &value) in lanes.iter_mut().zip(block) {
            *lane = join(*lane, value);
        }
    }
    let mut all = start;
    for &value in lanes.iter().chain(rest) {
        all = join(all, value);
    }
    all
}

#[inline(always)]
pub fn largest(values: &[f32]) -> f32 {
    fold_lanes(values, f32::NEG_INFINITY, |a, b| if b > a { b } else { a })
}

#[inline(always)]
pub fn sum(values: &[f32]) -> f32 {
    fold_lanes(values, 0.0, |a, b| a + b)
}

/// Where `wanted` first is. Blocks that lack it are passed over at once.
#[inline(always)]
pub fn position(values: &[f32], wanted: f32) -> Option<usize> {
    let lacks = |block: &&[f32; 16]| block.iter().fold(true, |lacks, &value| lacks & (value != wanted));
    let passed = 16 * values.as_chunks().0.iter().take_while(lacks).count();
    values[passed..].iter().position(|&value| value == wanted).map(|at| passed + at)
}

/// A register of `f32` lanes with arithmetic operators.
#[derive(Clone, Copy)]
pub struct Vector<S: Simd>(pub S, pub S::f32s);

impl<S: Simd> Vector<S> {
    pub const LANES: usize = size_of::<S::f32s>() / size_of::<f32>();

    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self(simd, simd.splat_f32s(value))
    }

    /// `self * factor + addend`, fused where the processor can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(self.0, self.0.mul_add_e_f32s(self.1, factor.1, addend.1))
    }

    /// `minuend - self * factor`, fused where the processor can.
    #[inline(always)]
    pub fn mul_sub_from(self, factor: Self, minuend: Self) -> Self {
        Self(self.0, self.0.negate_mul_add_e_f32s(self.1, factor.1, minuend.1))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.0, self.0.sqrt_f32s(self.1))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0, self.0.abs_f32s(self.1))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(self.0, self.0.max_f32s(self.1, other.1))
    }

    /// The lanes in which `self` is the greater.
    #[inline(always)]
    pub fn exceeds(self, other: Self) -> S::m32s {
        self.0.greater_than_f32s(self.1, other.1)
    }

    /// `self` in the lanes of `mask`, and `other` in the rest.
    #[inline(always)]
    pub fn where_else(self, mask: S::m32s, other: Self) -> Self {
        Self(self.0, self.0.select_f32s(mask, self.1, other.1))
    }

    #[inline(always)]
    pub fn lane(&self, index: usize) -> f32 {
        bytemuck::cast_slice(std::slice::from_ref(&self.1))[index]
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $trait for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }
    };
}
operator!(Add, add, add_f32s);
operator!(Sub, sub, sub_f32s);
operator!(Mul, mul, mul_f32s);
operator!(Div, div, div_f32s);

/// The natural logarithm of a positive normal number. It has no branches, so loops over it vectorise.
#[inline(always)]
pub fn ln(value: f32) -> f32 {
    // Split into 2^exponent times a mantissa in [√½, √2), where the atanh series converges quickly.
    const SQRT_HALF: u32 = std::f32::consts::FRAC_1_SQRT_2.to_bits();
    let offset = value.to_bits().wrapping_sub(SQRT_HALF);
    let exponent = ((offset as i32) >> 23) as f32;
    let mantissa = f32::from_bits((offset & 0x007f_ffff) + SQRT_HALF);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    let series = 2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0)));
    exponent * std::f32::consts::LN_2 + ratio * series
}

/// The exponential, with its argument clamped to ±87. It has no branches, so loops over it vectorise.
#[inline(always)]
pub fn exp(value: f32) -> f32 {
    // Adding 1.5 × 2²³ leaves the nearest integer in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = -2.121_944_4e-4;
    let value = value.clamp(-87.0, 87.0);
    let shifted = value * std::f32::consts::LOG2_E + ROUNDER;
    let power = shifted - ROUNDER;
    let rest = value - power * LN_2_HIGH - power * LN_2_LOW;
    let tail = 1.0 / 6.0 + rest * (1.0 / 24.0 + rest * (1.0 / 120.0 + rest * (1.0 / 720.0)));
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * tail));
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

#[cfg(test)]
mod tests {
    #[test]
    fn ln_and_exp_agree_with_the_standard_library() {
        for step in -8000..8000 {
            let argument = step as f32 / 100.0;
            let exact = argument.exp();
            assert!((super::exp(argument) / exact - 1.0).abs() < 1e-6, "exp({argument})");
            assert!((super::ln(exact) - argument).abs() < 1e-6 * argument.abs().max(1.0), "ln({exact})");
        }
    }
}
