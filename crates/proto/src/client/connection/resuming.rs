//! The client's side of the resume layer, which keeps a session while sockets come and go.

use byteorder::{BigEndian, ByteOrder};

use super::{Connection, Output, Phase, Session};
use crate::client::Event;
use crate::client::heartbeat::{Liveness, Timing, Verdict};
use crate::config::{Backoff, Millis, NEVER};
use crate::framing::Message;
use crate::resume::{Frame, FrameKind, MAY_LEAVE, Stream, Welcome, unexpected};
use crate::{Pong, Result, State, error};

/// How many unacknowledged bytes make packets wait in the outbox. At 50 ms a round trip, it allows 160 MB/s.
const MAX_REPLAY: usize = 8 << 20;

/// How much larger than the largest packet a message may be. It bounds what pieces add up to.
const MESSAGE_MARGIN: usize = 16 << 20;

/// How many attempts fit into the grace time, at least, unless the game's `min_delay` forbids it.
const MIN_ATTEMPTS: Millis = 15.0;

/// What the server knows this client by, and what the two have exchanged.
#[derive(Debug, Default)]
pub(super) struct Resume {
    pub(super) stream: Stream,
    /// Empty until the server has welcomed it.
    token: Vec<u8>,
    grace: Millis,
    pings: Timing,
    liveness: Liveness,
    /// The session while it has no socket, and since when.
    pub(super) parked: Option<(Box<Session>, Millis)>,
}

impl Resume {
    /// A long wait could outlast the grace time although the network is back.
    pub(super) fn within_grace(&self, backoff: Backoff) -> Backoff {
        let longest = (self.grace / MIN_ATTEMPTS).max(backoff.min_delay);
        Backoff { max_delay: backoff.max_delay.min(longest), ..backoff }
    }

    pub(super) fn park(&mut self, session: Box<Session>, now: Millis) {
        self.parked = Some((session, now));
    }

    /// How many packets left the outbox, but may not have reached the server.
    pub(super) fn packets_in_doubt(&self) -> usize {
        self.stream.unacknowledged_packets() + self.parked.as_ref().map_or(0, |(session, _)| session.batch_packets)
    }

    pub(super) fn is_backed_up(&self) -> bool {
        self.stream.replay_bytes() >= MAX_REPLAY
    }
}

impl Connection {
    /// Asks on a new socket for the session that there is, or else for a new one.
    pub(super) fn say_hello(&mut self) {
        let resume = self.resume.get_or_insert_default();
        let hello = match self.config.join.as_ref().filter(|_| resume.token.is_empty()) {
            Some(request) => resume.stream.write_control(FrameKind::Join, request),
            None => resume.stream.write_control(FrameKind::Hello, &resume.token),
        };
        self.transmit(Message::Binary(hello));
    }

    /// Sets what the lobby is asked once this session is lost.
    pub(crate) fn set_rejoin(&mut self, request: Vec<u8>) {
        (self.config.join, self.rejoins) = (Some(request), true);
    }

    /// Asks the server for its time, which an [`Event::Pong`] brings. Returns whether there is one to ask.
    pub(crate) fn ping(&mut self) -> bool {
        let can_ask = self.resume.is_some() && self.state() == State::Open;
        if can_ask {
            self.transmit_control(FrameKind::Ping, &self.now.to_be_bytes());
        }
        can_ask
    }

    /// A navigation begins. Firefox closes the socket now, before the page is left, and with the code of a proxy that
    /// restarts. So the server is told which it is.
    pub(crate) fn handle_page_leaving(&mut self) {
        if self.is_receiving() {
            self.transmit_control(FrameKind::Ack, MAY_LEAVE);
        }
    }

    /// Takes the layer off a message, as [`handle_message`](Self::handle_message) returns it.
    pub(super) fn unwrap_frame(&mut self, message: Message) -> Option<(Message, bool)> {
        let is_whole = self.resume.as_ref()?.stream.unfinished_bytes() == 0;
        let inner = Frame::parse(message).and_then(|frame| match self.phase {
            Phase::Dialing { .. } => self.welcomed(&frame).map(|()| None),
            _ => self.handle_frame(frame),
        });
        Some((inner.map_err(|error| self.fail(error)).ok()??, is_whole))
    }

