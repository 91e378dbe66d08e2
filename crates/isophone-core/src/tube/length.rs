//! A speaker's tract length: that of the uniform tube whose formants are spaced like their usual ones.

use std::sync::LazyLock;

use super::tract::{Losses, Tract};

/// The neutral vowel's area, in cm².
const AREA: f64 = 3.0;
/// A child's tract and a man's, in cm. The reciprocal of the spacing is linear in length to 0.5%.
const LENGTHS: [f64; 2] = [12.0, 18.0];
const HIGHEST_HERTZ: f64 = 5500.0;

static NEUTRAL_FORMANTS: LazyLock<[[f64; 4]; 2]> = LazyLock::new(|| {
    LENGTHS.map(|length| {
        let formants =
            Tract::new(vec![length], vec![AREA]).expect("a tract").formants(HIGHEST_HERTZ, Losses::ALL);
        std::array::from_fn(|number| formants[number].frequency)
    })
});

/// The length in cm from the medians of F1 to F4 in Hz, over many vowels. NaN stands for a formant that is not
/// known. Without F3 the result is NaN, since F1 and F2 say more about the vowels than about the speaker.
pub fn tract_length(usual: [f64; 4]) -> f64 {
    if usual[2].is_nan() {
        return f64::NAN;
    }
    // In proportion to the least-squares spacing of formants at 1, 3, 5 and 7 quarter waves.
    let spacing = |formants: &[f64; 4]| -> f64 {
        let known = (0..4).filter(|&number| usual[number].is_finite());
        known.map(|number| (2 * number + 1) as f64 * formants[number]).sum()
    };
    let [short, long] = NEUTRAL_FORMANTS.each_ref().map(|formants| 1.0 / spacing(formants));
    LENGTHS[0] + (LENGTHS[1] - LENGTHS[0]) * (1.0 / spacing(&usual) - short) / (long - short)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uniform_tube_gives_its_own_length_with_or_without_f4() {
        for length in [10.0, 14.5, 19.5] {
            let formants = Tract::new(vec![length], vec![AREA]).unwrap().formants(7000.0, Losses::ALL);
            let [f1, f2, f3, f4] = std::array::from_fn(|number| formants[number].frequency);
            for fourth in [f4, f64::NAN] {
                assert!((tract_length([f1, f2, f3, fourth]) / length - 1.0).abs() < 0.005);
            }
            assert!(tract_length([f1, f2, f64::NAN, f64::NAN]).is_nan());
        }
    }
}
