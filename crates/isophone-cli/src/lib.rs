//! The `isophone` command: flags in, messages and an exit status out. The jobs are in the `isophone` crate.
//!
//! This is a library so that the Python package can ship the same command.

mod commands;
mod console;
mod serve;

use std::ffi::OsString;
use std::sync::Arc;

use clap::Parser;
use isophone::{Run, RunSettings};

use crate::console::Console;

const SOME_FILES_FAILED: u8 = 1;
const NOTHING_DONE: u8 = 2;

/// Speech analysis that measures what stays the same across speakers.
#[derive(Parser)]
#[command(name = "isophone", bin_name = "isophone", version, max_term_width = 100)]
#[command(after_help = "Example:\n  isophone demo\n\n\
    Exit status: 0 all done; 1 done, but some files failed; 2 nothing done.")]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    run: RunSettings,
    /// Show only results and failures: no notes or progress
    #[arg(short, long, global = true, help_heading = "Running")]
    quiet: bool,
}

/// Runs the command line `arguments`, program name first, and returns the exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(message) => {
            let _ = message.print();
            return if message.use_stderr() { NOTHING_DONE } else { 0 };
        }
    };
    let console = Arc::new(Console::new(arguments.quiet));
    let outcome = Run::new(&arguments.run, console.clone())
        .and_then(|run| Ok((arguments.command.execute(&run)?, run.problems().len())));
    match outcome {
        Ok((results, failures)) => {
            console.finish(&results, failures);
            if failures == 0 { 0 } else { SOME_FILES_FAILED }
        }
        Err(error) => {
            console.fail(&error);
            NOTHING_DONE
        }
    }
}
