use std::{fmt, mem};

use super::attachment::Attachment;
use super::protocol::{Config, Ending, Input, Protocol, Status, Transmit};
use crate::close_codes::{GOING_AWAY, is_goodbye};
use crate::config::Millis;
use crate::framing::Message;
use crate::resume::{Frame, FrameKind, MAY_LEAVE, SavedStream, Stream, WILL_RESUME, Welcome, unexpected};
use crate::{Error, ErrorCode, Result};

/// How much may be unacknowledged before the backend's messages wait. At 50 ms a round trip, it allows 160 MB/s.
const WINDOW_BYTES: usize = 8 << 20;

/// The same while memory is short. A client acknowledges less than that, once its own messages are acknowledged.
const SMALL_WINDOW_BYTES: usize = 32 << 10;

/// A smaller piece is no excuse for a late acknowledgement.
const EXCUSING_PIECE_BYTES: usize = 1 << 10;

/// The grace time of a page that has begun to navigate. If it stays after all, as for a download, it is back sooner.
const LEAVING_GRACE: Millis = 3000.0;

/// A session that lasts while sockets come and go.
#[derive(Debug)]
pub struct Resuming {
    config: Config,
    stream: Stream,
    welcome: Vec<u8>,
    socket: Option<Attachment>,
    /// When a session that has no socket ends.
    away_until: Millis,
    stage: Stage,
    /// What the session ends with, once it is past [`Stage::Open`].
    ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Open,
    /// The backend has ended, and has messages left to push.
    Draining,
    /// They are all numbered. The close follows their acknowledgement.
    Finishing,
    /// The close is due. It can be lost too, so the session stays until it is answered, or until then.
    Closing(Millis),
    Over,
}

impl Resuming {
    /// A session on the socket whose hello began it.
    pub fn new(now: Millis, config: Config, token: &[u8]) -> Self {
        let mut session = Self::away(now, config, Stream::default());
        session.set_token(token);
        session.socket = Some(Attachment::new(now));
        session
    }

    /// A session that another process has [suspended](Protocol::suspend). Its grace time starts now.
    pub fn restore(now: Millis, config: Config, stream: SavedStream) -> Self {
        Self::away(now, config, stream.into())
    }

    fn away(now: Millis, config: Config, stream: Stream) -> Self {
        Self {
            config,
            stream,
            welcome: Vec::new(),
            socket: None,
            away_until: now + config.grace,
            stage: Stage::Open,
            ending: Ending::Normal,
        }
    }

    /// A frame's acknowledgement counts at once, but its message only when the backend takes it. So a busy backend
    /// slows the client through the client's own window, and the socket is still read.
    fn receive(&mut self, now: Millis, message: Message) -> Result<()> {
        let Some(socket) = &mut self.socket else { return Ok(()) };
        let Frame { kind, ack, payload } = Frame::parse(message)?;
        socket.heard_frame(now);
        let unacknowledged = self.stream.replay_bytes();
        self.stream.receive_ack(ack)?;
        // The client's newer acknowledgements wait behind its long message.
        let is_excused = kind == FrameKind::Piece && payload.len() >= EXCUSING_PIECE_BYTES && self.stage == Stage::Open;
        if is_excused || self.stream.replay_bytes() < unacknowledged {
            socket.stalled_since = now;
        }
        match kind {
            FrameKind::Binary | FrameKind::Text | FrameKind::Piece => match self.stage {
                Stage::Open => socket.backlog.push(kind, payload),
                Stage::Draining | Stage::Finishing => self.ending.cut_short(&self.config),
                Stage::Closing(_) | Stage::Over => {}
            },
            FrameKind::Ping => socket.answer_ping(&payload, now + self.config.clock_ahead),
            FrameKind::Ack => socket.may_leave |= payload == MAY_LEAVE,
            FrameKind::Pong => {}
            FrameKind::Hello | FrameKind::Join | FrameKind::Welcome => return Err(unexpected()),
        }
        Ok(())
    }

