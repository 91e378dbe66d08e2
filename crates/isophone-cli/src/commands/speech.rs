//! `align`, `train`, `assess` and `serve`.

use isophone::{Result, Run};

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn execute(self, _run: &Run) -> Result<String> {
        match self {}
    }
}
