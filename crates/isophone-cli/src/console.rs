//! Results on standard output; notes, failures and progress on standard error.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use isophone::{Observer, Problem};

/// Beyond this many, failures would scroll the cause off the screen. `problems.csv` has them all.
const PROBLEMS_SHOWN: usize = 20;
/// How often a log that is not a terminal hears of progress.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

pub struct Console {
    quiet: bool,
    bar: ProgressBar,
    problems: AtomicUsize,
    last_logged: Option<Mutex<Instant>>,
}

impl Console {
    pub fn new(quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}, {eta} left");
        let bar = bar.with_style(style.expect("a valid template")).with_finish(ProgressFinish::AndClear);
        let logs = !quiet && !std::io::stderr().is_terminal();
        Self {
            quiet,
            bar,
            problems: AtomicUsize::new(0),
            last_logged: logs.then(|| Mutex::new(Instant::now())),
        }
    }

    pub fn finish(&self, results: &str, failures: usize) {
        self.bar.finish_and_clear();
        if failures > PROBLEMS_SHOWN {
            self.say(&format!("{} more failures are listed in problems.csv.", failures - PROBLEMS_SHOWN));
        }
        if !results.is_empty() {
            // A closed pipe, as after `| head`, is no fault.
            let _ = writeln!(std::io::stdout(), "{}", harmless(results.trim_end()));
        }
    }

    pub fn fail(&self, error: &isophone::Error) {
        self.bar.finish_and_clear();
        self.say(&format!("error: {error}"));
    }

    fn say(&self, message: &str) {
        let _ = self.bar.suspend(|| writeln!(std::io::stderr(), "{}", harmless(message)));
    }
}

/// Labels and names are quoted in messages, and must not steer the terminal.
fn harmless(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), "\u{fffd}")
}

impl Observer for Console {
    fn stage(&self, name: &str, steps: usize) {
        self.bar.set_message(name.to_owned());
        self.bar.set_length(steps as u64);
        self.bar.reset();
    }

    fn step(&self) {
        self.bar.inc(1);
        if let Some(Ok(mut last)) = self.last_logged.as_ref().map(Mutex::try_lock)
            && last.elapsed() > LOG_INTERVAL
        {
            *last = Instant::now();
            let steps = self.bar.length().unwrap_or(0);
            self.say(&format!("{}: {}/{steps}", self.bar.message(), self.bar.position()));
        }
    }

    fn note(&self, text: &str) {
        if !self.quiet {
            self.say(text);
        }
    }

    fn problem(&self, problem: &Problem) {
        if self.problems.fetch_add(1, Ordering::Relaxed) < PROBLEMS_SHOWN {
            self.say(&format!("{}: {}", problem.file, problem.problem));
        }
    }
}
