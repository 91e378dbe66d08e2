//! Even samples of many things.

/// At most `count` of the numbers below `total`, evenly spread.
pub fn spread(total: usize, count: usize) -> impl ExactSizeIterator<Item = usize> {
    let count = count.min(total);
    (0..count).map(move |index| (2 * index + 1) * total / (2 * count))
}
