//! How well an analysis's poles could be the formants of some vowel, from a tract of a given size.
//!
//! Frequencies are natural logarithms, less the speaker's scale, which is near zero for a typical man. No cost knows
//! which vowel was meant. Within the limits of the vowel space, F1 and F2 cost nothing.

use super::poles::{ANALYSES, COUNT, KEPT, Poles};
use crate::simd::ln;

/// One value for each analysis.
pub(super) type Each = [f32; COUNT];

/// Limits in Hz at a scale of zero. Formants may lie outside them, at a cost.
const F1_LOWEST: f32 = 290.0;
const F1_HIGHEST: f32 = 800.0;
const F2_LOWEST: f32 = 650.0;
/// F2's upper limit falls as the mouth opens: it is this when F1 is at its lowest.
const F2_HIGHEST: f32 = 2620.0;
const FRONT_EDGE_SLOPE: f32 = 0.3;
const F3_LOWEST: f32 = 1450.0;
const F3_USUAL: f32 = 2380.0;
const F3_HIGHEST: f32 = 2950.0;
const F4_USUAL: f32 = 3500.0;
/// For each unit of the logarithm outside those limits.
const OUTSIDE_COST: f32 = 12.0;
/// The same for F3 and F4 away from their usual values. F4 is often too weak to be seen, so its cost is limited.
const UNUSUAL_COST: f32 = 2.0;
const MOST_F4_EXCESS: f32 = 0.3;
/// F1, F2 and F3 pay for each unit of the logarithm by which they are wider than this.
const FORMANT_WIDTH: f32 = 150.0;
const WIDTH_COSTS: [f32; 3] = [0.6, 0.85, 0.4];
/// The width that counts for an F3 that is out of reach.
const UNSEEN_WIDTH: f32 = 1100.0;
/// Passing over a pole costs this much, and more if it is narrower than a spurious one should be.
const SPURIOUS_COST: f32 = 0.5;
const SPURIOUS_WIDTH: f32 = 840.0;
const NARROW_SPURIOUS_COST: f32 = 1.0;
/// An analysis should have a pair of poles for each this many hertz.
const USUAL_SPACING: f32 = 860.0;
const SPACING_COST: f32 = 11.0;
/// It should not reach past the recordings' band, nor stop at a telephone's if there is more.
const PAST_THE_EDGE_COST: f32 = 7.1;
const EDGE_SLACK: f32 = 1.05;
const TELEPHONE_CEILING: f32 = 4000.0;
const TELEPHONE_COST: f32 = 0.42;

/// What is known of a speaker and their recordings.
#[derive(Clone, Copy, Debug)]
pub(super) struct Setting {
    pub scale: f32,
    /// The logarithm of the highest frequency that the recordings hold.
    pub edge: f32,
    /// Each analysis's cost before any frame is seen, and the logarithm of the highest formant that it can see.
    suitability: Each,
    reach: Each,
}

/// Each analysis's best reading of a frame.
#[derive(Clone, Copy)]
pub(super) struct Readings {
    /// The logarithms of F1 to F4 in Hz.
    pub formants: [Each; 4],
    pub costs: Each,
}

#[inline(always)]
fn excess(value: f32) -> f32 {
    if value > 0.0 { value } else { 0.0 }
}

#[inline(always)]
pub(super) fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

impl Setting {
    pub fn new(scale: f32, edge: f32) -> Self {
        let suitability = ANALYSES.map(|analysis| {
            let spacing = ln(analysis.ceiling() / (analysis.pairs as f32 * USUAL_SPACING)) - scale;
            let past_the_edge = excess(ln(analysis.ceiling() / EDGE_SLACK) - edge);
            let narrowness = if analysis.ceiling() < TELEPHONE_CEILING { TELEPHONE_COST } else { 0.0 };
            SPACING_COST * spacing * spacing + PAST_THE_EDGE_COST * past_the_edge + narrowness
        });
        Self {
            scale,
            edge,
            suitability,
            reach: ANALYSES.map(|analysis| lesser(ln(analysis.ceiling()), edge)),
        }
    }

