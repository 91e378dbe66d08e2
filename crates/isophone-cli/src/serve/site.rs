//! What the server answers to each request.

use std::collections::HashMap;
use std::str::FromStr;

use isophone::practice::{Attempt, Exercise, ProgressStore, Tutor, history_table, target_vowel};
use isophone::{Error, Run};
use isophone_io::audio;
use serde::Serialize;

use super::http::{Request, Response};

const WAV: &str = "audio/wav";

pub struct Site {
    pub tutor: Tutor,
    pub lesson: Vec<Exercise>,
    pub store: ProgressStore,
    pub page: String,
}

struct Query(HashMap<String, String>);

impl Query {
    fn get<T: FromStr>(&self, name: &str) -> Result<T, Response> {
        let value = self.0.get(name).and_then(|value| value.parse().ok());
        value.ok_or_else(|| Response::refusal(400, format!("The request needs a valid '{name}'.")))
    }
}

impl From<Error> for Response {
    fn from(error: Error) -> Self {
        Self::refusal(400, error)
    }
}

impl Site {
    pub fn answer(&self, request: Request, run: &Run) -> Result<Response, Response> {
        let (head, upload) = request.into_parts();
        let query = Query(
            form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()).into_owned().collect(),
        );
        let learner = || query.get::<String>("learner");
        let no_such_page = || Response::refusal(404, "There is no such page.");
        Ok(match (head.method.as_str(), head.uri.path()) {
            ("GET", "/") => Response::file("text/html; charset=utf-8", self.page.clone()),
            ("POST", "/assess") => self.assess(upload, &query, run)?,
            ("GET", "/learners") => Response::json(&self.store.learners()),
            ("PUT", "/learners") => Response::json(&self.store.add(&learner()?, None)?),
            ("DELETE", "/learners") => Response::json(&self.store.erase(&learner()?)?),
            ("GET", "/progress") => Response::json(&self.tutor.progress(self.store.attempts(&learner()?)?)),
            ("GET", "/progress.csv") => {
                let table = history_table(&learner()?, &self.store.attempts(&learner()?)?);
                Response::file("text/csv; charset=utf-8", table.to_csv())
            }
            ("GET", "/model") => {
                let model = self
                    .lesson
                    .get(query.get::<usize>("index")?)
                    .and_then(|exercise| exercise.model.as_ref());
                Response::file(WAV, model.ok_or_else(no_such_page)?.wav.clone())
            }
            ("GET", "/vowel") => {
                let samples =
                    target_vowel(&query.get::<String>("sound")?, query.get("length")?, query.get("pitch")?)?;
                Response::file(WAV, audio::wav_bytes(&samples, audio::RATE))
            }
            // For a format that isophone reads and the browser does not.
            ("POST", "/wav") => {
                let (samples, _) = audio::decode_bytes(upload).map_err(Error::from)?;
                Response::file(WAV, audio::wav_bytes(&samples, audio::RATE))
            }
            _ => return Err(no_such_page()),
        })
    }

    /// An attempt is kept if it has a learner and was a reading of the text. The learner sees it even if that fails.
    fn assess(&self, recording: Vec<u8>, query: &Query, run: &Run) -> Result<Response, Response> {
        #[derive(Serialize)]
        struct Answer<T> {
            #[serde(flatten)]
            sentence: T,
            unsaved: Option<String>,
        }
        let text: String = query.get("text").unwrap_or_default();
        let attempt = run.install(|| self.tutor.hear_file(recording, &text))?;
        let attempt = Attempt { time: query.get("time").unwrap_or_default(), ..attempt };
        let learner = query.get::<String>("learner").ok().filter(|_| !attempt.sentence.words.is_empty());
        let unsaved =
            learner.and_then(|learner| Some(self.store.add(&learner, Some(&attempt)).err()?.to_string()));
        Ok(Response::json(&Answer { sentence: attempt.sentence, unsaved }))
    }
}
