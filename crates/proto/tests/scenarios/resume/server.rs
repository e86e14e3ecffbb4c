//! A server for one player around the real `Resuming`, with a backend that answers questions.

use std::collections::VecDeque;

use tickwire_proto::internal::server::{Config, Ending, Hello, Input, Protocol, Resuming, Status, Transmit};
use tickwire_proto::internal::{Deframer, Direction, Message, Millis, close_frame};
use tickwire_proto::{Error, ErrorCode, Format, PacketParts};

use super::WELCOME;
use super::network::{LOST, SocketId, Traffic};
use crate::harness::{BEAT, Transform};

pub(super) const DATA: u16 = 1;
pub(super) const QUESTION: u16 = 2;
/// What an answer adds to its question's number.
pub(super) const ANSWER: usize = 1000;

/// The server's defaults.
pub(super) const CONFIG: Config = Config {
    idle_timeout: 60_000.0,
    close_timeout: 10_000.0,
    silence: 6000.0,
    grace: 30_000.0,
    max_message: 100_000,
    clock_ahead: 0.0,
    has_strict_goodbye: false,
};

/// A body that every format can carry.
pub(super) fn body(number: usize) -> Vec<u8> {
    format!("{{\"n\":{number}}}").into()
}

/// The same, `padding` bytes longer.
pub(super) fn long_body(number: usize, padding: usize) -> Vec<u8> {
    format!("{{\"n\":{number},\"p\":\"{}\"}}", "x".repeat(padding)).into()
}

pub(super) fn number_in(body: &[u8]) -> usize {
    let (_, rest) = std::str::from_utf8(body).unwrap().split_once("\"n\":").unwrap();
    rest[..rest.find([',', '}']).unwrap()].parse().unwrap()
}

pub(super) struct Server {
    format: Format,
    deframer: Deframer,
    cipher: Option<Transform>,
    session: Option<Resuming>,
    socket: Option<SocketId>,
    /// What the backend has sent, and the session has yet to take.
    queue: VecDeque<Message>,
    has_finished: bool,
    /// Until then, the backend takes nothing.
    pub(super) busy_until: Option<Millis>,
    /// What has yet to be put on the network.
    outgoing: Vec<(SocketId, Traffic)>,
    pub(super) sent: Vec<usize>,
    pub(super) received: Vec<usize>,
    /// How often a hello took the session from a socket that the server believed in.
    pub(super) takeovers: usize,
}

impl Server {
    pub(super) fn new(format: Format, cipher: Option<Transform>) -> Self {
        let deframer = Deframer::new(format.clone());
        let (session, socket, queue, has_finished, busy_until, outgoing, sent, received, takeovers) =
            Default::default();
        Self {
            format,
            deframer,
            cipher,
            session,
            socket,
            queue,
            has_finished,
            busy_until,
            outgoing,
            sent,
            received,
            takeovers,
        }
    }

    /// Sends a packet, as two messages if `split` and the format allows it.
    pub(super) fn send(&mut self, cmd: u16, body: Vec<u8>, split: bool) {
        if self.session.is_none() {
            return;
        }
        self.sent.push(number_in(&body));
        let mut packet = PacketParts::new(cmd, body);
        if let Some(cipher) = &mut self.cipher {
            cipher(Direction::Outgoing, &mut packet).unwrap();
        }
        let framed = self.format.frame(&packet).unwrap();
        let size = if split && self.format.is_self_delimiting() { framed.len() / 2 + 1 } else { framed.len() };
        self.queue.extend(framed.chunks(size).map(|piece| Message::new(self.format.frames(), piece.to_vec())));
    }

    pub(super) fn finish(&mut self, now: Millis) {
        self.session.as_mut().expect("a session").handle(now, Input::BackendEnded(Ending::Normal));
        self.has_finished = true;
    }

    pub(super) fn restart(&mut self) {
        (self.session, self.socket) = (None, None);
    }

