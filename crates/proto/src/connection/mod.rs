//! The client's logic. A driver tells it the time, feeds it the game's calls and the socket's events, and does
//! what the `poll_*` methods return. It hands over a socket's event only when no action is left to do.

mod closing;
mod dispatch;
mod liveness;
mod opening;
mod receive;
mod request;
mod resuming;
mod routing;
mod transmit;

pub use dispatch::{Call, Run, Step};
pub use transmit::SocketStatus;

use crate::config::{Config, Millis, NEVER, Pulse, earliest, latest};
use crate::format::{Deframer, Message};
use crate::heartbeat::Liveness;
use crate::inbox::Inbox;
use crate::outbox::Outbox;
use crate::packet::Batch;
use crate::requests::Requests;
use crate::{Close, Cmd, Error, PacketParts, Result, State, Stats};

/// Stands for a promise or a future of the game. The driver chooses it.
pub type Ticket = u32;

/// Numbers the attempts to connect, so that a slow hook's answer cannot reach a later one.
pub type Attempt = u32;

/// A client's connection, which outlives its sockets.
#[derive(Debug)]
pub struct Connection {
    config: Config,
    now: Millis,
    last_message_at: Millis,
    phase: Phase,
    session: Option<Box<resuming::Session>>,
    destroyed: bool,
    attempt: Attempt,
    /// The attempts since the connection was last stable; `None` until it has been open.
    retries: Option<usize>,
    /// The next attempt follows the last socket at once.
    skip_backoff: bool,
    /// The callers of `connect`.
    waiting: Vec<Ticket>,
    pulse: Option<Pulse>,
    /// What answers the heartbeat, or did when there last was one.
    pulse_reply: Option<Cmd>,
    inbox: Inbox,
    /// Whether the inbox's newest batch is the last message, byte for byte.
    newest_is_last_message: bool,
    outbox: Outbox,
    /// What passes the outbox, for this socket alone: heartbeats, and what the login hook sends.
    express: Outbox,
    /// How many packets the last [`Action::Transmit`] holds that nothing else keeps.
    transmitting: usize,
    /// How many packets left the outbox since `connect`, but never reached a socket.
    lost: usize,
    dispatcher: dispatch::Dispatcher,
    requests: Requests,
    stats: Stats,
    // Both stay short, and a `VecDeque` for each would add to the download.
    actions: Vec<Action>,
    warnings: Vec<Error>,
}

#[derive(Debug)]
enum Phase {
    Closed,
    /// Between two attempts to reconnect.
    Backoff {
        until: Millis,
    },
    /// Waiting for an address, then for the socket. It ends at `deadline`: with `failure` if the attempt is
    /// already known to be lost, else as a timeout.
    Dialing {
        deadline: Millis,
        failure: Option<Error>,
    },
    Linked(Box<Link>),
}

/// What lasts only as long as one open socket, or with resume as one session.
#[derive(Debug)]
struct Link {
    stage: Stage,
    opened_at: Millis,
    deframer: Deframer,
    /// The last message's packets, and the next of them that the transform must see.
    untransformed: Option<(Box<Batch>, usize)>,
    /// What ends the connection once the last message's packets are in the inbox.
    fault: Option<Error>,
    /// Whether the last message could not be dispatched at once.
    must_wait: bool,
    /// Framed packets that will leave as one message.
    batch: Vec<u8>,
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

/// Which way a packet is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the server.
    Incoming,
    /// To the server.
    Outgoing,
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
#[derive(Debug, PartialEq, Eq)]
pub enum Action {
    /// Find the address, now or later, and pass it to [`Connection::handle_url`].
    FindUrl(Attempt),
    /// Open a socket, and report its events.
    OpenSocket(String),
    /// Make the transform and run the login hook, if any, and pass the outcome to [`Connection::handle_login`].
    LogIn(Attempt),
    /// Close the socket if there is one, and report nothing more from it.
    CloseSocket {
        /// The close code.
        code: u16,
        /// The close reason.
        reason: String,
    },
    /// Ask the game whether to make the attempt of this number, and pass it to [`Connection::handle_verdict`].
    AskToReconnect(Box<Close>, usize),
    /// Hand a message to the socket.
    Transmit(Message),
    /// Have the game make this packet, and pass it to [`Connection::handle_signal`].
    Compose(Signal),
    /// Tell a caller of `connect` how it went, or one of `request` that it failed.
    Settle(Ticket, Result<()>),
    /// Run the transform, and pass the outcome to [`Connection::handle_transformed`].
    Transform(Direction, Box<PacketParts>),
}

impl Connection {
    /// A closed connection.
    pub fn new(mut config: Config) -> Result<Self> {
        if config.resume {
            config.reconnect.get_or_insert_default();
        }
        config.check()?;
        Ok(Self {
            config,
            now: 0.0,
            last_message_at: 0.0,
            phase: Phase::Closed,
            session: None,
            destroyed: false,
            attempt: 0,
            retries: None,
            skip_backoff: false,
            waiting: Vec::new(),
            pulse: None,
            pulse_reply: None,
            inbox: Inbox::default(),
            newest_is_last_message: false,
            outbox: Outbox::default(),
            express: Outbox::default(),
            transmitting: 0,
            lost: 0,
            dispatcher: dispatch::Dispatcher::new(),
            requests: Requests::default(),
            stats: Stats::default(),
            actions: Vec::new(),
            warnings: Vec::new(),
        })
    }

