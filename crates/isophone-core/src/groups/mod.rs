//! Statistics of groups, with speakers as the unit.

mod comparison;
mod difference;
mod nearest;
mod permanova;
mod study;
mod variable;
mod words;

pub use comparison::{Comparison, Measure, Trait};
pub use difference::Difference;
pub use nearest::{Guess, NearestGroups};
pub use permanova::{Design, PERMUTATIONS, Permanova};
pub use study::{ColumnStudy, Sample, Study};
pub use variable::Variable;
