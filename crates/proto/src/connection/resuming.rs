//! The client's side of the resume layer: a session keeps the link while sockets come and go.

use byteorder::{BigEndian, ByteOrder};

use super::{Action, Connection, Link, Phase};
use crate::config::{Backoff, Millis, NEVER, Pulse, earliest, latest};
use crate::event::Event;
use crate::format::Message;
use crate::heartbeat::{Liveness, Verdict};
use crate::resume::{Frame, FrameKind, Stream, Welcome, unexpected};
use crate::{Pong, Result, State, error};

/// How many unacknowledged bytes make packets wait in the outbox. At 50 ms a round trip, it allows 160 MB/s.
const MAX_REPLAY: usize = 8 << 20;

/// How much larger than the largest packet a message may be. It bounds what pieces add up to.
const MESSAGE_MARGIN: usize = 16 << 20;

/// How many attempts fit into the grace time, at least, unless the game's `min_delay` forbids it.
const MIN_ATTEMPTS: Millis = 15.0;

/// What the server knows this client by, and what the two have exchanged.
#[derive(Debug)]
pub(super) struct Session {
    pub(super) stream: Stream,
    /// Empty until the server has welcomed it.
    token: Vec<u8>,
    grace: Millis,
    pulse: Pulse,
    liveness: Liveness,
    /// The link while it has no socket, and since when.
    parked: Option<(Box<Link>, Millis)>,
}

impl Session {
    /// A long wait could outlast the grace time although the network is back.
    pub(super) fn within_grace(&self, backoff: Backoff) -> Backoff {
        let longest = latest(self.grace / MIN_ATTEMPTS, backoff.min_delay);
        Backoff { max_delay: earliest(backoff.max_delay, longest), ..backoff }
    }

    /// Keeps the link of a socket that is gone, if it had come that far.
    pub(super) fn park(&mut self, ended: Phase, now: Millis) {
        if let Phase::Linked(link) = ended {
            self.parked = Some((link, now));
        }
    }

    /// How many packets left the outbox, but may not have reached the server.
    pub(super) fn packets_in_doubt(&self) -> usize {
        self.stream.unacknowledged_packets() + self.parked.as_ref().map_or(0, |(link, _)| link.batch_packets)
    }

    pub(super) fn is_backed_up(&self) -> bool {
        self.stream.replay_bytes() >= MAX_REPLAY
    }
}

impl Connection {
    /// Asks on a new socket for the session that there is, or else for a new one.
    pub(super) fn say_hello(&mut self) {
        let session = self.session.get_or_insert_with(|| {
            let (stream, liveness) = Default::default();
            let pulse = Pulse::new(0.into());
            Box::new(Session { stream, token: Vec::new(), grace: 0.0, pulse, liveness, parked: None })
        });
        let hello = session.stream.write_control(FrameKind::Hello, &session.token);
        self.transmit(Message::Binary(hello));
    }

    /// Asks the server for its time, which an [`Event::Pong`] brings. Returns whether there is one to ask.
    pub fn ping(&mut self) -> bool {
        let can_ask = self.session.is_some() && self.state() == State::Open;
        if can_ask {
            self.transmit_control(FrameKind::Ping, &self.now.to_be_bytes());
        }
        can_ask
    }

    /// Takes the layer off a message, and returns the game's own, if there is one inside.
    pub(super) fn unwrap_frame(&mut self, message: Message) -> Result<Option<Message>> {
        let Some(session) = &mut self.session else { return Ok(Some(message)) };
        let frame = Frame::parse(message)?;
        if let Phase::Dialing { .. } = self.phase {
            return self.welcomed(&frame).map(|()| None);
        }
        session.liveness.heard(self.now);
        let kind = frame.kind;
        let times = <[u8; 16]>::try_from(&frame.payload[..]).ok().filter(|_| kind == FrameKind::Pong);
        let inner = session.stream.receive(frame, self.config.format.max_packet() + MESSAGE_MARGIN)?;
        // The answer to the game's heartbeat waits behind a long message, whichever way that goes.
        if let Phase::Linked(link) = &mut self.phase
            && (kind == FrameKind::Piece || session.stream.pieces_before_ack() > 0)
        {
            link.liveness.heard(self.now);
        }
        if let Some(times) = times {
            let (sent_at, server_time) = (BigEndian::read_f64(&times), BigEndian::read_f64(&times[8..]));
            self.inbox.push_event(Event::Pong(Box::new(Pong { sent_at, server_time, received_at: self.now })));
        } else if kind == FrameKind::Pong {
            self.stats.round_trip_millis = session.liveness.answered(self.now).or(self.stats.round_trip_millis);
        }
        if kind == FrameKind::Ping || session.stream.owes_ack() {
            self.transmit_control(if kind == FrameKind::Ping { FrameKind::Pong } else { FrameKind::Ack }, &[]);
        }
        Ok(inner)
    }

    fn welcomed(&mut self, frame: &Frame) -> Result<()> {
        let welcome = Welcome::parse(&frame.payload).filter(|_| frame.kind == FrameKind::Welcome);
        let (Some(session), Some(Welcome { silence, grace, token })) = (&mut self.session, welcome) else {
            return Err(unexpected());
        };
        if session.parked.is_some() && session.token != token {
            return Err(error!(ResumeFailed, "the server began a new session"));
        }
        session.stream.rewind(frame.ack)?;
        (session.token, session.grace, session.liveness) = (token.to_vec(), grace.into(), Liveness::new(self.now));
        (session.pulse.interval, session.pulse.timeout) = (Millis::from(silence) / 3.0, silence.into());
        let Some((link, since)) = session.parked.take() else {
            self.start_link();
            return Ok(());
        };
        for request in &mut self.requests.all {
            request.deadline += self.now - since;
        }
        self.phase = Phase::Linked(link);
        self.opened();
        Ok(())
    }

    /// When the session lost its socket. The clock of requests stands still from then.
    pub(super) fn parked_since(&self) -> Option<Millis> {
        Some(self.session.as_ref()?.parked.as_ref()?.1)
    }

    pub(super) fn session_deadline(&self) -> Millis {
        match (&self.session, self.parked_since(), self.stage()) {
            (Some(session), Some(since), _) => since + session.grace,
            (Some(session), _, Some(_)) => session.liveness.deadline(&session.pulse),
            _ => NEVER,
        }
    }

    pub(super) fn check_session(&mut self) {
        let is_due = self.now >= self.session_deadline();
        let (Some(session), true) = (&mut self.session, is_due) else { return };
        if session.parked.is_some() {
            return self.fail(error!(ResumeFailed, "the server could not be reached within its grace time"));
        }
        match session.liveness.check(self.now, &session.pulse) {
            Verdict::Beat => self.transmit_control(FrameKind::Ping, &[]),
            Verdict::Dead => self.fail(error!(HeartbeatTimeout, "the server was silent for too long")),
        }
    }

    /// These wait for no flush and no limit: the server's buffer, or its patience, depends on them.
    fn transmit_control(&mut self, kind: FrameKind, payload: &[u8]) {
        if let Some(session) = &mut self.session {
            let frame = session.stream.write_control(kind, payload);
            self.transmit(Message::Binary(frame));
        }
    }

    pub(super) fn transmit(&mut self, message: Message) {
        let (Message::Binary(bytes) | Message::Text(bytes)) = &message;
        self.transmitting = 0;
        self.stats.sent.count_message(bytes.len());
        self.actions.push(Action::Transmit(message));
    }
}
