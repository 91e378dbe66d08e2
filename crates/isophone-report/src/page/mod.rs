//! The frame that every page shares: one self-contained file that loads nothing from a network.
//!
//! Each page's script has the helpers of `page.js`, `listen` and `offerSaving`. Users' text reaches the document only
//! through [`escape`] or `textContent`.

use std::io::{self, Write};

use serde::Serialize;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(include_str!("page.js"), include_str!("player.js"), include_str!("saving.js"));

/// Makes text safe as HTML or XML content, and inside either kind of quotes.
pub fn escape(text: &str) -> String {
    // XML has no way to write these.
    let unwritable = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    html_escape::encode_quoted_attribute(&text.replace(unwritable, " ")).into_owned()
}

/// A value for the page's script to fetch with `readData(id)`. The browser parses it only then.
pub fn data(id: &str, value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("page data has only string keys");
    // Without this sign, no text can end the script element early or hide its end.
    let json = json.replace('<', "\\u003c");
    format!("<script type='application/json' id='{}'>{json}</script>\n", escape(id))
}

/// A whole page. `body` is markup; `style` and `script` add to the shared ones.
pub fn page(title: &str, body: &str, style: &str, script: &str) -> String {
    let [head, tail] = frame(title, style, script);
    head + body + &tail
}

/// As [`page`], for a body too large to join in memory.
pub fn write_page<'a>(
    file: &mut dyn Write,
    title: &str,
    body: impl IntoIterator<Item = &'a str>,
    style: &str,
    script: &str,
) -> io::Result<()> {
    let [head, tail] = frame(title, style, script);
    file.write_all(head.as_bytes())?;
    body.into_iter().try_for_each(|part| file.write_all(part.as_bytes()))?;
    file.write_all(tail.as_bytes())
}

fn frame(title: &str, style: &str, script: &str) -> [String; 2] {
    let head = format!(
        "<!doctype html>\n<html lang='en'>\n<meta charset='utf-8'>\n\
         <meta name='viewport' content='width=device-width,initial-scale=1'>\n\
         <link rel='icon' href='data:,'>\n<title>{}</title>\n<style>\n{STYLE}{style}</style>\n<body>\n",
        escape(title)
    );
    [head, format!("\n<script>\n{SCRIPT}{script}</script>\n</body>\n</html>\n")]
}
