//! Products of 16-bit integers, summed in 32 bits, a register tile at a time.

/// Rows in a tile.
pub(super) const ROWS: usize = 6;
/// Groups of outputs in a tile.
pub(super) const GROUPS: usize = 4;
/// Outputs in a group.
pub(super) const LANES: usize = 16;

/// The weights of two consecutive inputs, for each output of a group. It fills a cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct Line(pub [[i16; 2]; LANES]);

/// Rows of inputs, and groups of weights with a line for each pair of inputs.
pub(super) type Operands<'a> = ([&'a [[i16; 2]]; ROWS], [&'a [Line]; GROUPS]);
pub(super) type Tile = [[[i32; LANES]; GROUPS]; ROWS];

/// A kernel that this processor can run. All give the same sums.
#[derive(Clone, Copy, Debug)]
pub(super) struct Kernel(unsafe fn(Operands, &mut Tile));

impl Kernel {
    /// Fastest first. There are none where integers are no faster than floats.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let kernels = [
            is_x86_feature_detected!("avx512vnni").then_some(Self(x86::avx512)),
            is_x86_feature_detected!("avx2").then_some(Self(x86::avx2)),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let kernels: [Option<Self>; 0] = [];
        kernels.into_iter().flatten()
    }

    #[allow(unsafe_code)]
    #[inline(always)]
    pub fn multiply(self, operands: Operands, tile: &mut Tile) {
        // SAFETY: `available` has found the processor's features that the function needs.
        unsafe { self.0(operands, tile) }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use pulp::cast;

    use super::{GROUPS, Operands, ROWS, Tile};

    /// How far ahead weights are fetched, in lines. A short recording uses each of them only a few times.
    const PREFETCH: usize = 16;

    #[target_feature(enable = "avx512f,avx512vnni")]
    pub fn avx512((rows, groups): Operands, tile: &mut Tile) {
        let pairs = rows[0].len();
        assert!(rows.iter().all(|row| row.len() == pairs) && groups.iter().all(|group| group.len() == pairs));
        let mut sums = [[_mm512_setzero_si512(); GROUPS]; ROWS];
        for pair in 0..pairs {
            let mut weights = [_mm512_setzero_si512(); GROUPS];
            for group in 0..GROUPS {
                weights[group] = cast(groups[group][pair].0);
                _mm_prefetch::<_MM_HINT_T0>(groups[group].as_ptr().wrapping_add(pair + PREFETCH).cast());
            }
            for row in 0..ROWS {
                let inputs = _mm512_set1_epi32(cast(rows[row][pair]));
                for group in 0..GROUPS {
                    sums[row][group] = _mm512_dpwssd_epi32(sums[row][group], inputs, weights[group]);
                }
            }
        }
        *tile = cast(sums);
    }

    #[target_feature(enable = "avx2")]
    pub fn avx2((rows, groups): Operands, tile: &mut Tile) {
        for (group, lines) in groups.into_iter().enumerate() {
            assert!(rows.iter().all(|row| row.len() == lines.len()));
            let mut sums = [[_mm256_setzero_si256(); 2]; ROWS];
            for (pair, line) in lines.iter().enumerate() {
                let weights: [__m256i; 2] = cast(line.0);
                for row in 0..ROWS {
                    let inputs = _mm256_set1_epi32(cast(rows[row][pair]));
                    for half in 0..2 {
                        let products = _mm256_madd_epi16(inputs, weights[half]);
                        sums[row][half] = _mm256_add_epi32(sums[row][half], products);
                    }
                }
            }
            for row in 0..ROWS {
                tile[row][group] = cast(sums[row]);
            }
        }
    }
}
