#![no_main]

use isophone_io::labels::{Contents, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for extension in ["lab", "txt", "phn", "phones", "ctm"] {
        let Ok(Contents::Timed(annotation)) = parse(bytes, extension) else { continue };
        for intervals in annotation.tiers.iter().map(|tier| &tier.intervals) {
            assert!(
                intervals.iter().all(|interval| interval.start <= interval.end && interval.end.is_finite())
            );
            assert!(intervals.is_sorted_by_key(|interval| interval.start));
        }
    }
});
