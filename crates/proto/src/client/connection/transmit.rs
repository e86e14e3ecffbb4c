//! A packet's way from the game to the socket.

use super::{Connection, Output, Phase, Signal, Stage};
use crate::client::Attempt;
use crate::client::outbox::{Marks, Payload, Queued};
use crate::client::requests::Progress;
use crate::config::{Flush, Millis, NEVER};
use crate::framing::Message;
use crate::parts::PacketRef;
use crate::{Cmd, Frames, Result, State, error, memory};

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

/// Into the outbox.
impl Connection {
    /// Queues a packet. A mistake in it is an error; a connection that cannot take it is `false` and a warning.
    pub(crate) fn send(&mut self, packet: PacketRef<'_>, marks: Marks) -> Result<bool> {
        let queued = self.prepare(packet, marks.link.is_some())?;
        let Err(warning) = self.enqueue(packet.cmd, queued, marks) else { return Ok(true) };
        self.stats.drops += 1;
        self.emit(Output::Warn(warning));
        Ok(false)
    }

    /// Whether a send only joins others that wait for a flush, so that nothing else can come of it yet.
    pub(crate) fn is_gathering(&self) -> bool {
        self.outbox.has_unflushed()
    }

    /// For how many bytes, as the outbox counts them, sends are sure to do no more than that.
    pub(crate) fn gathering_room(&self) -> usize {
        let is_sure = self.is_gathering() && !self.config.transforms && self.state() != State::Closed;
        if is_sure && self.has_memory() { self.config.max_outbox.saturating_sub(self.outbox.depth().bytes) } else { 0 }
    }

    /// Queues a packet that was accepted within that room, so that no limit applies any more.
    pub(crate) fn gather(&mut self, packet: PacketRef<'_>, latest: Option<Cmd>, expires: Millis) -> Result<()> {
        let mut queued = Queued::new(self.outbox.frame(&self.format, packet)?);
        queued.mark(latest.is_some(), expires);
        self.stats.drops += u64::from(self.outbox.push(queued, latest));
        Ok(())
    }

    /// Refuses a heartbeat or a goodbye now, in place of each time that it is due.
    pub(crate) fn check_signal(&mut self, packet: PacketRef<'_>) -> Result<()> {
        self.prepare(packet, true).map(drop)
    }

    /// Answers an [`Output::Compose`]. No limit keeps a signal out, and none waits for a flush.
    pub(crate) fn handle_signal(&mut self, signal: Signal, packet: PacketRef<'_>) {
        match (self.prepare(packet, signal == Signal::Heartbeat), signal, self.stage()) {
            (Err(warning), ..) => self.emit(Output::Warn(warning)),
            (Ok(mut queued), Signal::Goodbye, Some(Stage::Closing(_))) => {
                // It is not among the game's unsent packets.
                queued.is_marked = true;
                self.outbox.push(queued, None);
                self.flush();
            }
            // One heartbeat that waits for a full socket is as good as many.
            (Ok(queued), Signal::Heartbeat, Some(Stage::Open)) if self.express.is_empty() => {
                self.express.push(queued, None);
            }
            _ => {}
        }
    }

    /// Lets all that waits leave, as soon as the socket takes it.
    pub(crate) fn flush(&mut self) {
        self.outbox.flush();
    }

    /// Whether what waits must be flushed once the game's code has returned.
    pub(crate) fn wants_microtask(&self) -> bool {
        self.outbox.has_unflushed() && self.config.flush() == Flush::Microtask
    }

    /// Finds the caller's mistakes, and frames the packet unless a transform must see it first.
    pub(super) fn prepare(&mut self, packet: PacketRef<'_>, is_express: bool) -> Result<Queued> {
        if self.config.transforms {
            self.format.check_size(packet)?;
            let mut parts = Box::new(packet.to_parts());
            self.format.fill_header(&mut parts);
            return Ok(Queued::new(Payload::Parts(parts)));
        }
        let outbox = if is_express { &mut self.express } else { &mut self.outbox };
        outbox.frame(&self.format, packet).map(Queued::new)
    }

    /// The error is the connection's state.
    pub(super) fn enqueue(&mut self, cmd: &Cmd, mut queued: Queued, marks: Marks) -> Result<()> {
        let Marks { latest, ttl, link } = marks;
        if self.state() == State::Closed || link.is_some_and(|attempt| self.session_attempt() != Some(attempt)) {
            return Err(error!(NotConnected, "command {cmd} was not sent: the connection is closed").about(cmd));
        }
        if !self.has_memory() {
            return Err(error!(QueueFull, "command {cmd} was not sent: memory is short").about(cmd));
        }
        let (now, limit, leaves_at_once) = (self.now, self.config.max_outbox, self.config.flush() == Flush::Immediate);
        queued.mark(latest.is_some(), now + ttl.unwrap_or(NEVER));
        let outbox = if link.is_some() { &mut self.express } else { &mut self.outbox };
        if !outbox.has_room(&queued, latest.as_ref(), limit) {
            self.stats.drops += outbox.remove(&|old| old.expires < now) as u64;
            if !outbox.has_room(&queued, latest.as_ref(), limit) {
                return Err(error!(QueueFull, "command {cmd} was not sent: maxOutbox is {limit} bytes").about(cmd));
            }
        }
        self.stats.drops += u64::from(outbox.push(queued, latest));
        if leaves_at_once {
            outbox.flush();
        }
        Ok(())
    }

    fn session_attempt(&self) -> Option<Attempt> {
        match &self.phase {
            Phase::Connected(session) => Some(session.attempt),
            _ => Some(self.resume.as_ref()?.parked.as_ref()?.0.attempt),
        }
    }

