//! The many ways to write that nothing was said.

use super::Interval;

const NOISES: &str = "sil s /s sp spn nsn eps unk p p: usb nib noise spoken_noise vocnoise vocalized-noise silence \
    pause laugh laughter cough breath sniff oov bracketed speech iver sl ns lg br cg ls lipsmack smack b_trans \
    e_trans unknown exclude cutoff error";
const ARPABET: &str = "aa ae ah ao aw ax axr ay eh er ey ih ix iy ow oy uh uw b ch d dh dx f g hh jh k l m n ng p r s \
    sh t th v w y z zh";

/// Whether a label on a phone tier marks silence or noise.
pub fn is_silence(label: &str) -> bool {
    const NAMES: [&str; 14] = [
        "silence", "noise", "laugh", "vocnoise", "iver", "unknown", "epi", "exclude", "brth", "ssil", "oov",
        "_", "*", "+",
    ];
    is_pause(label) || is_among(label.trim(), &NAMES)
}

/// The same for a tier of words or utterances, where "silence" and "noise" are things that people say.
pub fn is_pause(label: &str) -> bool {
    let label = label.trim();
    let enclosed = |open: char, close: char| label.strip_prefix(open)?.strip_suffix(close);
    // Brackets are also how phoneticians write phones, so only known names of noises count.
    let bracketed = || enclosed('[', ']').or(enclosed('(', ')')).filter(|name| name.len() > 2);
    let marked = enclosed('<', '>').or(enclosed('{', '}')).or(enclosed('+', '+')).or_else(bracketed);
    // Sphinx doubles its plus signs, and Buckeye adds detail, as in `<EXCLUDE-name>`.
    let is_noise =
        |name: &str| NOISES.split(' ').any(|noise| noise.eq_ignore_ascii_case(name.trim_matches('+')));
    match marked {
        Some(name) => {
            is_noise(name) || label.starts_with('<') && name.split('-').next().is_some_and(is_noise)
        }
        None => {
            label.is_empty()
                || is_among(label, &["sil", "sp", "spn", "nsn", "pau", "h#", "#", "!sil", "silb", "sile"])
        }
    }
}

/// FAVE and P2FA write breaths, coughs, laughs, lip smacks and other noise without brackets, and Kaldi's recipes
/// laughs. In other languages those letters can be clusters, so they get their braces only among ARPAbet phones.
pub(crate) fn mark_bare_noises(phones: &mut [Interval]) {
    let is_bare_noise = |phone: &Interval| is_among(&phone.label, &["br", "cg", "lg", "ls", "ns", "lau"]);
    if !phones.iter().any(is_bare_noise) {
        return;
    }
    let is_arpabet = |phone: &&Interval| {
        let plain = phone.label.trim_end_matches(['0', '1', '2']);
        ARPABET.split(' ').any(|known| known.eq_ignore_ascii_case(plain))
    };
    let spoken = || phones.iter().filter(|phone| !is_bare_noise(phone) && !is_silence(&phone.label));
    if 10 * spoken().filter(is_arpabet).count() >= 9 * spoken().count() {
        for phone in phones.iter_mut().filter(|phone| is_bare_noise(phone)) {
            phone.label = format!("{{{}}}", phone.label.to_uppercase().replace("LAU", "LG"));
        }
    }
}

fn is_among(label: &str, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(label))
}
