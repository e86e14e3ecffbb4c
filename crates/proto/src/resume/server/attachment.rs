use std::mem;

use super::backlog::Backlog;
use super::protocol::Transmit;
use crate::config::Millis;
use crate::framing::Message;
use crate::resume::{FrameKind, Stream};

/// How long an acknowledgement waits for data to ride on. The protocol allows 250 ms, and a timer may be late.
const ACK_DELAY: Millis = 200.0;

const PINGS_PER_SILENCE: Millis = 3.0;

/// What a resumable session knows of its present socket, and loses with it.
#[derive(Debug)]
pub(super) struct Attachment {
    /// Not acknowledged, so the client sends it again on the next socket.
    pub(super) backlog: Backlog,
    pub(super) last_heard: Millis,
    /// Since when the client has owed an acknowledgement and sent none.
    pub(super) stalled_since: Millis,
    pub(super) owes_welcome: bool,
    pub(super) has_sent_close: bool,
    pub(super) is_broken: bool,
    /// The client has said that its page may be left.
    pub(super) may_leave: bool,
    last_ping: Millis,
    /// Whether any frame has come since then.
    is_answered: bool,
    owes_socket_ping: bool,
    ack_at: Millis,
    /// The unnumbered frame to send next. Each kind acknowledges, so one is enough.
    owes: Option<FrameKind>,
    /// The payload of the answer to the last ping that asked for the time.
    timed_pong: Option<Vec<u8>>,
    /// A ping has gone out behind the last numbered message.
    has_asked_for_last_ack: bool,
}

impl Attachment {
    pub(super) fn new(now: Millis) -> Self {
        Self {
            backlog: Backlog::default(),
            last_heard: now,
            stalled_since: now,
            owes_welcome: true,
            has_sent_close: false,
            is_broken: false,
            may_leave: false,
            last_ping: now,
            is_answered: true,
            owes_socket_ping: false,
            ack_at: Millis::INFINITY,
            owes: None,
            timed_pong: None,
            has_asked_for_last_ack: false,
        }
    }

    pub(super) fn heard_frame(&mut self, now: Millis) {
        (self.last_heard, self.is_answered) = (now, true);
    }

    pub(super) fn answer_ping(&mut self, payload: &[u8], clock: Millis) {
        if payload.len() == size_of::<Millis>() {
            self.timed_pong = Some([payload, &clock.to_be_bytes()].concat());
        } else {
            self.owes = Some(FrameKind::Pong);
        }
    }

    /// The backend has taken a message.
    pub(super) fn schedule_ack(&mut self, now: Millis, stream: &Stream) {
        if stream.owes_ack() {
            self.owes.get_or_insert(FrameKind::Ack);
        } else {
            self.ack_at = self.ack_at.min(now + ACK_DELAY);
        }
    }

    pub(super) fn poll_transmit(
        &mut self,
        stream: &mut Stream,
        welcome: &[u8],
        is_finishing: bool,
    ) -> Option<Transmit> {
        if mem::take(&mut self.owes_socket_ping) {
            return Some(Transmit::Ping);
        }
        let frame = if mem::take(&mut self.owes_welcome) {
            stream.write_control(FrameKind::Welcome, welcome)
        } else if let Some(payload) = self.timed_pong.take() {
            stream.write_control(FrameKind::Pong, &payload)
        } else if let Some(kind) = self.owes.take() {
            stream.write_control(kind, &[])
        } else if let Some(frame) = stream.write_next() {
            frame
        } else if is_finishing && !mem::replace(&mut self.has_asked_for_last_ack, true) {
            stream.write_control(FrameKind::Ping, &[])
        } else {
            return None;
        };
        self.ack_at = Millis::INFINITY;
        Some(Transmit::Message(Message::Binary(frame)))
    }

    pub(super) fn deadline(&self, silence: Millis) -> Millis {
        self.ack_at.min(self.last_ping + silence / PINGS_PER_SILENCE).min(self.last_heard + silence)
    }

    /// Prepares the pings and the acknowledgement that are due.
    pub(super) fn check_time(&mut self, now: Millis, silence: Millis) {
        // The server pings, since a hidden tab answers at once but its own timers are throttled.
        if now >= self.last_ping + silence / PINGS_PER_SILENCE {
            (self.last_ping, self.owes) = (now, Some(FrameKind::Ping));
            // A tab whose scripts are suspended answers only the socket's own ping.
            self.owes_socket_ping = !mem::take(&mut self.is_answered);
        }
        if now >= self.ack_at {
            self.ack_at = Millis::INFINITY;
            self.owes.get_or_insert(FrameKind::Ack);
        }
    }
}
