use crate::config::Millis;
use crate::framing::Message;
use crate::resume::SavedStream;
use crate::{Error, ErrorCode, Format, Result};

/// The rules of one session. A driver feeds it, does what it asks, and stops at [`Status::Over`].
pub trait Protocol {
    /// Takes what has happened.
    fn handle(&mut self, now: Millis, input: Input);

    /// Moves to the socket whose hello acknowledged `ack`. Read nothing more from the one before it.
    ///
    /// An error is the new socket's alone: the session, and any socket that it has, are as they were.
    fn resume(&mut self, now: Millis, ack: u32) -> Result<()>;

    /// Sets the token that welcomes repeat. A restored session first learns it from its player.
    fn set_token(&mut self, _token: &[u8]) {}

    /// Ends the session here, and gives what another process needs to go on with it, if it can be resumed.
    fn suspend(&mut self) -> Option<SavedStream> {
        None
    }

    /// Whether to read the socket. While it is not read, its silence is not held against the player.
    fn can_receive(&self) -> bool;

    /// The player's next message. Ask only when the backend can take it, since it now counts as received.
    /// Some may be left when the session is over.
    fn poll_message(&mut self, now: Millis) -> Option<Message>;

    /// Whether it takes another of the backend's messages.
    fn can_push(&self, is_memory_short: bool) -> bool;

    /// Takes a message for the player.
    fn push(&mut self, now: Millis, message: Message);

    /// What to write to the socket next.
    fn poll_transmit(&mut self, now: Millis) -> Option<Transmit>;

    /// When [`Input::Timeout`] is next due.
    fn deadline(&self) -> Millis;

    /// Where the session stands.
    fn status(&self) -> Status<'_>;

    /// The bytes that its buffers take.
    fn memory(&self) -> usize;
}

/// What a session allows.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// How long a player may send nothing, or take nothing.
    pub idle_timeout: Millis,
    /// The time for taking the last messages, once the backend has ended.
    pub close_timeout: Millis,
    /// How long a resuming player's socket may be silent.
    pub silence: Millis,
    /// How long a resuming player may have no socket.
    pub grace: Millis,
    /// The size of a message from the player.
    pub max_message: usize,
    /// How far the clock that pongs report is ahead of `now`.
    pub clock_ahead: Millis,
    /// Whether the backend's goodbye is an error if the player was away, or had sent more than it took.
    pub has_strict_goodbye: bool,
}

/// The size of the largest message that a client of `format` sends: a batch, or one packet that is larger.
pub fn largest_message(format: &Format) -> usize {
    /// Four default batches. It also covers what `max_packet` may leave out: a header, or a delimiter.
    const MARGIN: usize = 64 << 10;
    format.max_packet() + MARGIN
}

/// What happens to a session.
#[derive(Debug)]
pub enum Input {
    /// The socket brought a message.
    Message(Message),
    /// The socket brought a ping or a pong of its own, which takes no script.
    Alive,
    /// The socket was closed with this code.
    Closed(u16),
    /// The socket ended with no close.
    Lost,
    /// The peer broke the socket's rules.
    Fault(Error),
    /// All that was transmitted has been written.
    Flushed,
    /// The socket cannot be written. What it had brought can still be read.
    Broken,
    /// The backend takes no more. It may have messages left to push.
    BackendEnded(Ending),
    /// The backend has ended, and pushed its last message.
    BackendDrained,
    /// The deadline has come. An early one does no harm.
    Timeout,
}

/// What goes to the socket.
#[derive(Debug, PartialEq, Eq)]
pub enum Transmit {
    /// A message.
    Message(Message),
    /// The socket's own ping.
    Ping,
    /// The close, ahead of the session's end.
    Close(Ending),
}

/// Where a session stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status<'a> {
    /// It has a socket.
    Connected,
    /// It has a socket, and only the answer to its close is missing.
    Closing,
    /// It waits for a resume. Drop any socket with no close, which a slow client would take for the end.
    Away,
    /// It has ended. Close any socket with this.
    Over(&'a Ending),
}

/// Why a session ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The player went, or the gateway's target hung up in good order.
    Normal,
    /// The server ends it, and tells the player why.
    Dropped(Error),
}

impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        Self::Dropped(error)
    }
}

impl Ending {
    /// Notes that the backend ended without hearing the player out.
    pub(super) fn cut_short(&mut self, config: &Config) {
        if config.has_strict_goodbye && *self == Self::Normal {
            let why = "the game server closed while the player was away, or had bytes unsent";
            *self = Error::new(ErrorCode::UpstreamFailed, why).into();
        }
    }
}