    pub(super) fn take(&mut self, now: Millis, socket: SocketId, traffic: Traffic) {
        let (Some(session), true) = (&mut self.session, self.socket == Some(socket)) else {
            // Anything but a hello comes from a socket that was dropped, and is not read.
            if let Traffic::Frame(bytes) = traffic
                && let Ok(hello) = Hello::parse(Message::Binary(bytes))
            {
                self.greet(now, socket, hello);
            }
            return;
        };
        let input = match traffic {
            Traffic::Frame(bytes) => Input::Message(Message::Binary(bytes)),
            Traffic::Close(LOST, _) => Input::Lost,
            Traffic::Close(code, _) => Input::Closed(code),
            Traffic::Open | Traffic::Ping => Input::Alive,
        };
        session.handle(now, input);
        self.run_backend(now);
        self.follow_status();
    }

    fn greet(&mut self, now: Millis, socket: SocketId, hello: Hello) {
        let outcome = match (hello, &mut self.session) {
            (Hello::Begin, _) => {
                assert!(self.received.is_empty(), "the client began afresh by itself");
                self.session = Some(Resuming::new(now, CONFIG, WELCOME.token));
                Ok(())
            }
            (Hello::Resume { ack, .. }, Some(session)) => session.resume(now, ack),
            (Hello::Resume { .. }, None) => Err(Error::new(ErrorCode::ResumeFailed, "no such session")),
            (Hello::Join(_), _) => unreachable!("these clients ask no lobby"),
        };
        if let Err(refusal) = outcome {
            self.outgoing.push((socket, close(&refusal.into())));
        } else if let Some(old) = self.socket.replace(socket) {
            self.takeovers += 1;
            self.outgoing.push((old, Traffic::lost()));
        }
    }

    fn run_backend(&mut self, now: Millis) {
        self.busy_until.take_if(|until| now >= *until);
        while self.busy_until.is_none()
            && let Some(message) = self.session.as_mut().and_then(|session| session.poll_message(now))
        {
            self.read(message);
        }
    }

    fn read(&mut self, message: Message) {
        let deframed = self.deframer.push(message);
        assert_eq!((deframed.fault, deframed.skipped), (None, None));
        for mut packet in deframed.batch.into_packets().map(|packet| packet.to_parts()) {
            if let Some(cipher) = &mut self.cipher {
                cipher(Direction::Incoming, &mut packet).unwrap();
            }
            if packet.cmd == BEAT.into() {
                let answer = Message::new(self.format.frames(), self.format.frame(&packet).unwrap());
                self.queue.push_back(answer);
                continue;
            }
            let number = number_in(&packet.body);
            self.received.push(number);
            if packet.cmd == self.format.command(QUESTION.into()) {
                self.send(QUESTION, body(number + ANSWER), false);
            }
        }
    }

    pub(super) fn deadline(&self) -> Option<Millis> {
        Some(self.session.as_ref()?.deadline().min(self.busy_until.unwrap_or(Millis::INFINITY)))
    }

    /// Does what is due, and returns what goes on the network.
    pub(super) fn poll(&mut self, now: Millis) -> Vec<(SocketId, Traffic)> {
        self.run_backend(now);
        if let Some(session) = &mut self.session {
            session.handle(now, Input::Timeout);
            while session.can_push(false)
                && let Some(message) = self.queue.pop_front()
            {
                session.push(now, message);
            }
            if self.has_finished && session.can_push(false) {
                session.handle(now, Input::BackendDrained);
            }
            while let Some(transmit) = session.poll_transmit(now) {
                let traffic = match transmit {
                    Transmit::Message(Message::Binary(frame) | Message::Text(frame)) => Traffic::Frame(frame),
                    Transmit::Ping => Traffic::Ping,
                    Transmit::Close(ending) => close(&ending),
                };
                self.outgoing.push((self.socket.unwrap(), traffic));
            }
        }
        self.follow_status();
        std::mem::take(&mut self.outgoing)
    }

    fn follow_status(&mut self) {
        match self.session.as_ref().map(Protocol::status) {
            Some(Status::Away) => self.outgoing.extend(self.socket.take().map(|socket| (socket, Traffic::lost()))),
            Some(Status::Over(ending)) => {
                self.outgoing.extend(self.socket.map(|socket| (socket, close(ending))));
                self.restart();
            }
            Some(Status::Connected | Status::Closing) | None => {}
        }
    }
}

fn close(ending: &Ending) -> Traffic {
    let (code, reason) = if let Ending::Dropped(error) = ending { close_frame(error) } else { (1000, String::new()) };
    Traffic::Close(code, reason)
}
