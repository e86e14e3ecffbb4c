//! The client's logic. A driver feeds it the game's calls and the socket's events through `handle_*`, and
//! does what the `poll_*` methods return.

mod dispatch;
mod lifecycle;
mod receive;
mod transmit;

use std::collections::VecDeque;

pub use dispatch::{Call, Run, Step};
pub use transmit::SocketStatus;

use crate::config::{Config, Millis};
use crate::format::{Deframer, Message};
use crate::inbox::Inbox;
use crate::outbox::Outbox;
use crate::{Error, Result, State};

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
    actions: VecDeque<Action>,
    warnings: VecDeque<Error>,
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
    Open {
        deframer: Deframer,
    },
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
    /// Tell a caller of `connect` how it went.
    Settle(Ticket, Result<()>),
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
            actions: VecDeque::new(),
            warnings: VecDeque::new(),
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
            Phase::Open { .. } => State::Open,
        }
    }

    /// The next thing to do, other than to transmit.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// Queues a warning for the game.
    pub fn warn(&mut self, warning: Error) {
        self.warnings.push_back(warning);
    }

    /// The next warning. Warnings wait for no packet and no hold.
    pub fn poll_warning(&mut self) -> Option<Error> {
        self.warnings.pop_front()
    }
}
