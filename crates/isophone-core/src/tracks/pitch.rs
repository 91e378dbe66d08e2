//! The pitch contour: the cheapest path through each frame's periods, or through "unvoiced".
//!
//! The costs are of the kinds in Boersma (1993). A second search adds a cost for straying far from the voice's
//! usual pitch, which does the work of a floor and a ceiling chosen for the speaker.

use super::periods::{CANDIDATES, Periods};
use crate::simd;
use crate::statistics::median;

/// The strength that a period must beat in a loud frame.
const VOICING_THRESHOLD: f32 = 0.38;
/// Below the loud frames by this many decibels, voicing begins to need more evidence.
const QUIET_DECIBELS: f32 = 14.0;
const COST_PER_QUIET_DECIBEL: f32 = 0.03;
const VOICING_CHANGE_COST: f32 = 0.25;
const COST_PER_OCTAVE_JUMPED: f32 = 0.55;
/// Most voices speak in this range.
const LOWEST_USUAL_HERTZ: f32 = 80.0;
const HIGHEST_USUAL_HERTZ: f32 = 400.0;
/// A voice moves freely within this many octaves of its median.
const USUAL_OCTAVES: f32 = 0.7;
const COST_PER_UNUSUAL_OCTAVE: f32 = 0.25;
/// Above that range, the cost is scaled by this much for each unit by which the strength falls short of clear.
const DOUBT_PER_WEAKNESS: f32 = 6.0;
const CLEAR_STRENGTH: f32 = 0.98;
/// The share of frames that are louder than the reference for quiet.
const LOUDEST_SHARE: f64 = 0.02;
/// About one step of 16-bit audio, squared.
const SILENT_POWER: f32 = 1e-10;

const UNVOICED: usize = CANDIDATES;
const STATES: usize = CANDIDATES + 1;

/// The pitch in Hz at each frame of each run of one speaker's frames, or NaN where it is unvoiced.
pub fn track(runs: &[&[Periods]]) -> Vec<Vec<f32>> {
    let anyone = Compass::between(LOWEST_USUAL_HERTZ, HIGHEST_USUAL_HERTZ);
    let first: Vec<_> = runs.iter().map(|run| best_path(run, anyone)).collect();
    let usual = match median_of(&first) {
        hertz if hertz.is_nan() => return first,
        hertz => Compass { centre: octaves(hertz), reach: USUAL_OCTAVES },
    };
    runs.iter().map(|run| best_path(run, usual)).collect()
}

/// The median of the voiced frames, or NaN.
pub(super) fn median_of(contours: &[Vec<f32>]) -> f32 {
    median(contours.iter().flatten().map(|&hertz| hertz.into())) as f32
}

/// The pitches that cost nothing, in octaves.
#[derive(Clone, Copy)]
struct Compass {
    centre: f32,
    reach: f32,
}

impl Compass {
    fn between(lowest: f32, highest: f32) -> Self {
        let (lowest, highest) = (octaves(lowest), octaves(highest));
        Self { centre: (lowest + highest) / 2.0, reach: (highest - lowest) / 2.0 }
    }
}

fn octaves(hertz: f32) -> f32 {
    simd::ln(hertz.max(1.0)) * std::f32::consts::LOG2_E
}

fn decibels(power: f32) -> f32 {
    simd::ln(power.max(f32::MIN_POSITIVE)) * (10.0 / std::f32::consts::LN_10)
}

fn loud_level(run: &[Periods]) -> f32 {
    let mut powers: Vec<f32> = run.iter().map(|frame| frame.power).collect();
    let rank = (run.len() as f64 * LOUDEST_SHARE) as usize;
    decibels(*powers.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1)
}

fn frame_costs(frame: &Periods, heights: &[f32; CANDIDATES], loud: f32, usual: Compass) -> [f32; STATES] {
    let mut costs = [f32::INFINITY; STATES];
    for rank in (0..CANDIDATES).filter(|&rank| frame.pitches[rank] > 0.0 && frame.power > SILENT_POWER) {
        let unusual = ((heights[rank] - usual.centre).abs() - usual.reach).max(0.0);
        // A clear high note is a voice, however unusual. A ringing formant is less clear, and hum is low.
        let is_high = heights[rank] > usual.centre;
        let doubt = if is_high {
            ((CLEAR_STRENGTH - frame.strengths[rank]) * DOUBT_PER_WEAKNESS).max(0.0)
        } else {
            1.0
        };
        costs[rank] = COST_PER_UNUSUAL_OCTAVE * unusual * doubt - frame.strengths[rank];
    }
    let quiet = (loud - decibels(frame.power) - QUIET_DECIBELS).max(0.0);
    costs[UNVOICED] = -VOICING_THRESHOLD - COST_PER_QUIET_DECIBEL * quiet;
    costs
}

fn best_path(run: &[Periods], usual: Compass) -> Vec<f32> {
    if run.is_empty() {
        return Vec::new();
    }
    let loud = loud_level(run);
    let (mut totals, mut earlier) = ([0.0; STATES], run[0].pitches.map(octaves));
    let mut origins = Vec::with_capacity(run.len());
    for frame in run {
        let heights = frame.pitches.map(octaves);
        let step = |from: usize, to: usize| match (from, to) {
            (UNVOICED, UNVOICED) => 0.0,
            (UNVOICED, _) | (_, UNVOICED) => VOICING_CHANGE_COST,
            _ => COST_PER_OCTAVE_JUMPED * (earlier[from] - heights[to]).abs(),
        };
        let ways: [_; STATES] =
            std::array::from_fn(|to| cheapest(std::array::from_fn(|from| totals[from] + step(from, to))));
        let (costs, least) = (frame_costs(frame, &heights, loud, usual), cheapest(totals).1);
        totals = std::array::from_fn(|state| ways[state].1 + costs[state] - least);
        origins.push(ways.map(|(from, _)| from as u8));
        earlier = heights;
    }
    let mut state = cheapest(totals).0;
    let mut contour = vec![f32::NAN; run.len()];
    for ((pitch, frame), origins) in contour.iter_mut().zip(run).zip(origins).rev() {
        *pitch = frame.pitches.get(state).copied().unwrap_or(f32::NAN);
        state = origins[state].into();
    }
    contour
}

fn cheapest(costs: [f32; STATES]) -> (usize, f32) {
    (1..STATES)
        .fold((0, costs[0]), |best, state| if costs[state] < best.1 { (state, costs[state]) } else { best })
}
