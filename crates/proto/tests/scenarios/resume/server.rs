//! A server for one player around the real `Keeper`, by the rules of `docs/protocol.md`.

use tickwire_proto::internal::{
    Deframer, Direction, Expired, Frame, FrameKind, Keeper, Message, Millis, WILL_RESUME, close_frame,
};
use tickwire_proto::{Error, ErrorCode, Format, PacketParts};

use super::WELCOME;
use super::network::{LOST, SocketId, Traffic};
use crate::harness::{BEAT, Transform};

pub(super) const DATA: u16 = 1;
pub(super) const QUESTION: u16 = 2;
/// What an answer adds to its question's number.
pub(super) const ANSWER: usize = 1000;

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
    keeper: Option<Keeper>,
    socket: Option<SocketId>,
    /// What has yet to be put on the network.
    outgoing: Vec<(SocketId, Traffic)>,
    pub(super) sent: Vec<usize>,
    pub(super) received: Vec<usize>,
    /// How often a hello took the session from a socket that the server believed in.
    pub(super) takeovers: usize,
}

impl Server {
    pub(super) fn new(format: Format, cipher: Option<Transform>) -> Self {
        let (deframer, (keeper, socket, outgoing, sent, received, takeovers)) =
            (Deframer::new(format.clone()), Default::default());
        Self { format, deframer, cipher, keeper, socket, outgoing, sent, received, takeovers }
    }

    /// Sends a packet, as two messages if `split` and the format allows it.
    pub(super) fn send(&mut self, cmd: u16, body: Vec<u8>, split: bool) {
        let Some(keeper) = &mut self.keeper else { return };
        self.sent.push(number_in(&body));
        let mut packet = PacketParts::new(cmd, body);
        if let Some(cipher) = &mut self.cipher {
            cipher(Direction::Outgoing, &mut packet).unwrap();
        }
        let framed = self.format.frame(&packet).unwrap();
        let size = if split && self.format.is_self_delimiting() { framed.len() / 2 + 1 } else { framed.len() };
        framed.chunks(size).for_each(|piece| keeper.push(self.format.message(piece.to_vec())));
    }

    pub(super) fn finish(&mut self) {
        self.keeper.as_mut().expect("a session").finish();
    }

    pub(super) fn restart(&mut self) {
        (self.keeper, self.socket) = (None, None);
    }

    pub(super) fn take(&mut self, now: Millis, socket: SocketId, traffic: Traffic) {
        let is_attached = self.socket == Some(socket);
        match traffic {
            Traffic::Frame(bytes) if is_attached => self.read(now, bytes),
            Traffic::Frame(bytes) => self.greet(now, socket, Frame::parse(Message::Binary(bytes)).unwrap()),
            Traffic::Close(WILL_RESUME | LOST, _) if is_attached => {
                self.socket = None;
                self.keeper.as_mut().unwrap().detach(now);
            }
            Traffic::Close(..) if is_attached => self.restart(),
            Traffic::Close(..) | Traffic::Open => {}
        }
    }

    fn greet(&mut self, now: Millis, socket: SocketId, hello: Frame) {
        // Anything else comes from a socket that was dropped, and is not read.
        if hello.kind != FrameKind::Hello {
            return;
        }
        if hello.payload.is_empty() {
            assert!(self.received.is_empty(), "the client began afresh by itself");
            self.keeper = Some(Keeper::new(now, WELCOME, usize::MAX));
        }
        let unknown = || Err(Error::new(ErrorCode::ResumeFailed, "no such session"));
        if let Err(refusal) = self.keeper.as_mut().map_or_else(unknown, |keeper| keeper.attach(now, hello.ack)) {
            let (code, reason) = close_frame(&refusal);
            self.outgoing.push((socket, Traffic::Close(code, reason)));
        } else if let Some(old) = self.socket.replace(socket) {
            self.takeovers += 1;
            self.outgoing.push((old, Traffic::lost()));
        }
    }

    fn read(&mut self, now: Millis, bytes: Vec<u8>) {
        let frame = Frame::parse(Message::Binary(bytes)).unwrap();
        let Some(message) = self.keeper.as_mut().unwrap().handle_frame(now, frame).unwrap() else { return };
        let deframed = self.deframer.push(message);
        assert_eq!((deframed.fault, deframed.skipped), (None, None));
        for mut packet in deframed.batch.into_packets().map(|packet| packet.to_parts()) {
            if let Some(cipher) = &mut self.cipher {
                cipher(Direction::Incoming, &mut packet).unwrap();
            }
            if packet.cmd == BEAT.into() {
                let answer = self.format.message(self.format.frame(&packet).unwrap());
                self.keeper.as_mut().unwrap().push(answer);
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
        self.keeper.as_ref().map(Keeper::deadline)
    }

    /// Does what is due, and returns what goes on the network.
    pub(super) fn poll(&mut self, now: Millis) -> Vec<(SocketId, Traffic)> {
        match self.keeper.as_mut().and_then(|keeper| keeper.handle_timeout(now)) {
            Some(Expired::Socket) => self.outgoing.push((self.socket.take().unwrap(), Traffic::lost())),
            Some(Expired::Session) => self.restart(),
            None => {}
        }
        if let (Some(keeper), Some(socket)) = (&mut self.keeper, self.socket) {
            while let Some(frame) = keeper.poll_transmit() {
                self.outgoing.push((socket, Traffic::Frame(frame)));
            }
            if keeper.is_finished() {
                self.outgoing.push((socket, Traffic::Close(1000, String::new())));
                self.restart();
            }
        }
        std::mem::take(&mut self.outgoing)
    }
}