    /// Reads each analysis's lowest poles as the formants, or passes over one of the first three if that is better.
    #[inline(always)]
    pub fn read(&self, poles: &Poles) -> Readings {
        let (mut frequencies, mut widths) = ([[0.0; COUNT]; KEPT], [[0.0; COUNT]; KEPT]);
        for rank in 0..KEPT {
            (frequencies[rank], widths[rank]) = (poles.log_frequencies(rank), poles.log_bandwidths(rank));
        }
        let mut best = Readings { formants: [[0.0; COUNT]; 4], costs: [f32::MAX; COUNT] };
        self.try_ranks([0, 1, 2, 3], None, &frequencies, &widths, &mut best);
        self.try_ranks([0, 1, 3, 4], Some(2), &frequencies, &widths, &mut best);
        self.try_ranks([0, 2, 3, 4], Some(1), &frequencies, &widths, &mut best);
        self.try_ranks([1, 2, 3, 4], Some(0), &frequencies, &widths, &mut best);
        best
    }

    #[inline(always)]
    fn try_ranks(
        &self,
        [a, b, c, d]: [usize; 4],
        spurious: Option<usize>,
        frequencies: &[Each; KEPT],
        widths: &[Each; KEPT],
        best: &mut Readings,
    ) {
        for lane in 0..COUNT {
            let formants =
                [frequencies[a][lane], frequencies[b][lane], frequencies[c][lane], frequencies[d][lane]];
            let mut cost = self.suitability[lane] + self.place_cost(formants, self.reach[lane]);
            let usual = ln(FORMANT_WIDTH) + self.scale;
            cost += WIDTH_COSTS[0] * excess(widths[a][lane] - usual)
                + WIDTH_COSTS[1] * excess(widths[b][lane] - usual)
                + WIDTH_COSTS[2] * excess(lesser(widths[c][lane], ln(UNSEEN_WIDTH)) - usual);
            if let Some(rank) = spurious {
                let narrowness = excess(ln(SPURIOUS_WIDTH) + self.scale - widths[rank][lane]);
                cost += SPURIOUS_COST + NARROW_SPURIOUS_COST * narrowness;
            }
            let is_better = cost < best.costs[lane];
            best.costs[lane] = lesser(cost, best.costs[lane]);
            for (kept, formant) in best.formants.iter_mut().zip(formants) {
                kept[lane] = if is_better { formant } else { kept[lane] };
            }
        }
    }

    /// A formant that is out of reach costs only as much as it would at the limit of reach.
    #[inline(always)]
    fn place_cost(&self, [f1, f2, f3, f4]: [f32; 4], reach: f32) -> f32 {
        let frontness = f2 + FRONT_EDGE_SLOPE * self.above(f1, F1_LOWEST);
        let outside = self.below(f1, F1_LOWEST)
            + self.above(lesser(f1, reach), F1_HIGHEST)
            + self.below(f2, F2_LOWEST)
            + self.above(frontness, F2_HIGHEST)
            + self.below(f3, F3_LOWEST)
            + self.above(lesser(f3, reach), F3_HIGHEST);
        let unusual = self.below(f3, F3_USUAL)
            + self.above(lesser(f3, reach), F3_USUAL)
            + self.below(f4, F4_USUAL)
            + lesser(self.above(lesser(f4, reach), F4_USUAL), MOST_F4_EXCESS);
        OUTSIDE_COST * outside + UNUSUAL_COST * unusual
    }

    #[inline(always)]
    fn above(&self, formant: f32, hertz: f32) -> f32 {
        excess(formant - self.scale - ln(hertz))
    }

    #[inline(always)]
    fn below(&self, formant: f32, hertz: f32) -> f32 {
        excess(ln(hertz) + self.scale - formant)
    }
}
