#![no_main]

use isophone_io::pronouncing::Dictionary;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(dictionary) = Dictionary::parse(text) else { return };
    for (word, phones) in dictionary.entries() {
        assert!(dictionary.pronunciations(word).contains(&phones), "{word:?} is listed but not found");
    }
});
