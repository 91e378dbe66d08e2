//! For a researcher: fit a basis with no labels, then stream a corpus of any size through it. No file is written.
//!
//! `cargo run --release --example features -- corpus/`

use isophone::fit::{FitSettings, fit};
use isophone::spectrogram::{Spectrogram, SpectrogramSettings, spectrogram_each};
use isophone::{Run, basis_bytes};

fn main() -> isophone::Result<()> {
    let corpus = [std::env::args_os().nth(1).expect("give a folder of recordings").into()];
    let run = Run::silent()?;

    let fitted = fit(&corpus, &FitSettings::default(), None, &run)?;
    let settings =
        SpectrogramSettings { basis: Some(basis_bytes(&fitted.basis)?.into()), ..Default::default() };

    let describe = |Spectrogram { id, features, .. }| {
        let (frames, dimensions) = features.frames.dim();
        format!("{id}: {:.2} s in {dimensions} dimensions", features.rate.seconds(frames))
    };
    println!("{}", spectrogram_each(&corpus, &settings, None, &run, &describe)?.join("\n"));
    Ok(())
}
