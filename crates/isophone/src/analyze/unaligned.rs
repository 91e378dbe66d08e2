//! Stands in until there is an aligner: a recording without phone times is refused.

use isophone_core::features::Output;
use isophone_io::corpus::{PhoneLabels, Transcript};
use ndarray::ArrayView2;

#[derive(Clone, Debug, Default, clap::Args, serde::Serialize, serde::Deserialize)]
pub struct ModelSettings {}

pub enum Vowels {
    Usual,
}

pub struct Aligned {
    pub labels: PhoneLabels,
    pub failures: Vec<String>,
}

pub struct Aligner;

impl Aligner {
    pub fn load(_: &ModelSettings) -> crate::Result<Self> {
        Ok(Self)
    }

    pub fn input(&self) -> Output {
        Output::Fourier
    }

    pub fn align(&self, _: ArrayView2<f32>, _: &Transcript, _: Vowels) -> Aligned {
        Aligned { labels: PhoneLabels::default(), failures: vec!["has no phone times".into()] }
    }
}
