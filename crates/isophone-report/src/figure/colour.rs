//! Colours that readers with a colour-vision deficiency can tell apart.

pub use isophone_core::structure::survey::Groups;

pub const INK: &str = "#1b1f24";
pub const MUTED: &str = "#66707a";
pub const FAINT: &str = "#dde1e6";

/// How many groups have a colour of their own. Later ones differ by their marker.
pub const COLOURS: usize = 7;
/// Okabe and Ito's palette, without the yellow, which vanishes on white.
const CATEGORIES: [&str; COLOURS] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];

pub fn category(index: usize) -> &'static str {
    CATEGORIES[index % CATEGORIES.len()]
}

/// A continuous colour scale.
#[derive(Clone, Copy, Debug)]
pub enum Palette {
    /// White to black, as phoneticians draw spectrograms.
    Greys,
    /// Dark for low values and bright for high ones.
    Viridis,
    /// Blue through white to red, for values about zero.
    Diverging,
}

impl Palette {
    /// The colour at `position`, from 0 to 1.
    pub fn at(self, position: f64) -> [u8; 3] {
        match self {
            Self::Greys => colorous::GREYS.eval_continuous(position),
            Self::Viridis => colorous::VIRIDIS.eval_continuous(position),
            Self::Diverging => colorous::RED_BLUE.eval_continuous(1.0 - position),
        }
        .into_array()
    }
}
