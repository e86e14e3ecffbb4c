use crate::framing::Kind;
use crate::{Format, Result, error};

/// A duration, or a time on the driver's monotonic clock.
pub type Millis = f64;

/// A deadline that does not come.
pub(crate) const NEVER: Millis = Millis::INFINITY;

/// What a queue charges for each packet besides its bytes, so that empty packets count.
pub const PACKET_OVERHEAD: usize = 32;

/// When handlers run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dispatch {
    /// As packets arrive.
    #[default]
    Immediate,
    /// When the game pumps or polls.
    Manual,
    /// When the game pumps; but as packets arrive while the page is hidden, since no frames run then.
    ManualWhileVisible,
}

/// When sent packets leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flush {
    /// At once, each as a message of its own.
    Immediate,
    /// Together, once the code that sent them has returned.
    Microtask,
    /// Together, when the game flushes.
    Manual,
}

/// The options that the connection's logic needs, and the one place that holds their defaults.
#[derive(Clone, Debug)]
pub struct Config {
    /// The wire format.
    pub format: Format,
    /// When handlers run.
    pub dispatch: Dispatch,
    /// When sent packets leave, if the game has chosen.
    pub flush: Option<Flush>,
    /// How long an attempt to connect may take, with its hooks.
    pub connect_timeout: Millis,
    /// How long a request waits for its reply.
    pub request_timeout: Millis,
    /// How many bytes of received packets may wait for the game.
    pub max_inbox: usize,
    /// How many bytes of sent packets may wait for the socket.
    pub max_outbox: usize,
    /// How many bytes the socket may hold before packets wait in the outbox.
    pub max_buffered: usize,
    /// The size at which a batch of packets is split.
    pub max_batch: usize,
    /// How many requests may wait for their replies.
    pub max_requests: usize,
    /// Whether the driver has a transform, through which every packet must pass.
    pub transforms: bool,
    /// Whether the driver has a goodbye packet.
    pub says_goodbye: bool,
    /// Whether a lost connection is made again, and how.
    pub reconnect: Option<Backoff>,
    /// Whether the connection outlives its sockets, through the resume layer.
    pub resume: bool,
    /// What a resuming client asks of the lobby, as it begins a session.
    pub join: Option<Vec<u8>>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            format: Format::short(),
            dispatch: Dispatch::default(),
            flush: None,
            connect_timeout: 8000.0,
            request_timeout: 10_000.0,
            max_inbox: 16 << 20,
            max_outbox: 2 << 20,
            max_buffered: 64 << 10,
            max_batch: 16 << 10,
            max_requests: 1024,
            transforms: false,
            says_goodbye: false,
            reconnect: None,
            resume: false,
            join: None,
        }
    }
}

impl Config {
    /// A server that resumes is ours, and so is known to take batches.
    pub(crate) fn flush(&self) -> Flush {
        self.flush.unwrap_or(if self.resume { Flush::Microtask } else { Flush::Immediate })
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_positive("connectTimeout", self.connect_timeout)?;
        check_positive("requestTimeout", self.request_timeout)?;
        check_positive("maxInbox", self.max_inbox as f64)?;
        check_positive("maxOutbox", self.max_outbox as f64)?;
        check_positive("maxBuffered", self.max_buffered as f64)?;
        check_positive("maxRequests", self.max_requests as f64)?;
        if self.transforms && self.format.kind() == Kind::Codec {
            return Err(error!(BadOption, "a codec takes no transform: it has incoming and outgoing of its own"));
        }
        let Some(backoff) = &self.reconnect else { return Ok(()) };
        check_positive("minDelay", backoff.min_delay)?;
        check_positive("maxDelay", backoff.max_delay)
    }
}

pub(crate) fn check_positive(name: &str, value: f64) -> Result<()> {
    if value > 0.0 { Ok(()) } else { Err(error!(BadOption, "{} must be above 0", name)) }
}

/// How attempts to reconnect are spaced.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    /// The shortest wait.
    pub min_delay: Millis,
    /// The longest wait. It wins over a larger `min_delay`.
    pub max_delay: Millis,
    /// How long a connection must stay open for the count of attempts to start again.
    pub stable_after: Millis,
    /// How many attempts in a row are made.
    pub attempts: usize,
}

impl Default for Backoff {
    fn default() -> Self {
        Self { min_delay: 250.0, max_delay: 10_000.0, stable_after: 5000.0, attempts: usize::MAX }
    }
}

impl Backoff {
    /// The wait before `attempt`, counted from 1. Its range doubles each time, and `random`, from 0 to 1, picks
    /// a place in it, so that a restarted server's players do not all come back at once.
    pub(crate) fn delay(&self, attempt: usize, random: f64) -> Millis {
        let longest = (self.min_delay * f64::from(1_u32 << attempt.min(31))).min(self.max_delay);
        let shortest = (longest / 2.0).max(self.min_delay).min(longest);
        (shortest + (longest - shortest) * random).ceil()
    }
}
