//! Lists and names within the findings' sentences.

const NAMES_LISTED: usize = 4;

/// The first few, and how many more there are.
pub(super) fn some_of(names: &[String]) -> String {
    match names.split_at_checked(NAMES_LISTED) {
        Some((first, rest)) if rest.len() > 1 => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// What the columns of `tokens.csv` with these names hold.
pub(super) fn measures(names: &[String]) -> String {
    match names {
        [first, .., last] if first == "c1" => format!("the cepstra {first} to {last}, not on formants"),
        [first, _, _, .., last] => format!("{first} to {last}"),
        _ => names.join(" and "),
    }
}