    /// The options in force.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Where the connection stands.
    pub fn state(&self) -> State {
        match (&self.phase, self.stage()) {
            (Phase::Closed, _) | (_, Some(Stage::Closing(_))) => State::Closed,
            (_, Some(Stage::Open)) => State::Open,
            _ if self.retries.is_some() => State::Reconnecting,
            _ => State::Connecting,
        }
    }

    /// The counters, and the queues' depths.
    pub fn stats(&self) -> Stats {
        Stats { inbox: self.inbox.depth(), outbox: self.outbox.depth(), ..self.stats }
    }

    /// Tells the time, for the calls that follow. It never runs backwards.
    pub fn set_time(&mut self, now: Millis) {
        self.now = latest(self.now, now);
    }

    /// Whether a message can be handled without being told the time. Reading it costs a quarter of a message.
    pub fn is_timeless(&self) -> bool {
        self.pulse.is_none() && self.config.reconnect.is_none() && self.outbox.depth().packets == 0
    }

    /// When [`handle_timeout`](Self::handle_timeout) is next due.
    pub fn deadline(&self) -> Option<Millis> {
        let retry = if let Phase::Linked(link) = &self.phase { link.retry_at } else { NEVER };
        let connection =
            earliest(earliest(self.opening_deadline(), self.heartbeat_deadline()), self.session_deadline());
        Some(earliest(earliest(connection, retry), self.request_deadline())).filter(|deadline| *deadline < NEVER)
    }

    /// Does what is due at `now`. Calling early does no harm.
    pub fn handle_timeout(&mut self, now: Millis) {
        self.set_time(now);
        if let Some(link) = self.link() {
            link.retry_at = NEVER;
        }
        self.check_session();
        self.time_out_opening();
        self.check_heartbeat();
        self.time_out_requests();
    }

    /// The next thing to do, other than to transmit.
    pub fn poll_action(&mut self) -> Option<Action> {
        if self.actions.is_empty() {
            self.advance_receiving();
        }
        pop_front(&mut self.actions)
    }

    /// Queues a warning for the game.
    pub fn warn(&mut self, warning: Error) {
        self.warnings.push(warning);
    }

    /// The next warning. Warnings wait for no packet and no hold.
    pub fn poll_warning(&mut self) -> Option<Error> {
        pop_front(&mut self.warnings)
    }

    fn link(&mut self) -> Option<&mut Link> {
        if let Phase::Linked(link) = &mut self.phase { Some(link) } else { None }
    }

    fn stage(&self) -> Option<&Stage> {
        if let Phase::Linked(link) = &self.phase { Some(&link.stage) } else { None }
    }
}

/// Takes the oldest item of a queue that stays short.
pub fn pop_front<T>(queue: &mut Vec<T>) -> Option<T> {
    (!queue.is_empty()).then(|| queue.remove(0))
}
