//! A packet's way from the game to the socket.

use super::{Action, Connection, Phase};
use crate::format::Message;
use crate::outgoing::Outgoing;
use crate::{Result, error};

/// What the socket says of itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct SocketStatus {
    /// It has begun to close, and would drop a message without a word.
    pub closing: bool,
}

impl Connection {
    /// Queues a packet. A mistake in it is an error; a connection that cannot take it is `false` and a warning.
    pub fn send(&mut self, packet: Outgoing) -> Result<bool> {
        self.config.format.check(&packet)?;
        let cmd = &packet.cmd;
        let queued = match self.phase {
            Phase::Closed | Phase::Destroyed => {
                Err(error!(NotConnected, "command {cmd} was not sent: the client is closed").about(cmd))
            }
            _ => self.outbox.push(packet),
        };
        Ok(queued.map_err(|warning| self.warn(warning)).is_ok())
    }

    /// Whether [`poll_transmit`](Self::poll_transmit) is worth asking the socket for its status.
    pub fn wants_transmit(&self) -> bool {
        matches!(self.phase, Phase::Open { .. }) && !self.outbox.is_empty()
    }

    /// The next step of sending.
    pub fn poll_transmit(&mut self, socket: SocketStatus) -> Option<Action> {
        if socket.closing || !self.wants_transmit() {
            return None;
        }
        let mut message = Vec::new();
        match self.config.format.frame(&self.outbox.pop()?, &mut message) {
            Ok(()) => Some(Action::Transmit(Message::Binary(message))),
            Err(error) => {
                self.fail(error);
                self.poll_action()
            }
        }
    }
}