    /// The player is there, but may be unable to acknowledge.
    fn excuse(&mut self, now: Millis) {
        let Some(socket) = &mut self.socket else { return };
        socket.last_heard = now;
        if self.stage == Stage::Open {
            socket.stalled_since = now;
        }
    }

    /// A goodbye ends the session, and so does the echo of the server's own close, such as 1011.
    fn is_ended_by(&self, code: u16) -> bool {
        code != WILL_RESUME && (is_goodbye(code) || self.socket.as_ref().is_some_and(|socket| socket.has_sent_close))
    }

    fn detach(&mut self, now: Millis) {
        if self.socket.take().is_some() {
            self.away_until = now + self.config.grace;
            self.stream.drop_pieces();
        }
    }

    fn backend_ended(&mut self, ending: Ending) {
        if let Ending::Dropped(overflow) = &ending
            && overflow.code() == ErrorCode::TooSlow
        {
            return self.fail(resume_failed(overflow.message()));
        }
        (self.stage, self.ending) = (Stage::Draining, ending);
        // The backlog stays unacknowledged, so the client counts it as not sent.
        let was_heard_out = self.socket.as_mut().is_some_and(|socket| mem::take(&mut socket.backlog).is_empty());
        if !was_heard_out || self.stream.unfinished_bytes() > 0 {
            self.ending.cut_short(&self.config);
        }
    }

    fn fail(&mut self, error: Error) {
        // With nobody to tell, the backend's own error is the one worth recording.
        if self.socket.is_some() || self.ending == Ending::Normal {
            self.ending = error.into();
        }
        self.stage = Stage::Over;
        if let Some(socket) = &mut self.socket {
            socket.backlog = Default::default();
        }
    }

    fn check_time(&mut self, now: Millis) {
        let Config { idle_timeout, close_timeout, silence, grace, .. } = self.config;
        if matches!(self.stage, Stage::Closing(until) if now >= until) {
            self.stage = Stage::Over;
            return;
        }
        if !self.can_receive() {
            self.excuse(now);
        }
        let Some(socket) = &mut self.socket else {
            if now >= self.away_until {
                self.fail(resume_failed(format_args!("no resume within {grace} ms")));
            }
            return;
        };
        if now >= socket.last_heard + silence {
            return self.detach(now);
        }
        socket.check_time(now, silence);
        // A dead socket must be found silent first, since that can be resumed from.
        let patience = if self.stage == Stage::Open { idle_timeout } else { close_timeout }.max(2.0 * silence);
        // The slowest link that stays connected takes a silence over each piece.
        let crossing_time = self.stream.pieces_before_ack() as Millis * silence;
        if self.stream.replay_bytes() > 0 && now >= socket.stalled_since + patience + crossing_time {
            self.fail(resume_failed(format_args!("nothing was acknowledged for {patience} ms")));
        }
    }

    fn close_if_finished(&mut self, now: Millis) {
        // A close ahead of the welcome would read as a refusal.
        let is_welcomed = self.socket.as_ref().is_some_and(|socket| !socket.owes_welcome);
        if self.stage == Stage::Finishing && self.stream.replay_bytes() == 0 && is_welcomed {
            self.stage = Stage::Closing(now + self.config.grace);
        }
    }
}

impl Protocol for Resuming {
    fn handle(&mut self, now: Millis, input: Input) {
        if self.stage == Stage::Over {
            return;
        }
        match input {
            Input::Message(message) => self.receive(now, message).unwrap_or_else(|fault| self.fail(fault)),
            Input::Alive => self.excuse(now),
            Input::Closed(code) if self.is_ended_by(code) => self.stage = Stage::Over,
            Input::Closed(GOING_AWAY) if self.socket.as_ref().is_some_and(|socket| socket.may_leave) => {
                self.detach(now);
                self.away_until = self.away_until.min(now + LEAVING_GRACE);
            }
            Input::Closed(_) | Input::Lost => self.detach(now),
            Input::Fault(fault) => self.fail(fault),
            Input::Flushed => {}
            Input::Broken => self.socket.iter_mut().for_each(|socket| socket.is_broken = true),
            Input::BackendEnded(ending) => self.backend_ended(ending),
            Input::BackendDrained => self.stage = Stage::Finishing,
            Input::Timeout => self.check_time(now),
        }
        if self.socket.as_ref().is_some_and(|socket| socket.is_broken && socket.backlog.is_full()) {
            self.detach(now);
        }
    }