    fn has_memory(&self) -> bool {
        memory::allows(self.outbox.depth().bytes + self.resume.as_ref().map_or(0, |it| it.stream.replay_bytes()))
    }
}

/// Out of it.
impl Connection {
    /// Whether [`poll_transmit`](Self::poll_transmit) is worth asking the socket for its status.
    pub(crate) fn wants_transmit(&self) -> bool {
        let Phase::Connected(session) = &self.phase else { return false };
        self.has_packet_to_send()
            || self.has_unwritten()
            || session.batch_packets > 0
            || matches!(session.stage, Stage::Closing(_))
    }

    /// The next step of sending.
    pub(crate) fn poll_transmit(&mut self, socket: SocketStatus) -> Option<Output> {
        let is_closing = matches!(self.stage()?, Stage::Closing(_));
        let is_full = socket.buffered >= self.config.max_buffered && !is_closing;
        let is_stopped = socket.closing || is_full;
        while self.outputs.is_empty() {
            let resume = self.resume.as_mut();
            let is_backed_up = !is_closing && resume.as_ref().is_some_and(|resume| resume.is_backed_up());
            if let Some(frame) = resume.filter(|_| !is_stopped).and_then(|resume| resume.stream.write_next()) {
                self.transmit(Message::Binary(frame));
            } else if !is_stopped && !is_backed_up && self.has_packet_to_send() {
                self.fill_batch();
            } else if !self.end_batch() {
                if is_full && (self.has_packet_to_send() || self.has_unwritten()) {
                    self.session()?.retry_at = self.now + RETRY_AFTER;
                }
                self.finish_closing();
                break;
            }
        }
        self.outbox.tidy();
        self.poll_output()
    }

    /// Answers an [`Output::Transform`] or an [`Output::Encipher`]. An error ends the connection, since a cipher that
    /// has missed a packet cannot go on.
    pub(crate) fn handle_framed(&mut self, framed: Result<Message>) {
        match framed {
            Ok(packet) if self.stage().is_some() => {
                let frames = if let Message::Text(_) = packet { Frames::Text } else { Frames::Binary };
                self.make_room(packet.bytes().len(), frames);
                if let Some(session) = self.session() {
                    session.batch.extend_from_slice(packet.bytes());
                }
                self.count_into_batch();
            }
            Err(error) if self.stage().is_some() => {
                self.lose(1);
                self.fail(error);
            }
            _ => {}
        }
    }

    /// Moves packets into the batch, until that is full or one of them needs the game.
    fn fill_batch(&mut self) {
        let has_cipher = self.format.has_cipher();
        while self.has_packet_to_send() {
            let is_express = !self.express.is_empty();
            let Some(queued) = (if is_express { self.express.pop() } else { self.outbox.pop() }) else { return };
            if let Some(request) = self.requests.find(queued.request) {
                request.progress = Progress::Sent;
            }
            let (range, frames) = match queued.payload {
                _ if queued.expires < self.now => {
                    self.stats.drops += 1;
                    continue;
                }
                Payload::Parts(parts) => return self.emit(Output::Transform(parts)),
                Payload::Framed(range, frames) => (range, frames),
            };
            let has_ended = !has_cipher && self.make_room(range.len(), frames);
            let bytes = (if is_express { &self.express } else { &self.outbox }).bytes(range);
            if has_cipher {
                return self.emit(Output::Encipher(Message::new(frames, bytes.to_vec())));
            }
            if let Phase::Connected(session) = &mut self.phase {
                session.batch.extend_from_slice(bytes);
            }
            if self.count_into_batch() || has_ended {
                return;
            }
        }
    }

    /// Some servers refuse a batch, so only a game that asked for batches gets them.
    fn batch_limit(&self) -> usize {
        let Phase::Connected(session) = &self.phase else { return 0 };
        let is_batching = self.config.flush() != Flush::Immediate && self.format.can_join(session.batch_frames);
        if is_batching { self.config.max_batch } else { 0 }
    }

    /// Ends the batch unless such a packet can join it. Returns whether it did.
    fn make_room(&mut self, size: usize, frames: Frames) -> bool {
        let limit = self.batch_limit();
        let Some(session) = self.session() else { return false };
        let has_ended = (session.batch.len() + size > limit || session.batch_frames != frames) && self.end_batch();
        if let Some(session) = self.session() {
            session.batch_frames = frames;
        }
        has_ended
    }

    /// Counts the packet that was just added, and ends the batch if that filled it. Returns whether it did.
    fn count_into_batch(&mut self) -> bool {
        let limit = self.batch_limit();
        let Some(session) = self.session() else { return false };
        session.batch_packets += 1;
        session.batch.len() >= limit && self.end_batch()
    }

    /// Returns whether there was a batch.
    fn end_batch(&mut self) -> bool {
        let Some(session) = self.session().filter(|session| session.batch_packets > 0) else { return false };
        let message = Message::new(session.batch_frames, std::mem::take(&mut session.batch));
        let packets = std::mem::take(&mut session.batch_packets);
        self.stats.sent.packets += packets as u64;
        match &mut self.resume {
            Some(resume) => resume.stream.push(message, packets),
            None => {
                self.transmit(message);
                self.transmitting = packets;
            }
        }
        true
    }

    pub(super) fn transmit(&mut self, message: Message) {
        self.transmitting = 0;
        self.stats.sent.count_message(message.bytes().len());
        self.emit(Output::Transmit(message));
    }

    fn has_packet_to_send(&self) -> bool {
        !self.express.is_empty()
            || (self.outbox.has_flushed() && !matches!(self.stage(), Some(Stage::LoggingIn { .. })))
    }

    fn has_unwritten(&self) -> bool {
        self.resume.as_ref().is_some_and(|resume| resume.stream.has_unwritten())
    }
}
