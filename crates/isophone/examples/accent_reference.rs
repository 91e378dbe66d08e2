//! For maintainers: fits the built-in accent references again, which a change to the built-in bases needs.
//!
//! `cargo run --release --example accent_reference -- VOICES crates/isophone/models [LABELS]`

use std::path::PathBuf;

use isophone::analyze::{AnalyzeSettings, accent_reference};
use isophone::{Band, Run};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let (corpus, models) =
        paths.next().zip(paths.next()).ok_or("give the corpus and the folder of models")?;
    let labels = paths.next();
    for band in Band::ALL {
        let mut settings = AnalyzeSettings { band: Some(band), ..AnalyzeSettings::default() };
        settings.corpus.speaker_from = Some("file".into());
        settings.corpus.labels = labels.clone();
        let reference = accent_reference(&[corpus.clone().into()], &settings, &Run::silent()?)?;
        std::fs::write(models.join(format!("{band}.accent")), reference)?;
    }
    Ok(())
}
