//! The server of `serve`. Its page is tested in a browser, in `tests/browser`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use isophone_io::audio::wav_bytes;

use crate::align::{sentence, with_toy_model};
use crate::support::Sandbox;

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_isophone"));
        command
            .args(["serve", "--port", "0", "--quiet"])
            .args(flags)
            .current_dir(sandbox.path(""))
            .stdout(Stdio::piped());
        let (mut process, mut line) = (command.spawn().unwrap(), String::new());
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        Self { process, address: line.trim().trim_start_matches("http://").trim_end_matches('/').to_owned() }
    }

    /// Returns the status and the body. `ADDRESS` in the head stands for the server's own.
    fn send(&self, head: &str, body: &[u8]) -> (u16, String) {
        let (mut stream, mut response) = (TcpStream::connect(&self.address).unwrap(), String::new());
        let head = head.replace("ADDRESS", &self.address).replace('\n', "\r\n");
        stream.write_all(&[head.as_bytes(), b"\r\n\r\n", body].concat()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn upload(&self, text: &str, body: &[u8]) -> (u16, String) {
        let text = text.replace(' ', "+");
        self.send(&format!("POST /assess?text={text} HTTP/1.1\nHost: ADDRESS\nOrigin: http://ADDRESS\nContent-Length: {}", body.len()), body)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn an_upload_is_assessed_and_not_kept() {
    let sandbox = with_toy_model();
    let server = Server::start(&sandbox, &["--model", "toy.model"]);
    let (samples, text, phones) = sentence(5, 16.0);
    let (status, body) = server.upload(&text, &wav_bytes(&samples, 16_000));
    assert!(status == 200 && body.contains(r#""status":"ok""#), "{body}");
    assert_eq!(body.matches(r#""heard""#).count(), phones.len());
    assert_eq!(server.upload(&text, b"not audio").0, 400);
    assert!(server.upload("", &wav_bytes(&samples, 16_000)).1.contains("no words"));
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn only_the_servers_own_page_is_answered() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    assert!(server.address.starts_with("127.0.0.1:"));
    for (head, status) in [
        ("GET / HTTP/1.1\nHost: example.com", 403),
        ("GET / HTTP/1.1\nHost: localhost.example.com", 403),
        ("GET / HTTP/1.1", 403),
        ("POST /assess HTTP/1.1\nHost: ADDRESS\nOrigin: http://example.com\nContent-Length: 0", 403),
        ("POST /assess HTTP/1.1\nHost: ADDRESS\nOrigin: null\nContent-Length: 0", 403),
        ("POST /assess HTTP/1.1\nHost: ADDRESS\nContent-Length: 999999999999999", 413),
        ("POST /assess HTTP/1.1\nHost: ADDRESS", 411),
        ("GET /Cargo.toml HTTP/1.1\nHost: ADDRESS", 404),
        ("nonsense", 400),
        ("GET / HTTP/1.1\nHost: ADDRESS", 200),
    ] {
        assert_eq!(server.send(head, b"").0, status, "{head}");
    }
}
