//! The share of one core's arithmetic peak that the three main kernels reach, in single precision.

use std::hint::black_box;
use std::time::Instant;

use isophone_core::acoustic::Network;
use isophone_core::features::{FrontEnd, HOP, MelBands, Output};
use isophone_core::intrinsic::Neighbours;
use isophone_core::random::{generator, normal_matrix};
use isophone_core::simd::{self, Vector};
use ndarray::Array2;
use pulp::{Simd, WithSimd};

/// Additions and multiplications for one frame of MFCCs: 2,000 to taper it, 11,000 for its power spectrum, and
/// 2,000 for the filters and cosines.
const FRAME_OPERATIONS: usize = 15_000;

/// Independent fused multiply-adds, enough of them to fill every unit. It returns its count of operations.
struct Peak;

impl WithSimd for Peak {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        const ROUNDS: usize = 20_000_000;
        let factor = Vector::splat(simd, black_box(0.5));
        let mut sums: [_; 12] = std::array::from_fn(|index| Vector::splat(simd, black_box(index as f32)));
        for _ in 0..ROUNDS {
            for sum in &mut sums {
                *sum = sum.mul_add(factor, factor);
            }
        }
        2 * ROUNDS * black_box(sums).len() * Vector::<S>::LANES
    }
}

/// GFLOP/s in the quickest of some calls of `work`, which returns its count of operations.
fn rate(work: impl Fn() -> usize) -> f64 {
    let once = |_| {
        let start = Instant::now();
        work() as f64 / start.elapsed().as_secs_f64() / 1e9
    };
    (0..5).map(once).fold(0.0, f64::max)
}

fn noise(rows: usize, columns: usize) -> Array2<f32> {
    normal_matrix(rows, columns, &mut generator(0, 0)).mapv(|value| value as f32)
}

fn front_end() -> f64 {
    let bands = MelBands::new(40, 60.0, 7800.0);
    let (front_end, clips) =
        (FrontEnd::new(&[Output::Cepstra { bands, first: 0, count: 13 }]), noise(100, 1000 * HOP));
    let frames = |clip: ndarray::ArrayView1<f32>| front_end.frames(clip.as_slice().expect("a row")).len();
    rate(|| FRAME_OPERATIONS * clips.outer_iter().map(frames).sum::<usize>())
}

/// Each unordered pair takes one multiply-add for each dimension.
fn neighbours() -> f64 {
    let points = noise(50_000, 39);
    rate(|| {
        black_box(Neighbours::within(points.view(), 10).expect("the points are finite"));
        points.nrows() * points.len()
    })
}

/// The shape of the built-in English network, on one block of steps.
fn network() -> f64 {
    let (network, steps) = (Network::random(280, 192, 4, 357, &mut generator(0, 0)), noise(512, 280));
    let weights: usize = network.layers().iter().map(Array2::len).sum();
    rate(|| (0..50).map(|_| 2 * weights * black_box(network.forward(steps.view())).nrows()).sum())
}

fn main() {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()
        .expect("the first pool");
    let peak = rate(|| simd::dispatch(Peak));
    println!("| Kernel | GFLOP/s | Share of the peak of {peak:.0} |\n| --- | ---: | ---: |");
    for (name, rate) in
        [("Front end", front_end()), ("Neighbour search", neighbours()), ("Acoustic network", network())]
    {
        println!("| {name} | {rate:.0} | {:.0}% |", 100.0 * rate / peak);
    }
}
