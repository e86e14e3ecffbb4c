//! A packet's way from the game to the socket.

use super::{Action, Attempt, Connection, Direction, Phase, Signal, Stage, Ticket};
use crate::config::{Flush, Millis, NEVER};
use crate::format::Message;
use crate::outbox::{Marks, Queued};
use crate::requests::Progress;
use crate::{PacketParts, Result, State, error};

/// How soon a full socket is looked at again.
const RETRY_AFTER: Millis = 5.0;

/// What the socket says of itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct SocketStatus {
    /// It has begun to close, and would drop a message without a word.
    pub closing: bool,
    /// How many bytes it has yet to put on the network.
    pub buffered: usize,
}

impl Connection {
    /// Queues a packet. A mistake in it is an error; a connection that cannot take it is `false` and a warning.
    pub fn send(&mut self, packet: PacketParts, marks: Marks) -> Result<bool> {
        let mut queued = self.prepare(packet, None)?;
        (queued.latest, queued.expires) = (marks.latest, self.now + marks.ttl.unwrap_or(NEVER));
        let Err(warning) = self.enqueue(queued, marks.link) else { return Ok(true) };
        self.stats.drops += 1;
        self.warn(warning);
        Ok(false)
    }

    /// Whether a send only joins others that wait for a flush, so that nothing else can come of it yet.
    pub fn is_gathering(&self) -> bool {
        self.outbox.has_unflushed()
    }

    /// Answers an [`Action::Compose`]. No limit keeps a signal out, and none waits for a flush.
    pub fn handle_signal(&mut self, signal: Signal, packet: PacketParts) {
        match (self.prepare(packet, None), self.stage()) {
            (Err(warning), _) => self.warn(warning),
            (Ok(mut queued), Some(Stage::Closing(_))) if signal == Signal::Goodbye => {
                // A mark that never acts, but keeps it out of the count of the game's unsent packets.
                queued.expires = Millis::MAX;
                self.outbox.push(queued);
                self.flush();
            }
            // One heartbeat that waits for a full socket is as good as many.
            (Ok(queued), Some(Stage::Open)) if self.express.depth().packets == 0 => self.express.push(queued),
            _ => {}
        }
    }

    /// Lets all that waits leave, as soon as the socket takes it.
    pub fn flush(&mut self) {
        self.outbox.flush();
    }

    /// Whether the driver must call [`handle_microtask`](Self::handle_microtask) once the game's code has returned.
    pub fn wants_microtask(&self) -> bool {
        self.config.flush() == Flush::Microtask && self.outbox.has_unflushed()
    }

    /// The game's code has returned.
    pub fn handle_microtask(&mut self) {
        if self.config.flush() == Flush::Microtask {
            self.flush();
        }
        if !self.dispatches_by_itself() {
            self.resume_dispatch();
        }
    }

    /// Finds the caller's mistakes, and frames the packet unless a transform must see it first.
    pub(super) fn prepare(&self, mut packet: PacketParts, request: Option<Ticket>) -> Result<Box<Queued>> {
        let format = &self.config.format;
        if self.config.transforms {
            format.check_size(&packet)?;
            format.fill_header(&mut packet);
        } else {
            packet.body = format.frame(&packet)?;
        }
        let flushed = self.config.flush() == Flush::Immediate;
        Ok(Box::new(Queued { packet, request, latest: None, expires: NEVER, flushed }))
    }

