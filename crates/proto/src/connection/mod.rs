//! The client's logic. A driver feeds it the game's calls and the socket's events through `handle_*`, and
//! does what the `poll_*` methods return. It hands over a socket's event only when no action is left to do.

mod dispatch;
mod lifecycle;
mod receive;
mod request;
mod transmit;

pub use dispatch::{Call, Run, Step};
pub use transmit::SocketStatus;

use crate::config::{Config, Millis};
use crate::format::{Deframer, Message};
use crate::inbox::Inbox;
use crate::outbox::Outbox;
use crate::packet::Batch;
use crate::requests::Requests;
use crate::{Error, PacketParts, Result, State};

/// Stands for a promise or a future of the game. The driver chooses it.
pub type Ticket = u32;

/// A client's connection, which outlives its sockets.
#[derive(Debug)]
pub struct Connection {
    config: Config,
    phase: Phase,
    inbox: Inbox,
    /// Whether the inbox's newest batch is the last message, byte for byte.
    newest_is_last_message: bool,
    outbox: Outbox,
    dispatcher: dispatch::Dispatcher,
    requests: Requests,
    // Both stay short, and a `VecDeque` for each would add to the download.
    actions: Vec<Action>,
    warnings: Vec<Error>,
}

#[derive(Debug)]
enum Phase {
    Closed,
    Destroyed,
    /// Ends at `deadline`: with `failure` if the attempt is already known to be lost, else as a timeout.
    Connecting {
        deadline: Millis,
        failure: Option<Error>,
        waiting: Vec<Ticket>,
    },
    Open(Box<Link>),
}

/// What lasts only as long as one open socket.
#[derive(Debug)]
struct Link {
    deframer: Deframer,
    /// The last message's packets, and the next of them that the transform must see.
    untransformed: Option<(Batch, usize)>,
    /// What ends the connection once the last message's packets are in the inbox.
    fault: Option<Error>,
    /// Whether the last message could not be dispatched at once.
    must_wait: bool,
}

/// Which way a packet is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the server.
    Incoming,
    /// To the server.
    Outgoing,
}

/// What the driver must do.
#[derive(Debug, PartialEq, Eq)]
pub enum Action {
    /// Open a socket, and report its events.
    OpenSocket,
    /// Close the socket if there is one, and report nothing more from it.
    CloseSocket {
        /// The close code.
        code: u16,
        /// The close reason.
        reason: String,
    },
    /// Hand a message to the socket.
    Transmit(Message),
    /// Tell a caller of `connect` how it went, or one of `request` that it failed.
    Settle(Ticket, Result<()>),
    /// Make the transform for a new connection.
    StartTransform,
    /// Run the transform, and pass the outcome to [`Connection::handle_transformed`].
    Transform(Direction, PacketParts),
}

impl Connection {
    /// A closed connection.
    pub fn new(config: Config) -> Result<Self> {
        config.check()?;
        Ok(Self {
            phase: Phase::Closed,
            inbox: Inbox::default(),
            newest_is_last_message: false,
            outbox: Outbox::new(config.max_outbox),
            dispatcher: dispatch::Dispatcher::new(),
            requests: Requests::default(),
            actions: Vec::new(),
            warnings: Vec::new(),
            config,
        })
    }

    /// The options in force.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Where the connection stands.
    pub fn state(&self) -> State {
        match self.phase {
            Phase::Closed | Phase::Destroyed => State::Closed,
            Phase::Connecting { .. } => State::Connecting,
            Phase::Open(_) => State::Open,
        }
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
}

/// Takes the oldest item of a queue that stays short.
pub fn pop_front<T>(queue: &mut Vec<T>) -> Option<T> {
    (!queue.is_empty()).then(|| queue.remove(0))
}
