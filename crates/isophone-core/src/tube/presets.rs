//! Area functions for common vowels.
//!
//! Each is a smooth twelve-section shape, fitted so that a 17.5 cm tract has the first three formants of a
//! typical American man. They are not measurements of anyone's vocal tract.

/// A vowel's area function.
#[derive(Clone, Copy, Debug)]
pub struct Preset {
    pub symbol: &'static str,
    /// The same vowel for keyboards without IPA.
    pub aliases: &'static [&'static str],
    pub areas: [f64; 12],
}

impl Preset {
    /// An adult man's tract, in cm.
    pub const LENGTH: f64 = 17.5;

    pub fn named(name: &str) -> Option<&'static Self> {
        let fits =
            |preset: &&Self| preset.symbol == name || preset.aliases.contains(&name.to_lowercase().as_str());
        PRESETS.iter().find(fits)
    }
}

const fn preset(symbol: &'static str, aliases: &'static [&'static str], areas: [f64; 12]) -> Preset {
    Preset { symbol, aliases, areas }
}

pub const PRESETS: [Preset; 12] = [
    preset("i", &["iy"], [0.9, 2.5, 4.3, 5.8, 5.0, 3.3, 1.8, 0.8, 0.4, 0.5, 1.3, 5.2]),
    preset("ɪ", &["ih"], [1.2, 3.0, 4.0, 4.9, 4.8, 3.6, 2.2, 1.3, 1.0, 1.4, 2.8, 4.7]),
    preset("e", &["ey"], [0.7, 2.0, 3.3, 4.7, 4.7, 3.5, 2.3, 1.5, 1.2, 1.6, 3.0, 7.6]),
    preset("ɛ", &["eh"], [1.0, 2.4, 3.0, 3.8, 4.2, 3.8, 3.0, 2.4, 2.4, 3.1, 4.8, 8.2]),
    preset("æ", &["ae"], [0.9, 1.2, 1.5, 2.3, 3.3, 3.8, 3.7, 3.6, 3.6, 4.0, 5.1, 10.3]),
    preset("ɑ", &["aa", "a"], [1.2, 1.0, 0.5, 0.4, 0.9, 2.3, 4.2, 5.6, 6.7, 7.5, 6.8, 6.5]),
    preset("ɔ", &["ao"], [1.5, 1.5, 0.6, 0.3, 0.4, 1.5, 3.7, 5.1, 6.5, 9.1, 8.7, 2.1]),
    preset("o", &["ow"], [2.2, 3.0, 1.6, 0.8, 0.6, 0.9, 2.1, 3.0, 3.7, 5.6, 6.7, 0.9]),
    preset("ʊ", &["uh"], [3.0, 3.3, 2.0, 1.5, 1.5, 1.5, 1.7, 2.0, 2.9, 4.5, 5.4, 1.0]),
    preset("u", &["uw"], [3.6, 3.5, 2.2, 2.2, 2.0, 1.0, 0.7, 1.0, 2.2, 3.6, 4.1, 0.3]),
    preset("ʌ", &["ah"], [1.8, 2.2, 1.3, 1.0, 1.4, 2.5, 3.5, 4.1, 4.7, 5.3, 5.4, 4.2]),
    preset("ə", &["schwa"], [3.0; 12]),
];