    /// The error is the connection's state.
    pub(super) fn enqueue(&mut self, queued: Box<Queued>, link: Option<Attempt>) -> Result<()> {
        let cmd = &queued.packet.cmd;
        let link_is_gone = link.is_some_and(|attempt| attempt != self.attempt || self.stage().is_none());
        if self.state() == State::Closed || link_is_gone {
            return Err(error!(NotConnected, "command {} was not sent: the connection is closed", cmd).about(cmd));
        }
        let (now, limit) = (self.now, self.config.max_outbox);
        let outbox = if link.is_some() { &mut self.express } else { &mut self.outbox };
        if outbox.has_marked() && (queued.latest.is_some() || !outbox.has_room(&queued, limit)) {
            let is_replaced = |old: &Queued| old.latest.is_some() && old.latest == queued.latest;
            self.stats.drops += outbox.remove(&|old| old.expires < now || is_replaced(old)) as u64;
        }
        if !outbox.has_room(&queued, limit) {
            return Err(error!(QueueFull, "command {} was not sent: maxOutbox is {} bytes", cmd, limit).about(cmd));
        }
        outbox.push(queued);
        Ok(())
    }

    /// Whether [`poll_transmit`](Self::poll_transmit) is worth asking the socket for its status.
    pub fn wants_transmit(&self) -> bool {
        let Phase::Linked(link) = &self.phase else { return false };
        self.has_packet_to_send()
            || self.has_unwritten()
            || link.batch_packets > 0
            || matches!(link.stage, Stage::Closing(_))
    }

    /// The next step of sending.
    pub fn poll_transmit(&mut self, socket: SocketStatus) -> Option<Action> {
        let is_closing = matches!(self.stage()?, Stage::Closing(_));
        let is_full = socket.buffered >= self.config.max_buffered && !is_closing;
        while self.actions.is_empty() {
            let (is_stopped, session) = (socket.closing || is_full, self.session.as_mut());
            let is_backed_up = !is_closing && session.as_ref().is_some_and(|session| session.is_backed_up());
            if let Some(frame) = session.filter(|_| !is_stopped).and_then(|session| session.stream.write_next()) {
                self.transmit(Message::Binary(frame));
                break;
            }
            if is_stopped || is_backed_up || !self.has_packet_to_send() {
                if self.transmit_batch() {
                    continue;
                }
                if is_full && (self.has_packet_to_send() || self.has_unwritten()) {
                    self.link()?.retry_at = self.now + RETRY_AFTER;
                }
                self.finish_closing();
                break;
            }
            let queued = self.express.pop().or_else(|| self.outbox.pop())?;
            if let Some(request) = self.requests.find(queued.request) {
                request.progress = Progress::Sent;
            }
            if queued.expires < self.now {
                self.stats.drops += 1;
            } else if self.config.transforms {
                return Some(Action::Transform(Direction::Outgoing, Box::new(queued.packet)));
            } else {
                self.add_to_batch(queued.packet.body);
            }
        }
        self.poll_action()
    }

    pub(super) fn add_to_batch(&mut self, framed: Vec<u8>) {
        // Some servers refuse a batch, so only a game that asked for batches gets them.
        let is_batching = self.config.flush() != Flush::Immediate && self.config.format.is_self_delimiting();
        let limit = if is_batching { self.config.max_batch } else { 0 };
        if self.link().is_some_and(|link| link.batch.len() + framed.len() > limit) {
            self.transmit_batch();
        }
        let Some(link) = self.link() else { return };
        link.batch_packets += 1;
        link.batch.extend_from_slice(&framed);
        if link.batch.len() >= limit {
            self.transmit_batch();
        }
    }

    fn has_packet_to_send(&self) -> bool {
        let is_logging_in = matches!(self.stage(), Some(Stage::LoggingIn { .. }));
        self.express.depth().packets > 0 || (self.outbox.has_flushed() && !is_logging_in)
    }

    fn has_unwritten(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.stream.has_unwritten())
    }

    /// Returns whether there was a batch.
    fn transmit_batch(&mut self) -> bool {
        let Some(link) = self.link().filter(|link| link.batch_packets > 0) else { return false };
        let (bytes, packets) = (std::mem::take(&mut link.batch), std::mem::take(&mut link.batch_packets));
        self.stats.sent.packets += packets as u64;
        let message = self.config.format.message(bytes);
        match &mut self.session {
            Some(session) => session.stream.push(message, packets),
            None => {
                self.transmit(message);
                self.transmitting = packets;
            }
        }
        true
    }
}
