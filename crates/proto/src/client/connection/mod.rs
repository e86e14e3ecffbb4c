//! The connection's states: opening, sending, staying alive, and what follows an end.
//!
//! It is told the time and what happened, and answers through [`Connection::poll_output`] and
//! [`Connection::deadline`]. It gets a socket's event only when no output is left to take.

mod closing;
mod liveness;
mod opening;
mod request;
mod resuming;
mod transmit;

use std::collections::VecDeque;

pub use opening::origin_of;
pub use transmit::SocketStatus;

use super::heartbeat::{HeartbeatConfig, Liveness};
use super::outbox::Outbox;
use super::requests::Requests;
use super::{Attempt, Event, Ticket};
use crate::config::{Config, Millis, NEVER};
use crate::framing::Message;
use crate::{Close, Cmd, Error, Format, Frames, PacketParts, Result, State, Stats};

/// A client's connection, which outlives its sockets and its sessions.
#[derive(Debug)]
pub(crate) struct Connection {
    config: Config,
    /// The config's format, with the state of this session or the next.
    format: Format,
    now: Millis,
    last_message_at: Millis,
    phase: Phase,
    resume: Option<Box<resuming::Resume>>,
    /// Whether a session that cannot be resumed is followed by a new one, which asks the lobby for the same seat.
    rejoins: bool,
    is_destroyed: bool,
    /// The page is in the back/forward cache, or on its way there, and must hold no socket.
    page_is_away: bool,
    attempt: Attempt,
    /// The last attempt's address, without its secrets.
    address: String,
    /// The attempts since the connection was last stable; `None` until it has been open.
    retries: Option<usize>,
    /// The callers of `connect`.
    waiting: Vec<Ticket>,
    heartbeat: Option<HeartbeatConfig>,
    /// What answers the heartbeat, or did when there last was one.
    heartbeat_reply: Option<Cmd>,
    /// Whether the server has shown that it answers the heartbeat.
    is_heartbeat_answered: bool,
    outbox: Outbox,
    /// What passes the outbox, for this session alone: heartbeats, and what its link sends.
    express: Outbox,
    /// How many packets the last [`Output::Transmit`] holds that nothing else keeps.
    transmitting: usize,
    /// How many packets left the outbox since `connect`, but never reached a socket.
    lost: usize,
    requests: Requests,
    stats: Stats,
    outputs: VecDeque<Output>,
}

#[derive(Debug)]
enum Phase {
    Closed,
    /// Between two attempts.
    Backoff {
        until: Millis,
    },
    /// Waiting for an address, then for the socket. It ends at `deadline`: with `failure` if the attempt is
    /// already known to be lost, else as a timeout.
    Dialing {
        deadline: Millis,
        failure: Option<Error>,
    },
    Connected(Box<Session>),
}

/// One unbroken stream of packets each way. It lasts as long as its socket, unless it can resume.
#[derive(Debug)]
struct Session {
    /// The attempt that began it.
    attempt: Attempt,
    stage: Stage,
    opened_at: Millis,
    /// Framed packets that will leave as one message.
    batch: Vec<u8>,
    batch_frames: Frames,
    batch_packets: usize,
    /// When to look again at a socket that was full. It has no event to say that it has drained.
    retry_at: Millis,
    liveness: Liveness,
}

#[derive(Debug)]
enum Stage {
    LoggingIn {
        deadline: Millis,
    },
    Open,
    /// Handing the socket the last packets, which takes no time.
    Closing(Box<Close>),
}

/// A packet that the game described in its options, and that the connection sends by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// The heartbeat.
    Heartbeat,
    /// The last packet before a close.
    Goodbye,
}

/// What the driver must do.
#[derive(Debug)]
pub(crate) enum Output {
    /// Find the address, now or later, and pass it to [`Connection::handle_url`].
    FindUrl(Attempt),
    /// Open a socket, and report its events.
    OpenSocket(String),
    /// Start reading a new stream, run the login hook, and pass the outcome to [`Connection::handle_login`].
    StartSession(Attempt),
    EndSession,
    /// Close the socket if there is one, with this code and reason, and report nothing more from it.
    CloseSocket(u16, String),
    /// Ask the game whether to make the attempt of this number, and pass it to [`Connection::handle_verdict`].
    AskToReconnect(Box<Close>, usize),
    /// Hand a message to the socket.
    Transmit(Message),
    /// Have the game make this packet, and pass it to [`Connection::handle_signal`].
    Compose(Signal),
    /// Have the game transform a packet, frame it, and pass it to [`Connection::handle_framed`].
    Transform(Box<PacketParts>),
    /// Encipher a framed packet, and pass it to [`Connection::handle_framed`].
    Encipher(Message),
    /// Tell a caller of `connect` how it went, or one of `request` that it failed.
    Settle(Ticket, Result<()>),
    /// Put an event in line with the packets.
    Event(Event),
    Warn(Error),
}

