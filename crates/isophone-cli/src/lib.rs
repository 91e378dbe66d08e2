//! The `isophone` command: flags in, messages and an exit status out. The jobs are in the `isophone` crate.
//!
//! This is a library so that the Python package can ship the same command.

mod commands;
mod console;
mod serve;

use std::ffi::OsString;
use std::sync::Arc;

use clap::{CommandFactory, FromArgMatches, Parser};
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

fn command_line() -> clap::Command {
    Arguments::command().mut_subcommands(|command| {
        let name = command.get_name().to_owned();
        commands::with_output_help(command, &name)
    })
}

/// Runs the command line `arguments`, program name first, and returns the exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let parsed = command_line().try_get_matches_from(arguments);
    let arguments = match parsed.and_then(|matches| Arguments::from_arg_matches(&matches)) {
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

#[cfg(test)]
mod tests {
    fn check_help(command: &clap::Command) {
        let name = command.get_name();
        assert!(command.get_after_help().is_some_and(|text| text.to_string().contains("Example")), "{name}");
        for flag in
            command.get_arguments().filter(|flag| flag.get_action().takes_values() && !flag.is_required_set())
        {
            let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.contains("[default: ") || !flag.get_default_values().is_empty(), "{name}: {flag:?}");
        }
        command.get_subcommands().for_each(check_help);
    }

    #[test]
    fn every_help_has_an_example_and_every_default() {
        check_help(&super::command_line());
    }
}
