//! Summaries of plain numbers.

use statrs::statistics::{Data, Median};

/// The middle of the finite values, or NaN.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    Data::new(values.into_iter().filter(|value| value.is_finite()).collect::<Vec<_>>()).median()
}

#[cfg(test)]
mod tests {
    use super::median;

    #[test]
    fn the_median_leaves_out_what_is_unknown() {
        assert_eq!(median([9.0, f64::NAN, 1.0, 2.0]), 2.0);
        assert_eq!(median([9.0, 4.0, 1.0, 2.0]), 3.0);
        assert!(median([f64::NAN]).is_nan());
    }
}
