//! One request and one response on a connection, for the server's own page only, with limits on size and on waiting.

use std::error::Error;
use std::net::TcpStream;
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Method, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

const LARGEST_UPLOAD_MB: u64 = 25;
const PATIENCE: Duration = Duration::from_secs(10);
/// A connection is given up after this long, even if the client stops reading.
const LONGEST_EXCHANGE: Duration = Duration::from_secs(120);
/// The page runs only its own script, talks only to this server, and cannot be framed by another site.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; \
                      connect-src 'self'; frame-ancestors 'none'";

pub type Request = hyper::Request<Vec<u8>>;

pub struct Response {
    status: u16,
    content_type: &'static str,
    body: Vec<u8>,
}

impl Response {
    pub fn file(content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, content_type, body: body.into() }
    }

    pub fn json(value: &impl serde::Serialize) -> Self {
        Self::file("application/json", serde_json::to_vec(value).expect("plain data"))
    }

    /// `reason` is shown to the learner.
    pub fn refusal(status: u16, reason: impl ToString) -> Self {
        Self { status, ..Self::file("text/plain; charset=utf-8", reason.to_string()) }
    }

    fn with_headers(self) -> hyper::http::Result<hyper::Response<Full<Bytes>>> {
        hyper::Response::builder()
            .status(self.status)
            .header(header::CONTENT_TYPE, self.content_type)
            .header(header::CONTENT_SECURITY_POLICY, POLICY)
            .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
            .header(header::CACHE_CONTROL, "no-store")
            .header("cross-origin-resource-policy", "same-origin")
            .body(self.body.into())
    }
}

/// Another site can reach this port by a form, which `Origin` gives away, or by pointing its own name at this
/// computer, which `Host` does.
fn is_from_own_page(headers: &HeaderMap) -> bool {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let (name, port) = host.split_once(':').unwrap_or((host, "80"));
    ["127.0.0.1", "localhost"].contains(&name)
        && port.parse::<u16>().is_ok()
        && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"))
}

/// Reads a request's upload, unless its head is reason enough to refuse it.
async fn admit(request: hyper::Request<Incoming>) -> Result<Request, Response> {
    let (head, body) = request.into_parts();
    if !is_from_own_page(&head.headers) {
        return Err(Response::refusal(403, "Only isophone's own page on this computer may use this server."));
    }
    if head.method != Method::POST {
        return Ok(Request::from_parts(head, Vec::new()));
    }
    // With both headers, the chunks would say how long the body is.
    let length = head
        .headers
        .get(header::CONTENT_LENGTH)
        .filter(|_| !head.headers.contains_key(header::TRANSFER_ENCODING));
    let length = length.and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    let length =
        length.ok_or_else(|| Response::refusal(411, "The request must state its Content-Length."))?;
    if length > LARGEST_UPLOAD_MB << 20 {
        let reason =
            format!("The upload is over the limit of {LARGEST_UPLOAD_MB} MB; use `isophone assess`.");
        return Err(Response::refusal(413, reason));
    }
    match timeout(PATIENCE, body.collect()).await {
        Ok(Ok(upload)) => Ok(Request::from_parts(head, upload.to_bytes().into())),
        _ => Err(Response::refusal(400, "The upload was cut short.")),
    }
}

/// Serves one connection on the calling thread, which `answer` may keep busy.
pub fn exchange(
    stream: TcpStream,
    answer: &impl Fn(Request) -> Result<Response, Response>,
) -> Result<(), Box<dyn Error>> {
    let service = service_fn(|request| {
        Box::pin(async move {
            admit(request).await.and_then(answer).unwrap_or_else(|refusal| refusal).with_headers()
        })
    });
    stream.set_nonblocking(true)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(PATIENCE)
            .keep_alive(false)
            .half_close(true)
            .title_case_headers(true)
            .serve_connection(TokioIo::new(tokio::net::TcpStream::from_std(stream)?), service);
        let mut stream = timeout(LONGEST_EXCHANGE, connection.without_shutdown()).await??.io.into_inner();
        stream.shutdown().await?;
        // Closing on an unread upload would reset the connection, and the client would never see why it was refused.
        timeout(PATIENCE, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await??;
        Ok(())
    })
}
