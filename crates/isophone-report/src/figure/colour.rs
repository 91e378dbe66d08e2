//! Colours that readers with a colour-vision deficiency can tell apart.

use serde::{Deserialize, Serialize};

pub const INK: &str = "#1b1f24";
pub const MUTED: &str = "#66707a";
pub const FAINT: &str = "#dde1e6";

/// Okabe and Ito's palette, without the yellow, which vanishes on white.
const CATEGORIES: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];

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

/// A split of some items into named groups, each with its own colour and marker.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Groups {
    pub title: String,
    pub names: Vec<String>,
    /// Each item's index in `names`.
    pub members: Vec<usize>,
}

impl Groups {
    /// Groups items by their value, in sorted order.
    pub fn by_value(title: &str, values: &[&str]) -> Self {
        let mut names: Vec<&str> = values.to_vec();
        names.sort_unstable();
        names.dedup();
        let members = values.iter().map(|value| names.partition_point(|name| name < value)).collect();
        Self { title: title.to_owned(), names: names.into_iter().map(str::to_owned).collect(), members }
    }

    /// An item's group. With no groups, every item is in the first.
    pub fn of(&self, item: usize) -> usize {
        self.members.get(item).copied().unwrap_or(0)
    }
}
