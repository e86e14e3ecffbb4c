use super::{Frame, FrameKind, Stream, Welcome};
use crate::Result;
use crate::config::{Millis, NEVER, earliest};
use crate::format::Message;

/// How long an acknowledgement waits for data to ride on. Its timer wakes the server even if data came.
const ACK_DELAY: Millis = 250.0;

/// The server's side of one session, which it keeps while sockets come and go.
#[derive(Debug)]
pub struct Keeper {
    stream: Stream,
    welcome: Vec<u8>,
    silence: Millis,
    grace: Millis,
    clock_ahead: Millis,
    max_message: usize,
    place: Place,
    is_finishing: bool,
}

#[derive(Debug)]
enum Place {
    Attached(Socket),
    Away { since: Millis },
}

#[derive(Debug)]
struct Socket {
    last_heard: Millis,
    last_ping: Millis,
    ack_at: Millis,
    owes_welcome: bool,
    /// The unnumbered frame to send next. Each kind acknowledges, so one is enough.
    owes: Option<FrameKind>,
    /// The payload of the answer to the last ping that asked for the time.
    timed_pong: Option<Vec<u8>>,
    /// A ping has gone out behind the last numbered message.
    asked_for_last_ack: bool,
}

/// What ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expired {
    /// The socket was silent. Drop it with no close frame; the session now waits for another.
    Socket,
    /// No socket came within the grace time. The session is over.
    Session,
}

impl Keeper {
    /// A session that waits for its first [`attach`](Self::attach), and takes messages of up to `max_message` bytes.
    pub fn new(now: Millis, welcome: Welcome<'_>, max_message: usize) -> Self {
        Self {
            stream: Stream::default(),
            welcome: welcome.write(),
            silence: welcome.silence.into(),
            grace: welcome.grace.into(),
            clock_ahead: 0.0,
            max_message,
            place: Place::Away { since: now },
            is_finishing: false,
        }
    }

    /// How far the clock that pongs report is ahead of the `now` of these methods.
    #[must_use]
    pub fn with_clock_ahead(self, clock_ahead: Millis) -> Self {
        Self { clock_ahead, ..self }
    }

    /// Moves to the socket whose hello acknowledged `ack`. Read nothing more from the one before it.
    ///
    /// An error is the new socket's alone: the session, and any socket that it has, are as they were.
    pub fn attach(&mut self, now: Millis, ack: u32) -> Result<()> {
        self.stream.rewind(ack)?;
        self.place = Place::Attached(Socket {
            last_heard: now,
            last_ping: now,
            ack_at: NEVER,
            owes_welcome: true,
            owes: None,
            timed_pong: None,
            asked_for_last_ack: false,
        });
        Ok(())
    }

    /// The socket is gone, and the grace time starts.
    pub fn detach(&mut self, now: Millis) {
        if let Place::Attached(_) = self.place {
            self.place = Place::Away { since: now };
            self.stream.drop_pieces();
        }
    }

    /// Takes a frame from the socket, and returns the game's message, if it ends one.
    pub fn handle_frame(&mut self, now: Millis, frame: Frame) -> Result<Option<Message>> {
        let Place::Attached(socket) = &mut self.place else { return Ok(None) };
        socket.last_heard = now;
        if frame.kind == FrameKind::Ping && frame.payload.len() == size_of::<Millis>() {
            socket.timed_pong = Some([&frame.payload[..], &(now + self.clock_ahead).to_be_bytes()].concat());
        } else if frame.kind == FrameKind::Ping {
            socket.owes = Some(FrameKind::Pong);
        }
        let inner = self.stream.receive(frame, self.max_message)?;
        if self.stream.owes_ack() {
            socket.owes.get_or_insert(FrameKind::Ack);
        } else if inner.is_some() {
            socket.ack_at = earliest(socket.ack_at, now + ACK_DELAY);
        }
        Ok(inner)
    }

    /// The server has not been reading the socket, so the silence up to `now` is not the client's.
    pub fn excuse_silence(&mut self, now: Millis) {
        if let Place::Attached(socket) = &mut self.place {
            socket.last_heard = now;
        }
    }

    /// Numbers a message for the client. The caller bounds [`replay_bytes`](Self::replay_bytes).
    pub fn push(&mut self, message: Message) {
        self.stream.push(message, 0);
    }

    /// The memory that unacknowledged messages are charged for.
    pub fn replay_bytes(&self) -> usize {
        self.stream.replay_bytes()
    }

    /// The memory that a message takes while it arrives in pieces.
    pub fn unfinished_bytes(&self) -> usize {
        self.stream.unfinished_bytes()
    }

    /// How long the slowest link that stays connected takes over the pieces of the oldest unacknowledged message.
    pub fn crossing_time(&self) -> Millis {
        self.stream.pieces_before_ack() as Millis * self.silence
    }

    /// Nothing more will be pushed. Close the socket once [`is_finished`](Self::is_finished).
    pub fn finish(&mut self) {
        self.is_finishing = true;
    }

    /// Whether the client has acknowledged the last message that there will be.
    pub fn is_finished(&self) -> bool {
        // A close ahead of the welcome would read as a refusal.
        let owes_welcome = matches!(self.place, Place::Attached(Socket { owes_welcome: true, .. }));
        self.is_finishing && self.replay_bytes() == 0 && !owes_welcome
    }

    /// The next binary message for the socket.
    pub fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        let Place::Attached(socket) = &mut self.place else { return None };
        let frame = if std::mem::take(&mut socket.owes_welcome) {
            self.stream.write_control(FrameKind::Welcome, &self.welcome)
        } else if let Some(payload) = socket.timed_pong.take() {
            self.stream.write_control(FrameKind::Pong, &payload)
        } else if let Some(kind) = socket.owes.take() {
            self.stream.write_control(kind, &[])
        } else if let Some(frame) = self.stream.write_next() {
            frame
        } else if self.is_finishing && !std::mem::replace(&mut socket.asked_for_last_ack, true) {
            self.stream.write_control(FrameKind::Ping, &[])
        } else {
            return None;
        };
        socket.ack_at = NEVER;
        Some(frame)
    }

    /// When [`handle_timeout`](Self::handle_timeout) is next due.
    pub fn deadline(&self) -> Millis {
        match &self.place {
            Place::Away { since } => since + self.grace,
            Place::Attached(socket) => earliest(
                socket.ack_at,
                earliest(socket.last_ping + self.silence / 3.0, socket.last_heard + self.silence),
            ),
        }
    }

    /// Does what is due at `now`. Calling early does no harm.
    pub fn handle_timeout(&mut self, now: Millis) -> Option<Expired> {
        let socket = match &mut self.place {
            Place::Away { since } => return (now >= *since + self.grace).then_some(Expired::Session),
            Place::Attached(socket) => socket,
        };
        if now >= socket.last_heard + self.silence {
            self.detach(now);
            return Some(Expired::Socket);
        }
        // The server pings, since a hidden tab answers at once but its own timers are throttled.
        if now >= socket.last_ping + self.silence / 3.0 {
            (socket.last_ping, socket.owes) = (now, Some(FrameKind::Ping));
        }
        if now >= socket.ack_at {
            socket.ack_at = NEVER;
            socket.owes.get_or_insert(FrameKind::Ack);
        }
        None
    }
}
