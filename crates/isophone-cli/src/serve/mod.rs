//! The server behind `isophone serve`. It listens on loopback only, answers only its own page, and keeps no audio.

mod http;
mod site;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use isophone::practice::{ProgressStore, Tutor};
use isophone::{Error, ModelSettings, Result, Run};

use self::site::Site;

const USUAL_PORT: u16 = 8765;
/// Connections served at once, which also bounds the memory that uploads can take.
const WORKERS: usize = 12;

#[derive(clap::Args)]
pub struct ServeSettings {
    /// Port on this computer; 0 takes any free one [default: 8765, or a free one if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Sentences to offer, one on each line. A recording beside the file that is named after a sentence's number,
    /// such as 01.m4a, is played as its model [default: a built-in English list]
    #[arg(long, value_name = "FILE")]
    sentences: Option<PathBuf>,
    /// Folder that keeps the learners' scores, with no audio [default: .isophone/progress in your home folder]
    #[arg(long, value_name = "DIR")]
    progress: Option<PathBuf>,
    #[command(flatten)]
    model: ModelSettings,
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
    let tutor = Tutor::new(&with_piped_model(&settings.model)?)?;
    let lesson = tutor.lesson(settings.sentences.as_deref(), run)?;
    let site = Site {
        page: tutor.page(&lesson),
        tutor,
        lesson,
        store: ProgressStore::new(settings.progress.clone())?,
    };

    let listen = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let cannot_listen =
        |cause| Error::Setting(format!("cannot listen on that port: {cause}; choose another with --port"));
    let listener = settings
        .port
        .map_or_else(|| listen(USUAL_PORT).or_else(|_| listen(0)), listen)
        .map_err(cannot_listen)?;
    let _ = writeln!(std::io::stdout(), "http://{}/", listener.local_addr().map_err(cannot_listen)?);
    run.note(format!("Scores are kept in {}. No audio is kept.", site.store.folder().display()));
    run.note("Open that address in a browser. Press Ctrl-C to stop.");
    std::thread::scope(|scope| {
        for _ in 0..WORKERS {
            scope.spawn(|| {
                for stream in listener.incoming().flatten() {
                    // A browser that goes away is no fault of the server.
                    let _ = http::exchange(stream, &|request| site.answer(request, run));
                }
            });
        }
    });
    Ok(())
}