impl Connection {
    /// A closed connection.
    pub(crate) fn new(mut config: Config) -> Result<Self> {
        if config.resume {
            config.reconnect.get_or_insert_default();
        }
        config.check()?;
        Ok(Self {
            format: config.format.for_session(),
            config,
            now: 0.0,
            last_message_at: 0.0,
            phase: Phase::Closed,
            resume: None,
            rejoins: false,
            is_destroyed: false,
            page_is_away: false,
            attempt: 0,
            address: String::new(),
            retries: None,
            waiting: Vec::new(),
            heartbeat: None,
            heartbeat_reply: None,
            is_heartbeat_answered: false,
            outbox: Outbox::default(),
            express: Outbox::default(),
            transmitting: 0,
            lost: 0,
            requests: Requests::default(),
            stats: Stats::default(),
            outputs: VecDeque::new(),
        })
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    pub(crate) fn format(&self) -> &Format {
        &self.format
    }

    pub(crate) fn state(&self) -> State {
        match (&self.phase, self.stage()) {
            (Phase::Closed, _) | (_, Some(Stage::Closing(_))) => State::Closed,
            (_, Some(Stage::Open)) => State::Open,
            _ if self.retries.is_some() => State::Reconnecting,
            _ => State::Connecting,
        }
    }

    /// The counters, and the outbox's depth.
    pub(crate) fn stats(&self) -> Stats {
        Stats { outbox: self.outbox.depth(), ..self.stats }
    }

    /// Tells the time, for the calls that follow. It never runs backwards.
    pub(crate) fn set_time(&mut self, now: Millis) {
        self.now = self.now.max(now);
    }

    /// Whether a message can be handled without being told the time. Reading it costs a quarter of a message.
    pub(crate) fn is_timeless(&self) -> bool {
        self.heartbeat.is_none() && self.config.reconnect.is_none() && self.outbox.is_empty()
    }

    /// When [`handle_timeout`](Self::handle_timeout) is next due; infinite if never.
    pub(crate) fn deadline(&self) -> Millis {
        let retry = if let Phase::Connected(session) = &self.phase { session.retry_at } else { NEVER };
        (retry.min(self.opening_deadline()).min(self.heartbeat_deadline()))
            .min(self.resume_deadline())
            .min(self.request_deadline())
    }

    /// Does what is due at `now`. Calling early does no harm.
    pub(crate) fn handle_timeout(&mut self, now: Millis) {
        self.set_time(now);
        if let Some(session) = self.session() {
            session.retry_at = NEVER;
        }
        self.check_resume();
        self.time_out_opening();
        self.check_heartbeat();
        self.time_out_requests();
    }

    /// Takes a message from the socket, and returns the game's own that it completes, if any, and whether that is
    /// the start of the same bytes. [`check_heartbeat`](Self::check_heartbeat) must follow its packets.
    pub(crate) fn handle_message(&mut self, message: Message) -> Option<(Message, bool)> {
        if self.state() == State::Closed {
            return None;
        }
        self.last_message_at = self.now;
        self.stats.received.count_message(message.bytes().len());
        let unwrapped = if self.resume.is_some() { self.unwrap_frame(message)? } else { (message, true) };
        let now = self.now;
        self.session()?.liveness.heard(now);
        Some(unwrapped)
    }

    /// Whether packets that have arrived are still wanted. A codec or a transform may have closed the client.
    pub(crate) fn is_receiving(&self) -> bool {
        matches!(self.stage(), Some(Stage::LoggingIn { .. } | Stage::Open))
    }

    /// The next thing to do, other than to transmit.
    pub(crate) fn poll_output(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }

    fn emit(&mut self, output: Output) {
        self.outputs.push_back(output);
    }

    fn session(&mut self) -> Option<&mut Session> {
        if let Phase::Connected(session) = &mut self.phase { Some(session) } else { None }
    }

    fn stage(&self) -> Option<&Stage> {
        if let Phase::Connected(session) = &self.phase { Some(&session.stage) } else { None }
    }
}
