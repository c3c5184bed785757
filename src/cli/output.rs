//! Writes to the terminal. Colours are dropped where the stream is not one.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use crate::interrupt;
use crate::report::Exit;

/// What shells report for a process that SIGPIPE ended.
const PIPE_CLOSED: i32 = 141;

/// Prints `text` as it is to stdout. If nobody reads it any more, the process ends cleanly.
pub fn print(text: impl Display) {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.to_string().as_bytes()).and_then(|()| stdout.flush()) {
        Ok(()) => {}
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => interrupt::exit(PIPE_CLOSED),
        Err(cause) => {
            error(format!("cannot write to standard output: {cause}"));
            interrupt::exit(Exit::NoVerdict as i32)
        }
    }
}

pub fn line(text: impl Display) {
    print(format_args!("{text}\n"));
}

pub fn error(text: impl Display) {
    labelled(AnsiColor::Red, "error", text);
}

pub fn warning(text: impl Display) {
    labelled(AnsiColor::Yellow, "warning", text);
}

fn labelled(colour: AnsiColor, label: &str, text: impl Display) {
    let style = Style::new().fg_color(Some(colour.into())).bold();
    // There is nowhere left to report a failure of stderr.
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}: {text}");
}

/// A bar on stderr that shows only on a terminal.
pub fn progress(verb: &'static str, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{bar:30}] {pos}/{len} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .progress_chars("=> ");
    ProgressBar::new(total as u64).with_style(style).with_prefix(verb)
}
