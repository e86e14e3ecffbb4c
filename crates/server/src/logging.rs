//! A log that can neither hold the server up nor bring it down.

use std::{io, panic};

use tracing::{error, level_filters::LevelFilter};
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};

/// How many lines may wait for stderr before further ones are dropped.
const WAITING_LINES: usize = 8192;

/// What [`log_to_stderr`] returns. Dropping it writes the last lines, for a second at most.
#[derive(Debug)]
#[must_use = "the log ends when this is dropped"]
pub struct LogGuard {
    _worker: WorkerGuard,
}

/// Logs `tracing` events and panics to stderr, from a thread of its own. Lines are dropped while stderr is stuck or
/// closed, where a plain subscriber would freeze or panic the task that logs.
///
/// # Panics
///
/// If the process has a subscriber already.
pub fn log_to_stderr(level: impl Into<LevelFilter>) -> LogGuard {
    let (writer, worker) = NonBlockingBuilder::default().buffered_lines_limit(WAITING_LINES).finish(io::stderr());
    tracing_subscriber::fmt().with_max_level(level).with_writer(writer).log_internal_errors(false).init();
    panic::set_hook(Box::new(|panic| {
        let backtrace = std::backtrace::Backtrace::capture();
        error!(cause = ?panic.to_string(), %backtrace, "panicked");
    }));
    LogGuard { _worker: worker }
}