    fn handle_frame(&mut self, frame: Frame) -> Result<Option<Message>> {
        let Some(resume) = &mut self.resume else { return Ok(None) };
        resume.liveness.heard(self.now);
        let kind = frame.kind;
        let times = <[u8; 16]>::try_from(&frame.payload[..]).ok().filter(|_| kind == FrameKind::Pong);
        let inner = resume.stream.receive(frame, self.format.max_packet() + MESSAGE_MARGIN)?;
        // The answer to the game's heartbeat waits behind a long message, whichever way that goes.
        if let Phase::Connected(session) = &mut self.phase
            && (kind == FrameKind::Piece || resume.stream.pieces_before_ack() > 0)
        {
            session.liveness.heard(self.now);
        }
        let owes_ack = resume.stream.owes_ack();
        if let Some(times) = times {
            let (sent_at, server_time) = (BigEndian::read_f64(&times), BigEndian::read_f64(&times[8..]));
            self.emit(Output::Event(Event::Pong(Box::new(Pong { sent_at, server_time, received_at: self.now }))));
        } else if kind == FrameKind::Pong {
            self.stats.round_trip_millis = resume.liveness.answered(self.now).or(self.stats.round_trip_millis);
        }
        if kind == FrameKind::Ping || owes_ack {
            self.transmit_control(if kind == FrameKind::Ping { FrameKind::Pong } else { FrameKind::Ack }, &[]);
        }
        Ok(inner)
    }

    fn welcomed(&mut self, frame: &Frame) -> Result<()> {
        let welcome = Welcome::parse(&frame.payload).filter(|_| frame.kind == FrameKind::Welcome);
        let (Some(resume), Some(Welcome { silence, grace, token })) = (&mut self.resume, welcome) else {
            return Err(unexpected());
        };
        if resume.parked.is_some() && resume.token != token {
            return Err(error!(ResumeFailed, "the server began a new session"));
        }
        resume.stream.rewind(frame.ack)?;
        (resume.token, resume.grace, resume.liveness) = (token.to_vec(), grace.into(), Liveness::new(self.now));
        resume.pings = Timing { interval: Millis::from(silence) / 3.0, timeout: silence.into() };
        let Some((mut session, since)) = resume.parked.take() else {
            self.start_session();
            return Ok(());
        };
        for request in &mut self.requests.all {
            request.deadline += self.now - since;
        }
        // The outage was not the game server's silence. But its own wait for a heartbeat went on, so that keeps its time.
        session.liveness.resumed(self.now);
        self.phase = Phase::Connected(session);
        self.opened();
        Ok(())
    }

    /// When the session lost its socket. The clock of requests stands still from then.
    pub(super) fn parked_since(&self) -> Option<Millis> {
        Some(self.resume.as_ref()?.parked.as_ref()?.1)
    }

    pub(super) fn resume_deadline(&self) -> Millis {
        let Some(resume) = &self.resume else { return NEVER };
        match (&resume.parked, &self.phase) {
            (Some((_, since)), _) => since + resume.grace,
            (_, Phase::Connected(_)) => resume.liveness.deadline(resume.pings),
            _ => NEVER,
        }
    }

    pub(super) fn check_resume(&mut self) {
        let is_due = self.now >= self.resume_deadline();
        let (Some(resume), true) = (&mut self.resume, is_due) else { return };
        if resume.parked.is_some() {
            return self.fail(error!(ResumeFailed, "{} could not be reached within its grace time", self.address));
        }
        match resume.liveness.check(self.now, resume.pings) {
            Verdict::Beat => self.transmit_control(FrameKind::Ping, &[]),
            Verdict::Dead => self.fail(error!(HeartbeatTimeout, "the server was silent for too long")),
        }
    }

    /// These wait for no flush and no limit: the server's buffer, or its patience, depends on them.
    fn transmit_control(&mut self, kind: FrameKind, payload: &[u8]) {
        if let Some(resume) = &mut self.resume {
            let frame = resume.stream.write_control(kind, payload);
            self.transmit(Message::Binary(frame));
        }
    }
}
