//! The pages of `assess` and `serve`.

use isophone_core::assessment::{DOUBTFUL_BELOW, FLAGGED_BELOW, Learner};
use serde_json::json;

use crate::page::{data, page};

const STYLE: &str = include_str!("style.css");
const SENTENCE_SCRIPT: &str = include_str!("sentence.js");

/// What both pages need to know about the model. The phones of an `english` one are shown in IPA.
fn model_data(english: bool) -> String {
    data("model", &json!({ "english": english, "flagged": FLAGGED_BELOW, "doubtful": DOUBTFUL_BELOW }))
}

/// The class overview, and a page for each learner that is built when it is opened.
pub fn report(learners: &[Learner], english: bool, has_reference: bool) -> String {
    let overview = |learner: &Learner| {
        json!({
            "name": learner.name,
            "total": learner.total,
            "structure": learner.structure_score,
            "sentences": learner.sentences.len(),
            "assessed": learner.assessed_sentences(),
            "practise": learner.practise.iter().map(|advice| &advice.phone).collect::<Vec<_>>(),
        })
    };
    let class = json!({ "hasReference": has_reference, "learners": learners.iter().map(overview).collect::<Vec<_>>() });
    let mut body = [include_str!("report.html"), &model_data(english), &data("class", &class)].concat();
    body.extend(
        learners.iter().enumerate().map(|(index, learner)| data(&format!("learner-{index}"), learner)),
    );
    page("Pronunciation report", &body, STYLE, &[SENTENCE_SCRIPT, include_str!("report.js")].concat())
}

/// The page of `serve`, which offers these sentences.
pub fn practice_page(sentences: &[String], english: bool) -> String {
    let body =
        [include_str!("practice.html"), &model_data(english), &data("suggestions", &sentences)].concat();
    page(
        "Practise your pronunciation",
        &body,
        STYLE,
        &[SENTENCE_SCRIPT, include_str!("practice.js")].concat(),
    )
}
