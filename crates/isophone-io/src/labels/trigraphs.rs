//! Praat's backslash trigraphs: it shows `\ic` as ɪ, and may store either.

use std::collections::HashMap;
use std::sync::LazyLock;

/// The two characters after the backslash, then what they stand for.
const TRIGRAPHS: &str = "\
    !d¡ \"l“ \"p″ \"r” '1ˈ '2ˌ '^\u{301} 'a' 'p′ +-± +v\u{31f} --– ->→ -^\u{304} -m− -v\u{320} ..⋯ .3∴ .c· \
    .fˑ /d∕ 0^\u{30a} 0v\u{325} 3v\u{339} 9-ʢ 9eʕ :-÷ :^\u{308} :fː :v\u{324} <-← <<« <=⇐ <>↔ <_≤ =/≠ =3≡ \
    =>⇒ =~≅ >>» >_≥ ?-ʡ ?d¿ ?gʔ A\"Ä A'Á A;Ą A^Â A`À AeÆ AlΑ AoÅ At∀ A~Ã BeΒ C'Ć C,Ç C<Č CiΧ D-Đ D<Ď DeΔ \
    Dv\u{33b} E\"Ë E'É E;Ę E<Ě E^Ê E`È EpΕ Er∃ EtΗ FIﬁ FLﬂ FiΦ G<Ǧ G^ʛ GaΓ I\"Ï I'Í I^Î I`Ì IoΙ KaΚ L/Ł LaΛ \
    Lp£ MuΜ N'Ń N<Ň N^\u{306} NuΝ Nv\u{32a} N~Ñ O\"Ö O'Ó O.ʘ O/Ø O:Ő O^Ô O`Ò Oeɶ OmΩ OnΟ O|∅ O~Õ PiΠ PsΨ R<Ř \
    RoΡ S'Ś S<Š SS§ SiΣ T(\u{318} T)\u{319} T<Ť TM™ T^\u{31d} TaΤ TeΘ ThÞ Tt⊥ Tv\u{31e} U\"Ü U'Ú U:Ű U^Û U`Ù \
    UoŮ UpΥ Uv\u{33a} Vr√ XiΞ Y\"Ÿ Y'Ý Y=¥ Z!Ż Z'Ź Z<Ž ZeΖ [f[ ]f] ^#⇑ ^9ˁ ^?ˀ ^Gᶭ ^Hʱ ^Mᵚ ^Nᵑ ^Yᶣ ^^\u{302} \
    ^fᶠ ^gˠ ^hʰ ^jʲ ^lˡ ^mᵐ ^nⁿ ^sˢ ^wʷ ^xˣ ^yʸ ^|↑ _#⇓ _u‿ _|↓ `^\u{300} a\"ä a'á a;ą a^â a_ª a`à abɒ aeæ \
    alα an∧ aoå apʼ asɑ atɐ ayɒ a~ã b^ɓ bcʙ beβ bfβ bs\\ bu• c'ć c,ç c/¢ c<č c=⊂ ccɕ cfχ ciχ cl♣ cn\u{31a} \
    co© ctɔ cu¤ cv\u{31c} d-đ d.ɖ d<ď d^ɗ dd∂ deδ dg° dhð di♦ e\"ë e'é e-ɘ e;ę e<ě e=∈ e^ê e`è efɛ epε eq⇔ \
    erɜ etη eu€ f.ɽ f2ϕ f5❀ fdƒ ffɸ fhɾ fiφ g<ǧ g^ɠ gaγ gcɢ gfɣ gsɡ h-ħ h^ɦ hcʜ he♥ hjɧ hr˞ hsʊ htɥ i\"ï i'í \
    i-ɨ i^î i`ì icɪ idɿ in∫ ioι irʅ j-ɟ j^ʄ jcʝ kaκ kbɞ l-ɬ l.ɭ l/ł laλ lcʟ li\u{361} lzɮ l~ɫ mjɱ mlɰ mtɯ \
    muμ n'ń n.ɳ n<ň ncɴ ngŋ ni∩ njɲ no¬ nuν nv\u{32f} n~ñ o\"ö o'ó o+⊕ o-ɵ o/ø o2ϖ o:ő o^ô o_º o`ò oc∝ oeœ \
    omω onο oo∞ or∨ ox⊗ o~õ pf☞ piπ psψ r.ɻ r<ř rcʀ re® rhɤ riʁ rlɺ roρ rtɹ s'ś s.ʂ s2ς s<š sUוּ shʃ siσ sp♠ \
    srɚ ssß su∑ swə t.ʈ t2ϑ t<ť tSʧ taτ teθ tfθ thþ tm™ tsʦ u\"ü u'ú u-ʉ u:ű u^û u`ù un_ uoů upυ uu∪ vOוֹ \
    v^\u{30c} vsʋ vtʌ wtʍ xiξ xx× y\"ÿ y'ý ycʏ ytʎ z!ż z'ź z.ʐ z<ž zcʑ zeζ zhʒ |-ǂ |1ǀ |2ǁ |f| |v\u{329} ||¶ \
    ~<\u{334} ~^\u{303} ~v\u{330} ~~≈";

static SYMBOLS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    // Praat takes the first four for styles unless they are written so.
    let literals = [("% ", "%"), ("# ", "#"), ("^ ", "^"), ("_ ", "_"), ("$ ", "$"), ("\" ", "\"")];
    TRIGRAPHS.split(' ').map(|entry| entry.split_at(2)).chain(literals).collect()
});

/// The label as Praat shows it. Any other backslash stays, as in X-SAMPA's `r\`.
pub(super) fn shown(label: String) -> String {
    if !label.contains('\\') {
        return label;
    }
    let mut pieces = label.split('\\');
    let mut shown = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.get(..2).and_then(|code| SYMBOLS.get(code)) {
            Some(symbol) => shown.extend([symbol, &piece[2..]]),
            None => shown.extend(["\\", piece]),
        }
    }
    shown
}

/// What [`shown`] turns back into `label`.
pub(super) fn stored(label: &str) -> String {
    let mut pieces = label.split('\\');
    let first = pieces.next().unwrap_or_default();
    let backslash = |piece: &str| {
        if piece.get(..2).is_some_and(|code| SYMBOLS.contains_key(code)) { "\\bs" } else { "\\" }
    };
    std::iter::once(first).chain(pieces.flat_map(|piece| [backslash(piece), piece])).collect()
}
