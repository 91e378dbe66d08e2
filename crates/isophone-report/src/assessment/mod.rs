//! The pages of `assess` and `serve`.

use isophone_core::assessment::PITCH_STEP;
use isophone_core::feedback::{ClassSummary, Learner, SoundName};
use serde::Serialize;
use serde_json::json;

use crate::page::{data, page};

const STYLE: &str = include_str!("style.css");
const VIEWS: &str = concat!(include_str!("sentence.js"), include_str!("pitch.js"), include_str!("advice.js"));
const PRACTICE_SCRIPT: &str = concat!(
    include_str!("practice/server.js"),
    include_str!("practice/voices.js"),
    include_str!("practice/recorder.js"),
    include_str!("practice/lesson.js"),
    include_str!("practice/vowels.js"),
    include_str!("practice/progress.js"),
    include_str!("practice/page.js"),
);

/// What both pages need to know about the model. A phone with no name is shown by its label.
fn model_data(names: &[SoundName]) -> String {
    data("model", &json!({ "sounds": names, "pitchStep": PITCH_STEP }))
}

/// The class overview, and a page for each learner that is built when it is opened.
pub fn report(
    class: &ClassSummary,
    learners: &[Learner],
    names: &[SoundName],
    has_reference: bool,
) -> String {
    let overview = |learner: &Learner| {
        let practise = learner.practise.iter().map(|advice| (&advice.phone, &advice.title));
        json!({
            "name": learner.name,
            "total": learner.total,
            "structure": learner.structure_score,
            "sentences": learner.all_sentences(),
            "assessed": learner.assessed_sentences(),
            "practise": practise.collect::<Vec<_>>(),
        })
    };
    let rows: Vec<_> = learners.iter().map(overview).collect();
    let class = json!({ "hasReference": has_reference, "summary": class, "learners": rows });
    let mut body = [include_str!("report.html"), &model_data(names), &data("class", &class)].concat();
    body.extend(
        learners.iter().enumerate().map(|(index, learner)| data(&format!("learner-{index}"), learner)),
    );
    let style = [STYLE, include_str!("report.css")].concat();
    page(
        "Pronunciation report",
        &body,
        &style,
        &[VIEWS, include_str!("learner.js"), include_str!("report.js")].concat(),
    )
}

/// The page of `serve`. `lesson` lists each sentence's `text` and, if the teacher has read it, its `model`.
pub fn practice_page(lesson: &impl Serialize, names: &[SoundName]) -> String {
    let body = [include_str!("practice/page.html"), &model_data(names), &data("lesson", lesson)].concat();
    let style = [STYLE, include_str!("practice/page.css")].concat();
    page("Practise your pronunciation", &body, &style, &[VIEWS, PRACTICE_SCRIPT].concat())
}
