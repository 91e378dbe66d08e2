//! The transfer function of N tubes, and its formants.
//!
//! With `M = C₁ … C_N`, lip pressure over source flow is `Z_r / (M₁₁ + Z_r M₁₂)`. The paper's equation 3
//! has `M₂₂ − Z_r M₁₂` below the line, which turns the tract round and makes radiation raise the formants.

use std::f64::consts::{PI, TAU};

use num_complex::Complex64;
use serde::{Deserialize, Serialize};

/// In warm, moist air: cm/s.
const SOUND_SPEED: f64 = 35_400.0;
/// g/cm³.
const AIR_DENSITY: f64 = 0.001_14;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TractError {
    #[error("a tract needs one area for each length, but has {lengths} lengths and {areas} areas")]
    Unmatched { lengths: usize, areas: usize },
    #[error("a section's area is {0} cm², but must be from 0.001 to 1000")]
    Area(f64),
    #[error("a section's length is {0} cm, but must be above 0")]
    SectionLength(f64),
    #[error("the tract is {0} cm long, but must be from 1 to 200; lengths are in cm")]
    TotalLength(f64),
}

/// Where energy leaves the tract.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    /// From the lips, as in the paper.
    pub radiation: bool,
    /// Into the walls and back through the glottis, which the paper leaves out and a natural voice needs.
    pub tissue: bool,
}

impl Losses {
    pub const PAPER: Self = Self { radiation: true, tissue: false };
    pub const ALL: Self = Self { radiation: true, tissue: true };
}

/// A resonance, in Hz.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Formant {
    pub frequency: f64,
    pub bandwidth: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tract {
    lengths: Vec<f64>,
    areas: Vec<f64>,
}

impl Tract {
    pub fn new(lengths: Vec<f64>, areas: Vec<f64>) -> Result<Self, TractError> {
        if lengths.len() != areas.len() {
            return Err(TractError::Unmatched { lengths: lengths.len(), areas: areas.len() });
        }
        if let Some(&area) = areas.iter().find(|area| !(0.001..=1000.0).contains(*area)) {
            return Err(TractError::Area(area));
        }
        if let Some(&length) = lengths.iter().find(|&&length| length.is_nan() || length <= 0.0) {
            return Err(TractError::SectionLength(length));
        }
        let tract = Self { lengths, areas };
        if (1.0..=200.0).contains(&tract.length()) {
            Ok(tract)
        } else {
            Err(TractError::TotalLength(tract.length()))
        }
    }

    /// Sections of equal length.
    pub fn from_areas(length: f64, areas: Vec<f64>) -> Result<Self, TractError> {
        Self::new(vec![length / areas.len() as f64; areas.len()], areas)
    }

    pub fn lengths(&self) -> &[f64] {
        &self.lengths
    }

    pub fn areas(&self) -> &[f64] {
        &self.areas
    }

    pub fn length(&self) -> f64 {
        self.lengths.iter().sum()
    }

    /// The same shape, stretched to `length`.
    pub fn with_length(&self, length: f64) -> Result<Self, TractError> {
        let stretch = length / self.length();
        Self::new(self.lengths.iter().map(|section| section * stretch).collect(), self.areas.clone())
    }

    /// The paper's `g`: pressure at the lips over flow at the source.
    pub fn pressure_response(&self, hertz: f64, losses: Losses) -> Complex64 {
        self.radiation_impedance(hertz) * self.flow_response(hertz, losses)
    }

    /// Flow at the lips over flow at the source. Its peaks are the formants.
    pub fn flow_response(&self, hertz: f64, losses: Losses) -> Complex64 {
        self.source_flow(hertz, losses).inv()
    }

    /// The formants below `highest` Hz.
    pub fn formants(&self, highest: f64, losses: Losses) -> Vec<Formant> {
        const STEP: f64 = 1.0;
        let depth = |hertz: f64| self.source_flow(hertz, losses).norm_sqr();
        let depths: Vec<f64> =
            (0..=(highest / STEP) as usize + 1).map(|step| depth(step as f64 * STEP)).collect();
        let dips = depths
            .array_windows()
            .enumerate()
            .filter(|(_, [left, middle, right])| middle < left && middle <= right);
        let formant = |(before, [left, middle, right]): (usize, &[f64; 3])| {
            // Near a resonance the depth is a parabola, which doubles at half the bandwidth from its floor.
            let curvature = left - 2.0 * middle + right;
            let frequency = STEP * (before as f64 + 1.0 + (left - right) / (2.0 * curvature));
            Formant { frequency, bandwidth: 2.0 * STEP * (2.0 * depth(frequency) / curvature).sqrt() }
        };
        dips.map(formant).collect()
    }

