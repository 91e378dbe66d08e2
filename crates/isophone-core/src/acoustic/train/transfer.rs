//! Giving a trained network other phones, each a blend of its own.

use ndarray::{Array2, s};

use super::corpus::Utterance;
use crate::acoustic::align::passes::{Scrutiny, locate};
use crate::acoustic::align::scores::Scores;
use crate::acoustic::align::text::{Blend, Text};
use crate::acoustic::network::classifier::AcousticNetwork;
use crate::acoustic::network::input::{Input, STRIDE};
use crate::acoustic::network::layers::Network;
use crate::acoustic::phones::{Class, OTHER, SILENCE, class_count};

/// A class for each frame, by how the network hears the blends. Speech that the text lacks is left out of training.
/// `None` if the audio is not this text.
pub fn blended_labels(network: &AcousticNetwork, blends: &Text, utterance: &Utterance) -> Option<Vec<Class>> {
    let (input, own) = (Input::new(utterance.mel.view()), network.log_priors.len());
    let classes = class_count(blends.blends.len());
    let scores = Scores::new(input.len(), classes, |frames| {
        let all = blends.with_blends(network.search_scores(network.log_posteriors(&input, frames)));
        let column = |class: usize| if class < class_count(0) { class } else { class - class_count(0) + own };
        Array2::from_shape_fn((all.nrows(), classes), |(frame, class)| all[[frame, column(class)]])
    });
    let text = Text { blends: blends.blends.clone(), ..Text::plain(utterance.words.clone()) };
    let located =
        locate(&text, utterance.mel.view(), &scores, blends.blends.len(), Scrutiny::Lenient).ok()?;
    let mut labels = located.alignment.classes;
    located.unwritten.into_iter().for_each(|frames| labels[frames].fill(OTHER));
    Some(labels)
}

/// The same network with an output for each state of each blend, which starts as the weighted mean of its parts'.
pub fn with_new_outputs(network: &AcousticNetwork, blends: &[Blend]) -> Network {
    let (mut layers, own) = (network.network.layers().to_vec(), network.log_priors.len());
    let (old, classes) = (layers.pop().expect("a network has layers"), class_count(blends.len()));
    let kept = [SILENCE, OTHER].map(|class| vec![(class, 0.0)]);
    let mut new = Array2::zeros((old.nrows(), STRIDE * classes));
    for (class, parts) in kept.iter().chain(blends.iter().flat_map(|blend| &blend.states)).enumerate() {
        let total: f32 = parts.iter().map(|(_, cost)| (-cost).exp()).sum();
        for &(part, cost) in parts {
            new.slice_mut(s![.., class..;classes])
                .scaled_add((-cost).exp() / total, &old.slice(s![.., usize::from(part)..;own]));
        }
    }
    layers.push(new);
    Network::from_layers(layers).expect("only the outputs changed")
}
