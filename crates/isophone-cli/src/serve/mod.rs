//! The server behind `isophone serve`. It listens on loopback only, answers only its own page, and keeps nothing.

mod http;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use isophone::assess::sounds_to_practise;
use isophone::core::assessment::Sentence;
use isophone::report::assessment::practice_page;
use isophone::{Aligner, ModelSettings};
use isophone::{Error, Result, Run};

use self::http::{Request, Response};

const USUAL_PORT: u16 = 8765;
const LARGEST_UPLOAD_MB: u64 = 25;
/// Connections served at once, which also bounds the memory that uploads can take.
const WORKERS: usize = 12;
const ENGLISH_SENTENCES: &str = include_str!("sentences.txt");

#[derive(clap::Args)]
pub struct ServeSettings {
    /// Port on this computer; 0 takes any free one [default: 8765, or a free one if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Sentences to offer, one on each line [default: a built-in English list]
    #[arg(long, value_name = "FILE")]
    sentences: Option<PathBuf>,
    #[command(flatten)]
    model: ModelSettings,
}

struct Site {
    aligner: Arc<Aligner>,
    page: String,
}

/// `--model -` reads the model from standard input, which is how Python passes one that it holds in memory.
fn with_piped_model(settings: &ModelSettings) -> Result<ModelSettings> {
    let mut settings = settings.clone();
    if settings.model == Some("-".into()) {
        let mut contents = Vec::new();
        std::io::stdin().read_to_end(&mut contents).map_err(Error::setting)?;
        settings.model = Some(contents.into());
    }
    Ok(settings)
}

/// Serves until the process is stopped.
pub fn serve(settings: &ServeSettings, run: &Run) -> Result<()> {
    let aligner = Aligner::load(&with_piped_model(&settings.model)?)?;
    let sentences = match &settings.sentences {
        Some(path) => isophone::io::transcripts::read_sentences(path)?,
        None if aligner.is_english() => ENGLISH_SENTENCES.lines().map(str::to_owned).collect(),
        None => Vec::new(),
    };
    let site = Site { page: practice_page(&sentences, aligner.is_english()), aligner };

    let listen = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let cannot_listen =
        |cause| Error::Setting(format!("cannot listen on that port: {cause}; choose another with --port"));
    let listener = settings
        .port
        .map_or_else(|| listen(USUAL_PORT).or_else(|_| listen(0)), listen)
        .map_err(cannot_listen)?;
    let _ = writeln!(std::io::stdout(), "http://{}/", listener.local_addr().map_err(cannot_listen)?);
    run.note("Open that address in a browser. Press Ctrl-C to stop.");
    std::thread::scope(|scope| {
        for _ in 0..WORKERS {
            scope.spawn(|| {
                for stream in listener.incoming().flatten() {
                    // A browser that goes away is no fault of the server.
                    let _ = http::exchange(&stream, |request| {
                        site.answer(request, run).unwrap_or_else(|refusal| refusal)
                    });
                }
            });
        }
    });
    Ok(())
}

/// Another site can reach this port by a form, which `Origin` gives away, or by pointing its own name at this
/// computer, which `Host` does.
fn is_from_own_page(request: &Request) -> bool {
    let host = request.header("host").unwrap_or_default();
    let (name, port) = host.split_once(':').unwrap_or((host, "80"));
    ["127.0.0.1", "localhost"].contains(&name)
        && port.parse::<u16>().is_ok()
        && request.header("origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
}

impl Site {
    fn answer(&self, mut request: Request, run: &Run) -> Result<Response, Response> {
        if !is_from_own_page(&request) {
            return Err(Response::refusal(
                403,
                "Only isophone's own page on this computer may use this server.",
            ));
        }
        let target = request.target.clone();
        let (path, query) = target.split_once('?').unwrap_or((&target, ""));
        match (request.method.as_str(), path) {
            ("GET", "/") => Ok(Response::page(self.page.clone())),
            ("POST", "/assess") => {
                let text = form_urlencoded::parse(query.as_bytes())
                    .find(|(name, _)| name == "text")
                    .unwrap_or_default()
                    .1;
                let audio = request.body(LARGEST_UPLOAD_MB)?;
                let assessed = run.install(|| self.aligner.assess_file(audio, &text));
                Ok(Response::json(
                    &assessed.map_err(|error| Response::refusal(400, format!("Not assessed: {error}.")))?,
                ))
            }
            ("POST", "/practise") => {
                let sentences = serde_json::from_slice::<Vec<Sentence>>(&request.body(LARGEST_UPLOAD_MB)?);
                Ok(Response::json(&sounds_to_practise(
                    &sentences.map_err(|cause| Response::refusal(400, cause))?,
                )))
            }
            _ => Err(Response::refusal(404, "There is no such page.")),
        }
    }
}
