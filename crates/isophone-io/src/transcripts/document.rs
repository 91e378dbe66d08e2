//! The text of a word processor's file.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use roxmltree::{Document, Node};

use crate::{Error, ErrorKind, Result, text};

const LARGEST_UNPACKED_MB: u64 = 256;
/// Word on the web uses the second.
const BODIES: [&str; 2] = ["word/document.xml", "word/document2.xml"];
const REFUSED: [(&[u8], &str); 3] =
    [(b"{\\rtf", "RTF"), (b"\xd0\xcf\x11\xe0", "an old or locked Word document"), (b"%PDF-", "a PDF")];

/// The text of a `.docx` file, with a line for each paragraph or row of a table. `None` if it is plain text.
pub(super) fn text_of(bytes: &[u8]) -> Result<Option<String>> {
    if let Some((_, format)) = REFUSED.iter().find(|(start, _)| bytes.starts_with(start)) {
        return Err(unreadable(&format!("is {format}, which is not read")));
    }
    if !bytes.starts_with(b"PK\x03\x04") {
        return Ok(None);
    }
    let damaged = || unreadable("is a damaged Word document");
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|_| damaged())?;
    let name = BODIES.into_iter().find(|name| archive.by_name(name).is_ok());
    let name =
        name.ok_or_else(|| unreadable("is an OpenDocument or Pages file or an archive, which is not read"))?;
    let mut xml = Vec::new();
    let body = archive.by_name(name).map_err(|_| damaged())?;
    body.take(LARGEST_UNPACKED_MB << 20).read_to_end(&mut xml).map_err(|_| damaged())?;
    if xml.len() as u64 >= LARGEST_UNPACKED_MB << 20 {
        return Err(unreadable(&format!("unpacks to more than {LARGEST_UNPACKED_MB} MB, the limit")));
    }
    let xml = text::decode(&xml)?;
    Ok(Some(body_text(&Document::parse(&xml).map_err(|_| damaged())?)))
}

fn unreadable(reason: &str) -> Error {
    Error::new(ErrorKind::Format, format!("{reason}; save it as .docx or as plain text"))
}

fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

fn body_text(document: &Document) -> String {
    let (mut text, mut items, mut skipped_to) = (String::new(), HashMap::new(), 0);
    for node in document.descendants().filter(Node::is_element) {
        let parent = node.parent().map_or("", name);
        match name(node) {
            _ if node.range().start < skipped_to => {}
            // Tracked changes count as accepted. A fallback repeats a text box, and `rt` is a reading aid.
            "del" | "moveFrom" | "Fallback" | "rt" => skipped_to = node.range().end,
            "t" => text.push_str(node.text().unwrap_or_default()),
            "tab" if parent == "r" => text.push('\t'),
            "noBreakHyphen" => text.push('-'),
            "br" | "cr" | "tr" => text.push('\n'),
            "tc" if node.prev_siblings().skip(1).any(|other| name(other) == "tc") => text.push('\t'),
            "p" => {
                text.push(if parent == "tc" { ' ' } else { '\n' });
                // Word numbers a list's items as it shows them, and stores no numbers.
                if let Some(list) = list_of(node) {
                    let count = items.entry(list).and_modify(|count| *count += 1).or_insert(1);
                    text.push_str(&format!("{count}.{}", if parent == "tc" { ' ' } else { '\t' }));
                }
            }
            _ => {}
        }
    }
    text
}

/// What tells the paragraph's list from others, if it is in one.
fn list_of<'a>(paragraph: Node<'a, '_>) -> Option<&'a str> {
    let properties = paragraph.children().find(|child| name(*child) == "pPr")?;
    let value = |wanted: &str| {
        let found = properties.descendants().find(|node| name(*node) == wanted)?;
        found.attributes().find(|attribute| attribute.name() == "val").map(|attribute| attribute.value())
    };
    let by_style = || value("pStyle").filter(|style| style.starts_with("ListNumber"));
    value("numId").or_else(by_style).filter(|&list| list != "0")
}
