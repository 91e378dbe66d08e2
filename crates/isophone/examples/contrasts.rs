//! For a phonetician: the findings on a corpus, and each speaker's contrast between two phones.
//!
//! `cargo run --release --example contrasts -- interviews/ AA AO`

use isophone::Run;
use isophone::analyze::{AnalyzeSettings, analyze};

fn main() -> isophone::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let corpus = arguments.next().expect("give a folder of recordings, then the phones");
    let mut settings = AnalyzeSettings::default();
    settings.tokens.phones = arguments.collect();

    let analysis = analyze(&[corpus.into()], &settings, None, &Run::silent()?)?;
    println!("{}\n", analysis.findings.join("\n"));
    print!("{}", analysis.contrasts.to_csv());
    Ok(())
}
