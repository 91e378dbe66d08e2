//! A published encoder's weights, from the Hugging Face cache or else from the hub.
//!
//! `hf-hub` knows the cache, which is shared with Python's client. Its own blocking download cannot use the system's
//! certificates, time out, be interrupted, or work through mirrors that give a file's tag only to `HEAD`. A pinned
//! file needs no tag, so it is fetched with one request of the same HTTP client.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use hf_hub::{Cache, Repo};
use ring::digest::{Context, SHA256};
use ureq::tls::{RootCerts, TlsConfig};

use super::checkpoint::WEIGHTS_FILE;
use super::published::Published;
use crate::{Error, Observer, Result};

const ENDPOINT: &str = "https://huggingface.co";
const MEGABYTE: u64 = 1_000_000;
/// How long the server may stay silent, unless `HF_HUB_DOWNLOAD_TIMEOUT` says otherwise.
const PATIENCE_SECONDS: u64 = 30;
/// How often a silent download asks whether it was interrupted.
const GLANCE: Duration = Duration::from_millis(100);

/// The path of the weights. They are downloaded if they are not in the cache.
pub(super) fn fetch(model: &Published, observer: &dyn Observer) -> Result<PathBuf> {
    let cache = variable("HF_HUB_CACHE").map_or_else(Cache::from_env, |path| Cache::new(path.into()));
    let snapshot = cache.repo(Repo::model(model.repository())).pointer_path(model.commit);
    let path = snapshot.join(WEIGHTS_FILE);
    if path.is_file() {
        return Ok(path);
    }
    let failure = |cause: &dyn std::fmt::Display| {
        Error::Data(format!(
            "cannot download {name}: {cause}. Try again, or save config.json and {WEIGHTS_FILE} from \
             {ENDPOINT}/{repository} in a folder, and give that folder as --encoder",
            name = model.name,
            repository = model.repository()
        ))
    };
    let is_set = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
    if variable("HF_HUB_OFFLINE").is_some_and(is_set) {
        return Err(failure(&"it is not in the cache, and HF_HUB_OFFLINE is set"));
    }
    let (megabytes, place) = (model.bytes.div_ceil(MEGABYTE), cache.path().display());
    observer
        .note(&format!("Downloading {} ({megabytes} MB) from Hugging Face to {place}, once.", model.name));
    observer.stage("Downloading, MB", megabytes as usize);
    let outcome = download(model, &path, observer);
    outcome
        .map(|()| path)
        .map_err(|cause| if observer.interrupted() { Error::Interrupted } else { failure(&cause) })
}

fn check(observer: &dyn Observer) -> io::Result<()> {
    if observer.interrupted() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The file appears whole and checked, or not at all. It lies in its snapshot, as in a cache without links.
fn download(model: &Published, path: &Path, observer: &dyn Observer) -> io::Result<()> {
    let partial = path.with_added_extension("incomplete");
    fs::create_dir_all(path.parent().expect("it lies in a snapshot"))?;
    // Several Dask workers may want it at once.
    let turn = File::create(path.with_added_extension("lock"))?;
    while let Err(fs::TryLockError::WouldBlock) = turn.try_lock() {
        check(observer)?;
        std::thread::sleep(GLANCE);
    }
    if path.is_file() {
        return Ok(());
    }
    let outcome = receive(model, File::create(&partial)?, observer).and_then(|()| fs::rename(&partial, path));
    outcome.inspect_err(|_| drop(fs::remove_file(&partial)))
}

fn receive(model: &Published, mut file: File, observer: &dyn Observer) -> io::Result<()> {
    let endpoint = variable("HF_ENDPOINT").unwrap_or(ENDPOINT.into());
    let (repository, commit) = (model.repository(), model.commit);
    let url = format!("{}/{repository}/resolve/{commit}/{WEIGHTS_FILE}", endpoint.trim_end_matches('/'));
    let patience = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
    let patience = Duration::from_secs(patience.unwrap_or(PATIENCE_SECONDS));
    let blocks = request(url, model.bytes);
    let (mut digest, mut received, mut heard) = (Context::new(&SHA256), 0, Instant::now());
    while received < model.bytes {
        let block = match blocks.recv_timeout(GLANCE) {
            Ok(block) => block?,
            Err(RecvTimeoutError::Timeout) if heard.elapsed() < patience => Vec::new(),
            Err(RecvTimeoutError::Timeout) => return Err(io::Error::other("the server stopped answering")),
            Err(RecvTimeoutError::Disconnected) => return Err(io::Error::other("the file was cut short")),
        };
        file.write_all(&block)?;
        digest.update(&block);
        let before = received;
        received += block.len() as u64;
        heard = if block.is_empty() { heard } else { Instant::now() };
        (before / MEGABYTE..received / MEGABYTE).for_each(|_| observer.step());
        check(observer)?;
    }
    let found: String = digest.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    if found == model.digest { file.sync_all() } else { Err(io::Error::other("its checksum is wrong")) }
}

/// The body's first `bytes`, in blocks. A thread of its own waits for them, so that the job can stop at any time.
fn request(url: String, bytes: u64) -> mpsc::Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::sync_channel(16);
    let pass_on = move |sender: &mpsc::SyncSender<_>| {
        #[allow(
            deprecated,
            reason = "its successor takes minutes to compile, and the file is public and pinned"
        )]
        let ciphers = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(ciphers.into());
        let agent = ureq::Agent::config_builder().tls_config(tls.build()).build().new_agent();
        let mut request = agent.get(&url).header("User-Agent", format!("isophone/{}", crate::VERSION));
        if let Some(token) = variable("HF_TOKEN") {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let mut body = request.call().map_err(ureq::Error::into_io)?.into_body().into_reader().take(bytes);
        let mut block = vec![0; 1 << 16];
        loop {
            let length = body.read(&mut block)?;
            if length == 0 || sender.send(Ok(block[..length].to_vec())).is_err() {
                return Ok(());
            }
        }
    };
    std::thread::spawn(move || pass_on(&sender).or_else(|cause| sender.send(Err(cause))));
    receiver
}
