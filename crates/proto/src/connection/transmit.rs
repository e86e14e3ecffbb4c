//! A packet's way from the game to the socket.

use super::{Action, Connection, Direction, Phase, Ticket};
use crate::outbox::Queued;
use crate::requests::Stage;
use crate::{PacketParts, Result, error};

/// What the socket says of itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct SocketStatus {
    /// It has begun to close, and would drop a message without a word.
    pub closing: bool,
}

impl Connection {
    /// Queues a packet. A mistake in it is an error; a connection that cannot take it is `false` and a warning.
    pub fn send(&mut self, packet: PacketParts) -> Result<bool> {
        Ok(self.enqueue(packet, None)?.map_err(|warning| self.warn(warning)).is_ok())
    }

    /// The outer error is the caller's mistake, and the inner one the connection's state.
    pub(super) fn enqueue(&mut self, mut packet: PacketParts, request: Option<Ticket>) -> Result<Result<()>> {
        let format = &self.config.format;
        if self.config.transforms {
            format.check_size(&packet)?;
            format.fill_header(&mut packet);
        } else {
            packet.body = format.frame(&packet)?;
        }
        let cmd = &packet.cmd;
        Ok(match self.phase {
            Phase::Closed | Phase::Destroyed => {
                Err(error!(NotConnected, "command {cmd} was not sent: the client is closed").about(cmd))
            }
            _ => self.outbox.push(Queued { packet, request }),
        })
    }

    /// Whether [`poll_transmit`](Self::poll_transmit) is worth asking the socket for its status.
    pub fn wants_transmit(&self) -> bool {
        matches!(self.phase, Phase::Open(_)) && !self.outbox.is_empty()
    }

    /// The next step of sending.
    pub fn poll_transmit(&mut self, socket: SocketStatus) -> Option<Action> {
        if socket.closing || !self.wants_transmit() {
            return None;
        }
        let Queued { packet, request } = self.outbox.pop()?;
        if let Some(position) = request.and_then(|ticket| self.requests.position(ticket)) {
            self.requests.all[position].stage = Stage::Sent;
        }
        Some(match self.config.transforms {
            true => Action::Transform(Direction::Outgoing, packet),
            false => Action::Transmit(self.config.format.message(packet.body)),
        })
    }
}