    fn resume(&mut self, now: Millis, ack: u32) -> Result<()> {
        if self.stage == Stage::Over {
            return Err(resume_failed("the session has ended"));
        }
        self.stream.rewind(ack)?;
        self.socket = Some(Attachment::new(now));
        // The player may have been away for a while before the server could know.
        if matches!(self.stage, Stage::Draining | Stage::Finishing) {
            self.ending.cut_short(&self.config);
        }
        Ok(())
    }

    fn set_token(&mut self, token: &[u8]) {
        let whole = |time: Millis| (time as u32).max(1);
        self.welcome = Welcome { silence: whole(self.config.silence), grace: whole(self.config.grace), token }.write();
    }

    fn suspend(&mut self) -> Option<SavedStream> {
        // The backlog was never acknowledged, so the client sends it again.
        self.socket = None;
        (mem::replace(&mut self.stage, Stage::Over) == Stage::Open).then(|| mem::take(&mut self.stream).into())
    }

    fn can_receive(&self) -> bool {
        self.stage != Stage::Over && self.socket.as_ref().is_some_and(|socket| !socket.backlog.is_full())
    }

    fn poll_message(&mut self, now: Millis) -> Option<Message> {
        let socket = self.socket.as_mut()?;
        loop {
            let (kind, payload) = socket.backlog.pop()?;
            match self.stream.assemble(kind, payload, self.config.max_message) {
                Ok(None) => {}
                Ok(Some(message)) => {
                    socket.schedule_ack(now, &self.stream);
                    return Some(message);
                }
                Err(fault) => {
                    self.fail(fault);
                    return None;
                }
            }
        }
    }

    fn can_push(&self, is_memory_short: bool) -> bool {
        let window = if is_memory_short { SMALL_WINDOW_BYTES } else { WINDOW_BYTES };
        self.socket.is_some()
            && matches!(self.stage, Stage::Open | Stage::Draining)
            && self.stream.replay_bytes() < window
    }

    fn push(&mut self, now: Millis, mut message: Message) {
        if let (Some(socket), 0) = (&mut self.socket, self.stream.replay_bytes()) {
            socket.stalled_since = now;
        }
        let (Message::Binary(payload) | Message::Text(payload)) = &mut message;
        payload.shrink_to_fit();
        self.stream.push(message, 0);
    }

    fn poll_transmit(&mut self, now: Millis) -> Option<Transmit> {
        self.close_if_finished(now);
        let socket = self.socket.as_mut().filter(|socket| !socket.has_sent_close && self.stage != Stage::Over)?;
        let transmit = socket.poll_transmit(&mut self.stream, &self.welcome, self.stage == Stage::Finishing);
        socket.has_sent_close = transmit.is_none() && matches!(self.stage, Stage::Closing(_));
        transmit.or_else(|| socket.has_sent_close.then(|| Transmit::Close(self.ending.clone())))
    }

    fn deadline(&self) -> Millis {
        let closing = if let Stage::Closing(until) = self.stage { until } else { Millis::INFINITY };
        closing.min(self.socket.as_ref().map_or(self.away_until, |socket| socket.deadline(self.config.silence)))
    }

    fn status(&self) -> Status<'_> {
        match (self.stage, &self.socket) {
            (Stage::Over, _) => Status::Over(&self.ending),
            (_, None) => Status::Away,
            (Stage::Closing(_), _) => Status::Closing,
            _ => Status::Connected,
        }
    }

    fn memory(&self) -> usize {
        self.stream.memory() + self.socket.as_ref().map_or(0, |socket| socket.backlog.memory())
    }
}

fn resume_failed(why: impl fmt::Display) -> Error {
    Error::new(ErrorCode::ResumeFailed, why)
}
