//! One request and one response on a connection, with limits on size and on waiting.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

const LONGEST_HEAD: u64 = 32 << 10;
const PATIENCE: Duration = Duration::from_secs(10);
/// The page runs only its own script, talks only to this server, and cannot be framed by another site.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; \
                      connect-src 'self'; frame-ancestors 'none'";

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
}

/// A request whose body has not been read, so that it can be refused first.
pub struct Request<'a> {
    pub method: String,
    pub target: String,
    headers: Vec<(String, String)>,
    reader: BufReader<&'a TcpStream>,
}

impl<'a> Request<'a> {
    fn read(stream: &'a TcpStream) -> Option<Self> {
        let (mut reader, mut head) = (BufReader::new(stream), Vec::new());
        let mut limited = (&mut reader).take(LONGEST_HEAD);
        while limited.read_until(b'\n', &mut head).ok()? > "\r\n".len() {}
        let mut headers = [httparse::EMPTY_HEADER; 100];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).ok().filter(httparse::Status::is_complete)?;
        let pair = |header: &httparse::Header| {
            (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        };
        let headers = parsed.headers.iter().map(pair).collect();
        Some(Self { method: parsed.method?.to_owned(), target: parsed.path?.to_owned(), headers, reader })
    }

    /// `name` is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.0 == name).map(|header| header.1.as_str())
    }

    pub fn body(&mut self, most_megabytes: u64) -> Result<Vec<u8>, Response> {
        let length = self.header("content-length").and_then(|length| length.parse::<u64>().ok());
        let length =
            length.ok_or_else(|| Response::refusal(411, "The request must state its Content-Length."))?;
        if length > most_megabytes << 20 {
            return Err(Response::refusal(
                413,
                format!("The upload is over the limit of {most_megabytes} MB; use `isophone assess`."),
            ));
        }
        if self.header("expect").is_some() {
            let _ = self.reader.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n");
        }
        let mut body = vec![0; length as usize];
        self.reader.read_exact(&mut body).map_err(|_| Response::refusal(400, "The upload was cut short."))?;
        Ok(body)
    }
}

pub fn exchange(mut stream: &TcpStream, answer: impl FnOnce(Request) -> Response) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    // Browsers open spare connections ahead of need, and would take a refusal on one as their next answer.
    if stream.peek(&mut [0])? == 0 {
        return Ok(());
    }
    let Response { status, content_type, body } =
        Request::read(stream).map_or_else(|| Response::refusal(400, "The request cannot be read."), answer);
    let head = format!(
        "HTTP/1.1 {status} \r\nContent-Type: {content_type}\r\nContent-Length: {}\r\n\
         Content-Security-Policy: {POLICY}\r\nX-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\n\
         Cross-Origin-Resource-Policy: same-origin\r\nConnection: close\r\n\r\n",
        body.len()
    );
    stream.write_all(&[head.as_bytes(), &body].concat())?;
    stream.shutdown(Shutdown::Write)?;
    // Closing on an unread upload would reset the connection, and the client would never see why it was refused.
    io::copy(&mut stream.take(1 << 30), &mut io::sink()).map(drop)
}