    /// A piston in a sphere. `K_s` rises from 1 to 1.6 at 1.6 kHz and then stays level.
    fn radiation_impedance(&self, hertz: f64) -> Complex64 {
        let (wave_number, area) = (TAU * hertz / SOUND_SPEED, self.areas[self.areas.len() - 1]);
        let baffle = 1.0 + 0.6 * (hertz / 1600.0).min(1.0);
        let resistance = wave_number.powi(2) * baffle / (4.0 * PI);
        AIR_DENSITY * SOUND_SPEED * Complex64::new(resistance, 0.8 * wave_number * (area / PI).sqrt() / area)
    }

    /// The source flow that gives unit flow at the lips.
    fn source_flow(&self, hertz: f64, losses: Losses) -> Complex64 {
        // Walls widen every formant by about this many hertz.
        let damping = if losses.tissue { 45.0 + 0.02 * hertz } else { 0.0 };
        let propagation = Complex64::new(PI * damping, TAU * hertz) / SOUND_SPEED;
        let mut flow = Complex64::ONE;
        let mut pressure = if losses.radiation { self.radiation_impedance(hertz) } else { Complex64::ZERO };
        let (mut known_length, mut cosh, mut sinh) = (0.0, Complex64::ONE, Complex64::ZERO);
        for (&length, &area) in self.lengths.iter().zip(&self.areas).rev() {
            if length != known_length {
                let growth = (propagation * length).exp();
                (known_length, cosh, sinh) =
                    (length, (growth + growth.inv()) / 2.0, (growth - growth.inv()) / 2.0);
            }
            let impedance = AIR_DENSITY * SOUND_SPEED / area;
            (flow, pressure) =
                (cosh * flow + sinh * pressure / impedance, sinh * flow * impedance + cosh * pressure);
        }
        let glottal_impedance = Complex64::new(160.0, 0.02 * TAU * hertz);
        if losses.tissue { flow + pressure / glottal_impedance } else { flow }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formants_match_the_textbook_tubes() {
        let table = [
            (&[17.7][..], &[4.0][..], [[500.0, 1500.0, 2500.0], [476.0, 1428.0, 2383.0]]),
            (&[9.0, 8.0], &[1.0, 7.0], [[798.0, 1290.0, 2840.0], [749.0, 1198.0, 2714.0]]),
            (&[9.0, 6.0], &[8.0, 1.0], [[260.0, 1926.0, 2950.0], [251.0, 1911.0, 2777.0]]),
        ];
        for (lengths, areas, expected) in table {
            let tract = Tract::new(lengths.to_vec(), areas.to_vec()).unwrap();
            for (radiation, expected) in [false, true].into_iter().zip(expected) {
                let formants = tract.formants(3200.0, Losses { radiation, tissue: false });
                assert!(formants.len() >= 3);
                for (formant, expected) in formants.iter().zip(expected) {
                    assert!((formant.frequency / expected - 1.0).abs() < 0.005, "{formant:?} for {expected}");
                    assert_eq!(formant.bandwidth > 0.01, radiation, "only losses give a bandwidth");
                }
            }
        }
    }

    #[test]
    fn cutting_a_section_in_two_changes_nothing() {
        let whole = Tract::new(vec![9.0, 8.0], vec![1.0, 7.0]).unwrap();
        let cut = Tract::new(vec![2.0, 7.0, 8.0], vec![1.0, 1.0, 7.0]).unwrap();
        let ratio = whole.pressure_response(1234.0, Losses::ALL) / cut.pressure_response(1234.0, Losses::ALL);
        assert!((ratio - 1.0).norm() < 1e-12);
    }

    #[test]
    fn impossible_tracts_are_refused() {
        assert_eq!(Tract::new(vec![17.0], vec![0.0]), Err(TractError::Area(0.0)));
        assert_eq!(Tract::new(vec![0.17], vec![4.0]), Err(TractError::TotalLength(0.17)));
        assert!(Tract::new(vec![], vec![]).is_err() && Tract::new(vec![9.0, 8.0], vec![1.0]).is_err());
    }
}
